/* The arithmetic of Anderson mixing, which speeds up a fixed-point iteration x <- T(x). Given several iterates x_i and
 * their changes f_i = T(x_i) - x_i, it finds the weights w_i, summing to 1, that make the blend of the changes
 * shortest. The same blend of the T(x_i) is the next iterate.
 *
 * Anderson, "Iterative Procedures for Nonlinear Integral Equations" (1965); Walker and Ni, "Anderson Acceleration for
 * Fixed-Point Iterations" (2011). */
#ifndef BARGE_ENGINE_ANDERSON_H
#define BARGE_ENGINE_ANDERSON_H

#include <barge/base.h>

enum { BARGE_ANDERSON_MOST_ITERATES = 8 };

/* The changes become nearly parallel as an iteration converges. These limits keep rounding from deciding the blend. */
typedef struct barge_anderson_limits {
    double ridge;          /* each squared length is raised by this fraction; about the rounding in the products */
    double largest_weight; /* in size; a weight multiplies the rounding in its iterate */
} barge_anderson_limits;

/* Local. `products` holds the inner products of `count` changes as a lower triangle, row by row: f0.f0, f1.f0, f1.f1,
 * f2.f0 and so on. Fills `count` weights, or returns false if there are none within the limits. */
BARGE_INTERNAL bool barge_anderson_weights(size_t count, const double *products, barge_anderson_limits limits,
                                           double *weights);

#endif
