/* One thread's parsing of a file: it checks every row, and passes edges to a builder or keeps rows about vertices. */
#ifndef BARGE_ROW_PARSER_H
#define BARGE_ROW_PARSER_H

#include "fields.h"
#include "text_buffer.h"
#include "weights.h"

/* The first line of each kind is noted, because some can be judged only when the whole file is known. */
enum { EVENT_BAD = SIGNS, EVENT_NAME, EVENT_DOUBTFUL, EVENTS };
enum { COUNT_ROWS, COUNT_FILTERED, COUNT_ABOVE, COUNT_BELOW, COUNT_ASYMMETRY, COUNT_RECURRENCES, COUNTS };

typedef struct row_tally {
    uint64_t first_lines[EVENTS]; /* or UINT64_MAX */
    uint64_t counts[COUNTS];
} row_tally;

/* A row of a table of vertices, followed by its vertex and its label, padded to 8. */
typedef struct kept_row {
    uint64_t line;
    double value;
    uint32_t vertex_size, label_size;
} kept_row;

enum { PARSER_BATCH = 512 };

typedef struct row_parser {
    _Alignas(64) const table_layout *layout;
    const barge_read_options *options;
    barge_context *context;
    barge_builder *builder;
    int worker;
    bool undirected; /* the graph is */
    barge_text wanted[BARGE_MOST_FILTERS];
    text_print suspects[2]; /* the names of a first row that may be a header */
    bool ignores_suspect_row;
    field *fields;
    text_buffer *kept_rows;

    uint64_t line, vertex; /* the current one; vertices are numbered by line in METIS files */
    row_tally tally;
    char reason[REASON_BYTES]; /* for the bad line */

    size_t edge_count, named_count;
    barge_edge edges[PARSER_BATCH];
    barge_text ends[2 * PARSER_BATCH];
    double weights[PARSER_BATCH], named_weights[PARSER_BATCH];
} row_parser;

/* Parses whole rows of padded text, which it may change, from the parser's `line` up to the first bad one. */
void barge_parse_rows(row_parser *parser, const char *text, const char *end);

static inline bool has_met_bad_line(const row_parser *parser) {
    return parser->tally.first_lines[EVENT_BAD] != UINT64_MAX;
}

static inline void note_event(row_parser *parser, int event) {
    if (parser->tally.first_lines[event] == UINT64_MAX) parser->tally.first_lines[event] = parser->line;
}

/* For the formats' own row functions. Those that return bool are false for a bad line. */
bool barge_refuse_row(row_parser *parser, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool barge_take_id(row_parser *parser, barge_text text, uint64_t *id);
bool barge_take_weight(row_parser *parser, barge_text text, double *weight);
bool barge_take_edge(row_parser *parser, barge_text source, barge_text target, double weight);
bool barge_take_vertex(row_parser *parser, barge_text vertex);
void barge_take_integers(row_parser *parser, barge_edge edge, double weight);

/* Each reads the row that `cursor` is at, to its end. */
void barge_parse_table_row(row_parser *parser, row_cursor *cursor);
void barge_parse_adjacency_row(row_parser *parser, row_cursor *cursor);
void barge_parse_metis_row(row_parser *parser, row_cursor *cursor);

#endif
