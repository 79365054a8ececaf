/* One thread's parsing of a file: it checks every row, and passes edges to a builder or keeps rows about vertices. */
#ifndef BARGE_ROW_PARSER_H
#define BARGE_ROW_PARSER_H

#include "fields.h"
#include "text_buffer.h"

/* The first line of each kind is noted, because some can be judged only when the whole file is known. The kinds start
 * with the signs of a decimal mark. */
enum { EVENT_BAD = SIGNS, EVENT_EDGE, EVENT_NAME, EVENT_SPELLED, EVENT_DOUBTFUL, EVENTS };

enum {
    COUNT_ROWS,
    COUNT_FILTERED,
    COUNT_ABOVE, /* the diagonal */
    COUNT_BELOW,
    COUNT_ASYMMETRY,    /* a sum of hashes, which is 0 if every edge is listed at both ends */
    COUNT_RECURRENCES,  /* of the names in the first row */
    COUNT_LISTS,        /* rows of a matrix */
    COUNT_LABEL_HASHES, /* of those rows, summed */
    COUNTS
};

typedef struct row_tally {
    uint64_t first_lines[EVENTS]; /* or UINT64_MAX */
    uint64_t counts[COUNTS];
    char first_edge[sizeof((barge_read_report *)0)->first_edge]; /* the one at EVENT_EDGE */
} row_tally;

/* A row of a table of vertices, followed by its vertex and its label, padded to 8. */
typedef struct kept_row {
    uint64_t line;
    double value;
    uint32_t vertex_size, label_size;
} kept_row;

enum { PARSER_BATCH = 512 };

/* Where a file's rows go. */
typedef struct row_destination {
    barge_builder *builder; /* for edges */
    bool undirected;        /* its graph is */
    text_print suspects[2]; /* the names of a first row that may be a header, whose recurrences are counted */
    text_buffer *kept_rows; /* for rows about vertices; one for each worker */
} row_destination;

typedef struct row_parser row_parser;

/* Reads the row that `cursor` is at, to its end. */
typedef void row_function(row_parser *parser, row_cursor *cursor);

struct row_parser {
    _Alignas(64) const table_layout *layout;
    const barge_read_options *options;
    barge_context *context;
    barge_builder *builder;
    row_function *parse_row;
    const barge_text *column_names; /* of a matrix, or null */
    int worker;
    bool undirected; /* the graph is */
    barge_text wanted[BARGE_MOST_FILTERS];
    text_print suspects[2]; /* the names of a first row that may be a header */
    bool ignores_suspect_row;
    field *fields;
    text_buffer *kept_rows;

    uint64_t line, vertex; /* the current one; vertices are numbered by line in METIS files */
    row_tally tally;
    char reason[BARGE_MESSAGE_BYTES]; /* for the bad line */

    size_t edge_count, named_count;
    barge_edge edges[PARSER_BATCH];
    barge_text ends[2 * PARSER_BATCH];
    double weights[PARSER_BATCH], named_weights[PARSER_BATCH];
};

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
/* Refuses a missing value as the source (`end` 0) or the target (1). */
bool barge_check_id(row_parser *parser, const field *id, int end);
bool barge_refuse_escaped_quote(row_parser *parser);
bool barge_refuse_rounded_id(row_parser *parser, barge_text id);
bool barge_take_id(row_parser *parser, barge_text text, uint64_t *id);
bool barge_take_weight(row_parser *parser, barge_text text, double *weight);
bool barge_take_edge(row_parser *parser, barge_text source, barge_text target, double weight);
bool barge_take_vertex(row_parser *parser, barge_text vertex);
void barge_take_integers(row_parser *parser, barge_edge edge, double weight);

row_function barge_parse_table_row, barge_parse_adjacency_row, barge_parse_matrix_row, barge_parse_metis_row;

#endif
