// Every execution of the engine, in every flow, against the serial definition. On a GPU they are all sweeps.
#include "engine_programs.h"
#include "serial_engine.h"
#include "support/world.h"

#include <barge/checkpoint_file.h>
#include <barge/gpu.h>
#include <barge/partition.h>

namespace {

const SerialProgram<level_state, level_message> level = {level_start,   level_emit,   level_identity,
                                                         level_combine, level_update, level_is_settled};
const SerialProgram<heard_state, heard_message> heard = {heard_start,   heard_emit,   heard_identity,
                                                         heard_combine, heard_update, heard_is_settled};
const SerialProgram<peel_state, peel_message> peel = {peel_start,   peel_emit,   peel_identity,
                                                      peel_combine, peel_update, peel_is_settled};
const SerialProgram<narrow_state, narrow_message> narrow = {narrow_start,  narrow_emit, narrow_identity, narrow_combine,
                                                            narrow_update, nullptr,     narrow_along};
const SerialProgram<wide_state, wide_message> wide = {wide_start,  wide_emit, wide_identity, wide_combine,
                                                      wide_update, nullptr,   wide_along};
const SerialProgram<route_state, route_message> route = {route_start,  route_emit, route_identity, route_combine,
                                                         route_update, nullptr,    route_along};

template <class State>
size_t differences(const Graph &graph, const std::vector<State> &states, const SerialOutcome<State> &expected) {
    uint64_t wrong = 0;
    for (size_t slot = 0; slot < states.size(); slot++)
        wrong += std::memcmp(reinterpret_cast<const char *>(&states[slot]),
                             reinterpret_cast<const char *>(&expected.states.at(barge_graph_ids(graph.get())[slot])),
                             sizeof(State)) != 0;
    barge_reduce(barge_graph_context(graph.get()), &wrong, 1, BARGE_UINT64, BARGE_SUM);
    return wrong;
}

template <class Parameters>
barge_program_options options_for(const Parameters &parameters, barge_flow flow, barge_hook_fn *hook = nullptr) {
    return {&parameters, 0, BARGE_STEPS_AUTO, nullptr, sizeof parameters, flow, hook};
}

struct Trial {
    Trial(const Context &of, const Edges &edges, bool undirected, const barge_arrangement &arrangement = {})
        : context(of), root(edges[edges.size() / 2].source), serial(edges, small_weights(edges.size()), undirected),
          graph(make_graph(of, edges, undirected, small_weights(edges.size()), arrangement)) {}

    // The automatic choice comes first, while the graph has few layouts, and last, when it has all.
    template <class State, class Message>
    void check(ProgramRun<State> *run, const SerialProgram<State, Message> &program, barge_program_options options) {
        const SerialOutcome<State> expected = serial.run(program, options);
        for (const barge_step_kind kind :
             {BARGE_STEPS_AUTO, BARGE_STEPS_SPARSE, BARGE_STEPS_PULL, BARGE_STEPS_DENSE, BARGE_STEPS_AUTO}) {
            options.steps = kind;
            std::vector<State> states(barge_graph_slots(graph.get()));
            barge_program_report report{};
            ASSERT_OK(run(graph.get(), &options, states.data(), &report));
            EXPECT_EQ(differences(graph, states, expected), 0U) << "kind " << kind << ", flow " << options.flow;
            EXPECT_TRUE(report.halted);
            if (options.between_steps) {
                EXPECT_EQ(report.steps, expected.steps);
            }
            if (report.on_gpu) break;
        }
    }

    void check_all(barge_flow flow) {
        check(engine_programs().level, level, options_for(root, flow));
        check(engine_programs().heard, heard, options_for(root, flow));
        check(engine_programs().route, route, options_for(root, flow));
        check(engine_programs().narrow, narrow, options_for(uint32_t{3}, flow, lanes_hook));
        check(engine_programs().peel, peel, options_for(int64_t{0}, flow, peel_hook));
    }

