/* Sets up the state: brings weights and the teleport vector into a range in which no step overflows or underflows. */
#include "span_math.h"
#include "step.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#include <float.h>
#include <math.h>
#include <string.h>

static bool is_amount(double number) { return number >= 0 && number <= DBL_MAX; }

static unsigned layout_of(const pagerank_state *state) { return state->on_gpu ? BARGE_GPU_BINS : BARGE_TILES; }

/* Sums each source's weights, with what each addition loses in `spare`. */
static void add_weights(barge_edge_run run, void *user) {
    const pagerank_state *state = user;
    const double *weights = state->weights + run.first_edge;
    double *sums = state->out_weights + run.first_source, *losses = state->spare + run.first_source;
    bool valid = true;
    for (uint32_t i = 0; i < run.count; i++) {
        const uint16_t source = run.edges[i].source;
        const double before = sums[source], sum = before + weights[i], added = sum - before;
        losses[source] += (before - (sum - added)) + (weights[i] - added);
        sums[source] = sum;
        valid &= is_amount(weights[i]);
    }
    if (!valid)
        barge_fail(barge_graph_context(state->graph), BARGE_ERROR_ARGUMENT,
                   "PageRank needs finite weights that are not negative");
}

/* Returns whether all totals suit single precision too. */
static bool total_weights(pagerank_state *state) {
    const uint32_t slots = barge_graph_slots(state->graph);
    bool moderate = true;
    for (uint32_t slot = 0; slot < slots; slot++) state->out_weights[slot] = state->spare[slot] = 0;
    barge_graph_visit_edges(state->graph, layout_of(state), add_weights, state);
    for (uint32_t slot = 0; slot < slots; slot++) {
        const double total = state->out_weights[slot] += state->spare[slot];
        moderate &= total == 0 || (total > 1e-12 && total < 1e12);
    }
    return moderate;
}

/* By a power of two, which changes no proportion. */
static void scale_weights(barge_edge_run run, void *user) {
    const pagerank_state *state = user;
    for (uint32_t i = 0; i < run.count; i++) {
        const double total = state->out_weights[run.first_source + run.edges[i].source];
        const int exponent = total == 0 ? 0 : total <= DBL_MAX ? ilogb(total) : DBL_MAX_EXP;
        state->scaled_weights[run.first_edge + i] = ldexp(state->weights[run.first_edge + i], -exponent);
    }
}

static void weigh(pagerank_state *state) {
    barge_context *context = barge_graph_context(state->graph);
    state->weights = barge_graph_weights(state->graph, layout_of(state));
    state->out_weights = barge_allocate(context, barge_graph_slots(state->graph), sizeof(double));
    if (barge_failed(context) || total_weights(state)) return;
    state->scaled_weights = barge_allocate(context, barge_graph_own_arcs(state->graph), sizeof(double));
    if (!state->scaled_weights || !barge_graph_visit_edges(state->graph, layout_of(state), scale_weights, state))
        return;
    state->weights = state->scaled_weights;
    total_weights(state);
}

typedef struct scaling {
    barge_context *context;
    const double *given;
    double *scaled;
    int exponent;
    double total;
} scaling;

enum { COARSE, FINE };

BARGE_VECTORIZED static void scale_span(barge_span span, void *user) {
    const scaling *by = user;
    /* Two factors, since the power of two may itself be out of range. */
    const double first = ldexp(1, by->exponent / 2), second = ldexp(1, by->exponent - by->exponent / 2),
                 total = by->total;
    const double *given = by->given + span.first_slot;
    double values[BARGE_SPAN_SLOTS], coarse[BARGE_SPAN_SLOTS], fine[BARGE_SPAN_SLOTS];
    int64_t largest = 0, invalid = 0; /* the bits of amounts are in their order */
    for (size_t i = 0; i < span.count; i++) {
        invalid |= !(given[i] >= 0) | !(given[i] <= DBL_MAX);
        values[i] = given[i] * first * second / total;
        coarse[i] = coarse_part(values[i]);
        fine[i] = values[i] - coarse[i];
        int64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        largest = bits > largest ? bits : largest;
    }
    if (invalid)
        barge_fail(by->context, BARGE_ERROR_ARGUMENT,
                   "teleport weights and starting scores must be finite and not negative");
    if (by->scaled) memcpy(by->scaled + span.first_slot, values, span.count * sizeof *values);
    memcpy(&span.totals->max[0], &largest, sizeof largest);
    span.totals->sum[COARSE] = sum_doubles(coarse, span.count);
    span.totals->sum[FINE] = sum_doubles(fine, span.count);
}

