/** \file
 * A graph, partitioned over the ranks of a context.
 *
 * Each rank owns some vertices and their out-edges. It numbers its vertices from 0 with slots, which index every
 * per-vertex array; their order is chosen for speed and says nothing about the ids. */
#ifndef BARGE_GRAPH_H
#define BARGE_GRAPH_H

#include <barge/context.h>

typedef struct barge_graph barge_graph;
typedef struct barge_builder barge_builder;

/** An edge between two ids. */
typedef struct barge_edge {
    uint64_t source;
    uint64_t target;
} barge_edge;

/** What becomes of an edge that is given more than once: all count, or the one with that weight, or one with their sum.
 */
typedef enum barge_repeats {
    BARGE_KEEP_ALL = 0,
    BARGE_KEEP_LARGEST,
    BARGE_KEEP_SMALLEST,
    BARGE_ADD_WEIGHTS
} barge_repeats;

/** Ways to hold the edges: tiles for sweeps on the CPU, bins for those on a GPU, and rows, which are compressed sparse
 * row (CSR) arrays, for following one vertex's edges; bins come with rows. A graph makes any that it lacks on first
 * use, so naming them only spares it the others, and moves the work to the build. */
enum { BARGE_TILES = 1, BARGE_OUT_ROWS = 2, BARGE_IN_ROWS = 4, BARGE_NEIGHBORHOODS = 8, BARGE_GPU_BINS = 16 };

/** What a partitioner is asked for, and its answer. */
typedef struct barge_assignment {
    uint32_t parts;
    uint32_t *owners; /**< per slot, for the partitioner to set below `parts`; they start as the present owners */
    const void *user;
    const char *method; /**< for the summary; a static string that starts as "custom" */
} barge_assignment;

/** Chooses the vertices' owners; see partition.h. */
typedef barge_status barge_partitioner_fn(barge_graph *graph, barge_assignment *assignment);

/** How a new graph is spread over the ranks and laid out. Zero means the default in every field. The same on all ranks.
 */
typedef struct barge_arrangement {
    /** Default: BARGE_GPU_BINS with a GPU, and otherwise BARGE_TILES, which an acyclic graph may get on first use. */
    unsigned layouts;
    barge_partitioner_fn *partitioner; /**< default: ranges of ids, which cost nothing */
    const void *partitioner_user;
} barge_arrangement;

/** What to make of the edges that are given. The same on all ranks. */
typedef struct barge_graph_options {
    bool undirected; /**< every edge but a self-loop also runs backwards */
    bool weighted;
    bool drop_loops; /**< their vertices stay */
    barge_repeats repeats;
    barge_arrangement arrangement;
    /** Sources and targets are different vertices, even if they have the same id or name. The graph's id of a vertex is
     * then twice the one that it would have had, plus 1 for a target. An id of 2^63 or more becomes a name. Vertices
     * that are added without edges are sources. */
    bool bipartite;
} barge_graph_options;

/** The sides of a bipartite graph. */
typedef enum barge_vertex_side { BARGE_BOTH_SIDES = 0, BARGE_SOURCE_SIDE, BARGE_TARGET_SIDE } barge_vertex_side;

/** The side of the vertex that has this id in a bipartite graph. */
static inline barge_vertex_side barge_side_of(uint64_t id) {
    return id % 2 == 1 ? BARGE_TARGET_SIDE : BARGE_SOURCE_SIDE;
}

/** Facts about the whole graph; the same on all ranks. */
typedef struct barge_graph_summary {
    uint64_t vertices;
    uint64_t edges; /**< as given, less the next two */
    uint64_t dropped_loops, collapsed_edges;
    uint64_t arcs;      /**< directed edges stored: an undirected edge gives two */
    uint64_t cut_arcs;  /**< arcs whose ends have different owners */
    double imbalance;   /**< the most arcs that a rank works on, over the mean */
    const char *method; /**< how owners were chosen; a static string */
    bool undirected, weighted;
    bool named, labelled; /**< see names.h */
    bool has_locality;    /**< on most ranks, many edges join ids that are close to each other */
    bool seems_acyclic;   /**< a short search on each rank found no cycle */
    bool hashed_ids;      /**< some rank found the ids too sparse for a table */
    bool bipartite;
} barge_graph_summary;

