/* Cuts a CSR into tiles, which is cache blocking in two dimensions. Targets are grouped into blocks and sources into
 * strips, and a tile is what one strip sends to one block. A counting sort regroups each strip's edges where they lie,
 * so there is no second copy of the edges, and only tiles that have edges are listed. */
#include "comm/comm.h"
#include "conversions.h"
#include "runtime/runtime.h"
#include "strips.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    EDGES_PER_UPDATE = 4,         /* a slot's update costs about as much as this many edges */
    LEAST_BLOCK_WORK = 1 << 14,   /* less is not worth a thread's turn */
    FEWEST_STRIP_EDGES = 1 << 15, /* likewise */
    MOST_STRIP_EDGES = 1 << 20,   /* bounds each thread's scratch */
    SOURCE_RUN = 16,              /* the source offsets that one vector store writes */
    LANES = 4,                    /* see tile_local_strip */
    CLASSIFIED_RUN = 1024,        /* edges, which stay in the first cache between two loops */
    WRITE_AHEAD = 16              /* the edges in a cache line */
};

/* A strip's tiles, in order of block. */
typedef struct strip_tile {
    uint32_t block, edge_count;
} strip_tile;

typedef struct tile_list {
    strip_tile *tiles;
    uint32_t count;
} tile_list;

typedef struct tiling {
    const barge_graph *graph;
    const uint64_t *edges_into_span;
    graph_tiles *tiles;
    tile_set *set; /* their own */
    /* Per span. A target plus its span's shift is its block, times the greatest width, plus its offset in that. */
    uint32_t *shifts;
    unsigned width_bits;
    const strip *strips;
    tile_list *lists; /* per strip */
    size_t strip_count;
    uint64_t strip_edges;
} tiling;

static void release_set(tile_set *set) {
    barge_free(set->edges);
    barge_free(set->weights);
    barge_free(set->tiles);
    barge_free(set->blocks);
}

void barge_tiles_release(graph_tiles *tiles) {
    release_set(&tiles->own);
    release_set(&tiles->mirrors.received);
    barge_mirrors_release_plan(&tiles->mirrors);
    *tiles = (graph_tiles){0};
}

/* Null for null. Threads share the work, which is mostly page faults. */
static void *copy_of(barge_context *context, const void *items, size_t count, size_t size) {
    enum { PIECE_BYTES = 1 << 20 };
    char *copy = items ? barge_allocate(context, count, size) : NULL;
    if (!copy) return NULL;
    barge_touch(context, copy);
    const size_t bytes = count * size;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, bytes / sizeof(uint64_t)))
    for (size_t first = 0; first < bytes; first += PIECE_BYTES)
        memcpy(copy + first, (const char *)items + first, barge_min(PIECE_BYTES, bytes - first));
    return copy;
}

void barge_tiles_take_edges(const barge_graph *graph, bool copies, graph_tiles *tiles) {
    _Static_assert(sizeof(barge_tile_edge) == sizeof(uint32_t), "an edge of a tile takes the place of its target");
    const graph_csr *out = &graph->out;
    tiles->own.edges = copies ? copy_of(graph->context, out->targets, graph->arcs, sizeof *out->targets) : out->targets;
    tiles->own.weights =
        copies ? copy_of(graph->context, out->weights, graph->arcs, sizeof *out->weights) : out->weights;
    tiles->own.arcs = graph->arcs;
    tiles->swept_arcs = graph->arcs;
    tiles->halo = out->halo;
}

/* How many blocks, and strips, threads share out. Finer ones balance better, but make smaller and slower tiles. */
static uint64_t pieces_for(const barge_context *context) {
    const uint64_t threads = (uint64_t)barge_threads(context);
    return barge_min(16 * threads, 3 * threads + 32);
}

/* Without locality, every block reads through all the sources. So there are not so many that it would find fewer than
 * two edges to a cache line of floats, as long as each thread gets two blocks. */
static uint64_t blocks_for(const barge_graph *graph) {
    const uint64_t pieces = pieces_for(graph->context);
    if (graph->has_locality || graph->slots == 0) return pieces;
    const uint64_t sources_per_edge = 8;
    const uint64_t least = 2 * (uint64_t)barge_threads(graph->context);
    return barge_clamp(sources_per_edge * graph->arcs / graph->slots, least, pieces);
}

static uint64_t work_in(const tiling *work, size_t span) {
    return work->edges_into_span[span] + EDGES_PER_UPDATE * BARGE_SPAN_SLOTS;
}

