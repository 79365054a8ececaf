/* Rows with columns: those of edge lists, Matrix Market and DIMACS files, and tables of vertices. */
#include "row_parser.h"
#include "write/write.h"

#include <barge/detail/numbers.h>

#include <strings.h>

static const char *advise_on_width(const table_layout *layout, row_width width, bool is_short) {
    if (width.fields == 1) return "an edge needs two vertices, unless you give --format adjacency";
    if (layout->delimiter != ' ' && is_short) return "the row is cut short; complete or remove it";
    if (layout->delimiter != ' ')
        return "put quotes around fields that hold the delimiter, or give --format adjacency if rows list neighbours";
    if (layout->role != ROLE_EDGES) return "separate the columns with tabs or commas";
    return "give --format adjacency if rows list neighbours, --delimiter if names hold spaces, or --source and "
           "--target "
           "to ignore the other fields";
}

static bool check_width(row_parser *parser, row_width width) {
    const table_layout *layout = parser->layout;
    const bool blanks = layout->delimiter == ' ';
    /* Between blanks, a varying number of names or ids marks an adjacency list. */
    const bool may_vary =
        layout->takes_any_tail || layout->has_dicts || (layout->ends_in_text && (!blanks || layout->ids.integers));
    const uint32_t fewest = may_vary ? layout->needed_columns - layout->has_dicts * layout->weighted : layout->columns;
    const bool is_short = width.fields < fewest && layout->role == ROLE_EDGES;
    const bool is_long = width.up_to_last_filled > layout->columns && !layout->takes_any_tail && !(may_vary && blanks);
    if (!is_short && !is_long) return true;
    return barge_refuse_row(&parser->sink, "found %u column%s where %u were expected; %s%s", width.fields,
                            width.fields == 1 ? "" : "s", layout->columns, advise_on_width(layout, width, is_short),
                            width.fields == 1 ? "" : layout->first_rows);
}

bool barge_row_is_kept(row_parser *parser) {
    const size_t count = parser->sink.rules.options->where_count;
    if (count == 0) return true;
    const uint32_t *columns = parser->layout->chosen.filters;
    barge_text cells[BARGE_MOST_FILTERS];
    for (size_t i = 0; i < count; i++) cells[i] = barge_field_text(&parser->fields[columns[i]]);
    const bool passes = barge_passes_filters(&parser->sink, cells, columns);
    parser->sink.tally.counts[COUNT_FILTERED] += !passes;
    return passes;
}

bool barge_read_row_weight(row_parser *parser, uint32_t fields, double *weight) {
    const table_layout *layout = parser->layout;
    *weight = 1;
    if (parser->sink.rules.options->unweighted || (!layout->weighted && !layout->has_dicts)) return true;
    barge_text text = parser->fields[layout->has_dicts ? 2 : layout->chosen.weight].text;
    if (layout->has_dicts && (text.size == 0 || text.bytes[0] == '{')) {
        text = barge_dict_weight(text);
        if (!text.bytes) return true;
    }
    const bool may_be_left_out =
        layout->role == ROLE_VALUES && (layout->chosen.weight >= fields || !layout->needs_values);
    if (text.size == 0 && may_be_left_out) return true;
    if (!layout->weighted)
        return barge_refuse_row(&parser->sink, "weights start only here; give --weight 3 or --unweighted");
    return barge_take_weight(&parser->sink, text, weight);
}

static void note_recurrence(row_parser *parser, barge_text source, barge_text target) {
    const text_print *suspects = parser->suspects;
    if (parser->ignores_suspect_row && has_print(source, suspects[0]) && has_print(target, suspects[1])) return;
    parser->sink.tally.counts[COUNT_RECURRENCES] += has_print(source, suspects[0]) || has_print(source, suspects[1]) ||
                                                    has_print(target, suspects[0]) || has_print(target, suspects[1]);
}

void barge_keep_row(row_parser *parser, barge_text vertex, barge_text label, double value) {
    text_buffer *rows = parser->kept_rows;
    if (!barge_check_vertex(&parser->sink, vertex)) return;
    if (label.size > LONGEST_NAME) {
        barge_refuse_row(&parser->sink, "a label is longer than 1 MiB; check the quotes");
        return;
    }
    const kept_row head = {.line = parser->sink.line,
                           .value = value,
                           .vertex_size = (uint32_t)vertex.size,
                           .label_size = (uint32_t)label.size};
    if (!barge_text_reserve(parser->sink.rules.context, rows, rows->bytes + kept_row_bytes(&head))) return;
    char *next = mempcpy(rows->text + rows->bytes, &head, sizeof head);
    next = mempcpy(next, vertex.bytes, vertex.size);
    memcpy(next, label.bytes, label.size);
    rows->bytes += kept_row_bytes(&head);
}

