/* Bringing values to ghosts, and finding out who they are. */
#include "comm/comm.h"
#include "conversions.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdio.h>

enum { SLOTS_PER_LISTED_GHOST = 64 };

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

barge_status barge_csr_send_back(const barge_graph *graph, const graph_csr *rows, const void *picked, size_t size,
                                 void *of_ghosts) {
    char call[64];
    snprintf(call, sizeof call, "barge_ghosts_fetch of %zu-byte values", size);
    const barge_status status = barge_agree(graph->context, call);
    if (status != BARGE_OK) return status;
    barge_halo_begin_back(rows->halo, picked, of_ghosts, size);
    return barge_halo_end(rows->halo);
}

barge_status barge_csr_fetch_apart(const barge_graph *graph, const graph_csr *rows, const void *values, size_t size,
                                   void *of_ghosts) {
    barge_context *context = graph->context;
    const barge_halo_arrivals wanted = barge_halo_incoming(rows->halo);
    const uint64_t count = wanted.starts[barge_ranks(context)];
    void *picked = barge_allocate(context, count, size);
    if (!barge_failed(context)) barge_pick(context, values, size, wanted.slots, count, picked);
    const barge_status status = barge_csr_send_back(graph, rows, picked, size, of_ghosts);
    barge_free(picked);
    return status;
}

barge_status barge_csr_fetch(const barge_graph *graph, const graph_csr *rows, void *values, size_t size) {
    if (!values) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "barge_ghosts_fetch: `values` is null");
    return barge_csr_fetch_apart(graph, rows, values, size, values ? (char *)values + rows->first_ghost * size : NULL);
}

barge_status barge_ghosts_fetch(const barge_adjacency *adjacency, void *values, size_t size) {
    return adjacency && adjacency->graph ? barge_csr_fetch(adjacency->graph, adjacency->csr, values, size)
                                         : BARGE_ERROR_ARGUMENT;
}

typedef struct refreshing {
    const barge_adjacency *adjacency;
    char *values;
    size_t size;
    const bool *changed;
    uint64_t *first_ghosts; /* per rank: where its ghosts of this rank's vertices start */
} refreshing;

static barge_status send_changes(barge_outbox *outbox, uint64_t rank, void *user) {
    const refreshing *work = user;
    const barge_halo_arrivals wanted = barge_halo_incoming(work->adjacency->csr->halo);
    for (uint64_t i = wanted.starts[rank], ghost = work->first_ghosts[rank]; i < wanted.starts[rank + 1]; i++, ghost++)
        if (work->changed[wanted.slots[i]])
            barge_send(outbox, (barge_address){(uint32_t)rank, (uint32_t)ghost},
                       work->values + wanted.slots[i] * work->size, work->size);
    return BARGE_OK;
}

static barge_status take_changes(barge_batch batch, void *user) {
    const refreshing *work = user;
    char *of_ghosts = work->values + work->adjacency->first_ghost * work->size;
    for (barge_record record; barge_batch_next(&batch, &record);)
        memcpy(of_ghosts + record.slot * record.size, record.data, record.size);
    return BARGE_OK;
}

barge_status barge_ghosts_refresh(const barge_adjacency *adjacency, void *values, size_t size, const bool *changed) {
    if (!adjacency || !adjacency->graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = adjacency->graph->context;
    if (!values || !changed) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
    refreshing work = {adjacency, values, size, changed, adjacency->csr->index.first_remote_ghosts};
    const barge_mailbox_spec spec = {size, true, adjacency->csr->ghosts, 0, take_changes, &work};
    return barge_post(context, &spec, (uint64_t)barge_ranks(context), send_changes);
}

/* A rank gets a set if enough of its slots are ghosts here. */
static void index_ghosts(barge_context *context, graph_csr *rows) {
    const size_t ranks = (size_t)barge_ranks(context);
    const uint64_t *starts = barge_halo_outgoing(rows->halo);
    uint64_t *firsts = rows->index.first_set_words = barge_allocate_zeroed(context, ranks + 1, sizeof *firsts);
    for (size_t rank = 0; firsts && rank < ranks; rank++) {
        const uint64_t count = starts[rank + 1] - starts[rank],
                       slots = count > 0 ? rows->ghost_slots[starts[rank + 1] - 1] : 0;
        firsts[rank + 1] = firsts[rank] + (slots < SLOTS_PER_LISTED_GHOST * count ? slot_set_words(slots) : 0);
    }
    rows->index.sets = firsts ? barge_allocate_zeroed(context, firsts[ranks], sizeof(slot_word)) : NULL;
    for (size_t rank = 0; rows->index.sets && rank < ranks; rank++) {
        for (uint64_t ghost = starts[rank]; firsts[rank] < firsts[rank + 1] && ghost < starts[rank + 1]; ghost++)
            slot_set_add(rows->index.sets + firsts[rank], rows->ghost_slots[ghost]);
        slot_set_close(rows->index.sets + firsts[rank], firsts[rank + 1] - firsts[rank], NULL);
    }
}

uint32_t barge_target_at(const barge_adjacency *adjacency, barge_address address) {
    if (address.rank == adjacency->rank) return address.slot;
    const graph_csr *rows = adjacency->csr;
    const uint64_t *starts = barge_halo_outgoing(rows->halo) + address.rank,
                   *words = rows->index.first_set_words + address.rank;
    const slot_word *set = rows->index.sets + words[0];
    if (words[0] + address.slot / 64 < words[1])
        return slot_set_has(set, address.slot)
                   ? rows->first_ghost + (uint32_t)starts[0] + slot_set_place(set, address.slot)
                   : BARGE_NOWHERE;
    uint64_t ghost;
    BARGE_BISECT(ghost, starts[0], starts[1], rows->ghost_slots[ghost] < address.slot);
    return ghost < starts[1] && rows->ghost_slots[ghost] == address.slot ? rows->first_ghost + (uint32_t)ghost
                                                                         : BARGE_NOWHERE;
}

void barge_ghost_index_release(ghost_index *index) {
    barge_free(index->neighbors);
    barge_free(index->first_remote_ghosts);
    barge_free(index->first_set_words);
    barge_free(index->sets);
    *index = (ghost_index){0};
}

barge_status barge_csr_index_ghosts(const barge_graph *graph, graph_csr *rows) {
    barge_context *context = graph->context;
    const uint32_t ranks = (uint32_t)barge_ranks(context);
    const uint64_t *starts = barge_halo_outgoing(rows->halo);
    rows->index.neighbors = barge_allocate(context, rows->ghosts, sizeof *rows->index.neighbors);
    uint64_t *ids = barge_allocate(context, barge_max(rows->ghosts, ranks), sizeof *ids);
    index_ghosts(context, rows);
    for (uint32_t rank = 0; ids && rank < ranks; rank++) ids[rank] = 1;
    void *firsts = NULL;
    barge_status status = barge_alltoallv(context, starts, ids, sizeof *starts, &firsts, NULL);
    rows->index.first_remote_ghosts = firsts;
    if (status == BARGE_OK) status = barge_csr_fetch_apart(graph, rows, graph->ids, sizeof *ids, ids);
    for (uint32_t rank = 0; status == BARGE_OK && ids && rank < ranks; rank++)
        for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++)
            rows->index.neighbors[ghost] = (barge_neighbor){ids[ghost], {rank, rows->ghost_slots[ghost]}};
    barge_free(ids);
    if (status != BARGE_OK) barge_ghost_index_release(&rows->index);
    return status;
}
