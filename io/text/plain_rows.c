/* Splits the usual rows of a table without looking at every byte. A vector kernel lists where the delimiters, quotes
 * and line ends are, and a row is then a few steps along that list. Only rows that fields.c would split the same way
 * are taken: they have no comment or byte-order mark, no padding but spaces, and quotes only around a whole field, on
 * one line. */
#include "edge_kernels.h"
#include "usual_edge.h"

typedef struct mark_cursor {
    const char *text;
    const uint16_t *next, *end; /* the last mark is a line end */
    size_t start;               /* of the next field */
} mark_cursor;

/* What the loops need of the layout, where writing text cannot change it. */
typedef struct plain_rules {
    char line_end, delimiter, comment;
    bool blanks, quotes, has_dicts;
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
    if (__builtin_expect(end == start || !is_visible(*start) || !is_visible(end[-1]), 0)) {
        while (start < end && *start == ' ') start++;
        while (end > start && end[-1] == ' ') end--;
        if (end > start && !(is_visible(*start) && is_visible(end[-1]))) return false;
    }
    *found = (field){.text = {.bytes = start, .size = (size_t)(end - start)}};
    return !(rules.blanks && *start == '#');
}

/* NetworkX's dict is the rest of its row, whatever marks it holds. */
static inline void skip_to_end_of_dict(plain_rules rules, mark_cursor *at) {
    if (at->text[at->start] != '{') return;
    while (at->text[*at->next] != rules.line_end) at->next++;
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
    const char *start = at->text + at->start;
    while (*start == ' ') start++;
    const char first = *start;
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
__attribute__((flatten)) static bool take_row(row_parser *parser, plain_rules rules, usual_rules usual,
                                              mark_cursor *at) {
    if (!starts_plainly(rules, at)) return false;
    row_width width = {0, 0};
    for (field_end end = FIELD_ENDS; end != ROW_ENDS;) {
        field found;
        if (rules.has_dicts && width.fields >= 2) skip_to_end_of_dict(rules, at);
        end = split_field(rules, at, &found);
        if (end == FIELD_IS_NOT_PLAIN) return false;
        if (rules.blanks && found.text.size == 0 && !found.is_quoted) continue; /* between two blanks */
        if (width.fields < rules.needed_columns) keep_field(&parser->fields[width.fields], found.text, found.is_quoted);
        width.fields++;
        if (found.text.size > 0) width.up_to_last_filled = width.fields;
    }
    if (width.fields < rules.needed_columns) return false;
    const field *fields = parser->fields;
    const bool may_be_usual = takes_usual_edges(usual) && width.fields == usual.columns;
    if (!may_be_usual || !take_usual_edge(parser, usual, fields[usual.source].text, fields[usual.target].text))
        barge_take_table_row(parser, width, false);
    parser->sink.line++;
    return true;
}

/* Whether the next marks are just the delimiters and the end of a row of the usual width. */
static inline bool has_usual_marks(plain_rules rules, uint32_t columns, const mark_cursor *at) {
    for (uint32_t column = 0; column + 1 < columns; column++)
        if (at->text[at->next[column]] != rules.delimiter) return false;
    return at->text[at->next[columns - 1]] == rules.line_end;
}

/* For such a row. */
static inline bool split_column(plain_rules rules, const mark_cursor *row, uint32_t column, barge_text *text) {
    const mark_cursor at = {
        .text = row->text, .next = row->next + column, .start = column > 0 ? row->next[column - 1] + 1U : row->start};
    field found = {0};
    const bool is_plain = split_bare(rules, &at, &found);
    *text = found.text;
    return is_plain;
}

static inline bool keep_column(row_parser *parser, plain_rules rules, const mark_cursor *row, uint32_t column) {
    barge_text text;
    const bool is_plain = split_column(rules, row, column, &text);
    keep_field(&parser->fields[column], text, false);
    return is_plain;
}

/* Takes rows for as long as they have no quotes and usual edges, and looks only at the columns that are used. The
 * cursor stays in registers meanwhile. */
__attribute__((flatten)) static mark_cursor take_usual_rows(row_parser *parser, plain_rules rules, usual_rules usual,
                                                            mark_cursor at) {
    const size_t filter_count = parser->sink.rules.options->where_count;
    while (at.next < at.end && has_usual_marks(rules, usual.columns, &at) && starts_plainly(rules, &at)) {
        barge_text source, target;
        if (!split_column(rules, &at, usual.source, &source) || !split_column(rules, &at, usual.target, &target)) break;
        if (usual.has_weights && !keep_column(parser, rules, &at, usual.weight)) break;
        for (size_t i = 0; i < filter_count; i++)
            if (!keep_column(parser, rules, &at, parser->layout->chosen.filters[i])) return at;
        if (!take_usual_edge(parser, usual, source, target)) break;
        parser->sink.line++;
        at.next += usual.columns;
        at.start = at.next[-1] + 1U;
        if (has_met_bad_line(&parser->sink)) break;
    }
    return at;
}

static bool are_name_pairs(usual_rules usual) {
    return usual.takes_names && usual.columns == 2 && usual.source == 0 && !usual.has_weights && !usual.has_filters;
}

/* Takes rows for as long as they are plainly two names. The cursor stays in registers meanwhile. */
__attribute__((flatten)) static mark_cursor take_name_pairs(row_parser *parser, plain_rules rules, usual_rules usual,
                                                            mark_cursor from) {
    uint64_t rows = 0;
    for (mark_cursor at = from; at.next < at.end; from = at, rows++) {
        field source, target;
        if (!starts_plainly(rules, &at) || split_field(rules, &at, &source) != FIELD_ENDS ||
            split_field(rules, &at, &target) != ROW_ENDS)
            break;
        if (!are_plainly_names(parser, usual, source.text, target.text)) break;
        barge_take_names(&parser->sink, source.text, target.text, 1);
    }
    parser->sink.tally.counts[COUNT_ROWS] += rows;
    parser->sink.line += rows;
    return from;
}

bool barge_suits_plain_rows(const row_parser *parser) {
    const table_layout *layout = parser->layout;
    const char delimiter = layout->delimiter;
    return parser->parse_row == barge_parse_table_row && !layout->is_own_output && delimiter != '\n' &&
           delimiter != '\r' && delimiter != '"';
}

const char *barge_parse_plain_rows(row_parser *parser, const char *text, const char *end) {
    const table_layout *layout = parser->layout;
    const plain_rules rules = {.line_end = layout->line_end,
                               .delimiter = layout->delimiter,
                               .comment = layout->comment,
                               .blanks = layout->delimiter == ' ',
                               .quotes = layout->quotes,
                               .has_dicts = layout->has_dicts,
                               .needed_columns = layout->needed_columns + layout->has_dicts};
    const char wanted[MARK_KINDS] = {rules.line_end, '"', layout->delimiter, rules.blanks ? '\t' : '"'};
    uint16_t marks[LINE_ENDS_CAPACITY];
    size_t count = barge_find_marks_avx2(text, barge_min((size_t)(end - text), WINDOW_BYTES), wanted, marks);
    while (count > 0 && text[marks[count - 1]] != rules.line_end) count--;
    if (count == 0) return barge_parse_row(parser, text, end);

    const usual_rules usual = usual_rules_of(parser);
    const bool has_pairs = are_name_pairs(usual);
    /* Between blanks, an empty field or a remark in any column would move the others. */
    const bool may_skip_columns = takes_usual_edges(usual) && !rules.blanks && !rules.has_dicts;
    mark_cursor at = {.text = text, .next = marks, .end = marks + count};
    while (!has_met_bad_line(&parser->sink)) {
        if (has_pairs)
            at = take_name_pairs(parser, rules, usual, at);
        else if (may_skip_columns)
            at = take_usual_rows(parser, rules, usual, at);
        if (at.next == at.end || has_met_bad_line(&parser->sink)) break;
        const char *row = text + at.start;
        if (take_row(parser, rules, usual, &at)) continue;
        at.start = (size_t)(barge_parse_row(parser, row, end) - text);
        while (at.next < at.end && *at.next < at.start) at.next++;
    }
    return text + at.start;
}
