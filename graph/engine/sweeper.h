#ifndef BARGE_SWEEPER_H
#define BARGE_SWEEPER_H

#include "gpu_sweeper.h"
#include "layout/layout.h"

struct barge_sweeper {
    const barge_graph *graph;
    const graph_tiles *tiles;
    barge_combiner combiner;
    const double *weights, *mirror_weights;
    double *shipped_weights;
    uint64_t work; /* the operations in a sweep */
    size_t widest_block;
    /* On one rank, a block per thread, which is updated while it is in cache. Otherwise every slot and ghost, since an
     * update has to wait for other ranks' values. */
    char *combined;
    char *arrived;
    char *mirrored, *mirrors,
        *from_mirrors; /* with mirrors: values to send, those received, and what these combine to */
    barge_totals *span_totals;
    barge_totals recent[BARGE_RECENT_PASSES];
    uint64_t passes;
    gpu_sweeper *gpu; /* which then does the sweeping */
    char call[48];
};

/* barge_visit for some spans only. */
barge_status barge_visit_spans(barge_sweeper *sweeper, const uint32_t *spans, size_t count, barge_span_fn *visit,
                               void *user, barge_totals *totals);

/* What a span added up when it was last visited or swept. */
const barge_totals *barge_sweeper_span_totals(const barge_sweeper *sweeper, uint32_t span);

#endif
