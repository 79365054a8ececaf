/* A rank's edges as sweeps on a GPU see them.
 *
 * Scattered reads of device memory are slow, so a sweep makes none. It first spreads the values of some sources from
 * shared memory into bins, one for each of their edges. It then collects the bins of some targets, which lie in long
 * runs, into shared memory in order of target, and combines them there.
 *
 * That order is one list of items: each target's in-edges, then a mark for its end. A thread takes a lane of so many
 * items and a block a chunk of lanes, so hubs and vertices without edges share out as evenly as any. */
#ifndef BARGE_DETAIL_GPU_BINS_H
#define BARGE_DETAIL_GPU_BINS_H

#include <barge/detail/kernel.h>

enum { BARGE_CHUNK_LANES = 1024, BARGE_PASS_THREADS = 256 };

/* Edges whose sources fit in shared memory. */
typedef struct barge_piece {
    uint64_t first_edge;
    uint32_t edge_count, first_source, source_count;
} barge_piece;

typedef struct __attribute__((aligned(8))) barge_item_lane {
    uint32_t first_target;
    uint32_t ends; /* a bit for each item that is a mark */
} barge_item_lane;

typedef struct barge_gpu_edges {
    /* Edges in the order of the bins: by strip of sources, then by target. */
    barge_piece *pieces;
    uint16_t *sources; /* from their piece's first */
    const double *weights;
    void *bins;
    /* Edges in the order of collecting: by chunk, then as their bins. */
    uint64_t *chunk_starts;
    uint16_t *places;       /* among their chunk's items */
    uint32_t *run_heads;    /* a bit for each edge whose bin does not follow that of the one before */
    uint64_t *runs_before;  /* for each word of those */
    uint64_t *run_shifts;   /* from an edge's number to its bin's */
    barge_item_lane *lanes; /* and one after the last */
    uint64_t items;
    uint32_t lane_items;
} barge_gpu_edges;

#ifdef __CUDACC__

static __device__ __forceinline__ uint64_t barge_run_of(const barge_gpu_edges *edges, uint64_t edge) {
    return edges->runs_before[edge / 32] + (uint32_t)__popc(edges->run_heads[edge / 32] << (31 - edge % 32)) - 1;
}

#endif
#endif
