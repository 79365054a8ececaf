/* What the planners of delimited text share: a sample of its rows, the delimiter, and the header. */
#ifndef BARGE_TABLE_H
#define BARGE_TABLE_H

#include "plan.h"

enum {
    LEADING_ROWS = 200, /* decide the delimiter and the header */
    MOST_TITLE_ROWS = 10,
    MOST_COMMENTED_NAMES = 256
};

/* One comment line, split like a row. The cells point into `text`. */
typedef struct split_comment {
    char text[LONGEST_COMMENT + TEXT_PADDING];
    sample_cell cells[MOST_COMMENTED_NAMES];
    cell_list list;
} split_comment;

typedef struct table_plan {
    file_reader *reader;
    table_layout *layout; /* the reader's */
    const preamble *comments;
    barge_text lines; /* the head, from its first row */
    row_sample *sample;
    text_buffer far_rows; /* from across the file */
    split_comment commented_header;
} table_plan;

/* Finds the first rows, if the file has any; `sample->count` is 0 otherwise. `choose_delimiter` sets the layout's. The
 * plan is released whether or not this succeeds. */
bool barge_table_open(table_plan *plan, file_reader *reader, const preamble *comments,
                      void (*choose_delimiter)(table_plan *plan));
void barge_table_release(table_plan *plan);

/* Samples the leading rows, as the layout now splits them. Comments and empty rows are left out. */
void barge_sample_leading_rows(table_plan *plan);

/* Adds the rest of a short file, or runs of rows from across a long one. Of a stream, only the head can be seen. */
bool barge_sample_further_rows(table_plan *plan);

void barge_split_comment(const table_layout *layout, const char *comment, split_comment *split);

/* Records the refusal in the context. Always false. */
bool barge_table_refuse(const table_plan *plan, const refusal *why);

void barge_use_delimiter(table_layout *layout, char delimiter);
char barge_given_delimiter(const table_plan *plan); /* or 0 */
void barge_choose_delimiter(table_plan *plan);
void barge_describe_delimiter(table_layout *layout, const char *format_name);

/* Sets the sample's first row of data, and its column names if there is a header. */
bool barge_find_header(table_plan *plan);

/* Whether the first row is one number, and the next has that many. */
bool barge_opens_with_matrix_size(const row_sample *sample);

/* Whether the sample is a matrix with names; barge_finish_matrix then completes the plan. */
bool barge_is_named_matrix(const table_plan *plan);
bool barge_finish_matrix(table_plan *plan);

#endif
