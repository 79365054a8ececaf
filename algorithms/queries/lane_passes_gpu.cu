/* The passes of a set of lanes as CUDA kernels, and those that keep seeds, sums and the choice of rows on the GPU.
 * Every kernel gets a lane_job, and lane_factors as the user's data. */
#include <barge/detail/kernel.h>

#define LANES GPU_LANES
#define WIDTH THREAD_LANES
#define EACH_LANE(i) for (uint32_t i = 0; i < WIDTH; i++) // NOLINT(bugprone-macro-parentheses)
#include "lane_spans.h"

static_assert(sizeof(lane_factors) <= BARGE_USER_BYTES, "the factors are too large");

static __device__ __forceinline__ size_t end_of_span(const lane_job *job, size_t span) {
    const size_t end = (span + 1) * BARGE_SPAN_SLOTS;
    return end < job->slots ? end : job->slots;
}

/* A block runs NAME_group over a span, for `lanes` from `first_lane` on, and folds its threads' results in order. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a type
#define DEFINE_PASS(name, lanes, first_lane, result, fold_results, span_results)                                       \
    BARGE_KERNEL(name##_pass, LANE_THREADS, lane_job) {                                                                \
        const uint32_t groups = (lanes) / WIDTH, stride = LANE_THREADS / groups;                                       \
        const size_t first = (size_t)blockIdx.x * BARGE_SPAN_SLOTS;                                                    \
        result *held = (result *)barge_shared_memory;                                                                  \
        BARGE_EACH_THREAD (thread) {                                                                                   \
            const lane_group group = {(first_lane) + thread % groups * WIDTH, first + thread / groups,                 \
                                      end_of_span(job, blockIdx.x), stride,                                            \
                                      (const floats_message *)job->combined + first};                                  \
            if (in_group(job->chosen, group))                                                                          \
                name##_group(job, (const lane_factors *)user, group, held + (size_t)thread * WIDTH);                   \
        }                                                                                                              \
        BARGE_EACH_THREAD (thread) {                                                                                   \
            const uint32_t lane = (first_lane) + thread;                                                               \
            if (thread >= (lanes) || !has_lane(job->chosen, lane)) continue;                                           \
            result all = held[thread];                                                                                 \
            for (uint32_t i = 1; i < stride; i++) fold_results(&all, &held[i * (lanes) + thread]);                     \
            job->span_results[(size_t)lane * job->spans + blockIdx.x] = all;                                           \
        }                                                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_PASS(start, LANES, 0, lane_sums, fold_sums, span_sums)
DEFINE_PASS(step, LANES, 0, lane_sums, fold_sums, span_sums)
DEFINE_PASS(fold, HALF, (job->half * HALF), lane_sums, fold_sums, span_sums)
DEFINE_PASS(exact_step, HALF, (job->half * HALF), lane_sums, fold_sums, span_sums)
DEFINE_PASS(find_bests, LANES, 0, lane_best, fold_bests, span_bests)

BARGE_KERNEL(forget_pass, LANE_THREADS, lane_job) {
    BARGE_EACH_THREAD (thread) {
        const size_t end = end_of_span(job, blockIdx.x);
        for (size_t slot = (size_t)blockIdx.x * BARGE_SPAN_SLOTS + thread; slot < end; slot += LANE_THREADS)
            forget_slot(job, slot);
    }
}

/* No two seeds have the same slot and lane. */
BARGE_KERNEL(plant, LANE_THREADS, lane_job) {
    BARGE_EACH_THREAD (thread) {
        const uint32_t i = blockIdx.x * LANE_THREADS + thread;
        if (i >= job->seed_count) continue;
        const lane_seed seed = job->seeds[i];
        if (seed.teleport > 0) job->teleports[(size_t)seed.slot * LANES + seed.lane] = seed.teleport;
        atomicOr(&(seed.teleport > 0 ? job->seeded : job->excluded)[seed.slot], 1U << seed.lane);
    }
}

