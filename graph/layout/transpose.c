/* Builds the CSR of the in-edges. Tiles group the edges by target, so a counting sort can turn them round a block at a
 * time, within the cache. What it finds for the ghosts then goes to their owners. A vertex's in-edges come out in order
 * of source, the rank's own first. */
#include "comm/comm.h"
#include "conversions.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/exchange.h>
#include <barge/memory.h>

/* `first_edge` is where the block's edges are to start. A target's cursor is the start of the next target, which is
 * where it ends up. */
static void turn_block(const tile_set *set, const barge_block *block, uint64_t first_edge, const graph_csr *turned) {
    uint64_t *restrict cursors = turned->starts + block->first_slot + 1;
    for (size_t i = 0; i < block->tile_count; i++) {
        const barge_tile tile = block->tiles[i];
        for (uint64_t edge = tile.first_edge; edge < tile.first_edge + tile.edge_count; edge++)
            cursors[set->edges[edge].target]++;
    }
    barge_scan(cursors, block->width, cursors);
    for (uint32_t target = 0; target < block->width; target++) cursors[target] += first_edge;
    for (size_t i = 0; i < block->tile_count; i++) {
        const barge_tile tile = block->tiles[i];
        for (uint64_t edge = tile.first_edge; edge < tile.first_edge + tile.edge_count; edge++) {
            const uint64_t place = cursors[set->edges[edge].target]++;
            turned->targets[place] = tile.first_source + set->edges[edge].source;
            if (set->weights && turned->weights) turned->weights[place] = set->weights[edge];
        }
    }
}

/* Lists this rank's sources for each of its slots and ghosts. */
static void turn_own_edges(const barge_graph *graph, graph_csr *turned) {
    barge_context *context = graph->context;
    __attribute__((cleanup(barge_tiles_release))) graph_tiles tiles = {.block_width = BLOCK_WIDTH};
    barge_tiles_take_edges(graph, true, &tiles);
    barge_tiles_cut(graph, graph->edges_into_span, &tiles);
    turned->starts = barge_allocate_zeroed(context, target_count(graph) + 1, sizeof *turned->starts);
    turned->targets = barge_allocate(context, graph->arcs, sizeof *turned->targets);
    if (graph->summary.weighted) turned->weights = barge_allocate(context, graph->arcs, sizeof *turned->weights);
    const size_t spans = spans_up_to(target_count(graph));
    BARGE_SCOPED uint64_t *span_starts = barge_allocate(context, spans + 1, sizeof *span_starts);
    if (barge_failed(context)) return;

    barge_touch(context, turned->starts);
    barge_touch(context, turned->targets);
    barge_touch(context, turned->weights);
    span_starts[spans] = barge_scan(graph->edges_into_span, spans, span_starts);
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, graph->arcs))
    for (size_t i = 0; i < tiles.own.block_count; i++) {
        if (barge_failed(context)) continue;
        const barge_block *block = &tiles.own.blocks[i];
        turn_block(&tiles.own, block, span_starts[block->first_slot / BARGE_SPAN_SLOTS], turned);
    }
    /* No block ends there, unless the slots fill their last span. */
    turned->starts[graph->first_ghost] = span_starts[span_count(graph)];
}

/* Sends the ghosts' lists to their owners. `received` gets a list for each arrival of the halo, of the sender's slots.
 */
static barge_status send_ghosts_edges(const barge_graph *graph, const graph_csr *turned, graph_csr *received) {
    barge_context *context = graph->context;
    barge_halo *halo = graph->out.halo;
    const size_t ranks = (size_t)barge_ranks(context);
    const uint64_t arrivals = barge_halo_incoming(halo).starts[ranks];
    BARGE_SCOPED uint64_t *lengths = barge_allocate(context, graph->out.ghosts, sizeof *lengths);
    BARGE_SCOPED uint64_t *counts = barge_allocate(context, ranks, sizeof *counts);
    received->starts = barge_allocate(context, arrivals + 1, sizeof *received->starts);
    BARGE_TRY(barge_agree(context, "barge_graph_in_adjacency"));

    const uint64_t *starts = turned->starts + graph->first_ghost;
    for (uint32_t ghost = 0; ghost < graph->out.ghosts; ghost++) lengths[ghost] = starts[ghost + 1] - starts[ghost];
    barge_halo_begin(halo, lengths, received->starts, sizeof *lengths);
    BARGE_TRY(barge_halo_end(halo));
    received->starts[arrivals] = barge_scan(received->starts, arrivals, received->starts);

    const uint64_t *first_ghosts = barge_halo_outgoing(halo);
    for (size_t rank = 0; rank < ranks; rank++)
        counts[rank] = starts[first_ghosts[rank + 1]] - starts[first_ghosts[rank]];
    void *arrived = NULL;
    BARGE_TRY(barge_alltoallv(context, turned->targets + starts[0], counts, sizeof(uint32_t), &arrived, NULL));
    received->targets = arrived;
    if (!graph->summary.weighted) return BARGE_OK;
    BARGE_TRY(barge_alltoallv(context, turned->weights + starts[0], counts, sizeof(double), &arrived, NULL));
    received->weights = arrived;
    return BARGE_OK;
}

/* Replaces one rank's slots by their places among its ghosts, lists those at `ghost_slots`, and returns their number.
 */
