// Cancels work at each of its allocations in turn. It must stop on all ranks, and leave the graph as good as new.
#include "support/graphs.h"
#include "support/world.h"

#include <barge/barge.h>

#include <atomic>
#include <functional>
#include <thread>
#include <unistd.h>

namespace {

struct Trigger {
    std::atomic<long> allocations_left{-1};
    barge_context *context = nullptr;
};

bool cancel_when_due(size_t, void *user) {
    auto *trigger = static_cast<Trigger *>(user);
    if (trigger->allocations_left-- == 0) barge_cancel(trigger->context);
    return true;
}

// Fills at most 8 bytes for each slot.
using Algorithm = std::function<barge_status(barge_graph *, void *)>;

void cancel_at_each_allocation(unsigned layouts, const Algorithm &algorithm) {
    Trigger trigger;
    barge_context_options options{};
    options.threads = 2;
    options.may_allocate = cancel_when_due;
    options.user = &trigger;
    ASSERT_EQ(barge_context_create(world, &options, &trigger.context, nullptr), BARGE_OK);
    barge_context *context = trigger.context;
    const Edges edges = uniform_edges(30, 40, static_cast<uint64_t>(barge_rank(context)));
    const std::vector<double> weights(edges.size(), 0.5);
    barge_graph_options shape{};
    shape.weighted = true;
    shape.arrangement.layouts = layouts;

    std::map<uint64_t, uint64_t> expected;
    for (long allocation = -1, is_reached = true; is_reached; allocation++) {
        barge_graph *made = nullptr;
        ASSERT_OK(barge_graph_create(context, edges.data(), weights.data(), edges.size(), &shape, &made));
        const Graph graph(made, barge_graph_destroy);
        std::vector<uint64_t> values(barge_graph_slots(made) + 1);
        if (allocation >= 0) {
            if (barge_rank(context) == 0) trigger.allocations_left = allocation;
            barge_status status = algorithm(made, values.data());
            if (status == BARGE_OK) status = barge_agree(context, "a late cancel");
            is_reached = trigger.allocations_left.exchange(-1) < 0;
            ASSERT_OK(barge_broadcast(context, 0, &is_reached, sizeof is_reached));
            ASSERT_EQ(status, is_reached ? BARGE_ERROR_INTERRUPTED : BARGE_OK) << "allocation " << allocation;
        }
        values.assign(values.size(), 0);
        ASSERT_OK(algorithm(made, values.data()));
        if (allocation < 0) expected = by_id(made, values.data());
        ASSERT_EQ(by_id(made, values.data()), expected) << "allocation " << allocation;
    }
    barge_context_destroy(context);
}

barge_path_options from_a_vertex() {
    barge_path_options options{};
    options.root = uniform_edges(30, 40, 0)[0].source;
    return options;
}

TEST(Cancel, LeavesTheGraphUsable) {
    if (Context().ranks > 2) GTEST_SKIP() << "more ranks play no new part here";
    const barge_path_options path = from_a_vertex();
    const Algorithm algorithms[] = {
        [](barge_graph *graph, void *out) {
            return barge_pagerank(graph, nullptr, static_cast<double *>(out), nullptr);
        },
        [&](barge_graph *graph, void *out) { return barge_bfs(graph, &path, static_cast<uint32_t *>(out), nullptr); },
        [&](barge_graph *graph, void *out) { return barge_sssp(graph, &path, static_cast<double *>(out), nullptr); },
        [](barge_graph *graph, void *out) { return barge_wcc(graph, static_cast<uint64_t *>(out)); },
        [](barge_graph *graph, void *out) { return barge_cdlp(graph, 3, static_cast<uint64_t *>(out)); },
        [](barge_graph *graph, void *out) { return barge_lcc(graph, static_cast<double *>(out)); }};
    // Each algorithm then has to make some layout from the other.
    for (const unsigned layouts : {BARGE_TILES, BARGE_OUT_ROWS})
        for (const Algorithm &algorithm : algorithms) cancel_at_each_allocation(layouts, algorithm);
}

TEST(Cancel, StopsEndlessWorkFromAnotherThread) {
    const Context context;
    const Graph graph = make_graph(context, {{0, 1}, {1, 2}, {2, 0}, {0, 2}});
    barge_pagerank_options endless{};
    endless.fixed_steps = true;
    endless.iterations = UINT64_MAX;
    std::vector<double> scores(3);
    std::thread canceller([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
        if (context.is_last()) barge_cancel(context);
    });
    EXPECT_EQ(barge_pagerank(graph.get(), &endless, scores.data(), nullptr), BARGE_ERROR_INTERRUPTED);
    canceller.join();
    EXPECT_EQ(context.message(), "the work was cancelled on rank " + std::to_string(context.ranks - 1));
    EXPECT_OK(barge_pagerank(graph.get(), nullptr, scores.data(), nullptr));
}

TEST(Cancel, StopsTheWaitForASilentPipe) {
    const Context context;
    int ends[2];
    ASSERT_EQ(pipe(ends), 0);
    std::thread canceller([&] {
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
        if (context.rank == 0) barge_cancel(context);
    });
    EXPECT_FALSE(read_graph(context, "/dev/fd/" + std::to_string(ends[0])));
    canceller.join();
    EXPECT_EQ(context.message(), "the work was cancelled on rank 0");
    close(ends[0]);
    close(ends[1]);
}

} // namespace
