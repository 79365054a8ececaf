#include "lane_set.h"

#include "push/push.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <float.h>
#include <math.h>

static const double unit_roundoff = DBL_EPSILON / 2;

/* The roundings in a step besides those of its long sums, relative to scores that sum to 1: 8 in evaluating T, 1 in the
 * change, 1 in the products with the weights, 4 in turning scores into shares and back, and 2 in scaling the seeds. A
 * step in place has 8 more in adding the change, and 4 in the factor of its scores. */
enum { STEP_ROUNDINGS = 28 };

barge_status barge_lane_graph_measure(lane_graph *graph, const query_batch *batch, bool *suits) {
    graph->batch = batch;
    graph->is_weighted = barge_graph_summarize(batch->graph).weighted;
    BARGE_TRY(barge_graph_degrees(batch->graph, &graph->degrees));
    enum { MOST_TERMS, HAS_EXTREMES, MEASURES };
    double measures[MEASURES] = {[HAS_EXTREMES] = graph->is_weighted && !(batch->edges.lightest >= 0)};
    for (uint32_t slot = 0; slot < batch->slots; slot++) {
        const double terms = terms_of(graph, slot);
        if (terms > measures[MOST_TERMS]) measures[MOST_TERMS] = terms;
        if (!barge_is_moderate(graph->degrees.out_weights[slot])) measures[HAS_EXTREMES] = 1;
    }
    BARGE_TRY(barge_reduce(batch->context, measures, MEASURES, BARGE_DOUBLE, BARGE_MAX));
    graph->most_terms = measures[MOST_TERMS];
    /* The bound neglects the square of this. */
    const double relative_rounding = graph->most_terms * unit_roundoff / (1 - batch->options.damping);
    *suits = measures[HAS_EXTREMES] == 0 && relative_rounding < 1e-4;
    return BARGE_OK;
}

lane_set barge_lane_set_create(const lane_graph *graph) {
    const query_batch *batch = graph->batch;
    lane_set set = {.graph = graph};
    set.shares = barge_allocate_zeroed(batch->context, batch->slots, sizeof *set.shares);
    set.teleports = barge_allocate_zeroed(batch->context, batch->slots, sizeof *set.teleports);
    set.seeded_lanes = barge_allocate_zeroed(batch->context, spans_of(&set), sizeof *set.seeded_lanes);
    return set;
}

void barge_lane_set_release(lane_set *set) {
    barge_sweeper_destroy(set->sweeper);
    barge_free(set->shares);
    barge_free(set->older_shares);
    barge_free(set->teleports);
    barge_free(set->seeded_lanes);
    barge_free(set->span_totals);
}

void barge_lane_set_load(lane_set *set, size_t lane, size_t query) {
    const query_batch *batch = set->graph->batch;
    const uint8_t bit = (uint8_t)(1U << lane);
    for (size_t span = 0; span < spans_of(set); span++) {
        if (!(set->seeded_lanes[span] & bit)) continue;
        set->seeded_lanes[span] ^= bit;
        const size_t end = barge_min((span + 1) * BARGE_SPAN_SLOTS, batch->slots);
        for (size_t slot = span * BARGE_SPAN_SLOTS; slot < end; slot++) set->teleports[slot].of[lane] = 0;
    }
    const seed_list list = seeds_of(batch, query);
    const seed_facts facts = batch->facts[query];
    const double scale = 1 / facts.total;
    double sizes = 0; /* of the sums, since a repeated seed is rounded each time */
    for (size_t i = 0; i < list.count; i++) {
        const double weight = own_weight(&list, i);
        if (weight == 0) continue;
        const uint32_t slot = list.seeds[i].slot;
        set->teleports[slot].of[lane] += weight / facts.largest * scale;
        sizes += set->teleports[slot].of[lane];
        if (!(set->seeded_lanes[slot / BARGE_SPAN_SLOTS] & bit)) set->seeded_lanes[slot / BARGE_SPAN_SLOTS] |= bit;
    }
    set->teleport_roundings.of[lane] = 1 + facts.roundings + sizes;
    set->starting_lanes |= bit;
}

