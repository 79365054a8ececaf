#include "edge_row.h"

#include <barge/numbers.h>

#include <stdio.h>
#include <string.h>

const char barge_row_too_long[] = "the line is longer than 1 MiB; an edge list has one edge on each line";

static bool is_blank(char c) { return c == ' ' || c == '\t'; }
static bool is_digit(char c) { return c >= '0' && c <= '9'; }
static bool is_delimiter(char c) { return c == ',' || c == ';' || c == '|'; }

static const char *skip_blanks(const char *next, const char *end) {
    while (next < end && is_blank(*next)) next++;
    return next;
}

/* Drops what surrounds a row's fields. A byte-order mark can start any row of files that were joined. */
static row_kind trim(const char **row, const char **end) {
    if (*end - *row >= 3 && memcmp(*row, "\xef\xbb\xbf", 3) == 0) *row += 3;
    while (*end > *row && (is_blank((*end)[-1]) || (*end)[-1] == '\r')) --*end;
    *row = skip_blanks(*row, *end);
    if (*row < *end && (**row == '#' || **row == '%')) return ROW_COMMENT;
    const char *next = *row;
    while (next < *end && (is_blank(*next) || is_delimiter(*next))) next++;
    return next == *end ? ROW_EMPTY : ROW_EDGE;
}

/* The number of digits that start these eight bytes, and their value. */
static unsigned leading_digits(const char *text, uint64_t *value) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    word ^= 0x3030303030303030U;
    const uint64_t others = (((word & 0x7f7f7f7f7f7f7f7fU) + 0x7676767676767676U) | word) & 0x8080808080808080U;
    const unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    word = count ? word << (64 - 8 * count) : 0;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    *value = (word * 10000 + (word >> 32)) & 0xffffffffU;
    return count;
}

