#include <barge/halo.h>

#include "comm/comm.h"
#include "runtime/context_internal.h"

#include <barge/memory.h>

struct barge_halo {
    barge_transfer transfer;
    uint64_t *send_starts, *receive_starts;
    uint32_t *slots;
};

barge_status barge_halo_create(barge_context *context, const uint64_t *counts, const uint32_t *slots,
                               barge_halo **created) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (!counts || !created) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a required argument is null", __func__);
    /* Its own tag keeps two exchanges that overlap apart. */
    const int tag = TAG_FIRST_HALO + context->halos_made;
    context->halos_made = (context->halos_made + 1) % HALO_TAGS;
    barge_halo *halo = barge_allocate_zeroed(context, 1, sizeof *halo);
    if (halo) {
        barge_transfer_init(&halo->transfer, context, tag);
        halo->send_starts = barge_allocate(context, (size_t)context->ranks + 1, sizeof(uint64_t));
        halo->receive_starts = barge_allocate(context, (size_t)context->ranks + 1, sizeof(uint64_t));
    }
    void *received = NULL;
    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK && halo)
        status = barge_alltoallv(context, slots, counts, sizeof *slots, &received, halo->receive_starts);
    if (status == BARGE_OK && halo) {
        halo->slots = received;
        barge_starts_from_counts(context, counts, halo->send_starts);
        barge_starts_from_counts(context, halo->receive_starts, halo->receive_starts);
    } else {
        barge_halo_destroy(halo);
        halo = NULL;
    }
    if (created) *created = halo;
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
    return (barge_halo_arrivals){halo->receive_starts, halo->slots};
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
