#include "root.h"

#include <float.h>
#include <math.h>

/* A sum that overflows stays at the largest double, which tells it from the unreached. */
typedef double path_label;
BARGE_FN path_label path_unreached(void) { return INFINITY; }
BARGE_FN path_label path_start(barge_vertex v) { return v.id == *(const uint64_t *)v.parameters ? 0 : INFINITY; }
BARGE_FN path_label path_along(path_label distance, double weight, const void *root BARGE_UNUSED) {
    return distance + weight < DBL_MAX ? distance + weight : DBL_MAX;
}
#define BARGE_SEARCH path
#define BARGE_WEIGHTED
#include <barge/search.inc>

barge_status barge_sssp(barge_graph *graph, const barge_path_options *options, double *distances,
                        barge_search_report *report) {
    barge_search_options from_root;
    barge_adjacency edges;
    barge_status status = start_at_root(graph, options, &from_root);
    if (status == BARGE_OK) status = barge_graph_adjacency(graph, &edges);
    if (status != BARGE_OK) return status;
    barge_context *context = barge_graph_context(graph);
    const barge_graph_summary summary = barge_graph_summarize(graph);
    if (summary.arcs > 0 && !(summary.weighted && edges.lightest >= 0 && edges.heaviest <= DBL_MAX))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "shortest paths need weights, which are finite and not negative");
    status = path_run(graph, &from_root, distances, report);
    const bool may_overflow = edges.heaviest >= DBL_MAX / 2 / (double)summary.vertices;
    for (uint32_t slot = 0; status == BARGE_OK && may_overflow && slot < barge_graph_slots(graph); slot++)
        if (distances[slot] == DBL_MAX)
            barge_fail(context, BARGE_ERROR_LIMIT, "a distance is too large for a double; scale the weights down");
    return status == BARGE_OK ? barge_agree(context, __func__) : status;
}
