/* Turns a caller's number for each vertex, in any scale, into a distribution. The error bound counts on its sum being 1
 * to within a few roundings. So powers of two first bring the largest number, and then the sum, just below 1, where the
 * sum can be taken exactly; and only then is there a division. */
#include "problem.h"

#include "span_math.h"
#include "sweep/sweep.h"

#include <barge/exchange.h>

#include <float.h>
#include <math.h>
#include <string.h>

/* A pass multiplies each given number by 2^exponent, and divides it by the total. */
typedef struct scaling {
    barge_context *context;
    const double *given;
    double *scaled; /* null if the pass only measures */
    int exponent;
    double total;
} scaling;

enum { COARSE_SUM, FINE_SUM };

BARGE_VECTORIZED static void scale_span(barge_span span, void *user) {
    const scaling *by = user;
    /* Two factors, since the power of two may itself be out of range. */
    const double first = ldexp(1, by->exponent / 2);
    const double second = ldexp(1, by->exponent - by->exponent / 2);
    const double total = by->total;
    const double *given = by->given + span.first_slot;
    double values[BARGE_SPAN_SLOTS], coarse[BARGE_SPAN_SLOTS], fine[BARGE_SPAN_SLOTS];
    /* These are integers so that the loop is vectorized. Doubles that are not negative have the order of their bits. */
    int64_t largest = 0;
    int64_t has_invalid = 0;
    for (size_t i = 0; i < span.count; i++) {
        has_invalid |= !(given[i] >= 0) | !(given[i] <= DBL_MAX);
        values[i] = given[i] * first * second / total;
        coarse[i] = coarse_part(values[i]);
        fine[i] = values[i] - coarse[i];
        int64_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        largest = bits > largest ? bits : largest;
    }
    if (has_invalid)
        barge_fail(by->context, BARGE_ERROR_ARGUMENT,
                   "teleport weights, dangling weights and starting scores must be finite and not negative");
    if (by->scaled) memcpy(by->scaled + span.first_slot, values, span.count * sizeof *values);
    memcpy(&span.totals->max[0], &largest, sizeof largest);
    span.totals->sum[COARSE_SUM] = sum_doubles(coarse, span.count);
    span.totals->sum[FINE_SUM] = sum_doubles(fine, span.count);
}

barge_status barge_pagerank_normalize(const pagerank_problem *problem, const double *given, double *scaled,
                                      bool *is_zero) {
    scaling by = {.context = problem->context, .given = given, .total = 1};
    barge_totals totals = {0};
    BARGE_TRY(barge_visit(problem->sweeper, scale_span, &by, &totals));
    *is_zero = !(totals.max[0] > 0);
    if (*is_zero) return BARGE_OK;

    by.exponent -= 1 + ilogb(totals.max[0]);
    BARGE_TRY(barge_visit(problem->sweeper, scale_span, &by, &totals));
    by.exponent -= 1 + ilogb(totals.sum[COARSE_SUM] + totals.sum[FINE_SUM]);
    BARGE_TRY(barge_visit(problem->sweeper, scale_span, &by, &totals));
    by.total = totals.sum[COARSE_SUM] + totals.sum[FINE_SUM];
    by.scaled = scaled;
    return barge_visit(problem->sweeper, scale_span, &by, NULL);
}

barge_status barge_pagerank_is_given(const pagerank_problem *problem, const double *vector, bool *is_given) {
    enum { HAVE, LACK, COUNTS };
    uint64_t ranks[COUNTS] = {[HAVE] = vector != NULL, [LACK] = !vector && problem->slots > 0};
    BARGE_TRY(barge_reduce(problem->context, ranks, COUNTS, BARGE_UINT64, BARGE_SUM));
    *is_given = ranks[HAVE] > 0;
    if (ranks[HAVE] == 0 || ranks[LACK] == 0) return BARGE_OK;
    barge_fail(problem->context, BARGE_ERROR_ARGUMENT,
               "barge_pagerank: only some ranks have `teleport`, `dangling` or `start`");
    return barge_agree(problem->context, "barge_pagerank");
}
