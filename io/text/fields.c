/* Splits text into rows and fields, by the quoting rules of RFC 4180 but leniently: a stray quote is part of a name. */
#include "fields.h"

#include <barge/detail/numbers.h>

static const char *find(const char *from, const char *end, char wanted) {
    return memchr(from, wanted, (size_t)(end - from));
}

static const char *skip_mark(const char *line) {
    return line[0] == '\xef' && line[1] == '\xbb' && line[2] == '\xbf' ? line + 3 : line;
}

static bool is_hex(char c) { return is_digit(c) || (c >= 'A' && c <= 'F'); }
static bool starts_name(char c) {
    return is_digit(c) || ((c | ' ') >= 'a' && (c | ' ') <= 'z') || c == '_' || (c & 0x80);
}

/* Spreadsheets write a missing value as #N/A. */
static bool starts_with_gap(const table_layout *layout, const char *line) {
    size_t size = 0;
    while (line[size] != layout->line_end && !has_byte(text_of(" \t,;|\r"), line[size])) size++;
    return barge_classify_gap((barge_text){line, size}) == GAP_MARK;
}

line_kind barge_classify_line(const table_layout *layout, const char *line) {
    for (line = skip_mark(line); *line == ' ' || (*line == '\t' && layout->delimiter != '\t');) line++;
    if (layout->comment) return *line == layout->comment && *line != layout->line_end ? LINE_COMMENT : LINE_DATA;
    if ((*line != '#' && *line != '%') || line[1] == ',' || line[1] == ';') return LINE_DATA;
    if (starts_with_gap(layout, line)) return LINE_DATA;
    if (layout->ids.integers_only || !starts_name(line[1])) return LINE_COMMENT;
    return *line == '%' && is_hex(line[1]) && is_hex(line[2]) && !layout->ids.integers ? LINE_DATA : LINE_DOUBTFUL;
}

static const char *closing_quote(const char *from, const char *end, bool *doubled) {
    const char *quote;
    while ((quote = find(from, end, '"')) && quote + 1 < end && quote[1] == '"') {
        *doubled = true;
        from = quote + 2;
    }
    return quote;
}

row_cursor barge_row_open(const table_layout *layout, const char *row, const char *text_end) {
    return (row_cursor){
        .next = skip_mark(row), .line_end = find(row, text_end, layout->line_end), .text_end = text_end};
}

static bool is_padding(const table_layout *layout, char c) {
    return c == ' ' || c == '\r' || (c == '\t' && layout->delimiter != '\t');
}

static const char *field_end(const table_layout *layout, const char *from, const char *line_end) {
    if (layout->delimiter == ' ') {
        while (from < line_end && !is_blank(*from)) from++;
        return from;
    }
    const char *delimiter = *from == layout->delimiter ? from : find(from, line_end, layout->delimiter);
    return delimiter ? delimiter : line_end;
}

/* Returns the closing quote. Where quotes cannot hold line ends, one that is not closed is just part of a name. */
static const char *pass_quotes(const table_layout *layout, row_cursor *cursor, const char *open, field *found) {
    const char *close =
        closing_quote(open + 1, layout->multi_line ? cursor->text_end : cursor->line_end, &found->has_doubled_quotes);
    cursor->unclosed |= !close && (layout->multi_line || !is_blank(layout->delimiter));
    if (close && close > cursor->line_end) {
        cursor->extra_lines += barge_count_lines(layout, cursor->line_end, close);
        cursor->line_end = find(close, cursor->text_end, layout->line_end);
    }
    return close;
}

static bool opens_remark(const table_layout *layout, const row_cursor *cursor, const char *start) {
    if (*start != '#' || layout->comment == BARGE_NO_COMMENTS || cursor->fields == 0) return false;
    return is_padding(layout, start[1]) || start + 1 == cursor->line_end ||
           (layout->ids.integers && cursor->fields >= 2);
}

bool barge_row_next(const table_layout *layout, row_cursor *cursor, field *found) {
    const bool blanks = layout->delimiter == ' ';
    const char *start = cursor->next;
    if (cursor->done) return false;
    while (start < cursor->line_end && !layout->is_own_output && (blanks ? is_padding(layout, *start) : *start == ' '))
        start++;
    if (blanks && (start == cursor->line_end || opens_remark(layout, cursor, start))) return false;

    found->has_doubled_quotes = false;
    const char *close = *start == '"' && layout->quotes ? pass_quotes(layout, cursor, start, found) : NULL;
    const bool is_dict = layout->has_dicts && *start == '{' && cursor->fields >= 2;
    const char *end = is_dict ? cursor->line_end : field_end(layout, close ? close + 1 : start, cursor->line_end);
    cursor->done = end == cursor->line_end;
    cursor->next = end + 1;
    cursor->fields++;
    while (end > start && is_padding(layout, end[-1]) && (!layout->is_own_output || end[-1] == '\r')) end--;
    /* Text after a closing quote shows that the quotes were part of the name. */
    const bool quoted = close && end == close + 1;
    found->is_quoted = quoted;
    found->has_doubled_quotes &= quoted;
    found->has_escaped_quote = false;
    if (close && !quoted && memmem(start, (size_t)(close + 1 - start), "\\\"", 2)) {
        found->has_escaped_quote = true;
        cursor->swallows_rows |= memchr(start, layout->line_end, (size_t)(close - start)) != NULL;
    }
    found->text = (barge_text){start + quoted, (size_t)(end - start) - 2 * (size_t)quoted};
    return true;
}

