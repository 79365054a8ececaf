/** \file
 * Collective operations on host memory, with 64-bit sizes.
 *
 * Each opens with a small reduction, so each returns any rank's recorded failure, or BARGE_ERROR_MISMATCH when ranks
 * are in different calls or disagree on a size. Null data with a non-zero size is BARGE_ERROR_ARGUMENT. The caller
 * owns every buffer. */
#ifndef BARGE_EXCHANGE_H
#define BARGE_EXCHANGE_H

#include <barge/context.h>

typedef enum barge_type { BARGE_UINT64, BARGE_INT64, BARGE_DOUBLE } barge_type;
typedef enum barge_operation { BARGE_SUM, BARGE_MIN, BARGE_MAX } barge_operation;

/** Folds `count` items of `from` into `into`, which stands for the lower ranks. It must be associative. */
typedef void barge_fold_fn(void *into, const void *from, size_t count, void *user);

/** Collective. Replaces `values` by their item-wise sum, minimum or maximum over ranks. The order is fixed, so all
 * ranks, and all runs on as many ranks, get the same bits. Cost: O(count log ranks). */
BARGE_API barge_status barge_reduce(barge_context *context, void *values, size_t count, barge_type type,
                                    barge_operation operation);

/** Collective. The same for `count` items of `size` bytes and the caller's own `fold`. */
BARGE_API barge_status barge_reduce_with(barge_context *context, void *values, size_t count, size_t size,
                                         barge_fold_fn *fold, void *user);

/** Collective. Copies `data` from rank `root` to all. Cost: O(bytes log ranks). */
BARGE_API barge_status barge_broadcast(barge_context *context, int root, void *data, size_t bytes);

/** Collective. `send` holds `send_counts[r]` items of `size` bytes for each rank r, in rank order. `*received` gets
 * the items from each rank in the same way, and `received_counts` (one per rank, or null) their numbers. The caller
 * frees `*received` with barge_free. Errors: MEMORY. Cost: O(ranks) plus the bytes moved. */
BARGE_API barge_status barge_alltoallv(barge_context *context, const void *send, const uint64_t *send_counts,
                                       size_t size, void **received, uint64_t *received_counts);

/** Collective. Every rank gives any number of bytes, and rank `root` gets them all in rank order: `*received`, which
 * it frees with barge_free, and each rank's size in `sizes` (one per rank, or null). On other ranks `*received` is
 * null. Errors: MEMORY. Cost: O(ranks) plus the bytes moved. */
BARGE_API barge_status barge_gather(barge_context *context, int root, const void *data, uint64_t bytes, void **received,
                                    uint64_t *sizes);

/** Collective. The same, with every rank as a root. */
BARGE_API barge_status barge_allgather(barge_context *context, const void *data, uint64_t bytes, void **received,
                                       uint64_t *sizes);

#endif
