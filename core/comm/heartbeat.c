/* A timeout is split into ticks. At each tick a rank listens for the one before it in the ring, and at every few it
 * sends the next what it is doing. A rank that counts a whole timeout of silent ticks declares its neighbour lost. */
#include "comm.h"
#include "util/util.h"

#include <math.h>
#include <stdio.h>

enum {
    BEATS_PER_TIMEOUT = 8,
    TICKS_PER_BEAT = 4,
    TICKS_PER_TIMEOUT = BEATS_PER_TIMEOUT * TICKS_PER_BEAT,
    /* MPI may need several calls to move one message, and this thread makes no others. */
    PROGRESS_CALLS = 8
};

/* Longer ones count as this, which keeps the ticks within the range of a clock. */
static const double longest_timeout = 1e6;

typedef enum signal_kind { HEARTBEAT, GOODBYE, LOSS } signal_kind;

typedef struct ring_signal {
    signal_kind kind;
    char host[BARGE_HOST_BYTES];
    char text[380]; /* what the sender is doing; or, for a loss, the message */
} ring_signal;

struct heartbeat {
    barge_context *context; /* null until it has started */
    double timeout;
    ticker clock;
    double last_tick; /* without a thread */
    uint64_t ticks, silent_ticks;
    ring_signal outgoing, incoming, heard, loss;
    MPI_Request sending, receiving;
    atomic_bool lost; /* `loss` is then complete */

    pthread_mutex_t lock; /* for the rest */
    barge_error_fn *end_job;
    void *user;
};

void barge_heartbeat_on_loss(heartbeat *ring, barge_error_fn *end_job, void *user) {
    if (!ring) return;
    pthread_mutex_lock(&ring->lock);
    ring->end_job = end_job;
    ring->user = user;
    pthread_mutex_unlock(&ring->lock);
}

static int neighbour(const heartbeat *ring, int step) {
    return (ring->context->rank + ring->context->ranks + step) % ring->context->ranks;
}

