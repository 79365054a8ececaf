/* Device memory and launches. */
#include "state.h"

#include <barge/detail/launch.h>
#include <barge/detail/numbers.h>

#include <stdio.h>
#include <string.h>

/* A launch blocks inside CUDA, without a deadline, once about a thousand are queued. This also keeps the work that one
 * wait must cover from growing with the number of steps. */
enum { MOST_QUEUED_LAUNCHES = 256 };

struct gpu_allocation {
    gpu_allocation *next;
    void *memory;
    size_t bytes;
};

bool barge_has_gpu(const barge_context *context) { return context && context->gpu; }

barge_gpu_facts barge_gpu_describe(const barge_context *context) {
    return barge_has_gpu(context) ? context->gpu->facts : (barge_gpu_facts){0};
}

void barge_gpu_fail(barge_context *context, const char *library, const char *doing, const char *reason) {
    gpu_state *gpu = context->gpu;
    barge_error *failure = &gpu->failure;
    if (failure->status != BARGE_OK) return;
    failure->status = gpu->others_may_wait ? BARGE_ERROR_TRANSPORT : BARGE_ERROR_DEVICE;
    snprintf(failure->message, sizeof failure->message, "%s failed on rank %d, GPU %d of %s, while %s: %s", library,
             context->rank, gpu->facts.ordinal, context->placement.host, doing, reason);
    barge_fail(context, failure->status, "%s", failure->message);
    if (!gpu->others_may_wait || context->broken == BARGE_ERROR_TRANSPORT) return;
    barge_break(context, "%s", failure->message);
}

bool barge_gpu_check(barge_context *context, int code, const char *doing) {
    if (!barge_has_gpu(context)) return barge_gpu_usable(context) != NULL;
    if (code != cudaSuccess)
        barge_gpu_fail(context, "CUDA", doing,
                       code == cudaErrorNoKernelImageForDevice
                           ? "the program has no code for this GPU; add it to CMAKE_CUDA_ARCHITECTURES"
                           : cudaGetErrorString((cudaError_t)code));
    return context->gpu->failure.status == BARGE_OK;
}

void *barge_gpu_stream(barge_context *context) {
    const gpu_state *gpu = barge_gpu_usable(context);
    return gpu ? gpu->stream : NULL;
}

static void refuse(barge_context *context, double bytes, size_t free_bytes) {
    const double held = (double)context->gpu->held_bytes, mebibyte = 1 << 20;
    barge_fail(context, BARGE_ERROR_MEMORY,
               "out of GPU memory on rank %d, which needs at least %.0f MiB and can have %.0f; use more GPUs, or run "
               "on the CPU",
               context->rank, (held + bytes) / mebibyte + 0.5, (held + (double)free_bytes) / mebibyte);
}

static size_t free_bytes(barge_context *context) {
    size_t bytes = 0, total = 0;
    barge_gpu_check(context, (int)cudaMemGetInfo(&bytes, &total), "asking for its memory");
    return bytes;
}

uint64_t barge_gpu_free_bytes(barge_context *context) { return barge_gpu_usable(context) ? free_bytes(context) : 0; }

bool barge_gpu_has_room(barge_context *context, uint64_t bytes) {
    if (!barge_gpu_usable(context)) return false;
    const size_t available = free_bytes(context);
    if (bytes > available) refuse(context, (double)bytes, available);
    return bytes <= available;
}

void *barge_gpu_allocate(barge_context *context, size_t count, size_t size) {
    gpu_state *gpu = barge_gpu_usable(context);
    gpu_allocation *made = gpu ? barge_allocate_zeroed(context, 1, sizeof *made) : NULL;
    if (!made) return NULL;
    const cudaError_t code = __builtin_mul_overflow(count, size, &made->bytes)
                                 ? cudaErrorMemoryAllocation
                                 : cudaMalloc(&made->memory, barge_max(made->bytes, 1));
    if (code == cudaErrorMemoryAllocation) {
        cudaGetLastError(); /* or CUB would take it for its own */
        refuse(context, (double)count * (double)size, free_bytes(context));
    }
    if (code == cudaErrorMemoryAllocation || !barge_gpu_check(context, (int)code, "allocating")) {
        barge_free(made);
        return NULL;
    }
    made->next = gpu->allocations;
    gpu->allocations = made;
    gpu->held_bytes += made->bytes;
    gpu->facts.peak_bytes = barge_max(gpu->facts.peak_bytes, gpu->held_bytes);
    return made->memory;
}

void barge_gpu_free(barge_context *context, void *memory) {
    if (!memory || !barge_has_gpu(context)) return;
    gpu_allocation **link = &context->gpu->allocations;
    while (*link && (*link)->memory != memory) link = &(*link)->next;
    gpu_allocation *found = *link;
    if (!found) return;
    context->gpu->held_bytes -= found->bytes;
    *link = found->next;
    barge_free(found);
    if (barge_gpu_wait_to_free(context)) cudaFree(memory);
}

void barge_gpu_clear(barge_context *context, void *device, size_t bytes) {
    const gpu_state *gpu = barge_gpu_usable(context);
    if (gpu && device && bytes > 0)
        barge_gpu_check(context, (int)cudaMemsetAsync(device, 0, bytes, gpu->stream), "clearing memory");
}

void barge_gpu_launch(barge_context *context, barge_kernel_fn *kernel, uint64_t blocks, const barge_launch *launch) {
    gpu_state *gpu = barge_gpu_usable(context);
    if (!kernel || !launch || blocks > INT32_MAX || launch->job_bytes > BARGE_JOB_BYTES ||
        launch->user_bytes > BARGE_USER_BYTES) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null or too large", __func__);
        return;
    }
    if (!gpu || blocks == 0 || barge_failed(context)) return;
    if (gpu->queued_launches == MOST_QUEUED_LAUNCHES && !barge_gpu_wait(context)) return;
    gpu->queued_launches++;
    barge_kernel_arguments arguments = {{0}, {0}};
    if (launch->job) memcpy(arguments.job, launch->job, launch->job_bytes);
    if (launch->user) memcpy(arguments.user, launch->user, launch->user_bytes);
    barge_gpu_check(context, kernel(&arguments, (uint32_t)blocks, launch->shared_bytes, gpu->stream),
                    "launching a kernel");
}
