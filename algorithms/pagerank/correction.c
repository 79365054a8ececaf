#include "correction.h"

#include "engine/engine.h"
#include "runtime/runtime.h"
#include "sweep/sweep.h"

#include <barge/detail/numbers.h>

/* The previous double-precision iterate is needed only at the start of a run, so the next z and a snapshot take its
 * place. The other vectors lie in the storage: r, z, the remaining snapshots, and then what Gauss-Seidel needs. Those
 * that a solve has no use for are never touched, and so take no memory. */
enum { LAST_CHANGE_AT = 0, SHARES_AT = 1, STORED_VECTORS = SHARES_AT + MIXED_STRIDES };

/* The floats from one vector to the next. An odd number of cache lines keeps them out of each other's cache sets. */
static size_t spacing_of(const pagerank_problem *problem) {
    enum { LINE_FLOATS = 16 };
    return (barge_divide_up(problem->slots, LINE_FLOATS) | 1) * LINE_FLOATS;
}

static barge_status prepare_first_run(correction *run) {
    const pagerank_problem *problem = run->problem;
    const barge_graph_summary graph = barge_graph_summarize(problem->graph);
    run->can_use_gauss_seidel =
        graph.has_locality && problem->vectors.damping > GAUSS_SEIDEL_LEAST_DAMPING && !problem->on_gpu;
    run->uses_gauss_seidel =
        run->can_use_gauss_seidel && (graph.arcs >= GAUSS_SEIDEL_DEGREE * graph.vertices || graph.seems_acyclic);
    /* Around hubs, the slow part often has just a few eigenvalues, which a blend removes at once. */
    run->can_use_chebyshev = problem->is_balanced && barge_pagerank_has_short_sums(problem);
    run->acceleration = run->uses_gauss_seidel ? ANDERSON : NO_ACCELERATION;
    size_t floats = STORED_VECTORS * spacing_of(problem);
    if (run->can_use_gauss_seidel)
        floats += spacing_of(problem) + (size_t)barge_threads(problem->context) * BLOCK_SCRATCH_FLOATS;
    run->storage = barge_allocate_on(problem->context, problem->on_gpu, floats, sizeof(float));
    return barge_pagerank_create_sweeper(problem, problem->passes->floats, &run->sweeper);
}

static void lay_out_vectors(correction *run, bool is_first) {
    const size_t spacing = spacing_of(run->problem);
    float *borrowed = (float *)run->problem->vectors.next_shares;
    correction_work *work = &run->work;
    work->last_change = is_first ? NULL : run->storage + LAST_CHANGE_AT * spacing;
    work->shares = run->storage + SHARES_AT * spacing;
    work->next_shares = borrowed;
    work->snapshots[0] = borrowed + run->problem->slots;
    for (size_t i = 1; i < MIXED_STRIDES; i++) work->snapshots[i] = work->shares + i * spacing;
    if (!run->can_use_gauss_seidel) return;
    work->backward_inflow = run->storage + STORED_VECTORS * spacing;
    work->block_scratch = work->backward_inflow + spacing;
}

static barge_status visit(correction *run, const barge_pass *pass, barge_totals *totals) {
    run->work.of = run->problem->vectors;
    return barge_visit_with(run->sweeper, pass, &run->work, totals);
}

static void keep_sums(correction *run, const barge_totals *totals) {
    run->work.total = totals->sum[TOTAL];
    run->work.passed_on = totals->sum[PASSED_ON];
}

static barge_status visit_and_keep_sums(correction *run, const barge_pass *pass) {
    barge_totals totals = {0};
    BARGE_TRY(visit(run, pass, &totals));
    keep_sums(run, &totals);
    return BARGE_OK;
}

static void begin_cycle(correction *run) {
    if (run->is_crawling)
        run->stride = (size_t)1 << (run->blends % STRIDE_LENGTHS);
    else
        run->stride = run->uses_gauss_seidel ? GAUSS_SEIDEL_STRIDE : 1;
    run->steps = 0;
    run->work.momentum = 0;
    run->residual_before_cycle = run->residual;
}