/* Cuts a range of targets into blocks. They are as wide as they may be, since each reads through all sources, but they
 * have to share out evenly, so there are at least about as many as `wanted`. */
static void cut_blocks(const tiling *work, uint64_t first_target, uint64_t end_target, uint64_t wanted) {
    const barge_graph *graph = work->graph;
    const uint64_t threads = (uint64_t)barge_threads(graph->context);
    const size_t most_spans = barge_max(work->tiles->block_width / BARGE_SPAN_SLOTS, 1);
    const size_t end_span = spans_up_to(end_target);
    size_t span = spans_up_to(first_target);
    const bool keeps_gauss_seidel_whole = work->tiles->has_gauss_seidel && span < span_count(graph);
    const size_t unit = keeps_gauss_seidel_whole ? BARGE_GAUSS_SEIDEL_SLOTS / BARGE_SPAN_SLOTS : 1;

    uint64_t work_left = 0;
    for (size_t later = span; later < end_span; later++) work_left += work_in(work, later);
    const uint64_t rounds_of_widest = barge_divide_up(end_span - span, threads * most_spans);
    uint64_t shares = barge_max(threads * rounds_of_widest, wanted);

    while (span < end_span) {
        const size_t block = work->set->block_count++;
        const uint32_t start = (uint32_t)(span * BARGE_SPAN_SLOTS);
        check_target_count(graph->context, (block + 1) << work->width_bits);
        const uint64_t goal = barge_max(barge_divide_up(work_left, shares), LEAST_BLOCK_WORK);
        const size_t limit = barge_min(end_span, span + most_spans);
        uint64_t taken = 0;
        for (; span < limit && (taken < goal || span % unit != 0); span++) {
            work->shifts[span] = (uint32_t)(block << work->width_bits) - start;
            taken += work_in(work, span);
        }
        const uint32_t end = (uint32_t)barge_min(span * BARGE_SPAN_SLOTS, end_target);
        work->set->blocks[block] = (barge_block){.first_slot = start, .width = end - start};
        work_left -= taken;
        shares = barge_max(shares - 1, 1);
    }
}

static void cut_all_blocks(const tiling *work) {
    const barge_graph *graph = work->graph;
    const size_t ranks = (size_t)barge_ranks(graph->context);
    graph_tiles *tiles = work->tiles;
    tile_set *set = work->set;

    const uint64_t wanted = blocks_for(graph);
    const uint64_t threads = (uint64_t)barge_threads(graph->context);
    const size_t sections = section_count(graph);
    /* All threads wait at a section's end, so each gets the same number of its blocks. */
    const uint64_t wanted_in_section = sections == 1 ? wanted : wanted / sections / threads * threads;
    for (size_t section = 0; section < sections; section++)
        cut_blocks(work, section_start(graph, section), section_start(graph, section + 1), wanted_in_section);
    tiles->slot_blocks = set->block_count;

    const uint64_t kept_ghosts = barge_halo_outgoing(tiles->halo)[ranks];
    cut_blocks(work, graph->first_ghost, graph->first_ghost + kept_ghosts, wanted);
    tiles->ghost_blocks = set->block_count - tiles->slot_blocks;

    if (tiles->has_mirrors) {
        const uint64_t *starts = barge_halo_outgoing(tiles->mirrors.delegated);
        for (size_t rank = 0; rank < ranks; rank++) {
            const uint64_t first = tiles->mirrors.first_targets[rank];
            tiles->mirrors.first_blocks[rank] = set->block_count;
            cut_blocks(work, first, first + starts[rank + 1] - starts[rank], wanted / ranks);
        }
        tiles->mirrors.first_blocks[ranks] = set->block_count;
    }

    tiles->first_gauss_seidel_part = set->block_count;
    if (!tiles->has_gauss_seidel) return;
    for (uint64_t first = 0; first < graph->slots; first += BARGE_GAUSS_SEIDEL_SLOTS) {
        const barge_block part = {.first_slot = (uint32_t)first,
                                  .width = (uint32_t)barge_min(graph->slots - first, BARGE_GAUSS_SEIDEL_SLOTS),
                                  .continues = true};
        for (int kind = 0; kind < GAUSS_SEIDEL_PARTS; kind++) set->blocks[set->block_count++] = part;
    }
}

