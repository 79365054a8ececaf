/* Gives a graph the layouts of its edges that are asked for, and keeps the summary's facts about them. */
#include "conversions.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

void barge_layouts_release(barge_graph *graph) {
    barge_csr_release(&graph->out);
    barge_csr_release(&graph->in);
    barge_csr_release(&graph->neighborhoods);
    barge_tiles_release(&graph->tiles);
    for (size_t i = 0; i < WIDE_TILINGS; i++) barge_tiles_release(&graph->wide_tiles[i]);
    barge_gpu_layouts_release(graph);
    barge_degrees_release(&graph->degrees);
    barge_reversed_destroy(graph->reversed);
    barge_free(graph->out_degrees);
    barge_free(graph->edges_into_span);
}

static barge_status note_imbalance(barge_graph *graph, uint64_t own_arcs) {
    uint64_t most = own_arcs;
    BARGE_TRY(barge_reduce(graph->context, &most, 1, BARGE_UINT64, BARGE_MAX));
    const double all = (double)graph->summary.arcs;
    graph->summary.imbalance = all > 0 ? (double)most * barge_ranks(graph->context) / all : 1;
    return BARGE_OK;
}

barge_status barge_graph_take_stock(barge_graph *graph) {
    enum { VERTICES, ARCS, LOCAL_ARCS, CYCLES, CUT, FAN_IN, SUMS };
    uint64_t sums[SUMS] = {
        [VERTICES] = graph->slots, [ARCS] = graph->arcs, [LOCAL_ARCS] = graph->has_locality ? graph->arcs : 0};
    if (!barge_failed(graph->context)) {
        sums[CYCLES] = barge_graph_shows_cycle(graph);
        for (size_t span = 0; span < spans_up_to(target_count(graph)); span++) {
            sums[FAN_IN] = barge_max(sums[FAN_IN], graph->edges_into_span[span]);
            if (span >= span_count(graph)) sums[CUT] += graph->edges_into_span[span];
        }
    }
    BARGE_TRY(barge_reduce(graph->context, sums, SUMS, BARGE_UINT64, BARGE_SUM));
    graph->summary.vertices = sums[VERTICES];
    graph->summary.arcs = sums[ARCS];
    graph->summary.has_locality = 2 * sums[LOCAL_ARCS] > sums[ARCS];
    graph->summary.seems_acyclic = sums[CYCLES] == 0;
    graph->summary.cut_arcs = sums[CUT];
    graph->fan_in_bound = sums[FAN_IN];
    BARGE_TRY(note_imbalance(graph, graph->arcs));
    check_graph(graph);
    return BARGE_OK;
}

/* Fills `tiles`, which start with their `block_width` and `has_gauss_seidel`, and which the caller releases on failure.
 * This rank may still have a failure to report. */
static barge_status make_tiles(barge_graph *graph, bool keeps_csr, graph_tiles *tiles) {
    barge_context *context = graph->context;
    const bool may_mirror = barge_ranks(context) > 1;
    if (may_mirror || graph->out.state == CSR_NO_EDGES) barge_graph_require_csr(graph);
    barge_tiles_take_edges(graph, keeps_csr, tiles);
    BARGE_SCOPED uint64_t *renumbered_spans = NULL;
    const barge_status status = may_mirror ? barge_mirrors_plan(graph, tiles, &renumbered_spans) : BARGE_OK;
    if (!keeps_csr) {
        /* The tiles own these now. */
        graph->out.targets = NULL;
        graph->out.weights = NULL;
        barge_csr_drop_edges(&graph->out);
    }
    if (status != BARGE_OK) return status;
    barge_tiles_cut(graph, tiles->has_mirrors ? renumbered_spans : graph->edges_into_span, tiles);
    return tiles->has_mirrors ? barge_mirrors_send_tiles(graph, tiles) : BARGE_OK;
}

/* A partitioner may have asked for them. */
static void forget_adjacencies(barge_graph *graph) {
    barge_ghost_index_release(&graph->out.index);
    barge_csr_release(&graph->in);
    barge_csr_release(&graph->neighborhoods);
    graph->layouts &= ~(unsigned)(BARGE_OUT_ROWS | BARGE_IN_ROWS | BARGE_NEIGHBORHOODS);
}

