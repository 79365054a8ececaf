/** \file
 * Vertex programs: a few small functions, which <barge/program.inc> inlines into the engine's loops.
 *
 * In each step every active vertex sends its message along its edges, and the messages to a vertex are combined. Then
 * each vertex that is active, or got something other than the identity, is updated, and says whether it is active in
 * the next step. The program ends when none is. This is the model of Pregel (Malewicz and others, 2010). */
#ifndef BARGE_PROGRAM_H
#define BARGE_PROGRAM_H

#include <barge/checkpoint.h>
#include <barge/vertices.h>

/** What a program may know of a vertex. */
typedef struct barge_vertex {
    uint64_t id;
    uint32_t slot;
    uint32_t out_degree;
    const void *parameters; /**< as given in the options, or as the hook has changed them */
    /** \cond private */
    const barge_degrees *degrees;
    unsigned *mistakes;
    /** \endcond */
} barge_vertex;

/** The aggregates that every program has. With BARGE_AGGREGATES it has that many of each kind. */
enum { BARGE_PROGRAM_SUMS = 4, BARGE_PROGRAM_EXTREMES = 2 };

/** The first few aggregates. What vertices contribute in one step, all can read in the next. */
typedef struct barge_aggregates {
    double sum[BARGE_PROGRAM_SUMS];
    double min[BARGE_PROGRAM_EXTREMES];
    double max[BARGE_PROGRAM_EXTREMES];
} barge_aggregates;

/** What a program may know of the step that it is in. */
typedef struct barge_step {
    uint64_t number;           /**< 0 while starting */
    uint64_t vertices;         /**< in the whole graph */
    barge_aggregates previous; /**< of the step before; barge_previous_sum and its twins reach the others too */
    /** \cond private */
    barge_aggregates next;
    unsigned more_count;         /* BARGE_AGGREGATES, or 0 */
    const double *more_previous; /* so many sums, then minima, then maxima; the first few of each are unused */
    double *more_next;
    unsigned mistakes;
    /** \endcond */
} barge_step;

#include <barge/detail/aggregates.h>

/** Contributes `value` to a sum. An index that the program does not have ends the run with BARGE_ERROR_ARGUMENT. */
BARGE_FN void barge_step_sum(barge_step *step, int index, double value) {
    barge_aggregate(step, BARGE_SUM_KIND, index, value);
}

/** Contributes `value` to a minimum. */
BARGE_FN void barge_step_min(barge_step *step, int index, double value) {
    barge_aggregate(step, BARGE_MIN_KIND, index, value);
}

/** Contributes `value` to a maximum. */
BARGE_FN void barge_step_max(barge_step *step, int index, double value) {
    barge_aggregate(step, BARGE_MAX_KIND, index, value);
}

/** A sum of the step before, over all ranks; 0 if nothing was contributed. The index is checked as above. */
BARGE_FN double barge_previous_sum(barge_step *step, int index) {
    return barge_previous_aggregate(step, BARGE_SUM_KIND, index);
}

/** A minimum of the step before; infinity if nothing was contributed. */
BARGE_FN double barge_previous_min(barge_step *step, int index) {
    return barge_previous_aggregate(step, BARGE_MIN_KIND, index);
}

/** A maximum of the step before; minus infinity if nothing was contributed. */
BARGE_FN double barge_previous_max(barge_step *step, int index) {
    return barge_previous_aggregate(step, BARGE_MAX_KIND, index);
}

/** \cond private */
BARGE_FN bool barge_knows_degrees(barge_vertex vertex) {
    if (!vertex.degrees) *vertex.mistakes |= BARGE_MISTAKE_DEGREES;
    return vertex.degrees != NULL;
}
/** \endcond */

/** The number of in-edges. Without BARGE_DEGREES, this and the next two end the run with BARGE_ERROR_ARGUMENT. */
BARGE_FN uint64_t barge_in_degree(barge_vertex vertex) {
    return barge_knows_degrees(vertex) ? vertex.degrees->in[vertex.slot] : 0;
}

/** The sum of the out-edges' weights; their number in a graph without weights. */
BARGE_FN double barge_out_weight(barge_vertex vertex) {
    return barge_knows_degrees(vertex) ? vertex.degrees->out_weights[vertex.slot] : 0;
}

/** The same for the in-edges. */
BARGE_FN double barge_in_weight(barge_vertex vertex) {
    return barge_knows_degrees(vertex) ? vertex.degrees->in_weights[vertex.slot] : 0;
}

/** Which way messages travel. In an undirected graph all three are the same. */
typedef enum barge_flow {
    BARGE_FORWARD = 0, /**< along out-edges */
    BARGE_BACKWARD,    /**< along in-edges, from target to source */
    BARGE_BOTH_WAYS    /**< a loop then delivers twice */
} barge_flow;

/** How a step moves its messages. The choice changes only the speed, and the order in which messages are combined. A
 * GPU always sweeps. */
typedef enum barge_step_kind {
    BARGE_STEPS_AUTO = 0, /**< whichever is cheapest, step by step */
    BARGE_STEPS_DENSE,    /**< a sweep over all edges */
    BARGE_STEPS_SPARSE,   /**< a push along the edges of the active vertices */
    BARGE_STEPS_PULL      /**< each vertex that is not settled looks through its edges until it is */
} barge_step_kind;

/** What the hook between steps sees, and what it may change. */
typedef struct barge_between_steps {
    barge_step *step; /**< its `number` is that of the step just made, whose aggregates are the `previous` ones */
    uint64_t active;  /**< vertices, over all ranks; for a prioritized program, just more than 0 while there are any */
    void *parameters; /**< the run's own copy, which the hook may change */
    barge_flow flow;  /**< for the steps from now on */
    bool wakes_all;   /**< set it to have the next step update every vertex that is not settled */
    bool stops;       /**< set it to end the run */
} barge_between_steps;

/** Called on every rank after the start and after each step, the last included. It must decide the same on all ranks,
 * and may make collective calls. Any status but BARGE_OK ends the run; return barge_fail(...) to give the message. What
 * it needs to go on from a checkpoint belongs in the parameters, which are saved. */
typedef barge_status barge_hook_fn(barge_between_steps *between, void *user);

/** Zero means the default in every field. The same on all ranks. */
typedef struct barge_program_options {
    const void *parameters;
    uint64_t max_steps; /**< default: no limit */
    barge_step_kind steps;
    /** Resumes from this, and saves to it. States must then hold no slots, ranks or pointers. One that was saved by a
     * run that began with other parameters is refused. */
    barge_checkpoint *checkpoint;
    /** The size of the parameters. A checkpoint, a hook and a GPU need it; a GPU cannot follow pointers in them. */
    size_t parameter_bytes;
    barge_flow flow;
    barge_hook_fn *between_steps;
    void *user; /**< for the hook */
} barge_program_options;

/** The same on all ranks. */
typedef struct barge_program_report {
    uint64_t steps, sparse_steps;
    bool halted;                 /**< rather than stopped by `max_steps` */
    barge_aggregates aggregates; /**< of the last step */
    bool on_gpu;                 /**< as it is if the context has one, and the program was compiled as CUDA */
    uint64_t pulled_steps;
    uint64_t followed_edges; /**< by the sparse steps */
} barge_program_report;

#endif
