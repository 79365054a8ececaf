/* Some rows of a table as text: the first ones, and then short runs from across it. */
#ifndef BARGE_SCHEMA_SAMPLE_H
#define BARGE_SCHEMA_SAMPLE_H

#include "cells.h"

enum {
    MOST_COLUMNS = 4096,
    NO_COLUMN = MOST_COLUMNS,
    SAMPLE_ROWS = 512,
    SAMPLE_CELLS = 6 * MOST_COLUMNS /* so a wide table has fewer rows in its sample */
};

typedef struct sample_cell {
    const char *bytes;
    uint32_t size;
    bool is_quoted;
} sample_cell;

typedef struct cell_list {
    const sample_cell *cells;
    uint32_t count;
} cell_list;

/* Empty if there is no such column. */
static inline barge_text cell_at(cell_list list, uint32_t column) {
    if (column >= list.count) return (barge_text){"", 0};
    return (barge_text){list.cells[column].bytes, list.cells[column].size};
}

typedef struct sample_row {
    cell_list list;  /* up to MOST_COLUMNS */
    uint32_t fields; /* all of them */
    uint32_t filled; /* up to the last one that is not empty */
    uint64_t line;   /* 0 if it is not known */
    const char *end; /* in a text file, where the next row starts */
} sample_row;

/* How messages name a place. Lines count from 1 in all three; a table with typed columns has one for each row. */
typedef enum line_naming { AS_LINES, AS_ROWS_FROM_1, AS_ROWS_FROM_0 } line_naming;

static inline unsigned long long shown_line(line_naming naming, uint64_t line) {
    return line - (naming == AS_ROWS_FROM_0);
}

/* Too large for the stack. The text of its cells belongs to the format. */
typedef struct row_sample {
    size_t count;
    size_t leading; /* rows that follow each other from the start */
    size_t first;   /* row of data; a title and a header may come before it */
    bool is_whole;  /* it has all rows of the table */
    uint32_t columns;
    cell_list names; /* none without a header */
    uint64_t names_line;
    line_naming naming;
    sample_row rows[SAMPLE_ROWS];
    size_t cell_count;
    sample_cell cells[SAMPLE_CELLS];
} row_sample;

static inline barge_text sample_text(const row_sample *sample, size_t row, uint32_t column) {
    return cell_at(sample->rows[row].list, column);
}

static inline size_t data_rows(const row_sample *sample) { return sample->count - sample->first; }

/* The commonest number of fields from row `first` on, and how many rows have it. */
typedef struct usual_width {
    uint32_t fields;
    size_t rows;
} usual_width;

usual_width barge_sample_usual_width(const row_sample *sample, size_t first);

/* The distinct values of some cells, as sorted keys. A whole number is its own key, and other text has a hash. */
typedef struct value_set {
    size_t count;
    size_t most_repeats; /* of one value */
    uint64_t keys[SAMPLE_ROWS];
} value_set;

uint64_t barge_value_key(barge_text text);

static inline uint64_t highest_key(const value_set *values) {
    return values->count > 0 ? values->keys[values->count - 1] : 0;
}

/* Gathers the cells that are not empty in a column, from row `first` on. */
void barge_values_gather(const row_sample *sample, size_t first, uint32_t column, value_set *values);
bool barge_values_have(const value_set *values, barge_text text);

/* The share of the values of the smaller of two columns of data that the other has too. */
double barge_sample_overlap(const row_sample *sample, uint32_t column, uint32_t other);

/* Why a table cannot be read, and where. The format adds the file's name. */
typedef struct refusal {
    uint64_t line; /* or 0 */
    char reason[BARGE_MESSAGE_BYTES];
} refusal;

/* Gives the reason, and below it the header and the first rows of data with their columns numbered. Always false. */
bool barge_refuse_sample(const row_sample *sample, refusal *why, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Appends those rows alone. */
void barge_sample_show(const row_sample *sample, char *text, size_t capacity);

#endif
