#include "partition/partition.h"
#include "commands.h"
#include "ids/ids.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/barge.h>

static void check(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    if (!settings->parts.given && barge_ranks(context) == 1)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "give --parts, with the number of processes that will use the partition");
}

static barge_status write_parts(const cli_job *job, const uint32_t *owners) {
    const uint32_t slots = barge_graph_slots(job->graph);
    BARGE_SCOPED uint64_t *parts = barge_allocate(job->run->context, slots, sizeof *parts);
    for (uint32_t slot = 0; parts && slot < slots; slot++) parts[slot] = owners[slot];
    /* Labels need not be unique, so they could not be read back. */
    if (job->summary.labelled) BARGE_TRY(barge_graph_label(job->graph, NULL, NULL, 0));
    const barge_scores_options options = {.column = "part", .by_vertex = true};
    return barge_integers_write(job->run->output, job->graph, parts, &options, NULL);
}

static void describe(cli_job *job, const barge_assignment *assignment, barge_partition_quality quality) {
    barge_graph_summary *summary = &job->summary;
    const uint64_t bytes = quality.values_per_step * sizeof(double);
    summary->method = assignment->method;
    summary->cut_arcs = quality.cut_arcs;
    summary->imbalance = quality.imbalance;
    BARGE_APPEND(job->more_of_partition, ", \"parts\": %u, \"bytes_per_step\": %llu", assignment->parts,
                 (unsigned long long)bytes);
    cli_say(job->run, "%s by %s: %s (%.3g%%), an imbalance of %.3f, and at most %s a step.",
            cli_counted(assignment->parts, "part", "parts").text, assignment->method,
            cli_counted(quality.cut_arcs / (summary->undirected ? 2 : 1), "cut edge", "cut edges").text,
            summary->arcs ? 100 * (double)quality.cut_arcs / (double)summary->arcs : 0, quality.imbalance,
            cli_counted(bytes, "byte", "bytes").text);
}

static barge_status partition(const cli_run *run) {
    const cli_settings *settings = &run->settings;
    CLI_SCOPED_JOB cli_job job = {0};
    BARGE_TRY(cli_job_read(run, &job, (cli_needs){.layouts = BARGE_OUT_ROWS, .keeps_ranges = true}));
    BARGE_SCOPED uint32_t *owners = barge_allocate_zeroed(run->context, barge_graph_slots(job.graph), sizeof *owners);
    BARGE_TRY(barge_agree(run->context, "barge partition"));

    barge_partitioner_fn *partitioner = cli_partitioner(settings);
    if (partitioner == barge_partition_auto) partitioner = barge_partition_metis;
    barge_assignment assignment = {.parts =
                                       (uint32_t)cli_count_or(settings->parts, (uint64_t)barge_ranks(run->context)),
                                   .owners = owners,
                                   .user = partitioner == barge_partition_file ? settings->partition : NULL};
    barge_progress(run->context, "partitioning", -1);
    BARGE_TRY(partitioner(job.graph, &assignment));
    barge_partition_quality quality;
    BARGE_TRY(barge_partition_measure(job.graph, owners, assignment.parts, &quality));
    cli_job_solved(&job, BARGE_OK);

    describe(&job, &assignment, quality);
    BARGE_TRY(write_parts(&job, owners));
    return cli_job_commit(&job, "Partitioned it");
}

const cli_command partition_command = {
    .name = "partition",
    .known_as = "metis|split",
    .summary = "write a partition for --partition FILE, by METIS by default",
    .examples = {{.purpose = "A partition for jobs of 4 processes", .arguments = "links.csv --parts 4 -o parts.tsv"},
                 {.purpose = "How many edges hashing would cut instead",
                  .arguments = "links.csv --parts 4 --partition hash -o /dev/null"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP,
    .groups = CLI_ALWAYS | CLI_READS_GRAPH | CLI_PARTS | CLI_REPORT,
    .check = check,
    .run = partition};
