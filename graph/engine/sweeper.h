#ifndef BARGE_SWEEPER_H
#define BARGE_SWEEPER_H

#include "base/graph_internal.h"
#include "gpu_sweeper.h"

struct barge_sweeper {
    const barge_graph *graph;
    const graph_tiles *tiles;
    barge_combiner combiner;
    const double *weights, *borrowed_weights;
    double *shipped_weights;
    int threads;
    size_t widest_block;
    /* On one rank, a block per thread, which is updated while it is in cache. Otherwise every slot and ghost, since an
     * update has to wait for other ranks' values. */
    char *combined;
    char *arrived;
    char *mirrored, *mirrors, *borrowed; /* with loans: values to send, those received, and what these combine to */
    barge_totals *span_totals;
    barge_totals recent[BARGE_RECENT_PASSES];
    uint64_t passes;
    gpu_sweeper *gpu; /* which then does the sweeping */
    char call[48];
};

#endif
