/* Merges repeated edges while they are in rows. */
#include "runtime/runtime.h"
#include "stages.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

typedef struct row_part {
    uint32_t first_slot, end_slot, longest_row;
    uint64_t first_edge, kept, removed_loops;
} row_part;

/* `seen` finds a target's place in the row so far, plus 1. Returns the row's new length. */
static uint32_t collapse_row(const barge_graph *graph, barge_repeats rule, uint32_t slot, uint64_t from, row_part *part,
                             uint32_t *seen) {
    const uint32_t degree = graph->out_degrees[slot];
    const size_t mask = ((size_t)2 << barge_bit_width(degree)) - 1;
    uint32_t *row = graph->out.targets + part->first_edge + part->kept, kept = 0;
    double *weights = graph->out.weights, *row_weights = weights ? weights + part->first_edge + part->kept : NULL;
    memset(seen, 0, (mask + 1) * sizeof *seen);
    for (uint64_t edge = from; edge < from + degree; edge++) {
        const uint32_t target = graph->out.targets[edge];
        size_t at = barge_mix(target) & mask;
        while (seen[at] != 0 && row[seen[at] - 1] != target) at = (at + 1) & mask;
        const bool is_new = seen[at] == 0;
        if (is_new) {
            row[kept] = target;
            seen[at] = ++kept;
        } else {
            part->removed_loops += target == slot;
#pragma omp atomic
            graph->edges_into_span[target / BARGE_SPAN_SLOTS]--;
        }
        if (!weights) continue;
        double *weight = &row_weights[seen[at] - 1];
        if (!is_new && rule == BARGE_ADD_WEIGHTS)
            *weight += weights[edge];
        else if (is_new || (weights[edge] > *weight) == (rule == BARGE_KEEP_LARGEST))
            *weight = weights[edge];
    }
    return kept;
}

static void collapse_part(const barge_graph *graph, barge_repeats rule, row_part *part) {
    uint32_t *degrees = graph->out_degrees;
    uint32_t *seen = barge_allocate(graph->context, (size_t)2 << barge_bit_width(part->longest_row), sizeof *seen);
    uint64_t from = part->first_edge;
    for (uint32_t slot = part->first_slot; seen && slot < part->end_slot; slot++) {
        const uint32_t degree = degrees[slot];
        part->kept += degrees[slot] = collapse_row(graph, rule, slot, from, part, seen);
        from += degree;
    }
    barge_free(seen);
}

bool barge_build_collapse(graph_build *build, barge_repeats rule) {
    barge_graph *graph = build->graph;
    const size_t most_parts = 8 * (size_t)barge_threads(graph->context);
    row_part *parts = barge_allocate_zeroed(graph->context, most_parts + 1, sizeof *parts);
    if (!parts) return false;
    size_t count = 0;
    for (uint64_t slot = 0, edge = 0; slot < graph->slots; edge += graph->out_degrees[slot++]) {
        if (count < most_parts && edge >= barge_share_start(graph->arcs, count, most_parts))
            parts[count++] = (row_part){.first_slot = (uint32_t)slot, .first_edge = edge};
        parts[count - 1].end_slot = (uint32_t)slot + 1;
        parts[count - 1].longest_row = (uint32_t)barge_max(parts[count - 1].longest_row, graph->out_degrees[slot]);
    }
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(graph->context, graph->arcs))
    for (size_t i = 0; i < count; i++) collapse_part(graph, rule, &parts[i]);

    uint64_t kept = 0;
    for (const row_part *part = parts; part < parts + count; kept += part++->kept) {
        memmove(graph->out.targets + kept, graph->out.targets + part->first_edge, part->kept * sizeof(uint32_t));
        if (graph->out.weights)
            memmove(graph->out.weights + kept, graph->out.weights + part->first_edge, part->kept * sizeof(double));
        build->collapsed_loops += part->removed_loops;
    }
    build->collapsed_arcs = graph->arcs - kept;
    graph->arcs = kept;
    barge_free(parts);
    return !barge_failed(graph->context);
}
