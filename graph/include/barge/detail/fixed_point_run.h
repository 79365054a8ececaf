/* What the pass that <barge/fixed_point.inc> generates shares with the driver in the library. */
#ifndef BARGE_DETAIL_FIXED_POINT_RUN_H
#define BARGE_DETAIL_FIXED_POINT_RUN_H

#include <barge/detail/gpu_sweep.h>
#include <barge/detail/patch_edges.h>
#include <barge/fixed_point.h>

/* A sum over a span is kept in several lanes, so that it becomes vector instructions, and gives the same bits whatever
 * their width. On a GPU a span is one slot. */
#ifdef __CUDA_ARCH__
enum { BARGE_LANES = 1, BARGE_SPAN_ROOM = 1 };
#else
enum { BARGE_LANES = 16, BARGE_SPAN_ROOM = BARGE_SPAN_SLOTS };
#endif

/* Runs the statement for each `i` below `count`, with its `lane`. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a statement
#define BARGE_FOR_LANES(count, statement)                                                                              \
    do {                                                                                                               \
        size_t first_ = 0;                                                                                             \
        for (; first_ + BARGE_LANES <= (count); first_ += BARGE_LANES)                                                 \
            BARGE_AS_A_LOOP for (size_t lane = 0, i = first_; lane < BARGE_LANES; lane++, i++) statement;              \
        for (size_t lane = 0, i = first_; i < (count); lane++, i++) statement;                                         \
    } while (0)
// NOLINTEND(bugprone-macro-parentheses)

/* GCC would otherwise unroll the lanes first, and then fail to join them again. */
#ifdef __CUDACC__
#define BARGE_AS_A_LOOP
#else
#define BARGE_AS_A_LOOP _Pragma("GCC unroll 4")
#endif

BARGE_FN double barge_larger(double a, double b) { return a > b ? a : b; }

/* Spoils them. */
BARGE_FN double barge_sum_of_lanes(double *sums) {
    for (size_t half = BARGE_LANES / 2; half > 0; half /= 2)
        for (size_t lane = 0; lane < half; lane++) sums[lane] += sums[half + lane];
    return sums[0];
}

BARGE_FN double barge_span_dot(const double *a, const double *b, size_t count) {
    double sums[BARGE_LANES] = {0};
    BARGE_FOR_LANES(count, sums[lane] += a[i] * b[i]);
    return barge_sum_of_lanes(sums);
}

/* The largest of some numbers and 0. */
BARGE_FN double barge_span_most(const double *numbers, size_t count) {
    double most[BARGE_LANES] = {0};
    BARGE_FOR_LANES(count, most[lane] = barge_larger(most[lane], numbers[i]));
    for (size_t half = BARGE_LANES / 2; half > 0; half /= 2)
        for (size_t lane = 0; lane < half; lane++) most[lane] = barge_larger(most[lane], most[half + lane]);
    return most[0];
}

/* How a sweep splits its terms, so that their sums gather no rounding. */
typedef struct barge_split {
    double pivot; /* a power of two, above any sum */
    bool coarse;  /* which parts it adds up */
} barge_split;

/* A step from one vector to another. The pointers are to the memory of the processor at work. */
typedef struct barge_update_work {
    barge_split split; /* first, for the combiner */
    const double *from;
    double *to;
    const void *data, *parameters;
    double *brought_backward; /* for Gauss-Seidel, by each patch's backward edges */
    bool is_stale;            /* that is not for the values in `from` */
    bool is_exact;            /* what arrives is the fine sums, and the coarse ones wait in `to` */
    bool measures;            /* the change */
    bool proves;              /* it measures what a proof needs too */
} barge_update_work;

/* What an update measures. A vertex's base is its update of nothing. */
enum { BARGE_SQUARED_CHANGE, BARGE_SQUARED_LENGTH };    /* sums */
enum { BARGE_CHANGE_OVER_BASE, BARGE_VALUE_OVER_BASE }; /* maxima; infinite if a value or base is not positive */
enum { BARGE_NEGATED_MOST_RECEIVED, BARGE_NEGATED_PIVOT_OVER_BASE }; /* minima; the second is of the pivot's update */

typedef struct barge_fixed_point {
    const char *name;
    size_t data_size;
    barge_pass update;
    barge_patch_fn *relax; /* the same by Gauss-Seidel */
} barge_fixed_point;

BARGE_API barge_status barge_fixed_point_run(barge_graph *graph, const barge_fixed_point *problem,
                                             const barge_fixed_point_options *options, const void *data, double *values,
                                             barge_iteration_report *report);

/* Spoils `bases`. */
BARGE_FN void barge_measure_for_proof(barge_span span, const barge_update_work *work, const double *received,
                                      double *bases) {
    const double *from = work->from + span.first_slot;
    const double *to = work->to + span.first_slot;
    double changes[BARGE_SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) {
        const bool is_positive = (bases[i] > 0) & (from[i] > 0);
        const double inverse = 1 / bases[i];
        changes[i] = is_positive ? fabs(to[i] - from[i]) * inverse : HUGE_VAL;
        bases[i] = bases[i] > 0 ? fabs(to[i]) * inverse : HUGE_VAL;
    }
    span.totals->max[BARGE_CHANGE_OVER_BASE] = barge_span_most(changes, span.count);
    span.totals->max[BARGE_VALUE_OVER_BASE] = barge_span_most(bases, span.count);
    span.totals->min[BARGE_NEGATED_MOST_RECEIVED] = -barge_span_most(received, span.count);
}

BARGE_FN void barge_measure_change(barge_span span, const barge_update_work *work) {
    const double *from = work->from + span.first_slot;
    const double *to = work->to + span.first_slot;
    double changes[BARGE_SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) changes[i] = to[i] - from[i];
    span.totals->sum[BARGE_SQUARED_CHANGE] = barge_span_dot(changes, changes, span.count);
    span.totals->sum[BARGE_SQUARED_LENGTH] = barge_span_dot(to, to, span.count);
}

#endif
