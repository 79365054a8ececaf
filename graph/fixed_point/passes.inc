/* Defines the table named PASSES for one processor. The file that includes this says how to make a pass for it, with
 * DEFINE_PASS(name, function), and how to list one, with PASS_OF(name). */
#include "passes.h"

typedef double value_message;
BARGE_FN value_message value_identity(void) { return 0; }
BARGE_FN value_message value_combine(value_message a, value_message b) { return a + b; }
#define BARGE_COMBINER value
#define BARGE_ALONG(value, weight, user) ((void)(user), (value) * (weight))
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

/* Coarse parts are multiples of the pivot's last place, so they add up without rounding, and the fine ones are too
 * small for theirs to matter (Rump, Ogita and Oishi, "Accurate Floating-Point Summation Part I", 2008). */
BARGE_FN double split_term(double term, const barge_split *split) {
    const double coarse = (term + split->pivot) - split->pivot;
    return split->coarse ? coarse : term - coarse;
}

typedef double piece_message;
#define piece_identity value_identity
#define piece_combine value_combine
#define BARGE_COMBINER piece
#define BARGE_ALONG(value, weight, user) split_term((value) * (weight), (const barge_split *)(user))
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

BARGE_FN double *span_of(const vector_work *work, size_t vector, barge_span span) {
    return work->vectors + vector * work->pitch + span.first_slot;
}

/* Taking two vectors at a time keeps more loads on their way. */
BARGE_FN void multiply_span(barge_span span, const vector_work *work) {
    const double *out = work->out + span.first_slot;
    size_t vector = 0;
    for (; vector + 2 <= work->count && vector + 2 <= BARGE_SUMS; vector += 2) {
        const double *first = span_of(work, vector, span), *second = span_of(work, vector + 1, span);
        double of_first[BARGE_LANES] = {0}, of_second[BARGE_LANES] = {0};
        BARGE_FOR_LANES(span.count, (of_first[lane] += first[i] * out[i], of_second[lane] += second[i] * out[i]));
        span.totals->sum[vector] = barge_sum_of_lanes(of_first);
        span.totals->sum[vector + 1] = barge_sum_of_lanes(of_second);
    }
    if (vector < work->count && vector < BARGE_SUMS)
        span.totals->sum[vector] = barge_span_dot(span_of(work, vector, span), out, span.count);
}

/* Adds up the terms and `factor` times any `arrived`, in one loop. The compiler makes one for each case. */
BARGE_FN void sum_terms(barge_span span, const vector_work *work, const double *arrived, bool has_first,
                        bool has_second) {
    const double factor = work->factor, a = work->coefficients[0], b = work->coefficients[1];
    const double *first = has_first ? work->terms[0] + span.first_slot : NULL;
    const double *second = has_second ? work->terms[1] + span.first_slot : NULL;
    double *out = work->out + span.first_slot;
    for (size_t i = 0; i < span.count; i++) {
        double sum = arrived ? factor * arrived[i] : 0;
        if (has_first) sum += a * first[i];
        if (has_second) sum += b * second[i];
        out[i] = sum;
    }
}

BARGE_FN void sum_any_terms(barge_span span, const vector_work *work, const double *arrived) {
    if (work->terms[0] && work->terms[1])
        sum_terms(span, work, arrived, true, true);
    else if (work->terms[0])
        sum_terms(span, work, arrived, true, false);
    else if (work->terms[1])
        sum_terms(span, work, arrived, false, true);
    else
        sum_terms(span, work, arrived, false, false);
}

BARGE_FN void keep_span(barge_span span, const vector_work *work) {
    const double *arrived = (const double *)span.combined;
    double whole_sums[BARGE_SPAN_ROOM];
    if (work->adds) {
        for (size_t i = 0; i < span.count; i++) whole_sums[i] = work->out[span.first_slot + i] + arrived[i];
        arrived = whole_sums;
    }
    if (arrived) sum_any_terms(span, work, arrived);
    multiply_span(span, work);
}

BARGE_FN void add_terms_span(barge_span span, const vector_work *work) { sum_any_terms(span, work, NULL); }

BARGE_FN void fill_span(barge_span span, const vector_work *work) {
    const double value = work->factor;
    double *out = work->out + span.first_slot;
    for (size_t i = 0; i < span.count; i++) out[i] = value;
}

/* Adds the blend of the vectors, times `sign`, to `count` slots from the span's `offset`. Taking several vectors at a
 * time saves loading and storing the sums. */
BARGE_FN void add_blend(double *__restrict sums, barge_span span, size_t offset, size_t count, const vector_work *work,
                        const double *coefficients, double sign) {
    const size_t pitch = work->pitch;
    size_t vector = 0;
    for (; vector + 4 <= work->count; vector += 4) {
        const double *values = span_of(work, vector, span) + offset;
        const double a = sign * coefficients[vector], b = sign * coefficients[vector + 1];
        const double c = sign * coefficients[vector + 2], d = sign * coefficients[vector + 3];
        for (size_t i = 0; i < count; i++)
            sums[i] +=
                (a * values[i] + b * values[pitch + i]) + (c * values[2 * pitch + i] + d * values[3 * pitch + i]);
    }
    for (; vector < work->count; vector++) {
        const double *values = span_of(work, vector, span) + offset;
        const double a = sign * coefficients[vector];
        for (size_t i = 0; i < count; i++) sums[i] += a * values[i];
    }
}

