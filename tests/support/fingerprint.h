// Checks that a graph holds exactly the given arcs, by sweeping hashed ids along them.
#pragma once

#include "graphs.h"
#include "world.h"

#include <barge/detail/numbers.h>
#include <barge/sweep.h>

#include <unordered_map>

using hash_message = uint64_t;
inline hash_message hash_identity() { return 0; }
inline hash_message hash_combine(hash_message a, hash_message b) { return a + b; }
#define BARGE_COMBINER hash
#define BARGE_ALONG(value, weight, user) ((void)(user), (value) * static_cast<uint64_t>(weight))
#include <barge/combiner.inc>

inline testing::AssertionResult HasArcs(barge_graph *graph, const Edges &arcs,
                                        const std::vector<double> &weights = {}) {
    barge_context *context = barge_graph_context(graph);
    std::vector<uint64_t> hashes(barge_graph_slots(graph)), sums(hashes.size());
    for (size_t slot = 0; slot < hashes.size(); slot++) hashes[slot] = barge_mix(barge_graph_ids(graph)[slot] + 1);
    const auto keep = [](barge_span span, void *user) {
        std::copy_n(static_cast<const uint64_t *>(span.combined), span.count,
                    static_cast<uint64_t *>(user) + span.first_slot);
        span.totals->sum[0] = span.count;
    };
    barge_sweeper *sweeper = nullptr;
    barge_totals totals{};
    EXPECT_OK(barge_sweeper_create(graph, &hash_combiner, &sweeper));
    EXPECT_OK(barge_sweep(sweeper, hashes.data(), keep, sums.data(), &totals));
    barge_sweeper_destroy(sweeper);

    struct Vertex {
        uint64_t sum;
        uint32_t out_degree;
    };
    std::unordered_map<uint64_t, Vertex> expected;
    for (size_t i = 0; i < arcs.size(); i++) {
        expected[arcs[i].source].out_degree++;
        expected[arcs[i].target].sum +=
            barge_mix(arcs[i].source + 1) * (weights.empty() ? 1 : static_cast<uint64_t>(weights[i]));
    }
    std::vector<Vertex> own(hashes.size());
    for (size_t slot = 0; slot < own.size(); slot++) own[slot] = {sums[slot], barge_graph_out_degrees(graph)[slot]};
    const auto ids = from_all_ranks(context, std::vector(barge_graph_ids(graph), barge_graph_ids(graph) + own.size()));
    const auto found = from_all_ranks(context, own);

    // Each vertex is struck out when it is found, so one with two owners is not found the second time.
    const size_t vertices = expected.size();
    bool same_degrees = ids.size() == vertices, same_sums = true;
    for (size_t i = 0; i < ids.size(); i++) {
        const auto entry = expected.extract(ids[i]);
        same_degrees &= entry && entry.mapped().out_degree == found[i].out_degree;
        same_sums &= entry && entry.mapped().sum == found[i].sum;
    }
    const barge_graph_summary summary = barge_graph_summarize(graph);
    if (summary.vertices != vertices || totals.sum[0] != static_cast<double>(summary.vertices) ||
        summary.arcs != arcs.size())
        return testing::AssertionFailure() << summary.vertices << " vertices and " << summary.arcs << " arcs";
    if (!same_degrees) return testing::AssertionFailure() << "the ids or out-degrees differ";
    return same_sums ? testing::AssertionSuccess() : testing::AssertionFailure() << "the in-edges differ";
}
