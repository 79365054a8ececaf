/* The kernels that lay out a rank's edges, which are the same for all values. */
#ifndef BARGE_GPU_KERNELS_H
#define BARGE_GPU_KERNELS_H

#include <barge/detail/gpu_bins.h>

enum {
    WORD_EDGES = 32, /* each word of `bin_heads` starts a new bin, so no bin is wider */
    BIN_WIDTHS = 6   /* the powers of two up to that */
};

/* The bins of one strip and width. */
typedef struct bin_class {
    uint32_t first_listed, first_bin, first_row;
} bin_class;

/* A thread does one of `count` things. All arrays are in device memory. */
typedef struct layout_job {
    barge_gpu_edges edges;
    uint32_t count, listed, slots, arcs, target_count, strip_sources;
    const uint32_t *csr_degrees;
    const double *csr_weights;
    /* Per slot, and one more: its first edge in the CSR. */
    uint32_t *starts;
    /* Per edge, in order of target. With weights, `order` has their numbers in the CSR. */
    uint32_t *targets, *sources, *order;
    uint16_t *strip_offsets;
    /* Per word of edges: a bit for each that starts a bin, and how many bins come before. Null without bins. */
    uint32_t *bin_heads, *bins_before;
    /* Per target, and one more. */
    uint32_t *first_items;
    /* The `listed` pairs that are being sorted, and where each key starts in it. */
    uint32_t *keys, *values, *key_starts;
    bin_class *classes;
    uint32_t *bin_items;     /* per bin, plus 1 */
    uint32_t *groups_before; /* per group: its first entry in the list for collecting */
    /* Per weight of the layout: its number in the CSR. */
    uint32_t *origins;
} layout_job;

/* Sorting moves the list between two pairs of arrays, and leaves it in the first. */
typedef struct sort_job {
    uint32_t *keys[2], *values[2];
    uint32_t count;
    int key_bits;
} sort_job;

typedef struct graph_kernels {
    barge_kernel_fn *copy_degrees, *find_sources, *count_up, *find_first_items, *cut_lanes, *place_sources;
    barge_kernel_fn *cut_bins, *list_bins, *find_keys, *place_bins, *count_groups, *list_groups, *place_groups;
    barge_kernel_fn *pick_weights;
    /* CUB's stable sort and its sums of what comes before, in place. Null scratch asks for its size. */
    int (*sort)(void *scratch, size_t *bytes, sort_job *job, void *stream);
    int (*add_up)(void *scratch, size_t *bytes, uint32_t *numbers, uint32_t count, void *stream);
} graph_kernels;

/* All null in a build without CUDA. */
BARGE_INTERNAL const graph_kernels barge_graph_kernels;

#endif
