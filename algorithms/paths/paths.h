/* Shortest paths: barge_bfs and barge_sssp. To other algorithms it offers the searches under them, which start from the
 * vertex whose id is the parameter. In a build with CUDA they have kernels too. */
#ifndef BARGE_ALGORITHMS_PATHS_H
#define BARGE_ALGORITHMS_PATHS_H

#include <barge/algorithms.h>

BARGE_INTERNAL barge_status barge_search_depths(barge_graph *graph, const barge_search_options *options,
                                                uint32_t *depths, barge_search_report *report);
BARGE_INTERNAL barge_status barge_search_distances(barge_graph *graph, const barge_search_options *options,
                                                   double *distances, barge_search_report *report);

#endif
