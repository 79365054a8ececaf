/* Builds the rows of in-edges. Tiles group the edges by target, a block at a time and so within the cache; the rows of
 * ghosts then go to their owners. Each row comes out in order, with the busiest of the rank's own sources first. */
#include "conversions.h"
#include "runtime/runtime.h"

#include <barge/exchange.h>
#include <barge/memory.h>

/* `first_edge` is where the block's rows start. While they fill, each start is the next free place of the row before.
 */
static void turn_block(const tile_set *set, const barge_block *block, uint64_t first_edge, const graph_csr *turned) {
    uint64_t *restrict cursors = turned->starts + block->first_slot + 1;
    const barge_tile *const end = block->tiles + block->tile_count;
    for (const barge_tile *tile = block->tiles; tile < end; tile++)
        for (uint64_t edge = tile->first_edge, last = edge + tile->edge_count; edge < last; edge++)
            cursors[set->edges[edge].target]++;
    for (uint32_t target = 0; target < block->width; target++) {
        const uint64_t count = cursors[target];
        cursors[target] = first_edge;
        first_edge += count;
    }
    for (const barge_tile *tile = block->tiles; tile < end; tile++) {
        for (uint64_t edge = tile->first_edge, last = edge + tile->edge_count; edge < last; edge++) {
            const uint64_t place = cursors[set->edges[edge].target]++;
            turned->targets[place] = tile->first_source + set->edges[edge].source;
            if (set->weights && turned->weights) turned->weights[place] = set->weights[edge];
        }
    }
}

/* A row for each slot and ghost, of this rank's sources. */
static graph_csr turn_own_edges(const barge_graph *graph) {
    barge_context *context = graph->context;
    graph_tiles tiles = barge_tiles_of_csr(graph, true);
    if (!barge_failed(context)) barge_tiles_cut(graph, graph->edges_into_span, &tiles);
    graph_csr turned = {.starts = barge_allocate_zeroed(context, target_count(graph) + 1, sizeof(uint64_t)),
                        .targets = barge_allocate(context, graph->arcs, sizeof(uint32_t)),
                        .weights = graph->out.weights ? barge_allocate(context, graph->arcs, sizeof(double)) : NULL};
    const size_t spans = spans_up_to(target_count(graph));
    uint64_t *firsts = barge_allocate_zeroed(context, spans + 1, sizeof *firsts);
    if (!barge_failed(context) && firsts) {
        for (size_t span = 0; span < spans; span++) firsts[span + 1] = firsts[span] + graph->edges_into_span[span];
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, graph->arcs))
        for (size_t i = 0; i < tiles.own.block_count; i++)
            turn_block(&tiles.own, &tiles.own.blocks[i], firsts[tiles.own.blocks[i].first_slot / BARGE_SPAN_SLOTS],
                       &turned);
        turned.starts[graph->first_ghost] = firsts[span_count(graph)];
    }
    barge_free(firsts);
    barge_tiles_release(&tiles);
    return turned;
}

/* The rows that other ranks had for this one's vertices, in the order of the halo's arrivals. */
typedef struct delivery {
    const barge_graph *graph;
    size_t ranks;
    barge_halo_arrivals arrivals;
    graph_csr rows;
    uint64_t *counts, *first_ghosts; /* per rank */
} delivery;

static barge_status deliver(delivery *work, const graph_csr *turned) {
    const barge_graph *graph = work->graph;
    barge_context *context = graph->context;
    const uint64_t *owned = barge_halo_outgoing(graph->out.halo), arrived = work->arrivals.starts[work->ranks];
    uint64_t *lengths = barge_allocate(context, graph->out.ghosts, sizeof *lengths);
    work->rows.starts = barge_allocate_zeroed(context, arrived + 1, sizeof(uint64_t));
    barge_status status = barge_agree(context, "barge_graph_in_adjacency");
    void *sources = NULL, *weights = NULL;
    if (status == BARGE_OK && lengths) {
        const uint64_t *starts = turned->starts + graph->first_ghost;
        for (uint32_t ghost = 0; ghost < graph->out.ghosts; ghost++) lengths[ghost] = starts[ghost + 1] - starts[ghost];
        barge_halo_begin(graph->out.halo, lengths, work->rows.starts + 1, sizeof *lengths);
        barge_halo_end(graph->out.halo);
        for (uint64_t i = 0; i < arrived; i++) work->rows.starts[i + 1] += work->rows.starts[i];
        for (size_t rank = 0; rank < work->ranks; rank++)
            work->counts[rank] = starts[owned[rank + 1]] - starts[owned[rank]];
        status = barge_alltoallv(context, turned->targets + starts[0], work->counts, sizeof(uint32_t), &sources, NULL);
        if (status == BARGE_OK && turned->weights)
            status =
                barge_alltoallv(context, turned->weights + starts[0], work->counts, sizeof(double), &weights, NULL);
    }
    work->rows.targets = sources;
    work->rows.weights = weights;
    barge_free(lengths);
    return status;
}

