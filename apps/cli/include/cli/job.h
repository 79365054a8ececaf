/* What the commands that analyse a graph share: reading it, and accounting for the run. */
#ifndef BARGE_CLI_JOB_H
#define BARGE_CLI_JOB_H

#include <cli/command.h>

#include <barge/read.h>

typedef struct cli_job {
    const cli_run *run;
    barge_graph *graph; /* the command destroys it */
    barge_read_report read;
    uint64_t build_bytes, solve_bytes; /* sent by this rank */
    double solve_seconds;
    double phase_started;
    uint64_t iterations;
    double error_bound;
    bool converged;
} cli_job;

void cli_job_check(barge_context *context, const cli_settings *settings);

/* Reads the operands, and says what was read if it `describes`. Solving is timed from its return. */
barge_status cli_job_read(const cli_run *run, cli_job *job, bool describes);

typedef struct cli_sentence {
    char text[384];
} cli_sentence;

/* What became of every row. */
cli_sentence cli_job_account(const cli_job *job);

/* Ends the solve and starts the write. */
void cli_job_solved(cli_job *job);

/* Writes and commits the report, if one was asked for. */
barge_status cli_job_report(const cli_job *job);

#endif
