/* Completes a graph's CSR, from what the build left or from the tiles, and frees it. */
#include "conversions.h"
#include "runtime/runtime.h"
#include "span_starts.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

void barge_csr_drop_edges(graph_csr *csr) {
    barge_free(csr->starts);
    barge_free(csr->targets);
    barge_free(csr->weights);
    barge_free(csr->directions);
    csr->starts = NULL;
    csr->targets = NULL;
    csr->weights = NULL;
    csr->directions = NULL;
    csr->state = CSR_NO_EDGES;
}

void barge_csr_release(graph_csr *csr) {
    barge_csr_drop_edges(csr);
    barge_ghost_index_release(&csr->index);
    barge_halo_destroy(csr->halo);
    barge_free(csr->ghost_slots);
    *csr = (graph_csr){0};
}

/* Sets an entry for each slot, and the end, in a new array from `first_entry` on. */
static bool add_up_degrees(const barge_graph *graph, uint64_t *array, size_t first_entry) {
    BARGE_SCOPED uint64_t *span_starts = barge_span_starts(graph);
    if (!span_starts) return false;
    barge_touch(graph->context, array);
    uint64_t *starts = array + first_entry;
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (size_t span = 0; span < span_count(graph); span++) {
        const size_t end = barge_min((span + 1) * BARGE_SPAN_SLOTS, graph->slots);
        uint64_t start = span_starts[span];
        for (size_t slot = span * BARGE_SPAN_SLOTS; slot < end; slot++) {
            starts[slot] = start;
            start += graph->out_degrees[slot];
        }
    }
    starts[graph->slots] = graph->arcs;
    return true;
}

static void copy_run(barge_edge_run run, void *user) {
    const barge_graph *graph = user;
    const graph_tiles *tiles = &graph->tiles;
    uint64_t *cursors = graph->out.starts + 1 + run.first_source;
    for (uint32_t i = 0; i < run.count; i++) {
        const uint64_t place = cursors[run.edges[i].source]++;
        const uint32_t target = run.first_target + run.edges[i].target;
        graph->out.targets[place] = csr_target(tiles, target);
        if (graph->out.weights) graph->out.weights[place] = tiles->own.weights[run.first_edge + i];
    }
}

/* A counting sort by source. A slot's cursor is the start of the next slot, which is where it ends up. */
static bool copy_from_tiles(barge_graph *graph) {
    BARGE_ASSERT(graph_has(graph, BARGE_TILES));
    barge_context *context = graph->context;
    graph_csr *out = &graph->out;
    out->starts = barge_allocate(context, (size_t)graph->slots + 2, sizeof *out->starts);
    out->targets = barge_allocate(context, graph->arcs, sizeof *out->targets);
    if (graph->summary.weighted) out->weights = barge_allocate(context, graph->arcs, sizeof *out->weights);
    if (barge_failed(context)) return false;
    if (!add_up_degrees(graph, out->starts, 1)) return false;
    out->starts[0] = 0;
    barge_touch(context, out->targets);
    barge_touch(context, out->weights);
    return barge_graph_visit_edges(graph, BARGE_TILES, copy_run, graph);
}

bool barge_graph_require_csr(barge_graph *graph) {
    graph_csr *out = &graph->out;
    if (out->state == CSR_NO_STARTS) {
        BARGE_SCOPED uint64_t *starts = barge_allocate(graph->context, (size_t)graph->slots + 1, sizeof *starts);
        if (!starts || !add_up_degrees(graph, starts, 0)) return false;
        out->starts = starts;
        starts = NULL;
    } else if (out->state == CSR_NO_EDGES && !copy_from_tiles(graph)) {
        barge_csr_drop_edges(out);
        return false;
    }
    out->state = CSR_COMPLETE;
    return true;
}
