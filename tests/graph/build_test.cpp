// The ways in which the builder stores edges and finds their vertices.
#include "support/fingerprint.h"

namespace {

Edges joined(Edges first, const Edges &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

// As in a file that is ordered by time. Bins and records have to widen again and again.
Edges growing_edges(unsigned bits) {
    Edges edges;
    for (unsigned bit = 4; bit <= bits; bit++) edges = joined(edges, uniform_edges(uint64_t{1} << bit, 1200, bit));
    return edges;
}

TEST(Builder, KeepsEdgesWhoseIdsOutgrowTheirPages) {
    const Context context(3);
    for (const unsigned bits : {16U, 21U, 32U, 34U}) {
        const Edges edges = growing_edges(bits);
        const std::vector<double> weights = small_weights(edges.size());
        EXPECT_TRUE(HasArcs(make_graph(context, edges).get(), edges)) << bits << " bits";
        EXPECT_TRUE(HasArcs(make_graph(context, edges, false, weights).get(), edges, weights)) << bits << " bits";
    }
}

TEST(Builder, SharesAHubsBinAmongThreads) {
    const Context context(4);
    Edges edges = uniform_edges(3000, 150000, 1);
    for (barge_edge &edge : edges) edge.source = 700 + edge.source % 3;
    edges = joined(edges, uniform_edges(3000, 5000, 2));
    EXPECT_TRUE(HasArcs(make_graph(context, edges).get(), edges));
}

// Such pages are copied to the CSR whole, unless a source has more edges elsewhere or a few are out of order.
TEST(Builder, KeepsEdgesThatAreSortedOrNearlySo) {
    const Context context(2);
    Edges sorted;
    for (uint64_t source = 5; source < 6000; source++)
        for (uint64_t i = 0; i < (source % 1000 == 0 ? 2500 : source % 13); i++)
            sorted.push_back({source, source + i % 40});
    Edges swapped = sorted;
    for (size_t i = 0; i + 30 < swapped.size(); i += 1500) std::swap(swapped[i], swapped[i + 30]);
    for (const Edges &edges : {sorted, swapped, joined(sorted, path_edges(3000))}) {
        const std::vector<double> weights = small_weights(edges.size());
        EXPECT_TRUE(HasArcs(make_graph(context, edges, false, weights).get(), edges, weights)) << edges.size();
    }
}

TEST(Builder, HashesOnlyIdsThatAreTooSparseForABitSet) {
    const Context context;
    const Edges dense = uniform_edges(20000, 30000, 3);
    for (const uint64_t factor : {1U, 20U, 5000U}) {
        const Edges edges = with_ids(dense, factor, 1000003);
        const Graph graph = make_graph(context, edges);
        EXPECT_TRUE(HasArcs(graph.get(), edges)) << "ids x" << factor;
        EXPECT_EQ(barge_graph_summarize(graph.get()).hashed_ids, factor == 5000) << "ids x" << factor;
    }
}

} // namespace
