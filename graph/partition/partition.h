/* The partitioners of <barge/partition.h>, and a measure of any partition. They only choose owners; the `build` module
 * moves the vertices. */
#ifndef BARGE_GRAPH_PARTITION_H
#define BARGE_GRAPH_PARTITION_H

#include <barge/partition.h>

typedef struct barge_partition_quality {
    uint64_t cut_arcs;
    double imbalance;         /* the most out-edges in a part, over the mean */
    uint64_t values_per_step; /* at most: one for each vertex and other part that has an edge to it */
} barge_partition_quality;

/* Collective. Judges owners without moving anything. Errors: ARGUMENT, MEMORY. Cost: a pass over the edges, and a halo
 * exchange for each 64 parts. */
BARGE_INTERNAL barge_status barge_partition_measure(barge_graph *graph, const uint32_t *owners, uint32_t parts,
                                                    barge_partition_quality *quality);

/* Ranges of ids with equal numbers of out-edges. They keep whatever locality the ids have. */
BARGE_INTERNAL barge_status barge_partition_range(barge_graph *graph, barge_assignment *assignment);

#endif
