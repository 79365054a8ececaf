/* Sorting across ranks: splitters by bisection, so that no rank collects samples from the others. */
#include "comm/comm.h"
#include "sort.h"

#include <barge/detail/check.h>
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

/* Where a splitter may still lie. */
typedef struct interval {
    position low, high;
} interval;

/* A share may miss its size by one part in this many, which spares most rounds of the search. */
enum { SHARE_PRECISION = 512 };

barge_status barge_splitters_find(barge_context *context, const barge_pair *sorted, size_t count,
                                  barge_pair *splitters) {
    const size_t ranks = (size_t)barge_ranks(context);
    BARGE_SCOPED interval *searches = barge_allocate(context, ranks, sizeof *searches);
    BARGE_SCOPED uint64_t *below = barge_allocate(context, ranks, sizeof *below);
    BARGE_TRY(barge_agree(context, __func__));

    uint64_t total = count;
    BARGE_TRY(barge_reduce(context, &total, 1, BARGE_UINT64, BARGE_SUM));
    /* The smallest key is complemented, so that one maximum finds both. */
    uint64_t extremes[2] = {count ? ~sorted[0].key : 0, count ? sorted[count - 1].key : 0};
    BARGE_TRY(barge_reduce(context, extremes, 2, BARGE_UINT64, BARGE_MAX));
    const interval whole = {.low = position_of((barge_pair){.key = ~extremes[0]}),
                            .high = position_of((barge_pair){.key = extremes[1], .value = UINT64_MAX})};
    for (size_t rank = 0; rank < ranks; rank++) searches[rank] = rank > 0 && total > 0 ? whole : (interval){0};

    const uint64_t slack = total / ranks / SHARE_PRECISION;
    bool is_searching = true;
    while (is_searching) {
        for (size_t rank = 0; rank < ranks; rank++) {
            splitters[rank] = pair_at(searches[rank].low + (searches[rank].high - searches[rank].low) / 2);
            below[rank] = count_below(sorted, count, splitters[rank]);
        }
        BARGE_TRY(barge_reduce(context, below, ranks, BARGE_UINT64, BARGE_SUM));
        is_searching = false;
        for (size_t rank = 0; rank < ranks; rank++) {
            if (searches[rank].low == searches[rank].high) continue;
            const uint64_t goal = barge_share_start(total, rank, ranks);
            const bool is_too_low = below[rank] + slack < goal;
            const bool is_too_high = below[rank] > goal + slack;
            if (is_too_low) searches[rank].low = position_of(splitters[rank]) + 1;
            if (is_too_high) searches[rank].high = position_of(splitters[rank]);
            is_searching |= is_too_low || is_too_high;
        }
    }
    return BARGE_OK;
}

/* Sends each sorted pair to the rank whose share it is in. */
static barge_status deal_out(barge_context *context, barge_pair **pairs, size_t *count) {
    const size_t ranks = (size_t)barge_ranks(context);
    BARGE_SCOPED barge_pair *splitters = barge_allocate(context, ranks, sizeof *splitters);
    BARGE_SCOPED uint64_t *counts = barge_allocate(context, ranks, sizeof *counts);
    BARGE_SCOPED uint64_t *received_counts = barge_allocate(context, ranks, sizeof *received_counts);
    BARGE_TRY(barge_splitters_find(context, *pairs, *count, splitters));
    size_t start = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        const size_t end = rank + 1 < ranks ? count_below(*pairs, *count, splitters[rank + 1]) : *count;
        BARGE_ASSERT(start <= end);
        counts[rank] = end - start;
        start = end;
    }
    void *received = NULL;
    BARGE_TRY(barge_alltoallv(context, *pairs, counts, sizeof **pairs, &received, received_counts));
    barge_free(*pairs);
    *pairs = received;
    *count = 0;
    for (size_t rank = 0; rank < ranks; rank++) *count += received_counts[rank];
    return BARGE_OK;
}

barge_status barge_sort_across(barge_context *context, barge_pair **pairs, size_t *count, uint64_t wanted) {
    if (!barge_failed(context)) barge_sort(context, *pairs, *count, wanted);
    *count = barge_min(*count, wanted);
    BARGE_TRY(barge_agree(context, __func__));
    if (barge_ranks(context) == 1) return BARGE_OK;

    BARGE_TRY(deal_out(context, pairs, count));
    barge_sort(context, *pairs, *count, wanted);
    uint64_t before = 0;
    BARGE_TRY(barge_prefix_sum(context, *count, &before, NULL));
    *count = barge_min(*count, wanted - barge_min(before, wanted));
    return BARGE_OK;
}
