/* The leading eigenvector, by Arnoldi's method with restarts.
 *
 * The rightmost eigenvalue of a Krylov basis's small matrix H, and its eigenvector, give the best guess in that basis:
 * the Ritz pair. Anderson mixing blends the same steps, but it settles on whichever eigenvector is nearest. Choosing by
 * the real part finds the leading one, also in bipartite and periodic graphs, where others are as large in size.
 *
 * A slow run has three ways out. A symmetric step makes way for a polynomial of it (operator.c). If the eigenvector
 * then proves to lie in a small part of the graph, that part is solved alone (zoom.c). And a graph that is long and
 * thin is solved directly (elimination.c).
 *
 * The error is estimated as the Ritz vector's residual times the sensitivity of H. It cannot be proved, since no step
 * shows that there is no closer eigenvalue. H gives the residual too, unless rounding may matter or the vector has both
 * signs. Then a plain step measures it. */
#include "basis.h"
#include "elimination.h"
#include "zoom.h"

enum {
    /* Long cycles need more. A graph of up to so many vertices can afford them, and gets them once it proves slow. */
    LARGE_BASIS = MOST_VECTORS - 2,
    MOST_VERTICES_FOR_LARGE_BASIS = 1 << 19,
    ITERATIONS_BEFORE_LARGE_BASIS = 300,
    /* Beyond so many iterations, a small residual says little on a graph that is far from symmetric. */
    ITERATIONS_BEFORE_RESCUE = 100,
    /* An attempt at elimination costs about half of so many iterations, or of so many steps of a polynomial. */
    ITERATIONS_BEFORE_ELIMINATION = 500,
    POLYNOMIAL_STEPS_BEFORE_ELIMINATION = 3000,
    ITERATIONS_BEFORE_TINY_ELIMINATION = 25,
    TINY_GRAPH = 1 << 11, /* vertices and arcs */
    /* After an attempt that gives up, the iterations must grow so many times. */
    ELIMINATION_PAUSE = 4,
    /* A polynomial starts with the first degree, and then multiplies it by the second, if the basis seems to need more
     * than so many further vectors. The new basis loses what the old had learnt. */
    FIRST_DEGREE = 5,
    DEGREE_GROWTH = 3,
    MOST_DEGREE = 405,
    VECTORS_WORTH_A_POLYNOMIAL = 25,
    /* Sweeping so many edges a vertex costs as much as keeping the basis. With more, a polynomial saves less. */
    EDGES_LIKE_A_BASIS = 5,
    /* With fewer, a copy of a part costs more than it saves. */
    LEAST_VERTICES_FOR_ZOOM = 1 << 14,
    /* So many checks in a row that do not halve the error show that only rounding is left. */
    MOST_IDLE_CHECKS = 3
};

/* The estimate is this many times what H suggests, since H sees only part of the spectrum. */
static const double safety = 2;

/* At this error the Ritz vector shows where the eigenvector lies. */
static const double error_before_zoom = 0.2;
/* The copy includes values, and reaches errors, so many times smaller than it would have to. */
static const double zoom_margin = 4;
/* Of n roundings in a sum, as a part of n times the precision. Only equal terms come near it. */
static const double likely_rounding = 0.125;

typedef struct arnoldi {
    workspace *space;
    barge_leading_options options;
    step_operator op;
    krylov_basis basis;
    size_t room;        /* for the basis */
    bool was_invariant; /* the last basis ended because a step led nowhere new */
    double heaviest;    /* of the weights */
    bool has_tried_zoom;
    uint64_t next_elimination; /* is not tried before so many iterations */

    /* Residuals and amplifications are all for the step itself, also under a polynomial. */
    double earlier_amplification; /* a new basis knows nothing of the gap, so it goes by that of the last */
    double spread;                /* a residual in the result's norm, over that in the Euclidean one */
    double *guess;                /* the vector that holds the best one so far */
    barge_totals guess_sizes;
    double eigenvalue; /* in units */
} arnoldi;

