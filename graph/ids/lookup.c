/* Finds vertices by id. A question goes to the id's owner, which answers from a table of its slots. Where owners
 * do not follow from ranges, a distributed directory names them first: each id is entered on the rank that it hashes
 * to, which is called its home. */
#include "ids.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

/* So few questions are answered by scanning the ids, since they do not repay an index. */
enum { SCANNED_QUESTIONS = 16 };

/* Ids that span at most this many times their number index a table directly, which takes no more room than hashing. */
enum { DENSE_SPAN = 4 };

/* The ids whose home is this rank. */
typedef struct owner_directory {
    uint64_t *ids;
    uint32_t *owners;
    barge_hash_index index;
} owner_directory;

typedef struct id_lookup {
    uint64_t questions; /* that this rank has been asked so far */
    bool has_slot_index;
    barge_hash_index slot_index;
    uint64_t lowest_id, span; /* if the span is not 0, the index has an entry for each of those ids, in order */
    bool has_directory;       /* the same on all ranks */
    owner_directory directory;
} id_lookup;

static void release_directory(owner_directory *directory) {
    barge_free(directory->ids);
    barge_free(directory->owners);
    barge_free(directory->index.entries);
}

void barge_id_lookup_destroy(id_lookup *lookup) {
    if (!lookup) return;
    barge_free(lookup->slot_index.entries);
    release_directory(&lookup->directory);
    barge_free(lookup);
}

static bool build_index(barge_context *context, const uint64_t *ids, uint32_t count, barge_hash_index *index) {
    index->shape = barge_hash_shape_for(count);
    index->entries = barge_allocate_zeroed(context, barge_hash_capacity(index->shape), sizeof *index->entries);
    if (!index->entries) return false;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (uint32_t place = 0; place < count; place++) barge_hash_index_add64_atomic(*index, ids[place], place);
    return true;
}

static uint32_t place_of(barge_hash_index index, const uint64_t *ids, uint64_t id) {
    const uint32_t entry = *barge_hash_index_find64(index, ids, 1, id);
    return entry == 0 ? BARGE_NOWHERE : entry - 1;
}

static bool index_slots(const barge_graph *graph, id_lookup *lookup) {
    const uint64_t *ids = graph->ids;
    uint64_t lowest = UINT64_MAX, highest = 0;
#pragma omp parallel for num_threads(barge_team(graph->context, graph->slots)) reduction(min                           \
                                                                                         : lowest)                     \
    reduction(max                                                                                                      \
              : highest)
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        lowest = barge_min(lowest, ids[slot]);
        highest = barge_max(highest, ids[slot]);
    }
    if ((highest - lowest) / DENSE_SPAN >= graph->slots)
        return build_index(graph->context, ids, graph->slots, &lookup->slot_index);
    uint32_t *entries = barge_allocate_zeroed(graph->context, highest - lowest + 1, sizeof *entries);
    if (!entries) return false;
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (uint32_t slot = 0; slot < graph->slots; slot++) entries[ids[slot] - lowest] = slot + 1;
    lookup->slot_index.entries = entries;
    lookup->lowest_id = lowest;
    lookup->span = highest - lowest + 1;
    return true;
}

static inline uint32_t slot_of(const barge_graph *graph, uint64_t id) {
    const id_lookup *lookup = graph->id_lookup;
    if (lookup->span > 0) {
        const uint32_t entry =
            id - lookup->lowest_id < lookup->span ? lookup->slot_index.entries[id - lookup->lowest_id] : 0;
        return entry == 0 ? BARGE_NOWHERE : entry - 1;
    }
    if (lookup->has_slot_index) return place_of(lookup->slot_index, graph->ids, id);
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        if (graph->ids[slot] == id) return slot;
    return BARGE_NOWHERE;
}

typedef struct inquiry {
    barge_graph *graph;
    const uint64_t *ids;
    size_t count;
    bool must_exist;
    uint32_t *owners; /* of `ids`, with OWNERS_BY_DIRECTORY */
    route path;       /* to the owners */
    uint32_t *slots;  /* of the ids that this rank was asked about */
} inquiry;

