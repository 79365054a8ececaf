#include "correction.h"

#include "relax.h"
#include "span_math.h"

#include <barge/memory.h>
#include <barge/numbers.h>

#include <math.h>
#include <string.h>

typedef float change_message;
static inline change_message change_identity(void) { return 0; }
static inline change_message change_combine(change_message a, change_message b) { return a + b; }
#define BARGE_COMBINER change
#define BARGE_ALONG(value, weight, user) ((void)(user), (value) * (float)(weight))
#include <barge/combiner.inc>

enum { RESIDUAL, PASSED_ON, TOTAL, DANGLING };

/* With fewer edges to a vertex, a step by patches takes half as long again; so they wait until convergence is slow. */
enum { DENSE_DEGREE = 4 };
static const double slow_rate = 0.8, crawling_rate = 0.85, least_damping = 0.01;

/* Adds up what the next step needs to know of a span of z. It spoils `scores`. */
static inline __attribute__((always_inline)) void add_up(barge_span span, float *restrict scores,
                                                         const float *restrict outgoing) {
    float passed_on[BARGE_SPAN_SLOTS];
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): every caller fills span.count scores
    for (size_t i = 0; i < span.count; i++) passed_on[i] = outgoing[i] > 0 ? scores[i] : 0;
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
    float *restrict shares = run->shares + span.first_slot, scores[BARGE_SPAN_SLOTS], degrees[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        shares[i] = (float)((now[i] - before[i]) * scale);
        scores[i] = change[i] = (float)((now[i] - before[i]) * DIVISOR(outgoing[i]) * scale);
        degrees[i] = (float)outgoing[i];
    }
    add_up(span, scores, degrees);
}

BARGE_VECTORIZED static void take_iterate(barge_span span, void *user) {
    const correction *run = user;
    float scores[BARGE_SPAN_SLOTS], outgoing[BARGE_SPAN_SLOTS], *restrict shares = run->shares + span.first_slot;
    load_outgoing_floats(run->state, span, outgoing);
    double *restrict known = run->state->shares + span.first_slot;
    const double scale = 1 / run->unit;
    for (size_t i = 0; i < span.count; i++) scores[i] = (shares[i] = (float)(known[i] * scale)) * DIVISOR(outgoing[i]);
    memset(known, 0, span.count * sizeof *known);
    memset(run->last_change + span.first_slot, 0, span.count * sizeof(float));
    add_up(span, scores, outgoing);
}

/* The previous double-precision iterate is needed only at the start of a run, so two vectors take its place. */
static void lay_out_vectors(correction *run, size_t slots, size_t spacing) {
    run->last_change = run->storage;
    run->shares = run->storage + spacing;
    for (size_t i = 0; i < MIXED_STRIDES; i++)
        run->snapshots[i] = i < 2 ? (float *)run->state->next_shares + i * slots : run->storage + i * spacing;
    run->next_shares = run->storage + MIXED_STRIDES * spacing;
    if (run->has_locality) run->from_behind = run->next_shares + spacing;
}

/* Long strides cost fewer blends. Where many cycles are needed, strides of changing length keep them from stalling. */
static void begin_cycle(correction *run) {
    run->stride = run->is_crawling ? (size_t)1 << run->cycles % 3 : run->by_patches ? 2 : 1;
    run->steps = 0;
    run->residual_before_cycle = run->residual;
}

barge_status barge_correction_begin(correction *run, double residual, bool is_first) {
    const barge_graph *graph = run->state->graph;
    /* An odd number of cache lines keeps the vectors out of each other's cache sets. */
    const size_t slots = barge_graph_slots(graph), spacing = (barge_divide_up(slots, 16) | 1) * 16;
    if (!run->sweeper) {
        const barge_graph_summary summary = barge_graph_summarize(graph);
        run->has_locality = summary.has_locality && run->state->damping > least_damping;
        run->by_patches =
            run->has_locality && (summary.arcs >= DENSE_DEGREE * summary.vertices || summary.seems_acyclic);
        run->storage = barge_allocate(barge_graph_context(graph),
                                      (MIXED_STRIDES + (run->has_locality ? 2U : 1U)) * spacing, sizeof(float));
        const barge_status status = barge_pagerank_create_sweeper(run->state, &change_combiner, &run->sweeper);
        if (status != BARGE_OK) return status;
    }
    lay_out_vectors(run, slots, spacing);
    run->residual = residual;
    begin_cycle(run);
    run->is_stale = true;
    run->unit = residual / run->state->vertices;
    return visit_and_note(run, is_first ? take_iterate : take_last_change, run);
}

