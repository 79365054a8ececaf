/* Puts the vertices of an acyclic graph in an order in which every edge leads forward (Kahn, "Topological Sorting of
 * Large Networks", 1962), and hands out their edges in that order, a chunk at a time. For a lone rank. */
#ifndef BARGE_PAGERANK_TOPOLOGICAL_ORDER_H
#define BARGE_PAGERANK_TOPOLOGICAL_ORDER_H

#include <barge/graph.h>

enum {
    CHUNK_EDGES = 1 << 17, /* worth a parallel region, and few enough to stay in cache until they are used */
    CHUNK_PADDING = 64     /* entries after a chunk's last edge can be read, and hold slots */
};

typedef struct ordered_vertex {
    uint32_t slot, out_degree;
} ordered_vertex;

/* A place among the edges of the ordered vertices. */
typedef struct edge_cursor {
    size_t vertex;
    uint32_t edges_done;
} edge_cursor;

typedef struct topological_order {
    const barge_graph *graph;
    ordered_vertex *vertices; /* the first `count` have their places */
    size_t count;
    edge_cursor next; /* the first edge that has not been handed out */
    uint64_t batches, edges;
    /* By slot. The in-edges that a vertex awaits are counted down in one byte, so that the counters fit the cache. It
     * has its place once that byte has reached 0 `laps` times. */
    uint8_t *awaited;
    uint32_t *laps;
    uint64_t *most_in_degrees; /* by span */
} topological_order;

/* All calls are local. This one needs the graph's CSR, and returns false if it has recorded a failure. */
bool barge_order_begin(topological_order *order, const barge_graph *graph);

/* Fills a chunk with the targets of the next edges, and returns how many. It gives none at the end, at a cycle, and on
 * a graph so narrow that each vertex would be a wait for memory of its own. */
size_t barge_order_next_chunk(topological_order *order, uint32_t *targets);

bool barge_order_is_complete(const topological_order *order);
void barge_order_release(topological_order *order);

/* Moves the cursor over the rest of its vertex's edges, or `most` of them, and returns how many that were. */
static inline uint32_t take_edges(edge_cursor *cursor, ordered_vertex vertex, size_t most) {
    const uint32_t left = vertex.out_degree - cursor->edges_done;
    const uint32_t taken = left < most ? left : (uint32_t)most;
    cursor->edges_done = taken == left ? 0 : cursor->edges_done + taken;
    cursor->vertex += taken == left;
    return taken;
}

#endif
