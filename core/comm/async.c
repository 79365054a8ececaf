/* A message goes as its header and then its body in fragments, all through one posted receive, so that a receiver that
 * has no memory for it can still let it pass. An empty fragment is an alarm. */
#include "comm.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <string.h>

enum {
    FRAGMENT_BYTES = 256 << 10,
    /* A poll takes no more, so that a flood does not starve the wait that it is part of. */
    FRAGMENTS_PER_POLL = 16
};

/* No client has this kind of message. */
static const uint64_t notice_kind = UINT64_MAX;

struct async_peer {
    async_message *first, *last; /* to go */
    MPI_Request request;
    bool header_posted;
    uint64_t posted;

    async_message *arriving; /* null while a lost message passes */
    uint64_t missing;
};

void barge_async_init(barge_context *context, barge_context *starting) {
    context->comm->async =
        (async_state){.peers = barge_allocate_zeroed(starting, (size_t)context->ranks, sizeof(async_peer)),
                      .busy_peers = barge_allocate(starting, (size_t)context->ranks, sizeof(int)),
                      .inbox = barge_allocate(starting, context->ranks > 1 ? FRAGMENT_BYTES : 0, 1),
                      .notice = {.gone = true},
                      .arrival = MPI_REQUEST_NULL};
}

void barge_async_free(async_message *done) {
    if (!done) return;
    done->gone = true;
    if (done->borrowed) return;
    barge_free(done->body);
    barge_free(done);
}

static void drop_first(async_peer *peer) {
    async_message *done = peer->first;
    peer->first = done->next;
    peer->header_posted = false;
    peer->posted = 0;
    barge_async_free(done);
}

void barge_async_release(barge_context *context) {
    async_state *async = &context->comm->async;
    for (int rank = 0; async->peers && rank < context->ranks; rank++) {
        while (async->peers[rank].first) drop_first(&async->peers[rank]);
        barge_async_free(async->peers[rank].arriving);
    }
    barge_free(async->peers);
    barge_free(async->busy_peers);
    barge_free(async->inbox);
}

static void post_fragment(barge_context *context, int peer, const void *data, size_t bytes, MPI_Request *request) {
    if (data == &context->comm->async.notice.header)
        barge_mpi_succeeded(context,
                            MPI_Isend(data, (int)bytes, MPI_BYTE, peer, TAG_ASYNC, context->communicator, request));
    else
        barge_post_send(context, peer, TAG_ASYNC, data, bytes, request);
    context->comm->async.unreceived++;
}

