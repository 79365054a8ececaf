/* A rank's edges as sweeps on a GPU see them.
 *
 * Scattered reads of small values from device memory are slow, so a sweep of those makes none. It first spreads the
 * values of a strip of sources from shared memory into bins. A bin combines up to 32 edges from the strip to one
 * target, so a graph with hubs or locality has far fewer bins than edges. The sweep then collects the bins of a chunk
 * of targets into shared memory, in order of target, and combines them there.
 *
 * A wide value fills whole sectors of memory by itself, so it needs no bins, and is read from its source.
 *
 * Either way there is one list of items: each target's bins or in-edges, then a mark for its end. A thread takes a lane
 * of so many items, so hubs and vertices without edges share out as evenly as any.
 *
 * Numbers of sources and places are stored plus 1, so that 0 can stand for none. */
#ifndef BARGE_DETAIL_GPU_BINS_H
#define BARGE_DETAIL_GPU_BINS_H

#include <barge/detail/kernel.h>

enum {
    BARGE_PASS_THREADS = 256,
    BARGE_BIN_THREADS = 512, /* of a block that spreads or collects; also the lanes of its chunk */
    BARGE_WARP_THREADS = 32,
    BARGE_GROUP_BINS = 4, /* move together, in one wide load or store */
    BARGE_ROW_BINS = BARGE_WARP_THREADS * BARGE_GROUP_BINS,
    BARGE_MOST_BINNED_BYTES = 8,
    BARGE_MOST_GPU_BYTES = 128
};

/* The sources of one edge of each bin of a group; or the places of the bins among their chunk's items. */
typedef struct __attribute__((aligned(8))) barge_group_numbers {
    uint16_t of[BARGE_GROUP_BINS];
} barge_group_numbers;

/* What a warp spreads at a time. A row has one edge for each of BARGE_ROW_BINS bins, and `width` rows fill them. */
typedef struct __attribute__((aligned(16))) barge_bin_rows {
    uint32_t first_row, row_count, first_group, width;
} barge_bin_rows;

/* What a block spreads: rows whose sources are in one strip. */
typedef struct __attribute__((aligned(16))) barge_piece {
    uint32_t first_source, source_count, first_task, task_count;
} barge_piece;

typedef struct __attribute__((aligned(16))) barge_item_lane {
    uint64_t ends; /* a bit for each item that is a mark */
    uint32_t first_target;
    uint32_t lanes_before; /* that hold items of that target too */
} barge_item_lane;

typedef struct barge_gpu_edges {
    barge_item_lane *lanes; /* and one after the last */
    uint32_t items, lane_items, chunk_lanes;
    double *weights; /* beside `sources` or `item_sources` */
    /* For wide values. */
    uint32_t *item_sources;
    /* For spreading. Bins are in order of strip, width and target. */
    barge_piece *pieces;
    barge_bin_rows *tasks;
    barge_group_numbers *sources; /* from their strip's first */
    void *bins;
    /* For collecting: the groups that hold each chunk's bins. */
    uint32_t *chunk_starts, *groups;
    barge_group_numbers *places;
} barge_gpu_edges;

#endif
