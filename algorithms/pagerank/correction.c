#include "correction.h"

#include <barge/detail/numbers.h>

/* With fewer edges to a vertex, a step by patches takes half as long again; so they wait until convergence is slow. */
enum { DENSE_DEGREE = 4 };
static const double slow_rate = 0.8, crawling_rate = 0.85, least_damping = 0.01;

static barge_status visit(correction *run, const barge_pass *pass, barge_totals *totals) {
    run->work.of = run->state->vectors;
    return barge_visit_with(run->sweeper, pass, &run->work, totals);
}

static void note(correction *run, const barge_totals *totals) {
    run->work.total = totals->sum[TOTAL];
    run->work.passed_on = totals->sum[PASSED_ON];
}

static barge_status visit_and_note(correction *run, const barge_pass *pass) {
    barge_totals totals = {0};
    const barge_status status = visit(run, pass, &totals);
    note(run, &totals);
    return status;
}

/* The previous double-precision iterate is needed only at the start of a run, so two vectors take its place. */
static void lay_out_vectors(correction *run, size_t slots, size_t spacing) {
    correction_work *work = &run->work;
    work->last_change = run->storage;
    work->shares = run->storage + spacing;
    for (size_t i = 0; i < MIXED_STRIDES; i++)
        work->snapshots[i] = i < 2 ? (float *)run->state->vectors.next_shares + i * slots : run->storage + i * spacing;
    work->next_shares = run->storage + MIXED_STRIDES * spacing;
    if (!run->has_locality) return;
    work->from_behind = work->next_shares + spacing;
    work->patch_scratch = work->from_behind + spacing;
}

/* Long strides cost fewer blends. Where many cycles are needed, strides of changing length keep them from stalling. */
static void begin_cycle(correction *run) {
    run->stride = run->is_crawling ? (size_t)1 << run->cycles % 3 : run->by_patches ? 2 : 1;
    run->steps = 0;
    run->residual_before_cycle = run->residual;
}

barge_status barge_correction_begin(correction *run, double residual, bool is_first) {
    const pagerank_state *state = run->state;
    /* An odd number of cache lines keeps the vectors out of each other's cache sets. */
    const size_t slots = barge_graph_slots(state->graph), spacing = (barge_divide_up(slots, 16) | 1) * 16;
    if (!run->sweeper) {
        const barge_graph_summary summary = barge_graph_summarize(state->graph);
        run->has_locality = summary.has_locality && state->vectors.damping > least_damping && !state->on_gpu;
        run->by_patches =
            run->has_locality && (summary.arcs >= DENSE_DEGREE * summary.vertices || summary.seems_acyclic);
        barge_context *context = barge_graph_context(state->graph);
        const size_t for_patches = spacing + (size_t)barge_threads(context) * PATCH_SCRATCH_FLOATS;
        const size_t floats = (MIXED_STRIDES + 1) * spacing + (run->has_locality ? for_patches : 0);
        run->storage = barge_allocate_on(context, state->on_gpu, floats, sizeof(float));
        const barge_status status = barge_pagerank_create_sweeper(state, state->passes->floats, &run->sweeper);
        if (status != BARGE_OK) return status;
    }
    lay_out_vectors(run, slots, spacing);
    run->residual = residual;
    begin_cycle(run);
    run->work.is_stale = true;
    run->work.unit = residual / state->vectors.vertices;
    return visit_and_note(run, is_first ? &state->passes->take_iterate : &state->passes->take_last_change);
}

static barge_status blend_strides(correction *run) {
    _Static_assert(MIXED_STRIDES * (MIXED_STRIDES + 1) / 2 <= BARGE_SUMS, "one pass takes all the products");
    barge_totals totals = {0};
    const barge_status status = visit(run, &run->state->passes->multiply_changes, &totals);
    double products[MIXED_STRIDES][MIXED_STRIDES];
    for (size_t row = 0, next = 0; row < MIXED_STRIDES; row++)
        for (size_t column = 0; column <= row; column++)
            products[row][column] = products[column][row] = totals.sum[next++];
    run->work.is_stale = status == BARGE_OK && barge_mixing_weights(products, run->work.blend);
    run->cycles++;
    return run->work.is_stale ? visit_and_note(run, &run->state->passes->mix) : status;
}

static barge_status advance(correction *run, bool follows, barge_totals *totals) {
    correction_work *work = &run->work;
    work->follows = follows;
    work->snapshot = run->steps % run->stride == 0 ? work->snapshots[run->steps / run->stride] : NULL;
    const barge_status status =
        run->by_patches ? barge_sweep_patches(run->sweeper, work->shares, barge_pagerank_advance_patch, work, totals)
                        : barge_sweep_with(run->sweeper, work->shares, &run->state->passes->advance, work, totals);
    float *old = work->shares;
    work->shares = work->next_shares;
    work->next_shares = old;
    work->is_stale = false;
    run->steps++;
    return status;
}

static barge_status end_cycle(correction *run, double previous_residual) {
    const double fast_rate = 0.3; /* below this, blending saves less than its passes cost */
    const barge_status status = run->residual > fast_rate * previous_residual ? blend_strides(run) : BARGE_OK;
    const double rate = pow(run->residual / run->residual_before_cycle, 1 / (double)run->steps);
    run->is_crawling |= rate > crawling_rate && run->cycles > 2;
    if (run->has_locality && !run->by_patches && rate > slow_rate) run->by_patches = run->work.is_stale = true;
    begin_cycle(run);
    return status;
}

barge_status barge_correction_steps(correction *run, size_t *count, double *residuals) {
    *count = barge_min(*count, MIXED_STRIDES * run->stride - run->steps);
    barge_totals totals[BARGE_RECENT_PASSES];
    barge_status status = BARGE_OK;
    for (size_t i = 0; status == BARGE_OK && i < *count; i++) status = advance(run, i > 0, *count == 1 ? totals : NULL);
    if (status == BARGE_OK && *count > 1) status = barge_sweeper_recall(run->sweeper, *count, totals);
    if (status != BARGE_OK) return status;
    double previous_residual = 0;
    for (size_t i = 0; i < *count; i++) {
        previous_residual = run->residual;
        run->residual = residuals[i] = totals[i].sum[RESIDUAL] * run->work.unit;
        note(run, &totals[i]);
    }
    return run->steps < MIXED_STRIDES * run->stride ? BARGE_OK : end_cycle(run, previous_residual);
}

/* M leaves the sum of the scores open, so it is set back to 1 here. */
barge_status barge_correction_end(correction *run) {
    barge_totals totals = {0};
    run->work.sum = run->state->vectors.shares;
    barge_status status = visit_and_note(run, &run->state->passes->add_correction);
    if (status == BARGE_OK) status = visit(run, &run->state->passes->rescale, &totals);
    run->state->vectors.dangling = totals.sum[DANGLING];
    return status;
}

barge_status barge_correction_peek(correction *run, double *shares) {
    run->work.sum = shares;
    return visit(run, &run->state->passes->add_correction, NULL);
}

void barge_correction_release(correction *run) {
    barge_sweeper_destroy(run->sweeper);
    barge_free_on(barge_graph_context(run->state->graph), run->state->on_gpu, run->storage);
}