void barge_async_alarm(barge_context *context) {
    async_state *async = &context->comm->async;
    if (async->alarmed || async->closed) return;
    async->alarmed = true;
    for (int rank = 0; rank < context->ranks; rank++) {
        if (rank == context->rank) continue;
        MPI_Request request = MPI_REQUEST_NULL;
        post_fragment(context, rank, NULL, 0, &request);
        if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
}

static void enqueue(barge_context *context, async_message *outgoing) {
    async_state *async = &context->comm->async;
    async_peer *peer = &async->peers[outgoing->peer];
    if (peer->first) {
        peer->last->next = outgoing;
    } else {
        peer->first = outgoing;
        peer->request = MPI_REQUEST_NULL;
        BARGE_ASSERT(async->busy_count < context->ranks);
        async->busy_peers[async->busy_count++] = outgoing->peer;
    }
    peer->last = outgoing;
}

static async_message *new_message(barge_context *context, int peer, message_header header, char *body) {
    async_message *made = body || header.bytes == 0 ? barge_allocate(context, 1, sizeof *made) : NULL;
    if (made) {
        *made = (async_message){.header = header, .body = body, .peer = peer};
    } else {
        barge_free(body);
        barge_async_alarm(context);
    }
    return made;
}

void barge_async_send(barge_context *context, int peer, message_header header, char *body) {
    async_message *outgoing = new_message(context, peer, header, body);
    if (outgoing) enqueue(context, outgoing);
}

bool barge_async_notify(barge_context *context, int peer, message_header header) {
    async_state *async = &context->comm->async;
    if (!async->notice.gone || async->closed || async->delivering) return false;
    header.kind = notice_kind;
    async->notice = (async_message){.header = header, .peer = peer, .borrowed = true};
    enqueue(context, &async->notice);
    return true;
}

static bool is_gone(void *outgoing) { return ((async_message *)outgoing)->gone; }

barge_status barge_async_send_and_wait(barge_context *context, int peer, message_header header, const void *body) {
    async_message outgoing = {.header = header, .body = (char *)body, .peer = peer, .borrowed = true};
    enqueue(context, &outgoing);
    const barge_status status = barge_wait_until(context, is_gone, &outgoing);
    while (!outgoing.gone) drop_first(&context->comm->async.peers[peer]);
    return status;
}

static void deliver(barge_context *context, async_message *arrived) {
    if (context->comm->async.closed || context->comm->async.alarmed)
        barge_async_free(arrived);
    else
        context->comm->async.client->take(context, arrived);
}

/* Sends what can go to a peer without waiting; true if anything did. */
static bool send_to(barge_context *context, int rank) {
    async_peer *peer = &context->comm->async.peers[rank];
    bool moved = false;
    while (peer->first) {
        int done = 0;
        if (!barge_mpi_succeeded(context, MPI_Test(&peer->request, &done, MPI_STATUS_IGNORE)) || !done) break;
        moved = true;
        const async_message *outgoing = peer->first;
        const size_t most = barge_min(FRAGMENT_BYTES, context->options.message_limit);
        const size_t bytes = barge_min(outgoing->header.bytes - peer->posted, most);
        if (context->comm->async.closed || (peer->header_posted && bytes == 0)) {
            drop_first(peer);
        } else if (peer->header_posted) {
            post_fragment(context, rank, outgoing->body + peer->posted, bytes, &peer->request);
            peer->posted += bytes;
        } else {
            post_fragment(context, rank, &outgoing->header, sizeof outgoing->header, &peer->request);
            peer->header_posted = true;
        }
    }
    return moved;
}

static void take_fragment(barge_context *context, int rank, size_t bytes) {
    async_state *async = &context->comm->async;
    async_peer *peer = &async->peers[rank];
    async->unreceived--;
    async->alarmed |= bytes == 0;
    if (bytes == 0 || async->closed) return;
    if (peer->missing == 0) {
        message_header header;
        BARGE_ASSERT(bytes == sizeof header);
        memcpy(&header, async->inbox, sizeof header);
        if (header.kind == notice_kind) {
            async->heard_notice = header;
            return;
        }
        peer->missing = header.bytes;
        peer->arriving =
            new_message(context, rank, header, header.bytes ? barge_allocate(context, header.bytes, 1) : NULL);
    } else {
        BARGE_ASSERT(bytes <= peer->missing);
        if (peer->arriving)
            memcpy(peer->arriving->body + peer->arriving->header.bytes - peer->missing, async->inbox, bytes);
        peer->missing -= bytes;
    }
    if (peer->missing > 0 || !peer->arriving) return;
    async_message *arrived = peer->arriving;
    peer->arriving = NULL;
    deliver(context, arrived);
}

static bool receive(barge_context *context) {
    async_state *async = &context->comm->async;
    if (context->ranks == 1) return false;
    int taken = 0;
    for (; taken < FRAGMENTS_PER_POLL; taken++) {
        if (async->arrival == MPI_REQUEST_NULL) {
            const int code = MPI_Irecv(async->inbox, FRAGMENT_BYTES, MPI_BYTE, MPI_ANY_SOURCE, TAG_ASYNC,
                                       context->communicator, &async->arrival);
            if (!barge_mpi_succeeded(context, code)) break;
        }
        MPI_Status status;
        int done = 0, bytes = 0;
        if (!barge_mpi_succeeded(context, MPI_Test(&async->arrival, &done, &status)) || !done) break;
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        take_fragment(context, status.MPI_SOURCE, (size_t)bytes);
    }
    return taken > 0;
}

static bool deliver_own(barge_context *context) {
    async_peer *self = &context->comm->async.peers[context->rank];
    async_message *own = self->first;
    if (!own) return false;
    /* It stays in the queue while it is delivered, so that a reply does not list this rank as busy twice. */
    async_message placeholder = {.next = own->next, .borrowed = true};
    self->first = &placeholder;
    if (self->last == own) self->last = &placeholder;
    own->next = NULL;
    deliver(context, own);
    self->first = placeholder.next;
    return true;
}

bool barge_async_poll(barge_context *context) {
    async_state *async = &context->comm->async;
    if (!async->client || async->delivering || async->silent) return false;
    async->delivering = true;
    bool moved = receive(context);
    for (int i = 0; i < async->busy_count;) {
        const int rank = async->busy_peers[i];
        moved |= rank == context->rank ? deliver_own(context) : send_to(context, rank);
        if (async->peers[rank].first)
            i++;
        else
            async->busy_peers[i] = async->busy_peers[--async->busy_count];
    }
    async->client->after_polling(context);
    async->delivering = false;
    return moved;
}

bool barge_async_flush_and_poll(barge_context *context) {
    const async_client *client = context->comm->async.client;
    if (client) client->before_waiting(context);
    return barge_async_poll(context);
}

typedef struct alarmed_wait {
    const async_state *async;
    bool (*done)(void *state);
    void *state;
} alarmed_wait;

static bool done_or_alarmed(void *state) {
    const alarmed_wait *wait = state;
    return wait->done(wait->state) || wait->async->alarmed;
}

barge_status barge_async_wait(barge_context *context, const char *call, bool (*done)(void *state), void *state) {
    BARGE_TRY(barge_check_usable(context, call));
    alarmed_wait wait = {.async = &context->comm->async, .done = done, .state = state};
    BARGE_TRY(barge_wait_until(context, done_or_alarmed, &wait));
    return wait.async->alarmed ? barge_agree(context, call) : BARGE_OK;
}

static bool all_sent(void *async) { return ((async_state *)async)->busy_count == 0; }

void barge_async_close(barge_context *context) {
    async_state *async = &context->comm->async;
    if (!async->client || async->closed) return;
    async->closed = true;
    uint64_t under_way = 0, scratch = 0;
    do {
        barge_async_poll(context);
        under_way = async->unreceived;
        if (barge_fold_over_ranks(context, &under_way, &scratch, barge_fold_numbers(BARGE_SUM, 1)) != BARGE_OK) return;
    } while (under_way != 0);
    barge_wait_until(context, all_sent, async);
    async->silent = true;
    if (async->arrival == MPI_REQUEST_NULL) return;
    MPI_Cancel(&async->arrival);
    barge_wait_for_request(context, &async->arrival);
}
