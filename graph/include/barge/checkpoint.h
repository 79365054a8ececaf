/** \file
 * Saving a computation's progress, so that it can go on after the job has ended, on any number of ranks. PageRank and
 * vertex programs take a checkpoint in their options; <barge/checkpoint_file.h> makes one. The calls below are for
 * solvers of your own. */
#ifndef BARGE_CHECKPOINT_H
#define BARGE_CHECKPOINT_H

#include <barge/graph.h>

enum { BARGE_SNAPSHOT_COLUMNS = 4 };

/** What a computation needs to go on. None of it may depend on slots or ranks. */
typedef struct barge_snapshot {
    barge_graph *graph;
    uint64_t question; /**< a hash of the kind of computation and of its options */
    uint64_t steps;    /**< made so far */
    void *head;        /**< the same on all ranks */
    size_t head_bytes;
    void *columns[BARGE_SNAPSHOT_COLUMNS]; /**< each has a value per slot */
    size_t value_bytes[BARGE_SNAPSHOT_COLUMNS];
} barge_snapshot;

typedef struct barge_checkpoint barge_checkpoint;

/** All three are collective. */
struct barge_checkpoint {
    /** Call it first. Fills the snapshot if there is a saved one; `steps` stays 0 if there is none. Errors: INPUT for
     * one that is damaged, or from another graph or question. */
    barge_status (*resume)(barge_checkpoint *checkpoint, barge_snapshot *snapshot);
    /** Call it between steps; it costs a small reduction. */
    barge_status (*is_due)(barge_checkpoint *checkpoint, bool *due);
    /** Errors: OUTPUT; INTERRUPTED if it was saved because the job is to stop. */
    barge_status (*save)(barge_checkpoint *checkpoint, const barge_snapshot *snapshot);
};

#endif
