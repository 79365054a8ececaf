/** \file
 * Writing a table with a row for each vertex, in order.
 *
 * \code
 * const barge_column columns[] = {{.name = "hub", .values = hubs},
 *                                 {.name = "core", .type = BARGE_COLUMN_UINT32, .values = cores}};
 * BARGE_TRY(barge_table_save("out.csv", graph, columns, 2, NULL));
 * \endcode */
#ifndef BARGE_SCORES_H
#define BARGE_SCORES_H

#include <barge/graph.h>
#include <barge/output.h>

/** The formats of a table. */
typedef enum barge_table_format {
    BARGE_TABLE_BY_NAME = 0, /**< As the name ends: .csv, .jsonl, .ndjson, .parquet or .html; otherwise TSV. */
    BARGE_TABLE_TSV,         /**< Keeps names exact, escaping only tabs, line ends and backslashes. */
    BARGE_TABLE_CSV,         /**< For spreadsheets: a name that would run as a formula gets an apostrophe. */
    BARGE_TABLE_LDBC,        /**< Split at spaces, by id, without a header. Names are quoted if they need it. */
    BARGE_TABLE_JSON_LINES,  /**< An object for each row. Numbers that are not finite are null. */
    BARGE_TABLE_PARQUET,     /**< Needs the Parquet module, or fails with LIMIT. */
    BARGE_TABLE_HTML         /**< A page of under 2 MB, with the first rows and with charts of all vertices. */
} barge_table_format;

/** The C type of a column's values. */
typedef enum barge_column_type {
    BARGE_COLUMN_DOUBLE = 0, /**< May be negative or infinite, and NaN except in the sort column. */
    BARGE_COLUMN_FLOAT,      /**< The same for `float`. */
    BARGE_COLUMN_INT64,      /**< `int64_t`. */
    BARGE_COLUMN_INT32,      /**< `int32_t`. */
    BARGE_COLUMN_UINT64,     /**< `uint64_t`. */
    BARGE_COLUMN_UINT32,     /**< `uint32_t`. */
    BARGE_COLUMN_VERTEX,     /**< Ids as `uint64_t`, which are printed as names if the graph has them. */
    BARGE_COLUMN_TEXT,       /**< `barge_text`. This and the next two cannot be the sort column. */
    BARGE_COLUMN_POSITION,   /**< Needs no values: the row's number from 1, in the order of the sort column. */
    BARGE_COLUMN_PERCENTILE  /**< Needs no values: the percentage of all vertices of the side, shown or not, whose sort
                                column is  no higher. */
} barge_column_type;

/** A value for each of this rank's slots. */
typedef struct barge_column {
    const char *name;       /**< For the header. */
    barge_column_type type; /**< Default: double. */
    const void *values;     /**< The value of slot 0. */
    size_t stride;          /**< Bytes from one value to the next, for a field of an array of structs. Default: none
                                 lie between them. */
} barge_column;

/** How a table is written. Zero means the default in every field. The same on all ranks. */
typedef struct barge_scores_options {
    const char *column;        /**< For the calls that write one column: its name. Default: "score". */
    int digits;                /**< Significant digits as `%g` gives them, up to 17. Default: 9; in Parquet, 17. */
    uint64_t top;              /**< How many of the highest rows to write. Default: all. */
    bool by_vertex;            /**< Orders those rows by id or name. */
    double scale;              /**< Multiplies all doubles and floats. Default: 1. */
    barge_table_format format; /**< Default: by the file's name. */
    bool lowest_first;         /**< As for distances; `top` is then the lowest. */
    bool are_vertices;         /**< For barge_integers_write: the column is of BARGE_COLUMN_VERTEX. */
    size_t sort_column;        /**< The index of the column that orders the rows. Default: the first. */
    const bool *shown;         /**< Whether each of this rank's slots may have a row. Default: all may. */
    barge_vertex_side side;    /**< The side of a bipartite graph that has rows. Default: both, told by a column. */
    const char *title;         /**< Of an HTML page. */
    const char *summary;       /**< Lines of plain text, with which that page opens. */
} barge_scores_options;

/** Collective. Writes a table to `path`, whole or not at all: it is barge_output_open, barge_table_write and
 * barge_output_commit in one. Null or "-" is standard output. To learn of a bad path before a long computation, or to
 * protect the inputs, make those calls yourself. Errors and cost: theirs. */
BARGE_API barge_status barge_table_save(const char *path, barge_graph *graph, const barge_column *columns,
                                        size_t column_count, const barge_scores_options *options);

/** Collective. Appends a header and a row for each vertex to `output`: its label, name or id, and then its value in
 * each column. Rows whose sort column prints alike are in order of id or name. `formulas` gets how many names CSV had
 * to guard; it and `options` may be null.
 *
 * Errors: ARGUMENT, also for NaN in the sort column and for a file name that promises another format; MEMORY; OUTPUT.
 * Cost: a sort, in 32 bytes a vertex, and a copy of the names. Further columns add a barge_graph_locate, and
 * percentiles another sort. */
BARGE_API barge_status barge_table_write(barge_output *output, barge_graph *graph, const barge_column *columns,
                                         size_t column_count, const barge_scores_options *options, uint64_t *formulas);

/** Collective. Clears `shown` for the vertices whose weight in `seeds` is above zero, and `with_neighbors` for those
 * that they have an edge to. Both arrays go by slot. Errors: ARGUMENT, MEMORY. Cost: linear, and for neighbours that of
 * barge_graph_adjacency. */
BARGE_API barge_status barge_hide_seeds(barge_graph *graph, const double *seeds, bool with_neighbors, bool *shown);

/** Collective. barge_table_write for one column of doubles. */
BARGE_API barge_status barge_scores_write(barge_output *output, barge_graph *graph, const double *scores,
                                          const barge_scores_options *options, uint64_t *formulas);

/** Collective. barge_table_write for one column of whole numbers. */
BARGE_API barge_status barge_integers_write(barge_output *output, barge_graph *graph, const uint64_t *integers,
                                            const barge_scores_options *options, uint64_t *formulas);

#endif
