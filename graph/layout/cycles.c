/* Looks for a cycle among a rank's own edges, by a few short depth-first searches. Most graphs that have any cycle have
 * them everywhere, so finding none is a good sign that a topological pass will succeed. */
#include "conversions.h"
#include "span_starts.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    SEARCHES = 16,
    EDGES_PER_SEARCH = 2048,
    TABLE_ENTRIES = 4 * EDGES_PER_SEARCH /* what barge_hash_index_entries gives for so many vertices */
};

/* A vertex that a search has reached, and those of its edges that it has yet to follow. */
typedef struct visit {
    uint32_t slot;
    bool is_on_path;
    uint64_t next_edge, end_edge;
} visit;

typedef struct search_room {
    visit visits[EDGES_PER_SEARCH];
    visit *path[EDGES_PER_SEARCH];
    uint32_t table[TABLE_ENTRIES];
} search_room;

static bool finds_cycle(const barge_graph *graph, const uint64_t *span_starts, uint32_t slot, search_room *room) {
    BARGE_ASSERT(barge_hash_index_entries(EDGES_PER_SEARCH) == TABLE_ENTRIES);
    const barge_hash_index index = barge_hash_index_clear(room->table, EDGES_PER_SEARCH);
    uint32_t visited = 0;
    size_t depth = 0;
    for (size_t followed = 0; followed < EDGES_PER_SEARCH; followed++) {
        uint32_t *entry = barge_hash_index_find32(index, &room->visits[0].slot, sizeof(visit) / sizeof(uint32_t), slot);
        if (*entry != 0 && room->visits[*entry - 1].is_on_path) return true;
        if (*entry == 0 && slot < graph->slots) {
            const uint64_t first = barge_start_of_slot(graph, span_starts, slot);
            room->visits[visited] = (visit){
                .slot = slot, .is_on_path = true, .next_edge = first, .end_edge = first + graph->out_degrees[slot]};
            room->path[depth++] = &room->visits[visited];
            *entry = ++visited;
        }
        while (depth > 0 && room->path[depth - 1]->next_edge == room->path[depth - 1]->end_edge) {
            depth--;
            room->path[depth]->is_on_path = false;
        }
        if (depth == 0) break;
        slot = graph->out.targets[room->path[depth - 1]->next_edge++];
    }
    return false;
}

bool barge_graph_shows_cycle(const barge_graph *graph) {
    if (graph->arcs == 0) return false;
    if (graph->summary.undirected) return true;
    /* The CSR may have no starts yet. */
    BARGE_SCOPED uint64_t *span_starts = barge_span_starts(graph);
    BARGE_SCOPED search_room *room = barge_allocate(graph->context, 1, sizeof *room);
    if (!span_starts || !room) return false;
    for (uint64_t search = 0; search < SEARCHES; search++)
        if (finds_cycle(graph, span_starts, (uint32_t)barge_share_start(graph->slots, search, SEARCHES), room))
            return true;
    return false;
}
