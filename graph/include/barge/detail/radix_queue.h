/* The priority queue of one thread in a prioritized program: a radix heap (Ahuja, Mehlhorn, Orlin and Tarjan, 1990).
 *
 * An entry lies in the bucket for the highest digit in which its key differs from the queue's base, and for its own
 * value of that digit. So buckets are in order, and narrow only near the base, whatever the scale of the keys. Raising
 * the base spreads out just the one bucket that it lands in. Only adding is here, to be inlined. */
#ifndef BARGE_DETAIL_RADIX_QUEUE_H
#define BARGE_DETAIL_RADIX_QUEUE_H

#include <barge/detail/growing_array.h>

#include <string.h>

/* With six bits a digit, one word says which buckets of a level have entries. */
enum { BARGE_DIGIT_BITS = 6, BARGE_DIGIT_VALUES = 64, BARGE_QUEUE_LEVELS = 11 };

typedef struct __attribute__((packed, aligned(4))) barge_queue_entry {
    uint64_t key;
    uint32_t target;
} barge_queue_entry;

/* Buckets are lists of pages, which go from one bucket to the next through the queue's own stock. So memory follows the
 * number of entries, and is mostly in the cache. A page has a KiB. */
enum { BARGE_PAGE_ENTRIES = 84 };

typedef struct barge_queue_page {
    struct barge_queue_page *next;
    barge_queue_entry entries[BARGE_PAGE_ENTRIES];
} barge_queue_page;

typedef struct barge_queue_bucket {
    barge_queue_page *newest; /* the only one that may have room */
    size_t room;              /* in that page, which fills from its end */
    size_t count;
    uint64_t inverse_lowest; /* the complement of its lowest key, so that zeros are an empty bucket */
} barge_queue_bucket;

/* It starts as zeros. */
typedef struct barge_radix_queue {
    uint64_t base; /* lower keys count as this one */
    size_t count;
    uint64_t filled[BARGE_QUEUE_LEVELS];
    barge_queue_page *free_pages;
    barge_growing_array slabs; /* pointers to the pages' memory */
    barge_queue_bucket buckets[BARGE_QUEUE_LEVELS][BARGE_DIGIT_VALUES];
} barge_radix_queue;

/* Gives a full bucket another page. False, having recorded MEMORY, if it cannot. */
BARGE_API bool barge_queue_add_page(barge_context *context, barge_radix_queue *queue, barge_queue_bucket *bucket);

/* An integer that sorts as `priority` does. */
static inline uint64_t barge_priority_key(double priority) {
    const uint64_t sign = (uint64_t)1 << 63;
    uint64_t bits;
    memcpy(&bits, &priority, sizeof bits);
    return bits & sign ? ~bits : bits | sign;
}

static inline unsigned barge_queue_level(uint64_t base, uint64_t key) {
    return (63 - (unsigned)__builtin_clzll((key ^ base) | 1)) / BARGE_DIGIT_BITS;
}

static inline unsigned barge_queue_digit(uint64_t key, unsigned level) {
    return (unsigned)(key >> level * BARGE_DIGIT_BITS) % BARGE_DIGIT_VALUES;
}

static inline void barge_queue_add(barge_context *context, barge_radix_queue *queue, uint64_t key, uint32_t target) {
    if (key < queue->base) key = queue->base;
    const unsigned level = barge_queue_level(queue->base, key);
    const unsigned digit = barge_queue_digit(key, level);
    barge_queue_bucket *bucket = &queue->buckets[level][digit];
    if (__builtin_expect(bucket->room == 0, 0) && !barge_queue_add_page(context, queue, bucket)) return;
    barge_queue_entry *entry = &bucket->newest->entries[--bucket->room];
    entry->key = key;
    entry->target = target;
    bucket->inverse_lowest = ~key > bucket->inverse_lowest ? ~key : bucket->inverse_lowest;
    queue->filled[level] |= (uint64_t)1 << digit;
    bucket->count++;
    queue->count++;
}

#endif
