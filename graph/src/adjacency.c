/* Turns the tiles back into rows, for programs that follow the edges of single vertices. */
#include "graph_internal.h"

#include <barge/exchange.h>
#include <barge/memory.h>

/* While the rows fill, each start is the next free place of the row before it. */
static void copy_run(barge_edge_run run, void *user) {
    const barge_graph *graph = user;
    for (uint32_t i = 0; i < run.count; i++) {
        const uint64_t place = graph->rows.starts[run.first_source + run.edges[i].source + 1]++;
        graph->rows.targets[place] = run.first_target + run.edges[i].target;
        if (graph->weights) graph->rows.weights[place] = graph->weights[run.first_edge + i];
    }
}

static void build_rows(barge_graph *graph) {
    barge_context *context = graph->context;
    uint64_t *starts = graph->rows.starts = barge_allocate(context, (size_t)graph->slots + 1, sizeof *starts);
    graph->rows.targets = barge_allocate(context, graph->arcs, sizeof(uint32_t));
    if (graph->weights) graph->rows.weights = barge_allocate(context, graph->arcs, sizeof(double));
    if (barge_failed(context)) return;
    starts[0] = 0;
    for (uint64_t slot = 0, edges = 0; slot < graph->slots; edges += graph->out_degrees[slot++])
        starts[slot + 1] = edges;
    barge_graph_visit_edges(graph, copy_run, graph);
}

/* The halo, run backwards: each owner says who its arrivals are for. */
static barge_status describe_ghosts(barge_graph *graph) {
    barge_context *context = graph->context;
    const int ranks = barge_ranks(context);
    const barge_halo_arrivals arrivals = barge_halo_incoming(graph->halo);
    barge_neighbor *own = barge_allocate(context, arrivals.starts[ranks], sizeof *own);
    uint64_t *counts = barge_allocate(context, (size_t)ranks, sizeof *counts);
    for (int rank = 0; counts && rank < ranks; rank++) counts[rank] = arrivals.starts[rank + 1] - arrivals.starts[rank];
    for (uint64_t i = 0; own && i < arrivals.starts[ranks]; i++)
        own[i] = (barge_neighbor){graph->ids[arrivals.slots[i]], {(uint32_t)barge_rank(context), arrivals.slots[i]}};
    void *ghosts = NULL;
    const barge_status status = barge_alltoallv(context, own, counts, sizeof *own, &ghosts, NULL);
    graph->rows.ghosts = ghosts;
    barge_free(own);
    barge_free(counts);
    return status;
}

void barge_graph_release_rows(barge_graph *graph) {
    barge_free(graph->rows.starts);
    barge_free(graph->rows.targets);
    barge_free(graph->rows.weights);
    barge_free(graph->rows.ghosts);
    graph->rows = (graph_rows){0};
}

barge_status barge_graph_adjacency(barge_graph *graph, barge_adjacency *adjacency) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!adjacency) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `adjacency` is null", __func__);
    barge_status status = barge_agree(graph->context, __func__);
    if (status == BARGE_OK && !graph->rows.starts) {
        build_rows(graph);
        status = describe_ghosts(graph);
        if (status != BARGE_OK) barge_graph_release_rows(graph);
    }
    if (adjacency)
        *adjacency = (barge_adjacency){graph->rows.starts,  (size_t)graph->first_ghost + graph->ghosts,
                                       graph->rows.targets, graph->rows.weights,
                                       graph->ids,          graph->rows.ghosts,
                                       graph->first_ghost,  (uint32_t)barge_rank(graph->context)};
    return status;
}
