/* The layout that sweeps run on.
 *
 * A rank normally combines its values for a ghost and sends the result. Where a few of its sources reach many ghosts,
 * it is cheaper to send those sources' values, and let the owner combine them. So a rank may lend blocks of ghosts: it
 * keeps their tiles, and the owner sweeps a copy over mirrors of the sources. */
#ifndef BARGE_TILES_H
#define BARGE_TILES_H

#include <barge/halo.h>
#include <barge/sweep.h>

enum { BLOCK_WIDTH = 1 << 16 };
enum { FORWARD, BACKWARD, LOOPS, PATCH_BLOCKS };

typedef struct tile_set {
    barge_tile_edge *edges;
    double *weights;
    barge_tile *tiles;
    barge_block *blocks;
    size_t block_count;
    uint64_t arcs;
} tile_set;

/* With loans, tiles number the ghosts anew: first those that are kept, then each rank's lent ones from a new span. */
typedef struct graph_loans {
    uint32_t *row_targets;   /* for each target of the tiles, its number in the rows */
    uint64_t *first_targets; /* per rank, and the end */
    size_t *first_blocks;    /* likewise */
    barge_halo *kept, *lent; /* the second only tells the owners what their borrowed blocks are for */
    barge_halo *mirrors;
    uint32_t *mirrored_slots;
    tile_set borrowed; /* from the arrivals of `mirrors` to those of `lent` */
} graph_loans;

typedef struct graph_tiles {
    tile_set own; /* blocks of slots, then of kept ghosts, then of lent ones, then of patches */
    size_t slot_blocks, ghost_blocks;
    bool has_patches;
    size_t first_patch_block; /* each patch has PATCH_BLOCKS, and blocks of slots hold whole patches */
    barge_halo *halo;         /* for the kept ghosts: the rows' own, or that of the loans */
    uint64_t swept_arcs;
    graph_loans loans; /* all null, or on all ranks */
} graph_tiles;

/* Collective. Gives the graph its tiles, from its rows, which they replace unless it `keeps_rows`. */
barge_status barge_graph_tile(barge_graph *graph, bool keeps_rows);
void barge_tiles_release(graph_tiles *tiles);
void barge_loans_release(graph_loans *loans);

/* Local. Tiles that are not cut yet: they hold the rows' edges, or a copy. */
graph_tiles barge_tiles_of_rows(const barge_graph *graph, bool keeps_rows);

/* Local. Cuts the rows in `tiles->own.edges` into tiles, in place. */
bool barge_tiles_cut(const barge_graph *graph, const uint64_t *edges_into_span, graph_tiles *tiles);

/* Local. Which ghosts to keep, a byte each, for the caller to free; or null for all of them, and on failure. */
uint8_t *barge_loans_choose(const barge_graph *graph);

/* Collective. Plans the loans, if they are worth it, and renumbers the rows in `tiles->own.edges` to match. The caller
 * frees `*edges_into_span`, which is null if there are no loans. */
barge_status barge_loans_plan(const barge_graph *graph, graph_tiles *tiles, uint64_t **edges_into_span);

/* Collective. Sends the lent blocks to their owners. */
barge_status barge_loans_ship(const barge_graph *graph, graph_tiles *tiles);

/* Collective. Sends the lent blocks' part of `weights`. The caller frees `*borrowed`. */
barge_status barge_loans_ship_weights(const barge_graph *graph, const graph_tiles *tiles, const double *weights,
                                      double **borrowed);

#endif
