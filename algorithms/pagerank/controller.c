/* The controller alternates runs in single precision (correction.h) with the steps in double precision that check them
 * and give the bound (step.h), for as long as the runs pay. Steps alone finish the job. Its states are:
 *
 *     FIRST_RUN --> FIRST_STEP --> CHOOSING --> FINISHED <-- FIXED_STEPS
 *                                  |  ^  ^  |
 *                 RUN <------------+  |  |  +--> LONE_STEP
 *                  +--> CHECKING_RUN -+  +-------+
 *
 * Every choice rests on sums that all ranks share, so all make the same. thresholds.h has the numbers. */
#include "controller.h"

#include "step.h"

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>

#include <math.h>

typedef enum controller_state {
    FIRST_RUN,    /* where a cold start begins: a run on the whole iterate */
    FIRST_STEP,   /* where a warm one begins: a step, which gives the first bound */
    CHOOSING,     /* whether to stop, start a run, or take a step alone */
    RUN,          /* a run on the error that the last step left */
    CHECKING_RUN, /* a step, which shows whether that run paid */
    LONE_STEP,    /* a step without a run; if it gains nothing, later steps are of a surer kind */
    FIXED_STEPS,  /* the caller asked for so many plain steps, and nothing else */
    FINISHED
} controller_state;

typedef struct controller {
    pagerank_problem *problem;
    const barge_pagerank_options *options;
    saving *saved;
    barge_pagerank_report *report;
    correction correction;
    double residual, previous_residual; /* of the last two steps, of either precision */
    double previous_rate;
    double residual_before_run;
    step_kind kind; /* of the next step in double precision; it never goes back */
    int futile_runs;
} controller;

/* Two distributions are never further apart. */
static const double largest_residual = 2;

static uint64_t iterations_left(const controller *control) {
    const barge_pagerank_options *options = control->options;
    const uint64_t limit = options->fixed_steps ? options->iterations : options->max_iterations;
    return limit - barge_min(control->report->iterations, limit);
}

/* A GPU would idle while the host looks at each step, so it is given several of those that are `wanted` at once. */
static size_t steps_at_once(const controller *control, uint64_t wanted) {
    return control->problem->on_gpu ? barge_clamp(wanted, 1, BARGE_RECENT_PASSES) : 1;
}

static void count_steps(controller *control, size_t count, double last_residual) {
    const barge_pagerank_options *options = control->options;
    control->previous_rate = control->residual / control->previous_residual;
    control->previous_residual = control->residual;
    control->residual = last_residual;
    control->report->iterations += count;
    const double final_residual = options->tolerance * (1 - options->damping);
    const double done = options->fixed_steps
                            ? (double)control->report->iterations / (double)options->iterations
                            : log(last_residual / largest_residual) / log(final_residual / largest_residual);
    barge_progress(control->problem->context, "solving", fmax(done, 0));
}

/* ---- Predictions ---- */

/* The worse of the last two, since a blend or the end of a run may have flattered one. */
static double present_rate(const controller *control) {
    return fmin(fmax(control->residual / control->previous_residual, control->previous_rate),
                control->options->damping);
}

static bool expects_to_finish_within(const controller *control, int steps) {
    const double damping = control->options->damping;
    const double expected_bound = pow(present_rate(control), steps) * control->residual * damping / (1 - damping);
    return expected_bound <= PREDICTION_MARGIN * control->options->tolerance;
}

static bool keeps_pace(const controller *control) {
    const double halved_rate = (1 + control->options->damping) / 2;
    return control->residual <= PACE_SLACK * pow(halved_rate, (double)control->report->iterations);
}

/* ---- Runs ---- */

static bool run_has_gained_enough(const controller *control) {
    if (expects_to_finish_within(control, 1)) return true;
    const double damping = control->options->damping;
    const double start = control->residual_before_run;
    const double final_residual = control->options->tolerance * (1 - damping) / damping;
    const bool is_first = !control->correction.work.last_change;
    const bool has_short_sums = barge_pagerank_has_short_sums(control->problem);
    if (is_first && has_short_sums && final_residual >= SHORT_SUMS_RESIDUAL) return control->residual < final_residual;
    if (control->residual < start * UTMOST_RUN_GAIN / (1 - damping)) return true;

    const bool is_within_reach = final_residual > FINISHING_RUN_GAIN * start;
    if (is_within_reach && expects_to_finish_within(control, FINISHING_STEPS)) return false;
    /* The first run rounds the whole iterate, so if it needs a second, it leaves to that all that it can do. */
    const bool second_can_finish = is_first && !is_within_reach && USUAL_RUN_GAIN * control->residual < final_residual;
    const bool awaits_blend =
        barge_correction_is_midway(&control->correction) && present_rate(control) > LEAST_RATE_TO_ACCELERATE;
    return (control->residual < USUAL_RUN_GAIN * start || second_can_finish) && !awaits_blend;
}

/* How many of a run's steps to take before looking at any. The last iteration that is allowed is left for the check. */
static size_t unwatched_steps(const controller *control) {
    const barge_pagerank_options *options = control->options;
    const double goal =
        fmax(options->tolerance * (1 - options->damping), UNWATCHED_GAIN * control->residual_before_run);
    const double steps_to_goal = log(goal / control->residual) / log(present_rate(control));
    const double steps = fmin(fmax(UNWATCHED_PART * steps_to_goal, 1), BARGE_RECENT_PASSES);
    return steps_at_once(control, barge_min((uint64_t)steps, iterations_left(control) - 1));
}

