#include "programs.h"

#include "../graph/engine_programs.cpp" // NOLINT(bugprone-suspicious-include)
#include "../support/paths_program.h"

barge_status run_paths_as_cuda(barge_graph *graph, const barge_program_options *options, paths_state *states,
                               barge_program_report *report) {
    return paths_run(graph, options, states, report);
}

using census_state = Census;
using census_message = Census;
BARGE_FN Census census_identity() { return {0, 0, 0}; }
BARGE_FN Census census_emit(const Census *, barge_vertex v) { return {1, static_cast<uint32_t>(v.id), 0}; }
BARGE_FN Census census_combine(Census a, Census b) { return {a.edges + b.edges, a.ids + b.ids, a.weights + b.weights}; }
BARGE_FN Census census_along(Census sent, double weight, const void *) {
    return {1, sent.ids, static_cast<uint32_t>(weight)};
}
BARGE_FN bool census_start(Census *, barge_vertex, barge_step *) { return true; }

BARGE_FN bool census_update(Census *found, Census arrived, barge_vertex, barge_step *) {
    *found = arrived;
    return false;
}

#define BARGE_PROGRAM census
#define BARGE_WEIGHTED
#include <barge/program.inc>

barge_status take_census(barge_graph *graph, Census *found) { return census_run(graph, nullptr, found, nullptr); }
