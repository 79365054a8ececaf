/* The first rows of a table, from which its layout is worked out. */
#ifndef BARGE_SAMPLE_H
#define BARGE_SAMPLE_H

#include "reader.h"

enum { SAMPLE_ROWS = 200, MOST_TITLE_ROWS = 10 };

/* Comments and empty rows are left out. */
typedef struct table_sample {
    const table_layout *layout;
    const char *start, *end;
    size_t count;
    const char *rows[SAMPLE_ROWS], *ends[SAMPLE_ROWS];
    row_width widths[SAMPLE_ROWS];
} table_sample;

void barge_sample_take(table_sample *sample, const table_layout *layout, barge_text lines);

/* Empty if the row has no such column. */
barge_text barge_sample_cell(const table_sample *sample, size_t row, uint32_t column);

uint64_t barge_sample_line(const table_sample *sample, size_t row);

bool barge_is_integer(barge_text text);
bool barge_is_number(barge_text text);

/* The commonest number of fields from row `first` on. */
uint32_t barge_sample_usual_width(const table_sample *sample, size_t first);

/* Sets the layout's delimiter, and how it goes with quotes. */
void barge_choose_delimiter(file_reader *reader, barge_text lines);

/* Which of the familiar meanings a column name has. */
typedef enum column_meaning {
    MEANS_SOURCE,
    MEANS_TARGET,
    MEANS_WEIGHT,
    MEANS_TYPE,
    MEANS_VERTEX,
    MEANINGS
} column_meaning;

/* The column of `row` whose name has that meaning, or NO_COLUMN. `*twice` says whether another has the same name. */
uint32_t barge_find_familiar(const table_sample *sample, size_t row, column_meaning meaning, bool *twice);
uint32_t barge_find_named(const table_sample *sample, size_t row, barge_text name, bool *twice);

/* Finds the first row of data, and whether the row before it is a header. */
bool barge_find_header(file_reader *reader, const table_sample *sample, size_t *first_data_row);

#endif