#define SCOPED_INQUIRY __attribute__((cleanup(release_inquiry)))

static void release_inquiry(inquiry *query) {
    barge_free(query->owners);
    barge_free(query->slots);
    barge_route_release(&query->path);
}

/* It takes the hash's low half, since the home's index takes the top bits, which must not all be alike. */
static uint32_t home_of(size_t index, const void *user) {
    const inquiry *query = user;
    return (uint32_t)barge_mix(query->ids[index]) % (uint32_t)barge_ranks(query->graph->context);
}

static barge_status build_directory(barge_graph *graph) {
    barge_context *context = graph->context;
    const inquiry own_ids = {.graph = graph, .ids = graph->ids};
    SCOPED_ROUTE route path = barge_route_plan(context, graph->slots, home_of, &own_ids);
    void *ids = NULL;
    BARGE_TRY(barge_route_ask(&path, graph->ids, sizeof *graph->ids, &ids));

    __attribute__((cleanup(release_directory))) owner_directory made = {.ids = ids};
    made.owners = barge_allocate(context, path.asked, sizeof *made.owners);
    build_index(context, made.ids, (uint32_t)path.asked, &made.index);
    BARGE_TRY(barge_agree(context, "barge_graph_locate"));
    uint32_t *owner = made.owners;
    for (uint32_t rank = 0; rank < (uint32_t)barge_ranks(context); rank++)
        for (uint64_t i = 0; i < path.asked_counts[rank]; i++) *owner++ = rank;

    graph->id_lookup->directory = made;
    graph->id_lookup->has_directory = true;
    memset(&made, 0, sizeof made);
    return BARGE_OK;
}

/* An id that nobody owns is left to its home, which will not find it. */
static barge_status ask_directory(inquiry *query) {
    barge_graph *graph = query->graph;
    barge_context *context = graph->context;
    if (!graph->id_lookup->has_directory) BARGE_TRY(build_directory(graph));
    query->owners = barge_allocate(context, query->count, sizeof *query->owners);
    SCOPED_ROUTE route path = barge_route_plan(context, query->count, home_of, query);
    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(barge_route_ask(&path, query->ids, sizeof *query->ids, &received));

    const uint64_t *asked = received;
    const owner_directory *directory = &graph->id_lookup->directory;
    BARGE_SCOPED uint32_t *answers = barge_allocate(context, path.asked, sizeof *answers);
    if (answers) {
#pragma omp parallel for schedule(static) num_threads(barge_team(context, path.asked))
        for (size_t i = 0; i < path.asked; i++) {
            const uint32_t place = place_of(directory->index, directory->ids, asked[i]);
            answers[i] = place == BARGE_NOWHERE ? (uint32_t)barge_rank(context) : directory->owners[place];
        }
    }
    return barge_route_answer(&path, answers, sizeof *answers, query->owners);
}

static uint32_t owner_of(size_t index, const void *user) {
    const inquiry *query = user;
    const barge_graph *graph = query->graph;
    if (graph->owners == OWNERS_BY_DIRECTORY) return query->owners[index];
    return barge_range_owner(graph->first_ids, (uint32_t)barge_ranks(graph->context), query->ids[index]);
}

static void find_slots(inquiry *query, const uint64_t *asked) {
    const barge_graph *graph = query->graph;
    barge_context *context = graph->context;
    id_lookup *lookup = graph->id_lookup;
    const size_t count = query->path.asked;
    query->slots = barge_allocate(context, count, sizeof *query->slots);
    lookup->questions += count;
    if (!lookup->has_slot_index && lookup->questions > SCANNED_QUESTIONS)
        lookup->has_slot_index = index_slots(graph, lookup);
    if (barge_failed(context)) return;
    size_t first_unknown = count;
#pragma omp parallel for schedule(static) reduction(min : first_unknown) num_threads(barge_team(context, count))
    for (size_t i = 0; i < count; i++) {
        query->slots[i] = slot_of(graph, asked[i]);
        if (query->slots[i] == BARGE_NOWHERE) first_unknown = barge_min(first_unknown, i);
    }
    if (query->must_exist && first_unknown < count)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "vertex %llu is not in the graph",
                   (unsigned long long)asked[first_unknown]);
}

