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
 * Cost: two reductions. */
BARGE_INTERNAL barge_status barge_prefix_sum(barge_context *context, uint64_t value, uint64_t *before, uint64_t *total);

/* barge_halo_begin, backwards: `send` has a value for each arrival, and `receive` gets one for each that this rank
 * would send.
 */
BARGE_INTERNAL void barge_halo_begin_back(barge_halo *halo, const void *send, void *receive, size_t size);

/* Combines `arrived[i]` into `combined[slots[i]]`. */
typedef void barge_merge_fn(const uint32_t *slots, const void *arrived, size_t count, void *combined);

/* What arrives in an exchange: list i has the values from starts[i] to starts[i + 1], and value j is for slots[j]. */
typedef struct barge_halo_lists {
    size_t count;
    const uint64_t *starts;
    const uint32_t *slots;
} barge_halo_lists;

/* barge_halo_begin, where values for one slot may be combined on their way. No more arrive than without that. */
BARGE_INTERNAL void barge_halo_begin_combining(barge_halo *halo, const void *send, void *receive, size_t size,
                                               barge_merge_fn *merge);

/* Local, constant time. What barge_halo_begin brings, and what barge_halo_begin_combining does for values of `size`.
 * If each sender's slots rise, so do those of each list. */
BARGE_INTERNAL barge_halo_lists barge_halo_incoming_lists(const barge_halo *halo);
BARGE_INTERNAL barge_halo_lists barge_halo_combined_lists(const barge_halo *halo, size_t size);

/* Collective. One reduction of a short item, under the name `call`. */
BARGE_INTERNAL barge_status barge_reduce_as(barge_context *context, const char *call, void *values, size_t size,
                                            barge_fold_fn *fold);

/* Local, constant time. It is the same on all ranks. */
BARGE_INTERNAL uint64_t barge_agreements_entered(const barge_context *context);

/* Local. Stands in for the agreement before halo exchanges that are followed at once by another one, which reports what
 * this one would have. A rank that has failed still has to take part in them. No other exchange may be able to skip its
 * agreement at the same point. */
BARGE_INTERNAL barge_status barge_skip_agreement(barge_context *context, const char *call);

#ifdef BARGE_IN_CORE
#include "agree.h"
#include "state.h"
#endif

/* Local, constant time. Where the values for each rank start among those that this rank sends, and their total. */
BARGE_INTERNAL const uint64_t *barge_halo_outgoing(const barge_halo *halo);

/* Local. Moves the exchange along; call it now and then during overlapped work, from the context's own thread. */
BARGE_INTERNAL void barge_halo_advance(barge_halo *halo);

#endif
