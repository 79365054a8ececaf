/* Copies the tiles of delegated ghosts to their owners, with the sources renumbered as mirrors. Mirrors keep the order
 * of their slots, so tiles stay sorted and their offsets only shrink. */
#include "conversions.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/memory.h>

/* What goes to one rank. The tiles of consecutive blocks lie one after another. */
typedef struct delegation {
    const barge_tile *tiles;
    size_t tile_count, block_count;
    uint64_t edge_count;
} delegation;

static delegation delegation_to(const graph_tiles *tiles, size_t rank) {
    const size_t *first_blocks = tiles->mirrors.first_blocks;
    const barge_block *blocks = tiles->own.blocks + first_blocks[rank];
    delegation found = {.block_count = first_blocks[rank + 1] - first_blocks[rank]};
    if (found.block_count == 0) return found;
    found.tiles = blocks[0].tiles;
    for (size_t i = 0; i < found.block_count; i++) found.tile_count += blocks[i].tile_count;
    for (size_t i = 0; i < found.tile_count; i++) found.edge_count += found.tiles[i].edge_count;
    return found;
}

/* All that this rank sends, in order of rank. */
typedef struct parcel {
    uint64_t *block_counts, *tile_counts, *edge_counts, *mirror_counts; /* per rank */
    barge_tile *tiles;
    barge_tile_edge *edges;
} parcel;

static void release_parcel(parcel *packed) {
    barge_free(packed->block_counts);
    barge_free(packed->tile_counts);
    barge_free(packed->edge_counts);
    barge_free(packed->mirror_counts);
    barge_free(packed->tiles);
    barge_free(packed->edges);
}

/* Returns how many distinct sources the tiles have, having added them to `sources` and listed them in `slots`. */
static uint64_t list_sources(const barge_tile_edge *all_edges, delegation given, slot_word *sources, size_t words,
                             uint32_t *slots) {
    for (size_t i = 0; i < given.tile_count; i++) {
        const barge_tile tile = given.tiles[i];
        const barge_tile_edge *edges = all_edges + tile.first_edge;
        for (uint32_t j = 0; j < tile.edge_count; j++) slot_set_add(sources, tile.first_source + edges[j].source);
    }
    return slot_set_close(sources, words, slots);
}

BARGE_VECTORIZED static void copy_tiles(const barge_tile_edge *all_edges, delegation given, const slot_word *sources,
                                        barge_tile *tile_copies, barge_tile_edge *edge_copies) {
    for (size_t i = 0; i < given.tile_count; i++) {
        const barge_tile tile = given.tiles[i];
        const barge_tile_edge *edges = all_edges + tile.first_edge;
        const uint32_t first_mirror = slot_set_place(sources, tile.first_source + edges[0].source);
        tile_copies[i] = (barge_tile){.edge_count = tile.edge_count, .first_source = first_mirror};
        for (uint32_t j = 0; j < tile.edge_count; j++) {
            const uint32_t mirror = slot_set_place(sources, tile.first_source + edges[j].source);
            edge_copies[j] = (barge_tile_edge){.source = (uint16_t)(mirror - first_mirror), .target = edges[j].target};
        }
        edge_copies += tile.edge_count;
    }
}

/* Fills the parcel, and the tiles' `mirrored_slots`. */
static void pack(const barge_graph *graph, graph_tiles *tiles, parcel *packed) {
    barge_context *context = graph->context;
    const size_t ranks = (size_t)barge_ranks(context);
    packed->block_counts = barge_allocate(context, ranks, sizeof(uint64_t));
    packed->tile_counts = barge_allocate(context, ranks, sizeof(uint64_t));
    packed->edge_counts = barge_allocate(context, ranks, sizeof(uint64_t));
    packed->mirror_counts = barge_allocate_zeroed(context, ranks, sizeof(uint64_t));
    BARGE_SCOPED uint64_t *first_tiles = barge_allocate(context, ranks, sizeof *first_tiles);
    BARGE_SCOPED uint64_t *first_edges = barge_allocate(context, ranks, sizeof *first_edges);
    if (barge_failed(context)) return;
    for (size_t rank = 0; rank < ranks; rank++) {
        const delegation given = delegation_to(tiles, rank);
        packed->block_counts[rank] = given.block_count;
        packed->tile_counts[rank] = given.tile_count;
        packed->edge_counts[rank] = given.edge_count;
    }
    const uint64_t tile_total = barge_scan(packed->tile_counts, ranks, first_tiles);
    const uint64_t edge_total = barge_scan(packed->edge_counts, ranks, first_edges);
    packed->tiles = barge_allocate(context, tile_total, sizeof *packed->tiles);
    packed->edges = barge_allocate(context, edge_total, sizeof *packed->edges);
    /* A rank has no more mirrors than edges, so until the gaps are closed its list starts where its edges do. */
    uint32_t *slots = barge_allocate(context, edge_total, sizeof *slots);
    tiles->mirrors.mirrored_slots = slots;
    if (barge_failed(context)) return;

    const size_t words = barge_bits_words(graph->slots);
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, edge_total))
    for (size_t rank = 0; rank < ranks; rank++) {
        if (packed->edge_counts[rank] == 0) continue;
        BARGE_SCOPED slot_word *sources = barge_allocate_zeroed(context, words, sizeof *sources);
        if (!sources) continue;
        const delegation given = delegation_to(tiles, rank);
        packed->mirror_counts[rank] = list_sources(tiles->own.edges, given, sources, words, slots + first_edges[rank]);
        copy_tiles(tiles->own.edges, given, sources, packed->tiles + first_tiles[rank],
                   packed->edges + first_edges[rank]);
    }
    uint64_t listed = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        memmove(slots + listed, slots + first_edges[rank], packed->mirror_counts[rank] * sizeof *slots);
        listed += packed->mirror_counts[rank];
    }
}

