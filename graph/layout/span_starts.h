/* Where each span's out-edges start in the CSR. With the degrees, that gives any slot's start, and any edge's source,
 * for a small part of what the CSR's own starts cost. */
#ifndef BARGE_SPAN_STARTS_H
#define BARGE_SPAN_STARTS_H

#include "base/base.h"

/* Local. An entry for each span of slots, and the end, for the caller to free; or null on failure. */
uint64_t *barge_span_starts(const barge_graph *graph);

/* For a slot, or the number of slots. */
uint64_t barge_start_of_slot(const barge_graph *graph, const uint64_t *span_starts, uint32_t slot);

/* The slot that has `edge`, which must be below the graph's arcs. */
uint32_t barge_source_of_edge(const barge_graph *graph, const uint64_t *span_starts, uint64_t edge);

#endif
