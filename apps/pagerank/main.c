#include <cli/job.h>

#include <barge/memory.h>
#include <barge/pagerank.h>
#include <barge/scores.h>

#include <math.h>

/* For bounds, which must not be understated. */
static double round_up_to_two_digits(double number) {
    const double unit = pow(10, floor(log10(number)) - 1);
    return ceil(number / unit) * unit;
}

static void check(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    if (settings->iterations.given && (settings->tolerance.given || settings->max_iterations.given))
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "--iterations fixes the number of steps, so it does not go with --tol or --max-iterations");
    const double damping = settings->damping.given ? settings->damping.value : BARGE_DEFAULT_DAMPING;
    const double tolerance = settings->tolerance.given ? settings->tolerance.value : BARGE_DEFAULT_TOLERANCE;
    const double least = barge_pagerank_least_tolerance(damping);
    if (!settings->iterations.given && tolerance < least)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "double precision cannot prove an error of %g at damping %.15g; give --tol %.2g or more", tolerance,
                   damping, round_up_to_two_digits(least));
}

static barge_status solve(cli_job *job, double *scores) {
    const cli_settings *settings = &job->run->settings;
    const barge_pagerank_options options = {.damping = settings->damping.value,
                                            .damping_given = settings->damping.given,
                                            .tolerance = settings->tolerance.value,
                                            .max_iterations = settings->max_iterations.value,
                                            .fixed_steps = settings->iterations.given,
                                            .iterations = settings->iterations.value};
    barge_pagerank_report reached = {0};
    const barge_status status = barge_pagerank(job->graph, &options, scores, &reached);
    cli_job_solved(job);
    job->iterations = reached.iterations;
    job->error_bound = reached.error_bound;
    job->converged = reached.converged;
    return status;
}

/* The scores are committed last, so that a run that fails in any way leaves none. */
static barge_status write_results(const cli_job *job, const double *scores) {
    const cli_run *run = job->run;
    const barge_scores_options options = {"pagerank", (int)run->settings.digits.value, run->settings.top.value};
    barge_status status = barge_scores_write(run->output, job->graph, scores, &options);
    if (status == BARGE_OK) status = cli_job_report(job);
    if (status == BARGE_OK) status = barge_output_commit(run->output);
    if (status == BARGE_OK)
        cli_say(run, "Ranked in %s, to an L1 error of at most %.2g; %.3g s in all, on %s of %s.",
                cli_counted(job->iterations, "iteration", "iterations").text, round_up_to_two_digits(job->error_bound),
                barge_seconds() - run->started, cli_counted((uint64_t)barge_ranks(run->context), "rank", "ranks").text,
                cli_counted((uint64_t)barge_threads(run->context), "thread", "threads").text);
    return status;
}

static barge_status rank_graph(const cli_run *run) {
    cli_job job;
    barge_status status = cli_job_read(run, &job);
    if (status != BARGE_OK) return status;
    double *scores = barge_allocate(run->context, barge_graph_slots(job.graph), sizeof *scores);
    status = solve(&job, scores);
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
        .description =
            "Ranks the vertices of a graph, highest first, alone or under mpirun.\n"
            "Each INPUT is an edge list, plain or gzipped, with two integer ids on each line; - is standard input.\n"
            "Exit codes: 0 done, 1 run-time failure, 2 wrong usage, 3 bad input, 4 not converged.",
        .groups = CLI_ALWAYS | CLI_INPUT | CLI_PAGERANK | CLI_RANKING | CLI_REPORT,
        .check = check,
        .run = rank_graph,
        .not_converged_advice = "; raise --max-iterations or --tol"};
    return cli_main(&command, count, arguments);
}
