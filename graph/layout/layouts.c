/* Gives a graph the layouts of its edges that are asked for. */
#include "conversions.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

static void release_set(tile_set *set) {
    barge_free(set->edges);
    barge_free(set->weights);
    barge_free(set->tiles);
    barge_free(set->blocks);
}

void barge_mirrors_release(graph_mirrors *mirrors) {
    void *arrays[] = {mirrors->csr_targets, mirrors->first_targets, mirrors->first_blocks, mirrors->mirrored_slots};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    barge_halo_destroy(mirrors->kept);
    barge_halo_destroy(mirrors->delegated);
    barge_halo_destroy(mirrors->sources);
    release_set(&mirrors->received);
    *mirrors = (graph_mirrors){0};
}

void barge_tiles_release(graph_tiles *tiles) {
    release_set(&tiles->own);
    barge_mirrors_release(&tiles->mirrors);
    *tiles = (graph_tiles){0};
}

void barge_layouts_release(barge_graph *graph) {
    barge_csr_release(&graph->out);
    barge_csr_release(&graph->in);
    barge_csr_release(&graph->neighborhoods);
    barge_tiles_release(&graph->tiles);
    barge_gpu_layouts_release(graph);
    graph->layouts = 0;
}

static void *copy_of(barge_context *context, const char *items, size_t count, size_t size) {
    enum { PIECE = 1 << 20 };
    char *copy = items ? barge_allocate(context, count, size) : NULL;
    const size_t bytes = copy ? count * size : 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, bytes / 8))
    for (size_t first = 0; first < bytes; first += PIECE)
        memcpy(copy + first, items + first, barge_min(PIECE, bytes - first));
    return copy;
}

static barge_status note_imbalance(barge_graph *graph, uint64_t own_arcs) {
    const barge_status status = barge_reduce(graph->context, &own_arcs, 1, BARGE_UINT64, BARGE_MAX);
    const double all = (double)graph->summary.arcs;
    if (status == BARGE_OK)
        graph->summary.imbalance = all > 0 ? (double)own_arcs * barge_ranks(graph->context) / all : 1;
    return status;
}

barge_status barge_graph_take_stock(barge_graph *graph) {
    enum { VERTICES, ARCS, LOCAL_ARCS, CYCLES, CUT, FAN_IN, SUMS };
    uint64_t sums[SUMS] = {graph->slots, graph->arcs, graph->has_locality ? graph->arcs : 0,
                           !barge_failed(graph->context) && barge_graph_shows_cycle(graph)};
    for (size_t span = 0; !barge_failed(graph->context) && span < spans_up_to(target_count(graph)); span++) {
        sums[FAN_IN] = barge_max(sums[FAN_IN], graph->edges_into_span[span]);
        if (span >= span_count(graph)) sums[CUT] += graph->edges_into_span[span];
    }
    const barge_status status = barge_reduce(graph->context, sums, SUMS, BARGE_UINT64, BARGE_SUM);
    graph->summary.vertices = sums[VERTICES];
    graph->summary.arcs = sums[ARCS];
    graph->summary.has_locality = 2 * sums[LOCAL_ARCS] > sums[ARCS];
    graph->summary.seems_acyclic = sums[CYCLES] == 0;
    graph->summary.cut_arcs = sums[CUT];
    graph->fan_in_bound = sums[FAN_IN];
    return status == BARGE_OK ? note_imbalance(graph, graph->arcs) : status;
}

graph_tiles barge_tiles_of_csr(const barge_graph *graph, bool keeps_csr) {
    const graph_csr *rows = &graph->out;
    graph_tiles tiles = {.own = {(barge_tile_edge *)rows->targets, rows->weights, .arcs = graph->arcs},
                         .halo = rows->halo,
                         .swept_arcs = graph->arcs};
    if (!keeps_csr) return tiles;
    tiles.own.edges = copy_of(graph->context, (char *)rows->targets, graph->arcs, sizeof *rows->targets);
    tiles.own.weights = copy_of(graph->context, (char *)rows->weights, graph->arcs, sizeof *rows->weights);
    return tiles;
}

barge_status barge_graph_tile(barge_graph *graph, bool keeps_csr) {
    barge_context *context = graph->context;
    graph_csr *rows = &graph->out;
    graph_tiles tiles = barge_tiles_of_csr(graph, keeps_csr);
    tiles.has_gauss_seidel = graph->summary.has_locality;
    uint64_t *edges_into_span = NULL;
    barge_status status = BARGE_OK;
    if (barge_ranks(context) > 1) {
        barge_graph_require_csr(graph);
        status = barge_mirrors_plan(graph, &tiles, &edges_into_span);
    }
    if (!keeps_csr) {
        rows->targets = NULL;
        rows->weights = NULL;
        barge_csr_drop_edges(rows);
    }
    if (status == BARGE_OK && !barge_failed(context))
        barge_tiles_cut(graph, edges_into_span ? edges_into_span : graph->edges_into_span, &tiles);
    barge_free(edges_into_span);
    if (status == BARGE_OK && tiles.has_mirrors) status = barge_mirrors_send_tiles(graph, &tiles);
    if (status == BARGE_OK) status = note_imbalance(graph, tiles.swept_arcs);
    if (status != BARGE_OK) barge_tiles_release(&tiles);
    if (status == BARGE_OK) graph->layouts |= BARGE_TILES;
    graph->tiles = tiles;
    return status;
}

barge_status barge_graph_prepare(barge_graph *graph, unsigned layouts) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_status status = barge_agree(graph->context, __func__);
    barge_adjacency unused;
    if (status == BARGE_OK && layouts & BARGE_OUT_ROWS) status = barge_graph_adjacency(graph, &unused);
    if (status == BARGE_OK && layouts & BARGE_IN_ROWS) status = barge_graph_in_adjacency(graph, &unused);
    if (status == BARGE_OK && layouts & BARGE_NEIGHBORHOODS) status = barge_graph_neighborhoods(graph, &unused);
    if (status == BARGE_OK && layouts & BARGE_TILES && !graph_has(graph, BARGE_TILES))
        status = barge_graph_tile(graph, true);
    const gpu_layout *bins = NULL;
    if (status == BARGE_OK && layouts & BARGE_GPU_BINS) status = barge_gpu_layout(graph, LEAST_GPU_VALUE, &bins);
    return status;
}
