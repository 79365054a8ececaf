// Fails each allocation in turn, on each rank. Every rank must return the same error; the sanitizers find any leak.
#include "graph/engine_programs.h"
#include "io/arrow.h"
#include "support/graphs.h"
#include "support/paths_program.h"
#include "support/world.h"

#include "read/read.h"

#include <barge/barge.h>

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
    if (observer.ranks > 3) GTEST_SKIP() << "more ranks play no new part here";
    for (int victim = 0; victim < observer.ranks; victim++) {
        long allocation = 0;
        while (run_failing(observer, job, victim, allocation)) allocation++;
        EXPECT_GT(allocation, 10);
    }
}

barge_status rank_file(barge_context *context, const std::string &input, const std::string &path,
                       const barge_read_options &read = {}) {
    const char *inputs[] = {input.c_str()};
    barge_output *output = nullptr;
    barge_graph *graph = nullptr;
    barge_pagerank_options options{};
    options.damping = 0.01;
    options.tolerance = 1e-14;
    barge_status status = barge_output_open(context, path.c_str(), inputs, 1, &output);
    if (status == BARGE_OK) status = barge_graph_read(context, inputs, 1, &read, &graph, nullptr);
    std::vector<double> scores(graph ? barge_graph_slots(graph) + 1 : 0);
    if (status == BARGE_OK && read.vertices) {
        status = barge_values_read(graph, read.vertices, BARGE_VERTEX_WEIGHTS, scores.data(), nullptr);
        options.teleport = options.start = scores.data();
    }
    if (status == BARGE_OK) status = barge_pagerank(graph, &options, scores.data(), nullptr);
    const barge_column columns[] = {{"score", BARGE_COLUMN_DOUBLE, scores.data()},
                                    {"itself", BARGE_COLUMN_VERTEX, graph ? barge_graph_ids(graph) : nullptr}};
    if (status == BARGE_OK) status = barge_table_write(output, graph, columns, 2, nullptr, nullptr);
    if (status == BARGE_OK) status = barge_output_commit(output);
    barge_graph_destroy(graph);
    barge_output_destroy(output);
    return status;
}

// The first query stays local. The others cannot be done in one step, and so meet every other method.
TEST(Allocation, Queries) {
    const Context observer(1);
    if (observer.ranks > 2) GTEST_SKIP() << "more ranks play no new part here";
    const Folder scratch(observer);
    const std::string edges = scratch.write("edges", "0 1\n1 2\n2 3\n3 0\n3 4\n");
    const std::string seeds = scratch.write("seeds", "a 4\nb 0\nc 1\nd 2\n");
    fail_each_allocation(observer, [&](barge_context *context) {
        const char *inputs[] = {edges.c_str()};
        barge_graph *read = nullptr;
        BARGE_TRY(barge_graph_read(context, inputs, 1, nullptr, &read, nullptr));
        const Graph graph(read, barge_graph_destroy);
        __attribute__((cleanup(barge_query_file_release))) query_file file{};
        BARGE_TRY(barge_query_file_read(graph.get(), seeds.c_str(), {}, &file));
        const barge_queries queries = {file.names.count, file.starts, file.seeds, file.weights};
        barge_queries_options options = {2, 0.1};
        options.max_iterations = 1;
        options.exclude = BARGE_EXCLUDE_NEIGHBORS;
        barge_ranked rows[8];
        barge_query_report reports[4];
        const barge_status status = barge_pagerank_many(graph.get(), &queries, &options, rows, reports);
        return status == BARGE_ERROR_NOT_CONVERGED ? BARGE_OK : status;
    });
}

TEST(Allocation, AReportOnARestrictedBipartiteGraph) {
    const Context observer;
    if (observer.ranks > 2) GTEST_SKIP() << "more ranks play no new part here";
    const Folder folder(observer);
    const std::string edges = folder.write("e.csv", "source,target\na,a\na,b\nb,b\nc,c\n");
    const std::string items = folder.write("v.csv", "id\na\nb\n"), page = folder.path + "/r.html";
    fail_each_allocation(observer, [&](barge_context *context) {
        barge_read_options read{};
        read.vertices = items.c_str();
        read.bipartite = read.only_declared = true;
        read.vertices_side = BARGE_TARGET_SIDE;
        const char *inputs[] = {edges.c_str()};
        barge_graph *graph = nullptr;
        BARGE_TRY(barge_graph_read(context, inputs, 1, &read, &graph, nullptr));
        const Graph owned(graph, barge_graph_destroy);
        const double scores[] = {1, 0, 0, 0};
        bool shown[] = {true, true, true, true};
        BARGE_TRY(barge_hide_seeds(graph, scores, true, shown));
        const barge_column columns[] = {{"score", BARGE_COLUMN_DOUBLE, scores},
                                        {"position", BARGE_COLUMN_POSITION},
                                        {"percentile", BARGE_COLUMN_PERCENTILE},
                                        {"name", BARGE_COLUMN_TEXT, barge_graph_names(graph)}};
        return barge_table_save(page.c_str(), graph, columns, 4, nullptr);
    });
}

