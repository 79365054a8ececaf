/* Makes and destroys contexts.
 *
 * Until the real context exists, failures go to a `starting` one on the stack, which also makes the first agreement. So
 * a rank with no memory at all can still tell the others. */
#include "comm/comm.h"
#include "gpu/gpu.h"
#include "placement.h"
#include "rpc/rpc.h"
#include "runtime/runtime.h"
#include "startup.h"

#include <barge/detail/numbers.h>

/* Well within MPI's counts, which are int. */
enum { LONGEST_MESSAGE = 1 << 30 };

static void join(barge_context *starting, MPI_Comm communicator) {
    int started = 0, finished = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&finished);
    if (!started || finished) {
        barge_fail(starting, BARGE_ERROR_ARGUMENT, "MPI is not running: call MPI_Init first, or pass MPI_COMM_NULL");
        return;
    }
    MPI_Request duplication = MPI_REQUEST_NULL;
    if (!barge_mpi_succeeded(starting, MPI_Comm_idup(communicator, &starting->communicator, &duplication))) return;
    if (barge_wait_for_request(starting, &duplication) != BARGE_OK) return;
    MPI_Comm_set_errhandler(starting->communicator, MPI_ERRORS_RETURN);
    MPI_Comm_rank(starting->communicator, &starting->rank);
    MPI_Comm_size(starting->communicator, &starting->ranks);
}

static void check_options(barge_context *starting) {
    const barge_context_options *options = &starting->options;
    if (options->threads < 0 || options->threads > BARGE_MAX_THREADS)
        barge_fail(starting, BARGE_ERROR_ARGUMENT, "the thread count must be from 1 to %d", BARGE_MAX_THREADS);
    if (!(options->timeout >= 0)) barge_fail(starting, BARGE_ERROR_ARGUMENT, "the timeout must not be negative");
    if ((unsigned)options->device > BARGE_DEVICE_GPU || (unsigned)options->transport > BARGE_TRANSPORT_MPI)
        barge_fail(starting, BARGE_ERROR_ARGUMENT, "there is no such device or transport");
}

static barge_context *allocate_context(barge_context *starting) {
    barge_context *context = barge_allocate_zeroed(starting, 1, sizeof *context);
    if (!context) return NULL;
    context->communicator = starting->communicator;
    context->rank = starting->rank;
    context->ranks = starting->ranks;
    context->options = starting->options;
    context->owner = pthread_self();
    pthread_mutex_init(&context->activity_lock, NULL);
    context->usage.phases_of_peer = barge_allocate_zeroed(starting, (size_t)context->ranks, sizeof(uint8_t));
    barge_comm_create(context, starting);
    barge_rpc_create(context, starting);
    return context;
}

static void release(barge_context *context) {
    if (!context) return;
    barge_gpu_close(context);
    barge_rpc_release(context);
    barge_comm_release(context);
    pthread_mutex_destroy(&context->activity_lock);
    barge_free(context->usage.phases_of_peer);
    barge_free(context);
}

static barge_status choose_device(barge_context *context) {
    const int64_t wanted = context->options.device == BARGE_DEVICE_GPU ? 1 + (int64_t)context->options.transport : 0;
    int64_t most[] = {wanted, -wanted};
    BARGE_TRY(barge_reduce(context, most, 2, BARGE_INT64, BARGE_MAX));
    const int64_t highest = most[0], lowest = -most[1];
    if (highest == 0) return BARGE_OK;
    if (highest == lowest) return barge_gpu_open(context);
    barge_fail(context, BARGE_ERROR_ARGUMENT,
               "the ranks were given different devices or transports; give all the same");
    return barge_agree(context, "choosing a GPU");
}

static barge_status choose_resources(barge_context *context) {
    barge_context_options *options = &context->options;
    const barge_simd best = barge_host_simd();
    if (options->simd == BARGE_SIMD_BEST || options->simd > best) options->simd = best;
    int fair_share = 1;
    BARGE_TRY(barge_placement_survey(context, &fair_share));
    barge_team_init(context, fair_share);
    BARGE_TRY(barge_heartbeat_start(context));
    return choose_device(context);
}

barge_status barge_context_create(MPI_Comm communicator, const barge_context_options *options, barge_context **created,
                                  barge_error *error) {
    transfer_stream streams[2];
    MPI_Request requests[2];
    int completed[2];
    comm_state starting_comm = {
        .reduction = {.tag = TAG_REDUCE, .streams = streams, .requests = requests, .completed = completed}};
    barge_context starting = {
        .communicator = MPI_COMM_NULL, .ranks = 1, .activity_lock = PTHREAD_MUTEX_INITIALIZER, .comm = &starting_comm};
    starting_comm.reduction.context = &starting;
    if (options) starting.options = *options;
    /* Ranks may want different limits, so the least applies only after they have agreed on it. */
    const size_t wanted_limit = starting.options.message_limit;
    starting.options.message_limit = LONGEST_MESSAGE;

    if (communicator != MPI_COMM_NULL) join(&starting, communicator);
    if (!created) barge_fail(&starting, BARGE_ERROR_ARGUMENT, "%s: `created` is null", __func__);
    check_options(&starting);
    barge_context *context = allocate_context(&starting);
    enum { LIMIT, PRETENDS_MANY_RANKS, SETTINGS };
    uint64_t least[SETTINGS] = {[LIMIT] = wanted_limit ? barge_min(wanted_limit, LONGEST_MESSAGE) : LONGEST_MESSAGE,
                                [PRETENDS_MANY_RANKS] = context && context->comm && context->comm->pretends_many_ranks};
    barge_status status = barge_agree_and_fold(&starting, __func__, least, barge_fold_numbers(BARGE_MIN, SETTINGS));
    if (error) *error = starting.error;

    if (status == BARGE_OK && context && context->comm) {
        context->options.message_limit = least[LIMIT];
        context->comm->pretends_many_ranks = least[PRETENDS_MANY_RANKS];
        status = choose_resources(context);
        if (error) *error = context->error;
        if (status != BARGE_OK) {
            barge_gpu_close(context);
            barge_async_close(context);
            barge_heartbeat_stop(context->comm->heartbeat);
        }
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
    barge_gpu_close(context); /* while the heartbeat still runs */
    if (!context->broken) barge_async_close(context);
    barge_heartbeat_stop(context->comm->heartbeat);
    /* Ranks that were in different calls may have left messages, which a later communicator would take for its own. */
    const bool may_be_reused = context->broken == BARGE_OK || context->broken == BARGE_ERROR_TRANSPORT;
    if (context->communicator != MPI_COMM_NULL && may_be_reused) MPI_Comm_free(&context->communicator);
    release(context);
}
