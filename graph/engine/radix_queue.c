/* Takes entries out of a radix heap, a bucket at a time. */
#include "radix_queue.h"

#include <barge/detail/bit_set.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

/* Slabs double from the first size, so that a small search stays small, up to that of two huge pages. */
enum { FIRST_SLAB_PAGES = 64, SLAB_DOUBLINGS = 6 };

static bool add_slab(barge_context *context, barge_radix_queue *queue) {
    const size_t count = (size_t)FIRST_SLAB_PAGES << barge_min(queue->slabs.count, SLAB_DOUBLINGS);
    if (barge_failed(context) || !barge_array_grow(context, &queue->slabs, sizeof(void *), 1)) return false;
    barge_queue_page *pages = barge_allocate(context, count, sizeof *pages);
    if (!pages) return false;
    ((void **)queue->slabs.items)[queue->slabs.count++] = pages;
    for (size_t i = 0; i < count; i++) pages[i].next = i + 1 < count ? &pages[i + 1] : NULL;
    queue->free_pages = pages;
    return true;
}

bool barge_queue_add_page(barge_context *context, barge_radix_queue *queue, barge_queue_bucket *bucket) {
    if (!queue->free_pages && !add_slab(context, queue)) return false;
    barge_queue_page *page = queue->free_pages;
    queue->free_pages = page->next;
    page->next = bucket->newest;
    bucket->newest = page;
    bucket->room = BARGE_PAGE_ENTRIES;
    return true;
}

uint64_t barge_queue_lowest(const barge_radix_queue *queue) {
    for (unsigned level = 0; queue->count > 0 && level < BARGE_QUEUE_LEVELS; level++)
        if (queue->filled[level]) return ~queue->buckets[level][barge_lowest_bit(queue->filled[level])].inverse_lowest;
    return UINT64_MAX;
}

uint64_t barge_queue_boundary(const barge_radix_queue *queue, size_t wanted) {
    size_t before = 0;
    for (unsigned level = 0; queue->count > wanted && level < BARGE_QUEUE_LEVELS; level++) {
        BARGE_EACH_BIT(digit, queue->filled[level], 0) {
            const barge_queue_bucket *bucket = &queue->buckets[level][digit];
            const unsigned low_bits = level * BARGE_DIGIT_BITS;
            if (before >= wanted || before + bucket->count > 2 * wanted)
                return ~bucket->inverse_lowest >> low_bits << low_bits;
            before += bucket->count;
        }
    }
    return UINT64_MAX;
}

/* Takes a bucket out of the queue, with its pages. */
static barge_queue_bucket remove_bucket(barge_radix_queue *queue, unsigned level, unsigned digit) {
    const barge_queue_bucket bucket = queue->buckets[level][digit];
    queue->buckets[level][digit] = (barge_queue_bucket){0};
    queue->count -= bucket.count;
    queue->filled[level] &= ~barge_bit(digit);
    return bucket;
}

/* Returns the newest page of a bucket that has been removed to the stock. */
static void drop_page(barge_radix_queue *queue, barge_queue_bucket *bucket) {
    barge_queue_page *page = bucket->newest;
    bucket->newest = page->next;
    bucket->room = 0;
    page->next = queue->free_pages;
    queue->free_pages = page;
}

static void prefetch_page(const barge_queue_page *page) {
    for (size_t line = 0; page && line < sizeof *page; line += 64) __builtin_prefetch((const char *)page + line);
}

void barge_queue_rebase(barge_context *context, barge_radix_queue *queue, uint64_t base) {
    const unsigned level = barge_queue_level(queue->base, base);
    queue->base = base;
    if (level == 0) return;
    /* These entries now share one more digit with the base, so all go to lower levels. */
    barge_queue_bucket bucket = remove_bucket(queue, level, barge_queue_digit(base, level));
    for (; bucket.newest; drop_page(queue, &bucket)) {
        prefetch_page(bucket.newest->next);
        const barge_queue_entry *entries = bucket.newest->entries;
        for (size_t i = bucket.room; i < BARGE_PAGE_ENTRIES; i++)
            barge_queue_add(context, queue, entries[i].key, entries[i].target);
    }
}

void barge_queue_take(barge_context *context, barge_radix_queue *queue, uint64_t last, barge_growing_array *taken) {
    for (unsigned level = 0; queue->count > 0 && level < BARGE_QUEUE_LEVELS; level++) {
        BARGE_EACH_BIT(digit, queue->filled[level], 0) {
            const barge_queue_bucket *next = &queue->buckets[level][digit];
            if (~next->inverse_lowest > last || !barge_array_grow(context, taken, sizeof(uint32_t), next->count))
                return;
            uint32_t *targets = (uint32_t *)taken->items + taken->count;
            taken->count += next->count;
            barge_queue_bucket bucket = remove_bucket(queue, level, (unsigned)digit);
            for (; bucket.newest; drop_page(queue, &bucket)) {
                prefetch_page(bucket.newest->next);
                for (size_t i = bucket.room; i < BARGE_PAGE_ENTRIES; i++) *targets++ = bucket.newest->entries[i].target;
            }
        }
    }
}

void barge_queue_release(barge_radix_queue *queue) {
    for (size_t i = 0; i < queue->slabs.count; i++) barge_free(((void **)queue->slabs.items)[i]);
    barge_free(queue->slabs.items);
}
