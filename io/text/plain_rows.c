/* Splits the usual rows of a table without looking at every byte. A vector kernel lists where the delimiters, quotes
 * and line ends are, and a row is then a few steps along that list. Only rows that fields.c would split the same way
 * are taken: they have no padding, comment or byte-order mark, and quotes only around a whole field, on one line. */
#include "edge_kernels.h"
#include "row_parser.h"

typedef struct mark_cursor {
    const char *text;
    const uint16_t *next, *end; /* the last mark is a line end */
    size_t start;               /* of the next field */
} mark_cursor;

/* What the loops need of the layout, where writing text cannot change it. */
typedef struct plain_rules {
    char line_end, comment;
    bool blanks, quotes;
    uint32_t needed_columns;
} plain_rules;

static inline bool is_visible(char byte) { return (unsigned char)byte > ' '; }

/* Leaves the cursor at the mark that ends the field. */
static inline bool split_quoted(plain_rules rules, mark_cursor *at, field *found) {
    const char *text = at->text;
    at->next++;
    while (text[*at->next] != '"' && text[*at->next] != rules.line_end) at->next++;
    const size_t close = *at->next;
    if (text[close] != '"' || !rules.quotes) return false;
    const size_t end = *++at->next;
    *found = (field){.text = {.bytes = text + at->start + 1, .size = close - at->start - 1}, .is_quoted = true};
    return end == close + 1 || (end == close + 2 && text[close + 1] == '\r');
}

static inline bool split_bare(plain_rules rules, const mark_cursor *at, field *found) {
    const char *start = at->text + at->start, *end = at->text + *at->next;
    if (end > start && end[-1] == '\r') end--;
    *found = (field){.text = {.bytes = start, .size = (size_t)(end - start)}};
    if (end == start) return !rules.blanks;
    return is_visible(*start) && is_visible(end[-1]) && !(rules.blanks && *start == '#');
}

typedef enum field_end { FIELD_IS_NOT_PLAIN, FIELD_ENDS, ROW_ENDS } field_end;

static inline field_end split_field(plain_rules rules, mark_cursor *at, field *found) {
    const bool is_plain = at->text[at->start] == '"' ? split_quoted(rules, at, found) : split_bare(rules, at, found);
    const char mark = at->text[*at->next];
    if (!is_plain || mark == '"') return FIELD_IS_NOT_PLAIN;
    at->start = *at->next++ + 1U;
    return mark == rules.line_end ? ROW_ENDS : FIELD_ENDS;
}

static inline bool starts_plainly(plain_rules rules, const mark_cursor *at) {
    const char first = at->text[at->start];
    return is_visible(first) && first != '#' && first != '%' && first != '\xef' && first != rules.comment;
}

/* Member by member: a copy of the whole would load in wider pieces than were just stored, and so stall. */
static inline void keep_field(field *kept, barge_text text, bool is_quoted) {
    kept->text.bytes = text.bytes;
    kept->text.size = text.size;
    kept->is_quoted = is_quoted;
    kept->has_doubled_quotes = false;
    kept->has_escaped_quote = false;
}

/* Takes the next row. If it is not plain, this returns false and leaves the cursor anywhere in it. */
__attribute__((flatten)) static bool take_row(row_parser *parser, plain_rules rules, mark_cursor *at) {
    if (!starts_plainly(rules, at)) return false;
    row_width width = {0, 0};
    for (field_end end = FIELD_ENDS; end != ROW_ENDS;) {
        field found;
        end = split_field(rules, at, &found);
        if (end == FIELD_IS_NOT_PLAIN) return false;
        if (width.fields < rules.needed_columns) keep_field(&parser->fields[width.fields], found.text, found.is_quoted);
        width.fields++;
        if (found.text.size > 0) width.up_to_last_filled = width.fields;
    }
    if (width.fields < rules.needed_columns) return false;
    barge_take_table_row(parser, width, false);
    parser->sink.line++;
    return true;
}

/* Whether the rows are just two names, and the first ones have shown all that must be noted of such. */
static bool has_name_pairs(const row_parser *parser) {
    const table_layout *layout = parser->layout;
    const row_sink *sink = &parser->sink;
    const bool seeks_suspects = parser->suspects[0].size > 0 && sink->tally.counts[COUNT_RECURRENCES] < 2;
    return layout->role == ROLE_EDGES && layout->columns == 2 && layout->chosen.source == 0 &&
           layout->chosen.target == 1 && !layout->ids.integers && !layout->ids.integers_only && !layout->weighted &&
           sink->rules.options->where_count == 0 && !seeks_suspects && has_met(sink, EVENT_NAME) &&
           has_met(sink, EVENT_EDGE);
}

static inline bool is_plainly_a_name(barge_text text) {
    return text.size > 0 && !is_digit(text.bytes[0]) && !may_be_gap(text);
}

/* Takes rows for as long as they are plainly two names. The cursor stays in registers meanwhile. */
__attribute__((flatten)) static mark_cursor take_name_pairs(row_parser *parser, plain_rules rules, mark_cursor from) {
    uint64_t rows = 0;
    for (mark_cursor at = from; at.next < at.end; from = at, rows++) {
        field source, target;
        if (!starts_plainly(rules, &at) || split_field(rules, &at, &source) != FIELD_ENDS ||
            split_field(rules, &at, &target) != ROW_ENDS)
            break;
        if (!is_plainly_a_name(source.text) || !is_plainly_a_name(target.text) ||
            repeats_header(parser->layout, source.text, target.text))
            break;
        barge_take_names(&parser->sink, source.text, target.text, 1);
    }
    parser->sink.tally.counts[COUNT_ROWS] += rows;
    parser->sink.line += rows;
    return from;
}

bool barge_suits_plain_rows(const row_parser *parser) {
    const table_layout *layout = parser->layout;
    const char delimiter = layout->delimiter;
    return parser->parse_row == barge_parse_table_row && !layout->has_dicts && !layout->is_own_output &&
           delimiter != '\n' && delimiter != '\r' && delimiter != '"';
}

const char *barge_parse_plain_rows(row_parser *parser, const char *text, const char *end) {
    const table_layout *layout = parser->layout;
    const plain_rules rules = {.line_end = layout->line_end,
                               .comment = layout->comment,
                               .blanks = layout->delimiter == ' ',
                               .quotes = layout->quotes,
                               .needed_columns = layout->needed_columns};
    const char wanted[MARK_KINDS] = {rules.line_end, '"', layout->delimiter, rules.blanks ? '\t' : '"'};
    uint16_t marks[LINE_ENDS_CAPACITY];
    size_t count = barge_find_marks_avx2(text, barge_min((size_t)(end - text), WINDOW_BYTES), wanted, marks);
    while (count > 0 && text[marks[count - 1]] != rules.line_end) count--;
    if (count == 0) return barge_parse_row(parser, text, end);

    const bool has_pairs = has_name_pairs(parser);
    mark_cursor at = {.text = text, .next = marks, .end = marks + count};
    while (!has_met_bad_line(&parser->sink)) {
        if (has_pairs) at = take_name_pairs(parser, rules, at);
        if (at.next == at.end) break;
        const char *row = text + at.start;
        if (take_row(parser, rules, &at)) continue;
        at.start = (size_t)(barge_parse_row(parser, row, end) - text);
        while (at.next < at.end && *at.next < at.start) at.next++;
    }
    return text + at.start;
}
