/* The problem to solve, in the form that the steps need, and the iterate so far. All calls but the release are
 * collective. */
#ifndef BARGE_PAGERANK_PROBLEM_H
#define BARGE_PAGERANK_PROBLEM_H

#include "passes.h"

#include <barge/pagerank.h>

typedef struct pagerank_problem {
    barge_graph *graph;
    barge_context *context;
    uint32_t slots;
    bool on_gpu;
    unsigned layout; /* of the edges that are swept */
    const pagerank_passes *passes;
    barge_sweeper *sweeper, *exact_sweeper, *narrow_sweeper;
    pagerank_vectors vectors;
    const float *narrow_shares; /* if not null, the shares once more: they happen to be floats */
    bool is_balanced;           /* vertices have about as many in-edges as out-edges */
    bool has_dead_ends;         /* the graph is directed, and many vertices have no out-edge */
    bool is_cold;               /* the first iterate knows nothing of the answer */

    /* The rest is in the host's memory. On the CPU, the vectors are these very arrays. */
    const double *weights; /* the graph's or `scaled_weights`; these three are null if it has none */
    double *scaled_weights, *out_weights;
    double *teleport, *dangling_targets;
    double *scores; /* the caller's */
    double *spare;
} pagerank_problem;

/* Whether no vertex has many in-edges, as far as the spans tell. */
static inline bool barge_pagerank_has_short_sums(const pagerank_problem *problem) {
    return barge_graph_fan_in_bound(problem->graph) <= (uint64_t)SHORT_SUM * BARGE_SPAN_SLOTS;
}

/* The problem works in `scores`. It starts as {0}, and is released whether or not it could be posed. */
barge_status barge_pagerank_pose(pagerank_problem *problem, barge_graph *graph, const barge_pagerank_options *options,
                                 double *scores);
void barge_pagerank_release(pagerank_problem *problem);

barge_status barge_pagerank_create_sweeper(const pagerank_problem *problem, const barge_combiner *combiner,
                                           barge_sweeper **created);

/* edge_weights.c. Local; it records its failures. Sets the three arrays of weights, and spoils `spare`. */
void barge_pagerank_weigh_edges(pagerank_problem *problem);

/* distribution.c. Whether any rank has `vector`; it is an error if only some that need it do. */
barge_status barge_pagerank_is_given(const pagerank_problem *problem, const double *vector, bool *is_given);

/* distribution.c. Scales `given` into `scaled` so that it sums to 1, unless it is all zeros. The two may be the same.
 */
barge_status barge_pagerank_normalize(const pagerank_problem *problem, const double *given, double *scaled,
                                      bool *is_zero);

/* balance.c. Sets `is_balanced` and `has_dead_ends`. */
barge_status barge_pagerank_find_balance(pagerank_problem *problem);

/* start.c. Sets the first iterate: the `resumed` scores, unless they are null. */
barge_status barge_pagerank_start(pagerank_problem *problem, const barge_pagerank_options *options,
                                  const double *resumed);

#endif