lane_totals barge_lane_set_start(const lane_set *set, size_t span) {
    const size_t first = span * BARGE_SPAN_SLOTS;
    const size_t end = barge_min(first + BARGE_SPAN_SLOTS, set->graph->batch->slots);
    lane_totals totals = {0};
    for (size_t lane = 0; lane < LANES; lane++) {
        if (!(set->starting_lanes >> lane & 1)) continue;
        if (!(set->seeded_lanes[span] >> lane & 1)) {
            for (size_t slot = first; slot < end; slot++) set->shares[slot].of[lane] = 0;
            continue;
        }
        for (size_t slot = first; slot < end; slot++) {
            const double out_weight = set->graph->degrees.out_weights[slot];
            const double score = set->teleports[slot].of[lane];
            set->shares[slot].of[lane] = out_weight > 0 ? score / out_weight : score;
            if (out_weight == 0) totals.dangling.of[lane] += score;
        }
    }
    return totals;
}

void barge_lane_totals_fold(void *into, const void *from, size_t count, void *user BARGE_UNUSED) {
    lane_totals *all = into;
    for (const lane_totals *part = from; part < (const lane_totals *)from + count; part++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            all->total.of[lane] += part->total.of[lane];
            all->dangling.of[lane] += part->dangling.of[lane];
            all->change.of[lane] += part->change.of[lane];
            all->energy.of[lane] += part->energy.of[lane];
            all->load.of[lane] += part->load.of[lane];
            if (part->peak.of[lane] > all->peak.of[lane]) all->peak.of[lane] = part->peak.of[lane];
        }
    }
}

/* A sum of n terms errs by at most 1.01 n roundoffs of the sum of their sizes. The load has that for the sums at the
 * vertices, but for the error in the scores. The margin covers the rounding of the changes' own sum, of the out-weights
 * in the radii, and of these formulas. */
lane_result barge_lane_result(const lane_set *set, size_t lane, const lane_values *shares, double factor,
                              double reach) {
    const query_batch *batch = set->graph->batch;
    const barge_graph_summary graph = barge_graph_summarize(batch->graph);
    const double damping = batch->options.damping;
    const double margin = 1 + 1e-6 + 8 * set->graph->most_terms * unit_roundoff / (1 - damping);
    const double error_for_change = factor * reach / (1 - damping) * margin;
    /* No iterate that the step has read or written is further from the answer than this. */
    const double most_error = 4 * factor * set->totals.change.of[lane] / (1 - damping);

    const double ranks = barge_ranks(batch->context);
    const double dangling_terms = BARGE_SPAN_SLOTS + (double)graph.vertices / BARGE_SPAN_SLOTS + 3 * ranks;
    const double roundings = (STEP_ROUNDINGS + dangling_terms + set->teleport_roundings.of[lane]) * (1 + most_error) +
                             factor * set->totals.load.of[lane] + set->graph->most_terms * most_error;
    const double rounding = 1.01 * roundings * unit_roundoff / (1 - damping) * margin;

    /* The common factor is positive while the dangling scores are too near the truth to cancel the teleports. */
    const bool has_radii = graph.undirected && !batch->options.dangling_uniform && most_error < 1 - damping;
    const ranking scores = {.values = (const double *)shares + lane,
                            .stride = LANES,
                            .factor = factor,
                            .scales = set->graph->degrees.out_weights,
                            .radius = has_radii ? rounding : INFINITY,
                            .radius_rate = error_for_change * set->totals.peak.of[lane],
                            .only = batch->options.only};
    return (lane_result){.scores = scores,
                         .error_bound = error_for_change * set->totals.change.of[lane] + rounding,
                         .rounding = rounding};
}