BARGE_VECTORIZED static uint64_t number_sources(barge_context *context, uint32_t *sources, uint64_t count,
                                                uint32_t *ghost_slots) {
    uint32_t highest = 0;
    for (uint64_t i = 0; i < count; i++) highest = sources[i] > highest ? sources[i] : highest;
    BARGE_SCOPED slot_word *set = barge_allocate_zeroed(context, barge_bits_words(highest), sizeof *set);
    if (!set) return 0;
    for (uint64_t i = 0; i < count; i++) slot_set_add(set, sources[i]);
    const uint64_t ghosts = slot_set_close(set, barge_bits_words(highest), ghost_slots);
    for (uint64_t i = 0; i < count; i++) sources[i] = slot_set_place(set, sources[i]);
    return ghosts;
}

/* The sources that were received become the ghosts of `in`. Sets their `counts` per rank. */
static void number_ghosts(const barge_graph *graph, const graph_csr *received, graph_csr *in, uint64_t *counts) {
    barge_context *context = graph->context;
    const size_t ranks = (size_t)barge_ranks(context);
    const uint64_t *first_lists = barge_halo_incoming(graph->out.halo).starts;
    const uint64_t edges = received->starts[first_lists[ranks]];
    /* A rank has no more ghosts than edges, so until the gaps are closed its ghosts start where its edges do. */
    in->ghost_slots = barge_allocate(context, edges, sizeof *in->ghost_slots);
    if (!in->ghost_slots) return;
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, edges))
    for (size_t rank = 0; rank < ranks; rank++) {
        const uint64_t first = received->starts[first_lists[rank]];
        const uint64_t end = received->starts[first_lists[rank + 1]];
        counts[rank] = number_sources(context, received->targets + first, end - first, in->ghost_slots + first);
    }
    uint64_t ghosts = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        const uint32_t *listed = in->ghost_slots + received->starts[first_lists[rank]];
        memmove(in->ghost_slots + ghosts, listed, counts[rank] * sizeof *listed);
        ghosts += counts[rank];
    }
    in->ghosts = (uint32_t)ghosts;
    check_target_count(context, in->first_ghost + ghosts + BARGE_SPAN_SLOTS);
}

/* Adds one list of `from` to the in-edges of `slot`, with `offset` added to its sources. */
static void append_list(const graph_csr *in, uint32_t slot, const graph_csr *from, uint64_t list, uint32_t offset) {
    const uint64_t first = from->starts[list];
    const uint64_t count = from->starts[list + 1] - first;
    uint64_t *cursor = &in->starts[slot + 1];
    uint32_t *targets = in->targets + *cursor;
    for (uint64_t i = 0; i < count; i++) targets[i] = from->targets[first + i] + offset;
    if (from->weights) memcpy(in->weights + *cursor, from->weights + first, count * sizeof(double));
    *cursor += count;
}

static void merge(const barge_graph *graph, const graph_csr *turned, const graph_csr *received,
                  const uint64_t *ghost_counts, graph_csr *in) {
    barge_context *context = graph->context;
    const size_t ranks = (size_t)barge_ranks(context);
    const barge_halo_arrivals arrivals = barge_halo_incoming(graph->out.halo);
    in->starts = barge_allocate(context, (size_t)graph->slots + 1, sizeof *in->starts);
    if (barge_failed(context)) return;
    in->starts[0] = 0;
    uint64_t *cursors = in->starts + 1;
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        cursors[slot] = turned->starts[slot + 1] - turned->starts[slot];
    for (uint64_t i = 0; i < arrivals.starts[ranks]; i++)
        cursors[arrivals.slots[i]] += received->starts[i + 1] - received->starts[i];
    const uint64_t edges = barge_scan(cursors, graph->slots, cursors);

    in->targets = barge_allocate(context, edges, sizeof *in->targets);
    if (graph->summary.weighted) in->weights = barge_allocate(context, edges, sizeof *in->weights);
    if (barge_failed(context)) return;
#pragma omp parallel num_threads(barge_team(context, edges))
    {
#pragma omp for schedule(dynamic, 1024)
        for (uint32_t slot = 0; slot < graph->slots; slot++) append_list(in, slot, turned, slot, 0);
        uint32_t first_ghost = in->first_ghost;
        for (size_t rank = 0; rank < ranks; rank++) {
#pragma omp for schedule(dynamic, 1024)
            for (uint64_t i = arrivals.starts[rank]; i < arrivals.starts[rank + 1]; i++)
                append_list(in, arrivals.slots[i], received, i, first_ghost);
            first_ghost += (uint32_t)ghost_counts[rank];
        }
    }
}

static barge_status turn_across_ranks(const barge_graph *graph, graph_csr *in, uint64_t *ghost_counts) {
    SCOPED_CSR graph_csr turned = {0};
    SCOPED_CSR graph_csr received = {0};
    turn_own_edges(graph, &turned);
    BARGE_TRY(send_ghosts_edges(graph, &turned, &received));
    number_ghosts(graph, &received, in, ghost_counts);
    merge(graph, &turned, &received, ghost_counts, in);
    return BARGE_OK;
}

barge_status barge_graph_transpose(const barge_graph *graph, uint32_t first_ghost, graph_csr *in) {
    BARGE_ASSERT(graph->out.state != CSR_NO_EDGES);
    barge_context *context = graph->context;
    const size_t ranks = (size_t)barge_ranks(context);
    BARGE_SCOPED uint64_t *ghost_counts = barge_allocate_zeroed(context, ranks, sizeof *ghost_counts);
    *in = (graph_csr){.state = CSR_COMPLETE, .first_ghost = first_ghost};
    if (ranks == 1)
        turn_own_edges(graph, in);
    else
        BARGE_TRY(turn_across_ranks(graph, in, ghost_counts));
    return barge_halo_create(context, ghost_counts, in->ghost_slots, &in->halo);
}
