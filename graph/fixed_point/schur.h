/* The small dense eigenproblem within Arnoldi's method. */
#ifndef BARGE_FIXED_POINT_SCHUR_H
#define BARGE_FIXED_POINT_SCHUR_H

#include "passes.h"

#include <complex.h>

typedef double small_matrix[MOST_VECTORS][MOST_VECTORS];

/* H = Q T Q*, where Q is unitary, and T is upper triangular with the eigenvalues on its diagonal, in order of falling
 * real part. So the first k columns of Q span the invariant subspace of the k rightmost eigenvalues. */
typedef struct schur_form {
    size_t size;
    double complex t[MOST_VECTORS][MOST_VECTORS], q[MOST_VECTORS][MOST_VECTORS];
} schur_form;

/* Of the first `size` rows and columns of `matrix`. */
void barge_schur_decompose(schur_form *form, small_matrix matrix, size_t size);

/* Fills the rows of `basis` with real orthonormal vectors that span the first `wanted` columns of Q and their
 * conjugates. Returns their number, which is one more if the last has its conjugate outside. */
size_t barge_schur_real_basis(const schur_form *form, size_t wanted, small_matrix basis);

/* About how far the first eigenvector moves for each unit of residual. For a symmetric matrix, that is 1 over the gap
 * to the next eigenvalue. */
double barge_schur_sensitivity(const schur_form *form);

/* A bound on how much the matrix stretches a vector, leaving out its part along the first eigenvector. */
double barge_schur_rest_norm(const schur_form *form);

#endif
