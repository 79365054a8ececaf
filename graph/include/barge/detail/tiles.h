/* A rank's edges as sweeps see them. Targets are grouped into blocks that fit the cache, and each block's edges into
 * tiles of nearby sources, so that an edge takes two 16-bit offsets. */
#ifndef BARGE_DETAIL_TILES_H
#define BARGE_DETAIL_TILES_H

#include <barge/graph.h>

enum {
    BARGE_SPAN_SLOTS = 512,            /* blocks start at multiples of this, and updates see so many slots at once */
    BARGE_GAUSS_SEIDEL_SLOTS = 1 << 14 /* in a graph with locality, edges within so many slots are held apart */
};

/* An edge, as offsets from its tile's first source and its block's first slot. */
typedef struct barge_tile_edge {
    uint16_t source;
    uint16_t target;
} barge_tile_edge;

/* The edges from up to 65,536 consecutive slots into one block, in order of source. */
typedef struct barge_tile {
    uint64_t first_edge;
    uint32_t edge_count;
    uint32_t first_source;
} barge_tile;

/* All of a rank's edges into up to 65,536 consecutive targets, few enough to stay in cache. */
typedef struct barge_block {
    const barge_tile *tiles;
    size_t tile_count;
    const barge_tile_edge *edges; /* of the whole rank, as are the weights */
    const double *weights;        /* null if the graph has none */
    uint32_t first_slot;
    uint32_t width;
    bool continues; /* its targets have values already, from another block */
} barge_block;

/* Local, constant time. The weights of this rank's out-edges in the order of a `layout` that the graph has, BARGE_TILES
 * or BARGE_GPU_BINS, in the host's memory, or null; and their number. */
BARGE_API const double *barge_graph_weights(const barge_graph *graph, unsigned layout);
BARGE_API uint64_t barge_graph_own_arcs(const barge_graph *graph);

/* Local, constant time. The out-degrees in device memory, for a graph with BARGE_GPU_BINS. */
BARGE_API const uint32_t *barge_graph_gpu_out_degrees(const barge_graph *graph);

/* Part of a tile. Targets from barge_graph_slots on stand for vertices of other ranks. */
typedef struct barge_edge_run {
    const barge_tile_edge *edges;
    uint64_t first_edge;
    uint32_t count, first_source, first_target;
} barge_edge_run;

typedef void barge_edge_run_fn(barge_edge_run run, void *user);

/* Local, for either of those layouts. Shows `visit` each of this rank's out-edges once, on several threads; a source's
 * edges all come to one thread, in a fixed order. False, having recorded MEMORY, if it could not start. Cost: linear.
 */
BARGE_API bool barge_graph_visit_edges(const barge_graph *graph, unsigned layout, barge_edge_run_fn *visit, void *user);

/* Local, constant time. An upper bound on the values that a sweep combines for one vertex, for error analysis. */
BARGE_API uint64_t barge_graph_fan_in_bound(const barge_graph *graph);

#endif