/* Powers of two bring the largest, and then the sum, just below 1, where the sum can be taken exactly. */
barge_status barge_pagerank_normalize(const pagerank_state *state, const double *given, double *scaled, bool *is_zero) {
    scaling by = {barge_graph_context(state->graph), given, NULL, 0, 1};
    barge_totals totals = {0};
    barge_status status = barge_visit(state->sweeper, scale_span, &by, &totals);
    *is_zero = !(totals.max[0] > 0);
    for (int pass = 0; pass < 2 && status == BARGE_OK && !*is_zero; pass++) {
        by.exponent -= 1 + ilogb(pass == 0 ? totals.max[0] : totals.sum[COARSE] + totals.sum[FINE]);
        status = barge_visit(state->sweeper, scale_span, &by, &totals);
    }
    by.total = totals.sum[COARSE] + totals.sum[FINE];
    by.scaled = scaled;
    return status == BARGE_OK && !*is_zero ? barge_visit(state->sweeper, scale_span, &by, NULL) : status;
}

barge_status barge_pagerank_is_given(const pagerank_state *state, const double *vector, bool *given) {
    barge_context *context = barge_graph_context(state->graph);
    uint64_t ranks[] = {vector != NULL, !vector && barge_graph_slots(state->graph) > 0};
    const barge_status status = barge_reduce(context, ranks, 2, BARGE_UINT64, BARGE_SUM);
    *given = ranks[0] > 0;
    if (status != BARGE_OK || !*given || ranks[1] == 0) return status;
    barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_pagerank: only some ranks have `teleport` or `start`");
    return barge_agree(context, "barge_pagerank");
}

static barge_status place_vectors(pagerank_state *state) {
    barge_context *context = barge_graph_context(state->graph);
    const uint32_t slots = barge_graph_slots(state->graph);
    const bool on_gpu = state->on_gpu;
    pagerank_vectors *vectors = &state->vectors;
    vectors->degrees = on_gpu ? barge_graph_gpu_out_degrees(state->graph) : barge_graph_out_degrees(state->graph);
    vectors->out_weights =
        on_gpu ? barge_gpu_copy_of(context, state->out_weights, slots, sizeof(double)) : state->out_weights;
    vectors->teleport = on_gpu ? barge_gpu_copy_of(context, state->teleport, slots, sizeof(double)) : state->teleport;
    vectors->shares = on_gpu ? barge_gpu_allocate(context, slots, sizeof(double)) : state->scores;
    vectors->next_shares = on_gpu ? barge_gpu_allocate(context, slots, sizeof(double)) : state->spare;
    return barge_agree(context, "barge_pagerank");
}

barge_status barge_pagerank_pose(pagerank_state *state, barge_graph *graph, const barge_pagerank_options *options,
                                 double *scores) {
    barge_context *context = barge_graph_context(graph);
    const bool on_gpu = barge_has_gpu(context);
    *state = (pagerank_state){graph, on_gpu, on_gpu ? &barge_pagerank_on_gpu : &barge_pagerank_on_cpu,
                              .vectors = {.damping = options->damping,
                                          .vertices = (double)barge_graph_summarize(graph).vertices,
                                          .dangling_uniform = options->dangling_uniform},
                              .scores = scores};
    barge_status status = barge_graph_prepare(graph, layout_of(state));
    if (status != BARGE_OK) return status;
    state->spare = barge_allocate(context, barge_graph_slots(graph), sizeof *scores);
    if (barge_graph_summarize(graph).weighted) weigh(state);
    bool personalized = false, is_zero = false;
    status = barge_pagerank_is_given(state, options->teleport, &personalized);
    if (status == BARGE_OK && personalized)
        state->teleport = barge_allocate(context, barge_graph_slots(graph), sizeof(double));
    if (status == BARGE_OK) status = barge_pagerank_create_sweeper(state, state->passes->doubles, &state->sweeper);
    if (status == BARGE_OK && personalized)
        status = barge_pagerank_normalize(state, options->teleport, state->teleport, &is_zero);
    if (status != BARGE_OK) return status;
    if (is_zero) barge_fail(context, BARGE_ERROR_ARGUMENT, "the teleport weights are all zero");
    return place_vectors(state);
}

void barge_pagerank_release(pagerank_state *state) {
    const pagerank_vectors *vectors = &state->vectors;
    const void *copies[] = {vectors->out_weights, vectors->teleport, vectors->shares, vectors->next_shares};
    for (size_t i = 0; state->on_gpu && i < sizeof copies / sizeof *copies; i++)
        barge_free_on(barge_graph_context(state->graph), true, copies[i]);
    barge_sweeper_destroy(state->sweeper);
    barge_sweeper_destroy(state->exact_sweeper);
    barge_free(state->scaled_weights);
    barge_free(state->out_weights);
    barge_free(state->teleport);
    barge_free(state->spare);
}
