/** \file
 * The LDBC Graphalytics algorithms besides PageRank; and strong components, core numbers and harmonic centrality.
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
    BARGE_LCC_LAYOUTS = BARGE_NEIGHBORHOODS,
    BARGE_SCC_LAYOUTS = BARGE_OUT_ROWS,
    BARGE_KCORE_LAYOUTS = BARGE_NEIGHBORHOODS,
    BARGE_HARMONIC_LAYOUTS = BARGE_OUT_ROWS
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

/** The smallest id that both reaches the vertex and is reached by it. Cost: about linear, and up to 25 bytes a vertex.
 * On several ranks also a graph of the edges that they cannot settle alone, of which up to 2^26 may come to one rank.
 */
BARGE_API barge_status barge_scc(barge_graph *graph, uint64_t *components);

/** The largest k for which the vertex is in a subgraph where all have k neighbours or more. Direction, loops and
 * repeats are ignored. Cost: linear, and a round of messages each time that a chain of removals crosses ranks. */
BARGE_API barge_status barge_kcore(barge_graph *graph, uint64_t *cores);

/** How harmonic centrality is found. */
typedef enum barge_harmonic_method {
    BARGE_HARMONIC_AUTO =
        0,                  /**< exact if vertices x (arcs + 32 vertices) is at most 2e11, and no registers are given */
    BARGE_HARMONIC_EXACT,   /**< a breadth-first search from every vertex, 512 at once */
    BARGE_HARMONIC_ESTIMATE /**< HyperBall */
} barge_harmonic_method;

/** Zero means the default in every field. The same on all ranks. */
typedef struct barge_harmonic_options {
    barge_harmonic_method method;
    /** For each vertex of an estimate: a power of two from 16 to 65,536; default 256. Four times as many halve the
     * error, and take four times as long. At most 64 are held at once. */
    uint32_t registers;
    barge_checkpoint *checkpoint;
} barge_harmonic_options;

/** The same on all ranks. */
typedef struct barge_harmonic_report {
    uint32_t registers;      /**< 0 if the scores are exact, as are the next two */
    double standard_error;   /**< of a score, as a fraction of it */
    uint64_t register_bytes; /**< on the rank that needs most */
    uint64_t steps;
} barge_harmonic_report;

/** The sum of 1 / distance from every other vertex, counting edges. `options` may be null. An estimate returns MEMORY
 * before it starts if its registers do not fit. Errors: also the checkpoint's. Cost: a pass for every 512 vertices, or
 * for every 64 registers; a pass has a step for each edge of the longest shortest path. It runs on the context's GPU,
 * if that has one. */
BARGE_API barge_status barge_harmonic(barge_graph *graph, const barge_harmonic_options *options, double *scores,
                                      barge_harmonic_report *report);

#endif
