#include "commands.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <cli/job.h>

#include <barge/barge.h>

static void check(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    if (!settings->parts.given && barge_ranks(context) == 1)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "give --parts, with the number of ranks that will use the partition");
}

static barge_status write_parts(const cli_job *job, const uint32_t *owners) {
    const uint32_t slots = barge_graph_slots(job->graph);
    uint64_t *parts = barge_allocate(job->run->context, slots, sizeof *parts);
    for (uint32_t slot = 0; parts && slot < slots; slot++) parts[slot] = owners[slot];
    /* Labels need not be unique, so they could not be read back. */
    barge_status status = job->summary.labelled ? barge_graph_label(job->graph, NULL, NULL, 0) : BARGE_OK;
    const barge_scores_options options = {.column = "part", .by_vertex = true};
    if (status == BARGE_OK) status = barge_integers_write(job->run->output, job->graph, parts, &options, NULL);
    barge_free(parts);
    return status;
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
    cli_job job;
    barge_status status = cli_job_read(run, &job, (cli_needs){.layouts = BARGE_OUT_ROWS, .keeps_ranges = true});
    if (status != BARGE_OK) return status;
    barge_partitioner_fn *partitioner = cli_partitioner(settings);
    if (partitioner == barge_partition_auto) partitioner = barge_partition_metis;
    barge_assignment assignment = {
        (uint32_t)(settings->parts.given ? settings->parts.value : (uint64_t)barge_ranks(run->context)),
        barge_allocate_zeroed(run->context, barge_graph_slots(job.graph), sizeof(uint32_t)),
        partitioner == barge_partition_file ? settings->partition : NULL, NULL};
    barge_partition_quality quality;
    barge_progress(run->context, "partitioning", -1);
    status = barge_agree(run->context, "barge partition");
    if (status == BARGE_OK) status = partitioner(job.graph, &assignment);
    if (status == BARGE_OK) status = barge_partition_measure(job.graph, assignment.owners, assignment.parts, &quality);
    cli_job_solved(&job, status);
    if (status == BARGE_OK) describe(&job, &assignment, quality);
    if (status == BARGE_OK) status = write_parts(&job, assignment.owners);
    if (status == BARGE_OK) status = cli_job_commit(&job, "Partitioned it");
    barge_free(assignment.owners);
    barge_graph_destroy(job.graph);
    return status;
}

const cli_command partition_command = {.name = "barge partition",
                                       .usage = "[OPTIONS] INPUT...",
                                       .summary =
                                           "write a partition for --partition FILE, by METIS unless told otherwise",
                                       .groups = CLI_ALWAYS | CLI_INPUT | CLI_PARTS | CLI_REPORT,
                                       .check = check,
                                       .run = partition};