/* Every row that the kernels do not take comes through here, so barge_row_next is inlined. */
__attribute__((flatten)) row_width barge_row_split(const table_layout *layout, row_cursor *cursor, field *fields,
                                                   size_t capacity) {
    row_width width = {0, 0};
    for (field beyond, *next;
         barge_row_next(layout, cursor, next = width.fields < capacity ? &fields[width.fields] : &beyond);) {
        width.fields++;
        if (next->text.size > 0) width.up_to_last_filled = width.fields;
    }
    for (size_t i = width.fields; i < capacity; i++) fields[i] = (field){.text = {"", 0}};
    return width;
}

void barge_undouble_quotes(field *quoted) {
    char *bytes = (char *)quoted->text.bytes;
    size_t size = 0;
    for (size_t i = 0; i < quoted->text.size; i += bytes[size - 1] == '"' ? 2 : 1) bytes[size++] = bytes[i];
    quoted->text.size = size;
    quoted->has_doubled_quotes = false;
}

bool barge_row_next_filled(const table_layout *layout, row_cursor *cursor, barge_text *text) {
    for (field found; barge_row_next(layout, cursor, &found);) {
        *text = barge_field_text(&found);
        if (text->size > 0) return true;
    }
    return false;
}

/* The next quote that starts a field. `row` is where the row starts, if that is known. */
static const char *opening_quote(const table_layout *layout, const char *from, const char *end, const char *row) {
    for (const char *quote, *floor = from; (quote = find(from, end, '"')); from = quote + 1) {
        const char *start = quote;
        while (start > floor && start[-1] == ' ') start--;
        if (start - floor >= 3 && skip_mark(start - 3) == start && (start - 3 == row || start[-4] == layout->line_end))
            return quote;
        if (start == row || (start > floor && (start[-1] == layout->delimiter || start[-1] == layout->line_end)))
            return quote;
    }
    return end;
}

/* Follows the same rules as barge_row_next, but goes from quote to quote. */
static const char *find_row_end(const table_layout *layout, const char *text, const char *end, bool inside,
                                bool first) {
    const char *row = inside ? NULL : text, *last = NULL;
    for (bool unused = false; text < end;) {
        if (inside && !(text = closing_quote(text, end, &unused))) break;
        text += inside;
        const char *quote = layout->multi_line ? opening_quote(layout, text, end, row) : end;
        const char *line_end =
            first ? find(text, quote, layout->line_end) : memrchr(text, layout->line_end, (size_t)(quote - text));
        if (line_end) row = last = line_end + 1;
        if (quote == end || (first && last)) break;
        inside = !row || barge_classify_line(layout, row) != LINE_COMMENT;
        text = inside ? quote + 1 : find(quote, end, layout->line_end);
        if (!text) break;
    }
    return last;
}

const char *barge_first_row_end(const table_layout *layout, const char *text, const char *end, bool inside) {
    return find_row_end(layout, text, end, inside, true);
}

const char *barge_last_row_end(const table_layout *layout, const char *text, const char *end, bool inside) {
    /* A line starts either inside quotes or outside. In the last few, both readings usually lead to the same end. */
    enum { TAIL_BYTES = 2048 };
    const char *before_tail = end - text > TAIL_BYTES ? find(end - TAIL_BYTES, end, layout->line_end) : NULL;
    if (layout->multi_line && before_tail) {
        const char *if_inside = find_row_end(layout, before_tail + 1, end, true, false);
        if (if_inside && if_inside == find_row_end(layout, before_tail + 1, end, false, false)) return if_inside;
    }
    return find_row_end(layout, text, end, inside, false);
}

BARGE_VECTORIZED static uint64_t count_bytes(const char *text, size_t bytes, char wanted) {
    enum { RUN = 192 }; /* whole vectors, whose count fits a byte */
    uint64_t total = 0;
    for (size_t first = 0; first < bytes; first += RUN) {
        uint8_t found = 0;
        for (size_t i = first, end = barge_min(first + RUN, bytes); i < end; i++)
            found = (uint8_t)(found + (text[i] == wanted));
        total += found;
    }
    return total;
}

uint64_t barge_count_lines(const table_layout *layout, const char *text, const char *end) {
    return count_bytes(text, (size_t)(end - text), layout->line_end);
}

bool barge_is_empty_line(const table_layout *layout, const char *line) {
    while (*line != layout->line_end && (*line == layout->delimiter || is_blank(*line) || *line == '\r')) line++;
    return *line == layout->line_end;
}

uint64_t barge_count_vertex_lines(const table_layout *layout, const char *text, const char *end) {
    if (!numbers_rows(layout)) return 0;
    const bool counts_empty_lines = layout->format == BARGE_FORMAT_METIS;
    uint64_t lines = 0;
    for (; text < end; text = find(text, end, layout->line_end) + 1)
        lines += barge_classify_line(layout, text) == LINE_DATA &&
                 (counts_empty_lines || !barge_is_empty_line(layout, skip_mark(text)));
    return lines;
}
