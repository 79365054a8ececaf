/* Turns the tiles back into rows, for programs that follow the edges of single vertices. */
#include "graph_internal.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/numbers.h>

enum { PART_EDGES = 1 << 17 }; /* few enough for their rows to stay in cache */

/* The first slot whose row starts at or after `edge`. */
static uint32_t first_row_from(const barge_graph *graph, uint64_t edge) {
    uint32_t slot;
    BARGE_BISECT(slot, 0, graph->slots, graph->rows.starts[slot] < edge);
    return slot;
}

static void copy_tile(const barge_graph *graph, const barge_block *block, const barge_tile *tile, uint32_t first,
                      uint32_t end, uint64_t *cursors) {
    const barge_tile_edge *edges = graph->edges + tile->first_edge;
    uint32_t i;
    BARGE_BISECT(i, 0, tile->edge_count, tile->first_source + edges[i].source < first);
    for (; i < tile->edge_count && tile->first_source + edges[i].source < end; i++) {
        const uint64_t place = cursors[tile->first_source + edges[i].source]++;
        graph->rows.targets[place] = block->first_slot + edges[i].target;
        if (graph->weights) graph->rows.weights[place] = graph->weights[tile->first_edge + i];
    }
}

static void fill_rows(const barge_graph *graph, uint32_t first, uint32_t end, uint64_t *cursors) {
    memcpy(cursors + first, graph->rows.starts + first, (end - first) * sizeof *cursors);
    const barge_block *const last_block = graph->blocks + graph->slot_blocks + graph->ghost_blocks;
    for (const barge_block *block = graph->blocks; first < end && block < last_block; block++) {
        /* Of the tiles that start before `first`, only the last can reach it. */
        size_t i;
        BARGE_BISECT(i, 0, block->tile_count, block->tiles[i].first_source < first);
        for (i -= i > 0; i < block->tile_count && block->tiles[i].first_source < end; i++)
            copy_tile(graph, block, &block->tiles[i], first, end, cursors);
    }
}

static void build_rows(barge_graph *graph) {
    barge_context *context = graph->context;
    uint64_t *starts = graph->rows.starts = barge_allocate(context, (size_t)graph->slots + 1, sizeof *starts);
    uint64_t *cursors = barge_allocate(context, graph->slots, sizeof *cursors);
    graph->rows.targets = barge_allocate(context, graph->arcs, sizeof(uint32_t));
    if (graph->weights) graph->rows.weights = barge_allocate(context, graph->arcs, sizeof(double));
    if (!barge_failed(context)) {
        starts[0] = 0;
        for (uint32_t slot = 0; slot < graph->slots; slot++) starts[slot + 1] = starts[slot] + graph->out_degrees[slot];
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, graph->arcs))
        for (uint64_t edge = 0; edge < graph->arcs; edge += PART_EDGES)
            fill_rows(graph, first_row_from(graph, edge), first_row_from(graph, edge + PART_EDGES), cursors);
    }
    barge_free(cursors);
}

/* The halo, run backwards: each owner says who its arrivals are for. */
static barge_status describe_ghosts(barge_graph *graph) {
    barge_context *context = graph->context;
    const int ranks = barge_ranks(context);
    const barge_halo_arrivals arrivals = barge_halo_incoming(graph->halo);
    barge_neighbor *own = barge_allocate(context, arrivals.starts[ranks], sizeof *own);
    uint64_t *counts = barge_allocate(context, (size_t)ranks, sizeof *counts);
    for (int rank = 0; counts && rank < ranks; rank++) counts[rank] = arrivals.starts[rank + 1] - arrivals.starts[rank];
    for (uint64_t i = 0; own && i < arrivals.starts[ranks]; i++)
        own[i] = (barge_neighbor){graph->ids[arrivals.slots[i]], {(uint32_t)barge_rank(context), arrivals.slots[i]}};
    void *ghosts = NULL;
    const barge_status status = barge_alltoallv(context, own, counts, sizeof *own, &ghosts, NULL);
    graph->rows.ghosts = ghosts;
    barge_free(own);
    barge_free(counts);
    return status;
}

void barge_graph_release_rows(barge_graph *graph) {
    barge_free(graph->rows.starts);
    barge_free(graph->rows.targets);
    barge_free(graph->rows.weights);
    barge_free(graph->rows.ghosts);
    graph->rows = (graph_rows){0};
}

barge_status barge_graph_adjacency(barge_graph *graph, barge_adjacency *adjacency) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!adjacency) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `adjacency` is null", __func__);
    barge_status status = barge_agree(graph->context, __func__);
    if (status == BARGE_OK && !graph->rows.starts) {
        build_rows(graph);
        status = describe_ghosts(graph);
        if (status != BARGE_OK) barge_graph_release_rows(graph);
    }
    if (adjacency)
        *adjacency = (barge_adjacency){graph->rows.starts,
                                       graph->rows.targets,
                                       graph->rows.weights,
                                       graph->ids,
                                       graph->rows.ghosts,
                                       graph->first_ghost,
                                       (uint32_t)barge_rank(graph->context)};
    return status;
}
