/* What shapes a ranking's table. Arrays have a value for each slot. */
#include "native.h"

#include "ids/ids.h"

/* hide_seeds(graph, seeds, with_neighbors, shown) */
FUNCTION(hide_seeds) {
    barge_graph *graph = NULL;
    const double *seeds = NULL;
    int with_neighbors = 0;
    bool *shown = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&pO&", to_graph, &graph, to_address, &seeds, &with_neighbors, to_address,
                          &shown))
        return NULL;
    CALL(barge_graph_context(graph), barge_hide_seeds(graph, seeds, with_neighbors, shown));
    Py_RETURN_NONE;
}

/* degrees(graph, room for the in-degrees, and for the out-degrees, both as int64) */
FUNCTION(degrees) {
    barge_graph *graph = NULL;
    int64_t *in = NULL, *out = NULL;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_graph, &graph, to_address, &in, to_address, &out)) return NULL;
    barge_degrees degrees;
    CALL(barge_graph_context(graph), barge_graph_degrees(graph, &degrees));
    for (uint32_t slot = 0; slot < barge_graph_slots(graph); slot++) {
        in[slot] = (int64_t)degrees.in[slot];
        out[slot] = degrees.out[slot];
    }
    Py_RETURN_NONE;
}

/* explain(graph, damping, teleport, dangling, dangling_uniform, scores, id, shares)
 * -> (teleported, from dangling vertices, total) */
FUNCTION(explain) {
    barge_graph *graph = NULL;
    barge_pagerank_options options = {.damping_given = true};
    const double *scores = NULL;
    double *shares = NULL;
    unsigned long long id = 0;
    if (!PyArg_ParseTuple(arguments, "O&dO&O&bO&KO&", to_graph, &graph, &options.damping, to_address, &options.teleport,
                          to_address, &options.dangling, &options.dangling_uniform, to_address, &scores, &id,
                          to_address, &shares))
        return NULL;
    barge_explanation parts = {0};
    CALL(barge_graph_context(graph), barge_pagerank_explain(graph, &options, scores, id, shares, &parts));
    return Py_BuildValue("ddd", parts.teleported, parts.from_dangling, parts.total);
}

/* report(graph, path, columns, shown or None, side, lowest_first, title, summary) */
FUNCTION(report) {
    barge_graph *graph = NULL;
    const char *path = NULL;
    column_list columns;
    barge_scores_options options = {.format = BARGE_TABLE_HTML};
    if (!PyArg_ParseTuple(arguments, "O&yO&O&ibss", to_graph, &graph, &path, to_columns, &columns, to_address,
                          &options.shown, &options.side, &options.lowest_first, &options.title, &options.summary))
        return NULL;
    CALL(barge_graph_context(graph), barge_table_save(path, graph, columns.items, columns.count, &options));
    Py_RETURN_NONE;
}

/* suggest(graph, side, rank 0's unknown name) -> the end of a message, as bytes */
FUNCTION(suggest) {
    barge_graph *graph = NULL;
    barge_vertex_side side = BARGE_BOTH_SIDES;
    const char *name = NULL;
    Py_ssize_t size = 0;
    if (!PyArg_ParseTuple(arguments, "O&iy#", to_graph, &graph, &side, &name, &size)) return NULL;
    suggestion nearest;
    CALL(barge_graph_context(graph),
         barge_graph_suggest(graph, side, 0, (barge_text){.bytes = name, .size = (size_t)size}, &nearest));
    return PyBytes_FromString(nearest.text);
}

PyMethodDef table_functions[] = {ENTRY(hide_seeds), ENTRY(degrees), ENTRY(explain), ENTRY(report), ENTRY(suggest), {0}};
