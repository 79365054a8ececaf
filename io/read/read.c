/* Reads a graph from all its files, and makes the checks that need all of them. */
#include "runtime/runtime.h"
#include "stored/stored.h"
#include "text/reader.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/names.h>

#include <omp.h>

typedef struct file_line {
    const char *name; /* null if there is none */
    uint64_t line;
} file_line;

typedef struct graph_reader {
    barge_context *context;
    barge_read_options options;
    barge_read_report report;
    barge_builder *builder; /* made at the first row, when direction and weights are known */
    barge_graph_options kind;
    table_layout first, latest; /* of the files that have rows */
    const char *first_name;
    file_line first_name_row, doubtful;
    uint64_t recurrences;
    vertex_table declared;
    file_reader *waiting; /* parts that will be read together */
    size_t waiting_count;
    barge_graph *stored;
} graph_reader;

static barge_status create_builder(graph_reader *all, const file_reader *reader) {
    const table_layout *layout = &reader->layout;
    const barge_direction direction = all->options.direction;
    all->first = *layout;
    all->first_name = barge_source_name(reader->path);
    all->kind = (barge_graph_options){
        direction == BARGE_AS_DECLARED ? layout->declares_undirected : direction == BARGE_UNDIRECTED, layout->weighted,
        all->options.drop_loops,
        layout->has_lengths && all->options.repeats ? BARGE_KEEP_SMALLEST : all->options.repeats,
        all->options.arrangement};
    all->report.has_lengths = layout->has_lengths;
    BARGE_APPEND(all->report.description, "%s", layout->description);
    BARGE_APPEND(all->report.notes, "%s", layout->notes);
    return barge_builder_create(all->context, &all->kind, &all->builder);
}

static void check_like_first(const graph_reader *all, const file_reader *reader) {
    if (reader->layout.declares_undirected && !all->kind.undirected && all->options.direction == BARGE_AS_DECLARED &&
        reader->layout.direction_column == NO_COLUMN)
        barge_reader_refuse(reader, 0,
                            "it says that it is undirected, but %s does not; give --undirected or --directed",
                            all->first_name);
    if (reader->layout.weighted != all->kind.weighted && reader->layout.has_rows)
        barge_reader_refuse(reader, 0, "only one of this and %s has weights; give --unweighted", all->first_name);
}

static void declare_range(const graph_reader *all, uint64_t highest_id) {
    const uint64_t rank = (uint64_t)barge_rank(all->context), ranks = (uint64_t)barge_ranks(all->context);
    const uint64_t first = 1 + barge_share_start(highest_id, rank, ranks),
                   end = 1 + barge_share_start(highest_id, rank + 1, ranks);
#pragma omp parallel for schedule(static) num_threads(barge_team(all->context, end - first))
    for (uint64_t id = first; id < end; id++)
        if (!barge_failed(all->context))
            barge_builder_add_vertices(all->builder, omp_get_thread_num(), &(uint64_t){id}, 1);
}

static void note_first(file_line *place, const file_reader *reader, uint64_t line) {
    if (!place->name && line != 0 && line != UINT64_MAX) *place = (file_line){barge_source_name(reader->path), line};
}

static void account_for(graph_reader *all, const file_reader *reader) {
    const table_layout *layout = &reader->layout;
    const uint64_t *counts = reader->tally.counts;
    all->report.rows +=
        counts[COUNT_ROWS] - (layout->format == BARGE_FORMAT_METIS && all->kind.undirected ? counts[COUNT_BELOW] : 0);
    all->report.filtered_rows += counts[COUNT_FILTERED];
    all->recurrences += counts[COUNT_RECURRENCES];
    note_first(&all->first_name_row, reader, reader->tally.first_lines[EVENT_NAME]);
    note_first(&all->doubtful, reader, reader->tally.first_lines[EVENT_DOUBTFUL]);
    if (!layout->counts_are_binding && layout->declared_rows != UINT64_MAX &&
        layout->declared_rows != counts[COUNT_ROWS])
        BARGE_APPEND(all->report.notes, "Warning: a comment in %s says %llu edges, but it has %llu.\n",
                     barge_source_name(reader->path), (unsigned long long)layout->declared_rows,
                     (unsigned long long)counts[COUNT_ROWS]);
}