barge_status barge_graph_tile(barge_graph *graph, bool keeps_csr) {
    BARGE_ASSERT(!graph_has(graph, BARGE_TILES));
    keeps_csr = keeps_csr || graph_has(graph, BARGE_GPU_BINS);
    if (!keeps_csr) forget_adjacencies(graph);
    __attribute__((cleanup(barge_tiles_release)))
    graph_tiles tiles = {.block_width = BLOCK_WIDTH, .has_gauss_seidel = graph->summary.has_locality};
    BARGE_TRY(make_tiles(graph, keeps_csr, &tiles));
    BARGE_TRY(note_imbalance(graph, tiles.swept_arcs));
    graph->tiles = tiles;
    graph->layouts |= BARGE_TILES;
    tiles = (graph_tiles){0};
    /* A reversed graph is made for sweeps, and its CSR was only the way there. */
    if (graph->original && graph->layouts == BARGE_TILES) barge_csr_drop_edges(&graph->out);
    check_graph(graph);
    return BARGE_OK;
}

/* A second set of tiles costs as much memory as the first, and the time of many sweeps. So the first serves while its
 * blocks hold at most twice the bytes that are best, as those of small graphs do. */
static barge_status usual_tiles_serve(const barge_graph *graph, size_t value_size, bool *serve) {
    uint64_t widest = 0;
    for (size_t i = 0; i < graph->tiles.slot_blocks + graph->tiles.ghost_blocks; i++)
        widest = barge_max(widest, graph->tiles.own.blocks[i].width);
    BARGE_TRY(barge_reduce(graph->context, &widest, 1, BARGE_UINT64, BARGE_MAX));
    *serve = widest * value_size <= 2 * (uint64_t)BLOCK_BYTES;
    return BARGE_OK;
}

barge_status barge_graph_tiles_for(barge_graph *graph, size_t value_size, const graph_tiles **tiles) {
    BARGE_ASSERT(value_size > 0);
    const size_t narrow_size = BLOCK_BYTES / BLOCK_WIDTH;
    *tiles = &graph->tiles;
    if (value_size <= narrow_size) return barge_graph_prepare(graph, BARGE_TILES);

    const unsigned halvings = (unsigned)barge_clamp(barge_bit_width((value_size - 1) / narrow_size), 1, WIDE_TILINGS);
    const unsigned tiling = halvings - 1;
    if (!(graph->wide_tilings >> tiling & 1)) {
        bool usual_ones_serve = false;
        if (graph_has(graph, BARGE_TILES)) BARGE_TRY(usual_tiles_serve(graph, value_size, &usual_ones_serve));
        if (usual_ones_serve) return BARGE_OK;

        __attribute__((cleanup(barge_tiles_release))) graph_tiles made = {.block_width = BLOCK_WIDTH >> halvings};
        BARGE_TRY(make_tiles(graph, graph->out.state != CSR_NO_EDGES, &made));
        BARGE_TRY(barge_agree(graph->context, __func__));
        graph->wide_tiles[tiling] = made;
        graph->wide_tilings |= 1U << tiling;
        made = (graph_tiles){0};
        check_graph(graph);
    }
    *tiles = &graph->wide_tiles[tiling];
    return BARGE_OK;
}

barge_status barge_graph_prepare(barge_graph *graph, unsigned layouts) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    BARGE_TRY(barge_agree(graph->context, __func__));
    barge_adjacency adjacency;
    if (layouts & BARGE_OUT_ROWS) BARGE_TRY(barge_graph_adjacency(graph, &adjacency));
    if (layouts & BARGE_IN_ROWS) BARGE_TRY(barge_graph_in_adjacency(graph, &adjacency));
    if (layouts & BARGE_NEIGHBORHOODS) BARGE_TRY(barge_graph_neighborhoods(graph, &adjacency));
    if (layouts & BARGE_TILES && !graph_has(graph, BARGE_TILES))
        BARGE_TRY(barge_graph_tile(graph, !tiles_are_due(graph)));
    const gpu_layout *bins = NULL;
    if (layouts & BARGE_GPU_BINS) BARGE_TRY(barge_gpu_layout(graph, BARGE_MOST_BINNED_BYTES, &bins));
    return BARGE_OK;
}
