#ifndef BARGE_SERIAL_METIS_H
#define BARGE_SERIAL_METIS_H

#include <barge/partition.h>

enum { USUAL_METIS_ARCS = 1 << 22, MOST_METIS_ARCS = 1 << 29 };

/* False in a build without METIS. */
bool barge_has_metis(void);

/* Collective. Runs METIS on rank 0, for a weighted, undirected graph without loops or repeats, and with rows. */
barge_status barge_metis_run(barge_graph *graph, const uint64_t *vertex_weights, barge_assignment *assignment);

#endif
