/* The sending side of a mailbox, and its life cycle. */
#include "state.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <omp.h>
#include <stdio.h>

enum {
    MEBIBYTE = 1 << 20,
    LARGEST_ALIGNMENT = 8,
    RANGES_PER_WORKER = 8, /* so that a few crowded ranges do not hold up a delivery */
    SEGMENTS_PER_RANK = 8, /* in an arena; what is left of the open ones is wasted */
    LARGEST_SEGMENT_BYTES = 64 << 10,
    USEFUL_SEGMENT_BYTES = 128, /* the default budget allows that much, on any number of ranks and threads */
    SHARES = 4,                 /* of the budget: the arenas together, and three buffers */
    RUNS_PER_PRODUCER = 64,     /* items may differ in cost, and many runs even that out */
    LONGEST_RUN = 1024
};

/* A guess at what handlers do: some dozens of operations for a short record. */
enum { WORK_PER_BYTE = 8 };

static barge_framing choose_framing(const barge_mailbox_spec *spec) {
    const size_t size = spec->record_size;
    if (size == BARGE_VARIABLE_SIZE)
        return (barge_framing){.record_size = size,
                               .header_bytes = 2 * sizeof(uint32_t),
                               .padding_mask = LARGEST_ALIGNMENT - 1,
                               .has_slot = true};
    /* Empty records keep their slot even if it is always 0: they have to take up some room. */
    if (!spec->by_slot && size > 0) return (barge_framing){.record_size = size};
    const uint32_t header = size > 0 && size % LARGEST_ALIGNMENT == 0 ? LARGEST_ALIGNMENT : sizeof(uint32_t);
    return (barge_framing){.record_size = size, .header_bytes = header, .padding_mask = header - 1, .has_slot = true};
}

bool barge_mailbox_reserve(barge_mailbox *mailbox, mailbox_buffer *buffer, size_t bytes) {
    if (buffer->bytes && buffer->capacity >= bytes) return true;
    barge_free(buffer->bytes);
    buffer->bytes = barge_allocate(mailbox->context, bytes, 1);
    buffer->capacity = buffer->bytes ? bytes : 0;
    return buffer->bytes != NULL;
}

static size_t arena_bytes(const barge_mailbox *mailbox) { return mailbox->share_bytes / (size_t)mailbox->workers; }

static void set_up_sender(barge_mailbox *mailbox, int worker, const uint64_t *slots_by_rank) {
    barge_context *context = mailbox->context;
    const size_t ranks = (size_t)context->ranks;
    barge_lane *lanes = barge_allocate_zeroed(context, ranks, sizeof *lanes);
    for (size_t rank = 0; lanes && rank < ranks; rank++) lanes[rank].slots = (uint32_t)slots_by_rank[rank];
    mailbox->senders[worker] = (mailbox_sender){
        .outbox = {.worker = worker, .ranks = (uint32_t)ranks, .lanes = lanes, .framing = mailbox->framing},
        .mailbox = mailbox,
        .open_segments = barge_allocate_zeroed(context, ranks, sizeof(mailbox_segment *)),
        .bytes_for = barge_allocate_zeroed(context, ranks, sizeof(uint64_t))};
}

/* The large buffers are allocated on first use, so a small job never pays for them. */
static barge_mailbox *allocate_mailbox(barge_context *context, const barge_mailbox_spec *spec, size_t budget,
                                       const uint64_t *slots_by_rank) {
    const int number = ++context->mailboxes_made;
    barge_mailbox *mailbox = barge_allocate_zeroed(context, 1, sizeof *mailbox);
    if (!mailbox) return NULL;
    const size_t ranks = (size_t)context->ranks, workers = (size_t)barge_threads(context);
    mailbox->context = context;
    mailbox->spec = *spec;
    mailbox->framing = choose_framing(spec);
    snprintf(mailbox->call, sizeof mailbox->call, "barge_send or barge_flush of mailbox %d", number);
    mailbox->workers = (int)workers;
    mailbox->share_bytes = budget / SHARES;
    mailbox->segment_bytes = barge_min(arena_bytes(mailbox) / (SEGMENTS_PER_RANK * ranks), LARGEST_SEGMENT_BYTES);
    mailbox->ranges = spec->by_slot && workers > 1 ? RANGES_PER_WORKER * workers : 1;
    mailbox->range_shift = barge_bit_width(spec->slots / mailbox->ranges);
    mailbox->send_starts = barge_allocate(context, ranks + 1, sizeof(uint64_t));
    mailbox->receive_bytes = barge_allocate(context, ranks, sizeof(uint64_t));
    mailbox->part_starts = barge_allocate(context, workers + 1, sizeof(size_t));
    mailbox->range_cursors = barge_allocate(context, workers * mailbox->ranges, sizeof(uint64_t));
    mailbox->range_starts = barge_allocate(context, mailbox->ranges + 1, sizeof(uint64_t));
    barge_transfer_init(&mailbox->sends, context, TAG_MAILBOX);
    barge_transfer_init(&mailbox->receives, context, TAG_MAILBOX);
    mailbox->senders = barge_allocate_zeroed(context, workers, sizeof *mailbox->senders);
    for (int worker = 0; mailbox->senders && worker < mailbox->workers; worker++)
        set_up_sender(mailbox, worker, slots_by_rank);
    return mailbox;
}

