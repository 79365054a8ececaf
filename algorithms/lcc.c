/* Each triangle is found once, from its corner with the fewest neighbours. A vertex looks only at its neighbours that
 * have more, so even a hub's list is short. The list goes to the owners of its members, which meet it with their own.
 */
#include "layout/layout.h"
#include "runtime/runtime.h"

#include <barge/algorithms.h>

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

typedef struct fan {
    uint64_t first;
    uint32_t count, neighbors; /* those that are busier, and all but the vertex itself */
} fan;

/* A member of a list, with the directed edges between it and the list's vertex. */
typedef struct member {
    uint32_t target, edges;
    uint64_t credit;
} member;

/* One thread's room. */
typedef struct workshop {
    _Alignas(64) uint64_t *is_member; /* a bit per target number */
    member *members;
    uint32_t *places; /* a hash table of members */
    uint32_t *hits;
    uint32_t *last_sent; /* per rank: a slot plus 1 */
} workshop;

typedef struct triangles {
    barge_context *context;
    barge_adjacency around;
    uint32_t slots;
    uint64_t longest; /* list, on any rank */
    fan *fans;
    uint32_t *targets;
    uint8_t *edges;
    _Atomic uint64_t *credits; /* per target number: the edges among its neighbours that this rank has found */
    workshop *workshops;
} triangles;

static inline uint8_t edges_of(uint8_t directions) { return directions == (BARGE_OUTWARD | BARGE_INWARD) ? 2 : 1; }

static fan list_busier(const triangles *work, const uint32_t *order, uint32_t slot) {
    const barge_adjacency *around = &work->around;
    fan list = {.first = around->starts[slot]};
    for (uint64_t edge = list.first, end = around->starts[slot + 1]; edge < end; edge++) {
        const uint32_t target = work->targets[list.first + list.count] = around->targets[edge];
        work->edges[list.first + list.count] = edges_of(around->directions[edge]);
        list.neighbors += target != slot;
        list.count += order[target] != order[slot] ? order[target] > order[slot]
                                                   : barge_target_neighbor(around, target).id > around->ids[slot];
    }
    return list;
}

/* Vertices are ordered by degree, then by a hash, and then by id. */
static barge_status orient(triangles *work) {
    const barge_adjacency *around = &work->around;
    uint32_t *order = barge_allocate(work->context, around->target_count, sizeof *order);
    for (uint32_t slot = 0; order && slot < work->slots; slot++)
        order[slot] = (uint32_t)(barge_min(around->starts[slot + 1] - around->starts[slot], 0xfffff) << 12 |
                                 barge_mix(around->ids[slot]) >> 52);
    const barge_status status = barge_ghosts_fetch(around, order, sizeof *order);
    uint64_t longest = 0;
#pragma omp parallel for schedule(dynamic, 1024) num_threads(barge_team(work->context, around->starts[work->slots]))   \
    reduction(max                                                                                                      \
              : longest)
    for (uint32_t slot = 0; slot < (status == BARGE_OK && order ? work->slots : 0); slot++)
        longest = barge_max(longest, (work->fans[slot] = list_busier(work, order, slot)).count);
    barge_free(order);
    work->longest = longest;
    return status == BARGE_OK ? barge_reduce(work->context, &work->longest, 1, BARGE_UINT64, BARGE_MAX) : status;
}

static inline uint32_t *place_of(const workshop *room, uint32_t target, size_t mask) {
    size_t at = (target * 0x9e3779b97f4a7c15U) >> 32 & mask;
    while (room->places[at] != UINT32_MAX && room->members[room->places[at]].target != target) at = (at + 1) & mask;
    return &room->places[at];
}

/* Finds the triangles of the listed members with `second`, which is one of them. Returns what the list's vertex gains.
 */
