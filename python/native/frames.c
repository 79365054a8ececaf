/* Columns between Python and the library: frames in, results out, and Python's strings as barge_texts. */
#include "native.h"

static const char stream_name[] = "arrow_array_stream"; /* fixed by Arrow's PyCapsule interface */

int to_frame(PyObject *stream_or_rows_and_arrays, barge_dataframe *frame) {
    if (PyCapsule_CheckExact(stream_or_rows_and_arrays)) {
        frame->stream = PyCapsule_GetPointer(stream_or_rows_and_arrays, stream_name);
        return frame->stream != NULL;
    }
    PyObject *given = NULL;
    if (!PyArg_ParseTuple(stream_or_rows_and_arrays, "nO!", &frame->rows, &PyTuple_Type, &given)) return 0;
    frame->array_count = (size_t)PyTuple_Size(given);
    barge_array *arrays = PyMem_Calloc(frame->array_count, sizeof *arrays);
    frame->arrays = arrays;
    if (!arrays) return PyErr_NoMemory() != NULL;
    for (size_t i = 0; i < frame->array_count; i++) {
        PyObject *values = NULL;
        Py_buffer view;
        if (!PyArg_ParseTuple(PyTuple_GetItem(given, (Py_ssize_t)i), "ziO", &arrays[i].name, &arrays[i].type, &values))
            return 0;
        if (PyObject_GetBuffer(values, &view, PyBUF_STRIDES) != 0) return 0;
        arrays[i].values = view.buf;
        arrays[i].stride = view.strides[0];
        PyBuffer_Release(&view);
    }
    return 1;
}

void forget_frame(barge_dataframe *frame) { PyMem_Free((void *)frame->arrays); }

static const char results_name[] = "barge.results";

static void destroy_results(PyObject *capsule) {
    barge_dataframe *results = PyCapsule_GetPointer(capsule, results_name);
    barge_frame_release(results);
    PyMem_Free(results);
}

PyObject *own_results(barge_dataframe results) {
    barge_dataframe *held = PyMem_Malloc(sizeof *held);
    PyObject *owner = held ? PyCapsule_New(held, results_name, destroy_results) : no_memory();
    if (!owner) {
        barge_frame_release(&results);
        PyMem_Free(held);
        return NULL;
    }
    *held = results;
    PyObject *arrays = PyTuple_New((Py_ssize_t)results.array_count);
    for (size_t i = 0; arrays && i < results.array_count; i++) {
        PyObject *array = Py_BuildValue("iK", results.arrays[i].type, (uintptr_t)results.arrays[i].values);
        if (!array || PyTuple_SetItem(arrays, (Py_ssize_t)i, array) != 0) Py_CLEAR(arrays);
    }
    return Py_BuildValue("NnN", owner, results.rows, arrays);
}

int to_columns(PyObject *tuple, column_list *list) {
    if (!PyTuple_Check(tuple) || PyTuple_Size(tuple) > MOST_RESULT_COLUMNS)
        return PyErr_Format(PyExc_ValueError, "a result has a tuple of at most %d columns", MOST_RESULT_COLUMNS) !=
               NULL;
    *list = (column_list){.count = (size_t)PyTuple_Size(tuple)};
    for (size_t i = 0; i < list->count; i++) {
        barge_column *column = &list->items[i];
        if (!PyArg_ParseTuple(PyTuple_GetItem(tuple, (Py_ssize_t)i), "siO&", &column->name, &column->type, to_address,
                              &column->values))
            return 0;
    }
    return 1;
}

/* results(graph, columns, id type, id offset, everywhere, omit_vertices) -> as own_results */
FUNCTION(results) {
    barge_graph *graph = NULL;
    column_list columns;
    barge_results_options options = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&iLbb", to_graph, &graph, to_columns, &columns, &options.form.type,
                          &options.form.offset, &options.everywhere, &options.omit_vertices))
        return NULL;
    barge_dataframe results = {0};
    CALL(barge_graph_context(graph), barge_frame_from_results(graph, columns.items, columns.count, &options, &results));
    return own_results(results);
}

static void destroy_stream(PyObject *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, stream_name);
    if (stream->release) stream->release(stream);
    PyMem_Free(stream);
}

/* export(context, frame, what keeps its memory alive) -> a capsule with an Arrow stream */
FUNCTION(export) {
    barge_context *context = NULL;
    SCOPED_FRAME barge_dataframe frame = {0};
    PyObject *kept = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O", to_context, &context, to_frame, &frame, &kept)) return NULL;
    struct ArrowArrayStream exported = {0};
    CALL(context, barge_frame_export(context, &frame, &exported));
    struct ArrowArrayStream *stream = PyMem_Malloc(sizeof *stream);
    PyObject *capsule = stream ? PyCapsule_New(stream, stream_name, destroy_stream) : no_memory();
    if (capsule) {
        *stream = exported;
    } else {
        exported.release(&exported);
        PyMem_Free(stream);
    }
    return capsule;
}

/* point_at_texts(list, barge_texts to fill) -> how many items were of type str. Bytes give texts too, and all else
 * gives a missing one. The texts last as long as the items. */
FUNCTION(point_at_texts) {
    PyObject *items = NULL;
    barge_text *texts = NULL;
    if (!PyArg_ParseTuple(arguments, "O!O&", &PyList_Type, &items, to_address, &texts)) return NULL;
    const Py_ssize_t count = PyList_Size(items);
    Py_ssize_t strings = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *item = PyList_GetItem(items, i);
        Py_ssize_t size = 0;
        const char *bytes = NULL;
        if (PyUnicode_CheckExact(item)) {
            bytes = PyUnicode_AsUTF8AndSize(item, &size);
            if (!bytes) return NULL;
            strings++;
        } else if (PyBytes_CheckExact(item)) {
            bytes = PyBytes_AsString(item);
            size = PyBytes_Size(item);
        }
        texts[i] = (barge_text){.bytes = bytes, .size = (size_t)size};
    }
    return PyLong_FromSsize_t(strings);
}

PyObject *to_strings(const barge_text *texts, Py_ssize_t count) {
    PyObject *strings = PyList_New(count);
    for (Py_ssize_t i = 0; strings && i < count; i++) {
        PyObject *string = PyUnicode_DecodeUTF8(texts[i].bytes, (Py_ssize_t)texts[i].size, "surrogateescape");
        if (!string || PyList_SetItem(strings, i, string) != 0) Py_CLEAR(strings);
    }
    return strings;
}

/* strings(barge_texts, count) -> list */
FUNCTION(strings) {
    const barge_text *texts = NULL;
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(arguments, "O&n", to_address, &texts, &count)) return NULL;
    return to_strings(texts, count);
}

PyMethodDef frame_functions[] = {ENTRY(results), ENTRY(export), ENTRY(point_at_texts), ENTRY(strings), {0}};
