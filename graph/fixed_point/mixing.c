/* The driver for fixed points x = T(x): plain steps, and Anderson mixing as in PageRank (engine/anderson.h).
 *
 * A cycle is four strides of one or more steps. Then the iterate becomes the blend of the strides' results whose
 * changes come closest to cancelling. Strides grow while cycles gain little, so that plain steps do more and more of
 * the work: whatever converges without mixing also does with it.
 *
 * A linear problem on a graph with locality first takes Gauss-Seidel steps, which gain two to ten times as much. They
 * prove nothing, so plain steps take over once one of those seems sure to.
 *
 * The proof is for T(x) = M x + b, with M >= 0 and b > 0. Suppose that x > 0, and |T(x) - x| <= r b in every entry, for
 * some r < 1. Then M x < x, so the spectral radius of M is below 1. The error is (I - M)^-1 applied to the change,
 * which is at most r (I - M)^-1 b: that is, r times the answer, in every entry. Nothing before that one step is
 * trusted. */
#include "workspace.h"

#include "runtime/runtime.h"
#include "sweep/sweep.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

#include <float.h>

enum {
    SPARE = MIXED_CHANGES + 1, /* the vector for the steps within a stride */
    BROUGHT_BACKWARD,          /* the vector for Gauss-Seidel */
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
/* Nor does mixing, by more than this one. */
static const double most_gain_of_mixing = 1000;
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
    bool relaxes;                             /* its steps are Gauss-Seidel ones */
    double changes[MIXED_CHANGES];            /* the length of each stride's last change, in this cycle */
    double change_before;                     /* the last one that was measured, over the length */
    double length;                            /* of the latest iterate */
    double last_change;                       /* of the cycle before */
    double amplifications[REMEMBERED_CYCLES]; /* how far each moved the iterate, over the change that it began with */
    size_t cycles, idle_cycles;
    barge_totals for_proof; /* of the last step that measured for it */
    double promised_change; /* the blend of the changes, by the last mixing, over the length */
    double luck;            /* the change that then came, over that */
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
    if (run->relaxes) {
        BARGE_TRY(
            barge_sweep_red_black(space->sweepers[backward], work->from, work->to, run->problem->relax, work, totals));
        work->is_stale = false;
        return BARGE_OK;
    }
    if (work->is_exact)
        BARGE_TRY(barge_workspace_sweep_coarse(space, backward, work->from, work->split.pivot, work->to));
    barge_sweeper *sweeper = work->is_exact ? space->splitters[backward] : space->sweepers[backward];
    return barge_sweep_with(sweeper, work->from, &run->problem->update, work, totals);
}

/* The part of the bound that is the rounding of a plain step. A sum of n terms errs by at most 1.01 n roundoffs of
 * their size. A fine part is at most a roundoff of the pivot. */
static double rounding_in(const mixing *run, const barge_totals *totals) {
    const double most_value = totals->max[BARGE_VALUE_OVER_BASE];
    const double most_received = -totals->min[BARGE_NEGATED_MOST_RECEIVED];
    const double of_sums = 1.01 * run->space->longest_sum * unit_roundoff;
    const double of_update = STEP_ROUNDINGS * unit_roundoff * most_value;
    if (run->work.is_exact && most_received < run->work.split.pivot / 2)
        return of_update -
               of_sums * run->space->longest_sum * unit_roundoff * totals->min[BARGE_NEGATED_PIVOT_OVER_BASE];
    return of_update + of_sums * most_value;
}

/* Makes the next plain steps exact, if they may prove the tolerance but for the rounding of their sums. */
static void prepare_proof(mixing *run, const barge_totals *totals, bool is_near) {
    barge_update_work *work = &run->work;
    const double tolerance = run->space->limits.tolerance;
    const bool is_blurred = rounding_in(run, totals) > tolerance / 4;
    run->can_prove = STEP_ROUNDINGS * unit_roundoff * totals->max[BARGE_VALUE_OVER_BASE] < tolerance / 2;
    work->is_exact = run->can_prove && (work->is_exact || (is_near && is_blurred));
    work->split.pivot = pivot_above(-totals->min[BARGE_NEGATED_MOST_RECEIVED]);
}

/* The error that this plain step proves, or infinity. */
static double prove(mixing *run, const barge_totals *totals) {
    const double bound = totals->max[BARGE_CHANGE_OVER_BASE] + rounding_in(run, totals);
    run->surely_converges |= bound < 1;
    /* A bound on each value holds for their direction too, to second order. */
    return bound < 1 ? bound * (1 + bound) : HUGE_VAL;
}

/* What a step has left of the change, in this stride; 1 if that is not known. */
static double rate_in(const mixing *run, size_t stride) {
    return stride > 0 ? pow(run->changes[stride] / run->changes[stride - 1], 1 / (double)run->stride) : 1;
}

/* The error is the sum of all changes to come. Their rate says how large that is, and so do the recent blends, which
 * also reach the slow parts that the rate hides. */
