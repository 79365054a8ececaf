/* How one file is written. Rank 0 works it out from the file's start and tells the others. */
#ifndef BARGE_LAYOUT_H
#define BARGE_LAYOUT_H

#include "util/util.h"

#include <barge/read.h>
#include <barge/texts.h>

#include <strings.h>

enum {
    LONGEST_ROW = 64 << 20,
    LONGEST_NAME = 1 << 20,
    MOST_COLUMNS = 4096,
    TEXT_PADDING = 64, /* readable bytes that the parsers need on each side of their text */
    REASON_BYTES = 400,
    NO_COLUMN = MOST_COLUMNS
};

typedef enum table_role { ROLE_EDGES, ROLE_VERTICES, ROLE_VALUES } table_role;

/* What the first rows show of a weight column's decimal mark. */
typedef enum decimal_mark { MARK_UNSETTLED, MARK_POINT, MARK_COMMA } decimal_mark;

/* Enough of a text to know it again. */
typedef struct text_print {
    uint64_t size, hash;
} text_print;

typedef struct table_layout {
    table_role role;
    barge_format format;

    char line_end;  /* '\n', or '\r' where that stands alone */
    char delimiter; /* ' ' for any run of blanks, and '\n' for a single column */
    char separator; /* the one byte between the ids of a usual row */
    char comment;   /* 0 for # and %, with care */
    char row_prefix;
    bool quotes, multi_line; /* fields may be quoted, and then hold line ends */
    bool has_values;         /* in a table of vertices, a column for them */
    bool is_own_output;      /* names are escaped as Barge writes them */

    uint32_t columns, needed_columns;
    bool ends_in_text; /* so the number of columns may vary */
    bool has_dicts;    /* NetworkX's, as the third column */
    /* In a table of vertices, `source` is the vertex, `target` its label and `weight` its value. */
    uint32_t source, target, weight, direction_column;
    uint32_t filters[BARGE_MOST_FILTERS];
    decimal_mark mark;

    bool integers, integers_only; /* the first row's ids are integers, or most rows' are; all must be */
    bool weighted, has_lengths, declares_undirected;
    uint64_t highest_id;    /* if the file declares vertices from 1 to this */
    uint64_t declared_rows; /* or UINT64_MAX */
    bool counts_are_binding;
    bool lacks_banner;
    uint32_t vertex_fields; /* before the neighbours, in a METIS row */
    bool has_edge_weights;  /* after each neighbour */

    bool has_header;
    bool may_have_header; /* the first row is one, unless its names come again */
    text_print header_source, header_target;
    uint64_t doubtful_line; /* above the first row, or 0 */

    bool has_rows, is_plain_file;
    bool is_all_read; /* so short that rank 0 already has it */
    uint64_t size, first_row_offset;
    uint64_t print;          /* 0 unless others may open the file too */
    uint64_t first_row_line; /* from 1 */

    char description[400], notes[400];
    char seen_values[400]; /* in the filters' columns */
} table_layout;

static inline text_print print_of(barge_text text) { return (text_print){text.size, barge_text_hash(text)}; }

static inline bool has_print(barge_text text, text_print print) {
    return text.size == print.size && barge_text_hash(text) == print.hash;
}

static inline bool is_word(barge_text text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.bytes, word, text.size) == 0;
}

static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
static inline bool is_blank(char c) { return c == ' ' || c == '\t'; }

/* A text fit for a message: shortened, and with control bytes spelt out. */
typedef struct shown_text {
    char text[256];
} shown_text;

shown_text barge_show(barge_text text);

#endif
