// Checks that a graph holds exactly the given arcs, by sweeping hashed ids along them.
#pragma once

#include "graphs.h"
#include "world.h"

#include <barge/detail/numbers.h>
#include <barge/sweep.h>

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

    std::map<uint64_t, uint64_t> expected_sums;
    std::map<uint64_t, uint32_t> expected_degrees;
    for (size_t i = 0; i < arcs.size(); i++) {
        expected_sums[arcs[i].source];
        expected_sums[arcs[i].target] +=
            barge_mix(arcs[i].source + 1) * (weights.empty() ? 1 : static_cast<uint64_t>(weights[i]));
        expected_degrees[arcs[i].source]++;
        expected_degrees[arcs[i].target];
    }
    const bool same_degrees = by_id(graph, barge_graph_out_degrees(graph)) == expected_degrees;
    const bool same_sums = by_id(graph, sums.data()) == expected_sums;
    const barge_graph_summary summary = barge_graph_summarize(graph);
    if (summary.vertices != expected_sums.size() || totals.sum[0] != static_cast<double>(summary.vertices) ||
        summary.arcs != arcs.size())
        return testing::AssertionFailure() << summary.vertices << " vertices and " << summary.arcs << " arcs";
    if (!same_degrees) return testing::AssertionFailure() << "the ids or out-degrees differ";
    return same_sums ? testing::AssertionSuccess() : testing::AssertionFailure() << "the in-edges differ";
}
