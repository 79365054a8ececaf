/* Reads one file, or several at once, on all ranks, and makes the checks that need all of a file. */
#include "plan.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdarg.h>
#include <stdio.h>

bool barge_reader_refuse(const file_reader *reader, uint64_t line, const char *format, ...) {
    char reason[BARGE_MESSAGE_BYTES], place[32] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const line_naming naming = reader->layout.naming;
    if (line > 0) BARGE_APPEND(place, "%s%llu", naming == AS_LINES ? ":" : ": row ", shown_line(naming, line));
    barge_fail(reader->context, BARGE_ERROR_INPUT, "%s%s: %s", barge_source_name(reader->path), place, reason);
    return false;
}

bool barge_reader_inspect(file_reader *reader, table_role role) {
    table_layout *layout = &reader->layout;
    *layout = empty_layout(role);
    if (!barge_source_open(&reader->source, reader->context, reader->path) || !barge_plan_file(reader)) return false;
    layout->has_rows = barge_head_lines(reader).size > 0;
    layout->is_all_read = reader->source.drained;
    /* Only rank 0 has to see a table of vertices, so it deals out the pieces if there are others. */
    layout->is_plain_file = reader->source.is_plain_file && (role == ROLE_EDGES || barge_ranks(reader->context) == 1);
    layout->is_rereadable = reader->source.is_shared;
    layout->size = reader->source.size;
    layout->print = reader->source.is_shared ? barge_source_fingerprint(reader->source.descriptor) : 0;
    return true;
}

barge_status barge_reader_open(file_reader *reader, table_role role) {
    if (reader->is_inspected) return BARGE_OK;
    reader->layout = empty_layout(role);
    if (barge_rank(reader->context) == 0) barge_reader_inspect(reader, role);
    BARGE_TRY(barge_broadcast(reader->context, 0, &reader->layout, sizeof reader->layout));
    return barge_share_matrix_names(reader);
}

bool barge_reader_sees_same(const file_reader *reader) {
    return reader->stamp != 0 && barge_source_stamp(reader->path) == reader->stamp;
}

bool barge_reader_can_read(const file_reader *reader) {
    return reader->source.context || barge_reader_sees_same(reader) ||
           barge_source_is_same(reader->context, reader->path, reader->layout.print);
}

static bool choices_agree(const column_choice *a, const column_choice *b) {
    return a->source == b->source && a->target == b->target && a->weight == b->weight && a->direction == b->direction &&
           memcmp(a->filters, b->filters, sizeof a->filters) == 0 && a->names_ends == b->names_ends &&
           a->is_undirected == b->is_undirected && a->mixes_directions == b->mixes_directions;
}

static bool prints_agree(text_print a, text_print b) { return a.size == b.size && a.hash == b.hash; }

bool barge_models_agree(const table_layout *a, const table_layout *b) {
    const bool has_names = a->has_header || a->format == BARGE_FORMAT_PARQUET;
    if (has_names &&
        !(prints_agree(a->header_source, b->header_source) && prints_agree(a->header_target, b->header_target)))
        return false;
    return a->format == b->format && a->delimiter == b->delimiter && a->columns == b->columns &&
           a->has_header == b->has_header && a->skips_repeated_header == b->skips_repeated_header &&
           a->ids.has_no_names == b->ids.has_no_names && a->ids.has_column_of_names == b->ids.has_column_of_names &&
           choices_agree(&a->chosen, &b->chosen);
}

void barge_reader_close(file_reader *reader) {
    for (int worker = 0; reader->parsers && worker < barge_threads(reader->context); worker++)
        barge_free(reader->parsers[worker].fields);
    barge_free(reader->parsers);
    reader->parsers = NULL;
    barge_source_close(&reader->source);
    barge_text_release(&reader->head);
    barge_text_release(&reader->header);
    barge_free(reader->column_names);
    reader->column_names = NULL;
    reader->head_start = 0;
}

void barge_reader_create_parsers(file_reader *reader, const row_destination *into) {
    const table_layout *layout = &reader->layout;
    const sink_rules rules = {.context = reader->context,
                              .options = reader->options,
                              .builder = into->builder,
                              .undirected = into->undirected,
                              .weighted = layout->weighted,
                              .counts_sides = layout->lacks_banner,
                              .mark = layout->mark,
                              .ids = layout->ids};
    const text_format *format = reader->signs_of(layout->format)->text;
    const int threads = barge_threads(reader->context);
    reader->parsers = barge_allocate(reader->context, (size_t)threads, sizeof *reader->parsers);
    if (!reader->parsers) return;
    for (int worker = 0; worker < threads; worker++) {
        row_parser *parser = &reader->parsers[worker];
        parser->layout = layout;
        parser->parse_row = format ? format->parse_row : NULL;
        parser->fields = barge_allocate(reader->context, (size_t)layout->needed_columns + 1, sizeof(field));
        parser->column_names = reader->column_names;
        parser->vertex = 0;
        memcpy(parser->suspects, into->suspects, sizeof parser->suspects);
        parser->ignores_suspect_row = reader->ignores_suspect_row;
        parser->kept_rows = into->kept_rows ? &into->kept_rows[worker] : NULL;
        parser->first_kept_byte = into->kept_rows ? parser->kept_rows->bytes : 0;
        barge_sink_init(&parser->sink, &rules, worker);
    }
}

