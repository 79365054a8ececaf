#include "step.h"

#include <barge/memory.h>

#include <float.h>
#include <math.h>

enum { RESIDUAL, DANGLING };

/* Sums are kept in this many lanes whatever the instruction set, so that all give the same bits. */
enum { LANES = 8 };

static const double unit_roundoff = DBL_EPSILON / 2;

static inline double divisor(uint32_t degree) { return degree > 0 ? degree : 1; }

static double add_lanes(const double *lanes) {
    double sum = 0;
    for (size_t lane = 0; lane < LANES; lane++) sum += lanes[lane];
    return sum;
}

typedef struct update {
    const pagerank_state *state;
    double base; /* what every vertex gets, whatever its edges */
    step_kind kind;
} update;

static inline __attribute__((always_inline)) void update_lanes(update with, size_t count, const double *restrict sums,
                                                               const uint32_t *restrict degrees,
                                                               const double *restrict shares, double *restrict next,
                                                               double *restrict residual, double *restrict dangling) {
    const double damping = with.state->damping;
#pragma omp simd
    for (size_t i = 0; i < count; i++) {
        const double old_score = shares[i] * divisor(degrees[i]);
        const double image = with.base + damping * (with.kind.exact ? next[i] + sums[i] : sums[i]);
        const double score = with.kind.halved ? 0.5 * (image + old_score) : image;
        residual[i] += fabs(image - old_score);
        dangling[i] += degrees[i] == 0 ? score : 0;
        next[i] = score / divisor(degrees[i]);
    }
}

static inline __attribute__((always_inline)) void update_span_as(barge_span span, update with) {
    const pagerank_state state = *with.state;
    with.state = &state;
    double residual[LANES] = {0}, dangling[LANES] = {0};
    const double *sums = span.combined;
    size_t done = 0, slot = span.first_slot;
    for (; done + LANES <= span.count; done += LANES, slot += LANES)
        update_lanes(with, LANES, sums + done, state.degrees + slot, state.shares + slot, state.next_shares + slot,
                     residual, dangling);
    update_lanes(with, span.count - done, sums + done, state.degrees + slot, state.shares + slot,
                 state.next_shares + slot, residual, dangling);
    span.totals->sum[RESIDUAL] = add_lanes(residual);
    span.totals->sum[DANGLING] = add_lanes(dangling);
}

BARGE_VECTORIZED static void update_span(barge_span span, void *user) {
    const update with = *(const update *)user;
    if (!with.kind.exact)
        update_span_as(span, (update){with.state, with.base, {.exact = false}});
    else if (!with.kind.halved)
        update_span_as(span, (update){with.state, with.base, {.exact = true}});
    else
        update_span_as(span, (update){with.state, with.base, {.exact = true, .halved = true}});
}

/* Multiples of 2^-52 add up without rounding while the sum is below 2, and what is left of each share is too small for
 * its rounding to matter. */
static inline double coarse_part(double share) { return (share + 1) - 1; }

static inline void split_span(barge_span span, const pagerank_state *state, bool coarse) {
    double dangling = 0;
    for (size_t slot = span.first_slot; slot < span.first_slot + span.count; slot++) {
        const double share = state->shares[slot], part = coarse ? coarse_part(share) : share - coarse_part(share);
        state->parts[slot] = part;
        dangling += state->degrees[slot] == 0 ? part : 0;
    }
    span.totals->sum[DANGLING] = dangling;
}

static void take_coarse_parts(barge_span span, void *state) { split_span(span, state, true); }
static void take_fine_parts(barge_span span, void *state) { split_span(span, state, false); }

static void keep_sums(barge_span span, void *user) {
    double *kept = ((const pagerank_state *)user)->next_shares + span.first_slot;
    for (size_t i = 0; i < span.count; i++) kept[i] = ((const double *)span.combined)[i];
}

