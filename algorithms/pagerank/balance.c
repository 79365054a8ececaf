/* Tells whether vertices have about as many in-edges as out-edges, as they do where most links go both ways. The scores
 * then lie close to the degrees, and the transition matrix is likely to have real eigenvalues.
 *
 * Counting each vertex's in-edges would cost a sweep, so whole spans are compared, whose counts the graph keeps. Those
 * leave out the edges from other ranks, so they are scaled to the total of the rank's out-edges. */
#include "problem.h"

#include "base/base.h"
#include "sweep/sweep.h"

/* The spans' in-edges may differ from their out-edges, or from an even share of all edges. */
enum { FROM_OUT_EDGES, FROM_EVEN_SHARE, DANGLING_VERTICES };

typedef struct comparison {
    const barge_graph *graph;
    double scale;
} comparison;

BARGE_VECTORIZED static void compare_span(barge_span span, void *user) {
    const comparison *with = user;
    const barge_graph *graph = with->graph;
    const uint32_t *degrees = graph->out_degrees + span.first_slot;
    uint64_t out_edges = 0;
    uint32_t dangling = 0;
    for (size_t i = 0; i < span.count; i++) {
        out_edges += degrees[i];
        dangling += degrees[i] == 0;
    }
    span.totals->sum[DANGLING_VERTICES] = dangling;
    const uint64_t counted = graph->edges_into_span[span.first_slot / BARGE_SPAN_SLOTS];
    const double in_edges = with->scale * (double)counted;
    span.totals->sum[FROM_OUT_EDGES] = fabs(in_edges - (double)out_edges);
    span.totals->sum[FROM_EVEN_SHARE] = fabs(in_edges - (double)graph->arcs * span.count / graph->slots);
}

barge_status barge_pagerank_find_balance(pagerank_problem *problem) {
    const barge_graph *graph = problem->graph;
    problem->is_balanced = graph->summary.undirected;
    if (problem->is_balanced) return BARGE_OK;
    uint64_t own_in_edges = 0;
    for (size_t span = 0; span < span_count(graph); span++) own_in_edges += graph->edges_into_span[span];
    comparison with = {.graph = graph, .scale = own_in_edges > 0 ? (double)graph->arcs / (double)own_in_edges : 0};
    barge_totals totals = {0};
    BARGE_TRY(barge_visit(problem->sweeper, compare_span, &with, &totals));
    problem->is_balanced = totals.sum[FROM_OUT_EDGES] < MOST_IMBALANCE * totals.sum[FROM_EVEN_SHARE];
    problem->has_dead_ends = totals.sum[DANGLING_VERTICES] > LEAST_DEAD_ENDS * problem->vectors.vertices;
    return BARGE_OK;
}
