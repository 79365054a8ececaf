/* The extension module under the Python package. It only passes arguments to the library with the GIL released. The
 * package checks them first, allocates the arrays, keeps them alive, and lets one thread at a time use a context. */
#ifndef BARGE_PYTHON_NATIVE_H
#define BARGE_PYTHON_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <barge/barge.h>
#include <barge/frame.h>

/* Each file's functions. */
extern PyMethodDef algorithm_functions[], centrality_functions[], context_functions[], frame_functions[],
    graph_functions[], message_functions[], table_functions[];

/* Converters for the "O&" of PyArg_ParseTuple. */
int to_context(PyObject *capsule, barge_context **context);
int to_graph(PyObject *capsule, barge_graph **graph);
int to_address(PyObject *contiguous_array_or_none, void **address);

/* Takes an Arrow stream's capsule, or (rows, tuple of (name, type, array)), into a SCOPED_FRAME. */
int to_frame(PyObject *stream_or_rows_and_arrays, barge_dataframe *frame);
#define SCOPED_FRAME __attribute__((cleanup(forget_frame)))
void forget_frame(barge_dataframe *frame);

enum { MOST_RESULT_COLUMNS = 16 };

typedef struct column_list {
    barge_column items[MOST_RESULT_COLUMNS];
    size_t count;
} column_list;

/* Takes a tuple of (name, type, values by slot). */
int to_columns(PyObject *tuple, column_list *list);

/* A list of str. Bytes that are not UTF-8 survive as they do in file names. */
PyObject *to_strings(const barge_text *texts, Py_ssize_t count);

/* Hands results to Python, as (their owner, rows, tuple of (type, address)); see barge/_arrays.py. */
PyObject *own_results(barge_dataframe results);

/* A capsule that calls `destroy`, and keeps the capsule of the context alive until then. */
PyObject *own(PyObject *context, void *pointer, void (*destroy)(void *pointer));
void *owned(PyObject *capsule);

/* Raises the module's Error(status, message), and returns null. */
PyObject *raise_error(barge_status status, const char *message);

/* PyErr_NoMemory, in a form whose result the static analyser knows. */
static inline PyObject *no_memory(void) {
    PyErr_NoMemory();
    return NULL;
}

PyThreadState *enter_library(barge_context *context);

/* Makes a call of the library without the GIL. If it fails, returns from the calling function with an exception. */
#define CALL(context, call)                                                                                            \
    do {                                                                                                               \
        PyThreadState *const thread_ = enter_library(context);                                                         \
        const barge_status status_ = (call);                                                                           \
        PyEval_RestoreThread(thread_);                                                                                 \
        if (status_ != BARGE_OK) return raise_error(status_, barge_context_message(context));                          \
    } while (0)

/* Opens the definition of a function of the module, and lists it in a table. */
#define FUNCTION(name) static PyObject *py_##name(PyObject *module BARGE_UNUSED, PyObject *arguments)
#define ENTRY(name)                                                                                                    \
    { .ml_name = #name, .ml_meth = py_##name, .ml_flags = METH_VARARGS }

#endif
