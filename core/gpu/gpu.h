/* A context's GPU: device memory, streams, kernel launches, and exchanges between GPUs by NCCL or through the host. In
 * a build without CUDA every call fails with a message. */
#ifndef BARGE_GPU_MODULE_H
#define BARGE_GPU_MODULE_H

#include <barge/detail/launch.h>
#include <barge/gpu_exchange.h>

/* Collective. Chooses the GPU and the transport. CUDA starts in the background, unless NCCL has to be tried. */
BARGE_INTERNAL barge_status barge_gpu_open(barge_context *context);

/* Local. Why the automatic transport is MPI although NCCL was tried; otherwise null. The same on all ranks. */
BARGE_INTERNAL const char *barge_gpu_fallback_reason(const barge_context *context);

/* Local, and it never waits. Whether CUDA has finished starting, or failed to. */
BARGE_INTERNAL bool barge_gpu_has_started(const barge_context *context);

/* Local, whether or not it was opened. */
BARGE_INTERNAL void barge_gpu_close(barge_context *context);

/* Local. The device memory that is free, for a caller that can choose a smaller method; 0 if the GPU has failed. */
BARGE_INTERNAL uint64_t barge_gpu_free_bytes(barge_context *context);

#endif
