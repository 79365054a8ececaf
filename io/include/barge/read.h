/* Reading graphs, and numbers for their vertices, from files. docs/input.md describes the formats. */
#ifndef BARGE_READ_H
#define BARGE_READ_H

#include <barge/graph.h>

typedef enum barge_format {
    BARGE_FORMAT_AUTO = 0,
    BARGE_FORMAT_EDGES,
    BARGE_FORMAT_ADJACENCY,
    BARGE_FORMAT_MATRIX_MARKET,
    BARGE_FORMAT_METIS,
    BARGE_FORMAT_DIMACS,
    BARGE_FORMAT_STORED, /* see store.h */
    BARGE_FORMAT_MATRIX
} barge_format;

typedef enum barge_direction { BARGE_AS_DECLARED = 0, BARGE_DIRECTED, BARGE_UNDIRECTED } barge_direction;
typedef enum barge_header { BARGE_HEADER_AUTO = 0, BARGE_HEADER, BARGE_NO_HEADER } barge_header;
typedef enum barge_ids { BARGE_IDS_AUTO = 0, BARGE_IDS_INTEGER, BARGE_IDS_TEXT } barge_ids;

enum { BARGE_NO_COMMENTS = '\n', BARGE_MOST_FILTERS = 16 };

/* Zero means the default in every field, which is what the file itself shows. The same on all ranks. */
typedef struct barge_read_options {
    barge_format format;
    const char *source, *target, *weight; /* columns, by header name or number from 1 */
    barge_direction direction;
    bool unweighted, reverse;
    barge_header header;
    char delimiter; /* a space stands for any run of spaces and tabs */
    char comment;   /* opens comment lines; or BARGE_NO_COMMENTS */
    barge_ids ids;
    const char *const *where; /* rows are kept if they match all of these "COLUMN=VALUE" */
    size_t where_count;
    const char *vertices; /* a file whose first column declares vertices */
    const char *label;    /* another of its columns, to label them with */
    barge_repeats repeats;
    bool drop_loops;
    bool lengths; /* takes the lengths of a DIMACS file as its weights; of repeats, the shortest is then kept */
    barge_arrangement arrangement;
    bool partial; /* accepts fewer rows than the file declares */
} barge_read_options;

/* The same on all ranks, but for the seconds. The graph's summary accounts for the rows that were not filtered. */
typedef struct barge_read_report {
    uint64_t files;
    uint64_t rows, filtered_rows; /* in adjacency lists, each neighbour is a row */
    char description[512];        /* of how the first file was read */
    char notes[1024];             /* what was assumed or looks odd, a sentence to a line */
    bool has_lengths;             /* as its weights, because of `lengths` */
    double read_seconds, build_seconds;
    char first_edge[192];
} barge_read_report;

/* Collective. Reads one graph from all of `paths`: files, folders of parts, or "-" for rank 0's standard input. Every
 * rank and thread takes a part of each large plain file or stored graph, which must therefore be at that path on all
 * hosts. Compressed and small parts are shared out, if the other hosts see them. Otherwise, as for pipes, rank 0 reads
 * and hands the text round in blocks. `options` and `report` may be null. The caller owns the graph. Errors: INPUT,
 * with file, line and what to do; ARGUMENT; LIMIT for a compressor that this build lacks; and those of
 * barge_builder_finish. Cost: linear in the bytes. */
BARGE_API barge_status barge_graph_read(barge_context *context, const char *const *paths, size_t count,
                                        const barge_read_options *options, barge_graph **created,
                                        barge_read_report *report);

/* A partitioner whose `user` is the path of a file with a row for each vertex: its id or name and then its part, or, as
 * gpmetis writes it, only the part, in order of id. Errors: INPUT, MEMORY. */
BARGE_API barge_status barge_partition_file(barge_graph *graph, barge_assignment *assignment);

typedef enum barge_values_kind {
    BARGE_VERTEX_WEIGHTS, /* rows of a vertex and, unless it is 1, a weight; every vertex must be in the graph */
    BARGE_EARLIER_SCORES  /* a table of scores; vertices that have gone are skipped */
} barge_values_kind;

/* Collective. Adds the numbers in the file or folder `path` to `values`, one per slot, and counts the rows that it used
 * in `used` unless that is null. Errors: INPUT, ARGUMENT, MEMORY. Cost: linear, and a barge_graph_find. */
BARGE_API barge_status barge_values_read(barge_graph *graph, const char *path, barge_values_kind kind, double *values,
                                         uint64_t *used);

#endif
