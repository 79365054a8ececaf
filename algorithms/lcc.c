/* Local clustering coefficients, by listing triangles in order of degree (Schank and Wagner, 2005).
 *
 * Each triangle is found once, from its corner with the fewest neighbours. A vertex lists only its neighbours that have
 * more, so even a hub's list is short. The list goes to the owners of its members, which intersect it with their own.
 * Each corner is credited with the directed edges between the other two. */
#include <barge/algorithms.h>

#include "layout/layout.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/exchange.h>

enum {
    TIE_BITS = 12, /* of a vertex's place in the order, for a hash that settles most ties without the ids */
    MOST_DEGREE = (1 << (32 - TIE_BITS)) - 1,
    EDGE_BITS = 2,         /* for the one or two directed edges between neighbours */
    FILTER_BITS = 1 << 21, /* at most, for each thread, whatever the size of the graph */
    SPARSENESS = 2         /* of the members' hash table, since nearly every probe should hit at once */
};

/* A vertex's busier neighbours. They start where its neighbourhood does, in `targets` and `edges`. */
typedef struct busier_list {
    uint64_t first;
    uint32_t count;
    uint32_t neighbors; /* busier or not, but for the vertex itself */
} busier_list;

/* A member of the list at hand. */
typedef struct member {
    uint32_t target;
    uint32_t edges; /* between it and the list's vertex */
    uint64_t credit;
} member;

/* One thread's memory. */
typedef struct scratch {
    _Alignas(64) uint64_t *is_member; /* a filter: a bit for each target number, modulo FILTER_BITS */
    member *members;
    uint32_t *index_entries; /* of a hash table of the members */
    uint32_t *hits;
    uint32_t *last_sent; /* per rank: a slot plus 1 */
} scratch;

typedef struct triangles {
    barge_context *context;
    barge_adjacency around;
    uint32_t slots;
    uint64_t longest; /* list, on any rank */
    busier_list *lists;
    uint32_t *targets;
    uint8_t *edges;
    _Atomic uint64_t *credits; /* per target number: the edges among its neighbours that this rank has found */
    scratch *scratches;        /* per thread */
} triangles;

static void release(triangles *work) {
    for (int worker = 0; work->scratches && worker < barge_threads(work->context); worker++) {
        const scratch *room = &work->scratches[worker];
        barge_free(room->is_member);
        barge_free(room->members);
        barge_free(room->index_entries);
        barge_free(room->hits);
        barge_free(room->last_sent);
    }
    barge_free(work->scratches);
    barge_free(work->lists);
    barge_free(work->targets);
    barge_free(work->edges);
    barge_free((void *)work->credits);
}

static inline uint8_t edges_of(uint8_t directions) { return directions == (BARGE_OUTWARD | BARGE_INWARD) ? 2 : 1; }

/* Every neighbour is written, and only a busier one is kept, which needs no branch. */
static busier_list list_busier(const triangles *work, const uint32_t *order, uint32_t slot) {
    const barge_adjacency *around = &work->around;
    const uint64_t end = around->starts[slot + 1];
    busier_list list = {.first = around->starts[slot]};
    for (uint64_t edge = list.first; edge < end; edge++) {
        const uint32_t target = around->targets[edge];
        work->targets[list.first + list.count] = target;
        work->edges[list.first + list.count] = edges_of(around->directions[edge]);
        const bool is_tie = order[target] == order[slot];
        list.count +=
            is_tie ? barge_target_neighbor(around, target).id > around->ids[slot] : order[target] > order[slot];
        list.neighbors += target != slot;
    }
    return list;
}

/* Vertices are ordered by degree, then by a hash, and then by id. */
static barge_status make_lists(triangles *work) {
    const barge_adjacency *around = &work->around;
    BARGE_SCOPED uint32_t *order = barge_allocate(work->context, around->target_count, sizeof *order);
    BARGE_TRY(barge_agree(work->context, "barge_lcc"));
#pragma omp parallel for schedule(static) num_threads(barge_team(work->context, work->slots))
    for (uint32_t slot = 0; slot < work->slots; slot++) {
        const uint64_t degree = barge_min(around->starts[slot + 1] - around->starts[slot], MOST_DEGREE);
        order[slot] = (uint32_t)(degree << TIE_BITS | barge_mix(around->ids[slot]) >> (64 - TIE_BITS));
    }
    BARGE_TRY(barge_ghosts_fetch(around, order, sizeof *order));

    uint64_t longest = 0;
#pragma omp parallel for schedule(dynamic, 1024) reduction(max                                                         \
                                                           : longest)                                                  \
    num_threads(barge_team(work->context, around->starts[work->slots]))
    for (uint32_t slot = 0; slot < work->slots; slot++) {
        work->lists[slot] = list_busier(work, order, slot);
        longest = barge_max(longest, work->lists[slot].count);
    }
    work->longest = longest;
    return barge_reduce(work->context, &work->longest, 1, BARGE_UINT64, BARGE_MAX);
}

