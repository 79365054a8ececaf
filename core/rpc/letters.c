/* A letter goes as its header and then its body in fragments, all through one posted receive, so that a receiver that
 * has no memory for it can still let it pass. An empty message is an alarm. */
#include "runtime/context_internal.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <string.h>

enum { FRAGMENT_BYTES = 256 << 10 };

struct correspondent {
    letter *first, *last; /* to go */
    MPI_Request request;
    bool header_posted;
    uint64_t posted;

    letter *arriving; /* null while a lost letter passes */
    uint64_t missing;
};

void barge_letters_init(barge_context *context, barge_context *starting) {
    context->post =
        (post_office){.peers = barge_allocate_zeroed(starting, (size_t)context->ranks, sizeof(correspondent)),
                      .busy_peers = barge_allocate(starting, (size_t)context->ranks, sizeof(int)),
                      .inbox = barge_allocate(starting, context->ranks > 1 ? FRAGMENT_BYTES : 0, 1),
                      .arrival = MPI_REQUEST_NULL};
    barge_collect_init(context, starting);
}

void barge_letter_free(letter *done) {
    if (!done) return;
    done->gone = true;
    if (done->borrowed) return;
    barge_free(done->body);
    barge_free(done);
}

static void drop_first(correspondent *peer) {
    letter *done = peer->first;
    peer->first = done->next;
    peer->header_posted = false;
    peer->posted = 0;
    barge_letter_free(done);
}

void barge_letters_release(barge_context *context) {
    post_office *post = &context->post;
    for (int rank = 0; post->peers && rank < context->ranks; rank++) {
        while (post->peers[rank].first) drop_first(&post->peers[rank]);
        barge_letter_free(post->peers[rank].arriving);
    }
    barge_remote_release(context);
    barge_collect_release(context);
    barge_free(post->peers);
    barge_free(post->busy_peers);
    barge_free(post->inbox);
}

static void post_message(barge_context *context, int peer, const void *data, size_t bytes, MPI_Request *request) {
    barge_post_send(context, peer, TAG_LETTERS, data, bytes, request);
    context->post.unreceived++;
}

void barge_letters_alarm(barge_context *context) {
    post_office *post = &context->post;
    if (post->alarmed || post->closed) return;
    post->alarmed = true;
    for (int rank = 0; rank < context->ranks; rank++) {
        if (rank == context->rank) continue;
        MPI_Request request = MPI_REQUEST_NULL;
        post_message(context, rank, NULL, 0, &request);
        if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
    }
}

static void enqueue(barge_context *context, letter *outgoing) {
    post_office *post = &context->post;
    correspondent *peer = &post->peers[outgoing->peer];
    if (peer->first) {
        peer->last->next = outgoing;
    } else {
        peer->first = outgoing;
        peer->request = MPI_REQUEST_NULL;
        post->busy_peers[post->busy_count++] = outgoing->peer;
    }
    peer->last = outgoing;
}

static letter *new_letter(barge_context *context, int peer, letter_header header, char *body) {
    letter *made = body || header.bytes == 0 ? barge_allocate(context, 1, sizeof *made) : NULL;
    if (made) {
        *made = (letter){.header = header, .body = body, .peer = peer};
    } else {
        barge_free(body);
        barge_letters_alarm(context);
    }
    return made;
}

void barge_letter_send(barge_context *context, int peer, letter_header header, char *body) {
    letter *outgoing = new_letter(context, peer, header, body);
    if (outgoing) enqueue(context, outgoing);
}

static bool is_gone(void *outgoing) { return ((letter *)outgoing)->gone; }

barge_status barge_letter_send_and_wait(barge_context *context, int peer, letter_header header, const void *body) {
    letter outgoing = {.header = header, .body = (char *)body, .peer = peer, .borrowed = true};
    enqueue(context, &outgoing);
    const barge_status status = barge_wait_until(context, is_gone, &outgoing);
    while (!outgoing.gone) drop_first(&context->post.peers[peer]);
    return status;
}

static void deliver(barge_context *context, letter *arrived) {
    if (context->post.closed || context->post.alarmed)
        barge_letter_free(arrived);
    else if (arrived->header.kind == LETTER_CALLS || arrived->header.kind == LETTER_REPLIES)
        barge_remote_take(context, arrived);
    else
        barge_collect_take(context, arrived);
}

/* Sends what can go to a peer without waiting; true if anything did. */
static bool send_to(barge_context *context, int rank) {
    correspondent *peer = &context->post.peers[rank];
    bool moved = false;
    for (int done = 0; peer->first; moved = true) {
        if (!barge_mpi_succeeded(context, MPI_Test(&peer->request, &done, MPI_STATUS_IGNORE)) || !done) break;
        const letter *outgoing = peer->first;
        const size_t most = barge_min(FRAGMENT_BYTES, context->options.message_limit);
        const size_t bytes = barge_min(outgoing->header.bytes - peer->posted, most);
        if (context->post.closed || (peer->header_posted && bytes == 0)) {
            drop_first(peer);
        } else if (peer->header_posted) {
            post_message(context, rank, outgoing->body + peer->posted, bytes, &peer->request);
            peer->posted += bytes;
        } else {
            post_message(context, rank, &outgoing->header, sizeof outgoing->header, &peer->request);
            peer->header_posted = true;
        }
    }
    return moved;
}

