/* Contexts, and what is made from them, as capsules. */
#include "native.h"

#include "runtime/runtime.h"

#include <barge/gpu.h>

#include <stdatomic.h>

static const char context_name[] = "barge.context", owned_name[] = "barge.owned";

/* The library's thread notes its progress here, and the thread that waits for it reads that. */
typedef struct watched_context {
    barge_context *context; /* null once closed */
    _Atomic(const char *) phase;
    _Atomic double fraction;
} watched_context;

static void note_progress(const char *phase, double fraction, void *user) {
    watched_context *watched = user;
    watched->phase = phase;
    watched->fraction = fraction;
}

static int to_watched(PyObject *capsule, watched_context **watched) {
    *watched = PyCapsule_GetPointer(capsule, context_name);
    return *watched != NULL;
}

int to_context(PyObject *capsule, barge_context **context) {
    watched_context *watched = NULL;
    if (!to_watched(capsule, &watched)) return 0;
    *context = watched->context;
    return 1;
}

PyThreadState *enter_library(barge_context *context) {
    barge_context_adopt(context);
    return PyEval_SaveThread();
}

/* Ranks drop their objects at different times, so the package closes a context of several ranks itself, or not at all.
 */
static void destroy_context(PyObject *capsule) {
    watched_context *watched = PyCapsule_GetPointer(capsule, context_name);
    if (watched->context && barge_ranks(watched->context) > 1) return;
    barge_context_destroy(watched->context);
    PyMem_Free(watched);
}

/* open_context(Fortran's handle of a communicator or None, threads, device) -> (context, rank, ranks, has a GPU) */
FUNCTION(open_context) {
    PyObject *handle = NULL;
    barge_context_options options = {.progress = note_progress};
    int device = 0;
    if (!PyArg_ParseTuple(arguments, "Oii", &handle, &options.threads, &device)) return NULL;
    options.device = (barge_device)device;
    MPI_Comm communicator = handle == Py_None ? MPI_COMM_NULL : MPI_Comm_f2c((MPI_Fint)PyLong_AsLong(handle));
    watched_context *watched = PyMem_Calloc(1, sizeof *watched);
    if (!watched) return PyErr_NoMemory();
    options.user = watched;
    barge_error error;
    PyThreadState *thread = PyEval_SaveThread();
    const barge_status status = barge_context_create(communicator, &options, &watched->context, &error);
    PyEval_RestoreThread(thread);
    if (status != BARGE_OK) {
        PyMem_Free(watched);
        return raise_error(status, error.message);
    }
    return Py_BuildValue("NiiN", PyCapsule_New(watched, context_name, destroy_context), barge_rank(watched->context),
                         barge_ranks(watched->context), PyBool_FromLong(barge_has_gpu(watched->context)));
}

FUNCTION(close_context) {
    watched_context *watched = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", to_watched, &watched)) return NULL;
    barge_context *context = watched->context;
    watched->context = NULL;
    PyThreadState *thread = PyEval_SaveThread();
    barge_context_destroy(context);
    PyEval_RestoreThread(thread);
    Py_RETURN_NONE;
}

/* agree(context, name of the call, this rank's error message or None) */
FUNCTION(agree) {
    barge_context *context = NULL;
    const char *call = NULL, *failure = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sz", to_context, &context, &call, &failure)) return NULL;
    if (failure) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s", failure);
    CALL(context, barge_agree(context, call));
    Py_RETURN_NONE;
}

/* The next two are for another thread than the one in the library. */
FUNCTION(cancel) {
    barge_context *context = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", to_context, &context)) return NULL;
    barge_cancel(context);
    Py_RETURN_NONE;
}

/* progress(context) -> (phase or None, fraction) */
FUNCTION(progress) {
    watched_context *watched = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", to_watched, &watched)) return NULL;
    const char *phase = watched->phase;
    const double fraction = watched->fraction;
    return Py_BuildValue("zd", phase, fraction);
}

typedef struct ownership {
    void *pointer;
    void (*destroy)(void *pointer);
    PyObject *context;
} ownership;

/* What outlives a closed context can no longer be destroyed. That happens only as the process ends. */
static void release(ownership held) {
    const watched_context *watched = PyCapsule_GetPointer(held.context, context_name);
    if (watched->context) held.destroy(held.pointer);
    Py_DECREF(held.context);
}

static void destroy_owned(PyObject *capsule) {
    ownership *held = PyCapsule_GetPointer(capsule, owned_name);
    release(*held);
    PyMem_Free(held);
}

PyObject *own(PyObject *context, void *pointer, void (*destroy)(void *pointer)) {
    const ownership taken = {.pointer = pointer, .destroy = destroy, .context = Py_NewRef(context)};
    ownership *held = PyMem_Malloc(sizeof *held);
    PyObject *capsule = held ? PyCapsule_New(held, owned_name, destroy_owned) : no_memory();
    if (capsule) {
        *held = taken;
    } else {
        release(taken);
        PyMem_Free(held);
    }
    return capsule;
}

void *owned(PyObject *capsule) {
    const ownership *held = PyCapsule_GetPointer(capsule, owned_name);
    return held ? held->pointer : NULL;
}

PyMethodDef context_functions[] = {ENTRY(open_context), ENTRY(close_context), ENTRY(agree),
                                   ENTRY(cancel),       ENTRY(progress),      {0}};