/* How a basis ends. */
typedef enum outcome { UNDECIDED, CONVERGED, NEEDS_CHECK, NEEDS_POLYNOMIAL, SOLVED_ELSEWHERE } outcome;

/* Solves the small problem, and returns the Ritz vector's relative residual. */
static double find_ritz_pair(arnoldi *run) {
    barge_schur_decompose(&run->basis.schur, run->basis.h, run->basis.size);
    const double complex own = run->basis.schur.t[0][0];
    const double stretch = barge_operator_stretch(&run->op, creal(own));
    run->eigenvalue = barge_operator_step_eigenvalue(&run->op, creal(own));
    const double amplification = stretch * cabs(own) * barge_schur_sensitivity(&run->basis.schur);
    if (!run->options.eigenvalue_only) run->space->head.amplification = fmax(amplification, run->earlier_amplification);
    const size_t last = run->basis.size - 1;
    const double residual = run->basis.h[last + 1][last] * cabs(run->basis.schur.q[last][0]);
    return residual > 0 ? residual / cabs(own) / stretch : 0;
}

static double error_of(const arnoldi *run, double residual) {
    return safety * fmax(residual, least_residual) * run->space->head.amplification;
}

/* For a checkpoint. */
static barge_status fetch_ritz_vector(void *user) {
    const arnoldi *run = user;
    BARGE_TRY(barge_basis_form_ritz_vector(&run->basis, false, run->op.halfway, NULL));
    barge_workspace_fetch(run->space, run->space->values, run->op.halfway);
    return barge_agree(run->space->context, run->space->call);
}

/* In the norm in which the result is 1. */
static double norm_of(const arnoldi *run, const barge_totals *totals, int l1, int squared) {
    return run->options.there_and_back ? totals->sum[l1] : sqrt(totals->sum[squared]);
}

static double norm_over_length(const arnoldi *run, const barge_totals *sizes) {
    return norm_of(run, sizes, SIZE_L1, SIZE_SQUARED) / sqrt(sizes->sum[SIZE_SQUARED]);
}

/* The caller's rescue is for graphs that are far from symmetric. A run that is nearly there gets half as long again. */
static bool wants_rescue(const arnoldi *run, double error) {
    const bool is_nearly_there = error < sqrt(run->space->limits.tolerance);
    const uint64_t due = is_nearly_there ? 3 * ITERATIONS_BEFORE_RESCUE / 2 : ITERATIONS_BEFORE_RESCUE;
    return can_be_rescued(run->space) && !run->basis.is_symmetric && run->space->report->iterations >= due;
}

/* What a further step leaves of the Ritz vector's error. A small H says too little of the other eigenvalues. */
static double left_by_step(const arnoldi *run) {
    enum { LEAST_SIZE = 4 };
    if (run->basis.size < LEAST_SIZE) return 1;
    const double others =
        fmax(barge_schur_rest_norm(&run->basis.schur), run->basis.h[run->basis.size][run->basis.size - 1]);
    return fmin(1, safety * others / cabs(run->basis.schur.t[0][0]));
}

/* Ends the iteration on the word of H, if the error of a step from the Ritz vector is within the tolerance. */
static barge_status judge_by_recurrence(arnoldi *run, double residual, outcome *ending) {
    const workspace *space = run->space;
    const double tolerance = space->limits.tolerance;
    const double euclidean_error = error_of(run, residual * left_by_step(run));
    if (!(euclidean_error * run->spread <= tolerance)) return BARGE_OK;
    /* An L1 error may call for more steps, so the basis is left whole. */
    run->guess = run->options.there_and_back ? run->op.halfway : vector_at(space, 0);
    BARGE_TRY(barge_basis_form_ritz_vector(&run->basis, true, run->guess, &run->guess_sizes));
    if (run->options.there_and_back) {
        barge_totals sizes;
        BARGE_TRY(barge_workspace_compare(space, vector_at(space, run->basis.size), 0, &sizes));
        run->spread = norm_over_length(run, &sizes) / norm_over_length(run, &run->guess_sizes);
        if (!(euclidean_error * run->spread <= tolerance)) return BARGE_OK;
    }
    const double *sum = run->guess_sizes.sum;
    const double other_sign = sqrt(fmin(sum[POSITIVE_SQUARED], sum[NEGATIVE_SQUARED]) / sum[SIZE_SQUARED]);
    /* Far from symmetry, a little of the other sign may be all that gives a false Ritz pair away. */
    const double of_signs = run->basis.is_symmetric ? other_sign : error_of(run, other_sign);
    const double of_rounding = likely_rounding * space->longest_sum * least_residual * space->head.amplification;
    *ending = NEEDS_CHECK;
    if (!(of_signs <= tolerance && of_rounding <= tolerance)) return BARGE_OK;
    space->report->error = fmax(euclidean_error * run->spread, fmax(of_signs, of_rounding));
    *ending = CONVERGED;
    return BARGE_OK;
}

