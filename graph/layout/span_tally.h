/* Counts the edges into each span of targets, on several threads. Blocks are cut by these counts.
 *
 * Each thread counts in 16 bits, so that its counts stay in the first cache, and carries what overflows to the totals.
 */
#ifndef BARGE_SPAN_TALLY_H
#define BARGE_SPAN_TALLY_H

#include <barge/detail/tiles.h>

/* Where edge after edge goes into one span, each count would wait for the last. So a thread has several counters. */
enum { COUNTERS_PER_THREAD = 4 };

typedef struct span_tally {
    uint64_t *totals; /* for the caller to free; null after a failure */
    uint16_t *counts; /* per counter, `stride` apart */
    size_t spans, stride;
    int threads;
} span_tally;

typedef struct span_counter {
    uint64_t *totals;
    uint16_t *counts;
} span_counter;

/* barge_tally_finish has to follow, even after a failure. */
span_tally barge_tally_start(const barge_graph *graph, uint64_t targets);

static inline span_counter counter_of_thread(const span_tally *tally, int thread, size_t which) {
    const size_t counter = (size_t)thread * COUNTERS_PER_THREAD + which;
    return (span_counter){.totals = tally->totals, .counts = tally->counts + counter * tally->stride};
}

static inline void count_edge_into(span_counter counter, size_t target) {
    const size_t span = target / BARGE_SPAN_SLOTS;
    if (__builtin_expect(++counter.counts[span] == 0, 0))
        __atomic_fetch_add(&counter.totals[span], UINT16_MAX + 1, __ATOMIC_RELAXED);
}

/* Completes the totals, and returns them. */
uint64_t *barge_tally_finish(span_tally tally);

#endif
