/* The parts of the radix sort that run on one thread, and the items that they move.
 *
 * An item is a pair, or a pair packed into one 64-bit word that sorts like it. Packing halves the memory and the work,
 * and is possible when the ranges of the keys and of the values fit a word together, as printed scores and ids do. */
#ifndef BARGE_SORT_SERIAL_H
#define BARGE_SORT_SERIAL_H

#include "sort.h"

#include <barge/detail/numbers.h>

/* For functions that take `is_packed`, so that it is a constant in their loops. */
#define SPECIALIZED static inline __attribute__((always_inline))

typedef struct bounds {
    barge_pair low, high; /* of the keys and of the values, each by themselves */
} bounds;

static const bounds no_bounds = {.low = {UINT64_MAX, UINT64_MAX}, .high = {0, 0}};

static inline bounds widen(bounds seen, barge_pair low, barge_pair high) {
    return (bounds){.low = {barge_min(seen.low.key, low.key), barge_min(seen.low.value, low.value)},
                    .high = {barge_max(seen.high.key, high.key), barge_max(seen.high.value, high.value)}};
}

bounds barge_sort_bounds(const barge_pair *pairs, size_t count);

typedef struct packing {
    bool is_packed;
    barge_pair low;
    unsigned value_bits;
} packing;

static inline packing choose_packing(bounds seen) {
    const unsigned value_bits = barge_bit_width(seen.high.value - seen.low.value);
    return (packing){.is_packed = barge_bit_width(seen.high.key - seen.low.key) + value_bits < 64,
                     .low = seen.low,
                     .value_bits = value_bits};
}

static inline size_t item_bytes(bool is_packed) { return is_packed ? sizeof(uint64_t) : sizeof(barge_pair); }

/* Outside memory, a packed item is a pair whose key is the word. */
SPECIALIZED barge_pair item_of(barge_pair pair, packing form, bool is_packed) {
    if (!is_packed) return pair;
    return (barge_pair){.key = (pair.key - form.low.key) << form.value_bits | (pair.value - form.low.value)};
}

SPECIALIZED void store_item(void *items, size_t index, barge_pair item, bool is_packed) {
    if (is_packed)
        ((uint64_t *)items)[index] = item.key;
    else
        ((barge_pair *)items)[index] = item;
}

/* How one level of the sort maps items to buckets. It spreads the range that is really present over them, so crowded
 * keys and long ties cost one more level rather than eight. */
typedef struct digit {
    bool of_value; /* since all keys are equal */
    uint64_t low;
    unsigned shift;
    size_t buckets; /* 1 if all items are equal */
} digit;

static inline digit choose_digit(bounds of_items, unsigned bits) {
    const bool of_value = of_items.low.key == of_items.high.key;
    const uint64_t low = of_value ? of_items.low.value : of_items.low.key;
    const uint64_t span = (of_value ? of_items.high.value : of_items.high.key) - low;
    const unsigned shift = barge_bit_width(span >> bits);
    return (digit){.of_value = of_value, .low = low, .shift = shift, .buckets = (size_t)(span >> shift) + 1};
}

SPECIALIZED size_t bucket_of(digit by, barge_pair item, bool is_packed) {
    return (size_t)(((by.of_value && !is_packed ? item.value : item.key) - by.low) >> by.shift);
}

/* The cursors of so many buckets fit the first-level cache. */
enum { DIGIT_BITS = 11, MOST_BUCKETS = 1 << DIGIT_BITS };

/* Sorts `items`, with `spare` as large. */
void barge_sort_items(void *items, void *spare, size_t count, bool is_packed);

void barge_sort_unpack(const void *items, size_t count, packing form, barge_pair *pairs);

/* Sorts `pairs`, with `spare` as large. */
void barge_sort_serially(barge_pair *pairs, barge_pair *spare, size_t count);

#endif
