/* Reading a graph from edge-list files. docs/usage.md describes the format. */
#ifndef BARGE_READ_H
#define BARGE_READ_H

#include <barge/graph.h>

typedef enum barge_direction { BARGE_AS_DECLARED = 0, BARGE_DIRECTED, BARGE_UNDIRECTED } barge_direction;

/* Zero means the default in every field. The same on all ranks. */
typedef struct barge_read_options {
    barge_direction direction; /* default: directed, unless the file says otherwise */
} barge_read_options;

typedef struct barge_read_report {
    uint32_t ignored_columns;           /* the most that any file has after the two ids */
    bool declared_undirected;           /* the graph is undirected because a file said so */
    double read_seconds, build_seconds; /* on this rank */
} barge_read_report;

/* Collective. Reads one graph from all of `paths`; "-" is rank 0's standard input. Every rank and thread parses a part
 * of each plain file, which must therefore be at that path on all hosts. Pipes and gzip files are read by rank 0 and
 * handed round in blocks. `options` and `report` may be null. The caller owns the graph.
 * Errors: INPUT (with file and line), LIMIT for gzip in a build without it, and those of barge_builder_finish.
 * Cost: linear in the bytes. */
BARGE_API barge_status barge_graph_read(barge_context *context, const char *const *paths, size_t count,
                                        const barge_read_options *options, barge_graph **created,
                                        barge_read_report *report);

#endif
