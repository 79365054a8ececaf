/** \file
 * HITS, Katz and eigenvector centrality, with NetworkX's definitions and scaling.
 *
 * All are collective, and fill the caller's arrays with a score for each slot. Edges count by their weights, and
 * repeats add up. `options` and `report` may be null. They run on the context's GPU, if that has one; all arrays are
 * still the host's.
 *
 * Errors: ARGUMENT, also for a weight that is negative or not finite; MEMORY; DEVICE; the checkpoint's; and
 * NOT_CONVERGED, after which the report says what was reached. */
#ifndef BARGE_CENTRALITY_H
#define BARGE_CENTRALITY_H

#include <barge/fixed_point.h>

/** How far a call came, and what else it found. The same on all ranks. */
typedef struct barge_centrality_report {
    barge_iteration_report iteration;
    double eigenvalue;     /**< The largest of the matrix that was iterated; for Katz, only if `alpha` diverges. */
    double alpha;          /**< For Katz: the one that was used. */
    double length;         /**< For Katz: that of the scores before they were scaled. */
    bool may_be_ambiguous; /**< For eigenvector centrality: strong components tie, so there are other answers. */
} barge_centrality_report;

/** A vertex's authority is in proportion to the sum of the hub scores of those that point to it, and its hub score to
 * the sum of the authorities that it points to. Each sums to 1, and the error is an estimated L1 distance. Where the
 * answer is not unique, it is the limit from equal hub scores.
 *
 * Cost: two sweeps for each iteration, the memory of barge_leading_vector, and a reversed copy of a directed
 * graph's edges on several ranks, on a GPU, or if it is slow. */
BARGE_API barge_status barge_hits(barge_graph *graph, const barge_iteration_options *options, double *hubs,
                                  double *authorities, barge_centrality_report *report);

/** What to compute. Zero means the default in every field. The same on all ranks, but for `beta`. */
typedef struct barge_katz_options {
    barge_iteration_options iteration;
    /** What each edge of a walk multiplies its worth by. It must be below 1 over the largest eigenvalue. Default: about
     * half of that, from a bound that always holds. */
    double alpha;
    const double *beta; /**< For each slot, what it has of its own; finite and not negative. Default: 1. */
} barge_katz_options;

/** A vertex's score is `beta`, plus `alpha` times the sum of its in-neighbours' scores; then all are scaled to unit
 * length. The error is a Euclidean distance. It is proved, unless some `beta` is 0 or the scores span many orders of
 * magnitude. An `alpha` that diverges is NOT_CONVERGED, and the message gives the largest that works.
 *
 * Cost: a sweep for each iteration, eight more for the default `alpha`, and up to 56 bytes a vertex. */
BARGE_API barge_status barge_katz(barge_graph *graph, const barge_katz_options *options, double *scores,
                                  barge_centrality_report *report);

/** A vertex's score is in proportion to the sum of its in-neighbours' scores, with the largest eigenvalue. The scores
 * have unit length, and the error is an estimated Euclidean distance. A graph with vertices but no cycle has no such
 * scores, and is an INPUT error.
 *
 * Cost: a sweep for each iteration, and the memory of barge_leading_vector. A graph that converges slowly and is not
 * strongly connected also needs a copy of the edges within its strong components. With a `report`, a short
 * search looks for a tie. */
BARGE_API barge_status barge_eigenvector(barge_graph *graph, const barge_iteration_options *options, double *scores,
                                         barge_centrality_report *report);

#endif
