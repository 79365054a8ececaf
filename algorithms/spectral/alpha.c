/* Chooses and checks Katz's alpha.
 *
 * For any positive values, no eigenvalue exceeds the most that a vertex receives over what it holds (the bound of
 * Collatz and Wielandt). A few steps of power iteration bring that bound close, and it holds however far they are from
 * converging. */
#include "alpha.h"

#include "cycles.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/program.h>

#include <float.h>
#include <math.h>

enum { BOUND_STEPS = 8 };

/* The default's part of the limit. Long walks then still count, and the iteration is quick. */
static const double part_of_limit = 0.5;
/* NetworkX's default, for a graph in which alpha changes nothing. */
static const double alpha_without_edges = 0.1;
/* An alpha this close to the limit cannot be told from one beyond it. */
static const double eigenvalue_tolerance = 1e-7;

/* To so many digits. The margin keeps the order of a sum from deciding a number such as 0.25. */
static double round_down(double number, int digits) {
    const double scale = pow(10, digits - 1 - floor(log10(number)));
    return floor(number * scale * (1 + 1e-9)) / scale;
}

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

barge_status barge_safe_alpha(barge_graph *graph, double *alpha) {
    barge_context *context = barge_graph_context(graph);
    BARGE_SCOPED double *values = barge_allocate(context, barge_graph_slots(graph), sizeof *values);
    BARGE_TRY(barge_agree(context, "choosing alpha"));
    const barge_program_options options = {.max_steps = BOUND_STEPS, .steps = BARGE_STEPS_DENSE};
    barge_program_report report;
    BARGE_TRY(bound_run(graph, &options, values, &report));
    const double limit = 1 / report.aggregates.max[0];
    if (limit == 0 && barge_graph_summarize(graph).vertices > 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the weights and their sums must be finite");
    *alpha = limit > 0 && limit <= DBL_MAX ? round_down(part_of_limit * limit, 2) : alpha_without_edges;
    return barge_agree(context, "choosing alpha");
}

double barge_largest_alpha(double eigenvalue) { return round_down((1 - 2 * eigenvalue_tolerance) / eigenvalue, 3); }

barge_status barge_check_alpha(barge_graph *graph, barge_centrality_report *report) {
    barge_context *context = barge_graph_context(graph);
    double eigenvalue = 0;
    BARGE_TRY(barge_largest_eigenvalue(graph, eigenvalue_tolerance, &eigenvalue));
    if (report->alpha * eigenvalue < 1 - eigenvalue_tolerance) return BARGE_OK;
    report->eigenvalue = eigenvalue;
    report->iteration.error = HUGE_VAL;
    barge_fail(context, BARGE_ERROR_NOT_CONVERGED,
               "an alpha of %g diverges, since the graph's largest eigenvalue is %.6g; the largest that works is %g",
               report->alpha, eigenvalue, barge_largest_alpha(eigenvalue));
    return barge_agree(context, "barge_katz");
}
