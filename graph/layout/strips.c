#include "strips.h"

#include "span_starts.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

strip *barge_strips_cut(const barge_graph *graph, uint32_t most_sources, uint64_t most_edges, size_t *count) {
    *count = 0;
    const size_t most_strips = graph->arcs / most_edges + graph->slots / most_sources + 2;
    strip *strips = barge_allocate(graph->context, most_strips, sizeof *strips);
    BARGE_SCOPED uint64_t *span_starts = barge_span_starts(graph);
    if (!strips || !span_starts) return strips;
    uint64_t edge = 0;
    while (edge < graph->arcs) {
        const uint32_t source = barge_source_of_edge(graph, span_starts, edge);
        const uint32_t end_source = (uint32_t)barge_min((uint64_t)source + most_sources, graph->slots);
        /* A source that does not fit fills the strip, and goes on in the next. */
        const uint64_t end = barge_min(edge + most_edges, barge_start_of_slot(graph, span_starts, end_source));
        BARGE_ASSERT(*count < most_strips);
        strips[(*count)++] =
            (strip){.first_edge = edge,
                    .edge_count = (uint32_t)(end - edge),
                    .first_source = source,
                    .edges_before = (uint32_t)(edge - barge_start_of_slot(graph, span_starts, source))};
        edge = end;
    }
    return strips;
}