/* One thread's copy of a strip's edges. */
typedef struct strip_scratch {
    uint16_t *sources; /* from the strip's first */
    uint32_t *targets; /* with Gauss-Seidel blocks, each edge's block instead */
    uint32_t *edges;   /* and then the edge itself */
    double *weights;
    uint32_t *cursors; /* per block and lane */
} strip_scratch;

/* The bytes of a barge_tile_edge, so that it takes one store. */
static inline uint32_t edge_word(uint16_t source, uint32_t target) { return target << 16 | source; }

/* Writes each edge's source offset. They are written in whole runs, which spares a branch for most sources. */
static void expand_sources(const barge_graph *graph, const strip *own, uint16_t *sources) {
    const uint32_t *degrees = graph->out_degrees + own->first_source;
    uint64_t edge = 0;
    /* The first source's edges start before the strip, so this wraps round until its degree is added. */
    uint64_t source_end = -(uint64_t)own->edges_before;
    for (uint32_t source = 0; edge < own->edge_count; source++) {
        source_end = barge_min(source_end + degrees[source], own->edge_count);
        do {
            for (size_t i = 0; i < SOURCE_RUN; i++) sources[edge + i] = (uint16_t)source;
            edge += SOURCE_RUN;
        } while (edge < source_end);
        edge = source_end;
    }
}

/* Lists the strip's tiles, and turns the counts per block and lane into places. */
static inline bool list_tiles(const tiling *work, tile_list *own, uint32_t *cursors, size_t lanes) {
    size_t count = 0;
    for (size_t block = 0; block < work->set->block_count; block++) {
        uint32_t any = 0;
        for (size_t lane = 0; lane < lanes; lane++) any |= cursors[block * lanes + lane];
        count += any > 0;
    }
    own->tiles = barge_allocate(work->graph->context, count, sizeof *own->tiles);
    if (!own->tiles) return false;
    uint32_t start = 0;
    for (uint32_t block = 0; own->count < count; block++) {
        const uint32_t first = start;
        for (size_t lane = 0; lane < lanes; lane++) {
            const uint32_t edges = cursors[block * lanes + lane];
            cursors[block * lanes + lane] = start;
            start += edges;
        }
        if (start > first) own->tiles[own->count++] = (strip_tile){.block = block, .edge_count = start - first};
    }
    return true;
}

static inline uint32_t mask_of(bool condition) { return -(uint32_t)condition; }
static inline uint32_t choose(uint32_t mask, uint32_t if_set, uint32_t otherwise) {
    return (mask & if_set) | (~mask & otherwise);
}

/* Finds each edge's block and offset, where a short edge goes to a part of its target's Gauss-Seidel block. */
BARGE_VECTORIZED static void classify_edges(const tiling *work, const strip *own, const uint32_t *restrict targets,
                                            strip_scratch scratch) {
    const uint32_t *restrict shifts = work->shifts;
    const unsigned width_bits = work->width_bits;
    const uint32_t offset_mask = work->tiles->block_width - 1;
    const uint32_t first_source = own->first_source;
    const uint32_t slots = work->graph->slots;
    const uint32_t first_part = (uint32_t)work->tiles->first_gauss_seidel_part;
    const uint16_t *restrict sources = scratch.sources;
    uint32_t *restrict blocks = scratch.targets;
    uint32_t *restrict edges = scratch.edges;
    const size_t count = own->edge_count;
    /* The lookups come first, and the choices are masks, so that the second loop runs in vector instructions. */
    for (size_t first = 0; first < count; first += CLASSIFIED_RUN) {
        const size_t end = barge_min(first + CLASSIFIED_RUN, count);
#pragma GCC unroll 4
        for (size_t i = first; i < end; i++) blocks[i] = shifts[targets[i] / BARGE_SPAN_SLOTS];
#pragma omp simd
        for (size_t i = first; i < end; i++) {
            const uint32_t source = first_source + sources[i];
            const uint32_t target = targets[i];
            const uint32_t apart = target / BARGE_GAUSS_SEIDEL_SLOTS - source / BARGE_GAUSS_SEIDEL_SLOTS;
            const uint32_t if_short = mask_of(apart + 1 <= 2) & mask_of(target < slots); /* -1, 0 or 1 */
            /* ADJACENT, or else FORWARD, BACKWARD or LOOPS. */
            const uint32_t kind =
                choose(mask_of(apart != 0), ADJACENT, (uint32_t)(target <= source) + (target == source));
            const uint32_t part = first_part + GAUSS_SEIDEL_PARTS * (target / BARGE_GAUSS_SEIDEL_SLOTS) + kind;
            const uint32_t far = target + blocks[i];
            blocks[i] = choose(if_short, part, far >> width_bits);
            edges[i] = edge_word(sources[i], choose(if_short, target % BARGE_GAUSS_SEIDEL_SLOTS, far & offset_mask));
        }
    }
}

