/* An acyclic graph needs no iteration: a vertex's score is known once all its in-edges have brought theirs. Scores that
 * dangle are left out, which changes only their scale (Del Corso, Gulli and Romani, "Fast PageRank Computation via a
 * Sparse Linear System", 2005). One thread finds the order of the vertices, while another follows it with the scores.
 *
 * So the pass solves y = b + d P y by substitution, where b is the teleport vector. Rounding leaves a residual r, with
 * one roundoff of y[v] for each term of v's sums, and y is then within |r| / (1 - d) of the answer in L1. Scaling both
 * to sum to 1 at most doubles that. No step has to check the result, and the graph needs no tiles. */
#include "topological.h"

#include "layout/layout.h"
#include "runtime/runtime.h"
#include "span_math.h"
#include "thresholds.h"
#include "topological_order.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/gpu.h>

#include <float.h>
#include <math.h>

enum {
    PREFETCH_VERTICES = 8,
    /* Beside the sums: 1 in the teleport weight, 2 in a share, and 1 in its product with an edge's weight. */
    SCORE_ROUNDINGS = 4
};

/* Edges in topological order, and how many vertices had their places when those were known. */
typedef struct edge_chunk {
    uint32_t *targets;
    size_t count, placed_vertices;
} edge_chunk;

typedef struct substitution {
    const barge_graph *graph;
    const ordered_vertex *vertices;
    double damping;
    double *scores;
    edge_cursor next;
    double share;             /* of the next vertex's score, for an edge of weight 1 */
    bool has_unusual_weights; /* which the sweeps scale, or refuse */
} substitution;

static bool suits_pass(const barge_graph *graph, const barge_pagerank_options *options) {
    const bool starts_afresh = !options->fixed_steps && !options->start;
    const bool dangles_like_teleports = !options->dangling && !(options->teleport && options->dangling_uniform);
    return suits_topological_order(graph) && starts_afresh && dangles_like_teleports &&
           !barge_has_gpu(graph->context) && barge_threads(graph->context) <= TOPOLOGICAL_MOST_THREADS;
}

/* Sets the scores to the teleport weights, with 1 for the largest. False if they are not valid: the sweeps say why. */
static bool start_scores(const barge_graph *graph, const double *teleport, double *scores) {
    double largest = teleport ? 0 : 1;
    for (uint32_t slot = 0; teleport && slot < graph->slots; slot++) {
        if (!(teleport[slot] >= 0 && teleport[slot] <= DBL_MAX)) return false;
        if (teleport[slot] > largest) largest = teleport[slot];
    }
    if (largest == 0) return false;
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (size_t slot = 0; slot < graph->slots; slot++) scores[slot] = teleport ? teleport[slot] / largest : 1;
    return true;
}

static double out_weight(substitution *work, const double *weights, uint32_t count) {
    double total = 0;
    bool has_negative = false;
    for (uint32_t i = 0; i < count; i++) {
        total += weights[i];
        has_negative |= weights[i] < 0;
    }
    const bool is_moderate = total == 0 || (total >= LEAST_MODERATE_WEIGHT && total <= MOST_MODERATE_WEIGHT);
    work->has_unusual_weights |= has_negative || !is_moderate;
    return total;
}

/* Weights stay in the CSR, so finding them takes two waits for memory. */
static inline void prefetch_weights(const substitution *work, size_t placed_vertices) {
    const graph_csr *csr = &work->graph->out;
    const size_t soon = work->next.vertex + PREFETCH_VERTICES;
    if (soon + PREFETCH_VERTICES >= placed_vertices) return;
    __builtin_prefetch(&csr->starts[work->vertices[soon + PREFETCH_VERTICES].slot]);
    const double *weights = csr->weights + csr->starts[work->vertices[soon].slot];
    __builtin_prefetch(weights);
    __builtin_prefetch(weights + work->vertices[soon].out_degree);
}

static void pass_scores_along(substitution *shared, edge_chunk chunk) {
    substitution work = *shared;
    const graph_csr csr = work.graph->out;
    double *scores = work.scores;
    size_t done = 0;
    while (done < chunk.count) {
        const ordered_vertex vertex = work.vertices[work.next.vertex];
        const double *weights = NULL;
        if (csr.weights) {
            prefetch_weights(&work, chunk.placed_vertices);
            weights = csr.weights + csr.starts[vertex.slot] + work.next.edges_done;
        }
        if (work.next.edges_done == 0) {
            const double outgoing = weights ? out_weight(&work, weights, vertex.out_degree) : vertex.out_degree;
            work.share = work.damping * scores[vertex.slot] / DIVISOR(outgoing);
        }
        const uint32_t *targets = chunk.targets + done;
        const size_t count = take_edges(&work.next, vertex, chunk.count - done);
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch(&scores[targets[i + CHUNK_PADDING]], 1);
            scores[targets[i]] += weights ? work.share * weights[i] : work.share;
        }
        done += count;
    }
    *shared = work;
}

