/* Runs a whole job: starts MPI if a launcher asks for it, makes a context, and reports the outcome once. */
#include <barge/run.h>

#include "comm/comm.h"
#include "launcher.h"
#include "util/util.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct job_run {
    barge_error_fn *on_error;
    void *user;
    /* The ranks cannot watch each other while MPI starts or ends, so those have a plain time limit. */
    ticker guard;
    double limit, waited;
    const char *guarded_call;
} job_run;

static void report(const barge_error *error, const job_run *run) {
    if (run->on_error) run->on_error(error, run->user);
}

/* A launcher need not end the other ranks just because one has exited. */
static void end_job(const barge_error *error, void *run) {
    report(error, run);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void check_guard(void *state) {
    job_run *run = state;
    run->waited += run->guard.seconds;
    if (run->waited < run->limit) return;
    barge_error error = {.status = BARGE_ERROR_TRANSPORT};
    BARGE_APPEND(error.message, "%s has taken %.0f s, so some rank is stopped or cut off", run->guarded_call,
                 run->waited);
    report(&error, run);
    _exit(EXIT_FAILURE);
}

static void start_guard(job_run *run, const char *call) {
    run->guard = (ticker){.seconds = 0.25, .tick = check_guard, .user = run};
    run->guarded_call = call;
    run->waited = 0;
    barge_ticker_start(&run->guard);
}

/* Higher ranks wait longer, so that the lowest one that still runs speaks alone. */
static double guard_limit(const barge_context_options *options) {
    const double seconds_per_turn = 3, most_turns = 8, seconds_for_mpi = 5;
    const char *rank = getenv("PMIX_RANK");
    const double turn = fmin(rank ? strtod(rank, NULL) : 0, most_turns);
    const bool has_timeout = options && options->timeout > 0;
    return (has_timeout ? options->timeout + seconds_for_mpi : 5 * BARGE_DEFAULT_TIMEOUT) + seconds_per_turn * turn;
}

/* Open MPI spends most of its start looking for fabrics, unless it is told to use its own point-to-point layer. It
 * takes that only from the environment, which is put back afterwards. */
static void start_mpi(job_run *run) {
    const bool skips_search = barge_launcher_needs_no_fabric();
    if (skips_search) setenv("OMPI_MCA_pml", "ob1", 0);
    start_guard(run, "starting MPI");
    int granted = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &granted);
    if (skips_search) unsetenv("OMPI_MCA_pml");
}

static barge_error run_job(barge_context *context, barge_launcher launcher, barge_job_fn *job, void *user) {
    if (launcher.is_foreign || launcher.least_tasks > context->ranks)
        barge_fail(context, BARGE_ERROR_LIMIT, "the launcher started tasks that MPI does not connect; %s",
                   launcher.advice);
    if (!job) barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_run: the job is null");
    if (barge_agree(context, "barge_run") != BARGE_OK || !job) return context->error;

    const barge_status status = job(context, user);
    /* Perhaps only this rank knows. */
    if (status == context->error.status)
        barge_fail(context, status, "%s", context->error.message);
    else
        barge_fail(context, status, "the job failed on rank %d", context->rank);
    return barge_agree(context, "the end of its job") == BARGE_OK ? (barge_error){0} : context->error;
}

barge_status barge_run(const barge_context_options *options, barge_job_fn *job, void *user, barge_error_fn *on_error) {
    job_run run = {.on_error = on_error, .user = user, .limit = guard_limit(options)};
    /* Starting MPI takes a third of a second and may need ssh, so a lone rank does without it. */
    const barge_launcher launcher = barge_launcher_find();
    const bool has_mpi = launcher.is_parallel && !launcher.is_foreign;
    int rank = 0;
    if (has_mpi) {
        start_mpi(&run);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }

    barge_context *context = NULL;
    barge_error outcome = {0};
    /* NCCL_DEBUG prints to whatever `stdout` was when NCCL was loaded, and would get among the job's results. */
    FILE *const results = stdout;
    if (has_mpi && options && options->device == BARGE_DEVICE_GPU) stdout = stderr;
    barge_context_create(has_mpi ? MPI_COMM_WORLD : MPI_COMM_NULL, options, &context, &outcome);
    stdout = results;
    barge_ticker_stop(&run.guard);
    if (context) {
        barge_heartbeat_on_loss(context->comm->heartbeat, end_job, &run);
        outcome = run_job(context, launcher, job, user);
    }
    if (outcome.status == BARGE_ERROR_TRANSPORT && has_mpi) end_job(&outcome, &run);
    if (outcome.status != BARGE_OK && rank == 0) report(&outcome, &run);

    barge_context_destroy(context);
    if (has_mpi) {
        start_guard(&run, "ending MPI, with all work done,");
        MPI_Finalize();
        barge_ticker_stop(&run.guard);
    }
    return outcome.status;
}

void barge_print_error(const barge_error *error, void *user BARGE_UNUSED) { fprintf(stderr, "%s\n", error->message); }
