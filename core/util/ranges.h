/* Splits a sequence into consecutive ranges for threads or ranks, and finds the range that holds an item. */
#ifndef BARGE_UTIL_RANGES_H
#define BARGE_UTIL_RANGES_H

#include <barge/detail/numbers.h>

/* The items from `first` below `end`. */
typedef struct barge_range {
    uint64_t first, end;
} barge_range;

/* Part `part` of `parts` ranges that differ in size by at most one item. */
static inline barge_range barge_range_even(uint64_t count, uint64_t part, uint64_t parts) {
    return (barge_range){.first = barge_share_start(count, part, parts),
                         .end = barge_share_start(count, part + 1, parts)};
}

/* Where part `part` of `parts` ranges of about equal weight starts; `count` for `part` = `parts`. Item i weighs
 * `starts[i + 1] - starts[i] + item_weight`, so `starts` may be CSR offsets, and `item_weight` what a vertex costs
 * beside its edges. Cost: a bisection. */
static inline uint64_t barge_range_weighted_start(const uint64_t *starts, uint64_t count, uint64_t item_weight,
                                                  uint64_t part, uint64_t parts) {
    if (part >= parts) return count;
    const uint64_t goal = barge_share_start(starts[count] - starts[0] + count * item_weight, part, parts);
    uint64_t item;
    BARGE_BISECT(item, 0, count, starts[item] - starts[0] + item * item_weight < goal);
    return item;
}

static inline barge_range barge_range_weighted(const uint64_t *starts, uint64_t count, uint64_t item_weight,
                                               uint64_t part, uint64_t parts) {
    return (barge_range){.first = barge_range_weighted_start(starts, count, item_weight, part, parts),
                         .end = barge_range_weighted_start(starts, count, item_weight, part + 1, parts)};
}

/* The last of `parts` ranges whose first item is at most `item`, or 0. An empty range shares its first item with the
 * next, and so is passed over. The search has no branch that depends on the item. */
static inline uint32_t barge_range_owner(const uint64_t *firsts, uint32_t parts, uint64_t item) {
    uint32_t owner = 0;
    for (uint32_t left = parts; left > 1; left -= left / 2) owner += firsts[owner + left / 2] <= item ? left / 2 : 0;
    return owner;
}

#endif
