/* Reads a graph from all its files, and makes the checks that need all of them.
 *
 * Two guesses from the sample can be overturned by any later row: that ids such as 3.0 are integers, and that a first
 * row such as "gene1 gene2" is a header. That is rare, so the files are then simply read again with the guess
 * corrected. */
#include "read.h"
#include "columns/columns.h"
#include "graph_reader.h"
#include "runtime/runtime.h"

#include <barge/exchange.h>

/* Notes go one to a line, so a name must bring no line ends of its own. */
static shown_text shown_path(const char *path) {
    shown_text shown = {""};
    barge_escape(shown.text, sizeof shown.text, text_of(path));
    return shown;
}

static void note_text_ids(file_line name_row, barge_read_report *report) {
    BARGE_APPEND(report->notes, "The ids are text, because of %s:%llu; give --ids integer to refuse that.\n",
                 shown_path(name_row.name).text, (unsigned long long)name_row.line);
}

/* An undirected file may count each edge twice, and its self-loops once. */
static bool counts_each_edge_twice(const graph_reader *all, uint64_t declared) {
    enum { EDGES_PER_LOOP = 50 };
    const uint64_t rows = all->declared_edges.rows;
    return all->kind.undirected && 2 * rows >= declared && 2 * rows - declared <= 1 + rows / EDGES_PER_LOOP;
}

static void check_declared_edges(graph_reader *all) {
    const declared_count *count = &all->declared_edges;
    if (!count->name || count->rows == count->sum) return;
    const uint64_t declared = count->differ ? count->sum : count->first;
    if (count->rows == declared || counts_each_edge_twice(all, declared)) return;
    if (count->rows < declared && !all->options.partial)
        barge_fail(all->context, BARGE_ERROR_INPUT,
                   "%s: a comment declares %llu edges, but the count is only %llu; get the whole graph again, or give "
                   "--partial to use what is there",
                   count->name, (unsigned long long)declared, (unsigned long long)count->rows);
    BARGE_APPEND(all->report.notes, "Warning: a comment in %s gives %llu as the number of edges, but it is %llu.\n",
                 shown_path(count->name).text, (unsigned long long)declared, (unsigned long long)count->rows);
}

void barge_check_filtered_rows(const graph_reader *all) {
    const barge_read_report *report = &all->report;
    if (report->rows > 0 && report->filtered_rows == report->rows)
        barge_fail(all->context, BARGE_ERROR_INPUT, "%s: no row matches --where; in the sampled rows, %s",
                   all->first_name, all->first.seen_values);
}

static void check_edges(graph_reader *all, const char *path) {
    barge_context *context = all->context;
    const barge_read_report *report = &all->report;
    if (all->doubtful.name && (all->first_name_row.name || !all->builder))
        barge_fail(context, BARGE_ERROR_INPUT,
                   "%s:%llu: this line could be a comment or an edge; give --comment none, or --comment with its first "
                   "character",
                   all->doubtful.name, (unsigned long long)all->doubtful.line);
    if (!all->builder && !all->options.vertices)
        barge_fail(context, BARGE_ERROR_INPUT, "%s: there are no edges in it%s", barge_source_name(path),
                   report->files > 1 ? " or in the other files" : "");
    check_declared_edges(all);
    if (all->first.may_have_header && all->recurrences < 2)
        barge_fail(context, BARGE_ERROR_INPUT,
                   "%s:%llu: the names in this row appear nowhere else, so it may be a header; give --header or "
                   "--no-header%s",
                   all->first_name, (unsigned long long)all->first.first_row_line, all->first.first_rows);
    barge_check_filtered_rows(all);
}

static barge_status read_rows(graph_reader *all, const barge_text_list *files, const char *const *paths, size_t count) {
    BARGE_TRY(barge_read_edge_files(all, files, paths, count));
    if (all->stored) return BARGE_OK;
    check_edges(all, paths[0]);
    BARGE_TRY(barge_agree(all->context, "barge_graph_read"));
    return all->options.vertices ? barge_read_declared_vertices(all) : BARGE_OK;
}

static void release(graph_reader *all) {
    barge_builder_destroy(all->builder);
    barge_vertex_table_release(&all->vertices);
}

static bool header_was_an_edge(const graph_reader *all) {
    return all->first.header_may_be_edge && all->recurrences > 0;
}
static bool numbers_were_names(const graph_reader *all) {
    return all->first_spelled_row.name && all->first_name_row.name;
}

/* Makes ready to read again, with options that say what the rows have shown. */
static barge_status correct_guesses(graph_reader *all) {
    barge_read_options options = all->options;
    barge_read_report report = {.files = 0};
    if (header_was_an_edge(all)) {
        options.header = BARGE_NO_HEADER;
        if (all->has_pipes)
            barge_fail(all->context, BARGE_ERROR_INPUT,
                       "%s: the first row looks like a header, but its names are vertices too; give --no-header or "
                       "--header%s",
                       all->first_name, all->first.first_rows);
    } else {
        options.ids = BARGE_IDS_TEXT;
        note_text_ids(all->first_name_row, &report);
        if (all->has_pipes)
            barge_fail(
                all->context, BARGE_ERROR_INPUT,
                "%s:%llu: this id is a name, so those written like 3.0, as at %s:%llu, are names too; give --ids text",
                all->first_name_row.name, (unsigned long long)all->first_name_row.line, all->first_spelled_row.name,
                (unsigned long long)all->first_spelled_row.line);
    }
    release(all);
    *all = (graph_reader){.context = all->context, .options = options, .report = report};
    return barge_agree(all->context, "barge_graph_read");
}

