#include "support/graphs.h"
#include "support/world.h"

#include <barge/checkpoint_file.h>
#include <barge/gpu.h>
#include <barge/pagerank.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace {

using Scores = std::map<uint64_t, double>;
using Exact = std::map<uint64_t, long double>;
using Matrix = std::vector<std::vector<long double>>;

// Column j says where vertex j's score goes. `ids` gets the vertices in order.
Matrix transitions(const Edges &edges, std::vector<uint64_t> &ids) {
    std::map<uint64_t, size_t> degree, index;
    for (const barge_edge &edge : edges) degree[edge.source]++, degree[edge.target];
    for (const auto &[id, unused] : degree) index[id] = ids.size(), ids.push_back(id);
    Matrix matrix(ids.size(), std::vector<long double>(ids.size()));
    for (const barge_edge &edge : edges) matrix[index[edge.target]][index[edge.source]] += 1.0L / degree[edge.source];
    for (size_t column = 0; column < ids.size(); column++)
        for (size_t row = 0; degree[ids[column]] == 0 && row < ids.size(); row++)
            matrix[row][column] = 1.0L / ids.size();
    return matrix;
}

// Gauss-Jordan elimination of (I - dP) x = (1 - d) / n, which is diagonally dominant and so needs no pivoting.
Exact solve_densely(const Edges &edges, long double damping) {
    std::vector<uint64_t> ids;
    Matrix system = transitions(edges, ids);
    const size_t n = ids.size();
    for (size_t row = 0; row < n; row++) {
        for (long double &entry : system[row]) entry *= -damping;
        system[row][row] += 1;
        system[row].push_back((1 - damping) / n);
    }
    for (size_t pivot = 0; pivot < n; pivot++) {
        for (size_t row = 0; row < n; row++) {
            const long double factor = system[row][pivot] / system[pivot][pivot];
            for (size_t column = pivot; row != pivot && column <= n; column++)
                system[row][column] -= factor * system[pivot][column];
        }
    }
    Exact exact;
    for (size_t row = 0; row < n; row++) exact[ids[row]] = system[row][n] / system[row][row];
    return exact;
}

struct Ranking {
    barge_status status;
    barge_pagerank_report report;
    Scores scores;

    long double distance(const Exact &exact) const {
        EXPECT_EQ(scores.size(), exact.size());
        long double sum = 0;
        for (const auto &[id, score] : exact) sum += fabsl(scores.at(id) - score);
        return sum;
    }
};

Ranking rank(const Graph &graph, const barge_pagerank_options &options) {
    std::vector<double> scores(barge_graph_slots(graph.get()));
    barge_pagerank_report report{};
    const barge_status status = barge_pagerank(graph.get(), &options, scores.data(), &report);
    return {status, report, by_id(graph.get(), scores.data())};
}

barge_pagerank_options with(double damping, double tolerance, uint64_t max_iterations = 0) {
    barge_pagerank_options options{};
    options.damping = damping;
    options.damping_given = true;
    options.tolerance = tolerance;
    options.max_iterations = max_iterations;
    return options;
}

void expect_proved(const Ranking &ranking, const Exact &exact, double tolerance) {
    EXPECT_EQ(ranking.status, BARGE_OK);
    EXPECT_TRUE(ranking.report.converged);
    EXPECT_LE(ranking.report.error_bound, tolerance);
    EXPECT_LE(ranking.distance(exact), ranking.report.error_bound);
}