/* Small enough to stay in cache on a few ranks, large enough for long messages on many. */
static uint64_t default_budget(const barge_context *context) {
    const uint64_t ranks = (uint64_t)context->ranks, threads = (uint64_t)barge_threads(context);
    const uint64_t for_segments = SHARES * threads * ranks * SEGMENTS_PER_RANK * USEFUL_SEGMENT_BYTES;
    return barge_max(barge_clamp(ranks + threads, 4, 32) * 2 * MEBIBYTE, for_segments);
}

barge_status barge_mailbox_create(barge_context *context, const barge_mailbox_spec *spec, barge_mailbox **created) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (created) *created = NULL;
    if (!spec || !spec->handler || !created ||
        (spec->record_size > UINT32_MAX && spec->record_size != BARGE_VARIABLE_SIZE)) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s needs a spec with a handler and records below 4 GiB", __func__);
        return barge_agree(context, __func__);
    }
    uint64_t budget = spec->budget_bytes ? spec->budget_bytes : default_budget(context);
    BARGE_TRY(barge_agree_and_fold(context, __func__, &budget, barge_fold_numbers(BARGE_MIN, 1)));
    BARGE_TRY(barge_agree_and_share(context, __func__, spec->by_slot ? spec->slots : 1));

    barge_mailbox *mailbox = allocate_mailbox(context, spec, budget, context->comm->rank_scratch[0]);
    char call[96];
    snprintf(call, sizeof call, "%s for records of size %lld%s", __func__, (long long)spec->record_size,
             spec->by_slot ? ", by slot" : "");
    const barge_status status = barge_agree(context, call);
    if (status == BARGE_OK)
        *created = mailbox;
    else
        barge_mailbox_destroy(mailbox);
    return status;
}

static void release_if_over(mailbox_buffer *buffer, size_t bytes) {
    if (buffer->capacity <= bytes) return;
    barge_free(buffer->bytes);
    *buffer = (mailbox_buffer){0};
}

/* Frees the buffers that are larger than `share_bytes` allows. */
static void trim_buffers(barge_mailbox *mailbox) {
    for (int worker = 0; mailbox->senders && worker < mailbox->workers; worker++)
        release_if_over(&mailbox->senders[worker].arena, arena_bytes(mailbox));
    release_if_over(&mailbox->packed, mailbox->share_bytes);
    release_if_over(&mailbox->inbox, mailbox->share_bytes);
    release_if_over(&mailbox->bucketed, mailbox->share_bytes);
}

void barge_mailbox_destroy(barge_mailbox *mailbox) {
    if (!mailbox) return;
    mailbox->share_bytes = 0;
    trim_buffers(mailbox);
    for (int worker = 0; mailbox->senders && worker < mailbox->workers; worker++) {
        barge_free(mailbox->senders[worker].outbox.lanes);
        barge_free(mailbox->senders[worker].open_segments);
        barge_free(mailbox->senders[worker].bytes_for);
    }
    barge_transfer_release(&mailbox->sends);
    barge_transfer_release(&mailbox->receives);
    barge_free(mailbox->senders);
    barge_free(mailbox->send_starts);
    barge_free(mailbox->receive_bytes);
    barge_free(mailbox->part_starts);
    barge_free(mailbox->range_cursors);
    barge_free(mailbox->range_starts);
    barge_free(mailbox);
}

