/* What a graph is made of: one rank's vertices, the layouts of their edges, and the tables for finding them by id.
 * This module holds the data and plain questions about it; `build` makes and destroys graphs, `layout` converts
 * between layouts, and `ids` fills the tables. */
#ifndef BARGE_GRAPH_BASE_H
#define BARGE_GRAPH_BASE_H

#include "csr.h"
#include "tiles.h"

#include <barge/detail/numbers.h>
#include <barge/texts.h>

/* One has bins, for small values, and the other is for wide ones. */
enum { GPU_LAYOUTS = 2 };

typedef struct graph_on_gpu {
    struct gpu_layout *layouts[GPU_LAYOUTS];
    /* In device memory. */
    uint32_t *out_degrees, *arrival_slots;
    uint32_t *targets; /* of the CSR, if the build sent them ahead; the first layout takes them */
} graph_on_gpu;

/* Per slot; see barge_degrees. */
typedef struct graph_degrees {
    uint64_t *in;
    double *out_weights, *in_weights;
} graph_degrees;

/* How any rank can tell who owns an id. */
typedef enum owner_rule {
    OWNERS_BY_RANGE,    /* from `first_ids` */
    OWNERS_BY_DIRECTORY /* by asking the rank that the id hashes to */
} owner_rule;

struct barge_graph {
    barge_context *context;
    barge_graph_summary summary;

    /* This rank's vertices. The arrays are indexed by slot, and a list of texts is empty if the graph has none. */
    uint32_t slots;
    uint32_t first_ghost; /* `slots`, rounded up to a whole span */
    uint64_t *ids;
    barge_text_list names, labels;
    uint32_t *out_degrees;

    /* Their out-edges. */
    uint64_t arcs;
    bool has_locality;         /* many join ids that are close to each other */
    uint64_t *edges_into_span; /* of slots and ghosts */
    uint64_t fan_in_bound;
    double lightest, heaviest; /* of all ranks' weights, with BARGE_OUT_ROWS */

    /* The layouts. A graph is born with `out`. That or `tiles` always holds the edges, and gives the rest. */
    unsigned layouts;        /* those that are complete, as BARGE_TILES and so on; the same on all ranks */
    graph_csr out;           /* BARGE_OUT_ROWS; without that it has its ghosts, and what `out.state` says */
    graph_csr in;            /* BARGE_IN_ROWS; in an undirected graph `out` serves */
    graph_csr neighborhoods; /* BARGE_NEIGHBORHOODS */
    graph_tiles tiles;       /* BARGE_TILES */
    graph_on_gpu gpu;        /* BARGE_GPU_BINS, once there is a layout for any size of value */
    unsigned wide_tilings;   /* a bit for each of the next that is there; the same on all ranks */
    graph_tiles wide_tiles[WIDE_TILINGS]; /* for values of up to 16 bytes, 32, and so on */

    /* Tiles are the default layout, but a topological pass needs none. So they may wait until they are needed. */
    bool has_deferred_tiles;

    bool has_degrees; /* the same on all ranks */
    graph_degrees degrees;

    /* A graph owns its reversed twin, if it has one. The twin has an `original`, whose ids and names it borrows. */
    barge_graph *reversed, *original;

    owner_rule owners;
    uint64_t *first_ids;         /* per rank, by range: it owns the ids from its own first up to the next rank's */
    struct id_lookup *id_lookup; /* made for the first question about an id */
};

/* Local, constant time. The arcs that this rank works on. In a sweep, some may be other ranks' edges to its vertices.
 */
BARGE_INTERNAL uint64_t barge_graph_load(const barge_graph *graph);

/* Local, with the same answer on all ranks. */
static inline bool graph_has(const barge_graph *graph, unsigned layout) { return (graph->layouts & layout) != 0; }

/* Whether the graph is waiting for its tiles, and nobody has asked for a layout that needs the CSR meanwhile. */
static inline bool tiles_are_due(const barge_graph *graph) { return graph->has_deferred_tiles && graph->layouts == 0; }

/* Whether the graph may be solved in one pass in topological order, over its CSR. Where ids have locality, Gauss-Seidel
 * blocks do as well. */
static inline bool suits_topological_order(const barge_graph *graph) {
    return graph->summary.seems_acyclic && !graph->summary.has_locality && barge_ranks(graph->context) == 1;
}

/* Whether the vertex with this id counts as being on `side`. In a graph that is not bipartite, all do. */
static inline bool is_on_side(const barge_graph *graph, uint64_t id, barge_vertex_side side) {
    return !graph->summary.bipartite || side == BARGE_BOTH_SIDES || barge_side_of(id) == side;
}

/* A bipartite graph's id for the vertex that was given as `id`, and back. */
static inline uint64_t id_on_side(uint64_t id, barge_vertex_side side) { return 2 * id + (side == BARGE_TARGET_SIDE); }
static inline uint64_t id_as_given(const barge_graph *graph, uint64_t id) { return id >> graph->summary.bipartite; }

/* The spans of this rank's slots. */
static inline size_t span_count(const barge_graph *graph) { return graph->first_ghost / BARGE_SPAN_SLOTS; }

/* The spans that hold the first `targets` targets. */
static inline size_t spans_up_to(uint64_t targets) { return (targets + BARGE_SPAN_SLOTS - 1) / BARGE_SPAN_SLOTS; }

/* Into how many sections a sweep may cut the slots, so that each uses the new values of those before it. That saves
 * steps where edges spread evenly; around hubs it saves none, and with locality there are Gauss-Seidel blocks. The
 * number must not depend on the threads, since results follow it. */
static inline size_t section_count(const barge_graph *graph) {
    const uint32_t least_slots = 1 << 16; /* for fewer, a second barrier costs what the steps save */
    const uint32_t wide_slots = 1 << 21;  /* further sections still give each of 64 threads a wide block */
    const size_t most = 8;                /* more gain hardly anything */
    /* Sparser graphs have many small components. A synchronous step keeps the total of each, and sections do not. */
    const uint64_t least_degree = 4;
    if (barge_ranks(graph->context) > 1 || graph->summary.has_locality || graph->slots < least_slots) return 1;
    if (graph->arcs < least_degree * graph->slots) return 1;
    const bool spreads_evenly = graph->fan_in_bound <= 2 * graph->arcs / span_count(graph);
    return spreads_evenly ? barge_clamp(graph->slots / wide_slots, 2, most) : 1;
}

/* The first slot of a section, or the end of the last. */
static inline uint32_t section_start(const barge_graph *graph, size_t section) {
    return (uint32_t)barge_min(span_count(graph) * section / section_count(graph) * BARGE_SPAN_SLOTS, graph->slots);
}

/* The out-edges' target numbers: the slots, the gap up to a whole span, and the ghosts. */
static inline uint64_t target_count(const barge_graph *graph) {
    return (uint64_t)graph->first_ghost + graph->out.ghosts;
}

/* From this degree on, one vertex's edges would unbalance the rank that had to sweep them. */
static inline uint64_t dominant_degree(uint64_t all_arcs, uint64_t ranks) {
    const uint64_t least = 1024;
    const uint64_t part_of_share = all_arcs / ranks / 32;
    return part_of_share > least ? part_of_share : least;
}

#endif
