/* The complex Schur form by the shifted QR algorithm, as in Golub and Van Loan, "Matrix Computations", chapter 7.
 * Every stage is made of plane rotations. The matrices have a few dozen rows at most, which does not justify depending
 * on LAPACK, and all ranks get the same bits from this. */
#include "schur.h"

#include <float.h>

enum {
    /* A QR step gains digits quadratically, so a few are enough. An unusual shift now and then breaks a cycle. */
    MOST_STEPS_PER_EIGENVALUE = 100,
    STEPS_BEFORE_UNUSUAL_SHIFT = 10
};

/* What is left of a unit vector that lay in a subspace, after it has been taken out, is below this. */
static const double negligible_length = 1e-6;

static double squared_size(double complex z) { return creal(z) * creal(z) + cimag(z) * cimag(z); }

static void mix_pair(double complex *a, double complex *b, double complex cosine, double complex sine) {
    const double complex first = cosine * *a + sine * *b;
    *b = conj(cosine) * *b - conj(sine) * *a;
    *a = first;
}

/* Changes the basis in the plane of `index` and the next, so that the vector (a, b) lies along the first of them. */
static void rotate(schur_form *form, size_t index, double complex a, double complex b) {
    const double length = sqrt(squared_size(a) + squared_size(b));
    if (b == 0 || length < sqrt(DBL_MIN) / DBL_EPSILON) return;
    const double complex cosine = a / length;
    const double complex sine = b / length;
    for (size_t i = 0; i < form->size; i++)
        mix_pair(&form->t[index][i], &form->t[index + 1][i], conj(cosine), conj(sine));
    for (size_t i = 0; i < form->size; i++) {
        mix_pair(&form->t[i][index], &form->t[i][index + 1], cosine, sine);
        mix_pair(&form->q[i][index], &form->q[i][index + 1], cosine, sine);
    }
}

/* Makes the entry at `row` and `column` zero, by the one above it. */
static void eliminate(schur_form *form, size_t row, size_t column) {
    rotate(form, row - 1, form->t[row - 1][column], form->t[row][column]);
    form->t[row][column] = 0;
}

/* The eigenvalue of the last two rows and columns that is nearer to the last entry. */
static double complex wilkinson_shift(const schur_form *form, size_t last) {
    const double complex half = (form->t[last - 1][last - 1] - form->t[last][last]) / 2;
    const double complex root = csqrt(half * half + form->t[last - 1][last] * form->t[last][last - 1]);
    return form->t[last][last] + (squared_size(half + root) < squared_size(half - root) ? half + root : half - root);
}

/* QR steps on a Hessenberg matrix, until the entry before the diagonal in row `last` is negligible. */
static void isolate_eigenvalue(schur_form *form, size_t last, double negligible_square) {
    for (size_t step = 1; step <= MOST_STEPS_PER_EIGENVALUE; step++) {
        size_t first = last;
        while (first > 0 && squared_size(form->t[first][first - 1]) > negligible_square) first--;
        if (first > 0) form->t[first][first - 1] = 0;
        if (first == last) return;
        double complex shift = wilkinson_shift(form, last);
        if (step % STEPS_BEFORE_UNUSUAL_SHIFT == 0) shift += cabs(form->t[last][last - 1]);
        rotate(form, first, form->t[first][first] - shift, form->t[first + 1][first]);
        for (size_t row = first + 2; row <= last; row++) eliminate(form, row, row - 2);
    }
}

static void sort_eigenvalues(schur_form *form) {
    for (size_t sorted = 1; sorted < form->size; sorted++) {
        for (size_t i = sorted; i > 0 && creal(form->t[i][i]) > creal(form->t[i - 1][i - 1]); i--) {
            /* This is the second eigenvector of the two rows and columns. */
            rotate(form, i - 1, form->t[i - 1][i], form->t[i][i] - form->t[i - 1][i - 1]);
            form->t[i][i - 1] = 0;
        }
    }
}

void barge_schur_decompose(schur_form *form, small_matrix matrix, size_t size) {
    form->size = size;
    double squared_norm = 0;
    for (size_t row = 0; row < size; row++) {
        for (size_t column = 0; column < size; column++) {
            form->t[row][column] = matrix[row][column];
            form->q[row][column] = row == column;
            squared_norm += matrix[row][column] * matrix[row][column];
        }
    }
    for (size_t column = 0; column + 2 < size; column++)
        for (size_t row = size - 1; row > column + 1; row--) eliminate(form, row, column);
    for (size_t last = size - 1; last > 0; last--)
        isolate_eigenvalue(form, last, squared_norm * DBL_EPSILON * DBL_EPSILON / (double)size);
    sort_eigenvalues(form);
}

/* Gram-Schmidt on the real and imaginary parts, taking the longest that is left each time. */
size_t barge_schur_real_basis(const schur_form *form, size_t wanted, small_matrix basis) {
    const size_t size = form->size;
    double parts[2 * MOST_VECTORS][MOST_VECTORS];
    for (size_t part = 0; part < 2 * wanted; part++)
        for (size_t i = 0; i < size; i++)
            parts[part][i] = part % 2 ? cimag(form->q[i][part / 2]) : creal(form->q[i][part / 2]);

    size_t found = 0;
    for (; found <= wanted; found++) {
        const double *longest = NULL;
        double length = negligible_length;
        for (size_t part = 0; part < 2 * wanted; part++) {
            const double own_length = sqrt(barge_span_dot(parts[part], parts[part], size));
            if (own_length > length) longest = parts[part];
            length = fmax(length, own_length);
        }
        if (!longest) break;
        for (size_t i = 0; i < size; i++) basis[found][i] = longest[i] / length;
        for (size_t part = 0; part < 2 * wanted; part++) {
            const double along = barge_span_dot(parts[part], basis[found], size);
            for (size_t i = 0; i < size; i++) parts[part][i] -= along * basis[found][i];
        }
    }
    return found;
}

/* The longest column of the inverse of (the first eigenvalue - the rest of T), by back substitution. */
double barge_schur_sensitivity(const schur_form *form) {
    double most = 0;
    for (size_t column = 1; column < form->size; column++) {
        double complex solution[MOST_VECTORS];
        double squared_length = 0;
        for (size_t row = column; row > 0; row--) {
            double complex sum = row == column;
            for (size_t i = row + 1; i <= column; i++) sum += form->t[row][i] * solution[i];
            solution[row] = sum / (form->t[0][0] - form->t[row][row]);
            squared_length += squared_size(solution[row]);
        }
        if (!isfinite(squared_length)) return HUGE_VAL;
        most = fmax(most, squared_length);
    }
    return sqrt(most);
}

/* The larger of the rows' and the columns' sums, which is exact for a symmetric matrix. */
double barge_schur_rest_norm(const schur_form *form) {
    double most = 0;
    for (size_t i = 1; i < form->size; i++) {
        double of_row = 0, of_column = 0;
        for (size_t other = 1; other < form->size; other++) {
            of_row += cabs(form->t[i][other]);
            of_column += cabs(form->t[other][i]);
        }
        most = fmax(most, fmax(of_row, of_column));
    }
    return most;
}
