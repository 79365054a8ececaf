// Fails each allocation in turn, on each rank. Every rank must return the same error; the sanitizers find any leak.
#include "support/graphs.h"
#include "support/world.h"

#include <barge/pagerank.h>
#include <barge/read.h>
#include <barge/scores.h>

#include <atomic>
#include <climits>
#include <functional>

namespace {

using Job = std::function<barge_status(barge_context *)>;

// Returns whether the allocation was reached.
bool run_failing(const Context &observer, const Job &job, int victim, long allocation) {
    std::atomic<long> remaining{observer.rank == victim ? allocation : LONG_MAX};
    barge_context_options options{};
    options.threads = 2;
    options.user = &remaining;
    options.may_allocate = [](size_t, void *user) { return (*static_cast<std::atomic<long> *>(user))-- != 0; };
    barge_context *context = nullptr;
    barge_error error{};
    barge_status status = barge_context_create(world, &options, &context, &error);
    if (status == BARGE_OK) status = job(context);
    const std::string message = context ? barge_context_message(context) : error.message;
    barge_context_destroy(context);

    uint64_t reached = remaining < 0;
    EXPECT_EQ(barge_reduce(observer, &reached, 1, BARGE_UINT64, BARGE_MAX), BARGE_OK);
    EXPECT_EQ(status, reached ? BARGE_ERROR_MEMORY : BARGE_OK) << "allocation " << allocation << ": " << message;
    if (reached) {
        EXPECT_TRUE(Contains(message, "out of memory on rank " + std::to_string(victim)));
    }
    return reached;
}

void fail_each_allocation(const Context &observer, const Job &job) {
    for (int victim = 0; victim < observer.ranks; victim++) {
        long allocation = 0;
        while (run_failing(observer, job, victim, allocation)) allocation++;
        EXPECT_GT(allocation, 10);
    }
}

barge_status rank_file(barge_context *context, const std::string &input, const std::string &path) {
    const char *inputs[] = {input.c_str()};
    barge_output *output = nullptr;
    barge_graph *graph = nullptr;
    barge_pagerank_options options{};
    options.damping = 0.01;
    options.tolerance = 1e-14;
    barge_status status = barge_output_open(context, path.c_str(), inputs, 1, &output);
    if (status == BARGE_OK) status = barge_graph_read(context, inputs, 1, nullptr, &graph, nullptr);
    std::vector<double> scores(graph ? barge_graph_slots(graph) : 0);
    if (status == BARGE_OK) status = barge_pagerank(graph, &options, scores.data(), nullptr);
    if (status == BARGE_OK) status = barge_scores_write(output, graph, scores.data(), nullptr);
    if (status == BARGE_OK) status = barge_output_commit(output);
    barge_graph_destroy(graph);
    barge_output_destroy(output);
    return status;
}

TEST(Allocation, RankingAPlainFileOfDenseIds) {
    const Context observer;
    const Folder folder(observer);
    const std::string input = folder.write("g", as_text(uniform_edges(200, 3000, 1)));
    fail_each_allocation(observer, [&](barge_context *context) {
        const barge_status status = rank_file(context, input, folder.path + "/out");
        if (observer.rank == 0) {
            EXPECT_EQ(list_folder(folder.path).size(), status == BARGE_OK ? 2U : 1U);
            remove((folder.path + "/out").c_str());
        }
        return status;
    });
}

TEST(Allocation, RankingAStreamOfSparseIds) {
    if (!HAS_GZIP) GTEST_SKIP() << "built without gzip";
    const Context observer;
    const Folder folder(observer);
    const std::string input =
        folder.write("g", gzipped(as_text(with_ids(uniform_edges(20, 500, 2), 0x9e3779b97f4a7c15))));
    fail_each_allocation(observer, [&](barge_context *context) { return rank_file(context, input, "/dev/null"); });
}

} // namespace
