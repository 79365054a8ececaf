#include "partition/partition.h"
#include "support/fingerprint.h"

#include <barge/barge.h>

#include <set>

namespace {

barge_status by_remainder(barge_graph *graph, barge_assignment *assignment) {
    for (uint32_t slot = 0; slot < barge_graph_slots(graph); slot++)
        assignment->owners[slot] = static_cast<uint32_t>(barge_graph_ids(graph)[slot] % assignment->parts);
    return BARGE_OK;
}

uint64_t bytes_per_sweep(const Context &context, barge_graph *graph) {
    barge_sweeper *sweeper = nullptr;
    EXPECT_OK(barge_sweeper_create(graph, &hash_combiner, &sweeper));
    const std::vector<uint64_t> values(barge_graph_slots(graph));
    const uint64_t before = barge_context_traffic(context).bytes;
    EXPECT_OK(barge_sweep(
        sweeper, values.data(), [](barge_span, void *) {}, nullptr, nullptr));
    uint64_t bytes = barge_context_traffic(context).bytes - before;
    barge_sweeper_destroy(sweeper);
    EXPECT_OK(barge_reduce(context, &bytes, 1, BARGE_UINT64, BARGE_SUM));
    return bytes;
}

std::vector<uint32_t> present_owners(const Context &context, const Graph &graph) {
    return std::vector<uint32_t>(barge_graph_slots(graph.get()), static_cast<uint32_t>(context.rank));
}

TEST(Partitioners, KeepEveryEdgeAndFindEveryVertex) {
    const Context context;
    const uint64_t few_arcs = 300;
    std::vector<barge_arrangement> ways = {{0, barge_partition_range},
                                           {BARGE_OUT_ROWS, barge_partition_hash},
                                           {0, by_remainder},
                                           {0, barge_partition_auto}};
    if (HAS_METIS) ways.insert(ways.end(), {{0, barge_partition_metis}, {0, barge_partition_metis, &few_arcs}});
    for (const barge_arrangement &way : ways) {
        for (const Edges &edges : {Edges{}, Edges{{4, 4}}, path_edges(2), star_edges(1500, false),
                                   star_edges(400, true), with_ids(skewed_edges(500, 2000, 1), UINT64_MAX / 499)}) {
            const std::vector<double> weights = small_weights(edges.size());
            const Graph graph = make_graph(context, edges, false, weights, way);
            EXPECT_TRUE(HasArcs(graph.get(), edges, weights)) << edges.size();
            EXPECT_EQ(barge_graph_summarize(graph.get()).edges, edges.size());
            std::vector<uint64_t> ids, found(edges.size());
            for (const barge_edge &edge : edges) ids.push_back(edge.target);
            EXPECT_OK(
                barge_graph_lookup(graph.get(), barge_graph_ids(graph.get()), 8, ids.data(), ids.size(), found.data()));
            EXPECT_EQ(found, ids);
            barge_address nowhere;
            EXPECT_EQ(barge_graph_locate(graph.get(), &(ids = {77777})[0], 1, &nowhere), BARGE_ERROR_ARGUMENT);
        }
    }
}

TEST(Partitioners, TheUsersOwnDecidesOrFailsOnAllRanks) {
    const Context context;
    const Edges edges = skewed_edges(300, 2000, 2);
    const Graph graph = make_graph(context, edges, true);
    ASSERT_OK(barge_graph_partition(graph.get(), by_remainder, nullptr));
    for (const auto &[id, owner] : by_id(graph.get(), present_owners(context, graph).data()))
        EXPECT_EQ(owner, id % static_cast<uint64_t>(context.ranks));
    EXPECT_STREQ(barge_graph_summarize(graph.get()).method, "custom");
    const auto gives_up = [](barge_graph *of, barge_assignment *assignment) {
        barge_context *own = barge_graph_context(of);
        return static_cast<uint32_t>(barge_rank(own)) + 1 == assignment->parts
                   ? barge_fail(own, BARGE_ERROR_CALLBACK, "no idea")
                   : BARGE_OK;
    };
    EXPECT_EQ(barge_graph_partition(graph.get(), gives_up, nullptr), BARGE_ERROR_CALLBACK);
    EXPECT_EQ(context.message(), "no idea");
    const auto overshoots = [](barge_graph *of, barge_assignment *assignment) {
        std::fill_n(assignment->owners, barge_graph_slots(of), assignment->parts);
        return BARGE_OK;
    };
    EXPECT_EQ(barge_graph_partition(graph.get(), overshoots, nullptr), BARGE_ERROR_ARGUMENT);
    EXPECT_TRUE(HasArcs(graph.get(), both_ways(edges)));
    EXPECT_EQ(barge_graph_summarize(graph.get()).edges, edges.size());
}

TEST(Partitioners, MetisCutsAMeshDirectlyAndAfterCoarsening) {
    if (!HAS_METIS) GTEST_SKIP() << "built without METIS";
    const Context context;
    const Graph graph = make_graph(context, shuffled_mesh_edges(150), true);
    std::vector<uint32_t> owners = present_owners(context, graph);
    const auto quality = [&](barge_partitioner_fn *partitioner, uint64_t most_arcs) {
        barge_assignment assignment = {8, owners.data(), &most_arcs};
        barge_partition_quality found{};
        EXPECT_OK(partitioner(graph.get(), &assignment));
        EXPECT_OK(barge_partition_measure(graph.get(), owners.data(), 8, &found));
        return found;
    };
    const uint64_t hashed = quality(barge_partition_hash, 0).values_per_step;
    srand(5);
    const int expected = rand();
    srand(5);
    for (const uint64_t most_arcs : {1U << 22, 15000U}) {
        const barge_partition_quality found = quality(barge_partition_metis, most_arcs);
        EXPECT_LT(20 * found.values_per_step, hashed) << most_arcs;
        EXPECT_LT(found.imbalance, 1.05) << most_arcs;
    }
    EXPECT_EQ(rand(), expected);
}

TEST(Partitioners, AutoTakesMetisOnlyForLongJobsOnGraphsWithSmallCuts) {
    const Context context;
    const auto method = [&](const Edges &edges, uint64_t steps) {
        return std::string(
            barge_graph_summarize(make_graph(context, edges, true, {}, {0, barge_partition_auto, &steps}).get())
                .method);
    };
    EXPECT_EQ(method(shuffled_mesh_edges(120), 100000), HAS_METIS && context.ranks > 1 ? "metis" : "range");
    EXPECT_EQ(method(shuffled_mesh_edges(120), 50), "range");
    EXPECT_EQ(method(uniform_edges(14400, 40000, 3), 100000), "range");
}

TEST(Partitioners, TheMeasureCountsCutsAndValues) {
    const Context context;
    const Edges edges = skewed_edges(900, 3000, 4);
    const Graph graph = make_graph(context, edges);
    std::vector<uint32_t> owners = present_owners(context, graph);
    barge_assignment assignment = {70, owners.data()};
    by_remainder(graph.get(), &assignment);
    std::set<std::pair<uint64_t, uint64_t>> values;
    uint64_t cut = 0;
    for (const barge_edge &edge : edges) {
        if (edge.source % 70 == edge.target % 70) continue;
        values.insert({edge.source % 70, edge.target});
        cut++;
    }
    barge_partition_quality quality;
    ASSERT_OK(barge_partition_measure(graph.get(), owners.data(), 70, &quality));
    EXPECT_EQ(quality.cut_arcs, cut);
    EXPECT_EQ(quality.values_per_step, values.size());
}

TEST(Mirrors, SendFewerValuesThanThereAreGhosts) {
    const Context context;
    const Edges edges = power_law_edges(16, 150000, 5);
    const std::vector<double> weights = small_weights(edges.size());
    const Graph graph = make_graph(context, edges, false, weights);
    EXPECT_TRUE(HasArcs(graph.get(), edges, weights));
    barge_partition_quality quality;
    ASSERT_OK(barge_partition_measure(graph.get(), present_owners(context, graph).data(),
                                      static_cast<uint32_t>(context.ranks), &quality));
    EXPECT_EQ(quality.cut_arcs, barge_graph_summarize(graph.get()).cut_arcs)
        << "the CSR comes back whole from the tiles";
    EXPECT_LE(bytes_per_sweep(context, graph.get()), 8 * quality.values_per_step * 3 / 4);
}

TEST(Mirrors, AHubDoesNotUnbalanceItsRank) {
    const Context context;
    Edges edges = star_edges(60000, false);
    EXPECT_LT(bytes_per_sweep(context, make_graph(context, edges).get()), 4000U);
    for (const barge_edge &edge : uniform_edges(60000, 60000, 6)) edges.push_back(edge);
    const Graph graph = make_graph(context, edges);
    EXPECT_TRUE(HasArcs(graph.get(), edges));
    EXPECT_LT(barge_graph_summarize(graph.get()).imbalance, 1.1);
}

TEST(Mirrors, AreNotMadeIfOneRankWouldGetThemAll) {
    const Context context;
    Edges edges;
    for (uint64_t leaf = 0; leaf < 30000; leaf++) edges.push_back({leaf % 300, 1000 + leaf});
    const Graph graph = make_graph(context, edges);
    EXPECT_TRUE(HasArcs(graph.get(), edges));
    EXPECT_LT(barge_graph_summarize(graph.get()).imbalance, 1.1);
}

TEST(Mirrors, CarryTheSweepersOwnWeights) {
    const Context context;
    const Edges edges = power_law_edges(13, 20000, 7);
    std::vector<double> weights = small_weights(edges.size());
    const auto rank = [&] {
        const Graph graph = make_graph(context, edges, false, weights);
        std::vector<double> scores(barge_graph_slots(graph.get()));
        EXPECT_OK(barge_pagerank(graph.get(), nullptr, scores.data(), nullptr));
        return by_id(graph.get(), scores.data());
    };
    auto plain = rank();
    for (size_t i = 0; i < edges.size(); i++) weights[i] *= edges[i].source % 2 ? 1e300 : 1e-300;
    for (const auto &[id, score] : rank()) EXPECT_NEAR(score, plain[id], 2e-10);
}

} // namespace