static inline uint64_t close_triangles(const triangles *work, const workshop *room, member *second, size_t mask) {
    const fan list = work->fans[second->target];
    const uint32_t *restrict targets = work->targets + list.first;
    const uint64_t *restrict is_member = room->is_member;
    uint32_t *restrict hits = room->hits;
    size_t found = 0;
    for (uint32_t i = 0; i < list.count; i++) {
        hits[found] = i;
        found += is_member[targets[i] / 64] >> targets[i] % 64 & 1;
    }
    uint64_t gain = 0, seconds_gain = 0;
    for (size_t i = 0; i < found; i++) {
        member *third = &room->members[*place_of(room, targets[hits[i]], mask)];
        gain += work->edges[list.first + hits[i]];
        seconds_gain += third->edges;
        third->credit += second->edges;
    }
    second->credit += seconds_gain;
    return gain;
}

BARGE_VECTORIZED static void meet(const triangles *work, const workshop *room, uint32_t vertex, size_t count) {
    const size_t mask = ((size_t)4 << barge_bit_width(count)) - 1;
    member *members = room->members;
    memset(room->places, 0xff, (mask + 1) * sizeof *room->places);
    for (uint32_t i = 0; i < count; i++) {
        if (members[i].target < work->slots) __builtin_prefetch(&work->fans[members[i].target]);
        room->is_member[members[i].target / 64] |= (uint64_t)1 << members[i].target % 64;
        *place_of(room, members[i].target, mask) = i;
    }
    uint64_t gain = 0;
    for (size_t i = 0; i < count; i++)
        if (members[i].target < work->slots) __builtin_prefetch(work->targets + work->fans[members[i].target].first);
    for (size_t i = 0; i < count; i++)
        if (members[i].target < work->slots) gain += close_triangles(work, room, &members[i], mask);
    for (size_t i = 0; i < count; i++) {
        room->is_member[members[i].target / 64] = 0;
        if (members[i].credit > 0) work->credits[members[i].target] += members[i].credit;
    }
    if (gain > 0) work->credits[vertex] += gain;
}

/* A record has the addresses of the list's vertex and members, with their edges in the ranks' two lowest bits. */
static barge_status send_list(const triangles *work, barge_outbox *outbox, uint32_t slot, uint32_t rank) {
    const fan list = work->fans[slot];
    void *record = NULL;
    const barge_status status =
        barge_send_in_place(outbox, (barge_address){rank, 0}, (list.count + 1) * sizeof(barge_address), &record);
    for (uint32_t i = 0; status == BARGE_OK && i <= list.count; i++) {
        const barge_address address =
            barge_target_neighbor(&work->around, i > 0 ? work->targets[list.first + i - 1] : slot).address;
        ((barge_address *)record)[i] =
            (barge_address){address.rank << 2 | (i > 0 ? work->edges[list.first + i - 1] : 0), address.slot};
    }
    return status;
}

static barge_status offer_list(barge_outbox *outbox, uint64_t slot, void *user) {
    const triangles *work = user;
    const workshop *room = &work->workshops[outbox->worker];
    const fan list = work->fans[slot];
    if (list.count < 2) return BARGE_OK;
    for (uint32_t i = 0; i < list.count; i++)
        room->members[i] = (member){work->targets[list.first + i], work->edges[list.first + i], 0};
    meet(work, room, (uint32_t)slot, list.count);
    barge_status status = BARGE_OK;
    for (uint64_t i = list.first; status == BARGE_OK && i < list.first + list.count; i++) {
        if (work->targets[i] < work->slots) continue;
        const uint32_t rank = barge_target_neighbor(&work->around, work->targets[i]).address.rank;
        if (room->last_sent[rank] != slot + 1) status = send_list(work, outbox, (uint32_t)slot, rank);
        room->last_sent[rank] = (uint32_t)slot + 1;
    }
    return status;
}

