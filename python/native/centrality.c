/* HITS, Katz and eigenvector centrality. Each takes a graph, tol, max_iterations, its own parameters, and arrays with
 * room for a value for each slot. */
#include "native.h"

static PyObject *describe(const barge_centrality_report *report) {
    return Py_BuildValue("{sKsdsNsdsdsdsN}", "iterations", report->iteration.iterations, "error_bound",
                         report->iteration.error, "proved", PyBool_FromLong(report->iteration.is_proved), "eigenvalue",
                         report->eigenvalue, "alpha", report->alpha, "length", report->length, "may_be_ambiguous",
                         PyBool_FromLong(report->may_be_ambiguous));
}

FUNCTION(hits) {
    barge_graph *graph = NULL;
    barge_iteration_options options = {0};
    double *hubs = NULL;
    double *authorities = NULL;
    if (!PyArg_ParseTuple(arguments, "O&dKO&O&", to_graph, &graph, &options.tolerance, &options.max_iterations,
                          to_address, &hubs, to_address, &authorities))
        return NULL;
    barge_centrality_report report = {0};
    CALL(barge_graph_context(graph), barge_hits(graph, &options, hubs, authorities, &report));
    return describe(&report);
}

FUNCTION(katz) {
    barge_graph *graph = NULL;
    barge_katz_options options = {0};
    double *scores = NULL;
    if (!PyArg_ParseTuple(arguments, "O&dKdO&O&", to_graph, &graph, &options.iteration.tolerance,
                          &options.iteration.max_iterations, &options.alpha, to_address, &options.beta, to_address,
                          &scores))
        return NULL;
    barge_centrality_report report = {0};
    CALL(barge_graph_context(graph), barge_katz(graph, &options, scores, &report));
    return describe(&report);
}

FUNCTION(eigenvector) {
    barge_graph *graph = NULL;
    barge_iteration_options options = {0};
    double *scores = NULL;
    if (!PyArg_ParseTuple(arguments, "O&dKO&", to_graph, &graph, &options.tolerance, &options.max_iterations,
                          to_address, &scores))
        return NULL;
    barge_centrality_report report = {0};
    CALL(barge_graph_context(graph), barge_eigenvector(graph, &options, scores, &report));
    return describe(&report);
}

PyMethodDef centrality_functions[] = {ENTRY(hits), ENTRY(katz), ENTRY(eigenvector), {0}};
