/* `barge info`: how the input was read, and counts that show whether it is the graph that was meant. */
#include "commands.h"

#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/barge.h>
#include <barge/detail/numbers.h>

#include <inttypes.h>
#include <stdio.h>

/* One step in which every vertex sends 1, and so learns its in-degree. */
enum { NO_IN_EDGES, NO_EDGES }; /* sums */
enum { OUT_DEGREE, IN_DEGREE }; /* maxima */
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
    barge_step_max(step, OUT_DEGREE, v.out_degree);
    barge_step_max(step, IN_DEGREE, (double)in_degree);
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
    BARGE_TRY(barge_graph_adjacency(graph, &rows));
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
    const double arcs = (double)summary.arcs;
    const double vertices = (double)summary.vertices;
    const double weight = summary.weighted ? 8 : 0;
    const double arcs_read = arcs + (double)summary.collapsed_edges * (summary.undirected ? 2 : 1);
    const double names = summary.named ? 3 * (double)facts[NAME_BYTES] + 100 * vertices : 0;
    double for_ids = 6; /* bytes an arc, while they wait for the graph */
    if (summary.named) for_ids = 9;
    if (summary.hashed_ids) for_ids = 17;
    const double building = arcs_read * (for_ids + weight) + (summary.hashed_ids ? 64 : 24) * vertices;
    const double solving = arcs * (4 + weight) + (56 + weight) * vertices;
    return 16e6 + names + (building > solving ? building : solving);
}

static barge_status print_facts(const cli_job *job, const barge_aggregates *degrees, const uint64_t *facts) {
    const barge_graph_summary graph = barge_graph_summarize(job->graph);
    const uint64_t repeats =
        graph.undirected ? (facts[REPEATED_ARCS] + facts[LOOPS] - facts[DISTINCT_LOOPS]) / 2 : facts[REPEATED_ARCS];
    const cli_phrase unreached = cli_counted((uint64_t)degrees->sum[NO_IN_EDGES], "vertex has", "vertices have");
    char lines[4096] = "";
    BARGE_APPEND(lines, "Read as:     %s\n", job->read.description);
    if (job->read.first_edge[0]) BARGE_APPEND(lines, "First edge:  %s\n", job->read.first_edge);
    BARGE_APPEND(lines, "Files:       %" PRIu64 "\n", job->read.files);
    BARGE_APPEND(lines, "Rows:        %s\n", cli_job_account(job).text);
    BARGE_APPEND(lines, "Ids:         %s\n", graph.named ? "text" : "integers");
    BARGE_APPEND(lines, "Vertices:    %" PRIu64 "\n", graph.vertices);
    BARGE_APPEND(lines, "Edges:       %" PRIu64 ", %sdirected, %sweighted\n", graph.edges, graph.undirected ? "un" : "",
                 graph.weighted ? "" : "un");
    BARGE_APPEND(lines, "Out-degree:  mean %.4g, largest %.0f\n", (double)graph.arcs / (double)graph.vertices,
                 degrees->max[OUT_DEGREE]);
    BARGE_APPEND(lines, "In-degree:   largest %.0f; %s none\n", degrees->max[IN_DEGREE], unreached.text);
    BARGE_APPEND(lines, "Dangling:    %" PRIu64 "\n", facts[DANGLING]);
    BARGE_APPEND(lines, "Isolated:    %.0f\n", degrees->sum[NO_EDGES]);
    BARGE_APPEND(lines, "Self-loops:  %" PRIu64 "\n", facts[LOOPS]);
    BARGE_APPEND(lines, "Repeats:     %" PRIu64 "\n", repeats);
    BARGE_APPEND(lines, "Memory:      about %.0f MiB for pagerank in one process\n",
                 bytes_to_rank(job->graph, facts) / (1 << 20));
    BARGE_APPEND(lines, "%s", job->read.notes);

    /* The description and the notes quote the names of files and columns. */
    char text[2 * sizeof lines] = "";
    char *rest = NULL;
    for (const char *line = strtok_r(lines, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char escaped[sizeof lines];
        barge_escape(escaped, sizeof escaped - 1, (barge_text){.bytes = line, .size = strlen(line)});
        BARGE_APPEND(escaped, "\n");
        BARGE_APPEND(text, "%s", escaped);
    }
    return barge_output_print(job->run->output, text);
}

static barge_status describe(const cli_run *run) {
    CLI_SCOPED_JOB cli_job job = {0};
    const cli_needs needs = {.layouts = BARGE_TILES | BARGE_OUT_ROWS, .steps = 1, .is_silent = true};
    BARGE_TRY(cli_job_read(run, &job, needs));
    BARGE_SCOPED degrees_state *states = barge_allocate(run->context, barge_graph_slots(job.graph), sizeof *states);
    barge_program_report report;
    BARGE_TRY(degrees_run(job.graph, NULL, states, &report));
    uint64_t facts[FACTS] = {0};
    BARGE_TRY(count_facts(job.graph, facts));
    BARGE_TRY(print_facts(&job, &report.aggregates, facts));
    return barge_output_commit(run->output);
}

const cli_command info_command = {
    .name = "info",
    .known_as = "stats|describe|inspect|summary",
    .summary = "say how a graph is read, and what is in it",
    .examples = {{.purpose = "Check a file before analysing it", .arguments = "links.csv"},
                 {.purpose = "Try the options that choose its columns",
                  .arguments = "roads.csv --source from --target to --weight km"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP,
    .content = CONTENT_TEXT,
    .groups = CLI_ALWAYS | CLI_READS_GRAPH,
    .check = cli_job_check,
    .run = describe};
