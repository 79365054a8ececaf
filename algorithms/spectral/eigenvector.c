/* Eigenvector centrality (Bonacich, "Factoring and Weighting Approaches to Status Scores and Clique Identification",
 * 1972): each score is in proportion to the sum of the in-neighbours' scores.
 *
 * Most graphs converge soon from equal scores. One that does not, or that may have no cycle, starts again from what its
 * strong components say; see cycles.c. */
#include "cycles.h"
#include "ties.h"

#include <barge/exchange.h>
#include <barge/vertices.h>

typedef struct problem {
    barge_graph *graph;
    bool knows_components;
    leading_components leading; /* once it does */
} problem;

static barge_status start_from_cycles(problem *posed, double *scores) {
    barge_context *context = barge_graph_context(posed->graph);
    BARGE_TRY(barge_start_from_cycles(posed->graph, scores, &posed->leading));
    posed->knows_components = true;
    if (posed->leading == NO_CYCLE)
        barge_fail(
            context, BARGE_ERROR_INPUT,
            "the graph is acyclic, so it has no eigenvector centrality; use Katz centrality or PageRank, or take "
            "its edges as undirected");
    return barge_agree(context, "barge_eigenvector");
}

/* Only edges between strong components can mislead the iteration. */
static barge_status rescue(double *scores, void *user) {
    problem *posed = user;
    BARGE_TRY(barge_is_strongly_connected(posed->graph, &posed->knows_components));
    return posed->knows_components ? BARGE_OK : start_from_cycles(posed, scores);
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

    problem posed = {.graph = graph, .leading = ONE_LEADING};
    barge_leading_options leading = {.user = &posed};
    if (options) leading.iteration = *options;
    bool needs_cycles = false;
    BARGE_TRY(may_be_acyclic(graph, &needs_cycles));
    if (needs_cycles) {
        BARGE_TRY(start_from_cycles(&posed, scores));
    } else {
        leading.from_ones = true;
        if (!barge_graph_summarize(graph).undirected) leading.rescue = rescue;
    }
    BARGE_TRY(barge_leading_vector(graph, &leading, scores, &report->eigenvalue, &report->iteration));
    report->may_be_ambiguous = posed.leading == SEVERAL_LEADING;
    return posed.knows_components || report == &unwanted ? BARGE_OK : barge_look_for_tie(graph, scores, report);
}
