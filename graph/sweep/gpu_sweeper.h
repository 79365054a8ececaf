/* The GPU's side of a barge_sweeper. Nothing here waits for the GPU, but recalling totals and exchanging through the
 * host. Failures are recorded, for the caller's next agreement. */
#ifndef BARGE_GPU_SWEEPER_H
#define BARGE_GPU_SWEEPER_H

#include <barge/sweep.h>

typedef struct gpu_sweeper gpu_sweeper;

/* Collective. The caller destroys the result even on failure. */
barge_status barge_gpu_sweeper_create(barge_graph *graph, const barge_combiner *combiner, gpu_sweeper **created);
void barge_gpu_sweeper_destroy(gpu_sweeper *sweeper);

/* Local. `weights` are the host's, in the order of the CSR. */
void barge_gpu_sweeper_set_weights(gpu_sweeper *sweeper, const double *weights);

/* These two are for all ranks, after an agreement. A pass sees what the last gathering combined, which the
 * first also returns. */
const void *barge_gpu_gather(gpu_sweeper *sweeper, const void *values, const void *user, size_t user_size);
void barge_gpu_pass(gpu_sweeper *sweeper, const barge_pass *pass, const void *user);

/* Local. Copies the totals of the recent passes, each at its number modulo BARGE_RECENT_PASSES; returns how many passes
 * there have been. */
uint64_t barge_gpu_recall(const gpu_sweeper *sweeper, barge_totals *recent);

#endif
