/* The driver for fixed points x = T(x): plain steps, and Anderson mixing as in PageRank (engine/anderson.h).
 *
 * A cycle is four strides of one or more steps. Then the iterate becomes the blend of the strides' results whose
 * changes come closest to cancelling. Strides grow while cycles gain little, so that plain steps do more and more of
 * the work: whatever converges without mixing also does with it.
 *
 * The proof is for T(x) = M x + b, with M >= 0 and b > 0. Suppose that x > 0, and |T(x) - x| <= r b in every entry, for
 * some r < 1. Then M x < x, so the spectral radius of M is below 1. The error is (I - M)^-1 applied to the change,
 * which is at most r (I - M)^-1 b: that is, r times the answer, in every entry. Nothing before that one step is
 * trusted. */
#include "workspace.h"

#include <barge/exchange.h>

#include <float.h>

enum {
    SPARE = MIXED_CHANGES + 1, /* the vector for the steps within a stride */
    LONGEST_STRIDE = 1024,
    ITERATIONS_BEFORE_RESCUE = 100,
    /* The estimate goes by the worst of so many cycles; and as many in which only rounding changes end the run. */
    REMEMBERED_CYCLES = 4,
    /* 3 in the update, 1 in the products with the weights, 1 in joining coarse and fine sums, and 3 to spare, for the
     * change itself and for a caller who scales the result. */
    STEP_ROUNDINGS = 8
};

static const double unit_roundoff = DBL_EPSILON / 2;
static const barge_anderson_limits mixing_limits = {.ridge = 1e-14, .largest_weight = 1e6};
/* If a cycle of single steps leaves more than the first part of the change, blending half as often gains as much for
 * less. Any cycle that leaves more than the second is stuck. */
static const double slow_cycle = 0.01, stuck_cycle = 0.5;
/* A stride seldom shrinks the change by more than this factor. */
static const double near_end = 100;
/* The estimate is this many times what recent progress suggests. */
static const double safety = 4;

typedef struct mixing {
    workspace *space;
    const barge_fixed_point *problem;
    barge_fixed_point_options options;
    barge_update_work work;
    const double *latest;
    size_t stride;
    bool surely_converges; /* by the proof */
    bool can_prove;        /* the tolerance, as far as rounding goes */
    bool has_ended;
    double changes[MIXED_CHANGES];            /* the length of each stride's last change, in this cycle */
    double change_before;                     /* the last one that was measured, over the length */
    double length;                            /* of the latest iterate */
    double last_change;                       /* of the cycle before */
    double amplifications[REMEMBERED_CYCLES]; /* how far each moved the iterate, over the change that it began with */
    size_t cycles, idle_cycles;
} mixing;

static barge_status fetch_latest(void *user) {
    const mixing *run = user;
    barge_workspace_fetch(run->space, run->space->values, run->latest);
    return barge_agree(run->space->context, run->space->call);
}

/* An exact step takes two sweeps. */
static barge_status sweep(mixing *run, barge_totals *totals) {
    workspace *space = run->space;
    barge_update_work *work = &run->work;
    const bool backward = run->options.backward;
    if (work->is_exact)
        BARGE_TRY(barge_workspace_sweep_coarse(space, backward, work->from, work->split.pivot, work->to));
    barge_sweeper *sweeper = work->is_exact ? space->splitters[backward] : space->sweepers[backward];
    return barge_sweep_with(sweeper, work->from, &run->problem->update, work, totals);
}

/* The error that this step proves, or infinity. It also decides whether the next steps are exact. */
static double prove(mixing *run, const barge_totals *totals) {
    barge_update_work *work = &run->work;
    const double tolerance = run->space->limits.tolerance;
    const double change = totals->max[BARGE_CHANGE_OVER_BASE];
    const double most_value = totals->max[BARGE_VALUE_OVER_BASE];
    const double most_received = -totals->min[BARGE_NEGATED_MOST_RECEIVED];

    /* A sum of n terms errs by at most 1.01 n roundoffs of their size. A fine part is at most a roundoff of the pivot.
     */
    const double of_sums = 1.01 * run->space->longest_sum * unit_roundoff;
    const double of_update = STEP_ROUNDINGS * unit_roundoff * most_value;
    double rounding = of_update + of_sums * most_value;
    if (work->is_exact && most_received < work->split.pivot / 2)
        rounding =
            of_update - of_sums * run->space->longest_sum * unit_roundoff * totals->min[BARGE_NEGATED_PIVOT_OVER_BASE];
    const double bound = change + rounding;

    run->can_prove = of_update < tolerance / 2;
    run->surely_converges |= bound < 1;
    const bool only_rounding_is_left = change <= tolerance / 2 || run->idle_cycles > 0;
    work->is_exact = run->can_prove && (work->is_exact || (only_rounding_is_left && rounding > tolerance / 4));
    work->split.pivot = pivot_above(most_received);
    /* A bound on each value holds for their direction too, to second order. */
    return bound < 1 ? bound * (1 + bound) : HUGE_VAL;
}

