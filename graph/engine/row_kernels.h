/* The kernel that folds the rows of a program's further aggregates, which is the same for all programs. */
#ifndef BARGE_ENGINE_ROW_KERNELS_H
#define BARGE_ENGINE_ROW_KERNELS_H

#include <barge/detail/launch.h>

enum { ROW_THREADS = 256 };

/* Row r of `to` becomes the fold of the rows of `from` whose number is r modulo `to_rows`, which are cleared. The two
 * may be the same array. It takes a thread for each entry of `to`. */
typedef struct row_job {
    double *from, *to;
    uint64_t from_rows, to_rows;
    unsigned count; /* of each kind in a row */
} row_job;

typedef struct row_kernels {
    barge_kernel_fn *fold_rows;
} row_kernels;

/* All null in a build without CUDA. */
BARGE_INTERNAL const row_kernels barge_row_kernels;

#endif
