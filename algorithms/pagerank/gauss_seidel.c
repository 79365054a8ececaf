/* A run's step by symmetric Gauss-Seidel within blocks of consecutive slots. Where ids have locality, most edges lie
 * within a block, and using new values at once saves many steps (Arasu, Novak, Tomkins and Tomlin, "PageRank
 * Computation and the Structure of the Web: Experiments and Algorithms", 2002). Edges between blocks are swept as
 * usual, so blocks are independent, and threads do not change the result.
 *
 * A block's edges are in order of source. So running through the forward ones passes on each score only once it is
 * complete, with no branch, and the backward ones do the same in reverse. What the backward edges brought is kept for
 * the next step, so every edge is still used only once in each. */
#include "correction_spans.h"

#include <barge/detail/numbers.h>

#include <math.h>
#include <omp.h>

/* Runs the statement for each `source`, `target` and `weight` of some of a block's edges, in order of source or against
 * it. It is a macro so that each statement gets an unrolled loop of its own, with and without weights. */
#define FOR_EDGES(part, is_reversed, statement)                                                                        \
    for (size_t t_ = 0; t_ < (part).tile_count; t_++) {                                                                \
        const barge_tile tile_ = (part).tiles[(is_reversed) ? (part).tile_count - 1 - t_ : t_];                        \
        const barge_tile_edge *restrict edges_ = (part).edges + tile_.first_edge;                                      \
        const ptrdiff_t shift_ = (ptrdiff_t)tile_.first_source - (ptrdiff_t)(part).first_slot;                         \
        _Pragma("GCC unroll 8") for (size_t i_ = 0; i_ < tile_.edge_count; i_++) {                                     \
            const size_t at_ = (is_reversed) ? tile_.edge_count - 1 - i_ : i_;                                         \
            const ptrdiff_t source = shift_ + edges_[at_].source;                                                      \
            const ptrdiff_t target = edges_[at_].target;                                                               \
            const float weight = is_weighted ? (float)(part).weights[tile_.first_edge + at_] : 1;                      \
            statement;                                                                                                 \
        }                                                                                                              \
    }

enum { IN_ORDER = false, IN_REVERSE = true };

/* All arrays are for the block's slots. */
typedef struct relaxation {
    float damping;
    float *outgoing;        /* out-degrees or out-weights, but 1 for none; it is spoilt */
    float *inflow;          /* from outside the block; it becomes the new shares */
    float *backward_inflow; /* what the backward edges brought */
    const float *stale;     /* if not null, the shares from which that must first be worked out again */
} relaxation;

BARGE_FN void relax(const barge_patch *block, relaxation work, bool is_weighted) {
    const size_t count = block->count;
    const float damping = work.damping;
    float *restrict scores = work.inflow;
    float *restrict backward = work.backward_inflow;
    if (work.stale) {
        for (size_t i = 0; i < count; i++) backward[i] = 0;
        FOR_EDGES(block->backward, IN_ORDER, backward[target] += damping * weight * work.stale[source])
    }

    /* A loop is solved outright: it lowers its vertex's divisor, so that the score counts for more. Then `passed`
     * becomes the part of a score that an edge of weight 1 passes on. */
    float *restrict passed = work.outgoing;
    FOR_EDGES(block->loops, IN_ORDER,
              passed[source] = fmaxf(passed[target] - damping * weight, LEAST_PART_WITHOUT_LOOPS * passed[target]))
    for (size_t i = 0; i < count; i++) {
        passed[i] = damping / passed[i];
        scores[i] += backward[i];
    }
    FOR_EDGES(block->forward, IN_ORDER, scores[target] += weight * passed[source] * scores[source])

    /* The backward edges' old inflow makes way for the new. Meanwhile `backward` holds the scores without either. */
    for (size_t i = 0; i < count; i++) {
        scores[i] -= backward[i];
        backward[i] = scores[i];
    }
    FOR_EDGES(block->backward, IN_REVERSE, scores[target] += weight * passed[source] * scores[source])
    for (size_t i = 0; i < count; i++) {
        const float brought = scores[i] - backward[i];
        backward[i] = fabsf(brought) > NEGLIGIBLE_VALUE ? brought : 0;
        scores[i] *= passed[i] * (1 / damping);
    }
}

BARGE_VECTORIZED static void relax_block(const barge_patch *block, relaxation work) {
    if (block->forward.weights)
        relax(block, work, true);
    else
        relax(block, work, false);
}

static barge_span span_at(const barge_patch *block, uint32_t offset) {
    return (barge_span){.first_slot = block->first_slot + offset,
                        .count = (uint32_t)barge_min(block->count - offset, BARGE_SPAN_SLOTS),
                        .combined = (const float *)block->combined + offset,
                        .totals = block->totals + offset / BARGE_SPAN_SLOTS,
                        .before = block->before};
}

BARGE_VECTORIZED static void advance_block(const barge_patch *block, const correction_work *run) {
    float *shares = run->block_scratch + (size_t)omp_get_thread_num() * BLOCK_SCRATCH_FLOATS;
    float *outgoing = shares + BLOCK_SHARE_FLOATS;
    for (uint32_t offset = 0; offset < block->count; offset += BARGE_SPAN_SLOTS) {
        load_inflow(run, span_at(block, offset), shares + offset);
        load_outgoing_floats(&run->of, span_at(block, offset), outgoing + offset);
    }
    for (size_t i = 0; i < block->count; i++) outgoing[i] = DIVISOR(outgoing[i]);
    const relaxation work = {.damping = (float)run->of.damping,
                             .outgoing = outgoing,
                             .inflow = shares,
                             .backward_inflow = run->backward_inflow + block->first_slot,
                             .stale = run->is_stale ? run->shares + block->first_slot : NULL};
    relax_block(block, work);
    for (uint32_t offset = 0; offset < block->count; offset += BARGE_SPAN_SLOTS) {
        load_outgoing_floats(&run->of, span_at(block, offset), outgoing);
        store_shares(run, span_at(block, offset), shares + offset, outgoing);
    }
}

void barge_pagerank_advance_block(const barge_patch *block, void *user) { advance_block(block, user); }
