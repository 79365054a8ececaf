// What a graph derives from its edges on first use, and the validator that checks it.
#include "support/fingerprint.h"

#include "layout/layout.h"
#include "sweep/sweep.h"

#include <array>
#include <functional>

namespace {

struct Shape {
    const char *name;
    Edges edges;
};

// Between them they have mirrors, a dominant hub, Gauss-Seidel blocks and empty ranks.
std::vector<Shape> shapes() {
    Edges with_hub = power_law_edges(13, 20000, 1);
    for (const barge_edge &edge : star_edges(8000, false)) with_hub.push_back(edge);
    Edges local = path_edges(20000, true);
    for (const barge_edge &edge : skewed_edges(20000, 3000, 2)) local.push_back(edge);
    return {{"empty", {}}, {"loop", {{4, 4}}}, {"hub", with_hub}, {"local", local}};
}

Edges turned(Edges edges) {
    for (barge_edge &edge : edges) std::swap(edge.source, edge.target);
    return edges;
}

std::string flaw_in(const barge_graph *graph) {
    const char *flaw = barge_graph_find_flaw(graph);
    return flaw ? flaw : "";
}

TEST(ReversedGraph, HasTheInEdgesOverTheSameSlots) {
    const Context context;
    for (const auto &[name, edges] : shapes()) {
        const std::vector<double> weights = small_weights(edges.size());
        const Graph graph = make_graph(context, edges, false, weights);
        barge_graph *reversed = nullptr;
        ASSERT_OK(barge_graph_reversed(graph.get(), &reversed));
        EXPECT_EQ(barge_graph_ids(reversed), barge_graph_ids(graph.get()));
        EXPECT_TRUE(HasArcs(reversed, turned(edges), weights)) << name;
        EXPECT_OK(barge_graph_prepare(reversed, BARGE_OUT_ROWS));
        EXPECT_EQ(flaw_in(reversed), "") << name;
        EXPECT_TRUE(HasArcs(graph.get(), edges, weights)) << name;
        barge_graph *again = nullptr;
        EXPECT_OK(barge_graph_reversed(reversed, &again));
        EXPECT_EQ(again, graph.get());
    }
}

TEST(Degrees, AreTheSameFromEveryLayout) {
    const Context context;
    const struct {
        unsigned layouts;
        bool weighted, undirected;
    } ways[] = {{BARGE_TILES, true, false},
                {BARGE_OUT_ROWS, true, false},
                {BARGE_TILES, false, false},
                {BARGE_TILES, true, true}};
    for (const auto &[name, edges] : shapes()) {
        for (const auto &[layouts, weighted, undirected] : ways) {
            const std::vector<double> weights = small_weights(weighted ? edges.size() : 0);
            std::map<uint64_t, uint64_t> in;
            std::map<uint64_t, double> in_weights, out_weights;
            const auto add = [&](uint64_t source, uint64_t target, double weight) {
                in[source] += 0;
                in_weights[source] += 0;
                out_weights[target] += 0;
                in[target]++;
                in_weights[target] += weight;
                out_weights[source] += weight;
            };
            for (size_t i = 0; i < edges.size(); i++) {
                const auto [source, target] = edges[i];
                add(source, target, weighted ? weights[i] : 1);
                if (undirected && source != target) add(target, source, weights[i]);
            }
            const Graph graph = make_graph(context, edges, undirected, weights, {layouts});
            barge_degrees degrees;
            ASSERT_OK(barge_graph_degrees(graph.get(), &degrees));
            EXPECT_TRUE(by_id(graph.get(), degrees.in) == in) << name;
            EXPECT_TRUE(by_id(graph.get(), degrees.in_weights) == in_weights) << name;
            EXPECT_TRUE(by_id(graph.get(), degrees.out_weights) == out_weights) << name;
        }
    }
}

// 512 bytes, of which only the last word is used.
struct wide_message {
    std::array<uint64_t, 63> unused;
    uint64_t sum;
};
inline wide_message wide_identity() { return {}; }
inline wide_message wide_combine(const wide_message &a, const wide_message &b) { return {{}, a.sum + b.sum}; }
inline wide_message scaled(const wide_message &value, double weight) {
    return {{}, value.sum * static_cast<uint64_t>(weight)};
}
#define BARGE_COMBINER wide
#define BARGE_ALONG(value, weight, user) ((void)(user), scaled(value, weight))
#include <barge/combiner.inc>

std::map<uint64_t, uint64_t> sweep_ids(barge_graph *graph, barge_sweeper *sweeper) {
    barge_context *context = barge_graph_context(graph);
    std::vector<wide_message> values(barge_graph_slots(graph));
    for (size_t slot = 0; slot < values.size(); slot++) values[slot].sum = barge_graph_ids(graph)[slot];
    std::vector<uint64_t> sums(values.size());
    const auto keep = [](barge_span span, void *user) {
        for (uint32_t i = 0; i < span.count; i++)
            static_cast<uint64_t *>(user)[span.first_slot + i] =
                static_cast<const wide_message *>(span.combined)[i].sum;
    };
    EXPECT_OK(barge_sweep(sweeper, values.data(), keep, sums.data(), nullptr));
    return by_id(graph, sums.data());
}

TEST(WideValues, GetNarrowBlocksAndStillTakeTheCallersWeights) {
    const Context context;
    for (const auto &[name, edges] : {shapes()[2], shapes()[3]}) {
        const std::vector<double> weights = small_weights(edges.size());
        std::map<uint64_t, uint64_t> expected;
        for (size_t i = 0; i < edges.size(); i++) {
            expected[edges[i].source];
            expected[edges[i].target] += edges[i].source * static_cast<uint64_t>(weights[i]);
        }
        const Graph graph = make_graph(context, edges, false, weights, {BARGE_OUT_ROWS});
        barge_sweeper *sweeper = nullptr;
        ASSERT_OK(barge_sweeper_create(graph.get(), &wide_combiner, &sweeper));
        const graph_tiles *tiles = nullptr;
        ASSERT_OK(barge_graph_tiles_for(graph.get(), sizeof(wide_message), &tiles));
        EXPECT_EQ(tiles->block_width, 1024U);
        EXPECT_TRUE(HasArcs(graph.get(), edges, weights)) << name;
        EXPECT_TRUE(sweep_ids(graph.get(), sweeper) == expected) << name;
        EXPECT_EQ(flaw_in(graph.get()), "") << name;

        const double *own = barge_graph_weights(graph.get(), BARGE_TILES);
        std::vector<double> doubled(own, own + barge_graph_own_arcs(graph.get()));
        doubled.reserve(1);
        for (double &weight : doubled) weight *= 2;
        for (auto &[id, sum] : expected) sum *= 2;
        EXPECT_OK(barge_sweeper_set_weights(sweeper, doubled.data()));
        EXPECT_TRUE(sweep_ids(graph.get(), sweeper) == expected) << name;
        barge_sweeper_destroy(sweeper);
    }
}

constexpr unsigned host_layouts = BARGE_TILES | BARGE_OUT_ROWS | BARGE_IN_ROWS | BARGE_NEIGHBORHOODS;

TEST(Validator, AcceptsEveryLayout) {
    const Context context;
    for (const auto &[name, edges] : shapes()) {
        const Graph graph = make_graph(context, edges, false, small_weights(edges.size()));
        EXPECT_EQ(flaw_in(graph.get()), "") << name;
        EXPECT_OK(barge_graph_prepare(graph.get(), host_layouts));
        EXPECT_EQ(flaw_in(graph.get()), "") << name;
    }
}

// The flaw that is found while `field` has another value.
template <class Field, class Value> std::string flaw_with(const barge_graph *graph, Field &field, Value value) {
    const Field old = field;
    field = static_cast<Field>(value);
    std::string flaw = flaw_in(graph);
    field = old;
    return flaw;
}

TEST(Validator, FindsDamageInEachLayout) {
    const Context context;
    const Edges edges = uniform_edges(600, 30000, 3);
    const Graph owner = make_graph(context, edges, false, small_weights(edges.size()), {host_layouts});
    barge_graph *graph = owner.get();
    const tile_set &tiles = graph->tiles.own;
    const graph_csr &lists = graph->neighborhoods;
    EXPECT_TRUE(Contains(flaw_with(graph, graph->out_degrees[0], 0), "the degrees do not add up"));
    EXPECT_TRUE(Contains(flaw_with(graph, graph->edges_into_span[0], 0), "miscounted"));
    EXPECT_TRUE(Contains(flaw_with(graph, graph->out.starts[1], 0), "a start disagrees"));
    EXPECT_TRUE(Contains(flaw_with(graph, graph->out.targets[0], graph->slots), "leads to no slot"));
    EXPECT_TRUE(Contains(flaw_with(graph, graph->out.state, CSR_NO_EDGES), "lacks its edges"));
    EXPECT_TRUE(Contains(flaw_with(graph, tiles.weights[0], 0.5), "other edges than the CSR"));
    EXPECT_TRUE(Contains(flaw_with(graph, tiles.edges[0].target, 65535), "out of its block"));
    EXPECT_TRUE(Contains(flaw_with(graph, tiles.edges[0].source, 65535), "comes from no slot"));
    EXPECT_TRUE(Contains(flaw_with(graph, tiles.blocks[0].width, 1), "do not cover the slots"));
    EXPECT_TRUE(Contains(flaw_with(graph, graph->in.weights[0], 0.5), "not the out-edges turned round"));
    EXPECT_TRUE(Contains(flaw_with(graph, lists.targets[1], lists.targets[0]), "listed twice"));
    EXPECT_TRUE(Contains(flaw_with(graph, lists.directions[0], 0), "no direction"));
    if (context.ranks > 1) {
        const uint64_t foreign_id = context.rank == 0 ? UINT64_MAX : 0;
        EXPECT_TRUE(Contains(flaw_with(graph, graph->ids[0], foreign_id), "outside its owner's range"));
        EXPECT_TRUE(Contains(flaw_with(graph, graph->out.ghost_slots[0], 9999), "ghosts are out of order"));
    }
    EXPECT_EQ(flaw_in(graph), "");
}

} // namespace