/* The error is the sum of all changes to come. Their rate says how large that is, and so do the recent blends, which
 * also reach the slow parts that the rate hides. */
static double estimate(const mixing *run, size_t stride) {
    const double change = run->changes[stride];
    if (change == 0) return DBL_EPSILON;
    const double rate = stride > 0 ? pow(change / run->changes[stride - 1], 1 / (double)run->stride) : 1;
    if (!(rate < 1) && run->cycles == 0) return HUGE_VAL;
    double amplification = rate < 1 ? 1 / (1 - rate) : 1;
    for (size_t i = 0; i < REMEMBERED_CYCLES; i++) amplification = fmax(amplification, run->amplifications[i]);
    return safety * amplification * fmax(change / run->length, unit_roundoff);
}

/* Sets the report's error from the last step of a stride, and decides whether to stop. */
static void judge(mixing *run, size_t stride, const barge_totals *totals) {
    barge_iteration_report *report = run->space->report;
    const double tolerance = run->space->limits.tolerance;
    run->changes[stride] = sqrt(totals->sum[BARGE_SQUARED_CHANGE]);
    run->length = sqrt(totals->sum[BARGE_SQUARED_LENGTH]);
    run->change_before = run->changes[stride] / run->length;
    const double proved = run->work.proves ? prove(run, totals) : HUGE_VAL;
    const bool has_overflowed = !isfinite(run->changes[stride] + run->length);
    report->is_proved = proved <= tolerance;
    report->error = report->is_proved ? proved : estimate(run, stride);
    if (has_overflowed) report->error = HUGE_VAL;
    const bool is_enough = report->is_proved || (!run->can_prove && report->error <= tolerance);
    run->has_ended = is_enough || has_overflowed || run->idle_cycles == REMEMBERED_CYCLES || is_used_up(run->space);
}

/* Measuring for the proof costs as much as the update. It is done once a cycle until convergence is sure, and then when
 * the end may be near. */
static bool needs_proof(const mixing *run, size_t stride) {
    if (!run->options.is_linear) return false;
    if (!run->surely_converges && stride + 1 == MIXED_CHANGES) return true;
    return run->work.is_exact || run->idle_cycles > 0 ||
           !(run->change_before > near_end * run->space->limits.tolerance);
}

/* Steps from the vector of this index to the next. */
static barge_status make_stride(mixing *run, size_t stride) {
    workspace *space = run->space;
    barge_update_work *work = &run->work;
    for (size_t left = run->stride; left > 0 && !run->has_ended; left--) {
        space->report->iterations++;
        work->from = run->latest;
        work->to = vector_at(space, left % 2 ? stride + 1 : SPARE);
        work->measures = left == 1 || is_used_up(space);
        work->proves = work->measures && needs_proof(run, stride);
        barge_totals totals = barge_no_totals();
        BARGE_TRY(sweep(run, work->measures ? &totals : NULL));
        run->latest = work->to;
        if (work->measures) judge(run, stride, &totals);
    }
    return barge_workspace_save(space);
}

/* How far a blend is from the end of the first stride. */
static double distance_moved(const double *products, const double *weights) {
    double shares[MIXED_CHANGES] = {0}; /* of each stride's change in that distance */
    for (size_t stride = 1; stride < MIXED_CHANGES; stride++)
        for (size_t later = stride; later < MIXED_CHANGES; later++) shares[stride] += weights[later];
    double squared = 0;
    for (size_t row = 0; row < MIXED_CHANGES; row++)
        for (size_t column = 0; column <= row; column++)
            squared += (column < row ? 2 : 1) * shares[row] * shares[column] * products[row * (row + 1) / 2 + column];
    return sqrt(fmax(squared, 0));
}

/* Ends a cycle, and makes the first vector the start of the next. */
static barge_status mix(mixing *run) {
    const workspace *space = run->space;
    vector_work work = work_on(space, MIXED_CHANGES, vector_at(space, 0));
    barge_totals products;
    BARGE_TRY(barge_visit_with(space->visitor, &space->passes->multiply_changes, &work, &products));
    double *weights = work.coefficients;
    /* Blends of what is only rounding would keep the steps from settling. */
    if (run->idle_cycles > 0 || !barge_anderson_weights(MIXED_CHANGES, products.sum, mixing_limits, weights))
        for (size_t stride = 0; stride < MIXED_CHANGES; stride++) weights[stride] = stride + 1 == MIXED_CHANGES;
    work.vectors = vector_at(space, 1);
    BARGE_TRY(barge_visit_with(space->visitor, &space->passes->blend, &work, NULL));
    run->latest = work.out;
    run->amplifications[run->cycles++ % REMEMBERED_CYCLES] = distance_moved(products.sum, weights) / run->changes[0];
    return BARGE_OK;
}

