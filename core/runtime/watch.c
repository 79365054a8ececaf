#include "watch.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include "context_internal.h"
#include "ticker.h"

#include <barge/memory.h>

#include <math.h>
#include <stdio.h>

enum { BEATS_PER_TIMEOUT = 8, TICKS_PER_BEAT = 4, PROGRESS_CALLS = 8 };

typedef enum signal_kind { HEARTBEAT, GOODBYE, LOSS } signal_kind;

typedef struct ring_signal {
    signal_kind kind;
    char host[BARGE_HOST_BYTES];
    char text[380]; /* what the sender is doing; or, for a loss, the message */
} ring_signal;

struct rank_watch {
    barge_context *context;
    double timeout;
    bool has_thread;
    ticker clock;
    double last_tick; /* without a thread */
    uint64_t ticks, silent_ticks;
    ring_signal outgoing, incoming, heard, loss;
    MPI_Request sending, receiving;
    atomic_bool lost; /* `loss` is then complete */

    pthread_mutex_t lock; /* for the rest */
    char phase[32], call[96];
    barge_error_fn *end_job;
    void *user;
};

rank_watch *barge_watch_create(barge_context *context, double timeout, bool has_thread) {
    rank_watch *watch = barge_allocate_zeroed(context, 1, sizeof *watch);
    if (!watch) return NULL;
    watch->timeout = timeout;
    watch->has_thread = has_thread;
    watch->sending = watch->receiving = MPI_REQUEST_NULL;
    pthread_mutex_init(&watch->lock, NULL);
    memcpy(watch->outgoing.host, context->placement.host, BARGE_HOST_BYTES);
    return watch;
}

void barge_watch_note(rank_watch *watch, const char *phase, const char *call) {
    if (!watch) return;
    pthread_mutex_lock(&watch->lock);
    if (phase) strncpy(watch->phase, phase, sizeof watch->phase - 1);
    if (call) strncpy(watch->call, call, sizeof watch->call - 1);
    pthread_mutex_unlock(&watch->lock);
}

void barge_watch_on_loss(rank_watch *watch, barge_error_fn *end_job, void *user) {
    if (!watch) return;
    pthread_mutex_lock(&watch->lock);
    watch->end_job = end_job;
    watch->user = user;
    pthread_mutex_unlock(&watch->lock);
}

static int neighbour(const rank_watch *watch, int step) {
    return (watch->context->rank + watch->context->ranks + step) % watch->context->ranks;
}

/* An MPI error here needs no handling of its own: it ends in silence. */
static bool is_complete(MPI_Request *request) {
    int done = 0;
    for (int i = 0; i < PROGRESS_CALLS && !done; i++) MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

static void post(const rank_watch *watch, const ring_signal *message, int rank, MPI_Request *request) {
    MPI_Isend(message, sizeof *message, MPI_BYTE, rank, TAG_WATCH, watch->context->communicator, request);
}

static void send_to_next(rank_watch *watch, signal_kind kind) {
    watch->outgoing.kind = kind;
    pthread_mutex_lock(&watch->lock);
    snprintf(watch->outgoing.text, sizeof watch->outgoing.text, "%s%s%sat %s", watch->phase[0] ? "while " : "",
             watch->phase, watch->phase[0] ? ", " : "", watch->call[0] ? watch->call : "its start");
    pthread_mutex_unlock(&watch->lock);
    post(watch, &watch->outgoing, neighbour(watch, 1), &watch->sending);
}

static void listen(rank_watch *watch) {
    while (!watch->lost && watch->heard.kind != GOODBYE) {
        if (watch->receiving == MPI_REQUEST_NULL &&
            MPI_Irecv(&watch->incoming, sizeof watch->incoming, MPI_BYTE, MPI_ANY_SOURCE, TAG_WATCH,
                      watch->context->communicator, &watch->receiving) != MPI_SUCCESS)
            return;
        if (!is_complete(&watch->receiving)) return;
        *(watch->incoming.kind == LOSS ? &watch->loss : &watch->heard) = watch->incoming;
        watch->lost = watch->incoming.kind == LOSS;
        watch->silent_ticks = 0;
    }
}

static void declare_loss(rank_watch *watch) {
    barge_error error = {BARGE_ERROR_TRANSPORT, ""};
    const ring_signal *last = &watch->heard;
    pthread_mutex_lock(&watch->lock);
    snprintf(error.message, sizeof error.message,
             "rank %d%s%s has been silent for %g s, so it is stopped or cut off; it was last heard %s, and rank %d is "
             "at %s",
             neighbour(watch, -1), last->host[0] ? " on " : "", last->host, watch->timeout,
             last->text[0] ? last->text : "at its start", watch->context->rank, watch->call);
    if (watch->end_job) watch->end_job(&error, watch->user);
    pthread_mutex_unlock(&watch->lock);
    watch->loss.kind = LOSS;
    barge_append(watch->loss.text, sizeof watch->loss.text, "%s", error.message);
    for (int step = 1; step < watch->context->ranks; step++) {
        MPI_Request request = MPI_REQUEST_NULL;
        post(watch, &watch->loss, neighbour(watch, step), &request);
        if (!is_complete(&request)) MPI_Request_free(&request);
    }
    watch->lost = true;
}

static void tick(void *state) {
    rank_watch *watch = state;
    watch->silent_ticks++;
    listen(watch);
    if (watch->lost) return;
    if (is_complete(&watch->sending) && watch->ticks++ % TICKS_PER_BEAT == 0 && watch->outgoing.kind != GOODBYE)
        send_to_next(watch, HEARTBEAT);
    if (watch->heard.kind != GOODBYE && watch->silent_ticks > (uint64_t)BEATS_PER_TIMEOUT * TICKS_PER_BEAT)
        declare_loss(watch);
}

void barge_watch_start(rank_watch *watch, barge_context *context) {
    if (!watch) return;
    watch->context = context;
    watch->clock = (ticker){fmin(watch->timeout, 1e6) / (BEATS_PER_TIMEOUT * TICKS_PER_BEAT), tick, .user = watch};
    send_to_next(watch, HEARTBEAT);
    if (watch->has_thread && !barge_ticker_start(&watch->clock))
        barge_fail(context, BARGE_ERROR_MEMORY, "rank %d cannot start a thread", context->rank);
}

void barge_watch_check(rank_watch *watch) {
    if (!watch || !watch->context) return;
    if (!watch->clock.running && barge_seconds() - watch->last_tick > watch->clock.seconds) {
        watch->last_tick = barge_seconds();
        tick(watch);
    }
    if (!watch->lost) return;
    barge_context *context = watch->context;
    context->broken = context->error.status = BARGE_ERROR_TRANSPORT;
    snprintf(context->error.message, sizeof context->error.message, "%s", watch->loss.text);
}

/* A message left over could be taken for one of a later communicator. */
static bool has_parted(void *state) {
    rank_watch *watch = state;
    listen(watch);
    if (!is_complete(&watch->sending)) return false;
    if (watch->outgoing.kind == GOODBYE) return watch->heard.kind == GOODBYE;
    send_to_next(watch, GOODBYE);
    return false;
}

void barge_watch_stop(rank_watch *watch) {
    if (!watch || !watch->context) return;
    barge_ticker_stop(&watch->clock);
    barge_wait_until(watch->context, has_parted, watch);
    if (watch->receiving != MPI_REQUEST_NULL) MPI_Cancel(&watch->receiving);
    is_complete(&watch->receiving);
}

void barge_watch_release(rank_watch *watch) {
    if (watch) pthread_mutex_destroy(&watch->lock);
    barge_free(watch);
}
