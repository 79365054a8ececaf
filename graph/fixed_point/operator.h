/* The operator whose leading eigenvector Arnoldi's method finds: a step A along the edges, or there and back; or a
 * Chebyshev polynomial of that step, which has the same eigenvector if A is symmetric. */
#ifndef BARGE_FIXED_POINT_OPERATOR_H
#define BARGE_FIXED_POINT_OPERATOR_H

#include "workspace.h"

typedef struct step_operator {
    workspace *space;
    bool there_and_back;
    bool is_exact;           /* sweeps take twice as long, and gather no rounding; only with degree 1 */
    double unit;             /* multiplies the weights, so that their scale cannot overflow a product */
    double *halfway, *spare; /* vectors, which are free between calls */
    size_t degree;           /* odd; 1 for the step itself */
    double centre, radius;   /* of the eigenvalues that the polynomial keeps within 1 */
} step_operator;

/* Collective. Sets the `out` of `work` to the operator applied to `values`, times `factor`. The sums are its products
 * with the vectors of `work`. */
barge_status barge_operator_apply(const step_operator *op, const double *values, double factor, vector_work work,
                                  barge_totals *totals);

/* Collective. Sets `out` to what the vertices receive from `values` on the way there, times `factor`. */
barge_status barge_operator_go_there(const step_operator *op, const double *values, double factor, double *out);

/* Makes it a polynomial of this degree, for a step whose largest two eigenvalues are at least `first` and `second`. */
void barge_operator_set_degree(step_operator *op, size_t degree, double first, double second);

/* The step's eigenvalue, in units, that the operator turns into `own`. */
double barge_operator_step_eigenvalue(const step_operator *op, double own);

/* How many times wider the operator makes relative gaps near its eigenvalue `own`. */
double barge_operator_stretch(const step_operator *op, double own);

#endif
