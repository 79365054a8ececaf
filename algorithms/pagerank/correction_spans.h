/* The passes of a run in single precision, which correction.h explains. */
#ifndef BARGE_PAGERANK_CORRECTION_SPANS_H
#define BARGE_PAGERANK_CORRECTION_SPANS_H

#include "span_math.h"

/* Adds up what the next step needs to know of a span of z. */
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

/* Begins the first run: z is the whole iterate. */
BARGE_FN void take_iterate_span(barge_span span, const correction_work *run) {
    float scores[SPAN_ROOM], outgoing[SPAN_ROOM];
    float *__restrict shares = run->shares + span.first_slot;
    load_outgoing_floats(&run->of, span, outgoing);
    const double *__restrict known = run->of.shares + span.first_slot;
    const double scale = 1 / run->unit;
    for (size_t i = 0; i < span.count; i++) {
        shares[i] = (float)(known[i] * scale);
        scores[i] = shares[i] * DIVISOR(outgoing[i]);
    }
    add_up(span, scores, outgoing);
}

/* What reaches a span other than along edges. M keeps sums, so z = r + M z has a solution only if r sums to 0; any
 * surplus is taken from the teleports. */
BARGE_FN void load_inflow(const correction_work *run, barge_span span, float *__restrict inflow) {
    const double total = run->follows ? span.before->sum[TOTAL] : run->total;
    const double passed_on = run->follows ? span.before->sum[PASSED_ON] : run->passed_on;
    load_base_floats(&run->of, span, total - run->surplus / (1 - run->of.damping), total - passed_on, inflow);
    if (!run->last_change) return;
    const float *__restrict last_change = run->last_change + span.first_slot;
    for (size_t i = 0; i < span.count; i++) inflow[i] += last_change[i];
}

/* What a step keeps of a span until it ends. */
typedef struct span_terms {
    float outgoing[SPAN_ROOM], scores[SPAN_ROOM], changes[SPAN_ROOM];
} span_terms;

BARGE_FN float unless_negligible(float value) { return fabsf(value) > NEGLIGIBLE_VALUE ? value : 0; }

BARGE_FN void end_step(const correction_work *run, barge_span span, span_terms *terms) {
    if (run->snapshot) {
        const float *__restrict old = run->shares + span.first_slot;
        float *__restrict snapshot = run->snapshot + span.first_slot;
        for (size_t i = 0; i < span.count; i++) snapshot[i] = old[i];
    }
    span.totals->sum[RESIDUAL] = sum_floats(terms->changes, span.count);
    add_up(span, terms->scores, terms->outgoing);
}

/* A synchronous step, z <- r + M z. With momentum, it goes on in the direction that it has come from the step before
 * last, whose shares it replaces. */
BARGE_FN void advance_span(barge_span span, const correction_work *run) {
    const float damping = (float)run->of.damping;
    const float momentum = run->momentum;
    const float *__restrict arrived = (const float *)span.combined;
    const float *__restrict old = run->shares + span.first_slot;
    float *__restrict next = run->next_shares + span.first_slot;
    span_terms terms;
    load_inflow(run, span, terms.scores);
    load_outgoing_floats(&run->of, span, terms.outgoing);
    for (size_t i = 0; i < span.count; i++) {
        const float divisor = DIVISOR(terms.outgoing[i]);
        float score = terms.scores[i] + damping * arrived[i];
        terms.changes[i] = fabsf(score - old[i] * divisor);
        if (momentum > 0) score += momentum * (score - next[i] * divisor);
        terms.scores[i] = unless_negligible(score);
        next[i] = terms.scores[i] / divisor;
    }
    end_step(run, span, &terms);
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
    const float unit = (float)(run->unit * vertices);
    const bool is_first = !run->last_change;
    float weights[SPAN_ROOM], terms[SPAN_ROOM], changes[MIXED_STRIDES][SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) {
        const float share = unit * shares[i] + (is_first ? 0 : (float)(known[i] * vertices));
        const float relative_score = share * DIVISOR(outgoing[i]);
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
    const float *known = run->last_change;
    const double *shares = run->of.shares + span.first_slot;
    const double unit = run->unit;
    double *sum = run->sum + span.first_slot;
    double scores[SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) {
        const double degree = DIVISOR(outgoing[i]);
        const double share =
            known ? shares[i] + unit * (corrected[i] - known[span.first_slot + i] / degree) : unit * corrected[i];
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
    float *__restrict narrow = run->narrow_sum ? run->narrow_sum + span.first_slot : NULL;
    const double factor = 1 / run->total;
    double dangling[SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) {
        shares[i] *= factor;
        if (narrow) {
            narrow[i] = (float)shares[i];
            shares[i] = narrow[i];
        }
        dangling[i] = outgoing[i] == 0 ? shares[i] : 0;
    }
    span.totals->sum[DANGLING] = sum_doubles(dangling, span.count);
}

#endif
