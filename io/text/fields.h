/* Where rows and fields begin and end. All text here ends with a line end, unless a function says otherwise. */
#ifndef BARGE_FIELDS_H
#define BARGE_FIELDS_H

#include "layout.h"

/* A doubtful line could be a comment, or a row whose first name starts with # or %. */
typedef enum line_kind { LINE_DATA, LINE_COMMENT, LINE_DOUBTFUL } line_kind;

line_kind barge_classify_line(const table_layout *layout, const char *line);

typedef struct field {
    barge_text text;
    bool is_quoted, has_doubled_quotes;
    bool has_escaped_quote; /* \" as Spark writes it, which Barge took for the end of the quotes */
} field;

typedef struct row_cursor {
    const char *next, *line_end, *text_end;
    uint32_t fields;
    uint64_t extra_lines; /* inside quotes */
    bool done, unclosed;
    bool swallows_rows; /* an escaped quote has carried a field over line ends */
} row_cursor;

/* Skips a byte-order mark, which can start any row of files that were joined. */
row_cursor barge_row_open(const table_layout *layout, const char *row, const char *text_end);
bool barge_row_next(const table_layout *layout, row_cursor *cursor, field *found);

/* The text of the next field that is not empty. */
bool barge_row_next_filled(const table_layout *layout, row_cursor *cursor, barge_text *text);

typedef struct row_width {
    uint32_t fields, up_to_last_filled;
} row_width;

/* Reads all of a row, keeping the first `capacity` fields; those that it lacks are empty. */
row_width barge_row_split(const table_layout *layout, row_cursor *cursor, field *fields, size_t capacity);

void barge_undouble_quotes(field *quoted);

/* The field's own text. Quotes are undoubled in place. */
static inline barge_text barge_field_text(field *quoted) {
    if (quoted->has_doubled_quotes) barge_undouble_quotes(quoted);
    return quoted->text;
}

/* Just past the first, or the last, line end that is outside quotes; null if there is none. The text starts a row, or
 * is `inside` quotes, and may stop anywhere. */
const char *barge_first_row_end(const table_layout *layout, const char *text, const char *end, bool inside);
const char *barge_last_row_end(const table_layout *layout, const char *text, const char *end, bool inside);

uint64_t barge_count_lines(const table_layout *layout, const char *text, const char *end);

/* Whether a line has nothing but delimiters and blanks. */
bool barge_is_empty_line(const table_layout *layout, const char *line);

/* How many lines stand for a vertex by their place; 0 unless the layout numbers its rows. */
uint64_t barge_count_vertex_lines(const table_layout *layout, const char *text, const char *end);

#endif
