/* Point-to-point byte transfers: the only code that knows MPI's counts are int, and the only place that waits. */
#ifndef BARGE_TRANSFER_H
#define BARGE_TRANSFER_H

#include <barge/context.h>

enum { TAG_REDUCE, TAG_EXCHANGE, TAG_MAILBOX, TAG_ASYNC, TAG_HEARTBEAT, TAG_FIRST_HALO, HALO_TAGS = 30000 };

/* Bytes on their way to or from one peer, one message at a time. */
typedef struct transfer_stream {
    char *next;
    uint64_t remaining;
    int peer;
    bool sending;
} transfer_stream;

/* Streams that are waited for together: at most one to and one from each rank. It needs no memory once it has been
 * set up, so nothing can fail between an agreement and the end of the transfer. */
typedef struct barge_transfer {
    barge_context *context;
    int tag;
    int count;
    transfer_stream *streams;
    MPI_Request *requests;
    int *completed; /* scratch */
} barge_transfer;

void barge_transfer_init(barge_transfer *transfer, barge_context *context, int tag);
void barge_transfer_release(barge_transfer *transfer);

/* Both sides must give the same size, except that the receiver of one message, within the context's limit, may have
 * room for more. Nothing is sent for zero bytes. */
void barge_transfer_send(barge_transfer *transfer, int peer, const void *data, uint64_t bytes);
void barge_transfer_receive(barge_transfer *transfer, int peer, void *data, uint64_t bytes);

/* Starts a personalised exchange; `starts` has one entry per rank and one more, in items of `size` bytes. */
void barge_transfer_exchange(barge_transfer *transfer, const void *send, const uint64_t *send_starts, void *receive,
                             const uint64_t *receive_starts, size_t size);

/* Sends one number to each rank and waits for one from each, in log(ranks) messages. The arrays must differ. */
barge_status barge_transfer_counts(barge_transfer *transfer, const uint64_t *send, uint64_t *receive);

/* Advances all streams; true once they are complete or the context is broken. */
bool barge_transfer_poll(barge_transfer *transfer);
barge_status barge_transfer_wait(barge_transfer *transfer);

/* Gives up streams whose peers may never come. What was to be sent must stay in place until the next agreement. */
void barge_transfer_abandon(barge_transfer *transfer);

/* Starts one message, of at most the context's limit, and counts it. */
void barge_post_send(barge_context *context, int peer, int tag, const void *data, size_t bytes, MPI_Request *request);
barge_status barge_wait_for_request(barge_context *context, MPI_Request *request);

/* Polls until `done` says so, moving asynchronous messages meanwhile. */
barge_status barge_wait_until(barge_context *context, bool (*done)(void *state), void *state);

/* Breaks the context unless `code` is MPI_SUCCESS. */
bool barge_mpi_succeeded(barge_context *context, int code);

#endif
