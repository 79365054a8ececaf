/* Acyclic graphs are often deep and narrow, with little that could go in parallel, so one thread finds the order. Its
 * time goes on waiting for memory, so it takes the edges in batches, to ask for much at once. */
#include "topological_order.h"

#include "base/base.h"
#include "runtime/runtime.h"
#include "thresholds.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

#include <string.h>

enum {
    LAP_EDGES = UINT8_MAX + 1,
    BATCH_EDGES = 1024,
    COPY_EDGES = 16 /* are copied at once, past the end of a short list, which spares a mispredicted branch */
};

_Static_assert((int)COPY_EDGES <= (int)CHUNK_PADDING, "a copy may reach into the padding");

/* Counts some edges by target, in bytes. What overflows them goes to the laps, which all threads share. */
static void count_targets(const topological_order *order, barge_range edges, uint8_t *restrict counts) {
    const uint32_t *restrict targets = order->graph->out.targets;
    uint32_t *laps = order->laps;
#pragma GCC unroll 4
    for (uint64_t edge = edges.first; edge < edges.end; edge++)
        if (++counts[targets[edge]] == 0) __atomic_fetch_add(&laps[targets[edge]], 1, __ATOMIC_RELAXED);
}

/* Adds the counts of all parts to those of the first. */
static void add_up_counts(const topological_order *order, size_t parts, size_t span) {
    const size_t slots = order->graph->slots;
    const size_t end = barge_min((span + 1) * BARGE_SPAN_SLOTS, slots);
    uint64_t most = 0;
    for (size_t slot = span * BARGE_SPAN_SLOTS; slot < end; slot++) {
        uint64_t in_degree = (uint64_t)order->laps[slot] * LAP_EDGES;
        for (size_t part = 0; part < parts; part++) in_degree += order->awaited[part * slots + slot];
        order->awaited[slot] = (uint8_t)in_degree;
        order->laps[slot] = (uint32_t)barge_divide_up(in_degree, LAP_EDGES);
        most = barge_max(most, in_degree);
    }
    order->most_in_degrees[span] = most;
}

bool barge_order_begin(topological_order *order, const barge_graph *graph) {
    barge_context *context = graph->context;
    const int team = barge_team(context, graph->arcs);
    const size_t parts = (size_t)team;
    *order = (topological_order){.graph = graph,
                                 .vertices = barge_allocate(context, (size_t)graph->slots + 1, sizeof(ordered_vertex)),
                                 .awaited = barge_allocate_zeroed(context, parts, graph->slots),
                                 .laps = barge_allocate_zeroed(context, graph->slots, sizeof(uint32_t)),
                                 .most_in_degrees = barge_allocate(context, span_count(graph), sizeof(uint64_t))};
    if (barge_failed(context)) return false;
    barge_touch(context, order->vertices);
    barge_touch(context, order->laps);
#pragma omp parallel num_threads(team)
    {
#pragma omp for schedule(static)
        for (size_t part = 0; part < parts; part++)
            count_targets(order, barge_range_even(graph->arcs, part, parts), order->awaited + part * graph->slots);
#pragma omp for schedule(static) nowait
        for (size_t span = 0; span < span_count(graph); span++) add_up_counts(order, parts, span);
    }
    size_t count = 0;
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        order->vertices[count] = (ordered_vertex){.slot = slot, .out_degree = graph->out_degrees[slot]};
        count += order->laps[slot] == 0;
    }
    order->count = count;
    return true;
}

/* Copies up to `most` of the next edges, and returns how many. */
BARGE_VECTORIZED static size_t copy_batch(topological_order *order, uint32_t *restrict batch, size_t most) {
    const graph_csr csr = order->graph->out;
    const uint64_t all_edges = order->graph->arcs;
    edge_cursor next = order->next;
    size_t count = 0;
    while (next.vertex < order->count && count < most) {
        const ordered_vertex vertex = order->vertices[next.vertex];
        const uint64_t first = csr.starts[vertex.slot] + next.edges_done;
        const size_t taken = take_edges(&next, vertex, most - count);
        if (first + taken + COPY_EDGES > all_edges)
            memcpy(batch + count, csr.targets + first, taken * sizeof *batch);
        else
            for (size_t done = 0; done < taken; done += COPY_EDGES)
                memcpy(batch + count + done, csr.targets + first + done, COPY_EDGES * sizeof *batch);
        count += taken;
    }
    order->next = next;
    return count;
}

/* Gives those targets their places that await no more edges. No branch depends on what is loaded. */
static void count_down(topological_order *order, const uint32_t *restrict targets, size_t count) {
    const graph_csr csr = order->graph->out;
    uint8_t *restrict awaited = order->awaited;
    uint32_t *restrict laps = order->laps;
    uint8_t left[BATCH_EDGES];
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) left[i] = --awaited[targets[i]];
    uint32_t lapped[BATCH_EDGES];
    size_t lapped_count = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++) {
        lapped[lapped_count] = targets[i];
        lapped_count += left[i] == 0;
    }
    for (size_t i = 0; i < lapped_count; i++) {
        __builtin_prefetch(&laps[lapped[i]], 1);
        __builtin_prefetch(&csr.starts[lapped[i]]);
    }
    size_t placed = order->count;
    for (size_t i = 0; i < lapped_count; i++) {
        const uint32_t slot = lapped[i];
        const uint64_t first = csr.starts[slot];
        const uint64_t end = csr.starts[(size_t)slot + 1];
        __builtin_prefetch(csr.targets + first);
        __builtin_prefetch(csr.targets + first + COPY_EDGES - 1);
        __builtin_prefetch(csr.targets + end);
        order->vertices[placed] = (ordered_vertex){.slot = slot, .out_degree = (uint32_t)(end - first)};
        placed += --laps[slot] == 0;
    }
    order->count = placed;
}

static bool is_too_narrow(const topological_order *order) {
    if (order->batches <= TOPOLOGICAL_TRIAL_BATCHES) return false;
    return order->batches > order->graph->arcs / GRAPH_EDGES_FOR_BATCH ||
           order->edges < LEAST_EDGES_IN_BATCH * order->batches;
}

size_t barge_order_next_chunk(topological_order *order, uint32_t *targets) {
    size_t filled = 0;
    while (filled < CHUNK_EDGES && order->next.vertex < order->count && !is_too_narrow(order)) {
        const size_t count = copy_batch(order, targets + filled, barge_min(CHUNK_EDGES - filled, BATCH_EDGES));
        count_down(order, targets + filled, count);
        filled += count;
        order->edges += count;
        order->batches++;
    }
    return filled;
}

bool barge_order_is_complete(const topological_order *order) { return order->edges == order->graph->arcs; }

void barge_order_release(topological_order *order) {
    barge_free(order->vertices);
    barge_free(order->awaited);
    barge_free(order->laps);
    barge_free(order->most_in_degrees);
}
