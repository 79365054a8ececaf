/* A polynomial's steps follow Chebyshev's recurrence, which the sweep's update can do on the way. So they need no pass
 * of their own and no reduction, and they gain nearly as much as steps of Lanczos's method (Zhou and Saad, "A
 * Chebyshev-Davidson Algorithm for Large Symmetric Eigenproblems", 2007). */
#include "operator.h"

#include "against.h"

enum {
    /* By then, going back over the forward tiles has lost about as much time as reversing the graph takes. */
    ITERATIONS_BEFORE_REVERSAL = 100
};

/* The polynomial's least value at the largest eigenvalue. Less would waste steps on a gap that they cannot resolve. */
static const double polynomial_gain = 3;

static barge_status sweep(const step_operator *op, bool backward, const double *values, vector_work work,
                          barge_totals *totals) {
    workspace *space = op->space;
    if (!space->sweepers[backward]) BARGE_TRY(barge_workspace_add_sweeper(space, backward));
    if (!op->is_exact) return barge_sweep_with(space->sweepers[backward], values, &space->passes->keep, &work, totals);
    barge_totals sizes;
    BARGE_TRY(barge_workspace_compare(space, values, 0, &sizes));
    /* Weights are below 2 units. */
    const double largest_sum = space->longest_sum * 2 / op->unit * sqrt(sizes.sum[SIZE_SQUARED]);
    work.split.pivot = pivot_above(largest_sum);
    work.adds = true;
    BARGE_TRY(barge_workspace_sweep_coarse(space, backward, values, work.split.pivot, work.out));
    return barge_sweep_with(space->splitters[backward], values, &space->passes->keep, &work, totals);
}

barge_status barge_operator_go_there(const step_operator *op, const double *values, double factor, double *out) {
    vector_work work = work_on(op->space, 0, out);
    work.factor = factor * op->unit;
    return sweep(op, false, values, work, NULL);
}

static bool can_spare_reversal(const step_operator *op) {
    const workspace *space = op->space;
    const bool is_local = barge_ranks(space->context) == 1 && !space->report->on_gpu;
    return is_local && !op->is_exact && !barge_graph_summarize(space->graph).undirected &&
           space->report->iterations < ITERATIONS_BEFORE_REVERSAL;
}

/* Sets the `out` of `work` to a step from `values` times `factor`, plus the terms of `work`. */
static barge_status step(const step_operator *op, const double *values, double factor, vector_work work,
                         barge_totals *totals) {
    const workspace *space = op->space;
    work.factor = factor * op->unit;
    if (!op->there_and_back) return sweep(op, false, values, work, totals);
    BARGE_TRY(barge_operator_go_there(op, values, factor, op->halfway));
    work.factor = op->unit;
    if (!can_spare_reversal(op)) return sweep(op, true, op->halfway, work, totals);
    BARGE_TRY(barge_visit_with(space->visitor, &space->passes->add_terms, &work, NULL));
    barge_sweep_against(space->graph, op->halfway, op->unit, work.out);
    return totals ? barge_visit_with(space->visitor, &space->passes->multiply, &work, totals) : BARGE_OK;
}

/* With z = (A - centre) / radius, the polynomials are T1 = z, and T(k + 1) = 2 z T(k) - T(k - 1). The odd ones go to
 * `out`, and the even ones to the spare vector. */
barge_status barge_operator_apply(const step_operator *op, const double *values, double factor, vector_work work,
                                  barge_totals *totals) {
    if (op->degree == 1) return step(op, values, factor, work, totals);
    const double *latest = values;
    const double *before = NULL;
    for (size_t degree = 1; degree <= op->degree; degree++) {
        const bool is_last = degree == op->degree;
        const double scale = (degree == 1 ? factor : 2) / op->radius;
        vector_work own = is_last ? work : work_on(op->space, 0, degree % 2 ? work.out : op->spare);
        own.terms[0] = op->centre != 0 ? latest : NULL;
        own.coefficients[0] = -scale * op->centre;
        own.terms[1] = before;
        own.coefficients[1] = degree == 2 ? -factor : -1;
        BARGE_TRY(step(op, latest, scale, own, is_last ? totals : NULL));
        before = latest;
        latest = own.out;
    }
    return BARGE_OK;
}

/* A round trip has no negative eigenvalue. Any below the interval stay negative, since the degree is odd. */
void barge_operator_set_degree(step_operator *op, size_t degree, double first, double second) {
    const double radii = cosh(acosh(polynomial_gain) / (double)degree);
    op->degree = degree;
    op->radius = first / (op->there_and_back ? 1 + radii : radii);
    if (second > first / 2) op->radius = fmin(op->radius, op->there_and_back ? second / 2 : second);
    op->centre = op->there_and_back ? op->radius : 0;
}

double barge_operator_step_eigenvalue(const step_operator *op, double own) {
    if (op->degree == 1) return own;
    return op->centre + op->radius * cosh(acosh(fmax(own, 1)) / (double)op->degree);
}

double barge_operator_stretch(const step_operator *op, double own) {
    if (op->degree == 1) return 1;
    const double degree = (double)op->degree;
    const double angle = acosh(fmax(own, 1));
    const double relative_slope = angle > 0 ? degree * tanh(angle) / sinh(angle / degree) : degree * degree;
    return relative_slope * barge_operator_step_eigenvalue(op, own) / op->radius;
}
