/* A sorted table as Parquet. Scores are doubles and names are strings. Integers are int64, which every tool reads and
 * joins on, unless a column has one that needs uint64. */
#include "sorted_table.h"

#include "comm/comm.h"
#include "score_key.h"
#include "util/util.h"

typedef struct parquet_table {
    barge_context *context;
    const sorted_table *table;
    uint64_t rows_before; /* this rank's, in its file */
} parquet_table;

/* A vertex without a label goes by its id. `digits` has room for one. */
static barge_text caption_at(const sorted_column *column, size_t row, char *digits) {
    const barge_text caption = column->captions.items[row];
    if (caption.size > 0 || column->kind == CELL_TEXT) return caption;
    return (barge_text){.bytes = digits, .size = (size_t)(barge_format_integer(digits, key_at(column, row)) - digits)};
}

static uint64_t cell_at(const sorted_table *table, const sorted_column *column, size_t row) {
    char digits[BARGE_INTEGER_DIGITS];
    if (column->captions.items) return caption_at(column, row, digits).size;
    const uint64_t key = key_at(column, row);
    if (column->kind == CELL_SIGNED) return key - KEY_OF_ZERO;
    if (column->kind != CELL_REAL) return key;
    uint64_t bits;
    memcpy(&bits, &(double){barge_score_of_key(key, table->digits)}, sizeof bits);
    return bits;
}

static void fill_group(uint64_t group, parquet_rows *rows, void *user) {
    const parquet_table *work = user;
    const sorted_table *table = work->table;
    const uint64_t before = work->rows_before, after = before + table->rows;
    const size_t first = barge_clamp(group * PARQUET_GROUP_ROWS, before, after) - before;
    rows->count = barge_clamp((group + 1) * PARQUET_GROUP_ROWS, before, after) - before - first;
    const size_t width = table->column_count;
    rows->cells = barge_allocate(work->context, rows->count * width, sizeof *rows->cells);
    if (!rows->cells) return;
    size_t text_bytes = 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(work->context, rows->count)) reduction(+ : text_bytes)
    for (size_t row = 0; row < rows->count; row++) {
        for (size_t i = 0; i < width; i++) {
            rows->cells[row * width + i] = cell_at(table, &table->columns[i], first + row);
            if (table->columns[i].captions.items) text_bytes += rows->cells[row * width + i];
        }
    }
    rows->text_bytes = text_bytes;
    rows->text = barge_allocate(work->context, text_bytes, 1);
    char *next = rows->text;
    for (size_t row = 0; next && text_bytes > 0 && row < rows->count; row++) {
        for (size_t i = 0; i < width; i++) {
            if (!table->columns[i].captions.items) continue;
            char digits[BARGE_INTEGER_DIGITS];
            const barge_text caption = caption_at(&table->columns[i], first + row, digits);
            next = mempcpy(next, caption.bytes, caption.size);
        }
    }
}

/* Whether this rank has a value that the column's usual type cannot hold. */
static bool needs_other_type(const sorted_column *column, size_t rows) {
    const bool is_unsigned = column->kind == CELL_UNSIGNED || column->kind == CELL_VERTEX;
    for (size_t row = 0; row < rows; row++) {
        if (column->captions.items ? !barge_text_is_utf8(column->captions.items[row])
                                   : is_unsigned && key_at(column, row) > INT64_MAX)
            return true;
    }
    return false;
}

static barge_status write_parquet(barge_output *output, const sorted_table *table) {
    barge_context *context = output->context;
    BARGE_SCOPED parquet_column *columns = barge_allocate(context, table->column_count, sizeof *columns);
    for (size_t i = 0; i < table->column_count; i++) {
        const sorted_column *column = &table->columns[i];
        uint64_t is_unusual = needs_other_type(column, table->rows);
        BARGE_TRY(barge_reduce(context, &is_unusual, 1, BARGE_UINT64, BARGE_MAX));
        columns[i] =
            (parquet_column){.name = column->name, .type = is_unusual ? BARGE_ARRAY_UINT64 : BARGE_ARRAY_INT64};
        if (column->kind == CELL_REAL) columns[i].type = BARGE_ARRAY_DOUBLE;
        if (column->captions.items)
            columns[i] = (parquet_column){.name = column->name, .type = BARGE_ARRAY_TEXT, .is_binary = is_unusual};
    }
    parquet_table work = {.context = context, .table = table};
    uint64_t rows = table->rows; /* of the longest file */
    if (output->target.kind == TARGET_FOLDER)
        BARGE_TRY(barge_reduce(context, &rows, 1, BARGE_UINT64, BARGE_MAX));
    else
        BARGE_TRY(barge_prefix_sum(context, table->rows, &work.rows_before, &rows));
    return barge_parquet_write(output, columns, table->column_count, barge_divide_up(rows, PARQUET_GROUP_ROWS),
                               fill_group, &work);
}

const table_format barge_parquet_format = {.extension = "parquet", .write = write_parquet};
