/* Gathers of any number of bytes. The ranks share their sizes, and then each sends straight to each receiver. */
#include "comm.h"

#include <barge/memory.h>

#include <stdio.h>
#include <string.h>

enum { EVERY_RANK = -1 };

static void start_gather(barge_context *context, int root, const void *data, char *all, const uint64_t *starts) {
    const int rank = context->rank, ranks = context->ranks;
    const uint64_t bytes = starts[rank + 1] - starts[rank];
    for (int step = 1; step < ranks; step++) {
        const int from = (rank + ranks - step) % ranks, to = (rank + step) % ranks;
        if (all)
            barge_transfer_receive(&context->comm->exchange, from, all + starts[from], starts[from + 1] - starts[from]);
        if (root == EVERY_RANK || root == to) barge_transfer_send(&context->comm->exchange, to, data, bytes);
    }
    if (all && data) memcpy(all + starts[rank], data, bytes);
}

static barge_status gather(barge_context *context, const char *call, int root, const void *data, uint64_t bytes,
                           void **received, uint64_t *sizes) {
    if (received) *received = NULL;
    const bool receives = root == EVERY_RANK || root == context->rank;
    if ((receives && !received) || (bytes > 0 && !data))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a required argument is null", call);
    BARGE_TRY(barge_agree(context, call));
    BARGE_TRY(barge_share_number(context, bytes));
    const uint64_t *all_sizes = context->comm->rank_scratch[0];
    uint64_t *starts = context->comm->rank_scratch[2];
    if (receives && sizes) memcpy(sizes, all_sizes, (size_t)context->ranks * sizeof *sizes);
    barge_starts_from_counts(context, all_sizes, starts);

    BARGE_SCOPED char *all = receives ? barge_allocate(context, starts[context->ranks], 1) : NULL;
    BARGE_TRY(barge_agree(context, call));
    start_gather(context, root, data, all, starts);
    BARGE_TRY(barge_transfer_wait(&context->comm->exchange));
    if (!received) return BARGE_OK;
    *received = all;
    all = NULL;
    return BARGE_OK;
}

barge_status barge_gather(barge_context *context, int root, const void *data, uint64_t bytes, void **received,
                          uint64_t *sizes) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (root < 0 || root >= context->ranks)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: there is no rank %d", __func__, root);
    char call[48];
    snprintf(call, sizeof call, "%s to rank %d", __func__, root);
    return gather(context, call, root, data, bytes, received, sizes);
}

barge_status barge_allgather(barge_context *context, const void *data, uint64_t bytes, void **received,
                             uint64_t *sizes) {
    return context ? gather(context, __func__, EVERY_RANK, data, bytes, received, sizes) : BARGE_ERROR_ARGUMENT;
}
