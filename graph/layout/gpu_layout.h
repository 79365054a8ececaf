/* A rank's edges on its GPU, as <barge/detail/gpu_bins.h> describes. They are sorted there, a strip at a time. */
#ifndef BARGE_GPU_LAYOUT_H
#define BARGE_GPU_LAYOUT_H

#include "gpu_kernels.h"

typedef struct gpu_layout {
    barge_gpu_edges edges;
    uint32_t piece_count, chunks, strip_sources;
    uint32_t first_ghost_chunk; /* earlier ones have no items of ghosts */
    strip *strips;              /* on the host */
    size_t strip_count;
} gpu_layout;

/* Collective. The layout for values of this size, which the graph owns and builds on first use. */
barge_status barge_gpu_layout(barge_graph *graph, size_t value_size, const gpu_layout **layout);

/* Local. Puts weights from the order of the CSR into that of the bins. The caller frees them; null on failure. */
double *barge_gpu_layout_weights(const barge_graph *graph, const gpu_layout *layout, const double *weights);

/* For each lane: its items, two rests and their target. */
static inline size_t chunk_bytes(size_t lane_items, size_t value_size) {
    return BARGE_CHUNK_LANES * ((lane_items + 2) * value_size + sizeof(uint32_t));
}

#endif
