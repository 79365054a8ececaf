// These run on the CPU, on real GPUs and on the simulator.
#include "support/environment.h"
#include "support/graphs.h"
#include "support/world.h"

#include "queries/queries.h"

#include <barge/detail/launch.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

// Its ids are all those below `vertices`.
struct Problem {
    Edges edges;
    bool undirected = false;
    std::vector<double> weights = {};

    size_t vertices() const {
        uint64_t most = 0;
        for (const barge_edge &edge : edges) most = std::max({most, edge.source, edge.target});
        return most + 1;
    }

    template <class Visit> void each_arc(Visit visit) const {
        for (size_t i = 0; i < edges.size(); i++) {
            const long double weight = weights.empty() ? 1 : weights[i];
            visit(edges[i].source, edges[i].target, weight);
            if (undirected && edges[i].source != edges[i].target) visit(edges[i].target, edges[i].source, weight);
        }
    }
};

Edges renumbered(Edges edges) {
    std::map<uint64_t, uint64_t> places;
    for (const barge_edge &edge : edges) places[edge.source], places[edge.target];
    uint64_t next = 0;
    for (auto &entry : places) entry.second = next++;
    for (barge_edge &edge : edges) edge = {places[edge.source], places[edge.target]};
    return edges;
}

// Edges between nearby ids, so that queries stay local. Some vertices dangle, and some have loops.
Edges band_edges(uint64_t vertices, uint64_t seed) {
    std::mt19937_64 random(seed);
    Edges edges;
    for (uint64_t id = 3; id + 3 < vertices; id++)
        for (uint64_t count = random() % 6; count > 0; count--) edges.push_back({id, id + random() % 7 - 3});
    return renumbered(edges);
}

using Seeds = std::vector<std::pair<uint64_t, double>>;
using Exact = std::vector<long double>;

// Power iteration in extended precision, until the error is far below the bound that is tested.
Exact solve(const Problem &problem, const Seeds &seeds, const barge_queries_options &options, double bound) {
    const size_t n = problem.vertices();
    const long double damping = options.damping;
    Exact out(n), teleport(n);
    problem.each_arc([&](uint64_t source, uint64_t, long double weight) { out[source] += weight; });
    long double total = 0;
    for (const auto &[id, weight] : seeds) total += weight;
    for (const auto &[id, weight] : seeds) teleport[id] += weight / total;
    Exact scores = teleport, next(n);
    for (long double error = 2; error > bound * 1e-4L; error *= damping) {
        long double dangling = 0;
        for (size_t id = 0; id < n; id++) {
            if (out[id] == 0) dangling += damping * scores[id];
            scores[id] = out[id] == 0 ? 0 : damping * scores[id] / out[id];
        }
        for (size_t id = 0; id < n; id++)
            next[id] = (1 - damping) * teleport[id] + dangling * (options.dangling_uniform ? 1.0L / n : teleport[id]);
        problem.each_arc(
            [&](uint64_t source, uint64_t target, long double weight) { next[target] += scores[source] * weight; });
        scores.swap(next);
    }
    return scores;
}

// Single seeds, a few with weights and repeats, and now and then all vertices.
std::vector<Seeds> random_queries(size_t vertices, size_t count, uint64_t seed) {
    std::mt19937_64 random(seed);
    std::vector<Seeds> queries(count);
    for (size_t query = 0; query < count; query++) {
        const uint64_t first = random() % vertices;
        queries[query] = {{first, query % 2 ? 1e300 : 1e-300}};
        if (query % 3 == 1) queries[query] = {{first, 2}, {(first + 2) % vertices, 0.1}, {first, 1}, {0, 0}};
        for (uint64_t id = 0; query % 6 == 4 && id < vertices; id++)
            queries[query].push_back({id, double(random() % 4) / 3});
    }
    return queries;
}

struct Answer {
    barge_query_report report;
    std::vector<barge_ranked> rows;
};