/* What turns the graph's eigenvalues into those of the step. */
static double eigenvalue_unit(const arnoldi *run) { return run->op.unit * (run->op.there_and_back ? run->op.unit : 1); }

static uint64_t iterations_left(const workspace *space) {
    return is_used_up(space) ? 0 : space->limits.max_iterations - space->report->iterations;
}

static size_t next_degree(const arnoldi *run) {
    return run->op.degree == 1 ? FIRST_DEGREE : run->op.degree * DEGREE_GROWTH;
}

/* The error falls about as fast from now on as it has from 1. Each basis under a polynomial gets a fair trial. */
static bool wants_polynomial(const arnoldi *run, double error, double goal) {
    if (!run->basis.is_symmetric || run->op.is_exact || next_degree(run) > MOST_DEGREE) return false;
    if (iterations_left(run->space) < USUAL_BASIS * next_degree(run)) return false;
    if (run->op.degree > 1 && run->basis.made < VECTORS_WORTH_A_POLYNOMIAL) return false;
    const barge_graph_summary graph = barge_graph_summarize(run->space->graph);
    const double edges_per_step = (run->op.there_and_back ? 2 : 1) * (double)graph.arcs / (double)graph.vertices;
    const double worth = VECTORS_WORTH_A_POLYNOMIAL * fmax(1, edges_per_step / EDGES_LIKE_A_BASIS);
    return !(error < 1) || (double)run->basis.made * log(goal / error) / log(error) > worth;
}

/* A tiny graph that is slow and not symmetric is often too sensitive for any residual to tell its error. */
static uint64_t first_elimination(const arnoldi *run) {
    const barge_graph_summary graph = barge_graph_summarize(run->space->graph);
    if (run->op.degree > 1) return POLYNOMIAL_STEPS_BEFORE_ELIMINATION;
    const bool is_tiny = graph.vertices + graph.arcs <= TINY_GRAPH;
    return is_tiny && !run->basis.is_symmetric ? ITERATIONS_BEFORE_TINY_ELIMINATION : ITERATIONS_BEFORE_ELIMINATION;
}

static barge_status try_elimination(arnoldi *run, outcome *ending) {
    workspace *space = run->space;
    const uint64_t iterations = space->report->iterations;
    if (run->options.there_and_back || iterations < first_elimination(run) || iterations < run->next_elimination)
        return BARGE_OK;
    run->next_elimination = ELIMINATION_PAUSE * iterations;
    double error = HUGE_VAL;
    const double bound = run->heaviest * space->longest_sum;
    BARGE_TRY(barge_leading_vector_by_elimination(space->graph, bound, iterations, space->values, &error));
    if (!isfinite(error)) return BARGE_OK;
    run->next_elimination = UINT64_MAX;
    run->guess = vector_at(space, 0);
    barge_workspace_load(space, run->guess, space->values);
    /* Its residual will be rounding, and does not tell its error. */
    if (!run->options.eigenvalue_only) space->head.amplification = fmax(1, error / least_residual);
    *ending = SOLVED_ELSEWHERE;
    return BARGE_OK;
}

