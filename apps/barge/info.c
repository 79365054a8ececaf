#include "commands.h"
#include "runtime/runtime.h"

#include <cli/job.h>

#include <barge/barge.h>
#include <barge/detail/numbers.h>

#include <stdio.h>

/* One step in which every vertex sends 1, and so learns its in-degree. */
enum { NO_IN_EDGES, NO_EDGES };
typedef uint8_t degrees_state;
typedef uint64_t degrees_message;
BARGE_FN degrees_message degrees_identity(void) { return 0; }
BARGE_FN degrees_message degrees_combine(degrees_message a, degrees_message b) { return a + b; }
BARGE_FN degrees_message degrees_emit(const degrees_state *state BARGE_UNUSED, barge_vertex v BARGE_UNUSED) {
    return 1;
}
BARGE_FN bool degrees_start(degrees_state *state BARGE_UNUSED, barge_vertex v BARGE_UNUSED,
                            barge_step *step BARGE_UNUSED) {
    return true;
}

BARGE_FN bool degrees_update(degrees_state *state BARGE_UNUSED, degrees_message in_degree, barge_vertex v,
                             barge_step *step) {
    barge_step_sum(step, NO_IN_EDGES, in_degree == 0);
    barge_step_sum(step, NO_EDGES, in_degree == 0 && v.out_degree == 0);
    barge_step_max(step, 0, v.out_degree);
    barge_step_max(step, 1, (double)in_degree);
    return false;
}

#define BARGE_PROGRAM degrees
#include <barge/program.inc>

enum { DANGLING, LOOPS, DISTINCT_LOOPS, REPEATED_ARCS, NAME_BYTES, FACTS };

/* `latest` says, for each target, which source last had an edge to it. */
static void count_rows(const barge_adjacency *rows, uint32_t first, uint32_t end, uint32_t *latest, uint64_t *facts) {
    for (uint32_t slot = first; slot < end; slot++) {
        bool dangles = true;
        for (uint64_t edge = rows->starts[slot]; edge < rows->starts[slot + 1]; edge++) {
            const uint32_t target = rows->targets[edge];
            const bool repeated = latest[target] == slot + 1;
            latest[target] = slot + 1;
            facts[REPEATED_ARCS] += repeated;
            facts[LOOPS] += target == slot;
            facts[DISTINCT_LOOPS] += target == slot && !repeated;
            dangles &= barge_edge_weight(rows, edge) == 0;
        }
        facts[DANGLING] += dangles;
    }
}

static barge_status count_facts(barge_graph *graph, uint64_t *facts) {
    barge_context *context = barge_graph_context(graph);
    barge_adjacency rows;
    const barge_status status = barge_graph_adjacency(graph, &rows);
    if (status != BARGE_OK) return status;
    const uint32_t slots = barge_graph_slots(graph);
    const size_t parts = barge_min((uint64_t)barge_team(context, barge_graph_own_arcs(graph)), 8);
#pragma omp parallel for num_threads(barge_team(context, barge_graph_own_arcs(graph))) reduction(+ : facts[:FACTS])
    for (size_t part = 0; part < parts; part++) {
        uint32_t *latest = barge_allocate_zeroed(context, rows.target_count, sizeof *latest), first, end;
        BARGE_BISECT(first, 0, slots,
                     rows.starts[first] + first < barge_share_start(rows.starts[slots] + slots, part, parts));
        BARGE_BISECT(end, 0, slots,
                     rows.starts[end] + end < barge_share_start(rows.starts[slots] + slots, part + 1, parts));
        if (latest) count_rows(&rows, first, end, latest, facts);
        barge_free(latest);
    }
    for (uint32_t slot = 0; barge_graph_names(graph) && slot < slots; slot++)
        facts[NAME_BYTES] += barge_graph_names(graph)[slot].size;
    return barge_reduce(context, facts, FACTS, BARGE_UINT64, BARGE_SUM);
}

/* The larger of the peaks while building and while solving or writing, from the sizes of their arrays. */
static double bytes_to_rank(const barge_graph *graph, const uint64_t *facts) {
    const barge_graph_summary summary = barge_graph_summarize(graph);
    const double arcs = (double)summary.arcs, vertices = (double)summary.vertices, weight = summary.weighted ? 8 : 0;
    const double given = arcs + (double)summary.collapsed_edges * (summary.undirected ? 2 : 1);
    const double names = summary.named ? 3 * (double)facts[NAME_BYTES] + 100 * vertices : 0;
    const double building = given * (12 + 2 * weight +
                                     (summary.hashed_ids ? 8
                                      : summary.named    ? 4
                                                         : 0)) +
                            (summary.hashed_ids ? 64 : 40) * vertices;
    const double solving = arcs * (4 + weight) + (56 + weight) * vertices;
    return 16e6 + names + (building > solving ? building : solving);
}

static barge_status print_facts(const cli_job *job, const barge_aggregates *degrees, const uint64_t *facts) {
    const barge_graph_summary graph = barge_graph_summarize(job->graph);
    const uint64_t repeats =
        graph.undirected ? (facts[REPEATED_ARCS] + facts[LOOPS] - facts[DISTINCT_LOOPS]) / 2 : facts[REPEATED_ARCS];
    char text[4096];
    snprintf(text, sizeof text,
             "Read as:     %s\nFiles:       %llu\nRows:        %s\nIds:         %s\nVertices:    %llu\nEdges:       "
             "%llu, %sdirected, %sweighted\n"
             "Out-degree:  mean %.4g, largest %.0f\nIn-degree:   largest %.0f; %.0f vertices have none\n"
             "Dangling:    %llu\nIsolated:    %.0f\nSelf-loops:  %llu\nRepeats:     %llu\nMemory:      about %.0f MiB "
             "for pagerank on one rank\n%s",
             job->read.description, (unsigned long long)job->read.files, cli_job_account(job).text,
             graph.named ? "text" : "integers", (unsigned long long)graph.vertices, (unsigned long long)graph.edges,
             graph.undirected ? "un" : "", graph.weighted ? "" : "un", (double)graph.arcs / (double)graph.vertices,
             degrees->max[0], degrees->max[1], degrees->sum[NO_IN_EDGES], (unsigned long long)facts[DANGLING],
             degrees->sum[NO_EDGES], (unsigned long long)facts[LOOPS], (unsigned long long)repeats,
             bytes_to_rank(job->graph, facts) / (1 << 20), job->read.notes);
    return barge_output_print(job->run->output, text);
}

static barge_status describe(const cli_run *run) {
    cli_job job;
    barge_status status =
        cli_job_read(run, &job, (cli_needs){.layouts = BARGE_TILES | BARGE_OUT_ROWS, .steps = 1, .is_silent = true});
    if (status != BARGE_OK) return status;
    degrees_state *states = barge_allocate(run->context, barge_graph_slots(job.graph), sizeof *states);
    barge_program_report report;
    uint64_t facts[FACTS] = {0};
    status = degrees_run(job.graph, NULL, states, &report);
    if (status == BARGE_OK) status = count_facts(job.graph, facts);
    if (status == BARGE_OK) status = print_facts(&job, &report.aggregates, facts);
    if (status == BARGE_OK) status = barge_output_commit(run->output);
    barge_free(states);
    barge_graph_destroy(job.graph);
    return status;
}

const cli_command info_command = {.name = "barge info",
                                  .usage = "[OPTIONS] INPUT...",
                                  .summary = "say how a graph is read, and what is in it",
                                  .groups = CLI_ALWAYS | CLI_INPUT,
                                  .check = cli_job_check,
                                  .run = describe};
