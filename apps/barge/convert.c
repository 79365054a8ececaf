#include "commands.h"

#include <cli/job.h>

#include <barge/store.h>

static void check(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    const size_t length = settings->output ? strlen(settings->output) : 0;
    if (length == 0 || settings->output[length - 1] == '/' ||
        (length > 3 && strcmp(settings->output + length - 3, ".gz") == 0))
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "name one uncompressed file for the stored graph, as in -o graph.barge");
}

static barge_status convert(const cli_run *run) {
    cli_job job;
    barge_status status =
        cli_job_read(run, &job, (cli_needs){.layouts = BARGE_OUT_ROWS, .lengths = true, .keeps_ranges = true});
    if (status != BARGE_OK) return status;
    cli_job_solved(&job, status);
    status =
        barge_graph_store(run->output, job.graph, &(barge_store_options){.weights_are_lengths = job.read.has_lengths});
    if (status == BARGE_OK) status = cli_job_commit(&job, "Stored it");
    barge_graph_destroy(job.graph);
    return status;
}

const cli_command convert_command = {.name = "barge convert",
                                     .usage = "[OPTIONS] INPUT... -o FILE",
                                     .summary = "store a graph, so that it loads faster",
                                     .groups = CLI_ALWAYS | CLI_INPUT | CLI_REPORT,
                                     .check = check,
                                     .run = convert};
