/* A rank's edges on its GPU, as <barge/detail/gpu_bins.h> describes. */
#ifndef BARGE_GPU_LAYOUT_H
#define BARGE_GPU_LAYOUT_H

#include <barge/detail/gpu_bins.h>
#include <barge/graph.h>

typedef struct gpu_layout {
    barge_gpu_edges edges;
    uint32_t piece_count, groups, strip_sources; /* 0 without bins */
    uint32_t chunks;
    uint32_t first_ghost_chunk; /* earlier ones have no items of ghosts */
} gpu_layout;

/* Collective. The layout for values of this size, which the graph owns and builds on first use. */
barge_status barge_gpu_layout(barge_graph *graph, size_t value_size, const gpu_layout **layout);

/* Local. Device memory for the CSR's targets; null, without a failure, if the layout would not fit the GPU. */
uint32_t *barge_gpu_allocate_targets(const barge_graph *graph);

/* Local. Puts weights from the order of the CSR into that of the layout, which takes as long as building it. The caller
 * frees them; null on failure. */
double *barge_gpu_layout_weights(const barge_graph *graph, const gpu_layout *layout, const double *weights);

#endif
