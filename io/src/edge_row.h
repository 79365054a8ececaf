/* The grammar of one row of an edge list. The vector kernels take only rows that this would read the same way. */
#ifndef BARGE_EDGE_ROW_H
#define BARGE_EDGE_ROW_H

#include <barge/graph.h>

enum {
    LONGEST_LINE = 1 << 20,
    TEXT_PADDING = 64, /* readable bytes that the parsers need on each side of their text */
    REASON_BYTES = 256
};

/* How a file writes its rows, taken from the first one. */
typedef struct row_shape {
    char line_end;     /* '\n', or '\r' where that stands alone */
    char separator;    /* a space or a tab stands for any run of both */
    bool ends_in_text; /* the third column is not a number, so separators may be part of it */
    uint32_t columns;
} row_shape;

typedef enum row_kind { ROW_EDGE, ROW_EMPTY, ROW_COMMENT, ROW_BAD } row_kind;

/* `end` is where the line end is. A bad row fills `reason`. */
row_kind barge_row_parse(const char *row, const char *end, row_shape shape, barge_edge *edge, char *reason);

/* Sets `shape`, but for its line end, from a row that is neither empty nor a comment; returns the row's kind. */
row_kind barge_row_measure(const char *row, const char *end, row_shape *shape, char *reason);

/* The `reason` for a line beyond LONGEST_LINE. */
extern const char barge_row_too_long[];

#endif
