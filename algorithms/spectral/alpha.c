/* Chooses and checks Katz's alpha. */
#include "alpha.h"

#include "cycles.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#include <float.h>
#include <math.h>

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

barge_status barge_safe_alpha(barge_graph *graph, double *alpha) {
    barge_context *context = barge_graph_context(graph);
    BARGE_SCOPED double *values = barge_allocate(context, barge_graph_slots(graph), sizeof *values);
    BARGE_TRY(barge_agree(context, "choosing alpha"));
    double bound = 0;
    BARGE_TRY(barge_bound_eigenvalue(graph, values, &bound));
    const double limit = 1 / bound;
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