/* What reaches a span from outside, and along the edges that were swept. */
static inline __attribute__((always_inline)) void load_inflow(const correction *run, barge_span span,
                                                              float *restrict inflow) {
    const float damping = (float)run->state->damping;
    const float *restrict arrived = span.combined, *restrict last_change = run->last_change + span.first_slot;
    load_base_floats(run->state, span, run->total, run->total - run->passed_on, inflow);
    for (size_t i = 0; i < span.count; i++) inflow[i] = last_change[i] + (inflow[i] + damping * arrived[i]);
}

static inline __attribute__((always_inline)) void
store_shares(const correction *run, barge_span span, const float *restrict fresh, const float *restrict outgoing) {
    const float *old = run->shares + span.first_slot;
    float scores[BARGE_SPAN_SLOTS], changes[BARGE_SPAN_SLOTS], shares[BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        const float score = fresh[i] * DIVISOR(outgoing[i]);
        const bool counts = fabsf(score) > 1e-15F; /* before what fades away becomes a slow subnormal */
        scores[i] = counts ? score : 0;
        shares[i] = counts ? fresh[i] : 0;
        changes[i] = fabsf(scores[i] - old[i] * DIVISOR(outgoing[i]));
    }
    if (run->steps % run->stride == 0)
        memcpy(run->snapshots[run->steps / run->stride] + span.first_slot, old, span.count * sizeof *old);
    memcpy(run->next_shares + span.first_slot, shares, span.count * sizeof *shares);
    span.totals->sum[RESIDUAL] = sum_floats(changes, span.count);
    add_up(span, scores, outgoing);
}

BARGE_VECTORIZED static void advance_span(barge_span span, void *user) {
    const correction *run = user;
    float shares[BARGE_SPAN_SLOTS], outgoing[BARGE_SPAN_SLOTS];
    load_inflow(run, span, shares);
    load_outgoing_floats(run->state, span, outgoing);
    for (size_t i = 0; i < span.count; i++) shares[i] /= DIVISOR(outgoing[i]);
    store_shares(run, span, shares, outgoing);
}

static barge_span span_of(const barge_patch *patch, uint32_t offset) {
    return (barge_span){patch->first_slot + offset, (uint32_t)barge_min(patch->count - offset, BARGE_SPAN_SLOTS),
                        (const float *)patch->combined + offset, patch->totals + offset / BARGE_SPAN_SLOTS};
}

BARGE_VECTORIZED static void advance_patch(const barge_patch *patch, void *user) {
    const correction *run = user;
    _Alignas(64) float shares[BARGE_PATCH_SLOTS + 16], outgoing[BARGE_PATCH_SLOTS];
    for (uint32_t offset = 0; offset < patch->count; offset += BARGE_SPAN_SLOTS) {
        load_inflow(run, span_of(patch, offset), shares + offset);
        load_outgoing_floats(run->state, span_of(patch, offset), outgoing + offset);
    }
    for (size_t i = 0; i < patch->count; i++) outgoing[i] = DIVISOR(outgoing[i]);
    barge_relax_patch(patch,
                      (relaxation){(float)run->state->damping, outgoing, shares, run->from_behind + patch->first_slot,
                                   run->is_stale ? run->shares + patch->first_slot : NULL});
    for (uint32_t offset = 0; offset < patch->count; offset += BARGE_SPAN_SLOTS) {
        load_outgoing_floats(run->state, span_of(patch, offset), outgoing);
        store_shares(run, span_of(patch, offset), shares + offset, outgoing);
    }
}