/* Replaces one rank's slots by their places among its ghosts, and lists those at `ghost_slots`. */
BARGE_VECTORIZED static uint64_t number_sources(barge_context *context, uint32_t *sources, uint64_t count,
                                                uint32_t *ghost_slots) {
    uint32_t highest = 0;
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): an exchange that succeeded has given the sources
    for (uint64_t i = 0; i < count; i++) highest = sources[i] > highest ? sources[i] : highest;
    slot_word *set = barge_allocate_zeroed(context, slot_set_words(highest), sizeof *set);
    if (!set) return 0;
    for (uint64_t i = 0; i < count; i++) slot_set_add(set, sources[i]);
    const uint64_t ghosts = slot_set_close(set, slot_set_words(highest), ghost_slots);
    for (uint64_t i = 0; i < count; i++) sources[i] = slot_set_place(set, sources[i]);
    barge_free(set);
    return ghosts;
}

static void number_ghosts(const delivery *work, graph_csr *in) {
    barge_context *context = work->graph->context;
    const uint64_t *starts = work->rows.starts, *rows_from = work->arrivals.starts;
    in->ghost_slots = barge_allocate(context, starts[rows_from[work->ranks]], sizeof(uint32_t));
    if (!in->ghost_slots) return;
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, starts[rows_from[work->ranks]]))
    for (size_t rank = 0; rank < work->ranks; rank++) {
        const uint64_t first = starts[rows_from[rank]];
        work->counts[rank] = number_sources(context, work->rows.targets + first, starts[rows_from[rank + 1]] - first,
                                            in->ghost_slots + first);
    }
    uint64_t ghosts = 0;
    for (size_t rank = 0; rank < work->ranks; ghosts += work->counts[rank++]) {
        memmove(in->ghost_slots + ghosts, in->ghost_slots + starts[rows_from[rank]],
                work->counts[rank] * sizeof(uint32_t));
        work->first_ghosts[rank] = in->first_ghost + ghosts;
    }
    in->ghosts = (uint32_t)ghosts;
    if (in->first_ghost + ghosts + BARGE_SPAN_SLOTS > UINT32_MAX)
        barge_fail(context, BARGE_ERROR_LIMIT, "rank %d has too many neighbours; use more ranks", barge_rank(context));
}

static void append_row(const graph_csr *in, uint32_t slot, const graph_csr *from, uint64_t row, uint32_t offset) {
    const uint64_t first = from->starts[row], count = from->starts[row + 1] - first, place = in->starts[slot + 1];
    for (uint64_t i = 0; i < count; i++) in->targets[place + i] = from->targets[first + i] + offset;
    if (from->weights) memcpy(in->weights + place, from->weights + first, count * sizeof(double));
    in->starts[slot + 1] += count;
}

static void merge(const delivery *work, const graph_csr *turned, graph_csr *in) {
    barge_context *context = work->graph->context;
    const uint32_t slots = work->graph->slots;
    uint64_t *starts = in->starts = barge_allocate_zeroed(context, (size_t)slots + 2, sizeof *starts);
    if (barge_failed(context) || !starts) return;
    for (uint64_t i = 0; i < work->arrivals.starts[work->ranks]; i++)
        starts[work->arrivals.slots[i] + 2] += work->rows.starts[i + 1] - work->rows.starts[i];
    for (uint32_t slot = 0; slot < slots; slot++)
        starts[slot + 2] += starts[slot + 1] + turned->starts[slot + 1] - turned->starts[slot];
    in->targets = barge_allocate(context, starts[slots + 1], sizeof(uint32_t));
    if (turned->weights) in->weights = barge_allocate(context, starts[slots + 1], sizeof(double));
    if (barge_failed(context)) return;
#pragma omp parallel num_threads(barge_team(context, starts[slots + 1]))
    {
#pragma omp for schedule(dynamic, 1024)
        for (uint32_t slot = 0; slot < slots; slot++) append_row(in, slot, turned, slot, 0);
        for (size_t rank = 0; rank < work->ranks; rank++) {
#pragma omp for schedule(dynamic, 1024)
            for (uint64_t i = work->arrivals.starts[rank]; i < work->arrivals.starts[rank + 1]; i++)
                append_row(in, work->arrivals.slots[i], &work->rows, i, (uint32_t)work->first_ghosts[rank]);
        }
    }
}

barge_status barge_graph_transpose(const barge_graph *graph, graph_csr *in) {
    barge_context *context = graph->context;
    const size_t ranks = (size_t)barge_ranks(context);
    graph_csr turned = turn_own_edges(graph);
    delivery work = {graph, ranks, barge_halo_incoming(graph->out.halo),
                     .counts = barge_allocate_zeroed(context, 2 * ranks, sizeof(uint64_t))};
    *in = ranks == 1 ? turned : (graph_csr){0};
    in->state = CSR_COMPLETE;
    in->first_ghost = (uint32_t)spans_up_to(target_count(graph)) * BARGE_SPAN_SLOTS;
    barge_status status = ranks > 1 ? deliver(&work, &turned) : BARGE_OK;
    if (status == BARGE_OK && ranks > 1) {
        work.first_ghosts = work.counts + ranks;
        number_ghosts(&work, in);
        merge(&work, &turned, in);
    }
    if (ranks > 1) barge_csr_drop_edges(&turned);
    barge_csr_drop_edges(&work.rows);
    if (status == BARGE_OK) status = barge_halo_create(context, work.counts, in->ghost_slots, &in->halo);
    barge_free(work.counts);
    return status;
}
