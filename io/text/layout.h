/* How one file is written. One rank works it out from a sample of the file and tells the others. */
#ifndef BARGE_LAYOUT_H
#define BARGE_LAYOUT_H

#include "schema/schema.h"

enum {
    LONGEST_ROW = 64 << 20,
    TEXT_PADDING = 64 /* readable bytes that the parsers need on each side of their text */
};

typedef enum table_role { ROLE_EDGES, ROLE_VERTICES, ROLE_VALUES } table_role;

/* Enough of a text to know it again. */
typedef struct text_print {
    uint64_t size, hash;
} text_print;

typedef struct table_layout {
    table_role role;
    barge_format format;
    line_naming naming;

    /* Rows and fields. */
    char line_end;       /* '\n', or '\r' where that stands alone */
    char delimiter;      /* ' ' for any run of blanks, and '\n' for a single column */
    char separator;      /* the one byte between the ids of a usual row */
    char list_separator; /* between neighbours, in an adjacency list that has another delimiter after the vertex */
    char comment;        /* 0 for # and %, with care */
    char row_prefix;
    bool quotes, multi_line; /* fields may be quoted, and then hold line ends */
    bool is_own_output;      /* names are exact, and escaped as Barge writes them */

    /* Columns. */
    uint32_t columns, needed_columns;
    column_choice chosen;
    bool ends_in_text;   /* so the number of columns may vary */
    bool takes_any_tail; /* the flags chose the ends, and no later column is used */
    bool has_dicts;      /* NetworkX's, as the third column */
    bool has_values;     /* in a table of vertices, a column for them */
    bool needs_values;   /* so none may be empty */
    decimal_mark mark;

    id_rules ids;
    unsigned id_types; /* of typed columns, as barge_id_types gives them */

    /* What the file declares. */
    bool weighted, has_lengths, declares_undirected;
    uint64_t declared_vertices; /* numbered from 1 */
    uint64_t declared_targets;  /* likewise; in a bipartite graph, those above are the sources */
    uint64_t declared_rows;     /* or UINT64_MAX */
    bool counts_are_binding;    /* by the format, not by a comment */
    bool may_count_twice;       /* each undirected edge */
    bool lacks_banner;
    uint32_t vertex_fields; /* before the neighbours, in a METIS row */
    bool has_edge_weights;  /* after each neighbour */
    bool has_row_labels;    /* in a matrix */
    uint64_t names_bytes;   /* of a matrix's header */

    /* The first row. Only the whole file can settle the doubts about it. */
    bool has_header;
    bool skips_repeated_header;
    bool may_have_header;    /* the first row is one, unless its names come again */
    bool header_may_be_edge; /* it is one if its names come again */
    uint64_t stated_rows;    /* the first row gives the counts if this many follow it; or 0 */
    bool has_reversed_rows;  /* so the count may be half of them */
    text_print header_source, header_target;
    uint64_t doubtful_line; /* above the first row, or 0 */

    /* Where the rows are. */
    bool has_rows, is_plain_file;
    bool is_all_read;   /* so short that rank 0 already has it */
    bool is_rereadable; /* unlike a pipe */
    uint64_t size, first_row_offset;
    uint64_t typed_rows;     /* that a Parquet file holds */
    uint64_t print;          /* 0 unless others may open the file too */
    uint64_t first_row_line; /* from 1 */

    /* For the summary, and for messages. */
    char description[400], notes[400];
    char seen_values[400]; /* in the filters' columns */
    char first_rows[640];  /* as they were split */
} table_layout;

static inline table_layout empty_layout(table_role role) {
    return (table_layout){.role = role, .first_row_line = 1, .declared_rows = UINT64_MAX, .chosen = no_columns()};
}

/* Once the columns are chosen, these fill in how many are needed, and what the summary and messages say of them. */
void barge_count_needed_columns(table_layout *layout, const barge_read_options *options);
void barge_describe_columns(table_layout *layout, const row_sample *sample, const barge_read_options *options);

static inline text_print print_of(barge_text text) {
    return (text_print){.size = text.size, .hash = barge_text_hash(text)};
}

static inline bool has_print(barge_text text, text_print print) {
    return text.size == print.size && barge_text_hash(text) == print.hash;
}

/* Whether a row's place in the file says which vertex it is about. */
static inline bool numbers_rows(const table_layout *layout) {
    return layout->format == BARGE_FORMAT_METIS || (layout->format == BARGE_FORMAT_MATRIX && !layout->has_row_labels);
}

#endif
