#include <barge/read.h>

#include "reader.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/numbers.h>

#include <string.h>

char *barge_text_allocate(barge_context *context, size_t bytes) {
    char *padded = barge_allocate(context, bytes + 1 + 2 * (size_t)TEXT_PADDING, 1);
    return padded ? (char *)memset(padded, 0, TEXT_PADDING) + TEXT_PADDING : NULL;
}

void barge_text_free(char *text) { barge_free(text ? text - TEXT_PADDING : NULL); }

typedef struct graph_reader {
    barge_context *context;
    barge_read_options options;
    barge_read_report report;
    barge_builder *builder; /* made at the first row, when the direction is known */
} graph_reader;

/* Of all the bad lines that ranks and threads have met, reports the first. */
static barge_status report_first_bad_line(const file_reader *reader) {
    barge_context *context = reader->context;
    const bad_line *first = NULL;
    for (const bad_line *bad = reader->bad_lines; bad < reader->bad_lines + barge_threads(context); bad++)
        if (bad->reason[0] && (!first || bad->line < first->line)) first = bad;
    uint64_t line = first ? first->line : UINT64_MAX;
    const barge_status status = barge_reduce(context, &line, 1, BARGE_UINT64, BARGE_MIN);
    if (status != BARGE_OK || line == UINT64_MAX) return status;
    if (first && first->line == line)
        barge_fail(context, BARGE_ERROR_INPUT, "%s:%llu: %s", barge_source_name(reader->path), (unsigned long long)line,
                   first->reason);
    return barge_agree(context, "barge_graph_read");
}

static barge_status settle_direction(graph_reader *all, const file_reader *reader) {
    const bool declared = all->options.direction == BARGE_AS_DECLARED && reader->plan.declares_undirected;
    if (!all->builder) {
        all->report.declared_undirected = declared;
        const barge_graph_options options = {.undirected = declared || all->options.direction == BARGE_UNDIRECTED};
        return barge_builder_create(all->context, &options, &all->builder);
    }
    if (declared && !all->report.declared_undirected)
        barge_fail(all->context, BARGE_ERROR_INPUT,
                   "%s says that it is undirected, but the first file does not; give --undirected or --directed",
                   barge_source_name(reader->path));
    return barge_agree(all->context, "barge_graph_read");
}

static void parse_head(file_reader *reader) {
    text_buffer head = reader->head;
    if (!head.text) return;
    head.text[head.bytes++] = reader->plan.shape.line_end;
    bad_line *bad = reader->bad_lines;
    bad->line = reader->plan.first_row_line + barge_parse_edges(&reader->parser, 0, head.text, head.bytes, bad->reason);
}

static barge_status parse_rows(graph_reader *all, file_reader *reader) {
    barge_status status = settle_direction(all, reader);
    if (status != BARGE_OK) return status;
    const row_shape shape = reader->plan.shape;
    all->report.ignored_columns = (uint32_t)barge_max(all->report.ignored_columns, shape.columns - 2);
    reader->parser = (edge_parser){all->builder, barge_context_simd(all->context), shape};
    if (reader->plan.is_all_read)
        parse_head(reader);
    else
        status = reader->plan.is_plain_file ? barge_reader_parse_ranges(reader) : barge_reader_parse_stream(reader);
    return status == BARGE_OK ? report_first_bad_line(reader) : status;
}

static barge_status read_file(graph_reader *all, const char *path) {
    barge_context *context = all->context;
    file_reader reader = {.context = context, .path = path};
    reader.bad_lines = barge_allocate_zeroed(context, (size_t)barge_threads(context), sizeof(bad_line));
    if (barge_rank(context) == 0) barge_reader_plan(&reader);
    barge_status status = barge_broadcast(context, 0, &reader.plan, sizeof reader.plan);
    if (status == BARGE_OK && reader.plan.has_rows) status = parse_rows(all, &reader);
    barge_source_close(&reader.source);
    barge_text_free(reader.head.text);
    barge_free(reader.bad_lines);
    return status;
}

barge_status barge_graph_read(barge_context *context, const char *const *paths, size_t count,
                              const barge_read_options *options, barge_graph **created, barge_read_report *report) {
    if (created) *created = NULL;
    if (!context) return BARGE_ERROR_ARGUMENT;
    bool complete = created && paths && count > 0;
    for (size_t i = 0; complete && i < count; i++) complete = paths[i] != NULL;
    if (!complete) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s needs at least one path, and a place for the graph", __func__);
        return barge_agree(context, __func__);
    }
    const double started = barge_seconds();
    graph_reader all = {.context = context, .options = options ? *options : (barge_read_options){0}};
    barge_status status = barge_agree(context, __func__);
    for (size_t i = 0; i < count && status == BARGE_OK; i++) status = read_file(&all, paths[i]);
    if (status == BARGE_OK && !all.builder) {
        barge_fail(context, BARGE_ERROR_INPUT, "%s: there are no edges in it%s", barge_source_name(paths[0]),
                   count > 1 ? " or in the other files" : "");
        status = barge_agree(context, __func__);
    }
    all.report.read_seconds = barge_seconds() - started;
    if (status == BARGE_OK)
        status = barge_builder_finish(all.builder, created);
    else
        barge_builder_destroy(all.builder);
    all.report.build_seconds = barge_seconds() - started - all.report.read_seconds;
    if (report) *report = all.report;
    return status;
}
