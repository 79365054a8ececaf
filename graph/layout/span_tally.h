/* Counts the edges into each span of targets, on several threads. Blocks are cut by these counts. */
#ifndef BARGE_SPAN_TALLY_H
#define BARGE_SPAN_TALLY_H

#include <barge/graph.h>

/* Each thread counts for itself, `stride` after the thread before it. */
typedef struct span_tally {
    uint64_t *counts; /* null after a failure */
    size_t spans, stride;
    int threads;
} span_tally;

span_tally barge_tally_start(const barge_graph *graph, uint64_t targets);

static inline uint64_t *tally_of_thread(const span_tally *tally, int thread) {
    return tally->counts + (size_t)thread * tally->stride;
}

/* Leaves the sums first in `counts`, and returns that for the caller to free. */
uint64_t *barge_tally_finish(span_tally tally);

#endif