barge_queries_options with(size_t top, double damping, double tolerance) {
    barge_queries_options options{};
    options.top = top;
    options.damping = damping;
    options.damping_given = true;
    options.tolerance = tolerance;
    return options;
}

std::vector<Answer> ask(const Graph &graph, const std::vector<Seeds> &all, const barge_queries_options &options,
                        barge_status expected = BARGE_OK) {
    barge_context *context = barge_graph_context(graph.get());
    std::vector<uint64_t> starts = {0}, ids;
    std::vector<double> weights;
    for (const Seeds &seeds : all) {
        for (const auto &[id, weight] : seeds) ids.push_back(id), weights.push_back(weight);
        starts.push_back(ids.size());
    }
    std::vector<barge_address> seeds(ids.size());
    EXPECT_OK(barge_graph_locate(graph.get(), ids.data(), ids.size(), seeds.data()));
    const barge_queries queries = {all.size(), starts.data(), seeds.data(), weights.data()};
    std::vector<barge_ranked> rows(all.size() * options.top);
    std::vector<barge_query_report> reports(all.size());
    EXPECT_EQ(barge_pagerank_many(graph.get(), &queries, &options, rows.data(), reports.data()), expected)
        << barge_context_message(context);
    std::vector<Answer> answers;
    for (size_t query = 0; query < all.size(); query++) {
        const barge_ranked *first = rows.data() + query * options.top;
        answers.push_back({reports[query], {first, first + reports[query].rows}});
    }
    return answers;
}

std::vector<uint64_t> ids_of(const Answer &answer) {
    std::vector<uint64_t> ids;
    for (const barge_ranked &row : answer.rows) ids.push_back(row.id);
    return ids;
}

long double distance(const Answer &answer, const Exact &exact) {
    long double sum = 0;
    for (const barge_ranked &row : answer.rows) sum += fabsl(row.score - exact.at(row.id));
    return sum;
}

// The rows must be the best of those `allowed`: exactly so if that is said to be proved, and otherwise within the
// bound.
void expect_right_rows(const Answer &answer, const Exact &exact, const std::vector<bool> &allowed, size_t top) {
    std::vector<uint64_t> best;
    for (uint64_t id = 0; id < exact.size(); id++)
        if (allowed[id]) best.push_back(id);
    std::stable_sort(best.begin(), best.end(), [&](uint64_t a, uint64_t b) { return exact[a] > exact[b]; });
    const std::vector<uint64_t> ids = ids_of(answer);
    ASSERT_EQ(ids.size(), std::min(top, best.size()));
    EXPECT_EQ(std::set<uint64_t>(ids.begin(), ids.end()).size(), ids.size());
    EXPECT_LE(distance(answer, exact), answer.report.error_bound);
    for (size_t i = 0; i < ids.size(); i++) {
        ASSERT_TRUE(allowed[ids[i]]) << ids[i];
        ASSERT_LE(fabsl(exact[ids[i]] - exact[best[i]]), 2 * answer.report.error_bound) << "row " << i;
        if (!answer.report.order_proved) continue;
        ASSERT_EQ(ids[i], best[i]) << "row " << i;
        if (i + 1 < best.size()) {
            ASSERT_GT(exact[best[i]] - exact[best[i + 1]], 1e-17L) << "a tie was proved";
        }
    }
}

std::vector<double> weights_with_zeros(size_t count, double scale = 1) {
    std::vector<double> weights = small_weights(count);
    for (double &weight : weights) weight = (weight - 1) / 7 * scale;
    return weights;
}

std::vector<Problem> problems(uint64_t seed) {
    const Edges band = band_edges(400, seed), skewed = renumbered(skewed_edges(200, 900, seed));
    return {{band},
            {band, true, weights_with_zeros(band.size())},
            {skewed, false, weights_with_zeros(skewed.size())},
            {skewed, true},
            {path_edges(5 + seed, true)}};
}

Graph graph_of(const Context &context, const Problem &problem) {
    return make_graph(context, problem.edges, problem.undirected, problem.weights);
}

