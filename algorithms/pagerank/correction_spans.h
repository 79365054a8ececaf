/* The passes of a run in single precision, which correction.h explains. */
#ifndef BARGE_PAGERANK_CORRECTION_SPANS_H
#define BARGE_PAGERANK_CORRECTION_SPANS_H

#include "span_math.h"

BARGE_FN void copy_floats(float *__restrict to, const float *__restrict from, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = from[i];
}

/* Adds up what the next step needs to know of a span of z. It spoils `scores`. */
BARGE_FN void add_up(barge_span span, float *__restrict scores, const float *__restrict outgoing) {
    float passed_on[SPAN_ROOM];
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every caller fills span.count scores
    for (size_t i = 0; i < span.count; i++) passed_on[i] = outgoing[i] > 0 ? scores[i] : 0;
    span.totals->sum[PASSED_ON] = sum_floats(passed_on, span.count);
    span.totals->sum[TOTAL] = sum_floats(scores, span.count);
}

/* Begins a run after a step: r is that step's change, and z starts as r. */
BARGE_FN void take_last_change_span(barge_span span, const correction_work *run) {
    double outgoing[SPAN_ROOM];
    load_outgoing_doubles(&run->of, span, outgoing);
    const double *__restrict now = run->of.shares + span.first_slot;
    const double *__restrict before = run->of.next_shares + span.first_slot;
    float *__restrict change = run->last_change + span.first_slot;
    const double scale = 1 / run->unit;
    float *__restrict shares = run->shares + span.first_slot;
    float scores[SPAN_ROOM], degrees[SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) {
        shares[i] = (float)((now[i] - before[i]) * scale);
        scores[i] = (float)((now[i] - before[i]) * DIVISOR(outgoing[i]) * scale);
        change[i] = scores[i];
        degrees[i] = (float)outgoing[i];
    }
    add_up(span, scores, degrees);
}

/* Begins the first run: z is the whole iterate, which leaves r and the double-precision iterate at 0. */
BARGE_FN void take_iterate_span(barge_span span, const correction_work *run) {
    float scores[SPAN_ROOM], outgoing[SPAN_ROOM];
    float *__restrict shares = run->shares + span.first_slot;
    load_outgoing_floats(&run->of, span, outgoing);
    double *__restrict known = run->of.shares + span.first_slot;
    float *__restrict change = run->last_change + span.first_slot;
    const double scale = 1 / run->unit;
    for (size_t i = 0; i < span.count; i++) {
        shares[i] = (float)(known[i] * scale);
        scores[i] = shares[i] * DIVISOR(outgoing[i]);
    }
    for (size_t i = 0; i < span.count; i++) {
        known[i] = 0;
        change[i] = 0;
    }
    add_up(span, scores, outgoing);
}

/* What reaches a span from outside, and along the edges that were swept. */
BARGE_FN void load_inflow(const correction_work *run, barge_span span, float *__restrict inflow) {
    const float damping = (float)run->of.damping;
    const float *__restrict arrived = (const float *)span.combined;
    const float *__restrict last_change = run->last_change + span.first_slot;
    const double total = run->follows ? span.before->sum[TOTAL] : run->total;
    const double passed_on = run->follows ? span.before->sum[PASSED_ON] : run->passed_on;
    load_base_floats(&run->of, span, total, total - passed_on, inflow);
    for (size_t i = 0; i < span.count; i++) inflow[i] = last_change[i] + (inflow[i] + damping * arrived[i]);
}

/* Ends a step with these `fresh` shares. */
BARGE_FN void store_shares(const correction_work *run, barge_span span, const float *__restrict fresh,
                           const float *__restrict outgoing) {
    const float *old = run->shares + span.first_slot;
    float scores[SPAN_ROOM], changes[SPAN_ROOM], shares[SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) {
        const float score = fresh[i] * DIVISOR(outgoing[i]);
        const bool counts = fabsf(score) > NEGLIGIBLE_VALUE;
        scores[i] = counts ? score : 0;
        shares[i] = counts ? fresh[i] : 0;
        changes[i] = fabsf(scores[i] - old[i] * DIVISOR(outgoing[i]));
    }
    if (run->snapshot) copy_floats(run->snapshot + span.first_slot, old, span.count);
    copy_floats(run->next_shares + span.first_slot, shares, span.count);
    span.totals->sum[RESIDUAL] = sum_floats(changes, span.count);
    add_up(span, scores, outgoing);
}

