/* The commands for the algorithms in <barge/algorithms.h>. Each gives every vertex a number. */
#include "commands.h"
#include "groups.h"

#include "harmonic/harmonic.h"
#include "util/util.h"

#include <barge/barge.h>

#include <math.h>

enum { HARMONIC_STEPS = 300 }; /* some dozens of sweeps, whose values are eight times the usual size */
enum { USUAL_CDLP_STEPS = 10, COMMON_GROUPS = CLI_ALWAYS | CLI_READS_GRAPH | CLI_WRITES_TABLE | CLI_REPORT };

typedef struct algorithm {
    const char *column;
    const char *noun; /* for the summary, where `column` will not do */
    cli_needs needs;
    /* Fills 8 bytes for each slot. */
    barge_status (*solve)(cli_job *job, void *values);
    bool has_integers, is_highest_first;
    const char *groups; /* the plural of `column`, if its values are vertices that groups are named after */
    bool gives_depths;  /* of 4 bytes instead */
} algorithm;

/* Widens 4-byte depths to 8 bytes in place. Going from the last to the first overwrites none before it is read. */
static void widen_depths(void *values, size_t count, bool as_integers) {
    for (size_t slot = count; slot-- > 0;) {
        uint32_t depth;
        memcpy(&depth, (uint32_t *)values + slot, sizeof depth);
        const uint64_t integer = depth == BARGE_UNREACHED ? INT64_MAX : depth;
        const double distance = depth == BARGE_UNREACHED ? INFINITY : (double)depth;
        memcpy((uint64_t *)values + slot, as_integers ? (const void *)&integer : &distance, sizeof integer);
    }
}

static barge_status run_algorithm(const cli_run *run, const algorithm *chosen) {
    CLI_SCOPED_JOB cli_job job = {0};
    BARGE_TRY(cli_job_read(run, &job, chosen->needs));
    BARGE_SCOPED void *values = barge_allocate(run->context, barge_graph_slots(job.graph), sizeof(uint64_t));
    BARGE_TRY(barge_agree(run->context, chosen->column));
    const barge_status solved = chosen->solve(&job, values);
    cli_job_solved(&job, solved);
    BARGE_TRY(solved);

    if (chosen->groups) BARGE_TRY(say_groups(&job, values, chosen->column, chosen->groups));
    if (chosen->gives_depths) widen_depths(values, barge_graph_slots(job.graph), chosen->has_integers);
    const barge_column_type of_integers = chosen->groups ? BARGE_COLUMN_VERTEX : BARGE_COLUMN_UINT64;
    const barge_column column = {
        .name = chosen->column, .type = chosen->has_integers ? of_integers : BARGE_COLUMN_DOUBLE, .values = values};
    const cli_table table = {.columns = &column, .column_count = 1, .lowest_first = !chosen->is_highest_first};
    char done[64] = "";
    BARGE_APPEND(done, "Found each vertex's %s", chosen->noun ? chosen->noun : chosen->column);
    return cli_job_write(&job, table, done);
}

static void check_root(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    if (!settings->root)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "give --root, with the vertex to start from%s",
                   settings->source ? "; --source names a column" : "");
}

/* Finds the id of --root, and tells it to all ranks. */
static barge_status read_path_options(const cli_job *job, barge_path_options *options) {
    barge_context *context = job->run->context;
    barge_address root;
    BARGE_TRY(cli_job_find(job, "--root", &job->run->settings.root, 1, &root));
    *options = (barge_path_options){.checkpoint = cli_job_checkpoint(job)};
    if (root.rank == (uint32_t)barge_rank(context)) options->root = barge_graph_ids(job->graph)[root.slot];
    return barge_broadcast(context, (int)root.rank, &options->root, sizeof options->root);
}

static barge_status solve_bfs(cli_job *job, void *depths) {
    barge_path_options options;
    BARGE_TRY(read_path_options(job, &options));
    barge_search_report report = {0};
    BARGE_TRY(barge_bfs(job->graph, &options, depths, &report));
    job->iterations = report.steps;
    return BARGE_OK;
}

static barge_status solve_sssp(cli_job *job, void *distances) {
    if (!job->summary.weighted && job->summary.arcs > 0)
        barge_fail(
            job->run->context, BARGE_ERROR_INPUT,
            "%s: its edges have no weights; name their column with --weight, or give --unweighted to count edges",
            job->run->settings.operands[0]);
    barge_path_options options;
    BARGE_TRY(read_path_options(job, &options));
    barge_search_report report = {0};
    BARGE_TRY(barge_sssp(job->graph, &options, distances, &report));
    job->iterations = report.steps;
    return BARGE_OK;
}

static barge_status solve_wcc(cli_job *job, void *components) { return barge_wcc(job->graph, components); }
static barge_status solve_scc(cli_job *job, void *components) { return barge_scc(job->graph, components); }
static barge_status solve_kcore(cli_job *job, void *cores) { return barge_kcore(job->graph, cores); }
static barge_status solve_lcc(cli_job *job, void *coefficients) { return barge_lcc(job->graph, coefficients); }

