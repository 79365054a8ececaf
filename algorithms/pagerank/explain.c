/* Splits one vertex's score into the terms of its equation: with damping d, it is (1 - d) times its part of the
 * teleports, plus d times its part of the dangling scores, plus d times each in-neighbour's score and that neighbour's
 * chance of moving to it. */
#include "runtime/runtime.h"

#include <barge/exchange.h>
#include <barge/pagerank.h>
#include <barge/vertices.h>

#include <math.h>

/* The part of a distribution that one vertex has. `weights` go by slot, in any scale; without any, it is `otherwise`.
 */
static barge_status find_part(barge_graph *graph, const double *weights, barge_address vertex, double otherwise,
                              double *part) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = weights ? barge_graph_slots(graph) : 0;
    double largest = 0;
    for (uint32_t slot = 0; slot < slots; slot++) largest = fmax(largest, weights[slot]);
    BARGE_TRY(barge_reduce(context, &largest, 1, BARGE_DOUBLE, BARGE_MAX));
    *part = otherwise;
    if (largest == 0) return BARGE_OK;

    enum { OWN, ALL, SUMS };
    double sums[SUMS] = {0};
    for (uint32_t slot = 0; slot < slots; slot++) sums[ALL] += weights[slot] / largest;
    if (weights && vertex.rank == (uint32_t)barge_rank(context)) sums[OWN] = weights[vertex.slot] / largest;
    BARGE_TRY(barge_reduce(context, sums, SUMS, BARGE_DOUBLE, BARGE_SUM));
    *part = sums[OWN] / sums[ALL];
    return BARGE_OK;
}

/* The target number that the vertex has on this rank, or BARGE_NOWHERE if no edge here leads to it. */
static uint32_t find_target(const barge_adjacency *out, barge_address vertex, uint64_t id) {
    if (vertex.rank == out->rank) return vertex.slot;
    for (uint32_t ghost = out->first_ghost; ghost < out->target_count; ghost++)
        if (barge_target_neighbor(out, ghost).id == id) return ghost;
    return BARGE_NOWHERE;
}

/* The chance that a step from `slot` leads to `target`, or NaN if the slot dangles. Weights are divided by the largest,
 * since their sum could overflow. */
static double chance_of_move(const barge_adjacency *out, uint32_t slot, uint32_t target) {
    double largest = 0, all = 0, to_target = 0;
    for (uint64_t edge = out->starts[slot]; edge < out->starts[slot + 1]; edge++)
        if (barge_edge_weight(out, edge) > largest) largest = barge_edge_weight(out, edge);
    if (largest == 0) return NAN;
    for (uint64_t edge = out->starts[slot]; edge < out->starts[slot + 1]; edge++) {
        const double weight = barge_edge_weight(out, edge) / largest;
        all += weight;
        if (out->targets[edge] == target) to_target += weight;
    }
    return to_target / all;
}

barge_status barge_pagerank_explain(barge_graph *graph, const barge_pagerank_options *options, const double *scores,
                                    uint64_t id, double *shares, barge_explanation *explanation) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    if (!explanation || (slots > 0 && (!scores || !shares))) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
        return barge_agree(context, __func__);
    }
    BARGE_TRY(barge_agree(context, __func__));
    const barge_pagerank_options given = options ? *options : (barge_pagerank_options){0};
    const double damping = given.damping_given || given.damping != 0 ? given.damping : BARGE_DEFAULT_DAMPING;
    barge_address vertex;
    BARGE_TRY(barge_graph_locate(graph, &id, 1, &vertex));
    const double even = 1 / (double)barge_graph_summarize(graph).vertices;
    double of_teleports = 0, of_dangling = 0;
    BARGE_TRY(find_part(graph, given.teleport, vertex, even, &of_teleports));
    BARGE_TRY(find_part(graph, given.dangling, vertex, given.dangling_uniform ? even : of_teleports, &of_dangling));

    barge_adjacency out;
    BARGE_TRY(barge_graph_adjacency(graph, &out));
    const uint32_t target = find_target(&out, vertex, id);
    enum { SLOTS_AT_A_TIME = 256 }; /* few, since the hubs come first and have to be shared out */
#pragma omp parallel for schedule(dynamic, SLOTS_AT_A_TIME) num_threads(barge_team(context, out.starts[slots]))
    for (uint32_t slot = 0; slot < slots; slot++)
        shares[slot] = damping * scores[slot] * chance_of_move(&out, slot, target);

    enum { DANGLING, ALONG_EDGES, SUMS };
    double sums[SUMS] = {0};
    for (uint32_t slot = 0; slot < slots; slot++) {
        if (isnan(shares[slot])) {
            sums[DANGLING] += scores[slot];
            shares[slot] = 0;
        }
        sums[ALONG_EDGES] += shares[slot];
    }
    BARGE_TRY(barge_reduce(context, sums, SUMS, BARGE_DOUBLE, BARGE_SUM));
    explanation->teleported = (1 - damping) * of_teleports;
    explanation->from_dangling = damping * sums[DANGLING] * of_dangling;
    explanation->total = sums[ALONG_EDGES] + explanation->teleported + explanation->from_dangling;
    return BARGE_OK;
}