barge_outbox *barge_mailbox_outbox(barge_mailbox *mailbox) { return &mailbox->senders[0].outbox; }

void barge_mailbox_seal(mailbox_sender *sender, uint32_t rank) {
    mailbox_segment *segment = sender->open_segments[rank];
    if (!segment) return;
    barge_lane *lane = &sender->outbox.lanes[rank];
    BARGE_ASSERT(lane->next <= lane->end && lane->end - lane->next <= LARGEST_SEGMENT_BYTES);
    segment->unused = (uint32_t)(lane->end - lane->next);
    sender->bytes_for[rank] += segment->capacity - segment->unused;
    sender->open_segments[rank] = NULL;
    lane->next = NULL;
    lane->end = NULL;
}

/* All threads of a producing team come here, those with a full arena and those that have finished. */
static bool meet_for_round(barge_mailbox *mailbox) {
#pragma omp barrier
    if (!atomic_load(&mailbox->round_wanted)) return false;
#pragma omp master
    barge_mailbox_open_round(mailbox, true);
#pragma omp barrier
    barge_mailbox_pack(mailbox);
#pragma omp master
    barge_mailbox_announce(mailbox);
#pragma omp barrier
    barge_mailbox_finish_round(mailbox);
    return true;
}

static void run_round(barge_mailbox *mailbox, bool more_to_send) {
    if (mailbox->producing) {
        atomic_store(&mailbox->round_wanted, true);
        meet_for_round(mailbox);
        return;
    }
    // NOLINTBEGIN(clang-analyzer-deadcode.DeadStores): the pragmas read them
    const uint64_t packed_bytes = barge_mailbox_open_round(mailbox, more_to_send);
#pragma omp parallel num_threads(barge_team(mailbox->context, packed_bytes))
    barge_mailbox_pack(mailbox);
    const uint64_t work = WORK_PER_BYTE * barge_mailbox_announce(mailbox);
#pragma omp parallel num_threads(barge_team(mailbox->context, work))
    barge_mailbox_finish_round(mailbox);
    // NOLINTEND(clang-analyzer-deadcode.DeadStores)
}

static barge_status check_send(const barge_mailbox *mailbox, const barge_outbox *outbox, barge_address to,
                               size_t size) {
    barge_context *context = mailbox->context;
    const size_t fixed_size = mailbox->framing.record_size;
    if (mailbox->delivering) return barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_send: a handler must not send");
    if (to.rank >= outbox->ranks || to.slot >= outbox->lanes[to.rank].slots)
        return barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_send on rank %d: there is no slot %u on rank %u",
                          context->rank, to.slot, to.rank);
    if (fixed_size == BARGE_VARIABLE_SIZE ? size > UINT32_MAX : size != fixed_size)
        return barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_send: this mailbox takes no records of %zu bytes",
                          size);
    return mailbox->status;
}

barge_status barge_outbox_refuse_null(barge_outbox *outbox) {
    return barge_fail(((mailbox_sender *)outbox)->mailbox->context, BARGE_ERROR_ARGUMENT,
                      "barge_send: the record is null");
}

/* An arena that many ranks share has to start them with short segments. Those grow with what a rank has been sent in
 * the round, so that headers and unused room stay a small part of the arena, however the records are spread. */
static size_t next_segment_bytes(const mailbox_sender *sender, uint32_t rank) {
    const barge_mailbox *mailbox = sender->mailbox;
    const size_t largest = barge_min(arena_bytes(mailbox) / SEGMENTS_PER_RANK, LARGEST_SEGMENT_BYTES);
    return barge_clamp(sender->bytes_for[rank] / 2, mailbox->segment_bytes, largest);
}

