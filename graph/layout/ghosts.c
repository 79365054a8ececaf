/* Brings vertices' values to their ghosts: all of them through the halo, run backwards, or those that have changed
 * through a mailbox. */
#include "comm/comm.h"
#include "conversions.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/memory.h>

#include <stdio.h>

/* It is inlined so that a usual `size` is a constant, and the copy a single move. */
static inline __attribute__((always_inline)) void pick(const char *values, size_t size, const uint32_t *slots,
                                                       size_t count, char *picked) {
#pragma omp for schedule(static)
    for (size_t i = 0; i < count; i++) memcpy(picked + i * size, values + slots[i] * size, size);
}

void barge_pick(const barge_context *context, const void *values, size_t size, const uint32_t *slots, size_t count,
                void *picked) {
#pragma omp parallel num_threads(barge_team(context, count))
    switch (size) {
    case 4: pick(values, 4, slots, count, picked); break;
    case 8: pick(values, 8, slots, count, picked); break;
    default: pick(values, size, slots, count, picked);
    }
}

barge_status barge_csr_send_back(const barge_graph *graph, const graph_csr *csr, const void *picked, size_t size,
                                 void *of_ghosts) {
    char call[64];
    snprintf(call, sizeof call, "barge_ghosts_fetch of %zu-byte values", size);
    BARGE_TRY(barge_agree(graph->context, call));
    barge_halo_begin_back(csr->halo, picked, of_ghosts, size);
    return barge_halo_end(csr->halo);
}

barge_status barge_csr_fetch_apart(const barge_graph *graph, const graph_csr *csr, const void *values, size_t size,
                                   void *of_ghosts) {
    barge_context *context = graph->context;
    const barge_halo_arrivals wanted = barge_halo_incoming(csr->halo);
    const uint64_t count = wanted.starts[barge_ranks(context)];
    BARGE_SCOPED void *picked = barge_allocate(context, count, size);
    if (values && !barge_failed(context)) barge_pick(context, values, size, wanted.slots, count, picked);
    return barge_csr_send_back(graph, csr, picked, size, of_ghosts);
}

barge_status barge_csr_fetch(const barge_graph *graph, const graph_csr *csr, void *values, size_t size) {
    if (!values) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "barge_ghosts_fetch: `values` is null");
    void *of_ghosts = values ? (char *)values + csr->first_ghost * size : NULL;
    return barge_csr_fetch_apart(graph, csr, values, size, of_ghosts);
}

barge_status barge_ghosts_fetch(const barge_adjacency *adjacency, void *values, size_t size) {
    if (!adjacency || !adjacency->graph) return BARGE_ERROR_ARGUMENT;
    return barge_csr_fetch(adjacency->graph, adjacency->csr, values, size);
}

enum { ARRIVALS_IN_RUN = 4096 }; /* enough work for one item of a mailbox */

typedef struct refreshing {
    const graph_csr *csr;
    char *values;
    size_t size;
    const bool *changed;
} refreshing;

/* Sends the changes among a run of the halo's arrivals. A record's slot is the number of the ghost on the rank that
 * gets it. */
static barge_status send_changes(barge_outbox *outbox, uint64_t run, void *user) {
    const refreshing *work = user;
    const barge_halo_arrivals wanted = barge_halo_incoming(work->csr->halo);
    const uint64_t end = barge_min((run + 1) * ARRIVALS_IN_RUN, wanted.starts[outbox->ranks]);
    uint32_t rank = barge_range_owner(wanted.starts, outbox->ranks, run * ARRIVALS_IN_RUN);
    for (uint64_t i = run * ARRIVALS_IN_RUN; i < end; i++) {
        if (!work->changed[wanted.slots[i]]) continue;
        while (wanted.starts[rank + 1] <= i) rank++;
        const uint64_t ghost = work->csr->index.first_remote_ghosts[rank] + i - wanted.starts[rank];
        barge_send(outbox, (barge_address){.rank = rank, .slot = (uint32_t)ghost},
                   work->values + wanted.slots[i] * work->size, work->size);
    }
    return BARGE_OK;
}

static barge_status take_changes(barge_batch batch, void *user) {
    const refreshing *work = user;
    char *of_ghosts = work->values + work->csr->first_ghost * work->size;
    barge_record record;
    while (barge_batch_next(&batch, &record)) memcpy(of_ghosts + record.slot * record.size, record.data, record.size);
    return BARGE_OK;
}

barge_status barge_ghosts_refresh(const barge_adjacency *adjacency, void *values, size_t size, const bool *changed) {
    if (!adjacency || !adjacency->graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = adjacency->graph->context;
    if (!values || !changed) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
    refreshing work = {.csr = adjacency->csr, .values = values, .size = size, .changed = changed};
    const barge_mailbox_spec spec = {
        .record_size = size, .by_slot = true, .slots = work.csr->ghosts, .handler = take_changes, .user = &work};
    const uint64_t arrivals = barge_halo_incoming(work.csr->halo).starts[barge_ranks(context)];
    return barge_post(context, &spec, barge_divide_up(arrivals, ARRIVALS_IN_RUN), send_changes);
}
