/* One step of the iteration x <- T(x), where T(x) = damping * (what the edges and the dangling vertices pass on) +
 * (1 - damping) * teleport. T shrinks L1 distances by the damping, so the size of a step bounds the distance left. */
#ifndef BARGE_PAGERANK_STEP_H
#define BARGE_PAGERANK_STEP_H

#include "passes.h"

#include <barge/pagerank.h>

typedef struct pagerank_state {
    barge_graph *graph;
    bool on_gpu;
    const pagerank_passes *passes;
    barge_sweeper *sweeper, *exact_sweeper;
    pagerank_vectors vectors;
    bool is_cold; /* the first iterate knows nothing of the answer */
    /* The rest is in the host's memory. On the CPU, the vectors are these very arrays. */
    const double *weights; /* the graph's or `scaled_weights`; these three are null if it has none */
    double *scaled_weights, *out_weights;
    double *teleport;
    double *scores, *spare;
} pagerank_state;

typedef struct step_result {
    double residual;    /* the L1 norm of T(x) - x */
    double error_bound; /* for the new iterate */
} step_result;

/* These are collective. The state works in `scores`, and is released whether or not it could be posed. It starts from
 * the `resumed` scores, unless they are null. */
barge_status barge_pagerank_pose(pagerank_state *state, barge_graph *graph, const barge_pagerank_options *options,
                                 double *scores);
barge_status barge_pagerank_start(pagerank_state *state, const barge_pagerank_options *options, const double *resumed);

/* Takes `count` steps, and gives the result of the last. Only plain steps can be several. */
barge_status barge_pagerank_steps(pagerank_state *state, step_kind kind, size_t count, step_result *result);

/* Turns `shares` into the host's `scores`; a GPU does so by way of `room`. Any of them may be the same. */
barge_status barge_pagerank_unshare(const pagerank_state *state, const double *shares, double *room, double *scores);

/* For one rank. If the graph is acyclic and that `is_done`, leaves the answer in `spare`, in some scale. */
barge_status barge_pagerank_peel(const pagerank_state *state, bool *is_done);

/* Whether any rank has `vector`; it is an error if only some that need it do. */
barge_status barge_pagerank_is_given(const pagerank_state *state, const double *vector, bool *given);

/* Scales `given` into `scaled` so that it sums to 1, unless it is all zeros. The two may be the same. */
barge_status barge_pagerank_normalize(const pagerank_state *state, const double *given, double *scaled, bool *is_zero);

barge_status barge_pagerank_create_sweeper(const pagerank_state *state, const barge_combiner *combiner,
                                           barge_sweeper **created);

void barge_pagerank_release(pagerank_state *state);

/* The part of a step's error bound that is due to rounding. */
double barge_pagerank_rounding(const pagerank_state *state, step_kind kind);

#endif
