/** \file
 * The LDBC Graphalytics algorithms besides PageRank.
 *
 * All are collective, and fill the caller's array with a value per slot. `report` may be null. Errors: ARGUMENT,
 * MEMORY. Each first gives the graph the layouts that it names, unless the graph was built with them. */
#ifndef BARGE_ALGORITHMS_H
#define BARGE_ALGORITHMS_H

#include <barge/search.h>

enum {
    BARGE_BFS_LAYOUTS = BARGE_OUT_ROWS | BARGE_IN_ROWS,
    BARGE_SSSP_LAYOUTS = BARGE_OUT_ROWS,
    BARGE_WCC_LAYOUTS = BARGE_OUT_ROWS | BARGE_IN_ROWS,
    BARGE_CDLP_LAYOUTS = BARGE_NEIGHBORHOODS,
    BARGE_LCC_LAYOUTS = BARGE_NEIGHBORHOODS
};

#define BARGE_UNREACHED UINT32_MAX

/** The same on all ranks. */
typedef struct barge_path_options {
    uint64_t root;                /**< an id; it is an error if the graph lacks it */
    barge_checkpoint *checkpoint; /**< may be null */
} barge_path_options;

/** The fewest out-edges that lead from the root, or BARGE_UNREACHED. Cost: linear, and a step per level. */
BARGE_API barge_status barge_bfs(barge_graph *graph, const barge_path_options *options, uint32_t *depths,
                                 barge_search_report *report);

/** The least sum of weights along out-edges from the root, or infinity. It is an error if there are no weights, if one
 * is negative or not finite, or if a distance is too large for a double. Cost: about linear. */
BARGE_API barge_status barge_sssp(barge_graph *graph, const barge_path_options *options, double *distances,
                                  barge_search_report *report);

/** The smallest id that is connected to the vertex, whatever the edges' directions. Cost: about linear. */
BARGE_API barge_status barge_wcc(barge_graph *graph, uint64_t *components);

/** Labels start as ids. In each of `steps` steps, every vertex takes the commonest label of its in- and out-neighbours,
 * and the smallest on a tie. One that is both counts twice; repeated edges do not. Cost: linear for each step. */
BARGE_API barge_status barge_cdlp(barge_graph *graph, uint64_t steps, uint64_t *labels);

/** With k distinct in- and out-neighbours, the directed edges among them over k(k - 1), or 0 if k is below 2. Loops and
 * repeats are ignored. Cost: at most edges^1.5, and 5 more bytes for each neighbour. */
BARGE_API barge_status barge_lcc(barge_graph *graph, double *coefficients);

#endif
