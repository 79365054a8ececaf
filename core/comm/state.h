/* What a context keeps for talking to other ranks. */
#ifndef BARGE_COMM_STATE_H
#define BARGE_COMM_STATE_H

#include "async.h"
#include "grid.h"
#include "heartbeat.h"
#include "transfer.h"

enum {
    SCRATCH_ARRAYS = 3,
    MANY_RANKS = 16 /* from here on, reductions use a tree, and small messages a grid */
};

typedef struct skip_state {
    uint64_t closing;  /* the number of the agreement that ends the latest exchange which opened without one */
    uint64_t notified; /* likewise, of the latest that the next rank was told of */
} skip_state;

typedef struct comm_state {
    barge_transfer reduction, exchange;
    uint64_t *rank_scratch[SCRATCH_ARRAYS]; /* ranks + 1 each, so that reporting a failure needs no memory */
    uint64_t *counts_scratch;               /* likewise, for barge_transfer_counts alone */
    bool pretends_many_ranks;               /* for tests, which have few */
    rank_grid grid;                         /* only among many ranks */
    struct halo_relay *relays_under_way;
    skip_state skip;
    async_state async;
    heartbeat *heartbeat;         /* null on one rank, or without a timeout */
    uint64_t agreements, gathers; /* entered so far; the gathers are those in arrival order */
    int halos_made;
    uint64_t slow_yields, quick_yields; /* in a run, and since the last slow one */
    double crowded_until;               /* so long, waits nap rather than yield */
} comm_state;

static inline bool barge_has_many_ranks(const barge_context *context) {
    return context->ranks >= MANY_RANKS || context->comm->pretends_many_ranks;
}

/* For the waiting loop, which has `waited` so many seconds. */
void barge_watch_skip(barge_context *context, double waited);

/* Whether the exchange under way skipped its agreement, and some rank will never join it. */
bool barge_must_abandon(const barge_context *context);

/* Gives `context` its state, and records a failure in `starting`. */
void barge_comm_create(barge_context *context, barge_context *starting);

/* Local, whether or not that succeeded. */
void barge_comm_release(barge_context *context);

#endif
