/* A table once it is sorted, and the formats that it can be written in.
 *
 * To add a format: give it a barge_table_format, define its table_format, list that in table.c, and move its suffix to
 * the own formats in file_names.c. */
#ifndef BARGE_SORTED_TABLE_H
#define BARGE_SORTED_TABLE_H

#include "output_internal.h"

#include <barge/texts.h>

/* Every value is a 64-bit key that sorts like it. */
typedef enum cell_kind {
    CELL_REAL,     /* see score_key.h */
    CELL_UNSIGNED, /* itself */
    CELL_SIGNED,   /* plus 2^63 */
    CELL_VERTEX,   /* an id, which is printed only if it has no caption */
    CELL_TEXT      /* has no key, only a caption, which may be empty */
} cell_kind;

typedef struct sorted_column {
    const char *name;
    cell_kind kind;
    const uint64_t *keys;
    size_t stride;            /* in keys, from one row to the next */
    uint64_t inversion;       /* all ones if the keys were inverted, to sort the highest first */
    barge_text_list captions; /* by row, for texts and vertices that go by names or labels; otherwise it has no items */
    uint64_t *storage;        /* of the keys, if the column owns them */
} sorted_column;

/* This rank's rows, which follow those of the lower ranks. */
typedef struct sorted_table {
    size_t rows, column_count;
    sorted_column *columns;
    int digits;
} sorted_table;

static inline uint64_t key_at(const sorted_column *column, size_t row) {
    return column->keys[row * column->stride] ^ column->inversion;
}

typedef struct table_format {
    const char *extension; /* of the parts in a folder */
    /* Collective. Appends the table to the output. */
    barge_status (*write)(barge_output *output, const sorted_table *table);
} table_format;

extern const table_format barge_tsv_format, barge_csv_format, barge_ldbc_format, barge_json_lines_format,
    barge_parquet_format;

/* Only the rows of a table, for report.c. */
extern const table_format barge_html_rows_format;

#endif
