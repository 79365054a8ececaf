/** \file
 * A mailbox serves irregular traffic: records are batched per rank, exchanged in rounds within a fixed budget, and
 * given to a handler on the receiver, each exactly once.
 *
 * A rank whose buffer fills starts a round, which the others join when theirs fill or when they flush. So between the
 * first send and barge_flush a rank makes no other collective call. Handlers run during any round, hence inside
 * barge_send as well as barge_flush. For given rank and thread counts, the order of delivery is always the same. */
#ifndef BARGE_MAILBOX_H
#define BARGE_MAILBOX_H

#include <barge/context.h>
#include <barge/detail/outbox.h>

#include <string.h>

typedef struct barge_mailbox barge_mailbox;

typedef struct barge_address {
    uint32_t rank;
    uint32_t slot; /**< 0 for a mailbox that is not `by_slot` */
} barge_address;

/** A received record. `data` lasts until the handler returns, and is aligned for any type of that size, up to 8. */
typedef struct barge_record {
    uint32_t slot;
    size_t size;
    const void *data;
} barge_record;

#define BARGE_VARIABLE_SIZE SIZE_MAX

/** Records for one call of the handler; read them with barge_batch_next. Fixed-size records that are not `by_slot`
 * are simply an array from `next` to `end`. */
typedef struct barge_batch {
    const char *next;
    const char *end;
    int worker; /**< below barge_threads, and distinct among the handlers running at one time */
    barge_framing framing;
} barge_batch;

/** Runs on several threads at once. It must not send or call a collective. Any status but BARGE_OK fails the flush on
 * all ranks; return barge_fail(...) to give the message. */
typedef barge_status barge_handler_fn(barge_batch batch, void *user);

typedef struct barge_mailbox_spec {
    size_t record_size; /**< the same on all ranks; may be 0, or BARGE_VARIABLE_SIZE for any size below 4 GiB */
    /** Records go to one of `slots` slots on the receiver. Handlers that run at one time never share a slot, so they
     * need no locks for per-slot data. */
    bool by_slot;
    uint32_t slots;
    /** All of this rank's buffers together; default 8 to 64 MiB, growing with ranks and threads, or 4 KiB for each
     * pair of a rank and a thread if that is more. A record that is too large for them enlarges them until the flush.
     */
    size_t budget_bytes;
    barge_handler_fn *handler;
    void *user;
} barge_mailbox_spec;

/** One thread's sending end. Only `worker`, which is below barge_threads, is public. */
typedef struct barge_outbox {
    int worker;
    uint32_t ranks;
    barge_lane *lanes;
    barge_framing framing;
} barge_outbox;

/** Sends the records of one item. It runs on several threads at once; failure is as for a handler. */
typedef barge_status barge_producer_fn(barge_outbox *outbox, uint64_t item, void *user);

/** Collective. The caller owns the result. Errors: ARGUMENT, MEMORY. Cost: O(ranks x threads) and the budget. */
BARGE_API barge_status barge_mailbox_create(barge_context *context, const barge_mailbox_spec *spec,
                                            barge_mailbox **created);

/** Local. Records that were not flushed are dropped. Null is ignored. */
BARGE_API void barge_mailbox_destroy(barge_mailbox *mailbox);

/** Local. The outbox of the context's own thread; the mailbox owns it. */
BARGE_API barge_outbox *barge_mailbox_outbox(barge_mailbox *mailbox);

/** Calls `producer` for items 0 to `count` - 1 on all threads, joining rounds as buffers fill. Ranks may call it any
 * number of times. Its errors are those of barge_send, and the flush is due all the same. */
BARGE_API barge_status barge_mailbox_produce(barge_mailbox *mailbox, uint64_t count, barge_producer_fn *producer,
                                             void *user);

/** Collective. When it returns BARGE_OK, every record that any rank sent has been handled. The mailbox can then be
 * used again, also after a failure. Errors: any from a send, a producer or a handler. */
BARGE_API barge_status barge_flush(barge_mailbox *mailbox);

/** Collective. Creates a mailbox, produces, flushes and destroys it. The producer gets the spec's `user`. */
BARGE_API barge_status barge_post(barge_context *context, const barge_mailbox_spec *spec, uint64_t count,
                                  barge_producer_fn *producer);

/** Like barge_send, but points `*record` at `size` bytes in the outbox, to be filled before its next use. */
static inline barge_status barge_send_in_place(barge_outbox *outbox, barge_address to, size_t size, void **record) {
    const barge_framing framing = outbox->framing;
    const bool varies = framing.record_size == BARGE_VARIABLE_SIZE;
    const size_t framed = barge_framed_size(framing, size);
    if (__builtin_expect(to.rank >= outbox->ranks || to.slot >= outbox->lanes[to.rank].slots ||
                             (varies ? size > UINT32_MAX : size != framing.record_size) ||
                             (size_t)(outbox->lanes[to.rank].end - outbox->lanes[to.rank].next) < framed,
                         0)) {
        const barge_status status = barge_outbox_make_room(outbox, to, size);
        if (status != BARGE_OK) return status;
    }
    char *frame = outbox->lanes[to.rank].next;
    const uint32_t short_size = (uint32_t)size;
    outbox->lanes[to.rank].next = frame + framed;
    if (framing.has_slot) memcpy(frame, &to.slot, sizeof to.slot);
    if (varies) memcpy(frame + sizeof to.slot, &short_size, sizeof short_size);
    *record = frame + framing.header_bytes;
    return BARGE_OK;
}

/** Copies a record into the outbox; a few nanoseconds, unless it starts a round. Errors: ARGUMENT for an unknown
 * address or a wrong size, or another rank's failure. The flush returns them too, so checking here only saves time. */
static inline barge_status barge_send(barge_outbox *outbox, barge_address to, const void *record, size_t size) {
    if (size > 0 && !record) return barge_outbox_refuse_null(outbox);
    void *place = NULL;
    const barge_status status = barge_send_in_place(outbox, to, size, &place);
    if (status == BARGE_OK && size > 0) memcpy(place, record, size);
    return status;
}

/** barge_send for `count` records that lie one after another, in a mailbox of fixed size that is not `by_slot`. */
static inline barge_status barge_send_array(barge_outbox *outbox, uint32_t rank, const void *records, size_t count) {
    const size_t size = outbox->framing.record_size;
    const barge_address to = {rank, 0};
    for (const char *next = (const char *)records, *end = next + count * size; next < end;) {
        const barge_status status = barge_send(outbox, to, next, size);
        if (status != BARGE_OK) return status;
        next += size;
        barge_lane *lane = &outbox->lanes[rank];
        const size_t room = outbox->framing.has_slot ? 0 : (size_t)(lane->end - lane->next) / size * size;
        const size_t bytes = (size_t)(end - next) < room ? (size_t)(end - next) : room;
        memcpy(lane->next, next, bytes);
        lane->next += bytes;
        next += bytes;
    }
    return BARGE_OK;
}

/** Takes the next record from a batch, or returns false at its end. */
static inline bool barge_batch_next(barge_batch *batch, barge_record *record) {
    if (batch->next == batch->end) return false;
    record->slot = 0;
    record->size = batch->framing.record_size;
    if (batch->framing.has_slot) memcpy(&record->slot, batch->next, sizeof record->slot);
    if (record->size == BARGE_VARIABLE_SIZE) {
        uint32_t short_size;
        memcpy(&short_size, batch->next + sizeof record->slot, sizeof short_size);
        record->size = short_size;
    }
    record->data = batch->next + batch->framing.header_bytes;
    batch->next += barge_framed_size(batch->framing, record->size);
    return true;
}

#endif
