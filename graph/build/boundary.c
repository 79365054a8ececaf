/* The boundary between ranks. A rank tells the owners of its edges' targets that those are vertices, learns their
 * slots, and numbers them as ghosts. */
#include "runtime/runtime.h"
#include "sort/sort.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

enum { LIST_PIECES = 256 }; /* enough to share out */

/* Where a rank's keys start, and for the number of ranks, where they all end. */
static uint64_t first_key_of_rank(const graph_build *build, int rank) {
    if (rank == barge_ranks(build->context)) return build->keys;
    uint64_t key;
    BARGE_BISECT(key, 0, build->keys, id_of_key(build, key) < build->first_ids[rank]);
    return key;
}

barge_range barge_build_keys_of_rank(const graph_build *build, int rank) {
    return (barge_range){.first = first_key_of_rank(build, rank), .end = first_key_of_rank(build, rank + 1)};
}

BARGE_VECTORIZED static uint64_t count_vertices(const graph_build *build, barge_range keys) {
    uint64_t count = 0;
    for (uint64_t word = keys.first / BARGE_WORD_BITS; word * BARGE_WORD_BITS < keys.end; word++)
        count += barge_count_bits(vertices_in_word(build, keys, word));
    return count;
}

uint64_t barge_build_count_vertices(const graph_build *build, barge_range keys) { return count_vertices(build, keys); }

static barge_range piece_of(barge_range keys, size_t piece) {
    const barge_range share = barge_range_even(keys.end - keys.first, piece, LIST_PIECES);
    return (barge_range){.first = keys.first + share.first, .end = keys.first + share.end};
}

uint64_t barge_build_list_ids(const graph_build *build, barge_range keys, uint64_t *ids) {
    uint64_t starts[LIST_PIECES];
    uint64_t count = 0;
#pragma omp parallel num_threads(barge_team(build->context, keys.end - keys.first))
    {
#pragma omp for schedule(static)
        for (size_t piece = 0; piece < LIST_PIECES; piece++)
            starts[piece] = count_vertices(build, piece_of(keys, piece));
#pragma omp single
        count = barge_scan(starts, LIST_PIECES, starts);
#pragma omp for schedule(static) nowait
        for (size_t piece = 0; piece < LIST_PIECES; piece++) {
            const barge_range own = piece_of(keys, piece);
            uint64_t *next = ids + starts[piece];
            EACH_VERTEX(key, build, own) { *next++ = id_of_key(build, key); }
        }
    }
    return count;
}

/* Lists the ids that this rank has edges to and others own. */
static void list_ghost_ids(graph_build *build) {
    barge_context *context = build->context;
    const int ranks = barge_ranks(context);
    build->ghost_counts = barge_allocate_zeroed(context, (size_t)ranks, sizeof(uint64_t));
    build->wanted_counts = barge_allocate(context, (size_t)ranks, sizeof(uint64_t));
    if (barge_failed(context)) return;
    uint64_t ghosts = 0;
    for (int rank = 0; rank < ranks; rank++) {
        if (rank == barge_rank(context)) continue;
        build->ghost_counts[rank] = count_vertices(build, barge_build_keys_of_rank(build, rank));
        ghosts += build->ghost_counts[rank];
    }
    build->ghost_keys = barge_allocate(context, ghosts, sizeof(uint64_t));
    if (!build->ghost_keys) return;
    const barge_range own = barge_build_keys_of_rank(build, barge_rank(context));
    const uint64_t before = barge_build_list_ids(build, (barge_range){.first = 0, .end = own.first}, build->ghost_keys);
    barge_build_list_ids(build, (barge_range){.first = own.end, .end = build->keys}, build->ghost_keys + before);
    build->ghosts = ghosts;
}

/* Sends the ghosts' ids to their owners, in 32 bits if all ids fit those. */
static barge_status send_ghost_ids(const graph_build *build, bool is_narrow, void **received) {
    barge_context *context = build->context;
    if (!is_narrow)
        return barge_alltoallv(context, build->ghost_keys, build->ghost_counts, sizeof(uint64_t), received,
                               build->wanted_counts);
    BARGE_SCOPED uint32_t *ids = barge_allocate(context, build->ghosts, sizeof *ids);
    if (ids) {
#pragma omp parallel for schedule(static) num_threads(barge_team(context, build->ghosts))
        for (uint64_t i = 0; i < build->ghosts; i++) ids[i] = (uint32_t)build->ghost_keys[i];
    }
    return barge_alltoallv(context, ids, build->ghost_counts, sizeof *ids, received, build->wanted_counts);
}

