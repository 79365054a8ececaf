/* What the commands that analyse a graph share: reading it, and accounting for the run. */
#ifndef BARGE_CLI_JOB_H
#define BARGE_CLI_JOB_H

#include "command.h"
#include "read/read.h"

#include <barge/mailbox.h>
#include <barge/read.h>
#include <barge/scores.h>

enum { CLI_MOST_MORE_COLUMNS = 64, CLI_COLUMN_NAME_BYTES = 128 };

/* The columns that --with asks for. */
typedef struct cli_more_columns {
    size_t count;
    barge_column columns[CLI_MOST_MORE_COLUMNS];
    char names[CLI_MOST_MORE_COLUMNS][CLI_COLUMN_NAME_BYTES];
    barge_text_list texts[CLI_MOST_MORE_COLUMNS]; /* of those from the vertices file */
} cli_more_columns;

typedef struct cli_job {
    const cli_run *run;
    barge_graph *graph;
    barge_read_report read;
    bool *shown; /* whether the table may have a row for each slot; null if all may */
    cli_more_columns more;
    barge_graph_summary summary; /* for the report */
    char more_of_partition[64];  /* likewise, as JSON */
    double solve_seconds;
    double phase_started;
    uint64_t iterations, formulas;
    double error_bound;
    bool is_estimate; /* that error is not proved */
    bool converged;
} cli_job;

/* Put before the declaration of a job, which starts as {0}, to destroy its graph when it goes out of scope. */
#define CLI_SCOPED_JOB __attribute__((cleanup(cli_job_release)))

void cli_job_release(cli_job *job);

/* For the description in a command's help. */
#define CLI_INPUT_HELP                                                                                                 \
    "Each INPUT is a file, a folder of parts, or - for standard input: an edge list\n"                                 \
    "or CSV, an adjacency list, Matrix Market, METIS or DIMACS, plain or compressed;\n"                                \
    "Parquet; or what barge convert stores."

/* A cli_command's check, for the options of reading. */
void cli_job_check(barge_context *context, const cli_settings *settings);

/* What --partition names. */
barge_partitioner_fn *cli_partitioner(const cli_settings *settings);

/* What a command wants of its graph. */
typedef struct cli_needs {
    unsigned layouts;
    uint64_t steps;      /* about how many times values will cross all cut edges */
    bool lengths;        /* as weights */
    bool keeps_lightest; /* of repeated edges */
    bool ignores_weights;
    bool keeps_ranges; /* whatever --partition says */
    bool is_silent;    /* about what was read */
} cli_needs;

/* Reads the operands, and the files that shape the table. Solving is timed from its return. */
barge_status cli_job_read(const cli_run *run, cli_job *job, cli_needs needs);

/* Collective. Finds the vertices with these names, and refuses an unknown one that was given as `option`. */
barge_status cli_job_find(const cli_job *job, const char *option, const char *const *names, size_t count,
                          barge_address *addresses);

/* Collective. The same, as `search` says. One that is skipped is at BARGE_NOWHERE. */
barge_status cli_job_search(const cli_job *job, const char *option, const char *const *names, size_t count,
                            vertex_search search, barge_address *addresses, search_tally *tally);

/* How the options have seeds looked up, and the line of the summary on those that were skipped, if any were. */
vertex_search cli_seed_search(const cli_job *job);
void cli_say_skipped_seeds(const cli_job *job, const search_tally *tally);

/* The run's checkpoint, or null. Until the solve has ended, a signal to stop is then left for the solver to obey. */
barge_checkpoint *cli_job_checkpoint(const cli_job *job);

typedef struct cli_sentence {
    char text[384];
} cli_sentence;

/* What became of every row. */
cli_sentence cli_job_account(const cli_job *job);

/* Ends the solve, which returned `status`, and starts the write. */
void cli_job_solved(cli_job *job, barge_status status);

/* Writes and commits the report, if one was asked for. */
barge_status cli_job_report(const cli_job *job);

/* Commits the report and then the output, so that a run that fails in any way leaves none, and says what was `done`. */
barge_status cli_job_commit(const cli_job *job, const char *done);

#endif
