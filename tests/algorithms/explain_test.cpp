// Where a score comes from.
#include "support/graphs.h"
#include "support/world.h"

#include <barge/pagerank.h>

namespace {

TEST(Explain, SharesAreTheTermsOfTheEquationAndAddUpToTheScore) {
    const Context context;
    const Edges edges = skewed_edges(90, 150, 4);
    std::vector<double> weights = small_weights(edges.size());
    for (size_t i = 0; i < weights.size(); i++) weights[i] *= i % 5 == 0 ? 0 : 1e307; // whose sums overflow
    const Graph graph = make_graph(context, edges, false, weights);
    const uint32_t slots = barge_graph_slots(graph.get());
    std::vector<double> seeds(slots), sinks(slots), scores(slots), shares(slots);
    for (uint32_t slot = 0; slot < slots; slot++) {
        seeds[slot] = static_cast<double>(barge_graph_ids(graph.get())[slot] % 3);
        sinks[slot] = static_cast<double>(barge_graph_ids(graph.get())[slot] % 4 + 1);
    }
    enum { PLAIN, SEEDED, UNIFORM_DANGLING, GIVEN_DANGLING, KINDS };
    for (int kind = 0; kind < KINDS; kind++) {
        barge_pagerank_options options{};
        options.damping = 0.7;
        options.tolerance = 1e-13;
        options.teleport = kind == PLAIN ? nullptr : seeds.data();
        options.dangling_uniform = kind == UNIFORM_DANGLING;
        options.dangling = kind == GIVEN_DANGLING ? sinks.data() : nullptr;
        ASSERT_OK(barge_pagerank(graph.get(), &options, scores.data(), nullptr));
        const auto score = by_id(graph.get(), scores.data());
        for (const uint64_t vertex : {edges[1].target, edges[7].source}) {
            barge_explanation parts{};
            ASSERT_OK(barge_pagerank_explain(graph.get(), &options, scores.data(), vertex, shares.data(), &parts));
            std::map<uint64_t, double> all, to_vertex;
            for (size_t i = 0; i < edges.size(); i++) {
                all[edges[i].source] += weights[i] / 1e307;
                if (edges[i].target == vertex) to_vertex[edges[i].source] += weights[i] / 1e307;
            }
            double sum = parts.teleported + parts.from_dangling;
            for (const auto &[id, share] : by_id(graph.get(), shares.data())) {
                EXPECT_NEAR(share, all[id] > 0 ? 0.7 * score.at(id) * to_vertex[id] / all[id] : 0, 1e-15) << id;
                sum += share;
            }
            EXPECT_NEAR(sum, score.at(vertex), 1e-12) << kind;
            EXPECT_NEAR(parts.total, sum, 1e-15);
        }
    }
    barge_explanation parts{};
    EXPECT_EQ(barge_pagerank_explain(graph.get(), nullptr, scores.data(), 90, shares.data(), &parts),
              BARGE_ERROR_ARGUMENT);
}

} // namespace