static barge_status make_run(controller *control) {
    correction *run = &control->correction;
    control->residual_before_run = control->residual;
    BARGE_TRY(barge_correction_begin(run, control->residual, control->report->iterations == 0));
    /* Not the residual before the run, since a Gauss-Seidel step changes more than the residual that it removes. */
    double lowest_residual = INFINITY;
    int steps_since_lowest = 0;
    int slow_steps = 0; /* in a row */
    for (;;) {
        double residuals[BARGE_RECENT_PASSES];
        size_t count = unwatched_steps(control);
        BARGE_TRY(barge_correction_steps(run, &count, residuals));
        for (size_t i = 0; i < count; i++) {
            count_steps(control, 1, residuals[i]);
            steps_since_lowest = control->residual < lowest_residual ? 0 : steps_since_lowest + 1;
            lowest_residual = fmin(lowest_residual, control->residual);
            const bool is_slow = control->residual > control->options->damping * control->previous_residual;
            const bool has_gained = control->residual < GAIN_BEFORE_SLOW_STEPS_COUNT * control->residual_before_run;
            slow_steps = is_slow && has_gained ? slow_steps + 1 : 0;
        }
        BARGE_TRY(barge_saving_step(control->saved, control->report->iterations, run, false));
        const bool has_stalled =
            steps_since_lowest > RUN_PATIENCE || slow_steps >= MOST_SLOW_STEPS || !keeps_pace(control);
        if (has_stalled || iterations_left(control) <= 1 || run_has_gained_enough(control))
            return barge_correction_end(run);
    }
}

/* ---- Steps in double precision ---- */

static barge_status take_steps(controller *control, size_t count) {
    step_result step;
    BARGE_TRY(barge_pagerank_steps(control->problem, control->kind, count, &step));
    count_steps(control, count, step.residual);
    barge_pagerank_report *report = control->report;
    report->error_bound = step.error_bound;
    report->converged = step.error_bound <= control->options->tolerance;

    /* Work that ends at the limit is saved, so that it can go on under a higher one. */
    const bool is_at_limit = iterations_left(control) == 0;
    const bool is_complete = control->options->fixed_steps ? is_at_limit : report->converged;
    return is_complete ? BARGE_OK : barge_saving_step(control->saved, report->iterations, NULL, is_at_limit);
}

/* A step that may be the last is exact, if a plain one's rounding would take up much of the tolerance. */
static barge_status take_proving_step(controller *control) {
    const double rounding = barge_pagerank_rounding(control->problem, PLAIN_STEP);
    const bool must_be_exact = rounding > MOST_ROUNDING_IN_TOLERANCE * control->options->tolerance;
    if (control->kind == PLAIN_STEP && must_be_exact && expects_to_finish_within(control, 1))
        control->kind = EXACT_STEP;
    return take_steps(control, 1);
}

/* Without rounding, a step always lowers the residual. If a plain one does not, long sums have lost too much, which
 * exact steps cure. If even those stall, rounding is keeping an oscillation alive, which halved steps end. */
static barge_status take_lone_step(controller *control) {
    const step_kind surer_kind = control->kind == PLAIN_STEP ? EXACT_STEP : HALVED_STEP;
    const double before = control->residual;
    BARGE_TRY(take_proving_step(control));
    if (control->residual >= before) control->kind = surer_kind;
    return BARGE_OK;
}

/* ---- The states ---- */

static controller_state first_state(const controller *control) {
    if (control->options->fixed_steps) return FIXED_STEPS;
    const bool run_would_pay = !expects_to_finish_within(control, 2) && control->options->max_iterations > 2;
    return control->problem->is_cold && run_would_pay ? FIRST_RUN : FIRST_STEP;
}

static controller_state choose(const controller *control) {
    if (control->report->converged || iterations_left(control) == 0) return FINISHED;
    /* A run starts from the change of a whole step, and needs an iteration for itself and one for its check. */
    const bool can_run = control->kind != HALVED_STEP && iterations_left(control) >= 2;
    const bool runs_pay = control->futile_runs < MOST_FUTILE_RUNS && keeps_pace(control);
    return can_run && runs_pay && !expects_to_finish_within(control, 1) ? RUN : LONE_STEP;
}

static void release(controller *control) { barge_correction_release(&control->correction); }

barge_status barge_pagerank_iterate(pagerank_problem *problem, const barge_pagerank_options *options, saving *saved,
                                    barge_pagerank_report *report) {
    __attribute__((cleanup(release))) controller control = {.problem = problem,
                                                            .options = options,
                                                            .saved = saved,
                                                            .report = report,
                                                            .correction = {.problem = problem},
                                                            .residual = largest_residual,
                                                            .previous_residual = largest_residual,
                                                            .kind = PLAIN_STEP};
    controller_state state = first_state(&control);
    for (;;) {
        switch (state) {
        case FIRST_RUN:
            BARGE_TRY(make_run(&control));
            state = FIRST_STEP;
            break;
        case FIRST_STEP:
            BARGE_TRY(take_steps(&control, 1));
            state = CHOOSING;
            break;
        case CHOOSING: state = choose(&control); break;
        case RUN:
            BARGE_TRY(make_run(&control));
            state = CHECKING_RUN;
            break;
        case CHECKING_RUN:
            BARGE_TRY(take_proving_step(&control));
            if (control.residual > FUTILE_RUN_LEAVES * control.residual_before_run) control.futile_runs++;
            state = CHOOSING;
            break;
        case LONE_STEP:
            BARGE_TRY(take_lone_step(&control));
            state = CHOOSING;
            break;
        case FIXED_STEPS:
            while (iterations_left(&control) > 0)
                BARGE_TRY(take_steps(&control, steps_at_once(&control, iterations_left(&control))));
            state = FINISHED;
            break;
        case FINISHED: return BARGE_OK;
        }
    }
}
