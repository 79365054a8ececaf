// Shortest paths as a vertex program, using weights, parameters and all three kinds of aggregate.
#pragma once

#include <barge/program.h>

#include <cmath>

struct PathQuestion {
    uint64_t root;
    double toll; // added to every edge
};

struct paths_state {
    double distance;
    double improved_before; // vertices, over all ranks, in the step before its own last improvement
    uint64_t updates;
};

using paths_message = double;
BARGE_FN paths_message paths_identity() { return INFINITY; }
BARGE_FN paths_message paths_combine(paths_message a, paths_message b) { return a < b ? a : b; }
BARGE_FN paths_message paths_emit(const paths_state *state, barge_vertex) { return state->distance; }

BARGE_FN paths_message paths_along(paths_message distance, double weight, const void *parameters) {
    return distance + weight + static_cast<const PathQuestion *>(parameters)->toll;
}

BARGE_FN bool paths_start(paths_state *state, barge_vertex v, barge_step *step) {
    *state = {v.id == static_cast<const PathQuestion *>(v.parameters)->root ? 0 : paths_identity(), 0, 0};
    barge_step_sum(step, 0, state->distance == 0);
    return state->distance == 0;
}

BARGE_FN bool paths_update(paths_state *state, paths_message nearest, barge_vertex, barge_step *step) {
    state->updates++;
    if (nearest >= state->distance) return false;
    state->distance = nearest;
    state->improved_before = step->previous.sum[0];
    barge_step_sum(step, 0, 1);
    barge_step_min(step, 1, nearest);
    barge_step_max(step, 1, nearest);
    return true;
}

#define BARGE_PROGRAM paths
#define BARGE_WEIGHTED
#include <barge/program.inc>
