#include "strips.h"

#include "base/base.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

strip *barge_strips_cut(const barge_graph *graph, uint32_t most_sources, uint64_t most_edges, size_t *count) {
    *count = 0;
    const size_t most_strips = graph->arcs / most_edges + graph->slots / most_sources + 2;
    strip *strips = barge_allocate(graph->context, most_strips, sizeof *strips);
    if (!strips) return NULL;
    uint32_t source = 0;
    uint32_t edges_before = 0;
    uint64_t edge = 0;
    while (edge < graph->arcs) {
        while (graph->out_degrees[source] == 0) source++;
        strip next = {.first_edge = edge, .first_source = source, .edges_before = edges_before};

        /* Take whole sources while they fit. What earlier strips took of the first makes room for more. */
        const uint32_t end = (uint32_t)barge_min((uint64_t)source + most_sources, graph->slots);
        const uint64_t room = most_edges + edges_before;
        uint64_t taken = 0;
        while (source < end && taken + graph->out_degrees[source] <= room) {
            taken += graph->out_degrees[source];
            source++;
        }
        /* A source that does not fit fills the strip, and goes on in the next. */
        const bool is_full = source < end;
        next.edge_count = (uint32_t)(is_full ? most_edges : taken - edges_before);
        next.source_count = source - next.first_source + is_full;
        edges_before = is_full ? (uint32_t)(room - taken) : 0;

        BARGE_ASSERT(*count < most_strips);
        strips[(*count)++] = next;
        edge += next.edge_count;
    }
    return strips;
}
