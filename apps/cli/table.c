/* Turns --only, --exclude, --with and the other options of a table into what the library's writer takes. */
#include "table.h"

#include "util/util.h"
#include "words.h"

#include <barge/memory.h>

#include <sys/stat.h>

/* What --with knows without a vertices file, in the order of the enumeration. */
static const char *const computed_columns = "position|percentile|in_degree|out_degree";
enum { WITH_POSITION, WITH_PERCENTILE, WITH_IN_DEGREE, WITH_OUT_DEGREE };

/* Splits every --with at its commas, and returns how many names there are. */
static size_t split_names(barge_context *context, const cli_list *with, cli_more_columns *more) {
    size_t count = 0;
    for (size_t i = 0; i < with->count; i++) {
        for (const char *name = with->items[i]; name; count++) {
            const size_t length = strcspn(name, ",");
            if (length == 0 || length >= CLI_COLUMN_NAME_BYTES || count == CLI_MOST_MORE_COLUMNS) {
                barge_fail(context, BARGE_ERROR_ARGUMENT,
                           "--with needs up to %d names between commas, each of 1 to %d bytes, not \"%s\"",
                           CLI_MOST_MORE_COLUMNS, CLI_COLUMN_NAME_BYTES - 1, with->items[i]);
                return 0;
            }
            *(char *)mempcpy(more->names[count], name, length) = '\0';
            name = name[length] ? name + length + 1 : NULL;
        }
    }
    return count;
}

static bool can_be_read_again(const char *path) {
    struct stat file;
    if (strcmp(path, "-") == 0) return false;
    return stat(path, &file) != 0 || S_ISREG(file.st_mode) || S_ISDIR(file.st_mode);
}

void cli_table_check(barge_context *context, const cli_settings *settings) {
    cli_more_columns more;
    const size_t count = split_names(context, &settings->with, &more);
    for (size_t i = 0; i < count; i++) {
        const char *name = more.names[i];
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(name, more.names[earlier]) == 0)
                barge_fail(context, BARGE_ERROR_ARGUMENT, "--with names \"%s\" twice; give it once", name);
        const int computed = cli_place_in_list(computed_columns, name);
        if (computed == WITH_PERCENTILE && (settings->queries || settings->until.value == CLI_UNTIL_ORDER))
            barge_fail(context, BARGE_ERROR_ARGUMENT,
                       "--with percentile needs all the scores, so it does not go with --queries or --until order");
        if (computed != CLI_NOT_LISTED) continue;
        if (!settings->vertices)
            barge_fail(context, BARGE_ERROR_ARGUMENT,
                       "--with takes position, percentile, in_degree, out_degree, or a column of the --vertices file, "
                       "and there is no such file for \"%s\"",
                       name);
        else if (barge_rank(context) == 0 && !can_be_read_again(settings->vertices))
            barge_fail(context, BARGE_ERROR_ARGUMENT,
                       "--with %s reads the --vertices file again, so that cannot be a pipe; save it first", name);
    }
}

static barge_status prepare_column(cli_job *job, const barge_read_options *options, size_t index) {
    barge_column *column = &job->more.columns[index];
    *column = (barge_column){.name = job->more.names[index]};
    const int computed = cli_place_in_list(computed_columns, column->name);
    if (computed == WITH_POSITION) {
        column->type = BARGE_COLUMN_POSITION;
    } else if (computed == WITH_PERCENTILE) {
        column->type = BARGE_COLUMN_PERCENTILE;
    } else if (computed == WITH_OUT_DEGREE) {
        column->type = BARGE_COLUMN_UINT32;
        column->values = barge_graph_out_degrees(job->graph);
    } else if (computed == WITH_IN_DEGREE) {
        barge_degrees degrees;
        BARGE_TRY(barge_graph_degrees(job->graph, &degrees));
        column->type = BARGE_COLUMN_UINT64;
        column->values = degrees.in;
    } else {
        BARGE_TRY(barge_vertex_column_read(job->graph, options, column->name, &job->more.texts[index]));
        column->type = BARGE_COLUMN_TEXT;
        column->values = job->more.texts[index].items;
    }
    return BARGE_OK;
}

/* A list of candidates, such as the items in stock, often has some without edges. So those are only counted. */
static barge_status read_only(cli_job *job) {
    barge_context *context = job->run->context;
    const char *path = job->run->settings.only;
    job->shown = barge_allocate_zeroed(context, barge_graph_slots(job->graph), sizeof *job->shown);
    BARGE_TRY(barge_agree(context, "reading --only"));
    search_tally tally;
    const vertex_search search = {.side = cli_shown_side(&job->run->settings), .skips_unknown = true};
    BARGE_TRY(barge_list_read(job->graph, path, search, job->shown, &tally));
    if (tally.known == 0 && tally.unknown == 0)
        barge_fail(context, BARGE_ERROR_INPUT, "%s: there are no vertices in it", path);
    else if (tally.known == 0)
        barge_fail(context, BARGE_ERROR_INPUT, "%s, nor is any other in that file", tally.first_unknown);
    else if (tally.unknown > 0)
        cli_say(job->run, "Skipped %s of --only. The first: %s.",
                cli_counted(tally.unknown, "unknown vertex", "unknown vertices").text, tally.first_unknown);
    return barge_agree(context, "reading --only");
}

