/* A tile's edges are in order of source, so each addition would wait for the one before. Walking several parts of a
 * run side by side keeps the processor busy. */
#include "against.h"

#include <barge/detail/tiles.h>

enum { STRANDS = 4 };

typedef struct against_work {
    const double *values, *weights;
    double factor;
    double *sums;
} against_work;

BARGE_FN void add_edges(barge_edge_run run, const against_work *work, bool is_weighted) {
    const double *restrict values = work->values + run.first_target;
    double *restrict sums = work->sums + run.first_source;
    const double *weights = is_weighted ? work->weights + run.first_edge : NULL;
    const double factor = work->factor;
    const size_t length = run.count / STRANDS;
    for (size_t first = 0; first < length; first++) {
        for (size_t strand = 0; strand < STRANDS; strand++) {
            const size_t i = first + strand * length;
            const double value = values[run.edges[i].target];
            sums[run.edges[i].source] += is_weighted ? value * (factor * weights[i]) : value;
        }
    }
    for (size_t i = STRANDS * length; i < run.count; i++)
        sums[run.edges[i].source] += values[run.edges[i].target] * (is_weighted ? factor * weights[i] : 1);
}

static void add_run(barge_edge_run run, void *user) {
    const against_work *work = user;
    if (work->weights)
        add_edges(run, work, true);
    else
        add_edges(run, work, false);
}

void barge_sweep_against(const barge_graph *graph, const double *values, double factor, double *sums) {
    against_work work = {
        .values = values, .weights = barge_graph_weights(graph, BARGE_TILES), .factor = factor, .sums = sums};
    barge_graph_visit_edges(graph, BARGE_TILES, add_run, &work);
}
