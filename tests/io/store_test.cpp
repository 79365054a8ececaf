#include "support/fingerprint.h"

#include <barge/barge.h>

namespace {

class Store : public testing::Test {
  protected:
    std::string store(barge_graph *graph, const barge_store_options &options = {}) const {
        std::string path = folder.path + "/stored";
        barge_output *output = nullptr;
        EXPECT_OK(barge_output_open(context, path.c_str(), nullptr, 0, &output));
        EXPECT_OK(barge_graph_store(output, graph, &options));
        EXPECT_OK(barge_output_commit(output));
        barge_output_destroy(output);
        return path;
    }

    std::string table_of_degrees(barge_graph *graph) const {
        const std::string path = folder.path + "/table";
        const std::vector<uint64_t> degrees(barge_graph_out_degrees(graph),
                                            barge_graph_out_degrees(graph) + barge_graph_slots(graph));
        barge_output *output = nullptr;
        EXPECT_OK(barge_output_open(context, path.c_str(), nullptr, 0, &output));
        EXPECT_OK(barge_integers_write(output, graph, degrees.data(), nullptr, nullptr));
        EXPECT_OK(barge_output_commit(output));
        barge_output_destroy(output);
        return read_file(path);
    }

    const Context context;
    const Folder folder{context};
    const std::string version_1 = SOURCE "/tests/io/version-1.barge";
};

TEST_F(Store, KeepsEveryShapeOfGraph) {
    Edges scattered = with_ids(skewed_edges(300, 900, 2), UINT64_MAX / 299);
    scattered.push_back({UINT64_MAX, 0});
    for (const Edges &edges :
         {Edges{{3, 3}}, skewed_edges(30000, 90000, 1), scattered, star_edges(70000, false), path_edges(20000)}) {
        const std::vector<double> weights = small_weights(edges.size());
        const Graph graph = make_graph(context, edges, false, weights);
        for (const bool wide : {false, true}) {
            const Graph loaded = read_graph(context, store(graph.get(), {false, wide}));
            ASSERT_TRUE(loaded) << context.message();
            EXPECT_TRUE(HasArcs(loaded.get(), edges, weights)) << edges.size();
            uint64_t found = 0;
            EXPECT_OK(
                barge_graph_lookup(loaded.get(), barge_graph_ids(loaded.get()), 8, &edges.back().source, 1, &found));
            EXPECT_EQ(found, edges.back().source);
        }
    }
}

TEST_F(Store, TakesAnyPartitionAndAnyEdit) {
    const Edges edges = skewed_edges(500, 3000, 3);
    const std::string path = store(make_graph(context, edges, false, {}, {0, barge_partition_hash}).get());
    EXPECT_TRUE(HasArcs(read_graph(context, path).get(), edges));
    barge_read_options options{};
    options.reverse = true;
    options.arrangement.partitioner = barge_partition_hash;
    Edges reversed;
    for (const barge_edge &edge : edges) reversed.push_back({edge.target, edge.source});
    EXPECT_TRUE(HasArcs(read_graph(context, path, options).get(), reversed));
    options.direction = BARGE_UNDIRECTED;
    const Graph undirected = read_graph(context, path, options);
    const Graph again = read_graph(context, store(undirected.get()));
    EXPECT_TRUE(HasArcs(again.get(), both_ways(edges)));
    EXPECT_EQ(barge_graph_summarize(again.get()).edges, edges.size());
    options.direction = BARGE_DIRECTED;
    EXPECT_FALSE(read_graph(context, path, options));
    EXPECT_TRUE(Contains(context.message(), "cannot take --directed"));
}

// The file must never be made again: it stands for those that users have.
TEST_F(Store, AVersionOneFileOpensWhole) {
    const Graph graph = read_graph(context, version_1);
    ASSERT_TRUE(graph) << context.message();
    EXPECT_TRUE(HasArcs(graph.get(), {{0, 1}, {0, 1}, {1, 2}, {2, 0}, {2, 2}, {3, 0}}, {2, 3, 1, 4, 5, 6}));
    EXPECT_EQ(table_of_degrees(graph.get()), "vertex\tscore\nAda\t2\nc\t2\nb\t1\n\xc3\x89ire\t1\n");
    EXPECT_EQ(table_of_degrees(read_graph(context, store(graph.get())).get()), table_of_degrees(graph.get()));
}

TEST_F(Store, AnyDamageIsRefused) {
    const std::string whole = read_file(version_1);
    for (size_t at = 0; at<whole.size(); at += context.ranks> 1 ? 7 : 1) {
        std::string changed = whole;
        changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
        for (const std::string &bytes : {changed, whole.substr(0, at)}) {
            EXPECT_FALSE(read_graph(context, folder.write("g.barge", bytes))) << at;
            EXPECT_TRUE(Contains(context.message(), "g.barge: ")) << at;
        }
    }
    EXPECT_FALSE(read_graph(context, folder.write("g", whole + "\n")));
    EXPECT_FALSE(read_graph(context, folder.write("g", std::string(whole).replace(8, 1, "\2"))));
    EXPECT_TRUE(Contains(context.message(), "version 2, which is newer"));
}

TEST(Rows, ASmallShareOfManyVerticesNeedsNoTableOfThemAll) {
    const Context context;
    const uint64_t count = context.rank == 0 ? 1 : 9000,
                   first = context.rank == 0 ? 0 : 9000 * static_cast<uint64_t>(context.rank - 1) + 1;
    const uint64_t all = 9000 * static_cast<uint64_t>(context.ranks - 1) + 1;
    std::vector<uint64_t> ids(count), starts(count + 1);
    for (uint64_t i = 0; i < count; i++) ids[i] = first + i, starts[i + 1] = i + 1;
    uint64_t ring[] = {first, all};
    barge_rows rows = {count, ids.data(), starts.data()};
    rows.user = ring;
    rows.read_arcs = [](uint64_t from, size_t length, uint64_t *targets, double *, bool, void *user) {
        for (size_t i = 0; i < length; i++)
            targets[i] = (static_cast<uint64_t *>(user)[0] + from + i + 1) % static_cast<uint64_t *>(user)[1];
    };
    barge_graph *graph = nullptr;
    ASSERT_OK(barge_graph_from_rows(context, &rows, {}, &graph));
    EXPECT_TRUE(HasArcs(graph, path_edges(all, true)));
    barge_graph_destroy(graph);
    starts[0] = 1;
    EXPECT_EQ(barge_graph_from_rows(context, &rows, {}, &graph), BARGE_ERROR_ARGUMENT);
}

} // namespace
