#include "command.h"

#include "explain.h"
#include "pagerank/pagerank.h"
#include "queries.h"
#include "queries/queries.h"
#include "seeds.h"
#include "util/util.h"

#include <barge/memory.h>
#include <barge/scores.h>

#include <math.h>

static double damping_of(const cli_settings *settings) {
    return settings->damping.given ? settings->damping.value : BARGE_DEFAULT_DAMPING;
}

static double tolerance_of(const cli_settings *settings) {
    return settings->tolerance.given ? settings->tolerance.value : BARGE_DEFAULT_TOLERANCE;
}

static void check(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    if (settings->exclude.given && !has_seeds(settings) && !settings->queries)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--exclude needs seeds, from --seed, --personalize or --queries");
    check_queries(context, settings);
    check_explain(context, settings);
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
    if (tolerance < barge_pagerank_least_tolerance(damping, has_seeds(settings) || settings->queries))
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "double precision cannot prove an error of %g at damping %.15g; give --tol %.2g or more", tolerance,
                   damping, barge_round_bound_up(barge_pagerank_least_tolerance(damping, true)));
}

static barge_status read_start(const cli_job *job, double *scores) {
    if (job->summary.bipartite) {
        barge_fail(job->run->context, BARGE_ERROR_ARGUMENT, "--start does not go with a bipartite graph");
        return barge_agree(job->run->context, "reading --start");
    }
    uint64_t known = 0;
    memset(scores, 0, barge_graph_slots(job->graph) * sizeof *scores);
    BARGE_TRY(barge_values_read(job->graph, job->run->settings.start, BARGE_EARLIER_SCORES, scores, &known));
    cli_say(job->run, "Starting from the earlier scores of %s.", cli_counted(known, "vertex", "vertices").text);
    return BARGE_OK;
}

static barge_status rank_once(cli_job *job) {
    barge_context *context = job->run->context;
    const cli_settings *settings = &job->run->settings;
    BARGE_SCOPED double *scores = barge_allocate(context, barge_graph_slots(job->graph), sizeof *scores);
    BARGE_SCOPED double *teleport = NULL;
    if (has_seeds(settings)) teleport = barge_allocate_zeroed(context, barge_graph_slots(job->graph), sizeof *teleport);
    BARGE_TRY(barge_agree(context, "making room for the scores"));
    if (teleport) BARGE_TRY(read_seeds(job, teleport));
    BARGE_TRY(cli_job_exclude(job, teleport));
    if (settings->start) BARGE_TRY(read_start(job, scores));
    uint64_t explained = 0;
    if (settings->explain) BARGE_TRY(find_explained(job, &explained));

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
    bool is_proved = false;
    const barge_wanted_rows wanted = {.top = settings->top.value, .only = job->shown};
    const barge_status status =
        settings->until.value == CLI_UNTIL_ORDER
            ? barge_pagerank_until_order(job->graph, &options, wanted, scores, &reached, &is_proved)
            : barge_pagerank(job->graph, &options, scores, &reached);
    cli_job_solved(job, status);
    job->iterations = reached.iterations;
    job->error_bound = reached.error_bound;
    job->converged = reached.converged || is_proved;
    BARGE_TRY(status);

    char done[192] = "";
    BARGE_APPEND(done, "Ranked in %s, to an L1 error of at most %.2g",
                 cli_counted(job->iterations, "iteration", "iterations").text, barge_round_bound_up(job->error_bound));
    if (settings->until.value == CLI_UNTIL_ORDER)
        BARGE_APPEND(done, "%s", is_proved ? "; the order is proved" : "; the order has a tie within --tol");
    if (settings->explain) return write_explanation(job, &options, scores, explained, done);
    const barge_column column = {.name = "pagerank", .values = scores};
    return cli_job_write(job, (cli_table){.columns = &column, .column_count = 1}, done);
}

/* For the choice of a partition. On the graphs that partition well, acceleration about halves the steps of plain
 * iteration. */
static uint64_t expected_steps(const cli_settings *settings) {
    if (settings->iterations.given) return settings->iterations.value;
    const double plain_steps = log(tolerance_of(settings)) / log(damping_of(settings));
    return (uint64_t)fmin(fmax(plain_steps / 2, 1), 1e12);
}

static barge_status rank_graph(const cli_run *run) {
    const cli_settings *settings = &run->settings;
    /* Pushes from seeds follow the CSR, which the graph is born with. Tiles are then made only if they are needed. */
    const bool may_push = settings->queries || (settings->seeds.count > 0 && barge_ranks(run->context) == 1);
    const cli_needs needs = {.layouts = may_push ? BARGE_OUT_ROWS : 0, .steps = expected_steps(settings)};
    CLI_SCOPED_JOB cli_job job = {0};
    BARGE_TRY(cli_job_read(run, &job, needs));
    const barge_status status = settings->queries ? answer_queries(&job) : rank_once(&job);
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
