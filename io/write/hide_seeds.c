/* Keeps the seeds of a personalized ranking, and what they link to, out of its table. */
#include "ids/ids.h"

#include <barge/memory.h>
#include <barge/scores.h>

static barge_status hide_neighbors(barge_graph *graph, const double *seeds, bool *shown) {
    barge_adjacency out;
    BARGE_TRY(barge_graph_adjacency(graph, &out));
    size_t edges = 0;
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        if (seeds[slot] > 0) edges += graph->out_degrees[slot];
    BARGE_SCOPED barge_address *elsewhere = barge_allocate(graph->context, edges, sizeof *elsewhere);
    BARGE_TRY(barge_agree(graph->context, "barge_hide_seeds"));
    size_t count = 0;
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        if (!(seeds[slot] > 0)) continue;
        for (uint64_t edge = out.starts[slot]; edge < out.starts[slot + 1]; edge++) {
            if (out.targets[edge] < out.first_ghost)
                shown[out.targets[edge]] = false;
            else
                elsewhere[count++] = barge_edge_target(&out, edge).address;
        }
    }
    return barge_mark_vertices(graph, elsewhere, count, false, shown);
}

barge_status barge_hide_seeds(barge_graph *graph, const double *seeds, bool with_neighbors, bool *shown) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (graph->slots > 0 && (!seeds || !shown)) {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
        return barge_agree(graph->context, __func__);
    }
    BARGE_TRY(barge_agree(graph->context, __func__));
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        if (seeds[slot] > 0) shown[slot] = false;
    return with_neighbors ? hide_neighbors(graph, seeds, shown) : BARGE_OK;
}
