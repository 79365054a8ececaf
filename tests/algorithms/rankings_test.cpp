// Strong components, core numbers and harmonic centrality against their definitions.
#include "reference.h"

#include "strong/strong.h"

#include <numeric>

namespace {

// The vertices are the ends of the edges. Those that have only a loop are lone.
struct Definitions {
    Definitions(const Edges &edges, bool undirected) {
        for (const barge_edge &edge : edges) index[edge.source], index[edge.target];
        for (auto &[id, place] : index) place = ids.size(), ids.push_back(id);
        out.resize(ids.size());
        for (const barge_edge &edge : undirected ? both_ways(edges) : edges)
            out[index[edge.source]].push_back(index[edge.target]);
        for (size_t root = 0; root < ids.size(); root++) distances.push_back(search(root));
    }

    std::vector<int> search(size_t root) const {
        std::vector<int> found(ids.size(), -1);
        std::vector<size_t> queue = {root};
        found[root] = 0;
        for (size_t next = 0; next < queue.size(); next++)
            for (const size_t target : out[queue[next]])
                if (found[target] < 0) found[target] = found[queue[next]] + 1, queue.push_back(target);
        return found;
    }

    ById<uint64_t> components() const {
        ById<uint64_t> found;
        for (size_t vertex = 0; vertex < ids.size(); vertex++) {
            size_t lowest = 0;
            while (distances[lowest][vertex] < 0 || distances[vertex][lowest] < 0) lowest++;
            found[ids[vertex]] = ids[lowest];
        }
        return found;
    }

    ById<double> harmonic() const {
        ById<double> found;
        for (size_t vertex = 0; vertex < ids.size(); vertex++) {
            double &sum = found[ids[vertex]];
            for (const auto &from : distances) sum += from[vertex] > 0 ? 1.0 / from[vertex] : 0;
        }
        return found;
    }

    // Removes a vertex with the fewest neighbours, again and again.
    ById<uint64_t> cores() const {
        std::vector<std::set<size_t>> around(ids.size());
        for (size_t source = 0; source < ids.size(); source++)
            for (const size_t target : out[source])
                if (target != source) around[source].insert(target), around[target].insert(source);
        std::vector<size_t> left(ids.size());
        std::iota(left.begin(), left.end(), 0);
        ById<uint64_t> found;
        for (size_t level = 0; !left.empty();) {
            const auto least = std::min_element(
                left.begin(), left.end(), [&](size_t a, size_t b) { return around[a].size() < around[b].size(); });
            found[ids[*least]] = level = std::max(level, around[*least].size());
            for (const size_t neighbor : around[*least]) around[neighbor].erase(*least);
            left.erase(least);
        }
        return found;
    }

