/* The columns of a frame, and those of its batches of rows that have been pulled from it. Plain arrays are one batch.
 * All calls are local, and those that return false for a failure have recorded it. */
#ifndef BARGE_BATCHES_H
#define BARGE_BATCHES_H

#include "chunk.h"

typedef struct named_column {
    const char *name; /* never null */
    column_type type;
    const void *constant; /* the value of every row, if the frame does not hold the column; or null */
} named_column;

typedef struct row_batch {
    struct ArrowArray arrow;
    size_t rows;
} row_batch;

typedef struct batch_list {
    barge_context *context;
    const char *name; /* of the table, for messages */
    barge_dataframe frame;
    struct ArrowSchema schema;
    named_column *columns;
    uint32_t column_count;

    row_batch *batches; /* none is empty */
    size_t count, capacity;
    uint64_t rows; /* pulled so far, whether or not they were dropped */

    /* If the frame is a row group of a file, a failure of its stream means that the file is damaged. */
    bool is_file;
    uint64_t rows_before;
} batch_list;

/* Reads the columns. The list takes over the frame's stream, and is closed whether or not this succeeds. */
bool barge_batches_open(batch_list *list, barge_context *context, const char *name, const barge_dataframe *frame);
void barge_batches_close(batch_list *list);

/* Adds a column that has the first value of `array` in every row. */
bool barge_batches_add_constant(batch_list *list, const barge_array *array);

/* Refuses the table for what went wrong after the rows that have been pulled. Always false. */
bool barge_batches_refuse(const batch_list *list, const char *reason);

/* Adds the next batch. False at the end too. */
bool barge_batches_pull(batch_list *list);

/* Releases the batches, so that a long stream can be read in little memory. */
void barge_batches_drop(batch_list *list);

column_chunk barge_batch_chunk(const batch_list *list, size_t batch, uint32_t column);

/* False, with ARGUMENT recorded, unless the frame's arrays can be read. */
bool barge_check_arrays(barge_context *context, const barge_dataframe *frame);

#endif
