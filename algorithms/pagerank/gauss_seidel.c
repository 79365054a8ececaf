/* A run's step by symmetric Gauss-Seidel within blocks of consecutive slots. Where ids have locality, most edges lie
 * within a block, and using new values at once saves many steps (Arasu, Novak, Tomkins and Tomlin, "PageRank
 * Computation and the Structure of the Web: Experiments and Algorithms", 2002). The even blocks go first, and the odd
 * ones use the new values of those beside them. Longer edges are swept as usual, so threads do not change the result.
 *
 * A block's edges are in order of source. So running through the forward ones passes on each score only once it is
 * complete, with no branch, and the backward ones do the same in reverse. What the backward edges brought is kept for
 * the next step, so every edge is still used only once in each. */
#include "correction_spans.h"

#include <barge/detail/numbers.h>
#include <barge/detail/patch_edges.h>

#include <math.h>
#include <omp.h>

/* The loop over some of a block's edges, whose statement also sees each one's `weight`. */
#define FOR_EDGES(part, order, statement)                                                                              \
    BARGE_FOR_PATCH_EDGES(part, order, const float weight = is_weighted ? (float)(part).weights[edge] : 1; statement)

static barge_span span_at(const barge_patch *block, uint32_t offset) {
    return (barge_span){.first_slot = block->first_slot + offset,
                        .count = (uint32_t)barge_min(block->count - offset, BARGE_SPAN_SLOTS),
                        .combined = (const float *)block->combined + offset,
                        .totals = block->totals + offset / BARGE_SPAN_SLOTS,
                        .before = block->before};
}

/* The arrays of a block's slots. */
typedef struct relaxation {
    float *restrict scores;
    float *restrict passed;   /* the part of a score that an edge of weight 1 passes on */
    float *restrict backward; /* what the backward edges brought */
} relaxation;

/* The scores start from all that comes from outside the block, and what the backward edges brought last time. */
BARGE_FN void begin_span(const correction_work *run, barge_span span, relaxation own) {
    const float damping = (float)run->of.damping;
    const float *restrict arrived = span.combined;
    float inflow[SPAN_ROOM], outgoing[SPAN_ROOM];
    load_inflow(run, span, inflow);
    load_outgoing_floats(&run->of, span, outgoing);
    for (size_t i = 0; i < span.count; i++) {
        own.scores[i] = inflow[i] + damping * arrived[i] + own.backward[i];
        own.passed[i] = damping / DIVISOR(outgoing[i]);
    }
}

/* Turns the scores into shares. Until now, `backward` has held the scores without what the backward edges bring. */
BARGE_FN void end_span(const correction_work *run, barge_span span, relaxation own) {
    const float undamped = (float)(1 / run->of.damping);
    const float *restrict old = run->shares + span.first_slot;
    float *restrict next = run->next_shares + span.first_slot;
    span_terms terms;
    load_outgoing_floats(&run->of, span, terms.outgoing);
    for (size_t i = 0; i < span.count; i++) {
        own.backward[i] = unless_negligible(own.scores[i] - own.backward[i]);
        next[i] = unless_negligible(own.scores[i]) * own.passed[i] * undamped;
        terms.scores[i] = next[i] * DIVISOR(terms.outgoing[i]);
        terms.changes[i] = fabsf(next[i] - old[i]) * DIVISOR(terms.outgoing[i]);
    }
    end_step(run, span, &terms);
}

BARGE_FN relaxation from_offset(relaxation whole, uint32_t offset) {
    return (relaxation){
        .scores = whole.scores + offset, .passed = whole.passed + offset, .backward = whole.backward + offset};
}

/* A loop is solved outright: it raises the part that its vertex passes on. */
BARGE_FN float with_loop(float passed, float weight) {
    const float leaving = 1 - weight * passed;
    return passed / (leaving > LEAST_PART_WITHOUT_LOOPS ? leaving : LEAST_PART_WITHOUT_LOOPS);
}

BARGE_FN void relax(const barge_patch *block, const correction_work *run, bool is_weighted) {
    float *restrict scores = run->block_scratch + (size_t)omp_get_thread_num() * BLOCK_SCRATCH_FLOATS;
    float *restrict passed = scores + BLOCK_SHARE_FLOATS;
    float *restrict backward = run->backward_inflow + block->first_slot;
    const relaxation whole = {.scores = scores, .passed = passed, .backward = backward};
    const size_t count = block->count;
    if (run->is_stale) {
        const float damping = (float)run->of.damping;
        const float *restrict shares = run->shares + block->first_slot;
        for (size_t i = 0; i < count; i++) backward[i] = 0;
        FOR_EDGES(block->backward, BARGE_IN_ORDER, backward[target] += weight * shares[source])
        for (size_t i = 0; i < count; i++) backward[i] *= damping;
    }

    for (uint32_t offset = 0; offset < count; offset += BARGE_SPAN_SLOTS)
        begin_span(run, span_at(block, offset), from_offset(whole, offset));
    FOR_EDGES(block->loops, BARGE_IN_ORDER, passed[target] = with_loop(passed[source], weight))
    FOR_EDGES(block->forward, BARGE_IN_ORDER, scores[target] += weight * passed[source] * scores[source])

    /* The backward edges' old inflow makes way for the new. */
    for (size_t i = 0; i < count; i++) {
        scores[i] -= backward[i];
        backward[i] = scores[i];
    }
    FOR_EDGES(block->backward, BARGE_IN_REVERSE, scores[target] += weight * passed[source] * scores[source])
    for (uint32_t offset = 0; offset < count; offset += BARGE_SPAN_SLOTS)
        end_span(run, span_at(block, offset), from_offset(whole, offset));
}

BARGE_VECTORIZED static void advance_block(const barge_patch *block, const correction_work *run) {
    if (block->forward.weights)
        relax(block, run, true);
    else
        relax(block, run, false);
}

void barge_pagerank_advance_block(const barge_patch *block, void *user) { advance_block(block, user); }