/* Leaves the coarse sums in `next_shares`, and the fine parts ready to be swept. */
static barge_status sweep_coarse_parts(pagerank_state *state) {
    barge_context *context = barge_graph_context(state->graph);
    if (!state->parts) state->parts = barge_allocate(context, barge_graph_slots(state->graph), sizeof(double));
    barge_totals coarse = {0}, fine = {0};
    barge_status status = barge_agree(context, "barge_pagerank");
    if (status == BARGE_OK) status = barge_visit(state->sweeper, take_coarse_parts, state, &coarse);
    if (status == BARGE_OK) status = barge_sweep(state->sweeper, state->parts, keep_sums, state, NULL);
    if (status == BARGE_OK) status = barge_visit(state->sweeper, take_fine_parts, state, &fine);
    state->dangling = coarse.sum[DANGLING] + fine.sum[DANGLING];
    return status;
}

/* In units of roundoff, relative to scores that sum to 1: at most 5 in evaluating T from its sums, 1 in the residual,
 * 2 in turning scores into shares and back, 1 for halving, and the length of the longest sum. */
double barge_pagerank_rounding(const pagerank_state *state, step_kind kind) {
    const barge_graph_summary graph = barge_graph_summarize(state->graph);
    const double vertices = (double)graph.vertices, ranks = barge_ranks(barge_graph_context(state->graph));
    const double longest_sum = (double)barge_graph_fan_in_bound(state->graph) + fmin(vertices, BARGE_SPAN_SLOTS) +
                               vertices / BARGE_SPAN_SLOTS + 2 * ranks;
    const double inexact_mass = kind.exact ? ((double)graph.arcs + vertices) * unit_roundoff : 1;
    return (9 + 1.01 * longest_sum * inexact_mass) * unit_roundoff / (1 - state->damping);
}

barge_status barge_pagerank_step(pagerank_state *state, step_kind kind, step_result *result) {
    const double damping = state->damping, vertices = (double)barge_graph_summarize(state->graph).vertices;
    barge_status status = kind.exact ? sweep_coarse_parts(state) : BARGE_OK;
    update with = {state, (1 - damping + damping * state->dangling) / vertices, kind};
    barge_totals totals;
    if (status == BARGE_OK)
        status = barge_sweep(state->sweeper, kind.exact ? state->parts : state->shares, update_span, &with, &totals);
    if (status != BARGE_OK) return status;
    double *previous = state->shares;
    state->shares = state->next_shares;
    state->next_shares = previous;
    state->dangling = totals.sum[DANGLING];

    /* The margin covers the rounding of the residual's own sum, and of this formula. */
    const double margin = 1 + 1e-6, reach = damping / (1 - damping) + (kind.halved ? 0.5 : 0);
    result->residual = totals.sum[RESIDUAL];
    result->error_bound = (reach * result->residual + barge_pagerank_rounding(state, kind)) * margin;
    return BARGE_OK;
}

BARGE_VECTORIZED static void start_span(barge_span span, void *user) {
    const pagerank_state *state = user;
    const double score = 1 / (double)barge_graph_summarize(state->graph).vertices;
    const uint32_t *restrict degrees = state->degrees + span.first_slot;
    double *restrict shares = state->shares + span.first_slot;
    uint32_t dangling = 0;
    for (size_t i = 0; i < span.count; i++) {
        shares[i] = score / divisor(degrees[i]);
        dangling += degrees[i] == 0;
    }
    span.totals->sum[DANGLING] = dangling * score;
}

barge_status barge_pagerank_start(pagerank_state *state) {
    barge_totals totals = {0};
    const barge_status status = barge_visit(state->sweeper, start_span, state, &totals);
    state->dangling = totals.sum[DANGLING];
    return status;
}

typedef struct conversion {
    const pagerank_state *state;
    double *scores;
} conversion;

static void finish_span(barge_span span, void *user) {
    const conversion *work = user;
    for (size_t slot = span.first_slot; slot < span.first_slot + span.count; slot++)
        work->scores[slot] = work->state->shares[slot] * divisor(work->state->degrees[slot]);
}

barge_status barge_pagerank_finish(pagerank_state *state, double *scores) {
    return barge_visit(state->sweeper, finish_span, &(conversion){state, scores}, NULL);
}
