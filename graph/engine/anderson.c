/* With P the matrix of products, the weights are proportional to the solution of P w = 1. P is positive definite once
 * its diagonal is raised above the rounding in it, so Gauss-Jordan elimination needs no pivoting. */
#include "anderson.h"

#include <barge/detail/check.h>

#include <math.h>

bool barge_anderson_weights(size_t count, const double *products, barge_anderson_limits limits, double *weights) {
    BARGE_ASSERT(count <= BARGE_ANDERSON_MOST_ITERATES);
    /* Column `count` is the right-hand side. */
    double system[BARGE_ANDERSON_MOST_ITERATES][BARGE_ANDERSON_MOST_ITERATES + 1];
    for (size_t row = 0; row < count; row++) {
        for (size_t column = 0; column <= row; column++) {
            const double product = products[row * (row + 1) / 2 + column];
            system[row][column] = product;
            system[column][row] = product;
        }
        system[row][row] *= 1 + limits.ridge;
        system[row][count] = 1;
    }

    for (size_t pivot = 0; pivot < count; pivot++) {
        if (!(system[pivot][pivot] > 0)) return false;
        for (size_t row = 0; row < count; row++) {
            if (row == pivot) continue;
            const double factor = system[row][pivot] / system[pivot][pivot];
            for (size_t column = pivot; column <= count; column++)
                system[row][column] -= factor * system[pivot][column];
        }
    }

    double total = 0;
    for (size_t row = 0; row < count; row++) {
        weights[row] = system[row][count] / system[row][row];
        total += weights[row];
    }
    for (size_t row = 0; row < count; row++) {
        if (!(fabs(weights[row]) < limits.largest_weight * total)) return false;
        weights[row] /= total;
    }
    return true;
}
