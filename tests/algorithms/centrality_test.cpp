// HITS, Katz and eigenvector centrality and their drivers, against plain iteration in extended precision.
#include "support/graphs.h"
#include "support/world.h"

#include <barge/barge.h>
// The template below would otherwise include this inside the namespace.
#include <barge/detail/fixed_point_run.h>

#include <cmath>
#include <functional>
#include <utility>

namespace {

using Vector = std::vector<long double>;

// Its vertices are all the numbers up to the largest, so some may have no edge.
struct Example {
    std::string name;
    Edges edges;
    std::vector<double> weights;
    bool undirected = false;

    size_t vertices() const {
        uint64_t largest = 0;
        for (const barge_edge &edge : edges) largest = std::max({largest, edge.source, edge.target});
        return largest + 1;
    }

    Graph build(const Context &context, barge_partitioner_fn *partitioner = nullptr) const {
        const barge_graph_options options = {undirected, !weights.empty(), false, BARGE_KEEP_ALL, {0, partitioner}};
        barge_builder *builder = nullptr;
        barge_graph *graph = nullptr;
        EXPECT_OK(barge_builder_create(context, &options, &builder));
        if (context.is_last()) {
            std::vector<uint64_t> ids(vertices());
            for (size_t id = 0; id < ids.size(); id++) ids[id] = id;
            EXPECT_OK(barge_builder_add_vertices(builder, 0, ids.data(), ids.size()));
            EXPECT_OK(barge_builder_add(builder, 0, edges.data(), weights.data(), edges.size()));
        }
        EXPECT_OK(barge_builder_finish(builder, &graph));
        return {graph, barge_graph_destroy};
    }

