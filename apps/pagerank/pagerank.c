/* Decides which steps to take, and when to stop. */
#include <barge/pagerank.h>

#include "step.h"

#include <barge/memory.h>

#include <float.h>
#include <math.h>

double barge_pagerank_least_tolerance(double damping) { return 6.5 * DBL_EPSILON / (1 - damping); }

static barge_pagerank_options with_defaults(const barge_pagerank_options *given) {
    barge_pagerank_options options = given ? *given : (barge_pagerank_options){0};
    if (options.damping == 0 && !options.damping_given) options.damping = BARGE_DEFAULT_DAMPING;
    if (options.tolerance == 0) options.tolerance = BARGE_DEFAULT_TOLERANCE;
    if (options.max_iterations == 0) {
        /* Plain steps shrink the residual by the damping at least, and halved ones half as fast. */
        const double steps = log(options.tolerance * (1 - options.damping) / 8) / log((1 + options.damping) / 2);
        options.max_iterations = 100 + (uint64_t)fmin(fmax(steps, 0), 1e18);
    }
    return options;
}

static void check_arguments(const barge_graph *graph, const barge_pagerank_options *options, const double *scores) {
    barge_context *context = barge_graph_context(graph);
    if (!scores && barge_graph_slots(graph) > 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_pagerank: `scores` is null");
    if (barge_graph_summarize(graph).weighted)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_pagerank takes only unweighted graphs");
    if (!(options->damping >= 0 && options->damping < 1))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the damping must be at least 0 and below 1");
    if (options->iterations > 0 && !options->fixed_steps)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_pagerank: `iterations` needs `fixed_steps`");
    if (!options->fixed_steps && !(options->tolerance >= barge_pagerank_least_tolerance(options->damping)))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "at this damping, doubles cannot prove a tolerance below %.2g",
                   barge_pagerank_least_tolerance(options->damping));
}

/* Without rounding the residual always falls. If it does not, either long sums have lost too much, which exact steps
 * cure, or rounding keeps an oscillation alive, which halved steps end. Exact steps are also needed at the very end,
 * if what long sums might have lost is a real part of the tolerance. */
static step_kind next_kind(const pagerank_state *state, step_kind kind, double tolerance, double residual,
                           double previous_residual) {
    const bool stalled = residual >= previous_residual;
    const double rate = fmin(residual / previous_residual, state->damping);
    const bool nearly_done = rate * residual * state->damping / (1 - state->damping) <= tolerance;
    if (kind.exact) return (step_kind){.exact = true, .halved = kind.halved || stalled};
    return (step_kind){.exact = stalled || (nearly_done && barge_pagerank_rounding(state, kind) > tolerance / 4)};
}

static barge_status iterate(pagerank_state *state, const barge_pagerank_options *options,
                            barge_pagerank_report *report) {
    barge_context *context = barge_graph_context(state->graph);
    const uint64_t limit = options->fixed_steps ? options->iterations : options->max_iterations;
    step_kind kind = {0};
    double previous_residual = 2;
    while (report->iterations < limit && (options->fixed_steps || !report->converged)) {
        barge_progress(context, "solving",
                       options->fixed_steps ? (double)report->iterations / (double)limit
                                            : log(report->error_bound / 2) / log(options->tolerance / 2));
        step_result step;
        const barge_status status = barge_pagerank_step(state, kind, &step);
        if (status != BARGE_OK) return status;
        report->iterations++;
        report->error_bound = fmin(step.error_bound, 2);
        report->converged = report->error_bound <= options->tolerance;
        if (options->fixed_steps) continue;
        const step_kind next = next_kind(state, kind, options->tolerance, step.residual, previous_residual);
        previous_residual = next.exact == kind.exact ? step.residual : INFINITY;
        kind = next;
    }
    return BARGE_OK;
}

barge_status barge_pagerank(const barge_graph *graph, const barge_pagerank_options *options, double *scores,
                            barge_pagerank_report *report) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    const barge_pagerank_options chosen = with_defaults(options);
    check_arguments(graph, &chosen, scores);
    double *spare = barge_allocate(context, barge_graph_slots(graph), sizeof *spare);
    pagerank_state state = {.graph = graph,
                            .degrees = barge_graph_out_degrees(graph),
                            .damping = chosen.damping,
                            .shares = scores,
                            .next_shares = spare};
    const bool is_empty = barge_graph_summarize(graph).vertices == 0;
    barge_pagerank_report reached = {.error_bound = is_empty ? 0 : 2, .converged = is_empty};

    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK) status = barge_sweeper_create(graph, barge_sum_combiner(), &state.sweeper);
    if (status == BARGE_OK) status = barge_pagerank_start(&state);
    if (status == BARGE_OK && !is_empty) status = iterate(&state, &chosen, &reached);
    if (status == BARGE_OK) status = barge_pagerank_finish(&state, scores);
    if (status == BARGE_OK && !reached.converged && !chosen.fixed_steps) {
        barge_fail(context, BARGE_ERROR_NOT_CONVERGED,
                   "not converged: at the limit of %llu iterations the error bound is %.3g, above the tolerance of %g",
                   (unsigned long long)reached.iterations, reached.error_bound, chosen.tolerance);
        status = barge_agree(context, __func__);
    }
    if (report) *report = reached;
    barge_sweeper_destroy(state.sweeper);
    barge_free(state.parts);
    barge_free(spare);
    return status;
}
