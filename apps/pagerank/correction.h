/* Most steps are made here, in single precision. What the previous iterate lacked, z, obeys z = r + M z, where r is the
 * last step's change and M is the whole transition matrix. A few digits of z are enough, so a run of steps can work in
 * half the cache and traffic, use values as soon as they are new (Gauss-Seidel) and blend its iterates (mixing.h).
 * Nothing here is trusted: the double-precision step that follows a run gives the bound. */
#ifndef BARGE_PAGERANK_CORRECTION_H
#define BARGE_PAGERANK_CORRECTION_H

#include "mixing.h"
#include "step.h"

/* Starts as {state}. Its vectors are in a `unit` that makes them about 1. */
typedef struct correction {
    pagerank_state *state;
    barge_sweeper *sweeper;
    float *storage;
    float *last_change;          /* r */
    float *shares;               /* z, over the out-degrees */
    float *changes[MIXED_STEPS]; /* of z, in each step since the last blend */
    size_t steps;
    double *sum; /* where the corrected iterate goes */
    double unit, residual;
    double total, passed_on; /* the sum of z, and the part of it on vertices with out-edges */
} correction;

/* All but the last are collective. A run begins right after a step that was not halved, with that step's residual. */
barge_status barge_correction_begin(correction *run, double residual);
barge_status barge_correction_step(correction *run);
barge_status barge_correction_end(correction *run);
barge_status barge_correction_peek(correction *run, double *shares); /* what ending it would give, but for the scale */
void barge_correction_release(correction *run);

#endif
