/* Eigenvector centrality (Bonacich, "Factoring and Weighting Approaches to Status Scores and Clique Identification",
 * 1972): each score is in proportion to the sum of the in-neighbours' scores.
 *
 * Most graphs converge soon from equal scores. One that does not, or that may have no cycle, starts again from what its
 * strong components say; see cycles.c. */
#include "cycles.h"

#include <barge/exchange.h>
#include <barge/vertices.h>

typedef struct problem {
    barge_graph *graph;
    bool knows_connection, is_connected;
} problem;

static barge_status learn_connection(problem *posed) {
    if (posed->knows_connection) return BARGE_OK;
    posed->knows_connection = true;
    return barge_is_strongly_connected(posed->graph, &posed->is_connected);
}

static barge_status start_from_cycles(barge_graph *graph, double *scores) {
    barge_context *context = barge_graph_context(graph);
    bool has_cycle = false;
    BARGE_TRY(barge_start_from_cycles(graph, scores, &has_cycle));
    if (!has_cycle)
        barge_fail(
            context, BARGE_ERROR_INPUT,
            "the graph is acyclic, so it has no eigenvector centrality; use Katz centrality or PageRank, or take "
            "its edges as undirected");
    return barge_agree(context, "barge_eigenvector");
}

/* Only edges between strong components can mislead the iteration. */
static barge_status rescue(double *scores, void *user) {
    problem *posed = user;
    BARGE_TRY(learn_connection(posed));
    return posed->is_connected ? BARGE_OK : start_from_cycles(posed->graph, scores);
}

/* The graph has looked for a cycle already, but without regard to weights. */
static barge_status may_be_acyclic(barge_graph *graph, bool *may_be) {
    const barge_graph_summary summary = barge_graph_summarize(graph);
    *may_be = summary.vertices > 0 && (summary.seems_acyclic || summary.arcs == 0);
    if (*may_be || !summary.weighted || summary.arcs == 0) return BARGE_OK;
    barge_adjacency out;
    BARGE_TRY(barge_graph_adjacency(graph, &out));
    *may_be = summary.undirected ? out.heaviest == 0 : out.lightest == 0;
    return BARGE_OK;
}

barge_status barge_eigenvector(barge_graph *graph, const barge_iteration_options *options, double *scores,
                               barge_centrality_report *report) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    barge_centrality_report unwanted;
    if (!report) report = &unwanted;
    *report = (barge_centrality_report){0};
    const uint32_t slots = barge_graph_slots(graph);
    if (!scores && slots > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `scores` is null", __func__);
    BARGE_TRY(barge_agree(context, __func__));

    problem posed = {.graph = graph};
    barge_leading_options leading = {.user = &posed};
    if (options) leading.iteration = *options;
    bool needs_cycles = false;
    BARGE_TRY(may_be_acyclic(graph, &needs_cycles));
    if (needs_cycles) {
        BARGE_TRY(start_from_cycles(graph, scores));
    } else {
        for (uint32_t slot = 0; scores && slot < slots; slot++) scores[slot] = 1;
        if (!barge_graph_summarize(graph).undirected) leading.rescue = rescue;
    }
    BARGE_TRY(barge_leading_vector(graph, &leading, scores, &report->eigenvalue, &report->iteration));
    BARGE_TRY(learn_connection(&posed));
    report->may_be_ambiguous = !posed.is_connected;
    return BARGE_OK;
}
