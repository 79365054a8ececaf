// Files that Barge 0.1.0 wrote. They stand for those that users have, so they must never be made again.
#include "support/fingerprint.h"
#include "support/paths_program.h"

#include <barge/barge.h>

#include <functional>

namespace {

class SavedByFirstRelease : public testing::Test {
  protected:
    void SetUp() override { ASSERT_TRUE(graph) << context.message(); }

    // Every checkpoint was saved after 5 steps. The job runs on a copy, since it replaces the file.
    template <class Value, class Job> std::map<uint64_t, Value> resumed(const std::string &name, const Job &job) {
        const std::string path = folder.write(name, read_file(files + name + ".checkpoint"));
        barge_checkpoint *checkpoint = nullptr;
        EXPECT_OK(barge_checkpoint_open(context, path.c_str(), nullptr, &checkpoint));
        auto values = solved<Value>(job, checkpoint);
        EXPECT_EQ(barge_checkpoint_resumed_steps(checkpoint), 5U) << name;
        barge_checkpoint_close(checkpoint, true);
        return values;
    }

    template <class Value, class Job>
    std::map<uint64_t, Value> solved(const Job &job, barge_checkpoint *checkpoint = nullptr) {
        std::vector<Value> values(barge_graph_slots(graph.get()));
        EXPECT_OK(job(checkpoint, values.data()));
        return by_id(graph.get(), values.data());
    }

    const Context context;
    const Folder folder{context};
    const std::string files = SOURCE "/tests/io/saved-by-0.1.0/";
    const Graph graph = read_graph(context, files + "mesh.barge");
};

TEST_F(SavedByFirstRelease, AStoredGraphHasEveryEdgeAndWeight) {
    Edges edges;
    std::vector<double> weights;
    const auto add = [&](uint64_t source, uint64_t target, uint64_t weight) {
        edges.push_back({source, target});
        weights.push_back(static_cast<double>(weight));
    };
    for (uint64_t id = 0; id < 49; id++) {
        const uint64_t row = id / 7, column = id % 7;
        if (column < 6) add(id, id + 1, 1 + id % 5);
        if (row < 6) add(id, id + 7, 1 + id % 3);
        if (column > 0 && row < 6) add(id, id - 1, 2);
    }
    EXPECT_TRUE(HasArcs(graph.get(), edges, weights));
}

// With a fixed number of steps, the result shows that the saved scores were the start.
TEST_F(SavedByFirstRelease, PageRankGoesOn) {
    for (const bool is_fixed : {false, true}) {
        const auto job = [&](barge_checkpoint *checkpoint, double *scores) {
            barge_pagerank_options options{};
            options.fixed_steps = is_fixed;
            options.iterations = is_fixed ? 9 : 0;
            options.checkpoint = checkpoint;
            return barge_pagerank(graph.get(), &options, scores, nullptr);
        };
        const auto expected = solved<double>(job);
        double error = 0;
        for (const auto &[id, score] : resumed<double>(is_fixed ? "fixed-steps" : "pagerank", job))
            error += std::abs(score - expected.at(id));
        EXPECT_LT(error, is_fixed ? 1e-14 : 2e-10);
    }
}

TEST_F(SavedByFirstRelease, SearchesGoOn) {
    const auto bfs = [&](barge_checkpoint *checkpoint, uint32_t *depths) {
        const barge_path_options options = {0, checkpoint};
        return barge_bfs(graph.get(), &options, depths, nullptr);
    };
    for (const auto &[id, depth] : resumed<uint32_t>("bfs", bfs)) EXPECT_EQ(depth, id / 7 + id % 7);
    const auto sssp = [&](barge_checkpoint *checkpoint, double *distances) {
        const barge_path_options options = {0, checkpoint};
        return barge_sssp(graph.get(), &options, distances, nullptr);
    };
    EXPECT_EQ(resumed<double>("sssp", sssp), solved<double>(sssp));
}

// `improved_before` comes from the aggregates, so those must have been kept too.
TEST_F(SavedByFirstRelease, AVertexProgramGoesOn) {
    const PathQuestion question = {0, 0.5};
    barge_program_report report{};
    const auto job = [&](barge_checkpoint *checkpoint, paths_state *states) {
        barge_program_options options{};
        options.parameters = &question;
        options.parameter_bytes = sizeof question;
        options.checkpoint = checkpoint;
        return paths_run(graph.get(), &options, states, &report);
    };
    const auto expected = solved<paths_state>(job);
    const uint64_t steps = report.steps;
    for (const auto &[id, state] : resumed<paths_state>("program", job)) {
        EXPECT_EQ(state.distance, expected.at(id).distance) << id;
        EXPECT_EQ(state.improved_before, expected.at(id).improved_before) << id;
    }
    EXPECT_EQ(report.steps, steps);
}

} // namespace
