#include "span_tally.h"

#include "base/base.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    PADDING = 64 / sizeof(uint16_t), /* keeps two threads' counts off one cache line */
    SPANS_AT_A_TIME = 128            /* that one thread adds up from all counters */
};

span_tally barge_tally_start(const barge_graph *graph, uint64_t targets) {
    span_tally tally = {.spans = spans_up_to(targets), .threads = barge_team(graph->context, graph->arcs)};
    tally.stride = tally.spans + PADDING;
    const size_t counters = (size_t)tally.threads * COUNTERS_PER_THREAD;
    tally.counts = barge_allocate_zeroed(graph->context, counters * tally.stride, sizeof *tally.counts);
    if (tally.counts) tally.totals = barge_allocate_zeroed(graph->context, tally.spans, sizeof *tally.totals);
    return tally;
}

uint64_t *barge_tally_finish(span_tally tally) {
    const size_t counters = tally.totals ? (size_t)tally.threads * COUNTERS_PER_THREAD : 0;
#pragma omp parallel for schedule(static) num_threads(tally.threads)
    for (size_t first = 0; first < tally.spans; first += SPANS_AT_A_TIME) {
        const size_t end = barge_min(first + SPANS_AT_A_TIME, tally.spans);
        for (size_t counter = 0; counter < counters; counter++)
            for (size_t span = first; span < end; span++)
                tally.totals[span] += tally.counts[counter * tally.stride + span];
    }
    barge_free(tally.counts);
    return tally.totals;
}
