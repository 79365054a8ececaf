/* The commands for the rankings in <barge/centrality.h>. */
#include "commands.h"
#include "pagerank/pagerank.h"
#include "spectral/spectral.h"
#include "util/util.h"

#include <barge/barge.h>

#include <math.h>

enum {
    GROUPS = CLI_ALWAYS | CLI_READS_GRAPH | CLI_WRITES_TABLE | CLI_REPORT | CLI_CHECKPOINT | CLI_CONVERGES,
    /* For the choice of a partition. The graphs that partition well are those that converge slowly. */
    EXPECTED_STEPS = 100,
    MOST_COLUMNS = 2
};

#define EXIT_CODES_HELP "\nExit codes: 0 done, 1 failure, 2 wrong usage, 3 bad input, 4 not converged."

typedef struct ranking {
    const char *columns[MOST_COLUMNS]; /* the last orders the rows */
    size_t column_count;
    const char *norm; /* of the error, with its article */
    barge_status (*solve)(const cli_job *job, const barge_iteration_options *limits, double *const *scores,
                          barge_centrality_report *report);
} ranking;

static void check(barge_context *context, const cli_settings *settings) {
    cli_job_check(context, settings);
    if (settings->tolerance.given && settings->tolerance.value < BARGE_LEAST_TOLERANCE)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "double precision cannot reach an error of %g; give --tol %g or more",
                   settings->tolerance.value, BARGE_LEAST_TOLERANCE);
}

/* Says in the command's own terms what would help. The report still says how far the run came. */
static barge_status give_up(const cli_job *job, const barge_centrality_report *report) {
    barge_context *context = job->run->context;
    char message[BARGE_MESSAGE_BYTES] = "";
    if (report->alpha > 0 && report->eigenvalue > 0)
        BARGE_APPEND(message,
                     "--alpha %g diverges, since the graph's largest eigenvalue is %.6g; give --alpha %g or less, or "
                     "leave it out",
                     report->alpha, report->eigenvalue, barge_largest_alpha(report->eigenvalue));
    else if (report->alpha > 0 && !isfinite(report->iteration.error))
        BARGE_APPEND(message, "%s; lower --alpha, or raise --max-iterations", barge_context_message(context));
    else
        BARGE_APPEND(message, "%s; raise --max-iterations or --tol", barge_context_message(context));
    BARGE_TRY(cli_job_report(job));
    barge_fail(context, BARGE_ERROR_NOT_CONVERGED, "%s", message);
    return barge_agree(context, "giving up");
}

static barge_status run_ranking(const cli_run *run, const ranking *chosen) {
    CLI_SCOPED_JOB cli_job job = {0};
    BARGE_TRY(cli_job_read(run, &job, (cli_needs){.steps = EXPECTED_STEPS}));
    const size_t slots = barge_graph_slots(job.graph);
    BARGE_SCOPED double *values = barge_allocate(run->context, chosen->column_count * slots, sizeof *values);
    BARGE_TRY(barge_agree(run->context, "making room for the scores"));
    double *scores[MOST_COLUMNS];
    barge_column columns[MOST_COLUMNS];
    for (size_t i = 0; i < chosen->column_count; i++) {
        scores[i] = values + i * slots;
        columns[i] = (barge_column){.name = chosen->columns[i], .values = scores[i]};
    }

    const barge_iteration_options limits = {.tolerance = run->settings.tolerance.value,
                                            .max_iterations = run->settings.max_iterations.value,
                                            .checkpoint = cli_job_checkpoint(&job)};
    barge_centrality_report report = {0};
    const barge_status status = chosen->solve(&job, &limits, scores, &report);
    cli_job_solved(&job, status);
    job.iterations = report.iteration.iterations;
    job.error_bound = fmin(report.iteration.error, 2); /* no two results are further apart */
    job.is_estimate = !report.iteration.is_proved;
    job.converged = report.iteration.converged;
    if (status == BARGE_ERROR_NOT_CONVERGED) return give_up(&job, &report);
    BARGE_TRY(status);

    char done[128] = "";
    BARGE_APPEND(done, "Ranked in %s, to %s error of %s %.2g (%s)",
                 cli_counted(job.iterations, "iteration", "iterations").text, chosen->norm,
                 job.is_estimate ? "about" : "at most", job.error_bound > 0 ? barge_round_bound_up(job.error_bound) : 0,
                 job.is_estimate ? "estimated" : "proved");
    const cli_table table = {
        .columns = columns, .column_count = chosen->column_count, .sort_column = chosen->column_count - 1};
    return cli_job_write(&job, table, done);
}