TEST(PageRank, MatchesADenseSolverWithinItsBound) {
    const Context context(2);
    std::vector<Edges> graphs = {{{5, 5}},
                                 {{0, 1}},
                                 {{1, 2}, {2, 1}, {3, 1}},
                                 star_edges(30, true),
                                 star_edges(30, false),
                                 both_ways(star_edges(30, true)),
                                 path_edges(40),
                                 path_edges(7, true)};
    for (uint64_t seed = 1; seed <= 5; seed++) {
        graphs.push_back(uniform_edges(20 * seed, 15 * seed * seed, seed));
        graphs.push_back(with_ids(skewed_edges(30 * seed, 90 * seed, seed), 0x9e3779b97f4a7c15));
    }
    const std::pair<double, double> settings[] = {{0, 1e-14},    {0.5, 1e-2},   {0.85, 1e-6},
                                                  {0.85, 1e-10}, {0.85, 2e-14}, {0.99, 1e-10}};
    for (const Edges &edges : graphs) {
        const Graph graph = make_graph(context, edges);
        for (const auto &[damping, tolerance] : settings) {
            SCOPED_TRACE(testing::Message()
                         << edges.size() << " edges, damping " << damping << ", tolerance " << tolerance);
            expect_proved(rank(graph, with(damping, tolerance)), solve_densely(edges, damping), tolerance);
        }
    }
}

// Power iteration in long double, far past convergence; weights are scaled per source, as huge ones need.
Exact solve_weighted(const Edges &edges, const std::vector<double> &weights, const Exact &seeds, bool dangling_uniform,
                     const Exact &targets = {}) {
    Exact totals, scores;
    for (size_t i = 0; i < edges.size(); i++) totals[edges[i].source] += weights[i], totals[edges[i].target];
    for (const auto &[id, total] : totals) scores[id] = seeds.count(id) ? seeds.at(id) : 0;
    for (int step = 0; step < 300; step++) {
        long double dangling = 0;
        Exact next;
        for (const auto &[id, total] : totals) dangling += total == 0 ? scores[id] : 0;
        for (const auto &[id, total] : totals) {
            const long double seed = seeds.count(id) ? seeds.at(id) : 0;
            long double dangling_part = dangling_uniform ? 1.0L / totals.size() : seed;
            if (!targets.empty()) dangling_part = targets.count(id) ? targets.at(id) : 0;
            next[id] = (1 - 0.85L) * seed + 0.85L * dangling * dangling_part;
        }
        for (size_t i = 0; i < edges.size(); i++)
            if (weights[i] > 0)
                next[edges[i].target] += 0.85L * scores[edges[i].source] * weights[i] / totals[edges[i].source];
        scores = next;
    }
    return scores;
}

// A number for each slot, in another scale.
std::vector<double> by_slot(const Graph &graph, const Exact &numbers, double scale) {
    std::vector<double> values(barge_graph_slots(graph.get()));
    for (size_t slot = 0; slot < values.size(); slot++)
        if (const uint64_t id = barge_graph_ids(graph.get())[slot]; numbers.count(id))
            values[slot] = static_cast<double>(numbers.at(id)) * scale;
    return values;
}

TEST(PageRank, WeightsSeedsAndWarmStartsKeepTheBoundAndExactZeros) {
    const Context context;
    const double scales[] = {1, 1e308, 1e-320, 1e-30};
    for (uint64_t seed = 0; seed < 8; seed++) {
        const Edges edges = uniform_edges(90, 200, seed);
        std::vector<double> weights(edges.size());
        for (size_t i = 0; i < edges.size(); i++)
            weights[i] = static_cast<double>(i % 7) / 4 * (seed < 2 ? 1 : scales[edges[i].source % 4]);
        const Exact seeds = {{edges[1].source, 0.75L},
                             {edges[1].source == edges[2].target ? edges[3].target : edges[2].target, 0.25L}};
        const Graph graph = make_graph(context, edges, false, weights);
        const std::vector<double> teleport = by_slot(graph, seeds, seed % 2 ? 1.7e308 : 2), start(teleport.size(), 3);
        barge_pagerank_options options = with(0.85, seed % 3 ? 1e-10 : 1e-13);
        options.teleport = teleport.data();
        options.start = seed % 2 ? start.data() : nullptr;
        options.dangling_uniform = seed % 4 == 3;
        const Exact exact = solve_weighted(edges, weights, seeds, options.dangling_uniform);
        const Ranking ranking = rank(graph, options);
        expect_proved(ranking, exact, options.tolerance);
        for (const auto &[id, score] : exact) EXPECT_EQ(ranking.scores.at(id) == 0, score == 0) << seed << " " << id;
    }
    EXPECT_EQ(rank(make_graph(context, {{1, 2}}, false, {-1}), {}).status, BARGE_ERROR_ARGUMENT);
}

