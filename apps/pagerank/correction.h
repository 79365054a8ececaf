/* Steps in single precision. Successive changes of the iterate obey the same linear map as the iterate itself, and a
 * change needs few digits; so a run of steps is made on the last change alone, in half the cache and half the traffic,
 * and their sum is added to the iterate. Nothing here is trusted: the double-precision step that follows gives the
 * bound. */
#ifndef BARGE_PAGERANK_CORRECTION_H
#define BARGE_PAGERANK_CORRECTION_H

#include "step.h"

/* Starts as {state}. Changes are kept as shares and their sum as scores, in a `unit` that makes them about 1. */
typedef struct correction {
    pagerank_state *state;
    barge_sweeper *sweeper;
    float *change, *next_change, *sum;
    double unit;
    double passed_on; /* the part of `change` that is on vertices with out-edges */
} correction;

/* All but the last are collective. A run begins right after a step that was not halved, with that step's residual. */
barge_status barge_correction_begin(correction *run, double residual);
barge_status barge_correction_step(correction *run, double *residual);
barge_status barge_correction_end(correction *run);
void barge_correction_release(correction *run);

#endif
