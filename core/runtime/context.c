#include "context_internal.h"
#include "host.h"
#include "placement.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { LONGEST_MESSAGE = 1 << 30, SCRATCH_ARRAYS = 3 };

static void join(barge_context *context, MPI_Comm communicator) {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (!started || finished) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "MPI is not running: call MPI_Init first, or pass MPI_COMM_NULL");
        return;
    }
    MPI_Request duplication = MPI_REQUEST_NULL;
    if (!barge_mpi_succeeded(context, MPI_Comm_idup(communicator, &context->communicator, &duplication)) ||
        barge_wait_for_request(context, &duplication) != BARGE_OK)
        return;
    MPI_Comm_set_errhandler(context->communicator, MPI_ERRORS_RETURN);
    MPI_Comm_rank(context->communicator, &context->rank);
    MPI_Comm_size(context->communicator, &context->ranks);
}

/* Runs on a context on the stack, so that a rank with no memory at all can still tell the others. */
static barge_status agree_to_start(barge_context *starting, size_t wanted_limit, size_t *agreed_limit) {
    transfer_stream streams[2];
    MPI_Request requests[2];
    starting->reduction = (barge_transfer){starting, TAG_REDUCE, 0, streams, requests};
    uint64_t limit = wanted_limit ? barge_min(wanted_limit, LONGEST_MESSAGE) : LONGEST_MESSAGE;
    const barge_fold least = {barge_builtin_fold(BARGE_UINT64, BARGE_MIN), 1, sizeof limit, NULL};
    const barge_status status = barge_agree_and_fold(starting, "barge_context_create", &limit, least);
    starting->reduction = (barge_transfer){0};
    *agreed_limit = limit;
    return status;
}

static void release(barge_context *context) {
    if (!context) return;
    barge_gpu_close(context);
    barge_letters_release(context);
    barge_transfer_release(&context->reduction);
    barge_transfer_release(&context->exchange);
    barge_watch_release(context->watch);
    barge_free(context->counts_scratch);
    barge_free(context);
}

/* Failures are recorded in `starting`. */
static barge_context *allocate_context(barge_context *starting) {
    barge_context *context = barge_allocate_zeroed(starting, 1, sizeof *context);
    if (!context) return NULL;
    const size_t entries = (size_t)starting->ranks + 1;
    context->communicator = starting->communicator;
    context->rank = starting->rank;
    context->ranks = starting->ranks;
    context->options = starting->options;
    context->owner = pthread_self();
    barge_transfer_init(&context->reduction, starting, TAG_REDUCE);
    barge_transfer_init(&context->exchange, starting, TAG_EXCHANGE);
    context->reduction.context = context->exchange.context = context;
    barge_letters_init(context, starting);
    context->counts_scratch = barge_allocate(starting, (1 + SCRATCH_ARRAYS) * entries, sizeof(uint64_t));
    for (size_t i = 0; context->counts_scratch && i < SCRATCH_ARRAYS; i++)
        context->rank_scratch[i] = context->counts_scratch + (i + 1) * entries;
    return context;
}

/* All ranks must keep the same pace, and all must have a thread for it or none. */
static barge_status start_watch(barge_context *context) {
    int granted = MPI_THREAD_SINGLE;
    if (context->ranks > 1) MPI_Query_thread(&granted);
    double least[] = {context->options.timeout > 0 ? -1 / context->options.timeout : 1, granted == MPI_THREAD_MULTIPLE};
    barge_status status = barge_reduce(context, least, 2, BARGE_DOUBLE, BARGE_MIN);
    if (status != BARGE_OK) return status;
    const bool has_thread = least[1] > 0;
    const double timeout = least[0] < 0 ? -1 / least[0] : least[0] > 0 && has_thread ? BARGE_DEFAULT_TIMEOUT : 0;
    if (context->ranks > 1 && timeout > 0) context->watch = barge_watch_create(context, timeout, has_thread);
    status = barge_agree(context, "barge_context_create");
    if (status == BARGE_OK) barge_watch_start(context->watch, context);
    return status;
}