/* The Ritz vector is a polynomial of the step applied to ones, and that polynomial only grows beyond the Ritz value. So
 * an eigenvector with a larger eigenvalue would show in it, somewhere by 1 over its L1 norm at least. That holds only
 * for a symmetric step. */
static barge_status try_zoom(arnoldi *run, double error, outcome *ending) {
    workspace *space = run->space;
    const bool suits = run->basis.is_symmetric && run->op.degree > 1 && run->options.from_ones &&
                       !space->head.was_rescued &&
                       barge_graph_summarize(space->graph).vertices >= LEAST_VERTICES_FOR_ZOOM;
    if (run->has_tried_zoom || !suits || !(error < error_before_zoom)) return BARGE_OK;
    run->has_tried_zoom = true;
    barge_totals sizes;
    BARGE_TRY(barge_basis_form_ritz_vector(&run->basis, false, run->op.spare, &sizes));
    barge_workspace_fetch(space, space->values, run->op.spare);
    const double least_value = sizes.sum[SIZE_SQUARED] / sizes.sum[SIZE_L1] / zoom_margin;
    const barge_leading_options closer = {
        .iteration = {.tolerance = fmax(space->limits.tolerance / zoom_margin, BARGE_LEAST_TOLERANCE),
                      .max_iterations = iterations_left(space)},
        .there_and_back = run->options.there_and_back,
        .eigenvalue_only = run->options.eigenvalue_only,
        .from_ones = true};
    double eigenvalue = 0;
    BARGE_TRY(barge_zoom_in(space->graph, closer, least_value, space->values, &eigenvalue));
    /* The Ritz value is a lower bound, so a smaller one shows that the copy has left out too much. */
    if (!(eigenvalue * eigenvalue_unit(run) >= run->eigenvalue)) return BARGE_OK;
    run->guess = vector_at(space, 0);
    barge_workspace_load(space, run->guess, space->values);
    *ending = SOLVED_ELSEWHERE;
    return BARGE_OK;
}

static barge_status start_basis(arnoldi *run) {
    const workspace *space = run->space;
    BARGE_TRY(barge_basis_start(&run->basis));
    if (iterations_left(space) < run->op.degree) run->op.degree = 1;
    /* An unconverged basis can overstate this, so it must not put the tolerance out of reach. */
    const double most = space->limits.tolerance / (16 * least_residual);
    run->earlier_amplification = fmax(1, fmin(space->head.amplification, most));
    return BARGE_OK;
}

/* Builds a basis from the first vector, until the Ritz vector's error seems to be below `goal`, or something else calls
 * for a stop. It leaves a new guess. */
static barge_status improve(arnoldi *run, double goal, outcome *ending) {
    workspace *space = run->space;
    const bool trusts_recurrence = goal == space->limits.tolerance; /* no check has belied it yet */
    BARGE_TRY(start_basis(run));
    *ending = UNDECIDED;
    double error = HUGE_VAL;
    while (true) {
        BARGE_TRY(barge_basis_extend(&run->basis));
        const size_t size = run->basis.size;
        const size_t capacity = space->report->iterations < ITERATIONS_BEFORE_LARGE_BASIS ? USUAL_BASIS : run->room;
        run->was_invariant = barge_basis_is_invariant(&run->basis);
        const bool must_stop =
            run->was_invariant || iterations_left(space) < run->op.degree || wants_rescue(run, error);
        /* A large small problem costs more than a step. */
        if (size > USUAL_BASIS && size < capacity && !must_stop && run->op.degree == 1) continue;

        const double residual = find_ritz_pair(run);
        BARGE_TRY(barge_workspace_save(space));
        if (trusts_recurrence && size > 1 && !run->was_invariant) BARGE_TRY(judge_by_recurrence(run, residual, ending));
        error = error_of(run, residual) * run->spread;
        if (*ending == UNDECIDED && !must_stop) BARGE_TRY(try_zoom(run, error, ending));
        if (*ending == UNDECIDED && !must_stop) BARGE_TRY(try_elimination(run, ending));
        if (*ending != UNDECIDED) return BARGE_OK;

        if (size == USUAL_BASIS && run->basis.kept == 0)
            run->basis.is_symmetric |= barge_basis_seems_symmetric(&run->basis);
        if (must_stop || (size > 1 && (error <= goal || residual <= least_residual)))
            *ending = NEEDS_CHECK;
        else if (size == capacity && wants_polynomial(run, error, goal))
            *ending = NEEDS_POLYNOMIAL;
        else if (size == capacity)
            BARGE_TRY(barge_basis_restart(&run->basis));
        if (*ending == UNDECIDED) continue;
        run->guess = vector_at(space, 0);
        return barge_basis_form_ritz_vector(&run->basis, false, run->guess, NULL);
    }
}

