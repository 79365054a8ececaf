/* The engine runs vertex programs: <barge/program.h>, <barge/search.h> and <barge/neighbors.h> are its face. Under them
 * lies one operator, as edgeMap does in Ligra (Shun and Blelloch, 2013); run.h is the map of its parts.
 *
 * To the rest of the library it offers the one driver of checkpoints, and the arithmetic of Anderson mixing. */
#ifndef BARGE_ENGINE_H
#define BARGE_ENGINE_H

#include "anderson.h"

#include <barge/checkpoint.h>

/* Collective. Brings the snapshot's head and columns up to date, without disturbing the computation. */
typedef barge_status barge_snapshot_fn(void *user);

typedef struct barge_checkpointer {
    barge_checkpoint *checkpoint; /* null if the computation has none; the calls below then do nothing */
    barge_snapshot snapshot;
    barge_snapshot_fn *refresh; /* may be null */
    void *user;
} barge_checkpointer;

/* Collective, before the first step. Fills the snapshot if one was saved; its `steps` stay 0 otherwise. */
BARGE_INTERNAL barge_status barge_checkpointer_resume(barge_checkpointer *checkpointer);

/* Collective, after each step. Saves if that is due, or if it `must`. */
BARGE_INTERNAL barge_status barge_checkpointer_step(barge_checkpointer *checkpointer, uint64_t steps, bool must);

/* Local. What tells the checkpoint of one computation from that of another: a hash of its name and parameters. */
BARGE_INTERNAL uint64_t barge_question(const char *name, const void *parameters, size_t bytes);

#endif