static barge_status choose_device(barge_context *context) {
    const int64_t wanted = context->options.device == BARGE_DEVICE_GPU ? 1 + (int64_t)context->options.transport : 0;
    int64_t most[] = {wanted, -wanted};
    const barge_status status = barge_reduce(context, most, 2, BARGE_INT64, BARGE_MAX);
    if (status != BARGE_OK || most[0] == 0) return status;
    if (most[0] == -most[1]) return barge_gpu_open(context);
    barge_fail(context, BARGE_ERROR_ARGUMENT,
               "the ranks were given different devices or transports; give all the same");
    return barge_agree(context, "choosing a GPU");
}

static barge_status choose_resources(barge_context *context) {
    barge_context_options *options = &context->options;
    const barge_simd best = barge_host_simd();
    if (options->simd == BARGE_SIMD_BEST || options->simd > best) options->simd = best;
    int fair = 1;
    barge_status status = barge_placement_survey(context, &fair);
    if (status == BARGE_OK) status = choose_device(context);
    if (status == BARGE_OK) status = start_watch(context);
    barge_team_init(context, fair);
    return status;
}

barge_status barge_context_create(MPI_Comm communicator, const barge_context_options *options, barge_context **created,
                                  barge_error *error) {
    barge_context starting = {.communicator = MPI_COMM_NULL, .ranks = 1};
    if (options) starting.options = *options;
    const size_t wanted_limit = starting.options.message_limit;
    starting.options.message_limit = LONGEST_MESSAGE;
    if (communicator != MPI_COMM_NULL) join(&starting, communicator);
    if (!created) barge_fail(&starting, BARGE_ERROR_ARGUMENT, "barge_context_create: `created` is null");
    if (starting.options.threads < 0 || starting.options.threads > BARGE_MAX_THREADS)
        barge_fail(&starting, BARGE_ERROR_ARGUMENT, "the thread count must be from 1 to %d", BARGE_MAX_THREADS);
    if (!(starting.options.timeout >= 0))
        barge_fail(&starting, BARGE_ERROR_ARGUMENT, "the timeout must not be negative");
    if ((unsigned)starting.options.device > BARGE_DEVICE_GPU ||
        (unsigned)starting.options.transport > BARGE_TRANSPORT_MPI)
        barge_fail(&starting, BARGE_ERROR_ARGUMENT, "there is no such device or transport");

    barge_context *context = allocate_context(&starting);
    size_t limit = 0;
    barge_status status = agree_to_start(&starting, wanted_limit, &limit);
    if (error) *error = starting.error;
    if (status == BARGE_OK && context) {
        context->options.message_limit = limit;
        status = choose_resources(context);
        if (error) *error = context->error;
        if (status != BARGE_OK) barge_letters_close(context);
    }
    if (status != BARGE_OK) {
        if (starting.communicator != MPI_COMM_NULL) MPI_Comm_free(&starting.communicator);
        release(context);
        context = NULL;
    }
    if (created) *created = context;
    return status;
}

void barge_context_destroy(barge_context *context) {
    if (!context) return;
    barge_agree(context, __func__);
    barge_gpu_close(context); /* while the watch still runs */
    if (!context->broken) barge_letters_close(context);
    barge_watch_stop(context->watch);
    if (context->communicator != MPI_COMM_NULL) MPI_Comm_free(&context->communicator);
    release(context);
}

int barge_rank(const barge_context *context) { return context->rank; }
int barge_ranks(const barge_context *context) { return context->ranks; }
int barge_threads(const barge_context *context) { return context->options.threads; }
barge_simd barge_context_simd(const barge_context *context) { return context->options.simd; }
barge_traffic barge_context_traffic(const barge_context *context) { return context->traffic; }
barge_placement barge_context_placement(const barge_context *context) { return context->placement; }

const char *barge_context_message(const barge_context *context) {
    if (!context) return "the context is null";
    return barge_failed(context) && !context->broken ? context->pending.message : context->error.message;
}

void barge_progress(const barge_context *context, const char *phase, double fraction) {
    if (!pthread_equal(context->owner, pthread_self())) return;
    barge_watch_note(context->watch, phase, NULL);
    if (context->options.progress) context->options.progress(phase, fraction, context->options.user);
}

double barge_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

const char *barge_version(void) { return BARGE_VERSION; }