/* Chooses the next cycle's stride by what this one gained. */
static void adapt(mixing *run) {
    const double change = run->changes[MIXED_CHANGES - 1];
    const double left = change / run->last_change;
    const bool is_stuck = !(left < stuck_cycle);
    const bool is_rounding = change <= (STEP_ROUNDINGS + run->space->longest_sum) * unit_roundoff * run->length;
    run->idle_cycles = is_stuck && is_rounding ? run->idle_cycles + 1 : 0;
    const bool is_slow = run->stride == 1 && left > slow_cycle;
    if ((is_stuck || is_slow) && run->idle_cycles == 0 && run->stride < LONGEST_STRIDE) run->stride *= 2;
    run->last_change = change;
}

static bool wants_rescue(const mixing *run) {
    const workspace *space = run->space;
    if (!can_be_rescued(space) || run->surely_converges) return false;
    if (!run->has_ended) return space->report->iterations >= ITERATIONS_BEFORE_RESCUE;
    /* Mixing can solve a linear problem whose plain iteration diverges, so only the proof dispels that doubt. */
    return run->options.is_linear || !(space->report->error <= space->limits.tolerance);
}

/* Iterates from the caller's values until the end, or until it is time for the rescue, and gives them back. */
static barge_status iterate(mixing *run) {
    workspace *space = run->space;
    barge_workspace_load(space, vector_at(space, 0), space->values);
    run->latest = vector_at(space, 0);
    run->stride = 1;
    run->last_change = HUGE_VAL;
    run->idle_cycles = 0;
    run->change_before = HUGE_VAL;
    run->has_ended = is_used_up(space);
    while (!run->has_ended && !wants_rescue(run)) {
        for (size_t stride = 0; stride < MIXED_CHANGES && !run->has_ended; stride++)
            BARGE_TRY(make_stride(run, stride));
        if (run->has_ended) break;
        adapt(run);
        BARGE_TRY(mix(run));
    }
    return fetch_latest(run);
}

/* Where the update can read an array of the caller's. */
static const void *within_reach(workspace *space, size_t copy, const void *array, size_t count, size_t size) {
    if (!space->report->on_gpu) return array;
    space->copies[copy] = barge_gpu_copy_of(space->context, array, count, size);
    return space->copies[copy];
}

barge_status barge_fixed_point_run(barge_graph *graph, const barge_fixed_point *problem,
                                   const barge_fixed_point_options *options, const void *data, double *values,
                                   barge_iteration_report *report) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    const barge_fixed_point_options given = options ? *options : (barge_fixed_point_options){0};
    barge_iteration_report unwanted;
    if (!report) report = &unwanted;
    const bool is_empty = barge_graph_summarize(graph).vertices == 0;
    *report = (barge_iteration_report){.error = is_empty ? 0 : HUGE_VAL,
                                       .on_gpu = barge_has_gpu(context) && problem->update.on_gpu};
    SCOPED_WORKSPACE workspace space = {.graph = graph,
                                        .call = problem->name,
                                        .limits = given.iteration,
                                        .values = values,
                                        .rescue = given.rescue,
                                        .user = given.user,
                                        .report = report};
    if (given.parameters && given.parameter_bytes == 0 && (report->on_gpu || given.iteration.checkpoint))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a checkpoint or a GPU needs `parameter_bytes`", problem->name);
    BARGE_TRY(barge_workspace_open(&space, SPARE + 1));
    if (is_empty) return barge_workspace_conclude(&space);

    mixing run = {.space = &space, .problem = problem, .options = given, .can_prove = given.is_linear};
    run.work.data = within_reach(&space, 0, data, barge_graph_slots(graph), problem->data_size);
    run.work.parameters = within_reach(&space, 1, given.parameters, given.parameter_bytes, 1);
    BARGE_TRY(barge_workspace_add_sweeper(&space, given.backward));
    double heaviest = 1;
    if (given.is_linear) BARGE_TRY(barge_workspace_check_weights(&space, &heaviest));
    const uint64_t question = barge_question(problem->name, given.parameters, given.parameter_bytes) + given.backward;
    BARGE_TRY(barge_workspace_resume(&space, question, fetch_latest, &run));

    BARGE_TRY(iterate(&run));
    if (given.rescue && wants_rescue(&run)) {
        BARGE_TRY(given.rescue(values, given.user));
        space.head.was_rescued = true;
        BARGE_TRY(iterate(&run));
    }
    if (!isfinite(run.length))
        barge_fail(context, BARGE_ERROR_NOT_CONVERGED, "not converged: the values grew too large for a double");
    return barge_workspace_conclude(&space);
}
