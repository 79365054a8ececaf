/* The Krylov basis of Arnoldi's method: orthonormal vectors V that span the last few steps of power iteration, and the
 * small matrix H that says what a step A does to them: A V = V H + (one more vector) h. They are the workspace's first
 * vectors. */
#ifndef BARGE_FIXED_POINT_BASIS_H
#define BARGE_FIXED_POINT_BASIS_H

#include "operator.h"
#include "schur.h"

#include <float.h>

/* A step's products with so many vectors take one pass. More vectors save steps, but cost more than those. */
enum { USUAL_BASIS = BARGE_SUMS };

/* The relative residual that rounding leaves. */
static const double least_residual = DBL_EPSILON;

typedef struct krylov_basis {
    /* The caller sets these. */
    workspace *space;
    const step_operator *op;
    bool is_symmetric; /* for certain, or as far as H shows */
    schur_form schur;  /* of H, before the calls that use Ritz vectors */

    size_t size;                  /* of H; there is one more vector, and one more row */
    size_t made;                  /* vectors, including those that restarts have dropped */
    size_t kept;                  /* vectors, by the last restart */
    size_t first_near;            /* the newest vector is orthogonal to those before this one anyway */
    double lengths[MOST_VECTORS]; /* vectors are stored as they come, and divided by these where they are used */
    small_matrix h;
} krylov_basis;

/* Collective. Starts from the first vector. Errors: ARGUMENT, if that is zero or not finite. */
barge_status barge_basis_start(krylov_basis *basis);

/* Collective. Adds a step to the basis. */
barge_status barge_basis_extend(krylov_basis *basis);

/* Whether H is symmetric, before any restart. Many graphs that are given as directed have each edge both ways. */
bool barge_basis_seems_symmetric(const krylov_basis *basis);

/* Collective. Shrinks a full basis to the Ritz vectors of the rightmost eigenvalues, and the newest vector. */
barge_status barge_basis_restart(krylov_basis *basis);

/* Collective. Sets `out` to the Ritz vector, or to a step from it, which H gives without a sweep. With `sizes` it drops
 * the signs too. That only brings it closer to a leading eigenvector, which has one sign; but if there are several, it
 * may be another one than the start leads to. */
barge_status barge_basis_form_ritz_vector(const krylov_basis *basis, bool steps, double *out, barge_totals *sizes);

/* Whether the newest vector may be nothing but rounding. Following it would lead to any other eigenvectors of a tied
 * eigenvalue, of which the start has no part. */
bool barge_basis_is_invariant(const krylov_basis *basis);

#endif
