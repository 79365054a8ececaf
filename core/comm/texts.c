#include "comm/comm.h"
#include "runtime/runtime.h"

#include <barge/texts.h>

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

void barge_text_list_release(barge_text_list *list) {
    barge_free(list->items);
    barge_free(list->storage);
    *list = (barge_text_list){0};
}

/* Returns the items' bytes end to end, and leaves where each ends in `ends`. */
static char *pack(barge_context *context, const barge_text *items, size_t count, uint64_t *ends) {
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) ends[i] = total += items[i].size;
    char *bytes = barge_allocate(context, total, 1);
    if (!bytes) return NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t i = 0; i < count; i++) {
        if (i + 16 < count) __builtin_prefetch(items[i + 16].bytes);
        if (items[i].size > 0) memcpy(bytes + ends[i] - items[i].size, items[i].bytes, items[i].size);
    }
    return bytes;
}

static void point_into_storage(barge_text_list *list, const uint64_t *sizes) {
    const char *next = list->storage;
    for (size_t i = 0; list->items && i < list->count; next += sizes[i++])
        list->items[i] = (barge_text){next, sizes[i]};
}

barge_status barge_texts_alltoallv(barge_context *context, const barge_text *items, const uint64_t *counts,
                                   barge_text_list *received, uint64_t *received_counts) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    const size_t ranks = (size_t)barge_ranks(context);
    size_t count = 0;
    for (size_t rank = 0; counts && rank < ranks; rank++) count += counts[rank];
    if (received) *received = (barge_text_list){0};
    if (!counts || !received || (count > 0 && !items))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a required argument is null", __func__);
    uint64_t *sizes = barge_allocate(context, count, sizeof *sizes);
    uint64_t *bytes_by_rank = barge_allocate_zeroed(context, 2 * ranks, sizeof *bytes_by_rank);
    char *bytes = !barge_failed(context) && items ? pack(context, items, count, sizes) : NULL;
    for (size_t rank = 0, i = 0; bytes && counts && rank < ranks; rank++)
        for (const size_t end = i + counts[rank]; i < end; i++) bytes_by_rank[rank] += sizes[i] = items[i].size;

    void *new_sizes = NULL, *new_bytes = NULL;
    barge_text_list list = {0};
    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK)
        status = barge_alltoallv(context, sizes, counts, sizeof *sizes, &new_sizes, bytes_by_rank + ranks);
    for (size_t rank = 0; status == BARGE_OK && rank < ranks; rank++) list.count += bytes_by_rank[ranks + rank];
    if (status == BARGE_OK) {
        if (received_counts) memcpy(received_counts, bytes_by_rank + ranks, ranks * sizeof *received_counts);
        list.items = barge_allocate(context, list.count, sizeof *list.items);
        status = barge_alltoallv(context, bytes, bytes_by_rank, 1, &new_bytes, NULL);
        list.storage = new_bytes;
    }
    if (status == BARGE_OK && received) {
        point_into_storage(&list, new_sizes);
        *received = list;
    } else {
        barge_text_list_release(&list);
    }
    void *arrays[] = {sizes, bytes_by_rank, bytes, new_sizes};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    return status;
}
