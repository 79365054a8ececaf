/* PageRank, with a proved bound on its error.
 *
 * Scores sum to 1. A vertex shares its score among its out-edges, repeats and self-loops included, in proportion to
 * their weights. One that has none, or only zero weights, dangles: its score goes where teleports go. */
#ifndef BARGE_PAGERANK_H
#define BARGE_PAGERANK_H

#include <barge/checkpoint.h>

#define BARGE_DEFAULT_DAMPING 0.85
#define BARGE_DEFAULT_TOLERANCE 1e-10

/* Zero means the default in every field. The same on all ranks. */
typedef struct barge_pagerank_options {
    double damping;          /* from 0 up to, but not including, 1 */
    bool damping_given;      /* takes a damping of 0 at its word */
    double tolerance;        /* the largest L1 distance from the exact scores */
    uint64_t max_iterations; /* default: more than the tolerance can need */
    bool fixed_steps;        /* instead, makes exactly `iterations` synchronous steps from equal scores */
    uint64_t iterations;
    /* The next two have a number per slot, in any scale, and are given on all ranks that have slots or on none. */
    const double *teleport; /* where teleports go; default: everywhere alike. What they cannot reach scores exactly 0 */
    const double *start;    /* earlier scores, which save iterations if they are close; may be `scores` itself */
    bool dangling_uniform;  /* dangling scores go everywhere alike, even with `teleport` */
    /* Resumes from this, and saves to it, also on reaching `max_iterations`. One that was saved with other options than
     * that and `start` is refused. */
    barge_checkpoint *checkpoint;
} barge_pagerank_options;

typedef struct barge_pagerank_report {
    uint64_t iterations;
    double error_bound; /* on the L1 distance from the exact scores, rounding included */
    bool converged;     /* the bound is within the tolerance */
} barge_pagerank_report;

/* Collective. Fills the caller's `scores`, one per slot. `options` and `report` may be null.
 * Errors: ARGUMENT for options out of range, a negative or non-finite number, or a `teleport` of zeros; MEMORY;
 * the checkpoint's;
 * NOT_CONVERGED, after which the scores and the report hold what was reached. Cost: a sweep per iteration, and 32 bytes
 * a vertex besides the sweepers', and 8 more each for weights and `teleport`.
 * It runs on the context's GPU, if that has one, which adds DEVICE to the errors; all arrays are still the host's. */
BARGE_API barge_status barge_pagerank(barge_graph *graph, const barge_pagerank_options *options, double *scores,
                                      barge_pagerank_report *report);

#endif
