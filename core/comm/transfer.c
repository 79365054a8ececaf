#include "transfer.h"
#include "runtime/runtime.h"

#include "runtime/context_internal.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

bool barge_mpi_succeeded(barge_context *context, int code) {
    if (code == MPI_SUCCESS) return true;
    char reason[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, reason, &length);
    context->broken = context->error.status = BARGE_ERROR_TRANSPORT;
    snprintf(context->error.message, sizeof context->error.message, "MPI failed on rank %d: %s", context->rank, reason);
    return false;
}

/* Spins for a prompt peer, yields to one that shares this core, and naps through a long wait. */
barge_status barge_wait_until(barge_context *context, bool (*done)(void *state), void *state) {
    const double spin_seconds = 5e-6, yield_seconds = 0.05;
    double started = 0, quiet_since = 0;
    while (!done(state) && context->broken != BARGE_ERROR_TRANSPORT) {
        if (started == 0) started = quiet_since = barge_seconds();
        barge_remote_send_queued(context);
        if (barge_letters_poll(context)) quiet_since = barge_seconds();
        barge_watch_check(context->watch);
        const double waited = barge_seconds() - quiet_since;
        if (waited > yield_seconds)
            nanosleep(&(struct timespec){.tv_nsec = 20000}, NULL);
        else if (waited > spin_seconds)
            sched_yield();
    }
    if (started > 0) context->traffic.waiting_seconds += barge_seconds() - started;
    return context->broken == BARGE_ERROR_TRANSPORT ? BARGE_ERROR_TRANSPORT : BARGE_OK;
}

typedef struct pending_request {
    barge_context *context;
    MPI_Request *request;
} pending_request;

static bool request_done(void *state) {
    const pending_request *pending = state;
    int done = 0;
    return !barge_mpi_succeeded(pending->context, MPI_Test(pending->request, &done, MPI_STATUS_IGNORE)) || done;
}

barge_status barge_wait_for_request(barge_context *context, MPI_Request *request) {
    return barge_wait_until(context, request_done, &(pending_request){context, request});
}

void barge_post_send(barge_context *context, int peer, int tag, const void *data, size_t bytes, MPI_Request *request) {
    barge_mpi_succeeded(context, MPI_Isend(data, (int)bytes, MPI_BYTE, peer, tag, context->communicator, request));
    context->traffic.bytes += bytes;
    context->traffic.messages++;
}

void barge_transfer_init(barge_transfer *transfer, barge_context *context, int tag) {
    const size_t capacity = 2 * (size_t)context->ranks;
    *transfer = (barge_transfer){.context = context,
                                 .tag = tag,
                                 .streams = barge_allocate(context, capacity, sizeof(transfer_stream)),
                                 .requests = barge_allocate(context, capacity, sizeof(MPI_Request))};
}

void barge_transfer_release(barge_transfer *transfer) {
    barge_free(transfer->streams);
    barge_free(transfer->requests);
}

static void post_next_message(barge_transfer *transfer, int index) {
    barge_context *context = transfer->context;
    transfer_stream *stream = &transfer->streams[index];
    MPI_Request *request = &transfer->requests[index];
    const size_t bytes = barge_min(stream->remaining, context->options.message_limit);
    if (stream->sending)
        barge_post_send(context, stream->peer, transfer->tag, stream->next, bytes, request);
    else
        barge_mpi_succeeded(context, MPI_Irecv(stream->next, (int)bytes, MPI_BYTE, stream->peer, transfer->tag,
                                               context->communicator, request));
    stream->next += bytes;
    stream->remaining -= bytes;
}

static void start_stream(barge_transfer *transfer, transfer_stream stream) {
    if (stream.remaining == 0 || transfer->context->broken == BARGE_ERROR_TRANSPORT) return;
    transfer->streams[transfer->count] = stream;
    post_next_message(transfer, transfer->count++);
}

