/* The steps in double precision, which alone give the error bound.
 *
 * A step is x <- T(x), where T(x) = damping * (what the edges and the dangling vertices pass on) + (1 - damping) *
 * teleport. Wherever dangling scores go, T shrinks L1 distances by the damping. So, by Banach's fixed-point theorem,
 * T(x) is within damping / (1 - damping) * |T(x) - x| of the answer, however x was found. */
#ifndef BARGE_PAGERANK_STEP_H
#define BARGE_PAGERANK_STEP_H

#include "problem.h"

typedef struct step_result {
    double residual;    /* the L1 norm of T(x) - x */
    double error_bound; /* for the new iterate, rounding included */
} step_result;

/* Collective. Takes `count` steps, and gives the result of the last. Only plain steps can be several. */
barge_status barge_pagerank_steps(pagerank_problem *problem, step_kind kind, size_t count, step_result *result);

/* Collective. Turns `shares` into the host's `scores`; a GPU does so by way of `room`. Any of them may be the same. */
barge_status barge_pagerank_unshare(const pagerank_problem *problem, const double *shares, double *room,
                                    double *scores);

/* The part of a step's error bound that is due to rounding. */
double barge_pagerank_rounding(const pagerank_problem *problem, step_kind kind);

#endif
