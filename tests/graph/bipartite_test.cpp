// Graphs whose sources and targets have ids of their own.
#include "ids/ids.h"
#include "support/graphs.h"
#include "support/outputs.h"

#include <barge/partition.h>
#include <barge/store.h>

#include <set>

namespace {

// Each vertex as "s:NAME" or "t:NAME" with its out-degree, and each arc as "s:NAME t:NAME", hashed.
uint64_t fingerprint(barge_graph *graph) {
    barge_context *context = barge_graph_context(graph);
    barge_adjacency out{};
    EXPECT_OK(barge_graph_adjacency(graph, &out));
    std::vector<uint64_t> ends;
    for (uint32_t slot = 0; slot < barge_graph_slots(graph); slot++) {
        const uint64_t id = barge_graph_ids(graph)[slot];
        ends.insert(ends.end(), {id, id});
        for (uint64_t edge = out.starts[slot]; edge < out.starts[slot + 1]; edge++)
            ends.insert(ends.end(), {id, barge_edge_target(&out, edge).id});
    }
    barge_text_list names{};
    EXPECT_OK(barge_graph_captions(graph, ends.data(), ends.size(), false, &names));
    const auto name = [&](size_t i) {
        return (barge_side_of(ends[i]) == BARGE_SOURCE_SIDE ? "s:" : "t:") +
               (names.items[i].size ? std::string(names.items[i].bytes, names.items[i].size)
                                    : std::to_string(ends[i] / 2));
    };
    uint64_t sum = 0;
    for (size_t i = 0; i < ends.size(); i += 2) sum += std::hash<std::string>()(name(i) + " " + name(i + 1));
    barge_text_list_release(&names);
    EXPECT_OK(barge_reduce(context, &sum, 1, BARGE_UINT64, BARGE_SUM));
    return sum;
}

struct Meant {
    std::set<std::string> vertices;
    uint64_t arcs = 0;

    void add(const std::string &source, const std::string &target) {
        vertices.insert({"s:" + source, "t:" + target});
        arcs += std::hash<std::string>()("s:" + source + " t:" + target) +
                std::hash<std::string>()("t:" + target + " s:" + source);
    }
    uint64_t fingerprint() const {
        uint64_t sum = arcs;
        for (const std::string &vertex : vertices)
            sum += std::hash<std::string>()(std::string(vertex).append(" ").append(vertex));
        return sum;
    }
};

enum Extra { NOTHING, A_NAME, A_HUGE_ID };

TEST(Bipartite, KeepsTheSidesApartThroughBuildingPartitioningAndStoring) {
    const Context context;
    const Folder folder(context);
    for (const Extra extra : {NOTHING, A_NAME, A_HUGE_ID}) {
        SCOPED_TRACE(extra);
        Edges edges = skewed_edges(60, 200, 1);
        if (extra == A_HUGE_ID) edges.push_back({3, UINT64_MAX});
        Meant meant;
        for (const barge_edge &edge : edges) meant.add(std::to_string(edge.source), std::to_string(edge.target));

        barge_graph_options options{};
        options.undirected = options.bipartite = options.drop_loops = true;
        barge_builder *builder = nullptr;
        ASSERT_OK(barge_builder_create(context, &options, &builder));
        for (auto i = static_cast<size_t>(context.rank); i < edges.size(); i += static_cast<size_t>(context.ranks))
            EXPECT_OK(barge_builder_add(builder, 0, &edges[i], nullptr, 1));
        const uint64_t alone = 700;
        EXPECT_OK(barge_builder_add_vertices(builder, 0, &alone, context.is_last()));
        meant.vertices.insert("s:700");
        if (extra == A_NAME) {
            const barge_text ends[] = {{"x", 1}, {"x", 1}, {"lone", 4}};
            EXPECT_OK(barge_builder_add_named(builder, 0, ends, nullptr, context.is_last()));
            EXPECT_OK(barge_builder_add_named_vertices(builder, 0, &ends[2], 1));
            meant.add("x", "x");
            meant.vertices.insert("s:lone");
        }
        barge_graph *built = nullptr;
        ASSERT_OK(barge_builder_finish(builder, &built));
        const Graph graph(built, barge_graph_destroy);
        EXPECT_EQ(barge_graph_summarize(built).named, extra != NOTHING);
        EXPECT_EQ(fingerprint(built), meant.fingerprint());
        ASSERT_OK(barge_graph_partition(built, barge_partition_hash, nullptr));
        EXPECT_EQ(fingerprint(built), meant.fingerprint());

        const Output output = open_output(context, folder.path + "/g.barge");
        ASSERT_OK(barge_graph_store(output.get(), built, nullptr));
        ASSERT_OK(barge_output_commit(output.get()));
        const Graph loaded = read_graph(context, folder.path + "/g.barge");
        ASSERT_TRUE(loaded && barge_graph_summarize(loaded.get()).bipartite) << context.message();
        EXPECT_EQ(fingerprint(loaded.get()), meant.fingerprint());

        const barge_text wanted[] = {{"0", 1}, {"700", 3}};
        barge_address sources[2], targets[2];
        ASSERT_OK(barge_graph_find(built, wanted, 2, sources));
        ASSERT_OK(barge_graph_find_on(built, BARGE_TARGET_SIDE, wanted, 2, targets));
        EXPECT_NE(sources[1].rank, BARGE_NOWHERE);
        EXPECT_EQ(targets[1].rank, BARGE_NOWHERE);
        for (const auto &[address, side] :
             {std::pair{sources[0], BARGE_SOURCE_SIDE}, {targets[0], BARGE_TARGET_SIDE}}) {
            ASSERT_NE(address.rank, BARGE_NOWHERE);
            if (address.rank != static_cast<uint32_t>(context.rank)) continue;
            EXPECT_EQ(barge_graph_ids(built)[address.slot], side == BARGE_TARGET_SIDE);
        }
    }
}

} // namespace
