/* The layouts of a graph's edges, each made from another on first use: CSR of the out-edges, of the in-edges and of
 * the neighbourhoods, tiles for sweeps on the CPU, and bins for those on a GPU. Also the traffic between ghosts and
 * their owners. barge_graph_prepare and barge_graph_adjacency are the usual ways in. */
#ifndef BARGE_GRAPH_LAYOUT_H
#define BARGE_GRAPH_LAYOUT_H

#include "base/base.h"
#include "gpu_layout.h"
#include "span_tally.h"

/* Local. Makes `graph->out` CSR_COMPLETE, or records a failure and returns false. */
bool barge_graph_require_csr(barge_graph *graph);

/* Collective. Gives the graph BARGE_TILES. They take the place of its CSR edges, unless it `keeps_csr`. */
barge_status barge_graph_tile(barge_graph *graph, bool keeps_csr);

/* Collective, for a graph whose CSR is new. Sets the summary's facts about the edges. */
barge_status barge_graph_take_stock(barge_graph *graph);

/* Local. */
void barge_layouts_release(barge_graph *graph);

/* Collective. barge_ghosts_fetch: without an adjacency; into an array for the ghosts alone; and from a value for each
 * arrival of the halo. */
barge_status barge_csr_fetch(const barge_graph *graph, const graph_csr *csr, void *values, size_t size);
barge_status barge_csr_fetch_apart(const barge_graph *graph, const graph_csr *csr, const void *values, size_t size,
                                   void *of_ghosts);
barge_status barge_csr_send_back(const barge_graph *graph, const graph_csr *csr, const void *picked, size_t size,
                                 void *of_ghosts);

/* Local. Sets `picked[i]` to `values[slots[i]]`, on all threads. */
void barge_pick(const barge_context *context, const void *values, size_t size, const uint32_t *slots, size_t count,
                void *picked);

/* Collective, for tiles with mirrors. `weights` are in the order of `tiles->own`; `*received` gets those of
 * `tiles->mirrors.received`, for the caller to free. */
barge_status barge_mirrors_send_weights(const barge_graph *graph, const graph_tiles *tiles, const double *weights,
                                        double **received);

#endif
