/* METIS itself, for a graph that fits one rank. */
#ifndef BARGE_SERIAL_METIS_H
#define BARGE_SERIAL_METIS_H

#include <barge/partition.h>

enum {
    USUAL_METIS_ARCS = 1 << 22, /* about a second's work */
    MOST_METIS_ARCS = 1 << 29   /* its indices and sums of weights have 32 bits */
};

/* False in a build without METIS. */
bool barge_has_metis(void);

/* Collective. Runs METIS on rank 0, for a weighted, undirected graph in CSR, without loops or repeats. */
barge_status barge_metis_run(barge_graph *graph, const uint64_t *vertex_weights, barge_assignment *assignment);

#endif
