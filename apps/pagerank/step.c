#include "span_math.h"

#include <float.h>
#include <math.h>

enum { RESIDUAL, DANGLING, FINE_DANGLING };

static const double unit_roundoff = DBL_EPSILON / 2;

typedef struct update {
    const pagerank_state *state;
    step_kind kind;
    bool coarse; /* which of an exact step's sweeps this is */
} update;

typedef double share_message;
static inline share_message share_identity(void) { return 0; }
static inline share_message share_combine(share_message a, share_message b) { return a + b; }
#define BARGE_COMBINER share
#define BARGE_ALONG(value, weight, user) ((void)(user), (value) * (weight))
#include <barge/combiner.inc>

static inline double part_of(double term, bool coarse) { return coarse ? coarse_part(term) : term - coarse_part(term); }

typedef double part_message;
#define part_identity share_identity
#define part_combine share_combine
#define BARGE_COMBINER part
#define BARGE_ALONG(value, weight, user) part_of((value) * (weight), ((const update *)(user))->coarse)
#include <barge/combiner.inc>

barge_status barge_pagerank_create_sweeper(const pagerank_state *state, const barge_combiner *combiner,
                                           barge_sweeper **created) {
    const barge_status status = barge_sweeper_create(state->graph, combiner ? combiner : &share_combiner, created);
    return status == BARGE_OK ? barge_sweeper_set_weights(*created, state->weights) : status;
}

BARGE_VECTORIZED static void update_span(barge_span span, void *user) {
    const update with = *(const update *)user;
    const double damping = with.state->damping;
    const double *restrict shares = with.state->shares + span.first_slot, *restrict arrived = span.combined;
    double *restrict next = with.state->next_shares + span.first_slot;
    double outgoing[BARGE_SPAN_SLOTS], base[BARGE_SPAN_SLOTS], residual[BARGE_SPAN_SLOTS], dangling[BARGE_SPAN_SLOTS];
    load_outgoing_doubles(with.state, span, outgoing);
    load_base_doubles(with.state, span, 1, with.state->dangling, base);
    for (size_t i = 0; i < span.count; i++) {
        const double old_score = shares[i] * DIVISOR(outgoing[i]);
        const double image = base[i] + damping * (with.kind.exact ? next[i] + arrived[i] : arrived[i]);
        const double score = with.kind.halved ? 0.5 * (image + old_score) : image;
        residual[i] = fabs(image - old_score);
        dangling[i] = outgoing[i] == 0 ? score : 0;
        next[i] = score / DIVISOR(outgoing[i]);
    }
    span.totals->sum[RESIDUAL] = sum_doubles(residual, span.count);
    span.totals->sum[DANGLING] = sum_doubles(dangling, span.count);
}

static void keep_coarse_sums(barge_span span, void *user) {
    const pagerank_state *state = ((const update *)user)->state;
    double outgoing[BARGE_SPAN_SLOTS];
    load_outgoing_doubles(state, span, outgoing);
    for (size_t i = 0, slot = span.first_slot; i < span.count; i++, slot++) {
        state->next_shares[slot] = ((const double *)span.combined)[i];
        if (outgoing[i] > 0) continue;
        span.totals->sum[DANGLING] += part_of(state->shares[slot], true);
        span.totals->sum[FINE_DANGLING] += part_of(state->shares[slot], false);
    }
}

/* Leaves the coarse sums in `next_shares`. */
static barge_status sweep_coarse_parts(pagerank_state *state) {
    barge_status status =
        state->exact_sweeper ? BARGE_OK : barge_pagerank_create_sweeper(state, &part_combiner, &state->exact_sweeper);
    if (status != BARGE_OK) return status;
    barge_totals totals = {0};
    status =
        barge_sweep(state->exact_sweeper, state->shares, keep_coarse_sums, &(update){state, .coarse = true}, &totals);
    state->dangling = totals.sum[DANGLING] + totals.sum[FINE_DANGLING];
    return status;
}

/* In units of roundoff, relative to scores that sum to 1: at most 5 in evaluating T from its sums, 1 in the residual,
 * 2 in turning scores into shares and back, 1 for halving, and the length of the longest sum. Weights add 1 for their
 * products and 2 for their totals, and a teleport vector 4 for its scaling and 2 for its use. */
double barge_pagerank_rounding(const pagerank_state *state, step_kind kind) {
    const barge_graph_summary graph = barge_graph_summarize(state->graph);
    const double vertices = state->vertices, ranks = barge_ranks(barge_graph_context(state->graph));
    const double longest_sum = (double)barge_graph_fan_in_bound(state->graph) + fmin(vertices, BARGE_SPAN_SLOTS) +
                               vertices / BARGE_SPAN_SLOTS + 3 * ranks;
    const double inexact_mass = kind.exact ? ((double)graph.arcs + vertices) * unit_roundoff : 1;
    const double operations = 9 + (graph.weighted ? 3 : 0) + (state->teleport ? 6 : 0);
    return (operations + 1.01 * longest_sum * inexact_mass) * unit_roundoff / (1 - state->damping);
}

barge_status barge_pagerank_step(pagerank_state *state, step_kind kind, step_result *result) {
    const double damping = state->damping;
    barge_status status = kind.exact ? sweep_coarse_parts(state) : BARGE_OK;
    barge_totals totals;
    if (status == BARGE_OK)
        status = barge_sweep(kind.exact ? state->exact_sweeper : state->sweeper, state->shares, update_span,
                             &(update){state, .kind = kind}, &totals);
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

typedef struct conversion {
    const pagerank_state *state;
    const double *shares;
    double *scores;
} conversion;

static void unshare_span(barge_span span, void *user) {
    const conversion *work = user;
    double outgoing[BARGE_SPAN_SLOTS];
    load_outgoing_doubles(work->state, span, outgoing);
    for (size_t i = 0, slot = span.first_slot; i < span.count; i++, slot++)
        work->scores[slot] = work->shares[slot] * DIVISOR(outgoing[i]);
}

barge_status barge_pagerank_unshare(const pagerank_state *state, const double *shares, double *scores) {
    return barge_visit(state->sweeper, unshare_span, &(conversion){state, shares, scores}, NULL);
}