/* An MPI error here needs no handling of its own: it ends in silence. */
static bool is_complete(MPI_Request *request) {
    int done = 0;
    for (int i = 0; i < PROGRESS_CALLS && !done; i++) MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

static void post(const heartbeat *ring, const ring_signal *message, int rank, MPI_Request *request) {
    MPI_Isend(message, sizeof *message, MPI_BYTE, rank, TAG_HEARTBEAT, ring->context->communicator, request);
}

static void send_to_next(heartbeat *ring, signal_kind kind) {
    ring->outgoing.kind = kind;
    const rank_activity doing = barge_activity_read(ring->context);
    ring->outgoing.text[0] = '\0';
    if (doing.phase[0]) BARGE_APPEND(ring->outgoing.text, "while %s, ", doing.phase);
    BARGE_APPEND(ring->outgoing.text, "at %s", doing.call[0] ? doing.call : "its start");
    post(ring, &ring->outgoing, neighbour(ring, 1), &ring->sending);
}

static void listen(heartbeat *ring) {
    while (!ring->lost && ring->heard.kind != GOODBYE) {
        if (ring->receiving == MPI_REQUEST_NULL) {
            const int code = MPI_Irecv(&ring->incoming, sizeof ring->incoming, MPI_BYTE, MPI_ANY_SOURCE, TAG_HEARTBEAT,
                                       ring->context->communicator, &ring->receiving);
            if (code != MPI_SUCCESS) return;
        }
        if (!is_complete(&ring->receiving)) return;
        if (ring->incoming.kind == LOSS) {
            ring->loss = ring->incoming;
            ring->lost = true;
        } else {
            ring->heard = ring->incoming;
        }
        ring->silent_ticks = 0;
    }
}

static void declare_loss(heartbeat *ring) {
    barge_error error = {.status = BARGE_ERROR_TRANSPORT};
    const ring_signal *last = &ring->heard;
    const rank_activity doing = barge_activity_read(ring->context);
    snprintf(error.message, sizeof error.message,
             "rank %d%s%s has been silent for %g s, so it is stopped or cut off; it was last heard %s, and rank %d is "
             "at %s",
             neighbour(ring, -1), last->host[0] ? " on " : "", last->host, ring->timeout,
             last->text[0] ? last->text : "at its start", ring->context->rank, doing.call);
    pthread_mutex_lock(&ring->lock);
    if (ring->end_job) ring->end_job(&error, ring->user);
    pthread_mutex_unlock(&ring->lock);
    ring->loss.kind = LOSS;
    barge_append(ring->loss.text, sizeof ring->loss.text, "%s", error.message);
    for (int step = 1; step < ring->context->ranks; step++) {
        MPI_Request request = MPI_REQUEST_NULL;
        post(ring, &ring->loss, neighbour(ring, step), &request);
        if (!is_complete(&request)) MPI_Request_free(&request);
    }
    ring->lost = true;
}

static void tick(void *state) {
    heartbeat *ring = state;
    ring->silent_ticks++;
    listen(ring);
    if (ring->lost) return;
    if (is_complete(&ring->sending)) {
        if (ring->ticks % TICKS_PER_BEAT == 0 && ring->outgoing.kind != GOODBYE) send_to_next(ring, HEARTBEAT);
        ring->ticks++;
    }
    if (ring->heard.kind != GOODBYE && ring->silent_ticks > TICKS_PER_TIMEOUT) declare_loss(ring);
}

static heartbeat *allocate_heartbeat(barge_context *context, double timeout) {
    heartbeat *ring = barge_allocate_zeroed(context, 1, sizeof *ring);
    if (!ring) return NULL;
    ring->timeout = timeout;
    ring->clock = (ticker){.seconds = fmin(timeout, longest_timeout) / TICKS_PER_TIMEOUT, .tick = tick, .user = ring};
    ring->sending = MPI_REQUEST_NULL;
    ring->receiving = MPI_REQUEST_NULL;
    pthread_mutex_init(&ring->lock, NULL);
    memcpy(ring->outgoing.host, context->placement.host, BARGE_HOST_BYTES);
    return ring;
}

/* All ranks must keep the same pace, and all must have a thread for it or none. */
barge_status barge_heartbeat_start(barge_context *context) {
    if (context->ranks == 1) return BARGE_OK;
    int granted = MPI_THREAD_SINGLE;
    MPI_Query_thread(&granted);
    const bool gives_timeout = context->options.timeout > 0;
    enum { TIMEOUT, NONE_GIVES_ONE, ALL_MAY_USE_THREAD, FACTS };
    double least[FACTS] = {[TIMEOUT] = gives_timeout ? context->options.timeout : INFINITY,
                           [NONE_GIVES_ONE] = !gives_timeout,
                           [ALL_MAY_USE_THREAD] = granted == MPI_THREAD_MULTIPLE};
    BARGE_TRY(barge_reduce(context, least, FACTS, BARGE_DOUBLE, BARGE_MIN));
    const bool has_thread = least[ALL_MAY_USE_THREAD] > 0;
    double timeout = least[TIMEOUT];
    if (least[NONE_GIVES_ONE] > 0)
        timeout = has_thread ? BARGE_DEFAULT_TIMEOUT : INFINITY;
    else
        context->options.timeout = timeout; /* it also limits the waits for GPUs */
    if (isinf(timeout)) return BARGE_OK;

    heartbeat *ring = allocate_heartbeat(context, timeout);
    context->comm->heartbeat = ring;
    BARGE_TRY(barge_agree(context, "barge_context_create"));
    if (!ring) return BARGE_ERROR_MEMORY;
    ring->context = context;
    send_to_next(ring, HEARTBEAT);
    if (has_thread && !barge_ticker_start(&ring->clock))
        barge_fail(context, BARGE_ERROR_MEMORY, "rank %d cannot start a thread", context->rank);
    return BARGE_OK;
}

void barge_heartbeat_check(heartbeat *ring) {
    if (!ring || !ring->context) return;
    if (!ring->clock.running && barge_seconds() - ring->last_tick > ring->clock.seconds) {
        ring->last_tick = barge_seconds();
        tick(ring);
    }
    if (ring->lost) barge_break(ring->context, "%s", ring->loss.text);
}

/* A message left over could be taken for one of a later communicator. */
static bool has_parted(void *state) {
    heartbeat *ring = state;
    listen(ring);
    if (!is_complete(&ring->sending)) return false;
    if (ring->outgoing.kind == GOODBYE) return ring->heard.kind == GOODBYE;
    send_to_next(ring, GOODBYE);
    return false;
}

void barge_heartbeat_stop(heartbeat *ring) {
    if (!ring || !ring->context) return;
    barge_ticker_stop(&ring->clock);
    barge_wait_until(ring->context, has_parted, ring);
    if (ring->receiving != MPI_REQUEST_NULL) MPI_Cancel(&ring->receiving);
    is_complete(&ring->receiving);
}

void barge_heartbeat_release(heartbeat *ring) {
    if (ring) pthread_mutex_destroy(&ring->lock);
    barge_free(ring);
}