static char unescape_letter(char letter) {
    switch (letter) {
    case 't': return '\t';
    case 'n': return '\n';
    case 'r': return '\r';
    default: return letter;
    }
}

/* Undoes, in place, what the writer does to a name. */
static barge_text unescape(const table_layout *layout, barge_text name) {
    char *bytes = (char *)name.bytes;
    if (layout->delimiter == ',') {
        const size_t guard = barge_needs_apostrophe(name) && bytes[0] == '\'';
        return (barge_text){bytes + guard, name.size - guard};
    }
    size_t size = 0;
    for (size_t i = 0; i < name.size; i++) {
        if (bytes[i] == '\\' && i + 1 < name.size)
            bytes[size++] = unescape_letter(bytes[++i]);
        else
            bytes[size++] = bytes[i];
    }
    return (barge_text){bytes, size};
}

static bool holds_rows(const table_layout *layout, barge_text name) {
    return layout->delimiter == '\t' && memchr(name.bytes, layout->line_end, name.size) &&
           memchr(name.bytes, '\t', name.size);
}

void barge_parse_table_row(row_parser *parser, row_cursor *cursor) {
    const table_layout *layout = parser->layout;
    const char *row = cursor->next;
    const row_width width = barge_row_split(layout, cursor, parser->fields, layout->needed_columns + layout->has_dicts);
    if (cursor->swallows_rows) barge_refuse_escaped_quote(parser);
    if (cursor->unclosed && memmem(row, (size_t)(cursor->line_end - row), "\\\"", 2))
        barge_refuse_escaped_quote(parser);
    if (cursor->unclosed)
        barge_refuse_row(&parser->sink, "a quote is not closed%s",
                         layout->multi_line ? "; close it, or double it inside quotes"
                                            : " on its line; if fields hold line ends, give --ids text");
    if (!has_met_bad_line(&parser->sink)) barge_take_table_row(parser, width, cursor->extra_lines > 0);
}

__attribute__((flatten)) void barge_take_table_row(row_parser *parser, row_width width, bool has_several_lines) {
    const table_layout *layout = parser->layout;
    if (width.up_to_last_filled == 0 || !check_width(parser, width)) return;
    const barge_text source = barge_field_text(&parser->fields[layout->chosen.source]);
    const barge_text target = layout->chosen.target != NO_COLUMN
                                  ? barge_field_text(&parser->fields[layout->chosen.target])
                                  : (barge_text){"", 0};
    if (repeats_header(layout, source, target)) return;
    if (layout->row_prefix && !barge_text_equal(parser->fields[0].text, (barge_text){&layout->row_prefix, 1}))
        barge_refuse_row(&parser->sink, "a row of this DIMACS file must start with \"%c\"", layout->row_prefix);
    if (has_several_lines && (holds_rows(layout, source) || holds_rows(layout, target)))
        barge_refuse_row(
            &parser->sink,
            "a name starts with a quote that closes only in a later row; quote it whole, doubling its own quotes");

    double weight = 1;
    parser->sink.tally.counts[COUNT_ROWS]++;
    if (parser->suspects[0].size > 0 && parser->sink.tally.counts[COUNT_RECURRENCES] < 2)
        note_recurrence(parser, source, target);
    if (!barge_row_is_kept(parser)) return;
    if (has_met_bad_line(&parser->sink) || !check_id(parser, &parser->fields[layout->chosen.source], 0)) return;
    if (!barge_read_row_weight(parser, width.fields, &weight)) return;
    if (layout->role != ROLE_EDGES) {
        barge_keep_row(parser, layout->is_own_output ? unescape(layout, source) : source, target, weight);
        return;
    }
    if (!check_id(parser, &parser->fields[layout->chosen.target], 1)) return;
    if (layout->chosen.direction == NO_COLUMN)
        barge_take_edge(&parser->sink, source, target, weight);
    else
        barge_take_typed_edge(&parser->sink, source, target, weight, parser->fields[layout->chosen.direction].text);
}
