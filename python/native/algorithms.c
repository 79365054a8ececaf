/* The algorithms. Each takes a graph, its parameters, and arrays with room for a value for each slot. */
#include "native.h"

/* pagerank(graph, damping, tol, max_iterations, iterations or -1, teleport, start, dangling, dangling_uniform, scores)
 * -> (iterations, error bound) */
FUNCTION(pagerank) {
    barge_graph *graph = NULL;
    barge_pagerank_options options = {.damping_given = true};
    long long steps = 0;
    int dangling_uniform = 0;
    double *scores = NULL;
    if (!PyArg_ParseTuple(arguments, "O&ddKLO&O&O&pO&", to_graph, &graph, &options.damping, &options.tolerance,
                          &options.max_iterations, &steps, to_address, &options.teleport, to_address, &options.start,
                          to_address, &options.dangling, &dangling_uniform, to_address, &scores))
        return NULL;
    options.fixed_steps = steps >= 0;
    options.iterations = steps >= 0 ? (uint64_t)steps : 0;
    options.dangling_uniform = dangling_uniform;
    barge_pagerank_report report = {0};
    CALL(barge_graph_context(graph), barge_pagerank(graph, &options, scores, &report));
    return Py_BuildValue("Kd", report.iterations, report.error_bound);
}

/* pagerank_many(graph, the fields of barge_queries, those of its options, rows, reports) */
FUNCTION(pagerank_many) {
    barge_graph *graph = NULL;
    barge_queries queries = {0};
    barge_queries_options options = {.damping_given = true};
    int dangling_uniform = 0, until_order = 0, exclude = 0;
    barge_ranked *rows = NULL;
    barge_query_report *reports = NULL;
    if (!PyArg_ParseTuple(arguments, "O&nO&O&O&nnddKppiO&O&O&", to_graph, &graph, &queries.count, to_address,
                          &queries.starts, to_address, &queries.seeds, to_address, &queries.weights, &queries.columns,
                          &options.top, &options.damping, &options.tolerance, &options.max_iterations,
                          &dangling_uniform, &until_order, &exclude, to_address, &options.only, to_address, &rows,
                          to_address, &reports))
        return NULL;
    options.dangling_uniform = dangling_uniform;
    options.until_order = until_order;
    options.exclude = (barge_exclusion)exclude;
    CALL(barge_graph_context(graph), barge_pagerank_many(graph, &queries, &options, rows, reports));
    Py_RETURN_NONE;
}

FUNCTION(bfs) {
    barge_graph *graph = NULL;
    barge_path_options options = {0};
    uint32_t *depths = NULL;
    if (!PyArg_ParseTuple(arguments, "O&KO&", to_graph, &graph, &options.root, to_address, &depths)) return NULL;
    CALL(barge_graph_context(graph), barge_bfs(graph, &options, depths, NULL));
    Py_RETURN_NONE;
}

FUNCTION(sssp) {
    barge_graph *graph = NULL;
    barge_path_options options = {0};
    double *distances = NULL;
    if (!PyArg_ParseTuple(arguments, "O&KO&", to_graph, &graph, &options.root, to_address, &distances)) return NULL;
    CALL(barge_graph_context(graph), barge_sssp(graph, &options, distances, NULL));
    Py_RETURN_NONE;
}

/* name(graph, values), for an algorithm that has no parameters. */
#define PLAIN_FUNCTION(name)                                                                                           \
    FUNCTION(name) {                                                                                                   \
        barge_graph *graph = NULL;                                                                                     \
        void *values = NULL;                                                                                           \
        if (!PyArg_ParseTuple(arguments, "O&O&", to_graph, &graph, to_address, &values)) return NULL;                  \
        CALL(barge_graph_context(graph), barge_##name(graph, values));                                                 \
        Py_RETURN_NONE;                                                                                                \
    }

PLAIN_FUNCTION(wcc)
PLAIN_FUNCTION(scc)
PLAIN_FUNCTION(lcc)
PLAIN_FUNCTION(kcore)

FUNCTION(cdlp) {
    barge_graph *graph = NULL;
    unsigned long long steps = 0;
    uint64_t *labels = NULL;
    if (!PyArg_ParseTuple(arguments, "O&KO&", to_graph, &graph, &steps, to_address, &labels)) return NULL;
    CALL(barge_graph_context(graph), barge_cdlp(graph, steps, labels));
    Py_RETURN_NONE;
}

/* harmonic(graph, method, registers, scores) -> (registers, standard error) */
FUNCTION(harmonic) {
    barge_graph *graph = NULL;
    int method = 0;
    barge_harmonic_options options = {0};
    double *scores = NULL;
    if (!PyArg_ParseTuple(arguments, "O&iIO&", to_graph, &graph, &method, &options.registers, to_address, &scores))
        return NULL;
    options.method = (barge_harmonic_method)method;
    barge_harmonic_report report = {0};
    CALL(barge_graph_context(graph), barge_harmonic(graph, &options, scores, &report));
    return Py_BuildValue("Id", report.registers, report.standard_error);
}

PyMethodDef algorithm_functions[] = {
    ENTRY(pagerank), ENTRY(pagerank_many), ENTRY(bfs),   ENTRY(sssp),     ENTRY(wcc), ENTRY(cdlp),
    ENTRY(lcc),      ENTRY(scc),           ENTRY(kcore), ENTRY(harmonic), {0},
};
