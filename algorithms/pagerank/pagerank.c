/* Decides which steps to take, and when to stop. */
#include "pagerank.h"

#include "correction.h"
#include "runtime/runtime.h"
#include "saving.h"

#include <barge/detail/numbers.h>

#include <float.h>
#include <math.h>

double barge_pagerank_least_tolerance(double damping, bool has_weights) {
    return 6.5 * DBL_EPSILON / (1 - damping) * (has_weights ? 2 : 1);
}

double barge_round_bound_up(double bound) {
    const double unit = pow(10, floor(log10(bound)) - 1);
    return ceil(bound / unit) * unit;
}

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
    if (!(options->damping >= 0 && options->damping < 1))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the damping must be at least 0 and below 1");
    if (options->iterations > 0 && !options->fixed_steps)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_pagerank: `iterations` needs `fixed_steps`");
    const bool rounds_more = barge_graph_summarize(graph).weighted || options->teleport;
    const double least = barge_pagerank_least_tolerance(options->damping, rounds_more);
    if (!options->fixed_steps && !(options->tolerance >= least))
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "for this graph and damping, double precision cannot prove an error of %g; give a tolerance of %.2g "
                   "or more",
                   options->tolerance, barge_round_bound_up(least));
}

typedef struct solver {
    barge_pagerank_options options;
    barge_pagerank_report report;
    pagerank_state state;
    correction correction;
    saving saved;
    double residual, previous_residual; /* of the last two steps */
} solver;

static void count_step(solver *work, double residual) {
    const barge_pagerank_options *options = &work->options;
    work->previous_residual = work->residual;
    work->residual = residual;
    work->report.iterations++;
    const double done = options->fixed_steps ? (double)work->report.iterations / (double)options->iterations
                                             : log(residual / 2) / log(options->tolerance * (1 - options->damping) / 2);
    barge_progress(barge_graph_context(work->state.graph), "solving", fmax(done, 0));
}

static barge_status take_steps(solver *work, step_kind kind, size_t count) {
    step_result step;
    const barge_status status = barge_pagerank_steps(&work->state, kind, count, &step);
    if (status != BARGE_OK) return status;
    work->report.iterations += count - 1;
    count_step(work, step.residual);
    work->report.error_bound = step.error_bound;
    work->report.converged = step.error_bound <= work->options.tolerance;
    const barge_pagerank_options *options = &work->options;
    const uint64_t steps = work->report.iterations;
    const bool is_done = options->fixed_steps ? steps == options->iterations : work->report.converged;
    return is_done ? BARGE_OK
                   : barge_saving_step(&work->saved, steps, NULL,
                                       !options->fixed_steps && steps >= options->max_iterations);
}

static bool is_done_within(const solver *work, int steps) {
    const double damping = work->options.damping, rate = fmin(work->residual / work->previous_residual, damping);
    return pow(rate, steps) * work->residual * damping / (1 - damping) <= 0.95 * work->options.tolerance;
}

/* Acceleration may do anything for a while, but it must keep up with plain steps in the long run. */
static bool keeps_pace(const solver *work) {
    return work->residual <= 4 * pow((1 + work->options.damping) / 2, (double)work->report.iterations);
}

/* Single precision is good for about four digits a run, and for six on graphs that need few steps. */
static bool has_run_far_enough(const solver *work, double start) {
    const double damping = work->options.damping, goal = work->options.tolerance * (1 - damping) / damping;
    if (is_done_within(work, 1) || work->residual < start * 3e-8 / (1 - damping)) return true;
    const bool can_finish = goal > 5e-7 * start && is_done_within(work, 4);
    return work->residual < 1e-4 * start && !can_finish && !barge_correction_is_midway(&work->correction);
}

/* A GPU would idle while the host looks at each step. */
static size_t most_at_once(const solver *work, uint64_t left) {
    return work->state.on_gpu ? barge_clamp(left, 1, BARGE_RECENT_PASSES) : 1;
}

/* Half of the steps that the run will need at its present rate. */
static size_t unwatched_steps(const solver *work, double start) {
    const barge_pagerank_options *options = &work->options;
    const double rate = fmin(work->residual / work->previous_residual, options->damping);
    const double goal = fmax(options->tolerance * (1 - options->damping), 1e-5 * start);
    const double steps = fmin(fmax(log(goal / work->residual) / log(rate) / 2, 1), BARGE_RECENT_PASSES);
    return most_at_once(work, barge_min((uint64_t)steps, options->max_iterations - 1 - work->report.iterations));
}

