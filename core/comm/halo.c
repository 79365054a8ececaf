/* A halo is an all-to-all exchange whose counts and addresses were exchanged once, in advance. */
#include <barge/halo.h>

#include "comm.h"

#include <barge/memory.h>

struct barge_halo {
    barge_transfer transfer;
    uint64_t *send_starts, *receive_starts;
    uint32_t *slots;
};

static barge_halo *allocate_halo(barge_context *context) {
    /* Its own tag keeps two exchanges that overlap apart. */
    const int tag = TAG_FIRST_HALO + context->comm->halos_made;
    context->comm->halos_made = (context->comm->halos_made + 1) % HALO_TAGS;
    barge_halo *halo = barge_allocate_zeroed(context, 1, sizeof *halo);
    if (!halo) return NULL;
    barge_transfer_init(&halo->transfer, context, tag);
    halo->send_starts = barge_allocate(context, (size_t)context->ranks + 1, sizeof(uint64_t));
    halo->receive_starts = barge_allocate(context, (size_t)context->ranks + 1, sizeof(uint64_t));
    return halo;
}

static barge_status exchange_slots(barge_context *context, barge_halo *halo, const uint64_t *counts,
                                   const uint32_t *slots) {
    void *received = NULL;
    BARGE_TRY(barge_alltoallv(context, slots, counts, sizeof *slots, &received, halo->receive_starts));
    halo->slots = received;
    barge_starts_from_counts(context, counts, halo->send_starts);
    barge_starts_from_counts(context, halo->receive_starts, halo->receive_starts);
    return BARGE_OK;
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
    barge_transfer_release(&halo->transfer);
    barge_free(halo->send_starts);
    barge_free(halo->receive_starts);
    barge_free(halo->slots);
    barge_free(halo);
}

barge_halo_arrivals barge_halo_incoming(const barge_halo *halo) {
    return (barge_halo_arrivals){.starts = halo->receive_starts, .slots = halo->slots};
}

const uint64_t *barge_halo_outgoing(const barge_halo *halo) { return halo->send_starts; }

void barge_halo_begin(barge_halo *halo, const void *send, void *receive, size_t size) {
    barge_transfer_exchange(&halo->transfer, send, halo->send_starts, receive, halo->receive_starts, size);
}

void barge_halo_begin_back(barge_halo *halo, const void *send, void *receive, size_t size) {
    barge_transfer_exchange(&halo->transfer, send, halo->receive_starts, receive, halo->send_starts, size);
}

void barge_halo_advance(barge_halo *halo) { barge_transfer_poll(&halo->transfer); }

barge_status barge_halo_end(barge_halo *halo) { return barge_transfer_wait(&halo->transfer); }
