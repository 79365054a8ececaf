/* Exchanges lists of texts, as two all-to-all exchanges: their sizes, and their bytes end to end. */
#include "comm.h"

#include <barge/texts.h>

/* The texts lie anywhere in memory, so each is asked for this many ahead. */
enum { LOOK_AHEAD = 16 };

void barge_text_list_release(barge_text_list *list) {
    barge_free(list->items);
    barge_free(list->storage);
    *list = (barge_text_list){0};
}

/* Returns the items' bytes end to end, or null. `starts` is scratch space for a number per item. */
static char *pack(barge_context *context, const barge_text *items, size_t count, uint64_t *starts) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        starts[i] = total;
        total += items[i].size;
    }
    char *bytes = barge_allocate(context, total, 1);
    if (!bytes) return NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count) __builtin_prefetch(items[i + LOOK_AHEAD].bytes);
        if (items[i].size > 0) memcpy(bytes + starts[i], items[i].bytes, items[i].size);
    }
    return bytes;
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
    BARGE_SCOPED uint64_t *sizes = barge_allocate(context, count, sizeof *sizes);
    BARGE_SCOPED uint64_t *bytes_by_rank = barge_allocate(context, ranks, sizeof *bytes_by_rank);
    BARGE_SCOPED uint64_t *new_counts = barge_allocate(context, ranks, sizeof *new_counts);
    BARGE_SCOPED char *bytes = barge_failed(context) || !items ? NULL : pack(context, items, count, sizes);
    BARGE_TRY(barge_agree(context, __func__));
    if (items)
        measure(items, counts, ranks, sizes, bytes_by_rank);
    else
        memset(bytes_by_rank, 0, ranks * sizeof *bytes_by_rank);

    BARGE_SCOPED void *new_sizes = NULL;
    BARGE_TRY(barge_alltoallv(context, sizes, counts, sizeof *sizes, &new_sizes, new_counts));
    if (received_counts) memcpy(received_counts, new_counts, ranks * sizeof *received_counts);
    size_t new_count = 0;
    for (size_t rank = 0; rank < ranks; rank++) new_count += new_counts[rank];
    BARGE_SCOPED barge_text *new_items = barge_allocate(context, new_count, sizeof *new_items);
    void *storage = NULL;
    BARGE_TRY(barge_alltoallv(context, bytes, bytes_by_rank, 1, &storage, NULL));

    const char *next = storage;
    for (size_t i = 0; i < new_count; i++) {
        new_items[i] = (barge_text){.bytes = next, .size = ((const uint64_t *)new_sizes)[i]};
        next += new_items[i].size;
    }
    *received = (barge_text_list){.items = new_items, .count = new_count, .storage = storage};
    new_items = NULL;
    return BARGE_OK;
}
