/* The write module makes files from all ranks at once. Users get outputs (<barge/output.h>) and tables of vertices
 * (<barge/scores.h>). This header adds what the commands and the stored module need to write other things. */
#ifndef BARGE_WRITE_H
#define BARGE_WRITE_H

#include "parquet_output.h"

#include <barge/output.h>
#include <barge/scores.h>
#include <barge/texts.h>

/* Writes piece number `piece` at `text` and returns its end. It runs on several threads at once, and may be asked for
 * the same piece twice. */
typedef char *barge_piece_fn(uint64_t piece, char *text, void *user);

/* Collective. Appends this rank's `pieces`, each of at most `piece_bytes`, after those of the lower ranks.
 * Errors: OUTPUT, MEMORY. Cost: linear; memory for a few pieces per thread, or up to 128 MiB on several ranks. */
BARGE_INTERNAL barge_status barge_output_write(barge_output *output, uint64_t pieces, size_t piece_bytes,
                                               barge_piece_fn *format, void *user);

/* Collective. Appends rank 0's `text`; in a folder, each rank's to its own part. Errors as above. */
BARGE_INTERNAL barge_status barge_output_print(barge_output *output, const char *text);

/* Rows that the caller has chosen and ordered, in which a vertex may recur. Each rank's follow those of the lower
 * ranks. The columns are written in the order of these fields. */
typedef struct row_table {
    size_t rows;
    const barge_column *leading; /* one column with a value for each row, or null */
    bool has_vertices;
    const uint64_t *ids;         /* of the rows' vertices */
    const barge_column *columns; /* with a value for each row */
    size_t column_count;
    const barge_column *more; /* with a value for each slot; percentiles are refused */
    size_t more_count;
    const uint64_t *positions; /* by row, for a column of positions among `more` */
} row_table;

/* Collective. barge_table_write for such rows. Of the options it takes the digits, the scale and the format. */
BARGE_INTERNAL barge_status barge_rows_write(barge_output *output, barge_graph *graph, const row_table *rows,
                                             const barge_scores_options *options, uint64_t *formulas);

/* Local. The file that holds the text until the commit, or "" if there is none, for a signal handler to remove. */
BARGE_INTERNAL const char *barge_output_temporary_path(const barge_output *output);

/* Local. Whether committing one would replace the other. */
BARGE_INTERNAL bool barge_output_same_file(const barge_output *a, const barge_output *b);

/* What an output is going to hold. */
typedef enum output_content {
    CONTENT_TABLE = 1,
    CONTENT_TEXT = 2, /* any other, such as a list of edges */
    CONTENT_JSON = 4,
    CONTENT_STORED_GRAPH = 8,
    CONTENT_EDGES = 16 /* beside CONTENT_TEXT: a list of edges that can also be written as Parquet */
} output_content;

/* Local. Records ARGUMENT if the output cannot hold this, or its name promises another format. Call it before the work
 * starts. A stored graph needs one uncompressed file or a pipe, and its commit returns only when it is on disk. */
BARGE_INTERNAL void barge_output_check_content(barge_output *output, output_content content);

/* Local. The same for a table, whose format may have been chosen apart from its name. */
BARGE_INTERNAL void barge_output_check_table(barge_output *output, barge_table_format format);

BARGE_INTERNAL barge_context *barge_output_context(const barge_output *output);

/* A recurring output replaces its file again and again, as a checkpoint does, and forces it to disk each time.
 * All three calls are local.
 *
 * The first records ARGUMENT unless it is an uncompressed file; `what` is for the message. The second follows each
 * commit or failure, and makes the output as new. The third removes the temporary files of jobs that were killed while
 * writing this file. */
BARGE_INTERNAL void barge_output_make_recurring(barge_output *output, const char *what);
BARGE_INTERNAL void barge_output_renew(barge_output *output);
BARGE_INTERNAL void barge_output_remove_leftovers(const barge_output *output);

/* Whether CSV puts an apostrophe before this name: a spreadsheet would run it as a formula, or it is such a name behind
 * apostrophes of its own. So a field that starts with one and needs one has been given one. */
BARGE_INTERNAL bool barge_needs_apostrophe(barge_text name);

#endif
