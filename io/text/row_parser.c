/* Goes through the rows, with vector kernels for the usual rows of integers, and batches what they give. */
#include "row_parser.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include "edge_kernels.h"

#include <barge/detail/numbers.h>
#include <barge/names.h>

#include <float.h>
#include <stdarg.h>
#include <stdio.h>

bool barge_refuse_row(row_parser *parser, const char *format, ...) {
    if (has_met_bad_line(parser)) return false;
    note_event(parser, EVENT_BAD);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(parser->reason, sizeof parser->reason, format, arguments);
    va_end(arguments);
    return false;
}

static void pass_on_integers(row_parser *parser) {
    for (barge_edge *edge = parser->edges; parser->layout->lacks_banner && edge < parser->edges + parser->edge_count;
         edge++) {
        parser->tally.counts[COUNT_ABOVE] += edge->source < edge->target;
        parser->tally.counts[COUNT_BELOW] += edge->source > edge->target;
    }
    for (barge_edge *edge = parser->edges; parser->options->reverse && edge < parser->edges + parser->edge_count;
         edge++)
        *edge = (barge_edge){edge->target, edge->source};
    if (parser->edge_count > 0)
        barge_builder_add(parser->builder, parser->worker, parser->edges, parser->weights, parser->edge_count);
    parser->edge_count = 0;
}

static void pass_on_names(row_parser *parser) {
    if (parser->named_count > 0)
        barge_builder_add_named(parser->builder, parser->worker, parser->ends, parser->named_weights,
                                parser->named_count);
    parser->named_count = 0;
}

static bool has_met_edge(const row_parser *parser) { return parser->tally.first_lines[EVENT_EDGE] != UINT64_MAX; }

static void note_first_edge(row_parser *parser, barge_text source, barge_text target, double weight) {
    const bool reverse = parser->options->reverse;
    note_event(parser, EVENT_EDGE);
    BARGE_APPEND(parser->tally.first_edge, "\"%s\" %s \"%s\"", barge_show(reverse ? target : source).text,
                 parser->undirected ? "<->" : "->", barge_show(reverse ? source : target).text);
    if (!parser->layout->weighted) return;
    enum { SHOWN_DIGITS = 15 };
    char number[DOUBLE_TEXT_BYTES + 1];
    *barge_format_general(number, weight, SHOWN_DIGITS) = '\0';
    BARGE_APPEND(parser->tally.first_edge, ", weight %s", number);
}

static barge_text spell(char *digits, uint64_t id) {
    return (barge_text){digits, (size_t)(barge_format_integer(digits, id) - digits)};
}

void barge_take_integers(row_parser *parser, barge_edge edge, double weight) {
    if (!has_met_edge(parser)) {
        char source[BARGE_INTEGER_DIGITS], target[BARGE_INTEGER_DIGITS];
        note_first_edge(parser, spell(source, edge.source), spell(target, edge.target), weight);
    }
    parser->weights[parser->edge_count] = weight;
    parser->edges[parser->edge_count++] = edge;
    if (parser->edge_count == PARSER_BATCH) pass_on_integers(parser);
}

bool barge_check_id(row_parser *parser, const field *id, int end) {
    if (id->has_escaped_quote) return barge_refuse_escaped_quote(parser);
    const gap_kind gap = barge_classify_gap(id->text);
    if (gap == NO_GAP || !parser->layout->checks_ids) return true;
    const gap_rule rule = parser->layout->gaps[end];
    if (gap == GAP_WORD && (rule == GAPS_NEVER || (rule == GAPS_IF_BARE && id->is_quoted))) return true;
    return barge_refuse_row(parser,
                            "%s stands for a missing value; remove such rows, or give --ids text if it is a name",
                            barge_show(id->text).text);
}

bool barge_refuse_escaped_quote(row_parser *parser) {
    return barge_refuse_row(parser, "a quote is escaped with a backslash, as Spark does by default; save the file with "
                                    "such quotes doubled instead");
}

bool barge_refuse_rounded_id(row_parser *parser, barge_text id) {
    return barge_refuse_row(parser,
                            "the id %s has been rounded, as by a spreadsheet; export the ids again as text, or give "
                            "--ids text if it is a name",
                            barge_show(id).text);
}

bool barge_take_id(row_parser *parser, barge_text text, uint64_t *id) {
    const uint64_t highest = parser->layout->highest_id;
    barge_text digits = text;
    while (digits.size > 1 && digits.bytes[0] == '0') digits = (barge_text){digits.bytes + 1, digits.size - 1};
    if (!barge_text_to_integer(digits, id) && barge_classify_id(text, id) != ID_SPELLED)
        return barge_refuse_row(parser, "\"%s\" is not an integer id from 0 to 2^64-1", barge_show(text).text);
    if (highest == 0 || (*id >= 1 && *id <= highest)) return true;
    return barge_refuse_row(
        parser, "vertex %s is outside the 1 to %llu that the file declares; if it is a plain list, give --format edges",
        barge_show(text).text, (unsigned long long)highest);
}