barge_status barge_correction_begin(correction *run, double residual, bool is_first) {
    const pagerank_problem *problem = run->problem;
    if (!run->sweeper) BARGE_TRY(prepare_first_run(run));
    lay_out_vectors(run, is_first);
    run->residual = residual;
    run->steps_in_run = 0;
    begin_cycle(run);
    run->work.is_stale = true;
    run->work.unit = residual / problem->vectors.vertices;
    BARGE_TRY(visit_and_keep_sums(run, is_first ? &problem->passes->take_iterate : &problem->passes->take_last_change));
    run->work.surplus = is_first ? 0 : run->work.total;
    return BARGE_OK;
}

/* ---- Chebyshev's semi-iteration, for eigenvalues between the damping and its negative ---- */

static double chebyshev_rate(const correction *run) {
    const double damping = run->problem->vectors.damping;
    return damping / (1 + sqrt(1 - damping * damping));
}

/* For the step that follows at least one other. */
static float next_momentum(const correction *run) {
    const double damping = run->problem->vectors.damping;
    const double last_factor = run->steps == 1 ? 2 : 1 + (double)run->work.momentum;
    return (float)(1 / (1 - damping * damping * last_factor / 4) - 1);
}

static bool chebyshev_would_pay(const correction *run, double rate) {
    return run->can_use_chebyshev && !run->uses_gauss_seidel && rate > chebyshev_rate(run);
}

static void watch_chebyshev(correction *run) {
    const double promised = run->residual_before_cycle * pow(chebyshev_rate(run), (double)run->steps);
    if (run->residual <= CHEBYSHEV_SLACK * promised) return;
    run->can_use_chebyshev = false;
    run->acceleration = ANDERSON;
    begin_cycle(run);
}

/* ---- Steps ---- */

/* One step. If it `follows` one that the host has not waited for, it reads that one's sums on the processor. */
static barge_status advance(correction *run, bool follows, barge_totals *totals) {
    correction_work *work = &run->work;
    work->follows = follows;
    const bool starts_stride = run->acceleration == ANDERSON && run->steps % run->stride == 0;
    if (run->acceleration == CHEBYSHEV && run->steps > 0) work->momentum = next_momentum(run);
    work->snapshot = starts_stride ? work->snapshots[run->steps / run->stride] : NULL;
    if (run->uses_gauss_seidel)
        BARGE_TRY(barge_sweep_red_black(run->sweeper, work->shares, work->next_shares, barge_pagerank_advance_block,
                                        work, totals));
    else if (!run->problem->on_gpu && !run->can_use_chebyshev) /* whose polynomials are for synchronous steps */
        BARGE_TRY(barge_sweep_in_sections(run->sweeper, work->shares, work->next_shares,
                                          run->problem->passes->advance.on_cpu, work, totals));
    else
        BARGE_TRY(barge_sweep_with(run->sweeper, work->shares, &run->problem->passes->advance, work, totals));
    float *previous = work->shares;
    work->shares = work->next_shares;
    work->next_shares = previous;
    work->is_stale = false;
    run->steps++;
    run->steps_in_run++;
    return BARGE_OK;
}

/* Makes z that blend of the strides' results whose changes come closest to cancelling, if floats can carry it. */
static barge_status blend_strides(correction *run) {
    _Static_assert(MIXED_STRIDES * (MIXED_STRIDES + 1) / 2 <= BARGE_SUMS, "one pass takes all the products");
    barge_totals products = {0};
    BARGE_TRY(visit(run, &run->problem->passes->multiply_changes, &products));
    run->blends++;
    const barge_anderson_limits limits = {.ridge = BLEND_RIDGE, .largest_weight = LARGEST_BLEND_WEIGHT};
    double weights[MIXED_STRIDES];
    if (!barge_anderson_weights(MIXED_STRIDES, products.sum, limits, weights)) return BARGE_OK;
    for (size_t i = 0; i < MIXED_STRIDES; i++) run->work.blend[i] = (float)weights[i];
    run->work.is_stale = true;
    return visit_and_keep_sums(run, &run->problem->passes->mix);
}

