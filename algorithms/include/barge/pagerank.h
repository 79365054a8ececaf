/** \file
 * PageRank, with a proved bound on its error.
 *
 * Scores sum to 1. A vertex shares its score among its out-edges, repeats and self-loops included, in proportion to
 * their weights. One that has none, or only zero weights, dangles: by default its score goes where teleports go. */
#ifndef BARGE_PAGERANK_H
#define BARGE_PAGERANK_H

#include <barge/checkpoint.h>

#define BARGE_DEFAULT_DAMPING 0.85    /**< The chance of following an edge, unless the options give one. */
#define BARGE_DEFAULT_TOLERANCE 1e-10 /**< The largest L1 error, unless the options give one. */

/** What to compute. Zero means the default in every field, and the options are the same on all ranks.
 *
 * `teleport`, `start` and `dangling` have a number for each slot, finite and not negative, in any scale. Each is given
 * on all ranks that have slots, or on none. */
typedef struct barge_pagerank_options {
    double damping;     /**< From 0 up to, but not including, 1. */
    bool damping_given; /**< Takes a damping of 0 at its word. */
    /** The largest L1 distance from the exact scores. Double precision can prove about 1.5e-15 / (1 - damping), or
     * twice that with weights, `teleport` or `dangling`; less is refused. */
    double tolerance;
    uint64_t max_iterations; /**< Default: more than the tolerance can need. */
    bool fixed_steps;        /**< Instead, makes exactly `iterations` synchronous steps from equal scores. */
    uint64_t iterations;     /**< Only with `fixed_steps`. */
    /** Where teleports go; default: everywhere alike. What they cannot reach scores exactly 0, except with
     * `fixed_steps` or `dangling_uniform`. */
    const double *teleport;
    const double *start;   /**< Earlier scores, which save iterations if they are close; may be `scores` itself. */
    bool dangling_uniform; /**< Dangling scores go everywhere alike, even with `teleport`. */
    /** Resumes from this, and saves to it, also on reaching `max_iterations`. One that was saved with other options
     * than that and `start` is refused. */
    barge_checkpoint *checkpoint;
    const double *dangling; /**< Where dangling scores go, as in NetworkX. Not with `dangling_uniform`. */
} barge_pagerank_options;

/** How far a call came. */
typedef struct barge_pagerank_report {
    uint64_t iterations; /**< Including those taken from a checkpoint. */
    double error_bound;  /**< On the L1 distance from the exact scores, rounding included. */
    bool converged;      /**< The bound is within the tolerance. */
} barge_pagerank_report;

/** Collective. Fills the caller's `scores`, one for each slot. `options` and `report` may be null. It runs on the
 * context's GPU, if that has one; all arrays are still the host's.
 *
 * Errors: ARGUMENT for options out of range, a negative or non-finite number, or a `teleport` or `dangling` of zeros;
 * MEMORY; DEVICE; the checkpoint's; and NOT_CONVERGED, after which the scores and the report hold what was reached.
 *
 * Cost: a sweep for each iteration; 32 bytes a vertex besides the sweepers', and 8 more each for weights, `teleport`
 * and `dangling`. On one rank's CPU, a `teleport` of a few vertices is first tried by pushes around them, if the graph
 * has BARGE_OUT_ROWS or locality. It gets that layout, and the iterations are then rounds of pushes. */
BARGE_API barge_status barge_pagerank(barge_graph *graph, const barge_pagerank_options *options, double *scores,
                                      barge_pagerank_report *report);

/** The parts of a vertex's score that do not come along its in-edges, and the sum of all parts. */
typedef struct barge_explanation {
    double teleported;    /**< From teleports. */
    double from_dangling; /**< From the vertices that dangle. */
    double total;         /**< As near to the exact score as the scores that were given are. */
} barge_explanation;

/** Collective. Splits the score of the vertex `id` by where it comes from. `scores` are those that barge_pagerank gave
 * for `options`, which may be null. `shares` gets what each slot passes to that vertex along its edges.
 *
 * Errors: ARGUMENT, also for a vertex that is not there; MEMORY. Cost: barge_graph_adjacency, and a pass over it. */
BARGE_API barge_status barge_pagerank_explain(barge_graph *graph, const barge_pagerank_options *options,
                                              const double *scores, uint64_t id, double *shares,
                                              barge_explanation *explanation);

#endif
