/* Places number all vertices from 0, rank after rank. A graph can be built by them, and get its real ids afterwards. */
#include "comm/comm.h"
#include "runtime/runtime.h"
#include "sort/sort.h"
#include "stages.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/rows.h>

barge_status barge_first_places(barge_context *context, uint64_t count, uint64_t **firsts) {
    const size_t ranks = (size_t)barge_ranks(context);
    uint64_t *sums = *firsts = barge_allocate_zeroed(context, ranks + 1, sizeof *sums);
    if (sums) sums[barge_rank(context) + 1] = count;
    const barge_status status = barge_reduce(context, sums, ranks + 1, BARGE_UINT64, BARGE_SUM);
    for (size_t rank = 0; sums && rank < ranks; rank++) sums[rank + 1] += sums[rank];
    return status;
}

static void adopt_texts(const barge_graph *graph, uint64_t first_place, barge_text_list *given, barge_text_list *own) {
    barge_text *items = given->items ? barge_allocate(graph->context, graph->slots, sizeof *items) : NULL;
    if (!items) return;
    for (uint32_t slot = 0; slot < graph->slots; slot++) items[slot] = given->items[graph->ids[slot] - first_place];
    *own = (barge_text_list){items, graph->slots, given->storage};
    given->storage = NULL;
}

void barge_graph_adopt(barge_graph *graph, uint64_t first_place, const uint64_t *ids, barge_text_list *names,
                       barge_text_list *labels) {
    adopt_texts(graph, first_place, names, &graph->names);
    adopt_texts(graph, first_place, labels, &graph->labels);
    graph->summary.named = names->items != NULL;
    graph->summary.labelled = labels->items != NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (uint32_t slot = 0; slot < graph->slots; slot++) graph->ids[slot] = ids[graph->ids[slot] - first_place];
}

static uint32_t rank_in_pair(size_t index, const void *pairs) {
    return (uint32_t)(((const barge_pair *)pairs)[index].value >> 32);
}

barge_status barge_graph_places(const barge_graph *graph, uint64_t *places) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = graph->context;
    size_t count = graph->slots;
    if (!places && count > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `places` is null", __func__);
    barge_pair *pairs = barge_allocate(context, count, sizeof *pairs);
    for (size_t slot = 0; pairs && slot < count; slot++)
        pairs[slot] = (barge_pair){graph->ids[slot], (uint64_t)barge_rank(context) << 32 | slot};
    uint64_t first = 0;
    barge_status status = barge_sort_across(context, &pairs, &count, UINT64_MAX);
    if (status == BARGE_OK) status = barge_prefix_sum(context, count, &first, NULL);
    for (size_t i = 0; status == BARGE_OK && i < count; i++) pairs[i].key = first + i;
    route path = status == BARGE_OK ? barge_route_plan(context, count, rank_in_pair, pairs) : (route){0};
    void *placed = NULL;
    if (status == BARGE_OK) status = barge_route_ask(&path, pairs, sizeof *pairs, &placed);
    for (const barge_pair *pair = placed; places && pair < (barge_pair *)placed + path.asked; pair++)
        places[(uint32_t)pair->value] = pair->key;
    barge_route_release(&path);
    barge_free(placed);
    barge_free(pairs);
    return status;
}
