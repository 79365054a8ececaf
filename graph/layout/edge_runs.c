/* Walks the edges by source, whichever way they are laid out. */
#include "conversions.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum { PART_EDGES = 1 << 18 }; /* few enough for what belongs to their sources to stay in cache */

static void visit_sources(const barge_graph *graph, size_t first_block, size_t end_block, uint32_t first, uint32_t end,
                          barge_edge_run_fn *visit, void *user) {
    for (const barge_block *block = graph->tiles.own.blocks + first_block; block < graph->tiles.own.blocks + end_block;
         block++) {
        /* Of the tiles that start before `first`, only the last can reach it. */
        size_t i;
        BARGE_BISECT(i, 0, block->tile_count, block->tiles[i].first_source < first);
        for (i -= i > 0; i < block->tile_count && block->tiles[i].first_source < end; i++) {
            const barge_tile *tile = &block->tiles[i];
            const barge_tile_edge *edges = graph->tiles.own.edges + tile->first_edge;
            uint32_t from, to;
            BARGE_BISECT(from, 0, tile->edge_count, tile->first_source + edges[from].source < first);
            BARGE_BISECT(to, from, tile->edge_count, tile->first_source + edges[to].source < end);
            if (from < to)
                visit((barge_edge_run){edges + from, tile->first_edge + from, to - from, tile->first_source,
                                       block->first_slot},
                      user);
        }
    }
}

static void visit_rows(const barge_graph *graph, uint32_t first, uint32_t end, barge_edge_run_fn *visit, void *user) {
    static const barge_tile_edge no_offsets = {0, 0};
    for (uint32_t slot = first; slot < end; slot++)
        for (uint64_t edge = graph->out.starts[slot]; edge < graph->out.starts[slot + 1]; edge++)
            visit((barge_edge_run){&no_offsets, edge, 1, slot, graph->out.targets[edge]}, user);
}

bool barge_graph_visit_edges(const barge_graph *graph, unsigned layout, barge_edge_run_fn *visit, void *user) {
    uint32_t *starts = barge_allocate(graph->context, graph->arcs / PART_EDGES + 2, sizeof *starts);
    if (!starts) return false;
    size_t parts = 0;
    for (uint64_t slot = 0, edges = PART_EDGES; slot < graph->slots; edges += graph->out_degrees[slot++]) {
        if (edges < PART_EDGES) continue;
        starts[parts++] = (uint32_t)slot;
        edges = 0;
    }
    starts[parts] = graph->slots;
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(graph->context, graph->arcs))
    for (size_t part = 0; part < parts; part++) {
        if (layout != BARGE_TILES) {
            visit_rows(graph, starts[part], starts[part + 1], visit, user);
            continue;
        }
        const size_t patches = graph->tiles.first_gauss_seidel_part, first = starts[part] / BARGE_GAUSS_SEIDEL_SLOTS,
                     end = barge_divide_up(starts[part + 1], BARGE_GAUSS_SEIDEL_SLOTS);
        visit_sources(graph, 0, patches, starts[part], starts[part + 1], visit, user);
        if (graph->tiles.has_gauss_seidel)
            visit_sources(graph, patches + GAUSS_SEIDEL_PARTS * first, patches + GAUSS_SEIDEL_PARTS * end, starts[part],
                          starts[part + 1], visit, user);
    }
    barge_free(starts);
    return true;
}
