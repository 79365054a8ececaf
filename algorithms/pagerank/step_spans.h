/* The passes in double precision. */
#ifndef BARGE_PAGERANK_STEP_SPANS_H
#define BARGE_PAGERANK_STEP_SPANS_H

#include "span_math.h"

/* From these scores, or equal ones. */
BARGE_FN void begin_span(barge_span span, const step_work *work) {
    const double equal = 1 / work->of.vertices, *scores = work->from;
    double *__restrict shares = work->of.shares + span.first_slot, outgoing[SPAN_ROOM], dangling[SPAN_ROOM];
    load_outgoing_doubles(&work->of, span, outgoing);
    for (size_t i = 0; i < span.count; i++) {
        const double score = scores ? scores[span.first_slot + i] : equal;
        shares[i] = score / DIVISOR(outgoing[i]);
        dangling[i] = outgoing[i] == 0 ? score : 0;
    }
    span.totals->sum[DANGLING] = sum_doubles(dangling, span.count);
}

BARGE_FN void update_span(barge_span span, const step_work *work) {
    const step_kind kind = work->kind;
    const double damping = work->of.damping;
    const double *__restrict shares = work->of.shares + span.first_slot;
    const double *__restrict arrived = (const double *)span.combined;
    double *__restrict next = work->of.next_shares + span.first_slot;
    double outgoing[SPAN_ROOM], base[SPAN_ROOM], residual[SPAN_ROOM], dangling[SPAN_ROOM];
    load_outgoing_doubles(&work->of, span, outgoing);
    load_base_doubles(&work->of, span, 1, work->follows ? span.before->sum[DANGLING] : work->of.dangling, base);
    for (size_t i = 0; i < span.count; i++) {
        const double old_score = shares[i] * DIVISOR(outgoing[i]);
        const double image = base[i] + damping * (kind.exact ? next[i] + arrived[i] : arrived[i]);
        const double score = kind.halved ? 0.5 * (image + old_score) : image;
        residual[i] = fabs(image - old_score);
        dangling[i] = outgoing[i] == 0 ? score : 0;
        next[i] = score / DIVISOR(outgoing[i]);
    }
    span.totals->sum[RESIDUAL] = sum_doubles(residual, span.count);
    span.totals->sum[DANGLING] = sum_doubles(dangling, span.count);
}

BARGE_FN double part_of(double term, bool coarse) { return coarse ? coarse_part(term) : term - coarse_part(term); }

BARGE_FN void keep_coarse_sums_span(barge_span span, const step_work *work) {
    double outgoing[SPAN_ROOM];
    load_outgoing_doubles(&work->of, span, outgoing);
    for (size_t i = 0, slot = span.first_slot; i < span.count; i++, slot++) {
        work->of.next_shares[slot] = ((const double *)span.combined)[i];
        if (outgoing[i] > 0) continue;
        span.totals->sum[DANGLING] += part_of(work->of.shares[slot], true);
        span.totals->sum[FINE_DANGLING] += part_of(work->of.shares[slot], false);
    }
}

BARGE_FN void unshare_span(barge_span span, const step_work *work) {
    double outgoing[SPAN_ROOM];
    load_outgoing_doubles(&work->of, span, outgoing);
    for (size_t i = 0, slot = span.first_slot; i < span.count; i++, slot++)
        work->to[slot] = work->from[slot] * DIVISOR(outgoing[i]);
}

#endif
