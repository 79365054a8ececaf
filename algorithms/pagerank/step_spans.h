/* The passes of a step in double precision, which step.h explains. */
#ifndef BARGE_PAGERANK_STEP_SPANS_H
#define BARGE_PAGERANK_STEP_SPANS_H

#include "span_math.h"

/* Sets the shares from the scores in `from`, or from the degrees if that is null. */
BARGE_FN void begin_span(barge_span span, const step_work *work) {
    const double *scores = work->from;
    double *__restrict shares = work->of.shares + span.first_slot;
    double outgoing[SPAN_ROOM], dangling[SPAN_ROOM];
    load_outgoing_doubles(&work->of, span, outgoing);
    for (size_t i = 0; i < span.count; i++) {
        const double score = scores ? scores[span.first_slot + i] : work->each_vertex + work->each_edge * outgoing[i];
        shares[i] = score / DIVISOR(outgoing[i]);
        dangling[i] = outgoing[i] == 0 ? score : 0;
    }
    span.totals->sum[DANGLING] = sum_doubles(dangling, span.count);
}

/* The step itself. In an exact one, what arrives is the fine sums, and the coarse ones wait in `next_shares`. */
BARGE_FN void update_span(barge_span span, const step_work *work) {
    const bool is_exact = work->kind != PLAIN_STEP;
    const bool is_halved = work->kind == HALVED_STEP;
    const double damping = work->of.damping;
    const double *__restrict shares = work->of.shares + span.first_slot;
    const double *__restrict arrived = (const double *)span.combined;
    double *__restrict next = work->of.next_shares + span.first_slot;
    double outgoing[SPAN_ROOM], base[SPAN_ROOM], residual[SPAN_ROOM], dangling[SPAN_ROOM];
    load_outgoing_doubles(&work->of, span, outgoing);
    const double dangled = work->follows ? span.before->sum[DANGLING] : work->of.dangling;
    load_base_doubles(&work->of, span, 1, dangled, base);
    for (size_t i = 0; i < span.count; i++) {
        const double old_score = shares[i] * DIVISOR(outgoing[i]);
        const double image = base[i] + damping * (is_exact ? next[i] + arrived[i] : arrived[i]);
        const double score = is_halved ? 0.5 * (image + old_score) : image;
        residual[i] = fabs(image - old_score);
        dangling[i] = outgoing[i] == 0 ? score : 0;
        next[i] = score / DIVISOR(outgoing[i]);
    }
    span.totals->sum[RESIDUAL] = sum_doubles(residual, span.count);
    span.totals->sum[DANGLING] = sum_doubles(dangling, span.count);
}

BARGE_FN double part_of(double term, bool coarse) { return coarse ? coarse_part(term) : term - coarse_part(term); }

/* Ends the first sweep of an exact step, and sums the dangling scores exactly too. */
BARGE_FN void keep_coarse_sums_span(barge_span span, const step_work *work) {
    double outgoing[SPAN_ROOM];
    load_outgoing_doubles(&work->of, span, outgoing);
    for (size_t i = 0; i < span.count; i++) {
        const size_t slot = span.first_slot + i;
        work->of.next_shares[slot] = ((const double *)span.combined)[i];
        if (outgoing[i] > 0) continue;
        span.totals->sum[DANGLING] += part_of(work->of.shares[slot], true);
        span.totals->sum[FINE_DANGLING] += part_of(work->of.shares[slot], false);
    }
}

/* Turns the shares in `from` into scores in `to`. */
BARGE_FN void unshare_span(barge_span span, const step_work *work) {
    double outgoing[SPAN_ROOM];
    load_outgoing_doubles(&work->of, span, outgoing);
    for (size_t i = 0; i < span.count; i++)
        work->to[span.first_slot + i] = work->from[span.first_slot + i] * DIVISOR(outgoing[i]);
}

#endif