// Each sweep on several ranks is a few reductions, and a simulated GPU is slow, so those get fewer cases.
bool is_quick(const Context &context) { return context.ranks == 1 && !barge_has_gpu(context); }
bool is_slow(const Context &context) { return context.ranks > 1 && barge_has_gpu(context); }

TEST(Queries, NoTrueErrorExceedsItsBound) {
    const Context context(2);
    std::vector<std::pair<double, double>> settings = {{0.5, 1e-10}, {0.85, 1e-3}};
    if (is_quick(context)) settings.insert(settings.end(), {{0, 1e-10}, {0.85, 1e-10}, {0.95, 1e-6}, {0.6, 3e-14}});
    if (is_slow(context)) settings.resize(1);
    size_t local = 0, swept = 0, seed = 0;
    for (const auto &[damping, tolerance] : settings) {
        for (const Problem &problem : problems(++seed)) {
            SCOPED_TRACE(testing::Message() << problem.edges.size() << " edges, seed " << seed);
            const size_t n = problem.vertices();
            const std::vector<Seeds> queries = random_queries(n, 11, seed);
            barge_queries_options options = with(barge_has_gpu(context) ? 60 : n, damping, tolerance);
            options.dangling_uniform = (seed + problem.undirected) % 5 == 3;
            const std::vector<Answer> answers = ask(graph_of(context, problem), queries, options);
            for (size_t query = 0; query < queries.size(); query++) {
                EXPECT_TRUE(answers[query].report.converged);
                EXPECT_LE(answers[query].report.error_bound, tolerance);
                expect_right_rows(answers[query],
                                  solve(problem, queries[query], options, answers[query].report.error_bound),
                                  std::vector(n, true), options.top);
                (answers[query].report.stayed_local ? local : swept)++;
            }
        }
    }
    EXPECT_GE(local, 10U);
    EXPECT_GE(swept, 10U);
}

TEST(Queries, TakeExtremeWeights) {
    const Context context(2);
    const Edges edges = band_edges(40, 1);
    for (const double scale : {1e-310, 1e-30, 1e-14, 1e13, 1e308}) {
        const Problem problem = {edges, false, weights_with_zeros(edges.size(), scale)};
        const size_t n = problem.vertices();
        const std::vector<Seeds> queries = random_queries(n, 4, 1);
        const barge_queries_options options = with(n, 0.5, 1e-6);
        const std::vector<Answer> answers = ask(graph_of(context, problem), queries, options);
        for (size_t query = 0; query < queries.size(); query++)
            expect_right_rows(answers[query],
                              solve(problem, queries[query], options, answers[query].report.error_bound),
                              std::vector(n, true), n);
    }
}

// Two copies of a graph hang from one more vertex. Seen from there, each vertex ties with its copy, or nearly.
Problem twins(const Problem &half, double difference) {
    const uint64_t n = half.vertices();
    Problem whole = half;
    whole.weights.resize(half.edges.size(), 1);
    for (size_t i = 0; i < half.edges.size(); i++) {
        whole.edges.push_back({half.edges[i].source + n, half.edges[i].target + n});
        whole.weights.push_back(whole.weights[i]);
    }
    whole.edges.insert(whole.edges.end(), {{2 * n, n / 2}, {2 * n, n / 2 + n}});
    whole.weights.insert(whole.weights.end(), {1, 1 + difference});
    return whole;
}