/* Folds a value of each thread into the first, so many at a time. */
enum { FOLDED_AT_ONCE = 12 };
#define FOLD_IN_BLOCK(held, fold)                                                                                      \
    for (uint32_t distance = 1; distance < LANE_THREADS; distance *= FOLDED_AT_ONCE)                                   \
        BARGE_EACH_THREAD (thread) {                                                                                   \
            const uint32_t into = thread * distance * FOLDED_AT_ONCE;                                                  \
            for (uint32_t i = 1; i < FOLDED_AT_ONCE && into + i * distance < LANE_THREADS; i++)                        \
                fold(&(held)[into], &(held)[into + i * distance]);                                                     \
        }

BARGE_KERNEL(add_spans, LANE_THREADS, lane_job) {
    const uint32_t lane = blockIdx.x;
    if (!has_lane(job->chosen, lane)) return;
    lane_sums *held = (lane_sums *)barge_shared_memory;
    BARGE_EACH_THREAD (thread) {
        lane_sums sums = {};
        for (uint32_t span = thread; span < job->spans; span += LANE_THREADS)
            fold_sums(&sums, &job->span_sums[(size_t)lane * job->spans + span]);
        held[thread] = sums;
    }
    FOLD_IN_BLOCK(held, fold_sums)
    BARGE_EACH_THREAD (thread) {
        if (thread == 0) job->sums[lane] = held[0];
    }
}

typedef struct span_best {
    lane_best best;
    uint32_t span;
} span_best;

static __device__ __forceinline__ void fold_span_bests(span_best *into, const span_best *from) {
    if (is_better(&from->best, &into->best)) into->span = from->span;
    fold_bests(&into->best, &from->best);
}

/* A tournament among the spans: the best of their bests is the next row, and its span then gets its next best. */
BARGE_KERNEL(choose_rows, LANE_THREADS, lane_job) {
    const uint32_t lane = blockIdx.x;
    if (!has_lane(job->chosen, lane)) return;
    lane_best *span_bests = job->span_bests + (size_t)lane * job->spans;
    lane_row *rows = job->rows + (size_t)__popc(job->chosen & ((1U << lane) - 1)) * (job->top + (size_t)1);
    span_best *of_spans = (span_best *)barge_shared_memory;
    lane_best *of_slots = (lane_best *)(of_spans + LANE_THREADS);
    for (uint32_t row = 0;; row++) {
        BARGE_EACH_THREAD (thread) {
            span_best best = {no_best(), 0};
            for (uint32_t span = thread; span < job->spans; span += LANE_THREADS) {
                const span_best own = {span_bests[span], span};
                fold_span_bests(&best, &own);
            }
            of_spans[thread] = best;
        }
        FOLD_IN_BLOCK(of_spans, fold_span_bests)
        const span_best winner = of_spans[0];
        const bool is_last = row == job->top || winner.best.score < 0;
        BARGE_EACH_THREAD (thread) {
            if (thread == 0) rows[row].best = winner.best;
            if (thread == 0) rows[row].is_last = is_last;
            if (is_last) continue;
            lane_best next = no_best();
            const size_t end = end_of_span(job, winner.span);
            for (size_t slot = (size_t)winner.span * BARGE_SPAN_SLOTS + thread; slot < end; slot += LANE_THREADS) {
                const lane_best own = candidate_at(job, (const lane_factors *)user, lane, slot);
                if (own.id == winner.best.id) rows[row].slot = (uint32_t)slot;
                if (is_better(&winner.best, &own)) fold_bests(&next, &own);
            }
            of_slots[thread] = next;
        }
        if (is_last) return;
        FOLD_IN_BLOCK(of_slots, fold_bests)
        BARGE_EACH_THREAD (thread) {
            if (thread == 0) span_bests[winner.span] = of_slots[0];
        }
    }
}

/* In the order of lane_passes; C++17 cannot name the fields that it sets. */
const lane_passes barge_lanes_on_gpu = {&floats_combiner,
                                        &doubles_combiner,
                                        {NULL, forget_pass, 0},
                                        {NULL, start_pass, 0},
                                        {NULL, step_pass, 0},
                                        {NULL, fold_pass, 0},
                                        {NULL, exact_step_pass, 0},
                                        {NULL, find_bests_pass, 0},
                                        plant,
                                        add_spans,
                                        choose_rows};