/* Parses one open file, or else several that were set aside. */
static barge_status parse(graph_reader *all, file_reader *readers, size_t count, bool were_set_aside) {
    row_parser model = {.builder = all->builder, .undirected = all->kind.undirected};
    if (all->first.may_have_header && all->recurrences < 2) {
        model.suspects[0] = all->first.header_source;
        model.suspects[1] = all->first.header_target;
    }
    const barge_status status =
        were_set_aside ? barge_readers_parse(readers, count, &model) : barge_reader_parse(readers, &model);
    for (size_t i = 0; i < count && status == BARGE_OK; i++) account_for(all, &readers[i]);
    return status;
}

static barge_status parse_waiting(graph_reader *all, barge_status status) {
    if (status == BARGE_OK && all->waiting_count > 0) status = parse(all, all->waiting, all->waiting_count, true);
    while (all->waiting_count > 0) barge_reader_close(&all->waiting[--all->waiting_count]);
    return status;
}

static barge_status read_stored(graph_reader *all, const file_reader *reader, bool is_alone) {
    if (is_alone)
        return barge_stored_read(all->context, reader->path, reader->layout.print, &all->options, &all->stored,
                                 &all->report);
    barge_reader_refuse(reader, 0, "a stored graph must be the only input; convert all the parts together");
    return barge_agree(all->context, "barge_graph_read");
}

static barge_status read_file(graph_reader *all, file_reader *reader, bool is_alone) {
    barge_status status = barge_reader_open(reader, ROLE_EDGES);
    if (status != BARGE_OK) return status;
    all->report.files++;
    if (reader->layout.format == BARGE_FORMAT_STORED) return read_stored(all, reader, is_alone);
    if (!reader->layout.has_rows && reader->layout.highest_id == 0) {
        note_first(&all->doubtful, reader, reader->layout.doubtful_line);
        if (reader->layout.has_header) all->latest = reader->layout;
        return BARGE_OK;
    }
    reader->ignores_suspect_row = all->builder != NULL;
    if (!all->builder && (status = create_builder(all, reader)) != BARGE_OK) return status;
    check_like_first(all, reader);
    declare_range(all, reader->layout.highest_id);
    all->latest = reader->layout;
    if (!is_alone && barge_reader_set_aside(reader)) {
        all->waiting[all->waiting_count++] = *reader;
        return all->waiting_count == barge_readers_at_once(all->context) ? parse_waiting(all, BARGE_OK) : BARGE_OK;
    }
    status = parse_waiting(all, BARGE_OK);
    return status == BARGE_OK ? parse(all, reader, 1, false) : status;
}

static barge_status read_files(graph_reader *all, const barge_text_list *files) {
    all->waiting = barge_allocate(all->context, barge_min(files->count, barge_readers_at_once(all->context)),
                                  sizeof *all->waiting);
    barge_status status = BARGE_OK;
    for (size_t i = 0; i < files->count && status == BARGE_OK; i++) {
        file_reader reader = {all->context, &all->options, files->items[i].bytes,
                              .earlier = all->latest.columns > 0 ? &all->latest : NULL};
        status = read_file(all, &reader, files->count == 1);
        barge_reader_close(&reader);
    }
    status = parse_waiting(all, status);
    barge_free(all->waiting);
    return status;
}

static void check_edges(const graph_reader *all, const char *path) {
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
    if (all->first.may_have_header && all->recurrences < 2)
        barge_fail(
            context, BARGE_ERROR_INPUT,
            "%s:%llu: the names in this row appear nowhere else, so it may be a header; give --header or --no-header",
            all->first_name, (unsigned long long)all->first.first_row_line);
    if (report->rows > 0 && report->filtered_rows == report->rows)
        barge_fail(context, BARGE_ERROR_INPUT, "%s: no row matches --where; in the first rows, %s", all->first_name,
                   all->first.seen_values);
}

static barge_status declare_vertices(graph_reader *all) {
    barge_context *context = all->context;
    const barge_read_options options = {.label = all->options.label, .comment = all->options.comment};
    barge_status status =
        barge_vertex_table_read(context, all->options.vertices, ROLE_VERTICES, &options, &all->declared);
    if (status == BARGE_OK && !all->builder)
        status = barge_builder_create(context, &(barge_graph_options){.arrangement = all->options.arrangement},
                                      &all->builder);
    if (status != BARGE_OK) return status;
    const vertex_table *table = &all->declared;
    uint64_t first_name_line = UINT64_MAX;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, table->count)) reduction(min                 \
                                                                                                   : first_name_line)
    for (size_t i = 0; i < table->count; i++) {
        uint64_t id = 0;
        if (all->options.ids != BARGE_IDS_TEXT && barge_text_to_integer(table->vertices[i], &id)) {
            barge_builder_add_vertices(all->builder, omp_get_thread_num(), &id, 1);
        } else {
            barge_builder_add_named_vertices(all->builder, omp_get_thread_num(), &table->vertices[i], 1);
            first_name_line = barge_min(first_name_line, table->rows[i]->line);
        }
    }
    status = barge_reduce(context, &first_name_line, 1, BARGE_UINT64, BARGE_MIN);
    if (status != BARGE_OK || first_name_line == UINT64_MAX) return status;
    if (!all->first_name_row.name) all->first_name_row = (file_line){all->options.vertices, first_name_line};
    if (all->options.ids == BARGE_IDS_INTEGER)
        barge_fail(context, BARGE_ERROR_INPUT, "%s:%llu: this vertex is not an integer; leave out --ids integer",
                   all->options.vertices, (unsigned long long)first_name_line);
    return barge_agree(context, "barge_graph_read");
}

