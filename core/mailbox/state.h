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
    uint64_t capacity;
    uint32_t unused; /* once it is sealed; that is less than the largest segment, unless one record fills it */
    uint32_t rank;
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
    size_t segment_bytes; /* the capacity of the first segments for each rank */

    mailbox_buffer packed, inbox, bucketed;
    uint64_t *send_starts, *receive_bytes; /* per rank */
    barge_transfer sends, receives;
    uint64_t route_facts[ROUTE_FACTS];

    /* Slots are delivered in `ranges` ranges of 2^range_shift each; a single range needs no bucketing. */
    size_t ranges;
    unsigned range_shift;
    size_t *part_starts;     /* workers + 1 */
    uint64_t *range_cursors; /* workers x ranges */
    uint64_t *range_starts;  /* ranges + 1 */

    barge_status status; /* agreed in a round, and kept until the flush */
    bool is_agreed;      /* the round under way; `status` may change while threads still have to ask */
    bool producing, delivering, anyone_sending;
    atomic_bool round_wanted;
};

/* Grows `buffer` to at least `bytes`, losing its contents. */
bool barge_mailbox_reserve(barge_mailbox *mailbox, mailbox_buffer *buffer, size_t bytes);

/* Closes the segment that `sender` has open for `rank`, if any. */
void barge_mailbox_seal(mailbox_sender *sender, uint32_t rank);

/* The stages of a round. Those that return its bytes so far, as a measure of the next one's work, are for the context's
 * own thread. The others are for every thread of a team, which may have any size up to `workers`. */
uint64_t barge_mailbox_open_round(barge_mailbox *mailbox, bool more_to_send);
void barge_mailbox_pack(barge_mailbox *mailbox);
uint64_t barge_mailbox_announce(barge_mailbox *mailbox);
void barge_mailbox_finish_round(barge_mailbox *mailbox);

/* Likewise for every thread of a team. */
void barge_mailbox_deliver(barge_mailbox *mailbox, const char *records, size_t bytes);

#endif
