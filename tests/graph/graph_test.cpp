#include "support/fingerprint.h"

namespace {

constexpr uint64_t spread = 0x9e3779b97f4a7c15;

TEST(Graph, HoldsSmallGraphsWithAnyIds) {
    const Context context(2, 61);
    const Edges shapes[] = {
        {}, {{5, 5}}, {{0, 1}}, star_edges(40, true), star_edges(40, false), skewed_edges(600, 3000, 1)};
    const std::pair<uint64_t, uint64_t> ids[] = {{1, 0},      {1, 1000000000}, {1, UINT32_MAX - 300},
                                                 {100003, 0}, {spread, 0},     {UINT64_MAX, UINT64_MAX}};
    for (const Edges &shape : shapes) {
        for (const auto &[factor, offset] : ids) {
            const Edges edges = with_ids(shape, factor, offset);
            EXPECT_TRUE(HasArcs(make_graph(context, edges).get(), edges)) << edges.size() << " edges, ids x" << factor;
        }
    }
}

TEST(Graph, HoldsGraphsOfManyTiles) {
    const Context context;
    Edges mixed_widths = path_edges(3000);
    mixed_widths.push_back({UINT64_MAX, 7});
    for (const Edges &edges : {skewed_edges(400000, 200000, 2), with_ids(uniform_edges(90000, 100000, 3), spread),
                               path_edges(140000), star_edges(100000, false), mixed_widths})
        EXPECT_TRUE(HasArcs(make_graph(context, edges).get(), edges)) << edges.size() << " edges";
}

TEST(Graph, HoldsItsEdgesWithManyThreads) {
    const Context context(11);
    const Edges edges = skewed_edges(50000, 40000 * static_cast<size_t>(context.ranks), 4);
    EXPECT_TRUE(HasArcs(make_graph(context, edges).get(), edges));
}

TEST(Graph, UndirectedEdgesRunBothWaysAndLoopsOnce) {
    const Context context;
    const Edges edges = skewed_edges(300, 2000, 5);
    const Graph graph = make_graph(context, edges, true);
    EXPECT_TRUE(HasArcs(graph.get(), both_ways(edges)));
    EXPECT_EQ(barge_graph_summarize(graph.get()).edges, edges.size());
}

TEST(Graph, WeightsStayWithTheirEdges) {
    const Context context;
    for (const uint64_t factor : {uint64_t{1}, spread}) {
        const Edges edges = with_ids(skewed_edges(20000, 60000, 6), factor);
        std::vector<double> weights(edges.size());
        for (size_t i = 0; i < edges.size(); i++) weights[i] = static_cast<double>(i % 1000);
        std::vector<double> arc_weights = weights;
        for (size_t i = 0; i < edges.size(); i++)
            if (edges[i].source != edges[i].target) arc_weights.push_back(weights[i]);
        EXPECT_TRUE(HasArcs(make_graph(context, edges, true, weights).get(), both_ways(edges), arc_weights));
    }
}

TEST(Partition, BalancesEdgesWhenTheyCrowdIntoFewIds) {
    const Context context;
    Edges edges = uniform_edges(1000, 90000, 7);
    for (const barge_edge &edge : uniform_edges(1000000, 10000, 8)) edges.push_back(edge);
    for (const uint64_t factor : {uint64_t{1}, uint64_t{1} << 40})
        EXPECT_LT(barge_graph_summarize(make_graph(context, with_ids(edges, factor)).get()).imbalance, 1.03);
}

TEST(Partition, KeepsLocality) {
    const Context context;
    EXPECT_EQ(barge_graph_summarize(make_graph(context, path_edges(5000)).get()).cut_arcs,
              static_cast<uint64_t>(context.ranks - 1));
}

TEST(Sweep, TrafficGrowsWithTheBoundaryNotTheEdges) {
    const Context context;
    const uint64_t vertices = 500, reductions = 2048;
    const Graph graph = make_graph(context, uniform_edges(vertices, 100000, 9));
    barge_sweeper *sweeper = nullptr;
    ASSERT_OK(barge_sweeper_create(graph.get(), &hash_combiner, &sweeper));
    const std::vector<uint64_t> values(barge_graph_slots(graph.get()));
    const uint64_t before = barge_context_traffic(context).bytes;
    EXPECT_OK(barge_sweep(
        sweeper, values.data(), [](barge_span, void *) {}, nullptr, nullptr));
    EXPECT_LE(barge_context_traffic(context).bytes - before, 8 * (vertices - values.size()) + reductions);
    EXPECT_EQ(barge_sweep(
                  sweeper, context.is_last() ? nullptr : values.data(), [](barge_span, void *) {}, nullptr, nullptr),
              BARGE_ERROR_ARGUMENT);
    barge_sweeper_destroy(sweeper);
}

// Sweeps that follow each other do without their opening agreement, and yet no mistake may make them hang.
class Sweeps {
  public:
    Sweeps() {
        EXPECT_OK(barge_sweeper_create(graph.get(), &hash_combiner, &sweeper));
        EXPECT_OK(next());
    }
    ~Sweeps() { barge_sweeper_destroy(sweeper); }
    Sweeps(const Sweeps &) = delete;
    Sweeps &operator=(const Sweeps &) = delete;
    barge_status next() {
        return barge_sweep(
            sweeper, values.data(), [](barge_span, void *) {}, nullptr, nullptr);
    }
    uint64_t messages() const { return barge_context_traffic(context).messages; }

    const Context context{1};

  private:
    const Graph graph = make_graph(context, uniform_edges(6000, 30000, 9));
    const std::vector<uint64_t> values = std::vector<uint64_t>(barge_graph_slots(graph.get()));
    barge_sweeper *sweeper = nullptr;
};

TEST(Sweep, AStepHasOneReductionWhichSpreadsFailures) {
    Sweeps sweeps;
    const Context &context = sweeps.context;
    const uint64_t at_start = sweeps.messages();
    EXPECT_OK(sweeps.next());
    const uint64_t after_step = sweeps.messages();
    EXPECT_OK(barge_agree(context, "another call"));
    const uint64_t after_agreement = sweeps.messages();
    EXPECT_OK(sweeps.next());
    EXPECT_EQ(sweeps.messages() - after_agreement, after_agreement - at_start) << "only this one has to open";
    EXPECT_LE(after_step - at_start, after_agreement - after_step + static_cast<uint64_t>(context.ranks - 1));

    if (context.is_last()) barge_fail(context, BARGE_ERROR_CALLBACK, "between steps");
    EXPECT_EQ(sweeps.next(), BARGE_ERROR_CALLBACK);
    EXPECT_EQ(context.message(), "between steps");
    EXPECT_OK(sweeps.next());
}

TEST(Sweep, ARankThatLeavesTheLoopIsNamed) {
    Sweeps sweeps;
    const Context &context = sweeps.context;
    if (context.ranks == 1) GTEST_SKIP() << "needs two ranks";
    EXPECT_EQ(context.rank == 1 ? barge_agree(context, "what comes next") : sweeps.next(), BARGE_ERROR_MISMATCH);
    EXPECT_TRUE(Contains(context.message(), "in barge_sweep of 8-byte values"));
    EXPECT_TRUE(Contains(context.message(), "rank 1 in what comes next"));
}

} // namespace