TEST(PageRank, ADanglingVectorKeepsTheBoundAndExactZeros) {
    const Context context;
    for (uint64_t trial = 0; trial < 16; trial++) {
        const bool is_seeded = trial & 1, is_weighted = trial & 2, is_warm = trial & 4, is_closed = trial & 8;
        Edges edges = uniform_edges(90, 130, trial);
        edges.insert(edges.end(), {{100, 101}, {101, 100}, {102, 103}, {104, 105}, {105, 104}, {106, 104}});
        const std::vector<double> weights =
            is_weighted ? small_weights(edges.size()) : std::vector<double>(edges.size(), 1);
        const Graph graph = make_graph(context, edges, false, is_weighted ? weights : std::vector<double>());
        // No dangling vertex can be reached from 100, and only dangling scores can reach 104.
        Exact seeds = {{is_closed ? 100 : 102, 1}};
        const Exact targets = {{edges[0].source, 0.625L}, {104, 0.375L}};
        if (!is_seeded) {
            for (const barge_edge &edge : edges) seeds[edge.source] = seeds[edge.target] = 0;
            for (auto &[id, weight] : seeds) weight = 1.0L / seeds.size();
        }
        const std::vector<double> teleport = by_slot(graph, seeds, 5),
                                  dangling = by_slot(graph, targets, trial % 3 ? 8 : 0x1p1020),
                                  start(teleport.size(), 1);
        barge_pagerank_options options = with(0.85, trial % 3 ? 1e-10 : 2e-14);
        options.teleport = is_seeded ? teleport.data() : nullptr;
        options.start = is_warm ? start.data() : nullptr;
        options.dangling = dangling.data();
        SCOPED_TRACE(trial);
        const Exact exact = solve_weighted(edges, weights, seeds, false, targets);
        const Ranking ranking = rank(graph, options);
        expect_proved(ranking, exact, options.tolerance);
        EXPECT_EQ(ranking.scores.at(104) == 0, is_seeded && is_closed);
        EXPECT_EQ(ranking.scores.at(106) == 0, is_seeded);
    }
}

TEST(PageRank, RefusesADanglingVectorThatIsNoDistribution) {
    const Context context;
    const Graph graph = make_graph(context, path_edges(9));
    for (const double weight : {0.0, -1.0, double(NAN), double(INFINITY), 1.0}) {
        const std::vector<double> dangling(barge_graph_slots(graph.get()), weight);
        barge_pagerank_options options{};
        options.dangling = dangling.data();
        options.dangling_uniform = weight == 1;
        EXPECT_EQ(rank(graph, options).status, BARGE_ERROR_ARGUMENT) << weight;
        EXPECT_TRUE(Contains(context.message(), "dangling"));
    }
}

// The L1 residual over (1 - damping), in long double, which bounds the error whatever the solver did.
long double independent_bound(const Edges &edges, const std::vector<double> &weights, const Scores &scores,
                              long double damping, const uint64_t *seed = nullptr,
                              const uint64_t *dangling_target = nullptr) {
    const size_t ids = scores.rbegin()->first + 1;
    std::vector<long double> before(ids), totals(ids), after(ids);
    for (const auto &[id, score] : scores) before[id] = score;
    const auto weight = [&](size_t edge) { return weights.empty() ? 1 : weights[edge]; };
    for (size_t i = 0; i < edges.size(); i++) totals[edges[i].source] += weight(i);
    for (size_t i = 0; i < edges.size(); i++)
        after[edges[i].target] += damping * before[edges[i].source] * weight(i) / totals[edges[i].source];
    long double dangled = 0, residual = 0;
    for (const auto &[id, score] : scores) dangled += totals[id] == 0 ? damping * score : 0;
    const long double teleported = 1 - damping + (dangling_target ? 0 : dangled);
    if (dangling_target) after[*dangling_target] += dangled;
    for (const auto &[id, score] : scores)
        residual += fabsl(after[id] + teleported * (seed ? id == *seed : 1.0L / scores.size()) - score);
    return residual / (1 - damping);
}

