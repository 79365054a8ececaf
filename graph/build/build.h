/* Making graphs and destroying them: from edges (<barge/graph.h>), from CSR (<barge/rows.h>), and from another graph.
 *
 * A graph whose ids are places (see ids/ids.h) is partitioned by ranges whoever its owners are, so that is how graphs
 * are built again for other owners. */
#ifndef BARGE_GRAPH_BUILD_H
#define BARGE_GRAPH_BUILD_H

#include "base/base.h"

/* Local, for the context's own thread. barge_graph_destroy, with all threads giving back the large arrays. */
void barge_graph_destroy_on_team(barge_graph *graph);

/* Hands the graph on, and leaves the variable null. */
static inline barge_graph *take_graph(barge_graph **variable) {
    barge_graph *graph = *variable;
    *variable = NULL;
    return graph;
}

/* Local. barge_builder_add_named in two steps, for a caller that can keep a name's number and so need not have it
 * hashed again. Numbers are below 2^32 - 1. Every name that gets one must be in some edge. False on failure. */
bool barge_builder_number_names(barge_builder *builder, int worker, const barge_text *names, size_t count,
                                uint64_t *numbers);
bool barge_builder_add_numbered(barge_builder *builder, int worker, const barge_edge *edges, const double *weights,
                                size_t count);

/* Local, and for one thread. They choose the side of the ends that a bipartite graph's builder takes as sources, and
 * that of the vertices that it is given from now on. Both start as BARGE_SOURCE_SIDE. */
void barge_builder_start_edges_on(barge_builder *builder, barge_vertex_side side);
void barge_builder_declare_on(barge_builder *builder, barge_vertex_side side);

/* Collective. Makes a graph of the vertices that are `kept`, by slot, and the edges between them. The caller owns it.
 * Errors and cost: as barge_graph_copy. */
barge_status barge_graph_induce(barge_graph *graph, const bool *kept, barge_arrangement arrangement,
                                barge_graph **created);

/* The place of a vertex that is left out, with its edges. */
#define NO_PLACE UINT64_MAX

typedef struct relabel_rule {
    barge_graph_options options; /* undirected, if the old graph is */
    bool reverse, skips_loops, forgets_weights;
} relabel_rule;

/* Collective. Makes a graph, in CSR only, of the edges of `graph` with each end replaced by its place. Vertices with
 * one place are merged. `places` has room for all the graph's targets, and holds those of its slots. */
barge_status barge_graph_relabel(barge_graph *graph, uint64_t *places, const uint64_t *first_places, relabel_rule rule,
                                 barge_graph **created);

#endif
