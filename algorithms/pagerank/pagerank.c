/* The entry point: fills in the defaults, checks the arguments, and takes the problem from its start to its scores. */
#include "pagerank.h"

#include "controller.h"
#include "local.h"
#include "step.h"
#include "topological.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

/* An exact step's bound has 9 roundings of half an epsilon in it (step.c), and the residual cannot be expected to fall
 * below a few more. Weights and distributions add up to 9. */
double barge_pagerank_least_tolerance(double damping, bool has_weights) {
    return 6.5 * DBL_EPSILON / (1 - damping) * (has_weights ? 2 : 1);
}

double barge_round_bound_up(double bound) {
    const double unit = pow(10, floor(log10(bound)) - 1);
    return ceil(bound / unit) * unit;
}

barge_pagerank_options barge_pagerank_with_defaults(const barge_pagerank_options *given) {
    barge_pagerank_options options = given ? *given : (barge_pagerank_options){0};
    if (options.damping == 0 && !options.damping_given) options.damping = BARGE_DEFAULT_DAMPING;
    if (options.tolerance == 0) options.tolerance = BARGE_DEFAULT_TOLERANCE;
    if (options.max_iterations == 0) {
        /* The steps in which the slowest pace that the controller accepts brings the bound to half the tolerance. */
        const double halved_rate = (1 + options.damping) / 2;
        const double steps = log(options.tolerance * (1 - options.damping) / (2 * PACE_SLACK)) / log(halved_rate);
        options.max_iterations = SPARE_ITERATIONS + (uint64_t)fmin(fmax(steps, 0), 1e18);
    }
    return options;
}

void barge_pagerank_check_accuracy(barge_context *context, const barge_pagerank_options *options, bool has_weights) {
    if (!(options->damping >= 0 && options->damping < 1))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the damping must be at least 0 and below 1");
    const double least = barge_pagerank_least_tolerance(options->damping, has_weights);
    if (!options->fixed_steps && !(options->tolerance >= least))
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "for this graph and damping, double precision cannot prove an error of %g; give a tolerance of %.2g "
                   "or more",
                   options->tolerance, barge_round_bound_up(least));
}

static barge_status check_arguments(const barge_graph *graph, const barge_pagerank_options *options,
                                    const double *scores) {
    barge_context *context = barge_graph_context(graph);
    if (!scores && barge_graph_slots(graph) > 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_pagerank: `scores` is null");
    if (options->iterations > 0 && !options->fixed_steps)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_pagerank: `iterations` needs `fixed_steps`");
    if (options->dangling && options->dangling_uniform)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_pagerank: give `dangling` or `dangling_uniform`, not both");
    const bool has_weights = barge_graph_summarize(graph).weighted || options->teleport || options->dangling;
    barge_pagerank_check_accuracy(context, options, has_weights);
    return barge_agree(context, "barge_pagerank");
}

static barge_status solve(barge_graph *graph, const barge_pagerank_options *options, double *scores,
                          barge_pagerank_report *report) {
    __attribute__((cleanup(barge_pagerank_release))) pagerank_problem problem = {0};
    __attribute__((cleanup(barge_saving_release))) saving saved = {0};
    BARGE_TRY(barge_pagerank_pose(&problem, graph, options, scores));
    BARGE_TRY(barge_saving_resume(&saved, &problem, options));
    report->iterations = saved.checkpointer.snapshot.steps;
    BARGE_TRY(barge_pagerank_start(&problem, options, report->iterations > 0 ? saved.scores : NULL));
    BARGE_TRY(barge_pagerank_iterate(&problem, options, &saved, report));
    return barge_pagerank_unshare(&problem, problem.vectors.shares, problem.vectors.shares, scores);
}

barge_status barge_pagerank_approach(barge_graph *graph, const barge_pagerank_options *options, bool *pushes,
                                     double *scores, barge_pagerank_report *report) {
    const bool is_empty = barge_graph_summarize(graph).vertices == 0;
    /* Any two distributions are within 2 of each other. */
    *report = (barge_pagerank_report){.error_bound = is_empty ? 0 : 2, .converged = is_empty};
    BARGE_TRY(check_arguments(graph, options, scores));
    if (is_empty) return BARGE_OK;
    if (*pushes) BARGE_TRY(barge_pagerank_try_pushes(graph, options, scores, report));
    *pushes = report->converged;
    if (report->converged) return BARGE_OK;

    double bound = INFINITY;
    BARGE_TRY(barge_pagerank_topological_pass(graph, options, scores, &bound));
    if (bound == INFINITY) return solve(graph, options, scores, report);
    if (bound <= options->tolerance && !options->checkpoint) {
        *report = (barge_pagerank_report){.iterations = 1, .error_bound = bound, .converged = true};
        return BARGE_OK;
    }
    /* Steps can prove less than the long sums of a hub allow the pass, and they look after a checkpoint. */
    barge_pagerank_options from_pass = *options;
    from_pass.start = scores;
    return solve(graph, &from_pass, scores, report);
}

barge_status barge_pagerank_fail_to_converge(barge_context *context, const barge_pagerank_options *options,
                                             const barge_pagerank_report *report) {
    barge_fail(context, BARGE_ERROR_NOT_CONVERGED,
               "not converged: at the limit of %" PRIu64
               " iteration%s the error bound is %.2g, above the tolerance of %g",
               report->iterations, report->iterations == 1 ? "" : "s", barge_round_bound_up(report->error_bound),
               options->tolerance);
    return barge_agree(context, "barge_pagerank");
}

barge_status barge_pagerank(barge_graph *graph, const barge_pagerank_options *options, double *scores,
                            barge_pagerank_report *report) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_pagerank_report unwanted;
    if (!report) report = &unwanted;
    const barge_pagerank_options settled = barge_pagerank_with_defaults(options);
    bool pushes = true;
    BARGE_TRY(barge_pagerank_approach(graph, &settled, &pushes, scores, report));
    if (settled.fixed_steps || report->converged) return BARGE_OK;
    return barge_pagerank_fail_to_converge(barge_graph_context(graph), &settled, report);
}
