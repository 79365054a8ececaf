#include "step.h"

#include <float.h>

static const double unit_roundoff = DBL_EPSILON / 2;

barge_status barge_pagerank_create_sweeper(const pagerank_state *state, const barge_combiner *combiner,
                                           barge_sweeper **created) {
    const barge_status status =
        (state->on_gpu ? barge_sweeper_create_on_gpu : barge_sweeper_create)(state->graph, combiner, created);
    return status == BARGE_OK ? barge_sweeper_set_weights(*created, state->weights) : status;
}

/* Leaves the coarse sums in `next_shares`. */
static barge_status sweep_coarse_parts(pagerank_state *state) {
    barge_status status = state->exact_sweeper
                              ? BARGE_OK
                              : barge_pagerank_create_sweeper(state, state->passes->parts, &state->exact_sweeper);
    if (status != BARGE_OK) return status;
    barge_totals totals = {0};
    status = barge_sweep_with(state->exact_sweeper, state->vectors.shares, &state->passes->keep_coarse_sums,
                              &(step_work){state->vectors, .coarse = true}, &totals);
    state->vectors.dangling = totals.sum[DANGLING] + totals.sum[FINE_DANGLING];
    return status;
}

/* In units of roundoff, relative to scores that sum to 1: at most 5 in evaluating T from its sums, 1 in the residual,
 * 2 in turning scores into shares and back, 1 for halving, and the length of the longest sum. Weights add 1 for their
 * products and 2 for their totals, and a teleport vector 4 for its scaling and 2 for its use. */
double barge_pagerank_rounding(const pagerank_state *state, step_kind kind) {
    const barge_graph_summary graph = barge_graph_summarize(state->graph);
    const double vertices = state->vectors.vertices, ranks = barge_ranks(barge_graph_context(state->graph));
    const double longest_sum = (double)barge_graph_fan_in_bound(state->graph) + fmin(vertices, BARGE_SPAN_SLOTS) +
                               vertices / BARGE_SPAN_SLOTS + 3 * ranks;
    const double inexact_mass = kind.exact ? ((double)graph.arcs + vertices) * unit_roundoff : 1;
    const double operations = 9 + (graph.weighted ? 3 : 0) + (state->teleport ? 6 : 0);
    return (operations + 1.01 * longest_sum * inexact_mass) * unit_roundoff / (1 - state->vectors.damping);
}

barge_status barge_pagerank_steps(pagerank_state *state, step_kind kind, size_t count, step_result *result) {
    pagerank_vectors *vectors = &state->vectors;
    const double damping = vectors->damping;
    barge_status status = kind.exact ? sweep_coarse_parts(state) : BARGE_OK;
    barge_totals totals = {0};
    for (size_t i = 0; status == BARGE_OK && i < count; i++) {
        double *previous = vectors->shares;
        status = barge_sweep_with(kind.exact ? state->exact_sweeper : state->sweeper, previous, &state->passes->update,
                                  &(step_work){*vectors, kind, .follows = i > 0}, i + 1 == count ? &totals : NULL);
        vectors->shares = vectors->next_shares;
        vectors->next_shares = previous;
    }
    if (status != BARGE_OK) return status;
    vectors->dangling = totals.sum[DANGLING];

    /* The margin covers the rounding of the residual's own sum, and of this formula. */
    const double margin = 1 + 1e-6, reach = damping / (1 - damping) + (kind.halved ? 0.5 : 0);
    result->residual = totals.sum[RESIDUAL];
    const double most_total = 1 + result->residual / (1 - damping);
    result->error_bound = (reach * result->residual + barge_pagerank_rounding(state, kind) * most_total) * margin;
    return BARGE_OK;
}

barge_status barge_pagerank_unshare(const pagerank_state *state, const double *shares, double *room, double *scores) {
    barge_context *context = barge_graph_context(state->graph);
    step_work work = {state->vectors, .from = shares, .to = state->on_gpu ? room : scores};
    const barge_status status = barge_visit_with(state->sweeper, &state->passes->unshare, &work, NULL);
    if (status != BARGE_OK || !state->on_gpu) return status;
    barge_gpu_download(context, scores, room, barge_graph_slots(state->graph) * sizeof *scores);
    return barge_agree(context, "fetching the scores");
}
