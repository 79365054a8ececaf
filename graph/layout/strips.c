#include "strips.h"

#include "conversions.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

strip *barge_strips_cut(const barge_graph *graph, uint32_t most_sources, uint64_t most_edges, size_t *count) {
    strip *strips =
        barge_allocate(graph->context, graph->arcs / most_edges + graph->slots / most_sources + 2, sizeof *strips);
    uint32_t source = 0, edges_before = 0;
    *count = 0;
    for (uint64_t edge = 0; strips && edge < graph->arcs;) {
        while (graph->out_degrees[source] == 0) source++;
        const uint32_t first_source = source, end = (uint32_t)barge_min((uint64_t)source + most_sources, graph->slots);
        uint64_t taken = -(uint64_t)edges_before;
        while (source < end && taken + graph->out_degrees[source] <= most_edges) taken += graph->out_degrees[source++];
        const bool is_full = source < end;
        const uint32_t edges = (uint32_t)(is_full ? most_edges : taken);
        strips[(*count)++] = (strip){edge, edges, first_source, source + is_full - first_source, edges_before};
        edges_before = is_full ? (uint32_t)(most_edges - taken) : 0;
        edge += edges;
    }
    return strips;
}
