/* An upper bound on the largest eigenvalue. This one source is compiled as C, or as CUDA.
 *
 * For any positive values, no eigenvalue exceeds the most that a vertex receives over what it holds (the bound of
 * Collatz and Wielandt). A few steps of power iteration bring that bound close, and it holds however far they are from
 * converging. */
#include "alpha.h"

#include <barge/program.h>

#include <string.h>

enum { BOUND_STEPS = 8 };

typedef double bound_state, bound_message;

BARGE_FN bool bound_start(bound_state *value, barge_vertex v BARGE_UNUSED, barge_step *step BARGE_UNUSED) {
    *value = 1;
    return true;
}

BARGE_FN bound_message bound_emit(const bound_state *value, barge_vertex v BARGE_UNUSED) { return *value; }
BARGE_FN bound_message bound_identity(void) { return 0; }
BARGE_FN bound_message bound_combine(bound_message a, bound_message b) { return a + b; }

BARGE_FN bound_message bound_along(bound_message value, double weight, const void *parameters BARGE_UNUSED) {
    return value * weight;
}

/* Keeping part of the old value keeps all positive, and damps the swing of a bipartite graph. Dividing by the last
 * bound keeps the weights' scale out of it. The first step only finds that bound. */
BARGE_FN bool bound_update(bound_state *value, bound_message received, barge_vertex v BARGE_UNUSED, barge_step *step) {
    const double kept = 0.125;
    const double last_bound = barge_previous_max(step, 0);
    barge_step_max(step, 0, received / *value);
    if (last_bound > 0) *value = kept * *value + received / last_bound;
    return true;
}

#define BARGE_PROGRAM bound
#define BARGE_WEIGHTED
#include <barge/program.inc>

barge_status barge_bound_eigenvalue(barge_graph *graph, double *values, double *bound) {
    barge_program_options options;
    memset(&options, 0, sizeof options); /* C++17 cannot name the fields in an initialiser */
    options.max_steps = BOUND_STEPS;
    options.steps = BARGE_STEPS_DENSE;
    barge_program_report report;
    BARGE_TRY(bound_run(graph, &options, values, &report));
    *bound = report.aggregates.max[0];
    return BARGE_OK;
}
