/* The insides of a mailbox that must be visible for sending and receiving to be inlined. */
#ifndef BARGE_OUTBOX_H
#define BARGE_OUTBOX_H

#include <barge/base.h>

struct barge_address;
struct barge_outbox;

/* How records lie in a buffer. */
typedef struct barge_framing {
    size_t record_size;
    uint32_t header_bytes; /* the slot if there is one, then the size if it varies */
    uint32_t padding_mask;
    bool has_slot;
} barge_framing;

/* Where an outbox writes its next record for one rank. */
typedef struct barge_lane {
    char *next;
    char *end;
    uint32_t slots;
} barge_lane;

/* The slow paths of barge_send. */
BARGE_API barge_status barge_outbox_make_room(struct barge_outbox *outbox, struct barge_address to, size_t size);
BARGE_API barge_status barge_outbox_refuse_null(struct barge_outbox *outbox);

static inline size_t barge_framed_size(barge_framing framing, size_t size) {
    return (framing.header_bytes + size + framing.padding_mask) & ~(size_t)framing.padding_mask;
}

#endif