static barge_status end_cycle(correction *run, double previous_residual) {
    if (run->residual > LEAST_RATE_TO_ACCELERATE * previous_residual) BARGE_TRY(blend_strides(run));
    const double mean_rate = pow(run->residual / run->residual_before_cycle, 1 / (double)run->steps);
    if (mean_rate > CRAWLING_RATE && run->blends > BLENDS_BEFORE_CRAWLING) run->is_crawling = true;
    const double rate_of_run = pow(run->residual / run->first_residual, 1 / (double)(run->steps_in_run - 1));
    if (run->steps_in_run >= ANDERSON_TRIAL_STEPS && chebyshev_would_pay(run, rate_of_run))
        run->acceleration = CHEBYSHEV;
    if (mean_rate > GAUSS_SEIDEL_RATE && run->can_use_gauss_seidel && !run->uses_gauss_seidel &&
        !run->can_use_chebyshev) {
        run->uses_gauss_seidel = true;
        run->work.is_stale = true;
    }
    begin_cycle(run);
    return BARGE_OK;
}

/* Once two plain steps have shown the rate. */
static void watch_plain_steps(correction *run, double previous_residual) {
    const double rate = run->residual / previous_residual;
    if (run->steps < 2 || !(rate > LEAST_RATE_TO_ACCELERATE)) return;
    run->acceleration = chebyshev_would_pay(run, rate) ? CHEBYSHEV : ANDERSON;
    begin_cycle(run);
    /* Chebyshev's first step is a plain one, like the last. */
    if (run->acceleration == CHEBYSHEV) run->steps = 1;
}

/* The most steps before there is something to decide. */
static size_t steps_until_choice(const correction *run) {
    if (run->acceleration == ANDERSON) return MIXED_STRIDES * run->stride - run->steps;
    if (run->acceleration == CHEBYSHEV) return BARGE_RECENT_PASSES;
    return run->steps < 2 ? 2 - run->steps : MIXED_STRIDES;
}

barge_status barge_correction_steps(correction *run, size_t *count, double *residuals) {
    *count = barge_min(*count, steps_until_choice(run));
    barge_totals totals[BARGE_RECENT_PASSES];
    if (*count == 1) {
        BARGE_TRY(advance(run, false, totals));
    } else {
        for (size_t i = 0; i < *count; i++) BARGE_TRY(advance(run, i > 0, NULL));
        BARGE_TRY(barge_sweeper_recall(run->sweeper, *count, totals));
    }
    double previous_residual = 0;
    const bool are_first = run->steps_in_run == *count;
    for (size_t i = 0; i < *count; i++) {
        residuals[i] = totals[i].sum[RESIDUAL] * run->work.unit / (run->uses_gauss_seidel ? GAUSS_SEIDEL_REACH : 1);
        previous_residual = run->residual;
        run->residual = residuals[i];
        keep_sums(run, &totals[i]);
    }
    if (are_first) run->first_residual = residuals[0];
    if (run->acceleration == NO_ACCELERATION)
        watch_plain_steps(run, previous_residual);
    else if (run->acceleration == CHEBYSHEV)
        watch_chebyshev(run);
    else if (steps_until_choice(run) == 0)
        return end_cycle(run, previous_residual);
    return BARGE_OK;
}

/* The first run's result has no more digits than a float, so the step that checks it can read floats. That pays where
 * every block reads through all the shares. */
static bool suits_narrow_shares(const correction *run) {
    const pagerank_problem *problem = run->problem;
    return !run->work.last_change && !problem->on_gpu && barge_ranks(problem->context) == 1 &&
           !barge_graph_summarize(problem->graph).has_locality;
}

/* M leaves the sum of the scores open, so it is set back to 1 here. */
barge_status barge_correction_end(correction *run) {
    run->work.sum = run->problem->vectors.shares;
    BARGE_TRY(visit_and_keep_sums(run, &run->problem->passes->add_correction));
    barge_totals totals = {0};
    run->work.narrow_sum = suits_narrow_shares(run) ? run->storage + SHARES_AT * spacing_of(run->problem) : NULL;
    run->problem->narrow_shares = run->work.narrow_sum;
    BARGE_TRY(visit(run, &run->problem->passes->rescale, &totals));
    run->problem->vectors.dangling = totals.sum[DANGLING];
    return BARGE_OK;
}

barge_status barge_correction_peek(correction *run, double *shares) {
    run->work.sum = shares;
    return visit(run, &run->problem->passes->add_correction, NULL);
}

void barge_correction_release(correction *run) {
    barge_sweeper_destroy(run->sweeper);
    if (run->problem->on_gpu)
        barge_gpu_free(run->problem->context, run->storage);
    else
        barge_free_on_team(run->problem->context, run->storage);
}
