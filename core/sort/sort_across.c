/* Sorting across ranks: splitters by bisection, so that no rank collects samples from the others. */

#include "comm/comm.h"
#include "sort/sort.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

__extension__ typedef unsigned __int128 position;

static position position_of(barge_pair pair) { return (position)pair.key << 64 | pair.value; }
static barge_pair pair_at(position place) { return (barge_pair){(uint64_t)(place >> 64), (uint64_t)place}; }

static size_t count_below(const barge_pair *sorted, size_t count, barge_pair limit) {
    size_t below;
    BARGE_BISECT(below, 0, count, barge_pair_less(sorted[below], limit));
    return below;
}

typedef struct interval {
    position low, high;
} interval;

static barge_status bisect(barge_context *context, const barge_pair *sorted, size_t count, interval *searches,
                           uint64_t *below, barge_pair *splitters) {
    const size_t ranks = (size_t)barge_ranks(context);
    uint64_t total = count;
    uint64_t extremes[2] = {count ? ~sorted[0].key : 0, count ? sorted[count - 1].key : 0};
    barge_status status = barge_reduce(context, &total, 1, BARGE_UINT64, BARGE_SUM);
    if (status == BARGE_OK) status = barge_reduce(context, extremes, 2, BARGE_UINT64, BARGE_MAX);
    const uint64_t slack = total / ranks / 512;
    const interval whole = {position_of((barge_pair){~extremes[0], 0}),
                            position_of((barge_pair){extremes[1], UINT64_MAX})};
    for (size_t rank = 0; rank < ranks; rank++) searches[rank] = rank > 0 && total > 0 ? whole : (interval){0, 0};

    for (bool searching = true; searching && status == BARGE_OK;) {
        for (size_t rank = 0; rank < ranks; rank++) {
            splitters[rank] = pair_at(searches[rank].low + (searches[rank].high - searches[rank].low) / 2);
            below[rank] = count_below(sorted, count, splitters[rank]);
        }
        status = barge_reduce(context, below, ranks, BARGE_UINT64, BARGE_SUM);
        searching = false;
        for (size_t rank = 0; rank < ranks; rank++) {
            const uint64_t goal = barge_share_start(total, rank, ranks);
            const bool too_low = below[rank] + slack<goal, too_high = below[rank]> goal + slack;
            if (searches[rank].low == searches[rank].high || !(too_low || too_high)) continue;
            searching = true;
            if (too_low)
                searches[rank].low = position_of(splitters[rank]) + 1;
            else
                searches[rank].high = position_of(splitters[rank]);
        }
    }
    return status;
}

barge_status barge_splitters_find(barge_context *context, const barge_pair *sorted, size_t count,
                                  barge_pair *splitters) {
    const size_t ranks = (size_t)barge_ranks(context);
    interval *searches = barge_allocate(context, ranks, sizeof *searches);
    uint64_t *below = barge_allocate(context, ranks, sizeof *below);
    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK) status = bisect(context, sorted, count, searches, below, splitters);
    barge_free(searches);
    barge_free(below);
    return status;
}

/* Sends each sorted pair to the rank whose share it is in. */
static barge_status deal_out(barge_context *context, barge_pair **pairs, size_t *count) {
    const size_t ranks = (size_t)barge_ranks(context);
    barge_pair *splitters = barge_allocate(context, ranks, sizeof *splitters);
    uint64_t *counts = barge_allocate(context, 2 * ranks, sizeof *counts);
    void *received = NULL;
    barge_status status = barge_splitters_find(context, *pairs, *count, splitters);
    if (status == BARGE_OK) {
        for (size_t rank = 0, start = 0; rank < ranks; start += counts[rank++])
            counts[rank] = (rank + 1 < ranks ? count_below(*pairs, *count, splitters[rank + 1]) : *count) - start;
        status = barge_alltoallv(context, *pairs, counts, sizeof **pairs, &received, counts + ranks);
    }
    if (status == BARGE_OK) {
        barge_free(*pairs);
        *pairs = received;
        *count = 0;
        for (size_t rank = 0; rank < ranks; rank++) *count += counts[ranks + rank];
    }
    barge_free(splitters);
    barge_free(counts);
    return status;
}

barge_status barge_sort_across(barge_context *context, barge_pair **pairs, size_t *count, uint64_t wanted) {
    if (!barge_failed(context)) barge_sort(context, *pairs, *count, wanted);
    *count = barge_min(*count, wanted);
    barge_status status = barge_agree(context, __func__);
    if (status != BARGE_OK || barge_ranks(context) == 1) return status;

    status = deal_out(context, pairs, count);
    if (status != BARGE_OK) return status;
    barge_sort(context, *pairs, *count, wanted);
    uint64_t before = 0;
    status = barge_prefix_sum(context, *count, &before, NULL);
    *count = barge_min(*count, wanted - barge_min(before, wanted));
    return status;
}
