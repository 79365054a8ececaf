/* Each new vector is orthogonalised by classical Gram-Schmidt, which needs one reduction for all products, and of which
 * twice is enough. Restarts are those of Stewart ("A Krylov-Schur Algorithm for Large Eigenproblems", 2001).
 *
 * If H is symmetric, a new vector is orthogonal to all but the last two without any work, except right after a restart.
 * This is then the thick-restart Lanczos method (Wu and Simon, 2000), which reads far less memory. */
#include "basis.h"

#include <barge/detail/numbers.h>

#include <string.h>

/* A new vector is orthogonalised again if its cosine with an old one is above this. */
static const double largest_cosine = 1e-10;

barge_status barge_basis_start(krylov_basis *basis) {
    const workspace *space = basis->space;
    barge_totals totals;
    BARGE_TRY(barge_workspace_compare(space, vector_at(space, 0), 0, &totals));
    basis->lengths[0] = sqrt(totals.sum[SIZE_SQUARED]);
    if (!(basis->lengths[0] > 0 && basis->lengths[0] < HUGE_VAL)) {
        barge_fail(space->context, BARGE_ERROR_ARGUMENT, "%s: the start must be finite, and not all zero", space->call);
        return barge_agree(space->context, space->call);
    }
    basis->size = 0;
    basis->made = 0;
    basis->kept = 0;
    memset(basis->h, 0, sizeof basis->h);
    return BARGE_OK;
}

/* For a pass on the vector of this index, and those before it that it may not be orthogonal to. */
static vector_work work_on_near(const krylov_basis *basis, size_t index) {
    vector_work work = work_on(basis->space, index - basis->first_near, vector_at(basis->space, index));
    work.vectors = vector_at(basis->space, basis->first_near);
    return work;
}

/* The products of `out` with the vectors from `first` below `end`. */
static barge_status multiply(const workspace *space, double *out, size_t first, size_t end, double *products) {
    for (; first < end; first += BARGE_SUMS) {
        vector_work work = work_on(space, barge_min(end - first, BARGE_SUMS), out);
        work.vectors = vector_at(space, first);
        barge_totals totals;
        BARGE_TRY(barge_visit_with(space->visitor, &space->passes->multiply, &work, &totals));
        memcpy(products + first, totals.sum, work.count * sizeof *products);
    }
    return BARGE_OK;
}

/* Takes the older vectors out of the newest, given its `products` with them, and enters that in H. */
static barge_status orthogonalize(krylov_basis *basis, const double *products, bool *is_orthogonal) {
    const workspace *space = basis->space;
    const size_t size = basis->size;
    double coefficients[MOST_VECTORS];
    for (size_t i = basis->first_near; i < size; i++) {
        basis->h[i][size - 1] += products[i] / basis->lengths[i];
        coefficients[i] = products[i] / basis->lengths[i] / basis->lengths[i];
    }
    vector_work work = work_on_near(basis, size);
    memcpy(work.coefficients, coefficients + basis->first_near, work.count * sizeof *coefficients);
    barge_totals totals;
    BARGE_TRY(barge_visit_with(space->visitor, &space->passes->subtract, &work, &totals));
    basis->lengths[size] = sqrt(totals.sum[SQUARED_REMAINDER]);
    basis->h[size][size - 1] = basis->lengths[size];
    *is_orthogonal = work.count <= USUAL_BASIS;
    for (size_t i = 0; i < work.count && i < SQUARED_REMAINDER; i++) {
        const double both_lengths = basis->lengths[basis->first_near + i] * basis->lengths[size];
        *is_orthogonal &= fabs(totals.sum[i]) <= largest_cosine * both_lengths;
    }
    return BARGE_OK;
}

