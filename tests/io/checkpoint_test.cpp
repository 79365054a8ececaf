#include "stored/stored.h"
#include "support/graphs.h"
#include "support/outputs.h"
#include "support/paths_program.h"
#include "write/write.h"

#include <barge/barge.h>

#include <functional>

namespace {

class Checkpoint : public testing::Test {
  protected:
    // Runs `job`, which the last rank tells to stop after so many steps.
    barge_status run(int steps, const std::function<barge_status(barge_checkpoint *)> &job) {
        int left = context.is_last() ? steps : -1;
        const barge_checkpoint_options options = {1e9, [](void *user) { return --*static_cast<int *>(user) == 0; },
                                                  &left};
        barge_checkpoint *checkpoint = nullptr;
        barge_status status = barge_checkpoint_open(context, path.c_str(), &options, &checkpoint);
        if (status == BARGE_OK) status = job(checkpoint);
        resumed = barge_checkpoint_resumed_steps(checkpoint);
        barge_checkpoint_close(checkpoint, status == BARGE_OK);
        return status;
    }

    barge_status rank(const Graph &graph, barge_pagerank_options options, int steps) {
        return run(steps, [&](barge_checkpoint *checkpoint) {
            std::vector<double> own(barge_graph_slots(graph.get()));
            options.checkpoint = checkpoint;
            const barge_status status = barge_pagerank(graph.get(), &options, own.data(), nullptr);
            if (status == BARGE_OK) scores = by_id(graph.get(), own.data());
            return status;
        });
    }

    const Context context;
    const Folder folder{context};
    const std::string path = folder.path + "/saved";
    const Edges edges = shuffled_mesh_edges(20);
    const std::vector<double> weights = small_weights(edges.size());
    const Graph graphs[2] = {make_graph(context, edges, false, weights),
                             make_graph(context, edges, false, weights, {0, barge_partition_hash})};
    std::map<uint64_t, double> scores;
    uint64_t resumed = 0;
};

TEST_F(Checkpoint, PageRankGoesOnUnderAnotherPartition) {
    const uint64_t at_once = barge_has_gpu(context) ? BARGE_RECENT_PASSES : 1;
    barge_pagerank_options fixed{};
    fixed.fixed_steps = true;
    fixed.iterations = 16 * at_once;
    barge_pagerank_options strict{};
    strict.tolerance = 1e-13; // so that there are steps enough for several stops
    for (const barge_pagerank_options &options : {strict, fixed}) {
        ASSERT_OK(rank(graphs[0], options, -1));
        auto expected = scores;
        uint64_t stops = 0;
        while (rank(graphs[stops % 2], options, 5) == BARGE_ERROR_INTERRUPTED) stops++;
        EXPECT_GE(stops, 3U);
        EXPECT_GE(resumed, 5 * stops) << context.message();
        EXPECT_LE(resumed, 5 * stops * at_once);
        double error = 0;
        for (const auto &[id, score] : scores) error += std::abs(score - expected[id]);
        EXPECT_LT(error, options.fixed_steps ? 1e-14 : 2e-10);
    }
}

TEST_F(Checkpoint, SavingChangesNoBit) {
    ASSERT_OK(rank(graphs[0], {}, -1));
    barge_pagerank_options options{};
    const barge_checkpoint_options always = {1e-12};
    ASSERT_OK(barge_checkpoint_open(context, path.c_str(), &always, &options.checkpoint));
    std::vector<double> own(barge_graph_slots(graphs[0].get()));
    EXPECT_OK(barge_pagerank(graphs[0].get(), &options, own.data(), nullptr));
    barge_checkpoint_close(options.checkpoint, true);
    EXPECT_EQ(by_id(graphs[0].get(), own.data()), scores);
}

TEST_F(Checkpoint, AVertexProgramGoesOnInEitherKindOfStep) {
    PathQuestion question = {0, 0.5};
    std::map<uint64_t, double> distances;
    barge_program_report report{};
    const auto search = [&](size_t turn, int steps) {
        return run(steps, [&](barge_checkpoint *checkpoint) {
            barge_graph *graph = graphs[turn % 2].get();
            const barge_program_options options = {&question, 0, turn % 3 ? BARGE_STEPS_SPARSE : BARGE_STEPS_DENSE,
                                                   checkpoint, sizeof question};
            std::vector<paths_state> states(barge_graph_slots(graph));
            const barge_status status = paths_run(graph, &options, states.data(), &report);
            if (status != BARGE_OK) return status;
            for (const auto &[id, state] : by_id(graph, states.data())) distances[id] = state.distance;
            return status;
        });
    };
    ASSERT_OK(search(0, -1));
    const auto expected = std::exchange(distances, {});
    const uint64_t steps = report.steps;
    ASSERT_EQ(search(0, 7), BARGE_ERROR_INTERRUPTED);
    question.toll = 1;
    EXPECT_EQ(search(1, 7), BARGE_ERROR_INPUT);
    question.toll = 0.5;
    for (size_t turn = 1; search(turn, 7) == BARGE_ERROR_INTERRUPTED; turn++) EXPECT_EQ(resumed, 7 * turn);
    EXPECT_EQ(distances, expected);
    EXPECT_EQ(report.steps, steps);
}

TEST_F(Checkpoint, AnyOtherFileIsRefusedAndKept) {
    ASSERT_EQ(rank(graphs[0], {}, 3), BARGE_ERROR_INTERRUPTED);
    const std::string saved = read_file(path);
    const auto expect_refusal = [&](const Graph &graph, double damping, const std::string &bytes, const char *reason) {
        folder.write("saved", bytes);
        EXPECT_EQ(rank(graph, {damping}, -1), BARGE_ERROR_INPUT) << reason;
        EXPECT_TRUE(Contains(context.message(), reason));
        EXPECT_TRUE(read_file(path) == bytes);
    };
    std::vector<double> other_weights = weights;
    other_weights[5]++;
    expect_refusal(make_graph(context, edges, false, other_weights), 0, saved, "another graph");
    expect_refusal(graphs[0], 0.5, saved, "other options");
    expect_refusal(graphs[0], 0, "my notes\n", "not a checkpoint");
    expect_refusal(graphs[0], 0, saved.substr(0, saved.size() - 16), "damaged");
    for (const size_t from_end : {3U, 12U}) {
        std::string changed = saved;
        changed[changed.size() - from_end] ^= 4;
        expect_refusal(graphs[0], 0, changed, "damaged");
    }
}

// A computation whose whole state is its head.
class SmallJob {
  public:
    SmallJob(const Graph &graph, const std::string &path, uint64_t question, size_t head_bytes = 8)
        : head(head_bytes, '?') {
        barge_context *context = barge_graph_context(graph.get());
        snapshot.graph = graph.get();
        snapshot.question = question;
        snapshot.head = head.data();
        snapshot.head_bytes = head_bytes;
        opening = barge_checkpoint_open(context, path.c_str(), nullptr, &checkpoint);
        if (opening == BARGE_OK) opening = checkpoint->resume(checkpoint, &snapshot);
    }
    ~SmallJob() { barge_checkpoint_close(checkpoint, is_done); }
    SmallJob(const SmallJob &) = delete;
    SmallJob &operator=(const SmallJob &) = delete;

