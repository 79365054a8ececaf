/* Reading tables whose columns have types: frames and Parquet files. They have a layout and parsers as a text file has,
 * so columns are chosen, and rows filtered, checked and counted, by the same code. A row's number is its line. */
#ifndef BARGE_READ_TYPED_H
#define BARGE_READ_TYPED_H

#include "columns/columns.h"
#include "text/text.h"

#include <stdatomic.h>

/* Rows that have been pulled from some place in a table. */
typedef struct table_stretch {
    const batch_list *list;
    uint64_t first_line;
} table_stretch;

/* Local, as are all of these. Those that return bool are false after recording why.
 *
 * Chooses the columns of the reader's layout, which has its role, from a sample of the stretches. The first starts the
 * table, which has `rows` in all. */
bool barge_plan_typed_table(file_reader *reader, const table_stretch *stretches, size_t count, uint64_t rows);

/* Whether the layout was planned for columns of these names. */
bool barge_has_planned_columns(const table_layout *layout, const batch_list *list);

/* Refuses chosen columns of an unfit type, and notes in the layout whether the ids are integers. */
bool barge_check_column_types(file_reader *reader, const batch_list *list);

enum { MOST_USED_COLUMNS = 4 + BARGE_MOST_FILTERS };

typedef struct used_columns {
    uint32_t count;
    uint32_t columns[MOST_USED_COLUMNS]; /* in order, once each */
} used_columns;

used_columns barge_used_columns(const file_reader *reader);

typedef struct typed_rows {
    const file_reader *reader;
    table_stretch stretch;
    const used_columns *projection; /* the columns that the list has, or null for all */

    /* Ids are taken less `offset`. If they `may_shift`, a lower one stops all parsers, for the caller to start again.
     */
    bool may_shift;
    int64_t offset;
    atomic_bool has_lower_id;

    /* By batch and end, or null: for each entry of its dictionary, 0 or one more than the builder's number for it. */
    _Atomic uint32_t **name_numbers;
} typed_rows;

/* Call these before and after the rows are parsed, whether or not the first succeeds. */
bool barge_typed_rows_prepare(typed_rows *rows);
void barge_typed_rows_release(typed_rows *rows);

/* Parses the rows in `range`, which counts from the list's first batch, up to the first bad one. Threads may parse at
 * once, each with its own parser. */
void barge_parse_typed_rows(row_parser *parser, typed_rows *rows, barge_range range);

#endif
