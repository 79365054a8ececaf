#include <barge/run.h>

#include "context_internal.h"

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
static MPI_Comm start_mpi_if_launched(void) {
    const long ranks = launched_ranks();
    if (ranks == 1 || (ranks == 0 && !getenv("PMIX_RANK"))) return MPI_COMM_NULL;
    /* Open MPI spends most of its start looking for fabrics. One host that has none needs only shared memory; there,
     * and unless the user has chosen otherwise, the search is skipped. */
    const char *on_this_host = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (on_this_host && strtol(on_this_host, NULL, 10) == ranks && !getenv("OMPI_MCA_mtl") &&
        access("/dev/infiniband", F_OK) != 0)
        setenv("OMPI_MCA_pml", "ob1", 0);
    int granted = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &granted);
    return MPI_COMM_WORLD;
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
    MPI_Comm world = start_mpi_if_launched();
    barge_context *context = NULL;
    barge_error outcome = {0};
    if (barge_context_create(world, options, &context, &outcome) == BARGE_OK) outcome = run_job(context, job, user);
    int rank = 0;
    if (world != MPI_COMM_NULL) MPI_Comm_rank(world, &rank);
    const bool is_cut_off = outcome.status == BARGE_ERROR_TRANSPORT;
    if (outcome.status != BARGE_OK && on_error && (rank == 0 || is_cut_off)) on_error(&outcome, user);
    barge_context_destroy(context);
    /* After a transport error the others may be waiting; exiting without MPI_Finalize makes the launcher end them. */
    if (world != MPI_COMM_NULL && !is_cut_off) MPI_Finalize();
    return outcome.status;
}

void barge_print_error(const barge_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
}