barge_status barge_build_exchange_boundary(graph_build *build) {
    barge_context *context = build->context;
    if (!barge_failed(context)) list_ghost_ids(build);
    const bool is_narrow = build->highest_id <= UINT32_MAX;
    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(send_ghost_ids(build, is_narrow, &received));
    uint64_t wanted = 0;
    for (int rank = 0; rank < barge_ranks(context); rank++) wanted += build->wanted_counts[rank];

    const page_list *declared = &build->declared_pages;
    uint64_t *ids = barge_allocate(context, wanted + declared->edges, sizeof *ids);
    if (!ids) return BARGE_OK;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, wanted))
    for (uint64_t i = 0; i < wanted; i++)
        ids[i] = is_narrow ? ((const uint32_t *)received)[i] : ((const uint64_t *)received)[i];
    uint64_t *next = ids + wanted;
    for (size_t index = 0; index < declared->count; index++) {
        const page_reader page = reader_of(declared, index);
        for (size_t i = 0; i < page.count; i++) *next++ = edge_at(&page, i).source;
    }
    build->wanted_keys = ids;
    build->wanted = wanted;
    build->announced = wanted + declared->edges;
    barge_pages_release(&build->declared_pages);
    return BARGE_OK;
}

barge_status barge_build_dense_boundary(graph_build *build) {
    BARGE_TRY(barge_build_exchange_boundary(build));
    if (barge_failed(build->context)) return BARGE_OK;
#pragma omp parallel num_threads(barge_team(build->context, build->ghosts + build->announced))
    {
#pragma omp for schedule(static) nowait
        for (uint64_t i = 0; i < build->ghosts; i++) build->ghost_keys[i] -= build->key_base;
#pragma omp for schedule(static) nowait
        for (uint64_t i = 0; i < build->announced; i++) {
            build->wanted_keys[i] -= build->key_base;
            barge_bits_claim_atomic(build->present, build->wanted_keys[i]);
        }
    }
    return BARGE_OK;
}

/* Gives each ghost's slot on its owner, for the caller to free. */
static barge_status ask_owners(const graph_build *build, void **remote_slots) {
    barge_context *context = build->context;
    BARGE_SCOPED uint32_t *slots = barge_allocate(context, build->wanted, sizeof *slots);
    if (!barge_failed(context)) {
#pragma omp parallel for schedule(static) num_threads(barge_team(context, build->wanted))
        for (uint64_t i = 0; i < build->wanted; i++) slots[i] = build->target_of_key[build->wanted_keys[i]];
    }
    return barge_alltoallv(context, slots, build->wanted_counts, sizeof *slots, remote_slots, NULL);
}

/* Ghosts take their owners' order, so that what arrives for a block of slots is one run from each rank. */
static void order_ghosts(const graph_build *build, uint32_t *remote_slots) {
    barge_context *context = build->context;
    const uint32_t ranks = (uint32_t)barge_ranks(context);
    BARGE_SCOPED barge_pair *order = barge_allocate(context, build->ghosts, sizeof *order);
    BARGE_SCOPED uint64_t *firsts = barge_allocate(context, ranks, sizeof *firsts);
    if (!order || !firsts) return;
    barge_scan(build->ghost_counts, ranks, firsts);
#pragma omp parallel for schedule(static) num_threads(barge_team(context, build->ghosts))
    for (uint64_t ghost = 0; ghost < build->ghosts; ghost++) {
        const uint64_t owner = barge_range_owner(firsts, ranks, ghost);
        order[ghost] = (barge_pair){.key = owner << 32 | remote_slots[ghost], .value = build->ghost_keys[ghost]};
    }
    if (!barge_sort(context, order, build->ghosts, build->ghosts)) return;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, build->ghosts))
    for (uint64_t ghost = 0; ghost < build->ghosts; ghost++) {
        remote_slots[ghost] = (uint32_t)order[ghost].key;
        build->target_of_key[order[ghost].value] = build->graph->first_ghost + (uint32_t)ghost;
    }
}

barge_status barge_build_ghosts(graph_build *build) {
    graph_csr *out = &build->graph->out;
    out->first_ghost = build->graph->first_ghost;
    out->ghosts = (uint32_t)build->ghosts;
    void *remote_slots = NULL;
    BARGE_TRY(ask_owners(build, &remote_slots));
    out->ghost_slots = remote_slots;
    order_ghosts(build, out->ghost_slots);
    barge_free(build->ghost_keys);
    barge_free(build->wanted_keys);
    build->ghost_keys = NULL;
    build->wanted_keys = NULL;
    return barge_halo_create(build->context, build->ghost_counts, out->ghost_slots, &out->halo);
}