barge_status barge_outbox_make_room(barge_outbox *outbox, barge_address to, size_t size) {
    mailbox_sender *sender = (mailbox_sender *)outbox;
    barge_mailbox *mailbox = sender->mailbox;
    BARGE_TRY(check_send(mailbox, outbox, to, size));
    barge_mailbox_seal(sender, to.rank);

    const size_t wanted = barge_max(barge_framed_size(mailbox->framing, size), next_segment_bytes(sender, to.rank));
    const size_t capacity = barge_divide_up(wanted, LARGEST_ALIGNMENT) * LARGEST_ALIGNMENT;
    const size_t needed = sizeof(mailbox_segment) + capacity;
    if (sender->arena_used > 0 && sender->arena_used + needed > arena_bytes(mailbox)) run_round(mailbox, true);
    if (mailbox->status != BARGE_OK) return mailbox->status;
    if (!barge_mailbox_reserve(mailbox, &sender->arena, barge_max(needed, arena_bytes(mailbox))))
        return BARGE_ERROR_MEMORY;

    BARGE_ASSERT(sender->arena_used + needed <= sender->arena.capacity);
    mailbox_segment *segment = (mailbox_segment *)(sender->arena.bytes + sender->arena_used);
    *segment = (mailbox_segment){.capacity = capacity, .rank = to.rank};
    sender->arena_used += needed;
    sender->open_segments[to.rank] = segment;
    outbox->lanes[to.rank].next = (char *)(segment + 1);
    outbox->lanes[to.rank].end = (char *)(segment + 1) + capacity;
    return BARGE_OK;
}

/* Items are dealt out in fixed runs, not on demand, so that the order of delivery does not depend on timing. */
static void produce_share(barge_mailbox *mailbox, uint64_t count, barge_producer_fn *producer, void *user) {
    barge_context *context = mailbox->context;
    const uint64_t team = (uint64_t)omp_get_num_threads(), worker = (uint64_t)omp_get_thread_num();
    const uint64_t run = barge_clamp(count / (RUNS_PER_PRODUCER * team), 1, LONGEST_RUN);
    barge_outbox *outbox = &mailbox->senders[worker].outbox;
    for (uint64_t first = worker * run; first < count; first += team * run) {
        if (mailbox->status != BARGE_OK || barge_failed(context)) return;
        for (uint64_t item = first, end = barge_min(first + run, count); item < end; item++) {
            const barge_status status = producer(outbox, item, user);
            if (status == BARGE_OK) continue;
            if (mailbox->status == BARGE_OK) barge_fail(context, status, "a producer failed on rank %d", context->rank);
            return;
        }
    }
}

barge_status barge_mailbox_produce(barge_mailbox *mailbox, uint64_t count, barge_producer_fn *producer, void *user) {
    if (!mailbox) return BARGE_ERROR_ARGUMENT;
    if (!producer || mailbox->producing || mailbox->delivering)
        return barge_fail(mailbox->context, BARGE_ERROR_ARGUMENT, "%s needs a producer, and cannot be nested",
                          __func__);
    mailbox->producing = true;
    /* The order of delivery follows from the team, so this one must not follow the machine's load. */
#pragma omp parallel num_threads(count > 1 ? barge_full_team(mailbox->context) : 1)
    {
        produce_share(mailbox, count, producer, user);
        while (meet_for_round(mailbox)) continue;
    }
    mailbox->producing = false;
    return mailbox->status != BARGE_OK ? mailbox->status : mailbox->context->pending.status;
}

barge_status barge_flush(barge_mailbox *mailbox) {
    if (!mailbox) return BARGE_ERROR_ARGUMENT;
    if (mailbox->producing || mailbox->delivering)
        return barge_fail(mailbox->context, BARGE_ERROR_ARGUMENT, "barge_flush: called by a producer or a handler");
    mailbox->anyone_sending = true;
    while (mailbox->status == BARGE_OK && mailbox->anyone_sending) run_round(mailbox, false);
    /* The handlers of the last round may have failed. */
    const barge_status status =
        mailbox->status != BARGE_OK ? mailbox->status : barge_agree(mailbox->context, mailbox->call);
    mailbox->status = BARGE_OK;
    trim_buffers(mailbox);
    return status;
}

barge_status barge_post(barge_context *context, const barge_mailbox_spec *spec, uint64_t count,
                        barge_producer_fn *producer) {
    barge_mailbox *mailbox = NULL;
    BARGE_TRY(barge_mailbox_create(context, spec, &mailbox));
    barge_mailbox_produce(mailbox, count, producer, spec->user);
    const barge_status status = barge_flush(mailbox);
    barge_mailbox_destroy(mailbox);
    return status;
}