bool barge_take_weight(row_parser *parser, barge_text text, double *weight) {
    mark_sign sign;
    const bool is_number = barge_number_parse(text, parser->layout->mark, weight, &sign);
    note_event(parser, (int)sign);
    if (is_number && *weight >= 0 && *weight <= DBL_MAX) return true;
    return barge_refuse_row(parser, "the weight \"%s\" is %s; correct it%s", barge_show(text).text,
                            text.size == 0             ? "empty"
                            : is_number && *weight < 0 ? "negative"
                                                       : "not a finite number",
                            parser->layout->role == ROLE_EDGES ? ", or give --unweighted" : "");
}

static bool check_name(row_parser *parser, barge_text name) {
    if (name.size == 0) return barge_refuse_row(parser, "a vertex is empty; fill it in or remove the row");
    if (name.size > LONGEST_NAME)
        return barge_refuse_row(parser, "a name is longer than 1 MiB; check the quotes and --delimiter");
    if (parser->layout->integers && memchr(name.bytes, '\0', name.size))
        return barge_refuse_row(parser, "\"%s\" holds a zero byte; the file is damaged", barge_show(name).text);
    note_event(parser, EVENT_NAME);
    return true;
}

static bool take_named_edge(row_parser *parser, barge_text source, barge_text target, double weight) {
    if (!check_name(parser, source) || !check_name(parser, target)) return false;
    if (!has_met_edge(parser)) note_first_edge(parser, source, target, weight);
    const bool reverse = parser->options->reverse;
    parser->ends[2 * parser->named_count + reverse] = source;
    parser->ends[2 * parser->named_count + !reverse] = target;
    parser->named_weights[parser->named_count++] = weight;
    if (parser->named_count == PARSER_BATCH) pass_on_names(parser);
    return true;
}

/* As barge_classify_id, but ID_NAME for whatever this file takes as text. A rounded id is refused. */
static id_kind read_id(row_parser *parser, barge_text text, uint64_t *id) {
    const table_layout *layout = parser->layout;
    if (text.size == 0 || !is_digit(text.bytes[0])) return ID_NAME;
    if (layout->integers && barge_text_to_integer(text, id)) return ID_INTEGER;
    if (!layout->checks_ids) return ID_NAME;
    const id_kind kind = barge_classify_id(text, id);
    if (kind == ID_ROUNDED) barge_refuse_rounded_id(parser, text);
    return kind == ID_SPELLED && layout->takes_spelled_ids ? ID_SPELLED : ID_NAME;
}

bool barge_take_edge(row_parser *parser, barge_text source, barge_text target, double weight) {
    barge_edge edge;
    if (parser->layout->integers_only) {
        if (!barge_take_id(parser, source, &edge.source) || !barge_take_id(parser, target, &edge.target)) return false;
    } else {
        const id_kind of_source = read_id(parser, source, &edge.source),
                      of_target = read_id(parser, target, &edge.target);
        if (has_met_bad_line(parser)) return false;
        if (of_source == ID_NAME || of_target == ID_NAME) return take_named_edge(parser, source, target, weight);
        if (of_source == ID_SPELLED || of_target == ID_SPELLED) note_event(parser, EVENT_SPELLED);
    }
    barge_take_integers(parser, edge, weight);
    return true;
}

bool barge_take_vertex(row_parser *parser, barge_text vertex) {
    uint64_t id = 0;
    id_kind kind = ID_INTEGER;
    if (parser->layout->integers_only)
        barge_take_id(parser, vertex, &id);
    else
        kind = read_id(parser, vertex, &id);
    if (has_met_bad_line(parser)) return false;
    if (kind == ID_SPELLED) note_event(parser, EVENT_SPELLED);
    if (kind != ID_NAME)
        barge_builder_add_vertices(parser->builder, parser->worker, &id, 1);
    else if (check_name(parser, vertex))
        barge_builder_add_named_vertices(parser->builder, parser->worker, &vertex, 1);
    return !has_met_bad_line(parser);
}

/* Returns where the next row starts. */
static const char *parse_row(row_parser *parser, const char *row, const char *end) {
    const table_layout *layout = parser->layout;
    row_cursor cursor = barge_row_open(layout, row, end);
    const line_kind kind = barge_classify_line(layout, row);
    if (cursor.line_end - row > LONGEST_ROW) {
        barge_refuse_row(parser, "the line is longer than 64 MiB; check the file's line ends");
    } else if (kind == LINE_DOUBTFUL) {
        const row_width width = barge_row_split(layout, &cursor, NULL, 0);
        if (width.fields == layout->columns || layout->format == BARGE_FORMAT_ADJACENCY)
            note_event(parser, EVENT_DOUBTFUL);
    } else if (kind == LINE_DATA) {
        parser->parse_row(parser, &cursor);
    }
    if (cursor.unclosed && kind != LINE_DATA)
        barge_refuse_row(parser, "a quote is not closed; if this is a comment, give --comment");
    parser->line += 1 + cursor.extra_lines;
    return cursor.line_end + 1;
}