    const Context &context;
    uint64_t root;
    SerialEngine serial;
    Graph graph;
};

TEST(Engine, FollowsTheDefinitionOnSmallGraphs) {
    const Context context(2);
    const Edges graphs[] = {
        {{3, 3}}, star_edges(130, true), uniform_edges(200, 500, 1), with_ids(skewed_edges(600, 2500, 2), 1ULL << 40)};
    for (const Edges &edges : graphs) {
        SCOPED_TRACE(edges.size());
        for (const barge_flow flow : {BARGE_FORWARD, BARGE_BACKWARD, BARGE_BOTH_WAYS})
            Trial(context, edges, false).check_all(flow);
    }
    Trial(context, shuffled_mesh_edges(6), true, {BARGE_OUT_ROWS, barge_partition_hash}).check_all(BARGE_BACKWARD);
}

TEST(Engine, FollowsTheDefinitionOnAllThreads) {
    const Context context(4);
    if (context.ranks > 2 || barge_has_gpu(context)) GTEST_SKIP() << "small graphs cover these";
    const Edges edges =
        uniform_edges(34000 * static_cast<uint64_t>(context.ranks), 130000 * static_cast<size_t>(context.ranks), 3);
    Trial(context, edges, false).check_all(BARGE_BOTH_WAYS);
}

TEST(Engine, TakesValuesOfAnyWidth) {
    const Context context(2);
    Trial(context, power_law_edges(13, 20000, 4), false)
        .check(engine_programs().wide, wide, options_for(uint32_t{3}, BARGE_FORWARD, lanes_hook));
}

template <class State, class Message>
void expect_to_resume(const Context &context, ProgramRun<State> *run, const SerialProgram<State, Message> &program,
                      barge_program_options options, int stop_after) {
    const Folder folder(context);
    const std::string path = folder.path + "/saved";
    const Edges edges = uniform_edges(400, 1300, 5);
    Trial first(context, edges, false, {BARGE_OUT_ROWS}), second(context, edges, false, {0, barge_partition_hash});
    const barge_checkpoint_options stopping = {1e9, [](void *left) { return --*static_cast<int *>(left) == 0; },
                                               &stop_after};
    std::vector<State> states(barge_graph_slots(first.graph.get()));
    ASSERT_OK(barge_checkpoint_open(context, path.c_str(), &stopping, &options.checkpoint));
    EXPECT_EQ(run(first.graph.get(), &options, states.data(), nullptr), BARGE_ERROR_INTERRUPTED) << context.message();
    barge_checkpoint_close(options.checkpoint, false);

    states = std::vector<State>(barge_graph_slots(second.graph.get()));
    ASSERT_OK(barge_checkpoint_open(context, path.c_str(), nullptr, &options.checkpoint));
    EXPECT_OK(run(second.graph.get(), &options, states.data(), nullptr));
    barge_checkpoint_close(options.checkpoint, true);
    EXPECT_EQ(differences(second.graph, states, first.serial.run(program, options)), 0U);
}

TEST(Engine, ResumesWithTheHooksChoicesAndAllAggregates) {
    const Context context(1);
    const uint64_t root = uniform_edges(400, 1300, 5)[0].source;
    for (const int step : {1, 2}) {
        expect_to_resume(context, engine_programs().narrow, narrow, options_for(uint32_t{3}, BARGE_FORWARD, lanes_hook),
                         step);
        expect_to_resume(context, engine_programs().level, level, options_for(root, BARGE_BOTH_WAYS), step);
    }
    expect_to_resume(context, engine_programs().peel, peel, options_for(int64_t{0}, BARGE_BOTH_WAYS, peel_hook), 7);
    expect_to_resume(context, engine_programs().route, route, options_for(root, BARGE_BOTH_WAYS), 1);
}

TEST(Engine, ReportsAProgramsMistakesOnAllRanks) {
    const Context context(1);
    const Graph graph = make_graph(context, path_edges(50));
    std::vector<double> states(barge_graph_slots(graph.get()));
    for (const Mistake mistake : {SUM_TOO_HIGH, NEGATIVE_MINIMUM, READS_TOO_HIGH, DEGREE_UNASKED}) {
        for (const barge_step_kind kind : {BARGE_STEPS_DENSE, BARGE_STEPS_SPARSE, BARGE_STEPS_PULL}) {
            barge_program_options options = options_for(mistake, BARGE_FORWARD);
            options.steps = kind;
            EXPECT_EQ(engine_programs().wrong(graph.get(), &options, states.data(), nullptr), BARGE_ERROR_ARGUMENT);
            EXPECT_TRUE(Contains(context.message(), mistake == DEGREE_UNASKED ? "BARGE_DEGREES" : "beyond its 4 sums"));
        }
    }
}

TEST(Engine, AHookThatFailsOnOneRankEndsAll) {
    const Context context(1);
    const Graph graph = make_graph(context, path_edges(50));
    std::vector<level_state> states(barge_graph_slots(graph.get()));
    const uint64_t root = 0;
    barge_program_options options = options_for(root, BARGE_FORWARD, [](barge_between_steps *between, void *user) {
        const Context &own = *static_cast<const Context *>(user);
        return own.is_last() && between->step->number == 3 ? barge_fail(own, BARGE_ERROR_CALLBACK, "enough") : BARGE_OK;
    });
    options.user = const_cast<Context *>(&context);
    barge_program_report report{};
    EXPECT_EQ(engine_programs().level(graph.get(), &options, states.data(), &report), BARGE_ERROR_CALLBACK);
    EXPECT_EQ(context.message(), "enough");
    EXPECT_EQ(report.steps, 3U);
}

TEST(Engine, ASparseStepSendsOneValueForEachDestination) {
    const Context context(1);
    if (context.ranks == 1 || barge_has_gpu(context)) GTEST_SKIP() << "it is about pushes between ranks";
    const uint64_t vertices = 97;
    const Graph graph =
        make_graph(context, uniform_edges(vertices, 60000, 6), false, {}, {BARGE_OUT_ROWS | BARGE_IN_ROWS});
    std::vector<heard_state> states(barge_graph_slots(graph.get()));
    const auto bytes_of = [&](uint64_t steps) {
        barge_program_options options = options_for(vertices, BARGE_BOTH_WAYS);
        options.steps = BARGE_STEPS_SPARSE;
        options.max_steps = steps;
        const uint64_t before = barge_context_traffic(context).bytes;
        EXPECT_OK(engine_programs().heard(graph.get(), &options, states.data(), nullptr));
        return barge_context_traffic(context).bytes - before;
    };
    // In the second step all vertices send along all edges, both ways. The rest of the allowance is for agreements.
    const uint64_t record_bytes = sizeof(heard_message) + sizeof(uint32_t);
    const uint64_t agreement_bytes = 3 * 144 * static_cast<uint64_t>(context.ranks / 2 + 1);
    const uint64_t of_second_step = bytes_of(2) - bytes_of(1);
    EXPECT_LE(of_second_step, (vertices - states.size()) * record_bytes + agreement_bytes);
}

} // namespace