// Like a crawl: links to close ids in both directions, loops, and now and then a far one.
Edges local_edges(uint64_t vertices, size_t count) {
    Edges edges = uniform_edges(vertices, count, 3);
    for (size_t i = 0; i < count; i++)
        if (i % 200 > 0) edges[i].target = (edges[i].source + vertices + edges[i].target % 9 - 4) % vertices;
    return edges;
}

TEST(PageRank, NeedsFarFewerStepsWhereIdsHaveLocality) {
    const Context context;
    if (barge_has_gpu(context)) GTEST_SKIP() << "Gauss-Seidel blocks are for the CPU";
    const Edges edges = local_edges(40000, 200000);
    for (const std::vector<double> &weights : {std::vector<double>(), small_weights(edges.size())}) {
        const Graph graph = make_graph(context, edges, false, weights);
        ASSERT_TRUE(barge_graph_summarize(graph.get()).has_locality);
        for (const auto &[damping, most_steps] : {std::pair{0.85, 45U}, std::pair{0.999, 1500U}}) {
            const Ranking ranking = rank(graph, with(damping, 1e-10));
            EXPECT_EQ(ranking.status, BARGE_OK);
            EXPECT_LE(ranking.report.iterations, most_steps) << damping;
            EXPECT_LE(independent_bound(edges, weights, ranking.scores, damping), 1e-10) << damping;
            for (const auto &[id, score] : ranking.scores) ASSERT_GT(score, 0) << id;
        }
        const uint64_t target = edges[0].source;
        const std::vector<double> dangling = by_slot(graph, {{target, 1}}, 1);
        barge_pagerank_options options{};
        options.dangling = dangling.data();
        const Ranking aimed = rank(graph, options);
        EXPECT_LE(aimed.report.iterations, 45U);
        EXPECT_LE(independent_bound(edges, weights, aimed.scores, 0.85, nullptr, &target), 1e-10);
    }
}

// A lattice with some streets missing. Plain steps would need 100 to 130, and 1,800 to 2,300 at the higher damping.
TEST(PageRank, AcceleratesASymmetricGraphAndIsNotFooledByABalancedOne) {
    const Context context;
    const uint64_t width = 100, vertices = width * width;
    Edges streets, one_way_rings;
    for (uint64_t vertex = 0; vertex < vertices; vertex++)
        for (const uint64_t step : {uint64_t{1}, width})
            if (vertex + step < vertices && barge_mix(vertex * width + step) % 3 > 0)
                streets.push_back({vertex, vertex + step});
    for (const bool is_undirected : {false, true}) {
        const Graph graph = make_graph(context, is_undirected ? streets : both_ways(streets), is_undirected);
        for (const auto &[damping, most_steps] : {std::pair{0.85, 44U}, std::pair{0.99, 190U}}) {
            const Ranking ranking = rank(graph, with(damping, 1e-10));
            EXPECT_EQ(ranking.status, BARGE_OK);
            const bool shows_balance = is_undirected || context.ranks == 1; // a cut hides it in so small a graph
            EXPECT_LE(ranking.report.iterations, shows_balance ? most_steps : 2 * most_steps) << damping;
            EXPECT_LE(independent_bound(both_ways(streets), {}, ranking.scores, damping), 1e-10) << damping;
        }
    }

    // Every vertex has as many in-edges as out-edges, but the eigenvalues are far from real.
    for (uint64_t first = 0; first < vertices; first += 5) {
        for (uint64_t i = 0; i < 5; i++) one_way_rings.push_back({first + i, first + (i + 1) % 5});
        for (uint64_t i = 0; first < vertices / 2 && i < 3; i++)
            one_way_rings.push_back({first + i, first + (i + 1) % 3});
    }
    const Ranking ranking = rank(make_graph(context, one_way_rings), {});
    EXPECT_EQ(ranking.status, BARGE_OK);
    EXPECT_LE(ranking.report.iterations, 90U);
    EXPECT_LE(independent_bound(one_way_rings, {}, ranking.scores, 0.85), 1e-10);
}