TEST(Queries, AProvedOrderIsNeverWrong) {
    const Context context(2);
    size_t early = 0, tied = 0, seed = 0;
    std::vector<double> differences = {0, 1e-7};
    if (is_quick(context)) differences.insert(differences.end(), {1e-2, -1e-4, -1e-9, 1e-12});
    if (is_slow(context)) differences.resize(1);
    for (const double difference : differences) {
        for (const Problem &half : problems(++seed)) {
            SCOPED_TRACE(testing::Message() << half.edges.size() << " edges, seed " << seed);
            const Problem problem = twins(half, difference);
            const size_t n = problem.vertices();
            std::vector<Seeds> queries = random_queries(n, 6, seed);
            queries.push_back({{n - 1, 1}});
            barge_queries_options options = with(2 + seed % 5, is_quick(context) ? 0.8 : 0.5, 1e-10);
            options.until_order = true;
            const std::vector<Answer> answers = ask(graph_of(context, problem), queries, options);
            for (size_t query = 0; query < queries.size(); query++) {
                const barge_query_report &report = answers[query].report;
                EXPECT_TRUE(report.order_proved || report.error_bound <= options.tolerance);
                expect_right_rows(answers[query],
                                  solve(problem, queries[query], options, answers[query].report.error_bound),
                                  std::vector(n, true), options.top);
                early += report.error_bound > 1e-6;
                tied += !report.order_proved;
            }
        }
    }
    EXPECT_GE(early, 10 * differences.size());
    EXPECT_GE(tied, 5U);
}

TEST(Queries, RowsLeaveOutWhatIsExcluded) {
    const Context context(2);
    for (const Problem &problem : problems(7)) {
        const Graph graph = graph_of(context, problem);
        const size_t n = problem.vertices(), slots = barge_graph_slots(graph.get());
        const std::vector<Seeds> queries = random_queries(n, 6, 7);
        const auto only = std::make_unique<bool[]>(slots + 1);
        for (size_t slot = 0; slot < slots; slot++) only[slot] = barge_graph_ids(graph.get())[slot] % 3 != 0;
        for (const barge_exclusion exclude : {BARGE_EXCLUDE_SEEDS, BARGE_EXCLUDE_NEIGHBORS}) {
            barge_queries_options options = with(8, 0.4, 1e-7);
            options.exclude = exclude;
            options.until_order = problem.undirected;
            options.only = exclude == BARGE_EXCLUDE_SEEDS ? only.get() : nullptr;
            const std::vector<Answer> answers = ask(graph, queries, options);
            for (size_t query = 0; query < queries.size(); query++) {
                std::vector<bool> allowed(n), is_seed(n);
                for (const auto &[id, weight] : queries[query]) is_seed[id] = is_seed[id] || weight > 0;
                for (uint64_t id = 0; id < n; id++) allowed[id] = !is_seed[id] && (!options.only || id % 3 != 0);
                problem.each_arc([&](uint64_t source, uint64_t target, long double) {
                    if (exclude == BARGE_EXCLUDE_NEIGHBORS && is_seed[source]) allowed[target] = false;
                });
                expect_right_rows(answers[query],
                                  solve(problem, queries[query], options, answers[query].report.error_bound), allowed,
                                  options.top);
            }
        }
    }
}

TEST(Queries, TiesAndZerosComeInOrderOfId) {
    const Context context(2);
    const Graph graph = make_graph(context, {{9, 7}, {9, 5}, {9, 6}, {1, 2}, {2, 3}});
    const std::vector<Answer> answers = ask(graph, {{{9, 1}}, {{6, 1}}}, with(5, 0.85, 1e-10));
    EXPECT_EQ(ids_of(answers[0]), (std::vector<uint64_t>{9, 5, 6, 7, 1}));
    EXPECT_EQ(ids_of(answers[1]), (std::vector<uint64_t>{6, 1, 2, 3, 5}));
    EXPECT_EQ(answers[1].rows[1].score, 0);
}

