/* A halo is an all-to-all exchange whose counts and addresses were exchanged once, in advance. */
#include <barge/halo.h>

#include "halo_relay.h"

#include <barge/memory.h>

struct barge_halo {
    barge_transfer transfer;
    halo_plan plan;
    halo_relay *relay; /* null if all messages go direct */
};

static barge_halo *allocate_halo(barge_context *context) {
    /* Tags of its own, for direct and for relayed messages, keep two exchanges that overlap apart. */
    const int tag = TAG_FIRST_HALO + 2 * context->comm->halos_made;
    context->comm->halos_made = (context->comm->halos_made + 1) % (HALO_TAGS / 2);
    barge_halo *halo = barge_allocate_zeroed(context, 1, sizeof *halo);
    if (!halo) return NULL;
    barge_transfer_init(&halo->transfer, context, tag);
    halo->plan.send_starts = barge_allocate(context, (size_t)context->ranks + 1, sizeof(uint64_t));
    halo->plan.receive_starts = barge_allocate(context, (size_t)context->ranks + 1, sizeof(uint64_t));
    return halo;
}

/* The values will take the route that their slots take. */
static barge_status exchange_slots(barge_context *context, barge_halo *halo, const uint64_t *counts,
                                   const uint32_t *slots) {
    halo_plan *plan = &halo->plan;
    uint64_t facts[ROUTE_FACTS] = {0};
    void *received = NULL;
    BARGE_TRY(barge_exchange_items(context, slots, counts, sizeof *slots, SMALL_HALO_BYTES, facts, &received,
                                   plan->receive_starts));
    plan->slots = received;
    barge_starts_from_counts(context, counts, plan->send_starts);
    barge_starts_from_counts(context, plan->receive_starts, plan->receive_starts);
    if (context->comm->grid.small_bytes == 0) return BARGE_OK;
    halo->relay =
        barge_halo_relay_create(context, plan, facts[LONGEST_SMALL_MESSAGE] / sizeof *slots, halo->transfer.tag + 1);
    return barge_agree(context, "barge_halo_create");
}

barge_status barge_halo_create(barge_context *context, const uint64_t *counts, const uint32_t *slots,
                               barge_halo **created) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (created) *created = NULL;
    if (!counts || !created) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a required argument is null", __func__);
    barge_halo *halo = allocate_halo(context);
    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK && halo) status = exchange_slots(context, halo, counts, slots);
    if (status == BARGE_OK && created)
        *created = halo;
    else
        barge_halo_destroy(halo);
    return status;
}

void barge_halo_destroy(barge_halo *halo) {
    if (!halo) return;
    barge_halo_relay_destroy(halo->relay);
    barge_transfer_release(&halo->transfer);
    barge_free(halo->plan.send_starts);
    barge_free(halo->plan.receive_starts);
    barge_free(halo->plan.slots);
    barge_free(halo);
}

barge_halo_arrivals barge_halo_incoming(const barge_halo *halo) {
    return (barge_halo_arrivals){.starts = halo->plan.receive_starts, .slots = halo->plan.slots};
}

barge_halo_lists barge_halo_incoming_lists(const barge_halo *halo) {
    return (barge_halo_lists){
        .count = (size_t)halo->transfer.context->ranks, .starts = halo->plan.receive_starts, .slots = halo->plan.slots};
}

barge_halo_lists barge_halo_combined_lists(const barge_halo *halo, size_t size) {
    return barge_halo_relay_takes(halo->relay, size) ? barge_halo_relay_combined(halo->relay)
                                                     : barge_halo_incoming_lists(halo);
}

const uint64_t *barge_halo_outgoing(const barge_halo *halo) { return halo->plan.send_starts; }

static void begin(barge_halo *halo, halo_trip trip) {
    const halo_plan *plan = &halo->plan;
    if (barge_halo_relay_takes(halo->relay, trip.size))
        barge_halo_relay_begin(halo->relay, trip, &halo->transfer);
    else if (trip.goes_back)
        barge_transfer_exchange(&halo->transfer, trip.send, plan->receive_starts, trip.receive, plan->send_starts,
                                trip.size);
    else
        barge_transfer_exchange(&halo->transfer, trip.send, plan->send_starts, trip.receive, plan->receive_starts,
                                trip.size);
}

void barge_halo_begin(barge_halo *halo, const void *send, void *receive, size_t size) {
    begin(halo, (halo_trip){.send = send, .receive = receive, .size = size});
}

void barge_halo_begin_back(barge_halo *halo, const void *send, void *receive, size_t size) {
    begin(halo, (halo_trip){.send = send, .receive = receive, .size = size, .goes_back = true});
}

void barge_halo_begin_combining(barge_halo *halo, const void *send, void *receive, size_t size, barge_merge_fn *merge) {
    begin(halo, (halo_trip){.send = send, .receive = receive, .size = size, .merge = merge});
}

static bool is_complete(barge_halo *halo) {
    const bool has_relayed = barge_halo_relay_poll(halo->relay);
    return barge_transfer_poll(&halo->transfer) && has_relayed;
}

void barge_halo_advance(barge_halo *halo) { is_complete(halo); }

static bool is_over(void *state) {
    barge_halo *halo = state;
    return is_complete(halo) || barge_must_abandon(halo->transfer.context);
}

barge_status barge_halo_end(barge_halo *halo) {
    barge_context *context = halo->transfer.context;
    BARGE_TRY(barge_wait_until(context, is_over, halo));
    if (!barge_must_abandon(context)) return BARGE_OK;
    barge_halo_relay_abandon(halo->relay);
    barge_transfer_abandon(&halo->transfer);
    return BARGE_OK;
}