    ById<size_t> index;
    std::vector<uint64_t> ids;
    std::vector<std::vector<size_t>> out;
    std::vector<std::vector<int>> distances;
};

// barge_mix is always inlined, which GCC cannot do through a pointer.
uint64_t scattered(uint64_t vertex) { return barge_mix(vertex); }

// Cycles of `size` vertices, each with an edge to the next. `id` names the vertices.
template <class Id> Edges chain_of_cycles(uint64_t count, uint64_t size, const Id &id) {
    Edges edges;
    for (uint64_t vertex = 0; vertex < count * size; vertex++) {
        edges.push_back({id(vertex), id(vertex / size * size + (vertex + 1) % size)});
        if (vertex % size == 0 && vertex > 0) edges.push_back({id(vertex - 1), id(vertex)});
    }
    return edges;
}

uint64_t in_order(uint64_t vertex) { return vertex; }

Edges with_lone_vertices(Edges edges) {
    for (const uint64_t id : {uint64_t{100000}, UINT64_MAX}) edges.push_back({id, id});
    return edges;
}

std::vector<Edges> small_graphs() {
    return {{{5, 5}},
            {{1, 2}, {2, 1}, {2, 1}},
            uniform_edges(6, 20, 1),
            with_lone_vertices(uniform_edges(300, 420, 2)),
            with_ids(skewed_edges(150, 900, 3), UINT64_MAX / 149),
            with_lone_vertices(power_law_edges(10, 3000, 4)),
            shuffled_mesh_edges(9),
            path_edges(70, true),
            chain_of_cycles(30, 3, scattered),
            star_edges(90, true)};
}

const barge_arrangement ways[] = {{}, {BARGE_OUT_ROWS, barge_partition_hash}};

ById<double> harmonic_of(const Graph &graph, const barge_harmonic_options &options = {},
                         barge_harmonic_report *report = nullptr) {
    return solve<double>(graph, [&](auto *to) { return barge_harmonic(graph.get(), &options, to, report); });
}

// The mean of the errors, and the root of their mean square, as fractions of the scores.
std::pair<double, double> relative_errors(const ById<double> &found, const ById<double> &exact) {
    double sum = 0, squares = 0;
    for (const auto &[id, score] : exact) {
        const double error = score > 0 ? found.at(id) / score - 1 : found.at(id);
        sum += error, squares += error * error;
    }
    const auto count = static_cast<double>(exact.size());
    return {sum / count, std::sqrt(squares / count)};
}

TEST(Rankings, AgreeWithTheirDefinitions) {
    const Context context(2);
    for (const Edges &edges : small_graphs()) {
        for (const bool undirected : {false, true}) {
            SCOPED_TRACE(std::to_string(edges.size()) + (undirected ? " undirected edges" : " edges"));
            const Definitions expected(edges, undirected);
            const Graph graph = make_graph(context, edges, undirected, {}, ways[(edges.size() + undirected) % 2]);
            EXPECT_EQ(solve<uint64_t>(graph, [&](auto *to) { return barge_scc(graph.get(), to); }),
                      expected.components());
            EXPECT_EQ(solve<uint64_t>(graph, [&](auto *to) { return barge_kcore(graph.get(), to); }), expected.cores());
            EXPECT_LT(relative_errors(harmonic_of(graph), expected.harmonic()).second, 1e-13);
        }
    }
}

TEST(Rankings, StrongComponentsAreTheSameByColouring) {
    const Context context(2);
    if (context.ranks == 1) GTEST_SKIP() << "one rank needs no colouring";
    for (const Edges &edges : small_graphs()) {
        const Graph graph = make_graph(context, edges, false, {}, ways[1]);
        const barge_scc_limits limits = {edges.size() % 20, edges.size() % 2 ? UINT64_MAX : 0};
        EXPECT_EQ(solve<uint64_t>(graph, [&](auto *to) { return barge_scc_within(graph.get(), limits, to); }),
                  Definitions(edges, false).components())
            << edges.size() << " edges";
    }
}

// The cycle is too long for any rank to see, so the graph seems acyclic.
TEST(Rankings, TrimmingStopsAtAHiddenCycle) {
    const Context context(2);
    const uint64_t before = 40, cycle = 5000, after = 40;
    Edges edges = path_edges(before + cycle + after);
    edges.push_back({before + cycle, before});
    ById<uint64_t> expected;
    for (uint64_t id = 0; id <= before + cycle + after; id++)
        expected[id] = id < before || id > before + cycle ? id : before;
    const Graph graph = make_graph(context, edges, false, {}, ways[1]);
    ASSERT_TRUE(barge_graph_summarize(graph.get()).seems_acyclic);
    EXPECT_TRUE(solve<uint64_t>(graph, [&](auto *to) { return barge_scc(graph.get(), to); }) == expected);
}

TEST(Rankings, LongChainsOfComponentsTakeFewRounds) {
    const Context context(2);
    const uint64_t count = 20000;
    for (const auto id : {in_order, scattered}) {
        const Graph graph = make_graph(context, chain_of_cycles(count, 2, id), false, {}, ways[id == scattered]);
        ById<uint64_t> expected;
        for (uint64_t vertex = 0; vertex < 2 * count; vertex++)
            expected[id(vertex)] = std::min(id(vertex), id(vertex ^ 1));
        const uint64_t before = barge_context_traffic(context).messages;
        const barge_scc_limits limits = {100, UINT64_MAX};
        EXPECT_TRUE(solve<uint64_t>(graph, [&](auto *to) { return barge_scc_within(graph.get(), limits, to); }) ==
                    expected);
        EXPECT_LT(barge_context_traffic(context).messages - before, count / 2);
    }
}

// In many small components the errors are independent, so their mean shows any bias.
TEST(Rankings, EstimatesHaveTheStatedErrorAndNoBias) {
    const Context context(2);
    const uint64_t count = 60;
    for (const uint64_t size : {3U, 40U}) {
        Edges edges;
        for (uint64_t part = 0; part < count; part++)
            for (const barge_edge &edge : with_ids(uniform_edges(size, 3 * size, part), 1, part * size))
                edges.push_back(edge);
        const Graph graph = make_graph(context, with_lone_vertices(edges));
        const ById<double> exact = harmonic_of(graph);
        for (const uint32_t registers : {32U, 1024U}) {
            barge_harmonic_report report;
            const ById<double> found = harmonic_of(graph, {BARGE_HARMONIC_AUTO, registers}, &report);
            const auto [mean, spread] = relative_errors(found, exact);
            EXPECT_NEAR(report.standard_error, 1.08 / std::sqrt(registers), 0.03 / std::sqrt(registers));
            EXPECT_GT(spread, 0);
            EXPECT_LT(spread, report.standard_error);
            EXPECT_LT(std::abs(mean), 2 * report.standard_error / std::sqrt(count));
            EXPECT_EQ(found.at(UINT64_MAX), 0);
        }
    }
}

TEST(Rankings, HarmonicResumesToTheSameBitsOnAnotherPartition) {
    const Context context(2);
    const Folder folder(context);
    const std::string path = folder.path + "/saved";
    const Edges edges = uniform_edges(1200, 9000, 5);
    const Graph first = make_graph(context, edges), second = make_graph(context, edges, false, {}, ways[1]);
    for (const auto method : {BARGE_HARMONIC_EXACT, BARGE_HARMONIC_ESTIMATE}) {
        barge_harmonic_options options = {method};
        const ById<double> expected = harmonic_of(second, options);
        const int stop = 12; // in the second pass
        int left = stop;
        const barge_checkpoint_options stopping = {1e9, [](void *user) { return --*static_cast<int *>(user) == 0; },
                                                   &left};
        ASSERT_OK(barge_checkpoint_open(context, path.c_str(), &stopping, &options.checkpoint));
        std::vector<double> scores(1200);
        EXPECT_EQ(barge_harmonic(first.get(), &options, scores.data(), nullptr), BARGE_ERROR_INTERRUPTED);
        barge_checkpoint_close(options.checkpoint, false);
        ASSERT_OK(barge_checkpoint_open(context, path.c_str(), nullptr, &options.checkpoint));
        EXPECT_TRUE(harmonic_of(second, options) == expected);
        EXPECT_EQ(barge_checkpoint_resumed_steps(options.checkpoint), static_cast<uint64_t>(stop));
        barge_checkpoint_close(options.checkpoint, true);
    }
}

TEST(Rankings, HyperBallRefusesWrongOptionsAndTooLittleMemory) {
    size_t limit = SIZE_MAX;
    const barge_context_options usual = on_test_device;
    on_test_device.may_allocate = [](size_t bytes, void *user) { return bytes <= *static_cast<size_t *>(user); };
    on_test_device.user = &limit;
    const Context context(1);
    on_test_device = usual;
    const Graph graph = make_graph(context, uniform_edges(2000, 9000, 6), false, {}, ways[1]);
    std::vector<double> scores(2000);
    const auto run = [&](const barge_harmonic_options &options, barge_harmonic_report *report = nullptr) {
        return barge_harmonic(graph.get(), &options, scores.data(), report);
    };
    for (const uint32_t registers : {8U, 100U, 1U << 17})
        EXPECT_EQ(run({BARGE_HARMONIC_ESTIMATE, registers}), BARGE_ERROR_ARGUMENT);
    EXPECT_EQ(run({BARGE_HARMONIC_EXACT, 64}), BARGE_ERROR_ARGUMENT);

    barge_harmonic_report report;
    ASSERT_OK(run({BARGE_HARMONIC_ESTIMATE, 64}, &report));
    if (context.is_last()) limit = report.register_bytes * 2 / 3;
    EXPECT_EQ(run({BARGE_HARMONIC_ESTIMATE, 64}, &report), BARGE_ERROR_MEMORY);
    EXPECT_TRUE(Contains(context.message(), "32 registers need less"));
    EXPECT_EQ(report.steps, 0U);
    EXPECT_OK(run({BARGE_HARMONIC_ESTIMATE, 32}));
}

} // namespace
