/* The steps by which one layout becomes another, for this module's own use. */
#ifndef BARGE_LAYOUT_CONVERSIONS_H
#define BARGE_LAYOUT_CONVERSIONS_H

#include "layout.h"

/* Local. Frees everything. */
void barge_csr_release(graph_csr *csr);

#define SCOPED_CSR __attribute__((cleanup(barge_csr_release)))

/* Collective. Fills `csr->index`, or leaves it empty on failure. */
barge_status barge_csr_index_ghosts(const barge_graph *graph, graph_csr *csr);
void barge_ghost_index_release(ghost_index *index);

/* Collective, for a complete `graph->out`. These fill a CSR, which the caller releases even if they fail. `in` is null
 * for an undirected graph. */
barge_status barge_graph_transpose(const barge_graph *graph, uint32_t first_ghost, graph_csr *in);
barge_status barge_graph_merge_sides(const barge_graph *graph, const graph_csr *in, graph_csr *merged);

/* Local, for a graph whose CSR has its targets. */
bool barge_graph_shows_cycle(const barge_graph *graph);

/* Local. Gives `tiles` the CSR's edges, still uncut: the same arrays, or `copies`. */
void barge_tiles_take_edges(const barge_graph *graph, bool copies, graph_tiles *tiles);

/* Local. Cuts those edges into tiles, in place, unless this rank has a failure to report. */
void barge_tiles_cut(const barge_graph *graph, const uint64_t *edges_into_span, graph_tiles *tiles);
void barge_tiles_release(graph_tiles *tiles);

/* Local. Which ghosts to keep, a byte each, for the caller to free; or null for all of them, and on failure. */
uint8_t *barge_mirrors_choose(const barge_graph *graph);

/* Collective, for tiles that are not cut yet. If mirrors are worth it, sets `has_mirrors`, renumbers the targets to
 * match, and gives their `*edges_into_span`, which the caller frees. */
barge_status barge_mirrors_plan(const barge_graph *graph, graph_tiles *tiles, uint64_t **edges_into_span);

/* Collective. Sends the tiles of delegated ghosts to their owners. */
barge_status barge_mirrors_send_tiles(const barge_graph *graph, graph_tiles *tiles);

/* Local. Frees all but the `received` tiles. */
void barge_mirrors_release_plan(graph_mirrors *mirrors);

void barge_gpu_layouts_release(barge_graph *graph);
void barge_degrees_release(graph_degrees *degrees);
void barge_reversed_destroy(barge_graph *reversed);

static inline uint64_t tile_target_count(const barge_graph *graph, const graph_tiles *tiles) {
    return tiles->has_mirrors ? tiles->mirrors.first_targets[barge_ranks(graph->context)] : target_count(graph);
}

/* Records a failure if so many targets cannot be numbered in 32 bits. */
static inline void check_target_count(barge_context *context, uint64_t targets) {
    if (targets > UINT32_MAX)
        barge_fail(context, BARGE_ERROR_LIMIT, "rank %d has too many neighbours; use more ranks", barge_rank(context));
}

#endif
