#include "command.h"

#include "pagerank/pagerank.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/scores.h>

#include <math.h>

static double damping_of(const cli_settings *settings) {
    return settings->damping.given ? settings->damping.value : BARGE_DEFAULT_DAMPING;
}

static double tolerance_of(const cli_settings *settings) {
    return settings->tolerance.given ? settings->tolerance.value : BARGE_DEFAULT_TOLERANCE;
}

static bool is_personalized(const cli_settings *settings) { return settings->seeds.count > 0 || settings->personalize; }

static void check(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    if (settings->iterations.given) {
        if (settings->tolerance.given || settings->max_iterations.given || settings->start)
            barge_fail(context, BARGE_ERROR_ARGUMENT,
                       "--iterations fixes the steps and their start, so it does not go with --tol, --max-iterations "
                       "or --start");
        return;
    }
    /* The graph is not read yet. So this refuses only what no graph allows, and advises what every graph does. */
    const double damping = damping_of(settings);
    const double tolerance = tolerance_of(settings);
    if (tolerance < barge_pagerank_least_tolerance(damping, is_personalized(settings)))
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "double precision cannot prove an error of %g at damping %.15g; give --tol %.2g or more", tolerance,
                   damping, barge_round_bound_up(barge_pagerank_least_tolerance(damping, true)));
}

static barge_status add_seeds(const cli_job *job, double *teleport) {
    const cli_list *seeds = &job->run->settings.seeds;
    barge_address addresses[CLI_LIST_CAPACITY];
    BARGE_TRY(cli_job_find(job, "--seed", seeds->items, seeds->count, addresses));
    for (size_t i = 0; i < seeds->count; i++)
        if (addresses[i].rank == (uint32_t)barge_rank(job->run->context)) teleport[addresses[i].slot] += 1;
    return BARGE_OK;
}

/* Adds the weights of --seed and --personalize to `teleport`. */
static barge_status read_teleport(const cli_job *job, double *teleport) {
    barge_context *context = job->run->context;
    const cli_settings *settings = &job->run->settings;
    if (settings->seeds.count > 0) BARGE_TRY(add_seeds(job, teleport));
    if (settings->personalize)
        BARGE_TRY(barge_values_read(job->graph, settings->personalize, BARGE_VERTEX_WEIGHTS, teleport, NULL));
    uint64_t seeds = 0;
    for (uint32_t slot = 0; slot < barge_graph_slots(job->graph); slot++) seeds += teleport[slot] > 0;
    BARGE_TRY(barge_reduce(context, &seeds, 1, BARGE_UINT64, BARGE_SUM));
    if (seeds == 0)
        barge_fail(context, BARGE_ERROR_INPUT, "%s: no vertex has a weight above zero; give at least one",
                   settings->personalize);
    else
        cli_say(job->run, "Teleports go to %s.", cli_counted(seeds, "vertex", "vertices").text);
    return barge_agree(context, "reading the seeds");
}

static barge_status read_start(const cli_job *job, double *scores) {
    uint64_t known = 0;
    memset(scores, 0, barge_graph_slots(job->graph) * sizeof *scores);
    BARGE_TRY(barge_values_read(job->graph, job->run->settings.start, BARGE_EARLIER_SCORES, scores, &known));
    cli_say(job->run, "Starting from the earlier scores of %s.", cli_counted(known, "vertex", "vertices").text);
    return BARGE_OK;
}

static barge_status solve(cli_job *job, double *scores) {
    barge_context *context = job->run->context;
    const cli_settings *settings = &job->run->settings;
    BARGE_SCOPED double *teleport = NULL;
    if (is_personalized(settings))
        teleport = barge_allocate_zeroed(context, barge_graph_slots(job->graph), sizeof *teleport);
    BARGE_TRY(barge_agree(context, "making room for the scores"));
    if (teleport) BARGE_TRY(read_teleport(job, teleport));
    if (settings->start) BARGE_TRY(read_start(job, scores));

    const barge_pagerank_options options = {.damping = settings->damping.value,
                                            .damping_given = settings->damping.given,
                                            .tolerance = settings->tolerance.value,
                                            .max_iterations = settings->max_iterations.value,
                                            .fixed_steps = settings->iterations.given,
                                            .iterations = settings->iterations.value,
                                            .teleport = teleport,
                                            .start = settings->start ? scores : NULL,
                                            .dangling_uniform = settings->dangling.value,
                                            .checkpoint = cli_job_checkpoint(job)};
    barge_pagerank_report reached = {0};
    const barge_status status = barge_pagerank(job->graph, &options, scores, &reached);
    cli_job_solved(job, status);
    job->iterations = reached.iterations;
    job->error_bound = reached.error_bound;
    job->converged = reached.converged;
    return status;
}

static barge_status write_scores(cli_job *job, const double *scores) {
    const barge_scores_options options = cli_job_table(job, "pagerank");
    BARGE_TRY(barge_scores_write(job->run->output, job->graph, scores, &options, &job->formulas));
    char done[128] = "";
    BARGE_APPEND(done, "Ranked in %s, to an L1 error of at most %.2g",
                 cli_counted(job->iterations, "iteration", "iterations").text, barge_round_bound_up(job->error_bound));
    return cli_job_commit(job, done);
}

/* For the choice of a partition. On the graphs that partition well, acceleration about halves the steps of plain
 * iteration. */
static uint64_t expected_steps(const cli_settings *settings) {
    if (settings->iterations.given) return settings->iterations.value;
    const double plain_steps = log(tolerance_of(settings)) / log(damping_of(settings));
    return (uint64_t)fmin(fmax(plain_steps / 2, 1), 1e12);
}

static barge_status rank_graph(const cli_run *run) {
    CLI_SCOPED_JOB cli_job job = {0};
    BARGE_TRY(cli_job_read(run, &job, (cli_needs){.steps = expected_steps(&run->settings)}));
    BARGE_SCOPED double *scores = barge_allocate(run->context, barge_graph_slots(job.graph), sizeof *scores);
    const barge_status status = solve(&job, scores);
    if (status == BARGE_OK) return write_scores(&job, scores);
    /* The report still says how far the run came. */
    if (status == BARGE_ERROR_NOT_CONVERGED) BARGE_TRY(cli_job_report(&job));
    return status;
}

const cli_command pagerank_command = {
    .name = "pagerank",
    .known_as = "pr|rank|ppr",
    .summary = "score the vertices of a graph by PageRank",
    .examples = {{.purpose = "The ten vertices with the highest scores", .arguments = "links.csv --top 10"},
                 {.purpose = "All scores as seen from one vertex, for a spreadsheet",
                  .arguments = "links.csv --seed Jazz -o scores.csv"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP "\nExit codes: 0 done, 1 failure, 2 wrong usage, 3 bad input, 4 not converged.",
    .groups = CLI_ALWAYS | CLI_READS_GRAPH | CLI_WRITES_TABLE | CLI_PAGERANK | CLI_REPORT | CLI_CHECKPOINT,
    .check = check,
    .run = rank_graph,
    .not_converged_advice = "; raise --max-iterations or --tol",
    .can_use_gpu = true};
