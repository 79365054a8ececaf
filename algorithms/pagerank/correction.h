/* Most steps are made here, in single precision. What the previous iterate lacked, z, obeys z = r + M z, where r is the
 * last step's change and M is the whole transition matrix. A few digits of z are enough, so a run of steps can work in
 * half the cache and traffic, use values as soon as they are new (Gauss-Seidel, in patches) and blend its
 * iterates (mixing.h). Nothing here is trusted: the double-precision step that follows a run gives the bound. */
#ifndef BARGE_PAGERANK_CORRECTION_H
#define BARGE_PAGERANK_CORRECTION_H

#include "step.h"

/* Starts as {state}. */
typedef struct correction {
    pagerank_state *state;
    barge_sweeper *sweeper;
    float *storage;
    bool has_locality, by_patches, is_crawling;
    correction_work work;
    size_t cycles;        /* of strides and a blend, over all runs */
    size_t steps, stride; /* in this cycle, and in each of its strides */
    double residual, residual_before_cycle;
} correction;

/* All but the last are collective. A run begins right after a step that was not halved, with that step's residual; or
 * before any step, when it takes over the whole iterate as z, with no r. */
barge_status barge_correction_begin(correction *run, double residual, bool is_first);
barge_status barge_correction_end(correction *run);
barge_status barge_correction_peek(correction *run, double *shares); /* what ending it would give, but for the scale */
void barge_correction_release(correction *run);

/* Collective. Takes `*count` steps, up to BARGE_RECENT_PASSES, but stops at the end of a cycle; gives how many it took,
 * and the residual of each. */
barge_status barge_correction_steps(correction *run, size_t *count, double *residuals);

/* Whether ending the run now would waste strides that a blend is about to use. */
static inline bool barge_correction_is_midway(const correction *run) { return run->cycles > 0 && run->steps > 0; }

#endif
