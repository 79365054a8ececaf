/* What the two searches from a root share. */
#ifndef BARGE_ALGORITHMS_ROOT_H
#define BARGE_ALGORITHMS_ROOT_H

#include <barge/algorithms.h>
#include <barge/exchange.h>

/* Collective. A scan is much cheaper than the index that barge_graph_locate would build. */
static inline barge_status start_at_root(barge_graph *graph, const barge_path_options *given,
                                         barge_search_options *options) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    if (!given) barge_fail(context, BARGE_ERROR_ARGUMENT, "a search needs options, for its root");
    const uint64_t *ids = barge_graph_ids(graph), slots = given ? barge_graph_slots(graph) : 0;
    uint64_t slot = 0;
    while (slot < slots && ids[slot] != given->root) slot++;
    uint64_t is_known = slot < slots;
    const barge_status status = barge_reduce(context, &is_known, 1, BARGE_UINT64, BARGE_MAX);
    if (status != BARGE_OK || !given) return status;
    if (!is_known)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the root %llu is not a vertex of the graph",
                   (unsigned long long)given->root);
    *options =
        (barge_search_options){&given->root, .checkpoint = given->checkpoint, .parameter_bytes = sizeof given->root};
    return barge_agree(context, "finding the root");
}

#endif
