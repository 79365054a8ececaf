#include <barge/run.h>

#include "context_internal.h"
#include "ticker.h"
#include "util/util.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* How many ranks a launcher says that it started, or 0 if it does not say. */
static long launched_ranks(void) {
    static const char *const variables[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *value = getenv(variables[i]);
        if (value) return strtol(value, NULL, 10);
    }
    return 0;
}

/* Starting MPI takes a third of a second and may need ssh, so a lone rank does without it. */
static bool needs_mpi(void) { return launched_ranks() > 1 || (launched_ranks() == 0 && getenv("PMIX_RANK")); }

/* Open MPI spends most of its start looking for fabrics. One host that has none needs only shared memory; there, and
 * unless the user has chosen otherwise, the search is skipped. */
static void skip_needless_search(void) {
    const char *on_this_host = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (on_this_host && strtol(on_this_host, NULL, 10) == launched_ranks() && !getenv("OMPI_MCA_mtl") &&
        access("/dev/infiniband", F_OK) != 0)
        setenv("OMPI_MCA_pml", "ob1", 0);
}

typedef struct launch {
    barge_error_fn *on_error;
    void *user;
    /* The ranks cannot watch each other while MPI starts or ends, so those have a plain time limit. */
    ticker guard;
    double limit, waited;
    const char *guarded_call;
} launch;

static void report(const barge_error *error, const launch *job) {
    if (job->on_error) job->on_error(error, job->user);
}

/* A launcher need not end the other ranks just because one has exited. */
static void end_job(const barge_error *error, void *job) {
    report(error, job);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static void check_guard(void *state) {
    launch *job = state;
    job->waited += job->guard.seconds;
    if (job->waited < job->limit) return;
    barge_error error = {BARGE_ERROR_TRANSPORT, ""};
    barge_append(error.message, sizeof error.message, "%s has taken %.0f s, so some rank is stopped or cut off",
                 job->guarded_call, job->waited);
    report(&error, job);
    _exit(EXIT_FAILURE);
}

static void start_guard(launch *job, const char *call) {
    job->guard = (ticker){0.25, check_guard, .user = job};
    job->guarded_call = call;
    job->waited = 0;
    barge_ticker_start(&job->guard);
}

/* Higher ranks wait longer, so that the lowest one that still runs speaks alone. */
static double guard_limit(const barge_context_options *options) {
    const char *rank = getenv("PMIX_RANK");
    const double turn = fmin(rank ? strtod(rank, NULL) : 0, 8);
    return (options && options->timeout > 0 ? options->timeout + 5 : 5 * BARGE_DEFAULT_TIMEOUT) + 3 * turn;
}

static barge_error run_job(barge_context *context, barge_job_fn *job, void *user) {
    if (launched_ranks() > context->ranks)
        barge_fail(context, BARGE_ERROR_LIMIT,
                   "the launcher started %ld tasks that MPI does not connect; use mpirun, or srun --mpi=pmix",
                   launched_ranks());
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
    launch launched = {on_error, user, .limit = guard_limit(options)};
    const bool has_mpi = needs_mpi();
    int rank = 0, granted = 0;
    if (has_mpi) {
        skip_needless_search();
        start_guard(&launched, "starting MPI");
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &granted);
        MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    }
    barge_context *context = NULL;
    barge_error outcome = {0};
    barge_context_create(has_mpi ? MPI_COMM_WORLD : MPI_COMM_NULL, options, &context, &outcome);
    barge_ticker_stop(&launched.guard);
    if (context) {
        barge_watch_on_loss(context->watch, end_job, &launched);
        outcome = run_job(context, job, user);
    }
    if (outcome.status == BARGE_ERROR_TRANSPORT && has_mpi) end_job(&outcome, &launched);
    if (outcome.status != BARGE_OK && rank == 0) report(&outcome, &launched);
    barge_context_destroy(context);
    if (has_mpi) {
        start_guard(&launched, "ending MPI, with all work done,");
        MPI_Finalize();
        barge_ticker_stop(&launched.guard);
    }
    return outcome.status;
}

void barge_print_error(const barge_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
}
