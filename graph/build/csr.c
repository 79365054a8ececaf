/* A counting sort of the edges by source slot, which also gives targets their final numbers. Each part of a bin knows
 * where its sources' edges go, so threads need no atomics. Bins are taken in order, and so the CSR grows into the
 * memory that their pages give up. */
#include "runtime/runtime.h"
#include "stages.h"

#include <barge/detail/check.h>
#include <barge/memory.h>

#include <omp.h>

/* A target's number is usually out of cache, so it is asked for this many edges ahead. */
enum { LOOK_AHEAD = 48 };

/* It is inlined so that `weighted` is a constant in its loop. `cursors` are for the keys from `first_key`. */
static inline __attribute__((always_inline)) void place_page(const graph_build *build, size_t index, bool weighted,
                                                             uint64_t first_key, uint64_t *restrict cursors,
                                                             uint64_t *restrict into_span) {
    const page_reader page = reader_of(&build->pages, index);
    const uint32_t *restrict target_of_key = build->target_of_key;
    uint32_t *restrict targets = build->graph->out.targets;
    double *restrict weights = build->graph->out.weights;
    const uint32_t base = build->key_base;
    const uint32_t first = page.first_source - base - (uint32_t)first_key;
    uint64_t places[MOST_PAGE_EDGES];
    uint32_t numbers[MOST_PAGE_EDGES];
#pragma GCC unroll 4
    for (size_t i = 0; i < page.count; i++) numbers[i] = target_of_key[target_at(&page, i) - base];
#pragma GCC unroll 4
    for (size_t i = 0; i < page.count; i++) {
        prefetch_following(&page, i);
        places[i] = cursors[first + source_offset_at(&page, i)]++;
        __builtin_prefetch(&targets[places[i]], 1);
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < page.count; i++) {
        targets[places[i]] = numbers[i];
        if (weighted) weights[places[i]] = weight_at(&page, i);
        into_span[numbers[i] / BARGE_SPAN_SLOTS]++;
    }
}

static void place_part(const graph_build *build, const bin_part *part, uint64_t *cursors, uint64_t *into_span) {
    const barge_range keys = keys_of_bin(build, part->bin);
    barge_build_edge_starts(build, part->bin, cursors);
    if (!part->is_first)
        for (size_t i = 0; i < keys.end - keys.first; i++) cursors[i] += part->edges_before[i];
    for (size_t index = part->pages.first; index < part->pages.end; index++) {
        if (build->pages.weighted)
            place_page(build, index, true, keys.first, cursors, into_span);
        else
            place_page(build, index, false, keys.first, cursors, into_span);
        barge_page_discard(&build->pages, index);
    }
    barge_pool_empty(build->pages.pool);
}

span_tally barge_build_begin_csr(barge_graph *graph, uint64_t bytes_given_up) {
    barge_context *context = graph->context;
    const span_tally tally = barge_tally_start(graph, target_count(graph));
    graph->edges_into_span = tally.counts;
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
    if (barge_failed(context)) return;
    const size_t most_keys_in_bin =
        barge_min((uint64_t)1 << build->bin_bits, build->own_keys.end - build->own_keys.first);
#pragma omp parallel num_threads(tally.threads)
    {
        BARGE_SCOPED uint64_t *cursors = barge_allocate(context, most_keys_in_bin, sizeof *cursors);
        uint64_t *into_span = tally_of_thread(&tally, omp_get_thread_num());
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < build->part_count; i++)
            if (cursors && !barge_failed(context)) place_part(build, &build->parts[i], cursors, into_span);
    }
    barge_tally_finish(tally);
}
