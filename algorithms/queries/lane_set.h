/* Several PageRank vectors side by side. A vertex has a value in each lane, and together they fill a cache line. So an
 * edge, which is read once for them all, costs little more than it does for one.
 *
 * There are two kinds of step. Both tell how large the residual r = T(x) - x is, where T is the step of
 * pagerank/step.h. So x is within |r| / (1 - d) of the answer, and T(x) within d times that.
 *
 * In an undirected graph each score also has a bound of its own. The out-weights g are left as they are by a step along
 * the edges, so if |r| <= e g at every vertex, the error is at most e g / (1 - d) at every vertex. That holds but for a
 * common factor of all scores, which does not change their order. */
#ifndef BARGE_QUERIES_LANE_SET_H
#define BARGE_QUERIES_LANE_SET_H

#include "batch.h"

#include <barge/sweep.h>

enum { LANES = 8 };

typedef struct lane_values {
    double of[LANES];
} lane_values;

/* The same as the compiler's vectors, which it keeps in registers while it adds up edges. */
typedef double half_of_lanes __attribute__((vector_size(sizeof(lane_values) / 2), may_alias));
typedef struct __attribute__((may_alias)) lanes_message {
    half_of_lanes low, high;
} lanes_message;

BARGE_FN lanes_message lanes_identity(void) { return (lanes_message){0}; }

BARGE_FN lanes_message lanes_combine(lanes_message a, lanes_message b) {
    return (lanes_message){.low = a.low + b.low, .high = a.high + b.high};
}

BARGE_FN lanes_message lanes_along(lanes_message shares, double weight) {
    return (lanes_message){.low = shares.low * weight, .high = shares.high * weight};
}

/* What a step adds up, over a span or over all ranks. A change is what a plain step would add to a score. */
typedef struct lane_totals {
    lane_values total;    /* of the new scores; only steps in place need it */
    lane_values dangling; /* their part at dangling vertices */
    lane_values change;   /* of the changes' sizes */
    lane_values energy;   /* of change^2 / g: the norm in which an undirected graph's step is symmetric */
    lane_values load;     /* of the scores times the terms that were added up for them, which bounds the rounding */
    lane_values peak;     /* the largest |change| / g */
} lane_totals;

/* What all sets of lanes read of the graph. */
typedef struct lane_graph {
    const query_batch *batch;
    barge_degrees degrees;
    bool is_weighted;
    double most_terms; /* in any vertex's sums */

    /* Only for steps in place. */
    barge_adjacency in_edges;
    float *boosts; /* per slot: makes up for what its loops bring straight back */
} lane_graph;

/* The terms in a vertex's sums: one for each in-edge, and with weights one for each out-edge too. */
BARGE_FN double terms_of(const lane_graph *graph, size_t slot) {
    return (double)(int64_t)(graph->degrees.in[slot] + (graph->is_weighted ? graph->degrees.out[slot] : 0));
}

/* Collective. Lanes do not suit a graph whose weights are extreme or not valid. */
barge_status barge_lane_graph_measure(lane_graph *graph, const query_batch *batch, bool *suits);

typedef struct lane_set {
    const lane_graph *graph;
    lane_values *shares;    /* per slot: its score over its out-weight, or the score itself if that is 0 */
    lane_values *teleports; /* per slot */
    uint8_t *seeded_lanes;  /* per span, a bit for each lane that has a seed there */
    uint8_t starting_lanes; /* a bit for each that has been loaded since the last step */
    lane_values teleport_roundings;

    lane_values weights;  /* of over-relaxation, for the caller to set before each step; 1 gives a plain one */
    lane_values to_seeds; /* the score that went where teleports go, in the last step */
    lane_totals totals;   /* of that step */

    /* Only for shared steps. */
    barge_sweeper *sweeper;
    lane_values *older_shares;
    lane_totals *span_totals;
} lane_set;

static inline size_t spans_of(const lane_set *set) {
    return ((size_t)set->graph->batch->slots + BARGE_SPAN_SLOTS - 1) / BARGE_SPAN_SLOTS;
}

/* These are local. The first records its failures. */
lane_set barge_lane_set_create(const lane_graph *graph);
void barge_lane_set_release(lane_set *set);

/* Gives a lane to a query, which starts from its seeds in the next step. */
void barge_lane_set_load(lane_set *set, size_t lane, size_t query);

/* Sets the starting lanes' scores in a span to their teleports, and returns the dangling ones among them. */
lane_totals barge_lane_set_start(const lane_set *set, size_t span);

/* A barge_fold_fn for lane_totals. */
void barge_lane_totals_fold(void *into, const void *from, size_t count, void *user);

/* The best that is known of a lane after a step. The bounds are the same on all ranks. */
typedef struct lane_result {
    ranking scores;
    double error_bound;
    double rounding; /* its part of the bound, which no further step lowers */
} lane_result;

/* For the scores that `shares` give when multiplied by `factor`. Their residual is at most `reach` times the changes,
 * multiplied likewise. */
lane_result barge_lane_result(const lane_set *set, size_t lane, const lane_values *shares, double factor, double reach);

/* shared_step.c: a sweep of the engine, by all ranks and threads together. The first two calls are collective. */
barge_status barge_shared_steps_prepare(lane_set *set);
barge_status barge_shared_step(lane_set *set);
lane_result barge_shared_step_result(const lane_set *set, size_t lane);

/* step_in_place.c: a Gauss-Seidel sweep by one thread, on one rank. Only the first call is collective. */
barge_status barge_steps_in_place_prepare(lane_graph *graph);
void barge_step_in_place(lane_set *set);
lane_result barge_step_in_place_result(const lane_set *set, size_t lane);

#endif
