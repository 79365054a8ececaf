#ifndef BARGE_GRAPH_INTERNAL_H
#define BARGE_GRAPH_INTERNAL_H

#include <barge/halo.h>
#include <barge/names.h>
#include <barge/sweep.h>
#include <barge/vertices.h>

#include <stdatomic.h>

enum { BLOCK_WIDTH = 1 << 16, MOST_WAVES = 4 };

typedef struct graph_rows {
    uint64_t *starts;
    uint32_t *targets;
    double *weights;
    barge_neighbor *ghosts;
} graph_rows;

/* An edge's target is a slot of this rank or a ghost, which stands for a vertex of another. Ghosts are numbered from
 * `first_ghost`, by owner and then in the owner's slot order. */
struct barge_graph {
    barge_context *context;
    barge_graph_summary summary;
    uint64_t *first_ids; /* per rank: it owns the ids from its own first up to the next rank's */

    bool has_locality; /* many edges join ids that are close to each other */
    uint32_t slots;
    uint64_t *ids;
    barge_text_list names, labels; /* by slot; empty if there are none */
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

    /* Built on first use. */
    _Atomic uint32_t *id_index;
    graph_rows rows;
};

/* barge_graph_locate, except that an unknown id is just BARGE_NOWHERE. */
barge_status barge_graph_locate_any(barge_graph *graph, const uint64_t *ids, size_t count, barge_address *addresses);

void barge_graph_release_rows(barge_graph *graph);

static inline size_t span_count(const barge_graph *graph) { return graph->first_ghost / BARGE_SPAN_SLOTS; }

/* barge_visit for some spans only. */
barge_status barge_visit_spans(barge_sweeper *sweeper, const uint32_t *spans, size_t count, barge_span_fn *visit,
                               void *user, barge_totals *totals);

/* What a span added up when it was last visited or swept. */
const barge_totals *barge_sweeper_span_totals(const barge_sweeper *sweeper, uint32_t span);

/* The last rank whose first id is at most `id`. Ranks that own nothing share their first id with the next. */
static inline uint32_t owner_of_id(const uint64_t *first_ids, uint32_t ranks, uint64_t id) {
    uint32_t owner = 0;
    for (uint32_t left = ranks; left > 1; left -= left / 2) owner += first_ids[owner + left / 2] <= id ? left / 2 : 0;
    return owner;
}

#endif