/* Blocks and tiles arrive with their sizes, from which their places follow. */
static void unpack(barge_context *context, graph_mirrors *mirrors, const uint64_t *blocks_from) {
    const int ranks = barge_ranks(context);
    const uint64_t *first_mirrors = barge_halo_incoming(mirrors->sources).starts;
    check_target_count(context, first_mirrors[ranks]);
    check_target_count(context, barge_halo_incoming(mirrors->delegated).starts[ranks]);
    tile_set *set = &mirrors->received;
    barge_tile *tiles = set->tiles;
    uint32_t first_target = 0;
    for (int rank = 0; rank < ranks; rank++) {
        for (uint64_t i = 0; i < blocks_from[rank]; i++) {
            const barge_block arrived = set->blocks[set->block_count];
            set->blocks[set->block_count++] = (barge_block){.tiles = tiles,
                                                            .tile_count = arrived.tile_count,
                                                            .edges = set->edges,
                                                            .first_slot = first_target,
                                                            .width = arrived.width};
            for (size_t j = 0; j < arrived.tile_count; j++) {
                tiles[j].first_edge = set->arcs;
                tiles[j].first_source += (uint32_t)first_mirrors[rank];
                set->arcs += tiles[j].edge_count;
            }
            tiles += arrived.tile_count;
            first_target += arrived.width;
        }
    }
}

barge_status barge_mirrors_send_tiles(const barge_graph *graph, graph_tiles *tiles) {
    barge_context *context = graph->context;
    graph_mirrors *mirrors = &tiles->mirrors;
    BARGE_SCOPED uint64_t *blocks_from = barge_allocate(context, (size_t)barge_ranks(context), sizeof *blocks_from);
    __attribute__((cleanup(release_parcel))) parcel packed = {0};
    pack(graph, tiles, &packed);
    BARGE_TRY(barge_halo_create(context, packed.mirror_counts, mirrors->mirrored_slots, &mirrors->sources));

    const barge_block *blocks = tiles->own.blocks + mirrors->first_blocks[0];
    void *arrived = NULL;
    BARGE_TRY(barge_alltoallv(context, blocks, packed.block_counts, sizeof *blocks, &arrived, blocks_from));
    mirrors->received.blocks = arrived;
    BARGE_TRY(barge_alltoallv(context, packed.tiles, packed.tile_counts, sizeof *packed.tiles, &arrived, NULL));
    mirrors->received.tiles = arrived;
    BARGE_TRY(barge_alltoallv(context, packed.edges, packed.edge_counts, sizeof *packed.edges, &arrived, NULL));
    mirrors->received.edges = arrived;
    unpack(context, mirrors, blocks_from);
    if (!graph->summary.weighted) return BARGE_OK;

    /* The weights need the room. */
    barge_free(packed.edges);
    packed.edges = NULL;
    return barge_mirrors_send_weights(graph, tiles, tiles->own.weights, &mirrors->received.weights);
}

/* Returns the delegated edges' weights in order of rank, and sets their `counts`. */
static double *pack_weights(const barge_graph *graph, const graph_tiles *tiles, const double *weights,
                            uint64_t *counts) {
    const size_t ranks = (size_t)barge_ranks(graph->context);
    uint64_t total = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        counts[rank] = delegation_to(tiles, rank).edge_count;
        total += counts[rank];
    }
    double *packed = barge_allocate(graph->context, total, sizeof *packed);
    if (!packed) return NULL;
    double *next = packed;
    for (size_t rank = 0; rank < ranks; rank++) {
        const delegation given = delegation_to(tiles, rank);
        for (size_t i = 0; i < given.tile_count; i++)
            next = mempcpy(next, weights + given.tiles[i].first_edge, given.tiles[i].edge_count * sizeof *next);
    }
    return packed;
}

barge_status barge_mirrors_send_weights(const barge_graph *graph, const graph_tiles *tiles, const double *weights,
                                        double **received) {
    barge_context *context = graph->context;
    BARGE_SCOPED uint64_t *counts = barge_allocate(context, (size_t)barge_ranks(context), sizeof *counts);
    BARGE_SCOPED double *packed = barge_failed(context) ? NULL : pack_weights(graph, tiles, weights, counts);
    void *arrived = NULL;
    BARGE_TRY(barge_alltoallv(context, packed, counts, sizeof *packed, &arrived, NULL));
    *received = arrived;
    return BARGE_OK;
}
