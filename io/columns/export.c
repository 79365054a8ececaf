/* The producer's side of Arrow's C stream interface. A consumer may keep any one column and release the rest, so each
 * child owns its own memory. It may also ask for the schema after the context has gone, so schemas use malloc. */
#include "export.h"

#include "batches.h"
#include "util/util.h"

#include <barge/memory.h>

#include <errno.h>
#include <stdlib.h>

enum { MOST_BUFFERS = 3 }; /* validity, values or offsets, and strings */

static void release_array(struct ArrowArray *array) {
    for (int64_t i = 0; i < array->n_children; i++)
        if (array->children[i]->release) array->children[i]->release(array->children[i]);
    for (int64_t i = 0; i < array->n_buffers; i++) barge_free((void *)array->buffers[i]);
    barge_free(array->private_data);
    array->release = NULL;
}

/* Its private data holds its list of buffers, its list of children, and the children. */
static bool create_array(barge_context *context, size_t rows, int buffers, size_t children, struct ArrowArray *array) {
    const size_t list_bytes = (MOST_BUFFERS + children) * sizeof(void *);
    char *memory = barge_allocate_zeroed(context, 1, list_bytes + children * sizeof *array);
    if (!memory) return false;
    *array = (struct ArrowArray){.length = (int64_t)rows,
                                 .n_buffers = buffers,
                                 .n_children = (int64_t)children,
                                 .buffers = (const void **)memory,
                                 .children = (struct ArrowArray **)memory + MOST_BUFFERS,
                                 .release = release_array,
                                 .private_data = memory};
    for (size_t i = 0; i < children; i++) array->children[i] = (struct ArrowArray *)(memory + list_bytes) + i;
    return true;
}

static bool copy_numbers(barge_context *context, const value_array *from, struct ArrowArray *to) {
    const size_t bytes = from->type.bytes;
    char *values = barge_allocate(context, from->length, bytes);
    if (!values) return false;
    to->buffers[1] = values;
    if (from->stride == (ptrdiff_t)bytes && from->length > 0) {
        memcpy(values, from->values, from->length * bytes);
        return true;
    }
    for (size_t row = 0; row < from->length; row++)
        memcpy(values + row * bytes, from->values + (ptrdiff_t)row * from->stride, bytes);
    return true;
}

static bool copy_texts(barge_context *context, const value_array *from, struct ArrowArray *to) {
    uint8_t *validity = barge_allocate_zeroed(context, barge_divide_up(from->length, 8), 1);
    uint64_t *offsets = barge_allocate_zeroed(context, from->length + 1, sizeof *offsets);
    to->buffers[0] = validity;
    to->buffers[1] = offsets;
    if (!validity || !offsets) return false;
    cell_buffer unused;
    for (size_t row = 0; row < from->length; row++) {
        const barge_text text = barge_value_text(from, row, &unused);
        offsets[row + 1] = offsets[row] + (text.bytes ? text.size : 0);
        validity[row / 8] |= (uint8_t)((text.bytes != NULL) << row % 8);
        to->null_count += text.bytes == NULL;
    }
    char *strings = barge_allocate(context, offsets[from->length], 1);
    if (!strings) return false;
    to->buffers[2] = strings;
    for (size_t row = 0; row < from->length; row++) {
        const barge_text text = barge_value_text(from, row, &unused);
        if (text.bytes) memcpy(strings + offsets[row], text.bytes, text.size);
    }
    return true;
}

typedef struct exported_column {
    char *name;
    const char *format;
} exported_column;

typedef struct exported_frame {
    struct ArrowArray batch; /* until the consumer takes it */
    size_t column_count;
    exported_column columns[];
} exported_frame;

