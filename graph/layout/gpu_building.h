/* What the stages of laying out edges on a GPU share. Each call does nothing once a failure is recorded, so the stages
 * need no checks between them. */
#ifndef BARGE_GPU_BUILDING_H
#define BARGE_GPU_BUILDING_H

#include "base/base.h"
#include "gpu_kernels.h"
#include "gpu_layout.h"

typedef struct gpu_building {
    const barge_graph *graph;
    barge_context *context;
    gpu_layout *layout;
    layout_job job;
    uint64_t weight_count; /* a multiple of BARGE_GROUP_BINS */
} gpu_building;

/* Runs a kernel on the job, with a thread for each of `count` things. */
void barge_gpu_for_each(gpu_building *work, barge_kernel_fn *kernel, uint64_t count);

/* New device memory, filled with zeros. */
void *barge_gpu_zeros(barge_context *context, size_t count, size_t size);

/* Frees device memory, and forgets the pointer to it. */
#define DISCARD(work, pointer) (barge_gpu_free((work)->context, (void *)(pointer)), (pointer) = NULL)

/* One number from device memory; 0 after a failure. */
uint32_t barge_gpu_fetch(barge_context *context, const uint32_t *numbers, uint64_t index);

/* Replaces each of `count` numbers with the sum of those before it, and returns the last. */
uint32_t barge_gpu_add_up(barge_context *context, uint32_t *numbers, uint64_t count);

/* Sorts pairs by keys below `key_count`, keeping the order of equal ones. The arrays may be replaced. */
void barge_gpu_sort(barge_context *context, uint32_t **keys, uint32_t **values, uint64_t count, uint64_t key_count);

/* The stages that only a layout with bins has. The first returns their number, and the second needs the lanes. */
uint32_t barge_gpu_bins_cut(gpu_building *work);
void barge_gpu_bins_arrange(gpu_building *work, uint32_t bins);

#endif