static void merge_tallies(void *into, const void *from, size_t count, void *user BARGE_UNUSED) {
    for (size_t i = 0; i < count; i++) barge_tally_merge((row_tally *)into + i, (const row_tally *)from + i);
}

/* The first rows chose a decimal mark; the whole column has to bear that out. */
static void check_decimal_marks(const file_reader *reader) {
    const uint64_t *lines = reader->tally.first_lines;
    const bool has_point = lines[SIGN_POINT] != UINT64_MAX, has_comma = lines[SIGN_COMMA] != UINT64_MAX;
    const decimal_mark mark = reader->layout.mark;
    /* 1,500 was read with a decimal comma unless the mark was a point; 1.500 with a point unless it was a comma. */
    const bool doubts_commas = mark == MARK_POINT ? has_comma : !has_comma || has_point;
    const bool doubts_points = mark == MARK_COMMA ? has_point : has_comma;
    uint64_t line = UINT64_MAX;
    if (doubts_commas) line = lines[SIGN_TWO_WAY_COMMA];
    if (doubts_points) line = barge_min(line, lines[SIGN_TWO_WAY_POINT]);
    if (line != UINT64_MAX)
        barge_reader_refuse(reader, line,
                            "a weight like 1,500 or 1.500 can be read two ways, and the column does not settle which; "
                            "save it with decimal points and without thousands separators");
}

static void check_declared_rows(const file_reader *reader) {
    const table_layout *layout = &reader->layout;
    const uint64_t rows = reader->tally.counts[COUNT_ROWS], declared = layout->declared_rows;
    if (rows == declared || (layout->may_count_twice && 2 * rows == declared)) return;
    if (rows < declared && reader->options->partial) return;
    if (layout->format == BARGE_FORMAT_METIS && 2 * rows == declared && reader->tally.counts[COUNT_ASYMMETRY] != 0)
        barge_reader_refuse(reader, 0, "it lists each edge at one end only, unlike a METIS file; give --directed");
    barge_reader_refuse(reader, 0, "it declares %llu as its number of entries, but has %llu; %s",
                        (unsigned long long)declared, (unsigned long long)rows,
                        rows < declared ? "it was cut short, so get it again, or give --partial" : "correct the count");
}

/* An undirected file may list each of its edges both ways. */
static bool has_stated_rows(const file_reader *reader) {
    const uint64_t stated = reader->layout.stated_rows, rows = reader->tally.counts[COUNT_ROWS] - 1;
    return stated > 0 && (rows == stated || (rows == 2 * stated && reader->layout.has_reversed_rows));
}

static void check_declarations(const file_reader *reader) {
    const table_layout *layout = &reader->layout;
    const uint64_t *counts = reader->tally.counts;
    if (layout->counts_are_binding) check_declared_rows(reader);
    const text_format *format = reader->signs_of(layout->format)->text;
    if (format && format->check_whole) format->check_whole(reader);
    if (has_stated_rows(reader))
        barge_reader_refuse(
            reader, layout->first_row_line,
            "this row seems to give the counts of the vertices and edges below it; give --header to skip "
            "it, --no-header if it is an edge, or --format metis if line i lists the neighbours of i%s",
            layout->first_rows);
    if (counts[COUNT_ASYMMETRY] != 0 && reader->options->direction != BARGE_DIRECTED)
        barge_reader_refuse(
            reader, 0,
            "not every edge is listed at both its ends, as METIS requires; give --directed to take it as it is");
    if (layout->lacks_banner && reader->options->direction == BARGE_AS_DECLARED &&
        (counts[COUNT_ABOVE] == 0) != (counts[COUNT_BELOW] == 0))
        barge_reader_refuse(reader, 0,
                            "it has no Matrix Market banner, and all its entries are on one side of the diagonal; give "
                            "--undirected or --directed");
}

static int parser_count(const file_reader *reader) { return reader->parsers ? barge_threads(reader->context) : 0; }

