/* Most steps are made here, in single precision. What the previous iterate lacked, z, obeys z = r + M z, where r is the
 * last step's change and M is the whole transition matrix. A few digits of z are enough, so a run of steps can work in
 * half the cache and traffic, use values as soon as they are new (Gauss-Seidel, in patches) and blend its
 * iterates (mixing.h). Nothing here is trusted: the double-precision step that follows a run gives the bound. */
#ifndef BARGE_PAGERANK_CORRECTION_H
#define BARGE_PAGERANK_CORRECTION_H

#include "mixing.h"
#include "step.h"

/* Starts as {state}. Its vectors are in a `unit` that makes them about 1. */
typedef struct correction {
    pagerank_state *state;
    barge_sweeper *sweeper;
    float *storage;
    bool has_locality, by_patches, is_crawling;
    float *last_change;              /* r */
    float *shares, *next_shares;     /* z, over the out-degrees */
    float *snapshots[MIXED_STRIDES]; /* of the shares, before each stride since the last blend */
    float *from_behind;              /* see relax.h */
    bool is_stale;                   /* the shares have changed since that was set */
    size_t cycles;                   /* of strides and a blend, over all runs */
    size_t steps, stride;            /* in this cycle, and in each of its strides */
    double *sum;                     /* where the corrected iterate goes */
    double unit, residual, residual_before_cycle;
    double total, passed_on; /* the sum of z, and the part of it on vertices with out-edges */
} correction;

/* All but the last are collective. A run begins right after a step that was not halved, with that step's residual; or
 * before any step, when it takes over the whole iterate as z, with no r. */
barge_status barge_correction_begin(correction *run, double residual, bool is_first);
barge_status barge_correction_step(correction *run);
barge_status barge_correction_end(correction *run);
barge_status barge_correction_peek(correction *run, double *shares); /* what ending it would give, but for the scale */
void barge_correction_release(correction *run);

/* Whether ending the run now would waste strides that a blend is about to use. */
static inline bool barge_correction_is_midway(const correction *run) { return run->cycles > 0 && run->steps > 0; }

#endif
