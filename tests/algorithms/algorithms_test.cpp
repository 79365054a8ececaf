// The five algorithms against plain serial references, under every partitioner.
#include "support/graphs.h"
#include "support/world.h"

#include <barge/barge.h>

#include <cmath>
#include <functional>
#include <queue>
#include <set>

namespace {

template <class Value> using ById = std::map<uint64_t, Value>;

struct Reference {
    Reference(const Edges &edges, const std::vector<double> &weights, bool undirected) {
        for (size_t i = 0; i < edges.size(); i++) {
            add(edges[i].source, edges[i].target, weights[i]);
            if (undirected) add(edges[i].target, edges[i].source, weights[i]);
        }
    }

    void add(uint64_t source, uint64_t target, double weight) {
        double &lightest = out[source].emplace(target, weight).first->second;
        lightest = std::min(lightest, weight);
        out[target];
        around[source].insert({target, true});
        around[target].insert({source, false});
    }

    ById<double> distances(uint64_t root, bool counts_edges) const {
        ById<double> found;
        std::priority_queue<std::pair<double, uint64_t>> queue;
        for (queue.push({0, root}); !queue.empty();) {
            const auto [negated, vertex] = queue.top();
            queue.pop();
            if (!found.emplace(vertex, -negated).second) continue;
            for (const auto &[target, weight] : out.at(vertex))
                queue.push({negated - (counts_edges ? 1 : weight), target});
        }
        for (const auto &vertex : out) found.emplace(vertex.first, INFINITY);
        return found;
    }

    ById<uint64_t> components() const {
        ById<uint64_t> found;
        for (const auto &first : out) {
            for (std::vector<uint64_t> stack = {first.first}; !stack.empty();) {
                const uint64_t vertex = stack.back();
                stack.pop_back();
                if (!found.emplace(vertex, first.first).second) continue;
                for (const auto &neighbor : around.at(vertex)) stack.push_back(neighbor.first);
            }
        }
        return found;
    }

    ById<uint64_t> communities(int steps) const {
        ById<uint64_t> labels, next;
        for (const auto &vertex : out) labels[vertex.first] = vertex.first;
        for (; steps > 0; steps--, labels = next) {
            for (const auto &[vertex, neighbors] : around) {
                ById<int> votes;
                for (const auto &neighbor : neighbors) votes[labels[neighbor.first]]++;
                next[vertex] = std::max_element(votes.begin(), votes.end(), [](auto a, auto b) {
                                   return a.second < b.second;
                               })->first;
            }
        }
        return labels;
    }

    ById<double> coefficients() const {
        ById<double> found;
        for (const auto &[vertex, neighbors] : around) {
            std::set<uint64_t> near;
            for (const auto &neighbor : neighbors) near.insert(neighbor.first);
            near.erase(vertex);
            double links = 0;
            for (const uint64_t a : near.size() > 1 ? near : std::set<uint64_t>{})
                for (const auto &b : out.at(a)) links += a != b.first && near.count(b.first);
            found[vertex] = near.size() < 2 ? 0 : links / static_cast<double>(near.size() * (near.size() - 1));
        }
        return found;
    }

    ById<ById<double>> out;
    ById<std::set<std::pair<uint64_t, bool>>> around;
};

template <class Value, class Call> ById<Value> solve(const Graph &graph, const Call &call) {
    barge_context *context = barge_graph_context(graph.get());
    std::vector<Value> values(barge_graph_slots(graph.get()));
    EXPECT_OK(call(values.data()));
    return by_id(graph.get(), values.data());
}

ById<double> depths_from(const Graph &graph, const barge_path_options &root, barge_search_report *report = nullptr) {
    ById<double> depths;
    for (const auto &[id, depth] :
         solve<uint32_t>(graph, [&](auto *to) { return barge_bfs(graph.get(), &root, to, report); }))
        depths[id] = depth == BARGE_UNREACHED ? INFINITY : static_cast<double>(depth);
    return depths;
}

ById<double> distances_from(const Graph &graph, const barge_path_options &root, barge_search_report *report = nullptr) {
    return solve<double>(graph, [&](auto *to) { return barge_sssp(graph.get(), &root, to, report); });
}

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

// Many are zero, and the others span many orders of magnitude.
std::vector<double> wild_weights(size_t count, uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<double> weights(count);
    for (double &weight : weights)
        weight =
            random() % 5 ? std::ldexp(static_cast<double>(random() % 100), static_cast<int>(random() % 80) - 40) : 0;
    return weights;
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

TEST(Algorithms, SearchesDoLittleNeedlessWork) {
    const Context context(1);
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

TEST(Algorithms, ComponentsNeedFarFewerRoundsThanTheDiameter) {
    const Context context(1);
    const Graph graph = make_graph(context, path_edges(50000), false, {}, {BARGE_WCC_LAYOUTS, barge_partition_hash});
    std::vector<uint64_t> components(barge_graph_slots(graph.get()), 1);
    const uint64_t before = barge_context_traffic(context).messages;
    ASSERT_OK(barge_wcc(graph.get(), components.data()));
    EXPECT_LT(barge_context_traffic(context).messages - before, 5000U);
    EXPECT_EQ(components, std::vector<uint64_t>(components.size(), 0));
}

TEST(Algorithms, RefuseAnUnknownRootAndBadWeights) {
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

TEST(Algorithms, SearchesResumeFromACheckpoint) {
    const Context context(2);
    const Folder folder(context);
    const Edges edges = shuffled_mesh_edges(25);
    const std::vector<double> weights = small_weights(edges.size());
    const Graph first = make_graph(context, edges, true, weights),
                second = make_graph(context, edges, true, weights, {0, barge_partition_hash});
    for (const bool counts_edges : {true, false}) {
        int left = 9;
        const barge_checkpoint_options stopping = {1e9, [](void *user) { return --*static_cast<int *>(user) == 0; },
                                                   &left};
        barge_path_options root = {0};
        ASSERT_OK(barge_checkpoint_open(context, (folder.path + "/saved").c_str(), &stopping, &root.checkpoint));
        std::vector<double> distances(625);
        std::vector<uint32_t> depths(625);
        EXPECT_EQ(counts_edges ? barge_bfs(first.get(), &root, depths.data(), nullptr)
                               : barge_sssp(first.get(), &root, distances.data(), nullptr),
                  BARGE_ERROR_INTERRUPTED);
        barge_checkpoint_close(root.checkpoint, false);
        ASSERT_OK(barge_checkpoint_open(context, (folder.path + "/saved").c_str(), nullptr, &root.checkpoint));
        EXPECT_TRUE((counts_edges ? depths_from(second, root) : distances_from(second, root)) ==
                    Reference(edges, weights, true).distances(0, counts_edges));
        EXPECT_EQ(barge_checkpoint_resumed_steps(root.checkpoint), 9U);
        barge_checkpoint_close(root.checkpoint, true);
    }
}

} // namespace
