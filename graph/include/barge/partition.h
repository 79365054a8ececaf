/** \file
 * A partitioner only says who should own each vertex. Give one in a graph's options, or call barge_graph_partition. It
 * runs on all ranks at once, on a complete graph, and may make any collective call. To fail, it returns what a
 * collective returned, or barge_fail(...). */
#ifndef BARGE_PARTITION_H
#define BARGE_PARTITION_H

#include <barge/graph.h>

/** Equal numbers of vertices, whatever the edges. */
BARGE_API barge_status barge_partition_hash(barge_graph *graph, barge_assignment *assignment);

/** Few cut edges, by METIS on rank 0; a larger graph is first coarsened on all ranks. `user` is null, or points to a
 * uint64_t with the most arcs to give METIS (default 2^22). METIS runs in a child process. Errors: MEMORY;
 * LIMIT if METIS fails, or in a build without it. */
BARGE_API barge_status barge_partition_metis(barge_graph *graph, barge_assignment *assignment);

/** METIS where that is likely to save more time than it takes, and otherwise no change. `user` is null, or points to a
 * uint64_t with the number of steps that the job expects (default 50). `parts` must be the number of ranks. */
BARGE_API barge_status barge_partition_auto(barge_graph *graph, barge_assignment *assignment);

#endif
