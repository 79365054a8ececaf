#include "span_starts.h"

#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

static uint64_t sum_of_degrees(const barge_graph *graph, uint64_t first, uint64_t end) {
    uint64_t sum = 0;
    for (uint64_t slot = first; slot < end; slot++) sum += graph->out_degrees[slot];
    return sum;
}

uint64_t *barge_span_starts(const barge_graph *graph) {
    const size_t spans = span_count(graph);
    uint64_t *starts = barge_allocate(graph->context, spans + 1, sizeof *starts);
    if (!starts) return NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (size_t span = 0; span < spans; span++)
        starts[span] =
            sum_of_degrees(graph, span * BARGE_SPAN_SLOTS, barge_min((span + 1) * BARGE_SPAN_SLOTS, graph->slots));
    starts[spans] = barge_scan(starts, spans, starts);
    return starts;
}

uint64_t barge_start_of_slot(const barge_graph *graph, const uint64_t *span_starts, uint32_t slot) {
    return span_starts[slot / BARGE_SPAN_SLOTS] + sum_of_degrees(graph, slot - slot % BARGE_SPAN_SLOTS, slot);
}

uint32_t barge_source_of_edge(const barge_graph *graph, const uint64_t *span_starts, uint64_t edge) {
    const uint32_t span = barge_range_owner(span_starts, (uint32_t)span_count(graph), edge);
    uint32_t slot = span * BARGE_SPAN_SLOTS;
    for (uint64_t end = span_starts[span] + graph->out_degrees[slot]; end <= edge; end += graph->out_degrees[slot])
        slot++;
    return slot;
}
