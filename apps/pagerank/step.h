/* One step of the iteration x <- T(x), where T(x) = damping * (what the edges and the dangling vertices pass on) +
 * (1 - damping) / n. T shrinks L1 distances by the damping, so the size of a step bounds the distance that is left. */
#ifndef BARGE_PAGERANK_STEP_H
#define BARGE_PAGERANK_STEP_H

#include <barge/sweep.h>

/* The iterate is kept as shares: a vertex's score over its out-degree, or over 1 if it dangles. */
typedef struct pagerank_state {
    const barge_graph *graph;
    barge_sweeper *sweeper;
    const uint32_t *degrees;
    double damping, vertices;
    double *scores, *spare;
    double *shares, *next_shares; /* the two above, in turn */
    double *parts;                /* for exact steps only */
    double dangling;
} pagerank_state;

typedef struct step_kind {
    bool exact;  /* sums without accumulated rounding, in two sweeps */
    bool halved; /* goes only half way to T(x) */
} step_kind;

typedef struct step_result {
    double residual;    /* the L1 norm of T(x) - x */
    double error_bound; /* for the new iterate */
} step_result;

/* All but the last two are collective. The state works in `scores`, and is released whether or not it started. */
barge_status barge_pagerank_start(pagerank_state *state, const barge_graph *graph, double damping, double *scores);
barge_status barge_pagerank_step(pagerank_state *state, step_kind kind, step_result *result);
barge_status barge_pagerank_finish(pagerank_state *state);
void barge_pagerank_release(pagerank_state *state);

/* The part of a step's error bound that is due to rounding. */
double barge_pagerank_rounding(const pagerank_state *state, step_kind kind);

#endif
