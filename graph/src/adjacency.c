/* Edges as rows, for programs that follow those of single vertices. */
#include "graph_internal.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdio.h>

/* While the rows fill, each start is the next free place of the row before it. */
static void copy_run(barge_edge_run run, void *user) {
    const barge_graph *graph = user;
    const uint32_t *row_targets = graph->tiles.loans.row_targets;
    for (uint32_t i = 0; i < run.count; i++) {
        const uint64_t place = graph->out.starts[run.first_source + run.edges[i].source + 1]++;
        const uint32_t target = run.first_target + run.edges[i].target;
        graph->out.targets[place] = row_targets ? row_targets[target] : target;
        if (graph->out.weights) graph->out.weights[place] = graph->tiles.own.weights[run.first_edge + i];
    }
}

void barge_rows_drop_edges(graph_rows *rows) {
    barge_free(rows->starts);
    barge_free(rows->targets);
    barge_free(rows->weights);
    rows->starts = NULL;
    rows->targets = NULL;
    rows->weights = NULL;
}

bool barge_graph_require_rows(barge_graph *graph) {
    barge_context *context = graph->context;
    graph_rows *rows = &graph->out;
    if (rows->starts) return true;
    const bool untiles = !rows->targets;
    rows->starts = barge_allocate(context, (size_t)graph->slots + 2, sizeof *rows->starts);
    if (!rows->starts) return false;
    rows->starts[0] = 0;
    for (uint64_t slot = 0, edges = 0; slot <= graph->slots; slot++) {
        rows->starts[slot + untiles] = edges;
        edges += slot < graph->slots ? graph->out_degrees[slot] : 0;
    }
    if (!untiles) return true;
    rows->targets = barge_allocate(context, graph->arcs, sizeof *rows->targets);
    if (graph->tiles.own.weights) rows->weights = barge_allocate(context, graph->arcs, sizeof *rows->weights);
    if (!barge_failed(context) && barge_graph_visit_edges(graph, copy_run, graph)) return true;
    barge_rows_drop_edges(rows);
    return false;
}

static inline __attribute__((always_inline)) void pick(const char *values, size_t size, const uint32_t *slots,
                                                       size_t count, char *picked) {
#pragma omp for schedule(static)
    for (size_t i = 0; i < count; i++) memcpy(picked + i * size, values + slots[i] * size, size);
}

void barge_pick(const barge_context *context, const void *values, size_t size, const uint32_t *slots, size_t count,
                void *picked) {
#pragma omp parallel num_threads(barge_team(context, count))
    switch (size) {
    case 1: pick(values, 1, slots, count, picked); break;
    case 4: pick(values, 4, slots, count, picked); break;
    case 8: pick(values, 8, slots, count, picked); break;
    default: pick(values, size, slots, count, picked);
    }
}

/* The halo, run backwards. */
static barge_status fetch(const barge_graph *graph, const graph_rows *rows, const void *values, size_t size,
                          void *of_ghosts) {
    barge_context *context = graph->context;
    const barge_halo_arrivals wanted = barge_halo_incoming(rows->halo);
    const uint64_t count = wanted.starts[barge_ranks(context)];
    void *picked = barge_allocate(context, count, size);
    if (!barge_failed(context)) barge_pick(context, values, size, wanted.slots, count, picked);
    char call[64];
    snprintf(call, sizeof call, "barge_ghosts_fetch of %zu-byte values", size);
    barge_status status = barge_agree(context, call);
    if (status == BARGE_OK) {
        barge_halo_begin_back(rows->halo, picked, of_ghosts, size);
        status = barge_halo_end(rows->halo);
    }
    barge_free(picked);
    return status;
}

barge_status barge_rows_fetch(const barge_graph *graph, const graph_rows *rows, void *values, size_t size) {
    if (!values) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "barge_ghosts_fetch: `values` is null");
    return fetch(graph, rows, values, size, values ? (char *)values + graph->first_ghost * size : NULL);
}

barge_status barge_ghosts_fetch(const barge_adjacency *adjacency, void *values, size_t size) {
    return adjacency && adjacency->graph ? barge_rows_fetch(adjacency->graph, adjacency->rows, values, size)
                                         : BARGE_ERROR_ARGUMENT;
}

static barge_status describe_ghosts(const barge_graph *graph, graph_rows *rows) {
    barge_context *context = graph->context;
    barge_neighbor *neighbors = barge_allocate(context, rows->ghosts, sizeof *neighbors);
    uint64_t *ids = barge_allocate(context, rows->ghosts, sizeof *ids);
    const barge_status status = fetch(graph, rows, graph->ids, sizeof *ids, ids);
    const uint64_t *starts = barge_halo_outgoing(rows->halo);
    for (uint32_t rank = 0; status == BARGE_OK && rank < (uint32_t)barge_ranks(context); rank++)
        for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++)
            neighbors[ghost] = (barge_neighbor){ids[ghost], {rank, rows->ghost_slots[ghost]}};
    barge_free(ids);
    if (status == BARGE_OK)
        rows->neighbors = neighbors;
    else
        barge_free(neighbors);
    return status;
}

barge_status barge_graph_adjacency(barge_graph *graph, barge_adjacency *adjacency) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!adjacency) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `adjacency` is null", __func__);
    graph_rows *rows = &graph->out;
    barge_graph_require_rows(graph);
    barge_status status = barge_agree(graph->context, __func__);
    if (status == BARGE_OK && !rows->neighbors) status = describe_ghosts(graph, rows);
    if (adjacency)
        *adjacency = (barge_adjacency){.starts = rows->starts,
                                       .target_count = (size_t)graph->first_ghost + rows->ghosts,
                                       .targets = rows->targets,
                                       .weights = rows->weights,
                                       .ids = graph->ids,
                                       .ghosts = rows->neighbors,
                                       .first_ghost = graph->first_ghost,
                                       .rank = (uint32_t)barge_rank(graph->context),
                                       .graph = graph,
                                       .rows = rows};
    return status;
}
