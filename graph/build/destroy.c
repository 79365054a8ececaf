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

void barge_graph_destroy_on_team(barge_graph *graph) {
    if (!graph) return;
    graph_csr *const layouts[] = {&graph->out, &graph->in, &graph->neighborhoods};
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        FREE_ON_TEAM(graph, layouts[i]->starts);
        FREE_ON_TEAM(graph, layouts[i]->targets);
        FREE_ON_TEAM(graph, layouts[i]->weights);
    }
    FREE_ON_TEAM(graph, graph->tiles.own.edges);
    FREE_ON_TEAM(graph, graph->tiles.own.weights);
    FREE_ON_TEAM(graph, graph->ids);
    FREE_ON_TEAM(graph, graph->out_degrees);
    barge_graph_destroy(graph);
}
