#include "correction.h"

#include "span_math.h"

#include <barge/memory.h>
#include <barge/numbers.h>

#include <math.h>

typedef float change_message;
static inline change_message change_identity(void) { return 0; }
static inline change_message change_combine(change_message a, change_message b) { return a + b; }
#define BARGE_COMBINER change
#define BARGE_ALONG(value, weight, user) ((void)(user), (value) * (float)(weight))
#include <barge/combiner.inc>

enum { RESIDUAL, PASSED_ON, TOTAL, DANGLING };

/* Stores a span of z, and adds up what the next step needs to know of it. It spoils `scores`. */
static inline __attribute__((always_inline)) void publish(const correction *run, barge_span span,
                                                          float *restrict scores) {
    float outgoing[BARGE_SPAN_SLOTS];
    load_outgoing_floats(run->state, span, outgoing);
    float *restrict shares = run->shares + span.first_slot;
    float passed_on[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every caller fills span.count scores
        shares[i] = scores[i] / DIVISOR(outgoing[i]);
        passed_on[i] = outgoing[i] > 0 ? scores[i] : 0;
    }
    span.totals->sum[PASSED_ON] = sum_floats(passed_on, span.count);
    span.totals->sum[TOTAL] = sum_floats(scores, span.count);
}

static barge_status visit_and_note(correction *run, barge_span_fn *visit, void *user) {
    barge_totals totals = {0};
    const barge_status status = barge_visit(run->sweeper, visit, user, &totals);
    run->total = totals.sum[TOTAL];
    run->passed_on = totals.sum[PASSED_ON];
    return status;
}

BARGE_VECTORIZED static void take_last_change(barge_span span, void *user) {
    const correction *run = user;
    double outgoing[BARGE_SPAN_SLOTS];
    load_outgoing_doubles(run->state, span, outgoing);
    const double *restrict now = run->state->shares + span.first_slot;
    const double *restrict before = run->state->next_shares + span.first_slot;
    float *restrict change = run->last_change + span.first_slot;
    const double scale = 1 / run->unit;
    float scores[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++)
        scores[i] = change[i] = (float)((now[i] - before[i]) * DIVISOR(outgoing[i]) * scale);
    publish(run, span, scores);
}

/* The previous double-precision iterate is needed only at the start of a run, so two vectors take its place. */
static void lay_out_vectors(correction *run, size_t slots, size_t stride) {
    run->last_change = run->storage;
    run->shares = run->storage + stride;
    for (size_t i = 0; i < MIXED_STEPS; i++)
        run->changes[i] = i < 2 ? (float *)run->state->next_shares + i * slots : run->storage + i * stride;
}

barge_status barge_correction_begin(correction *run, double residual) {
    const barge_graph *graph = run->state->graph;
    /* An odd number of cache lines keeps the vectors out of each other's cache sets. */
    const size_t slots = barge_graph_slots(graph), stride = (barge_divide_up(slots, 16) | 1) * 16;
    if (!run->sweeper) {
        run->storage = barge_allocate(barge_graph_context(graph), MIXED_STEPS * stride, sizeof(float));
        const barge_status status =
            barge_pagerank_create_sweeper(run->state, &change_combiner, BARGE_IN_PLACE, &run->sweeper);
        if (status != BARGE_OK) return status;
    }
    lay_out_vectors(run, slots, stride);
    run->steps = 0;
    run->residual = residual;
    run->unit = residual / run->state->vertices;
    return visit_and_note(run, take_last_change, run);
}

BARGE_VECTORIZED static void advance(barge_span span, void *user) {
    const correction *run = user;
    const float damping = (float)run->state->damping;
    float base[BARGE_SPAN_SLOTS];
    load_base_floats(run->state, span, run->total, run->total - run->passed_on, base);
    float outgoing[BARGE_SPAN_SLOTS];
    load_outgoing_floats(run->state, span, outgoing);
    const float *restrict arrived = span.combined, *restrict last_change = run->last_change + span.first_slot;
    const float *shares = run->shares + span.first_slot;
    float *restrict change = run->changes[run->steps % MIXED_STEPS] + span.first_slot;
    float scores[BARGE_SPAN_SLOTS], terms[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        const float score = last_change[i] + (base[i] + damping * arrived[i]);
        scores[i] = fabsf(score) > 1e-15F ? score : 0; /* before what fades away becomes a slow subnormal */
        change[i] = scores[i] - shares[i] * DIVISOR(outgoing[i]);
        terms[i] = fabsf(change[i]);
    }
    span.totals->sum[RESIDUAL] = sum_floats(terms, span.count);
    publish(run, span, scores);
}

/* Each vertex counts in inverse proportion to its score. Otherwise a few hubs would decide the blend, while the
 * tolerance is about all vertices. */
