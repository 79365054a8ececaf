/* Values are copied three times on their way: the sender groups them by relay, the relay regroups them by receiver, and
 * the receiver puts them in order of sender. Each regrouping is a list of runs, which serves backwards as well.
 *
 * When relays combine, each sends a receiver one value for each slot that any of its senders names. Both know those
 * slots from the making of the halo, so they never travel again. */
#include "halo_relay.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <stdlib.h>
#include <string.h>

enum {
    SMALL_COUNT = SMALL_HALO_BYTES / sizeof(uint32_t),
    /* The messages of that many doubles are relayed, and so are shorter ones of wider values, up to this width. */
    LONGEST_RELAYED_BYTES = SMALL_COUNT * sizeof(double),
    WIDEST_VALUE = 256
};

/* Marks the first value for its place, which is copied there, while later ones are merged. */
static const uint32_t opens_place = 1U << 31;

typedef struct value_run {
    uint64_t from, to, count;
} value_run;

typedef struct regrouping {
    value_run *runs;
    size_t count;
} regrouping;

/* Where the values for and from each rank start. */
typedef struct hop {
    uint64_t *send_starts, *receive_starts;
} hop;

typedef enum relay_stage { IDLE, FIRST_HOP, SECOND_HOP } relay_stage;

struct halo_relay {
    barge_transfer transfer;
    halo_plan plan;
    size_t widest;
    uint64_t *all_starts; /* holds those of the hops, and `list_starts` */
    hop along_row, along_column, combined_along_column;
    regrouping by_relay, by_receiver, by_sender;
    char *outgoing, *incoming;

    uint32_t *places;       /* for each value that this rank relays: where it goes among the combined ones */
    uint64_t *list_starts;  /* of what arrives combined: direct from each rank, and then from each relay */
    uint32_t *listed_slots; /* likewise */

    halo_trip trip;
    relay_stage stage;
    halo_relay *next_under_way;
};

/* The values from or for a peer that take two hops. */
static uint64_t small_count(const barge_context *context, const uint64_t *starts, int peer) {
    const uint64_t count = starts[peer + 1] - starts[peer];
    return peer != context->rank && count <= SMALL_COUNT ? count : 0;
}

/* Plans one end of the route: the runs from the halo's order to that by relay, and where each relay's values start. */
static regrouping group_by_relay(barge_context *context, const uint64_t *starts, bool sends, uint64_t *relay_starts) {
    const rank_grid *grid = &context->comm->grid;
    const int rank = context->rank;
    const regrouping made = {.runs = barge_allocate(context, (size_t)grid->ranks, sizeof(value_run)),
                             .count = (size_t)grid->ranks};
    if (!made.runs) return made;
    for (int peer = 0; peer < grid->ranks; peer++) {
        const int relay = sends ? barge_relay_between(grid, rank, peer) : barge_relay_between(grid, peer, rank);
        const uint64_t count = small_count(context, starts, peer);
        made.runs[peer] = (value_run){.from = starts[peer], .to = relay_starts[relay], .count = count};
        relay_starts[relay] += count;
    }
    barge_starts_from_counts(context, relay_starts, relay_starts);
    for (int peer = 0; peer < grid->ranks; peer++) {
        const int relay = sends ? barge_relay_between(grid, rank, peer) : barge_relay_between(grid, peer, rank);
        made.runs[peer].to += relay_starts[relay];
    }
    return made;
}

