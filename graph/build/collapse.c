/* Merges repeated edges in a CSR. A hash table for each source finds them, so the edges keep the order in which they
 * first came, and need no sorting. */
#include "runtime/runtime.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <omp.h>

enum { PARTS_PER_THREAD = 8 }; /* enough to even out the hubs */

/* Consecutive slots, whose edges one thread packs together where they start. */
typedef struct csr_part {
    uint64_t kept, removed_loops;
    span_counter removed;
} csr_part;

static double merged_weight(barge_repeats rule, double kept, double repeated) {
    if (rule == BARGE_ADD_WEIGHTS) return kept + repeated;
    const bool is_larger = repeated > kept;
    return is_larger == (rule == BARGE_KEEP_LARGEST) ? repeated : kept;
}

/* Moves a slot's distinct edges to the place `to`, and returns how many there are. */
static uint32_t collapse_slot(const barge_graph *graph, barge_repeats rule, uint32_t slot, uint64_t to, csr_part *part,
                              uint32_t *room) {
    const graph_csr *out = &graph->out;
    const barge_hash_index seen = barge_hash_index_clear(room, graph->out_degrees[slot]);
    uint32_t *kept_targets = out->targets + to;
    double *kept_weights = out->weights ? out->weights + to : NULL;
    uint32_t kept = 0;
    const uint64_t end = out->starts[slot + 1];
    for (uint64_t edge = out->starts[slot]; edge < end; edge++) {
        const uint32_t target = out->targets[edge];
        uint32_t *entry = barge_hash_index_find32(seen, kept_targets, 1, target);
        if (*entry == 0) {
            kept_targets[kept] = target;
            if (kept_weights) kept_weights[kept] = out->weights[edge];
            *entry = ++kept;
            continue;
        }
        if (kept_weights) kept_weights[*entry - 1] = merged_weight(rule, kept_weights[*entry - 1], out->weights[edge]);
        part->removed_loops += target == slot;
        count_edge_into(part->removed, target);
    }
    return kept;
}

static csr_part collapse_part(const barge_graph *graph, barge_repeats rule, barge_range slots, span_counter removed) {
    csr_part part = {.removed = removed};
    uint64_t largest_degree = 0;
    for (uint64_t slot = slots.first; slot < slots.end; slot++)
        largest_degree = barge_max(largest_degree, graph->out_degrees[slot]);
    BARGE_SCOPED uint32_t *room =
        barge_allocate(graph->context, barge_hash_index_entries(largest_degree), sizeof *room);
    if (!room) return part;
    const uint64_t first_edge = graph->out.starts[slots.first];
    for (uint64_t slot = slots.first; slot < slots.end; slot++) {
        graph->out_degrees[slot] = collapse_slot(graph, rule, (uint32_t)slot, first_edge + part.kept, &part, room);
        part.kept += graph->out_degrees[slot];
    }
    return part;
}

collapsed_counts barge_graph_collapse(barge_graph *graph, barge_repeats rule) {
    barge_context *context = graph->context;
    graph_csr *out = &graph->out;
    const uint32_t parts = PARTS_PER_THREAD * (uint32_t)barge_threads(context);
    BARGE_SCOPED uint64_t *from = barge_allocate(context, parts, sizeof *from);
    BARGE_SCOPED uint64_t *to = barge_allocate_zeroed(context, parts + 1, sizeof *to);
    if (barge_failed(context) || !barge_graph_require_csr(graph)) return (collapsed_counts){0};
    const span_tally tally = barge_tally_start(graph, target_count(graph));
    uint64_t loops = 0;
#pragma omp parallel for schedule(dynamic) num_threads(tally.threads) reduction(+ : loops)
    for (uint32_t i = 0; i < parts; i++) {
        if (barge_failed(context)) continue;
        const barge_range slots = barge_range_weighted(out->starts, graph->slots, 1, i, parts);
        const csr_part part = collapse_part(graph, rule, slots, counter_of_thread(&tally, omp_get_thread_num(), 0));
        from[i] = out->starts[slots.first];
        to[i] = part.kept;
        loops += part.removed_loops;
    }
    BARGE_SCOPED uint64_t *removed_from_span = barge_tally_finish(tally);
    if (barge_failed(context)) return (collapsed_counts){0};
    for (size_t span = 0; span < tally.spans; span++) graph->edges_into_span[span] -= removed_from_span[span];

    to[parts] = barge_scan(to, parts, to);
    const gapped_runs runs = {.from = from, .to = to, .count = parts};
    barge_close_gaps(context, out->targets, sizeof *out->targets, &runs);
    barge_close_gaps(context, out->weights, sizeof *out->weights, &runs);
    const collapsed_counts removed = {.arcs = graph->arcs - to[parts], .loops = loops};
    graph->arcs = to[parts];
    /* They are the old edges' starts. */
    barge_free(out->starts);
    out->starts = NULL;
    out->state = CSR_NO_STARTS;
    return removed;
}
