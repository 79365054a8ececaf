/* Files with a row per vertex: those that declare vertices, and those that give them numbers. */
#include "inputs.h"

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/names.h>

static size_t count_rows(const text_buffer *storage) {
    size_t count = 0;
    for (size_t at = 0; at < storage->bytes; at += kept_row_bytes((const kept_row *)(storage->text + at))) count++;
    return count;
}

static void index_rows_from(const vertex_table *table, const text_buffer *storage, size_t index) {
    for (size_t at = 0; at < storage->bytes; index++) {
        const kept_row *row = (const kept_row *)(storage->text + at);
        const char *vertex = (const char *)(row + 1);
        table->rows[index] = row;
        table->vertices[index] = (barge_text){vertex, row->vertex_size};
        table->labels[index] = (barge_text){vertex + row->vertex_size, row->label_size};
        at += kept_row_bytes(row);
    }
}

static void index_rows(barge_context *context, vertex_table *table) {
    const size_t workers = (size_t)table->threads;
    BARGE_SCOPED uint64_t *starts = barge_allocate(context, workers, sizeof *starts);
    if (!starts) return;
    uint64_t most_rows = 0;
    for (size_t worker = 0; worker < workers; worker++) most_rows += table->storage[worker].bytes / sizeof(kept_row);
#pragma omp parallel for schedule(static) num_threads(barge_team(context, most_rows))
    for (size_t worker = 0; worker < workers; worker++) starts[worker] = count_rows(&table->storage[worker]);
    const size_t count = barge_scan(starts, workers, starts);
    table->rows = barge_allocate(context, count, sizeof(kept_row *));
    table->vertices = barge_allocate(context, count, sizeof *table->vertices);
    table->labels = barge_allocate(context, count, sizeof *table->labels);
    if (barge_failed(context)) return;
    barge_touch(context, (void *)table->rows);
    barge_touch(context, table->vertices);
    barge_touch(context, table->labels);
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t worker = 0; worker < workers; worker++) index_rows_from(table, &table->storage[worker], starts[worker]);
    table->count = count;
}

static barge_status read_part(file_reader *reader, table_role role, vertex_table *table) {
    const table_layout *layout = &reader->layout;
    BARGE_TRY(barge_reader_open(reader, role));
    const bool is_parquet = layout->format == BARGE_FORMAT_PARQUET;
    if (is_parquet) BARGE_TRY(barge_parquet_plan(reader));
    table->has_values |= layout->has_values;
    if (layout->has_header) table->heading = layout->header_source;
    table->is_rereadable &= layout->is_rereadable;
    if (is_parquet) return barge_parquet_parse(reader, 1, &(row_destination){.kept_rows = table->storage});
    if (layout->has_rows) BARGE_TRY(barge_reader_parse(reader, &(row_destination){.kept_rows = table->storage}));
    const uint64_t doubtful = layout->has_rows ? reader->tally.first_lines[EVENT_DOUBTFUL] : layout->doubtful_line;
    if (layout->ids.integers || doubtful == 0 || doubtful == UINT64_MAX) return BARGE_OK;
    barge_reader_refuse(
        reader, doubtful,
        "this line could be a comment or a vertex; put a space after its first character, or quotes around the name");
    return barge_agree(reader->context, "reading a file");
}

barge_status barge_vertex_table_read(const file_reader *model, table_role role, vertex_table *table) {
    barge_context *context = model->context;
    *table = (vertex_table){.is_rereadable = true};
    table->storage = barge_allocate_zeroed(context, (size_t)barge_threads(context), sizeof *table->storage);
    if (table->storage) table->threads = barge_threads(context);
    __attribute__((cleanup(barge_text_list_release))) barge_text_list files;
    BARGE_TRY(barge_list_inputs(context, &model->path, 1, &files));
    if (!table->storage) return BARGE_ERROR_MEMORY;
    for (size_t i = 0; i < files.count; i++) {
        __attribute__((cleanup(barge_reader_close))) file_reader reader = *model;
        reader.path = files.items[i].bytes;
        reader.folder_bytes = folder_bytes_of(reader.path, model->path);
        BARGE_TRY(read_part(&reader, role, table));
    }
    index_rows(context, table);
    return barge_agree(context, "reading a file");
}

void barge_vertex_table_respell(barge_context *context, vertex_table *table) {
    size_t spelled = 0;
#pragma omp parallel for schedule(static) reduction(+ : spelled) num_threads(barge_team(context, table->count))
    for (size_t i = 0; i < table->count; i++)
        spelled += barge_classify_id(table->vertices[i], &(uint64_t){0}) == ID_SPELLED;
    if (spelled == 0) return;
    table->digits = barge_allocate(context, table->count, BARGE_INTEGER_DIGITS);
    if (!table->digits) return;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, table->count))
    for (size_t i = 0; i < table->count; i++) {
        uint64_t id = 0;
        if (barge_classify_id(table->vertices[i], &id) != ID_SPELLED) continue;
        char *digits = table->digits + i * BARGE_INTEGER_DIGITS;
        table->vertices[i] = (barge_text){digits, (size_t)(barge_format_integer(digits, id) - digits)};
    }
}

void barge_vertex_table_release(vertex_table *table) {
    for (int worker = 0; worker < table->threads; worker++) barge_text_release(&table->storage[worker]);
    barge_free(table->storage);
    barge_free(table->digits);
    barge_free(table->rows);
    barge_free(table->vertices);
    barge_free(table->labels);
    *table = (vertex_table){0};
}
