/* What the calling and the serving side of remote calls share. */
#ifndef BARGE_REMOTE_STATE_H
#define BARGE_REMOTE_STATE_H

#include "dispatch.h"

#include <barge/remote.h>

/* A message of calls or replies is a run of these, each followed by its bytes, padded to 8. */
typedef struct remote_frame {
    uint64_t size;
    uint32_t future;
    uint32_t detail; /* in a call, the hash of the signature; in a reply, whether the bytes are an error message */
    uint64_t name_hash;
} remote_frame;

typedef struct frame_batch {
    char *bytes;
    size_t used, capacity;
} frame_batch;

typedef struct served_procedure {
    const barge_procedure *procedure;
    uint64_t name_hash;
    uint32_t signature_hash;
} served_procedure;

typedef struct future_entry future_entry;

typedef struct remote_calls {
    served_procedure *served;
    size_t served_count;
    void *user;

    frame_batch *queued; /* per rank */
    bool any_queued;
    future_entry *futures;
    uint32_t future_count, future_capacity, first_free; /* the last is an index plus 1 */
} remote_calls;

/* The context's, made on first use; null on failure. */
remote_calls *barge_remote_state(barge_context *context);

enum { FRAME_ALIGNMENT = 8 };

static inline size_t padded_size(size_t size) {
    return (size + FRAME_ALIGNMENT - 1) / FRAME_ALIGNMENT * FRAME_ALIGNMENT;
}

/* Makes room for `more` bytes and their padding; on failure it raises the alarm. */
bool barge_batch_reserve(barge_context *context, frame_batch *batch, size_t more);

/* Sends and empties the batch. */
void barge_batch_send(barge_context *context, frame_batch *batch, int rank, message_kind kind);

/* A batch leaves once it is this long, where the cost of a message no longer matters. */
enum { BATCH_BYTES = 64 << 10 };

#endif
