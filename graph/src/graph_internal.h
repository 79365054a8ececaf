#ifndef BARGE_GRAPH_INTERNAL_H
#define BARGE_GRAPH_INTERNAL_H

#include <barge/halo.h>
#include <barge/sweep.h>

enum { BLOCK_WIDTH = 1 << 16, MOST_WAVES = 4 };

/* An edge's target is a slot of this rank or a ghost, which stands for a vertex of another. Ghosts are numbered from
 * `first_ghost`, by owner and then in the owner's slot order. */
struct barge_graph {
    barge_context *context;
    barge_graph_summary summary;
    uint64_t *first_ids; /* per rank: it owns the ids from its own first up to the next rank's */

    bool has_locality; /* many edges join ids that are close to each other */
    uint32_t slots;
    uint64_t *ids;
    uint32_t *out_degrees;
    uint32_t first_ghost, ghosts;
    barge_halo *halo;

    uint64_t arcs, cut_arcs;
    uint64_t fan_in_bound;
    barge_tile_edge *edges;
    double *weights;
    barge_tile *tiles;
    barge_block *blocks; /* those of slots, then those of ghosts */
    size_t slot_blocks, ghost_blocks;
    size_t waves, wave_starts[MOST_WAVES + 1]; /* among the blocks of slots */
};

/* The last rank whose first id is at most `id`. Ranks that own nothing share their first id with the next. */
static inline uint32_t owner_of_id(const uint64_t *first_ids, uint32_t ranks, uint64_t id) {
    uint32_t owner = 0;
    for (uint32_t left = ranks; left > 1; left -= left / 2) owner += first_ids[owner + left / 2] <= id ? left / 2 : 0;
    return owner;
}

#endif
