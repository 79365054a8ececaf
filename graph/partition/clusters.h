/* One step of coarsening: which vertices of a graph are to be merged. */
#ifndef BARGE_CLUSTERS_H
#define BARGE_CLUSTERS_H

#include "ids/ids.h"

/* A graph in the sequence of ever coarser ones. From depth 1 on, it is undirected and has weights on its edges. */
typedef struct coarse_level {
    barge_graph *graph;
    barge_adjacency edges;
    const uint64_t *vertex_weights;
    uint64_t depth;
    uint64_t heaviest_cluster;
} coarse_level;

/* A cluster belongs to the rank of its centre. Clusters are numbered over all ranks, as places. */
typedef struct clustering {
    route to_centres;
    uint64_t *of_askers;    /* the cluster of each vertex that came to this rank by that route */
    uint64_t *weights;      /* of this rank's clusters */
    uint64_t *first_places; /* per rank, and the end */
} clustering;

/* Collective. Sets each slot's cluster in `places`. Unless it `merges`, each vertex is alone in one. The caller
 * releases `made`, which starts as zeros, on failure too. */
barge_status barge_clusters_form(const coarse_level *fine, bool merges, clustering *made, uint64_t *places);
void barge_clusters_release(clustering *made);

#endif
