/* What both drivers work in: vectors on the processor at work, the limits of the iteration, and its checkpoint. */
#ifndef BARGE_FIXED_POINT_WORKSPACE_H
#define BARGE_FIXED_POINT_WORKSPACE_H

#include "engine/engine.h"
#include "passes.h"

/* What a checkpoint holds besides the values. */
typedef struct saved_head {
    double amplification; /* the error, over the residual */
    uint64_t was_rescued;
} saved_head;

typedef struct workspace {
    /* The driver sets these. */
    barge_graph *graph;
    const char *call;
    barge_iteration_options limits;
    double *values; /* the caller's */
    barge_rescue_fn *rescue;
    void *user;
    barge_iteration_report *report; /* with `on_gpu` set */

    barge_context *context;
    const vector_passes *passes;
    barge_sweeper *sweepers[2], *splitters[2]; /* of whole terms and of their parts, forward and backward */
    barge_sweeper *visitor;                    /* one of them, for passes without edges */
    double longest_sum;                        /* the most terms that a vertex adds up in any of them */
    double *vectors;
    size_t pitch;
    double *coefficients; /* on a GPU */
    void *copies[2];      /* on a GPU, of the caller's arrays */
    barge_checkpointer checkpointer;
    saved_head head;
} workspace;

#define SCOPED_WORKSPACE __attribute__((cleanup(barge_workspace_release)))

/* Collective. Checks the arguments, fills in the defaults, and makes room for so many vectors. */
barge_status barge_workspace_open(workspace *space, size_t vectors);

void barge_workspace_release(workspace *space);

/* Collective. Makes the sweeper of whole terms for this direction. */
barge_status barge_workspace_add_sweeper(workspace *space, bool backward);

/* Collective. The first half of an exact sweep: sets `out` to the sums of the terms' coarse parts. The direction's
 * splitter, with the same pivot, then brings those of the fine parts. */
barge_status barge_workspace_sweep_coarse(workspace *space, bool backward, const double *values, double pivot,
                                          double *out);

/* Collective. Refuses weights that are negative or not finite, and finds the largest,
 * which is 1 without weights. */
barge_status barge_workspace_check_weights(const workspace *space, double *heaviest);

/* Collective. Makes `longest_sum` hold for backward sweeps, before they have a sweeper. */
barge_status barge_workspace_allow_for_out_degrees(workspace *space);

/* Collective. Takes the values and the head from the checkpoint, if one was saved. `refresh` is to bring the caller's
 * values up to date. */
barge_status barge_workspace_resume(workspace *space, uint64_t question, barge_snapshot_fn *refresh, void *user);

/* Collective. Saves if that is due, or if the iterations are used up. */
barge_status barge_workspace_save(workspace *space);

/* Local. Copies between the host and a vector. A failure is recorded for the next collective. */
void barge_workspace_load(const workspace *space, double *vector, const double *values);
void barge_workspace_fetch(const workspace *space, double *values, const double *vector);

/* Collective. Makes the first vector the caller's values; or all ones, unless a checkpoint has brought those values. */
barge_status barge_workspace_start(const workspace *space, bool from_ones);

/* Collective. Sets `to` to `from` times `factor`. */
barge_status barge_workspace_scale(const workspace *space, double *to, const double *from, double factor);

/* Collective. Measures `vector`, and its difference from `factor` times the first vector. */
barge_status barge_workspace_compare(const workspace *space, const double *vector, double factor, barge_totals *totals);

/* Local. The coefficients where a pass can read them, until the next call. */
const double *barge_workspace_place(const workspace *space, const double *coefficients, size_t count);

/* Collective. Ends the iteration: with BARGE_ERROR_NOT_CONVERGED, unless the report's error is within the tolerance. */
barge_status barge_workspace_conclude(const workspace *space);

static inline double *vector_at(const workspace *space, size_t index) { return space->vectors + index * space->pitch; }

/* For a pass on the first `count` vectors. */
static inline vector_work work_on(const workspace *space, size_t count, double *out) {
    return (vector_work){.vectors = space->vectors, .pitch = space->pitch, .count = count, .factor = 1, .out = out};
}

/* For an exact sweep whose sums are at most this large, with room for them to double. */
static inline double pivot_above(double sum) { return sum > 0 && isfinite(sum) ? ldexp(1, ilogb(sum) + 3) : 1; }

static inline bool is_used_up(const workspace *space) {
    return space->report->iterations >= space->limits.max_iterations;
}

static inline bool can_be_rescued(const workspace *space) { return space->rescue && !space->head.was_rescued; }

#endif
