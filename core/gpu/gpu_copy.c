/* Copies between the host's memory and the device's.
 *
 * CUDA moves ordinary memory through a pinned buffer on one thread, at a fraction of the bus's speed. So a long copy
 * goes in pieces through two pinned buffers of our own: all threads fill or empty one while the other is on the bus. */
#include "state.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

#include <string.h>

enum {
    LEAST_STAGED_BYTES = 1 << 20, /* a shorter copy would not repay waking the threads */
    SHARE_BYTES = 1 << 18         /* that a thread copies at a time */
};

static void copy_on_host(const barge_context *context, char *to, const char *from, size_t bytes) {
#pragma omp parallel for num_threads(barge_team(context, bytes / sizeof(uint64_t)))
    for (size_t first = 0; first < bytes; first += SHARE_BYTES)
        memcpy(to + first, from + first, barge_min(SHARE_BYTES, bytes - first));
}

/* A copy may block inside CUDA until the stream is empty, so that wait comes first. */
static bool begin(barge_context *context, void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    return barge_gpu_wait(context) &&
           barge_gpu_check(context, (int)cudaMemcpyAsync(to, from, bytes, kind, context->gpu->stream), "copying");
}

static void copy_directly(barge_context *context, void *to, const void *from, size_t bytes, enum cudaMemcpyKind kind) {
    if (begin(context, to, from, bytes, kind)) barge_gpu_wait(context);
}

/* The buffer of the piece that starts at byte `first`. */
static char *staging_of(const barge_context *context, size_t first) {
    return context->gpu->staging + first % GPU_STAGING_BYTES;
}

static size_t piece_at(size_t first, size_t bytes) { return barge_min(GPU_PIECE_BYTES, bytes - first); }

void barge_gpu_upload(barge_context *context, void *device, const void *host, size_t bytes) {
    if (!device || !host || bytes == 0 || !barge_gpu_usable(context)) return;
    if (bytes < LEAST_STAGED_BYTES) {
        copy_directly(context, device, host, bytes, cudaMemcpyHostToDevice);
        return;
    }
    for (size_t first = 0; first < bytes; first += GPU_PIECE_BYTES) {
        const size_t piece = piece_at(first, bytes);
        copy_on_host(context, staging_of(context, first), (const char *)host + first, piece);
        if (!begin(context, (char *)device + first, staging_of(context, first), piece, cudaMemcpyHostToDevice)) return;
    }
    barge_gpu_wait(context);
}

static bool begin_download(barge_context *context, const char *device, size_t first, size_t bytes) {
    return begin(context, staging_of(context, first), device + first, piece_at(first, bytes), cudaMemcpyDeviceToHost);
}

void barge_gpu_download(barge_context *context, void *host, const void *device, size_t bytes) {
    if (!device || !host || bytes == 0 || !barge_gpu_usable(context)) return;
    if (bytes < LEAST_STAGED_BYTES) {
        copy_directly(context, host, device, bytes, cudaMemcpyDeviceToHost);
        return;
    }
    if (!begin_download(context, device, 0, bytes)) return;
    for (size_t first = 0; first < bytes; first += GPU_PIECE_BYTES) {
        const size_t next = first + GPU_PIECE_BYTES;
        const bool has_arrived = next < bytes ? begin_download(context, device, next, bytes) : barge_gpu_wait(context);
        if (!has_arrived) return;
        copy_on_host(context, (char *)host + first, staging_of(context, first), piece_at(first, bytes));
    }
}
