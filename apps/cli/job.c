#include "job.h"

#include "build/build.h"
#include "ids/ids.h"
#include "partition/partition.h"
#include "runtime/runtime.h"
#include "signals.h"
#include "table.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/gpu.h>
#include <barge/memory.h>
#include <barge/names.h>
#include <barge/partition.h>

#include <stdio.h>
#include <string.h>
#include <unistd.h>

void cli_job_release(cli_job *job) {
    for (size_t i = 0; i < job->more.count; i++) barge_text_list_release(&job->more.texts[i]);
    barge_free(job->shown);
    barge_graph_destroy_on_team(job->graph);
}

void cli_job_check(barge_context *context, const cli_settings *settings) {
    if (settings->operand_count == 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "name a file, or - for standard input; see --help");
    if (settings->directed && settings->undirected)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "give --directed or --undirected, not both");
    if (settings->header && settings->no_header)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "give --header or --no-header, not both");
    if (settings->checkpoint_every.given && !settings->checkpoint)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--checkpoint-every needs --checkpoint");
    if (cli_partitioner(settings) == barge_partition_file && barge_rank(context) == 0 &&
        access(settings->partition, F_OK) != 0)
        barge_fail(context, strpbrk(settings->partition, "./") ? BARGE_ERROR_INPUT : BARGE_ERROR_ARGUMENT,
                   "--partition needs auto, range, hash, metis or a file, and there is no file \"%s\"",
                   settings->partition);
    cli_table_check(context, settings);
}

barge_partitioner_fn *cli_partitioner(const cli_settings *settings) {
    const char *method = settings->partition ? settings->partition : "auto";
    if (strcmp(method, "auto") == 0) return barge_partition_auto;
    if (strcmp(method, "range") == 0) return barge_partition_range;
    if (strcmp(method, "hash") == 0) return barge_partition_hash;
    if (strcmp(method, "metis") == 0) return barge_partition_metis;
    return barge_partition_file;
}

static barge_arrangement arrange(const barge_context *context, const cli_settings *settings, const cli_needs *needs) {
    /* A GPU only sweeps, for which the default is right. */
    barge_arrangement arrangement = {.layouts = barge_has_gpu(context) ? 0 : needs->layouts};
    barge_partitioner_fn *chosen = cli_partitioner(settings);
    /* A graph is built by ranges anyway. */
    if (needs->keeps_ranges || chosen == barge_partition_range) return arrangement;
    arrangement.partitioner = chosen;
    if (chosen == barge_partition_auto) arrangement.partitioner_user = &needs->steps;
    if (chosen == barge_partition_file) arrangement.partitioner_user = settings->partition;
    return arrangement;
}

cli_sentence cli_job_account(const cli_job *job) {
    const barge_graph_summary graph = barge_graph_summarize(job->graph);
    cli_sentence account;
    snprintf(account.text, sizeof account.text, "%s, %s, %s, %s, %s", cli_counted(job->read.rows, "read", "read").text,
             cli_counted(job->read.filtered_rows, "filtered out", "filtered out").text,
             cli_counted(graph.dropped_loops, "self-loop dropped", "self-loops dropped").text,
             cli_counted(graph.collapsed_edges, "repeat collapsed", "repeats collapsed").text,
             cli_counted(graph.edges, "kept", "kept").text);
    return account;
}

