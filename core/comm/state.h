/* What a context keeps for talking to other ranks. */
#ifndef BARGE_COMM_STATE_H
#define BARGE_COMM_STATE_H

#include "async.h"
#include "heartbeat.h"
#include "transfer.h"

enum { SCRATCH_ARRAYS = 3 };

typedef struct comm_state {
    barge_transfer reduction, exchange;
    uint64_t *rank_scratch[SCRATCH_ARRAYS]; /* ranks + 1 each, so that reporting a failure needs no memory */
    uint64_t *counts_scratch;               /* likewise, for barge_transfer_counts alone */
    async_state async;
    heartbeat *heartbeat;         /* null on one rank, or without a timeout */
    uint64_t agreements, gathers; /* entered so far; the gathers are those in arrival order */
    int halos_made;
    uint64_t slow_yields, quick_yields; /* in a run, and since the last slow one */
    double crowded_until;               /* so long, waits nap rather than yield */
} comm_state;

/* Gives `context` its state, and records a failure in `starting`. */
void barge_comm_create(barge_context *context, barge_context *starting);

/* Local, whether or not that succeeded. */
void barge_comm_release(barge_context *context);

#endif