TEST(PageRank, SolvesAnAcyclicGraphInOnePassAndIsNotFooledByAHiddenCycle) {
    const Context context(3); // the pass is serial, so it is not taken with many threads
    if (barge_has_gpu(context)) GTEST_SKIP() << "that pass is for the CPU";
    const uint64_t vertices = 200000;
    const auto scrambled = [&](uint64_t age) { return age * 100003 % vertices; };
    Edges edges = uniform_edges(vertices - 1, 400000, 4);
    for (barge_edge &edge : edges) edge = {scrambled(edge.source + 1), scrambled(edge.target % (edge.source + 1))};
    const uint64_t seed = edges[0].source;
    for (const bool has_cycle : {false, true}) {
        if (has_cycle) edges.insert(edges.end(), {{vertices, vertices + 1}, {vertices + 1, vertices}, {vertices, 0}});
        const std::vector<double> weights = has_cycle ? std::vector<double>() : small_weights(edges.size());
        const Graph graph = make_graph(context, edges, false, weights);
        ASSERT_TRUE(barge_graph_summarize(graph.get()).seems_acyclic);
        std::vector<double> teleport(barge_graph_slots(graph.get()));
        for (size_t slot = 0; slot < teleport.size(); slot++)
            teleport[slot] = barge_graph_ids(graph.get())[slot] == seed;
        for (const bool is_seeded : {false, true}) {
            barge_pagerank_options options{};
            options.teleport = is_seeded ? teleport.data() : nullptr;
            if (!has_cycle && context.ranks == 1) options.max_iterations = 1; // or pushes from the seed would do
            const Ranking ranking = rank(graph, options);
            EXPECT_EQ(ranking.status, BARGE_OK);
            EXPECT_TRUE(ranking.report.iterations == 1 || has_cycle || context.ranks > 1);
            EXPECT_LE(independent_bound(edges, weights, ranking.scores, 0.85, is_seeded ? &seed : nullptr), 1e-10);
        }
        if (has_cycle) continue;
        barge_pagerank_options aimed{};
        aimed.dangling = teleport.data();
        EXPECT_LE(independent_bound(edges, weights, rank(graph, aimed).scores, 0.85, nullptr, &seed), 1e-10);
    }
}

// Two layers with a hub at each end, whose edges fill more than one chunk of the pass and many laps of its counters.
TEST(PageRank, ThePassProvesItsOwnBoundOrLeavesThatToSteps) {
    const Context context(2);
    if (barge_has_gpu(context) || context.ranks > 1) GTEST_SKIP() << "that pass is for the CPU of a lone rank";
    const uint64_t middle = 140032; // a multiple of 256
    Edges edges;
    for (uint64_t vertex = 0; vertex < middle; vertex++)
        edges.insert(edges.end(), {{middle, vertex}, {vertex, middle + 1 + (vertex < 257)}});
    std::vector<double> huge = small_weights(edges.size());
    for (double &weight : huge) weight *= 1e305;
    for (const std::vector<double> &weights : {std::vector<double>(), small_weights(edges.size()), huge}) {
        const Graph graph = make_graph(context, edges, false, weights);
        // The second needs the tiles, so the third has to make the CSR again.
        for (const double tolerance : {1e-8, 1e-12, 1e-8}) {
            const Ranking ranking = rank(graph, with(0.85, tolerance, weights == huge || tolerance < 1e-8 ? 0 : 1));
            EXPECT_EQ(ranking.status, BARGE_OK);
            EXPECT_LE(ranking.report.error_bound, tolerance);
            EXPECT_LE(independent_bound(edges, weights, ranking.scores, 0.85), tolerance);
        }
    }
    std::vector<double> one_negative = small_weights(edges.size());
    one_negative[0] = -1;
    EXPECT_EQ(rank(make_graph(context, edges, false, one_negative), {}).status, BARGE_ERROR_ARGUMENT);
}

