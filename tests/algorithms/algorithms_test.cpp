// The five algorithms against plain serial references, under every partitioner.
#include "reference.h"

#include "partition/partition.h"

namespace {

void check_all(const Context &context, const Edges &edges, const std::vector<double> &weights, bool undirected,
               const std::vector<barge_arrangement> &ways) {
    const Reference expected(edges, weights, undirected);
    const uint64_t root = edges[edges.size() / 2].source;
    const auto depths = expected.distances(root, true), distances = expected.distances(root, false),
               coefficients = expected.coefficients();
    const auto components = expected.components(), communities = expected.communities(3);
    for (const barge_arrangement &way : ways) {
        SCOPED_TRACE(std::to_string(edges.size()) + " edges, way " + std::to_string(&way - ways.data()));
        const Graph graph = make_graph(context, edges, undirected, weights, way);
        EXPECT_TRUE(solve<double>(graph, [&](auto *to) { return barge_lcc(graph.get(), to); }) == coefficients);
        EXPECT_TRUE(depths_from(graph, {root}) == depths);
        EXPECT_TRUE(distances_from(graph, {root}) == distances);
        EXPECT_TRUE(solve<uint64_t>(graph, [&](auto *to) { return barge_wcc(graph.get(), to); }) == components);
        EXPECT_TRUE(solve<uint64_t>(graph, [&](auto *to) { return barge_cdlp(graph.get(), 3, to); }) == communities);
    }
}

TEST(Algorithms, AgreeWithTheReferencesOnSmallGraphs) {
    const Context context(2);
    std::vector<barge_arrangement> ways = {
        {}, {BARGE_BFS_LAYOUTS, barge_partition_hash}, {BARGE_NEIGHBORHOODS, barge_partition_range}};
    if (HAS_METIS) ways.push_back({BARGE_OUT_ROWS, barge_partition_metis});
    const Edges graphs[] = {{{5, 5}},
                            uniform_edges(6, 20, 1),
                            uniform_edges(300, 250, 2),
                            with_ids(skewed_edges(150, 900, 3), UINT64_MAX / 149),
                            shuffled_mesh_edges(17),
                            path_edges(70),
                            star_edges(90, true)};
    for (const Edges &edges : graphs) {
        check_all(context, edges, small_weights(edges.size()), false, ways);
        check_all(context, edges, wild_weights(edges.size(), 4), true, {ways[edges.size() % ways.size()]});
    }
}

TEST(Algorithms, AgreeWithTheReferencesOnAllThreads) {
    const Context context;
    const Edges edges = uniform_edges(12000, 36000 * std::min<size_t>(static_cast<size_t>(context.ranks), 2), 5);
    check_all(context, edges, small_weights(edges.size()), false, {{}});
    check_all(context, power_law_edges(12, 12000, 6), wild_weights(12000, 7), false, {{}});
}

// The frontiers are wide enough for a team to list them, and to pack what crosses ranks.
TEST(Algorithms, SearchThroughWideLevels) {
    const Context context(2);
    if (context.ranks > 2) GTEST_SKIP() << "two ranks are enough";
    const uint64_t width = 150000;
    Edges edges = star_edges(width, false);
    for (uint64_t leaf = 1; leaf <= width; leaf++) edges.push_back({leaf, width + 1 + leaf * 7919 % width});
    const Graph graph = make_graph(context, edges, false, {}, {BARGE_OUT_ROWS, barge_partition_hash});
    std::vector<uint32_t> depths(barge_graph_slots(graph.get()));
    const barge_path_options from_hub = {0};
    ASSERT_OK(barge_bfs(graph.get(), &from_hub, depths.data(), nullptr));
    size_t wrong = 0;
    for (size_t slot = 0; slot < depths.size(); slot++)
        wrong += depths[slot] != (barge_graph_ids(graph.get())[slot] + width - 1) / width;
    EXPECT_EQ(wrong, 0U);
}

TEST(Algorithms, ManyThreadsPeelTheSameCoresAsOne) {
    const Context one(1), many(12);
    if (one.ranks > 1) GTEST_SKIP() << "each rank peels by itself";
    const Edges edges = uniform_edges(5000, 60000, 8);
    const Graph alone = make_graph(one, edges), together = make_graph(many, edges);
    EXPECT_TRUE(solve<uint64_t>(together, [&](auto *to) { return barge_kcore(together.get(), to); }) ==
                solve<uint64_t>(alone, [&](auto *to) { return barge_kcore(alone.get(), to); }));
}

TEST(Algorithms, TakeAHubOfAMillionNeighbours) {
    const Context context;
    if (context.ranks > 2) GTEST_SKIP() << "two ranks are enough";
    const uint64_t leaves = 1000000, hub = 0;
    Edges edges = star_edges(leaves, false);
    for (uint64_t leaf = 1; leaf < leaves; leaf += 2) edges.push_back({leaf, leaf + 1});
    const Graph graph = make_graph(context, edges, false, {}, {BARGE_NEIGHBORHOODS});
    std::vector<double> coefficients(barge_graph_slots(graph.get()));
    std::vector<uint64_t> labels(coefficients.size());
    ASSERT_OK(barge_lcc(graph.get(), coefficients.data()));
    ASSERT_OK(barge_cdlp(graph.get(), 1, labels.data()));
    size_t wrong = 0;
    for (size_t slot = 0; slot < labels.size(); slot++) {
        const bool is_hub = barge_graph_ids(graph.get())[slot] == hub;
        wrong += coefficients[slot] != (is_hub ? 0.5 / (leaves - 1) : 0.5) || labels[slot] != (is_hub ? 1 : hub);
    }
    EXPECT_EQ(wrong, 0U);
}

// Two strips of triangles lie 2^21 slots apart on a path, so their vertices share bits of the filter.
TEST(Algorithms, ClusteringTellsApartVerticesThatShareAFilterBit) {
    const Context context(1);
    if (context.ranks > 1) GTEST_SKIP() << "one rank has to hold all the slots";
    const uint64_t gap = 1 << 21, strip = 200;
    Edges edges = path_edges(gap + 2 * strip);
    for (uint64_t id = 0; id < strip; id++)
        edges.insert(edges.end(), {{id, id + 2}, {gap + id, gap + id + 2}, {id, gap + id + 1}});
    const Graph graph = make_graph(context, edges, false, {}, {BARGE_NEIGHBORHOODS});
    std::vector<double> coefficients(barge_graph_slots(graph.get()));
    ASSERT_OK(barge_lcc(graph.get(), coefficients.data()));
    for (uint64_t first : {uint64_t{0}, gap}) {
        for (uint64_t slot = first + 2; slot < first + strip; slot++) {
            ASSERT_EQ(barge_graph_ids(graph.get())[slot], slot);
            ASSERT_DOUBLE_EQ(coefficients[slot], 3.0 / (5 * 4)) << slot;
        }
    }
}

TEST(Algorithms, ComponentsNeedFarFewerRoundsThanTheDiameter) {
    const Context context(1);
    const Graph graph = make_graph(context, path_edges(50000), false, {}, {BARGE_WCC_LAYOUTS, barge_partition_hash});
    std::vector<uint64_t> components(barge_graph_slots(graph.get()), 1);
    const uint64_t before = barge_context_traffic(context).messages;
    ASSERT_OK(barge_wcc(graph.get(), components.data()));
    EXPECT_LT(barge_context_traffic(context).messages - before, 5000U);
    EXPECT_EQ(components, std::vector<uint64_t>(components.size(), 0));
}

} // namespace
