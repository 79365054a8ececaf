/* Cuts the rows into tiles. Targets are grouped into blocks and sources into strips; a tile is what one strip sends to
 * one block. Each strip's edges are regrouped where they lie, and only tiles that have edges are listed. */
#include "conversions.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <omp.h>
#include <string.h>

enum {
    EDGES_PER_UPDATE = 4, /* a slot's update costs about as much as this many edges */
    BLOCK_SPANS = BLOCK_WIDTH / BARGE_SPAN_SLOTS,
    LEAST_BLOCK_WORK = 1 << 14,
    FEWEST_STRIP_EDGES = 1 << 15,
    MOST_STRIP_EDGES = 1 << 20
};

typedef struct strip_tile {
    uint32_t block, edge_count;
} strip_tile;

typedef struct tile_list {
    strip_tile *tiles;
    uint32_t count;
} tile_list;

typedef struct span_place {
    uint32_t block, block_start;
} span_place;

typedef struct tiling {
    const barge_graph *graph;
    const uint64_t *edges_into_span;
    graph_tiles *layout;
    tile_set *set;
    span_place *places; /* per span */
    strip *strips;
    tile_list *lists; /* per strip */
    size_t strip_count;
    uint64_t strip_edges;
} tiling;

/* How many blocks, and strips, threads share out. Finer ones balance better but make smaller tiles, which are slower.
 */
static uint64_t pieces_for(const barge_context *context) {
    const uint64_t threads = (uint64_t)barge_threads(context);
    return barge_min(16 * threads, 3 * threads + 32);
}

static uint64_t work_in(const tiling *work, size_t first_span, size_t end_span) {
    uint64_t total = (end_span - first_span) * EDGES_PER_UPDATE * BARGE_SPAN_SLOTS;
    for (size_t span = first_span; span < end_span; span++) total += work->edges_into_span[span];
    return total;
}

/* Where a run of at most `most` spans from `span` should end to get its share of the work that is `left`. */
static size_t take_share(const tiling *work, size_t span, size_t end, size_t most, uint64_t shares, uint64_t *left) {
    const uint64_t goal = barge_max(barge_divide_up(*left, shares), LEAST_BLOCK_WORK);
    uint64_t taken = 0;
    const size_t unit = work->layout->has_gauss_seidel && span < span_count(work->graph)
                            ? BARGE_GAUSS_SEIDEL_SLOTS / BARGE_SPAN_SLOTS
                            : 1;
    for (end = barge_min(end, span + most); span < end && (taken < goal || span % unit != 0); span++)
        taken += work_in(work, span, span + 1);
    *left -= taken;
    return span;
}

/* Blocks are as wide as offsets allow, since each reads through all sources, but they have to share out evenly. The
 * targets are one of `groups` that threads work on together. */
static void cut_blocks(const tiling *work, uint64_t first_target, uint64_t end_target, uint64_t groups) {
    const uint64_t threads = (uint64_t)barge_threads(work->graph->context);
    size_t span = spans_up_to(first_target);
    const size_t end = spans_up_to(end_target);
    uint64_t left = span < end ? work_in(work, span, end) : 0;
    uint64_t shares = barge_max(threads * barge_divide_up(end - span, threads * BLOCK_SPANS),
                                pieces_for(work->graph->context) / groups);
    while (span < end) {
        const size_t next = take_share(work, span, end, BLOCK_SPANS, shares, &left);
        const uint32_t first = (uint32_t)(span * BARGE_SPAN_SLOTS), block = (uint32_t)work->set->block_count++;
        const uint32_t width = (uint32_t)barge_min(next * BARGE_SPAN_SLOTS, end_target) - first;
        work->set->blocks[block] = (barge_block){.first_slot = first, .width = width};
        for (; span < next; span++) work->places[span] = (span_place){block, first};
        shares = barge_max(shares - 1, 1);
    }
}

static void cut_ghost_blocks(const tiling *work) {
    const size_t ranks = (size_t)barge_ranks(work->graph->context);
    graph_tiles *layout = work->layout;
    const graph_mirrors *mirrors = &layout->mirrors;
    cut_blocks(work, work->graph->first_ghost, work->graph->first_ghost + barge_halo_outgoing(layout->halo)[ranks], 1);
    layout->ghost_blocks = work->set->block_count - layout->slot_blocks;
    if (!layout->has_mirrors) return;
    const uint64_t *starts = barge_halo_outgoing(mirrors->delegated);
    for (size_t rank = 0; rank < ranks; rank++) {
        mirrors->first_blocks[rank] = work->set->block_count;
        cut_blocks(work, mirrors->first_targets[rank], mirrors->first_targets[rank] + starts[rank + 1] - starts[rank],
                   ranks);
    }
    mirrors->first_blocks[ranks] = work->set->block_count;
}

