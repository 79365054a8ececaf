/* Stands in for the library's Parquet module, by calling barge/_parquet.py. So files are shared out, checked and named
 * in messages just as they are for the commands. The calls come from any thread, and take the GIL. pyarrow lets go of
 * it while it decodes, and the streams that it gives never need it. */
#include "native.h"

#include "columns/columns.h"

#include <stdio.h>

struct parquet_file {
    PyObject *object; /* a barge._parquet.File */
    size_t groups;
    uint64_t group_rows[];
};

static void let_go_of_gil(const PyGILState_STATE *state) { PyGILState_Release(*state); }
static void drop_reference(PyObject **object) { Py_XDECREF(*object); }

/* Both last until the end of the scope. */
#define HOLD_GIL __attribute__((cleanup(let_go_of_gil), unused)) const PyGILState_STATE gil_ = PyGILState_Ensure()
#define SCOPED_OBJECT __attribute__((cleanup(drop_reference)))

/* Turns Python's exception into the `error`. Always false. */
static bool take_exception(barge_error *error) {
    error->status = PyErr_ExceptionMatches(PyExc_MemoryError) ? BARGE_ERROR_MEMORY : BARGE_ERROR_INPUT;
    SCOPED_OBJECT PyObject *type = NULL;
    SCOPED_OBJECT PyObject *value = NULL;
    SCOPED_OBJECT PyObject *traceback = NULL;
    PyErr_Fetch(&type, &value, &traceback);
    SCOPED_OBJECT PyObject *text = PyObject_Str(value);
    const char *message = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
    if (!message) message = "pyarrow gave no reason";
    snprintf(error->message, sizeof error->message, "%.*s", (int)strcspn(message, "\n"), message);
    PyErr_Clear();
    return false;
}

static PyObject *import_decoder(void) { return PyImport_ImportModule("barge._parquet"); }

static parquet_file *open_file(int descriptor, barge_error *error) {
    HOLD_GIL;
    SCOPED_OBJECT PyObject *decoder = import_decoder();
    SCOPED_OBJECT PyObject *object = decoder ? PyObject_CallMethod(decoder, "File", "i", descriptor) : NULL;
    SCOPED_OBJECT PyObject *rows = object ? PyObject_GetAttrString(object, "group_rows") : NULL;
    const size_t groups = rows ? (size_t)PyList_Size(rows) : 0;
    parquet_file *file = rows ? PyMem_Malloc(sizeof *file + groups * sizeof *file->group_rows) : NULL;
    if (!file) {
        if (rows) PyErr_NoMemory();
        take_exception(error);
        return NULL;
    }
    file->object = Py_NewRef(object);
    file->groups = groups;
    for (size_t i = 0; i < groups; i++)
        file->group_rows[i] = PyLong_AsUnsignedLongLong(PyList_GetItem(rows, (Py_ssize_t)i));
    return file;
}

static void close_file(parquet_file *file) {
    HOLD_GIL;
    Py_DECREF(file->object);
    PyMem_Free(file);
}

static size_t count_groups(const parquet_file *file) { return file->groups; }
static uint64_t count_rows(const parquet_file *file, size_t group) { return file->group_rows[group]; }

/* Moves the stream out of a capsule, which is null after an exception. */
static bool take_stream(PyObject *capsule, struct ArrowArrayStream *stream, barge_error *error) {
    barge_dataframe frame = {0};
    if (!capsule || !to_frame(capsule, &frame)) return take_exception(error);
    *stream = *frame.stream;
    frame.stream->release = NULL;
    return true;
}

/* A row group comes as one batch. */
static bool read_group(parquet_file *file, size_t group, const uint32_t *columns, size_t column_count,
                       size_t batch_rows BARGE_UNUSED, struct ArrowArrayStream *stream, barge_error *error) {
    HOLD_GIL;
    SCOPED_OBJECT PyObject *list = columns ? PyList_New((Py_ssize_t)column_count) : Py_NewRef(Py_None);
    if (!list) return take_exception(error);
    for (size_t i = 0; columns && i < column_count; i++) {
        PyObject *number = PyLong_FromUnsignedLong(columns[i]);
        if (!number || PyList_SetItem(list, (Py_ssize_t)i, number) != 0) return take_exception(error);
    }
    SCOPED_OBJECT PyObject *capsule = PyObject_CallMethod(file->object, "read_group", "nO", (Py_ssize_t)group, list);
    return take_stream(capsule, stream, error);
}

static bool read_schema(parquet_file *file, struct ArrowArrayStream *stream, barge_error *error) {
    HOLD_GIL;
    SCOPED_OBJECT PyObject *capsule = PyObject_CallMethod(file->object, "read_schema", NULL);
    return take_stream(capsule, stream, error);
}

/* The package writes no Parquet. */
const parquet_calls *barge_parquet_of_binding(void) {
    static const parquet_calls calls = {.open_file = open_file,
                                        .close_file = close_file,
                                        .count_groups = count_groups,
                                        .count_rows = count_rows,
                                        .read_group = read_group,
                                        .read_schema = read_schema};
    HOLD_GIL;
    SCOPED_OBJECT PyObject *decoder = import_decoder();
    PyErr_Clear();
    return decoder ? &calls : NULL;
}
