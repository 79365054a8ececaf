/* The leading eigenvector, by Arnoldi's method with Krylov-Schur restarts (Stewart, "A Krylov-Schur Algorithm for Large
 * Eigenproblems", 2001).
 *
 * It keeps orthonormal vectors V that span the last few steps of power iteration, and the small matrix H that says what
 * a step A does to them: A V = V H + (one more vector) h. The rightmost eigenvalue of H and its eigenvector give the
 * best guess in that span, the Ritz pair. Anderson mixing blends the same steps, but it settles on whichever
 * eigenvector is nearest. Choosing by the real part finds the leading one, also in bipartite and periodic graphs, where
 * others are as large in size.
 *
 * If H turns out symmetric, a new vector is orthogonal to all but the last two without any work, except right after a
 * restart. This is then the thick-restart Lanczos method (Wu and Simon, 2000), which reads far less memory.
 *
 * When the Ritz vector seems good enough, a plain step from it measures the true residual. The error is estimated as
 * that times the sensitivity of H. It cannot be proved, since no step shows that there is no closer eigenvalue. */
#include "against.h"
#include "schur.h"
#include "workspace.h"

#include <barge/detail/numbers.h>

#include <float.h>
#include <string.h>

enum {
    /* A step's products with so many vectors take one pass. More vectors save steps, but cost more than those. */
    USUAL_BASIS = BARGE_SUMS,
    /* Long cycles need more. A graph of up to so many vertices can afford them, and gets them once it proves slow. */
    LARGE_BASIS = MOST_VECTORS - 2,
    MOST_VERTICES_FOR_LARGE_BASIS = 1 << 19,
    ITERATIONS_BEFORE_LARGE_BASIS = 300,
    /* Beyond so many iterations, a small residual says little on a graph that is far from symmetric. */
    ITERATIONS_BEFORE_RESCUE = 100,
    /* By then, going back over the forward tiles has lost about as much time as reversing the graph takes. */
    ITERATIONS_BEFORE_REVERSAL = 30,
    /* With fewer for each thread, the edges do not come in enough parts to keep all busy. */
    LEAST_ARCS_PER_THREAD = 1 << 19,
    /* So many checks in a row that do not halve the error show that only rounding is left. */
    MOST_IDLE_CHECKS = 3
};

/* The relative residual that rounding leaves. */
static const double least_residual = DBL_EPSILON;
/* A new vector is orthogonalised again if its cosine with an old one is above this. */
static const double largest_cosine = 1e-10;
/* The estimate is this many times what H suggests, since H sees only part of the spectrum. */
static const double safety = 2;

typedef struct arnoldi {
    workspace *space;
    barge_leading_options options;
    size_t room;                  /* for the basis */
    bool is_exact;                /* sweeps take twice as long, and gather no rounding */
    bool is_symmetric;            /* as far as H shows */
    size_t kept;                  /* vectors, by the last restart */
    size_t first_near;            /* the newest vector is orthogonal to those before this one anyway */
    bool was_invariant;           /* the last basis ended because a step led nowhere new */
    double unit;                  /* multiplies the weights, so that their scale cannot overflow a product */
    size_t size;                  /* of H; there is one more vector, and one more row */
    double lengths[MOST_VECTORS]; /* vectors are stored as they come, and divided by these where they are used */
    small_matrix h;
    schur_form schur;
    double earlier_amplification; /* a new basis knows nothing of the gap, so it goes by that of the last */
    double eigenvalue;            /* in units */
} arnoldi;

static double *halfway_vector(const arnoldi *run) { return vector_at(run->space, run->room + 1); }

static barge_status compare(const workspace *space, double *out, double factor, barge_totals *totals) {
    vector_work work = work_on(space, 1, out);
    work.factor = factor;
    return barge_visit_with(space->visitor, &space->passes->compare, &work, totals);
}

/* For a pass on the vector of this index, and those before it that it may not be orthogonal to. */
static vector_work work_on_near(const arnoldi *run, size_t index) {
    vector_work work = work_on(run->space, index - run->first_near, vector_at(run->space, index));
    work.vectors = vector_at(run->space, run->first_near);
    return work;
}

