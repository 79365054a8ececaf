/* Gives a graph that was built by its vertices' places their real ids and texts. */
#include "runtime/runtime.h"
#include "stages.h"

#include <barge/memory.h>

static void adopt_texts(const barge_graph *graph, uint64_t first_place, barge_text_list *given, barge_text_list *own) {
    barge_text *items = barge_allocate(graph->context, graph->slots, sizeof *items);
    if (!items) return;
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (uint32_t slot = 0; slot < graph->slots; slot++) items[slot] = given->items[graph->ids[slot] - first_place];
    *own = (barge_text_list){.items = items, .count = graph->slots, .storage = given->storage};
    given->storage = NULL;
}

void barge_graph_adopt(barge_graph *graph, uint64_t first_place, const uint64_t *ids, barge_text_list *names,
                       barge_text_list *labels) {
    graph->summary.named = names->items != NULL;
    graph->summary.labelled = labels->items != NULL;
    if (graph->summary.named) adopt_texts(graph, first_place, names, &graph->names);
    if (graph->summary.labelled) adopt_texts(graph, first_place, labels, &graph->labels);
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (uint32_t slot = 0; slot < graph->slots; slot++) graph->ids[slot] = ids[graph->ids[slot] - first_place];
}
