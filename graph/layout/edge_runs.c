/* Walks the edges by source, whichever way they are laid out. Tiles are sorted by source, so a range of sources is
 * found in each by bisection. */
#include "conversions.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    PART_EDGES = 1 << 18,       /* few enough for what belongs to their sources to stay in cache */
    LEAST_PART_EDGES = 1 << 14, /* fewer are not worth their bisections */
    PARTS_PER_THREAD = 4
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

/* The first source that has at least so many edges before it; `span_starts` are those before each span. */
static uint32_t source_after(const barge_graph *graph, const uint64_t *span_starts, uint64_t edges) {
    size_t span;
    BARGE_BISECT(span, 1, span_count(graph), span_starts[span] < edges);
    uint32_t slot = (uint32_t)(span - 1) * BARGE_SPAN_SLOTS;
    for (uint64_t before = span_starts[span - 1]; before < edges; slot++) before += graph->out_degrees[slot];
    return slot;
}

bool barge_graph_visit_edges(const barge_graph *graph, unsigned layout, barge_edge_run_fn *visit, void *user) {
    barge_context *context = graph->context;
    const size_t spans = span_count(graph);
    BARGE_SCOPED uint64_t *span_starts = barge_allocate(context, spans, sizeof *span_starts);
    if (!span_starts) return false;
    if (graph->arcs == 0) return true;
    const uint64_t for_threads =
        barge_min(PARTS_PER_THREAD * (uint64_t)barge_threads(context), barge_divide_up(graph->arcs, LEAST_PART_EDGES));
    const uint64_t parts = barge_max(for_threads, graph->arcs / PART_EDGES);

#pragma omp parallel num_threads(barge_team(context, graph->arcs))
    {
#pragma omp for schedule(static)
        for (size_t span = 0; span < spans; span++) {
            const size_t end = barge_min((span + 1) * BARGE_SPAN_SLOTS, graph->slots);
            uint64_t edges = 0;
            for (size_t slot = span * BARGE_SPAN_SLOTS; slot < end; slot++) edges += graph->out_degrees[slot];
            span_starts[span] = edges;
        }
#pragma omp single
        barge_scan(span_starts, spans, span_starts);
#pragma omp for schedule(dynamic) nowait
        for (uint64_t part = 0; part < parts; part++) {
            const edge_walk walk = {
                .first = source_after(graph, span_starts, barge_share_start(graph->arcs, part, parts)),
                .end = source_after(graph, span_starts, barge_share_start(graph->arcs, part + 1, parts)),
                .visit = visit,
                .user = user};
            if (walk.first == walk.end) continue;
            if (layout == BARGE_TILES)
                walk_tiles(&walk, &graph->tiles);
            else
                walk_csr(&walk, &graph->out);
        }
    }
    return true;
}