TEST(Allocation, RankingAPlainFileOfDenseIds) {
    const Context observer;
    const Folder folder(observer);
    const std::string input = folder.write("g", as_text(uniform_edges(200, 22000, 1)));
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
        folder.write("g", gzipped(as_text(with_ids(uniform_edges(20, 4000, 2), 0x9e3779b97f4a7c15))));
    fail_each_allocation(observer, [&](barge_context *context) { return rank_file(context, input, "/dev/null"); });
}

TEST(Allocation, RankingNamesWithWeightsLabelsAndSeeds) {
    const Context observer;
    const Folder folder(observer);
    const std::string input = folder.write("g", "from,to,weight\n1,2,1e300\n2,b,2\nb,c,1\n"),
                      vertices = folder.write("v", "b,1\nz,2\n");
    barge_read_options read{};
    read.vertices = vertices.c_str();
    read.label = "2";
    fail_each_allocation(observer,
                         [&](barge_context *context) { return rank_file(context, input, "/dev/null", read); });
}

TEST(Allocation, AFrameInAndOut) {
    const Context observer;
    if (observer.ranks > 2) GTEST_SKIP() << "more ranks play no new part here";
    fail_each_allocation(observer, [](barge_context *context) {
        const Chunk ids = numbers<int8_t>("c", {0, 1});
        Stream names({"source", "target"}, {{ids.into(strings({"a", "b"})), strings({"b", "c"})}});
        Stream negative({"source", "target"}, {{ids, numbers<int8_t>("c", {-100, 1})}});
        for (const barge_dataframe &edges : {names.frame(), negative.frame()}) {
            BARGE_SCOPED_GRAPH barge_graph *graph = nullptr;
            barge_results_options options = {{}, true};
            BARGE_TRY(barge_graph_from_frame(context, &edges, nullptr, nullptr, &graph, &options.form, nullptr));
            barge_dataframe results;
            BARGE_TRY(barge_frame_from_results(graph, nullptr, 0, &options, &results));
            ArrowArrayStream stream;
            if (barge_frame_export(context, &results, &stream) == BARGE_OK) stream.release(&stream);
            barge_frame_release(&results);
            BARGE_TRY(barge_agree(context, "exporting"));
        }
        return BARGE_OK;
    });
}

TEST(Allocation, ParquetInAndOut) {
    const Context observer;
    if (observer.ranks > 2) GTEST_SKIP() << "more ranks play no new part here";
    const Folder folder(observer);
    const std::string table = folder.path + "/table.parquet";
    const barge_status status = rank_file(observer, folder.write("g", "from,to\na,b\nb,c\n"), table);
    if (status == BARGE_ERROR_LIMIT) GTEST_SKIP() << "built without Parquet";
    const barge_read_options read = {BARGE_FORMAT_AUTO, "vertex", "itself", "score"};
    fail_each_allocation(observer, [&](barge_context *context) {
        return rank_file(context, table, folder.path + "/out.parquet", read);
    });
}

TEST(Allocation, AVertexProgramAndItsLookups) {
    const Context observer;
    const Edges edges = uniform_edges(12, 20, static_cast<uint64_t>(observer.rank));
    const std::vector<double> weights(edges.size(), 2);
    const PathQuestion question = {uniform_edges(12, 1, 0)[0].source, 0};
    fail_each_allocation(observer, [&](barge_context *context) {
        const barge_graph_options kind = {true, true, true, BARGE_KEEP_SMALLEST};
        const barge_program_options options = {&question, 2, BARGE_STEPS_SPARSE};
        barge_graph *graph = nullptr;
        paths_state states[12], found;
        barge_status status = barge_graph_create(context, edges.data(), weights.data(), edges.size(), &kind, &graph);
        if (status == BARGE_OK) status = paths_run(graph, &options, states, nullptr);
        if (status == BARGE_OK) status = barge_graph_lookup(graph, states, sizeof found, &question.root, 1, &found);
        barge_graph_destroy(graph);
        return status;
    });
}