static void take_message(barge_context *context, int rank, size_t bytes) {
    post_office *post = &context->post;
    correspondent *peer = &post->peers[rank];
    post->unreceived--;
    post->alarmed |= bytes == 0;
    if (bytes == 0 || post->closed) return;
    if (peer->missing == 0) {
        letter_header header;
        memcpy(&header, post->inbox, sizeof header);
        peer->missing = header.bytes;
        peer->arriving =
            new_letter(context, rank, header, header.bytes ? barge_allocate(context, header.bytes, 1) : NULL);
    } else {
        if (peer->arriving)
            memcpy(peer->arriving->body + peer->arriving->header.bytes - peer->missing, post->inbox, bytes);
        peer->missing -= bytes;
    }
    if (peer->missing > 0 || !peer->arriving) return;
    letter *arrived = peer->arriving;
    peer->arriving = NULL;
    deliver(context, arrived);
}

/* Takes a bounded number of messages, so that a flood does not starve the wait that this is part of. */
static bool receive(barge_context *context) {
    post_office *post = &context->post;
    int taken = 0;
    for (int done = 0, bytes = 0; context->ranks > 1 && taken < 16; taken++) {
        MPI_Status status;
        if (post->arrival == MPI_REQUEST_NULL &&
            !barge_mpi_succeeded(context, MPI_Irecv(post->inbox, FRAGMENT_BYTES, MPI_BYTE, MPI_ANY_SOURCE, TAG_LETTERS,
                                                    context->communicator, &post->arrival)))
            break;
        if (!barge_mpi_succeeded(context, MPI_Test(&post->arrival, &done, &status)) || !done) break;
        MPI_Get_count(&status, MPI_BYTE, &bytes);
        take_message(context, status.MPI_SOURCE, (size_t)bytes);
    }
    return taken > 0;
}

static bool deliver_own(barge_context *context) {
    correspondent *self = &context->post.peers[context->rank];
    letter *own = self->first;
    if (!own) return false;
    /* It stays in the queue while it is delivered, so that a reply does not list this rank as busy twice. */
    letter placeholder = {.next = own->next, .borrowed = true};
    self->first = &placeholder;
    if (self->last == own) self->last = &placeholder;
    own->next = NULL;
    deliver(context, own);
    self->first = placeholder.next;
    return true;
}

bool barge_letters_poll(barge_context *context) {
    post_office *post = &context->post;
    if (!post->peers || post->delivering || post->silent) return false;
    post->delivering = true;
    bool moved = receive(context);
    for (int i = 0; i < post->busy_count;) {
        const int rank = post->busy_peers[i];
        moved |= rank == context->rank ? deliver_own(context) : send_to(context, rank);
        if (post->peers[rank].first)
            i++;
        else
            post->busy_peers[i] = post->busy_peers[--post->busy_count];
    }
    barge_collect_check_debts(context);
    post->delivering = false;
    return moved;
}

typedef struct alarmed_wait {
    const post_office *post;
    bool (*done)(void *state);
    void *state;
} alarmed_wait;

static bool done_or_alarmed(void *state) {
    const alarmed_wait *wait = state;
    return wait->done(wait->state) || wait->post->alarmed;
}

barge_status barge_letters_wait(barge_context *context, const char *call, bool (*done)(void *state), void *state) {
    barge_status status = barge_check_usable(context, call);
    if (status == BARGE_OK)
        status = barge_wait_until(context, done_or_alarmed, &(alarmed_wait){&context->post, done, state});
    return status == BARGE_OK && context->post.alarmed ? barge_agree(context, call) : status;
}

static bool all_sent(void *post) { return ((post_office *)post)->busy_count == 0; }

void barge_letters_close(barge_context *context) {
    post_office *post = &context->post;
    if (!post->peers || post->closed) return;
    post->closed = true;
    const barge_fold sum = {barge_builtin_fold(BARGE_UINT64, BARGE_SUM), 1, sizeof(uint64_t), NULL};
    for (uint64_t under_way = 1, scratch = 0; under_way != 0;) {
        barge_letters_poll(context);
        under_way = post->unreceived;
        if (barge_fold_over_ranks(context, &under_way, &scratch, sum) != BARGE_OK) return;
    }
    barge_wait_until(context, all_sent, post);
    post->silent = true;
    if (post->arrival == MPI_REQUEST_NULL) return;
    MPI_Cancel(&post->arrival);
    barge_wait_for_request(context, &post->arrival);
}
