#include "span_tally.h"

#include "base/base.h"
#include "runtime/runtime.h"

#include <barge/memory.h>

/* Keeps two threads' counts off one cache line. */
enum { PADDING = 64 / sizeof(uint64_t) };

span_tally barge_tally_start(const barge_graph *graph, uint64_t targets) {
    span_tally tally = {.spans = spans_up_to(targets), .threads = barge_team(graph->context, graph->arcs)};
    tally.stride = tally.spans + PADDING;
    tally.counts = barge_allocate_zeroed(graph->context, (size_t)tally.threads * tally.stride, sizeof *tally.counts);
    return tally;
}

uint64_t *barge_tally_finish(span_tally tally) {
#pragma omp parallel for schedule(static) num_threads(tally.threads)
    for (size_t span = 0; span < tally.spans; span++)
        for (int thread = 1; thread < tally.threads; thread++)
            tally.counts[span] += tally_of_thread(&tally, thread)[span];
    return tally.counts;
}
