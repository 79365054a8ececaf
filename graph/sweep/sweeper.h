/* What a sweeper holds, for the files that make one and those that run its passes. */
#ifndef BARGE_SWEEPER_H
#define BARGE_SWEEPER_H

#include "affinity.h"
#include "gpu_sweeper.h"
#include "layout/layout.h"
#include "sweep.h"

/* What sweeps on the CPU need for one set of tiles. */
typedef struct sweep_buffers {
    const graph_tiles *tiles;
    uint64_t work; /* the operations in a sweep */
    size_t widest_block;
    /* On one rank, a block per thread, which is updated while it is in cache. Otherwise every slot and ghost, since an
     * update has to wait for other ranks' values. */
    char *combined;
    char *arrived; /* what other ranks have combined for their kept ghosts */
    /* With mirrors: the values to send, those received, and what these combine to. */
    char *mirrored, *mirrors, *from_mirrors;
    bool has_swept; /* so all of these hold values */
} sweep_buffers;

struct barge_sweeper {
    barge_graph *graph;
    barge_combiner combiner;
    sweep_buffers cpu;
    gpu_sweeper *gpu; /* if there is one, it does the sweeping */
    const double *weights, *mirror_weights;
    double *own_mirror_weights; /* what the second points to, if the caller has set weights */
    barge_totals *span_totals;
    affinity_range *ranges; /* one for each thread */
    barge_totals recent[BARGE_RECENT_PASSES];
    uint64_t passes;
    uint64_t latest_agreement; /* the number of the one that closed a pass */
    char call[48], closing_call[64];
};

/* Collective. Moves a sweeper of wide values to the graph's usual tiles, since only those have Gauss-Seidel blocks and
 * the order of weights that callers know. */
barge_status barge_sweeper_use_usual_tiles(barge_sweeper *sweeper);

#endif