/* Makes the guess the first vector, without its signs, and a plain step from it the new guess, whose error it
 * estimates. That does not count as an iteration. */
static barge_status check(arnoldi *run) {
    const workspace *space = run->space;
    double *first = vector_at(space, 0);
    vector_work work = work_on(space, 1, first);
    work.vectors = run->guess;
    work.coefficients[0] = 1;
    barge_totals before, after;
    BARGE_TRY(barge_visit_with(space->visitor, &space->passes->blend_sizes, &work, &before));
    run->guess = vector_at(space, 1);
    BARGE_TRY(barge_operator_apply(&run->op, first, 1, work_on(space, 1, run->guess), &after));
    const double own = after.sum[0] / before.sum[SIZE_SQUARED];
    run->eigenvalue = barge_operator_step_eigenvalue(&run->op, own);
    BARGE_TRY(barge_workspace_compare(space, run->guess, own, &after));
    const double difference = norm_of(run, &after, DIFFERENCE_L1, DIFFERENCE_SQUARED);
    const double size = norm_of(run, &after, SIZE_L1, SIZE_SQUARED);
    const double residual = size > 0 ? difference / size / barge_operator_stretch(&run->op, own) : 0;
    space->report->error = isfinite(size) ? error_of(run, residual) : HUGE_VAL;
    /* A polynomial's result may have both signs. */
    if (size == 0 || run->op.degree > 1) run->guess = first;
    run->guess_sizes = run->guess == first ? before : after;
    return BARGE_OK;
}

/* Gives the caller `vector`, which has these sizes, scaled to 1. On a GPU it goes through the spare vector. */
static barge_status deliver(const arnoldi *run, const double *vector, const barge_totals *sizes, double *values) {
    const workspace *space = run->space;
    double *scaled = space->report->on_gpu ? run->op.spare : values;
    BARGE_TRY(barge_workspace_scale(space, scaled, vector, 1 / norm_of(run, sizes, SIZE_L1, SIZE_SQUARED)));
    if (space->report->on_gpu) barge_workspace_fetch(space, values, scaled);
    return BARGE_OK;
}

/* Without edges nothing gets halfway, and the guess stands in. */
static barge_status deliver_halfway(const arnoldi *run) {
    const workspace *space = run->space;
    double *halfway = vector_at(space, run->guess == vector_at(space, 0));
    barge_totals sizes;
    BARGE_TRY(barge_operator_go_there(&run->op, run->guess, 1, halfway));
    BARGE_TRY(barge_workspace_compare(space, halfway, 0, &sizes));
    if (sizes.sum[SIZE_L1] == 0) return deliver(run, run->guess, &run->guess_sizes, run->options.halfway);
    return deliver(run, halfway, &sizes, run->options.halfway);
}

static barge_status rescue(arnoldi *run) {
    workspace *space = run->space;
    BARGE_TRY(deliver(run, run->guess, &run->guess_sizes, space->values));
    BARGE_TRY(space->rescue(space->values, space->user));
    barge_workspace_load(space, vector_at(space, 0), space->values);
    space->head = (saved_head){.amplification = 1, .was_rescued = true};
    return BARGE_OK;
}