BARGE_FN void blend_into(double *__restrict blended, barge_span span, size_t offset, size_t count,
                         const vector_work *work, const double *coefficients) {
    for (size_t i = 0; i < count; i++) blended[i] = 0;
    add_blend(blended, span, offset, count, work, coefficients, 1);
}

BARGE_FN void subtract_span(barge_span span, const vector_work *work) {
    double *out = work->out + span.first_slot;
    add_blend(out, span, 0, span.count, work, work->coefficients, -1);
    multiply_span(span, work);
    span.totals->sum[SQUARED_REMAINDER] = barge_span_dot(out, out, span.count);
}

BARGE_FN void blend_span(barge_span span, const vector_work *work) {
    double *out = work->out + span.first_slot;
    double blended[BARGE_SPAN_ROOM];
    blend_into(blended, span, 0, span.count, work, work->coefficients);
    for (size_t i = 0; i < span.count; i++) out[i] = blended[i];
}

/* It works in place, so it holds all results for a few slots at a time. */
BARGE_FN void rotate_span(barge_span span, const vector_work *work) {
    enum { AT_ONCE = (BARGE_SPAN_ROOM + 3) / 4 };
    double blended[MOST_VECTORS][AT_ONCE];
    for (size_t offset = 0; offset < span.count; offset += AT_ONCE) {
        const size_t left = span.count - offset;
        const size_t count = left < (size_t)AT_ONCE ? left : (size_t)AT_ONCE;
        for (size_t result = 0; result < work->results; result++)
            blend_into(blended[result], span, offset, count, work, work->rows + result * work->count);
        for (size_t result = 0; result < work->results; result++) {
            double *out = span_of(work, result, span) + offset;
            for (size_t i = 0; i < count; i++) out[i] = blended[result][i];
        }
    }
}

BARGE_FN double sum_of_sizes(const double *numbers, size_t count) {
    double signs[BARGE_SPAN_ROOM];
    for (size_t i = 0; i < count; i++) signs[i] = copysign(1.0, numbers[i]);
    return barge_span_dot(numbers, signs, count);
}

BARGE_FN void blend_sizes_span(barge_span span, const vector_work *work) {
    double *out = work->out + span.first_slot;
    double blended[BARGE_SPAN_ROOM], part[BARGE_SPAN_ROOM];
    blend_into(blended, span, 0, span.count, work, work->coefficients);
    for (size_t i = 0; i < span.count; i++) out[i] = fabs(blended[i]);
    for (size_t i = 0; i < span.count; i++) part[i] = barge_larger(blended[i], 0);
    const double positive = barge_span_dot(part, part, span.count);
    for (size_t i = 0; i < span.count; i++) part[i] = barge_larger(-blended[i], 0);
    const double negative = barge_span_dot(part, part, span.count);
    span.totals->sum[POSITIVE_SQUARED] = positive;
    span.totals->sum[NEGATIVE_SQUARED] = negative;
    span.totals->sum[SIZE_SQUARED] = positive + negative;
    span.totals->sum[SIZE_L1] = sum_of_sizes(blended, span.count);
}

BARGE_FN void compare_span(barge_span span, const vector_work *work) {
    const double *out = work->out + span.first_slot;
    const double *first = span_of(work, 0, span);
    double differences[BARGE_SPAN_ROOM];
    for (size_t i = 0; i < span.count; i++) differences[i] = out[i] - work->factor * first[i];
    span.totals->sum[DIFFERENCE_L1] = sum_of_sizes(differences, span.count);
    span.totals->sum[DIFFERENCE_SQUARED] = barge_span_dot(differences, differences, span.count);
    span.totals->sum[SIZE_L1] = sum_of_sizes(out, span.count);
    span.totals->sum[SIZE_SQUARED] = barge_span_dot(out, out, span.count);
}

BARGE_FN void multiply_changes_span(barge_span span, const vector_work *work) {
    double changes[MIXED_CHANGES][BARGE_SPAN_ROOM];
    for (size_t row = 0; row < MIXED_CHANGES && row < work->count; row++) {
        const double *before = span_of(work, row, span);
        const double *after = span_of(work, row + 1, span);
        for (size_t i = 0; i < span.count; i++) changes[row][i] = after[i] - before[i];
        for (size_t column = 0; column <= row; column++)
            span.totals->sum[row * (row + 1) / 2 + column] = barge_span_dot(changes[row], changes[column], span.count);
    }
}

/* In the order of vector_passes; C++17 cannot name the fields that it sets. */
#define FOR_PASSES(each)                                                                                               \
    each(keep) each(add_terms) each(fill) each(multiply) each(subtract) each(blend) each(blend_sizes) each(rotate)     \
        each(compare) each(multiply_changes)

#define DEFINE_TYPED(name)                                                                                             \
    BARGE_FN void name##_of_any(barge_span span, void *user) { name##_span(span, (const vector_work *)user); }         \
    DEFINE_PASS(name##_pass, name##_of_any)
#define LIST_PASS(name) PASS_OF(name##_pass),

FOR_PASSES(DEFINE_TYPED)

const vector_passes PASSES = {&value_combiner, &piece_combiner, FOR_PASSES(LIST_PASS)};