void barge_transfer_send(barge_transfer *transfer, int peer, const void *data, uint64_t bytes) {
    start_stream(transfer, (transfer_stream){(char *)data, bytes, peer, true});
}

void barge_transfer_receive(barge_transfer *transfer, int peer, void *data, uint64_t bytes) {
    start_stream(transfer, (transfer_stream){data, bytes, peer, false});
}

void barge_transfer_exchange(barge_transfer *transfer, const void *send, const uint64_t *send_starts, void *receive,
                             const uint64_t *receive_starts, size_t size) {
    const int rank = transfer->context->rank, ranks = transfer->context->ranks;
    /* Each rank starts with its neighbour, so that they do not all call on rank 0 first. */
    for (int step = 1; step < ranks; step++) {
        const int from = (rank + ranks - step) % ranks, to = (rank + step) % ranks;
        const uint64_t incoming = (receive_starts[from + 1] - receive_starts[from]) * size;
        const uint64_t outgoing = (send_starts[to + 1] - send_starts[to]) * size;
        if (incoming > 0)
            barge_transfer_receive(transfer, from, (char *)receive + receive_starts[from] * size, incoming);
        if (outgoing > 0) barge_transfer_send(transfer, to, (const char *)send + send_starts[to] * size, outgoing);
    }
    const uint64_t kept = (send_starts[rank + 1] - send_starts[rank]) * size;
    if (kept > 0)
        memcpy((char *)receive + receive_starts[rank] * size, (const char *)send + send_starts[rank] * size, kept);
}

/* Bruck's algorithm: a number travels by the powers of two in its distance. So ranks that have nothing for each other
 * do not have to say so directly. */
barge_status barge_transfer_counts(barge_transfer *transfer, const uint64_t *send, uint64_t *receive) {
    const int rank = transfer->context->rank, ranks = transfer->context->ranks;
    uint64_t *held = receive, *outgoing = transfer->context->counts_scratch, *incoming = outgoing + ranks / 2;
    for (int distance = 0; distance < ranks; distance++) held[distance] = send[(rank + distance) % ranks];
    for (int hop = 1; hop < ranks; hop *= 2) {
        size_t count = 0;
        for (int distance = hop; distance < ranks; distance = (distance + 1) | hop) outgoing[count++] = held[distance];
        barge_transfer_receive(transfer, (rank + ranks - hop) % ranks, incoming, count * sizeof *held);
        barge_transfer_send(transfer, (rank + hop) % ranks, outgoing, count * sizeof *held);
        if (barge_transfer_wait(transfer) != BARGE_OK) return BARGE_ERROR_TRANSPORT;
        count = 0;
        for (int distance = hop; distance < ranks; distance = (distance + 1) | hop) held[distance] = incoming[count++];
    }
    memcpy(outgoing, held, (size_t)ranks * sizeof *held);
    for (int distance = 0; distance < ranks; distance++)
        receive[(rank + ranks - distance) % ranks] = outgoing[distance];
    return BARGE_OK;
}

bool barge_transfer_poll(barge_transfer *transfer) {
    while (transfer->count > 0 && transfer->context->broken != BARGE_ERROR_TRANSPORT) {
        int index = 0, completed = 0;
        if (!barge_mpi_succeeded(transfer->context, MPI_Testany(transfer->count, transfer->requests, &index, &completed,
                                                                MPI_STATUS_IGNORE)))
            break;
        if (!completed) return false;
        if (transfer->streams[index].remaining > 0) {
            post_next_message(transfer, index);
        } else {
            transfer->count--;
            transfer->streams[index] = transfer->streams[transfer->count];
            transfer->requests[index] = transfer->requests[transfer->count];
        }
    }
    return true;
}

static bool transfer_done(void *transfer) { return barge_transfer_poll(transfer); }

barge_status barge_transfer_wait(barge_transfer *transfer) {
    return barge_wait_until(transfer->context, transfer_done, transfer);
}