/* Sweeps `values` into the `out` of `work`. */
static barge_status sweep(const arnoldi *run, bool backward, double *values, vector_work work, barge_totals *totals) {
    workspace *space = run->space;
    if (!run->is_exact) return barge_sweep_with(space->sweepers[backward], values, &space->passes->keep, &work, totals);
    barge_totals sizes;
    BARGE_TRY(compare(space, values, 0, &sizes));
    /* Weights are below 2 units. */
    const double largest_sum = space->longest_sum * 2 / run->unit * sqrt(sizes.sum[SIZE_SQUARED]);
    work.split.pivot = pivot_above(largest_sum);
    work.adds = true;
    BARGE_TRY(barge_workspace_sweep_coarse(space, backward, values, work.split.pivot, work.out));
    return barge_sweep_with(space->splitters[backward], values, &space->passes->keep, &work, totals);
}

static bool can_spare_reversal(const arnoldi *run) {
    const workspace *space = run->space;
    const bool is_local = barge_ranks(space->context) == 1 && !space->report->on_gpu;
    const barge_graph_summary graph = barge_graph_summarize(space->graph);
    const uint64_t more_threads = (uint64_t)barge_threads(space->context) - 1;
    return is_local && !run->is_exact && !graph.undirected && graph.arcs >= more_threads * LEAST_ARCS_PER_THREAD &&
           space->report->iterations < ITERATIONS_BEFORE_REVERSAL;
}