static inline uint32_t *entry_of(barge_hash_index index, const member *members, uint32_t target) {
    return barge_hash_index_find32(index, &members->target, sizeof(member) / sizeof(uint32_t), target);
}

/* Finds the triangles of the list's vertex with `second`, one of its members, and a third that is on both their lists.
 * Credits those two, and returns the credit of the list's vertex. */
static inline uint64_t close_triangles(const triangles *work, const scratch *room, barge_hash_index index,
                                       member *second) {
    const busier_list list = work->lists[second->target];
    const uint32_t *restrict targets = work->targets + list.first;
    const uint64_t *restrict is_member = room->is_member;
    uint32_t *restrict hits = room->hits;
    size_t found = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        hits[found] = i;
        found += barge_bits_test(is_member, targets[i] % FILTER_BITS);
    }
    uint64_t first_credit = 0;
    uint64_t second_credit = 0;
    for (size_t i = 0; i < found; i++) {
        const uint32_t entry = *entry_of(index, room->members, targets[hits[i]]);
        if (entry == 0) continue; /* it only shares a member's bit */
        member *third = &room->members[entry - 1];
        first_credit += work->edges[list.first + hits[i]];
        second_credit += third->edges;
        third->credit += second->edges;
    }
    second->credit += second_credit;
    return first_credit;
}

/* Intersects the list of `vertex`, which is in the room's `members`, with those of its members on this rank. */
BARGE_VECTORIZED static void intersect(const triangles *work, const scratch *room, uint32_t vertex, size_t count) {
    member *members = room->members;
    const barge_hash_index index = barge_hash_index_clear(room->index_entries, SPARSENESS * count);
    for (uint32_t i = 0; i < count; i++) {
        if (members[i].target < work->slots) __builtin_prefetch(&work->lists[members[i].target]);
        barge_bits_set(room->is_member, members[i].target % FILTER_BITS);
        *entry_of(index, members, members[i].target) = i + 1;
    }
    for (size_t i = 0; i < count; i++)
        if (members[i].target < work->slots) __builtin_prefetch(work->targets + work->lists[members[i].target].first);

    uint64_t credit = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].target < work->slots) credit += close_triangles(work, room, index, &members[i]);
    if (credit > 0) work->credits[vertex] += credit;
    for (size_t i = 0; i < count; i++) {
        barge_bits_clear(room->is_member, members[i].target % FILTER_BITS);
        if (members[i].credit > 0) work->credits[members[i].target] += members[i].credit;
    }
}

/* A member on its way to another rank. */
typedef struct sent_member {
    uint32_t rank_and_edges;
    uint32_t slot;
} sent_member;

static inline sent_member pack_member(const triangles *work, uint32_t target, uint32_t edges) {
    const barge_address address = barge_target_neighbor(&work->around, target).address;
    return (sent_member){.rank_and_edges = address.rank << EDGE_BITS | edges, .slot = address.slot};
}

/* Its target is BARGE_NOWHERE if this rank does not know it. */
static inline member unpack_member(const triangles *work, sent_member sent) {
    const barge_address address = {.rank = sent.rank_and_edges >> EDGE_BITS, .slot = sent.slot};
    return (member){.target = barge_target_at(&work->around, address),
                    .edges = sent.rank_and_edges % (1U << EDGE_BITS)};
}

/* A record has the list's vertex, and then its members. */
static barge_status send_list(const triangles *work, barge_outbox *outbox, uint32_t slot, uint32_t rank) {
    const busier_list list = work->lists[slot];
    const size_t bytes = ((size_t)list.count + 1) * sizeof(sent_member);
    void *record = NULL;
    BARGE_TRY(barge_send_in_place(outbox, (barge_address){.rank = rank}, bytes, &record));
    sent_member *sent = record;
    sent[0] = pack_member(work, slot, 0);
    for (uint32_t i = 0; i < list.count; i++)
        sent[i + 1] = pack_member(work, work->targets[list.first + i], work->edges[list.first + i]);
    return BARGE_OK;
}