    Vector received(const Vector &values, bool backward = false) const {
        Vector sums(values.size());
        for (size_t i = 0; i < edges.size(); i++) {
            const auto [source, target] = edges[i];
            const double weight = weights.empty() ? 1 : weights[i];
            if (!backward || undirected) sums[target] += weight * values[source];
            if (undirected ? source != target : backward) sums[source] += weight * values[target];
        }
        return sums;
    }
};

long double norm(const Vector &values, int power) {
    long double sum = 0;
    for (const long double value : values) sum += power == 1 ? std::abs(value) : value * value;
    return power == 1 ? sum : std::sqrt(sum);
}

Vector scaled(Vector values, int power) {
    const long double size = norm(values, power);
    for (long double &value : values) value /= size;
    return values;
}

Vector plus(Vector values, const Vector &more, long double factor = 1) {
    for (size_t i = 0; i < values.size(); i++) values[i] += factor * more[i];
    return values;
}

Vector settle(size_t vertices, const std::function<Vector(const Vector &)> &step) {
    Vector values(vertices, 1);
    for (int steps = 0; steps < 100000; steps++) {
        const Vector last = std::exchange(values, step(values));
        if (norm(plus(values, last, -1), 1) <= 1e-16L * norm(values, 1)) return values;
    }
    ADD_FAILURE() << "the reference did not converge";
    return values;
}

Vector plain_hubs(const Example &graph) {
    return settle(graph.vertices(),
                  [&](const Vector &x) { return scaled(graph.received(graph.received(x), true), 1); });
}

Vector plain_katz(const Example &graph, double alpha, const Vector &beta) {
    return scaled(settle(graph.vertices(), [&](const Vector &x) { return plus(beta, graph.received(x), alpha); }), 2);
}

// Keeping half of the old values ends the swing of a periodic graph.
Vector plain_eigenvector(const Example &graph) {
    return settle(graph.vertices(), [&](const Vector &x) { return scaled(plus(x, scaled(graph.received(x), 2)), 2); });
}

Vector gathered(const Graph &graph, const std::vector<double> &own) {
    Vector all;
    for (const auto &[id, value] : by_id(graph.get(), own.data())) all.push_back(value);
    return all;
}

double distance(const Graph &graph, const std::vector<double> &own, const Vector &expected, int power) {
    return static_cast<double>(norm(plus(gathered(graph, own), expected, -1), power));
}

std::vector<double> room_for(const Graph &graph) { return std::vector<double>(barge_graph_slots(graph.get())); }

Edges joined(Edges first, const Edges &second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

// Every cycle's length is a multiple of the period.
Edges periodic_edges(uint64_t period, uint64_t seed) {
    Edges edges = uniform_edges(12, 60 * period, seed);
    for (size_t i = 0; i < edges.size(); i++)
        edges[i] = {edges[i].source * period + i % period, edges[i].target * period + (i + 1) % period};
    return edges;
}

// Pairs that point at each other, each of which leads to the next.
Edges chain_of_pairs(uint64_t pairs) {
    Edges edges = path_edges(2 * pairs - 1);
    for (uint64_t pair = 0; pair < pairs; pair++) edges.push_back({2 * pair + 1, 2 * pair});
    return edges;
}

std::vector<Example> examples() {
    std::vector<double> with_zeros = small_weights(400);
    for (size_t i = 0; i < with_zeros.size(); i += 5) with_zeros[i] = 0;
    std::vector<double> huge = small_weights(150);
    for (double &weight : huge) weight *= 1e200;
    return {{"a loop, and empty ranks", {{0, 0}}},
            {"loops, repeats and lone vertices", skewed_edges(700, 1500, 1)},
            {"weights", uniform_edges(90, 400, 2), with_zeros},
            {"huge weights", uniform_edges(40, 150, 3), huge, true},
            {"bipartite", periodic_edges(2, 4), {}, true},
            {"period 5", periodic_edges(5, 5), small_weights(300)},
            {"a weighted cycle", path_edges(7, true), small_weights(7)},
            {"a star", star_edges(300, true), {}, true},
            {"a mesh given both ways", both_ways(shuffled_mesh_edges(8))},
            {"twins", joined(periodic_edges(1, 6), with_ids(periodic_edges(1, 6), 1, 12)), {}, true}};
}

// One rank goes back over the forward tiles, and several over the reversed graph.
TEST(Centrality, HitsAgreesWithPlainIteration) {
    const Context context(2);
    for (const Example &example : examples()) {
        SCOPED_TRACE(example.name);
        const Graph graph = example.build(context);
        std::vector<double> hubs = room_for(graph), authorities = room_for(graph);
        barge_centrality_report report{};
        ASSERT_OK(barge_hits(graph.get(), nullptr, hubs.data(), authorities.data(), &report));
        const Vector expected = plain_hubs(example);
        EXPECT_LT(distance(graph, hubs, expected, 1), 1e-10);
        EXPECT_LT(distance(graph, authorities, scaled(example.received(expected), 1), 1), 1e-10);
        EXPECT_TRUE(report.iteration.converged && !report.iteration.is_proved);
        EXPECT_EQ(report.iteration.on_gpu, barge_has_gpu(context));
    }
}

TEST(Centrality, EigenvectorAndKatzAgreeWithPlainIteration) {
    const Context context(2);
    for (const Example &example : examples()) {
        SCOPED_TRACE(example.name);
        const Graph graph = example.build(context);
        std::vector<double> scores = room_for(graph);
        barge_centrality_report report{};
        ASSERT_OK(barge_eigenvector(graph.get(), nullptr, scores.data(), &report));
        const Vector expected = plain_eigenvector(example);
        const auto eigenvalue = static_cast<double>(norm(example.received(expected), 2));
        EXPECT_LT(distance(graph, scores, expected, 2), 1e-10);
        EXPECT_NEAR(report.eigenvalue / eigenvalue, 1, 1e-9);

        for (const double alpha : {0.0, 0.8 / eigenvalue}) {
            const barge_katz_options options = {{}, alpha};
            ASSERT_OK(barge_katz(graph.get(), &options, scores.data(), &report));
            EXPECT_TRUE(alpha > 0 || (report.alpha * eigenvalue > 0.2 && report.alpha * eigenvalue < 0.51));
            EXPECT_TRUE(report.iteration.is_proved && report.iteration.error <= 1e-10);
            EXPECT_EQ(report.iteration.on_gpu, barge_has_gpu(context));
            const Vector exact = plain_katz(example, report.alpha, Vector(example.vertices(), 1));
            EXPECT_LE(distance(graph, scores, exact, 2), report.iteration.error);
        }
    }
}

// It takes hundreds of steps, under polynomials of growing degree.
TEST(Centrality, EigenvectorOfALongPathIsASine) {
    const Context context(1);
    if (context.ranks > 2 || barge_has_gpu(context)) GTEST_SKIP() << "so many steps take too long there";
    const size_t vertices = 501;
    const Graph graph = Example{"", path_edges(vertices - 1), {}, true}.build(context);
    std::vector<double> scores = room_for(graph);
    ASSERT_OK(barge_eigenvector(graph.get(), nullptr, scores.data(), nullptr));
    Vector expected(vertices);
    for (size_t i = 0; i < vertices; i++) expected[i] = std::sin(M_PI * static_cast<double>(i + 1) / (vertices + 1));
    EXPECT_LT(distance(graph, scores, scaled(expected, 2), 2), 1e-10);
}

TEST(Centrality, EigenvectorOfAChainOfComponentsLiesOnTheLast) {
    const Context context(1);
    // The lone vertices make the last graph too large for early elimination, so its components are solved apart.
    for (const auto &[pairs, last] : {std::pair<uint64_t, uint64_t>{2, 4}, {40, 80}, {40, 2100}}) {
        const Graph graph =
            Example{"", joined(chain_of_pairs(pairs), {{last, 0}})}.build(context, barge_partition_hash);
        std::vector<double> scores = room_for(graph);
        barge_centrality_report report{};
        ASSERT_OK(barge_eigenvector(graph.get(), nullptr, scores.data(), &report));
        Vector expected(last + 1);
        expected[2 * pairs - 1] = expected[2 * pairs - 2] = std::sqrt(0.5L);
        EXPECT_LT(distance(graph, scores, expected, 2), 1e-10);
        EXPECT_FALSE(report.may_be_ambiguous);
    }
}

TEST(Centrality, EigenvectorNeedsACycleAndKnowsWhenItIsUnique) {
    const Context context(1);
    const Example acyclic[] = {{"a path", path_edges(30)}, {"a weight of 0", path_edges(3, true), {1, 0, 1}}};
    for (const Example &example : acyclic) {
        const Graph graph = example.build(context);
        EXPECT_EQ(barge_eigenvector(graph.get(), nullptr, room_for(graph).data(), nullptr), BARGE_ERROR_INPUT);
        EXPECT_TRUE(Contains(context.message(), "acyclic"));
    }
    const Edges triangle = path_edges(3, true), twins = joined(triangle, with_ids(triangle, 1, 3));
    const Edges heavy_sink = {{0, 3}, {0, 3}, {0, 3}, {3, 4}, {3, 4}, {3, 5}};
    const std::pair<Example, bool> cases[] = {
        {{"triangles that share a vertex", joined(triangle, with_ids(triangle, 1, 2))}, false},
        {{"twins", twins}, true},
        {{"undirected twins", twins, {}, true}, true},
        {{"twins with one sink", joined(twins, {{0, 6}, {3, 6}, {6, 7}})}, true},
        {{"twins joined by a weight of 0", joined(twins, {{0, 3}, {3, 0}}), {1, 1, 1, 1, 1, 1, 0, 0}}, true},
        {{"a heavier twin", twins, {1, 1, 1, 1, 1, 1.001}}, false},
        {{"a top score after the cycle", joined(triangle, heavy_sink)}, false},
        {{"a triangle and an edge", joined(triangle, {{3, 4}}), {}, true}, false}};
    for (const auto &[example, has_tie] : cases) {
        const Graph graph = example.build(context);
        barge_centrality_report report{};
        ASSERT_OK(barge_eigenvector(graph.get(), nullptr, room_for(graph).data(), &report));
        EXPECT_EQ(report.may_be_ambiguous, has_tie) << example.name;
    }
}

// Iteration would need several times as many steps as the cycle has vertices.
TEST(Centrality, EigenvectorOfALongCycleWithChords) {
    const Context context(1);
    if (context.ranks > 2 || barge_has_gpu(context)) GTEST_SKIP() << "so many steps take too long there";
    const size_t vertices = 5000;
    const Example example = {"", joined(path_edges(vertices, true), {{10, 1700}, {2500, 400}, {4000, 4321}})};
    const Graph graph = example.build(context);
    std::vector<double> scores = room_for(graph);
    barge_centrality_report report{};
    ASSERT_OK(barge_eigenvector(graph.get(), nullptr, scores.data(), &report));
    EXPECT_LT(report.iteration.iterations, 1000U);
    // Only the leading eigenvector is positive. Each score follows from those before it on the cycle, or from a chord.
    const Vector found = gathered(graph, scores), received = example.received(found);
    for (size_t i = 0; i < vertices; i++)
        ASSERT_NEAR(static_cast<double>(received[i] / found[i]), report.eigenvalue, 1e-14);
    EXPECT_GT(*std::min_element(found.begin(), found.end()), 0);
}

// A ring has the eigenvalue 2. A loop of weight w makes one of sqrt(4 + w^2), whose vector falls by a constant factor.
TEST(Centrality, FindsTheHeaviestOfSeveralSmallSpots) {
    const Context context(2);
    if (context.ranks > (barge_has_gpu(context) ? 1 : 2)) GTEST_SKIP() << "more ranks play no new part here";
    const size_t vertices = 17000, spot = 8490;
    Example example = {"", joined(both_ways(path_edges(vertices, true)), {{900, 900}, {spot, spot}})};
    example.weights.assign(2 * vertices, 1);
    example.weights.insert(example.weights.end(), {0.7, 0.75});
    const Graph graph = example.build(context);
    const long double fall = (std::sqrt(4 + 0.75L * 0.75L) - 0.75L) / 2;
    Vector expected(vertices);
    for (size_t i = 0; i < vertices; i++)
        expected[i] = std::pow(fall, std::min<size_t>(i > spot ? i - spot : spot - i, 200));

    std::vector<double> scores = room_for(graph), authorities = room_for(graph);
    barge_centrality_report report{};
    ASSERT_OK(barge_eigenvector(graph.get(), nullptr, scores.data(), &report));
    EXPECT_LT(distance(graph, scores, scaled(expected, 2), 2), 1e-10);
    EXPECT_LT(report.iteration.iterations, 100U);
    ASSERT_OK(barge_hits(graph.get(), nullptr, scores.data(), authorities.data(), &report));
    EXPECT_LT(distance(graph, scores, scaled(expected, 1), 1), 1e-10);
    EXPECT_LT(distance(graph, authorities, scaled(expected, 1), 1), 1e-10);
    EXPECT_LT(report.iteration.iterations, 70U);
}

// It has several Gauss-Seidel blocks, with edges both ways within them, loops, and edges between them.
TEST(Centrality, KatzOnAGraphWithLocalityIsProvedInFewSteps) {
    const Context context(2);
    if (context.ranks > 2 || barge_has_gpu(context)) GTEST_SKIP() << "it is about blocks on the CPU";
    const size_t vertices = 36000;
    Example example = {"", both_ways(path_edges(vertices, true))};
    for (uint64_t i = 0; i < vertices; i += 7) example.edges.push_back({i, i % 2 ? i : i * 31 % vertices});
    for (const bool is_weighted : {false, true}) {
        if (is_weighted) example.weights = small_weights(example.edges.size());
        const Graph graph = example.build(context);
        ASSERT_TRUE(barge_graph_summarize(graph.get()).has_locality);
        std::vector<double> scores = room_for(graph), beta = room_for(graph);
        for (size_t slot = 0; slot < beta.size(); slot++)
            beta[slot] = barge_graph_ids(graph.get())[slot] % 3 && is_weighted ? 2 : 1;
        const barge_katz_options options = {{}, 0, is_weighted ? beta.data() : nullptr};
        barge_centrality_report report{};
        ASSERT_OK(barge_katz(graph.get(), &options, scores.data(), &report));
        EXPECT_TRUE(report.iteration.is_proved);
        EXPECT_LT(report.iteration.iterations, 17U);
        EXPECT_LE(distance(graph, scores, plain_katz(example, report.alpha, gathered(graph, beta)), 2),
                  report.iteration.error);
    }
}

TEST(Centrality, KatzRefusesAnAlphaThatDivergesAndNamesOneThatWorks) {
    const Context context(1);
    const Example example = {"", both_ways(star_edges(16, true))}; // its eigenvalue is 4
    const Graph graph = example.build(context);
    std::vector<double> scores = room_for(graph);
    for (const double alpha : {0.25, 0.3, 1e100}) {
        const barge_katz_options options = {{}, alpha};
        EXPECT_EQ(barge_katz(graph.get(), &options, scores.data(), nullptr), BARGE_ERROR_NOT_CONVERGED);
        EXPECT_TRUE(Contains(context.message(), "the largest that works is 0.249"));
    }
    const barge_katz_options advised = {{}, 0.249};
    ASSERT_OK(barge_katz(graph.get(), &advised, scores.data(), nullptr));
    EXPECT_LT(distance(graph, scores, plain_katz(example, 0.249, Vector(17, 1)), 2), 1e-10);
}

// Some vectors have a tiny residual here for eigenvalues that are far too large.
TEST(Centrality, KatzKnowsTheEigenvalueOfACycleOfUnevenWeights) {
    const Context context(1);
    Example example = {"", path_edges(60, true)};
    double logarithms = 0;
    for (uint64_t i = 0; i < 60; i++)
        logarithms += std::log(
            example.weights.emplace_back(std::pow(static_cast<double>(barge_mix(i + 1) % 1000 + 1) / 1000, 4)));
    const Graph graph = example.build(context);
    const barge_katz_options options = {{1e-6}, 1.001 / std::exp(logarithms / 60)};
    barge_centrality_report report{};
    EXPECT_EQ(barge_katz(graph.get(), &options, room_for(graph).data(), &report), BARGE_ERROR_NOT_CONVERGED);
    EXPECT_NEAR(report.eigenvalue / std::exp(logarithms / 60), 1, 1e-7);
}

TEST(Centrality, KatzTakesAnyAlphaWithoutCyclesAndABetaForEachVertex) {
    const Context context(1);
    const Example example = {"", joined(path_edges(20), {{3, 9}, {3, 9}})};
    const Graph graph = example.build(context);
    std::vector<double> scores = room_for(graph), beta = room_for(graph);
    for (size_t slot = 0; slot < beta.size(); slot++)
        beta[slot] = static_cast<double>(barge_graph_ids(graph.get())[slot] % 3);
    const barge_katz_options options = {{}, 3, beta.data()};
    barge_centrality_report report{};
    ASSERT_OK(barge_katz(graph.get(), &options, scores.data(), &report));
    EXPECT_LT(distance(graph, scores, plain_katz(example, 3, gathered(graph, beta)), 2), 1e-10);
    EXPECT_FALSE(report.iteration.is_proved);
}

// The rounding in a plain sum of so many equal terms is above this tolerance.
TEST(Centrality, ReachesASmallToleranceAtALargeHub) {
    const Context context(2);
    if (context.ranks > 3) GTEST_SKIP() << "more ranks play no new part here";
    const size_t leaves = 40000;
    const Graph graph = Example{"", star_edges(leaves, true), {}, true}.build(context);
    const auto star = [&](long double hub) {
        Vector values(leaves + 1, 1);
        values[0] = hub;
        return scaled(values, 2);
    };
    std::vector<double> scores = room_for(graph);
    const barge_katz_options options = {{1e-12}, 0.003};
    barge_centrality_report report{};
    ASSERT_OK(barge_katz(graph.get(), &options, scores.data(), &report));
    EXPECT_TRUE(report.iteration.is_proved);
    EXPECT_LE(distance(graph, scores, star((1 + 0.003L * leaves) / 1.003L), 2), report.iteration.error);
    const barge_iteration_options tight = {2e-14};
    ASSERT_OK(barge_eigenvector(graph.get(), &tight, scores.data(), nullptr));
    EXPECT_LT(distance(graph, scores, star(200), 2), 2e-14);
}

using Solver = std::function<barge_status(barge_graph *, barge_iteration_options, double *, barge_centrality_report *)>;

const Solver solvers[] = {
    [](barge_graph *graph, barge_iteration_options options, double *scores, barge_centrality_report *report) {
        return barge_hits(graph, &options, std::vector<double>(barge_graph_slots(graph)).data(), scores, report);
    },
    [](barge_graph *graph, barge_iteration_options options, double *scores, barge_centrality_report *report) {
        const barge_katz_options katz = {options};
        return barge_katz(graph, &katz, scores, report);
    },
    [](barge_graph *graph, barge_iteration_options options, double *scores, barge_centrality_report *report) {
        return barge_eigenvector(graph, &options, scores, report);
    }};

TEST(Centrality, RefusesBadWeightsAndTolerancesAndTakesAnEmptyGraph) {
    const Context context(1);
    for (const Solver &solve : solvers) {
        for (const double weight : {-1.0, HUGE_VAL, std::nan("")}) {
            const Graph graph = Example{"", path_edges(3, true), {1, weight, 1}}.build(context);
            EXPECT_EQ(solve(graph.get(), {}, room_for(graph).data(), nullptr), BARGE_ERROR_ARGUMENT);
            EXPECT_TRUE(Contains(context.message(), "weights"));
        }
        const Graph empty = make_graph(context, {});
        EXPECT_OK(solve(empty.get(), {}, nullptr, nullptr));
        EXPECT_EQ(solve(empty.get(), {1e-16}, nullptr, nullptr), BARGE_ERROR_ARGUMENT);
    }
}

TEST(Centrality, GoesOnFromACheckpointUnderAnotherPartition) {
    const Context context(1);
    const Folder folder(context);
    const Example example = {"", uniform_edges(100, 400, 7), small_weights(400)};
    const Graph graphs[] = {example.build(context), example.build(context, barge_partition_hash)};
    for (const Solver &solve : solvers) {
        std::vector<double> scores = room_for(graphs[0]);
        barge_centrality_report report{};
        ASSERT_OK(solve(graphs[0].get(), {}, scores.data(), &report));
        const Vector expected = gathered(graphs[0], scores);
        const uint64_t half = report.iteration.iterations / 2;
        for (const bool resumes : {false, true}) {
            barge_iteration_options options = {0, resumes ? 0 : half};
            ASSERT_OK(barge_checkpoint_open(context, (folder.path + "/saved").c_str(), nullptr, &options.checkpoint));
            scores = room_for(graphs[resumes]);
            EXPECT_EQ(solve(graphs[resumes].get(), options, scores.data(), &report),
                      resumes ? BARGE_OK : BARGE_ERROR_NOT_CONVERGED);
            EXPECT_EQ(barge_checkpoint_resumed_steps(options.checkpoint), resumes ? half : 0);
            barge_checkpoint_close(options.checkpoint, resumes);
        }
        EXPECT_LT(report.iteration.iterations, 3 * half);
        EXPECT_LT(distance(graphs[1], scores, expected, 2), 2e-10);
    }
}

using mean_field_data = double;
BARGE_FN double mean_field_update(double received, const mean_field_data *field, const void *coupling) {
    return std::tanh(*static_cast<const double *>(coupling) * received + *field);
}
#define BARGE_FIXED_POINT mean_field
#include <barge/fixed_point.inc>

TEST(FixedPoint, SolvesAnUpdateThatIsNotLinearInFewerSteps) {
    const Context context(2);
    const Example example = {"", periodic_edges(3, 8)};
    const Graph graph = example.build(context);
    const double coupling = -0.17;
    std::vector<double> spins = room_for(graph), fields = room_for(graph);
    for (size_t slot = 0; slot < fields.size(); slot++)
        fields[slot] = barge_graph_ids(graph.get())[slot] % 2 ? 0.01 : -0.03;
    const barge_fixed_point_options options = {{}, &coupling, sizeof coupling, true};
    barge_iteration_report report{};
    ASSERT_OK(mean_field_run(graph.get(), &options, fields.data(), spins.data(), &report));

    const Vector all_fields = gathered(graph, fields);
    uint64_t plain_steps = 0;
    const Vector expected = settle(example.vertices(), [&](const Vector &x) {
        Vector next = plus(all_fields, example.received(x, true), coupling);
        for (long double &spin : next) spin = std::tanh(spin);
        plain_steps++;
        return next;
    });
    EXPECT_LT(distance(graph, spins, expected, 2), 1e-10 * norm(expected, 2));
    EXPECT_FALSE(report.is_proved);
    EXPECT_LT(report.iterations, plain_steps / 3);
}

} // namespace