static void describe_input(const cli_job *job) {
    const barge_graph_summary graph = barge_graph_summarize(job->graph);
    char edge[32], edges[33];
    snprintf(edge, sizeof edge, "%s%sdirected edge", graph.weighted ? "weighted " : "", graph.undirected ? "un" : "");
    snprintf(edges, sizeof edges, "%ss", edge);
    cli_say(job->run, "Read %s among %s (%s).", cli_counted(graph.edges, edge, edges).text,
            (graph.named ? cli_counted(graph.vertices, "named vertex", "named vertices")
                         : cli_counted(graph.vertices, "vertex", "vertices"))
                .text,
            job->read.description[0] ? job->read.description : "vertices only");
    if (graph.bipartite) cli_say(job->run, "The graph is bipartite: sources and targets are different vertices.");
    if (job->read.first_edge[0]) cli_say(job->run, "The first edge is %s.", job->read.first_edge);
    if (job->read.rows != graph.edges) cli_say(job->run, "Rows: %s.", cli_job_account(job).text);
    char notes[sizeof job->read.notes];
    memcpy(notes, job->read.notes, sizeof notes);
    char *rest = NULL;
    for (const char *note = strtok_r(notes, "\n", &rest); note; note = strtok_r(NULL, "\n", &rest))
        cli_say(job->run, "%s", note);
    if (strcmp(graph.method, "range") != 0 && barge_ranks(job->run->context) > 1)
        cli_say(job->run, "Partitioned by %s: %.3g%% of the edges are cut, and the imbalance is %.3f.", graph.method,
                graph.arcs ? 100 * (double)graph.cut_arcs / (double)graph.arcs : 0, graph.imbalance);
}

barge_status cli_job_read(const cli_run *run, cli_job *job, cli_needs needs) {
    const cli_settings *settings = &run->settings;
    barge_read_options options = {.format = (barge_format)settings->format.value,
                                  .source = settings->source,
                                  .target = settings->target,
                                  .weight = needs.ignores_weights ? NULL : settings->weight,
                                  .direction = settings->undirected ? BARGE_UNDIRECTED
                                               : settings->directed ? BARGE_DIRECTED
                                                                    : BARGE_AS_DECLARED,
                                  .unweighted = settings->unweighted || needs.ignores_weights,
                                  .reverse = settings->reverse,
                                  .header = settings->header      ? BARGE_HEADER
                                            : settings->no_header ? BARGE_NO_HEADER
                                                                  : BARGE_HEADER_AUTO,
                                  .delimiter = settings->delimiter,
                                  .comment = settings->comment,
                                  .ids = (barge_ids)settings->ids.value,
                                  .where = settings->where.items,
                                  .where_count = settings->where.count,
                                  .vertices = settings->vertices,
                                  .label = settings->label,
                                  .repeats = !settings->duplicates.value ? BARGE_KEEP_ALL
                                             : needs.keeps_lightest      ? BARGE_KEEP_SMALLEST
                                                                         : BARGE_KEEP_LARGEST,
                                  .drop_loops = settings->self_loops.value,
                                  .lengths = needs.lengths,
                                  .partial = settings->partial,
                                  .only_declared = settings->restricts,
                                  .bipartite = settings->bipartite,
                                  .vertices_side = cli_shown_side(settings),
                                  .arrangement = arrange(run->context, settings, &needs)};
    *job = (cli_job){.run = run, .converged = true};
    BARGE_TRY(
        barge_graph_read(run->context, settings->operands, settings->operand_count, &options, &job->graph, &job->read));
    job->summary = barge_graph_summarize(job->graph);
    if (!needs.is_silent) describe_input(job);
    options.vertices_side = job->read.vertices_side;
    BARGE_TRY(cli_table_prepare(job, &options));
    barge_phase_begin(run->context, PHASE_SOLVE);
    job->phase_started = barge_seconds();
    return BARGE_OK;
}

