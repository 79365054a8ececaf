/* The kernel that adds up a pass's totals, which is the same for all values. */
#ifndef BARGE_TOTALS_KERNELS_H
#define BARGE_TOTALS_KERNELS_H

#include <barge/detail/gpu_sweep.h>

typedef struct fold_job {
    const barge_totals *from;
    barge_totals *to;
    uint32_t count, copies;
} fold_job;

typedef struct totals_kernels {
    barge_kernel_fn *fold_totals;
} totals_kernels;

/* All null in a build without CUDA. */
BARGE_INTERNAL const totals_kernels barge_totals_kernels;

#endif
