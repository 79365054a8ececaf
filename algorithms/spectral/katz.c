/* Katz centrality (Katz, "A New Status Index Derived from Sociometric Analysis", 1953): the walks that end at a vertex,
 * each worth alpha to the power of its length. This one source is compiled as C, or as CUDA. */
#include "alpha.h"

#include <barge/exchange.h>

#include <float.h>
#include <math.h>
#include <string.h>

typedef double katz_data; /* beta */

BARGE_FN double katz_update(double received, const katz_data *beta, const void *alpha) {
    return *(const double *)alpha * received + (beta ? *beta : 1);
}

#define BARGE_FIXED_POINT katz
#include <barge/fixed_point.inc>

typedef struct katz_problem {
    barge_graph *graph;
    barge_centrality_report *report;
} katz_problem;

/* The eigenvalue costs more than most solves, so it is found only if the steps do not prove that they converge. */
static barge_status refuse_if_divergent(double *scores BARGE_UNUSED, void *user) {
    const katz_problem *problem = (const katz_problem *)user;
    return barge_check_alpha(problem->graph, problem->report);
}

barge_status barge_katz(barge_graph *graph, const barge_katz_options *options, double *scores,
                        barge_centrality_report *report) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    barge_centrality_report unwanted;
    if (!report) report = &unwanted;
    memset(report, 0, sizeof *report); /* C++17 cannot name the fields in an initialiser */
    const double *beta = options ? options->beta : NULL;
    report->alpha = options ? options->alpha : 0;

    if (!(report->alpha >= 0 && report->alpha <= DBL_MAX))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "alpha must be finite and above 0");
    const uint32_t slots = scores && beta ? barge_graph_slots(graph) : 0;
    bool is_valid = true;
    for (uint32_t slot = 0; slot < slots; slot++) {
        scores[slot] = beta[slot];
        is_valid &= scores[slot] >= 0 && scores[slot] <= DBL_MAX;
    }
    if (!is_valid) barge_fail(context, BARGE_ERROR_ARGUMENT, "beta must be finite, and not negative");
    BARGE_TRY(barge_agree(context, __func__));
    if (report->alpha == 0) BARGE_TRY(barge_safe_alpha(graph, &report->alpha));

    katz_problem problem = {graph, report};
    barge_fixed_point_options fixed_point;
    memset(&fixed_point, 0, sizeof fixed_point);
    if (options) fixed_point.iteration = options->iteration;
    fixed_point.parameters = &report->alpha;
    fixed_point.parameter_bytes = sizeof report->alpha;
    fixed_point.is_linear = true;
    if (options && options->alpha > 0) fixed_point.rescue = refuse_if_divergent;
    fixed_point.user = &problem;
    fixed_point.from_ones = !beta;
    fixed_point.length = &report->length;
    BARGE_TRY(katz_run(graph, &fixed_point, beta, scores, &report->iteration));
    /* Mixing may leave a score that should be 0 just below it. */
    for (uint32_t slot = 0; slot < slots; slot++) scores[slot] = fmax(scores[slot], 0);
    return BARGE_OK;
}