/* On success `slots` is filled, unless this rank has recorded a failure for the answer to return. */
static barge_status ask_owners(inquiry *query, bool has_place, const char *call) {
    barge_graph *graph = query->graph;
    barge_context *context = graph->context;
    if (!has_place || (query->count > 0 && !query->ids))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: the ids or the place for the answers are null", call);
    if (!graph->id_lookup) graph->id_lookup = barge_allocate_zeroed(context, 1, sizeof *graph->id_lookup);
    BARGE_TRY(barge_agree(context, call));
    if (graph->owners == OWNERS_BY_DIRECTORY) BARGE_TRY(ask_directory(query));
    query->path = barge_route_plan(context, query->count, owner_of, query);
    BARGE_SCOPED void *asked = NULL;
    BARGE_TRY(barge_route_ask(&query->path, query->ids, sizeof *query->ids, &asked));
    find_slots(query, asked);
    return BARGE_OK;
}

static barge_status locate(barge_graph *graph, const uint64_t *ids, size_t count, barge_address *addresses,
                           bool must_exist) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    SCOPED_INQUIRY inquiry query = {.graph = graph, .ids = ids, .count = count, .must_exist = must_exist};
    BARGE_TRY(ask_owners(&query, count == 0 || addresses, "barge_graph_locate"));
    const uint32_t rank = (uint32_t)barge_rank(graph->context);
    BARGE_SCOPED barge_address *answers = barge_allocate(graph->context, query.path.asked, sizeof *answers);
    if (!barge_failed(graph->context)) {
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, query.path.asked))
        for (size_t i = 0; i < query.path.asked; i++) {
            const uint32_t slot = query.slots[i];
            answers[i] = (barge_address){.rank = slot == BARGE_NOWHERE ? BARGE_NOWHERE : rank, .slot = slot};
        }
    }
    return barge_route_answer(&query.path, answers, sizeof *answers, addresses);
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
    SCOPED_INQUIRY inquiry query = {.graph = graph, .ids = ids, .count = count, .must_exist = true};
    BARGE_TRY(ask_owners(&query, count == 0 || found, __func__));
    BARGE_SCOPED char *answers = barge_allocate(graph->context, query.path.asked, size);
    if (values && !barge_failed(graph->context))
        for (size_t i = 0; i < query.path.asked; i++)
            memcpy(answers + i * size, (const char *)values + query.slots[i] * size, size);
    return barge_route_answer(&query.path, answers, size, found);
}

static barge_text caption_of(const barge_graph *graph, uint32_t slot, bool may_use_label) {
    if (may_use_label && graph->summary.labelled && graph->labels.items[slot].size > 0)
        return graph->labels.items[slot];
    return graph->summary.named ? graph->names.items[slot] : (barge_text){0};
}

barge_status barge_graph_captions(barge_graph *graph, const uint64_t *ids, size_t count, bool labels,
                                  barge_text_list *texts) {
    if (texts) *texts = (barge_text_list){0};
    if (!graph) return BARGE_ERROR_ARGUMENT;
    SCOPED_INQUIRY inquiry query = {.graph = graph, .ids = ids, .count = count, .must_exist = true};
    BARGE_TRY(ask_owners(&query, texts != NULL, __func__));
    BARGE_SCOPED barge_text *answers = barge_allocate(graph->context, query.path.asked, sizeof *answers);
    if (!barge_failed(graph->context)) {
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, query.path.asked))
        for (size_t i = 0; i < query.path.asked; i++) answers[i] = caption_of(graph, query.slots[i], labels);
    }
    return barge_route_answer_texts(&query.path, answers, texts);
}