BARGE_VECTORIZED static void multiply_changes(barge_span span, void *user) {
    const correction *run = user;
    float outgoing[BARGE_SPAN_SLOTS];
    load_outgoing_floats(run->state, span, outgoing);
    const double *known = run->state->shares + span.first_slot;
    const float *shares = run->shares + span.first_slot, least = (float)(1 - run->state->damping);
    const double vertices = run->state->vertices, unit = run->unit;
    float weights[BARGE_SPAN_SLOTS], terms[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        const float relative_score = (float)((known[i] + unit * shares[i]) * DIVISOR(outgoing[i]) * vertices);
        weights[i] = 1 / (relative_score > least ? relative_score : least);
    }
    double *product = span.totals->sum;
    for (size_t row = 0; row < MIXED_STEPS; row++) {
        for (size_t column = 0; column <= row; column++) {
            const float *a = run->changes[row] + span.first_slot, *b = run->changes[column] + span.first_slot;
            for (size_t i = 0; i < span.count; i++) terms[i] = weights[i] * a[i] * b[i];
            *product++ = sum_floats(terms, span.count);
        }
    }
}

typedef struct blend {
    const correction *run;
    float weights[MIXED_STEPS];
} blend;

/* An earlier result is the newest less the changes since. */
BARGE_VECTORIZED static void mix(barge_span span, void *user) {
    const blend *with = user;
    const correction *run = with->run;
    float outgoing[BARGE_SPAN_SLOTS];
    load_outgoing_floats(run->state, span, outgoing);
    const float *shares = run->shares + span.first_slot;
    float scores[BARGE_SPAN_SLOTS], weight_before = 0;
    for (size_t i = 0; i < span.count; i++) scores[i] = shares[i] * DIVISOR(outgoing[i]);
    for (size_t step = 1; step < MIXED_STEPS; step++) {
        const float *change = run->changes[step] + span.first_slot;
        weight_before += with->weights[step - 1];
        for (size_t i = 0; i < span.count; i++) scores[i] -= weight_before * change[i];
    }
    publish(run, span, scores);
}

static barge_status blend_steps(correction *run) {
    _Static_assert(MIXED_STEPS * (MIXED_STEPS + 1) / 2 <= BARGE_SUMS, "one pass takes all the products");
    barge_totals totals = {0};
    const barge_status status = barge_visit(run->sweeper, multiply_changes, run, &totals);
    double products[MIXED_STEPS][MIXED_STEPS];
    for (size_t row = 0, next = 0; row < MIXED_STEPS; row++)
        for (size_t column = 0; column <= row; column++)
            products[row][column] = products[column][row] = totals.sum[next++];
    blend with = {.run = run};
    return status == BARGE_OK && barge_mixing_weights(products, with.weights) ? visit_and_note(run, mix, &with)
                                                                              : status;
}

barge_status barge_correction_step(correction *run) {
    const double fast_rate = 0.3; /* below this, blending saves less than its passes cost */
    const double previous_residual = run->residual;
    barge_totals totals = {0};
    const barge_status status = barge_sweep(run->sweeper, run->shares, advance, run, &totals);
    run->residual = totals.sum[RESIDUAL] * run->unit;
    run->total = totals.sum[TOTAL];
    run->passed_on = totals.sum[PASSED_ON];
    const bool blends = ++run->steps % MIXED_STEPS == 0 && run->residual > fast_rate * previous_residual;
    return status == BARGE_OK && blends ? blend_steps(run) : status;
}

/* Adds z less r, which the iterate already has, and drops what is negative or not a number. */
BARGE_VECTORIZED static void add_correction(barge_span span, void *user) {
    const correction *run = user;
    double outgoing[BARGE_SPAN_SLOTS];
    load_outgoing_doubles(run->state, span, outgoing);
    const float *restrict corrected = run->shares + span.first_slot, *restrict known =
                                                                         run->last_change + span.first_slot;
    const double *shares = run->state->shares + span.first_slot, unit = run->unit;
    double *sum = run->sum + span.first_slot;
    double scores[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        const double degree = DIVISOR(outgoing[i]), share = shares[i] + unit * (corrected[i] - known[i] / degree);
        sum[i] = share > 0 ? share : 0;
        scores[i] = sum[i] * degree;
    }
    span.totals->sum[TOTAL] = sum_doubles(scores, span.count);
}

BARGE_VECTORIZED static void rescale(barge_span span, void *user) {
    const correction *run = user;
    double outgoing[BARGE_SPAN_SLOTS];
    load_outgoing_doubles(run->state, span, outgoing);
    double *restrict shares = run->state->shares + span.first_slot;
    const double factor = 1 / run->total;
    double dangling[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        shares[i] *= factor;
        dangling[i] = outgoing[i] == 0 ? shares[i] : 0;
    }
    span.totals->sum[DANGLING] = sum_doubles(dangling, span.count);
}

/* M leaves the sum of the scores open, so it is set back to 1 here. */
barge_status barge_correction_end(correction *run) {
    barge_totals totals = {0};
    run->sum = run->state->shares;
    barge_status status = visit_and_note(run, add_correction, run);
    if (status == BARGE_OK) status = barge_visit(run->sweeper, rescale, run, &totals);
    run->state->dangling = totals.sum[DANGLING];
    return status;
}

barge_status barge_correction_peek(correction *run, double *shares) {
    run->sum = shares;
    return barge_visit(run->sweeper, add_correction, run, NULL);
}

void barge_correction_release(correction *run) {
    barge_sweeper_destroy(run->sweeper);
    barge_free(run->storage);
}
