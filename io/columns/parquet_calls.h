/* What the module libbarge-parquet offers. It is a shim over Apache Arrow's libparquet, which is too large to load for
 * every job. Tables cross as Arrow C streams.
 *
 * A call that returns null or false has written its reason to `error`. A file or writer is for one thread at a time. */
#ifndef BARGE_PARQUET_CALLS_H
#define BARGE_PARQUET_CALLS_H

#include <barge/base.h>
#include <barge/detail/arrow.h>

typedef struct parquet_file parquet_file;
typedef struct parquet_writer parquet_writer;

typedef struct parquet_calls {
    /* Reads the footer. The descriptor stays the caller's. */
    parquet_file *(*open_file)(int descriptor, barge_error *error);
    void (*close_file)(parquet_file *file);
    size_t (*count_groups)(const parquet_file *file);
    uint64_t (*count_rows)(const parquet_file *file, size_t group);

    /* Gives a row group in batches of about `batch_rows`: the listed columns, which are in order, or all for null.
     * The stream is released before the next one is opened, and before the file is closed. */
    bool (*read_group)(parquet_file *file, size_t group, const uint32_t *columns, size_t column_count,
                       size_t batch_rows, struct ArrowArrayStream *stream, barge_error *error);

    /* Gives the columns, and no rows. */
    bool (*read_schema)(parquet_file *file, struct ArrowArrayStream *stream, barge_error *error);

    /* A writer encodes into memory. The first stream gives the file its columns, and each that has rows a row group.
     * Streams are released, on failure too. */
    parquet_writer *(*create_writer)(barge_error *error);
    bool (*write_group)(parquet_writer *writer, struct ArrowArrayStream *stream, barge_error *error);
    bool (*write_footer)(parquet_writer *writer, barge_error *error);

    /* The bytes that have been encoded since the last call. They last until the next. */
    const char *(*take_bytes)(parquet_writer *writer, size_t *size);
    void (*destroy_writer)(parquet_writer *writer);
} parquet_calls;

#endif
