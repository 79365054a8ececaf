/* Sorts texts seven bytes at a time: each level sorts pairs, and then each run of equal keys by its next bytes. */
#include "runtime/runtime.h"
#include "serial.h"
#include "sort.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <stdlib.h>

enum {
    KEY_BYTES = 7,
    COMPARED_BELOW = 8,    /* shorter runs are sorted by comparing whole texts */
    DEEPEST = 1400,        /* and so are those that share more bytes, which bounds the recursion */
    PARALLEL_RUN = 1 << 16 /* a longer run gets all threads, and shorter ones a thread each */
};

typedef struct text_sort {
    barge_context *context;
    const barge_text *texts;
    barge_pair *order, *spare;
} text_sort;

/* The last byte says how many bytes there are, or that more follow. */
static uint64_t key_at(barge_text text, size_t depth) {
    const size_t left = barge_min(text.size - depth, KEY_BYTES + 1);
    uint64_t word = 0;
    if (left > KEY_BYTES)
        memcpy(&word, text.bytes + depth, sizeof word);
    else if (left > 0)
        memcpy(&word, text.bytes + depth, left);
    return (__builtin_bswap64(word) & ~(uint64_t)0xff) | left;
}

static int compare_texts(const void *a, const void *b, void *texts) {
    return barge_text_compare(((const barge_text *)texts)[((const barge_pair *)a)->value],
                              ((const barge_text *)texts)[((const barge_pair *)b)->value]);
}

/* The end of the run that starts at `first`, or just `first` + 1 if its texts end here. */
static size_t run_end(const barge_pair *order, size_t first, size_t end) {
    size_t next = first + 1;
    while (next < end && order[next].key == order[first].key && (order[first].key & 0xff) > KEY_BYTES) next++;
    return next;
}

static void sort_run(const text_sort *work, size_t first, size_t end, size_t depth) {
    barge_pair *order = work->order;
    if (end - first < COMPARED_BELOW || depth > DEEPEST) {
        qsort_r(order + first, end - first, sizeof *order, compare_texts, (void *)work->texts);
        return;
    }
    for (size_t i = first; i < end; i++) order[i].key = key_at(work->texts[order[i].value], depth);
    barge_sort_serially(order + first, work->spare + first, end - first);
    while (first < end) {
        const size_t next = run_end(order, first, end);
        if (next > first + 1) sort_run(work, first, next, depth + KEY_BYTES);
        first = next;
    }
}

static void sort_long_run(const text_sort *work, size_t first, size_t end, size_t depth) {
    if (barge_failed(work->context)) return;
    barge_pair *order = work->order;
#pragma omp parallel for schedule(static) num_threads(barge_team(work->context, end - first))
    for (size_t i = first; i < end; i++) order[i].key = key_at(work->texts[order[i].value], depth);
    if (!barge_sort(work->context, order + first, end - first, end - first)) return;
    /* Sorting a run changes its keys, so the runs are listed first. */
    BARGE_SCOPED size_t *ends = barge_allocate(work->context, end - first, sizeof *ends);
    if (!ends) return;
    size_t runs = 0;
    for (size_t next = first; next < end; runs++) {
        next = run_end(order, next, end);
        ends[runs] = next;
    }
#pragma omp parallel for schedule(dynamic, runs / 4096 + 1) num_threads(barge_team(work->context, end - first))
    for (size_t run = 0; run < runs; run++) {
        if (barge_failed(work->context)) continue;
        const size_t start = run > 0 ? ends[run - 1] : first, size = ends[run] - start;
        if (size > 1 && (size < PARALLEL_RUN || depth > DEEPEST)) sort_run(work, start, ends[run], depth + KEY_BYTES);
    }
    for (size_t run = 0; run < runs; run++) {
        const size_t start = run > 0 ? ends[run - 1] : first, size = ends[run] - start;
        if (size >= PARALLEL_RUN && depth <= DEEPEST) sort_long_run(work, start, ends[run], depth + KEY_BYTES);
    }
}

barge_pair *barge_sort_texts(barge_context *context, const barge_text *texts, size_t count) {
    const text_sort work = {.context = context,
                            .texts = texts,
                            .order = barge_allocate(context, count, sizeof(barge_pair)),
                            .spare = barge_allocate(context, count, sizeof(barge_pair))};
    if (work.order && work.spare) {
        for (size_t i = 0; i < count; i++) work.order[i].value = i;
        sort_long_run(&work, 0, count, 0);
    }
    barge_free(work.spare);
    if (!barge_failed(context)) return work.order;
    barge_free(work.order);
    return NULL;
}
