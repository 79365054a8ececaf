/** \file
 * A checkpoint in a file. Each save replaces the one before it at a stroke, so the job may be killed at any moment. */
#ifndef BARGE_CHECKPOINT_FILE_H
#define BARGE_CHECKPOINT_FILE_H

#include <barge/checkpoint.h>

/** When to save. Zero means the default in every field. */
typedef struct barge_checkpoint_options {
    double seconds; /**< Between saves. Default: 1, or more if saving would take over a twentieth of the time. */
    /** Asked between steps. Once it is true on any rank, the work is saved and ends with INTERRUPTED. */
    bool (*should_stop)(void *user);
    void *user; /**< Passed to `should_stop`. */
} barge_checkpoint_options;

/** Collective. Checks that `path`, as rank 0 sees it, can be written, and is either absent or a checkpoint. It serves
 * one computation, and never replaces or removes another's. `options` may be null. The caller owns the result.
 *
 * Errors: ARGUMENT, INPUT, OUTPUT, MEMORY. */
BARGE_API barge_status barge_checkpoint_open(barge_context *context, const char *path,
                                             const barge_checkpoint_options *options, barge_checkpoint **created);

/** Local. The steps that had been made when the checkpoint was resumed, or 0. */
BARGE_API uint64_t barge_checkpoint_resumed_steps(const barge_checkpoint *checkpoint);

/** Local; null is ignored. Give `is_done` once the results are safe, and the file is removed. */
BARGE_API void barge_checkpoint_close(barge_checkpoint *checkpoint, bool is_done);

#endif