/** Collective. Starts a graph; `options` may be null. The caller passes the result to barge_builder_finish.
 * Errors: ARGUMENT, MEMORY. Cost: O(threads). */
BARGE_API barge_status barge_builder_create(barge_context *context, const barge_graph_options *options,
                                            barge_builder **created);

/** Local. Copies in any edges, whoever will own them; repeats add up. `weights` is read only for a weighted graph.
 * Threads may call it at once with different `worker` numbers below barge_threads. Batches of a few hundred edges
 * are fastest. Errors: ARGUMENT, MEMORY; barge_builder_finish reports them too. */
BARGE_API barge_status barge_builder_add(barge_builder *builder, int worker, const barge_edge *edges,
                                         const double *weights, size_t count);

/** Local. Makes these ids vertices, even if no edge has them. Threads and errors as above. */
BARGE_API barge_status barge_builder_add_vertices(barge_builder *builder, int worker, const uint64_t *ids,
                                                  size_t count);

/** Collective. Sends the edges to their owners, lays them out, and frees the builder, on failure too. The vertices are
 * the ids that appeared. The caller owns the result. Errors: ARGUMENT, MEMORY, and LIMIT if a rank would know 2^32
 * vertices or a vertex has 2^32 out-edges. Cost: linear; up to 7 bytes an arc with dense ids, and 4 afterwards. */
BARGE_API barge_status barge_builder_finish(barge_builder *builder, barge_graph **created);

/** Local. Frees a builder that will not be finished. Null is ignored. */
BARGE_API void barge_builder_destroy(barge_builder *builder);

/** Collective. Creates, adds and finishes, on all threads, for edges that are already in an array. */
BARGE_API barge_status barge_graph_create(barge_context *context, const barge_edge *edges, const double *weights,
                                          size_t count, const barge_graph_options *options, barge_graph **created);

/** Collective. Moves the vertices to the owners that `partitioner` gives them. Slots change, so whatever was made from
 * the graph must be made again; after a failure it is as it was. Errors: the partitioner's, and those of
 * barge_builder_finish. Cost: building the graph again, beside the old one. */
BARGE_API barge_status barge_graph_partition(barge_graph *graph, barge_partitioner_fn *partitioner, const void *user);

/** Changes to a graph's edges. */
typedef struct barge_edit {
    bool reverse, undirected, drop_loops;
    barge_repeats repeats;
} barge_edit;

/** Collective. Makes a new graph of the same vertices, with the edges changed, which the caller owns. The old owners
 * stay, unless `arrangement` has a partitioner. Errors and cost: as barge_graph_partition. */
BARGE_API barge_status barge_graph_copy(barge_graph *graph, barge_edit edit, barge_arrangement arrangement,
                                        barge_graph **created);

/** Collective. Adds `layouts` to those that the graph has. Errors: ARGUMENT, MEMORY. Cost: linear for each new one. */
BARGE_API barge_status barge_graph_prepare(barge_graph *graph, unsigned layouts);

/** Local. Null is ignored. */
BARGE_API void barge_graph_destroy(barge_graph *graph);

/** Put before the declaration of a graph, to destroy it when the variable goes out of scope. */
#define BARGE_SCOPED_GRAPH __attribute__((cleanup(barge_destroy_graph_variable)))

/** \cond private */
static inline void barge_destroy_graph_variable(barge_graph **variable) { barge_graph_destroy(*variable); }
/** \endcond */

/** Local, constant time. The context that the graph was made in. */
BARGE_API barge_context *barge_graph_context(const barge_graph *graph);

/** Local, constant time. */
BARGE_API barge_graph_summary barge_graph_summarize(const barge_graph *graph);

/** Local, constant time. How many vertices this rank owns. */
BARGE_API uint32_t barge_graph_slots(const barge_graph *graph);

/** Local, constant time. The id of each slot; the graph owns the array. */
BARGE_API const uint64_t *barge_graph_ids(const barge_graph *graph);

/** Local, constant time. The out-degree of each slot; the graph owns the array. */
BARGE_API const uint32_t *barge_graph_out_degrees(const barge_graph *graph);

#endif
