/* Exchanges lists of texts, as two all-to-all exchanges: their sizes, and their bytes end to end. */
#include "comm.h"
#include "util/util.h"

#include <barge/texts.h>

/* The texts lie anywhere in memory, so each is asked for this many ahead. */
enum { LOOK_AHEAD = 16 };

void barge_text_list_release(barge_text_list *list) {
    barge_free(list->items);
    barge_free(list->storage);
    *list = (barge_text_list){0};
}

/* Copies the items, with their bytes end to end. The copy is empty after a failure. */
static barge_text_list pack(barge_context *context, const barge_text *items, size_t count) {
    const size_t parts = (size_t)barge_team(context, count);
    BARGE_SCOPED uint64_t *starts = barge_allocate(context, parts, sizeof *starts);
    if (barge_failed(context)) return (barge_text_list){0};
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++) {
        const barge_range own = barge_range_even(count, part, parts);
        uint64_t bytes = 0;
        for (size_t i = own.first; i < own.end; i++) bytes += items[i].size;
        starts[part] = bytes;
    }
    barge_text_list copy = {.items = barge_allocate(context, count, sizeof *items),
                            .count = count,
                            .storage = barge_allocate(context, barge_scan(starts, parts, starts), 1)};
    if (barge_failed(context)) {
        barge_text_list_release(&copy);
        return copy;
    }
    barge_touch(context, copy.items);
    barge_touch(context, copy.storage);
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++) {
        const barge_range own = barge_range_even(count, part, parts);
        char *next = copy.storage + starts[part];
        for (size_t i = own.first; i < own.end; i++) {
            const barge_text ahead = items[barge_min(i + LOOK_AHEAD, count - 1)];
            __builtin_prefetch(ahead.bytes);
            if (ahead.size > 0) __builtin_prefetch(ahead.bytes + ahead.size - 1);
            copy.items[i] = (barge_text){.bytes = next, .size = items[i].size};
            if (items[i].size > 0) next = mempcpy(next, items[i].bytes, items[i].size);
        }
    }
    return copy;
}

static void measure(const barge_text *items, const uint64_t *counts, size_t ranks, uint64_t *sizes,
                    uint64_t *bytes_by_rank) {
    size_t item = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        bytes_by_rank[rank] = 0;
        for (const size_t end = item + counts[rank]; item < end; item++) {
            sizes[item] = items[item].size;
            bytes_by_rank[rank] += items[item].size;
        }
    }
}

barge_status barge_texts_alltoallv(barge_context *context, const barge_text *items, const uint64_t *counts,
                                   barge_text_list *received, uint64_t *received_counts) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    const size_t ranks = (size_t)context->ranks;
    size_t count = 0;
    for (size_t rank = 0; counts && rank < ranks; rank++) count += counts[rank];
    if (received) *received = (barge_text_list){0};
    if (!counts || !received || (count > 0 && !items)) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a required argument is null", __func__);
        return barge_agree(context, __func__);
    }
    __attribute__((cleanup(barge_text_list_release))) barge_text_list packed = pack(context, items, count);
    if (ranks == 1) {
        BARGE_TRY(barge_agree(context, __func__));
        if (received_counts) received_counts[0] = count;
        *received = packed;
        memset(&packed, 0, sizeof packed);
        return BARGE_OK;
    }
    BARGE_SCOPED uint64_t *sizes = barge_allocate(context, count, sizeof *sizes);
    BARGE_SCOPED uint64_t *bytes_by_rank = barge_allocate(context, ranks, sizeof *bytes_by_rank);
    BARGE_SCOPED uint64_t *new_counts = barge_allocate(context, ranks, sizeof *new_counts);
    BARGE_TRY(barge_agree(context, __func__));
    measure(packed.items, counts, ranks, sizes, bytes_by_rank);

    BARGE_SCOPED void *new_sizes = NULL;
    BARGE_TRY(barge_alltoallv(context, sizes, counts, sizeof *sizes, &new_sizes, new_counts));
    if (received_counts) memcpy(received_counts, new_counts, ranks * sizeof *received_counts);
    size_t new_count = 0;
    for (size_t rank = 0; rank < ranks; rank++) new_count += new_counts[rank];
    BARGE_SCOPED barge_text *new_items = barge_allocate(context, new_count, sizeof *new_items);
    void *storage = NULL;
    BARGE_TRY(barge_alltoallv(context, packed.storage, bytes_by_rank, 1, &storage, NULL));

    const char *next = storage;
    for (size_t i = 0; i < new_count; i++) {
        new_items[i] = (barge_text){.bytes = next, .size = ((const uint64_t *)new_sizes)[i]};
        next += new_items[i].size;
    }
    *received = (barge_text_list){.items = new_items, .count = new_count, .storage = storage};
    new_items = NULL;
    return BARGE_OK;
}