static barge_status solve_hits(const cli_job *job, const barge_iteration_options *limits, double *const *scores,
                               barge_centrality_report *report) {
    return barge_hits(job->graph, limits, scores[0], scores[1], report);
}

static barge_status solve_katz(const cli_job *job, const barge_iteration_options *limits, double *const *scores,
                               barge_centrality_report *report) {
    const cli_real alpha = job->run->settings.alpha;
    const barge_katz_options options = {.iteration = *limits, .alpha = alpha.value};
    BARGE_TRY(barge_katz(job->graph, &options, scores[0], report));
    if (!alpha.given) cli_say(job->run, "Chose --alpha %g, which is sure to converge on this graph.", report->alpha);
    return BARGE_OK;
}

static barge_status solve_eigenvector(const cli_job *job, const barge_iteration_options *limits, double *const *scores,
                                      barge_centrality_report *report) {
    BARGE_TRY(barge_eigenvector(job->graph, limits, scores[0], report));
    cli_say(job->run, "The largest eigenvalue is %.9g.", report->eigenvalue);
    if (report->may_be_ambiguous)
        cli_say(job->run, "Several %scomponents have that eigenvalue, so the scores may not be unique.",
                job->summary.undirected ? "" : "strong ");
    return BARGE_OK;
}

static barge_status run_hits(const cli_run *run) {
    const ranking hits = {.columns = {"hub", "authority"}, .column_count = 2, .norm = "an L1", .solve = solve_hits};
    return run_ranking(run, &hits);
}

static barge_status run_katz(const cli_run *run) {
    const ranking katz = {.columns = {"katz"}, .column_count = 1, .norm = "an L2", .solve = solve_katz};
    return run_ranking(run, &katz);
}

static barge_status run_eigenvector(const cli_run *run) {
    const ranking eigenvector = {
        .columns = {"eigenvector"}, .column_count = 1, .norm = "an L2", .solve = solve_eigenvector};
    return run_ranking(run, &eigenvector);
}

const cli_command hits_command = {
    .name = "hits",
    .known_as = "hubs|authorities|hub-score|authority-score",
    .summary = "score the vertices as hubs and as authorities",
    .examples = {{.purpose = "The ten best authorities", .arguments = "links.csv --top 10"},
                 {.purpose = "Both scores of every vertex, for a spreadsheet", .arguments = "links.csv -o hits.csv"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP EXIT_CODES_HELP,
    .groups = GROUPS,
    .can_use_gpu = true,
    .check = check,
    .run = run_hits};

const cli_command katz_command = {
    .name = "katz",
    .known_as = "katz-centrality|alpha-centrality",
    .summary = "score the vertices by the walks that end at them",
    .examples = {{.purpose = "The ten highest, with an alpha that suits the graph", .arguments = "links.csv --top 10"},
                 {.purpose = "All scores, with little credit for long walks",
                  .arguments = "links.csv --alpha 0.001 -o katz.csv"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP EXIT_CODES_HELP,
    .groups = GROUPS | CLI_KATZ,
    .can_use_gpu = true,
    .check = check,
    .run = run_katz};

const cli_command eigenvector_command = {
    .name = "eigenvector",
    .known_as = "eigen|evcent|eigenvector-centrality",
    .summary = "score the vertices by the leading eigenvector",
    .examples = {{.purpose = "The ten most central, by who points to them", .arguments = "links.csv --top 10"},
                 {.purpose = "All scores of an undirected graph", .arguments = "links.csv --undirected -o scores.csv"}},
    .usage = "[OPTIONS] INPUT...",
    .description = CLI_INPUT_HELP EXIT_CODES_HELP,
    .groups = GROUPS,
    .can_use_gpu = true,
    .check = check,
    .run = run_eigenvector};
