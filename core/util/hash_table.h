/* Hash tables with open addressing and linear probing, in arrays that the caller owns.
 *
 * A barge_hash_shape and BARGE_PROBE serve entries of any type. A barge_hash_index is the usual case ready made: it
 * finds a key's place in an array that holds the keys anyway, in 4 bytes an entry. */
#ifndef BARGE_UTIL_HASH_TABLE_H
#define BARGE_UTIL_HASH_TABLE_H

#include <barge/detail/numbers.h>

#include <string.h>

/* The number of a table's entries, which is a power of two, in the forms that probing needs. */
typedef struct barge_hash_shape {
    size_t mask;    /* the number of entries, less one */
    unsigned shift; /* leaves as many of a hash's top bits as number the entries */
} barge_hash_shape;

/* The smallest table that `keys` fill less than half. Ask for more keys to get shorter probes. */
static inline barge_hash_shape barge_hash_shape_for(uint64_t keys) {
    const unsigned bits = barge_bit_width(keys) + 1;
    return (barge_hash_shape){.mask = ((size_t)1 << bits) - 1, .shift = 64 - bits};
}

static inline size_t barge_hash_capacity(barge_hash_shape shape) { return shape.mask + 1; }

/* Fibonacci hashing: one multiplication, of which only the top bits are good. It suits slots and small tables. Ids that
 * users chose may lie at strides that it spreads badly, so large tables of them take barge_mix. */
static inline uint64_t barge_hash_quick(uint64_t key) { return key * 0x9e3779b97f4a7c15U; }

/* Where the probe for a hash starts; also the entry to prefetch. */
static inline size_t barge_hash_home(barge_hash_shape shape, uint64_t hash) { return hash >> shape.shift; }

/* Sets the variable `at` to the first entry from the home of `hash` on for which `holds_another`, an expression in
 * `at`, is false: the key's own entry, or an empty one. The table must have an empty entry. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a statement
#define BARGE_PROBE(at, shape, hash, holds_another)                                                                    \
    for ((at) = barge_hash_home(shape, hash); holds_another;) (at) = ((at) + 1) & (shape).mask
// NOLINTEND(bugprone-macro-parentheses)

/* An entry is a key's place in the caller's array plus 1, or 0 while it is empty. */
typedef struct barge_hash_index {
    uint32_t *entries;
    barge_hash_shape shape;
} barge_hash_index;

/* The entries to allocate for an index of so many keys. */
static inline size_t barge_hash_index_entries(uint64_t keys) { return barge_hash_capacity(barge_hash_shape_for(keys)); }

/* Makes an empty index for up to `keys` keys at the start of `room`, which can so serve one row after another. */
static inline barge_hash_index barge_hash_index_clear(uint32_t *room, uint64_t keys) {
    const barge_hash_index index = {.entries = room, .shape = barge_hash_shape_for(keys)};
    memset(room, 0, barge_hash_capacity(index.shape) * sizeof *room);
    return index;
}

/* The entry of `key`, or the empty one in which to enter it. The key at place p is `keys[p * stride]`, so keys may be
 * a field of larger records. */
static inline uint32_t *barge_hash_index_find32(barge_hash_index index, const uint32_t *keys, size_t stride,
                                                uint32_t key) {
    uint32_t *entries = index.entries;
    size_t at;
    BARGE_PROBE(at, index.shape, barge_hash_quick(key), entries[at] != 0 && keys[(entries[at] - 1) * stride] != key);
    return &entries[at];
}

static inline uint32_t *barge_hash_index_find64(barge_hash_index index, const uint64_t *keys, size_t stride,
                                                uint64_t key) {
    uint32_t *entries = index.entries;
    size_t at;
    BARGE_PROBE(at, index.shape, barge_mix(key), entries[at] != 0 && keys[(entries[at] - 1) * stride] != key);
    return &entries[at];
}

// NOLINTNEXTLINE(readability-non-const-parameter): the built-in function writes through it
static inline bool barge_hash_entry_claim(uint32_t *entry, uint32_t value) {
    uint32_t empty = 0;
    return __atomic_compare_exchange_n(entry, &empty, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/* Enters the place of a key that is not there yet. Several threads may do so at once, while none is finding. */
static inline void barge_hash_index_add64_atomic(barge_hash_index index, uint64_t key, uint32_t place) {
    size_t at;
    BARGE_PROBE(at, index.shape, barge_mix(key), !barge_hash_entry_claim(&index.entries[at], place + 1));
}

#endif
