/* Going between ids and slots, and from a vertex to its neighbours. The tables for this are built on first use and kept
 * by the graph, so a program that never asks does not pay for them. */
#ifndef BARGE_VERTICES_H
#define BARGE_VERTICES_H

#include <barge/graph.h>
#include <barge/mailbox.h>

/* Collective. Finds where each of `ids` lives; every rank may ask for any. barge_graph_ids goes the other way.
 * Errors: ARGUMENT, naming an id that is not in the graph; MEMORY. Cost: two alltoallv of the ids; the first lookup
 * builds an index of 8 to 16 bytes a vertex. */
BARGE_API barge_status barge_graph_locate(barge_graph *graph, const uint64_t *ids, size_t count,
                                          barge_address *addresses);

/* Collective. Results by original id: `values` has `size` bytes for each of this rank's slots, and `found` gets those
 * of each of `ids`, from whichever rank owns it. Errors and cost as above. */
BARGE_API barge_status barge_graph_lookup(barge_graph *graph, const void *values, size_t size, const uint64_t *ids,
                                          size_t count, void *found);

/* The out-edges of slot s are numbered from starts[s] up to starts[s + 1]. The fields after the first two are
 * private. */
typedef struct barge_adjacency {
    const uint64_t *starts;
    size_t target_count; /* see barge_edge_target_number */
    const uint32_t *targets;
    const double *weights;
    const uint64_t *ids;
    const struct barge_neighbor *ghosts;
    uint32_t first_ghost, rank;
    const barge_graph *graph;
    const struct graph_rows *rows;
} barge_adjacency;

typedef struct barge_neighbor {
    uint64_t id;
    barge_address address;
} barge_neighbor;

/* Collective. The graph owns the arrays. Errors: ARGUMENT, MEMORY. Cost: the first call is linear, and adds 4 bytes an
 * arc (12 with weights), 8 a vertex and 16 per neighbour on another rank; later ones cost a reduction. */
BARGE_API barge_status barge_graph_adjacency(barge_graph *graph, barge_adjacency *adjacency);

/* Collective. `values` has `size` bytes for each of the `target_count` target numbers, and is filled for this rank's
 * slots; this fills it for the neighbours on other ranks. Errors: ARGUMENT, MEMORY. Cost: a halo exchange. */
BARGE_API barge_status barge_ghosts_fetch(const barge_adjacency *adjacency, void *values, size_t size);

/* The vertex with a target number; see barge_edge_target_number. */
static inline barge_neighbor barge_target_neighbor(const barge_adjacency *adjacency, uint32_t target) {
    if (target >= adjacency->first_ghost) return adjacency->ghosts[target - adjacency->first_ghost];
    const barge_neighbor own = {adjacency->ids[target], {adjacency->rank, target}};
    return own;
}

static inline barge_neighbor barge_edge_target(const barge_adjacency *adjacency, uint64_t edge) {
    return barge_target_neighbor(adjacency, adjacency->targets[edge]);
}

/* A number below `target_count` that tells targets apart on this rank; for its own vertices it is their slot. */
static inline uint32_t barge_edge_target_number(const barge_adjacency *adjacency, uint64_t edge) {
    return adjacency->targets[edge];
}

/* 1 in a graph without weights. */
static inline double barge_edge_weight(const barge_adjacency *adjacency, uint64_t edge) {
    return adjacency->weights ? adjacency->weights[edge] : 1;
}

#endif
