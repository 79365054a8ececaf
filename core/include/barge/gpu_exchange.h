/** \file
 * Exchanges between the ranks' device memories: by NCCL, or through pinned host memory and MPI. A `stream` is any
 * cudaStream_t of the context's GPU, such as barge_gpu_stream. */
#ifndef BARGE_GPU_EXCHANGE_H
#define BARGE_GPU_EXCHANGE_H

#include <barge/gpu.h>

typedef struct barge_gpu_plan barge_gpu_plan;

/** Collective. Plans to send items `send_starts[r]` up to `send_starts[r + 1]`, of `size` bytes, to each rank r, as
 * often as wanted. Given barge_halo_outgoing, it is that halo on the GPU. The caller owns the result.
 * Errors: ARGUMENT, MEMORY, DEVICE. Cost: O(ranks). */
BARGE_API barge_status barge_gpu_plan_create(barge_context *context, const uint64_t *send_starts, size_t size,
                                             barge_gpu_plan **created);

/** Local. Null is ignored. */
BARGE_API void barge_gpu_plan_destroy(barge_gpu_plan *plan);

/** Local, constant time. Where the items from each rank start among those received, and their total. */
BARGE_API const uint64_t *barge_gpu_plan_incoming(const barge_gpu_plan *plan);

/** Starts the exchange, after what is on `stream` so far. What is put there next runs alongside it, and must leave both
 * buffers alone. All ranks begin and end their plans in the same order; as for a halo, there is no opening reduction.
 */
BARGE_API void barge_gpu_plan_begin(barge_gpu_plan *plan, const void *send, void *receive, void *stream);

/** What is put on `stream` from now on finds the exchange complete. With NCCL the host does not wait for that.
 * Errors: TRANSPORT. */
BARGE_API barge_status barge_gpu_plan_end(barge_gpu_plan *plan, void *stream);

/** Collective. barge_alltoallv for device memory, after what is on `stream`; the counts are the host's. It is complete
 * on return. The caller frees `*received` with barge_gpu_free. Errors: ARGUMENT, MEMORY, DEVICE. */
BARGE_API barge_status barge_gpu_alltoallv(barge_context *context, const void *send, const uint64_t *send_counts,
                                           size_t size, void **received, uint64_t *received_counts, void *stream);

#endif
