/* Runs of steps in single precision, which do most of the work. This is iterative refinement in mixed precision (Moler,
 * "Iterative Refinement in Floating Point", 1967).
 *
 * Let r be the change that the last double-precision step made, and M the whole transition matrix. What the iterate
 * before that step lacked, z, obeys z = r + M z. A few digits of z are enough, so a run can solve for it in half the
 * cache and traffic, and use values as soon as they are new (gauss_seidel.c). Where steps converge slowly, it also
 * accelerates them. Nothing here is trusted: the double-precision step that follows a run gives the bound. */
#ifndef BARGE_PAGERANK_CORRECTION_H
#define BARGE_PAGERANK_CORRECTION_H

#include "problem.h"

typedef enum acceleration {
    NO_ACCELERATION,
    /* Anderson mixing, restarted after each blend. It suits any graph, but reads and writes several more vectors. */
    ANDERSON,
    /* Chebyshev's semi-iteration (Golub and Varga, 1961). It costs next to nothing, but needs real eigenvalues, such as
     * those of a symmetric graph. It is given up if the residual does not fall as they promise. */
    CHEBYSHEV
} acceleration;

/* It serves all the runs of a solve, and starts with only `problem` set. */
typedef struct correction {
    pagerank_problem *problem;
    barge_sweeper *sweeper;
    float *storage;
    bool can_use_gauss_seidel, uses_gauss_seidel, can_use_chebyshev, is_crawling;
    acceleration acceleration;
    correction_work work;
    size_t blends; /* that were tried, over all runs */
    size_t steps;  /* in this cycle so far; only Anderson mixing has more than one cycle in a run */
    size_t stride; /* the steps in each of its strides */
    size_t steps_in_run;
    double residual, residual_before_cycle;
    double first_residual; /* of this run */
} correction;

/* Collective. A run begins right after a step that was not halved, with that step's residual. Or it `is_first`, before
 * any step, and takes over the whole iterate as z, with no r. */
barge_status barge_correction_begin(correction *run, double residual, bool is_first);

/* Collective. Takes `*count` steps, up to BARGE_RECENT_PASSES, but stops at the end of a cycle; gives how many it took,
 * and the residual of each. */
barge_status barge_correction_steps(correction *run, size_t *count, double *residuals);

/* Collective. Adds the correction to the problem's iterate. */
barge_status barge_correction_end(correction *run);

/* Collective. The shares that ending the run would give, but for their scale. The run can go on. */
barge_status barge_correction_peek(correction *run, double *shares);

void barge_correction_release(correction *run);

/* Whether ending the run now would waste strides that a blend is about to use. */
static inline bool barge_correction_is_midway(const correction *run) {
    return run->acceleration == ANDERSON && run->steps > 0;
}

#endif