/* A member that this rank does not know is no neighbour of any of its vertices. */
static barge_status take_lists(barge_batch batch, void *user) {
    const triangles *work = user;
    const workshop *room = &work->workshops[batch.worker];
    for (barge_record record; barge_batch_next(&batch, &record);) {
        const barge_address *given = record.data;
        size_t count = 0;
        for (size_t i = 1; i < record.size / sizeof *given; i++) {
            room->members[count] =
                (member){barge_target_at(&work->around, (barge_address){given[i].rank >> 2, given[i].slot}),
                         given[i].rank & 3, 0};
            count += room->members[count].target != BARGE_NOWHERE;
        }
        meet(work, room, barge_target_at(&work->around, (barge_address){given->rank >> 2, given->slot}), count);
    }
    return BARGE_OK;
}

static barge_status send_credit(barge_outbox *outbox, uint64_t ghost, void *user) {
    const triangles *work = user;
    const uint32_t target = work->around.first_ghost + (uint32_t)ghost;
    const uint64_t credit = work->credits[target];
    return credit > 0 ? barge_send(outbox, barge_target_neighbor(&work->around, target).address, &credit, sizeof credit)
                      : BARGE_OK;
}

static barge_status take_credits(barge_batch batch, void *user) {
    for (barge_record record; barge_batch_next(&batch, &record);)
        ((triangles *)user)->credits[record.slot] += *(const uint64_t *)record.data;
    return BARGE_OK;
}

static barge_status count_triangles(triangles *work) {
    barge_context *context = work->context;
    for (int worker = 0; worker < barge_threads(context); worker++)
        work->workshops[worker] =
            (workshop){barge_allocate_zeroed(context, work->around.target_count / 64 + 1, sizeof(uint64_t)),
                       barge_allocate(context, work->longest + 1, sizeof(member)),
                       barge_allocate(context, 8 * (work->longest + 1), sizeof(uint32_t)),
                       barge_allocate(context, work->longest + 1, sizeof(uint32_t)),
                       barge_allocate_zeroed(context, (size_t)barge_ranks(context), sizeof(uint32_t))};
    const barge_mailbox_spec lists = {.record_size = BARGE_VARIABLE_SIZE, .handler = take_lists, .user = work};
    const barge_mailbox_spec credits = {sizeof(uint64_t), true, work->slots, 0, take_credits, work};
    barge_status status = barge_post(context, &lists, work->slots, offer_list);
    if (status == BARGE_OK)
        status = barge_post(context, &credits, work->around.target_count - work->around.first_ghost, send_credit);
    for (const workshop *room = work->workshops; room < work->workshops + barge_threads(context); room++) {
        void *arrays[] = {room->is_member, room->members, room->places, room->hits, room->last_sent};
        for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    }
    return status;
}

barge_status barge_lcc(barge_graph *graph, double *coefficients) {
    barge_adjacency around;
    barge_status status = barge_graph_neighborhoods(graph, &around);
    if (status != BARGE_OK) return status;
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    if (!coefficients && slots > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `coefficients` is null", __func__);
    triangles work = {context,
                      around,
                      slots,
                      0,
                      barge_allocate(context, slots, sizeof(fan)),
                      barge_allocate(context, around.starts[slots], sizeof(uint32_t)),
                      barge_allocate(context, around.starts[slots], 1),
                      barge_allocate_zeroed(context, around.target_count, sizeof(uint64_t)),
                      barge_allocate(context, (size_t)barge_threads(context), sizeof(workshop))};
    barge_progress(context, "solving", -1);
    status = orient(&work);
    if (status == BARGE_OK) status = count_triangles(&work);
    for (uint32_t slot = 0; status == BARGE_OK && coefficients && slot < slots; slot++) {
        const double k = work.fans[slot].neighbors;
        coefficients[slot] = k < 2 ? 0 : (double)work.credits[slot] / (k * (k - 1));
    }
    void *arrays[] = {work.fans, work.targets, work.edges, (void *)work.credits, work.workshops};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    return status;
}