static void cut_patches(const tiling *work) {
    const uint64_t slots = work->graph->slots;
    work->layout->first_gauss_seidel_part = work->set->block_count;
    for (uint64_t first = 0; work->layout->has_gauss_seidel && first < slots; first += BARGE_GAUSS_SEIDEL_SLOTS)
        for (int kind = 0; kind < GAUSS_SEIDEL_PARTS; kind++)
            work->set->blocks[work->set->block_count++] =
                (barge_block){.first_slot = (uint32_t)first,
                              .width = (uint32_t)barge_min(slots - first, BARGE_GAUSS_SEIDEL_SLOTS),
                              .continues = true};
}

typedef struct strip_scratch {
    uint32_t *targets; /* with patches, their blocks instead */
    uint16_t *sources, *offsets;
    double *weights;
    uint32_t *cursors; /* per block */
} strip_scratch;

enum { SOURCE_RUN = 16 };

/* Writes each edge's source offset. Rows are written in whole runs, which spares a branch for most of them. */
static void expand_sources(const barge_graph *graph, const strip *own, uint16_t *sources) {
    const uint32_t *degrees = graph->out_degrees + own->first_source;
    uint64_t edge = 0, row_end = -(uint64_t)own->edges_before;
    for (uint32_t source = 0; edge < own->edge_count; source++) {
        row_end = barge_min(row_end + degrees[source], own->edge_count);
        do {
            for (size_t i = 0; i < SOURCE_RUN; i++) sources[edge + i] = (uint16_t)source;
            edge += SOURCE_RUN;
        } while (edge < row_end);
        edge = row_end;
    }
}

/* Lists the strip's tiles, and turns the counts per block into places. */
static bool list_tiles(const tiling *work, tile_list *own, uint32_t *cursors) {
    size_t count = 0;
    for (size_t block = 0; block < work->set->block_count; block++) count += cursors[block] > 0;
    own->tiles = barge_allocate(work->graph->context, count, sizeof *own->tiles);
    if (!own->tiles) return false;
    for (uint32_t block = 0, start = 0; block < work->set->block_count; block++) {
        const uint32_t edges = cursors[block];
        if (edges > 0) own->tiles[own->count++] = (strip_tile){block, edges};
        cursors[block] = start;
        start += edges;
    }
    return true;
}

/* Finds each edge's block, and leaves it as it will be stored. */
BARGE_VECTORIZED static void place_in_patches(const tiling *work, const strip *own, const uint32_t *restrict targets,
                                              strip_scratch scratch) {
    const span_place *restrict places = work->places;
    const uint32_t first_source = own->first_source, slots = work->graph->slots,
                   first_block = (uint32_t)work->layout->first_gauss_seidel_part;
    const uint16_t *restrict sources = scratch.sources;
    uint32_t *restrict blocks = scratch.targets;
    uint16_t *restrict offsets = scratch.offsets;
    for (size_t i = 0, count = own->edge_count; i < count; i++) {
        const uint32_t source = first_source + sources[i], target = targets[i];
        const bool is_near = (source ^ target) < BARGE_GAUSS_SEIDEL_SLOTS && target < slots;
        const uint32_t near_block = first_block + GAUSS_SEIDEL_PARTS * (target / BARGE_GAUSS_SEIDEL_SLOTS) +
                                    (target <= source) + (target == source);
        const span_place far = places[target / BARGE_SPAN_SLOTS];
        blocks[i] = is_near ? near_block : far.block;
        offsets[i] = (uint16_t)(is_near ? target % BARGE_GAUSS_SEIDEL_SLOTS : target - far.block_start);
    }
}

static inline __attribute__((always_inline)) void tile_strip(const tiling *work, const strip *own,
                                                             strip_scratch scratch, bool has_gauss_seidel) {
    const size_t count = own->edge_count;
    const span_place *restrict places = work->places;
    const uint16_t *restrict sources = scratch.sources;
    uint32_t *restrict cursors = scratch.cursors, *targets = scratch.targets;
    barge_tile_edge *edges = work->set->edges + own->first_edge;
    double *weights = work->set->weights ? work->set->weights + own->first_edge : NULL;
    if (weights) memcpy(scratch.weights, weights, count * sizeof *weights);
    memset(cursors, 0, work->set->block_count * sizeof *cursors);
    expand_sources(work->graph, own, scratch.sources);
    if (has_gauss_seidel) place_in_patches(work, own, (const uint32_t *)edges, scratch);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        if (!has_gauss_seidel) memcpy(&targets[i], &edges[i], sizeof *targets);
        cursors[has_gauss_seidel ? targets[i] : places[targets[i] / BARGE_SPAN_SLOTS].block]++;
    }
    if (!list_tiles(work, &work->lists[own - work->strips], cursors)) return;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t target = targets[i];
        const span_place place = has_gauss_seidel ? (span_place){target, 0} : places[target / BARGE_SPAN_SLOTS];
        const uint32_t at = cursors[place.block]++;
        __builtin_prefetch(&edges[at + 16], 1);
        edges[at] = (barge_tile_edge){sources[i],
                                      has_gauss_seidel ? scratch.offsets[i] : (uint16_t)(target - place.block_start)};
        if (weights) weights[at] = scratch.weights[i];
    }
}