static int compare_slots(const void *a, const void *b) {
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Sorts the slots, drops repeats, and returns how many are left. */
static uint64_t keep_distinct(uint32_t *slots, uint64_t count) {
    qsort(slots, count, sizeof *slots, compare_slots);
    uint64_t kept = 0;
    for (uint64_t i = 0; i < count; i++)
        if (kept == 0 || slots[i] != slots[kept - 1]) slots[kept++] = slots[i];
    return kept;
}

/* Plans the relay's part, from the slots that have just passed through it. Leaves those in `places`, as they came. */
static void group_by_receiver(barge_context *context, halo_relay *relay) {
    rank_grid *grid = &context->comm->grid;
    const int first_receiver = context->rank % grid->columns;
    uint64_t *sender_starts = relay->along_row.receive_starts, *receiver_starts = relay->along_column.send_starts;
    size_t runs = 0;
    barge_relayed_rewind(grid);
    for (int to = first_receiver; to < grid->ranks; to += grid->columns) {
        for (int sender = 0; sender < grid->sender_count; sender++, runs++) {
            const parcel_entry entry = barge_relayed_next(grid, sender, to, sizeof(uint32_t));
            sender_starts[grid->senders[sender]] += entry.items ? entry.count : 0;
            receiver_starts[to] += entry.items ? entry.count : 0;
        }
    }
    barge_starts_from_counts(context, sender_starts, sender_starts);
    barge_starts_from_counts(context, receiver_starts, receiver_starts);
    relay->by_receiver.runs = barge_allocate(context, runs, sizeof(value_run));
    relay->places = barge_allocate(context, sender_starts[grid->ranks], sizeof *relay->places);
    if (!relay->by_receiver.runs || !relay->places) return;

    uint64_t *next_of_sender = context->comm->rank_scratch[0];
    memcpy(next_of_sender, sender_starts, (size_t)grid->ranks * sizeof *sender_starts);
    uint64_t regrouped = 0;
    barge_relayed_rewind(grid);
    for (int to = first_receiver; to < grid->ranks; to += grid->columns) {
        for (int sender = 0; sender < grid->sender_count; sender++) {
            const parcel_entry entry = barge_relayed_next(grid, sender, to, sizeof(uint32_t));
            uint64_t *next = &next_of_sender[grid->senders[sender]];
            const value_run run = {.from = *next, .to = regrouped, .count = entry.items ? entry.count : 0};
            if (entry.items) memcpy(relay->places + run.from, entry.items, run.count * sizeof(uint32_t));
            relay->by_receiver.runs[relay->by_receiver.count++] = run;
            *next += run.count;
            regrouped += run.count;
        }
    }
}

/* Turns the slots in `places` into places among the combined values. */
static void place_combined(barge_context *context, halo_relay *relay) {
    const rank_grid *grid = &context->comm->grid;
    const size_t senders = (size_t)grid->sender_count;
    BARGE_SCOPED uint32_t *slots = barge_allocate(context, senders * SMALL_COUNT, sizeof *slots);
    BARGE_SCOPED bool *is_open = barge_allocate(context, senders * SMALL_COUNT, sizeof *is_open);
    if (!slots || !is_open) return;
    uint64_t *starts = relay->combined_along_column.send_starts;
    const value_run *runs = relay->by_receiver.runs;
    uint64_t first_place = 0;
    for (int to = context->rank % grid->columns; to < grid->ranks; to += grid->columns, runs += senders) {
        uint64_t count = 0;
        for (const value_run *run = runs; run < runs + senders; run++)
            for (uint64_t i = 0; i < run->count; i++) slots[count++] = relay->places[run->from + i];
        count = keep_distinct(slots, count);
        memset(is_open, false, count);
        for (const value_run *run = runs; run < runs + senders; run++) {
            for (uint32_t *place = relay->places + run->from; place < relay->places + run->from + run->count; place++) {
                uint64_t index;
                BARGE_BISECT(index, 0, count, slots[index] < *place);
                *place = (uint32_t)(first_place + index) | (is_open[index] ? 0 : opens_place);
                is_open[index] = true;
            }
        }
        starts[to] = count;
        first_place += count;
    }
    BARGE_ASSERT(first_place < opens_place);
    barge_starts_from_counts(context, starts, starts);
}

static void copy_runs(regrouping order, bool is_reversed, const void *from, void *to, size_t size) {
    for (const value_run *run = order.runs; run < order.runs + order.count; run++) {
        if (run->count == 0) continue;
        const uint64_t source = is_reversed ? run->to : run->from, target = is_reversed ? run->from : run->to;
        memcpy((char *)to + target * size, (const char *)from + source * size, run->count * size);
    }
}

/* Lists the slots of what arrives when relays combine. */
static void list_combined(barge_context *context, halo_relay *relay) {
    const int ranks = context->ranks;
    const uint64_t *starts = relay->plan.receive_starts, *relay_starts = relay->along_column.receive_starts;
    uint32_t *listed = barge_allocate(context, starts[ranks], sizeof *listed);
    relay->listed_slots = listed;
    if (!listed) return;
    uint64_t count = 0;
    for (int from = 0; from < ranks; from++) {
        const uint64_t direct = starts[from + 1] - starts[from] - small_count(context, starts, from);
        relay->list_starts[from] = count;
        memcpy(listed + count, relay->plan.slots + starts[from], direct * sizeof *listed);
        count += direct;
    }
    uint32_t *relayed = listed + count;
    copy_runs(relay->by_sender, false, relay->plan.slots, relayed, sizeof *relayed);
    for (int from = 0; from < ranks; from++) {
        uint32_t *slots = relayed + relay_starts[from];
        const uint64_t distinct = keep_distinct(slots, relay_starts[from + 1] - relay_starts[from]);
        relay->list_starts[ranks + from] = count;
        memmove(listed + count, slots, distinct * sizeof *listed);
        count += distinct;
    }
    relay->list_starts[2 * (size_t)ranks] = count;
}

halo_relay *barge_halo_relay_create(barge_context *context, const halo_plan *plan, uint64_t most_values, int tag) {
    enum { STARTS_OF_HOPS = 5, STARTS_OF_LISTS = 2 };
    const size_t ranks = (size_t)context->ranks, entries = ranks + 1;
    halo_relay *relay = barge_allocate_zeroed(context, 1, sizeof *relay);
    if (!relay) return NULL;
    barge_transfer_init(&relay->transfer, context, tag);
    relay->plan = *plan;
    relay->widest = barge_min(LONGEST_RELAYED_BYTES / most_values, WIDEST_VALUE);
    uint64_t *starts = barge_allocate_zeroed(context, (STARTS_OF_HOPS + STARTS_OF_LISTS) * entries, sizeof *starts);
    relay->all_starts = starts;
    if (!starts) return relay;
    relay->along_row = (hop){.send_starts = starts, .receive_starts = starts + entries};
    relay->along_column = (hop){.send_starts = starts + 2 * entries, .receive_starts = starts + 3 * entries};
    relay->list_starts = starts + STARTS_OF_HOPS * entries;
    relay->combined_along_column =
        (hop){.send_starts = starts + 4 * entries, .receive_starts = relay->list_starts + ranks};

    relay->by_relay = group_by_relay(context, plan->send_starts, true, relay->along_row.send_starts);
    relay->by_sender = group_by_relay(context, plan->receive_starts, false, relay->along_column.receive_starts);
    group_by_receiver(context, relay);
    if (barge_failed(context)) return relay;
    place_combined(context, relay);
    list_combined(context, relay);
    const uint64_t at_ends = barge_max(relay->along_row.send_starts[ranks], relay->along_column.receive_starts[ranks]);
    const uint64_t most_held = barge_max(at_ends, relay->along_row.receive_starts[ranks]);
    relay->outgoing = barge_allocate(context, most_held, relay->widest);
    relay->incoming = barge_allocate(context, most_held, relay->widest);
    return relay;
}

static void stop(halo_relay *relay) {
    if (relay->stage == IDLE) return;
    relay->stage = IDLE;
    halo_relay **link = &relay->transfer.context->comm->relays_under_way;
    while (*link != relay) link = &(*link)->next_under_way;
    *link = relay->next_under_way;
}

void barge_halo_relay_destroy(halo_relay *relay) {
    if (!relay) return;
    stop(relay);
    barge_transfer_release(&relay->transfer);
    barge_free(relay->all_starts);
    barge_free(relay->by_relay.runs);
    barge_free(relay->by_receiver.runs);
    barge_free(relay->by_sender.runs);
    barge_free(relay->outgoing);
    barge_free(relay->incoming);
    barge_free(relay->places);
    barge_free(relay->listed_slots);
    barge_free(relay);
}

bool barge_halo_relay_takes(const halo_relay *relay, size_t size) { return relay && size <= relay->widest; }

barge_halo_lists barge_halo_relay_combined(const halo_relay *relay) {
    return (barge_halo_lists){.count = 2 * (size_t)relay->transfer.context->ranks,
                              .starts = relay->list_starts,
                              .slots = relay->listed_slots};
}

static void start_hop(halo_relay *relay, hop forward, void *receive) {
    const bool back = relay->trip.goes_back;
    barge_transfer_exchange(&relay->transfer, relay->outgoing, back ? forward.receive_starts : forward.send_starts,
                            receive, back ? forward.send_starts : forward.receive_starts, relay->trip.size);
}

static void start_direct(const halo_relay *relay, barge_transfer *direct) {
    const barge_context *context = direct->context;
    const halo_trip trip = relay->trip;
    const uint64_t *sent = trip.goes_back ? relay->plan.receive_starts : relay->plan.send_starts;
    const uint64_t *received = trip.goes_back ? relay->plan.send_starts : relay->plan.receive_starts;
    const uint64_t *places = trip.merge ? relay->list_starts : received;
    for (int step = 0; step < context->ranks; step++) {
        const int peer = (context->rank + step) % context->ranks;
        const uint64_t outgoing = (sent[peer + 1] - sent[peer] - small_count(context, sent, peer)) * trip.size;
        const uint64_t incoming =
            (received[peer + 1] - received[peer] - small_count(context, received, peer)) * trip.size;
        const char *from = outgoing > 0 ? (const char *)trip.send + sent[peer] * trip.size : NULL;
        char *to = incoming > 0 ? (char *)trip.receive + places[peer] * trip.size : NULL;
        if (peer != context->rank) {
            barge_transfer_receive(direct, peer, to, incoming);
            barge_transfer_send(direct, peer, from, outgoing);
        } else if (from && to) {
            memcpy(to, from, outgoing);
        }
    }
}

void barge_halo_relay_begin(halo_relay *relay, halo_trip trip, barge_transfer *direct) {
    comm_state *comm = direct->context->comm;
    stop(relay); /* only a broken context leaves it under way */
    relay->trip = trip;
    relay->stage = FIRST_HOP;
    relay->next_under_way = comm->relays_under_way;
    comm->relays_under_way = relay;
    copy_runs(trip.goes_back ? relay->by_sender : relay->by_relay, false, trip.send, relay->outgoing, trip.size);
    start_hop(relay, trip.goes_back ? relay->along_column : relay->along_row, relay->incoming);
    start_direct(relay, direct);
}

/* Each run is from one sender to one receiver, and they are in order of sender, so the same values give the same bits.
 */
static void combine(const halo_relay *relay) {
    const size_t size = relay->trip.size;
    for (size_t i = 0; i < relay->by_receiver.count; i++) {
        const value_run run = relay->by_receiver.runs[i];
        char *values = relay->incoming + run.from * size;
        uint32_t later_places[SMALL_COUNT];
        size_t later = 0;
        for (uint64_t value = 0; value < run.count; value++) {
            const uint32_t place = relay->places[run.from + value];
            if (place & opens_place) {
                memcpy(relay->outgoing + (place & ~opens_place) * size, values + value * size, size);
            } else {
                memmove(values + later * size, values + value * size, size);
                later_places[later++] = place;
            }
        }
        if (later > 0) relay->trip.merge(later_places, values, later, relay->outgoing);
    }
}

static void start_second_hop(halo_relay *relay) {
    const halo_trip trip = relay->trip;
    relay->stage = SECOND_HOP;
    if (trip.merge) {
        combine(relay);
        start_hop(relay, relay->combined_along_column, trip.receive);
    } else {
        copy_runs(relay->by_receiver, trip.goes_back, relay->incoming, relay->outgoing, trip.size);
        start_hop(relay, trip.goes_back ? relay->along_row : relay->along_column, relay->incoming);
    }
}

bool barge_halo_relay_poll(halo_relay *relay) {
    while (relay && relay->stage != IDLE) {
        if (!barge_transfer_poll(&relay->transfer)) return false;
        const halo_trip trip = relay->trip;
        const bool is_lost = relay->transfer.context->broken == BARGE_ERROR_TRANSPORT;
        if (relay->stage == FIRST_HOP && !is_lost) {
            start_second_hop(relay);
            continue;
        }
        if (!trip.merge && !is_lost)
            copy_runs(trip.goes_back ? relay->by_relay : relay->by_sender, true, relay->incoming, trip.receive,
                      trip.size);
        stop(relay);
    }
    return true;
}

void barge_halo_relays_poll(barge_context *context) {
    halo_relay *relay = context->comm->relays_under_way;
    while (relay) {
        halo_relay *next = relay->next_under_way;
        barge_halo_relay_poll(relay);
        relay = next;
    }
}

void barge_halo_relay_abandon(halo_relay *relay) {
    if (!relay) return;
    stop(relay);
    barge_transfer_abandon(&relay->transfer);
}
