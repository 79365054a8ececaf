/* Totals the weights of each vertex's out-edges. Weights are used as they are, unless some total is so large or small
 * that a step could overflow or underflow; then a copy is scaled, for each vertex, by a power of two, which changes no
 * proportion. */
#include "problem.h"

#include <barge/memory.h>

#include <float.h>
#include <math.h>

/* Knuth's two-sum finds exactly what each addition loses, which is gathered in `spare`. */
static void add_weights(barge_edge_run run, void *user) {
    const pagerank_problem *problem = user;
    const double *weights = problem->weights + run.first_edge;
    double *sums = problem->out_weights + run.first_source;
    double *losses = problem->spare + run.first_source;
    bool are_valid = true;
    for (uint32_t i = 0; i < run.count; i++) {
        const uint16_t source = run.edges[i].source;
        const double before = sums[source];
        const double sum = before + weights[i];
        const double added = sum - before;
        losses[source] += (before - (sum - added)) + (weights[i] - added);
        sums[source] = sum;
        are_valid &= weights[i] >= 0 && weights[i] <= DBL_MAX;
    }
    if (!are_valid)
        barge_fail(problem->context, BARGE_ERROR_ARGUMENT, "PageRank needs finite weights that are not negative");
}

/* Returns whether all totals are moderate. */
static bool total_weights(pagerank_problem *problem) {
    for (uint32_t slot = 0; slot < problem->slots; slot++) {
        problem->out_weights[slot] = 0;
        problem->spare[slot] = 0;
    }
    barge_graph_visit_edges(problem->graph, problem->layout, add_weights, problem);
    bool are_moderate = true;
    for (uint32_t slot = 0; slot < problem->slots; slot++) {
        const double total = problem->out_weights[slot] + problem->spare[slot];
        problem->out_weights[slot] = total;
        are_moderate &= total == 0 || (total > LEAST_MODERATE_WEIGHT && total < MOST_MODERATE_WEIGHT);
    }
    return are_moderate;
}

static int exponent_of(double total) {
    if (total == 0) return 0;
    return total <= DBL_MAX ? ilogb(total) : DBL_MAX_EXP; /* or else it overflowed */
}

static void scale_weights(barge_edge_run run, void *user) {
    const pagerank_problem *problem = user;
    for (uint32_t i = 0; i < run.count; i++) {
        const double total = problem->out_weights[run.first_source + run.edges[i].source];
        problem->scaled_weights[run.first_edge + i] = ldexp(problem->weights[run.first_edge + i], -exponent_of(total));
    }
}

void barge_pagerank_weigh_edges(pagerank_problem *problem) {
    problem->weights = barge_graph_weights(problem->graph, problem->layout);
    problem->out_weights = barge_allocate(problem->context, problem->slots, sizeof(double));
    if (barge_failed(problem->context)) return;
    const bool are_moderate = total_weights(problem);
    if (are_moderate) return;

    problem->scaled_weights = barge_allocate(problem->context, barge_graph_own_arcs(problem->graph), sizeof(double));
    if (!problem->scaled_weights) return;
    if (!barge_graph_visit_edges(problem->graph, problem->layout, scale_weights, problem)) return;
    problem->weights = problem->scaled_weights;
    total_weights(problem);
}
