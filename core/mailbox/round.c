/* One round of a mailbox: agree, pack, announce, exchange and deliver. Only a team's master talks to other ranks. */
#include "state.h"

#include <barge/detail/numbers.h>

/* Gives each sender its places in `packed`. */
static void plan_packing(barge_mailbox *mailbox) {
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
    }
    mailbox->send_starts[ranks] = total;
}

static void reserve_for(barge_mailbox *mailbox, mailbox_buffer *buffer, uint64_t bytes) {
    if (bytes > 0) barge_mailbox_reserve(mailbox, buffer, barge_max(bytes, mailbox->share_bytes));
}

static outgoing_items packed_items(const barge_mailbox *mailbox) {
    return (outgoing_items){
        .items = mailbox->packed.bytes, .starts = mailbox->send_starts, .size = 1, .small_bytes = SMALL_MESSAGE_BYTES};
}

uint64_t barge_mailbox_open_round(barge_mailbox *mailbox, bool more_to_send) {
    enum { ANYONE_SENDING = ROUTE_FACTS, FACTS };
    barge_context *context = mailbox->context;
    plan_packing(mailbox);
    const uint64_t bytes = mailbox->send_starts[context->ranks];
    reserve_for(mailbox, &mailbox->packed, bytes);
    uint64_t most[FACTS] = {[ANYONE_SENDING] = more_to_send};
    barge_survey_route(context, packed_items(mailbox), most);
    mailbox->status = barge_agree_and_fold(context, mailbox->call, most, barge_fold_numbers(BARGE_MAX, FACTS));
    memcpy(mailbox->route_facts, most, sizeof mailbox->route_facts);
    mailbox->anyone_sending = most[ANYONE_SENDING];
    return bytes;
}

/* Empties a sender; after a failure its records are dropped. */
static void pack_sender(barge_mailbox *mailbox, mailbox_sender *sender) {
    for (size_t offset = 0; mailbox->status == BARGE_OK && offset < sender->arena_used;) {
        const mailbox_segment *segment = (const mailbox_segment *)(sender->arena.bytes + offset);
        const uint64_t used = segment->capacity - segment->unused;
        memcpy(mailbox->packed.bytes + sender->bytes_for[segment->rank], segment + 1, used);
        sender->bytes_for[segment->rank] += used;
        offset += sizeof *segment + segment->capacity;
    }
    sender->arena_used = 0;
    memset(sender->bytes_for, 0, sender->outbox.ranks * sizeof *sender->bytes_for);
}

void barge_mailbox_pack(barge_mailbox *mailbox) {
#pragma omp for schedule(static)
    for (int worker = 0; worker < mailbox->workers; worker++) pack_sender(mailbox, &mailbox->senders[worker]);
}

/* Tells the sizes, and agrees that every rank has the memory, so that nothing can stop the round afterwards. */
static barge_status negotiate(barge_mailbox *mailbox) {
    barge_context *context = mailbox->context;
    BARGE_TRY(barge_announce(context, packed_items(mailbox), mailbox->route_facts, mailbox->receive_bytes));
    uint64_t longest = 0;
    for (int rank = 0; rank < context->ranks; rank++)
        if (rank != context->rank) longest = barge_max(longest, mailbox->receive_bytes[rank]);
    reserve_for(mailbox, &mailbox->inbox, longest);
    if (mailbox->ranges > 1)
        reserve_for(mailbox, &mailbox->bucketed, barge_max(longest, mailbox->receive_bytes[context->rank]));
    return barge_agree(context, mailbox->call);
}

uint64_t barge_mailbox_announce(barge_mailbox *mailbox) {
    if (mailbox->status == BARGE_OK) mailbox->status = negotiate(mailbox);
    mailbox->is_agreed = mailbox->status == BARGE_OK;
    mailbox->delivering = true;
    if (!mailbox->is_agreed) return 0;
    const int ranks = mailbox->context->ranks;
    uint64_t bytes = mailbox->send_starts[ranks];
    for (int rank = 0; rank < ranks; rank++) bytes += mailbox->receive_bytes[rank];
    return bytes;
}

static void post_sends(barge_mailbox *mailbox) {
    const barge_context *context = mailbox->context;
    for (int step = 1; step < context->ranks; step++) {
        const int to = (context->rank + step) % context->ranks;
        const uint64_t start = mailbox->send_starts[to], bytes = mailbox->send_starts[to + 1] - start;
        if (bytes > 0) barge_send_announced(&mailbox->sends, to, mailbox->packed.bytes + start, bytes);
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
        if (post && bytes > 0) barge_receive_announced(&mailbox->receives, from, mailbox->inbox.bytes + total, bytes);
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

void barge_mailbox_finish_round(barge_mailbox *mailbox) {
    if (mailbox->is_agreed) exchange_and_deliver(mailbox);
#pragma omp barrier
#pragma omp master
    {
        mailbox->delivering = false;
        atomic_store(&mailbox->round_wanted, false);
    }
#pragma omp barrier
}