// The last vertex has leaves in several spans, whose scores tie.
TEST(Queries, LanesAreRefilledAndRowsComeFromAllSpans) {
    const Context context(2);
    Problem problem = {renumbered(skewed_edges(400, 1500, 5))};
    const uint64_t first_leaf = problem.vertices(), hub = first_leaf + 1100;
    for (uint64_t leaf = hub; leaf-- > first_leaf;) problem.edges.push_back({hub, leaf});
    std::vector<Seeds> queries = random_queries(first_leaf, 45, 5);
    queries.push_back({{hub, 1}});
    const Graph graph = graph_of(context, problem);
    barge_queries_options options = with(6, 0.3, 1e-10);
    options.exclude = BARGE_EXCLUDE_SEEDS;
    options.dangling_uniform = true; // so that none is pushed
    const std::vector<Answer> answers = ask(graph, queries, options);
    for (size_t query = 0; query < queries.size(); query++) {
        std::vector<bool> allowed(hub + 1, true);
        for (const auto &[id, weight] : queries[query]) allowed[id] = allowed[id] && weight == 0;
        EXPECT_LE(answers[query].report.error_bound, options.tolerance);
        expect_right_rows(answers[query], solve(problem, queries[query], options, answers[query].report.error_bound),
                          allowed, options.top);
    }
    std::vector<uint64_t> lowest_leaves(3);
    std::iota(lowest_leaves.begin(), lowest_leaves.end(), first_leaf);
    const auto only = std::make_unique<bool[]>(barge_graph_slots(graph.get()) + 1);
    for (size_t slot = 0; slot < barge_graph_slots(graph.get()); slot++)
        only[slot] = barge_graph_ids(graph.get())[slot] >= first_leaf;
    options.only = only.get();
    options.top = lowest_leaves.size();
    for (const Answer &answer : ask(graph, std::vector<Seeds>(3, {{hub, 1}}), options))
        EXPECT_EQ(ids_of(answer), lowest_leaves);
}

TEST(Queries, AGpuTakesThemTogetherIfItHasRoom) {
    if (!barge_has_gpu(Context())) GTEST_SKIP() << "needs a GPU";
    const Problem problem = {renumbered(uniform_edges(3000, 12000, 8))};
    const std::vector<Seeds> queries = random_queries(problem.vertices(), 3, 8);
    const barge_queries_options options = with(3, 0.2, 1e-12);
    for (const bool has_room : {true, false}) {
        // Only the simulator heeds this.
        const Environment memory(Variables{{"SIMULATOR_BYTES", has_room ? "100000000" : "1000000"}});
        const Context context(2);
        const Graph graph = graph_of(context, problem);
        const std::vector<Answer> answers = ask(graph, queries, options);
        for (size_t query = 0; query < queries.size(); query++)
            expect_right_rows(answers[query],
                              solve(problem, queries[query], options, answers[query].report.error_bound),
                              std::vector(problem.vertices(), true), options.top);
        if (has_room) {
            EXPECT_GT(barge_gpu_describe(context).peak_bytes, 1000U * barge_graph_slots(graph.get()));
        }
    }
}

TEST(Queries, AnswersDependNeitherOnThreadsNorOnTheirOrder) {
    const Problem problem = {renumbered(skewed_edges(3000, 20000, 3)), true};
    std::vector<Seeds> queries = random_queries(problem.vertices(), 12, 3);
    const Context one(1), three(3);
    const std::vector<Answer> first = ask(graph_of(one, problem), queries, with(5, 0.5, 1e-5));
    std::reverse(queries.begin(), queries.end());
    const std::vector<Answer> second = ask(graph_of(three, problem), queries, with(5, 0.5, 1e-5));
    for (size_t query = 0; query < queries.size(); query++) {
        const Answer &other = second[queries.size() - 1 - query];
        ASSERT_EQ(ids_of(first[query]), ids_of(other));
        for (size_t i = 0; i < 5; i++) EXPECT_NEAR(first[query].rows[i].score, other.rows[i].score, 1e-15);
    }
}

