#include "step.h"

#include "span_math.h"

#include <barge/memory.h>

#include <float.h>
#include <math.h>

typedef double share_message;
static inline share_message share_identity(void) { return 0; }
static inline share_message share_combine(share_message a, share_message b) { return a + b; }
#define BARGE_COMBINER share
#include <barge/combiner.inc>

enum { RESIDUAL, DANGLING };

static const double unit_roundoff = DBL_EPSILON / 2;

typedef struct update {
    const pagerank_state *state;
    double base; /* what every vertex gets, whatever its edges */
    step_kind kind;
} update;

BARGE_VECTORIZED static void update_span(barge_span span, void *user) {
    const update with = *(const update *)user;
    const double damping = with.state->damping;
    const uint32_t *restrict degrees = with.state->degrees + span.first_slot;
    const double *restrict shares = with.state->shares + span.first_slot, *restrict arrived = span.combined;
    double *restrict next = with.state->next_shares + span.first_slot;
    double residual[BARGE_SPAN_SLOTS], dangling[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        const double old_score = shares[i] * divisor(degrees[i]);
        const double image = with.base + damping * (with.kind.exact ? next[i] + arrived[i] : arrived[i]);
        const double score = with.kind.halved ? 0.5 * (image + old_score) : image;
        residual[i] = fabs(image - old_score);
        dangling[i] = degrees[i] == 0 ? score : 0;
        next[i] = score / divisor(degrees[i]);
    }
    span.totals->sum[RESIDUAL] = sum_doubles(residual, span.count);
    span.totals->sum[DANGLING] = sum_doubles(dangling, span.count);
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
    const double vertices = state->vertices, ranks = barge_ranks(barge_graph_context(state->graph));
    const double longest_sum = (double)barge_graph_fan_in_bound(state->graph) + fmin(vertices, BARGE_SPAN_SLOTS) +
                               vertices / BARGE_SPAN_SLOTS + 2 * ranks;
    const double inexact_mass = kind.exact ? ((double)graph.arcs + vertices) * unit_roundoff : 1;
    return (9 + 1.01 * longest_sum * inexact_mass) * unit_roundoff / (1 - state->damping);
}

barge_status barge_pagerank_step(pagerank_state *state, step_kind kind, step_result *result) {
    const double damping = state->damping;
    barge_status status = kind.exact ? sweep_coarse_parts(state) : BARGE_OK;
    update with = {state, (1 - damping + damping * state->dangling) / state->vertices, kind};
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
    const double most_total = 1 + result->residual / (1 - damping);
    result->error_bound = (reach * result->residual + barge_pagerank_rounding(state, kind) * most_total) * margin;
    return BARGE_OK;
}

BARGE_VECTORIZED static void start_span(barge_span span, void *user) {
    const pagerank_state *state = user;
    const double score = 1 / state->vertices;
    const uint32_t *restrict degrees = state->degrees + span.first_slot;
    double *restrict shares = state->shares + span.first_slot;
    uint32_t dangling = 0;
    for (size_t i = 0; i < span.count; i++) {
        shares[i] = score / divisor(degrees[i]);
        dangling += degrees[i] == 0;
    }
    span.totals->sum[DANGLING] = dangling * score;
}

barge_status barge_pagerank_start(pagerank_state *state, const barge_graph *graph, double damping, double *scores) {
    *state = (pagerank_state){.graph = graph,
                              .degrees = barge_graph_out_degrees(graph),
                              .damping = damping,
                              .vertices = (double)barge_graph_summarize(graph).vertices};
    state->shares = state->scores = scores;
    state->next_shares = state->spare =
        barge_allocate(barge_graph_context(graph), barge_graph_slots(graph), sizeof *scores);
    barge_totals totals = {0};
    barge_status status = barge_sweeper_create(graph, &share_combiner, BARGE_SYNCHRONOUS, &state->sweeper);
    if (status == BARGE_OK) status = barge_visit(state->sweeper, start_span, state, &totals);
    state->dangling = totals.sum[DANGLING];
    return status;
}

static void finish_span(barge_span span, void *user) {
    const pagerank_state *state = user;
    for (size_t slot = span.first_slot; slot < span.first_slot + span.count; slot++)
        state->scores[slot] = state->shares[slot] * divisor(state->degrees[slot]);
}

barge_status barge_pagerank_finish(pagerank_state *state) {
    return barge_visit(state->sweeper, finish_span, state, NULL);
}

void barge_pagerank_release(pagerank_state *state) {
    barge_sweeper_destroy(state->sweeper);
    barge_free(state->parts);
    barge_free(state->spare);
}