static bool suits_kernels(const row_parser *parser) {
    const table_layout *layout = parser->layout;
    const uint32_t first = layout->row_prefix != 0;
    return layout->role == ROLE_EDGES && layout->integers && parser->parse_row == barge_parse_table_row &&
           !layout->has_dicts && layout->chosen.source == first && layout->chosen.target == first + 1 &&
           (!layout->weighted || layout->chosen.weight == first + 2) && parser->options->where_count == 0 &&
           layout->chosen.direction == NO_COLUMN;
}

static void count_converted_rows(row_parser *parser, size_t rows) {
    parser->line += rows;
    parser->tally.counts[COUNT_ROWS] += rows;
    if ((parser->edge_count += rows) == PARSER_BATCH) pass_on_integers(parser);
}

static const char *parse_pairs(row_parser *parser, const char *text, const char *end) {
    const table_layout *layout = parser->layout;
    const uint64_t highest = layout->highest_id;
    while (text < end && !has_met_bad_line(parser)) {
        barge_edge *edge = &parser->edges[parser->edge_count];
        const char *next = barge_convert_pair(text, layout->separator, layout->line_end, edge);
        if (!next || next > end || (highest > 0 && (edge->source - 1 >= highest || edge->target - 1 >= highest))) {
            text = parse_row(parser, text, end);
            continue;
        }
        text = next;
        count_converted_rows(parser, 1);
    }
    return text;
}

#ifdef __x86_64__
/* Returns how many of the rows that end at `ends` the kernel took. */
static size_t convert_rows(row_parser *parser, const char *text, size_t start, const uint16_t *ends, size_t rows) {
    const table_layout *layout = parser->layout;
    barge_edge *edges = parser->edges + parser->edge_count;
    const row_shape shape = {layout->separator, layout->row_prefix, layout->columns - (layout->row_prefix != 0),
                             .takes_points = layout->delimiter != ';' && layout->mark != MARK_COMMA};
    size_t taken = barge_convert_rows_avx2(text, start, ends, rows, shape, edges,
                                           layout->weighted ? parser->weights + parser->edge_count : NULL);
    for (size_t i = 0; layout->highest_id > 0 && i < taken; i++)
        if (edges[i].source - 1 >= layout->highest_id || edges[i].target - 1 >= layout->highest_id) taken = i;
    count_converted_rows(parser, taken);
    return taken;
}

/* Parses the rows that end within a window, or at least one. */
static const char *parse_window(row_parser *parser, const char *text, const char *end) {
    uint16_t ends[LINE_ENDS_CAPACITY];
    line_finder *find_lines =
        barge_context_simd(parser->context) == BARGE_SIMD_AVX512 ? barge_find_lines_avx512 : barge_find_lines_avx2;
    const size_t rows = find_lines(text, barge_min((size_t)(end - text), WINDOW_BYTES), parser->layout->line_end, ends);
    if (rows == 0) return parse_row(parser, text, end);
    size_t start = 0;
    for (size_t row = 0; row < rows && !has_met_bad_line(parser);) {
        const size_t offered = barge_min(rows - row, PARSER_BATCH - parser->edge_count);
        const size_t taken = convert_rows(parser, text, start, ends + row, offered);
        row += taken;
        if (taken > 0) start = ends[row - 1] + 1U;
        if (taken < offered) start = (size_t)(parse_row(parser, text + start, end) - text);
        while (row < rows && ends[row] < start) row++;
    }
    return text + start;
}
#endif

void barge_parse_rows(row_parser *parser, const char *text, const char *end) {
    const bool suits = suits_kernels(parser);
    /* The kernels do not stop to describe the first edge. */
    while (suits && !has_met_edge(parser) && text < end && !has_met_bad_line(parser))
        text = parse_row(parser, text, end);
#ifdef __x86_64__
    for (const bool has_vectors = barge_context_simd(parser->context) >= BARGE_SIMD_AVX2;
         suits && has_vectors && text < end && !has_met_bad_line(parser);)
        text = parse_window(parser, text, end);
#endif
    if (suits && parser->layout->columns == 2) text = parse_pairs(parser, text, end);
    while (text < end && !has_met_bad_line(parser)) text = parse_row(parser, text, end);
    pass_on_integers(parser);
    pass_on_names(parser);
}
