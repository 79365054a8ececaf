/** \file
 * For programs that leave MPI to Barge. */
#ifndef BARGE_RUN_H
#define BARGE_RUN_H

#include <barge/context.h>

typedef barge_status barge_job_fn(barge_context *context, void *user);

typedef void barge_error_fn(const barge_error *error, void *user);

/** Collective; at most once in a process, and not in one that starts MPI itself. Runs `job` on a context of all the
 * ranks that mpirun or srun started, or on one rank, without MPI, if there is no launcher. If the job fails on any
 * rank, all return that status; so a job may simply return at its first error. `on_error` is then called once, on
 * rank 0, before any rank can exit and make the launcher end the others. TRANSPORT does not return: `on_error` is
 * called where it was noticed, perhaps on another thread, and the whole job is aborted with exit code 1. `options` and
 * `on_error` may be null. Cost: starting and ending MPI. */
BARGE_API barge_status barge_run(const barge_context_options *options, barge_job_fn *job, void *user,
                                 barge_error_fn *on_error);

/** Local. An `on_error` that writes the message to standard error. */
BARGE_API void barge_print_error(const barge_error *error, void *user);

#endif
