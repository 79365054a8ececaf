/* The engine's kernels that are the same for all values. */
#ifndef BARGE_ENGINE_KERNELS_H
#define BARGE_ENGINE_KERNELS_H

#include <barge/gpu_sweep.h>

typedef struct fold_job {
    const barge_totals *from;
    barge_totals *to;
    uint32_t count, copies;
} fold_job;

typedef struct engine_kernels {
    barge_kernel_fn *fold_totals;
} engine_kernels;

/* All null in a build without CUDA. */
BARGE_INTERNAL const engine_kernels barge_engine_kernels;

#endif
