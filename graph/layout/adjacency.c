/* Edges as rows, for programs that follow those of single vertices. */
#include "base/graph_internal.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#include <math.h>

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
    barge_free(rows->directions);
    rows->directions = NULL;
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
    if (!barge_failed(context) && barge_graph_visit_edges(graph, BARGE_TILES, copy_run, graph)) return true;
    barge_rows_drop_edges(rows);
    return false;
}

void barge_rows_release(graph_rows *rows) {
    barge_rows_drop_edges(rows);
    barge_rows_forget_ghosts(rows);
    barge_halo_destroy(rows->halo);
    barge_free(rows->ghost_slots);
    *rows = (graph_rows){0};
}

BARGE_VECTORIZED static void find_extremes(const double *weights, uint64_t count, double *extremes) {
    double lightest = extremes[0], heaviest = extremes[1];
    uint64_t odd = 0;
#pragma omp simd reduction(min : lightest) reduction(max : heaviest) reduction(| : odd)
    for (uint64_t i = 0; i < count; i++) {
        lightest = weights[i] < lightest ? weights[i] : lightest;
        heaviest = weights[i] > heaviest ? weights[i] : heaviest;
        odd |= isnan(weights[i]) != 0;
    }
    extremes[0] = lightest;
    extremes[1] = odd || isnan(extremes[1]) ? NAN : heaviest;
}

static barge_status weigh(barge_graph *graph) {
    double extremes[] = {graph->out.weights ? INFINITY : 1, graph->out.weights ? -INFINITY : 1};
    if (graph->out.weights) find_extremes(graph->out.weights, graph->arcs, extremes);
    extremes[0] = isnan(extremes[1]) ? NAN : -extremes[0];
    const barge_status status = barge_reduce(graph->context, extremes, 2, BARGE_DOUBLE, BARGE_MAX);
    graph->lightest = -extremes[0];
    graph->heaviest = extremes[1];
    return status;
}

static barge_status require_out(barge_graph *graph, const barge_adjacency *adjacency, const char *call) {
    if (!adjacency) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `adjacency` is null", call);
    barge_graph_require_rows(graph);
    barge_status status = barge_agree(graph->context, call);
    if (status == BARGE_OK && !graph->out.neighbors) status = weigh(graph);
    return status == BARGE_OK && !graph->out.neighbors ? barge_rows_describe_ghosts(graph, &graph->out) : status;
}

static barge_status present(const barge_graph *graph, graph_rows *rows, barge_status status,
                            barge_adjacency *adjacency) {
    if (status == BARGE_OK && !rows->neighbors) status = barge_rows_describe_ghosts(graph, rows);
    if (rows != &graph->out && !rows->neighbors) barge_rows_release(rows);
    if (adjacency)
        *adjacency = (barge_adjacency){rows->starts,
                                       rows->targets,
                                       rows->weights,
                                       rows->directions,
                                       (size_t)rows->first_ghost + rows->ghosts,
                                       rows->first_ghost,
                                       graph->lightest,
                                       graph->heaviest,
                                       (uint32_t)barge_rank(graph->context),
                                       graph->ids,
                                       rows->neighbors,
                                       graph,
                                       rows};
    return status;
}

barge_status barge_graph_adjacency(barge_graph *graph, barge_adjacency *adjacency) {
    return graph ? present(graph, &graph->out, require_out(graph, adjacency, __func__), adjacency)
                 : BARGE_ERROR_ARGUMENT;
}

barge_status barge_graph_in_adjacency(barge_graph *graph, barge_adjacency *adjacency) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    graph_rows *rows = graph->summary.undirected ? &graph->out : &graph->in;
    barge_status status = require_out(graph, adjacency, __func__);
    if (status == BARGE_OK && !rows->halo) status = barge_graph_transpose(graph, rows);
    return present(graph, rows, status, adjacency);
}

barge_status barge_graph_neighborhoods(barge_graph *graph, barge_adjacency *adjacency) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    graph_rows borrowed = {0}, *in = graph->summary.undirected ? NULL : graph->in.halo ? &graph->in : &borrowed;
    barge_status status = require_out(graph, adjacency, __func__);
    if (status == BARGE_OK && !graph->around.halo && in == &borrowed) status = barge_graph_transpose(graph, in);
    if (status == BARGE_OK && !graph->around.halo) status = barge_graph_merge_sides(graph, in, &graph->around);
    barge_rows_release(&borrowed);
    return present(graph, &graph->around, status, adjacency);
}
