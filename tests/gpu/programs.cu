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

using one_lane_message = uint32_t;
BARGE_FN uint32_t one_lane_identity() { return 0; }
BARGE_FN uint32_t one_lane_combine(uint32_t a, uint32_t b) { return a + b; }

#define BARGE_COMBINER one_lane
#define BARGE_ALONG(value, weight, user) ((void)(user), (value) * static_cast<uint32_t>(weight))
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

struct eight_lanes_message {
    uint32_t of[8];
};
BARGE_FN eight_lanes_message eight_lanes_identity() { return {}; }

BARGE_FN eight_lanes_message add_times(eight_lanes_message sums, eight_lanes_message more, double factor) {
    for (int lane = 0; lane < 8; lane++) sums.of[lane] += more.of[lane] * static_cast<uint32_t>(factor);
    return sums;
}

BARGE_FN eight_lanes_message eight_lanes_combine(eight_lanes_message a, eight_lanes_message b) {
    return add_times(a, b, 1);
}

#define BARGE_COMBINER eight_lanes
#define BARGE_ALONG(value, weight, user) ((void)(user), add_times(eight_lanes_identity(), value, weight))
#define BARGE_ELEMENTWISE
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

const barge_combiner *const sums_in_one_lane = &one_lane_combiner, *const sums_in_eight_lanes = &eight_lanes_combiner;