/* The last step that is allowed is left for the proof. */
static barge_status correct(solver *work) {
    enum { PATIENCE = 20 };
    const double start = work->residual;
    barge_status status = barge_correction_begin(&work->correction, start, work->report.iterations == 0);
    double best = INFINITY; /* Gauss-Seidel changes more in a step than the residual that it removes */
    for (int since_best = 0, slow_steps = 0; status == BARGE_OK;) {
        double residuals[BARGE_RECENT_PASSES];
        size_t count = unwatched_steps(work, start);
        status = barge_correction_steps(&work->correction, &count, residuals);
        for (size_t i = 0; status == BARGE_OK && i < count; i++) {
            count_step(work, residuals[i]);
            since_best = work->residual < best ? 0 : since_best + 1;
            best = fmin(best, work->residual);
            /* No exact step is slower than the damping, so what is left then is the rounding of long sums. */
            const bool is_slow = work->residual > work->options.damping * work->previous_residual;
            slow_steps = is_slow && work->residual < 0.01 * start ? slow_steps + 1 : 0;
        }
        if (status == BARGE_OK)
            status = barge_saving_step(&work->saved, work->report.iterations, &work->correction, false);
        if (since_best > PATIENCE || slow_steps >= 2 || !keeps_pace(work) ||
            work->report.iterations + 1 >= work->options.max_iterations || has_run_far_enough(work, start))
            break;
    }
    return status == BARGE_OK ? barge_correction_end(&work->correction) : status;
}

/* Alternates runs in single precision with steps in double, for as long as the runs pay. Without rounding, plain steps
 * always lower the residual; if one does not, long sums have lost too much, which exact steps cure. They are also
 * needed at the very end, if what long sums might have lost is a real part of the tolerance. If even they stall,
 * rounding is keeping an oscillation alive, which halved steps end. */
static barge_status converge(solver *work) {
    enum { MOST_FUTILE_RUNS = 3 };
    const barge_pagerank_options *options = &work->options;
    const bool proof_must_be_exact = barge_pagerank_rounding(&work->state, (step_kind){0}) > options->tolerance / 4;
    step_kind kind = {0};
    int futile_runs = 0;
    barge_status status =
        work->state.is_cold && !is_done_within(work, 2) && options->max_iterations > 2 ? correct(work) : BARGE_OK;
    if (status == BARGE_OK) status = take_steps(work, kind, 1);
    while (status == BARGE_OK && !work->report.converged && work->report.iterations < options->max_iterations) {
        const double before = work->residual;
        const bool was_exact = kind.exact, correcting = futile_runs < MOST_FUTILE_RUNS && !kind.halved &&
                                                        keeps_pace(work) && !is_done_within(work, 1) &&
                                                        work->report.iterations + 2 <= options->max_iterations;
        if (correcting) status = correct(work);
        kind.exact |= proof_must_be_exact && is_done_within(work, 1);
        if (status == BARGE_OK) status = take_steps(work, kind, 1);
        if (correcting)
            futile_runs += work->residual > before / 2;
        else if (work->residual >= before)
            kind = (step_kind){.exact = true, .halved = was_exact};
    }
    return status;
}

static barge_status solve(solver *work) {
    const barge_pagerank_options *options = &work->options;
    barge_context *context = barge_graph_context(work->state.graph);
    barge_status status = options->fixed_steps ? BARGE_OK : converge(work);
    while (status == BARGE_OK && work->report.iterations < options->iterations)
        status = take_steps(work, (step_kind){0}, most_at_once(work, options->iterations - work->report.iterations));
    double *shares = work->state.vectors.shares;
    if (status == BARGE_OK) status = barge_pagerank_unshare(&work->state, shares, shares, work->state.scores);
    if (status != BARGE_OK || options->fixed_steps || work->report.converged) return status;
    barge_fail(context, BARGE_ERROR_NOT_CONVERGED,
               "not converged: at the limit of %llu iteration%s the error bound is %.2g, above the tolerance of %g",
               (unsigned long long)work->report.iterations, work->report.iterations == 1 ? "" : "s",
               barge_round_bound_up(work->report.error_bound), options->tolerance);
    return barge_agree(context, "barge_pagerank");
}

barge_status barge_pagerank(barge_graph *graph, const barge_pagerank_options *options, double *scores,
                            barge_pagerank_report *report) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    const bool is_empty = barge_graph_summarize(graph).vertices == 0;
    solver work = {.options = with_defaults(options),
                   .report = {.error_bound = is_empty ? 0 : 2, .converged = is_empty},
                   .correction = {.state = &work.state},
                   .residual = 2,
                   .previous_residual = 2};
    check_arguments(graph, &work.options, scores);
    barge_status status = barge_agree(barge_graph_context(graph), __func__);
    if (status == BARGE_OK && !is_empty) {
        status = barge_pagerank_pose(&work.state, graph, &work.options, scores);
        if (status == BARGE_OK) status = barge_saving_resume(&work.saved, &work.state, &work.options);
        work.report.iterations = work.saved.snapshot.steps;
        if (status == BARGE_OK)
            status =
                barge_pagerank_start(&work.state, &work.options, work.report.iterations > 0 ? work.saved.scores : NULL);
        if (status == BARGE_OK) status = solve(&work);
        barge_correction_release(&work.correction);
        barge_saving_release(&work.saved);
        barge_pagerank_release(&work.state);
    }
    if (report) *report = work.report;
    return status;
}
