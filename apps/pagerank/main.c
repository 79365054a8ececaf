#include "util/util.h"

#include <cli/job.h>

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/pagerank.h>
#include <barge/scores.h>

#include <math.h>

/* For bounds, which must not be understated. */
static double round_up_to_two_digits(double number) {
    const double unit = pow(10, floor(log10(number)) - 1);
    return ceil(number / unit) * unit;
}

static double damping_of(const cli_settings *settings) {
    return settings->damping.given ? settings->damping.value : BARGE_DEFAULT_DAMPING;
}

static double tolerance_of(const cli_settings *settings) {
    return settings->tolerance.given ? settings->tolerance.value : BARGE_DEFAULT_TOLERANCE;
}

static void check(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    if (settings->iterations.given && (settings->tolerance.given || settings->max_iterations.given || settings->start))
        barge_fail(
            context, BARGE_ERROR_ARGUMENT,
            "--iterations fixes the steps and their start, so it does not go with --tol, --max-iterations or --start");
    const double damping = damping_of(settings), tolerance = tolerance_of(settings);
    const double least = barge_pagerank_least_tolerance(damping);
    if (!settings->iterations.given && tolerance < least)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "double precision cannot prove an error of %g at damping %.15g; give --tol %.2g or more", tolerance,
                   damping, round_up_to_two_digits(least));
}

static barge_status add_seeds(const cli_job *job, double *teleport) {
    barge_context *context = job->run->context;
    const cli_list *seeds = &job->run->settings.seeds;
    barge_address addresses[CLI_LIST_CAPACITY];
    const barge_status status = cli_job_find(job, "--seed", seeds->items, seeds->count, addresses);
    for (size_t i = 0; status == BARGE_OK && i < seeds->count; i++)
        if (addresses[i].rank == (uint32_t)barge_rank(context)) teleport[addresses[i].slot] += 1;
    return status;
}

static barge_status read_teleport(const cli_job *job, double *teleport) {
    barge_context *context = job->run->context;
    const cli_settings *settings = &job->run->settings;
    barge_status status = barge_agree(context, "reading the seeds");
    if (status == BARGE_OK && settings->seeds.count > 0) status = add_seeds(job, teleport);
    if (status == BARGE_OK && settings->personalize)
        status = barge_values_read(job->graph, settings->personalize, BARGE_VERTEX_WEIGHTS, teleport, NULL);
    uint64_t seeds = 0;
    for (uint32_t slot = 0; status == BARGE_OK && slot < barge_graph_slots(job->graph); slot++)
        seeds += teleport[slot] > 0;
    if (status == BARGE_OK) status = barge_reduce(context, &seeds, 1, BARGE_UINT64, BARGE_SUM);
    if (status != BARGE_OK) return status;
    if (seeds == 0)
        barge_fail(context, BARGE_ERROR_INPUT, "%s: no vertex has a weight above zero; give at least one",
                   settings->personalize);
    else
        cli_say(job->run, "Teleports go to %s.", cli_counted(seeds, "vertex", "vertices").text);
    return barge_agree(context, "reading the seeds");
}

static barge_status read_start(const cli_job *job, double *scores) {
    uint64_t known = 0;
    if (scores) memset(scores, 0, barge_graph_slots(job->graph) * sizeof *scores);
    const barge_status status =
        barge_values_read(job->graph, job->run->settings.start, BARGE_EARLIER_SCORES, scores, &known);
    if (status == BARGE_OK)
        cli_say(job->run, "Starting from the earlier scores of %s.", cli_counted(known, "vertex", "vertices").text);
    return status;
}

static barge_status solve(cli_job *job, const double *teleport, double *scores) {
    const cli_settings *settings = &job->run->settings;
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

static barge_status write_results(cli_job *job, const double *scores) {
    const barge_scores_options options = cli_job_table(job, "pagerank");
    const barge_status status = barge_scores_write(job->run->output, job->graph, scores, &options, &job->formulas);
    char done[128] = "";
    BARGE_APPEND(done, "Ranked in %s, to an L1 error of at most %.2g",
                 cli_counted(job->iterations, "iteration", "iterations").text,
                 round_up_to_two_digits(job->error_bound));
    return status == BARGE_OK ? cli_job_commit(job, done) : status;
}

/* On the graphs that partition well, acceleration about halves the steps of plain iteration. */
static uint64_t expected_steps(const cli_settings *settings) {
    if (settings->iterations.given) return settings->iterations.value;
    return (uint64_t)fmin(fmax(log(tolerance_of(settings)) / log(damping_of(settings)) / 2, 1), 1e12);
}

static barge_status rank_graph(const cli_run *run) {
    cli_job job;
    barge_status status = cli_job_read(run, &job, (cli_needs){.steps = expected_steps(&run->settings)});
    if (status != BARGE_OK) return status;
    double *scores = barge_allocate(run->context, barge_graph_slots(job.graph), sizeof *scores);
    const bool personalized = run->settings.seeds.count > 0 || run->settings.personalize;
    double *teleport =
        personalized ? barge_allocate_zeroed(run->context, barge_graph_slots(job.graph), sizeof *teleport) : NULL;
    if (personalized) status = read_teleport(&job, teleport);
    if (status == BARGE_OK && run->settings.start) status = read_start(&job, scores);
    if (status == BARGE_OK) status = solve(&job, teleport, scores);
    barge_free(teleport);
    if (status == BARGE_OK) {
        status = write_results(&job, scores);
    } else if (status == BARGE_ERROR_NOT_CONVERGED) {
        /* The report still says how far the run came. */
        const barge_status reported = cli_job_report(&job);
        if (reported != BARGE_OK) status = reported;
    }
    barge_free(scores);
    barge_graph_destroy(job.graph);
    return status;
}

int main(int count, char **arguments) {
    static const cli_command command = {
        .name = "pagerank",
        .usage = "[OPTIONS] INPUT...",
        .summary = "rank the vertices of a graph, alone or under mpirun",
        .description = "Each INPUT is a file, a folder of parts, or - for standard input.\n"
                       "Formats: edge lists and CSV, adjacency lists, Matrix Market, METIS and\n"
                       "DIMACS, plain or compressed; and what barge convert stores. Exit codes:\n"
                       "0 done, 1 run-time failure, 2 wrong usage, 3 bad input, 4 not converged.",
        .groups = CLI_ALWAYS | CLI_INPUT | CLI_PAGERANK | CLI_RANKING | CLI_REPORT | CLI_CHECKPOINT,
        .check = check,
        .run = rank_graph,
        .not_converged_advice = "; raise --max-iterations or --tol",
        .can_use_gpu = true};
    return cli_main(&command, count, arguments);
}
