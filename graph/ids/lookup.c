/* Questions about ids go to their owners, which answer from a hash table of their slots. Where owners do not follow
 * from ranges, the rank that an id hashes to knows who owns it. */
#include "ids.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>
#include <barge/names.h>

enum { SCANNED_QUESTIONS = 16 };
static const uint32_t no_slot = UINT32_MAX;

/* Finds an id's place in `ids`. An entry is a place plus 1. */
typedef struct id_index {
    const uint64_t *ids;
    size_t mask;
    _Atomic uint32_t *entries;
} id_index;

/* Who owns the ids that hash to this rank. */
typedef struct owner_directory {
    uint64_t *ids;
    uint32_t *owners;
    id_index index;
} owner_directory;

typedef struct id_lookup {
    uint64_t questions; /* so far */
    id_index slot_index;
    owner_directory directory;
} id_lookup;

void barge_id_lookup_destroy(id_lookup *lookup) {
    if (!lookup) return;
    barge_free((void *)lookup->slot_index.entries);
    barge_free((void *)lookup->directory.index.entries);
    barge_free(lookup->directory.ids);
    barge_free(lookup->directory.owners);
    barge_free(lookup);
}

static void build_index(barge_context *context, id_index *index, const uint64_t *ids, uint32_t count) {
    const size_t mask = ((size_t)2 << barge_bit_width(count)) - 1;
    *index = (id_index){ids, mask, barge_allocate_zeroed(context, mask + 1, sizeof *index->entries)};
    if (!index->entries) return;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (uint32_t place = 0; place < count; place++) {
        uint32_t empty = 0;
        for (size_t at = barge_mix(ids[place]);
             !atomic_compare_exchange_strong(&index->entries[at & mask], &empty, place + 1); at++)
            empty = 0;
    }
}

/* A few questions do not repay an index. */
static uint32_t scan_for(const barge_graph *graph, uint64_t id) {
    uint32_t slot = 0;
    while (slot < graph->slots && graph->ids[slot] != id) slot++;
    return slot < graph->slots ? slot : no_slot;
}

static uint32_t place_of(const id_index *index, uint64_t id) {
    for (size_t at = barge_mix(id);; at++) {
        const uint32_t place = atomic_load_explicit(&index->entries[at & index->mask], memory_order_relaxed) - 1;
        if (place == no_slot || index->ids[place] == id) return place;
    }
}

typedef struct inquiry {
    barge_graph *graph;
    const uint64_t *ids;
    uint32_t *owners; /* of `ids`, if they had to be asked for */
    route path;
    uint32_t *slots; /* of the ids that this rank was asked about */
} inquiry;

static uint32_t home_of(size_t index, const void *user) {
    const inquiry *query = user;
    return (uint32_t)((barge_mix(query->ids[index]) >> 40) % (uint64_t)barge_ranks(query->graph->context));
}

static barge_status build_directory(barge_graph *graph) {
    barge_context *context = graph->context;
    route path = barge_route_plan(context, graph->slots, home_of, &(inquiry){graph, .ids = graph->ids});
    void *ids = NULL;
    barge_status status = barge_route_ask(&path, graph->ids, sizeof *graph->ids, &ids);
    owner_directory made = {ids, .owners = barge_allocate(context, path.asked, sizeof(uint32_t))};
    if (status == BARGE_OK && made.owners) {
        for (uint64_t rank = 0, i = 0; rank < (uint64_t)barge_ranks(context); rank++)
            for (const uint64_t end = i + path.asked_counts[rank]; i < end; i++) made.owners[i] = (uint32_t)rank;
        build_index(context, &made.index, ids, (uint32_t)path.asked);
    }
    barge_route_release(&path);
    if (status == BARGE_OK) status = barge_agree(context, "barge_graph_locate");
    void *arrays[] = {ids, made.owners, (void *)made.index.entries};
    for (size_t i = 0; status != BARGE_OK && i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    if (status == BARGE_OK) graph->id_lookup->directory = made;
    return status;
}

/* An id that nobody owns is left to its home, which will not find it. */
static barge_status ask_directory(inquiry *query, size_t count) {
    barge_graph *graph = query->graph;
    barge_context *context = graph->context;
    barge_status status = graph->id_lookup->directory.ids ? BARGE_OK : build_directory(graph);
    if (status != BARGE_OK) return status;
    query->owners = barge_allocate(context, count, sizeof *query->owners);
    route path = barge_route_plan(context, count, home_of, query);
    void *asked = NULL;
    status = barge_route_ask(&path, query->ids, sizeof *query->ids, &asked);
    uint32_t *answers = status == BARGE_OK ? barge_allocate(context, path.asked, sizeof *answers) : NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, path.asked))
    for (size_t i = 0; i < (answers ? path.asked : 0); i++) {
        const uint32_t place = place_of(&graph->id_lookup->directory.index, ((const uint64_t *)asked)[i]);
        answers[i] = place == no_slot ? (uint32_t)barge_rank(context) : graph->id_lookup->directory.owners[place];
    }
    if (status == BARGE_OK) status = barge_route_answer(&path, answers, sizeof *answers, query->owners);
    barge_route_release(&path);
    barge_free(asked);
    barge_free(answers);
    return status;
}

