/* Sorts texts seven bytes at a time: each level sorts pairs, and then each run of equal keys by its next bytes. */
#include "runtime/runtime.h"
#include "serial.h"
#include "sort.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <stdlib.h>

enum {
    KEY_BYTES = 7,
    COMPARED_BELOW = 8,     /* shorter runs are sorted by comparing whole texts */
    DEEPEST = 1400,         /* and so are those that share more bytes, which bounds the recursion */
    PARALLEL_RUN = 1 << 16, /* a shorter run never gets more than one thread */
    RUNS_PER_THREAD = 4,    /* nor does one of which each thread could have so many */
    STRETCH = 1024,         /* a thread takes the runs that start among so many texts at a time */
    LOOK_AHEAD = 8          /* the texts lie anywhere in memory */
};

typedef struct text_sort {
    barge_context *context;
    const barge_text *texts;
    barge_pair *order, *spare;
    size_t long_run; /* gets all threads */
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

/* Whether the text at `index` is not yet told from the one before. */
static bool continues_run(const barge_pair *order, size_t index) {
    return order[index].key == order[index - 1].key && (order[index].key & 0xff) > KEY_BYTES;
}

static void find_keys(const text_sort *work, size_t first, size_t end, size_t depth) {
    barge_pair *order = work->order;
    for (size_t i = first; i < end; i++) {
        __builtin_prefetch(&work->texts[order[barge_min(i + 2 * (size_t)LOOK_AHEAD, end - 1)].value]);
        __builtin_prefetch(work->texts[order[barge_min(i + LOOK_AHEAD, end - 1)].value].bytes + depth);
        order[i].key = key_at(work->texts[order[i].value], depth);
    }
}

static void sort_run(const text_sort *work, size_t first, size_t end, size_t depth) {
    barge_pair *order = work->order;
    if (end - first < COMPARED_BELOW || depth > DEEPEST) {
        qsort_r(order + first, end - first, sizeof *order, compare_texts, (void *)work->texts);
        return;
    }
    find_keys(work, first, end, depth);
    barge_sort_serially(order + first, work->spare + first, end - first);
    while (first < end) {
        size_t next = first + 1;
        while (next < end && continues_run(order, next)) next++;
        if (next > first + 1) sort_run(work, first, next, depth + KEY_BYTES);
        first = next;
    }
}

/* The next place from `from` on, below `count`, at which a run starts; or `count`. */
static size_t next_start(const bool *starts_run, size_t from, size_t count) {
    const bool *found = memchr(starts_run + from, true, count - from);
    return found ? (size_t)(found - starts_run) : count;
}

static void sort_long_run(const text_sort *work, size_t first, size_t end, size_t depth) {
    barge_context *context = work->context;
    if (barge_failed(context)) return;
    const size_t count = end - first, stretches = barge_divide_up(count, STRETCH);
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t from = first; from < end; from += STRETCH) find_keys(work, from, barge_min(from + STRETCH, end), depth);
    if (!barge_sort(context, work->order + first, count, count)) return;

    /* Sorting a run changes its keys, so the runs are marked first. A long one is the last that starts in its stretch.
     */
    BARGE_SCOPED bool *starts_run = barge_allocate(context, count, sizeof *starts_run);
    BARGE_SCOPED barge_range *long_runs = barge_allocate_zeroed(context, stretches, sizeof *long_runs);
    if (!starts_run || !long_runs) return;
#pragma omp parallel num_threads(barge_team(context, count))
    {
#pragma omp for schedule(static)
        for (size_t i = 0; i < count; i++) starts_run[i] = i == 0 || !continues_run(work->order, first + i);
#pragma omp for schedule(dynamic) nowait
        for (size_t stretch = 0; stretch < stretches; stretch++) {
            const size_t limit = barge_min((stretch + 1) * STRETCH, count);
            for (size_t start = next_start(starts_run, stretch * STRETCH, limit); start < limit;) {
                if (barge_failed(context)) break;
                const size_t next = next_start(starts_run, start + 1, count);
                if (next - start >= work->long_run && depth <= DEEPEST)
                    long_runs[stretch] = (barge_range){.first = first + start, .end = first + next};
                else if (next - start > 1)
                    sort_run(work, first + start, first + next, depth + KEY_BYTES);
                start = next;
            }
        }
    }
    for (const barge_range *run = long_runs; run < long_runs + stretches; run++)
        if (run->end > 0) sort_long_run(work, run->first, run->end, depth + KEY_BYTES);
}

barge_pair *barge_sort_texts(barge_context *context, const barge_text *texts, size_t count) {
    const text_sort work = {.context = context,
                            .texts = texts,
                            .order = barge_allocate(context, count, sizeof(barge_pair)),
                            .spare = barge_allocate(context, count, sizeof(barge_pair)),
                            .long_run =
                                barge_max(count / (RUNS_PER_THREAD * (size_t)barge_threads(context)), PARALLEL_RUN)};
    if (work.order && work.spare) {
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
        for (size_t i = 0; i < count; i++) work.order[i].value = i;
        sort_long_run(&work, 0, count, 0);
    }
    barge_free(work.spare);
    if (!barge_failed(context)) return work.order;
    barge_free(work.order);
    return NULL;
}
