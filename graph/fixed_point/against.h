/* A backward sweep over the forward tiles, for one rank's CPU. It is slower than a sweep of the reversed graph, but
 * building that takes as long as dozens of sweeps, and as much memory as the graph. */
#ifndef BARGE_FIXED_POINT_AGAINST_H
#define BARGE_FIXED_POINT_AGAINST_H

#include <barge/graph.h>

/* Local, for a graph with BARGE_TILES. Adds to each source's sum the values of its targets, times any weights,
 * each of which counts `factor` times. It may record MEMORY. */
void barge_sweep_against(const barge_graph *graph, const double *values, double factor, double *sums);

#endif