/* Makes vector `from + 1` a step from vector `from`, times `factor`. The sums are its products with the near ones. */
static barge_status step(const arnoldi *run, size_t from, double factor, barge_totals *totals) {
    workspace *space = run->space;
    double *values = vector_at(space, from);
    vector_work work = work_on_near(run, from + 1);
    work.factor = factor * run->unit;
    if (!run->options.there_and_back) return sweep(run, false, values, work, totals);
    vector_work there = work_on(space, 0, halfway_vector(run));
    there.factor = work.factor;
    BARGE_TRY(sweep(run, false, values, there, NULL));
    work.factor = run->unit;
    if (!can_spare_reversal(run)) {
        if (!space->sweepers[true]) BARGE_TRY(barge_workspace_add_sweeper(space, true));
        return sweep(run, true, there.out, work, totals);
    }
    vector_work nothing = work_on(space, 0, work.out);
    BARGE_TRY(barge_visit_with(space->visitor, &space->passes->blend, &nothing, NULL));
    barge_sweep_against(space->graph, there.out, run->unit, work.out);
    return barge_visit_with(space->visitor, &space->passes->multiply, &work, totals);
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
static barge_status orthogonalize(arnoldi *run, const double *products, bool *is_orthogonal) {
    const workspace *space = run->space;
    const size_t size = run->size;
    double coefficients[MOST_VECTORS];
    for (size_t i = run->first_near; i < size; i++) {
        run->h[i][size - 1] += products[i] / run->lengths[i];
        coefficients[i] = products[i] / run->lengths[i] / run->lengths[i];
    }
    vector_work work = work_on_near(run, size);
    memcpy(work.coefficients, coefficients + run->first_near, work.count * sizeof *coefficients);
    barge_totals totals;
    BARGE_TRY(barge_visit_with(space->visitor, &space->passes->subtract, &work, &totals));
    run->lengths[size] = sqrt(totals.sum[SQUARED_REMAINDER]);
    run->h[size][size - 1] = run->lengths[size];
    *is_orthogonal = work.count <= USUAL_BASIS;
    for (size_t i = 0; i < work.count && i < SQUARED_REMAINDER; i++) {
        const double both_lengths = run->lengths[run->first_near + i] * run->lengths[size];
        *is_orthogonal &= fabs(totals.sum[i]) <= largest_cosine * both_lengths;
    }
    return BARGE_OK;
}

/* Adds a step to the basis. Classical Gram-Schmidt needs one reduction for all products, and twice is enough. */
static barge_status extend(arnoldi *run) {
    const size_t last = run->size++;
    double *newest = vector_at(run->space, run->size);
    run->first_near = run->is_symmetric && last > run->kept ? last - 1 : 0;
    barge_totals totals;
    run->space->report->iterations++;
    BARGE_TRY(step(run, last, 1 / run->lengths[last], &totals));
    double products[MOST_VECTORS + BARGE_SUMS];
    memcpy(products + run->first_near, totals.sum, sizeof totals.sum);
    BARGE_TRY(multiply(run->space, newest, run->first_near + BARGE_SUMS, run->size, products));
    bool is_orthogonal = false;
    BARGE_TRY(orthogonalize(run, products, &is_orthogonal));
    if (is_orthogonal) return BARGE_OK;
    run->first_near = 0;
    BARGE_TRY(multiply(run->space, newest, 0, run->size, products));
    return orthogonalize(run, products, &is_orthogonal);
}

/* Many graphs that are given as directed have each edge both ways. */
static bool seems_symmetric(const arnoldi *run) {
    double asymmetry = 0;
    for (size_t row = 0; row < run->size; row++)
        for (size_t column = 0; column < row; column++)
            asymmetry = fmax(asymmetry, fabs(run->h[row][column] - run->h[column][row]));
    return asymmetry <= largest_cosine * cabs(run->schur.t[0][0]);
}

/* Shrinks a full basis to the Ritz vectors of the rightmost eigenvalues, and the newest vector. */
static barge_status restart(arnoldi *run) {
    const size_t size = run->size;
    if (run->kept == 0) run->is_symmetric = seems_symmetric(run);
    small_matrix basis;
    const size_t kept = barge_schur_real_basis(&run->schur, 2 * size / 5, basis);

    small_matrix shrunk = {{0}};
    double coefficients[MOST_VECTORS * MOST_VECTORS] = {0};
    for (size_t column = 0; column < kept; column++) {
        double image[MOST_VECTORS];
        for (size_t i = 0; i <= size; i++) image[i] = barge_span_dot(run->h[i], basis[column], size);
        for (size_t row = 0; row < kept; row++) shrunk[row][column] = barge_span_dot(basis[row], image, size);
        shrunk[kept][column] = image[size];
        for (size_t i = 0; i < size; i++) coefficients[column * (size + 1) + i] = basis[column][i] / run->lengths[i];
    }
    coefficients[kept * (size + 1) + size] = 1 / run->lengths[size];
    memcpy(run->h, shrunk, sizeof shrunk);
    for (size_t i = 0; i <= kept; i++) run->lengths[i] = 1;
    run->size = kept;
    run->kept = kept;

    vector_work work = work_on(run->space, size + 1, NULL);
    work.results = kept + 1;
    work.rows = barge_workspace_place(run->space, coefficients, work.results * work.count);
    return barge_visit_with(run->space->visitor, &run->space->passes->rotate, &work, NULL);
}

/* Solves the small problem, and returns the Ritz vector's relative residual. */
static double find_ritz_pair(arnoldi *run) {
    barge_schur_decompose(&run->schur, run->h, run->size);
    const double size_of_eigenvalue = cabs(run->schur.t[0][0]);
    const double amplification = size_of_eigenvalue * barge_schur_sensitivity(&run->schur);
    if (!run->options.eigenvalue_only) run->space->head.amplification = fmax(amplification, run->earlier_amplification);
    const size_t last = run->size - 1;
    const double residual = run->h[last + 1][last] * cabs(run->schur.q[last][0]);
    return residual > 0 ? residual / size_of_eigenvalue : 0;
}

static double error_of(const arnoldi *run, double residual) {
    return safety * fmax(residual, least_residual) * run->space->head.amplification;
}

/* Sets `out` to the Ritz vector. The leading eigenvector has one sign, so dropping signs only brings it closer. */
static barge_status form_ritz_vector(const arnoldi *run, double *out) {
    small_matrix basis;
    barge_schur_real_basis(&run->schur, 1, basis);
    vector_work work = work_on(run->space, run->size, out);
    for (size_t i = 0; i < run->size; i++) work.coefficients[i] = basis[0][i] / run->lengths[i];
    work.takes_sizes = true;
    return barge_visit_with(run->space->visitor, &run->space->passes->blend, &work, NULL);
}

/* For a checkpoint. The halfway vector is free between steps. */
static barge_status fetch_ritz_vector(void *user) {
    const arnoldi *run = user;
    BARGE_TRY(form_ritz_vector(run, halfway_vector(run)));
    barge_workspace_fetch(run->space, run->space->values, halfway_vector(run));
    return barge_agree(run->space->context, run->space->call);
}

/* In the norm in which the result is 1. */
static double norm_of(const arnoldi *run, const barge_totals *totals, int l1, int squared) {
    return run->options.there_and_back ? totals->sum[l1] : sqrt(totals->sum[squared]);
}

static bool wants_rescue(const workspace *space) {
    return can_be_rescued(space) && space->report->iterations >= ITERATIONS_BEFORE_RESCUE;
}

/* Whether the newest vector may be nothing but rounding. Following it would lead to any other eigenvectors of a tied
 * eigenvalue, of which the start has no part. */
static bool is_invariant(const arnoldi *run) {
    const size_t size = run->size;
    double largest_entry = 0;
    for (size_t i = 0; i < size; i++) largest_entry = fmax(largest_entry, fabs(run->h[i][size - 1]));
    const double roundings = (double)size + (run->is_exact ? 1 : run->space->longest_sum);
    return !(run->lengths[size] > roundings * least_residual * largest_entry);
}

/* Builds a basis from the first vector, until the Ritz vector's error seems to be below `goal`, or something else calls
 * for a stop. The Ritz vector then becomes the first. */
static barge_status improve(arnoldi *run, double goal) {
    workspace *space = run->space;
    barge_totals totals;
    BARGE_TRY(compare(space, vector_at(space, 0), 0, &totals));
    run->lengths[0] = sqrt(totals.sum[SIZE_SQUARED]);
    if (!(run->lengths[0] > 0 && run->lengths[0] < HUGE_VAL)) {
        barge_fail(space->context, BARGE_ERROR_ARGUMENT, "%s: the start must be finite, and not all zero", space->call);
        return barge_agree(space->context, space->call);
    }
    run->size = 0;
    run->kept = 0;
    run->is_symmetric = false;
    memset(run->h, 0, sizeof run->h);
    while (true) {
        BARGE_TRY(extend(run));
        const size_t size = run->size;
        const size_t capacity = space->report->iterations < ITERATIONS_BEFORE_LARGE_BASIS ? USUAL_BASIS : run->room;
        run->was_invariant = is_invariant(run);
        const bool must_stop = run->was_invariant || is_used_up(space) || wants_rescue(space);
        /* A large small problem costs more than a step. */
        if (size > USUAL_BASIS && size < capacity && !must_stop) continue;

        const double residual = find_ritz_pair(run);
        BARGE_TRY(barge_workspace_save(space));
        const bool seems_done = error_of(run, residual) <= goal || residual <= least_residual;
        if (must_stop || (seems_done && size > 1)) return form_ritz_vector(run, vector_at(space, 0));
        if (size == capacity) BARGE_TRY(restart(run));
    }
}

/* Makes the second vector a plain step from the first, and estimates its error. It does not count as an iteration. */
static barge_status check(arnoldi *run) {
    const workspace *space = run->space;
    barge_totals totals;
    BARGE_TRY(compare(space, vector_at(space, 0), 0, &totals));
    const double squared_length = totals.sum[SIZE_SQUARED];
    run->first_near = 0;
    BARGE_TRY(step(run, 0, 1, &totals));
    run->eigenvalue = totals.sum[0] / squared_length;
    BARGE_TRY(compare(space, vector_at(space, 1), run->eigenvalue, &totals));
    const double difference = norm_of(run, &totals, DIFFERENCE_L1, DIFFERENCE_SQUARED);
    const double size = norm_of(run, &totals, SIZE_L1, SIZE_SQUARED);
    space->report->error = isfinite(size) ? error_of(run, size > 0 ? difference / size : 0) : HUGE_VAL;
    return BARGE_OK;
}

/* Gives the caller `vector`, scaled to 1; or if that is all zero, the first vector. */
static barge_status deliver(const arnoldi *run, double *vector, double *values) {
    const workspace *space = run->space;
    barge_totals totals;
    BARGE_TRY(compare(space, vector, 0, &totals));
    if (totals.sum[SIZE_L1] == 0) {
        vector = vector_at(space, 0);
        BARGE_TRY(compare(space, vector, 0, &totals));
    }
    const double factor = 1 / norm_of(run, &totals, SIZE_L1, SIZE_SQUARED);
    vector_work work = work_on(space, 1, space->report->on_gpu ? vector : values);
    work.vectors = vector;
    work.coefficients[0] = factor;
    BARGE_TRY(barge_visit_with(space->visitor, &space->passes->blend, &work, NULL));
    if (space->report->on_gpu) barge_workspace_fetch(space, values, vector);
    return BARGE_OK;
}

static barge_status rescue(arnoldi *run) {
    workspace *space = run->space;
    BARGE_TRY(deliver(run, vector_at(space, 1), space->values));
    BARGE_TRY(space->rescue(space->values, space->user));
    barge_workspace_load(space, vector_at(space, 0), space->values);
    space->head = (saved_head){.amplification = 1, .was_rescued = true};
    return BARGE_OK;
}

static barge_status iterate(arnoldi *run) {
    workspace *space = run->space;
    const double tolerance = space->limits.tolerance;
    double goal = tolerance;
    double best_error = HUGE_VAL;
    size_t idle_checks = 0;
    while (true) {
        /* An unconverged basis can overstate this, so it must not put the tolerance out of reach. */
        run->earlier_amplification = fmax(1, fmin(space->head.amplification, tolerance / (16 * least_residual)));
        if (!is_used_up(space)) BARGE_TRY(improve(run, goal));
        BARGE_TRY(check(run));
        const double error = space->report->error;
        if (error <= tolerance || is_used_up(space)) return BARGE_OK;

        idle_checks = error < best_error / 2 ? 0 : idle_checks + 1;
        best_error = fmin(best_error, error);
        /* The residual is larger than H said: in the L1 norm, or for the signs that were dropped. */
        goal = fmin(goal, tolerance) * fmax(tolerance / error, 1e-3) / 2;
        const bool is_near_rounding = error_of(run, 0) > tolerance;
        const bool is_stuck = is_near_rounding || idle_checks > 0 || run->was_invariant;
        if (wants_rescue(space) || (is_stuck && can_be_rescued(space))) {
            BARGE_TRY(rescue(run));
            goal = tolerance;
            best_error = HUGE_VAL;
            idle_checks = 0;
        } else if (is_stuck) {
            run->is_exact = true;
        }
        if (idle_checks == MOST_IDLE_CHECKS) return BARGE_OK;
    }
}

barge_status barge_leading_vector(barge_graph *graph, const barge_leading_options *options, double *values,
                                  double *eigenvalue, barge_iteration_report *report) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    const barge_leading_options given = options ? *options : (barge_leading_options){0};
    barge_iteration_report unwanted;
    if (!report) report = &unwanted;
    *report = (barge_iteration_report){.on_gpu = barge_has_gpu(context)};
    if (eigenvalue) *eigenvalue = 0;
    SCOPED_WORKSPACE workspace space = {.graph = graph,
                                        .call = __func__,
                                        .limits = given.iteration,
                                        .values = values,
                                        .rescue = given.rescue,
                                        .user = given.user,
                                        .report = report};
    const uint64_t vertices = barge_graph_summarize(graph).vertices;
    const size_t room = vertices <= MOST_VERTICES_FOR_LARGE_BASIS ? LARGE_BASIS : USUAL_BASIS;
    BARGE_SCOPED arnoldi *run = barge_allocate(context, 1, sizeof *run);
    if (given.there_and_back && !given.halfway && barge_graph_slots(graph) > 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `halfway` is null", __func__);
    BARGE_TRY(barge_workspace_open(&space, room + 2));
    if (vertices == 0) return barge_workspace_conclude(&space);

    BARGE_TRY(barge_workspace_add_sweeper(&space, false));
    /* No out-degree is larger. */
    if (given.there_and_back) space.longest_sum = fmax(space.longest_sum, (double)barge_graph_summarize(graph).arcs);
    double heaviest = 1;
    BARGE_TRY(barge_workspace_check_weights(&space, &heaviest));
    const double unit = heaviest >= DBL_MIN ? ldexp(1, -ilogb(heaviest)) : 1;
    *run = (arnoldi){.space = &space, .options = given, .room = room, .unit = unit};
    const uint64_t question = barge_question(__func__, &given.there_and_back, sizeof given.there_and_back);
    BARGE_TRY(barge_workspace_resume(&space, question, fetch_ritz_vector, run));
    barge_workspace_load(&space, vector_at(&space, 0), values);

    BARGE_TRY(iterate(run));
    BARGE_TRY(deliver(run, vector_at(&space, 1), values));
    if (given.there_and_back) BARGE_TRY(deliver(run, halfway_vector(run), given.halfway));
    if (eigenvalue) *eigenvalue = run->eigenvalue / unit / (given.there_and_back ? unit : 1);
    return barge_workspace_conclude(&space);
}
