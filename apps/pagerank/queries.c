#include "queries.h"

#include "pagerank/pagerank.h"
#include "read/read.h"
#include "seeds.h"
#include "util/util.h"

#include <barge/memory.h>
#include <barge/queries.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void check_queries(barge_context *context, const cli_settings *settings) {
    const bool until_order = settings->until.value == CLI_UNTIL_ORDER;
    if (!settings->queries && !until_order) return;
    const char *option = settings->queries ? "--queries" : "--until order";
    if (settings->top.value == 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s needs --top, to say how many rows matter", option);
    if (settings->iterations.given || settings->checkpoint)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s does not go with --iterations or --checkpoint", option);
    if (settings->queries && (has_seeds(settings) || settings->start))
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "--queries gives the seeds, so it does not go with --seed, --personalize or --start");
}

static barge_status read_queries(const cli_job *job, query_file *file) {
    const char *path = job->run->settings.queries;
    BARGE_TRY(barge_query_file_read(job->graph, path, cli_seed_search(job), file));
    cli_say_skipped_seeds(job, &file->tally);
    if (file->names.count == 0 && file->emptied == 0)
        barge_fail(job->run->context, BARGE_ERROR_INPUT, "%s: there are no queries in it", path);
    else if (file->names.count == 0)
        barge_fail(job->run->context, BARGE_ERROR_INPUT,
                   "%s: no query has a seed that is a vertex of the graph; give at least one", path);
    else if (file->emptied > 0)
        cli_say(job->run, "Left out %s without any other seed.", cli_counted(file->emptied, "query", "queries").text);
    return barge_agree(job->run->context, "reading the queries");
}

/* The same on all ranks. */
typedef struct answers {
    size_t count, top;
    barge_ranked *rows;
    barge_query_report *reports;
    uint64_t proved, local; /* how many have a proved order, and how many stayed local */
} answers;

static void release_answers(answers *found) {
    barge_free(found->rows);
    barge_free(found->reports);
}

static barge_exclusion exclusion_of(const cli_settings *settings) {
    if (!settings->exclude.given) return BARGE_EXCLUDE_NOTHING;
    return settings->exclude.value == CLI_EXCLUDE_NEIGHBORS ? BARGE_EXCLUDE_NEIGHBORS : BARGE_EXCLUDE_SEEDS;
}

/* The job gets the most iterations and the largest bound of any query. */
static barge_status solve(cli_job *job, const query_file *file, answers *found) {
    barge_context *context = job->run->context;
    const cli_settings *settings = &job->run->settings;
    found->count = file->names.count;
    found->top = barge_min(settings->top.value, job->summary.vertices);
    found->rows = barge_allocate(context, found->count, found->top * sizeof *found->rows);
    found->reports = barge_allocate(context, found->count, sizeof *found->reports);
    BARGE_TRY(barge_agree(context, "making room for the answers"));
    const barge_queries queries = {
        .count = found->count, .starts = file->starts, .seeds = file->seeds, .weights = file->weights};
    const barge_queries_options options = {.top = found->top,
                                           .damping = settings->damping.value,
                                           .damping_given = settings->damping.given,
                                           .tolerance = settings->tolerance.value,
                                           .max_iterations = settings->max_iterations.value,
                                           .dangling_uniform = settings->dangling.value,
                                           .until_order = settings->until.value == CLI_UNTIL_ORDER,
                                           .exclude = exclusion_of(settings),
                                           .only = job->shown};
    const barge_status status = barge_pagerank_many(job->graph, &queries, &options, found->rows, found->reports);
    cli_job_solved(job, status);
    if (status != BARGE_OK && status != BARGE_ERROR_NOT_CONVERGED) return status;
    for (size_t query = 0; query < found->count; query++) {
        const barge_query_report *report = &found->reports[query];
        job->iterations = barge_max(job->iterations, report->iterations);
        job->error_bound = fmax(job->error_bound, report->error_bound);
        found->proved += report->order_proved;
        found->local += report->stayed_local;
    }
    job->converged = status == BARGE_OK;
    return status;
}

static void summarize(const cli_job *job, const answers *found, char *done, size_t capacity) {
    const cli_settings *settings = &job->run->settings;
    char text[256] = "";
    BARGE_APPEND(text, "Ranked %s (%s), each to an L1 error of at most %.2g",
                 cli_counted(found->count, "query", "queries").text, cli_counted(found->local, "local", "local").text,
                 barge_round_bound_up(job->error_bound));
    if (settings->until.value == CLI_UNTIL_ORDER) {
        BARGE_APPEND(text, "; the order is proved for %s", cli_counted(found->proved, "query", "queries").text);
        if (found->proved < found->count)
            BARGE_APPEND(text, ", and %s a tie within --tol",
                         cli_counted(found->count - found->proved, "has", "have").text);
    }
    snprintf(done, capacity, "%s", text);
}

typedef struct table_row {
    barge_text query;
    uint64_t id;
    double score;
    uint64_t position;
} table_row;

static int compare_ids(const void *a, const void *b) {
    const uint64_t first = ((const table_row *)a)->id, second = ((const table_row *)b)->id;
    return (first > second) - (first < second);
}

/* Each rank writes the rows of its share of the queries. */
static barge_status write_answers(cli_job *job, const query_file *file, const answers *found) {
    barge_context *context = job->run->context;
    const barge_range share =
        barge_range_even(found->count, (uint64_t)barge_rank(context), (uint64_t)barge_ranks(context));
    const size_t most = (share.end - share.first) * found->top;
    BARGE_SCOPED table_row *rows = barge_allocate(context, most, sizeof *rows);
    BARGE_SCOPED uint64_t *ids = barge_allocate(context, most, sizeof *ids);
    BARGE_SCOPED uint64_t *positions = barge_allocate(context, most, sizeof *positions);
    BARGE_TRY(barge_agree(context, "writing the answers"));
    size_t count = 0;
    for (size_t query = share.first; query < share.end; query++) {
        const barge_ranked *ranked = found->rows + query * found->top;
        const size_t length = found->reports[query].rows;
        for (size_t i = 0; i < length; i++)
            rows[count + i] = (table_row){
                .query = file->names.items[query], .id = ranked[i].id, .score = ranked[i].score, .position = i + 1};
        if (job->run->settings.sort.value) qsort(rows + count, length, sizeof *rows, compare_ids);
        count += length;
    }
    for (size_t i = 0; i < count; i++) {
        ids[i] = rows[i].id;
        positions[i] = rows[i].position;
    }
    const barge_column names = {
        .name = "query", .type = BARGE_COLUMN_TEXT, .values = &rows->query, .stride = sizeof *rows};
    const barge_column scores = {.name = "pagerank", .values = &rows->score, .stride = sizeof *rows};
    const row_table table = {.rows = count,
                             .leading = &names,
                             .has_vertices = true,
                             .ids = ids,
                             .columns = &scores,
                             .column_count = 1,
                             .positions = positions};
    char done[256];
    summarize(job, found, done, sizeof done);
    return cli_job_write_rows(job, table, done);
}

barge_status answer_queries(cli_job *job) {
    __attribute__((cleanup(barge_query_file_release))) query_file file = {0};
    __attribute__((cleanup(release_answers))) answers found = {0};
    BARGE_TRY(read_queries(job, &file));
    BARGE_TRY(solve(job, &file, &found));
    return write_answers(job, &file, &found);
}
