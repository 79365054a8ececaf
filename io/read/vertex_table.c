/* Files with a row per vertex: those that declare vertices, and those that give them numbers. */
#include "inputs.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/names.h>

static const kept_row *row_after(const kept_row *row) {
    return (const kept_row *)((const char *)(row + 1) +
                              barge_divide_up((uint64_t)row->vertex_size + row->label_size, 8) * 8);
}

static void index_rows(barge_context *context, vertex_table *table) {
    for (int pass = 0; pass < 2 && !barge_failed(context); pass++) {
        table->count = 0;
        for (const text_buffer *rows = table->storage; rows < table->storage + table->threads; rows++) {
            for (const kept_row *row = (const kept_row *)rows->text;
                 row && (const char *)row < rows->text + rows->bytes; row = row_after(row), table->count++) {
                if (pass == 0) continue;
                table->rows[table->count] = row;
                table->vertices[table->count] = (barge_text){(const char *)(row + 1), row->vertex_size};
                table->labels[table->count] = (barge_text){(const char *)(row + 1) + row->vertex_size, row->label_size};
            }
        }
        if (pass > 0) break;
        table->rows = barge_allocate(context, table->count, sizeof(kept_row *));
        table->vertices = barge_allocate(context, table->count, sizeof *table->vertices);
        table->labels = barge_allocate(context, table->count, sizeof *table->labels);
    }
}

static barge_status read_part(file_reader *reader, table_role role, vertex_table *table) {
    barge_status status = barge_reader_open(reader, role);
    if (status != BARGE_OK) return status;
    table->has_values |= reader->layout.has_values;
    table->is_rereadable &= reader->layout.is_rereadable;
    if (reader->layout.has_rows) status = barge_reader_parse(reader, &(row_destination){.kept_rows = table->storage});
    const uint64_t doubtful =
        reader->layout.has_rows ? reader->tally.first_lines[EVENT_DOUBTFUL] : reader->layout.doubtful_line;
    if (status != BARGE_OK || reader->layout.ids.integers || doubtful == 0 || doubtful == UINT64_MAX) return status;
    barge_reader_refuse(
        reader, doubtful,
        "this line could be a comment or a vertex; put a space after its first character, or quotes around the name");
    return barge_agree(reader->context, "reading a file");
}

barge_status barge_vertex_table_read(const file_reader *model, table_role role, vertex_table *table) {
    barge_context *context = model->context;
    *table =
        (vertex_table){.storage = barge_allocate_zeroed(context, (size_t)barge_threads(context), sizeof(text_buffer))};
    table->threads = table->storage ? barge_threads(context) : 0;
    barge_text_list files;
    barge_status status = barge_list_inputs(context, &model->path, 1, &files);
    table->is_rereadable = true;
    for (size_t i = 0; status == BARGE_OK && i < files.count; i++) {
        file_reader reader = *model;
        reader.path = files.items[i].bytes;
        status = read_part(&reader, role, table);
        barge_reader_close(&reader);
    }
    barge_text_list_release(&files);
    if (status != BARGE_OK) return status;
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
    for (size_t i = 0; i < table->count; i++)
        if (addresses[i].rank == BARGE_NOWHERE && table->rows[i]->line < own_line)
            own_line = table->rows[first = i]->line;
    uint64_t line = own_line;
    const barge_status status = barge_reduce(context, &line, 1, BARGE_UINT64, BARGE_MIN);
    if (status == BARGE_OK && line == own_line && line != UINT64_MAX)
        barge_fail(context, BARGE_ERROR_INPUT,
                   "%s:%llu: \"%s\" is not a vertex of the graph; remove it, or declare it with --vertices",
                   barge_source_name(path), (unsigned long long)line, barge_show(table->vertices[first]).text);
    return status;
}

static barge_status add_values(barge_batch batch, void *values) {
    for (barge_record record; barge_batch_next(&batch, &record);)
        ((double *)values)[record.slot] += *(const double *)record.data;
    return BARGE_OK;
}

barge_status barge_vertex_table_send(barge_graph *graph, const char *path, const vertex_table *table, bool must_exist,
                                     barge_handler_fn *handler, void *user, uint64_t *sent) {
    barge_context *context = barge_graph_context(graph);
    const barge_mailbox_spec spec = {sizeof(double), true, barge_graph_slots(graph), 0, handler, user};
    barge_address *addresses = barge_allocate(context, table->count, sizeof *addresses);
    barge_mailbox *mailbox = NULL;
    barge_status status = barge_graph_find(graph, table->vertices, table->count, addresses);
    if (status == BARGE_OK && must_exist) status = refuse_first_unknown(context, path, table, addresses);
    if (status == BARGE_OK) status = barge_mailbox_create(context, &spec, &mailbox);
    for (size_t i = 0; status == BARGE_OK && i < table->count; i++)
        if (addresses[i].rank != BARGE_NOWHERE)
            *sent += barge_send(barge_mailbox_outbox(mailbox), addresses[i], &table->rows[i]->value, sizeof(double)) ==
                     BARGE_OK;
    if (status == BARGE_OK) status = barge_flush(mailbox);
    barge_mailbox_destroy(mailbox);
    barge_free(addresses);
    return status == BARGE_OK ? barge_reduce(context, sent, 1, BARGE_UINT64, BARGE_SUM) : status;
}

barge_status barge_values_read(barge_graph *graph, const char *path, barge_values_kind kind, double *values,
                               uint64_t *used) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    if (!path || (!values && barge_graph_slots(graph) > 0))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
    barge_status status = barge_agree(context, __func__);
    if (status != BARGE_OK || !path) return status;
    vertex_table table;
    uint64_t sent = 0;
    status = barge_vertex_values_read(graph, path, &table);
    if (status == BARGE_OK)
        status = barge_vertex_table_send(graph, path, &table, kind == BARGE_VERTEX_WEIGHTS, add_values, values, &sent);
    if (used) *used = sent;
    barge_vertex_table_release(&table);
    return status;
}