/* Intersects a slot's list here, and sends it once to each other rank that owns a member. */
static barge_status offer_list(barge_outbox *outbox, uint64_t item, void *user) {
    const triangles *work = user;
    const scratch *room = &work->scratches[outbox->worker];
    const uint32_t slot = (uint32_t)item;
    const busier_list list = work->lists[slot];
    if (list.count < 2) return BARGE_OK;
    const uint32_t *targets = work->targets + list.first;
    for (uint32_t i = 0; i < list.count; i++)
        room->members[i] = (member){.target = targets[i], .edges = work->edges[list.first + i]};
    intersect(work, room, slot, list.count);

    for (uint32_t i = 0; i < list.count; i++) {
        if (targets[i] < work->slots) continue;
        const uint32_t rank = barge_target_neighbor(&work->around, targets[i]).address.rank;
        if (room->last_sent[rank] == slot + 1) continue;
        room->last_sent[rank] = slot + 1;
        BARGE_TRY(send_list(work, outbox, slot, rank));
    }
    return BARGE_OK;
}

/* A member that this rank does not know is no neighbour of any of its vertices, so it is left out. */
static barge_status take_lists(barge_batch batch, void *user) {
    const triangles *work = user;
    const scratch *room = &work->scratches[batch.worker];
    barge_record record;
    while (barge_batch_next(&batch, &record)) {
        const sent_member *sent = record.data;
        size_t count = 0;
        for (size_t i = 1; i < record.size / sizeof *sent; i++) {
            room->members[count] = unpack_member(work, sent[i]);
            count += room->members[count].target != BARGE_NOWHERE;
        }
        intersect(work, room, unpack_member(work, sent[0]).target, count);
    }
    return BARGE_OK;
}

static barge_status send_credit(barge_outbox *outbox, uint64_t ghost, void *user) {
    const triangles *work = user;
    const uint32_t target = work->around.first_ghost + (uint32_t)ghost;
    const uint64_t credit = work->credits[target];
    if (credit == 0) return BARGE_OK;
    return barge_send(outbox, barge_target_neighbor(&work->around, target).address, &credit, sizeof credit);
}

static barge_status take_credits(barge_batch batch, void *user) {
    const triangles *work = user;
    barge_record record;
    while (barge_batch_next(&batch, &record)) work->credits[record.slot] += *(const uint64_t *)record.data;
    return BARGE_OK;
}

static barge_status count_triangles(triangles *work) {
    barge_context *context = work->context;
    const size_t targets = work->around.target_count;
    const size_t most_members = work->longest + 1;
    for (int worker = 0; worker < barge_threads(context); worker++)
        work->scratches[worker] = (scratch){
            .is_member =
                barge_allocate_zeroed(context, barge_bits_words(barge_min(targets, FILTER_BITS)), sizeof(uint64_t)),
            .members = barge_allocate(context, most_members, sizeof(member)),
            .index_entries =
                barge_allocate(context, barge_hash_index_entries(SPARSENESS * most_members), sizeof(uint32_t)),
            .hits = barge_allocate(context, most_members, sizeof(uint32_t)),
            .last_sent = barge_allocate_zeroed(context, (size_t)barge_ranks(context), sizeof(uint32_t))};

    const barge_mailbox_spec lists = {.record_size = BARGE_VARIABLE_SIZE, .handler = take_lists, .user = work};
    BARGE_TRY(barge_post(context, &lists, work->slots, offer_list));
    const barge_mailbox_spec credits = {
        .record_size = sizeof(uint64_t), .by_slot = true, .slots = work->slots, .handler = take_credits, .user = work};
    return barge_post(context, &credits, targets - work->around.first_ghost, send_credit);
}

barge_status barge_lcc(barge_graph *graph, double *coefficients) {
    barge_adjacency around;
    BARGE_TRY(barge_graph_neighborhoods(graph, &around));
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    if (!coefficients && slots > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `coefficients` is null", __func__);
    __attribute__((cleanup(release)))
    triangles work = {.context = context,
                      .around = around,
                      .slots = slots,
                      .lists = barge_allocate(context, slots, sizeof(busier_list)),
                      .targets = barge_allocate(context, around.starts[slots], sizeof(uint32_t)),
                      .edges = barge_allocate(context, around.starts[slots], sizeof(uint8_t)),
                      .credits = barge_allocate_zeroed(context, around.target_count, sizeof(uint64_t)),
                      .scratches = barge_allocate_zeroed(context, (size_t)barge_threads(context), sizeof(scratch))};
    barge_progress(context, "solving", -1);
    BARGE_TRY(make_lists(&work));
    BARGE_TRY(count_triangles(&work));
    if (!coefficients) return BARGE_OK;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, slots))
    for (uint32_t slot = 0; slot < slots; slot++) {
        const double k = work.lists[slot].neighbors;
        coefficients[slot] = k < 2 ? 0 : (double)work.credits[slot] / (k * (k - 1));
    }
    return BARGE_OK;
}
