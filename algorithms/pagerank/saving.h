/* PageRank's checkpoints hold the scores so far. Saving disturbs nothing, so the result does not depend on when it
 * happens. Without a checkpoint in the options, the calls do nothing. */
#ifndef BARGE_PAGERANK_SAVING_H
#define BARGE_PAGERANK_SAVING_H

#include "correction.h"

#include "engine/engine.h"

typedef struct saving {
    const pagerank_problem *problem;
    barge_checkpointer checkpointer;
    correction *run; /* that is under way, or null */
    double *scores;
    double *room; /* for them, on the processor at work */
} saving;

/* Collective. If there were saved scores, the snapshot's steps are not 0. */
barge_status barge_saving_resume(saving *saved, const pagerank_problem *problem, const barge_pagerank_options *options);

/* Collective. Saves if that is due or it `must`. `run` is the correction that is under way, or null. */
barge_status barge_saving_step(saving *saved, uint64_t steps, correction *run, bool must);

void barge_saving_release(saving *saved);

#endif
