/* Checks the root and the weights for the searches in searches.c. */
#include "paths.h"

#include <barge/exchange.h>

#include <float.h>

/* A scan is much cheaper than the index that barge_graph_locate would build. */
static bool owns(const barge_graph *graph, uint64_t id) {
    const uint64_t *ids = barge_graph_ids(graph);
    const size_t slots = barge_graph_slots(graph);
    for (size_t slot = 0; slot < slots; slot++)
        if (ids[slot] == id) return true;
    return false;
}

static barge_status start_at_root(barge_graph *graph, const barge_path_options *given, barge_search_options *options) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    if (!given) barge_fail(context, BARGE_ERROR_ARGUMENT, "a search needs options, for its root");
    uint64_t is_known = given && owns(graph, given->root);
    BARGE_TRY(barge_reduce(context, &is_known, 1, BARGE_UINT64, BARGE_MAX));
    if (!given) return BARGE_ERROR_ARGUMENT;
    if (!is_known)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the root %llu is not a vertex of the graph",
                   (unsigned long long)given->root);
    *options = (barge_search_options){
        .parameters = &given->root, .parameter_bytes = sizeof given->root, .checkpoint = given->checkpoint};
    return barge_agree(context, "finding the root");
}

barge_status barge_bfs(barge_graph *graph, const barge_path_options *options, uint32_t *depths,
                       barge_search_report *report) {
    barge_search_options from_root;
    BARGE_TRY(start_at_root(graph, options, &from_root));
    return barge_search_depths(graph, &from_root, depths, report);
}

barge_status barge_sssp(barge_graph *graph, const barge_path_options *options, double *distances,
                        barge_search_report *report) {
    barge_search_options from_root;
    BARGE_TRY(start_at_root(graph, options, &from_root));
    barge_adjacency edges;
    BARGE_TRY(barge_graph_adjacency(graph, &edges));
    barge_context *context = barge_graph_context(graph);
    const barge_graph_summary summary = barge_graph_summarize(graph);
    const bool has_lengths = summary.weighted && edges.lightest >= 0 && edges.heaviest <= DBL_MAX;
    if (summary.arcs > 0 && !has_lengths)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "shortest paths need weights, which are finite and not negative");
    BARGE_TRY(barge_search_distances(graph, &from_root, distances, report));

    const bool may_overflow = edges.heaviest >= DBL_MAX / 2 / (double)summary.vertices;
    for (uint32_t slot = 0; may_overflow && slot < barge_graph_slots(graph); slot++)
        if (distances[slot] == DBL_MAX)
            barge_fail(context, BARGE_ERROR_LIMIT, "a distance is too large for a double; scale the weights down");
    return barge_agree(context, __func__);
}