static uint64_t cdlp_steps(const cli_settings *settings) {
    return cli_count_or(settings->iterations, USUAL_CDLP_STEPS);
}

static barge_status solve_cdlp(cli_job *job, void *labels) {
    job->iterations = cdlp_steps(&job->run->settings);
    return barge_cdlp(job->graph, job->iterations, labels);
}

static void check_harmonic(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    const uint64_t registers = settings->registers.value;
    if ((registers & (registers - 1)) != 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--registers takes a power of two, such as 64, 256 or 1024");
    if (settings->registers.given && settings->harmonic_method.value == BARGE_HARMONIC_EXACT)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--registers is for --method estimate; leave out one of the two");
}

static barge_status solve_harmonic(cli_job *job, void *scores) {
    const cli_settings *settings = &job->run->settings;
    const barge_harmonic_options options = {.method = (barge_harmonic_method)settings->harmonic_method.value,
                                            .registers = (uint32_t)settings->registers.value,
                                            .checkpoint = cli_job_checkpoint(job)};
    barge_harmonic_report report;
    BARGE_TRY(barge_harmonic_plan(job->graph, &options, &report));
    if (report.registers == 0) {
        cli_say(job->run, "The scores are exact, from a search from every vertex.");
    } else {
        cli_say(job->run, "Estimating by HyperBall, with %s a vertex, which need %.1f MiB%s.",
                cli_counted(report.registers, "register", "registers").text,
                ceil(10.0 * (double)report.register_bytes / (1 << 20)) / 10,
                barge_ranks(job->run->context) > 1 ? " in the largest process" : "");
        cli_say(job->run, "A score's standard error is %.2g%% of it; four times the --registers halve that.",
                100 * report.standard_error);
    }
    BARGE_TRY(barge_harmonic(job->graph, &options, scores, &report));
    job->iterations = report.steps;
    return BARGE_OK;
}

static barge_status run_bfs(const cli_run *run) {
    const algorithm bfs = {.column = "depth",
                           .needs = {.layouts = BARGE_BFS_LAYOUTS, .steps = 1, .ignores_weights = true},
                           .solve = solve_bfs,
                           .has_integers = true,
                           .gives_depths = true};
    return run_algorithm(run, &bfs);
}

static barge_status run_sssp(const cli_run *run) {
    const algorithm by_edges = {.column = "distance",
                                .needs = {.layouts = BARGE_BFS_LAYOUTS, .steps = 1},
                                .solve = solve_bfs,
                                .gives_depths = true};
    const algorithm by_weights = {
        .column = "distance",
        .needs = {.layouts = BARGE_SSSP_LAYOUTS, .steps = 1, .lengths = true, .keeps_lightest = true},
        .solve = solve_sssp};
    return run_algorithm(run, run->settings.unweighted ? &by_edges : &by_weights);
}

static barge_status run_wcc(const cli_run *run) {
    const algorithm wcc = {.column = "component",
                           .needs = {.layouts = BARGE_WCC_LAYOUTS, .steps = 1, .ignores_weights = true},
                           .solve = solve_wcc,
                           .has_integers = true,
                           .groups = "components"};
    return run_algorithm(run, &wcc);
}

static barge_status run_cdlp(const cli_run *run) {
    const algorithm cdlp = {
        .column = "community",
        .needs = {.layouts = BARGE_CDLP_LAYOUTS, .steps = cdlp_steps(&run->settings), .ignores_weights = true},
        .solve = solve_cdlp,
        .has_integers = true,
        .groups = "communities"};
    return run_algorithm(run, &cdlp);
}

static barge_status run_lcc(const cli_run *run) {
    const algorithm lcc = {.column = "clustering",
                           .noun = "clustering coefficient",
                           .needs = {.layouts = BARGE_LCC_LAYOUTS, .steps = 1, .ignores_weights = true},
                           .solve = solve_lcc,
                           .is_highest_first = true};
    return run_algorithm(run, &lcc);
}

static barge_status run_scc(const cli_run *run) {
    const algorithm scc = {.column = "component",
                           .needs = {.layouts = BARGE_SCC_LAYOUTS, .steps = 1, .ignores_weights = true},
                           .solve = solve_scc,
                           .has_integers = true,
                           .groups = "components"};
    return run_algorithm(run, &scc);
}

static barge_status run_kcore(const cli_run *run) {
    const algorithm kcore = {.column = "core",
                             .noun = "core number",
                             .needs = {.layouts = BARGE_KCORE_LAYOUTS, .steps = 1, .ignores_weights = true},
                             .solve = solve_kcore,
                             .has_integers = true,
                             .is_highest_first = true};
    return run_algorithm(run, &kcore);
}

static barge_status run_harmonic(const cli_run *run) {
    const algorithm harmonic = {
        .column = "harmonic",
        .noun = "harmonic centrality",
        .needs = {.layouts = BARGE_HARMONIC_LAYOUTS, .steps = HARMONIC_STEPS, .ignores_weights = true},
        .solve = solve_harmonic,
        .is_highest_first = true};
    return run_algorithm(run, &harmonic);
}

const cli_command bfs_command = {
    .name = "bfs",
    .known_as = "hops|breadth-first",
    .summary = "count the fewest edges from a root to each vertex",
    .examples = {{.purpose = "The 20 vertices nearest to one", .arguments = "links.csv --root Jazz --top 20"},
                 {.purpose = "How far every vertex is from reaching it",
                  .arguments = "links.csv --root Jazz --reverse -o depths.csv"}},
    .usage = "--root VERTEX [OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP,
    .groups = COMMON_GROUPS | CLI_ROOT | CLI_CHECKPOINT,
    .can_use_gpu = true,
    .idle_groups = CLI_WEIGHTS | CLI_DIGITS,
    .check = check_root,
    .run = run_bfs};

const cli_command sssp_command = {
    .name = "sssp",
    .known_as = "dijkstra|shortest-path|shortest-paths|distances",
    .summary = "find the shortest distances from a root, by the weights",
    .examples = {{.purpose = "Distances from one place, by the column named km",
                  .arguments = "roads.csv --root Oslo --weight km"},
                 {.purpose = "The ten nearest, on roads that run both ways",
                  .arguments = "roads.csv --root Oslo --weight km --undirected --top 10"}},
    .usage = "--root VERTEX [OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP,
    .groups = COMMON_GROUPS | CLI_ROOT | CLI_CHECKPOINT,
    .can_use_gpu = true,
    .check = check_root,
    .run = run_sssp};

const cli_command wcc_command = {
    .name = "wcc",
    .known_as = "cc|components|connected-components",
    .summary = "find the connected components, ignoring direction",
    .examples = {{.purpose = "Each vertex, and the lowest one that it is connected to", .arguments = "links.csv"},
                 {.purpose = "The same in order of vertex, for a spreadsheet",
                  .arguments = "links.csv --sort vertex -o components.csv"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP,
    .groups = COMMON_GROUPS,
    .idle_groups = CLI_WEIGHTS | CLI_DIGITS,
    .check = cli_job_check,
    .run = run_wcc};

const cli_command cdlp_command = {
    .name = "cdlp",
    .known_as = "lpa|communities|label-propagation",
    .summary = "find communities by propagating labels",
    .examples = {{.purpose = "Each vertex, and the one that its community is named after", .arguments = "links.csv"},
                 {.purpose = "The communities after 30 steps, for a spreadsheet",
                  .arguments = "links.csv --iterations 30 -o communities.csv"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP,
    .groups = COMMON_GROUPS | CLI_CDLP,
    .idle_groups = CLI_WEIGHTS | CLI_DIGITS,
    .check = cli_job_check,
    .run = run_cdlp};

const cli_command lcc_command = {.name = "lcc",
                                 .known_as = "clustering|triangles",
                                 .summary = "find each vertex's local clustering coefficient",
                                 .examples = {{.purpose = "The ten vertices whose neighbours are most tightly linked",
                                               .arguments = "links.csv --top 10"},
                                              {.purpose = "All coefficients of an undirected graph",
                                               .arguments = "links.csv --undirected -o clustering.csv"}},
                                 .usage = "[OPTIONS] INPUT...",
                                 .description = CLI_INPUT_HELP,
                                 .groups = COMMON_GROUPS,
                                 .idle_groups = CLI_WEIGHTS,
                                 .check = cli_job_check,
                                 .run = run_lcc};

const cli_command scc_command = {
    .name = "scc",
    .known_as = "strong-components|strongly-connected-components|tarjan",
    .summary = "find the strongly connected components",
    .examples = {{.purpose = "Each vertex, and the lowest one that shares a cycle with it", .arguments = "links.csv"},
                 {.purpose = "The same in order of vertex, for a spreadsheet",
                  .arguments = "links.csv --sort vertex -o components.csv"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP,
    .groups = COMMON_GROUPS,
    .idle_groups = CLI_WEIGHTS | CLI_DIGITS,
    .check = cli_job_check,
    .run = run_scc};

const cli_command kcore_command = {
    .name = "kcore",
    .known_as = "k-core|core|cores|coreness|core-number",
    .summary = "find each vertex's core number, ignoring direction",
    .examples = {{.purpose = "Ten vertices of the innermost core", .arguments = "links.csv --top 10"},
                 {.purpose = "All core numbers, for a spreadsheet", .arguments = "links.csv -o cores.csv"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP,
    .groups = COMMON_GROUPS,
    .idle_groups = CLI_WEIGHTS | CLI_DIGITS,
    .check = cli_job_check,
    .run = run_kcore};

const cli_command harmonic_command = {
    .name = "harmonic",
    .known_as = "closeness|hyperball|harmonic-centrality",
    .summary = "rank by the sum of 1/distance from every other vertex",
    .examples = {{.purpose = "The ten vertices that are nearest from all others", .arguments = "links.csv --top 10"},
                 {.purpose = "Estimates with a standard error of about 3%",
                  .arguments = "links.csv --method estimate --registers 1024 -o harmonic.csv"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP,
    .groups = COMMON_GROUPS | CLI_HARMONIC | CLI_CHECKPOINT,
    .can_use_gpu = true,
    .idle_groups = CLI_WEIGHTS,
    .check = check_harmonic,
    .run = run_harmonic};
