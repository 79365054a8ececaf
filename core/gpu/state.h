/* What a context keeps of its GPU. */
#ifndef BARGE_GPU_STATE_H
#define BARGE_GPU_STATE_H

#include "comm/comm.h"
#include "deadline.h"
#include "gpu.h"
#include "nccl_link.h"

#include <cuda_runtime_api.h>
#include <stdatomic.h>

typedef struct gpu_allocation gpu_allocation;

/* A long copy goes in pieces, two of which are in pinned memory at a time. */
enum { GPU_PIECE_BYTES = 8 << 20, GPU_STAGING_BYTES = 2 * GPU_PIECE_BYTES };

typedef struct gpu_state {
    barge_gpu_facts facts;
    cudaStream_t stream, side_stream; /* the second is for exchanges */
    char *staging;                    /* pinned */
    nccl_link *nccl;
    bool others_may_wait;         /* inside NCCL, where no agreement reaches them */
    MPI_Request exchange_barrier; /* ends once all ranks have begun the latest exchange by NCCL */
    uint64_t *trial_memory;       /* of NCCL's first exchange; kept if that fails, since NCCL might still write there */
    barge_error nccl_failure;     /* why the transport fell back to MPI, if it did */
    pthread_t starter;
    bool has_starter, starter_is_stuck;
    cudaError_t start_code;
    atomic_bool has_started;  /* or failed to */
    barge_error failure;      /* it lasts, as most of CUDA's do */
    bool is_stuck;            /* a wait has passed its deadline */
    uint32_t queued_launches; /* since `stream` was last empty */
    gpu_allocation *allocations;
    uint64_t held_bytes;
} gpu_state;

/* The context's GPU, once it has started; or null, with a failure recorded. */
gpu_state *barge_gpu_usable(barge_context *context);

void barge_gpu_fail(barge_context *context, const char *library, const char *doing, const char *reason);

/* For the calling thread, which may be a new one, or have been given another GPU by another library. */
cudaError_t barge_gpu_make_current(const gpu_state *gpu);

/* Collective, once CUDA is starting. `identity` is that of this rank's GPU. */
barge_status barge_gpu_choose_transport(barge_context *context, const cudaUUID_t *identity);

/* Local. Ends NCCL, if it is in use. */
void barge_gpu_close_transport(barge_context *context);

/* These wait until the timeout at most, and are false if the GPU has failed. */
bool barge_gpu_wait_for(barge_context *context, cudaStream_t stream);
bool barge_gpu_wait_for_nccl(barge_context *context);

/* cudaFree and cudaFreeHost wait for all streams, without a deadline. This waits first, and is false if they might
 * never return. */
bool barge_gpu_wait_to_free(barge_context *context);

/* Does not wait. An error is recorded, and counts as idle. */
bool barge_gpu_stream_is_idle(barge_context *context, cudaStream_t stream);

/* Collective, before each exchange by NCCL. It waits only for the ranks to have begun the one before. */
bool barge_gpu_announce_exchange(barge_context *context);

/* Records that a wait has passed its deadline. */
void barge_gpu_give_up(barge_context *context, const char *doing, double seconds);

#endif
