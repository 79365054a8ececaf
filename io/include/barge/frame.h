/** \file
 * Graphs from columns in memory, and results as columns. A frame is an Arrow C stream, as pandas, Polars, pyarrow and
 * DuckDB give, or plain arrays.
 *
 * \code
 * const barge_array arrays[] = {{.name = "source", .type = BARGE_ARRAY_INT32, .values = sources},
 *                               {.name = "target", .type = BARGE_ARRAY_INT32, .values = targets}};
 * const barge_dataframe edges = {.arrays = arrays, .array_count = 2, .rows = count};
 * BARGE_TRY(barge_graph_from_frame(context, &edges, NULL, NULL, &graph, NULL, NULL));
 * \endcode */
#ifndef BARGE_FRAME_H
#define BARGE_FRAME_H

#include <barge/detail/arrow.h>
#include <barge/read.h>
#include <barge/scores.h>
#include <barge/texts.h>

/** The C type of an array's values. */
typedef enum barge_array_type {
    BARGE_ARRAY_UINT64 = 0,
    BARGE_ARRAY_UINT32,
    BARGE_ARRAY_UINT16,
    BARGE_ARRAY_UINT8,
    BARGE_ARRAY_INT64,
    BARGE_ARRAY_INT32,
    BARGE_ARRAY_INT16,
    BARGE_ARRAY_INT8,
    BARGE_ARRAY_DOUBLE,
    BARGE_ARRAY_FLOAT,
    BARGE_ARRAY_TEXT /**< barge_text. One whose bytes are a null pointer is a missing value. */
} barge_array_type;

/** A column of a frame. Its values need not be aligned. */
typedef struct barge_array {
    const char *name; /**< May be null. */
    barge_array_type type;
    const void *values; /**< That of row 0. */
    ptrdiff_t stride;   /**< Bytes from one value to the next; may be negative. Default: the size of one. */
} barge_array;

/** This rank's rows of a table: a stream, or else arrays. With neither, the rank has no rows. */
typedef struct barge_dataframe {
    struct ArrowArrayStream *stream; /**< Of struct arrays, one child for each column. */
    const barge_array *arrays;
    size_t array_count;
    size_t rows; /**< Of each array. */
} barge_dataframe;

/** How the ids of a graph stand for those of its frame. The same on all ranks. */
typedef struct barge_id_form {
    barge_array_type type; /**< The narrowest that holds all columns of ids. Decimals count as INT64. */
    int64_t offset;        /**< The frame's id is the graph's plus this: the lowest id if that is negative, or 0. */
} barge_id_form;

/** Collective. Makes a graph of the rows that all ranks give in `edges`; any rank may give any. Columns are chosen, and
 * rows filtered, by `options`, as in a file with a header. Options that describe text do not apply, and `vertices`
 * takes the place of the file of that name: it may be null, but then on all ranks.
 *
 * Ids are integers, whole floats or decimals, or strings, any of which may be dictionary-encoded. Strings are always
 * names. A graph's own ids cannot be negative. If `form` is given, such ids are shifted, which keeps their order and
 * costs nothing, and barge_frame_from_results shifts them back; all other calls see the shifted ids. If `form` is null
 * they become names, as in a text file.
 *
 * Streams are read to their end and released, on failure too. `options` and `report` may be null. The caller owns the
 * graph. Errors: INPUT for a null id or weight, with its row counted from 0, and for a column of an unfit type;
 * ARGUMENT; and those of barge_builder_finish. Cost: linear. A dictionary's names are hashed once each. */
BARGE_API barge_status barge_graph_from_frame(barge_context *context, const barge_dataframe *edges,
                                              const barge_dataframe *vertices, const barge_read_options *options,
                                              barge_graph **created, barge_id_form *form, barge_read_report *report);

/** Zero means the default in every field. The same on all ranks. */
typedef struct barge_results_options {
    barge_id_form form; /**< Default: the graph's own ids. Names are always BARGE_ARRAY_TEXT. */
    bool everywhere;    /**< Every rank gets all vertices. Default: each gets those that it owns. */
    bool omit_vertices; /**< For a caller that has them from an earlier call: the order is always the same. */
} barge_results_options;

/** Collective. Gives `columns`, which are by slot, as arrays with a row for each vertex, in order of id or name. The
 * first array is "vertex". It and each column of BARGE_COLUMN_VERTEX hold names, or ids in the given form. The arrays
 * have no gaps and do not depend on the graph. `options` may be null. The caller passes `results` to
 * barge_frame_release. For the sides of a bipartite graph, add barge_graph_ids as a column of BARGE_COLUMN_UINT64.
 * Errors: ARGUMENT, MEMORY. Cost: linear, and an allgather for `everywhere`. */
BARGE_API barge_status barge_frame_from_results(barge_graph *graph, const barge_column *columns, size_t column_count,
                                                const barge_results_options *options, barge_dataframe *results);

/** Local. Frees what barge_frame_from_results made, and leaves the frame empty. */
BARGE_API void barge_frame_release(barge_dataframe *results);

/** Local. Copies the arrays of any frame into an Arrow stream of one batch. Text is `large_string`, or `large_binary`
 * if it is not UTF-8. The stream depends on neither the frame nor the context, and its consumer releases it. Errors:
 * ARGUMENT, MEMORY, which are also recorded for the next collective. Cost: linear. */
BARGE_API barge_status barge_frame_export(barge_context *context, const barge_dataframe *frame,
                                          struct ArrowArrayStream *stream);

#endif
