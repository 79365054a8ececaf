/* A counting sort of the edges by source slot, which also gives targets their final numbers. */
#include "build.h"

#include <barge/memory.h>
#include <barge/numbers.h>

#include <omp.h>

enum { LOOK_AHEAD = 48 };

/* Both the target's number and the place in the row are usually out of cache, so each edge asks for them some time
 * before it is placed. */
static inline __attribute__((always_inline)) void place_page(const graph_build *build, size_t index, bool weighted,
                                                             uint64_t *restrict into_span) {
    const edge_page *page = build->pages.pages[index], *following = page_after(&build->pages, index);
    const half_edge *edges = page_low_halves(page);
    const double *weights = page_weights(&build->store, page);
    const uint32_t *restrict target_of_key = build->target_of_key;
    uint64_t *restrict cursors = build->row_cursors;
    uint32_t *restrict rows = build->row_targets;
    const uint32_t base = build->key_base, own_base = base + (uint32_t)build->first_own_key;
    uint64_t places[MOST_PAGE_EDGES];
    for (size_t i = 0, count = page->count; i < count + LOOK_AHEAD; i++) {
        if (i < count) {
            places[i] = cursors[edges[i].source - own_base]++;
            __builtin_prefetch(&rows[places[i]], 1);
            __builtin_prefetch(&target_of_key[edges[i].target - base]);
            __builtin_prefetch(page_low_halves(following) + i, 0, 2);
        }
        if (i < LOOK_AHEAD) continue;
        const size_t due = i - LOOK_AHEAD;
        const uint32_t target = target_of_key[edges[due].target - base];
        rows[places[due]] = target;
        if (weighted) build->graph->weights[places[due]] = weights[due];
        into_span[target / BARGE_SPAN_SLOTS]++;
    }
}

bool barge_build_rows(graph_build *build) {
    barge_context *context = build->context;
    barge_graph *graph = build->graph;
    const size_t threads = (size_t)barge_team(context, graph->arcs);
    const size_t spans = build->spans = barge_divide_up((uint64_t)graph->first_ghost + graph->ghosts, BARGE_SPAN_SLOTS);
    uint64_t *counts = build->edges_into_span = barge_allocate_zeroed(context, threads * (spans + 8), sizeof *counts);
    build->row_targets = barge_allocate(context, graph->arcs, sizeof *build->row_targets);
    if (build->store.weighted) graph->weights = barge_allocate(context, graph->arcs, sizeof *graph->weights);
    if (barge_failed(context)) return false;
#pragma omp parallel num_threads(threads)
    {
        uint64_t *own_counts = counts + (size_t)omp_get_thread_num() * (spans + 8);
#pragma omp for schedule(dynamic)
        for (size_t bin = 0; bin < STORE_BINS; bin++) {
            for (size_t i = build->pages.bin_starts[bin]; i < build->pages.bin_starts[bin + 1]; i++) {

                if (build->store.weighted)
                    place_page(build, i, true, own_counts);
                else
                    place_page(build, i, false, own_counts);
            }
        }
#pragma omp for schedule(static)
        for (size_t span = 0; span < spans; span++)
            for (size_t thread = 1; thread < threads; thread++) counts[span] += counts[thread * (spans + 8) + span];
    }
    return true;
}
