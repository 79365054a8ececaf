/* Sorting across ranks: a search finds the splitters, so that no rank collects samples from the others. Each round
 * counts the pairs below one probe per splitter, which interpolation chooses, or bisection where that does badly. */
#include "comm/comm.h"
#include "sort.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdlib.h>

__extension__ typedef unsigned __int128 position;

/* What the pairs of all ranks span. */
typedef struct extent {
    uint64_t count, lowest_key, highest_key, highest_value;
} extent;

static extent extent_of(const barge_pair *sorted, size_t count) {
    if (count == 0) return (extent){.lowest_key = UINT64_MAX};
    extent own = {.count = count, .lowest_key = sorted[0].key, .highest_key = sorted[count - 1].key};
    for (size_t i = 0; i < count; i++) own.highest_value = barge_max(own.highest_value, sorted[i].value);
    return own;
}

static void fold_extents(void *into, const void *from, size_t count BARGE_UNUSED, void *user BARGE_UNUSED) {
    extent *all = into;
    const extent *more = from;
    all->count += more->count;
    all->lowest_key = barge_min(all->lowest_key, more->lowest_key);
    all->highest_key = barge_max(all->highest_key, more->highest_key);
    all->highest_value = barge_max(all->highest_value, more->highest_value);
}

/* Positions leave values only the bits that they use, so that a search among equal keys has little to cross. */
static position position_of(const extent *all, barge_pair pair) {
    return (position)pair.key << barge_bit_width(all->highest_value) | pair.value;
}

static barge_pair pair_at(const extent *all, position place) {
    const unsigned value_bits = barge_bit_width(all->highest_value);
    const position key = place >> value_bits;
    return (barge_pair){.key = (uint64_t)key, .value = (uint64_t)(place - (key << value_bits))};
}

static size_t count_below(const barge_pair *sorted, size_t count, barge_pair limit) {
    size_t below;
    BARGE_BISECT(below, 0, count, barge_pair_less(sorted[below], limit));
    return below;
}

/* Where a splitter may still lie, with the number of pairs below `low`, and of those up to `high`. */
typedef struct interval {
    position low, high;
    uint64_t below_low, up_to_high;
    bool must_halve; /* interpolation has just done less than that */
} interval;

/* A share may miss its size by one part in this many, which spares most rounds of the search. */
enum { SHARE_PRECISION = 512 };

/* Guesses that the pairs are spread evenly over the interval. The result is above `low`. */
static position choose_probe(interval search, uint64_t goal) {
    const position width = search.high - search.low;
    if (width == 0) return search.low;
    const position pairs = search.up_to_high - search.below_low;
    const position to_pass = goal - search.below_low;
    const position offset = search.must_halve ? width / 2 : width / pairs * to_pass + width % pairs * to_pass / pairs;
    return search.low + (offset < width ? offset + 1 : width);
}

/* What a round has found out: so many pairs lie below this position. */
typedef struct probe {
    position place;
    uint64_t below;
} probe;

static int compare_probes(const void *a, const void *b) {
    const position first = ((const probe *)a)->place, second = ((const probe *)b)->place;
    return (first > second) - (first < second);
}

/* Every search gains from the probes of all, which are sorted. Those on either side of its goal are the ones that tell.
 */
static interval narrow(interval search, const probe *probes, size_t count, uint64_t goal, uint64_t slack) {
    size_t next;
    BARGE_BISECT(next, 0, count, probes[next].below + slack < goal);
    if (next < count && probes[next].below <= goal + slack)
        return (interval){.low = probes[next].place, .high = probes[next].place};
    const uint64_t pairs_before = search.up_to_high - search.below_low;
    if (next > 0 && probes[next - 1].place > search.low) {
        search.low = probes[next - 1].place;
        search.below_low = probes[next - 1].below;
    }
    if (next < count && probes[next].place <= search.high) {
        search.high = probes[next].place - 1;
        search.up_to_high = probes[next].below;
    }
    search.must_halve = 2 * (search.up_to_high - search.below_low) > pairs_before;
    return search;
}

barge_status barge_splitters_find(barge_context *context, const barge_pair *sorted, size_t count,
                                  barge_pair *splitters) {
    const size_t ranks = (size_t)barge_ranks(context);
    BARGE_SCOPED interval *searches = barge_allocate(context, ranks, sizeof *searches);
    BARGE_SCOPED probe *probes = barge_allocate(context, ranks, sizeof *probes);
    BARGE_SCOPED uint64_t *below = barge_allocate(context, ranks, sizeof *below);
    extent all = extent_of(sorted, barge_failed(context) ? 0 : count);
    BARGE_TRY(barge_reduce_as(context, __func__, &all, sizeof all, fold_extents));

    const interval whole = {.low = position_of(&all, (barge_pair){.key = all.lowest_key}),
                            .high = position_of(&all, (barge_pair){.key = all.highest_key, .value = all.highest_value}),
                            .up_to_high = all.count};
    for (size_t rank = 0; rank < ranks; rank++) searches[rank] = rank > 0 && all.count > 0 ? whole : (interval){0};
    const uint64_t slack = all.count / ranks / SHARE_PRECISION;
    bool is_searching = all.count > 0;
    while (is_searching) {
        for (size_t rank = 0; rank < ranks; rank++) {
            probes[rank].place = choose_probe(searches[rank], barge_share_start(all.count, rank, ranks));
            below[rank] = count_below(sorted, count, pair_at(&all, probes[rank].place));
        }
        BARGE_TRY(barge_reduce(context, below, ranks, BARGE_UINT64, BARGE_SUM));
        for (size_t rank = 0; rank < ranks; rank++) probes[rank].below = below[rank];
        qsort(probes, ranks, sizeof *probes, compare_probes);
        is_searching = false;
        for (size_t rank = 0; rank < ranks; rank++) {
            if (searches[rank].low == searches[rank].high) continue;
            searches[rank] = narrow(searches[rank], probes, ranks, barge_share_start(all.count, rank, ranks), slack);
            is_searching |= searches[rank].low < searches[rank].high;
        }
    }
    for (size_t rank = 0; rank < ranks; rank++) splitters[rank] = pair_at(&all, searches[rank].low);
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
    if (barge_ranks(context) == 1) return barge_agree(context, __func__);

    BARGE_TRY(deal_out(context, pairs, count));
    barge_sort(context, *pairs, *count, wanted);
    if (wanted == UINT64_MAX) return barge_agree(context, __func__);
    uint64_t before = 0;
    BARGE_TRY(barge_prefix_sum(context, *count, &before, NULL));
    *count = barge_min(*count, wanted - barge_min(before, wanted));
    return BARGE_OK;
}