static barge_status label_vertices(const graph_reader *all, barge_graph *graph) {
    const vertex_table *table = &all->declared;
    barge_address *addresses = barge_allocate(all->context, table->count, sizeof *addresses);
    barge_status status = barge_graph_find(graph, table->vertices, table->count, addresses);
    if (status == BARGE_OK) status = barge_graph_label(graph, addresses, table->labels, table->count);
    barge_free(addresses);
    return status;
}

static barge_status build(graph_reader *all, barge_graph **graph) {
    if (all->first_name_row.name && all->first.integers)
        BARGE_APPEND(all->report.notes, "The ids are text, because of %s:%llu; give --ids integer to refuse that.\n",
                     all->first_name_row.name, (unsigned long long)all->first_name_row.line);
    if (!all->options.label) barge_vertex_table_release(&all->declared);
    barge_status status = barge_builder_finish(all->builder, graph);
    all->builder = NULL;
    if (status == BARGE_OK && all->options.label) status = label_vertices(all, *graph);
    if (status == BARGE_OK && barge_graph_summarize(*graph).vertices == 0) {
        barge_fail(all->context, BARGE_ERROR_INPUT, "%s: there are no edges in it",
                   all->first_name ? all->first_name : all->options.vertices);
        status = barge_agree(all->context, "barge_graph_read");
    }
    if (status == BARGE_OK) return status;
    barge_graph_destroy(*graph);
    *graph = NULL;
    return status;
}

static bool check_arguments(barge_context *context, const char *const *paths, size_t count,
                            const barge_read_options *options, bool has_place) {
    bool complete = has_place && paths && count > 0;
    for (size_t i = 0; complete && i < count; i++) complete = paths[i] != NULL;
    if (!complete)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "barge_graph_read needs at least one path, and a place for the graph");
    for (size_t i = 0; i < options->where_count; i++)
        if (i >= BARGE_MOST_FILTERS || !options->where || !options->where[i] || !strchr(options->where[i], '='))
            barge_fail(context, BARGE_ERROR_ARGUMENT, "--where needs COLUMN=VALUE, and can be given up to %d times",
                       BARGE_MOST_FILTERS);
    if (options->label && !options->vertices)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--label names a column of the --vertices file, so it needs one");
    if (options->weight && options->unweighted)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "give --weight or --unweighted, not both");
    if (options->delimiter && strchr("\"\r\n", options->delimiter))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "--delimiter cannot be a quote or a line end");
    return complete;
}

barge_status barge_graph_read(barge_context *context, const char *const *paths, size_t count,
                              const barge_read_options *options, barge_graph **created, barge_read_report *report) {
    if (created) *created = NULL;
    if (!context) return BARGE_ERROR_ARGUMENT;
    const double started = barge_seconds();
    graph_reader all = {.context = context, .options = options ? *options : (barge_read_options){0}};
    const bool complete = check_arguments(context, paths, count, &all.options, created != NULL);
    barge_status status = barge_agree(context, __func__);
    if (status != BARGE_OK || !complete) return status;

    barge_text_list files;
    status = barge_list_inputs(context, paths, count, &files);
    if (status == BARGE_OK) status = read_files(&all, &files);
    if (status == BARGE_OK && !all.stored) {
        check_edges(&all, paths[0]);
        status = barge_agree(context, __func__);
    }
    if (status == BARGE_OK && all.options.vertices) status = declare_vertices(&all);
    all.report.read_seconds = barge_seconds() - started;
    *created = all.stored;
    if (status == BARGE_OK && !all.stored) status = build(&all, created);
    all.report.build_seconds = barge_seconds() - started - all.report.read_seconds;
    if (report) *report = all.report;
    barge_builder_destroy(all.builder);
    barge_vertex_table_release(&all.declared);
    barge_text_list_release(&files);
    return status;
}
