/** \file
 * Reading graphs, and numbers for their vertices, from files. docs/input.md describes the formats, and what is guessed.
 */
#ifndef BARGE_READ_H
#define BARGE_READ_H

#include <barge/graph.h>

/** How a file is written. */
typedef enum barge_format {
    BARGE_FORMAT_AUTO = 0,      /**< By its content, and then by its name. */
    BARGE_FORMAT_EDGES,         /**< A row for each edge. */
    BARGE_FORMAT_ADJACENCY,     /**< A row for each vertex, with its neighbours. */
    BARGE_FORMAT_MATRIX_MARKET, /**< In coordinate form. */
    BARGE_FORMAT_METIS,         /**< Line i lists the neighbours of vertex i. */
    BARGE_FORMAT_DIMACS,        /**< And PACE. */
    BARGE_FORMAT_STORED,        /**< From barge_graph_store. */
    BARGE_FORMAT_MATRIX,        /**< A square table, from row to column. */
    BARGE_FORMAT_PARQUET        /**< Needs the Parquet module, or fails with INPUT. */
} barge_format;

/** Whether edges run both ways. */
typedef enum barge_direction { BARGE_AS_DECLARED = 0, BARGE_DIRECTED, BARGE_UNDIRECTED } barge_direction;

/** Whether the first row names the columns. */
typedef enum barge_header { BARGE_HEADER_AUTO = 0, BARGE_HEADER, BARGE_NO_HEADER } barge_header;

/** Whether ids are integers or names. By default they are integers if all of them are. */
typedef enum barge_ids { BARGE_IDS_AUTO = 0, BARGE_IDS_INTEGER, BARGE_IDS_TEXT } barge_ids;

/** Special values and limits of barge_read_options. */
enum {
    BARGE_NO_COMMENTS = '\n', /**< For `comment`: every line is a row. */
    BARGE_MOST_FILTERS = 16   /**< The largest `where_count`. */
};

/** How to read a graph. Zero means the default in every field, which is what the file itself shows. The same on all
 * ranks. */
typedef struct barge_read_options {
    barge_format format;       /**< Of all the files. */
    const char *source;        /**< A column, by its name in the header or its number from 1. */
    const char *target;        /**< Likewise. With both ends given, nothing is guessed. */
    const char *weight;        /**< Likewise. */
    barge_direction direction; /**< Overrides what the file declares. */
    bool unweighted;           /**< Ignores the file's weights. */
    bool reverse;              /**< Turns every edge round. */
    barge_header header;       /**< Of each file. */
    char delimiter;            /**< A space stands for any run of spaces and tabs. */
    char comment;              /**< Opens comment lines; or BARGE_NO_COMMENTS. */
    barge_ids ids;             /**< BARGE_IDS_TEXT also accepts ids that look missing or rounded. */
    const char *const *where;  /**< Rows are kept if they match all of these, such as "kind=link" or "year>=2020". */
    size_t where_count;        /**< How many there are. */
    const char *vertices;      /**< A file or folder that declares vertices. */
    const char *label;         /**< One of its columns, to label them with. */
    barge_repeats repeats;     /**< What becomes of an edge that is given more than once. */
    bool drop_loops;           /**< Their vertices stay. */
    bool lengths; /**< Weights will be lengths: a DIMACS file's are taken, and KONECT's counts of repeats are not. */
    barge_arrangement arrangement; /**< How the graph is partitioned and laid out. */
    bool partial;                  /**< Accepts fewer rows than a file declares. */
    bool only_declared;            /**< Keeps only the declared vertices, and the edges between them. */
    bool bipartite; /**< As in barge_graph_options, by the columns. Edges then run both ways, unless BARGE_DIRECTED. */
    barge_vertex_side vertices_side; /**< That of the declared vertices, unless their column is named like an end. */
} barge_read_options;

/** How a graph was read. The same on all ranks, but for the seconds. The graph's summary accounts for the rows that
 * were not filtered. */
typedef struct barge_read_report {
    uint64_t files;         /**< Counting each part of a folder. */
    uint64_t rows;          /**< In adjacency lists and matrices, each edge is a row. */
    uint64_t filtered_rows; /**< Those of them that `where` and `only_declared` left out. */
    char description[512];  /**< Of how the first file was read. */
    char notes[1024];       /**< What was assumed or looks odd, a sentence to a line. */
    bool has_lengths;       /**< The weights are a DIMACS file's lengths, so of repeats the shortest is kept. */
    double read_seconds;    /**< On this rank. */
    double build_seconds;   /**< Likewise. */
    char first_edge[192];   /**< As it was understood: `"ash" -> "box", weight 3`. Empty for a stored graph. */
    barge_vertex_side vertices_side; /**< The side of a bipartite graph that its declared vertices were put on. */
} barge_read_report;

/** Collective. Reads one graph from all of `paths`: files, folders of parts, or "-" for rank 0's standard input.
 * `options` and `report` may be null. The caller owns the graph.
 *
 * Every rank and thread takes a part of each large plain file or stored graph, which must therefore be at that path on
 * all hosts. Compressed and small parts are shared out, if the other hosts see them. Otherwise, as for pipes, rank 0
 * reads and hands the text round in blocks.
 *
 * Errors: INPUT, with file, line and what to do, also where the rows do not bear out a guess; ARGUMENT; LIMIT for a
 * compressor that this build lacks; and those of barge_builder_finish. Cost: linear in the bytes. */
BARGE_API barge_status barge_graph_read(barge_context *context, const char *const *paths, size_t count,
                                        const barge_read_options *options, barge_graph **created,
                                        barge_read_report *report);

/** A partitioner whose `user` is the path of a file with a row for each vertex: its id or name and then its part, or,
 * as gpmetis writes it, only the part, in order of id.
 *
 * Errors: INPUT, MEMORY. */
BARGE_API barge_status barge_partition_file(barge_graph *graph, barge_assignment *assignment);

/** What a file of numbers for vertices holds. */
typedef enum barge_values_kind {
    BARGE_VERTEX_WEIGHTS, /**< Rows of a vertex and, unless it is 1, a weight; every vertex must be in the graph. */
    BARGE_EARLIER_SCORES  /**< A table of scores; vertices that have gone are skipped. */
} barge_values_kind;

/** Collective. Adds the numbers in the file or folder `path` to `values`, one per slot, and counts the rows that it
 * used in `used` unless that is null.
 *
 * Errors: INPUT, ARGUMENT, MEMORY. Cost: linear, and a barge_graph_find. */
BARGE_API barge_status barge_values_read(barge_graph *graph, const char *path, barge_values_kind kind, double *values,
                                         uint64_t *used);

#endif