static double estimate(const mixing *run, size_t stride) {
    const double change = run->changes[stride];
    if (change == 0) return DBL_EPSILON;
    const double rate = rate_in(run, stride);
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
    const double proved = run->work.proves && !run->relaxes ? prove(run, totals) : HUGE_VAL;
    const double next_change = totals->max[BARGE_CHANGE_OVER_BASE] * fmin(rate_in(run, stride), 1);
    const bool is_near = run->work.proves && (next_change <= tolerance / 2 || run->idle_cycles > 0);
    if (run->work.proves) {
        run->for_proof = *totals;
        prepare_proof(run, totals, is_near);
    }
    if (stride == 0 && run->promised_change > 0) run->luck = fmin(1, run->change_before / run->promised_change);
    const bool has_overflowed = !isfinite(run->changes[stride] + run->length);
    report->is_proved = proved <= tolerance;
    report->error = report->is_proved ? proved : estimate(run, stride);
    if (has_overflowed) report->error = HUGE_VAL;
    const bool is_enough = report->is_proved || (!run->can_prove && report->error <= tolerance);
    run->has_ended = is_enough || has_overflowed || run->idle_cycles == REMEMBERED_CYCLES || is_used_up(run->space);
    if (run->relaxes && is_near) run->has_ended = true;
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

/* The length of a blend of the first `count` strides' changes. */
static double length_of_blend(size_t count, const double *products, const double *shares) {
    double squared = 0;
    for (size_t row = 0; row < count; row++)
        for (size_t column = 0; column <= row; column++)
            squared += (column < row ? 2 : 1) * shares[row] * shares[column] * products[row * (row + 1) / 2 + column];
    return sqrt(fmax(squared, 0));
}

/* How far a blend is from the end of the first stride. */
static double distance_moved(size_t count, const double *products, const double *weights) {
    double shares[MIXED_CHANGES] = {0}; /* of each stride's change in that distance */
    for (size_t stride = 1; stride < count; stride++)
        for (size_t later = stride; later < count; later++) shares[stride] += weights[later];
    return length_of_blend(count, products, shares);
}

/* What a step with this change, over the length, would prove but for rounding, going by the last one that measured. */
static double likely_bound(const mixing *run, double change) {
    const barge_totals *last = &run->for_proof;
    const double last_change = sqrt(last->sum[BARGE_SQUARED_CHANGE] / last->sum[BARGE_SQUARED_LENGTH]);
    return run->can_prove && last_change > 0 ? change * last->max[BARGE_CHANGE_OVER_BASE] / last_change : HUGE_VAL;
}

/* Ends a cycle after `count` strides, and makes the first vector the start of the next. One that is not complete ends
 * only if the proof is likely to follow. */
static barge_status mix(mixing *run, size_t count) {
    const workspace *space = run->space;
    vector_work work = work_on(space, count, vector_at(space, 0));
    barge_totals products;
    BARGE_TRY(barge_visit_with(space->visitor, &space->passes->multiply_changes, &work, &products));
    double *weights = work.coefficients;
    /* Blends of what is only rounding would keep the steps from settling. */
    if (run->idle_cycles > 0 || !barge_anderson_weights(count, products.sum, mixing_limits, weights))
        for (size_t stride = 0; stride < count; stride++) weights[stride] = stride + 1 == count;
    const double promised_change = length_of_blend(count, products.sum, weights) / run->length;
    const double luck =
        count == MIXED_CHANGES ? run->luck : sqrt(run->luck); /* fewer strides leave more of slow parts */
    const bool is_near = likely_bound(run, promised_change * luck) <= space->limits.tolerance / 2;
    if (count < MIXED_CHANGES && !is_near) return BARGE_OK;

    work.vectors = vector_at(space, 1);
    BARGE_TRY(barge_visit_with(space->visitor, &space->passes->blend, &work, NULL));
    run->latest = work.out;
    run->work.is_stale = true;
    run->promised_change = promised_change;
    run->amplifications[run->cycles++ % REMEMBERED_CYCLES] =
        distance_moved(count, products.sum, weights) / run->changes[0];
    if (!is_near) return BARGE_OK;
    prepare_proof(run, &run->for_proof, true);
    run->change_before = 0;
    run->stride = 1;
    run->has_ended = run->relaxes;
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

/* Cycles from the latest values, until the end or until it is time for the rescue. */
static barge_status cycle(mixing *run) {
    workspace *space = run->space;
    if (run->latest != vector_at(space, 0))
        BARGE_TRY(barge_workspace_scale(space, vector_at(space, 0), run->latest, 1));
    run->latest = vector_at(space, 0);
    run->work.is_stale = true;
    while (!run->has_ended && !wants_rescue(run)) {
        size_t count = 0;
        do {
            BARGE_TRY(make_stride(run, count++));
            if (run->has_ended) return BARGE_OK;
            if (count == MIXED_CHANGES) adapt(run);
            const bool may_end = likely_bound(run, run->change_before) <= most_gain_of_mixing * space->limits.tolerance;
            if (count == MIXED_CHANGES || (count > 1 && may_end && run->idle_cycles == 0)) BARGE_TRY(mix(run, count));
        } while (run->latest != vector_at(space, 0));
    }
    return BARGE_OK;
}

/* A plain step between Gauss-Seidel ones or after them. */
static barge_status try_proof(mixing *run) {
    workspace *space = run->space;
    barge_update_work *work = &run->work;
    space->report->iterations++;
    run->relaxes = false;
    work->from = run->latest;
    work->to = vector_at(space, run->latest == vector_at(space, 0));
    work->measures = true;
    work->proves = true;
    barge_totals totals;
    BARGE_TRY(sweep(run, &totals));
    run->latest = work->to;
    judge(run, 0, &totals);
    return barge_workspace_save(space);
}

/* Gauss-Seidel steps, which stop once for a proof of convergence if the rescue is due, and a plain one at their end. */
static barge_status relax(mixing *run) {
    for (bool is_done = false; !is_done;) {
        run->relaxes = true;
        BARGE_TRY(cycle(run));
        if (is_used_up(run->space) || !isfinite(run->length)) break;
        is_done = run->has_ended;
        BARGE_TRY(try_proof(run));
        is_done |= run->has_ended || run->work.is_exact || wants_rescue(run);
    }
    run->relaxes = false;
    return BARGE_OK;
}

/* Iterates from the first vector until the end, or until it is time for the rescue. */
static barge_status iterate(mixing *run) {
    workspace *space = run->space;
    run->latest = vector_at(space, 0);
    run->stride = 1;
    run->last_change = HUGE_VAL;
    run->idle_cycles = 0;
    run->change_before = HUGE_VAL;
    run->work.is_exact = false;
    run->luck = 1;
    run->has_ended = is_used_up(space);
    if (run->work.brought_backward) BARGE_TRY(relax(run));
    return run->has_ended ? BARGE_OK : cycle(run);
}

/* Gives the caller the latest values over their length. Squares are added in extended precision, so that their rounding
 * stays out of the proved error; and in fixed parts, so that the threads do not change the sum. */
static barge_status deliver_at_unit_length(const mixing *run, double *length) {
    enum { PARTS = 256 };
    const workspace *space = run->space;
    const uint32_t slots = barge_graph_slots(space->graph);
    if (space->report->on_gpu) barge_workspace_fetch(space, space->values, run->latest);
    const double *latest = space->report->on_gpu ? space->values : run->latest;
    long double of_parts[PARTS];
#pragma omp parallel for schedule(static) num_threads(barge_team(space->context, slots))
    for (size_t part = 0; part < PARTS; part++) {
        const size_t end = barge_share_start(slots, part + 1, PARTS);
        long double sum = 0;
        for (size_t slot = barge_share_start(slots, part, PARTS); slot < end; slot++)
            sum += (long double)latest[slot] * latest[slot];
        of_parts[part] = sum;
    }
    for (size_t part = 1; part < PARTS; part++) of_parts[0] += of_parts[part];
    double squares = (double)of_parts[0];
    BARGE_TRY(barge_reduce(space->context, &squares, 1, BARGE_DOUBLE, BARGE_SUM));
    *length = sqrt(squares);
    const double factor = squares > 0 ? 1 / *length : 1;
#pragma omp parallel for schedule(static) num_threads(barge_team(space->context, slots))
    for (uint32_t slot = 0; slot < slots; slot++) space->values[slot] = factor * latest[slot];
    return BARGE_OK;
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
    const bool relaxes = given.is_linear && !report->on_gpu && barge_graph_summarize(graph).has_locality;
    if (given.length) *given.length = 0;
    BARGE_TRY(barge_workspace_open(&space, (relaxes ? BROUGHT_BACKWARD : SPARE) + 1));
    if (is_empty) return barge_workspace_conclude(&space);

    mixing run = {.space = &space, .problem = problem, .options = given, .can_prove = given.is_linear};
    if (relaxes) run.work.brought_backward = vector_at(&space, BROUGHT_BACKWARD);
    run.work.data = within_reach(&space, 0, data, barge_graph_slots(graph), problem->data_size);
    run.work.parameters = within_reach(&space, 1, given.parameters, given.parameter_bytes, 1);
    BARGE_TRY(barge_workspace_add_sweeper(&space, given.backward));
    double heaviest = 1;
    if (given.is_linear) BARGE_TRY(barge_workspace_check_weights(&space, &heaviest));
    const uint64_t question = barge_question(problem->name, given.parameters, given.parameter_bytes) + given.backward;
    BARGE_TRY(barge_workspace_resume(&space, question, fetch_latest, &run));

    BARGE_TRY(barge_workspace_start(&space, given.from_ones));
    BARGE_TRY(iterate(&run));
    if (given.rescue && wants_rescue(&run)) {
        BARGE_TRY(fetch_latest(&run));
        BARGE_TRY(given.rescue(values, given.user));
        space.head.was_rescued = true;
        BARGE_TRY(barge_workspace_start(&space, false));
        BARGE_TRY(iterate(&run));
    }
    BARGE_TRY(given.length ? deliver_at_unit_length(&run, given.length) : fetch_latest(&run));
    if (!isfinite(run.length))
        barge_fail(context, BARGE_ERROR_NOT_CONVERGED, "not converged: the values grew too large for a double");
    return barge_workspace_conclude(&space);
}
