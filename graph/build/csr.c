/* A counting sort of the edges by source slot, which also gives targets their final numbers. A bin of pages has its
 * sources to itself, so threads need no atomics. */
#include "stages.h"

#include <barge/detail/check.h>
#include <barge/memory.h>

#include <omp.h>

/* Both a target's number and an edge's place are usually out of cache, so they are asked for this many edges ahead. */
enum { LOOK_AHEAD = 48 };

/* It is inlined so that `weighted` is a constant in its loop. */
static inline __attribute__((always_inline)) void place_page(const graph_build *build, size_t index, bool weighted,
                                                             uint64_t *restrict into_span) {
    const edge_page *page = build->pages.pages[index];
    const edge_page *following = page_after(&build->pages, index);
    const half_edge *edges = page_low_halves(page);
    const double *weights = page_weights(&build->store, page);
    const uint32_t *restrict target_of_key = build->target_of_key;
    uint64_t *restrict cursors = build->cursors;
    uint32_t *restrict targets = build->graph->out.targets;
    const uint32_t base = build->key_base;
    const uint32_t own_base = base + (uint32_t)build->first_own_key;
    const size_t count = page->count;
    uint64_t places[MOST_PAGE_EDGES];
    for (size_t i = 0; i < count + LOOK_AHEAD; i++) {
        if (i < count) {
            places[i] = cursors[edges[i].source - own_base]++;
            __builtin_prefetch(&targets[places[i]], 1);
            __builtin_prefetch(&target_of_key[edges[i].target - base]);
            __builtin_prefetch(page_low_halves(following) + i, 0, 2);
        }
        if (i < LOOK_AHEAD) continue;
        const size_t due = i - LOOK_AHEAD;
        const uint32_t target = target_of_key[edges[due].target - base];
        targets[places[due]] = target;
        if (weighted) build->graph->out.weights[places[due]] = weights[due];
        into_span[target / BARGE_SPAN_SLOTS]++;
    }
}

span_tally barge_build_begin_csr(barge_graph *graph) {
    const span_tally tally = barge_tally_start(graph, target_count(graph));
    graph->edges_into_span = tally.counts;
    graph->out.targets = barge_allocate(graph->context, graph->arcs, sizeof(uint32_t));
    if (graph->summary.weighted) graph->out.weights = barge_allocate(graph->context, graph->arcs, sizeof(double));
    graph->out.state = CSR_NO_STARTS;
    return tally;
}

void barge_build_csr(graph_build *build) {
    BARGE_ASSERT(build->pages.edges == build->graph->arcs);
    const span_tally tally = barge_build_begin_csr(build->graph);
    if (barge_failed(build->context)) return;
#pragma omp parallel for schedule(dynamic) num_threads(tally.threads)
    for (size_t bin = 0; bin < STORE_BINS; bin++) {
        if (barge_failed(build->context)) continue;
        uint64_t *into_span = tally_of_thread(&tally, omp_get_thread_num());
        for (size_t i = build->pages.bin_starts[bin]; i < build->pages.bin_starts[bin + 1]; i++) {
            if (build->store.weighted)
                place_page(build, i, true, into_span);
            else
                place_page(build, i, false, into_span);
        }
    }
    barge_tally_finish(tally);
}