/* Reads a canonical decimal and returns its end, or null. What follows a row is never a digit, so it stops there. */
static const char *parse_id(const char *text, uint64_t *id) {
    static const uint32_t scales[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const char *next = text;
    *id = 0;
    for (unsigned count = 8; count == 8; next += count) {
        uint64_t value;
        count = leading_digits(next, &value);
        if (__builtin_mul_overflow(*id, scales[count], id) || __builtin_add_overflow(*id, value, id)) return NULL;
    }
    return next == text || (*text == '0' && next > text + 1) ? NULL : next;
}

/* Where the field after the one that ends at `next` starts: `end` if there is none, null if `next` ends no field. */
static const char *next_field(const char *next, const char *end, char separator) {
    const char *after = skip_blanks(next, end);
    if (after == end || (after > next && *after == '#')) return end;
    if (is_blank(separator)) return after > next ? after : NULL;
    return *after == separator ? skip_blanks(after + 1, end) : NULL;
}

static row_kind refuse_id(const char *field, const char *end, char separator, char *reason) {
    enum { SHOWN = 40 };
    char shown[4 * SHOWN + 4], *next = shown;
    size_t length = 0, digits = 0;
    for (; field + length < end && (is_blank(separator) ? !is_blank(field[length]) : field[length] != separator);
         length++) {
        const unsigned char c = (unsigned char)field[length];
        digits += is_digit(field[length]);
        if (length < SHOWN) next += snprintf(next, 5, c < ' ' || c > '~' ? "\\x%02x" : "%c", c);
    }
    snprintf(next, 4, "%s", length > SHOWN ? "..." : "");
    const char *why = digits < length ? "ids are integers from 0 to 2^64-1 (a header needs # before it)"
                      : length == 0   ? "the field is empty"
                      : *field == '0' ? "with its leading zero it would be a name, and ids are integers"
                                      : "it is larger than 2^64-1";
    snprintf(reason, REASON_BYTES, "\"%s\" is not a vertex id: %s", shown, why);
    return ROW_BAD;
}

/* Counts the fields from `field`, which starts one, to the end or a comment. */
static uint32_t count_fields(const char *field, const char *end, char separator) {
    uint32_t count = 1;
    for (const char *next = field + 1; next <= end; next++) {
        if (next < end && *next == '#' && is_blank(next[-1])) break;
        count += is_blank(separator) ? next < end && is_blank(next[-1]) && !is_blank(*next)
                                     : next < end && next[-1] == separator;
    }
    return count;
}

/* Other columns are ignored, unless they show that the file is not what it seems. */
static row_kind check_other_columns(const char *third, const char *end, row_shape shape, char *reason) {
    const uint32_t columns = third == end ? 2 : 2 + count_fields(third, end, shape.separator);
    size_t quotes = 0;
    for (const char *next = third; next < end && shape.ends_in_text; next++) quotes += *next == '"';
    if (third < end && memchr(third, '\r', (size_t)(end - third)))
        snprintf(reason, REASON_BYTES, "the line holds a carriage return; use one kind of line end throughout");
    else if (third < end && *third == '{' && memmem(third, (size_t)(end - third), "weight", 6))
        snprintf(reason, REASON_BYTES, "the file gives weights, which are not read; keep only its first two columns");
    else if (quotes % 2 == 1 && !is_blank(shape.separator))
        snprintf(reason, REASON_BYTES, "a quoted field runs past the end of the line; keep only the first two columns");
    /* Between delimiters, columns may be empty; between blanks, a varying number marks an adjacency list. */
    else if (columns != shape.columns && !shape.ends_in_text && (is_blank(shape.separator) || shape.columns == 2))
        snprintf(reason, REASON_BYTES, "found %u columns where the first row has %u; each row must be one edge",
                 columns, shape.columns);
    else
        return ROW_EDGE;
    return ROW_BAD;
}

/* Reads the two ids of a trimmed row, and finds its third column. */
static row_kind parse_ids(const char *row, const char *end, char separator, barge_edge *edge, const char **third,
                          char *reason) {
    const char *after = parse_id(row, &edge->source);
    const char *second = after ? next_field(after, end, separator) : NULL;
    if (!second) return refuse_id(row, end, separator, reason);
    if (second == end) {
        snprintf(reason, REASON_BYTES, "found one vertex id where an edge needs two");
        return ROW_BAD;
    }
    after = parse_id(second, &edge->target);
    const char *rest = after ? next_field(after, end, separator) : NULL;
    if (!rest) return refuse_id(second, end, separator, reason);
    *third = rest;
    return ROW_EDGE;
}

row_kind barge_row_parse(const char *row, const char *end, row_shape shape, barge_edge *edge, char *reason) {
    const char *third = end;
    row_kind kind = trim(&row, &end);
    if (kind == ROW_EDGE) kind = parse_ids(row, end, shape.separator, edge, &third, reason);
    if (kind != ROW_EDGE || (third == end && shape.columns == 2)) return kind;
    return check_other_columns(third, end, shape, reason);
}

row_kind barge_row_measure(const char *row, const char *end, row_shape *shape, char *reason) {
    row_kind kind = trim(&row, &end);
    if (kind != ROW_EDGE) return kind;
    const char *after = row, *third = end;
    while (after < end && !is_blank(*after) && !is_delimiter(*after)) after++;
    const char *mark = skip_blanks(after, end);
    shape->separator = ' ';
    if (mark < end) shape->separator = *(is_delimiter(*mark) ? mark : after);
    barge_edge edge;
    kind = parse_ids(row, end, shape->separator, &edge, &third, reason);
    if (kind != ROW_EDGE) return kind;
    shape->columns = third == end ? 2 : 2 + count_fields(third, end, shape->separator);
    shape->ends_in_text = false;
    for (const char *next = third; next < end && *next != '#'; next++)
        shape->ends_in_text |= !is_digit(*next) && !is_blank(*next) && !is_delimiter(*next) && !strchr(".-+eE", *next);
    return ROW_EDGE;
}
