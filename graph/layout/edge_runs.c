/* Walks the edges by source, whichever way they are laid out. Tiles are sorted by source, so a range of sources is
 * found in each by bisection. */
#include "conversions.h"
#include "runtime/runtime.h"
#include "span_starts.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    PART_EDGES = 1 << 18,       /* few enough for what belongs to their sources to stay in cache */
    LEAST_PART_EDGES = 1 << 14, /* fewer are not worth their bisections */
    PARTS_PER_THREAD = 2
};

/* One thread's sources, from `first` below `end`, and who is to see their edges. */
typedef struct edge_walk {
    uint32_t first, end;
    barge_edge_run_fn *visit;
    void *user;
} edge_walk;

static void walk_block(const edge_walk *walk, const barge_block *block) {
    size_t i;
    BARGE_BISECT(i, 0, block->tile_count, block->tiles[i].first_source < walk->first);
    /* Of the tiles that start before the first source, only the last can reach it. */
    if (i > 0) i--;
    for (; i < block->tile_count && block->tiles[i].first_source < walk->end; i++) {
        const barge_tile *tile = &block->tiles[i];
        const barge_tile_edge *edges = block->edges + tile->first_edge;
        uint32_t from;
        BARGE_BISECT(from, 0, tile->edge_count, tile->first_source + edges[from].source < walk->first);
        uint32_t to;
        BARGE_BISECT(to, from, tile->edge_count, tile->first_source + edges[to].source < walk->end);
        const barge_edge_run run = {.edges = edges + from,
                                    .first_edge = tile->first_edge + from,
                                    .count = to - from,
                                    .first_source = tile->first_source,
                                    .first_target = block->first_slot};
        if (run.count > 0) walk->visit(run, walk->user);
    }
}

static void walk_tiles(const edge_walk *walk, const graph_tiles *tiles) {
    for (size_t i = 0; i < tiles->first_gauss_seidel_part; i++) walk_block(walk, &tiles->own.blocks[i]);
    if (!tiles->has_gauss_seidel) return;
    const barge_block *parts = tiles->own.blocks + tiles->first_gauss_seidel_part;
    /* The Gauss-Seidel blocks of these sources, and one more on either side. */
    const size_t first = barge_max(walk->first / BARGE_GAUSS_SEIDEL_SLOTS, 1) - 1;
    const size_t end = barge_divide_up(walk->end, BARGE_GAUSS_SEIDEL_SLOTS) + 1;
    const size_t end_part =
        barge_min(GAUSS_SEIDEL_PARTS * end, tiles->own.block_count - tiles->first_gauss_seidel_part);
    for (size_t i = GAUSS_SEIDEL_PARTS * first; i < end_part; i++) walk_block(walk, &parts[i]);
}

/* Each edge is a run of its own. */
static void walk_csr(const edge_walk *walk, const graph_csr *csr) {
    static const barge_tile_edge no_offsets = {0};
    BARGE_ASSERT(csr->state == CSR_COMPLETE);
    for (uint32_t slot = walk->first; slot < walk->end; slot++) {
        for (uint64_t edge = csr->starts[slot]; edge < csr->starts[slot + 1]; edge++) {
            const barge_edge_run run = {.edges = &no_offsets,
                                        .first_edge = edge,
                                        .count = 1,
                                        .first_source = slot,
                                        .first_target = csr->targets[edge]};
            walk->visit(run, walk->user);
        }
    }
}

bool barge_graph_visit_edges(const barge_graph *graph, unsigned layout, barge_edge_run_fn *visit, void *user) {
    BARGE_SCOPED uint64_t *span_starts = barge_span_starts(graph);
    if (!span_starts) return false;
    const uint64_t for_threads = barge_min(PARTS_PER_THREAD * (uint64_t)barge_threads(graph->context),
                                           barge_divide_up(graph->arcs, LEAST_PART_EDGES));
    const uint64_t parts = barge_max(for_threads, graph->arcs / PART_EDGES);
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(graph->context, graph->arcs))
    for (uint64_t part = 0; part < parts; part++) {
        const barge_range edges = barge_range_even(graph->arcs, part, parts);
        const edge_walk walk = {.first = barge_source_of_edge(graph, span_starts, edges.first),
                                .end = part + 1 < parts ? barge_source_of_edge(graph, span_starts, edges.end)
                                                        : graph->slots,
                                .visit = visit,
                                .user = user};
        if (walk.first == walk.end) continue;
        if (layout == BARGE_TILES)
            walk_tiles(&walk, &graph->tiles);
        else
            walk_csr(&walk, &graph->out);
    }
    return true;
}
