/* Places number all vertices from 0, without gaps. */
#include "comm/comm.h"
#include "ids.h"
#include "runtime/runtime.h"
#include "sort/sort.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/exchange.h>
#include <barge/memory.h>

barge_status barge_first_places(barge_context *context, uint64_t count, uint64_t **firsts) {
    const size_t ranks = (size_t)barge_ranks(context);
    uint64_t *counts = barge_allocate_zeroed(context, ranks + 1, sizeof *counts);
    *firsts = counts;
    if (counts) counts[barge_rank(context)] = count;
    BARGE_TRY(barge_reduce(context, counts, ranks, BARGE_UINT64, BARGE_SUM));
    if (counts) barge_scan(counts, ranks + 1, *firsts);
    return BARGE_OK;
}

/* A pair's value is a vertex's rank over its slot. */
static uint32_t rank_in_pair(size_t index, const void *pairs) {
    return (uint32_t)(((const barge_pair *)pairs)[index].value >> 32);
}

/* Sorts the vertices by id across the ranks, and sends each its place in that order. */
barge_status barge_graph_places(const barge_graph *graph, uint64_t *places) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = graph->context;
    size_t count = graph->slots;
    if (!places && count > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `places` is null", __func__);
    BARGE_SCOPED barge_pair *pairs = barge_allocate(context, count, sizeof *pairs);
    const uint64_t rank = (uint64_t)barge_rank(context);
    if (!barge_failed(context)) {
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
        for (size_t slot = 0; slot < count; slot++)
            pairs[slot] = (barge_pair){.key = graph->ids[slot], .value = rank << 32 | slot};
    }
    BARGE_TRY(barge_sort_across(context, &pairs, &count, UINT64_MAX));

    uint64_t first = 0;
    BARGE_TRY(barge_prefix_sum(context, count, &first, NULL));
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t i = 0; i < count; i++) pairs[i].key = first + i;
    SCOPED_ROUTE route path = barge_route_plan(context, count, rank_in_pair, pairs);
    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(barge_route_ask(&path, pairs, sizeof *pairs, &received));
    BARGE_ASSERT(path.asked == graph->slots);
    const barge_pair *placed = received;
    if (!places) return BARGE_OK;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, path.asked))
    for (size_t i = 0; i < path.asked; i++) places[(uint32_t)placed[i].value] = placed[i].key;
    return BARGE_OK;
}
