/* Writes Parquet to an output, a row group at a time. A Parquet file ends in an index of all its parts, so rank 0
 * encodes a single file alone; in a folder, each rank encodes its own part. */
#ifndef BARGE_PARQUET_OUTPUT_H
#define BARGE_PARQUET_OUTPUT_H

#include <barge/frame.h>

/* The rows in a group: enough to compress well, and few enough that readers can share a file. */
enum { PARQUET_GROUP_ROWS = 1 << 18 };

/* The same on all ranks. */
typedef struct parquet_column {
    const char *name;
    barge_array_type type; /* text, or one of 8 bytes */
    bool is_binary;        /* the text is not all UTF-8 */
} parquet_column;

/* A rank's rows of one group, one after another. */
typedef struct parquet_rows {
    size_t count;
    uint64_t *cells; /* a number's bits, or the size of a text */
    char *text;      /* the texts' bytes, in the order of their cells */
    size_t text_bytes;
} parquet_rows;

/* Fills in this rank's rows of a group, which follow those of the lower ranks. The arrays come from barge_allocate, and
 * the caller frees them. If memory runs out, it may just return. */
typedef void parquet_rows_fn(uint64_t group, parquet_rows *rows, void *user);

/* Collective. Writes a whole file of `groups`, which is the same on all ranks and may be 0. Errors: OUTPUT, MEMORY, and
 * LIMIT without the Parquet module. Cost: linear; memory for a few copies of one group. */
BARGE_INTERNAL barge_status barge_parquet_write(barge_output *output, const parquet_column *columns,
                                                size_t column_count, uint64_t groups, parquet_rows_fn *fill,
                                                void *user);

/* Local. Whether the output's name asks for Parquet. */
BARGE_INTERNAL bool barge_output_names_parquet(const barge_output *output);

#endif
