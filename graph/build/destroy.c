#include "build.h"
#include "ids/ids.h"
#include "layout/layout.h"
#include "runtime/runtime.h"

#include <barge/detail/check.h>
#include <barge/memory.h>

void barge_graph_destroy(barge_graph *graph) {
    if (!graph) return;
    BARGE_ASSERT(!graph->original);
    barge_layouts_release(graph);
    barge_id_lookup_destroy(graph->id_lookup);
    barge_text_list_release(&graph->names);
    barge_text_list_release(&graph->labels);
    barge_free(graph->ids);
    barge_free(graph->first_ids);
    barge_free(graph);
}

#define FREE_ON_TEAM(graph, array) (barge_free_on_team((graph)->context, array), (array) = NULL)

static void free_csr_on_team(const barge_graph *graph, graph_csr *csr) {
    FREE_ON_TEAM(graph, csr->starts);
    FREE_ON_TEAM(graph, csr->targets);
    FREE_ON_TEAM(graph, csr->weights);
}

void barge_graph_destroy_on_team(barge_graph *graph) {
    if (!graph) return;
    free_csr_on_team(graph, &graph->out);
    free_csr_on_team(graph, &graph->in);
    free_csr_on_team(graph, &graph->neighborhoods);
    FREE_ON_TEAM(graph, graph->tiles.own.edges);
    FREE_ON_TEAM(graph, graph->tiles.own.weights);
    FREE_ON_TEAM(graph, graph->ids);
    FREE_ON_TEAM(graph, graph->out_degrees);
    barge_graph_destroy(graph);
}
