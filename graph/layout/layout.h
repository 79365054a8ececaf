/* The layouts of a graph's edges, each made from another on first use: CSR of the out-edges, of the in-edges and of
 * the neighbourhoods, tiles for sweeps on the CPU, and bins for those on a GPU. Also the traffic between ghosts and
 * their owners. barge_graph_prepare and barge_graph_adjacency are the usual ways in. */
#ifndef BARGE_GRAPH_LAYOUT_H
#define BARGE_GRAPH_LAYOUT_H

#include "base/base.h"
#include "gpu_layout.h"
#include "span_tally.h"

#include <barge/detail/check.h>

/* Local. Makes `graph->out` CSR_COMPLETE, or records a failure and returns false. */
BARGE_INTERNAL bool barge_graph_require_csr(barge_graph *graph);

/* Local. Frees all of a CSR but its ghosts. */
BARGE_INTERNAL void barge_csr_drop_edges(graph_csr *csr);

/* Collective. Gives the graph BARGE_TILES. They take the place of its CSR edges, unless it `keeps_csr`. */
BARGE_INTERNAL barge_status barge_graph_tile(barge_graph *graph, bool keeps_csr);

/* Collective, for a graph whose CSR is new. Sets the summary's facts about the edges. */
BARGE_INTERNAL barge_status barge_graph_take_stock(barge_graph *graph);

/* Collective, unless they are there. Tiles whose blocks suit values of this size, which the graph owns and keeps. For
 * up to 8 bytes they are `graph->tiles`; others have no Gauss-Seidel blocks, and another order of weights. */
BARGE_INTERNAL barge_status barge_graph_tiles_for(barge_graph *graph, size_t value_size, const graph_tiles **tiles);

/* Collective, unless it is there. The graph with every edge turned round, over the same slots, which `graph` owns and
 * keeps. It is for sweeps and adjacencies; ask the original about ids and labels. An undirected graph is its own twin.
 * Errors: MEMORY, and LIMIT if a vertex has 2^32 in-edges. */
BARGE_INTERNAL barge_status barge_graph_reversed(barge_graph *graph, barge_graph **reversed);

/* Run i of an array starts at `from[i]`, and is to lie from `to[i]` up to `to[i + 1]`, which is no later. */
typedef struct gapped_runs {
    const uint64_t *from, *to;
    uint32_t count;
} gapped_runs;

/* Local. Moves the runs of `items`, unless that is null, or records a failure. */
BARGE_INTERNAL void barge_close_gaps(barge_context *context, void *items, size_t size, const gapped_runs *runs);

/* Local. Frees all that a graph holds about its edges. */
BARGE_INTERNAL void barge_layouts_release(barge_graph *graph);

/* Local. Null if this rank's part of the graph keeps all its invariants, and otherwise a static text on the first that
 * it breaks. Cost: a few passes over each layout, on one thread. */
BARGE_INTERNAL const char *barge_graph_find_flaw(const barge_graph *graph);

/* Local. Ends the process if there is a flaw. */
BARGE_INTERNAL void barge_graph_assert_sound(const barge_graph *graph);

/* Call it after every change to a graph. Only the sanitizer builds check. */
static inline void check_graph(const barge_graph *graph) {
    if (BARGE_CHECKED) barge_graph_assert_sound(graph);
}

/* Collective. barge_ghosts_fetch: without an adjacency; into an array for the ghosts alone; and from a value for each
 * arrival of the halo. */
BARGE_INTERNAL barge_status barge_csr_fetch(const barge_graph *graph, const graph_csr *csr, void *values, size_t size);
BARGE_INTERNAL barge_status barge_csr_fetch_apart(const barge_graph *graph, const graph_csr *csr, const void *values,
                                                  size_t size, void *of_ghosts);
BARGE_INTERNAL barge_status barge_csr_send_back(const barge_graph *graph, const graph_csr *csr, const void *picked,
                                                size_t size, void *of_ghosts);

/* Local. The target number of the vertex at `address`, or BARGE_NOWHERE if it has none here. Cost: constant, or a
 * bisection if few of that rank's vertices are ghosts. */
BARGE_INTERNAL uint32_t barge_target_at(const barge_adjacency *adjacency, barge_address address);

/* Local. Sets `picked[i]` to `values[slots[i]]`, on all threads. */
BARGE_INTERNAL void barge_pick(const barge_context *context, const void *values, size_t size, const uint32_t *slots,
                               size_t count, void *picked);

/* Collective, for tiles with mirrors. `weights` are in the order of `tiles->own`; `*received` gets those of
 * `tiles->mirrors.received`, for the caller to free. */
BARGE_INTERNAL barge_status barge_mirrors_send_weights(const barge_graph *graph, const graph_tiles *tiles,
                                                       const double *weights, double **received);

#endif