    barge_status save() {
        snapshot.steps++;
        return checkpoint->save(checkpoint, &snapshot);
    }

    std::string head;
    barge_snapshot snapshot{};
    barge_checkpoint *checkpoint = nullptr;
    barge_status opening;
    bool is_done = false;
};

TEST_F(Checkpoint, AHeadMayHaveAnySize) {
    for (const size_t bytes : {256U, 257U, 300001U}) {
        folder.write("saved", "");
        SmallJob job(graphs[0], path, 1, bytes);
        for (size_t i = 0; i < bytes; i++) job.head[i] = static_cast<char>(barge_mix(i));
        ASSERT_OK(job.save());
        std::string saved = read_file(path);
        EXPECT_EQ(saved[8], bytes <= 256 ? 1 : 2) << "the version";
        EXPECT_TRUE(SmallJob(graphs[1], path, 1, bytes).head == job.head);
        EXPECT_EQ(SmallJob(graphs[1], path, 1, bytes + 1).opening, BARGE_ERROR_INPUT);
        EXPECT_TRUE(Contains(context.message(), "other options"));
        saved.back() ^= 1;
        EXPECT_EQ(SmallJob(graphs[1], folder.write("saved", saved), 1, bytes).opening, BARGE_ERROR_INPUT);
        EXPECT_TRUE(Contains(context.message(), "damaged"));
    }
}

TEST_F(Checkpoint, TwinsShareAFileButNeverATemporaryName) {
    SmallJob first(graphs[0], path, 1), twin(graphs[0], path, 1);
    std::set<std::string> names;
    for (SmallJob *job : {&first, &twin, &first, &twin}) {
        EXPECT_TRUE(names.insert(barge_checkpoint_temporary_path(job->checkpoint)).second);
        EXPECT_OK(job->save());
    }
    EXPECT_EQ(SmallJob(graphs[0], path, 1).snapshot.steps, 2U);
}

TEST_F(Checkpoint, AnotherComputationsIsNeitherReplacedNorRemoved) {
    SmallJob first(graphs[0], path, 1);
    {
        SmallJob second(graphs[0], path, 2);
        EXPECT_OK(first.save());
        EXPECT_EQ(second.save(), BARGE_ERROR_INPUT);
        EXPECT_TRUE(Contains(context.message(), "name another checkpoint"));
        second.is_done = true;
    }
    EXPECT_EQ(SmallJob(graphs[0], path, 1).snapshot.steps, 1U);
}

TEST_F(Checkpoint, OnlyTheTemporaryFilesOfDeadJobsAreRemoved) {
    const auto name_of = [&](const std::string &whole) { return whole.substr(folder.path.size() + 1); };
    const Output living = open_output(context, path);
    barge_output_make_recurring(living.get(), "a checkpoint");
    EXPECT_OK(barge_output_print(living.get(), "half a save"));
    const std::string dead = name_of(barge_checkpoint_temporary_path(SmallJob(graphs[0], path, 1).checkpoint));
    folder.write(dead, "half a save");
    const SmallJob next(graphs[0], path, 1);
    if (context.rank != 0) return;
    EXPECT_EQ(list_folder(folder.path), std::set<std::string>{name_of(barge_output_temporary_path(living.get()))});
}

} // namespace