static barge_status build(graph_reader *all, barge_graph **graph) {
    if (all->first_name_row.name && all->first.ids.integers) note_text_ids(all->first_name_row, &all->report);
    if (!all->options.label && !all->options.only_declared) barge_vertex_table_release(&all->vertices);
    /* These come last, so that a file that is refused has not yet cost their memory. */
    barge_add_numbered_vertices(all);
    barge_builder *builder = all->builder;
    all->builder = NULL;
    BARGE_TRY(barge_builder_finish(builder, graph));
    if (all->options.only_declared)
        BARGE_TRY(barge_restrict_graph(all, all->vertices.vertices, all->vertices.count, graph));
    if (all->options.label) BARGE_TRY(barge_label_vertices(all, *graph));
    if (barge_graph_summarize(*graph).vertices > 0) return BARGE_OK;
    barge_fail(all->context, BARGE_ERROR_INPUT, "%s: there are no edges in it",
               all->first_name ? all->first_name : all->options.vertices);
    return barge_agree(all->context, "barge_graph_read");
}

/* Whether all ids are in columns of numbers. */
static bool has_typed_numbers(const graph_reader *all) {
    return all->id_types != 0 && barge_common_id_type(all->id_types, false) != BARGE_ARRAY_TEXT &&
           all->options.ids != BARGE_IDS_TEXT;
}

/* Among such ids, those that were read as names are negative. A shift by 2^63 makes integers of them all, but leaves no
 * bit for a side, and would not reach a file of vertices. */
static bool can_shift_ids(const graph_reader *all) {
    return has_typed_numbers(all) && all->first_name_row.name && !all->options.bipartite && !all->options.vertices;
}

static barge_status read_graph(graph_reader *all, const char *const *paths, size_t count, barge_graph **graph,
                               barge_id_form *form) {
    const double started = barge_seconds();
    barge_phase_begin(all->context, PHASE_READ);
    __attribute__((cleanup(barge_text_list_release))) barge_text_list files;
    BARGE_TRY(barge_list_inputs(all->context, paths, count, &files));
    BARGE_TRY(read_rows(all, &files, paths, count));
    /* Each correction sets an option that rules out its own cause, so there are two at most. */
    while (header_was_an_edge(all) || numbers_were_names(all)) {
        BARGE_TRY(correct_guesses(all));
        BARGE_TRY(read_rows(all, &files, paths, count));
    }
    if (form && can_shift_ids(all)) {
        release(all);
        *all = (graph_reader){.context = all->context, .options = all->options, .id_offset = INT64_MIN};
        BARGE_TRY(read_rows(all, &files, paths, count));
    }
    if (form) *form = (barge_id_form){.offset = all->id_offset};
    /* A file of vertices may have ids that the edges' type does not hold. */
    if (form && has_typed_numbers(all) && !all->options.vertices)
        form->type = barge_common_id_type(all->id_types, all->id_offset != 0);
    all->report.read_seconds = barge_seconds() - started;
    barge_phase_begin(all->context, PHASE_BUILD);
    *graph = all->stored;
    if (!all->stored) BARGE_TRY(build(all, graph));
    all->report.build_seconds = barge_seconds() - started - all->report.read_seconds;
    return BARGE_OK;
}

static void check_filter(barge_context *context, const char *condition) {
    const row_filter filter = barge_filter_parse(condition ? condition : "");
    if (filter.test == NO_TEST)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "--where needs COLUMN=VALUE, or !=, <, <=, >, >= or ^= in place of =; "
                   "quote it, or the shell takes < and > for itself");
    else if (barge_filter_is_ambiguous(&filter))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--where %s: write the number without a comma", condition);
}

void barge_settle_read_options(barge_context *context, barge_read_options *options) {
    if (options->bipartite && options->direction == BARGE_AS_DECLARED) options->direction = BARGE_UNDIRECTED;
    if (options->where_count > BARGE_MOST_FILTERS)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--where can be given up to %d times", BARGE_MOST_FILTERS);
    for (size_t i = 0; i < options->where_count && i < BARGE_MOST_FILTERS; i++)
        check_filter(context, options->where ? options->where[i] : NULL);
    if (!barge_format_signs(options->format))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "there is no format %d", options->format);
    if (options->label && !options->vertices)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--label names a column of the --vertices file, so it needs one");
    if (options->weight && options->unweighted)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "give --weight or --unweighted, not both");
    if (options->delimiter && strchr("\"\r\n", options->delimiter))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--delimiter cannot be a quote or a line end");
}

barge_status barge_graph_read(barge_context *context, const char *const *paths, size_t count,
                              const barge_read_options *options, barge_graph **created, barge_read_report *report) {
    return barge_graph_read_with_form(context, paths, count, options, created, NULL, report);
}

barge_status barge_graph_read_with_form(barge_context *context, const char *const *paths, size_t count,
                                        const barge_read_options *options, barge_graph **created, barge_id_form *form,
                                        barge_read_report *report) {
    if (created) *created = NULL;
    if (!context) return BARGE_ERROR_ARGUMENT;
    __attribute__((cleanup(release))) graph_reader all = {.context = context};
    if (options) all.options = *options;
    bool is_complete = created && paths && count > 0;
    for (size_t i = 0; is_complete && i < count; i++) is_complete = paths[i] != NULL;
    if (!is_complete)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "barge_graph_read needs at least one path, and a place for the graph");
    if (all.options.only_declared && !all.options.vertices)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "--restrict keeps the vertices that --vertices declares, so it needs those");
    barge_settle_read_options(context, &all.options);
    BARGE_TRY(barge_agree(context, "barge_graph_read"));
    if (!is_complete) return BARGE_ERROR_ARGUMENT;

    barge_graph *graph = NULL;
    const barge_status status = read_graph(&all, paths, count, &graph, form);
    if (status == BARGE_OK)
        *created = graph;
    else
        barge_graph_destroy(graph);
    if (report) *report = all.report;
    return status;
}