static void tile_strips(const tiling *work) {
    barge_context *context = work->graph->context;
    const size_t edges = barge_min(work->strip_edges, work->graph->arcs);
#pragma omp parallel num_threads(barge_team(context, work->graph->arcs))
    {
        const strip_scratch scratch = {
            barge_allocate(context, edges, sizeof(uint32_t)),
            barge_allocate(context, edges + SOURCE_RUN, sizeof(uint16_t)),
            barge_allocate(context, work->layout->has_gauss_seidel ? edges : 0, sizeof(uint16_t)),
            barge_allocate(context, work->set->weights ? edges : 0, sizeof(double)),
            barge_allocate(context, work->set->block_count, sizeof(uint32_t))};
        const bool has_scratch =
            scratch.targets && scratch.sources && scratch.offsets && scratch.weights && scratch.cursors;
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < work->strip_count; i++) {
            if (has_scratch && work->layout->has_gauss_seidel)
                tile_strip(work, &work->strips[i], scratch, true);
            else if (has_scratch)
                tile_strip(work, &work->strips[i], scratch, false);
        }
        barge_free(scratch.targets);
        barge_free(scratch.sources);
        barge_free(scratch.offsets);
        barge_free(scratch.weights);
        barge_free(scratch.cursors);
    }
}

static void group_tiles_by_block(const tiling *work) {
    tile_set *set = work->set;
    size_t total = 0;
    for (const tile_list *list = work->lists; list < work->lists + work->strip_count; total += list++->count)
        for (size_t i = 0; i < list->count; i++) set->blocks[list->tiles[i].block].tile_count++;
    set->tiles = barge_allocate(work->graph->context, total, sizeof *set->tiles);
    if (!set->tiles) return;
    for (size_t i = 0, start = 0; i < work->set->block_count; i++) {
        barge_block *block = &set->blocks[i];
        block->edges = set->edges;
        block->tiles = set->tiles + start;
        start += block->tile_count;
        block->tile_count = 0;
    }
    for (const strip *own = work->strips; own < work->strips + work->strip_count; own++) {
        const tile_list list = work->lists[own - work->strips];
        for (uint64_t i = 0, edge = own->first_edge; i < list.count; edge += list.tiles[i++].edge_count) {
            barge_block *block = &set->blocks[list.tiles[i].block];
            set->tiles[(size_t)(block->tiles - set->tiles) + block->tile_count++] =
                (barge_tile){edge, list.tiles[i].edge_count, own->first_source};
        }
    }
}

bool barge_tiles_cut(const barge_graph *graph, const uint64_t *edges_into_span, graph_tiles *tiles) {
    barge_context *context = graph->context;
    const uint64_t share = graph->arcs / pieces_for(context);
    tiling work = {graph, edges_into_span, tiles, &tiles->own,
                   .strip_edges = barge_clamp(share, FEWEST_STRIP_EDGES, MOST_STRIP_EDGES)};
    const size_t spans =
        spans_up_to(tiles->has_mirrors ? tiles->mirrors.first_targets[barge_ranks(context)] : target_count(graph));
    tiles->own.blocks = barge_allocate(
        context, spans + GAUSS_SEIDEL_PARTS * (graph->slots / BARGE_GAUSS_SEIDEL_SLOTS + 1), sizeof(barge_block));
    work.places = barge_allocate(context, spans, sizeof *work.places);
    work.strips = barge_strips_cut(graph, BLOCK_WIDTH, work.strip_edges, &work.strip_count);
    work.lists = barge_allocate_zeroed(context, work.strip_count, sizeof *work.lists);
    if (!barge_failed(context)) {
        cut_blocks(&work, 0, graph->slots, 1);
        tiles->slot_blocks = tiles->own.block_count;
        cut_ghost_blocks(&work);
        cut_patches(&work);
        tile_strips(&work);
    }
    if (!barge_failed(context)) group_tiles_by_block(&work);
    for (size_t i = 0; work.lists && i < work.strip_count; i++) barge_free(work.lists[i].tiles);
    barge_free(work.lists);
    barge_free(work.strips);
    barge_free(work.places);
    return !barge_failed(context);
}
