/* The passes of a set of lanes for the CPU, compiled once for each instruction set. */
#define WIDTH 8
#define EACH_LANE(i) _Pragma("omp simd") for (uint32_t i = 0; i < WIDTH; i++) // NOLINT(bugprone-macro-parentheses)
#include "lane_spans.h"

/* Runs NAME_group for each group that has a chosen lane. The copy of the job tells the compiler that no store changes
 * it. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a type
#define DEFINE_PASS(name, result, span_results)                                                                        \
    BARGE_VECTORIZED static void name(barge_span span, void *user) {                                                   \
        const lane_work *work = user;                                                                                  \
        const lane_job job = work->job;                                                                                \
        lane_group group = {                                                                                           \
            .first = span.first_slot, .end = span.first_slot + span.count, .stride = 1, .combined = span.combined};    \
        for (; group.lane < LANES; group.lane += WIDTH) {                                                              \
            if (!in_group(job.chosen, group)) continue;                                                                \
            result results[WIDTH];                                                                                     \
            name##_group(&job, &work->factors, group, results);                                                        \
            for (size_t i = 0; i < WIDTH; i++)                                                                         \
                job.span_results[(group.lane + i) * job.spans + span.first_slot / BARGE_SPAN_SLOTS] = results[i];      \
        }                                                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_PASS(start, lane_sums, span_sums)
DEFINE_PASS(step, lane_sums, span_sums)
DEFINE_PASS(fold, lane_sums, span_sums)
DEFINE_PASS(exact_step, lane_sums, span_sums)
DEFINE_PASS(find_bests, lane_best, span_bests)

static void forget(barge_span span, void *user) {
    const lane_job job = ((const lane_work *)user)->job;
    for (size_t i = 0; i < span.count; i++) forget_slot(&job, span.first_slot + i);
}

const lane_passes barge_lanes_on_cpu = {.floats = &floats_combiner,
                                        .doubles = &doubles_combiner,
                                        .forget = {.on_cpu = forget},
                                        .start = {.on_cpu = start},
                                        .step = {.on_cpu = step},
                                        .fold = {.on_cpu = fold},
                                        .exact_step = {.on_cpu = exact_step},
                                        .find_bests = {.on_cpu = find_bests}};
