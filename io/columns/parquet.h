/* Loads the Parquet module, and opens files through it. All calls are local and may come from any thread. Those that
 * return null or false have recorded why. */
#ifndef BARGE_COLUMNS_PARQUET_H
#define BARGE_COLUMNS_PARQUET_H

#include "batches.h"
#include "parquet_calls.h"

/* `name` is that of the file that needs the module, and `failure` the status to record without it. */
const parquet_calls *barge_parquet_load(barge_context *context, const char *name, barge_status failure);

/* A binding that has Arrow already, as Python has pyarrow, may define this. What it returns then serves in place of the
 * module, for reading only. Null means that the binding's Arrow is not installed. */
__attribute__((weak, visibility("hidden"))) const parquet_calls *barge_parquet_of_binding(void);

enum { MOST_PARTITION_KEYS = 16 };

/* A column that a folder's name, such as "day=3", gives to the files in it. Hive began that, and Spark follows it. */
typedef struct partition_key {
    const char *name;
    barge_text text; /* null bytes for a null */
    uint64_t integer;
    bool is_integer;
} partition_key;

typedef struct parquet_input {
    barge_context *context;
    const char *name;
    const parquet_calls *calls;
    parquet_file *file;
    size_t groups;
    uint64_t rows;

    struct ArrowArrayStream stream; /* the one that is open */
    uint32_t stored_columns;        /* the keys follow these */
    size_t key_count;
    partition_key keys[MOST_PARTITION_KEYS];
    char *key_text;
} parquet_input;

/* `folders` is the end of the file's path, below the folder that was given. Close it whether or not this succeeds. */
bool barge_parquet_open(parquet_input *input, barge_context *context, const char *name, int descriptor,
                        const char *folders);
void barge_parquet_close(parquet_input *input);

static inline uint64_t rows_in_group(const parquet_input *input, size_t group) {
    return input->calls->count_rows(input->file, group);
}

/* These open a list that is closed whether or not they succeed, and before the next is opened. The first gives all
 * columns and no rows. The second gives a row group: the listed columns, which are in order, or all for null. */
bool barge_parquet_open_schema(parquet_input *input, batch_list *list);
bool barge_parquet_open_group(parquet_input *input, size_t group, const uint32_t *columns, size_t column_count,
                              size_t batch_rows, batch_list *list);

/* Refuses the file as damaged. Always false. */
bool barge_parquet_refuse(const parquet_input *input, const char *reason);

#endif
