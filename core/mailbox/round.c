/* One round of a mailbox: pack, exchange, deliver. A whole team runs it; only its master talks to other ranks. */
#include "state.h"

#include <barge/detail/numbers.h>

/* Gives each sender its places in `packed`, and leaves the bytes for each rank in `counts`. */
static void plan_packing(barge_mailbox *mailbox, uint64_t *counts) {
    const uint32_t ranks = (uint32_t)mailbox->context->ranks;
    uint64_t total = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        mailbox->send_starts[rank] = total;
        for (mailbox_sender *sender = mailbox->senders; sender < mailbox->senders + mailbox->workers; sender++) {
            barge_mailbox_seal(sender, rank);
            const uint64_t bytes = sender->bytes_for[rank];
            sender->bytes_for[rank] = total;
            total += bytes;
        }
        counts[rank] = total - mailbox->send_starts[rank];
    }
    mailbox->send_starts[ranks] = total;
}

static void reserve_for(barge_mailbox *mailbox, mailbox_buffer *buffer, uint64_t bytes) {
    if (bytes > 0) barge_mailbox_reserve(mailbox, buffer, barge_max(bytes, mailbox->share_bytes));
}

/* Agrees on the sizes, and that every rank has the memory, so that nothing can stop the round afterwards. */
static barge_status negotiate(barge_mailbox *mailbox, bool more_to_send) {
    barge_context *context = mailbox->context;
    uint64_t *counts = context->comm->rank_scratch[2];
    plan_packing(mailbox, counts);
    uint64_t sending = more_to_send;
    BARGE_TRY(barge_agree_and_fold(context, mailbox->call, &sending, barge_fold_number(BARGE_MAX)));
    BARGE_TRY(barge_transfer_counts(&mailbox->receives, counts, mailbox->receive_bytes));
    mailbox->anyone_sending = sending;

    uint64_t longest = 0;
    for (int rank = 0; rank < context->ranks; rank++)
        if (rank != context->rank) longest = barge_max(longest, mailbox->receive_bytes[rank]);
    reserve_for(mailbox, &mailbox->packed, mailbox->send_starts[context->ranks]);
    reserve_for(mailbox, &mailbox->inbox, longest);
    if (mailbox->ranges > 1) reserve_for(mailbox, &mailbox->bucketed, barge_max(longest, counts[context->rank]));
    return barge_agree(context, mailbox->call);
}

/* Empties a sender; after a failure its records are dropped. */
static void pack(barge_mailbox *mailbox, mailbox_sender *sender) {
    for (size_t offset = 0; mailbox->status == BARGE_OK && offset < sender->arena_used;) {
        const mailbox_segment *segment = (const mailbox_segment *)(sender->arena.bytes + offset);
        memcpy(mailbox->packed.bytes + sender->bytes_for[segment->rank], segment + 1, segment->used);
        sender->bytes_for[segment->rank] += segment->used;
        offset += sizeof *segment + segment->capacity;
    }
    sender->arena_used = 0;
    memset(sender->bytes_for, 0, sender->outbox.ranks * sizeof *sender->bytes_for);
}

static void post_sends(barge_mailbox *mailbox) {
    const barge_context *context = mailbox->context;
    for (int step = 1; step < context->ranks; step++) {
        const int to = (context->rank + step) % context->ranks;
        const uint64_t start = mailbox->send_starts[to], bytes = mailbox->send_starts[to + 1] - start;
        if (bytes > 0) barge_transfer_send(&mailbox->sends, to, mailbox->packed.bytes + start, bytes);
    }
}

/* Takes the next peers, from `*step` ranks back, whose records fit the inbox together; returns their bytes. However
 * many ranks send to this one, it receives no more at a time than its own budget allows. */
static size_t next_group(barge_mailbox *mailbox, int *step, bool post) {
    const barge_context *context = mailbox->context;
    size_t total = 0;
    for (; *step < context->ranks; ++*step) {
        const int from = (context->rank + context->ranks - *step) % context->ranks;
        const uint64_t bytes = mailbox->receive_bytes[from];
        if (total > 0 && total + bytes > mailbox->share_bytes) break;
        if (post && bytes > 0) barge_transfer_receive(&mailbox->receives, from, mailbox->inbox.bytes + total, bytes);
        total += bytes;
    }
    return total;
}

static bool group_received(void *state) {
    barge_mailbox *mailbox = state;
    barge_transfer_poll(&mailbox->sends);
    return barge_transfer_poll(&mailbox->receives);
}

static void exchange_and_deliver(barge_mailbox *mailbox) {
    barge_context *context = mailbox->context;
    bool is_master = false;
#pragma omp master
    is_master = true;
    if (is_master) post_sends(mailbox);
    int step = 1;
    size_t bytes = next_group(mailbox, &step, is_master);
    const uint64_t *own = &mailbox->send_starts[context->rank];
    if (own[1] > own[0]) barge_mailbox_deliver(mailbox, mailbox->packed.bytes + own[0], own[1] - own[0]);
    for (; bytes > 0; bytes = next_group(mailbox, &step, is_master)) {
        if (is_master) mailbox->status = barge_wait_until(context, group_received, mailbox);
#pragma omp barrier
        barge_mailbox_deliver(mailbox, mailbox->inbox.bytes, bytes);
    }
    if (is_master) mailbox->status = barge_transfer_wait(&mailbox->sends);
}

uint64_t barge_mailbox_plan_round(barge_mailbox *mailbox, bool more_to_send) {
    mailbox->status = negotiate(mailbox, more_to_send);
    mailbox->delivering = true;
    if (mailbox->status != BARGE_OK) return 0;
    const int ranks = mailbox->context->ranks;
    uint64_t bytes = mailbox->send_starts[ranks];
    for (int rank = 0; rank < ranks; rank++) bytes += mailbox->receive_bytes[rank];
    return bytes;
}

void barge_mailbox_run_round(barge_mailbox *mailbox) {
    const bool agreed = mailbox->status == BARGE_OK;
#pragma omp for schedule(static)
    for (int worker = 0; worker < mailbox->workers; worker++) pack(mailbox, &mailbox->senders[worker]);
    if (agreed) exchange_and_deliver(mailbox);
#pragma omp master
    {
        mailbox->delivering = false;
        atomic_store(&mailbox->round_wanted, false);
    }
#pragma omp barrier
}