/* It is inlined so that the usual `width_bits` and `weighted` are constants in its loops. */
static inline __attribute__((always_inline)) void tile_strip(const tiling *work, size_t index, strip_scratch scratch,
                                                             unsigned width_bits, bool weighted) {
    const strip *own = &work->strips[index];
    const size_t count = own->edge_count;
    const uint32_t *restrict shifts = work->shifts;
    const uint32_t offset_mask = (1U << width_bits) - 1;
    const uint16_t *restrict sources = scratch.sources;
    uint32_t *restrict cursors = scratch.cursors;
    uint32_t *targets = scratch.targets;
    barge_tile_edge *edges = work->set->edges + own->first_edge;
    double *weights = weighted ? work->set->weights + own->first_edge : NULL;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint32_t target;
        memcpy(&target, &edges[i], sizeof target);
        target += shifts[target / BARGE_SPAN_SLOTS];
        targets[i] = target;
        cursors[target >> width_bits]++;
    }
    if (!list_tiles(work, &work->lists[index], cursors, 1)) return;

#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint32_t target = targets[i];
        const size_t at = cursors[target >> width_bits]++;
        __builtin_prefetch(&edges[at + WRITE_AHEAD], 1);
        const uint32_t edge = edge_word(sources[i], target & offset_mask);
        memcpy(&edges[at], &edge, sizeof edge);
        if (weighted) weights[at] = scratch.weights[i];
    }
}

/* With locality, one edge after another goes to the same block, and each would wait for the cursor that the last has
 * moved. So the strip is sorted as LANES consecutive runs side by side, with cursors of their own. */
static void tile_local_strip(const tiling *work, size_t index, strip_scratch scratch) {
    const strip *own = &work->strips[index];
    const size_t count = own->edge_count;
    const size_t run = count / LANES;
    const uint32_t *restrict blocks = scratch.targets;
    uint32_t *restrict cursors = scratch.cursors;
    barge_tile_edge *restrict edges = work->set->edges + own->first_edge;
    double *weights = work->set->weights ? work->set->weights + own->first_edge : NULL;
    classify_edges(work, own, (const uint32_t *)edges, scratch);
    for (size_t step = 0; step < run; step++)
        for (size_t lane = 0; lane < LANES; lane++) cursors[(size_t)blocks[lane * run + step] * LANES + lane]++;
    for (size_t i = LANES * run; i < count; i++) cursors[(size_t)blocks[i] * LANES + LANES - 1]++;
    if (!list_tiles(work, &work->lists[index], cursors, LANES)) return;

    for (size_t step = 0; step < run; step++) {
        for (size_t lane = 0; lane < LANES; lane++) {
            const size_t i = lane * run + step;
            const uint32_t at = cursors[(size_t)blocks[i] * LANES + lane]++;
            __builtin_prefetch(&edges[at + WRITE_AHEAD], 1);
            memcpy(&edges[at], &scratch.edges[i], sizeof *edges);
            if (weights) weights[at] = scratch.weights[i];
        }
    }
    for (size_t i = LANES * run; i < count; i++) {
        const uint32_t at = cursors[(size_t)blocks[i] * LANES + LANES - 1]++;
        memcpy(&edges[at], &scratch.edges[i], sizeof *edges);
        if (weights) weights[at] = scratch.weights[i];
    }
}

