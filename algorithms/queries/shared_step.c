/* A step of all lanes by the engine's sweep, which all ranks and threads share. It suits graphs of any size.
 *
 * A lane with the weight w moves from x to w T(x) + (1 - w) x', where x' is the iterate before x. That is the
 * second-order Richardson method, which reaches the rate of Chebyshev iteration. */
#include "lane_set.h"

#include "sweep/sweep.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#include <math.h>

#define BARGE_COMBINER lanes
#define BARGE_WIDE
#define BARGE_ALONG(shares, weight, user) ((void)(user), lanes_along(shares, weight))
#include <barge/combiner.inc>

barge_status barge_shared_steps_prepare(lane_set *set) {
    const query_batch *batch = set->graph->batch;
    BARGE_TRY(barge_sweeper_create(batch->graph, &lanes_combiner, &set->sweeper));
    set->older_shares = barge_allocate_zeroed(batch->context, batch->slots, sizeof *set->older_shares);
    set->span_totals = barge_allocate(batch->context, spans_of(set), sizeof *set->span_totals);
    return barge_agree(batch->context, "barge_pagerank_many");
}

static barge_status add_up(const lane_set *set, lane_totals *totals) {
    *totals = (lane_totals){0};
    barge_lane_totals_fold(totals, set->span_totals, spans_of(set), NULL);
    return barge_reduce_with(set->graph->batch->context, totals, 1, sizeof *totals, barge_lane_totals_fold, NULL);
}

static void start_span(barge_span span, void *user) {
    const lane_set *set = user;
    const size_t index = span.first_slot / BARGE_SPAN_SLOTS;
    set->span_totals[index] = barge_lane_set_start(set, index);
}

static barge_status start_lanes(lane_set *set) {
    lane_totals totals = {0};
    BARGE_TRY(barge_visit(set->sweeper, start_span, set, NULL));
    BARGE_TRY(add_up(set, &totals));
    lane_values roundings = set->teleport_roundings;
    BARGE_TRY(barge_reduce(set->graph->batch->context, roundings.of, LANES, BARGE_DOUBLE, BARGE_SUM));
    for (size_t lane = 0; lane < LANES; lane++) {
        if (!(set->starting_lanes >> lane & 1)) continue;
        set->totals.dangling.of[lane] = totals.dangling.of[lane];
        set->teleport_roundings.of[lane] = roundings.of[lane];
    }
    set->starting_lanes = 0;
    return BARGE_OK;
}

typedef struct step_work {
    const lane_set *set;
    lane_values to_seeds; /* the score that goes where teleports go */
    lane_values to_each;  /* and that to every vertex */
} step_work;

/* Writes the new shares over the older ones. */
BARGE_VECTORIZED static void update_span(barge_span span, void *user) {
    const step_work work = *(const step_work *)user;
    const lane_set *set = work.set;
    const lane_graph graph = *set->graph;
    const double damping = set->graph->batch->options.damping;
    const lane_values weights = set->weights;
    const lane_values *restrict arrived = span.combined;
    const lane_values *restrict shares = set->shares + span.first_slot;
    lane_values *restrict next = set->older_shares + span.first_slot;
    /* A span without seeds reads the same zeros for every slot. */
    const size_t is_seeded = set->seeded_lanes[span.first_slot / BARGE_SPAN_SLOTS] != 0;
    const lane_values *restrict teleports = set->teleports + span.first_slot;
    lane_totals totals = {0};
    for (size_t i = 0; i < span.count; i++) {
        const double out_weight = graph.degrees.out_weights[span.first_slot + i];
        const double dangles = out_weight == 0;
        const double divisor = out_weight + dangles;
        const double inverse = 1 / divisor;
        const double terms = terms_of(&graph, span.first_slot + i);
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            const double teleported = work.to_seeds.of[lane] * teleports[i * is_seeded].of[lane];
            const double image = damping * arrived[i].of[lane] + (teleported + work.to_each.of[lane]);
            const double change = fabs(image - shares[i].of[lane] * divisor);
            const double density = change * inverse;
            const double share = weights.of[lane] * (image * inverse) + (1 - weights.of[lane]) * next[i].of[lane];
            next[i].of[lane] = share;
            totals.dangling.of[lane] += dangles * share;
            totals.change.of[lane] += change;
            totals.energy.of[lane] += change * density;
            totals.load.of[lane] += terms * fabs(image);
            totals.peak.of[lane] = density > totals.peak.of[lane] ? density : totals.peak.of[lane];
        }
    }
    set->span_totals[span.first_slot / BARGE_SPAN_SLOTS] = totals;
}

barge_status barge_shared_step(lane_set *set) {
    if (set->starting_lanes) BARGE_TRY(start_lanes(set));
    const barge_queries_options *options = &set->graph->batch->options;
    const barge_graph_summary graph = barge_graph_summarize(set->graph->batch->graph);
    step_work work = {.set = set};
    for (size_t lane = 0; lane < LANES; lane++) {
        const double dangled = options->damping * set->totals.dangling.of[lane];
        work.to_seeds.of[lane] = (1 - options->damping) + (options->dangling_uniform ? 0 : dangled);
        work.to_each.of[lane] = options->dangling_uniform ? dangled / (double)graph.vertices : 0;
    }
    BARGE_TRY(barge_sweep(set->sweeper, set->shares, update_span, &work, NULL));
    lane_values *previous = set->shares;
    set->shares = set->older_shares;
    set->older_shares = previous;
    return add_up(set, &set->totals);
}

/* Only a plain step keeps T(x). After any other, the result is x itself. */
lane_result barge_shared_step_result(const lane_set *set, size_t lane) {
    if (set->weights.of[lane] != 1) return barge_lane_result(set, lane, set->older_shares, 1, 1);
    return barge_lane_result(set, lane, set->shares, 1, set->graph->batch->options.damping);
}