static uint32_t owner_of(size_t index, const void *user) {
    const inquiry *query = user;
    if (query->owners) return query->owners[index];
    return owner_of_id(query->graph->first_ids, (uint32_t)barge_ranks(query->graph->context), query->ids[index]);
}

/* On success `slots` is filled, unless this rank has recorded a failure for the answer to return. */
static barge_status ask_owners(inquiry *query, size_t count, bool has_place, bool must_exist, const char *call) {
    barge_graph *graph = query->graph;
    barge_context *context = graph->context;
    if (!has_place || (count > 0 && !query->ids))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: the ids or the place for the answers are null", call);
    if (!graph->id_lookup) graph->id_lookup = barge_allocate_zeroed(context, 1, sizeof *graph->id_lookup);
    BARGE_TRY(barge_agree(context, call));
    barge_status status = graph->owners == OWNERS_BY_DIRECTORY ? ask_directory(query, count) : BARGE_OK;
    if (status == BARGE_OK) query->path = barge_route_plan(context, count, owner_of, query);
    void *received = NULL;
    if (status == BARGE_OK) status = barge_route_ask(&query->path, query->ids, sizeof(uint64_t), &received);
    const uint64_t *asked = received;
    if (status == BARGE_OK) query->slots = barge_allocate(context, query->path.asked, sizeof *query->slots);
    graph->id_lookup->questions += query->path.asked;
    if (!graph->id_lookup->slot_index.entries && graph->id_lookup->questions > SCANNED_QUESTIONS)
        build_index(context, &graph->id_lookup->slot_index, graph->ids, graph->slots);
    const size_t answers = !barge_failed(context) && query->slots && asked ? query->path.asked : 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, answers))
    for (size_t i = 0; i < answers; i++)
        query->slots[i] = graph->id_lookup->slot_index.entries ? place_of(&graph->id_lookup->slot_index, asked[i])
                                                               : scan_for(graph, asked[i]);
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
    barge_free(query->owners);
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

barge_status barge_graph_captions(barge_graph *graph, const uint64_t *ids, size_t count, bool labels,
                                  barge_text_list *texts) {
    if (texts) *texts = (barge_text_list){0};
    if (!graph) return BARGE_ERROR_ARGUMENT;
    inquiry query = {graph, .ids = ids};
    barge_status status = ask_owners(&query, count, texts != NULL, true, __func__);
    barge_text *answers = room_for_answers(&query, status, sizeof *answers);
    for (size_t i = 0; answers && i < query.path.asked; i++) {
        answers[i] = labels && graph->labels.items ? graph->labels.items[query.slots[i]] : (barge_text){0};
        if (answers[i].size == 0 && graph->names.items) answers[i] = graph->names.items[query.slots[i]];
    }
    if (status == BARGE_OK) status = barge_route_answer_texts(&query.path, answers, texts);
    return conclude(&query, answers, status);
}