static barge_status iterate(arnoldi *run) {
    workspace *space = run->space;
    const double tolerance = space->limits.tolerance;
    const bool is_surely_symmetric = run->basis.is_symmetric;
    double goal = tolerance;
    double best_error = HUGE_VAL;
    size_t idle_checks = 0;
    while (true) {
        outcome ending = NEEDS_CHECK;
        run->guess = vector_at(space, 0);
        if (!is_used_up(space)) BARGE_TRY(improve(run, goal, &ending));
        if (ending == CONVERGED) return BARGE_OK;
        if (ending == NEEDS_POLYNOMIAL) {
            const double second = barge_operator_step_eigenvalue(&run->op, creal(run->basis.schur.t[1][1]));
            barge_operator_set_degree(&run->op, next_degree(run), run->eigenvalue, second);
            continue;
        }
        if (ending == SOLVED_ELSEWHERE) run->op.degree = 1;
        const bool is_cut_short = iterations_left(space) < run->op.degree;
        BARGE_TRY(check(run));
        const double error = space->report->error;
        if (error <= tolerance || is_used_up(space)) return BARGE_OK;
        if (is_cut_short || ending == SOLVED_ELSEWHERE) continue;

        idle_checks = error < best_error / 2 ? 0 : idle_checks + 1;
        best_error = fmin(best_error, error);
        /* The residual is larger than H said: for rounding, or for the signs that were dropped. */
        goal = fmin(goal, tolerance) * fmax(tolerance / error, 1e-3) / 2;
        run->basis.is_symmetric = is_surely_symmetric;
        if (!is_surely_symmetric) run->op.degree = 1;
        const bool is_near_rounding = error_of(run, 0) > tolerance;
        const bool is_stuck = is_near_rounding || idle_checks > 0 || run->was_invariant;
        if (wants_rescue(run, error) || (is_stuck && can_be_rescued(space))) {
            BARGE_TRY(rescue(run));
            goal = tolerance;
            best_error = HUGE_VAL;
            idle_checks = 0;
        } else if (is_stuck) {
            run->op.is_exact = true;
            run->op.degree = 1;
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
    const barge_graph_summary summary = barge_graph_summarize(graph);
    const size_t room = summary.vertices <= MOST_VERTICES_FOR_LARGE_BASIS ? LARGE_BASIS : USUAL_BASIS;
    BARGE_SCOPED arnoldi *run = barge_allocate(context, 1, sizeof *run);
    if (given.there_and_back && !given.halfway && barge_graph_slots(graph) > 0)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `halfway` is null", __func__);
    BARGE_TRY(barge_workspace_open(&space, room + 3));
    if (summary.vertices == 0) return barge_workspace_conclude(&space);

    BARGE_TRY(barge_workspace_add_sweeper(&space, false));
    if (given.there_and_back) BARGE_TRY(barge_workspace_allow_for_out_degrees(&space));
    double heaviest = 1;
    BARGE_TRY(barge_workspace_check_weights(&space, &heaviest));
    const double unit = heaviest >= DBL_MIN ? ldexp(1, -ilogb(heaviest)) : 1;
    const step_operator step = {.space = &space,
                                .there_and_back = given.there_and_back,
                                .unit = unit,
                                .halfway = vector_at(&space, room + 1),
                                .spare = vector_at(&space, room + 2),
                                .degree = 1};
    *run = (arnoldi){
        .space = &space,
        .options = given,
        .op = step,
        .room = room,
        .heaviest = heaviest,
        .basis = {.space = &space, .op = &run->op, .is_symmetric = given.there_and_back || summary.undirected},
        .spread = 1};
    const uint64_t question = barge_question(__func__, &given.there_and_back, sizeof given.there_and_back);
    BARGE_TRY(barge_workspace_resume(&space, question, fetch_ritz_vector, run));
    BARGE_TRY(barge_workspace_start(&space, given.from_ones));

    BARGE_TRY(iterate(run));
    BARGE_TRY(deliver(run, run->guess, &run->guess_sizes, values));
    if (given.there_and_back) BARGE_TRY(deliver_halfway(run));
    if (eigenvalue) *eigenvalue = run->eigenvalue / unit / (given.there_and_back ? unit : 1);
    return barge_workspace_conclude(&space);
}
