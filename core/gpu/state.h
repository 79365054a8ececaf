/* What a context keeps of its GPU. */
#ifndef BARGE_GPU_STATE_H
#define BARGE_GPU_STATE_H

#include "comm/comm.h"
#include "gpu.h"
#include "nccl_link.h"

#include <cuda_runtime_api.h>

typedef struct gpu_allocation gpu_allocation;

typedef struct gpu_state {
    barge_gpu_facts facts;
    cudaStream_t stream, side_stream; /* the second is for exchanges */
    nccl_link *nccl;
    bool others_may_wait; /* inside NCCL, where no agreement reaches them */
    pthread_t starter;
    bool has_starter, is_started;
    cudaError_t start_code;
    barge_error failure; /* it lasts, as most of CUDA's do */
    gpu_allocation *allocations;
    uint64_t held_bytes;
} gpu_state;

/* The context's GPU, once it has started; or null, with a failure recorded. */
gpu_state *barge_gpu_usable(barge_context *context);

void barge_gpu_fail(barge_context *context, const char *library, const char *doing, const char *reason);
bool barge_gpu_wait_for(barge_context *context, cudaStream_t stream);

#endif