static void release_schema(struct ArrowSchema *schema) {
    for (int64_t i = 0; i < schema->n_children; i++)
        if (schema->children[i]->release) schema->children[i]->release(schema->children[i]);
    free(schema->private_data);
    schema->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema) {
    const exported_frame *frame = stream->private_data;
    const size_t count = frame->column_count;
    struct ArrowSchema **children = calloc(count + 1, sizeof(struct ArrowSchema *) + sizeof *schema);
    if (!children) return ENOMEM;
    *schema = (struct ArrowSchema){
        .format = "+s", .name = "", .children = children, .release = release_schema, .private_data = children};
    for (size_t i = 0; i < count; i++) {
        char *name = strdup(frame->columns[i].name);
        if (!name) {
            release_schema(schema);
            return ENOMEM;
        }
        children[i] = (struct ArrowSchema *)(children + count) + i;
        *children[i] = (struct ArrowSchema){.format = frame->columns[i].format,
                                            .name = name,
                                            .flags = ARROW_FLAG_NULLABLE,
                                            .release = release_schema,
                                            .private_data = name};
        schema->n_children++;
    }
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch) {
    exported_frame *frame = stream->private_data;
    *batch = frame->batch;
    frame->batch.release = NULL;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream BARGE_UNUSED) { return NULL; }

static void release_stream(struct ArrowArrayStream *stream) {
    exported_frame *frame = stream->private_data;
    if (frame->batch.release) frame->batch.release(&frame->batch);
    for (size_t i = 0; i < frame->column_count; i++) barge_free(frame->columns[i].name);
    barge_free(frame);
    stream->release = NULL;
}

bool barge_array_is_utf8(const barge_array *array, size_t rows) {
    const column_chunk chunk = barge_chunk_of_array(array, rows);
    cell_buffer unused;
    for (size_t row = 0; row < rows; row++) {
        const barge_text text = barge_value_text(&chunk.values, row, &unused);
        if (text.bytes && !barge_text_is_utf8(text)) return false;
    }
    return true;
}

static bool copy_columns(barge_context *context, const barge_dataframe *frame, const bool *is_binary,
                         exported_frame *to) {
    if (!create_array(context, frame->rows, 1, frame->array_count, &to->batch)) return false;
    for (size_t i = 0; i < frame->array_count; i++) {
        const barge_array *array = &frame->arrays[i];
        const bool is_text = array->type == BARGE_ARRAY_TEXT;
        const char *name = array->name ? array->name : "";
        exported_column *column = &to->columns[to->column_count++];
        column->name = barge_allocate(context, strlen(name) + 1, 1);
        if (!column->name) return false;
        memcpy(column->name, name, strlen(name) + 1);
        column->format = barge_arrow_format(array->type);
        if (is_text && (is_binary ? is_binary[i] : !barge_array_is_utf8(array, frame->rows))) column->format = "Z";

        const column_chunk chunk = barge_chunk_of_array(array, frame->rows);
        struct ArrowArray *child = to->batch.children[i];
        if (!create_array(context, frame->rows, is_text ? MOST_BUFFERS : 2, 0, child)) return false;
        if (!(is_text ? copy_texts : copy_numbers)(context, &chunk.values, child)) return false;
    }
    return true;
}

bool barge_export_arrays(barge_context *context, const barge_dataframe *frame, const bool *is_binary,
                         struct ArrowArrayStream *stream) {
    *stream = (struct ArrowArrayStream){.release = NULL};
    exported_frame *copy = barge_allocate_zeroed(context, 1, sizeof *copy + frame->array_count * sizeof *copy->columns);
    if (!copy) return false;
    *stream = (struct ArrowArrayStream){.get_schema = get_schema,
                                        .get_next = get_next,
                                        .get_last_error = get_last_error,
                                        .release = release_stream,
                                        .private_data = copy};
    if (copy_columns(context, frame, is_binary, copy)) return true;
    release_stream(stream);
    return false;
}

barge_status barge_frame_export(barge_context *context, const barge_dataframe *frame, struct ArrowArrayStream *stream) {
    if (stream) *stream = (struct ArrowArrayStream){.release = NULL};
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (!frame || frame->stream || !stream)
        return barge_fail(context, BARGE_ERROR_ARGUMENT, "%s needs a frame of arrays, and a place for the stream",
                          __func__);
    if (!barge_check_arrays(context, frame)) return BARGE_ERROR_ARGUMENT;
    return barge_export_arrays(context, frame, NULL, stream) ? BARGE_OK : BARGE_ERROR_MEMORY;
}
