/* The commands for the algorithms in <barge/algorithms.h>. Each gives every vertex a number. */
#include "commands.h"
#include "util/util.h"

#include <cli/job.h>

#include <barge/barge.h>

#include <math.h>

enum { USUAL_CDLP_STEPS = 10, COMMON_GROUPS = CLI_ALWAYS | CLI_INPUT | CLI_RANKING | CLI_REPORT };

typedef struct algorithm {
    const char *column;
    cli_needs needs;
    /* Fills 8 bytes for each slot. */
    barge_status (*solve)(cli_job *job, void *values);
    bool has_integers, has_vertices, is_highest_first;
    bool gives_depths; /* of 4 bytes instead */
} algorithm;

/* Where they lie, from the last one back. */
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
    cli_job job;
    barge_status status = cli_job_read(run, &job, chosen->needs);
    if (status != BARGE_OK) return status;
    void *values = barge_allocate(run->context, barge_graph_slots(job.graph), sizeof(uint64_t));
    status = barge_agree(run->context, chosen->column);
    if (status == BARGE_OK) status = chosen->solve(&job, values);
    cli_job_solved(&job, status);
    if (status == BARGE_OK && chosen->gives_depths)
        widen_depths(values, barge_graph_slots(job.graph), chosen->has_integers);
    barge_scores_options table = cli_job_table(&job, chosen->column);
    table.lowest_first = !chosen->is_highest_first;
    table.are_vertices = chosen->has_vertices;
    if (status == BARGE_OK)
        status = chosen->has_integers ? barge_integers_write(run->output, job.graph, values, &table, &job.formulas)
                                      : barge_scores_write(run->output, job.graph, values, &table, &job.formulas);
    char done[64] = "";
    BARGE_APPEND(done, "Found each vertex's %s", chosen->column);
    if (status == BARGE_OK) status = cli_job_commit(&job, done);
    barge_free(values);
    barge_graph_destroy(job.graph);
    return status;
}

static void check_root(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    if (!settings->root) barge_fail(context, BARGE_ERROR_ARGUMENT, "give --root, with the vertex to start from");
}

static barge_status aim(const cli_job *job, barge_path_options *options) {
    barge_context *context = job->run->context;
    barge_address root;
    barge_status status = cli_job_find(job, "--root", &job->run->settings.root, 1, &root);
    if (status != BARGE_OK) return status;
    *options =
        (barge_path_options){root.rank == (uint32_t)barge_rank(context) ? barge_graph_ids(job->graph)[root.slot] : 0,
                             cli_job_checkpoint(job)};
    return barge_reduce(context, &options->root, 1, BARGE_UINT64, BARGE_MAX);
}

static barge_status solve_bfs(cli_job *job, void *depths) {
    barge_path_options options;
    barge_search_report report = {0};
    barge_status status = aim(job, &options);
    if (status == BARGE_OK) status = barge_bfs(job->graph, &options, depths, &report);
    job->iterations = report.steps;
    return status;
}

static barge_status solve_sssp(cli_job *job, void *distances) {
    if (!job->summary.weighted && job->summary.arcs > 0)
        barge_fail(
            job->run->context, BARGE_ERROR_INPUT,
            "%s: its edges have no weights; name their column with --weight, or give --unweighted to count edges",
            job->run->settings.operands[0]);
    barge_path_options options;
    barge_search_report report = {0};
    barge_status status = aim(job, &options);
    if (status == BARGE_OK) status = barge_sssp(job->graph, &options, distances, &report);
    job->iterations = report.steps;
    return status;
}

static barge_status solve_wcc(cli_job *job, void *components) { return barge_wcc(job->graph, components); }
static barge_status solve_lcc(cli_job *job, void *coefficients) { return barge_lcc(job->graph, coefficients); }

static uint64_t cdlp_steps(const cli_settings *settings) {
    return settings->iterations.given ? settings->iterations.value : USUAL_CDLP_STEPS;
}

static barge_status solve_cdlp(cli_job *job, void *labels) {
    return barge_cdlp(job->graph, job->iterations = cdlp_steps(&job->run->settings), labels);
}

static barge_status run_bfs(const cli_run *run) {
    return run_algorithm(
        run,
        &(algorithm){"depth", {BARGE_BFS_LAYOUTS, 1, .ignores_weights = true}, solve_bfs, true, .gives_depths = true});
}

static barge_status run_sssp(const cli_run *run) {
    if (run->settings.unweighted)
        return run_algorithm(
            run, &(algorithm){"distance", {BARGE_BFS_LAYOUTS, .steps = 1}, solve_bfs, .gives_depths = true});
    return run_algorithm(run, &(algorithm){"distance",
                                           {BARGE_SSSP_LAYOUTS, 1, .lengths = true, .keeps_lightest = true},
                                           .solve = solve_sssp});
}

static barge_status run_wcc(const cli_run *run) {
    return run_algorithm(
        run, &(algorithm){
                 "component", {BARGE_WCC_LAYOUTS, 1, .ignores_weights = true}, solve_wcc, true, .has_vertices = true});
}

static barge_status run_cdlp(const cli_run *run) {
    const cli_needs needs = {BARGE_CDLP_LAYOUTS, cdlp_steps(&run->settings), .ignores_weights = true};
    return run_algorithm(run, &(algorithm){"community", needs, solve_cdlp, true, .has_vertices = true});
}

static barge_status run_lcc(const cli_run *run) {
    return run_algorithm(
        run, &(algorithm){
                 "clustering", {BARGE_LCC_LAYOUTS, 1, .ignores_weights = true}, solve_lcc, .is_highest_first = true});
}

const cli_command bfs_command = {"barge bfs",
                                 "--root VERTEX [OPTIONS] INPUT...",
                                 "count the fewest edges from a root to each vertex",
                                 .groups = COMMON_GROUPS | CLI_ROOT | CLI_CHECKPOINT,
                                 check_root,
                                 run_bfs};
const cli_command sssp_command = {"barge sssp",
                                  "--root VERTEX [OPTIONS] INPUT...",
                                  "find the shortest distances from a root, by the weights",
                                  .groups = COMMON_GROUPS | CLI_ROOT | CLI_CHECKPOINT,
                                  check_root,
                                  run_sssp};
const cli_command wcc_command = {"barge wcc",
                                 "[OPTIONS] INPUT...",
                                 "find the connected components, ignoring direction",
                                 .groups = COMMON_GROUPS,
                                 cli_job_check,
                                 run_wcc};
const cli_command cdlp_command = {"barge cdlp",
                                  "[OPTIONS] INPUT...",
                                  "find communities by propagating labels",
                                  .groups = COMMON_GROUPS | CLI_CDLP,
                                  cli_job_check,
                                  run_cdlp};
const cli_command lcc_command = {"barge lcc",
                                 "[OPTIONS] INPUT...",
                                 "find each vertex's local clustering coefficient",
                                 .groups = COMMON_GROUPS,
                                 cli_job_check,
                                 run_lcc};
