#include "mixing.h"

#include <math.h>

/* The weights are proportional to the solution of products * w = 1. The matrix is positive definite once its diagonal
 * is raised above the rounding in it, so elimination needs no pivoting. */
bool barge_mixing_weights(double products[MIXED_STRIDES][MIXED_STRIDES], float weights[MIXED_STRIDES]) {
    const size_t count = MIXED_STRIDES;
    const double ridge = 1e-7, largest_weight = 1e4;
    double system[MIXED_STRIDES][MIXED_STRIDES + 1], total = 0;
    for (size_t row = 0; row < count; row++) {
        for (size_t column = 0; column < count; column++) system[row][column] = products[row][column];
        system[row][row] *= 1 + ridge;
        system[row][count] = 1;
    }
    for (size_t pivot = 0; pivot < count; pivot++) {
        if (!(system[pivot][pivot] > 0)) return false;
        for (size_t row = 0; row < count; row++) {
            const double factor = row == pivot ? 0 : system[row][pivot] / system[pivot][pivot];
            for (size_t column = pivot; column <= count; column++)
                system[row][column] -= factor * system[pivot][column];
        }
    }
    for (size_t row = 0; row < count; row++) total += system[row][count] /= system[row][row];
    for (size_t row = 0; row < count; row++) {
        if (!(fabs(system[row][count]) < largest_weight * total)) return false;
        weights[row] = (float)(system[row][count] / total);
    }
    return true;
}
