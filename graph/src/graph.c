#include "graph_internal.h"

#include <barge/memory.h>

void barge_graph_destroy(barge_graph *graph) {
    if (!graph) return;
    barge_halo_destroy(graph->halo);
    barge_graph_release_rows(graph);
    barge_free((void *)graph->id_index);
    barge_text_list_release(&graph->names);
    barge_text_list_release(&graph->labels);
    barge_free(graph->first_ids);
    barge_free(graph->ids);
    barge_free(graph->out_degrees);
    barge_free(graph->edges);
    barge_free(graph->weights);
    barge_free(graph->tiles);
    barge_free(graph->blocks);
    barge_free(graph);
}

barge_context *barge_graph_context(const barge_graph *graph) { return graph->context; }
barge_graph_summary barge_graph_summarize(const barge_graph *graph) { return graph->summary; }
uint32_t barge_graph_slots(const barge_graph *graph) { return graph->slots; }
const uint64_t *barge_graph_ids(const barge_graph *graph) { return graph->ids; }
const uint32_t *barge_graph_out_degrees(const barge_graph *graph) { return graph->out_degrees; }
uint64_t barge_graph_fan_in_bound(const barge_graph *graph) { return graph->fan_in_bound; }
const double *barge_graph_weights(const barge_graph *graph) { return graph->weights; }
uint64_t barge_graph_own_arcs(const barge_graph *graph) { return graph->arcs; }