/* Returns whether all edges have brought their scores. */
static bool substitute(substitution *work, topological_order *order) {
    const barge_graph *graph = work->graph;
    const size_t room = barge_min(graph->arcs, CHUNK_EDGES) + CHUNK_PADDING;
    BARGE_SCOPED uint32_t *targets = barge_allocate_zeroed(graph->context, 2 * room, sizeof *targets);
    if (!targets) return false;
    edge_chunk ready = {.targets = targets};
    edge_chunk following = {.targets = targets + room};
    do {
        barge_progress(graph->context, "solving", (double)order->edges / (double)barge_max(graph->arcs, 1));
#pragma omp parallel for schedule(static, 1) num_threads(barge_team(graph->context, ready.count))
        for (int job = 0; job < 2; job++) {
            if (job == 0)
                following.count = barge_order_next_chunk(order, following.targets);
            else
                pass_scores_along(work, ready);
        }
        following.placed_vertices = order->count;
        const edge_chunk used = ready;
        ready = following;
        following = used;
    } while (ready.count > 0 && !work->has_unusual_weights && !barge_failed(graph->context));
    return ready.count == 0 && barge_order_is_complete(order) && !work->has_unusual_weights;
}

/* The roundings that a score of the span may have had. A weighted share also has those of its vertex's out-weight. */
static double roundings_in_span(const topological_order *order, size_t first, size_t count) {
    const barge_graph *graph = order->graph;
    uint64_t most_out_degree = 0;
    for (size_t slot = first; graph->summary.weighted && slot < first + count; slot++)
        most_out_degree = barge_max(most_out_degree, graph->out_degrees[slot]);
    const uint64_t most_in_degree = order->most_in_degrees[first / BARGE_SPAN_SLOTS];
    return (double)(most_in_degree + most_out_degree + SCORE_ROUNDINGS);
}

/* Scales the scores to sum to 1, and returns their error bound. */
static double normalize(const substitution *work, const topological_order *order) {
    const barge_graph *graph = work->graph;
    double total = 0;
    double residual_roundoffs = 0;
    for (size_t first = 0; first < graph->slots; first += BARGE_SPAN_SLOTS) {
        const size_t count = barge_min(graph->slots - first, BARGE_SPAN_SLOTS);
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (size_t slot = first; slot < first + count; slot++) sum += work->scores[slot];
        total += sum;
        residual_roundoffs += sum * roundings_in_span(order, first, count);
    }
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (size_t slot = 0; slot < graph->slots; slot++) work->scores[slot] /= total;

    const double scaling_roundoffs = (double)(barge_min(graph->slots, BARGE_SPAN_SLOTS) + span_count(graph) + 1);
    const double roundoffs = 2 * residual_roundoffs / total / (1 - work->damping) + scaling_roundoffs;
    /* A sum of n terms errs by at most 1.01 n roundoffs, as in step.c. The rest covers this formula, and underflow. */
    return 1.02 * roundoffs * DBL_EPSILON / 2;
}

/* For a graph that has its CSR. */
static double find_scores(const barge_graph *graph, const barge_pagerank_options *options, double *scores) {
    __attribute__((cleanup(barge_order_release))) topological_order order = {0};
    if (!barge_order_begin(&order, graph) || !start_scores(graph, options->teleport, scores)) return INFINITY;
    substitution work = {.graph = graph, .vertices = order.vertices, .damping = options->damping, .scores = scores};
    return substitute(&work, &order) ? normalize(&work, &order) : INFINITY;
}

barge_status barge_pagerank_topological_pass(barge_graph *graph, const barge_pagerank_options *options, double *scores,
                                             double *error_bound) {
    *error_bound = INFINITY;
    if (!suits_pass(graph, options)) return BARGE_OK;
    /* A CSR that is made from the tiles is as large as they are, so it does not stay. */
    const bool had_csr = graph->out.state != CSR_NO_EDGES;
    if (barge_graph_require_csr(graph)) *error_bound = find_scores(graph, options, scores);
    if (!had_csr) barge_csr_drop_edges(&graph->out);
    return barge_agree(graph->context, "barge_pagerank");
}
