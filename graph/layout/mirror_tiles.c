/* Copies lent blocks to their owners, with the sources renumbered as mirrors. Mirrors keep the order of their slots, so
 * tiles stay sorted and their offsets only shrink. */
#include "conversions.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

enum { BLOCKS, TILES, EDGES, MIRRORS, PARTS };

/* Each of its parts is in order of rank. */
typedef struct parcel {
    const barge_graph *graph;
    const graph_tiles *from;
    size_t ranks;
    uint64_t *counts[PARTS], *starts[PARTS]; /* per rank; until they are packed, mirrors start where the edges do */
    tile_set goods;
    uint32_t *mirrors;
} parcel;

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `tile`
#define FOR_LENT_TILES(tile, layout, rank)                                                                             \
    for (size_t block_ = (layout)->mirrors.first_blocks[rank]; block_ < (layout)->mirrors.first_blocks[(rank) + 1];    \
         block_++)                                                                                                     \
        for (const barge_tile *tile = (layout)->own.blocks[block_].tiles,                                              \
                              *end_ = (tile) + (layout)->own.blocks[block_].tile_count;                                \
             (tile) < end_; (tile)++)
// NOLINTEND(bugprone-macro-parentheses)

static parcel measure(const barge_graph *graph, const graph_tiles *tiles) {
    parcel made = {graph, tiles, .ranks = (size_t)barge_ranks(graph->context)};
    uint64_t *numbers = barge_allocate_zeroed(graph->context, 2 * (size_t)PARTS * (made.ranks + 1), sizeof *numbers);
    for (size_t part = 0; numbers && part < PARTS; part++) {
        made.counts[part] = numbers + 2 * part * (made.ranks + 1);
        made.starts[part] = made.counts[part] + made.ranks + 1;
    }
    for (size_t rank = 0; !barge_failed(graph->context) && numbers && rank < made.ranks; rank++) {
        made.counts[BLOCKS][rank] = tiles->mirrors.first_blocks[rank + 1] - tiles->mirrors.first_blocks[rank];
        FOR_LENT_TILES(tile, tiles, rank) {
            made.counts[TILES][rank]++;
            made.counts[EDGES][rank] += tile->edge_count;
        }
        for (size_t part = 0; part < MIRRORS; part++)
            made.starts[part][rank + 1] = made.starts[part][rank] + made.counts[part][rank];
    }
    return made;
}

static void list_mirrors(const parcel *work, size_t rank, slot_word *words, size_t word_count) {
    memset(words, 0, word_count * sizeof *words);
    FOR_LENT_TILES(tile, work->from, rank) {
        const barge_tile_edge *edges = work->from->own.edges + tile->first_edge;
        for (uint32_t i = 0; i < tile->edge_count; i++) slot_set_add(words, tile->first_source + edges[i].source);
    }
    work->counts[MIRRORS][rank] = slot_set_close(words, word_count, work->mirrors + work->starts[EDGES][rank]);
}

BARGE_VECTORIZED static void copy_tiles(const parcel *work, size_t rank, const slot_word *words) {
    barge_tile *copy = work->goods.tiles + work->starts[TILES][rank];
    barge_tile_edge *copied = work->goods.edges + work->starts[EDGES][rank];
    FOR_LENT_TILES(tile, work->from, rank) {
        const barge_tile_edge *edges = work->from->own.edges + tile->first_edge;
        const uint32_t first = slot_set_place(words, tile->first_source + edges[0].source);
        *copy++ = (barge_tile){0, tile->edge_count, first};
        for (uint32_t i = 0; i < tile->edge_count; i++)
            *copied++ = (barge_tile_edge){
                (uint16_t)(slot_set_place(words, tile->first_source + edges[i].source) - first), edges[i].target};
    }
}

static void pack(parcel *work) {
    barge_context *context = work->graph->context;
    const size_t word_count = slot_set_words(work->graph->slots), edges = work->starts[EDGES][work->ranks];
    work->goods.tiles = barge_allocate(context, work->starts[TILES][work->ranks], sizeof(barge_tile));
    work->goods.edges = barge_allocate(context, edges, sizeof(barge_tile_edge));
    work->mirrors = barge_allocate(context, edges, sizeof(uint32_t));
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, edges))
    for (size_t rank = 0; rank < work->ranks; rank++) {
        slot_word *words = work->counts[EDGES][rank] > 0 ? barge_allocate(context, word_count, sizeof *words) : NULL;
        if (words && !barge_failed(context)) list_mirrors(work, rank, words, word_count);
        if (words && !barge_failed(context)) copy_tiles(work, rank, words);
        barge_free(words);
    }
    for (size_t rank = 0, packed = 0; !barge_failed(context) && rank < work->ranks;
         packed += work->counts[MIRRORS][rank++])
        memmove(work->mirrors + packed, work->mirrors + work->starts[EDGES][rank],
                work->counts[MIRRORS][rank] * sizeof *work->mirrors);
}

