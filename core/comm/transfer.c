/* Sends and receives are nonblocking, and one loop polls them. A blocking MPI call could neither time out nor serve
 * other ranks meanwhile. */
#include "comm.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <limits.h>
#include <sched.h>
#include <string.h>
#include <time.h>

bool barge_mpi_succeeded(barge_context *context, int code) {
    if (code == MPI_SUCCESS) return true;
    char reason[MPI_MAX_ERROR_STRING];
    int length = 0;
    MPI_Error_string(code, reason, &length);
    barge_break(context, "MPI failed on rank %d: %s", context->rank, reason);
    return false;
}

/* A yield hands the core to a peer that shares it, which soon hands it back. But another program keeps it for a whole
 * time slice, which would make each small step take milliseconds. Several such yields close together show a crowd. */
static void yield_core(barge_context *context, double now) {
    enum { SLOW_YIELDS_OF_A_CROWD = 3, QUICK_YIELDS_OF_CALM = 64 };
    const double slow_seconds = 5e-4;
    const double crowd_seconds = 0.1;
    comm_state *comm = context->comm;
    sched_yield();
    const double after = barge_seconds();
    if (after - now < slow_seconds || context->placement.is_oversubscribed) {
        comm->quick_yields++;
        return;
    }
    comm->slow_yields = comm->quick_yields < QUICK_YIELDS_OF_CALM ? comm->slow_yields + 1 : 1;
    comm->quick_yields = 0;
    if (comm->slow_yields >= SLOW_YIELDS_OF_A_CROWD) comm->crowded_until = after + crowd_seconds;
}

/* Spins for a prompt peer, yields to one that shares this core, and naps through a long wait. In a crowd it does not
 * yield, but spins for longer and then naps, since a rank that wakes gets its core back. */
barge_status barge_wait_until(barge_context *context, bool (*done)(void *state), void *state) {
    const double spin_seconds = 5e-6;
    const double crowded_spin_seconds = 3e-4; /* outlasts a peer's nap, or the two would nap in turn */
    const double yield_seconds = 0.05;
    const struct timespec nap = {.tv_nsec = 20000};
    double started = 0, quiet_since = 0;
    while (!done(state) && context->broken != BARGE_ERROR_TRANSPORT) {
        if (started == 0) {
            started = barge_seconds();
            quiet_since = started;
        }
        if (barge_async_flush_and_poll(context)) quiet_since = barge_seconds();
        barge_halo_relays_poll(context);
        barge_heartbeat_check(context->comm->heartbeat);
        const double now = barge_seconds();
        barge_watch_skip(context, now - started);
        const double waited = now - quiet_since;
        const bool is_crowded = now < context->comm->crowded_until;
        if (waited > (is_crowded ? crowded_spin_seconds : yield_seconds))
            nanosleep(&nap, NULL);
        else if (waited > spin_seconds && !is_crowded)
            yield_core(context, now);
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
    return barge_wait_until(context, request_done, &(pending_request){.context = context, .request = request});
}

void barge_post_send(barge_context *context, int peer, int tag, const void *data, size_t bytes, MPI_Request *request) {
    BARGE_ASSERT(bytes <= INT_MAX && peer >= 0 && peer < context->ranks);
    barge_mpi_succeeded(context, MPI_Isend(data, (int)bytes, MPI_BYTE, peer, tag, context->communicator, request));
    barge_count_message(context, peer, bytes);
}

void barge_transfer_init(barge_transfer *transfer, barge_context *context, int tag) {
    const size_t capacity = 2 * (size_t)context->ranks;
    *transfer = (barge_transfer){.context = context,
                                 .tag = tag,
                                 .streams = barge_allocate(context, capacity, sizeof(transfer_stream)),
                                 .requests = barge_allocate(context, capacity, sizeof(MPI_Request)),
                                 .completed = barge_allocate(context, capacity, sizeof(int))};
}

void barge_transfer_release(barge_transfer *transfer) {
    barge_free(transfer->streams);
    barge_free(transfer->requests);
    barge_free(transfer->completed);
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
    BARGE_ASSERT(transfer->count < 2 * transfer->context->ranks);
    const int index = transfer->count++;
    transfer->streams[index] = stream;
    post_next_message(transfer, index);
}

void barge_transfer_send(barge_transfer *transfer, int peer, const void *data, uint64_t bytes) {
    start_stream(transfer, (transfer_stream){.next = (char *)data, .remaining = bytes, .peer = peer, .sending = true});
}

void barge_transfer_receive(barge_transfer *transfer, int peer, void *data, uint64_t bytes) {
    start_stream(transfer, (transfer_stream){.next = data, .remaining = bytes, .peer = peer});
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
    BARGE_ASSERT(send != receive);
    uint64_t *held = receive; /* by the distance that each number has to go in all */
    uint64_t *outgoing = transfer->context->comm->counts_scratch;
    uint64_t *incoming = outgoing + ranks / 2;
    for (int distance = 0; distance < ranks; distance++) held[distance] = send[(rank + distance) % ranks];
    for (int hop = 1; hop < ranks; hop *= 2) {
        size_t count = 0;
        for (int distance = hop; distance < ranks; distance = (distance + 1) | hop) outgoing[count++] = held[distance];
        barge_transfer_receive(transfer, (rank + ranks - hop) % ranks, incoming, count * sizeof *held);
        barge_transfer_send(transfer, (rank + hop) % ranks, outgoing, count * sizeof *held);
        BARGE_TRY(barge_transfer_wait(transfer));
        count = 0;
        for (int distance = hop; distance < ranks; distance = (distance + 1) | hop) held[distance] = incoming[count++];
    }
    memcpy(outgoing, held, (size_t)ranks * sizeof *held);
    for (int distance = 0; distance < ranks; distance++)
        receive[(rank + ranks - distance) % ranks] = outgoing[distance];
    return BARGE_OK;
}

/* Drops the streams that have no message under way. */
static void drop_finished(barge_transfer *transfer) {
    int kept = 0;
    for (int index = 0; index < transfer->count; index++) {
        if (transfer->requests[index] == MPI_REQUEST_NULL) continue;
        transfer->streams[kept] = transfer->streams[index];
        transfer->requests[kept] = transfer->requests[index];
        kept++;
    }
    transfer->count = kept;
}

bool barge_transfer_poll(barge_transfer *transfer) {
    while (transfer->count > 0 && transfer->context->broken != BARGE_ERROR_TRANSPORT) {
        int completed = 0;
        const int code =
            MPI_Testsome(transfer->count, transfer->requests, &completed, transfer->completed, MPI_STATUSES_IGNORE);
        if (!barge_mpi_succeeded(transfer->context, code)) break;
        if (completed == 0) return false;
        for (int i = 0; i < completed; i++)
            if (transfer->streams[transfer->completed[i]].remaining > 0)
                post_next_message(transfer, transfer->completed[i]);
        drop_finished(transfer);
    }
    return true;
}

void barge_transfer_abandon(barge_transfer *transfer) {
    for (int index = 0; index < transfer->count; index++) {
        transfer->streams[index].remaining = 0;
        /* A receive that has begun cannot be cancelled, but then it completes. */
        if (transfer->streams[index].sending)
            MPI_Request_free(&transfer->requests[index]);
        else
            MPI_Cancel(&transfer->requests[index]);
    }
    drop_finished(transfer);
    barge_transfer_wait(transfer);
}

static bool transfer_done(void *transfer) { return barge_transfer_poll(transfer); }

barge_status barge_transfer_wait(barge_transfer *transfer) {
    return barge_wait_until(transfer->context, transfer_done, transfer);
}
