/* Questions about ids go to their owners, which answer from a hash table of their slots. */
#include "graph_internal.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/numbers.h>

static const uint32_t no_slot = UINT32_MAX;

static size_t index_mask(const barge_graph *graph) { return ((size_t)2 << barge_bit_width(graph->slots)) - 1; }

/* An entry is a slot plus 1. */
static void build_index(barge_graph *graph) {
    const size_t mask = index_mask(graph);
    _Atomic uint32_t *index = graph->id_index = barge_allocate_zeroed(graph->context, mask + 1, sizeof *index);
    if (!index) return;
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        uint32_t empty = 0;
        for (size_t at = barge_mix(graph->ids[slot]);
             !atomic_compare_exchange_strong(&index[at & mask], &empty, slot + 1); at++)
            empty = 0;
    }
}

static uint32_t slot_of(const barge_graph *graph, size_t mask, uint64_t id) {
    for (size_t at = barge_mix(id);; at++) {
        const uint32_t slot = atomic_load_explicit(&graph->id_index[at & mask], memory_order_relaxed) - 1;
        if (slot == no_slot || graph->ids[slot] == id) return slot;
    }
}

typedef struct inquiry {
    barge_graph *graph;
    const char *values; /* null to answer with addresses */
    size_t size;
    const uint64_t *ids;
    size_t count;
    uint64_t *counts, *asked_counts, *cursors; /* per rank */
} inquiry;

static uint32_t owner_of(const inquiry *query, size_t index) {
    return owner_of_id(query->graph->first_ids, (uint32_t)barge_ranks(query->graph->context), query->ids[index]);
}

static void rewind_cursors(const inquiry *query) {
    for (uint64_t rank = 0, start = 0; rank < (uint64_t)barge_ranks(query->graph->context);
         start += query->counts[rank++])
        query->cursors[rank] = start;
}

static barge_status ask(const inquiry *query, void **asked) {
    barge_context *context = query->graph->context;
    uint64_t *grouped = barge_allocate(context, query->count, sizeof *grouped);
    for (size_t i = 0; i < query->count; i++) query->counts[owner_of(query, i)]++;
    rewind_cursors(query);
    for (size_t i = 0; grouped && i < query->count; i++) grouped[query->cursors[owner_of(query, i)]++] = query->ids[i];
    const barge_status status =
        barge_alltoallv(context, grouped, query->counts, sizeof *grouped, asked, query->asked_counts);
    barge_free(grouped);
    return status;
}

static barge_status answer(const inquiry *query, const uint64_t *asked, void **answered) {
    const barge_graph *graph = query->graph;
    barge_context *context = graph->context;
    const size_t mask = index_mask(graph), size = query->size;
    size_t count = 0, first_unknown = SIZE_MAX;
    for (int rank = 0; rank < barge_ranks(context); rank++) count += query->asked_counts[rank];
    char *answers = barge_allocate(context, count, size);
    if (!answers) count = 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count)) reduction(min : first_unknown)
    for (size_t i = 0; i < count; i++) {
        const barge_address address = {(uint32_t)barge_rank(context), slot_of(graph, mask, asked[i])};
        if (address.slot == no_slot)
            first_unknown = barge_min(first_unknown, i);
        else
            memcpy(answers + i * size, query->values ? query->values + address.slot * size : (const void *)&address,
                   size);
    }
    if (first_unknown < count)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "vertex %llu is not in the graph",
                   (unsigned long long)asked[first_unknown]);
    const barge_status status = barge_alltoallv(context, answers, query->asked_counts, size, answered, NULL);
    barge_free(answers);
    return status;
}

static barge_status inquire(inquiry query, const char *call, char *found) {
    barge_context *context = query.graph->context;
    const size_t ranks = (size_t)barge_ranks(context);
    if (query.count > 0 && (!query.ids || !found))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: the ids or the place for the answers are null", call);
    if (!query.graph->id_index) build_index(query.graph);
    query.counts = barge_allocate_zeroed(context, 3 * ranks, sizeof(uint64_t));
    void *asked = NULL, *answered = NULL;
    barge_status status = barge_agree(context, call);
    if (status == BARGE_OK && (query.count == 0 || (query.ids && found))) {
        query.asked_counts = query.counts + ranks;
        query.cursors = query.counts + 2 * ranks;
        status = ask(&query, &asked);
        if (status == BARGE_OK) status = answer(&query, asked, &answered);
        rewind_cursors(&query);
        for (size_t i = 0; status == BARGE_OK && i < query.count; i++)
            memcpy(found + i * query.size, (char *)answered + query.cursors[owner_of(&query, i)]++ * query.size,
                   query.size);
    }
    barge_free(query.counts);
    barge_free(asked);
    barge_free(answered);
    return status;
}

barge_status barge_graph_locate(barge_graph *graph, const uint64_t *ids, size_t count, barge_address *addresses) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    return inquire((inquiry){graph, .size = sizeof *addresses, ids, count}, __func__, (char *)addresses);
}

barge_status barge_graph_lookup(barge_graph *graph, const void *values, size_t size, const uint64_t *ids, size_t count,
                                void *found) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!values && graph->slots > 0) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `values` is null", __func__);
    return inquire((inquiry){graph, values, size, .ids = ids, count}, __func__, found);
}
