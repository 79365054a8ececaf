/* Questions about ids go to their owners, which answer from a hash table of their slots. */
#include "graph_internal.h"
#include "route.h"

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
    const uint64_t *ids;
    route path;
    uint32_t *slots; /* of the ids that this rank was asked about */
} inquiry;

static uint32_t owner_of(size_t index, const void *user) {
    const inquiry *query = user;
    return owner_of_id(query->graph->first_ids, (uint32_t)barge_ranks(query->graph->context), query->ids[index]);
}

/* On success `slots` is filled, unless this rank has recorded a failure for the answer to return. */
static barge_status ask_owners(inquiry *query, size_t count, bool has_place, bool must_exist, const char *call) {
    barge_graph *graph = query->graph;
    barge_context *context = graph->context;
    if (!has_place || (count > 0 && !query->ids))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: the ids or the place for the answers are null", call);
    if (!graph->id_index) build_index(graph);
    query->path = barge_route_plan(context, count, owner_of, query);
    void *received = NULL;
    barge_status status = barge_agree(context, call);
    if (status == BARGE_OK) status = barge_route_ask(&query->path, query->ids, sizeof(uint64_t), &received);
    const uint64_t *asked = received;
    if (status == BARGE_OK) query->slots = barge_allocate(context, query->path.asked, sizeof *query->slots);
    const size_t mask = index_mask(graph), answers = query->slots && asked ? query->path.asked : 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, answers))
    for (size_t i = 0; i < answers; i++) query->slots[i] = slot_of(graph, mask, asked[i]);
    for (size_t i = 0; must_exist && i < answers; i++)
        if (query->slots[i] == no_slot)
            barge_fail(context, BARGE_ERROR_ARGUMENT, "vertex %llu is not in the graph", (unsigned long long)asked[i]);
    barge_free(received);
    return status;
}

static void *room_for_answers(const inquiry *query, barge_status status, size_t size) {
    barge_context *context = query->graph->context;
    return status == BARGE_OK && query->slots && !barge_failed(context)
               ? barge_allocate(context, query->path.asked, size)
               : NULL;
}

static barge_status conclude(inquiry *query, void *answers, barge_status status) {
    barge_free(answers);
    barge_free(query->slots);
    barge_route_release(&query->path);
    return status;
}

static barge_status locate(barge_graph *graph, const uint64_t *ids, size_t count, barge_address *addresses,
                           bool must_exist) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    inquiry query = {graph, .ids = ids};
    barge_status status = ask_owners(&query, count, count == 0 || addresses, must_exist, "barge_graph_locate");
    barge_address *answers = room_for_answers(&query, status, sizeof *answers);
    for (size_t i = 0; answers && i < query.path.asked; i++)
        answers[i] = (barge_address){query.slots[i] == no_slot ? BARGE_NOWHERE : (uint32_t)barge_rank(graph->context),
                                     query.slots[i]};
    if (status == BARGE_OK) status = barge_route_answer(&query.path, answers, sizeof *answers, addresses);
    return conclude(&query, answers, status);
}

barge_status barge_graph_locate(barge_graph *graph, const uint64_t *ids, size_t count, barge_address *addresses) {
    return locate(graph, ids, count, addresses, true);
}

barge_status barge_graph_locate_any(barge_graph *graph, const uint64_t *ids, size_t count, barge_address *addresses) {
    return locate(graph, ids, count, addresses, false);
}

barge_status barge_graph_lookup(barge_graph *graph, const void *values, size_t size, const uint64_t *ids, size_t count,
                                void *found) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!values && graph->slots > 0) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `values` is null", __func__);
    inquiry query = {graph, .ids = ids};
    barge_status status = ask_owners(&query, count, count == 0 || found, true, __func__);
    char *answers = room_for_answers(&query, status, size);
    for (size_t i = 0; answers && values && i < query.path.asked; i++)
        memcpy(answers + i * size, (const char *)values + query.slots[i] * size, size);
    if (status == BARGE_OK) status = barge_route_answer(&query.path, answers, size, found);
    return conclude(&query, answers, status);
}

barge_status barge_graph_captions(barge_graph *graph, const uint64_t *ids, size_t count, barge_text_list *texts) {
    if (texts) *texts = (barge_text_list){0};
    if (!graph) return BARGE_ERROR_ARGUMENT;
    inquiry query = {graph, .ids = ids};
    barge_status status = ask_owners(&query, count, texts != NULL, true, __func__);
    barge_text *answers = room_for_answers(&query, status, sizeof *answers);
    for (size_t i = 0; answers && i < query.path.asked; i++) {
        answers[i] = graph->labels.items ? graph->labels.items[query.slots[i]] : (barge_text){0};
        if (answers[i].size == 0 && graph->names.items) answers[i] = graph->names.items[query.slots[i]];
    }
    if (status == BARGE_OK) status = barge_route_answer_texts(&query.path, answers, texts);
    return conclude(&query, answers, status);
}
