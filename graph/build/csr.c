/* A counting sort of the edges by source slot, which also gives targets their final numbers. Each part of a bin knows
 * where its sources' edges go, so threads need no atomics. Bins are taken in order, and so the CSR grows into the
 * memory that their pages give up. */
#include "fresh_array.h"
#include "runtime/runtime.h"
#include "stages.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <omp.h>
#include <sched.h>

/* What one thread has while it places a bin's edges. */
typedef struct placing {
    const graph_build *build;
    const fresh_array *targets, *weights;
    const span_tally *tally;
    int thread;
    uint64_t *cursors;   /* for the bin's keys */
    size_t first_source; /* which has the first cursor */
} placing;

/* The targets' numbers, as a loop wants them. Functions that take it are inlined, so that `looks_up` is a constant. */
typedef struct target_numbers {
    bool looks_up;
    size_t base;
    const uint32_t *table;
} target_numbers;

static inline target_numbers numbers_of(const graph_build *build, bool looks_up) {
    return (target_numbers){.looks_up = looks_up,
                            .base = build->key_base + (looks_up ? 0 : build->key_of_first_slot),
                            .table = build->target_of_key};
}

static inline size_t number_of(target_numbers numbers, size_t target) {
    return numbers.looks_up ? numbers.table[target - numbers.base] : target - numbers.base;
}

static void tally_targets(const placing *work, const uint32_t *targets, size_t count) {
    /* Without locality, no count waits for the last, and a single counter fits the first cache. */
    span_counter counters[COUNTERS_PER_THREAD];
    for (size_t which = 0; which < COUNTERS_PER_THREAD; which++)
        counters[which] = counter_of_thread(work->tally, work->thread, work->build->graph->has_locality ? which : 0);
    size_t i = 0;
    for (; i + COUNTERS_PER_THREAD <= count; i += COUNTERS_PER_THREAD)
        for (size_t which = 0; which < COUNTERS_PER_THREAD; which++)
            count_edge_into(counters[which], targets[i + which]);
    for (; i < count; i++) count_edge_into(counters[0], targets[i]);
}

/* Both a target's number and an edge's place are usually out of cache, so a first loop asks for them. */
static inline __attribute__((always_inline)) void scatter_page(const placing *work, const page_reader *page,
                                                               target_numbers numbers, bool weighted) {
    uint32_t *restrict targets = work->build->graph->out.targets;
    double *restrict weights = work->build->graph->out.weights;
    uint64_t *restrict cursors = work->cursors;
    const size_t first = page->first_source - work->first_source;
    uint64_t places[MOST_PAGE_EDGES];
    uint32_t ids[MOST_PAGE_EDGES];
    size_t count = 0;
    FOR_EACH_RECORD(record, page, {
        const uint64_t place = cursors[first + source_offset_in(page, record)]++;
        const size_t target = target_in(page, record);
        __builtin_prefetch(&targets[place], 1);
        if (numbers.looks_up) __builtin_prefetch(&numbers.table[target - numbers.base], 0, 2);
        places[count] = place;
        ids[count++] = (uint32_t)target;
    });
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        ids[i] = (uint32_t)number_of(numbers, ids[i]);
        targets[places[i]] = ids[i];
        if (weighted) weights[places[i]] = weight_at(page, i);
    }
    tally_targets(work, ids, count);
}

/* Whether a page's edges follow each other in the CSR as they do in the page, as they mostly do from a sorted file. If
 * so, sets where they go, and moves the cursors on. Sources within the page then have no edges elsewhere. */
static bool claim_run(const placing *work, const page_reader *page, uint64_t *place) {
    const size_t lowest = source_offset_in(page, page->records);
    const size_t highest = source_offset_in(page, page->end - page->stride);
    size_t of_highest = 0;
    while (of_highest < page->count && source_offset_in(page, page->end - (of_highest + 1) * page->stride) == highest)
        of_highest++;
    uint64_t *first_cursor = &work->cursors[page->first_source + lowest - work->first_source];
    uint64_t *last_cursor = &work->cursors[page->first_source + highest - work->first_source];
    *place = *first_cursor;
    if (*last_cursor + of_highest != *place + page->count) return false;

    size_t previous = 0;
    bool descends = false;
    FOR_EACH_RECORD(record, page, {
        descends |= source_offset_in(page, record) < previous;
        previous = source_offset_in(page, record);
    });
    if (descends) return false;
    /* The first source has filled its room, unless it is also the last. */
    *last_cursor += of_highest;
    return true;
}

static inline __attribute__((always_inline)) void copy_page(const placing *work, const page_reader *page,
                                                            target_numbers numbers, uint64_t place) {
    uint32_t *restrict targets = work->build->graph->out.targets + place;
    double *restrict weights = work->build->graph->out.weights;
    size_t count = 0;
    FOR_EACH_RECORD(record, page, targets[count++] = (uint32_t)number_of(numbers, target_in(page, record)));
    for (size_t i = 0; weights && i < count; i++) weights[place + i] = weight_at(page, i);
    tally_targets(work, targets, count);
}