/* Blocks and tiles arrive with their sizes, from which their places follow. */
static void unpack(barge_context *context, graph_mirrors *mirrors, const uint64_t *blocks_from) {
    const int ranks = barge_ranks(context);
    const uint64_t *first_mirrors = barge_halo_incoming(mirrors->sources).starts;
    if (barge_max(first_mirrors[ranks], barge_halo_incoming(mirrors->delegated).starts[ranks]) > UINT32_MAX)
        barge_fail(context, BARGE_ERROR_LIMIT, "rank %d has too many neighbours; use more ranks", barge_rank(context));
    tile_set *set = &mirrors->received;
    barge_tile *tile = set->tiles;
    uint32_t first_slot = 0;
    for (int rank = 0; rank < ranks; rank++) {
        for (uint64_t i = 0; i < blocks_from[rank]; i++) {
            barge_block *block = &set->blocks[set->block_count++];
            *block = (barge_block){tile, block->tile_count, set->edges, NULL, first_slot, block->width, false};
            first_slot += block->width;
            for (; tile < block->tiles + block->tile_count; set->arcs += tile++->edge_count) {
                tile->first_edge = set->arcs;
                tile->first_source += (uint32_t)first_mirrors[rank];
            }
        }
    }
}

barge_status barge_mirrors_send_tiles(const barge_graph *graph, graph_tiles *tiles) {
    barge_context *context = graph->context;
    graph_mirrors *mirrors = &tiles->mirrors;
    parcel work = measure(graph, tiles);
    if (!barge_failed(context) && work.counts[0]) pack(&work);
    mirrors->mirrored_slots = work.mirrors;
    void *arrived[MIRRORS] = {0};
    barge_status status = barge_halo_create(context, work.counts[MIRRORS], work.mirrors, &mirrors->sources);
    const void *goods[] = {status == BARGE_OK ? tiles->own.blocks + mirrors->first_blocks[0] : NULL, work.goods.tiles,
                           work.goods.edges};
    const size_t sizes[] = {sizeof(barge_block), sizeof(barge_tile), sizeof(barge_tile_edge)};
    for (size_t part = 0; part < MIRRORS && status == BARGE_OK; part++)
        status =
            barge_alltoallv(context, goods[part], work.counts[part], sizes[part], &arrived[part], work.starts[part]);
    mirrors->received = (tile_set){.edges = arrived[EDGES], .tiles = arrived[TILES], .blocks = arrived[BLOCKS]};
    if (status == BARGE_OK && work.counts[0]) unpack(context, mirrors, work.starts[BLOCKS]);
    barge_free(work.counts[0]);
    barge_free(work.goods.tiles);
    barge_free(work.goods.edges);
    return status == BARGE_OK && tiles->own.weights
               ? barge_mirrors_send_weights(graph, tiles, tiles->own.weights, &mirrors->received.weights)
               : status;
}

barge_status barge_mirrors_send_weights(const barge_graph *graph, const graph_tiles *tiles, const double *weights,
                                        double **borrowed) {
    const parcel work = measure(graph, tiles);
    double *lent = work.counts[0] ? barge_allocate(graph->context, work.starts[EDGES][work.ranks], sizeof *lent) : NULL;
    double *next = lent;
    for (size_t rank = 0; !barge_failed(graph->context) && lent && rank < work.ranks; rank++)
        FOR_LENT_TILES(tile, tiles, rank)
    next = mempcpy(next, weights + tile->first_edge, tile->edge_count * sizeof *next);
    void *arrived = NULL;
    const barge_status status = barge_alltoallv(graph->context, lent, work.counts[EDGES], sizeof *lent, &arrived, NULL);
    *borrowed = arrived;
    barge_free(work.counts[0]);
    barge_free(lent);
    return status;
}
