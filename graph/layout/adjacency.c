/* Gives programs the edges of single vertices, as CSR: out-edges, in-edges or neighbourhoods, built on first use. */
#include "conversions.h"
#include "runtime/runtime.h"

#include <barge/exchange.h>

#include <math.h>

/* Sets the lightest weight of this rank, and the heaviest, which is NaN if any is. */
static void find_extremes(const barge_graph *graph, double *extremes) {
    const double *weights = graph->out.weights;
    double lightest = INFINITY;
    double heaviest = -INFINITY;
    uint64_t has_nan = 0;
    /* Not `simd`: Clang then takes it that no weight is infinite. */
    // clang-format off
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->arcs)) \
    reduction(min : lightest) reduction(max : heaviest) reduction(| : has_nan)
    // clang-format on
    for (uint64_t i = 0; i < graph->arcs; i++) {
        lightest = weights[i] < lightest ? weights[i] : lightest;
        heaviest = weights[i] > heaviest ? weights[i] : heaviest;
        has_nan |= isnan(weights[i]) != 0;
    }
    extremes[0] = lightest;
    extremes[1] = has_nan ? NAN : heaviest;
}

/* Finds the lightest and the heaviest weight of all ranks. */
static barge_status weigh(barge_graph *graph) {
    double extremes[] = {1, 1};
    if (graph->summary.weighted) find_extremes(graph, extremes);
    /* Negated, the lightest is a maximum too. */
    extremes[0] = isnan(extremes[1]) ? NAN : -extremes[0];
    BARGE_TRY(barge_reduce(graph->context, extremes, 2, BARGE_DOUBLE, BARGE_MAX));
    graph->lightest = -extremes[0];
    graph->heaviest = extremes[1];
    return BARGE_OK;
}

static barge_status require_out(barge_graph *graph, const char *call) {
    barge_graph_require_csr(graph);
    BARGE_TRY(barge_agree(graph->context, call));
    if (graph_has(graph, BARGE_OUT_ROWS)) return BARGE_OK;
    BARGE_TRY(weigh(graph));
    BARGE_TRY(barge_csr_index_ghosts(graph, &graph->out));
    graph->layouts |= graph->summary.undirected ? BARGE_OUT_ROWS | BARGE_IN_ROWS : BARGE_OUT_ROWS;
    check_graph(graph);
    return BARGE_OK;
}

/* The ghosts of the in-edges start at the span after those of the out-edges, so that one array can serve both. */
static barge_status transpose(const barge_graph *graph, graph_csr *in) {
    return barge_graph_transpose(graph, (uint32_t)spans_up_to(target_count(graph)) * BARGE_SPAN_SLOTS, in);
}

static barge_status build_in(barge_graph *graph) {
    BARGE_TRY(transpose(graph, &graph->in));
    return barge_csr_index_ghosts(graph, &graph->in);
}

static barge_status merge_sides(barge_graph *graph) {
    if (graph->summary.undirected) return barge_graph_merge_sides(graph, NULL, &graph->neighborhoods);
    if (graph_has(graph, BARGE_IN_ROWS)) return barge_graph_merge_sides(graph, &graph->in, &graph->neighborhoods);
    /* Nobody has asked for the in-edges, so they are not kept. */
    SCOPED_CSR graph_csr in = {0};
    BARGE_TRY(transpose(graph, &in));
    return barge_graph_merge_sides(graph, &in, &graph->neighborhoods);
}

static barge_status build_neighborhoods(barge_graph *graph) {
    BARGE_TRY(merge_sides(graph));
    return barge_csr_index_ghosts(graph, &graph->neighborhoods);
}

static graph_csr *csr_of(barge_graph *graph, unsigned layout) {
    if (layout == BARGE_NEIGHBORHOODS) return &graph->neighborhoods;
    return layout == BARGE_IN_ROWS && !graph->summary.undirected ? &graph->in : &graph->out;
}

static barge_status require(barge_graph *graph, unsigned layout, const char *call) {
    BARGE_TRY(require_out(graph, call));
    if (graph_has(graph, layout)) return BARGE_OK;
    const barge_status status = layout == BARGE_IN_ROWS ? build_in(graph) : build_neighborhoods(graph);
    if (status != BARGE_OK) {
        barge_csr_release(csr_of(graph, layout));
        return status;
    }
    graph->layouts |= layout;
    check_graph(graph);
    return BARGE_OK;
}

static barge_status give(barge_graph *graph, unsigned layout, barge_adjacency *adjacency, const char *call) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!adjacency) {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `adjacency` is null", call);
        return barge_agree(graph->context, call);
    }
    const barge_status status = require(graph, layout, call);
    const graph_csr *csr = csr_of(graph, layout);
    *adjacency = (barge_adjacency){.starts = csr->starts,
                                   .targets = csr->targets,
                                   .weights = csr->weights,
                                   .directions = csr->directions,
                                   .target_count = (size_t)csr->first_ghost + csr->ghosts,
                                   .first_ghost = csr->first_ghost,
                                   .lightest = graph->lightest,
                                   .heaviest = graph->heaviest,
                                   .rank = (uint32_t)barge_rank(graph->context),
                                   .ids = graph->ids,
                                   .ghosts = csr->index.neighbors,
                                   .graph = graph,
                                   .csr = csr};
    return status;
}

barge_status barge_graph_adjacency(barge_graph *graph, barge_adjacency *adjacency) {
    return give(graph, BARGE_OUT_ROWS, adjacency, __func__);
}

barge_status barge_graph_in_adjacency(barge_graph *graph, barge_adjacency *adjacency) {
    return give(graph, BARGE_IN_ROWS, adjacency, __func__);
}

barge_status barge_graph_neighborhoods(barge_graph *graph, barge_adjacency *adjacency) {
    return give(graph, BARGE_NEIGHBORHOODS, adjacency, __func__);
}
