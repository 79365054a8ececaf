/** \file
 * Storing a built graph, which barge_graph_read then loads several times faster than text, on any number of ranks. */
#ifndef BARGE_STORE_H
#define BARGE_STORE_H

#include <barge/graph.h>
#include <barge/output.h>

/** How a graph is stored. Zero means the default in every field. */
typedef struct barge_store_options {
    bool weights_are_lengths; /**< Only a reader that asks for lengths then gets them. */
    bool wide_targets;        /**< 8 bytes each, as they are anyway from 2^32 vertices on. */
} barge_store_options;

/** Collective. Writes the vertices, names, labels, edges and weights to `output`, which must be new and be one
 * uncompressed file or a pipe; the commit forces it to disk. `options` may be null.
 *
 * Errors: ARGUMENT, MEMORY, OUTPUT. Cost: linear, with the out-edges in CSR; a graph that is not partitioned by ranges
 * is copied first. */
BARGE_API barge_status barge_graph_store(barge_output *output, barge_graph *graph, const barge_store_options *options);

#endif
