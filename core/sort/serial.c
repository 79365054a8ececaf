/* A radix sort from the most significant end, for what fits a core's cache. A level makes several times as many buckets
 * as there are items, in two stable passes. Most items are then alone in their buckets, and an insertion sort over the
 * whole level has little to do and few branches to mispredict. */
#include "serial.h"

#include "util/util.h"

enum {
    INSERTION_LIMIT = 24,
    SPARE_BITS = 3 /* of a level's digit, beyond those that would number the items */
};

BARGE_VECTORIZED static bounds find_bounds(const barge_pair *pairs, size_t count) {
    bounds seen = no_bounds;
    for (size_t i = 0; i < count; i++) seen = widen(seen, pairs[i], pairs[i]);
    return seen;
}

bounds barge_sort_bounds(const barge_pair *pairs, size_t count) { return find_bounds(pairs, count); }

SPECIALIZED barge_pair item_at(const void *items, size_t index, bool is_packed) {
    return is_packed ? (barge_pair){.key = ((const uint64_t *)items)[index]} : ((const barge_pair *)items)[index];
}

SPECIALIZED bool is_sorted(const void *items, size_t count, bool is_packed) {
    for (size_t i = 1; i < count; i++)
        if (barge_pair_less(item_at(items, i, is_packed), item_at(items, i - 1, is_packed))) return false;
    return true;
}

/* Linear when the items are nearly in order. */
SPECIALIZED void insert_all(void *items, size_t count, bool is_packed) {
    for (size_t i = 1; i < count; i++) {
        const barge_pair item = item_at(items, i, is_packed);
        size_t place = i;
        for (; place > 0 && barge_pair_less(item, item_at(items, place - 1, is_packed)); place--)
            store_item(items, place, item_at(items, place - 1, is_packed), is_packed);
        store_item(items, place, item, is_packed);
    }
}

SPECIALIZED digit group_by_digit(void *items, void *spare, size_t count, bool is_packed) {
    bounds seen = no_bounds;
    for (size_t i = 0; i < count; i++) seen = widen(seen, item_at(items, i, is_packed), item_at(items, i, is_packed));
    const unsigned half = (unsigned)barge_min((barge_bit_width(count) + SPARE_BITS) / 2, DIGIT_BITS);
    const digit by = choose_digit(seen, 2 * half);
    const size_t buckets = (size_t)1 << half;

    uint64_t low_cursors[MOST_BUCKETS], high_cursors[MOST_BUCKETS];
    memset(low_cursors, 0, buckets * sizeof *low_cursors);
    memset(high_cursors, 0, buckets * sizeof *high_cursors);
    for (size_t i = 0; i < count; i++) {
        const size_t bucket = bucket_of(by, item_at(items, i, is_packed), is_packed);
        low_cursors[bucket & (buckets - 1)]++;
        high_cursors[bucket >> half]++;
    }
    barge_scan(low_cursors, buckets, low_cursors);
    barge_scan(high_cursors, buckets, high_cursors);
    for (size_t i = 0; i < count; i++) {
        const barge_pair item = item_at(items, i, is_packed);
        store_item(spare, low_cursors[bucket_of(by, item, is_packed) & (buckets - 1)]++, item, is_packed);
    }
    for (size_t i = 0; i < count; i++) {
        const barge_pair item = item_at(spare, i, is_packed);
        store_item(items, high_cursors[bucket_of(by, item, is_packed) >> half]++, item, is_packed);
    }
    return by;
}

/* Not inlined, so that the cursors leave the stack before the next level begins. A thread may have little of it. */
__attribute__((noinline)) static digit group(void *items, void *spare, size_t count, bool is_packed) {
    return is_packed ? group_by_digit(items, spare, count, true) : group_by_digit(items, spare, count, false);
}

SPECIALIZED void sort_items(void *items, void *spare, size_t count, bool is_packed) {
    if (count > INSERTION_LIMIT) {
        /* Ties often come in order of their values. */
        if (is_sorted(items, count, is_packed)) return;
        const digit by = group(items, spare, count, is_packed);
        /* `start` is a bucket's first item. The bucket is large if it reaches the item INSERTION_LIMIT further on. */
        for (size_t start = 0; start + INSERTION_LIMIT < count;) {
            size_t next = start + INSERTION_LIMIT;
            const size_t bucket = bucket_of(by, item_at(items, next, is_packed), is_packed);
            if (bucket == bucket_of(by, item_at(items, start, is_packed), is_packed)) {
                while (next < count && bucket_of(by, item_at(items, next, is_packed), is_packed) == bucket) next++;
                barge_sort_items((char *)items + start * item_bytes(is_packed), spare, next - start, is_packed);
            } else {
                while (bucket_of(by, item_at(items, next - 1, is_packed), is_packed) == bucket) next--;
            }
            start = next;
        }
    }
    insert_all(items, count, is_packed);
}

void barge_sort_items(void *items, void *spare, size_t count, bool is_packed) {
    if (is_packed)
        sort_items(items, spare, count, true);
    else
        sort_items(items, spare, count, false);
}

void barge_sort_unpack(const void *items, size_t count, packing form, barge_pair *pairs) {
    if (!form.is_packed) {
        memcpy(pairs, items, count * sizeof *pairs);
        return;
    }
    const uint64_t *words = items;
    const uint64_t value_mask = ((uint64_t)1 << form.value_bits) - 1;
    for (size_t i = 0; i < count; i++)
        pairs[i] = (barge_pair){.key = form.low.key + (words[i] >> form.value_bits),
                                .value = form.low.value + (words[i] & value_mask)};
}

void barge_sort_serially(barge_pair *pairs, barge_pair *spare, size_t count) {
    const packing form = count > INSERTION_LIMIT ? choose_packing(find_bounds(pairs, count)) : (packing){0};
    if (!form.is_packed) {
        barge_sort_items(pairs, spare, count, false);
        return;
    }
    for (size_t i = 0; i < count; i++) store_item(spare, i, item_of(pairs[i], form, true), true);
    barge_sort_items(spare, pairs, count, true);
    barge_sort_unpack(spare, count, form, pairs);
}