static inline __attribute__((always_inline)) void place_page(const placing *work, size_t index,
                                                             target_numbers numbers) {
    const graph_build *build = work->build;
    const page_reader page = reader_of(&build->pages, index);
    uint64_t place;
    if (build->top_class == 0 && claim_run(work, &page, &place))
        copy_page(work, &page, numbers, place);
    else if (build->pages.weighted)
        scatter_page(work, &page, numbers, true);
    else
        scatter_page(work, &page, numbers, false);
}

/* A bin has a run of edges in each class. */
static void touch_runs(const placing *work, size_t bin) {
    const graph_build *build = work->build;
    barge_range runs[DEGREE_CLASSES];
    for (unsigned bits = 0; bits <= build->top_class; bits++) runs[bits] = barge_build_edges_of_class(build, bin, bits);
    barge_fresh_touch(work->targets, runs, build->top_class + 1);
    if (build->pages.weighted) barge_fresh_touch(work->weights, runs, build->top_class + 1);
}

static void place_part(placing work, const bin_part *part) {
    const graph_build *build = work.build;
    const barge_range keys = keys_of_bin(build, part->bin);
    work.first_source = build->key_base + keys.first;
    touch_runs(&work, part->bin);
    barge_build_edge_starts(build, part->bin, work.cursors);
    if (!part->is_first)
        for (size_t i = 0; i < keys.end - keys.first; i++) work.cursors[i] += part->edges_before[i];
    for (size_t index = part->pages.first; index < part->pages.end; index++) {
        if (build->slots_follow_keys)
            place_page(&work, index, numbers_of(build, false));
        else
            place_page(&work, index, numbers_of(build, true));
        barge_page_discard(&build->pages, index);
    }
    barge_pool_empty(build->pages.pool);
}

/* Counts the parts before the first that is not placed, of which there are at least `known`. */
static size_t count_placed(const graph_build *build, const atomic_bool *is_placed, size_t known) {
    while (known < build->part_count && is_placed[known]) known++;
    return known;
}

/* A thread that has lost its core keeps the slabs of many bins from being given up. So the others stay within about a
 * round of it, or a group of slabs if that is more. */
static bool is_too_far_ahead(const graph_build *build, size_t part, size_t placed, size_t threads) {
    return part > placed + barge_max(threads + threads / 4, build->part_count / SLAB_GROUPS);
}

/* For a GPU, the context's own thread sends the placed bins on, whenever there are enough for long copies. */
static void offer_upload(graph_build *build, size_t placed_parts) {
    enum { UPLOADS = 16 };
    if (!build->uploads_targets || placed_parts == build->part_count) return;
    const size_t placed_bins = build->parts[placed_parts].bin;
    if (placed_bins > build->uploaded_bins + build->bin_count / UPLOADS) barge_build_upload(build, placed_bins);
}

span_tally barge_build_begin_csr(barge_graph *graph, uint64_t bytes_given_up) {
    barge_context *context = graph->context;
    const span_tally tally = barge_tally_start(graph, target_count(graph));
    graph->edges_into_span = tally.totals;
    graph->out.targets = barge_allocate_instead(context, graph->arcs, sizeof(uint32_t), bytes_given_up);
    if (graph->summary.weighted)
        graph->out.weights = barge_allocate_instead(context, graph->arcs, sizeof(double), bytes_given_up);
    graph->out.state = CSR_NO_STARTS;
    return tally;
}

void barge_build_csr(graph_build *build) {
    barge_context *context = build->context;
    BARGE_ASSERT(build->pages.edges == build->graph->arcs);
    const uint64_t page_bytes = build->pages.edges * record_bytes(FEWEST_ID_BYTES, build->pages.weighted);
    const span_tally tally = barge_build_begin_csr(build->graph, page_bytes);
    const graph_csr *out = &build->graph->out;
    SCOPED_FRESH fresh_array targets =
        barge_fresh_array(context, out->targets, build->graph->arcs, sizeof *out->targets);
    SCOPED_FRESH fresh_array weights =
        barge_fresh_array(context, out->weights, build->graph->arcs, sizeof *out->weights);
    const size_t most_keys_in_bin =
        barge_min((uint64_t)1 << build->bin_bits, build->own_keys.end - build->own_keys.first);
    BARGE_SCOPED atomic_bool *is_placed = barge_allocate_zeroed(context, build->part_count, sizeof *is_placed);
    const size_t parts = is_placed ? build->part_count : 0;
#pragma omp parallel num_threads(tally.threads)
    {
        BARGE_SCOPED uint64_t *cursors = barge_allocate(context, most_keys_in_bin, sizeof *cursors);
        const placing work = {.build = build,
                              .targets = &targets,
                              .weights = &weights,
                              .tally = &tally,
                              .thread = omp_get_thread_num(),
                              .cursors = cursors};
        size_t placed = 0;
#pragma omp for schedule(monotonic : dynamic) nowait
        for (size_t i = 0; i < parts; i++) {
            placed = count_placed(build, is_placed, placed);
            while (is_too_far_ahead(build, i, placed, (size_t)tally.threads)) {
                sched_yield();
                placed = count_placed(build, is_placed, placed);
            }
            if (cursors && !barge_failed(context)) place_part(work, &build->parts[i]);
            is_placed[i] = true;
            if (work.thread == 0) offer_upload(build, count_placed(build, is_placed, placed));
        }
    }
    barge_build_upload(build, build->bin_count);
    barge_tally_finish(tally);
}
