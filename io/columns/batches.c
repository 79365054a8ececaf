/* The consumer's side of Arrow's C stream interface. Nothing is copied: a batch holds its producer's buffers until it
 * is released. */
#include "batches.h"

#include <barge/memory.h>

#include <errno.h>

bool barge_batches_refuse(const batch_list *list, const char *reason) {
    const int length = (int)strcspn(reason, "\n");
    if (list->is_file)
        barge_fail(list->context, BARGE_ERROR_INPUT,
                   "%s: row %llu: the file is damaged here or in the next few thousand rows; get it again (%.*s)",
                   list->name, (unsigned long long)list->rows_before + list->rows + 1, length, reason);
    else
        barge_fail(list->context, BARGE_ERROR_INPUT, "%s: %.*s", list->name, length, reason);
    return false;
}

static bool fail_as_stream(const batch_list *list, int code) {
    struct ArrowArrayStream *stream = list->frame.stream;
    const char *message = stream->get_last_error(stream);
    if (code != ENOMEM) return barge_batches_refuse(list, message ? message : strerror(code));
    barge_fail(list->context, BARGE_ERROR_MEMORY, "%s: out of memory while reading it", list->name);
    return false;
}

static bool allocate_columns(batch_list *list, size_t count) {
    list->columns = barge_allocate(list->context, count, sizeof *list->columns);
    list->column_count = list->columns ? (uint32_t)count : 0;
    return list->columns != NULL;
}

static bool open_stream(batch_list *list) {
    struct ArrowArrayStream *stream = list->frame.stream;
    if (!stream->release) {
        barge_fail(list->context, BARGE_ERROR_ARGUMENT, "%s: the stream has already been read", list->name);
        return false;
    }
    const int code = stream->get_schema(stream, &list->schema);
    if (code != 0) return fail_as_stream(list, code);
    if (strcmp(list->schema.format, "+s") != 0) {
        barge_fail(list->context, BARGE_ERROR_INPUT, "%s: this is a single column, not a table", list->name);
        return false;
    }
    if (!allocate_columns(list, (size_t)list->schema.n_children)) return false;
    for (uint32_t i = 0; i < list->column_count; i++) {
        const struct ArrowSchema *child = list->schema.children[i];
        list->columns[i] = (named_column){.name = child->name ? child->name : "", .type = barge_type_of_arrow(child)};
    }
    return true;
}

bool barge_check_arrays(barge_context *context, const barge_dataframe *frame) {
    for (size_t i = 0; i < frame->array_count; i++) {
        const barge_array *array = frame->arrays ? &frame->arrays[i] : NULL;
        if (array && is_array_type(array->type) && (array->values || frame->rows == 0)) continue;
        barge_fail(context, BARGE_ERROR_ARGUMENT, "array %zu of the frame is null, or has an unknown type", i);
        return false;
    }
    return true;
}

bool barge_batches_open(batch_list *list, barge_context *context, const char *name, const barge_dataframe *frame) {
    *list = (batch_list){.context = context, .name = name, .frame = *frame};
    if (frame->stream) return open_stream(list);
    if (!barge_check_arrays(context, frame) || !allocate_columns(list, frame->array_count)) return false;
    for (uint32_t i = 0; i < list->column_count; i++) {
        const barge_array *array = &frame->arrays[i];
        list->columns[i] = (named_column){.name = array->name ? array->name : "",
                                          .type = {.values = barge_type_of_array(array->type)}};
    }
    return true;
}

bool barge_batches_add_constant(batch_list *list, const barge_array *array) {
    BARGE_SCOPED named_column *others = list->columns;
    const uint32_t count = list->column_count;
    if (!allocate_columns(list, count + 1)) return false;
    memcpy(list->columns, others, count * sizeof *others);
    list->columns[count] = (named_column){
        .name = array->name, .type = {.values = barge_type_of_array(array->type)}, .constant = array->values};
    return true;
}

static bool make_room(batch_list *list) {
    if (list->count < list->capacity) return true;
    const size_t capacity = 2 * list->capacity + 1;
    row_batch *batches = barge_allocate(list->context, capacity, sizeof *batches);
    if (!batches) return false;
    if (list->count > 0) memcpy(batches, list->batches, list->count * sizeof *batches);
    barge_free(list->batches);
    list->batches = batches;
    list->capacity = capacity;
    return true;
}

/* A struct array can be null in a row whose children are not. */
static bool check_rows(const batch_list *list, const struct ArrowArray *batch) {
    const column_chunk rows = {.values = {.validity = batch->buffers[0], .first_bit = (size_t)batch->offset}};
    for (size_t row = 0; batch->null_count != 0 && rows.values.validity && row < (size_t)batch->length; row++) {
        if (barge_cell_place(&rows, row) != NULL_CELL) continue;
        barge_fail(list->context, BARGE_ERROR_INPUT, "%s: row %llu: the whole row is null; remove it", list->name,
                   (unsigned long long)list->rows + row);
        return false;
    }
    return true;
}

static bool pull_from_stream(const batch_list *list, row_batch *batch) {
    struct ArrowArrayStream *stream = list->frame.stream;
    do {
        if (batch->arrow.release) batch->arrow.release(&batch->arrow);
        const int code = stream->get_next(stream, &batch->arrow);
        if (code != 0) return fail_as_stream(list, code);
        if (!batch->arrow.release) return false;
    } while (batch->arrow.length == 0);
    batch->rows = (size_t)batch->arrow.length;
    if (check_rows(list, &batch->arrow)) return true;
    batch->arrow.release(&batch->arrow);
    return false;
}

bool barge_batches_pull(batch_list *list) {
    if (barge_failed(list->context) || !make_room(list)) return false;
    row_batch *batch = &list->batches[list->count];
    *batch = (row_batch){.rows = list->frame.rows};
    const bool has_batch = list->frame.stream ? pull_from_stream(list, batch) : list->rows < list->frame.rows;
    if (!has_batch) return false;
    list->count++;
    list->rows += batch->rows;
    return true;
}

column_chunk barge_batch_chunk(const batch_list *list, size_t batch, uint32_t column) {
    const named_column *own = &list->columns[column];
    if (own->constant)
        return (column_chunk){
            .values = {.type = own->type.values, .length = list->batches[batch].rows, .values = own->constant}};
    if (!list->frame.stream) return barge_chunk_of_array(&list->frame.arrays[column], list->frame.rows);
    const struct ArrowArray *arrow = &list->batches[batch].arrow;
    return barge_chunk_of_arrow(own->type, arrow->children[column], (size_t)arrow->offset);
}

void barge_batches_drop(batch_list *list) {
    for (size_t i = 0; i < list->count; i++) {
        struct ArrowArray *arrow = &list->batches[i].arrow;
        if (arrow->release) arrow->release(arrow);
    }
    list->count = 0;
}

void barge_batches_close(batch_list *list) {
    struct ArrowArrayStream *stream = list->frame.stream;
    barge_batches_drop(list);
    if (list->schema.release) list->schema.release(&list->schema);
    if (stream && stream->release) stream->release(stream);
    barge_free(list->batches);
    barge_free(list->columns);
    *list = (batch_list){.context = list->context};
}
