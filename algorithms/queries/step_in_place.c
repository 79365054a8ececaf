/* A step of all lanes by one thread, which goes through the in-edges and uses each new score at once (Gauss-Seidel),
 * with successive over-relaxation. That needs about half the steps of a shared sweep, and no thread waits for another.
 * But it reads the shares in the order of the edges, so they must fit the cache, or the graph must have locality. */
#include "lane_set.h"
#include "lane_values.h"

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <math.h>
#include <string.h>

typedef struct relaxed_vertex {
    float divisor; /* turns its share into its score */
    float dangles; /* 1 or 0 */
    float rate;    /* turns a residual into a change of share, which makes up for what its loops bring straight back */
    float terms;   /* the roundings that its score meets, on average over its edges */
} relaxed_vertex;

static relaxed_vertex describe_vertex(const lane_graph *graph, uint32_t slot) {
    const barge_adjacency *edges = &graph->batch->edges;
    const double out_weight = graph->degrees.out_weights[slot];
    /* Dangling scores are added up over a span. */
    if (out_weight == 0)
        return (relaxed_vertex){.divisor = 1, .dangles = 1, .rate = 1, .terms = SINGLE_ROUNDINGS + BARGE_SPAN_SLOTS};
    double loops = 0, terms = 0;
    for (uint64_t edge = edges->starts[slot]; edge < edges->starts[slot + 1]; edge++) {
        const uint32_t target = edges->targets[edge];
        if (target == slot) loops += barge_edge_weight(edges, edge);
        terms += barge_edge_weight(edges, edge) * (double)(int64_t)graph->degrees.in[target];
    }
    return (relaxed_vertex){.divisor = (float)out_weight,
                            .rate = (float)(1 / (out_weight - graph->batch->options.damping * loops)),
                            .terms = (float)(SINGLE_ROUNDINGS + terms / out_weight)};
}

barge_status barge_steps_in_place_prepare(lane_graph *graph) {
    const query_batch *batch = graph->batch;
    const barge_adjacency *in = &graph->in_edges;
    BARGE_TRY(barge_graph_in_adjacency(batch->graph, &graph->in_edges));
    const uint64_t arcs = in->starts[batch->slots];
    graph->vertices = barge_allocate(batch->context, batch->slots, sizeof *graph->vertices);
    if (in->weights) graph->in_weights = barge_allocate(batch->context, arcs, sizeof *graph->in_weights);
    BARGE_TRY(barge_agree(batch->context, "barge_pagerank_many"));
#pragma omp parallel for schedule(dynamic, BARGE_SPAN_SLOTS) num_threads(barge_team(batch->context, arcs))
    for (uint32_t slot = 0; slot < batch->slots; slot++) {
        graph->vertices[slot] = describe_vertex(graph, slot);
        for (uint64_t edge = in->starts[slot]; in->weights && edge < in->starts[slot + 1]; edge++)
            graph->in_weights[edge] = (float)in->weights[edge];
    }
    return BARGE_OK;
}

/* The end of a vertex's loop is mispredicted, which stops the processor from reading ahead by itself. */
enum { EDGES_AHEAD = 32 };

/* Defines gather_NAME, for what a vertex's in-edges bring. It has two sums, so that each addition does not wait for the
 * one before, and a loop of its own for graphs without weights. */
