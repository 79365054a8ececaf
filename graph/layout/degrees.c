/* In-degrees and sums of weights, from whichever layout holds the edges. Each sum belongs to one thread, so its order
 * does not depend on timing. */
#include "conversions.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

/* In CSR, every thread reads all the edges to find those into its own targets, so more would gain nothing. */
enum { MOST_CSR_READERS = 8 };

enum { CSR_RUN = 1024 }; /* edges, which stay in the first cache */

/* Per target: what this rank's edges bring it. */
typedef struct in_sums {
    uint64_t *counts;
    double *weights; /* null in a graph without weights */
} in_sums;

void barge_degrees_release(graph_degrees *degrees) {
    barge_free(degrees->in);
    barge_free(degrees->in_weights);
    barge_free(degrees->out_weights);
    *degrees = (graph_degrees){0};
}

static void add_block(const graph_tiles *tiles, const barge_block *block, in_sums sums) {
    for (size_t i = 0; i < block->tile_count; i++) {
        const barge_tile tile = block->tiles[i];
        for (uint64_t edge = tile.first_edge; edge < tile.first_edge + tile.edge_count; edge++) {
            const uint32_t target = csr_target(tiles, block->first_slot + block->edges[edge].target);
            sums.counts[target]++;
            if (sums.weights) sums.weights[target] += tiles->own.weights[edge];
        }
    }
}

/* Adds the blocks from `first` below `end`, of which only each `group` in a row share targets. */
static void add_blocks(const barge_graph *graph, size_t first, size_t end, size_t group, in_sums sums) {
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(graph->context, graph->arcs))
    for (size_t block = first; block < end; block += group)
        for (size_t i = 0; i < group; i++) add_block(&graph->tiles, &graph->tiles.own.blocks[block + i], sums);
}

static void add_tiles(const barge_graph *graph, in_sums sums) {
    const graph_tiles *tiles = &graph->tiles;
    const size_t first_delegated = tiles->slot_blocks + tiles->ghost_blocks;
    add_blocks(graph, 0, first_delegated, 1, sums);
    add_blocks(graph, first_delegated, tiles->first_gauss_seidel_part, 1, sums);
    add_blocks(graph, tiles->first_gauss_seidel_part, tiles->own.block_count, GAUSS_SEIDEL_PARTS, sums);
}

/* The edges into the `own` targets are picked out first, since no branch could predict which they are. */
static void add_csr_run(const barge_graph *graph, uint64_t first, barge_range own, in_sums sums) {
    const uint32_t *targets = graph->out.targets + first;
    const size_t edges = barge_min(graph->arcs - first, CSR_RUN);
    uint16_t picked[CSR_RUN];
    size_t count = 0;
    for (size_t edge = 0; edge < edges; edge++) {
        picked[count] = (uint16_t)edge;
        count += targets[edge] - own.first < own.end - own.first;
    }
    for (size_t i = 0; i < count; i++) sums.counts[targets[picked[i]]]++;
    for (size_t i = 0; sums.weights && i < count; i++)
        sums.weights[targets[picked[i]]] += graph->out.weights[first + picked[i]];
}

static void add_csr(const barge_graph *graph, in_sums sums) {
    const int threads = barge_team(graph->context, graph->arcs);
    const uint64_t readers = barge_min((uint64_t)threads, MOST_CSR_READERS);
#pragma omp parallel for schedule(static) num_threads(threads)
    for (uint64_t reader = 0; reader < readers; reader++) {
        const barge_range own = barge_range_even(target_count(graph), reader, readers);
        for (uint64_t first = 0; first < graph->arcs; first += CSR_RUN) add_csr_run(graph, first, own, sums);
    }
}

