/** \file
 * Going between ids and slots, and from a vertex to its neighbours. The tables for this are built on first use and kept
 * by the graph, so a program that never asks does not pay for them. */
#ifndef BARGE_VERTICES_H
#define BARGE_VERTICES_H

#include <barge/graph.h>
#include <barge/mailbox.h>

/** The rank or slot of a vertex that is not there. */
#define BARGE_NOWHERE UINT32_MAX

/** Collective. Finds where each of `ids` lives; every rank may ask for any. barge_graph_ids goes the other way.
 * Errors: ARGUMENT, naming an id that is not in the graph; MEMORY. Cost: two alltoallv of the ids, or four if owners do
 * not follow from ranges; lookups beyond the first few build an index of 8 to 16 bytes a vertex. */
BARGE_API barge_status barge_graph_locate(barge_graph *graph, const uint64_t *ids, size_t count,
                                          barge_address *addresses);

/** Collective. Results by original id: `values` has `size` bytes for each of this rank's slots, and `found` gets those
 * of each of `ids`, from whichever rank owns it. Errors and cost as above. */
BARGE_API barge_status barge_graph_lookup(barge_graph *graph, const void *values, size_t size, const uint64_t *ids,
                                          size_t count, void *found);

/** Each vertex's edges, counted and weighed. The arrays are indexed by slot, and the graph owns them. */
typedef struct barge_degrees {
    const uint32_t *out;
    const uint64_t *in;
    const double *out_weights; /**< sums of the out-edges' weights; the degrees in a graph without weights */
    const double *in_weights;  /**< the same for the in-edges */
} barge_degrees;

/** Collective. Errors: ARGUMENT, MEMORY. Cost: the first call is linear, and keeps 24 bytes a vertex and 16 a ghost.
 * Later ones cost a reduction. */
BARGE_API barge_status barge_graph_degrees(barge_graph *graph, barge_degrees *degrees);

/** The vertex at the other end of an edge. */
typedef struct barge_neighbor {
    uint64_t id;
    barge_address address;
} barge_neighbor;

/** The bits of barge_adjacency's `directions`. */
enum { BARGE_OUTWARD = 1, BARGE_INWARD = 2 };

/** Edges in compressed sparse row (CSR) form. Those of slot s are numbered from starts[s] up to starts[s + 1]. The
 * vertex at an edge's other end has a target number: its slot if this rank owns it, or else a higher one, as a ghost.
 */
typedef struct barge_adjacency {
    const uint64_t *starts;
    const uint32_t *targets;
    const double *weights;     /**< null if there are none */
    const uint8_t *directions; /**< of neighbourhoods only: which ways there are edges */
    size_t target_count;
    uint32_t first_ghost;
    double lightest, heaviest; /**< of the whole graph's weights; not numbers if any weight is not */
    /* The rest is private. */
    uint32_t rank;
    const uint64_t *ids;
    const barge_neighbor *ghosts;
    const barge_graph *graph;
    const struct graph_csr *csr;
} barge_adjacency;

/** Collective. Each vertex's out-edges. The graph owns the arrays. Errors: ARGUMENT, MEMORY. Cost: the first call is
 * linear, and adds BARGE_OUT_ROWS: 4 bytes an arc (12 with weights), 8 a vertex and 16 a ghost. Later ones cost a
 * reduction. */
BARGE_API barge_status barge_graph_adjacency(barge_graph *graph, barge_adjacency *adjacency);

/** Collective. The same for in-edges, with BARGE_IN_ROWS. Their ghosts are numbered after those of the out-edges, so
 * one array can serve both. In an undirected graph they are the out-edges. */
BARGE_API barge_status barge_graph_in_adjacency(barge_graph *graph, barge_adjacency *adjacency);

/** Collective. The same for each vertex's distinct in- and out-neighbours, with `directions` and without weights, in
 * BARGE_NEIGHBORHOODS: 5 bytes for each. A loop makes a vertex its own neighbour both ways. */
BARGE_API barge_status barge_graph_neighborhoods(barge_graph *graph, barge_adjacency *adjacency);

/** Collective. `values` has `size` bytes for each target number, and is filled for this rank's slots; this fills it for
 * the ghosts. Errors: ARGUMENT, MEMORY. Cost: a halo exchange. */
BARGE_API barge_status barge_ghosts_fetch(const barge_adjacency *adjacency, void *values, size_t size);

/** Collective. The same, but only for the ghosts of slots that have `changed`. Cost: a mailbox flush of those. */
BARGE_API barge_status barge_ghosts_refresh(const barge_adjacency *adjacency, void *values, size_t size,
                                            const bool *changed);

/** Local, constant time. The vertex that has this target number. */
static inline barge_neighbor barge_target_neighbor(const barge_adjacency *adjacency, uint32_t target) {
    if (target >= adjacency->first_ghost) return adjacency->ghosts[target - adjacency->first_ghost];
    const barge_neighbor own = {adjacency->ids[target], {adjacency->rank, target}};
    return own;
}

/** Local, constant time. The vertex that an edge leads to. */
static inline barge_neighbor barge_edge_target(const barge_adjacency *adjacency, uint64_t edge) {
    return barge_target_neighbor(adjacency, adjacency->targets[edge]);
}

/** Local, constant time. An edge's weight, or 1 in a graph without weights. */
static inline double barge_edge_weight(const barge_adjacency *adjacency, uint64_t edge) {
    return adjacency->weights ? adjacency->weights[edge] : 1;
}

#endif
