/* Merges repeated edges in a CSR. A hash table for each source finds them, so the edges keep the order in which they
 * first came, and need no sorting. */
#include "runtime/runtime.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum { PARTS_PER_THREAD = 8 }; /* enough to even out the hubs */

/* Consecutive slots, whose edges one thread packs together where they start. */
typedef struct csr_part {
    barge_range slots;
    uint64_t kept, removed_loops;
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
#pragma omp atomic
        graph->edges_into_span[target / BARGE_SPAN_SLOTS]--;
    }
    return kept;
}

static csr_part collapse_part(const barge_graph *graph, barge_repeats rule, barge_range slots) {
    csr_part part = {.slots = slots};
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
    collapsed_counts removed = {0};
    const size_t count = PARTS_PER_THREAD * (size_t)barge_threads(context);
    BARGE_SCOPED csr_part *parts = barge_allocate(context, count, sizeof *parts);
    if (barge_failed(context) || !barge_graph_require_csr(graph)) return removed;
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, graph->arcs))
    for (size_t i = 0; i < count; i++)
        parts[i] = collapse_part(graph, rule, barge_range_weighted(out->starts, graph->slots, 1, i, count));

    uint64_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t first = out->starts[parts[i].slots.first];
        memmove(out->targets + kept, out->targets + first, parts[i].kept * sizeof *out->targets);
        if (out->weights) memmove(out->weights + kept, out->weights + first, parts[i].kept * sizeof *out->weights);
        kept += parts[i].kept;
        removed.loops += parts[i].removed_loops;
    }
    removed.arcs = graph->arcs - kept;
    graph->arcs = kept;
    /* They are the old edges' starts. */
    barge_free(out->starts);
    out->starts = NULL;
    out->state = CSR_NO_STARTS;
    return removed;
}
