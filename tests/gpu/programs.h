// The tests' vertex programs, as a CUDA compiler makes them.
#pragma once

#include <barge/program.h>
#include <barge/sweep.h>

struct paths_state;
barge_status run_paths_as_cuda(barge_graph *graph, const barge_program_options *options, paths_state *states,
                               barge_program_report *report);

// One step, in which each vertex adds up three numbers from each of its in-edges: 1, the source's id, and the weight.
struct Census {
    uint32_t edges, ids, weights;
};
barge_status take_census(barge_graph *graph, Census *found);

// These add up 32-bit numbers, each times its edge's weight. The first goes through bins, and two threads share the
// second.
extern const barge_combiner *const sums_in_one_lane, *const sums_in_eight_lanes;
