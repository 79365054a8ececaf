/* Looks for a cycle among a rank's own edges, depth first and for a short while. Most graphs that have any have them
 * everywhere. */
#include "conversions.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum { STARTS = 16, EDGES_PER_START = 2048, TABLE = 4 * EDGES_PER_START };

typedef struct visit {
    uint32_t slot; /* plus 1 */
    bool is_open;
} visit;

typedef struct walk {
    visit table[TABLE];
    struct {
        visit *at;
        uint64_t next_edge, end;
    } path[EDGES_PER_START + 1];
} walk;

/* Rows may have no starts yet, so those of spans are added up for the purpose. */
static uint64_t start_of(const barge_graph *graph, const uint64_t *span_starts, uint32_t slot) {
    uint64_t start = span_starts[slot / BARGE_SPAN_SLOTS];
    for (uint32_t before = slot - slot % BARGE_SPAN_SLOTS; before < slot; before++) start += graph->out_degrees[before];
    return start;
}

static bool finds_cycle(const barge_graph *graph, const uint64_t *span_starts, uint32_t slot, walk *search) {
    memset(search->table, 0, sizeof search->table);
    for (size_t depth = 0, edges = 0; edges < EDGES_PER_START; edges++) {
        size_t at = barge_mix(slot) % TABLE;
        while (search->table[at].slot != 0 && search->table[at].slot != slot + 1) at = (at + 1) % TABLE;
        if (search->table[at].is_open) return true;
        if (slot < graph->slots && search->table[at].slot == 0) {
            search->table[at] = (visit){slot + 1, true};
            search->path[depth].at = &search->table[at];
            search->path[depth].next_edge = start_of(graph, span_starts, slot);
            search->path[depth].end = search->path[depth].next_edge + graph->out_degrees[slot];
            depth++;
        }
        while (depth > 0 && search->path[depth - 1].next_edge == search->path[depth - 1].end)
            search->path[--depth].at->is_open = false;
        if (depth == 0) break;
        slot = graph->out.targets[search->path[depth - 1].next_edge++];
    }
    return false;
}

bool barge_graph_shows_cycle(const barge_graph *graph) {
    if (graph->summary.undirected || graph->arcs == 0) return graph->arcs > 0;
    uint64_t *span_starts = barge_allocate_zeroed(graph->context, span_count(graph) + 1, sizeof *span_starts);
    walk *search = barge_allocate(graph->context, 1, sizeof *search);
    bool found = false;
    if (span_starts && search) {
        for (size_t span = 0; span < span_count(graph); span++) {
            const uint32_t last = (uint32_t)barge_min((span + 1) * BARGE_SPAN_SLOTS, graph->slots) - 1;
            span_starts[span + 1] = start_of(graph, span_starts, last) + graph->out_degrees[last];
        }
        for (uint64_t start = 0; start < STARTS && !found; start++)
            found = finds_cycle(graph, span_starts, (uint32_t)barge_share_start(graph->slots, start, STARTS), search);
    }
    barge_free(span_starts);
    barge_free(search);
    return found;
}
