#include "step.h"

#include <barge/detail/check.h>
#include <barge/detail/launch.h>

#include <float.h>

/* Adds up floats in double precision, with the very result that their doubles would give. */
typedef double narrow_message;
static inline narrow_message narrow_identity(void) { return 0; }
static inline narrow_message narrow_combine(narrow_message a, narrow_message b) { return a + b; }
#define BARGE_COMBINER narrow
#define BARGE_SWEPT_TYPE float
#define BARGE_ALONG(value, weight, user) ((void)(user), (double)(value) * (weight))
#include <barge/combiner.inc>

static const double unit_roundoff = DBL_EPSILON / 2;

/* The roundings in a step besides those of its long sums, relative to scores that sum to 1. */
enum {
    /* At most 5 in evaluating T from its sums, 1 in the residual, 2 in turning scores into shares and back, and 1 for
     * halving. */
    STEP_ROUNDINGS = 9,
    /* 1 in the products with the weights, and 2 in their totals. */
    WEIGHT_ROUNDINGS = 3,
    /* 4 in scaling a distribution, and 2 in using it. The teleport and the dangling vector spread different parts of
     * the scores, so both together add no more than one. */
    DISTRIBUTION_ROUNDINGS = 6
};

/* A sum of n terms errs by at most 1.01 n roundoffs of its size (Higham, "Accuracy and Stability of Numerical
 * Algorithms"). The longest are those into a vertex, and that of the dangling scores: within a span, over the spans,
 * and over the ranks. In an exact step, only the fine parts are summed with any rounding, and each is below a roundoff.
 */
double barge_pagerank_rounding(const pagerank_problem *problem, step_kind kind) {
    const barge_graph_summary graph = barge_graph_summarize(problem->graph);
    const double vertices = problem->vectors.vertices;
    const double ranks = barge_ranks(problem->context);
    const double longest_sum = (double)barge_graph_fan_in_bound(problem->graph) + fmin(vertices, BARGE_SPAN_SLOTS) +
                               vertices / BARGE_SPAN_SLOTS + 3 * ranks;
    const double inexact_mass = kind == PLAIN_STEP ? 1 : ((double)graph.arcs + vertices) * unit_roundoff;
    double roundings = STEP_ROUNDINGS;
    if (graph.weighted) roundings += WEIGHT_ROUNDINGS;
    if (problem->teleport || problem->dangling_targets) roundings += DISTRIBUTION_ROUNDINGS;
    return (roundings + 1.01 * longest_sum * inexact_mass) * unit_roundoff / (1 - problem->vectors.damping);
}

static double error_bound(const pagerank_problem *problem, step_kind kind, double residual) {
    const double damping = problem->vectors.damping;
    /* A halved step stops half a residual short of T(x). */
    const double residuals_left = damping / (1 - damping) + (kind == HALVED_STEP ? 0.5 : 0);
    /* Rounding is relative to the sum of the scores, which is 1 only at the answer. */
    const double most_total = 1 + residual / (1 - damping);
    /* This covers the rounding of the residual's own sum, and of this formula. */
    const double margin = 1 + 1e-6;
    return (residuals_left * residual + barge_pagerank_rounding(problem, kind) * most_total) * margin;
}

/* The first of an exact step's two sweeps, which leaves the coarse sums in `next_shares`. */
static barge_status sweep_coarse_parts(pagerank_problem *problem) {
    if (!problem->exact_sweeper)
        BARGE_TRY(barge_pagerank_create_sweeper(problem, problem->passes->parts, &problem->exact_sweeper));
    step_work work = {.of = problem->vectors, .coarse = true};
    barge_totals totals = {0};
    BARGE_TRY(barge_sweep_with(problem->exact_sweeper, problem->vectors.shares, &problem->passes->keep_coarse_sums,
                               &work, &totals));
    problem->vectors.dangling = totals.sum[DANGLING] + totals.sum[FINE_DANGLING];
    return BARGE_OK;
}

barge_status barge_pagerank_steps(pagerank_problem *problem, step_kind kind, size_t count, step_result *result) {
    BARGE_ASSERT(count == 1 || (count > 1 && kind == PLAIN_STEP));
    if (kind != PLAIN_STEP) BARGE_TRY(sweep_coarse_parts(problem));
    barge_sweeper *sweeper = kind == PLAIN_STEP ? problem->sweeper : problem->exact_sweeper;
    const float *narrow = kind == PLAIN_STEP && count == 1 ? problem->narrow_shares : NULL;
    problem->narrow_shares = NULL;
    if (narrow) {
        BARGE_TRY(barge_pagerank_create_sweeper(problem, &narrow_combiner, &problem->narrow_sweeper));
        sweeper = problem->narrow_sweeper;
    }
    pagerank_vectors *vectors = &problem->vectors;
    barge_totals totals = {0};
    for (size_t i = 0; i < count; i++) {
        step_work work = {.of = *vectors, .kind = kind, .follows = i > 0};
        const bool is_last = i + 1 == count;
        const void *shares = narrow ? (const void *)narrow : vectors->shares;
        BARGE_TRY(barge_sweep_with(sweeper, shares, &problem->passes->update, &work, is_last ? &totals : NULL));
        double *previous = vectors->shares;
        vectors->shares = vectors->next_shares;
        vectors->next_shares = previous;
    }
    vectors->dangling = totals.sum[DANGLING];
    result->residual = totals.sum[RESIDUAL];
    result->error_bound = error_bound(problem, kind, result->residual);
    return BARGE_OK;
}

barge_status barge_pagerank_unshare(const pagerank_problem *problem, const double *shares, double *room,
                                    double *scores) {
    step_work work = {.of = problem->vectors, .from = shares, .to = problem->on_gpu ? room : scores};
    BARGE_TRY(barge_visit_with(problem->sweeper, &problem->passes->unshare, &work, NULL));
    if (!problem->on_gpu) return BARGE_OK;
    barge_gpu_download(problem->context, scores, room, problem->slots * sizeof *scores);
    return barge_agree(problem->context, "fetching the scores");
}
