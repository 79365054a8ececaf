/* A graph's twin with every edge turned round. It shares the vertices and their slots, so that one array of values
 * serves sweeps in both directions. */
#include "conversions.h"

#include <barge/memory.h>

#include <omp.h>

void barge_reversed_destroy(barge_graph *reversed) {
    if (!reversed) return;
    barge_layouts_release(reversed);
    barge_free(reversed);
}

static void destroy_variable(barge_graph **reversed) { barge_reversed_destroy(*reversed); }

/* Sets what a build would have: the degrees, and the edges into each span. */
static void count_edges(barge_graph *twin) {
    barge_context *context = twin->context;
    const graph_csr *out = &twin->out;
    twin->arcs = out->starts[twin->slots];
    twin->out_degrees = barge_allocate(context, twin->slots, sizeof *twin->out_degrees);
    const span_tally tally = barge_tally_start(twin, target_count(twin));
    twin->edges_into_span = tally.totals;
    if (barge_failed(context)) {
        barge_tally_finish(tally);
        return;
    }
#pragma omp parallel num_threads(tally.threads)
    {
#pragma omp for schedule(static) nowait
        for (uint32_t slot = 0; slot < twin->slots; slot++) {
            const uint64_t degree = out->starts[slot + 1] - out->starts[slot];
            if (degree > UINT32_MAX)
                barge_fail(context, BARGE_ERROR_LIMIT, "vertex %llu has 2^32 in-edges or more",
                           (unsigned long long)twin->ids[slot]);
            twin->out_degrees[slot] = (uint32_t)degree;
        }
        const span_counter counter = counter_of_thread(&tally, omp_get_thread_num(), 0);
#pragma omp for schedule(static) nowait
        for (uint64_t edge = 0; edge < twin->arcs; edge++) count_edge_into(counter, out->targets[edge]);
    }
    barge_tally_finish(tally);
}

static barge_status transpose(barge_graph *graph, graph_csr *into) {
    const bool had_edges = graph->out.state != CSR_NO_EDGES;
    barge_graph_require_csr(graph);
    BARGE_TRY(barge_agree(graph->context, "barge_graph_reversed"));
    const barge_status status = barge_graph_transpose(graph, graph->first_ghost, into);
    if (!had_edges) barge_csr_drop_edges(&graph->out);
    return status;
}

static barge_status make_twin(barge_graph *graph) {
    SCOPED_CSR graph_csr in_edges = {0};
    __attribute__((cleanup(destroy_variable))) barge_graph *twin = barge_allocate(graph->context, 1, sizeof *twin);
    if (twin) {
        *twin = (barge_graph){.context = graph->context,
                              .summary = graph->summary,
                              .slots = graph->slots,
                              .first_ghost = graph->first_ghost,
                              .ids = graph->ids,
                              .names = graph->names,
                              .has_locality = graph->has_locality,
                              .original = graph};
        twin->summary.labelled = false;
    }
    BARGE_TRY(transpose(graph, &in_edges));
    if (!twin) return BARGE_ERROR_MEMORY;
    twin->out = in_edges;
    in_edges = (graph_csr){0};
    count_edges(twin);
    BARGE_TRY(barge_graph_take_stock(twin));
    graph->reversed = twin;
    twin = NULL;
    return BARGE_OK;
}

barge_status barge_graph_reversed(barge_graph *graph, barge_graph **reversed) {
    if (graph->summary.undirected) {
        *reversed = graph;
    } else if (graph->original) {
        *reversed = graph->original;
    } else {
        *reversed = NULL;
        if (!graph->reversed) BARGE_TRY(make_twin(graph));
        *reversed = graph->reversed;
    }
    return BARGE_OK;
}
