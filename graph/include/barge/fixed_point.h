/** \file
 * Iterations that give each vertex a number, and stop at a stated error.
 *
 * In a step, every vertex receives the sum of its in-neighbours' values, each times its edge's weight.
 * <barge/fixed_point.inc> finds the values that a function of that sum leaves unchanged, and barge_leading_vector those
 * that the sum only scales. Both take far fewer steps than plain iteration. */
#ifndef BARGE_FIXED_POINT_H
#define BARGE_FIXED_POINT_H

#include <barge/checkpoint.h>

#define BARGE_LEAST_TOLERANCE 1e-14 /**< Rounding leaves no room below this. */

/** When an iteration ends. Zero means the default in every field. The same on all ranks. */
typedef struct barge_iteration_options {
    double tolerance;             /**< The largest error, relative to the size of the result. Default: 1e-10. */
    uint64_t max_iterations;      /**< Default: 100,000. */
    barge_checkpoint *checkpoint; /**< Resumes from this, and saves to it, also on reaching `max_iterations`. */
} barge_iteration_options;

/** How far an iteration came. The same on all ranks. */
typedef struct barge_iteration_report {
    uint64_t iterations; /**< Including those taken from a checkpoint. */
    double error;        /**< Relative, as the tolerance is. */
    bool is_proved;      /**< The error is a bound, rounding included. Otherwise it is an estimate. */
    bool converged;      /**< It is within the tolerance. */
    bool on_gpu;
} barge_iteration_report;

/** Called at most once, on all ranks, if an iteration is slow or about to give up. It may make collective calls. It may
 * change `values`, from which the iteration goes on, or end it by returning a failure that the ranks have agreed on. */
typedef barge_status barge_rescue_fn(double *values, void *user);

/** For <barge/fixed_point.inc>. Zero means the default in every field. The same on all ranks. */
typedef struct barge_fixed_point_options {
    barge_iteration_options iteration;
    const void *parameters; /**< For the update. */
    size_t parameter_bytes; /**< Their size. A checkpoint and a GPU need it; a GPU cannot follow pointers in them. */
    bool backward;          /**< Values travel from target to source. */
    /** Promises that each update is a * received + b, with a >= 0, in at most three roundings, and that no weight is
     * negative; a negative one is then an error. If every b is positive, the error can be proved, for each value.
     * The update may then be called for each edge, so it should be cheap. */
    bool is_linear;
    barge_rescue_fn *rescue; /**< Not called once a linear iteration is proved to converge. */
    void *user;              /**< For `rescue`. */
    bool from_ones;          /**< It starts from all ones, and does not read the values. */
    double *length; /**< If given, it gets the result's Euclidean length, and the values are divided by that. */
} barge_fixed_point_options;

/** For barge_leading_vector. Zero means the default in every field. The same on all ranks, but for `halfway`. */
typedef struct barge_leading_options {
    barge_iteration_options iteration;
    /** A step goes along the edges and then back, which gives singular vectors. They are scaled to sum to 1, and their
     * error is an L1 distance. */
    bool there_and_back;
    double *halfway;      /**< With `there_and_back`, gets what the vertices receive on the way there. */
    bool eigenvalue_only; /**< The tolerance is for the residual, so the vector may be further off. */
    barge_rescue_fn *rescue;
    void *user;     /**< For `rescue`. */
    bool from_ones; /**< It starts from all ones, and does not read the values. */
} barge_leading_options;

/** Collective. Finds the largest eigenvalue of a step, and its eigenvector, which has unit length and no negative
 * entry. `values` has one for each slot: on entry a start that is not negative, such as all ones. Where the eigenvector
 * is not unique, the start decides. The error is a Euclidean distance, and an estimate. `options`, `eigenvalue` and
 * `report` may be null. It runs on the context's GPU, if that has one.
 *
 * Errors: ARGUMENT, also for a negative or non-finite weight; MEMORY; DEVICE; the checkpoint's and the rescue's; and
 * NOT_CONVERGED, after which the values and the report hold what was reached.
 *
 * Cost: for each iteration a sweep, or two there and back; 104 bytes a vertex, or 264 in a graph of up to 2^19.
 * A slow run may also copy a small part of the graph, or on rank 0 all of one with up to 2^22 vertices and arcs. */
BARGE_API barge_status barge_leading_vector(barge_graph *graph, const barge_leading_options *options, double *values,
                                            double *eigenvalue, barge_iteration_report *report);

#endif