TEST(PageRank, SweepsInSectionsTakeFewerSteps) {
    const Context context(2);
    if (barge_has_gpu(context) || context.ranks > 1) GTEST_SKIP() << "sections are for the CPU of a lone rank";
    const Edges edges = uniform_edges(150000, 900000, 2);
    const Ranking ranking = rank(make_graph(context, edges), {});
    EXPECT_LE(independent_bound(edges, {}, ranking.scores, 0.85), 1e-10);
    EXPECT_LE(ranking.report.iterations, 23U) << "synchronous sweeps take 26";
}

TEST(PageRank, SmallComponentsWithScatteredIdsTakeFewSteps) {
    const Context context(2);
    const uint64_t vertices = 200000;
    std::vector<uint64_t> ids(vertices);
    std::iota(ids.begin(), ids.end(), 0);
    std::shuffle(ids.begin(), ids.end(), std::mt19937_64(1));
    Edges edges;
    for (uint64_t first = 0; first < vertices; first += 4) {
        for (uint64_t i = 0; i < 4; i++) edges.push_back({ids[first + i], ids[first + (i + 1) % 4]});
        edges.push_back({ids[first], ids[first + 2]});
    }
    const Ranking ranking = rank(make_graph(context, edges), with(0.85, 1e-6));
    EXPECT_LE(independent_bound(edges, {}, ranking.scores, 0.85), 1e-6);
    EXPECT_LE(ranking.report.iterations, 15U) << "sweeps in sections take over 40";
}

// On one CPU rank, the first two of these periodic graphs converge only by halved steps.
TEST(PageRank, RoundingDoesNotKeepAnOscillationAlive) {
    const Context context(1);
    const std::tuple<Edges, double, double> cases[] = {
        {{{0, 1}, {0, 2}, {1, 0}, {2, 0}}, 0.999, 1.5e-12},
        {{{0, 1}, {1, 2}, {2, 3}, {3, 0}, {4, 0}, {5, 0}, {6, 0}}, 0.995, 3e-13},
        {{{1, 2}, {2, 1}, {3, 1}, {4, 5}, {5, 6}, {6, 4}, {7, 4}}, 0.9999, 1e-10}};
    for (const auto &[edges, damping, tolerance] : cases)
        expect_proved(rank(make_graph(context, edges), with(damping, tolerance)), solve_densely(edges, damping),
                      tolerance);
}

// Adding one value many times errs in one direction, by far more than this tolerance.
TEST(PageRank, TheBoundHoldsForALargeHub) {
    const Context context;
    const uint64_t leaves = 100000;
    const long double damping = 0.85, n = leaves + 1, hub = (damping + (1 - damping) / n) / (1 + damping);
    Exact exact = {{0, hub}};
    for (uint64_t leaf = 1; leaf <= leaves; leaf++) exact[leaf] = (1 - hub) / leaves;
    expect_proved(rank(make_graph(context, star_edges(leaves, true), true), with(0.85, 1e-13)), exact, 1e-13);
}

TEST(PageRank, TheBoundHoldsWhenIterationsRunOut) {
    const Context context;
    const Edges edges = both_ways(path_edges(60));
    const Graph graph = make_graph(context, edges);
    for (uint64_t limit = 1; limit < 12; limit++) {
        const Ranking ranking = rank(graph, with(0.85, 1e-10, limit));
        EXPECT_EQ(ranking.status, BARGE_ERROR_NOT_CONVERGED);
        EXPECT_FALSE(ranking.report.converged);
        EXPECT_EQ(ranking.report.iterations, limit);
        EXPECT_LE(ranking.distance(solve_densely(edges, 0.85)), ranking.report.error_bound);
    }
}

