// These run on real GPUs and on the simulator, as PageRank's tests do.
#include "programs.h"
#include "support/graphs.h"
#include "support/paths_program.h"
#include "support/world.h"
#include "sweep/sweep.h"

#include <barge/algorithms.h>
#include <barge/checkpoint_file.h>
#include <barge/detail/launch.h>
#include <barge/detail/tiles.h>
#include <barge/gpu_exchange.h>
#include <barge/pagerank.h>

#include <array>
#include <numeric>
#include <utility>

namespace {

// Some pairs have nothing for each other.
uint64_t count_between(int from, int to) { return static_cast<uint64_t>((from * 3 + to * 5 + 1) % 4 * 700); }

std::vector<uint32_t> items_between(int from, int to, uint32_t round) {
    std::vector<uint32_t> items(count_between(from, to));
    for (uint32_t i = 0; i < items.size(); i++) items[i] = static_cast<uint32_t>(from << 24 | to << 16) + i + round;
    return items;
}

std::vector<uint32_t> items_of(const Context &context, bool outgoing, uint32_t round) {
    std::vector<uint32_t> all;
    for (int rank = 0; rank < context.ranks; rank++)
        for (const uint32_t item : items_between(outgoing ? context.rank : rank, outgoing ? rank : context.rank, round))
            all.push_back(item);
    return all;
}

void expect_received(const Context &context, const void *received, uint32_t round) {
    const std::vector<uint32_t> expected = items_of(context, false, round);
    std::vector<uint32_t> found(expected.size());
    barge_gpu_download(context, found.data(), received, found.size() * sizeof(uint32_t));
    EXPECT_EQ(found, expected);
}

TEST(Gpu, ExchangesOnceAndByPlan) {
    const Context context;
    std::vector<uint64_t> counts, starts = {0}, received_counts(static_cast<size_t>(context.ranks));
    for (int rank = 0; rank < context.ranks; rank++)
        starts.push_back(starts.back() + counts.emplace_back(count_between(context.rank, rank)));
    void *stream = barge_gpu_stream(context), *send = barge_gpu_allocate(context, starts.back(), 4),
         *received = nullptr;
    barge_gpu_upload(context, send, items_of(context, true, 0).data(), starts.back() * 4);
    ASSERT_OK(barge_gpu_alltoallv(context, send, counts.data(), 4, &received, received_counts.data(), stream));
    expect_received(context, received, 0);
    EXPECT_EQ(received_counts.back(), count_between(context.ranks - 1, context.rank));

    barge_gpu_plan *plan = nullptr;
    ASSERT_OK(barge_gpu_plan_create(context, starts.data(), 4, &plan));
    for (uint32_t round = 1; round < 4; round++) {
        barge_gpu_upload(context, send, items_of(context, true, round).data(), starts.back() * 4);
        barge_gpu_plan_begin(plan, send, received, stream);
        EXPECT_OK(barge_gpu_plan_end(plan, stream));
        expect_received(context, received, round);
    }
    barge_gpu_plan_destroy(plan);
    barge_gpu_free(context, received);
    EXPECT_EQ(
        barge_gpu_alltoallv(context, send, context.is_last() ? nullptr : counts.data(), 4, &received, nullptr, stream),
        BARGE_ERROR_ARGUMENT);
    barge_gpu_free(context, send);
}

TEST(Gpu, LongCopiesArriveWhole) {
    const Context context;
    for (const size_t count : {size_t{300001}, size_t{5} << 20}) {
        std::vector<uint32_t> sent(count), found(count);
        std::iota(sent.begin(), sent.end(), 7);
        void *copy = barge_gpu_copy_of(context, sent.data(), count, sizeof(uint32_t));
        barge_gpu_download(context, found.data(), copy, count * sizeof(uint32_t));
        barge_gpu_free(context, copy);
        EXPECT_TRUE(found == sent);
    }
}

// Each vertex sends its id plus 1, times 1, 2, 3 and so on in the lanes; `expected` has the sums of the first lane.
void expect_sums(const Graph &graph, const barge_combiner *combiner, const std::map<uint64_t, uint32_t> &expected) {
    barge_context *context = barge_graph_context(graph.get());
    const size_t lanes = combiner->value_size / sizeof(uint32_t), count = barge_graph_slots(graph.get()) * lanes;
    std::vector<uint32_t> values(count), sums(count), found(count);
    for (size_t i = 0; i < count; i++) {
        const uint64_t id = barge_graph_ids(graph.get())[i / lanes];
        values[i] = static_cast<uint32_t>((id + 1) * (i % lanes + 1));
        sums[i] = static_cast<uint32_t>(expected.at(id) * (i % lanes + 1));
    }
    barge_sweeper *sweeper = nullptr;
    ASSERT_OK(barge_sweeper_create_on_gpu(graph.get(), combiner, &sweeper));
    void *sent = barge_gpu_copy_of(context, values.data(), count, sizeof(uint32_t));
    const void *combined = nullptr;
    EXPECT_OK(barge_gather_on_gpu(sweeper, sent, &combined));
    barge_gpu_download(context, found.data(), combined, count * sizeof(uint32_t));
    barge_gpu_free(context, sent);
    barge_sweeper_destroy(sweeper);
    EXPECT_TRUE(found == sums) << lanes << " lanes";
}

TEST(Gpu, EveryEdgeCountsOnceWhateverTheShape) {
    const Context context;
    const Edges graphs[] = {{{3, 3}},
                            star_edges(70000, true),
                            star_edges(70000, false),
                            path_edges(40000),
                            Edges(60000, {1, 2}),
                            skewed_edges(50000, 150000, 1),
                            with_ids(uniform_edges(3000, 90000, 2), 1000003),
                            power_law_edges(16, 100000, 3)};
    for (const Edges &edges : graphs) {
        const std::vector<double> weights = small_weights(edges.size());
        std::map<uint64_t, std::array<uint32_t, 3>> expected;
        std::map<uint64_t, uint32_t> sums;
        for (size_t i = 0; i < edges.size(); i++) {
            expected[edges[i].source];
            sums[edges[i].source];
            sums[edges[i].target] += static_cast<uint32_t>(edges[i].source + 1) * static_cast<uint32_t>(weights[i]);
            auto &[count, ids, weight] = expected[edges[i].target];
            count++, ids += static_cast<uint32_t>(edges[i].source), weight += static_cast<uint32_t>(weights[i]);
        }
        const Graph graph = make_graph(context, edges, false, weights);
        std::vector<std::array<uint32_t, 3>> found(barge_graph_slots(graph.get()));
        EXPECT_OK(take_census(graph.get(), reinterpret_cast<Census *>(found.data())));
        EXPECT_TRUE(by_id(graph.get(), found.data()) == expected) << edges.size() << " edges";
        expect_sums(graph, sums_in_one_lane, sums);
        expect_sums(graph, sums_in_eight_lanes, sums);
    }
}

struct Paths {
    barge_status status;
    barge_program_report report;
    std::string states;
};

Paths find_paths(const Graph &graph, bool as_cuda, uint64_t max_steps, barge_checkpoint *checkpoint = nullptr) {
    const PathQuestion question = {0, 0.5};
    const barge_program_options options = {&question, max_steps, BARGE_STEPS_AUTO, checkpoint, sizeof question};
    std::vector<paths_state> states(barge_graph_slots(graph.get()));
    barge_program_report report{};
    const barge_status status =
        (as_cuda ? run_paths_as_cuda : paths_run)(graph.get(), &options, states.data(), &report);
    return {status, report, {reinterpret_cast<const char *>(states.data()), states.size() * sizeof(paths_state)}};
}

void expect_alike(const Paths &found, const Paths &expected) {
    EXPECT_EQ(found.status, BARGE_OK);
    EXPECT_TRUE(found.report.on_gpu && !expected.report.on_gpu);
    EXPECT_TRUE(found.states == expected.states);
    EXPECT_EQ(found.report.steps, expected.report.steps);
    EXPECT_EQ(found.report.halted, expected.report.halted);
    EXPECT_EQ(found.report.aggregates.max[1], expected.report.aggregates.max[1]);
}

TEST(Gpu, AProgramGivesWhatItGivesOnTheCpu) {
    const Context context;
    for (const Edges &edges : {path_edges(41), both_ways(shuffled_mesh_edges(30)), uniform_edges(20000, 90000, 5)}) {
        const Graph graph = make_graph(context, edges, false, small_weights(edges.size()));
        for (const uint64_t max_steps : {0U, 14U})
            expect_alike(find_paths(graph, true, max_steps), find_paths(graph, false, max_steps));
    }
}

TEST(Gpu, AProgramResumesFromItsCheckpoint) {
    const Context context;
    const Folder folder(context);
    const Graph graph = make_graph(context, both_ways(shuffled_mesh_edges(12)));
    const barge_checkpoint_options stop_at_once = {0, [](void *) { return true; }, nullptr};
    Paths found{BARGE_ERROR_INTERRUPTED};
    int runs = 0;
    for (; found.status == BARGE_ERROR_INTERRUPTED && runs < 50; runs++) {
        barge_checkpoint *checkpoint = nullptr;
        ASSERT_OK(barge_checkpoint_open(context, (folder.path + "/saved").c_str(), &stop_at_once, &checkpoint));
        found = find_paths(graph, true, 0, checkpoint);
        barge_checkpoint_close(checkpoint, false);
    }
    EXPECT_GT(runs, 5);
    expect_alike(found, find_paths(graph, false, 0));
}

// The first graph takes the exact method two passes.
TEST(Gpu, HarmonicCentralityHasTheCpusBits) {
    const Context context;
    const barge_context_options usual = std::exchange(on_test_device, {});
    const Context on_cpu;
    on_test_device = usual;
    const barge_harmonic_options methods[] = {
        {BARGE_HARMONIC_EXACT}, {BARGE_HARMONIC_ESTIMATE, 32}, {BARGE_HARMONIC_ESTIMATE, 128}};
    for (const Edges &edges : {skewed_edges(700, 5000, 7), Edges{{4, 4}, {4, 2}}}) {
        const Graph graphs[] = {make_graph(context, edges), make_graph(on_cpu, edges)};
        for (const barge_harmonic_options &options : methods) {
            std::map<uint64_t, double> found[2];
            for (size_t i = 0; i < 2; i++) {
                std::vector<double> scores(barge_graph_slots(graphs[i].get()));
                ASSERT_OK(barge_harmonic(graphs[i].get(), &options, scores.data(), nullptr));
                found[i] = by_id(graphs[i].get(), scores.data());
            }
            EXPECT_TRUE(found[0] == found[1]) << options.registers << " registers";
        }
    }
    EXPECT_GT(barge_gpu_describe(context).peak_bytes, 0U);
}

TEST(Gpu, ParametersNeedTheirSize) {
    const Context context;
    const Graph graph = make_graph(context, path_edges(20));
    const PathQuestion question = {0, 0};
    std::vector<paths_state> states(barge_graph_slots(graph.get()));
    const barge_program_options options = {&question};
    EXPECT_EQ(run_paths_as_cuda(graph.get(), &options, states.data(), nullptr), BARGE_ERROR_ARGUMENT);
    EXPECT_EQ(context.message(), "paths_run: a GPU needs the size of the parameters");
}

// A partitioner runs between the CSR and the layout. This one moves nothing.
barge_status note_device_memory(barge_graph *graph, barge_assignment *assignment) {
    EXPECT_GE(barge_gpu_describe(barge_graph_context(graph)).peak_bytes, 4 * barge_graph_own_arcs(graph));
    std::fill_n(assignment->owners, barge_graph_slots(graph), barge_rank(barge_graph_context(graph)));
    return BARGE_OK;
}

// The hubs put each bin's edges in several runs of the CSR.
TEST(Gpu, TheBuildSendsTheEdgesAhead) {
    const Context context(3);
    ASSERT_NE(barge_gpu_stream(context), nullptr) << "this waits for CUDA to start";
    const Edges edges = power_law_edges(17, 150000, 3);
    const Graph graph = make_graph(context, edges, false, {}, {0, note_device_memory});
    const Graph plain = make_graph(context, edges, false, {}, {BARGE_OUT_ROWS});
    barge_pagerank_options two_steps{};
    two_steps.fixed_steps = true;
    two_steps.iterations = 2;
    std::vector<double> found(barge_graph_slots(graph.get())), expected(barge_graph_slots(plain.get()));
    ASSERT_OK(barge_pagerank(graph.get(), &two_steps, found.data(), nullptr));
    ASSERT_OK(barge_pagerank(plain.get(), &two_steps, expected.data(), nullptr));
    EXPECT_TRUE(by_id(graph.get(), found.data()) == by_id(plain.get(), expected.data()));
}

TEST(Gpu, PageRankStaysWithinItsMemory) {
    const Context context;
    if (context.ranks > 1) GTEST_SKIP() << "one rank is enough";
    const Graph graph = make_graph(context, uniform_edges(40000, 640000, 6));
    std::vector<double> scores(barge_graph_slots(graph.get()));
    ASSERT_OK(barge_pagerank(graph.get(), nullptr, scores.data(), nullptr));
    EXPECT_LE(barge_gpu_describe(context).peak_bytes, 20U * 640000 + 96U * 40000);
    EXPECT_GT(barge_gpu_describe(context).peak_bytes, 12U * 640000);
}

TEST(Gpu, TooMuchMemoryFailsAllAndSaysHowMuch) {
    const Context context;
    EXPECT_EQ(context.is_last() ? barge_gpu_allocate(context, size_t{1} << 40, 1) : nullptr, nullptr);
    EXPECT_EQ(barge_agree(context, "a test"), BARGE_ERROR_MEMORY);
    EXPECT_TRUE(Contains(context.message(), "needs at least 1048576 MiB"));
    EXPECT_TRUE(barge_gpu_wait(context));
}

} // namespace
