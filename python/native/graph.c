/* Making graphs, and finding their vertices. */
#include "native.h"

#include "read/read.h"

#include "ids/ids.h"

int to_graph(PyObject *capsule, barge_graph **graph) {
    *graph = owned(capsule);
    return *graph != NULL;
}

/* barge_read_options, and the room that it points to. */
typedef struct read_settings {
    barge_read_options options;
    const char *where[BARGE_MOST_FILTERS];
} read_settings;

/* Takes the dictionary that barge/_options.py makes. */
static int to_settings(PyObject *dictionary, read_settings *settings) {
    static char *keys[] = {"format",   "source",   "target",    "weight",        "direction",  "unweighted",
                           "reverse",  "header",   "ids",       "delimiter",     "comment",    "where",
                           "vertices", "label",    "repeats",   "lengths",       "drop_loops", "partial",
                           "layouts",  "restrict", "bipartite", "vertices_side", NULL};
    barge_read_options *options = &settings->options;
    PyObject *where = NULL, *vertices = NULL, *nothing = PyTuple_New(0);
    const int parsed =
        nothing && PyArg_ParseTupleAndKeywords(nothing, dictionary, "izzzibbiibbOOzibbbIbbi", keys, &options->format,
                                               &options->source, &options->target, &options->weight,
                                               &options->direction, &options->unweighted, &options->reverse,
                                               &options->header, &options->ids, &options->delimiter, &options->comment,
                                               &where, &vertices, &options->label, &options->repeats, &options->lengths,
                                               &options->drop_loops, &options->partial, &options->arrangement.layouts,
                                               &options->only_declared, &options->bipartite, &options->vertices_side);
    Py_XDECREF(nothing);
    if (!parsed) return 0;
    if (vertices != Py_None) options->vertices = PyBytes_AsString(vertices);
    options->where = settings->where;
    options->where_count = (size_t)PyTuple_Size(where); /* the library refuses more than there is room for */
    for (Py_ssize_t i = 0; i < PyTuple_Size(where) && i < BARGE_MOST_FILTERS; i++)
        settings->where[i] = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(where, i), NULL);
    return !PyErr_Occurred();
}

static void destroy_graph(void *graph) { barge_graph_destroy(graph); }

/* Gives the graph with what barge/_graph.py calls its facts. */
static PyObject *describe(PyObject *context, barge_graph *graph, barge_id_form form, const barge_read_report *report) {
    const barge_graph_summary summary = barge_graph_summarize(graph);
    return Py_BuildValue("N(KKIiiiiiLyi)", own(context, graph, destroy_graph), summary.vertices, summary.edges,
                         barge_graph_slots(graph), !summary.undirected, summary.weighted, summary.named,
                         summary.labelled, form.type, form.offset, report->notes, summary.bipartite);
}

/* build(context, edges, vertices or None, settings, what keeps their memory alive) -> (graph, facts) */
FUNCTION(build) {
    PyObject *capsule = NULL, *declared = NULL, *kept = NULL;
    barge_context *context = NULL;
    SCOPED_FRAME barge_dataframe edges = {0};
    SCOPED_FRAME barge_dataframe vertices = {0};
    read_settings settings = {0};
    if (!PyArg_ParseTuple(arguments, "OO&OO&O", &capsule, to_frame, &edges, &declared, to_settings, &settings, &kept))
        return NULL;
    if (!to_context(capsule, &context) || (declared != Py_None && !to_frame(declared, &vertices))) return NULL;
    barge_graph *graph = NULL;
    barge_id_form form = {0};
    barge_read_report report = {0};
    CALL(context, barge_graph_from_frame(context, &edges, declared != Py_None ? &vertices : NULL, &settings.options,
                                         &graph, &form, &report));
    return describe(capsule, graph, form, &report);
}

static void free_variable(const char ***memory) { PyMem_Free(*memory); }

/* read(context, tuple of paths as bytes, settings) -> (graph, facts) */
FUNCTION(read) {
    PyObject *capsule = NULL, *given = NULL;
    barge_context *context = NULL;
    read_settings settings = {0};
    if (!PyArg_ParseTuple(arguments, "OO!O&", &capsule, &PyTuple_Type, &given, to_settings, &settings)) return NULL;
    if (!to_context(capsule, &context)) return NULL;
    const Py_ssize_t count = PyTuple_Size(given);
    __attribute__((cleanup(free_variable))) const char **paths = PyMem_Calloc((size_t)count, sizeof *paths);
    if (!paths) return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count; i++) paths[i] = PyBytes_AsString(PyTuple_GetItem(given, i));
    if (PyErr_Occurred()) return NULL;
    barge_graph *graph = NULL;
    barge_read_report report = {0};
    barge_id_form form = {0};
    CALL(context, barge_graph_read_with_form(context, paths, (size_t)count, &settings.options, &graph, &form, &report));
    return describe(capsule, graph, form, &report);
}

/* find(graph, keys, count, whether they are barge_texts and not ids, addresses, what keeps the texts alive,
 * the side of texts) */
FUNCTION(find) {
    barge_graph *graph = NULL;
    void *keys = NULL;
    Py_ssize_t count = 0;
    int are_texts = 0;
    barge_address *addresses = NULL;
    barge_vertex_side side = BARGE_SOURCE_SIDE;
    PyObject *kept = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&npO&Oi", to_graph, &graph, to_address, &keys, &count, &are_texts, to_address,
                          &addresses, &kept, &side))
        return NULL;
    CALL(barge_graph_context(graph), are_texts ? barge_graph_find_on(graph, side, keys, (size_t)count, addresses)
                                               : barge_graph_locate_any(graph, keys, (size_t)count, addresses));
    Py_RETURN_NONE;
}

/* id_at(graph, rank, slot) -> the library's id of that vertex, on all ranks */
FUNCTION(id_at) {
    barge_graph *graph = NULL;
    int rank = 0;
    uint32_t slot = 0;
    if (!PyArg_ParseTuple(arguments, "O&iI", to_graph, &graph, &rank, &slot)) return NULL;
    barge_context *context = barge_graph_context(graph);
    uint64_t id = rank == barge_rank(context) ? barge_graph_ids(graph)[slot] : 0;
    CALL(context, barge_broadcast(context, rank, &id, sizeof id));
    return PyLong_FromUnsignedLongLong(id);
}

/* copy_ids(graph, room for the library's id of each slot) */
FUNCTION(copy_ids) {
    barge_graph *graph = NULL;
    uint64_t *ids = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&", to_graph, &graph, to_address, &ids)) return NULL;
    memcpy(ids, barge_graph_ids(graph), barge_graph_slots(graph) * sizeof *ids);
    Py_RETURN_NONE;
}

/* labels(graph, the library's ids, count) -> list */
FUNCTION(labels) {
    barge_graph *graph = NULL;
    const uint64_t *ids = NULL;
    Py_ssize_t count = 0;
    if (!PyArg_ParseTuple(arguments, "O&O&n", to_graph, &graph, to_address, &ids, &count)) return NULL;
    SCOPED_TEXTS barge_text_list labels = {0};
    CALL(barge_graph_context(graph), barge_graph_captions(graph, ids, (size_t)count, true, &labels));
    return to_strings(labels.items, count);
}

PyMethodDef graph_functions[] = {ENTRY(build),    ENTRY(read),   ENTRY(find), ENTRY(id_at),
                                 ENTRY(copy_ids), ENTRY(labels), {0}};
