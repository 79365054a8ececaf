/* Cuts a rank's CSR into strips of consecutive sources. A hub's edges may run over several. */
#ifndef BARGE_STRIPS_H
#define BARGE_STRIPS_H

#include <barge/graph.h>

typedef struct strip {
    uint64_t first_edge;
    uint32_t edge_count;
    uint32_t first_source;
    uint32_t edges_before; /* those of the first source that earlier strips took */
} strip;

/* Local. The caller frees the result. After a failure, `*count` is 0. */
strip *barge_strips_cut(const barge_graph *graph, uint32_t most_sources, uint64_t most_edges, size_t *count);

#endif