TEST(Allocation, EveryExecutionOfTheEngine) {
    const Context observer(1);
    const Edges edges = uniform_edges(12, 30, 1);
    fail_each_allocation(observer, [&](barge_context *context) {
        barge_graph *made = nullptr;
        BARGE_TRY(
            barge_graph_create(context, edges.data(), nullptr, observer.rank == 0 ? edges.size() : 0, nullptr, &made));
        const Graph graph(made, barge_graph_destroy);
        const uint32_t offset = 3;
        narrow_state states[12];
        for (const barge_step_kind kind : {BARGE_STEPS_SPARSE, BARGE_STEPS_PULL, BARGE_STEPS_DENSE}) {
            const barge_program_options options = {&offset, 2, kind, nullptr, sizeof offset, BARGE_FORWARD, lanes_hook};
            BARGE_TRY(engine_programs().narrow(made, &options, states, nullptr));
        }
        return BARGE_OK;
    });
}

TEST(Allocation, LendingStoringAndResuming) {
    const Context observer;
    const Folder folder(observer);
    const Edges edges = observer.rank == 0 ? star_edges(1100, false) : Edges{};
    const std::vector<double> weights(edges.size() + 1, 1e300);
    const std::string stored = folder.path + "/g", saved = folder.path + "/saved";
    const auto job = [&](barge_context *context) {
        const barge_graph_options kind = {false, true};
        const char *paths[] = {stored.c_str()};
        barge_graph *graph = nullptr, *loaded = nullptr;
        barge_output *output = nullptr;
        barge_pagerank_options options{};
        options.max_iterations = 1;
        std::vector<double> scores(1101);
        barge_status status = barge_graph_create(context, edges.data(), weights.data(), edges.size(), &kind, &graph);
        if (status == BARGE_OK) status = barge_output_open(context, paths[0], nullptr, 0, &output);
        if (status == BARGE_OK) status = barge_graph_store(output, graph, nullptr);
        if (status == BARGE_OK) status = barge_output_commit(output);
        if (status == BARGE_OK) status = barge_graph_read(context, paths, 1, nullptr, &loaded, nullptr);
        if (status == BARGE_OK) status = barge_checkpoint_open(context, saved.c_str(), nullptr, &options.checkpoint);
        if (status == BARGE_OK) status = barge_pagerank(graph, &options, scores.data(), nullptr);
        barge_checkpoint_close(options.checkpoint, false);
        barge_output_destroy(output);
        barge_graph_destroy(graph);
        barge_graph_destroy(loaded);
        return status == BARGE_ERROR_NOT_CONVERGED ? BARGE_OK : status;
    };
    ASSERT_EQ(job(observer), BARGE_OK) << "leaves a checkpoint to resume from";
    fail_each_allocation(observer, job);
}

TEST(Allocation, PartitioningPartsWithNames) {
    if (!HAS_METIS) GTEST_SKIP() << "built without METIS";
    const Context observer;
    const Folder folder(observer);
    folder.write("1", "from,to\n" + as_text(path_edges(60), ",x"));
    folder.write("2", "from,to\n" + as_text(path_edges(60), ","));
    const uint64_t most_arcs = 200;
    barge_read_options read{};
    read.arrangement = {0, barge_partition_metis, &most_arcs};
    fail_each_allocation(observer,
                         [&](barge_context *context) { return rank_file(context, folder.path, "/dev/null", read); });
}

TEST(Allocation, StrongComponentsCoresAndHarmonicCentrality) {
    const Context observer;
    if (observer.ranks > 2) GTEST_SKIP() << "two ranks reach every allocation";
    const Edges edges = path_edges(4, true);
    const barge_harmonic_options estimate = {BARGE_HARMONIC_ESTIMATE, 16};
    fail_each_allocation(observer, [&](barge_context *context) {
        BARGE_SCOPED_GRAPH barge_graph *graph = nullptr;
        uint64_t labels[4];
        double scores[4];
        BARGE_TRY(barge_graph_create(context, edges.data(), nullptr, edges.size(), nullptr, &graph));
        BARGE_TRY(barge_scc(graph, labels));
        BARGE_TRY(barge_kcore(graph, labels));
        BARGE_TRY(barge_harmonic(graph, nullptr, scores, nullptr));
        return barge_harmonic(graph, &estimate, scores, nullptr);
    });
}