static void tile_strips(const tiling *work) {
    barge_context *context = work->graph->context;
    const size_t room = barge_min(work->strip_edges, work->graph->arcs);
    const bool has_gauss_seidel = work->tiles->has_gauss_seidel;
    const size_t cursor_count = work->set->block_count * (has_gauss_seidel ? LANES : 1);
#pragma omp parallel num_threads(barge_team(context, work->graph->arcs))
    {
        BARGE_SCOPED uint32_t *targets = barge_allocate(context, room, sizeof *targets);
        BARGE_SCOPED uint16_t *sources = barge_allocate(context, room + SOURCE_RUN, sizeof *sources);
        BARGE_SCOPED uint32_t *edges = barge_allocate(context, has_gauss_seidel ? room : 0, sizeof *edges);
        BARGE_SCOPED double *weights = barge_allocate(context, work->set->weights ? room : 0, sizeof *weights);
        BARGE_SCOPED uint32_t *cursors = barge_allocate(context, cursor_count, sizeof *cursors);
        const strip_scratch scratch = {
            .sources = sources, .targets = targets, .edges = edges, .weights = weights, .cursors = cursors};
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < work->strip_count; i++) {
            if (barge_failed(context)) continue;
            const strip *own = &work->strips[i];
            if (work->set->weights)
                memcpy(weights, work->set->weights + own->first_edge, own->edge_count * sizeof *weights);
            memset(cursors, 0, cursor_count * sizeof *cursors);
            expand_sources(work->graph, own, sources);
            if (has_gauss_seidel)
                tile_local_strip(work, i, scratch);
            else if (work->tiles->block_width == BLOCK_WIDTH && !work->set->weights)
                tile_strip(work, i, scratch, __builtin_ctz(BLOCK_WIDTH), false);
            else
                tile_strip(work, i, scratch, work->width_bits, work->set->weights);
        }
    }
}

/* A counting sort of the strips' tiles by block. The tiles of consecutive blocks so lie one after another. */
static void group_tiles_by_block(const tiling *work) {
    tile_set *set = work->set;
    BARGE_SCOPED uint64_t *cursors = barge_allocate(work->graph->context, set->block_count, sizeof *cursors);
    if (!cursors) return;
    for (size_t index = 0; index < work->strip_count; index++)
        for (size_t i = 0; i < work->lists[index].count; i++)
            set->blocks[work->lists[index].tiles[i].block].tile_count++;
    for (size_t block = 0; block < set->block_count; block++) cursors[block] = set->blocks[block].tile_count;
    const uint64_t total = barge_scan(cursors, set->block_count, cursors);
    set->tiles = barge_allocate(work->graph->context, total, sizeof *set->tiles);
    if (!set->tiles) return;

    for (size_t block = 0; block < set->block_count; block++) {
        set->blocks[block].edges = set->edges;
        set->blocks[block].tiles = set->tiles + cursors[block];
    }
    for (size_t index = 0; index < work->strip_count; index++) {
        const strip own = work->strips[index];
        uint64_t edge = own.first_edge;
        for (size_t i = 0; i < work->lists[index].count; i++) {
            const strip_tile listed = work->lists[index].tiles[i];
            set->tiles[cursors[listed.block]++] =
                (barge_tile){.first_edge = edge, .edge_count = listed.edge_count, .first_source = own.first_source};
            edge += listed.edge_count;
        }
    }
}

void barge_tiles_cut(const barge_graph *graph, const uint64_t *edges_into_span, graph_tiles *tiles) {
    barge_context *context = graph->context;
    if (barge_failed(context)) return;
    BARGE_ASSERT(tiles->block_width % BARGE_SPAN_SLOTS == 0 && tiles->block_width <= BLOCK_WIDTH);
    const size_t spans = spans_up_to(tile_target_count(graph, tiles));
    const size_t most_gauss_seidel_parts = GAUSS_SEIDEL_PARTS * (graph->slots / BARGE_GAUSS_SEIDEL_SLOTS + 1);
    const uint64_t strip_edges = barge_clamp(graph->arcs / pieces_for(context), FEWEST_STRIP_EDGES, MOST_STRIP_EDGES);
    size_t strip_count = 0;
    BARGE_SCOPED strip *strips = barge_strips_cut(graph, BLOCK_WIDTH, strip_edges, &strip_count);
    BARGE_SCOPED tile_list *lists = barge_allocate_zeroed(context, strip_count, sizeof *lists);
    BARGE_SCOPED uint32_t *shifts = barge_allocate(context, spans, sizeof *shifts);
    tiles->own.blocks = barge_allocate(context, spans + most_gauss_seidel_parts, sizeof(barge_block));
    if (barge_failed(context)) return;

    const tiling work = {.graph = graph,
                         .edges_into_span = edges_into_span,
                         .tiles = tiles,
                         .set = &tiles->own,
                         .shifts = shifts,
                         .width_bits = barge_bit_width(tiles->block_width) - 1,
                         .strips = strips,
                         .lists = lists,
                         .strip_count = strip_count,
                         .strip_edges = strip_edges};
    cut_all_blocks(&work);
    tile_strips(&work);
    if (!barge_failed(context)) group_tiles_by_block(&work);
    for (size_t i = 0; i < strip_count; i++) barge_free(lists[i].tiles);
}
