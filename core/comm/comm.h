/* Moves bytes between ranks: agreements, reductions, gathers, all-to-all exchanges and halos. Under
 * them lie transfers, asynchronous messages and the heartbeat, which only core sees. */
#ifndef BARGE_COMM_H
#define BARGE_COMM_H

#include "runtime/runtime.h"

#include <barge/exchange.h>
#include <barge/halo.h>
#include <barge/texts.h>

/* Collective. barge_alltoallv for texts: `counts[r]` of `items` go to each rank r, in rank order. The caller owns
 * `received`. Errors: ARGUMENT, MEMORY. Cost: two alltoallv. */
BARGE_INTERNAL barge_status barge_texts_alltoallv(barge_context *context, const barge_text *items,
                                                  const uint64_t *counts, barge_text_list *received,
                                                  uint64_t *received_counts);

/* Collective. Sums `value` over the lower ranks into `before`, and over all into `total`; either may be null.
 * Cost: O(ranks log ranks). */
BARGE_INTERNAL barge_status barge_prefix_sum(barge_context *context, uint64_t value, uint64_t *before, uint64_t *total);

/* barge_halo_begin, backwards: `send` has a value for each arrival, and `receive` gets one for each that this rank
 * would send.
 */
BARGE_INTERNAL void barge_halo_begin_back(barge_halo *halo, const void *send, void *receive, size_t size);

#ifdef BARGE_IN_CORE
#include "agree.h"
#include "state.h"
#endif

/* Local, constant time. Where the values for each rank start among those that this rank sends, and their total. */
BARGE_INTERNAL const uint64_t *barge_halo_outgoing(const barge_halo *halo);

/* Local. Moves the exchange along; call it now and then during overlapped work, from the context's own thread. */
BARGE_INTERNAL void barge_halo_advance(barge_halo *halo);

#endif
