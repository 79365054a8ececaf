#include "support/graphs.h"
#include "support/paths_program.h"
#include "support/world.h"

static bool operator==(const paths_state &a, const paths_state &b) {
    return a.distance == b.distance && a.improved_before == b.improved_before && a.updates == b.updates;
}

namespace {

struct Outcome {
    std::map<uint64_t, paths_state> states;
    barge_program_report report;
};

// The definition of a step, written out serially.
Outcome run_serially(const Edges &edges, const std::vector<double> &weights, PathQuestion question,
                     uint64_t max_steps) {
    Outcome outcome{};
    std::multimap<uint64_t, size_t> out_edges;
    for (size_t i = 0; i < edges.size(); i++) {
        out_edges.emplace(edges[i].source, i);
        outcome.states[edges[i].source] = outcome.states[edges[i].target] = {INFINITY, 0, 0};
    }
    outcome.states[question.root].distance = 0;
    std::vector<uint64_t> active = {question.root};
    for (; !active.empty() && (max_steps == 0 || outcome.report.steps < max_steps); outcome.report.steps++) {
        std::map<uint64_t, double> arrived;
        for (const uint64_t id : active) {
            arrived.emplace(id, INFINITY);
            for (auto [edge, end] = out_edges.equal_range(id); edge != end; ++edge) {
                double &nearest = arrived.emplace(edges[edge->second].target, INFINITY).first->second;
                nearest = std::min(nearest, outcome.states[id].distance +
                                                (weights.empty() ? 1 : weights[edge->second]) + question.toll);
            }
        }
        const auto improved_before = static_cast<double>(active.size());
        barge_aggregates &aggregates = outcome.report.aggregates = {{}, {HUGE_VAL, HUGE_VAL}, {-HUGE_VAL, -HUGE_VAL}};
        active.clear();
        for (const auto &[id, nearest] : arrived) {
            paths_state &state = outcome.states[id];
            state.updates++;
            if (nearest >= state.distance) continue;
            state = {nearest, improved_before, state.updates};
            active.push_back(id);
            aggregates.min[1] = std::min(aggregates.min[1], nearest);
            aggregates.max[1] = std::max(aggregates.max[1], nearest);
        }
    }
    outcome.report.halted = active.empty();
    return outcome;
}

barge_program_report expect_as_serial(const Graph &graph, const Outcome &expected, PathQuestion question,
                                      barge_step_kind kind, uint64_t max_steps = 0) {
    barge_context *context = barge_graph_context(graph.get());
    std::vector<paths_state> states(barge_graph_slots(graph.get()));
    const barge_program_options options = {&question, max_steps, kind};
    barge_program_report report{};
    EXPECT_OK(paths_run(graph.get(), &options, states.data(), &report));
    EXPECT_TRUE(by_id(graph.get(), states.data()) == expected.states) << "kind " << kind;
    EXPECT_EQ(report.steps, expected.report.steps);
    EXPECT_EQ(report.halted, expected.report.halted);
    EXPECT_EQ(report.aggregates.min[1], expected.report.aggregates.min[1]);
    EXPECT_EQ(report.aggregates.max[1], expected.report.aggregates.max[1]);
    return report;
}

TEST(Program, DenseSparseAndAutomaticStepsFollowTheDefinition) {
    const Context context;
    const Edges graphs[] = {{{3, 3}},
                            star_edges(700, false),
                            uniform_edges(300, 700, 1),
                            with_ids(skewed_edges(900, 5000, 2), 1ULL << 40),
                            uniform_edges(45000, 100000, 3)};
    for (const Edges &edges : graphs) {
        for (const bool weighted : {false, true}) {
            std::vector<double> weights(weighted ? edges.size() : 0);
            for (size_t i = 0; i < weights.size(); i++) weights[i] = static_cast<double>(i * i % 17) / 4;
            const Graph graph = make_graph(context, edges, false, weights);
            const PathQuestion question = {edges[0].source, 0.5};
            const uint64_t max_steps = weighted ? 0 : 3;
            const Outcome expected = run_serially(edges, weights, question, max_steps);
            EXPECT_EQ(expect_as_serial(graph, expected, question, BARGE_STEPS_DENSE, max_steps).sparse_steps, 0U);
            EXPECT_EQ(expect_as_serial(graph, expected, question, BARGE_STEPS_SPARSE, max_steps).sparse_steps,
                      expected.report.steps);
            expect_as_serial(graph, expected, question, BARGE_STEPS_AUTO, max_steps);
        }
    }
}

TEST(Program, SwitchesToSparseStepsAndBack) {
    const Context context;
    Edges edges = path_edges(100);
    for (const barge_edge &edge : with_ids(uniform_edges(40000, 200000, 4), 1, 100)) edges.push_back(edge);
    for (const barge_edge &edge : with_ids(path_edges(100), 1, 40099)) edges.push_back(edge);
    const PathQuestion question = {0, 0};
    const Graph local = make_graph(context, edges);
    ASSERT_TRUE(barge_graph_summarize(local.get()).has_locality);
    barge_program_report report =
        expect_as_serial(local, run_serially(edges, {}, question, 0), question, BARGE_STEPS_AUTO);
    EXPECT_GT(report.sparse_steps, 200U) << "a tiny frontier among nearby ids gets the adjacency at once";
    EXPECT_GT(report.steps, report.sparse_steps) << "the crowded ones";

    const uint64_t few_steps = 12;
    report = expect_as_serial(make_graph(context, edges), run_serially(edges, {}, question, few_steps), question,
                              BARGE_STEPS_AUTO, few_steps);
    EXPECT_EQ(report.steps - report.sparse_steps, 8U) << "otherwise it waits until the adjacency would have paid";
}

TEST(Program, NullStatesOnOneRankFailAll) {
    const Context context;
    const Graph graph = make_graph(context, path_edges(100));
    std::vector<paths_state> states(barge_graph_slots(graph.get()));
    EXPECT_EQ(paths_run(graph.get(), nullptr, context.is_last() ? nullptr : states.data(), nullptr),
              BARGE_ERROR_ARGUMENT);
    EXPECT_EQ(context.message(), "paths_run: `states` is null");
}

} // namespace
