/* How a command writes its results, with all the options that shape a table: which rows, in what order, with what
 * further columns, and in which format. */
#ifndef BARGE_CLI_TABLE_H
#define BARGE_CLI_TABLE_H

#include "job.h"

/* A command's own columns. */
typedef struct cli_table {
    const barge_column *columns;
    size_t column_count;
    size_t sort_column;
    bool lowest_first;
} cli_table;

/* Writes a row for each vertex that the job shows, and ends the job as cli_job_commit does. */
barge_status cli_job_write(cli_job *job, cli_table table, const char *done);

/* The same for rows that the command has chosen and ordered itself. It adds the `more` columns. */
barge_status cli_job_write_rows(cli_job *job, row_table rows, const char *done);

/* Stops showing the vertices that --exclude names. `seeds` has a weight for each slot. */
barge_status cli_job_exclude(cli_job *job, const double *seeds);

/* For cli_job_check and cli_job_read. The second fills the job's `shown` and `more`. */
void cli_table_check(barge_context *context, const cli_settings *settings);
barge_status cli_table_prepare(cli_job *job, const barge_read_options *options);

barge_table_format cli_table_format(const cli_settings *settings);
barge_vertex_side cli_shown_side(const cli_settings *settings);

#endif
