// Breadth-first search and shortest paths, on either processor.
#include "reference.h"

namespace {

TEST(Paths, AgreeWithTheReferences) {
    const Context context(2);
    const Edges graphs[] = {{{5, 5}},
                            uniform_edges(300, 700, 2),
                            with_ids(skewed_edges(150, 900, 3), UINT64_MAX / 149),
                            shuffled_mesh_edges(12)};
    for (const Edges &edges : graphs) {
        for (const bool undirected : {false, true}) {
            const std::vector<double> weights =
                undirected ? wild_weights(edges.size(), 4) : small_weights(edges.size());
            const Reference expected(edges, weights, undirected);
            const Graph graph = make_graph(context, edges, undirected, weights);
            const uint64_t root = edges[edges.size() / 2].source;
            barge_search_report report{};
            EXPECT_TRUE(depths_from(graph, {root}, &report) == expected.distances(root, true));
            EXPECT_EQ(report.on_gpu, barge_has_gpu(context));
            EXPECT_TRUE(distances_from(graph, {root}, &report) == expected.distances(root, false));
            EXPECT_EQ(report.on_gpu, barge_has_gpu(context));
        }
    }
}

void expect_linear_work(const Context &context, const Edges &edges, const std::vector<double> &weights, uint64_t root) {
    barge_search_report report{};
    EXPECT_TRUE(distances_from(make_graph(context, edges, false, weights), {root}, &report) ==
                Reference(edges, weights, false).distances(root, false));
    EXPECT_LT(report.followed_edges, 3 * edges.size());
    EXPECT_LT(report.steps, edges.size() / 10);
}

TEST(Paths, TakeLinearWorkOnWeightsOfThirtyDecades) {
    const Context context(2);
    if (barge_has_gpu(context)) GTEST_SKIP() << "a GPU sweeps all edges";
    const Edges edges = uniform_edges(10000, 80000, 10);
    std::mt19937_64 random(11);
    std::vector<double> weights(edges.size());
    for (double &weight : weights) weight = std::pow(10, std::uniform_real_distribution<>(-15, 15)(random));
    expect_linear_work(context, edges, weights, edges[0].source);
}

TEST(Paths, TakeLinearWorkOnAHubThatKeepsImproving) {
    const Context context(2);
    if (barge_has_gpu(context)) GTEST_SKIP() << "a GPU sweeps all edges";
    const uint64_t length = 20000, hub = length + 1;
    Edges edges;
    std::vector<double> weights;
    for (uint64_t i = 0; i < length; i++) {
        edges.insert(edges.end(), {{i, i + 1}, {i, hub}, {hub, hub + 1 + i}});
        weights.insert(weights.end(), {1, 3 * static_cast<double>(length - i), 1e9});
    }
    expect_linear_work(context, edges, weights, 0);
}

TEST(Paths, SearchesDoLittleNeedlessWork) {
    const Context context(1);
    if (barge_has_gpu(context)) GTEST_SKIP() << "a GPU sweeps all edges";
    barge_search_report report{};
    const Edges mesh = shuffled_mesh_edges(90), dense = uniform_edges(3000, 60000, 8);
    const Graph streets = make_graph(context, mesh, true, small_weights(mesh.size()));
    depths_from(streets, {0}, &report);
    EXPECT_EQ(report.steps, 179U);
    EXPECT_LE(report.followed_edges, 2 * mesh.size());
    distances_from(streets, {0}, &report);
    EXPECT_LT(report.followed_edges, 4 * mesh.size());
    distances_from(make_graph(context, mesh, true, wild_weights(mesh.size(), 9)), {0}, &report);
    EXPECT_LT(report.followed_edges, 10 * mesh.size());
    depths_from(make_graph(context, dense), {0}, &report);
    EXPECT_GT(report.pulled_steps, 0U);
    EXPECT_LT(report.followed_edges, dense.size() / 4);
}

TEST(Paths, RefuseAnUnknownRootAndBadWeights) {
    const Context context;
    const Edges edges = path_edges(3);
    double distances[4];
    const auto refusal = [&](const std::vector<double> &weights, uint64_t root) {
        const barge_path_options options = {root};
        EXPECT_NE(barge_sssp(make_graph(context, edges, false, weights).get(), &options, distances, nullptr), BARGE_OK);
        return context.message();
    };
    EXPECT_TRUE(Contains(refusal({1, 1, 1}, 9), "the root 9 is not a vertex"));
    for (const std::vector<double> &weights : {std::vector<double>{}, {1, -1, 1}, {1, 1, NAN}, {INFINITY, 1, 1}})
        EXPECT_TRUE(Contains(refusal(weights, 0), "need weights"));
    EXPECT_TRUE(Contains(refusal({1e308, 1e308, 1}, 0), "too large"));
}

TEST(Paths, SearchesResumeFromACheckpoint) {
    const Context context(2);
    const Folder folder(context);
    const Edges edges = shuffled_mesh_edges(70);
    const std::vector<double> weights = small_weights(edges.size());
    const Graph first = make_graph(context, edges, true, weights),
                second = make_graph(context, edges, true, weights, {0, barge_partition_hash});
    for (const bool counts_edges : {true, false}) {
        int left = 2;
        const barge_checkpoint_options stopping = {1e9, [](void *user) { return --*static_cast<int *>(user) == 0; },
                                                   &left};
        barge_path_options root = {0};
        ASSERT_OK(barge_checkpoint_open(context, (folder.path + "/saved").c_str(), &stopping, &root.checkpoint));
        std::vector<double> distances(4900);
        std::vector<uint32_t> depths(4900);
        EXPECT_EQ(counts_edges ? barge_bfs(first.get(), &root, depths.data(), nullptr)
                               : barge_sssp(first.get(), &root, distances.data(), nullptr),
                  BARGE_ERROR_INTERRUPTED);
        barge_checkpoint_close(root.checkpoint, false);
        ASSERT_OK(barge_checkpoint_open(context, (folder.path + "/saved").c_str(), nullptr, &root.checkpoint));
        EXPECT_TRUE((counts_edges ? depths_from(second, root) : distances_from(second, root)) ==
                    Reference(edges, weights, true).distances(0, counts_edges));
        EXPECT_EQ(barge_checkpoint_resumed_steps(root.checkpoint), 2U);
        barge_checkpoint_close(root.checkpoint, true);
    }
}

} // namespace
