/* A step of all lanes by one thread, which goes through the in-edges and uses each new score at once (Gauss-Seidel),
 * with successive over-relaxation. That needs about half the steps of a shared sweep, and no thread waits for another.
 * But it reads the shares in the order of the edges, so they must fit the cache, or the graph must have locality.
 *
 * The step is for y = b s + d P y, with the seeds s, a P in which dangling vertices pass nothing on, and a b that tends
 * to keep the sum of y as it is. Its solution is the answer but for a factor. Afterwards a vertex's residual has two
 * parts: what over-relaxation overshot, and what the changes of the vertices after it have brought since. */
#include "lane_set.h"

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <math.h>
#include <string.h>

barge_status barge_steps_in_place_prepare(lane_graph *graph) {
    const query_batch *batch = graph->batch;
    const barge_adjacency *edges = &batch->edges;
    BARGE_TRY(barge_graph_in_adjacency(batch->graph, &graph->in_edges));
    graph->boosts = barge_allocate(batch->context, batch->slots, sizeof *graph->boosts);
    BARGE_TRY(barge_agree(batch->context, "barge_pagerank_many"));
#pragma omp parallel for schedule(static) num_threads(barge_team(batch->context, edges->starts[batch->slots]))
    for (uint32_t slot = 0; slot < batch->slots; slot++) {
        double loops = 0;
        for (uint64_t edge = edges->starts[slot]; edge < edges->starts[slot + 1]; edge++)
            if (edges->targets[edge] == slot) loops += barge_edge_weight(edges, edge);
        const double returned = loops > 0 ? batch->options.damping * loops / graph->degrees.out_weights[slot] : 0;
        graph->boosts[slot] = (float)(1 / (1 - returned));
    }
    return BARGE_OK;
}

/* Two sums, so that each addition does not wait for the one before. */
BARGE_FN lanes_message gather(const lanes_message *shares, const uint32_t *sources, const double *weights,
                              uint64_t edge, uint64_t end) {
    lanes_message even = lanes_identity(), odd = lanes_identity();
    for (; edge + 1 < end; edge += 2) {
        even = lanes_combine(even, lanes_along(shares[sources[edge]], weights ? weights[edge] : 1));
        odd = lanes_combine(odd, lanes_along(shares[sources[edge + 1]], weights ? weights[edge + 1] : 1));
    }
    if (edge < end) even = lanes_combine(even, lanes_along(shares[sources[edge]], weights ? weights[edge] : 1));
    return lanes_combine(even, odd);
}

BARGE_VECTORIZED static lane_totals relax_span(const lane_set *set, size_t span) {
    const lane_graph graph = *set->graph;
    const barge_adjacency *edges = &graph.in_edges;
    const double damping = graph.batch->options.damping;
    const lane_values weights = set->weights, to_seeds = set->to_seeds;
    const size_t first = span * BARGE_SPAN_SLOTS;
    const size_t end = barge_min(first + BARGE_SPAN_SLOTS, graph.batch->slots);
    /* A span without seeds reads the same zeros for every slot. */
    const size_t is_seeded = set->seeded_lanes[span] != 0;
    const lane_values *teleports = set->teleports + first;
    lane_values *shares = set->shares;
    lane_totals totals = {0};
    for (size_t slot = first; slot < end; slot++) {
        const uint64_t start = edges->starts[slot], stop = edges->starts[slot + 1];
        const lanes_message sum =
            edges->weights ? gather((const lanes_message *)shares, edges->targets, edges->weights, start, stop)
                           : gather((const lanes_message *)shares, edges->targets, NULL, start, stop);
        lane_values arrived;
        memcpy(arrived.of, &sum.low, sizeof sum.low);
        memcpy(arrived.of + LANES / 2, &sum.high, sizeof sum.high);
        const double out_weight = graph.degrees.out_weights[slot];
        const double dangles = out_weight == 0;
        const double divisor = out_weight + dangles;
        const double rate = graph.boosts[slot] / divisor;
        const double terms = terms_of(&graph, slot);
#pragma omp simd
        for (size_t lane = 0; lane < LANES; lane++) {
            const double teleported = to_seeds.of[lane] * teleports[(slot - first) * is_seeded].of[lane];
            /* The next vertex may be waiting for this share, so what has arrived comes in last. */
            const double old_share = shares[slot].of[lane];
            const double own_shift = (teleported - old_share * divisor) * rate;
            const double brought = arrived.of[lane] * (damping * rate);
            const double share = (old_share + weights.of[lane] * own_shift) + weights.of[lane] * brought;
            const double density = fabs(own_shift + brought);
            const double change = density * divisor;
            shares[slot].of[lane] = share;
            totals.total.of[lane] += share * divisor;
            totals.dangling.of[lane] += dangles * share;
            totals.change.of[lane] += change;
            totals.load.of[lane] += (terms * divisor) * fabs(share);
            totals.peak.of[lane] = density > totals.peak.of[lane] ? density : totals.peak.of[lane];
        }
    }
    return totals;
}

static void start_lanes(lane_set *set) {
    const double damping = set->graph->batch->options.damping;
    lane_totals totals = {0};
    for (size_t span = 0; span < spans_of(set); span++) {
        const lane_totals of_span = barge_lane_set_start(set, span);
        barge_lane_totals_fold(&totals, &of_span, 1, NULL);
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        if (!(set->starting_lanes >> lane & 1)) continue;
        set->totals.total.of[lane] = 1;
        set->to_seeds.of[lane] = 1 - damping + damping * totals.dangling.of[lane];
        set->totals.dangling.of[lane] = totals.dangling.of[lane];
    }
    set->starting_lanes = 0;
}

void barge_step_in_place(lane_set *set) {
    if (set->starting_lanes) start_lanes(set);
    const double damping = set->graph->batch->options.damping;
    for (size_t lane = 0; lane < LANES; lane++) {
        const double balanced = (1 - damping) * set->totals.total.of[lane] + damping * set->totals.dangling.of[lane];
        /* Going all the way would overshoot, together with over-relaxation. */
        set->to_seeds.of[lane] = (set->to_seeds.of[lane] + balanced) / 2;
    }
    set->totals = (lane_totals){0};
    for (size_t span = 0; span < spans_of(set); span++) {
        const lane_totals of_span = relax_span(set, span);
        barge_lane_totals_fold(&set->totals, &of_span, 1, NULL);
    }
}

/* With this factor, what T teleports from the scaled y is just the scaled b, so the residual is the scaled one of y. */
lane_result barge_step_in_place_result(const lane_set *set, size_t lane) {
    const double damping = set->graph->batch->options.damping;
    const double weight = set->weights.of[lane];
    const double divisor = set->to_seeds.of[lane] - damping * set->totals.dangling.of[lane];
    if (!(divisor > 0)) return (lane_result){.error_bound = INFINITY};
    return barge_lane_result(set, lane, set->shares, (1 - damping) / divisor, (weight - 1) + damping * weight);
}