/* Only the rank that met a bad line can say what is wrong with it, but all get false. */
static bool judge(file_reader *reader) {
    uint64_t *lines = reader->tally.first_lines;
    if (reader->layout.doubtful_line > 0) lines[EVENT_DOUBTFUL] = reader->layout.doubtful_line;
    for (int worker = 0; worker < parser_count(reader); worker++) {
        const row_sink *sink = &reader->parsers[worker].sink;
        if (has_met_bad_line(sink) && sink->tally.first_lines[EVENT_BAD] == lines[EVENT_BAD])
            barge_reader_refuse(reader, lines[EVENT_BAD], "%s", sink->reason);
    }
    if (lines[EVENT_BAD] != UINT64_MAX) return false;
    check_decimal_marks(reader);
    check_declarations(reader);
    return true;
}

barge_status barge_readers_judge(file_reader *readers, size_t count) {
    barge_context *context = readers->context;
    BARGE_SCOPED row_tally *tallies = barge_allocate_zeroed(context, count, sizeof *tallies);
    for (size_t i = 0; tallies && i < count; i++) {
        barge_tally_clear(&tallies[i]);
        for (int worker = 0; worker < parser_count(&readers[i]); worker++)
            barge_tally_merge(&tallies[i], &readers[i].parsers[worker].sink.tally);
    }
    BARGE_TRY(barge_reduce_with(context, tallies, count, sizeof *tallies, merge_tallies, NULL));
    for (size_t i = 0; tallies && i < count; i++) {
        readers[i].tally = tallies[i];
        if (!judge(&readers[i])) break;
    }
    return barge_agree(context, "reading a file");
}

static void parse_head(file_reader *reader) {
    const barge_text rows = barge_head_lines(reader);
    reader->parsers[0].sink.line = reader->layout.first_row_line;
    barge_parse_rows(&reader->parsers[0], rows.bytes, rows.bytes + rows.size);
}

barge_status barge_reader_parse(file_reader *reader, const row_destination *into) {
    if (reader->layout.is_plain_file && !reader->layout.is_all_read) {
        BARGE_TRY(barge_readers_parse_ranges(reader, 1, into));
        return barge_reader_judge(reader);
    }
    barge_reader_create_parsers(reader, into);
    BARGE_TRY(barge_agree(reader->context, "reading a file"));
    if (reader->layout.is_all_read) {
        if (barge_rank(reader->context) == 0) parse_head(reader);
    } else {
        BARGE_TRY(barge_readers_parse_streams(reader, 1));
    }
    return barge_reader_judge(reader);
}

bool barge_reader_is_large(const file_reader *reader) {
    enum { SMALL_PART_BYTES = 4 << 20 };
    return reader->layout.is_plain_file && reader->layout.size > SMALL_PART_BYTES;
}

bool barge_reader_can_wait(const file_reader *reader) {
    if (reader->layout.print == 0 || reader->layout.names_bytes > 0) return false;
    return barge_ranks(reader->context) > 1 || !barge_reader_is_large(reader);
}

size_t barge_readers_at_once(const barge_context *context) {
    return (size_t)barge_ranks(context) * barge_min((uint64_t)barge_threads(context), MOST_STREAMS_PER_RANK);
}

barge_status barge_readers_parse(file_reader *readers, size_t count, const row_destination *into) {
    barge_context *context = readers->context;
    const size_t rank = (size_t)barge_rank(context), ranks = (size_t)barge_ranks(context);
    for (size_t i = 0; i < count; i++) {
        if (!barge_reader_is_large(&readers[i])) continue;
        BARGE_TRY(barge_readers_parse_ranges(readers, count, into));
        return barge_readers_judge(readers, count);
    }
    uint64_t unseen = 0;
    for (size_t i = rank; rank > 0 && i < count; i += ranks) unseen += !barge_reader_can_read(&readers[i]);
    BARGE_TRY(barge_reduce(context, &unseen, 1, BARGE_UINT64, BARGE_SUM));
    /* If some host lacks a file, rank 0 reads each in turn. */
    if (unseen > 0) {
        for (size_t i = 0; i < count; i++) {
            BARGE_TRY(barge_readers_parse(&readers[i], 1, into));
            barge_reader_close(&readers[i]);
        }
        return BARGE_OK;
    }
    for (size_t i = 0; i < count; i++) {
        readers[i].reading_rank = (int)(i % ranks);
        const bool parses_it = share_parsing(context, count) ? rank % count == i : rank == i % ranks;
        if (parses_it) barge_reader_create_parsers(&readers[i], into);
    }
    BARGE_TRY(barge_readers_parse_streams(readers, count));
    return barge_readers_judge(readers, count);
}
