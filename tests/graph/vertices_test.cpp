#include "support/graphs.h"
#include "support/world.h"

#include <barge/vertices.h>

#include <algorithm>

namespace {

TEST(Vertices, IdsLeadToTheirSlotsAndValuesFromAnyRank) {
    const Context context;
    for (const uint64_t factor : {uint64_t{1}, UINT64_MAX / 100000}) {
        const Edges edges = with_ids(skewed_edges(90000, 50000, 1), factor);
        const Graph graph = make_graph(context, edges);
        std::vector<uint64_t> asked;
        for (size_t i = 0; context.rank != 1 && i < edges.size(); i += 1 + static_cast<size_t>(context.rank))
            asked.push_back(edges[i].target);
        std::vector<barge_address> addresses(asked.size()), own(barge_graph_slots(graph.get())),
            looked_up(asked.size());
        for (uint32_t slot = 0; slot < own.size(); slot++) own[slot] = {static_cast<uint32_t>(context.rank), slot};
        ASSERT_OK(barge_graph_locate(graph.get(), asked.data(), asked.size(), addresses.data()));
        ASSERT_OK(barge_graph_lookup(graph.get(), own.data(), sizeof(barge_address), asked.data(), asked.size(),
                                     looked_up.data()));
        const auto expected = by_id(graph.get(), own.data());
        for (size_t i = 0; i < asked.size(); i++)
            for (const barge_address &found : {addresses[i], looked_up[i]})
                ASSERT_TRUE(found.rank == expected.at(asked[i]).rank && found.slot == expected.at(asked[i]).slot)
                    << asked[i];
    }
}

TEST(Vertices, AnUnknownIdIsTheSameErrorOnAllRanks) {
    const Context context;
    const Graph graph = make_graph(context, with_ids(path_edges(50), 2));
    const uint64_t id = context.is_last() ? 7 : 8;
    barge_address address;
    EXPECT_EQ(barge_graph_locate(graph.get(), &id, 1, &address), BARGE_ERROR_ARGUMENT);
    EXPECT_EQ(context.message(), "vertex 7 is not in the graph");
    EXPECT_EQ(barge_graph_locate(graph.get(), context.is_last() ? nullptr : &id, 1, &address), BARGE_ERROR_ARGUMENT);
}

TEST(Vertices, NeighboursAreExactlyTheEdgesGiven) {
    const Context context;
    Edges hub_and_rest = skewed_edges(200000, 250000, 2);
    for (const barge_edge &edge : with_ids(star_edges(150000, false), 1, 77)) hub_and_rest.push_back(edge);
    for (const Edges &edges : {Edges{{4, 4}}, path_edges(150000), hub_and_rest}) {
        std::vector<double> weights(edges.size());
        for (size_t i = 0; i < edges.size(); i++) weights[i] = static_cast<double>(i);
        const Graph graph = make_graph(context, edges, false, weights);
        barge_adjacency adjacency;
        ASSERT_OK(barge_graph_adjacency(graph.get(), &adjacency));
        std::vector<uint64_t> seen, targets;
        std::vector<barge_address> addresses;
        for (uint32_t slot = 0; slot < barge_graph_slots(graph.get()); slot++) {
            for (uint64_t edge = adjacency.starts[slot]; edge < adjacency.starts[slot + 1]; edge++) {
                seen.push_back(static_cast<uint64_t>(barge_edge_weight(&adjacency, edge)));
                targets.push_back(barge_edge_target(&adjacency, edge).id);
                addresses.push_back(barge_edge_target(&adjacency, edge).address);
                ASSERT_EQ(edges.at(seen.back()).source, barge_graph_ids(graph.get())[slot]);
                ASSERT_EQ(edges.at(seen.back()).target, targets.back());
            }
        }
        std::vector<barge_address> located(targets.size());
        ASSERT_OK(barge_graph_locate(graph.get(), targets.data(), targets.size(), located.data()));
        EXPECT_TRUE(std::equal(located.begin(), located.end(), addresses.begin(),
                               [](barge_address a, barge_address b) { return a.rank == b.rank && a.slot == b.slot; }));
        seen = from_all_ranks(context, seen);
        std::sort(seen.begin(), seen.end());
        EXPECT_TRUE(std::equal(seen.begin(), seen.end(), weights.begin(), weights.end()));
    }
}

} // namespace