/* Adds what other ranks found for their ghosts to the slots that those stand for. */
static barge_status add_ghosts(const barge_graph *graph, in_sums sums) {
    barge_halo *halo = graph->out.halo;
    const barge_halo_arrivals arrivals = barge_halo_incoming(halo);
    const uint64_t count = arrivals.starts[barge_ranks(graph->context)];
    BARGE_SCOPED uint64_t *counts = barge_allocate(graph->context, count, sizeof *counts);
    BARGE_SCOPED double *weights = barge_allocate(graph->context, sums.weights ? count : 0, sizeof *weights);
    BARGE_TRY(barge_agree(graph->context, "barge_graph_degrees"));
    barge_halo_begin(halo, sums.counts + graph->first_ghost, counts, sizeof *counts);
    BARGE_TRY(barge_halo_end(halo));
    for (uint64_t i = 0; i < count; i++) sums.counts[arrivals.slots[i]] += counts[i];
    if (!sums.weights) return BARGE_OK;
    barge_halo_begin(halo, sums.weights + graph->first_ghost, weights, sizeof *weights);
    BARGE_TRY(barge_halo_end(halo));
    for (uint64_t i = 0; i < count; i++) sums.weights[arrivals.slots[i]] += weights[i];
    return BARGE_OK;
}

typedef struct out_sums {
    const double *weights;
    double *sums;
} out_sums;

static void add_run(barge_edge_run run, void *user) {
    const out_sums *work = user;
    for (uint32_t i = 0; i < run.count; i++)
        work->sums[run.first_source + run.edges[i].source] += work->weights[run.first_edge + i];
}

static void add_out_weights(barge_graph *graph, double *sums) {
    if (!graph->summary.weighted) {
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
        for (uint32_t slot = 0; slot < graph->slots; slot++) sums[slot] = graph->out_degrees[slot];
        return;
    }
    const unsigned layout = graph_has(graph, BARGE_TILES) ? BARGE_TILES : BARGE_OUT_ROWS;
    if (layout == BARGE_OUT_ROWS && !barge_graph_require_csr(graph)) return;
    out_sums work = {.weights = barge_graph_weights(graph, layout), .sums = sums};
    barge_graph_visit_edges(graph, layout, add_run, &work);
}

static barge_status find_degrees(barge_graph *graph, graph_degrees *found) {
    barge_context *context = graph->context;
    const bool is_symmetric = graph->summary.undirected;
    const uint64_t targets = is_symmetric ? graph->slots : target_count(graph);
    found->in = barge_allocate_zeroed(context, targets, sizeof *found->in);
    found->in_weights = barge_allocate_zeroed(context, targets, sizeof *found->in_weights);
    found->out_weights = barge_allocate_zeroed(context, graph->slots, sizeof *found->out_weights);
    barge_touch(context, found->in);
    if (!barge_failed(context)) add_out_weights(graph, found->out_weights);
    BARGE_TRY(barge_agree(context, "barge_graph_degrees"));
    if (is_symmetric) {
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
        for (uint32_t slot = 0; slot < graph->slots; slot++) {
            found->in[slot] = graph->out_degrees[slot];
            found->in_weights[slot] = found->out_weights[slot];
        }
        return BARGE_OK;
    }
    const in_sums sums = {.counts = found->in, .weights = graph->summary.weighted ? found->in_weights : NULL};
    if (graph_has(graph, BARGE_TILES))
        add_tiles(graph, sums);
    else
        add_csr(graph, sums);
    BARGE_TRY(add_ghosts(graph, sums));
    if (graph->summary.weighted) return BARGE_OK;
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, graph->slots))
    for (uint32_t slot = 0; slot < graph->slots; slot++) found->in_weights[slot] = (double)found->in[slot];
    return BARGE_OK;
}

barge_status barge_graph_degrees(barge_graph *graph, barge_degrees *degrees) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!degrees) {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `degrees` is null", __func__);
        return barge_agree(graph->context, __func__);
    }
    *degrees = (barge_degrees){0};
    BARGE_TRY(barge_agree(graph->context, __func__));
    if (!graph->has_degrees) {
        const barge_status status = find_degrees(graph, &graph->degrees);
        if (status != BARGE_OK) {
            barge_degrees_release(&graph->degrees);
            return status;
        }
        graph->has_degrees = true;
    }
    *degrees = (barge_degrees){.out = graph->out_degrees,
                               .in = graph->degrees.in,
                               .out_weights = graph->degrees.out_weights,
                               .in_weights = graph->degrees.in_weights};
    return BARGE_OK;
}