TEST(Queries, AMatrixSharesItsSeeds) {
    const Context context(2);
    const Problem problem = problems(2)[3];
    const Graph graph = graph_of(context, problem);
    const uint64_t ids[] = {4, 50, 9};
    const double weights[] = {1, 0, 0, 1, 2, 3, 0, 0, 5};
    barge_address seeds[3];
    ASSERT_OK(barge_graph_locate(graph.get(), ids, 3, seeds));
    const barge_queries queries = {3, nullptr, seeds, weights, 3};
    const barge_queries_options options = with(4, 0.5, 1e-6);
    barge_ranked rows[12];
    barge_query_report reports[3];
    ASSERT_OK(barge_pagerank_many(graph.get(), &queries, &options, rows, reports));
    for (size_t query = 0; query < 3; query++) {
        const double *row = weights + 3 * query;
        const Exact exact =
            solve(problem, {{4, row[0]}, {50, row[1]}, {9, row[2]}}, options, reports[query].error_bound);
        expect_right_rows({reports[query], {rows + 4 * query, rows + 4 * query + 4}}, exact,
                          std::vector(exact.size(), true), 4);
    }
}

TEST(Queries, BadInputIsRefusedAndALimitIsReported) {
    const Context context(2);
    const Graph graph = make_graph(context, path_edges(30, true));
    const barge_queries_options options = with(3, 0.85, 1e-10);
    for (const double weight : {-1.0, std::nan(""), HUGE_VAL, 0.0}) {
        ask(graph, {{{1, 1}}, {{2, weight}}}, options, BARGE_ERROR_ARGUMENT);
        EXPECT_TRUE(Contains(context.message(), "query 1"));
    }
    ask(graph, {{}}, options, BARGE_ERROR_ARGUMENT);
    for (const barge_queries_options &wrong : {with(0, 0.85, 1e-10), with(3, 1, 1e-10), with(3, 0.85, 1e-16)})
        ask(graph, {{{1, 1}}}, wrong, BARGE_ERROR_ARGUMENT);
    ask(make_graph(context, {{0, 1}, {1, 0}}, false, {1, -1}), {{{0, 1}}}, options, BARGE_ERROR_ARGUMENT);
    EXPECT_TRUE(ask(graph, {}, options).empty());

    barge_queries_options limited = options;
    limited.max_iterations = 2;
    for (const Answer &answer : ask(graph, {{{1, 1}}, {{2, 1}}, {{3, 1}}}, limited, BARGE_ERROR_NOT_CONVERGED)) {
        EXPECT_FALSE(answer.report.converged);
        EXPECT_EQ(answer.rows.size(), 3U);
    }
}

TEST(Queries, ASingleRankingStopsAtItsOrderToo) {
    const Context context(2);
    size_t early = 0;
    for (const Problem &problem : {problems(4)[1], problems(4)[2], twins(problems(4)[3], 0)}) {
        const Graph graph = graph_of(context, problem);
        const size_t n = problem.vertices(), slots = barge_graph_slots(graph.get());
        const Seeds seeds = {{n - 1, 1}};
        std::vector<double> teleport(slots + 1), scores(slots + 1);
        for (size_t slot = 0; slot < slots; slot++) teleport[slot] = barge_graph_ids(graph.get())[slot] == n - 1;
        barge_pagerank_options options{};
        options.damping = 0.6;
        options.teleport = teleport.data();
        barge_pagerank_report report{};
        bool is_proved = false;
        ASSERT_OK(barge_pagerank_until_order(graph.get(), &options, {3}, scores.data(), &report, &is_proved));
        EXPECT_TRUE(is_proved || report.converged);
        early += !report.converged;
        Answer answer = {{n, report.error_bound}};
        for (const auto &[id, score] : by_id(graph.get(), scores.data())) answer.rows.push_back({id, {}, score});
        const Exact exact = solve(problem, seeds, with(3, 0.6, 1e-10), report.error_bound);
        EXPECT_LE(distance(answer, exact), report.error_bound);
        std::stable_sort(answer.rows.begin(), answer.rows.end(), [](auto a, auto b) { return a.score > b.score; });
        answer.rows.resize(3);
        answer.report.order_proved = is_proved;
        expect_right_rows(answer, exact, std::vector(n, true), 3);
    }
    EXPECT_GE(early, 1U);
}

} // namespace