// NOLINTBEGIN(bugprone-macro-parentheses): they are types
#define DEFINE_GATHER(name, number)                                                                                    \
    BARGE_FN name##_message gather_edges_##name(const name##_message *shares, const uint32_t *sources,                 \
                                                const number *weights, uint64_t edge, uint64_t end, size_t ahead) {    \
        name##_message even = name##_identity(), odd = name##_identity();                                              \
        for (; edge + 1 < end; edge += 2) {                                                                            \
            __builtin_prefetch(shares + sources[edge + ahead]);                                                        \
            __builtin_prefetch(shares + sources[edge + ahead + 1]);                                                    \
            even = name##_combine(even, name##_along(shares[sources[edge]], weights ? weights[edge] : 1));             \
            odd = name##_combine(odd, name##_along(shares[sources[edge + 1]], weights ? weights[edge + 1] : 1));       \
        }                                                                                                              \
        if (edge < end) even = name##_combine(even, name##_along(shares[sources[edge]], weights ? weights[edge] : 1)); \
        return name##_combine(even, odd);                                                                              \
    }                                                                                                                  \
    BARGE_FN void gather_##name(const barge_adjacency *edges, const number *weights, const number *shares,             \
                                uint64_t arcs, size_t slot, number *arrived) {                                         \
        const name##_message *values = (const name##_message *)shares;                                                 \
        const uint64_t start = edges->starts[slot], end = edges->starts[slot + 1];                                     \
        const size_t ahead = end + EDGES_AHEAD <= arcs ? EDGES_AHEAD : 0;                                              \
        const name##_message sum = weights ? gather_edges_##name(values, edges->targets, weights, start, end, ahead)   \
                                           : gather_edges_##name(values, edges->targets, NULL, start, end, ahead);     \
        for (size_t i = 0; i < name##_pieces; i++) ((name##_piece *)arrived)[i] = sum.of[i];                           \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_GATHER(floats, float)
DEFINE_GATHER(doubles, double)

/* A lane that is not chosen has the weight 0. */
BARGE_VECTORIZED static void relax_span(const lane_set *set, size_t first, size_t end) {
    const lane_graph graph = *set->graph;
    const lane_job job = set->work.job;
    const float damping = (float)job.damping;
    const uint64_t arcs = graph.in_edges.starts[job.slots];
    float weights[LANES], to_seeds[LANES];
    int32_t has_base[LANES];
    for (uint32_t i = 0; i < LANES; i++) {
        weights[i] = set->work.factors.step.weights[i];
        to_seeds[i] = set->work.factors.step.to_seeds[i];
        has_base[i] = has_lane(job.has_base, i);
    }
    /* Without bases, every slot reads the same residuals, and ignores them. */
    const size_t residuals_stride = job.has_base & job.chosen ? LANES : 0;
    float total[LANES] = {0}, dangling[LANES] = {0}, size[LANES] = {0}, change[LANES] = {0}, load[LANES] = {0},
          peak[LANES] = {0};
    for (size_t slot = first; slot < end; slot++) {
        const relaxed_vertex vertex = graph.vertices[slot];
        const float *residuals = job.residuals + slot * residuals_stride;
        float *shares = job.corrections[0] + slot * LANES;
        _Alignas(floats_message) float arrived[LANES], added[LANES];
#pragma omp simd
        for (size_t i = 0; i < LANES; i++) {
            const float residual = residuals[i];
            added[i] = has_base[i] ? residual : 0;
        }
        if (job.seeded[slot]) {
#pragma omp simd
            for (size_t i = 0; i < LANES; i++) added[i] += to_seeds[i] * (float)job.teleports[slot * LANES + i];
        }
        gather_floats(&graph.in_edges, graph.in_weights, job.corrections[0], arcs, slot, arrived);
#pragma omp simd
        for (size_t i = 0; i < LANES; i++) {
            /* The next vertex may be waiting for this share, so what has arrived comes in last. */
            const float old_share = shares[i];
            const float old_score = old_share * vertex.divisor;
            const float own_shift = (added[i] - old_score) * vertex.rate;
            const float brought = arrived[i] * (damping * vertex.rate);
            const float share = (old_share + weights[i] * own_shift) + weights[i] * brought;
            const float score = share * vertex.divisor;
            const float density = fabsf(own_shift + brought);
            const float larger = fabsf(score) > fabsf(old_score) ? fabsf(score) : fabsf(old_score);
            shares[i] = share;
            total[i] += score;
            dangling[i] += vertex.dangles * share;
            size[i] += larger;
            change[i] += density * vertex.divisor;
            load[i] += vertex.terms * larger;
            peak[i] = density > peak[i] ? density : peak[i];
        }
    }
    for (size_t i = 0; i < LANES; i++)
        job.span_sums[i * job.spans + first / BARGE_SPAN_SLOTS] = (lane_sums){.total = total[i],
                                                                              .dangling = dangling[i],
                                                                              .size = size[i],
                                                                              .change = change[i],
                                                                              .load = load[i],
                                                                              .peak = peak[i]};
}

/* The same as the engine's exact step, from the in-edges. */
BARGE_VECTORIZED static void step_span_exactly(lane_set *set, size_t first, size_t end) {
    const barge_adjacency edges = set->graph->in_edges;
    const double *bases = set->work.job.bases[set->work.job.half];
    doubles_message combined[BARGE_SPAN_SLOTS];
    for (size_t slot = first; slot < end; slot++)
        gather_doubles(&edges, edges.weights, bases, edges.starts[set->work.job.slots], slot,
                       (double *)&combined[slot - first]);
    const barge_span span = {.first_slot = (uint32_t)first, .count = (uint32_t)(end - first), .combined = combined};
    set->passes->exact_step.on_cpu(span, &set->work);
}

void barge_sweep_in_place(lane_set *set, bool is_exact) {
    const size_t slots = set->work.job.slots;
    for (size_t first = 0; first < slots; first += BARGE_SPAN_SLOTS) {
        const size_t end = barge_min(first + BARGE_SPAN_SLOTS, slots);
        if (is_exact)
            step_span_exactly(set, first, end);
        else
            relax_span(set, first, end);
    }
}
