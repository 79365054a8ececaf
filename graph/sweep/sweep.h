/* Sweeps, which carry a value along every edge and combine what reaches each vertex, on the CPU or a GPU. The graph's
 * fingerprint is one such sweep. This header adds to <barge/sweep.h> what Barge's own solvers need. */
#ifndef BARGE_GRAPH_SWEEP_H
#define BARGE_GRAPH_SWEEP_H

#include <barge/sweep.h>

/* Collective. A hash of the vertices, their names, the edges and their weights, whatever the ranks and partition.
 * Errors: ARGUMENT, MEMORY. Cost: a sweep. */
BARGE_INTERNAL barge_status barge_graph_fingerprint(barge_graph *graph, uint64_t *fingerprint);

/* Collective. Calls `visit` for every span, without touching an edge; on the CPU, whatever the sweeper's processor.
 * Errors as above. Cost: O(vertices) and one small reduction. */
BARGE_INTERNAL barge_status barge_visit(barge_sweeper *sweeper, barge_span_fn *visit, void *user, barge_totals *totals);

/* Collective, for a sweeper on a GPU whose combiner needs no user's data. A sweep without an update, for callers with
 * kernels of their own: `*combined` gets what reaches each slot, in the sweeper's device memory. It does not wait. */
BARGE_INTERNAL barge_status barge_gather_on_gpu(barge_sweeper *sweeper, const void *values, const void **combined);

/* Collective. barge_sweep_patches in red-black order, for an `update` that writes its patch's new values to `fresh`.
 * The even patches go first, and each odd one then gets the new values of the two beside it. Until an odd patch is
 * updated, its part of `fresh` is its `combined`. */
BARGE_INTERNAL barge_status barge_sweep_red_black(barge_sweeper *sweeper, const void *values, void *fresh,
                                                  barge_patch_fn *update, void *user, barge_totals *totals);

/* Collective. barge_sweep, for an `update` that writes its span's new values to `fresh`. Where the graph has several
 * sections, those are copied to `values` after each but the last, so that later ones use them: this is Gauss-Seidel by
 * sections, whose result does not depend on the threads. */
BARGE_INTERNAL barge_status barge_sweep_in_sections(barge_sweeper *sweeper, void *values, void *fresh,
                                                    barge_span_fn *update, void *user, barge_totals *totals);

/* Collective. The totals of the last `count` passes on the sweeper's processor, up to BARGE_RECENT_PASSES, the oldest
 * first. Errors as above. Cost: one small reduction, and waiting for a GPU. */
BARGE_INTERNAL barge_status barge_sweeper_recall(barge_sweeper *sweeper, size_t count, barge_totals *totals);

/* Collective. Makes the sweeper of a weighted graph use `weights`, in the order of barge_graph_weights, in place of the
 * graph's. They must not change while it does. Errors: ARGUMENT, MEMORY. Cost: up to an alltoallv of the cut edges. */
BARGE_INTERNAL barge_status barge_sweeper_set_weights(barge_sweeper *sweeper, const double *weights);

#endif