barge_status cli_job_search(const cli_job *job, const char *option, const char *const *names, size_t count,
                            vertex_search search, barge_address *addresses, search_tally *tally) {
    barge_context *context = job->run->context;
    barge_text texts[CLI_LIST_CAPACITY] = {0};
    for (size_t i = 0; i < count; i++) texts[i] = (barge_text){.bytes = names[i], .size = strlen(names[i])};
    /* Only one rank asks, or the owner would be asked as often as there are ranks. */
    const size_t asked = barge_rank(context) == 0 ? count : 0;
    BARGE_TRY(barge_graph_find_on(job->graph, search.side, texts, asked, addresses));
    BARGE_TRY(barge_broadcast(context, 0, addresses, count * sizeof *addresses));
    *tally = (search_tally){.first_unknown = ""};
    for (size_t i = 0; i < count; i++) {
        if (addresses[i].rank != BARGE_NOWHERE) {
            tally->known++;
        } else if (tally->unknown++ == 0) {
            suggestion nearest;
            BARGE_TRY(barge_graph_suggest(job->graph, search.side, 0, texts[i], &nearest));
            BARGE_APPEND(tally->first_unknown, "%s \"%s\" is not a %s of the graph%s", option, names[i],
                         noun_of_side(job->graph, search.side), nearest.text);
        }
    }
    if (tally->unknown > 0 && !search.skips_unknown)
        barge_fail(context, BARGE_ERROR_INPUT, "%s; %s", tally->first_unknown, search.advice);
    return barge_agree(context, option);
}

barge_status cli_job_find(const cli_job *job, const char *option, const char *const *names, size_t count,
                          barge_address *addresses) {
    const vertex_search search = {.side = cli_seed_search(job).side,
                                  .advice = job->summary.bipartite
                                                ? "check its spelling, and --seed-side"
                                                : "check its spelling, or declare it with --vertices"};
    return cli_job_search(job, option, names, count, search, addresses, &(search_tally){0});
}

vertex_search cli_seed_search(const cli_job *job) {
    const cli_settings *settings = &job->run->settings;
    return (vertex_search){.side = (barge_vertex_side)(BARGE_SOURCE_SIDE + settings->seed_side.value),
                           .skips_unknown = settings->unknown_seeds.value == CLI_SKIP_UNKNOWN,
                           .advice = job->summary.bipartite
                                         ? "correct it or --seed-side, or give --unknown-seeds skip"
                                         : "correct it, declare it with --vertices, or give --unknown-seeds skip"};
}

void cli_say_skipped_seeds(const cli_job *job, const search_tally *tally) {
    if (tally->unknown > 0)
        cli_say(job->run, "Skipped %s. The first: %s.",
                cli_counted(tally->unknown, "unknown seed", "unknown seeds").text, tally->first_unknown);
}

barge_checkpoint *cli_job_checkpoint(const cli_job *job) {
    if (job->run->checkpoint) cli_signals_hold();
    return job->run->checkpoint;
}

void cli_job_solved(cli_job *job, barge_status status) {
    cli_signals_let_go(status == BARGE_ERROR_INTERRUPTED);
    barge_phase_begin(job->run->context, PHASE_WRITE);
    job->solve_seconds = barge_seconds() - job->phase_started;
    job->phase_started += job->solve_seconds;
    const uint64_t resumed = barge_checkpoint_resumed_steps(job->run->checkpoint);
    if (resumed > 0)
        cli_say(job->run, "Resumed from %s, after %s.", job->run->settings.checkpoint,
                cli_counted(resumed, "step", "steps").text);
}

barge_status cli_job_commit(const cli_job *job, const char *done) {
    const cli_run *run = job->run;
    if (job->formulas > 0)
        cli_say(run, "Put an apostrophe before %s that a spreadsheet would run as a formula.",
                cli_counted(job->formulas, "name", "names").text);
    BARGE_TRY(cli_job_report(job));
    BARGE_TRY(barge_output_commit(run->output));
    /* MPI's word "rank" would be taken here for a position in the table. */
    const int processes = barge_ranks(run->context);
    cli_say(run, "%s; %.3g s in all, in %s%s with %s%s.", done, barge_seconds() - run->started,
            cli_counted((uint64_t)processes, "process", "processes").text, processes > 1 ? ", each" : "",
            cli_counted((uint64_t)barge_threads(run->context), "thread", "threads").text,
            barge_has_gpu(run->context) ? " and a GPU" : "");
    return BARGE_OK;
}
