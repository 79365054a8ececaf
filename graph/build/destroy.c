#include "ids/ids.h"
#include "layout/layout.h"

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