/* Makes `shown` an array, unless it is one. */
static barge_status list_shown(cli_job *job) {
    if (job->shown) return BARGE_OK;
    job->shown = barge_allocate(job->run->context, barge_graph_slots(job->graph), sizeof *job->shown);
    if (job->shown) memset(job->shown, true, barge_graph_slots(job->graph));
    return barge_agree(job->run->context, "choosing the rows");
}

barge_vertex_side cli_shown_side(const cli_settings *settings) {
    return settings->side.given ? (barge_vertex_side)(BARGE_SOURCE_SIDE + settings->side.value) : BARGE_BOTH_SIDES;
}

barge_status cli_table_prepare(cli_job *job, const barge_read_options *options) {
    const cli_settings *settings = &job->run->settings;
    /* This is known only now, since a stored graph says so itself. */
    if (!job->summary.bipartite && (settings->side.given || settings->seed_side.given)) {
        barge_fail(job->run->context, BARGE_ERROR_ARGUMENT, "--side and --seed-side need --bipartite");
        return barge_agree(job->run->context, "choosing the rows");
    }
    if (settings->only) BARGE_TRY(read_only(job));
    if (settings->side.given) {
        BARGE_TRY(list_shown(job));
        for (uint32_t slot = 0; slot < barge_graph_slots(job->graph); slot++)
            job->shown[slot] &= barge_side_of(barge_graph_ids(job->graph)[slot]) == cli_shown_side(settings);
    }
    job->more.count = split_names(job->run->context, &job->run->settings.with, &job->more);
    for (size_t i = 0; i < job->more.count; i++) BARGE_TRY(prepare_column(job, options, i));
    return BARGE_OK;
}

barge_status cli_job_exclude(cli_job *job, const double *seeds) {
    const cli_count exclude = job->run->settings.exclude;
    if (!exclude.given) return BARGE_OK;
    BARGE_TRY(list_shown(job));
    return barge_hide_seeds(job->graph, seeds, exclude.value == CLI_EXCLUDE_NEIGHBORS, job->shown);
}

barge_table_format cli_table_format(const cli_settings *settings) {
    if (!settings->output_format.given) return BARGE_TABLE_BY_NAME;
    return (barge_table_format)(BARGE_TABLE_TSV + settings->output_format.value);
}

/* A report may go to someone else, so its title leaves out the folders. */
static const char *title_of(const char *path) {
    if (strcmp(path, "-") == 0) return NULL;
    const char *name = path;
    for (const char *next = path; *next; next++)
        if (next[0] == '/' && next[1] && next[1] != '/') name = next + 1;
    return name;
}

static barge_scores_options options_of(const cli_job *job, const char *done) {
    const cli_settings *settings = &job->run->settings;
    barge_append(job->run->summary, CLI_SUMMARY_BYTES, "%s.\n", done);
    return (barge_scores_options){.digits = (int)settings->digits.value,
                                  .top = settings->top.value,
                                  .by_vertex = settings->sort.value,
                                  .scale = settings->score_scale.value ? (double)job->summary.vertices : 1,
                                  .format = cli_table_format(settings),
                                  .shown = job->shown,
                                  .side = cli_shown_side(settings),
                                  .title = title_of(settings->operands[0]),
                                  .summary = job->run->summary};
}

barge_status cli_job_write(cli_job *job, cli_table table, const char *done) {
    const size_t count = table.column_count + job->more.count;
    BARGE_SCOPED barge_column *columns = barge_allocate(job->run->context, count, sizeof *columns);
    BARGE_TRY(barge_agree(job->run->context, "writing a table"));
    for (size_t i = 0; i < count; i++)
        columns[i] = i < table.column_count ? table.columns[i] : job->more.columns[i - table.column_count];
    barge_scores_options options = options_of(job, done);
    options.sort_column = table.sort_column;
    options.lowest_first = table.lowest_first;
    BARGE_TRY(barge_table_write(job->run->output, job->graph, columns, count, &options, &job->formulas));
    return cli_job_commit(job, done);
}

barge_status cli_job_write_rows(cli_job *job, row_table rows, const char *done) {
    rows.more = job->more.columns;
    rows.more_count = job->more.count;
    const barge_scores_options options = options_of(job, done);
    BARGE_TRY(barge_rows_write(job->run->output, job->graph, &rows, &options, &job->formulas));
    return cli_job_commit(job, done);
}
