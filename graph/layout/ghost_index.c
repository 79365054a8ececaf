/* Tells who the ghosts of a CSR are, and finds the ghost of a given vertex. A rank that has many ghosts here gets a set
 * of their slots, which answers in constant time; the ghosts of other ranks are searched by bisection. */
#include "comm/comm.h"
#include "conversions.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

/* A set takes 16 bytes for so many slots, so at this density it costs as much as the ghosts' other facts. */
enum { MOST_SLOTS_PER_GHOST = 64 };

void barge_ghost_index_release(ghost_index *index) {
    barge_free(index->neighbors);
    barge_free(index->first_remote_ghosts);
    barge_free(index->first_set_words);
    barge_free(index->sets);
    *index = (ghost_index){0};
}

static void build_sets(barge_context *context, const graph_csr *csr, ghost_index *index) {
    const size_t ranks = (size_t)barge_ranks(context);
    const uint64_t *starts = barge_halo_outgoing(csr->halo);
    uint64_t *firsts = barge_allocate_zeroed(context, ranks + 1, sizeof *firsts);
    index->first_set_words = firsts;
    if (!firsts) return;
    for (size_t rank = 0; rank < ranks; rank++) {
        const uint64_t count = starts[rank + 1] - starts[rank];
        if (count == 0) continue;
        const uint64_t highest_slot = csr->ghost_slots[starts[rank + 1] - 1];
        if (highest_slot < MOST_SLOTS_PER_GHOST * count) firsts[rank] = barge_bits_words(highest_slot);
    }
    firsts[ranks] = barge_scan(firsts, ranks, firsts);
    index->sets = barge_allocate_zeroed(context, firsts[ranks], sizeof *index->sets);
    if (!index->sets) return;
    for (size_t rank = 0; rank < ranks; rank++) {
        const size_t words = firsts[rank + 1] - firsts[rank];
        if (words == 0) continue;
        slot_word *set = index->sets + firsts[rank];
        for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++)
            slot_set_add(set, csr->ghost_slots[ghost]);
        slot_set_close(set, words, NULL);
    }
}

barge_status barge_csr_index_ghosts(const barge_graph *graph, graph_csr *csr) {
    barge_context *context = graph->context;
    const uint32_t ranks = (uint32_t)barge_ranks(context);
    const uint64_t *starts = barge_halo_outgoing(csr->halo);
    __attribute__((cleanup(barge_ghost_index_release))) ghost_index index = {0};
    index.neighbors = barge_allocate(context, csr->ghosts, sizeof *index.neighbors);
    build_sets(context, csr, &index);
    BARGE_SCOPED uint64_t *ids = barge_allocate(context, csr->ghosts, sizeof *ids);
    BARGE_SCOPED uint64_t *ones = barge_allocate(context, ranks, sizeof *ones);
    if (ones)
        for (uint32_t rank = 0; rank < ranks; rank++) ones[rank] = 1;

    void *remote_starts = NULL;
    BARGE_TRY(barge_alltoallv(context, starts, ones, sizeof *starts, &remote_starts, NULL));
    index.first_remote_ghosts = remote_starts;
    BARGE_TRY(barge_csr_fetch_apart(graph, csr, graph->ids, sizeof *ids, ids));
    for (uint32_t rank = 0; rank < ranks; rank++)
        for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++)
            index.neighbors[ghost] =
                (barge_neighbor){.id = ids[ghost], .address = {.rank = rank, .slot = csr->ghost_slots[ghost]}};
    csr->index = index;
    index = (ghost_index){0};
    return BARGE_OK;
}

uint32_t barge_target_at(const barge_adjacency *adjacency, barge_address address) {
    if (address.rank == adjacency->rank) return address.slot;
    const graph_csr *csr = adjacency->csr;
    const uint64_t *starts = barge_halo_outgoing(csr->halo);
    const uint64_t first = starts[address.rank];
    const uint64_t end = starts[address.rank + 1];

    const uint64_t first_word = csr->index.first_set_words[address.rank];
    if (first_word + address.slot / BARGE_WORD_BITS < csr->index.first_set_words[address.rank + 1]) {
        const slot_word *set = csr->index.sets + first_word;
        if (!slot_set_has(set, address.slot)) return BARGE_NOWHERE;
        return csr->first_ghost + (uint32_t)first + slot_set_place(set, address.slot);
    }
    uint64_t ghost;
    BARGE_BISECT(ghost, first, end, csr->ghost_slots[ghost] < address.slot);
    if (ghost == end || csr->ghost_slots[ghost] != address.slot) return BARGE_NOWHERE;
    return csr->first_ghost + (uint32_t)ghost;
}
