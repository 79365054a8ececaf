/* The layout that sweeps run on; <barge/detail/tiles.h> describes its tiles and blocks.
 *
 * A rank normally combines its values for a ghost and sends the result. Where a few of its sources reach many ghosts,
 * it is cheaper to send those sources' values, and let the owner combine them. Such ghosts are delegated: the owner
 * gets a copy of their tiles, and sweeps it over mirrors of the sources. The other ghosts are kept. */
#ifndef BARGE_GRAPH_TILES_H
#define BARGE_GRAPH_TILES_H

#include <barge/detail/tiles.h>
#include <barge/halo.h>

enum {
    BLOCK_WIDTH = 1 << 16,   /* as many targets as a tile's 16-bit offsets can reach */
    BLOCK_BYTES = 512 << 10, /* of combined values, which stay in a core's cache while the edges stream past */
    WIDE_TILINGS = 7         /* for values over 8 bytes, blocks are halved up to so often, which leaves one span */
};

/* The short edges into a Gauss-Seidel block are in four parts, each held as a barge_block: three of those within it,
 * and those from the Gauss-Seidel blocks on either side. */
enum { FORWARD, BACKWARD, LOOPS, ADJACENT, GAUSS_SEIDEL_PARTS };

typedef struct tile_set {
    barge_tile_edge *edges;
    double *weights;
    barge_tile *tiles;
    barge_block *blocks;
    size_t block_count;
    uint64_t arcs;
} tile_set;

/* With mirrors, tiles number the ghosts anew: first the kept ones, then each rank's delegated ones from a new span. */
typedef struct graph_mirrors {
    uint32_t *csr_targets;    /* for each target of the tiles, its number in the CSR */
    uint64_t *first_targets;  /* of the delegated ghosts: per rank, and the end */
    size_t *first_blocks;     /* likewise */
    barge_halo *kept;         /* from the kept ghosts to their owners */
    barge_halo *delegated;    /* carries nothing: it tells the owners which slots the targets of `received` are */
    barge_halo *sources;      /* from `mirrored_slots` to their mirrors */
    uint32_t *mirrored_slots; /* in order of the rank that mirrors them */
    tile_set received;        /* other ranks' edges, from the arrivals of `sources` to those of `delegated` */
} graph_mirrors;

typedef struct graph_tiles {
    tile_set own; /* blocks of slots, then of kept ghosts, then of delegated ones, then the Gauss-Seidel parts */
    size_t slot_blocks, ghost_blocks;
    uint32_t block_width; /* at most */
    barge_halo *halo;     /* for the kept ghosts: that of the CSR, or `mirrors.kept` */
    uint64_t swept_arcs;  /* the own ones that are not delegated, and those received */

    bool has_gauss_seidel; /* then a block of slots holds whole Gauss-Seidel blocks, and not their parts' edges */
    size_t first_gauss_seidel_part;

    bool has_mirrors; /* the same on all ranks */
    graph_mirrors mirrors;
} graph_tiles;

/* The number that a target of the tiles has in the CSR. */
static inline uint32_t csr_target(const graph_tiles *tiles, uint32_t target) {
    return tiles->has_mirrors ? tiles->mirrors.csr_targets[target] : target;
}

#endif