TEST(Allocation, TheFiveAlgorithms) {
    const Context observer;
    const Edges edges = uniform_edges(12, 20, static_cast<uint64_t>(observer.rank));
    const std::vector<double> weights(edges.size(), 2);
    const barge_path_options root = {uniform_edges(12, 1, 0)[0].source};
    fail_each_allocation(observer, [&](barge_context *context) {
        const barge_graph_options kind = {false, true};
        barge_graph *graph = nullptr;
        uint32_t depths[12];
        uint64_t labels[12];
        double reals[12];
        barge_status status = barge_graph_create(context, edges.data(), weights.data(), edges.size(), &kind, &graph);
        if (status == BARGE_OK) status = barge_bfs(graph, &root, depths, nullptr);
        if (status == BARGE_OK) status = barge_sssp(graph, &root, reals, nullptr);
        if (status == BARGE_OK) status = barge_wcc(graph, labels);
        if (status == BARGE_OK) status = barge_cdlp(graph, 2, labels);
        if (status == BARGE_OK) status = barge_lcc(graph, reals);
        barge_graph_destroy(graph);
        return status;
    });
}

TEST(Allocation, TheCentralities) {
    const Context observer;
    if (observer.ranks > 2) GTEST_SKIP() << "two ranks reach every allocation";
    // Both loops have the largest eigenvalue, which calls for a copy of the graph.
    const Edges edges = observer.is_last() ? Edges{{0, 0}, {0, 1}, {1, 1}} : Edges{};
    fail_each_allocation(observer, [&](barge_context *context) {
        barge_graph *graph = nullptr;
        double scores[2], hubs[2];
        barge_status status = barge_graph_create(context, edges.data(), nullptr, edges.size(), nullptr, &graph);
        if (status == BARGE_OK) status = barge_hits(graph, nullptr, hubs, scores, nullptr);
        if (status == BARGE_OK) status = barge_katz(graph, nullptr, scores, nullptr);
        if (status == BARGE_OK) status = barge_eigenvector(graph, nullptr, scores, nullptr);
        barge_graph_destroy(graph);
        return status;
    });
    if (observer.ranks > 1) return;
    // This one is solved by elimination, and then searched for a tie.
    Edges cycle = path_edges(40, true);
    cycle.push_back({3, 11});
    fail_each_allocation(observer, [&](barge_context *context) {
        BARGE_SCOPED_GRAPH barge_graph *graph = nullptr;
        double scores[40];
        barge_centrality_report report;
        BARGE_TRY(barge_graph_create(context, cycle.data(), nullptr, cycle.size(), nullptr, &graph));
        return barge_eigenvector(graph, nullptr, scores, &report);
    });
}

const barge_procedure echo = {"echo", nullptr, [](barge_request *request, const void *argument, size_t size) {
                                  return size > 0 ? barge_reply(request, argument, size)
                                                  : barge_request_fail(request, "nothing to echo");
                              }};

// No reduction opens these, so a rank that fails must still get word to those that wait for it.
barge_status call_and_collect(barge_context *context, std::vector<char> &bytes) {
    const barge_procedure *served = &echo;
    barge_status status = barge_serve(context, &served, 1, nullptr);
    if (status != BARGE_OK) return status;
    for (int rank = 0; rank < barge_ranks(context) && status == BARGE_OK; rank++) {
        const size_t size = rank == 1 ? 0 : bytes.size();
        barge_future future;
        barge_call(context, rank, &echo, bytes.data(), size, bytes.data(), size, &future);
        status = barge_await(context, future, nullptr);
        if (status == BARGE_ERROR_CALLBACK && size == 0) status = BARGE_OK;
    }
    barge_collector *collector = nullptr;
    if (status == BARGE_OK) status = barge_collect(context, 0, bytes.data(), bytes.size(), &collector);
    while (status == BARGE_OK && barge_collector_pending(collector, nullptr) > 0) {
        barge_result result;
        status = barge_collector_next(collector, BARGE_FOREVER, &result);
        barge_free(result.data);
    }
    barge_collector_destroy(collector);
    // A rank may serve a call, and fail, while it is already in the first of these.
    status = barge_agree(context, "all done");
    return status == BARGE_OK ? barge_agree(context, "all heard") : status;
}

TEST(Allocation, RemoteCallsAndTheArrivalOrderGather) {
    const Context observer;
    std::vector<char> bytes(300000);
    fail_each_allocation(observer, [&](barge_context *context) { return call_and_collect(context, bytes); });
}

} // namespace
