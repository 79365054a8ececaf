/* Breadth-first search and shortest paths, as vertex programs. This one source is compiled as C, or as CUDA. */
#include "paths.h"

#include <float.h>
#include <math.h>

typedef uint32_t depth_label;
BARGE_FN depth_label depth_unreached(void) { return BARGE_UNREACHED; }
BARGE_FN depth_label depth_start(barge_vertex v) {
    return v.id == *(const uint64_t *)v.parameters ? 0 : BARGE_UNREACHED;
}
BARGE_FN depth_label depth_along(depth_label depth, double weight BARGE_UNUSED, const void *root BARGE_UNUSED) {
    return depth + 1;
}
#define BARGE_SEARCH depth
#include <barge/search.inc>

barge_status barge_search_depths(barge_graph *graph, const barge_search_options *options, uint32_t *depths,
                                 barge_search_report *report) {
    return depth_run(graph, options, depths, report);
}

/* A sum that overflows stays at the largest double, which tells it from the unreached. */
typedef double path_label;
BARGE_FN path_label path_unreached(void) { return HUGE_VAL; }
BARGE_FN path_label path_start(barge_vertex v) { return v.id == *(const uint64_t *)v.parameters ? 0 : HUGE_VAL; }
BARGE_FN path_label path_along(path_label distance, double weight, const void *root BARGE_UNUSED) {
    return distance + weight < DBL_MAX ? distance + weight : DBL_MAX;
}
#define BARGE_SEARCH path
#define BARGE_WEIGHTED
#include <barge/search.inc>

barge_status barge_search_distances(barge_graph *graph, const barge_search_options *options, double *distances,
                                    barge_search_report *report) {
    return path_run(graph, options, distances, report);
}