barge_status barge_basis_extend(krylov_basis *basis) {
    const size_t last = basis->size++;
    double *newest = vector_at(basis->space, basis->size);
    basis->first_near = basis->is_symmetric && last > basis->kept ? last - 1 : 0;
    barge_totals totals;
    basis->made++;
    basis->space->report->iterations += basis->op->degree;
    const vector_work work = work_on_near(basis, basis->size);
    BARGE_TRY(barge_operator_apply(basis->op, vector_at(basis->space, last), 1 / basis->lengths[last], work, &totals));
    double products[MOST_VECTORS + BARGE_SUMS];
    memcpy(products + basis->first_near, totals.sum, sizeof totals.sum);
    BARGE_TRY(multiply(basis->space, newest, basis->first_near + BARGE_SUMS, basis->size, products));
    bool is_orthogonal = false;
    BARGE_TRY(orthogonalize(basis, products, &is_orthogonal));
    if (is_orthogonal) return BARGE_OK;
    basis->first_near = 0;
    BARGE_TRY(multiply(basis->space, newest, 0, basis->size, products));
    return orthogonalize(basis, products, &is_orthogonal);
}

bool barge_basis_seems_symmetric(const krylov_basis *basis) {
    double asymmetry = 0;
    for (size_t row = 0; row < basis->size; row++)
        for (size_t column = 0; column < row; column++)
            asymmetry = fmax(asymmetry, fabs(basis->h[row][column] - basis->h[column][row]));
    return asymmetry <= largest_cosine * cabs(basis->schur.t[0][0]);
}

barge_status barge_basis_restart(krylov_basis *basis) {
    const size_t size = basis->size;
    small_matrix blends;
    const size_t kept = barge_schur_real_basis(&basis->schur, 2 * size / 5, blends);

    small_matrix shrunk = {{0}};
    double coefficients[MOST_VECTORS * MOST_VECTORS] = {0};
    for (size_t column = 0; column < kept; column++) {
        double image[MOST_VECTORS];
        for (size_t i = 0; i <= size; i++) image[i] = barge_span_dot(basis->h[i], blends[column], size);
        for (size_t row = 0; row < kept; row++) shrunk[row][column] = barge_span_dot(blends[row], image, size);
        shrunk[kept][column] = image[size];
        for (size_t i = 0; i < size; i++) coefficients[column * (size + 1) + i] = blends[column][i] / basis->lengths[i];
    }
    coefficients[kept * (size + 1) + size] = 1 / basis->lengths[size];
    memcpy(basis->h, shrunk, sizeof shrunk);
    for (size_t i = 0; i <= kept; i++) basis->lengths[i] = 1;
    basis->size = kept;
    basis->kept = kept;

    vector_work work = work_on(basis->space, size + 1, NULL);
    work.results = kept + 1;
    work.rows = barge_workspace_place(basis->space, coefficients, work.results * work.count);
    return barge_visit_with(basis->space->visitor, &basis->space->passes->rotate, &work, NULL);
}

barge_status barge_basis_form_ritz_vector(const krylov_basis *basis, bool steps, double *out, barge_totals *sizes) {
    small_matrix blends;
    barge_schur_real_basis(&basis->schur, 1, blends);
    vector_work work = work_on(basis->space, basis->size + steps, out);
    for (size_t i = 0; i < work.count; i++)
        work.coefficients[i] =
            (steps ? barge_span_dot(basis->h[i], blends[0], basis->size) : blends[0][i]) / basis->lengths[i];
    const vector_passes *passes = basis->space->passes;
    return barge_visit_with(basis->space->visitor, sizes ? &passes->blend_sizes : &passes->blend, &work, sizes);
}

bool barge_basis_is_invariant(const krylov_basis *basis) {
    const size_t size = basis->size;
    double largest_entry = 0;
    for (size_t i = 0; i < size; i++) largest_entry = fmax(largest_entry, fabs(basis->h[i][size - 1]));
    const double roundings = (double)size + (basis->op->is_exact ? 1 : basis->space->longest_sum);
    return !(basis->lengths[size] > roundings * least_residual * largest_entry);
}
