/* Gathers of any number of bytes. The ranks share their sizes. Then each sends straight to a single root, and a gather
 * to all takes log(ranks) rounds, by Bruck's algorithm. */
#include "comm.h"
#include "util/util.h"

#include <barge/memory.h>

#include <stdio.h>
#include <string.h>

enum { EVERY_RANK = -1 };

static barge_status gather_at(barge_context *context, int root, const void *data, char *all, const uint64_t *starts) {
    barge_transfer *transfer = &context->comm->exchange;
    if (root != context->rank)
        barge_transfer_send(transfer, root, data, starts[context->rank + 1] - starts[context->rank]);
    for (int from = 0; all && from < context->ranks; from++)
        if (from != root) barge_transfer_receive(transfer, from, all + starts[from], starts[from + 1] - starts[from]);
    return barge_transfer_wait(transfer);
}

/* The bytes of those among `count` ranks from `first` that come before the last rank is passed, or of those after. */
static barge_range bytes_of_ranks(const uint64_t *starts, int ranks, int first, int count, bool after_last) {
    const int end = first + count;
    if (after_last) return (barge_range){.end = starts[end > ranks ? end - ranks : 0]};
    return (barge_range){.first = starts[first], .end = starts[end > ranks ? ranks : end]};
}

/* In each round a rank doubles the stretch of ranks, from its own on, whose bytes it holds. */
static barge_status gather_everywhere(barge_context *context, char *all, const uint64_t *starts) {
    barge_transfer *transfer = &context->comm->exchange;
    const int rank = context->rank, ranks = context->ranks;
    for (int held = 1; held < ranks; held *= 2) {
        const int from = (rank + held) % ranks, to = (rank + ranks - held) % ranks;
        const int count = held < ranks - held ? held : ranks - held;
        for (int after_last = 0; after_last < 2; after_last++) {
            const barge_range incoming = bytes_of_ranks(starts, ranks, from, count, after_last);
            const barge_range outgoing = bytes_of_ranks(starts, ranks, rank, count, after_last);
            barge_transfer_receive(transfer, from, all + incoming.first, incoming.end - incoming.first);
            barge_transfer_send(transfer, to, all + outgoing.first, outgoing.end - outgoing.first);
            BARGE_TRY(barge_transfer_wait(transfer));
        }
    }
    return BARGE_OK;
}

static barge_status gather(barge_context *context, const char *call, int root, const void *data, uint64_t bytes,
                           void **received, uint64_t *sizes) {
    if (received) *received = NULL;
    const bool receives = root == EVERY_RANK || root == context->rank;
    if ((receives && !received) || (bytes > 0 && !data))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a required argument is null", call);
    BARGE_TRY(barge_agree_and_share(context, call, bytes));
    const uint64_t *all_sizes = context->comm->rank_scratch[0];
    uint64_t *starts = context->comm->rank_scratch[2];
    if (receives && sizes) memcpy(sizes, all_sizes, (size_t)context->ranks * sizeof *sizes);
    barge_starts_from_counts(context, all_sizes, starts);

    BARGE_SCOPED char *all = receives ? barge_allocate(context, starts[context->ranks], 1) : NULL;
    BARGE_TRY(barge_agree(context, call));
    if (all && data) memcpy(all + starts[context->rank], data, bytes);
    BARGE_TRY(root == EVERY_RANK ? gather_everywhere(context, all, starts)
                                 : gather_at(context, root, data, all, starts));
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
