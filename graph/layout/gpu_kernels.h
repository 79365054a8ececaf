/* The graph's kernels that are the same for all values. */
#ifndef BARGE_GPU_KERNELS_H
#define BARGE_GPU_KERNELS_H

#include "strips.h"

#include <barge/detail/gpu_bins.h>

/* A thread does one of `count` things. */
typedef struct layout_job {
    uint64_t count;
    barge_gpu_edges edges;
    uint32_t target_count;
    const uint32_t *targets, *degrees; /* as in the CSR */
    uint64_t *starts;
    uint64_t *next_items;  /* per target, and one more */
    uint64_t *next_places; /* per chunk */
    /* One strip. Sorting it by target gives the first two arrays. */
    strip current;
    uint32_t *sorted_targets, *order, *counting;
    uint64_t *items;
    const double *csr_weights;
    double *weights;
} layout_job;

typedef struct graph_kernels {
    barge_kernel_fn *widen_degrees, *count_marks, *count_items, *cut_lanes, *count_up;
    barge_kernel_fn *open_targets, *number_items, *open_chunks, *place_edges, *close_chunks;
    barge_kernel_fn *count_runs, *list_runs, *pick_weights;
    /* CUB's stable sort and its sums of what comes before, in place. Null scratch asks for its size. */
    int (*sort)(void *scratch, size_t *bytes, const layout_job *job, const uint32_t *targets, void *stream);
    int (*add_up)(void *scratch, size_t *bytes, uint64_t *numbers, uint64_t count, void *stream);
} graph_kernels;

/* All null in a build without CUDA. */
BARGE_INTERNAL const graph_kernels barge_graph_kernels;

#endif
