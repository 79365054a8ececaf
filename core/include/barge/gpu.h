/** \file
 * The GPU of a context whose options asked for one: its memory and its stream.
 *
 * All calls are local, and for the context's own thread. Work goes onto the context's stream and runs in that order. A
 * CUDA error is recorded as BARGE_ERROR_DEVICE, after which the GPU does nothing more; once NCCL is in use it is
 * BARGE_ERROR_TRANSPORT, since other ranks would wait for this one. Without a GPU, each call records ARGUMENT. */
#ifndef BARGE_GPU_H
#define BARGE_GPU_H

#include <barge/memory.h>

/** Whether the context has a GPU. Constant time, and works without a GPU too. */
BARGE_API bool barge_has_gpu(const barge_context *context);

/** The context's cudaStream_t, or null on failure. Its GPU is current on this thread from then on. */
BARGE_API void *barge_gpu_stream(barge_context *context);

/** Like barge_allocate, in device memory. The caller frees it with barge_gpu_free. */
BARGE_API void *barge_gpu_allocate(barge_context *context, size_t count, size_t size);

/** Waits for the stream, and frees what barge_gpu_allocate gave. Null is ignored. */
BARGE_API void barge_gpu_free(barge_context *context, void *memory);

/** Waits for the stream, while serving other ranks. False if the GPU has failed. */
BARGE_API bool barge_gpu_wait(barge_context *context);

#endif
