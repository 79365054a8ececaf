/* One thread's parsing of a file: it splits every row, and gives edges to its sink or keeps rows about vertices. */
#ifndef BARGE_ROW_PARSER_H
#define BARGE_ROW_PARSER_H

#include "fields.h"
#include "sink/sink.h"
#include "text_buffer.h"

#include <barge/detail/numbers.h>

/* A row of a table of vertices, followed by its vertex and its label, padded to 8. */
typedef struct kept_row {
    uint64_t line;
    double value;
    uint32_t vertex_size, label_size;
} kept_row;

static inline size_t kept_row_bytes(const kept_row *row) {
    return sizeof *row + barge_divide_up((uint64_t)row->vertex_size + row->label_size, 8) * 8;
}

/* Where a file's rows go. */
typedef struct row_destination {
    barge_builder *builder; /* for edges */
    bool undirected;        /* its graph is */
    text_print suspects[2]; /* the names of a first row that may be a header, whose recurrences are counted */
    int64_t id_offset;      /* for typed rows */
    text_buffer *kept_rows; /* for rows about vertices; one for each worker */
} row_destination;

typedef struct row_parser row_parser;

/* Reads the row that `cursor` is at, to its end. */
typedef void row_function(row_parser *parser, row_cursor *cursor);

struct row_parser {
    _Alignas(64) const table_layout *layout;
    row_function *parse_row;
    field *fields;                  /* of the current row, up to the last that is used */
    const barge_text *column_names; /* of a matrix, or null */
    uint64_t vertex;                /* how many rows came before, where the layout numbers them */
    text_print suspects[2];
    bool ignores_suspect_row; /* which later parts repeat if it is a header */
    text_buffer *kept_rows;
    size_t first_kept_byte; /* those before it are from earlier files */
    row_sink sink;
};

/* Parses whole rows of padded text, which it may change, from the parser's `line` up to the first bad one. */
void barge_parse_rows(row_parser *parser, const char *text, const char *end);

/* Parses one row of any kind, and returns where the next starts. */
const char *barge_parse_row(row_parser *parser, const char *row, const char *end);

/* With AVX2, the second parses a few KiB of a table's rows, or at least one row, and returns where the next starts. */
bool barge_suits_plain_rows(const row_parser *parser);
const char *barge_parse_plain_rows(row_parser *parser, const char *text, const char *end);

/* For the formats' own row functions; false for a bad line. */
bool barge_refuse_escaped_quote(row_parser *parser);

/* The id is the source (`end` 0) or the target (1). */
static inline bool check_id(row_parser *parser, const field *id, int end) {
    if (id->has_escaped_quote) return barge_refuse_escaped_quote(parser);
    return !may_be_gap(id->text) || barge_check_not_missing(&parser->sink, id->text, id->is_quoted, end);
}

/* Adds a row to those that the parser keeps about vertices, or refuses it. */
void barge_keep_row(row_parser *parser, barge_text vertex, barge_text label, double value);

/* For every format whose rows are columns. */
row_function barge_parse_table_row;

/* The same for a row that has been split into the parser's `fields`. */
void barge_take_table_row(row_parser *parser, row_width width, bool has_several_lines);

/* Two of its parts. The first counts a row that --where leaves out, and the second is false for a bad line. */
bool barge_row_is_kept(row_parser *parser);
bool barge_read_row_weight(row_parser *parser, uint32_t fields, double *weight);

/* Files that were joined repeat their header. */
static inline bool repeats_header(const table_layout *layout, barge_text source, barge_text target) {
    return layout->skips_repeated_header && target.size == layout->header_target.size &&
           has_print(source, layout->header_source) && has_print(target, layout->header_target);
}

#endif