TEST(PageRank, FixedStepsAreSynchronous) {
    const Context context;
    const Edges edges = skewed_edges(80, 200, 6);
    const Graph graph = make_graph(context, edges);
    std::vector<uint64_t> ids;
    const Matrix matrix = transitions(edges, ids);
    Exact expected;
    for (const uint64_t id : ids) expected[id] = 1.0L / ids.size();
    barge_pagerank_options options{};
    options.fixed_steps = true;
    for (; options.iterations < 5; options.iterations++) {
        const Ranking ranking = rank(graph, options);
        EXPECT_OK(ranking.status);
        EXPECT_EQ(ranking.report.iterations, options.iterations);
        EXPECT_LE(ranking.distance(expected), 2e-15);
        const Exact before = expected;
        for (size_t row = 0; row < ids.size(); row++) {
            expected[ids[row]] = 0.15L / ids.size();
            for (size_t column = 0; column < ids.size(); column++)
                expected[ids[row]] += 0.85L * matrix[row][column] * before.at(ids[column]);
        }
    }
}

// On several ranks, the threads decide which edges are sampled to set the ranks' ranges, and so the order of sums.
TEST(PageRank, ThreadsChangeNoBitOnOneRankAndStayWithinTheBoundOnSeveral) {
    const Context one(1), four(4);
    for (const Edges &edges :
         {skewed_edges(150000, 200000, 7), uniform_edges(120000, 250000, 7), local_edges(40000, 200000)}) {
        const Ranking expected = rank(make_graph(one, edges), {}), found = rank(make_graph(four, edges), {});
        EXPECT_EQ(expected.status, BARGE_OK);
        EXPECT_EQ(found.status, BARGE_OK);
        EXPECT_GT(found.scores.size(), 10000U);
        const double allowed = one.ranks == 1 ? 0 : expected.report.error_bound + found.report.error_bound;
        EXPECT_LE(found.distance(Exact(expected.scores.begin(), expected.scores.end())), allowed);
    }
}

TEST(PageRank, ACheckpointIsOnlyForItsOwnDanglingVector) {
    const Context context;
    const Folder folder{context};
    const Graph graph = make_graph(context, path_edges(40));
    const std::vector<double> first = by_slot(graph, {{3, 1}}, 1), second = by_slot(graph, {{4, 1}}, 1);
    const auto go_on = [&](const double *teleport, const double *dangling, uint64_t limit) {
        barge_pagerank_options options = with(0.85, 1e-10, limit);
        options.teleport = teleport;
        options.dangling = dangling;
        const barge_checkpoint_options rarely = {1e9};
        EXPECT_OK(barge_checkpoint_open(context, (folder.path + "/saved").c_str(), &rarely, &options.checkpoint));
        const barge_status status = rank(graph, options).status;
        barge_checkpoint_close(options.checkpoint, status == BARGE_OK);
        return status;
    };
    EXPECT_EQ(go_on(nullptr, first.data(), 2), BARGE_ERROR_NOT_CONVERGED);
    EXPECT_EQ(go_on(nullptr, second.data(), 0), BARGE_ERROR_INPUT);
    EXPECT_EQ(go_on(first.data(), nullptr, 0), BARGE_ERROR_INPUT);
    EXPECT_EQ(go_on(nullptr, first.data(), 0), BARGE_OK);
}

TEST(PageRank, RefusesWhatItCannotProve) {
    const Context context;
    const Graph graph = make_graph(context, path_edges(9));
    for (const auto &options :
         {with(1, 1e-6), with(-0.1, 1e-6), with(NAN, 1e-6), with(0.85, 1e-16), with(0.85, NAN), with(0.85, -1)})
        EXPECT_EQ(rank(graph, options).status, BARGE_ERROR_ARGUMENT);
    EXPECT_EQ(rank(make_graph(context, {}), {}).status, BARGE_OK);
}

} // namespace
