/* For a build without CUDA, in which no context has a GPU and so no plan is ever made. */
#include "gpu.h"

#include <barge/detail/launch.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters)

static void *refuse(barge_context *context) {
    barge_fail(context, BARGE_ERROR_LIMIT,
               "this build left out CUDA; add its toolkit and build again, or run on the CPU");
    return NULL;
}

barge_status barge_gpu_open(barge_context *context) {
    refuse(context);
    return barge_agree(context, "choosing a GPU");
}

void barge_gpu_close(barge_context *context) {}
const char *barge_gpu_fallback_reason(const barge_context *context) { return NULL; }
bool barge_gpu_has_started(const barge_context *context) { return false; }
bool barge_has_gpu(const barge_context *context) { return false; }
barge_gpu_facts barge_gpu_describe(const barge_context *context) { return (barge_gpu_facts){0}; }
void *barge_gpu_stream(barge_context *context) { return refuse(context); }
void *barge_gpu_allocate(barge_context *context, size_t count, size_t size) { return refuse(context); }
void barge_gpu_free(barge_context *context, void *memory) {}
uint64_t barge_gpu_free_bytes(barge_context *context) { return 0; }
bool barge_gpu_has_room(barge_context *context, uint64_t bytes) { return refuse(context); }
void barge_gpu_upload(barge_context *context, void *device, const void *host, size_t bytes) { refuse(context); }
void barge_gpu_download(barge_context *context, void *host, const void *device, size_t bytes) { refuse(context); }
void barge_gpu_clear(barge_context *context, void *device, size_t bytes) { refuse(context); }
bool barge_gpu_wait(barge_context *context) { return refuse(context); }
bool barge_gpu_check(barge_context *context, int code, const char *doing) { return refuse(context); }

void barge_gpu_launch(barge_context *context, barge_kernel_fn *kernel, uint64_t blocks, const barge_launch *launch) {
    refuse(context);
}

barge_status barge_gpu_plan_create(barge_context *context, const uint64_t *send_starts, size_t size,
                                   barge_gpu_plan **created) {
    if (created) *created = NULL;
    return barge_gpu_open(context);
}

void barge_gpu_plan_destroy(barge_gpu_plan *plan) {}
const uint64_t *barge_gpu_plan_incoming(const barge_gpu_plan *plan) { return NULL; }
void barge_gpu_plan_begin(barge_gpu_plan *plan, const void *send, void *receive, void *stream) {}
barge_status barge_gpu_plan_end(barge_gpu_plan *plan, void *stream) { return BARGE_ERROR_LIMIT; }

barge_status barge_gpu_alltoallv(barge_context *context, const void *send, const uint64_t *send_counts, size_t size,
                                 void **received, uint64_t *received_counts, void *stream) {
    if (received) *received = NULL;
    return barge_gpu_open(context);
}
// NOLINTEND(misc-unused-parameters)