/* A synchronous step, z <- r + M z. */
BARGE_FN void advance_span(barge_span span, const correction_work *run) {
    float shares[SPAN_ROOM], outgoing[SPAN_ROOM];
    load_inflow(run, span, shares);
    load_outgoing_floats(&run->of, span, outgoing);
    for (size_t i = 0; i < span.count; i++) shares[i] /= DIVISOR(outgoing[i]);
    store_shares(run, span, shares, outgoing);
}

/* The shares at the end of a stride. */
BARGE_FN const float *result_of(const correction_work *run, size_t stride, barge_span span) {
    return (stride + 1 < MIXED_STRIDES ? run->snapshots[stride + 1] : run->shares) + span.first_slot;
}

/* Sums the inner products of the strides' changes, for a blend.
 * Each vertex counts in inverse proportion to its score. Otherwise a few hubs would decide the blend, while the
 * tolerance is about all vertices. */
BARGE_FN void multiply_changes_span(barge_span span, const correction_work *run) {
    float outgoing[SPAN_ROOM];
    load_outgoing_floats(&run->of, span, outgoing);
    const double *known = run->of.shares + span.first_slot;
    const float *shares = run->shares + span.first_slot;
    const float least = (float)(1 - run->of.damping);
    const double vertices = run->of.vertices;
    const double unit = run->unit;
    float weights[SPAN_ROOM], terms[SPAN_ROOM], changes[MIXED_STRIDES][SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) {
        const float relative_score = (float)((known[i] + unit * shares[i]) * DIVISOR(outgoing[i]) * vertices);
        weights[i] = 1 / (relative_score > least ? relative_score : least);
    }
    double *product = span.totals->sum;
    for (size_t row = 0; row < MIXED_STRIDES; row++) {
        const float *before = run->snapshots[row] + span.first_slot;
        const float *after = result_of(run, row, span);
        for (size_t i = 0; i < span.count; i++) changes[row][i] = (after[i] - before[i]) * DIVISOR(outgoing[i]);
        for (size_t column = 0; column <= row; column++) {
            for (size_t i = 0; i < span.count; i++) terms[i] = weights[i] * changes[row][i] * changes[column][i];
            *product++ = sum_floats(terms, span.count);
        }
    }
}

/* Makes the blend. It works by differences from the newest result, since the weights may be large. */
BARGE_FN void mix_span(barge_span span, const correction_work *run) {
    float outgoing[SPAN_ROOM], scores[SPAN_ROOM];
    float moves[SPAN_ROOM] = {0};
    float *__restrict shares = run->shares + span.first_slot;
    load_outgoing_floats(&run->of, span, outgoing);
    for (size_t stride = 0; stride + 1 < MIXED_STRIDES; stride++) {
        const float *result = run->snapshots[stride + 1] + span.first_slot;
        for (size_t i = 0; i < span.count; i++) moves[i] += run->blend[stride] * (result[i] - shares[i]);
    }
    for (size_t i = 0; i < span.count; i++) {
        shares[i] += moves[i];
        scores[i] = shares[i] * DIVISOR(outgoing[i]);
    }
    add_up(span, scores, outgoing);
}

/* Adds z less r, which the iterate already has, and drops what is negative or not a number. */
BARGE_FN void add_correction_span(barge_span span, const correction_work *run) {
    double outgoing[SPAN_ROOM];
    load_outgoing_doubles(&run->of, span, outgoing);
    const float *__restrict corrected = run->shares + span.first_slot;
    const float *__restrict known = run->last_change + span.first_slot;
    const double *shares = run->of.shares + span.first_slot;
    const double unit = run->unit;
    double *sum = run->sum + span.first_slot;
    double scores[SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) {
        const double degree = DIVISOR(outgoing[i]);
        const double share = shares[i] + unit * (corrected[i] - known[i] / degree);
        sum[i] = share > 0 ? share : 0;
        scores[i] = sum[i] * degree;
    }
    span.totals->sum[TOTAL] = sum_doubles(scores, span.count);
}

/* Divides the corrected iterate by its sum. */
BARGE_FN void rescale_span(barge_span span, const correction_work *run) {
    double outgoing[SPAN_ROOM];
    load_outgoing_doubles(&run->of, span, outgoing);
    double *__restrict shares = run->of.shares + span.first_slot;
    const double factor = 1 / run->total;
    double dangling[SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) {
        shares[i] *= factor;
        dangling[i] = outgoing[i] == 0 ? shares[i] : 0;
    }
    span.totals->sum[DANGLING] = sum_doubles(dangling, span.count);
}

#endif
