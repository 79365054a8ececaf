#include "correction.h"

#include "span_math.h"

#include <barge/memory.h>

#include <math.h>

typedef float change_message;
static inline change_message change_identity(void) { return 0; }
static inline change_message change_combine(change_message a, change_message b) { return a + b; }
#define BARGE_COMBINER change
#include <barge/combiner.inc>

enum { RESIDUAL, PASSED_ON, TOTAL, DANGLING };

BARGE_VECTORIZED static void take_last_change(barge_span span, void *user) {
    const correction *run = user;
    const uint32_t *restrict degrees = run->state->degrees + span.first_slot;
    const double *restrict now = run->state->shares + span.first_slot;
    const double *restrict before = run->state->next_shares + span.first_slot;
    float *restrict change = run->change + span.first_slot, *restrict sum = run->sum + span.first_slot;
    const double scale = 1 / run->unit;
    float passed_on[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        change[i] = (float)((now[i] - before[i]) * scale);
        passed_on[i] = change[i] * (float)degrees[i];
        sum[i] = 0;
    }
    span.totals->sum[PASSED_ON] = sum_floats(passed_on, span.count);
}

barge_status barge_correction_begin(correction *run, double residual) {
    const barge_graph *graph = run->state->graph;
    if (!run->sweeper) {
        float **vectors[] = {&run->change, &run->next_change, &run->sum};
        for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++)
            *vectors[i] = barge_allocate(barge_graph_context(graph), barge_graph_slots(graph), sizeof(float));
        const barge_status status = barge_sweeper_create(graph, &change_combiner, &run->sweeper);
        if (status != BARGE_OK) return status;
    }
    run->unit = residual / (double)barge_graph_summarize(graph).vertices;
    barge_totals totals = {0};
    const barge_status status = barge_visit(run->sweeper, take_last_change, run, &totals);
    run->passed_on = totals.sum[PASSED_ON];
    return status;
}

BARGE_VECTORIZED static void advance_change(barge_span span, void *user) {
    const correction *run = user;
    const float damping = (float)run->state->damping;
    /* A change sums to zero, so what dangling vertices spread is minus what the others pass on. Put that way, rounding
     * errors in the total do not live on. The offset keeps values that fade away from becoming slow subnormals. */
    const float base = (float)(-run->state->damping * run->passed_on / run->state->vertices) + 1e-20F;
    const uint32_t *restrict degrees = run->state->degrees + span.first_slot;
    const float *restrict arrived = span.combined;
    float *restrict next = run->next_change + span.first_slot, *restrict sum = run->sum + span.first_slot;
    float sizes[BARGE_SPAN_SLOTS], passed_on[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        const float change = base + damping * arrived[i];
        sizes[i] = fabsf(change);
        passed_on[i] = degrees[i] > 0 ? change : 0;
        next[i] = change / (float)divisor(degrees[i]);
        sum[i] += change;
    }
    span.totals->sum[RESIDUAL] = sum_floats(sizes, span.count);
    span.totals->sum[PASSED_ON] = sum_floats(passed_on, span.count);
}

barge_status barge_correction_step(correction *run, double *residual) {
    barge_totals totals = {0};
    const barge_status status = barge_sweep(run->sweeper, run->change, advance_change, run, &totals);
    float *previous = run->change;
    run->change = run->next_change;
    run->next_change = previous;
    run->passed_on = totals.sum[PASSED_ON];
    *residual = totals.sum[RESIDUAL] * run->unit;
    return status;
}

BARGE_VECTORIZED static void total_sum(barge_span span, void *user) {
    const float *sum = ((const correction *)user)->sum + span.first_slot;
    double terms[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) terms[i] = sum[i];
    span.totals->sum[TOTAL] = sum_doubles(terms, span.count);
}

typedef struct addition {
    const correction *run;
    double rescale;
} addition;

BARGE_VECTORIZED static void add_sum(barge_span span, void *user) {
    const correction *run = ((const addition *)user)->run;
    const double rescale = ((const addition *)user)->rescale, unit = run->unit;
    const uint32_t *restrict degrees = run->state->degrees + span.first_slot;
    const float *restrict sum = run->sum + span.first_slot;
    double *restrict shares = run->state->shares + span.first_slot;
    double dangling[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        const double share = (shares[i] + unit * sum[i] / divisor(degrees[i])) * rescale;
        shares[i] = share > 0 ? share : 0;
        dangling[i] = degrees[i] == 0 ? shares[i] : 0;
    }
    span.totals->sum[DANGLING] = sum_doubles(dangling, span.count);
}

/* Scores are scaled back to a sum of 1: an error in their sum would fade only as fast as the damping allows. */
barge_status barge_correction_end(correction *run) {
    barge_totals totals = {0};
    barge_status status = barge_visit(run->sweeper, total_sum, run, &totals);
    addition work = {run, 1 / (1 + run->unit * totals.sum[TOTAL])};
    if (status == BARGE_OK) status = barge_visit(run->sweeper, add_sum, &work, &totals);
    run->state->dangling = totals.sum[DANGLING];
    return status;
}

void barge_correction_release(correction *run) {
    barge_sweeper_destroy(run->sweeper);
    barge_free(run->change);
    barge_free(run->next_change);
    barge_free(run->sum);
}
