/* Goes through the rows, with vector kernels for the usual rows of integers. */
#include "row_parser.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include "edge_kernels.h"

#include <barge/detail/numbers.h>

bool barge_refuse_escaped_quote(row_parser *parser) {
    return barge_refuse_row(&parser->sink,
                            "a quote is escaped with a backslash, as Spark does by default; save the file with "
                            "such quotes doubled instead");
}

const char *barge_parse_row(row_parser *parser, const char *row, const char *end) {
    const table_layout *layout = parser->layout;
    row_cursor cursor = barge_row_open(layout, row, end);
    const line_kind kind = barge_classify_line(layout, row);
    if (cursor.line_end - row > LONGEST_ROW) {
        barge_refuse_row(&parser->sink, "the line is longer than 64 MiB; check the file's line ends");
    } else if (kind == LINE_DOUBTFUL) {
        const row_width width = barge_row_split(layout, &cursor, NULL, 0);
        if (width.fields == layout->columns || layout->format == BARGE_FORMAT_ADJACENCY)
            note_event(&parser->sink, EVENT_DOUBTFUL);
    } else if (kind == LINE_DATA) {
        parser->parse_row(parser, &cursor);
    }
    if (cursor.unclosed && kind != LINE_DATA)
        barge_refuse_row(&parser->sink, "a quote is not closed; if this is a comment, give --comment");
    parser->sink.line += 1 + cursor.extra_lines;
    return cursor.line_end + 1;
}

static bool suits_kernels(const row_parser *parser) {
    const table_layout *layout = parser->layout;
    const uint32_t first = layout->row_prefix != 0;
    return layout->role == ROLE_EDGES && layout->ids.integers && parser->parse_row == barge_parse_table_row &&
           !layout->has_dicts && barge_min(layout->chosen.source, layout->chosen.target) == first &&
           barge_max(layout->chosen.source, layout->chosen.target) == first + 1 &&
           (!layout->weighted || layout->chosen.weight == first + 2) && parser->sink.rules.options->where_count == 0 &&
           layout->chosen.direction == NO_COLUMN;
}

/* Counts the edges that a kernel has written to the sink, in the order of their columns. */
static void take_converted(row_parser *parser, size_t count) {
    barge_edge *edges = parser->sink.edges + parser->sink.edge_count;
    if (parser->layout->chosen.source > parser->layout->chosen.target)
        for (size_t i = 0; i < count; i++)
            edges[i] = (barge_edge){.source = edges[i].target, .target = edges[i].source};
    barge_sink_count_written(&parser->sink, count);
}

static const char *parse_pairs(row_parser *parser, const char *text, const char *end) {
    const table_layout *layout = parser->layout;
    const uint64_t highest = layout->ids.highest;
    while (text < end && !has_met_bad_line(&parser->sink)) {
        barge_edge *edge = &parser->sink.edges[parser->sink.edge_count];
        const char *next = barge_convert_pair(text, layout->separator, layout->line_end, edge);
        if (!next || next > end || (highest > 0 && (edge->source - 1 >= highest || edge->target - 1 >= highest))) {
            text = barge_parse_row(parser, text, end);
            continue;
        }
        text = next;
        take_converted(parser, 1);
    }
    return text;
}

#ifdef __x86_64__
/* Returns how many of the rows that end at `ends` the kernel took. */
static size_t convert_rows(row_parser *parser, const char *text, size_t start, const uint16_t *ends, size_t rows) {
    const table_layout *layout = parser->layout;
    barge_edge *edges = parser->sink.edges + parser->sink.edge_count;
    const row_shape shape = {.separator = layout->separator,
                             .prefix = layout->row_prefix,
                             .columns = layout->columns - (layout->row_prefix != 0),
                             .is_between_blanks = layout->delimiter != layout->separator || layout->delimiter == ' ',
                             .takes_points = layout->delimiter != ';' && layout->mark != MARK_COMMA};
    size_t taken = barge_convert_rows_avx2(text, start, ends, rows, shape, edges,
                                           layout->weighted ? parser->sink.weights + parser->sink.edge_count : NULL);
    for (size_t i = 0; layout->ids.highest > 0 && i < taken; i++)
        if (edges[i].source - 1 >= layout->ids.highest || edges[i].target - 1 >= layout->ids.highest) taken = i;
    take_converted(parser, taken);
    return taken;
}

/* Parses the rows that end within a window, or at least one. */
static const char *parse_window(row_parser *parser, const char *text, const char *end) {
    uint16_t ends[LINE_ENDS_CAPACITY];
    line_finder *find_lines = barge_context_simd(parser->sink.rules.context) == BARGE_SIMD_AVX512
                                  ? barge_find_lines_avx512
                                  : barge_find_lines_avx2;
    const size_t rows = find_lines(text, barge_min((size_t)(end - text), WINDOW_BYTES), parser->layout->line_end, ends);
    if (rows == 0) return barge_parse_row(parser, text, end);
    size_t start = 0;
    for (size_t row = 0; row < rows && !has_met_bad_line(&parser->sink);) {
        const size_t offered = barge_min(rows - row, SINK_BATCH - parser->sink.edge_count);
        const size_t taken = convert_rows(parser, text, start, ends + row, offered);
        row += taken;
        if (taken > 0) start = ends[row - 1] + 1U;
        /* The file's rows may all be of a kind that this kernel does not take. */
        if (taken == 0 && barge_suits_plain_rows(parser)) return barge_parse_plain_rows(parser, text + start, end);
        if (taken < offered) start = (size_t)(barge_parse_row(parser, text + start, end) - text);
        while (row < rows && ends[row] < start) row++;
    }
    return text + start;
}
#endif

typedef const char *parse_step(row_parser *parser, const char *text, const char *end);

static parse_step *fastest_step(const row_parser *parser) {
#ifdef __x86_64__
    if (barge_context_simd(parser->sink.rules.context) >= BARGE_SIMD_AVX2) {
        if (suits_kernels(parser)) return parse_window;
        if (barge_suits_plain_rows(parser)) return barge_parse_plain_rows;
    }
#endif
    return suits_kernels(parser) && parser->layout->columns == 2 ? parse_pairs : barge_parse_row;
}

void barge_parse_rows(row_parser *parser, const char *text, const char *end) {
    parse_step *fastest = fastest_step(parser);
    while (text < end) {
        if (has_met_bad_line(&parser->sink)) break;
        /* The kernels do not stop to describe the first edge. */
        const bool awaits_first_edge = parser->layout->role == ROLE_EDGES && !has_met(&parser->sink, EVENT_EDGE);
        text = awaits_first_edge ? barge_parse_row(parser, text, end) : fastest(parser, text, end);
    }
    barge_sink_flush(&parser->sink);
}