/* The shares at the end of a stride. */
static inline const float *result_of(const correction *run, size_t stride, barge_span span) {
    return (stride + 1 < MIXED_STRIDES ? run->snapshots[stride + 1] : run->shares) + span.first_slot;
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
    float weights[BARGE_SPAN_SLOTS], terms[BARGE_SPAN_SLOTS], changes[MIXED_STRIDES][BARGE_SPAN_SLOTS];
    for (size_t i = 0; i < span.count; i++) {
        const float relative_score = (float)((known[i] + unit * shares[i]) * DIVISOR(outgoing[i]) * vertices);
        weights[i] = 1 / (relative_score > least ? relative_score : least);
    }
    double *product = span.totals->sum;
    for (size_t row = 0; row < MIXED_STRIDES; row++) {
        const float *before = run->snapshots[row] + span.first_slot, *after = result_of(run, row, span);
        for (size_t i = 0; i < span.count; i++) changes[row][i] = (after[i] - before[i]) * DIVISOR(outgoing[i]);
        for (size_t column = 0; column <= row; column++) {
            for (size_t i = 0; i < span.count; i++) terms[i] = weights[i] * changes[row][i] * changes[column][i];
            *product++ = sum_floats(terms, span.count);
        }
    }
}

typedef struct blend {
    const correction *run;
    float weights[MIXED_STRIDES];
} blend;

/* By differences from the newest result, since the weights may be large. */
BARGE_VECTORIZED static void mix(barge_span span, void *user) {
    const blend *with = user;
    const correction *run = with->run;
    float outgoing[BARGE_SPAN_SLOTS], scores[BARGE_SPAN_SLOTS] = {0}, *restrict shares = run->shares + span.first_slot;
    load_outgoing_floats(run->state, span, outgoing);
    for (size_t stride = 0; stride + 1 < MIXED_STRIDES; stride++) {
        const float *result = run->snapshots[stride + 1] + span.first_slot;
        for (size_t i = 0; i < span.count; i++) scores[i] += with->weights[stride] * (result[i] - shares[i]);
    }
    for (size_t i = 0; i < span.count; i++) scores[i] = (shares[i] += scores[i]) * DIVISOR(outgoing[i]);
    add_up(span, scores, outgoing);
}

static barge_status blend_strides(correction *run) {
    _Static_assert(MIXED_STRIDES * (MIXED_STRIDES + 1) / 2 <= BARGE_SUMS, "one pass takes all the products");
    barge_totals totals = {0};
    const barge_status status = barge_visit(run->sweeper, multiply_changes, run, &totals);
    double products[MIXED_STRIDES][MIXED_STRIDES];
    for (size_t row = 0, next = 0; row < MIXED_STRIDES; row++)
        for (size_t column = 0; column <= row; column++)
            products[row][column] = products[column][row] = totals.sum[next++];
    blend with = {.run = run};
    run->is_stale = status == BARGE_OK && barge_mixing_weights(products, with.weights);
    run->cycles++;
    return run->is_stale ? visit_and_note(run, mix, &with) : status;
}

barge_status barge_correction_step(correction *run) {
    const double fast_rate = 0.3; /* below this, blending saves less than its passes cost */
    const double previous_residual = run->residual;
    barge_totals totals = {0};
    barge_status status = run->by_patches ? barge_sweep_patches(run->sweeper, run->shares, advance_patch, run, &totals)
                                          : barge_sweep(run->sweeper, run->shares, advance_span, run, &totals);
    float *old = run->shares;
    run->shares = run->next_shares;
    run->next_shares = old;
    run->is_stale = false;
    run->residual = totals.sum[RESIDUAL] * run->unit;
    run->total = totals.sum[TOTAL];
    run->passed_on = totals.sum[PASSED_ON];
    if (++run->steps < MIXED_STRIDES * run->stride) return status;
    if (status == BARGE_OK && run->residual > fast_rate * previous_residual) status = blend_strides(run);
    const double rate = pow(run->residual / run->residual_before_cycle, 1 / (double)run->steps);
    run->is_crawling |= rate > crawling_rate && run->cycles > 2;
    if (run->has_locality && !run->by_patches && rate > slow_rate) run->by_patches = run->is_stale = true;
    begin_cycle(run);
    return status;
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
