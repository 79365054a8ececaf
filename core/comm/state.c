/* Allocates, once, all that agreements and exchanges will need. */
#include "comm.h"

#include <stdlib.h>

void barge_comm_create(barge_context *context, barge_context *starting) {
    comm_state *comm = barge_allocate_zeroed(starting, 1, sizeof *comm);
    context->comm = comm;
    if (!comm) return;
    barge_transfer_init(&comm->reduction, starting, TAG_REDUCE);
    barge_transfer_init(&comm->exchange, starting, TAG_EXCHANGE);
    comm->reduction.context = context;
    comm->exchange.context = context;
    barge_async_init(context, starting);
    comm->pretends_many_ranks = getenv("BARGE_TEST_MANY_RANKS") != NULL;
    if (barge_has_many_ranks(context)) barge_grid_init(&comm->grid, starting);

    const size_t entries = (size_t)context->ranks + 1;
    comm->counts_scratch = barge_allocate(starting, (1 + SCRATCH_ARRAYS) * entries, sizeof(uint64_t));
    if (!comm->counts_scratch) return;
    for (size_t i = 0; i < SCRATCH_ARRAYS; i++) comm->rank_scratch[i] = comm->counts_scratch + (i + 1) * entries;
}

void barge_comm_release(barge_context *context) {
    comm_state *comm = context->comm;
    if (!comm) return;
    barge_async_release(context);
    barge_transfer_release(&comm->reduction);
    barge_transfer_release(&comm->exchange);
    barge_grid_release(&comm->grid);
    barge_heartbeat_release(comm->heartbeat);
    barge_free(comm->counts_scratch);
    barge_free(comm);
}
