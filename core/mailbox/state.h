/* The state of a mailbox, which its sending side, its rounds and its delivery share. */
#ifndef BARGE_MAILBOX_STATE_H
#define BARGE_MAILBOX_STATE_H

#include "comm/comm.h"
#include "mailbox.h"

typedef struct mailbox_buffer {
    char *bytes;
    size_t capacity;
} mailbox_buffer;

/* Heads a run of records for one rank in a sender's arena. Segments are handed out on demand, so that traffic to a
 * single rank can use the whole arena. */
typedef struct mailbox_segment {
    uint64_t capacity, used;
    uint64_t rank;
} mailbox_segment;

typedef struct mailbox_sender {
    _Alignas(64) barge_outbox outbox; /* first, so that an outbox leads to its sender */
    barge_mailbox *mailbox;
    mailbox_buffer arena;
    size_t arena_used;
    mailbox_segment **open_segments; /* per rank */
    uint64_t *bytes_for;             /* per rank; during a round, where they go in `packed` */
} mailbox_sender;

struct barge_mailbox {
    barge_context *context;
    barge_mailbox_spec spec;
    barge_framing framing;
    char call[64];
    int workers;
    mailbox_sender *senders;
    size_t share_bytes;   /* a quarter of the budget: for the arenas together, and for each buffer below */
    size_t segment_bytes; /* the usual capacity of a segment */

    mailbox_buffer packed, inbox, bucketed;
    uint64_t *send_starts, *receive_bytes; /* per rank */
    barge_transfer sends, receives;

    /* Slots are delivered in `ranges` ranges of 2^range_shift each; a single range needs no bucketing. */
    size_t ranges;
    unsigned range_shift;
    size_t *part_starts;     /* workers + 1 */
    uint64_t *range_cursors; /* workers x ranges */

    barge_status status; /* agreed in a round, and kept until the flush */
    bool producing, delivering, anyone_sending;
    atomic_bool round_wanted;
};

/* Grows `buffer` to at least `bytes`, losing its contents. */
bool barge_mailbox_reserve(barge_mailbox *mailbox, mailbox_buffer *buffer, size_t bytes);

/* Closes the segment that `sender` has open for `rank`, if any. */
void barge_mailbox_seal(mailbox_sender *sender, uint32_t rank);

/* Opens a round, on the context's own thread. Returns the bytes that this rank will send and receive in it. */
uint64_t barge_mailbox_plan_round(barge_mailbox *mailbox, bool more_to_send);

/* These two are called by every thread of a team, which may have any size up to `workers`. */
void barge_mailbox_run_round(barge_mailbox *mailbox);
void barge_mailbox_deliver(barge_mailbox *mailbox, const char *records, size_t bytes);

#endif
