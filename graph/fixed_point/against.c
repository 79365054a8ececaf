/* A tile's edges are in order of source, so each addition would wait for the one before. Walking several parts of a
 * run side by side keeps the processor busy. */
#include "against.h"

#include <barge/detail/tiles.h>

#include <string.h>

enum { STRANDS = 8, EDGES_AHEAD = 64 };

typedef struct against_work {
    const double *values, *weights;
    double factor;
    double *sums;
} against_work;

BARGE_FN void add_edge(const barge_tile_edge *edges, size_t i, const double *weights, double factor,
                       const double *restrict values, double *restrict sums) {
    uint32_t edge; /* one load for both offsets, since loads are the limit */
    memcpy(&edge, edges + i, sizeof edge);
    const double value = values[edge >> 16];
    sums[edge & UINT16_MAX] += weights ? value * (factor * weights[i]) : value;
}

BARGE_FN void add_edges(barge_edge_run run, const against_work *work, const double *weights) {
    const double *values = work->values + run.first_target;
    double *sums = work->sums + run.first_source;
    const double factor = work->factor;
    const size_t length = run.count / STRANDS;
    for (size_t first = 0; first < length; first++) {
        __builtin_prefetch(run.edges + first % STRANDS * length + first + EDGES_AHEAD);
#pragma GCC unroll 8
        for (size_t strand = 0; strand < STRANDS; strand++)
            add_edge(run.edges, first + strand * length, weights, factor, values, sums);
    }
    for (size_t i = STRANDS * length; i < run.count; i++) add_edge(run.edges, i, weights, factor, values, sums);
}

static void add_run(barge_edge_run run, void *user) {
    const against_work *work = user;
    if (work->weights)
        add_edges(run, work, work->weights + run.first_edge);
    else
        add_edges(run, work, NULL);
}

void barge_sweep_against(const barge_graph *graph, const double *values, double factor, double *sums) {
    against_work work = {
        .values = values, .weights = barge_graph_weights(graph, BARGE_TILES), .factor = factor, .sums = sums};
    barge_graph_visit_edges(graph, BARGE_TILES, add_run, &work);
}
