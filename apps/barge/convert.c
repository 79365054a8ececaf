#include "commands.h"

#include <barge/store.h>

static void check(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    if (!settings->output)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "name one uncompressed file for the stored graph, as in -o graph.barge");
}

static barge_status convert(const cli_run *run) {
    CLI_SCOPED_JOB cli_job job = {0};
    const cli_needs needs = {.layouts = BARGE_OUT_ROWS, .lengths = true, .keeps_ranges = true};
    BARGE_TRY(cli_job_read(run, &job, needs));
    cli_job_solved(&job, BARGE_OK);
    const barge_store_options options = {.weights_are_lengths = job.read.has_lengths};
    BARGE_TRY(barge_graph_store(run->output, job.graph, &options));
    return cli_job_commit(&job, "Stored it");
}

const cli_command convert_command = {
    .name = "convert",
    .known_as = "store|import|save",
    .summary = "store a graph, so that it loads faster",
    .examples = {{.purpose = "Store a graph, which every command then takes as its input",
                  .arguments = "links.csv -o links.barge"},
                 {.purpose = "Store it with weights, and with edges that run both ways",
                  .arguments = "roads.csv --weight km --undirected -o roads.barge"}},
    .usage = "[OPTIONS] INPUT... -o FILE",
    .description = CLI_INPUT_HELP,
    .content = CONTENT_STORED_GRAPH,
    .groups = CLI_ALWAYS | CLI_READS_GRAPH | CLI_REPORT,
    .idle_groups = CLI_PARTITION,
    .check = check,
    .run = convert};
