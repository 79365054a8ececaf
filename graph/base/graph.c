/* The questions about a graph that its fields answer. */
#include "base.h"

#include <barge/names.h>

barge_context *barge_graph_context(const barge_graph *graph) { return graph->context; }
barge_graph_summary barge_graph_summarize(const barge_graph *graph) { return graph->summary; }
uint32_t barge_graph_slots(const barge_graph *graph) { return graph->slots; }
const uint64_t *barge_graph_ids(const barge_graph *graph) { return graph->ids; }
const barge_text *barge_graph_names(const barge_graph *graph) { return graph->names.items; }
const barge_text *barge_graph_labels(const barge_graph *graph) { return graph->labels.items; }
const uint32_t *barge_graph_out_degrees(const barge_graph *graph) { return graph->out_degrees; }
const uint32_t *barge_graph_gpu_out_degrees(const barge_graph *graph) { return graph->gpu.out_degrees; }
uint64_t barge_graph_own_arcs(const barge_graph *graph) { return graph->arcs; }
uint64_t barge_graph_fan_in_bound(const barge_graph *graph) { return graph->fan_in_bound; }

const double *barge_graph_weights(const barge_graph *graph, unsigned layout) {
    return layout == BARGE_TILES ? graph->tiles.own.weights : graph->out.weights;
}

uint64_t barge_graph_load(const barge_graph *graph) {
    return graph_has(graph, BARGE_TILES) ? graph->tiles.swept_arcs : graph->arcs;
}
