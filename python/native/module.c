/* Sets up the module, and holds the conversions that all of its functions share. */
#include "native.h"

static PyObject *error_type;

PyObject *raise_error(barge_status status, const char *message) {
    PyObject *arguments = Py_BuildValue("iy", status, message);
    if (arguments) PyErr_SetObject(error_type, arguments);
    Py_XDECREF(arguments);
    return NULL;
}

/* The memory of a NumPy array or of bytes does not move while the arguments refer to it, so the view can go at once. */
int to_address(PyObject *contiguous_array_or_none, void **address) {
    *address = NULL;
    if (contiguous_array_or_none == Py_None) return 1;
    Py_buffer view;
    if (PyObject_GetBuffer(contiguous_array_or_none, &view, PyBUF_C_CONTIGUOUS) != 0) return 0;
    *address = view.buf;
    PyBuffer_Release(&view);
    return 1;
}

static const struct {
    const char *name;
    long value;
} constants[] = {
    {"BFS_LAYOUTS", BARGE_BFS_LAYOUTS},           {"CDLP_LAYOUTS", BARGE_CDLP_LAYOUTS},
    {"LCC_LAYOUTS", BARGE_LCC_LAYOUTS},           {"SSSP_LAYOUTS", BARGE_SSSP_LAYOUTS},
    {"WCC_LAYOUTS", BARGE_WCC_LAYOUTS},           {"SCC_LAYOUTS", BARGE_SCC_LAYOUTS},
    {"KCORE_LAYOUTS", BARGE_KCORE_LAYOUTS},       {"HARMONIC_LAYOUTS", BARGE_HARMONIC_LAYOUTS},

    {"ARGUMENT", BARGE_ERROR_ARGUMENT},           {"INPUT", BARGE_ERROR_INPUT},
    {"INTERRUPTED", BARGE_ERROR_INTERRUPTED},     {"MEMORY", BARGE_ERROR_MEMORY},
    {"NOT_CONVERGED", BARGE_ERROR_NOT_CONVERGED}, {"OUTPUT", BARGE_ERROR_OUTPUT},
};

static bool fill(PyObject *module) {
    PyMethodDef *tables[] = {algorithm_functions, centrality_functions, context_functions, frame_functions,
                             graph_functions,     message_functions,    table_functions};
    for (size_t i = 0; i < sizeof tables / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, tables[i]) != 0) return false;
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) != 0) return false;
    if (PyModule_AddStringConstant(module, "VERSION", barge_version()) != 0) return false;
    error_type = PyErr_NewException("barge.LibraryError", NULL, NULL);
    return PyModule_AddObjectRef(module, "Error", error_type) == 0;
}

static PyObject *create(PyModuleDef *definition) {
    PyObject *module = PyModule_Create(definition);
    if (module && !fill(module)) Py_CLEAR(module);
    return module;
}

/* Python calls the one that the file is named after. */
PyMODINIT_FUNC PyInit__serial(void);
PyMODINIT_FUNC PyInit__parallel(void);

PyMODINIT_FUNC PyInit__serial(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_serial", .m_size = -1};
    return create(&definition);
}

PyMODINIT_FUNC PyInit__parallel(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_parallel", .m_size = -1};
    return create(&definition);
}
