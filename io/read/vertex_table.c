/* Files with a row per vertex: those that declare vertices, and those that give them numbers. */
#include "inputs.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/names.h>

static size_t count_rows(const text_buffer *storage) {
    size_t count = 0;
    for (size_t at = 0; at < storage->bytes; at += kept_row_bytes((const kept_row *)(storage->text + at))) count++;
    return count;
}

static void index_rows(barge_context *context, vertex_table *table) {
    size_t count = 0;
    for (int worker = 0; worker < table->threads; worker++) count += count_rows(&table->storage[worker]);
    table->rows = barge_allocate(context, count, sizeof(kept_row *));
    table->vertices = barge_allocate(context, count, sizeof *table->vertices);
    table->labels = barge_allocate(context, count, sizeof *table->labels);
    if (barge_failed(context)) return;
    for (const text_buffer *storage = table->storage; storage < table->storage + table->threads; storage++) {
        for (size_t at = 0; at < storage->bytes; table->count++) {
            const kept_row *row = (const kept_row *)(storage->text + at);
            const char *vertex = (const char *)(row + 1);
            table->rows[table->count] = row;
            table->vertices[table->count] = (barge_text){vertex, row->vertex_size};
            table->labels[table->count] = (barge_text){vertex + row->vertex_size, row->label_size};
            at += kept_row_bytes(row);
        }
    }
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
    for (size_t i = 0; i < table->count; i++) {
        uint64_t id = 0;
        if (barge_classify_id(table->vertices[i], &id) != ID_SPELLED) continue;
        if (!table->digits) table->digits = barge_allocate(context, table->count, BARGE_INTEGER_DIGITS);
        if (!table->digits) return;
        char *digits = table->digits + i * BARGE_INTEGER_DIGITS;
        table->vertices[i] = (barge_text){digits, (size_t)(barge_format_integer(digits, id) - digits)};
    }
}

barge_status barge_vertex_values_read(barge_graph *graph, const char *path, vertex_table *table) {
    const barge_graph_summary summary = barge_graph_summarize(graph);
    const barge_read_options options = {.format = BARGE_FORMAT_AUTO};
    /* An id that is missing or rounded is no vertex of the graph, which the caller deals with. */
    file_reader model = {.context = barge_graph_context(graph),
                         .options = &options,
                         .signs_of = barge_format_signs,
                         .path = path,
                         .takes_any_id = true};
    if (!summary.labelled) model.graph_ids = summary.named ? BARGE_IDS_TEXT : BARGE_IDS_INTEGER;
    BARGE_TRY(barge_vertex_table_read(&model, ROLE_VALUES, table));
    if (!summary.named) barge_vertex_table_respell(model.context, table);
    return barge_agree(model.context, "reading a file");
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

static barge_status refuse_first_unknown(barge_context *context, const char *path, const vertex_table *table,
                                         const barge_address *addresses) {
    size_t first = 0;
    uint64_t own_line = UINT64_MAX;
    for (size_t i = 0; i < table->count; i++) {
        if (addresses[i].rank != BARGE_NOWHERE || table->rows[i]->line >= own_line) continue;
        first = i;
        own_line = table->rows[i]->line;
    }
    uint64_t line = own_line;
    BARGE_TRY(barge_reduce(context, &line, 1, BARGE_UINT64, BARGE_MIN));
    if (line == own_line && line != UINT64_MAX)
        barge_fail(context, BARGE_ERROR_INPUT,
                   "%s:%llu: \"%s\" is not a vertex of the graph; remove it, or declare it with --vertices",
                   barge_source_name(path), (unsigned long long)line, barge_show(table->vertices[first]).text);
    return BARGE_OK;
}

static barge_status add_values(barge_batch batch, void *values) {
    for (barge_record record; barge_batch_next(&batch, &record);)
        ((double *)values)[record.slot] += *(const double *)record.data;
    return BARGE_OK;
}

barge_status barge_vertex_table_send(barge_graph *graph, const char *path, const vertex_table *table, bool must_exist,
                                     barge_handler_fn *handler, void *user, uint64_t *sent) {
    barge_context *context = barge_graph_context(graph);
    BARGE_SCOPED barge_address *addresses = barge_allocate(context, table->count, sizeof *addresses);
    BARGE_TRY(barge_graph_find(graph, table->vertices, table->count, addresses));
    if (must_exist) BARGE_TRY(refuse_first_unknown(context, path, table, addresses));

    const barge_mailbox_spec spec = {.record_size = sizeof(double),
                                     .by_slot = true,
                                     .slots = barge_graph_slots(graph),
                                     .handler = handler,
                                     .user = user};
    barge_mailbox *mailbox = NULL;
    BARGE_TRY(barge_mailbox_create(context, &spec, &mailbox));
    for (size_t i = 0; i < table->count; i++) {
        if (addresses[i].rank == BARGE_NOWHERE) continue;
        if (barge_send(barge_mailbox_outbox(mailbox), addresses[i], &table->rows[i]->value, sizeof(double)) == BARGE_OK)
            ++*sent;
    }
    const barge_status status = barge_flush(mailbox);
    barge_mailbox_destroy(mailbox);
    BARGE_TRY(status);
    return barge_reduce(context, sent, 1, BARGE_UINT64, BARGE_SUM);
}

barge_status barge_values_read(barge_graph *graph, const char *path, barge_values_kind kind, double *values,
                               uint64_t *used) {
    if (used) *used = 0;
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    if (!path || (!values && barge_graph_slots(graph) > 0))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
    BARGE_TRY(barge_agree(context, __func__));
    __attribute__((cleanup(barge_vertex_table_release))) vertex_table table;
    BARGE_TRY(barge_vertex_values_read(graph, path, &table));
    uint64_t sent = 0;
    BARGE_TRY(barge_vertex_table_send(graph, path, &table, kind == BARGE_VERTEX_WEIGHTS, add_values, values, &sent));
    if (used) *used = sent;
    return BARGE_OK;
}
