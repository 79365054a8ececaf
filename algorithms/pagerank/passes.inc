/* Defines the table named PASSES for one processor. The file that includes this says how to make a pass for it, with
 * DEFINE_PASS(name, function), and how to list one, with PASS_OF(name, user_size). */
#include "correction_spans.h"
#include "step_spans.h"

typedef double share_message;
BARGE_FN share_message share_identity(void) { return 0; }
BARGE_FN share_message share_combine(share_message a, share_message b) { return a + b; }
#define BARGE_COMBINER share
#define BARGE_ALONG(value, weight, user) ((void)(user), (value) * (weight))
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

typedef double part_message;
#define part_identity share_identity
#define part_combine share_combine
#define BARGE_COMBINER part
#define BARGE_ALONG(value, weight, user) part_of((value) * (weight), ((const step_work *)(user))->coarse)
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

typedef float change_message;
BARGE_FN change_message change_identity(void) { return 0; }
BARGE_FN change_message change_combine(change_message a, change_message b) { return a + b; }
#define BARGE_COMBINER change
#define BARGE_ALONG(value, weight, user) ((void)(user), (value) * (float)(weight))
#define BARGE_WITH_KERNELS
#include <barge/combiner.inc>

/* In the order of pagerank_passes; C++17 cannot name the fields that it sets. */
// clang-format off
#define FOR_PASSES(each)                    \
    each(begin, step_work)                  \
    each(update, step_work)                 \
    each(keep_coarse_sums, step_work)       \
    each(unshare, step_work)                \
    each(take_last_change, correction_work) \
    each(take_iterate, correction_work)     \
    each(advance, correction_work)          \
    each(multiply_changes, correction_work) \
    each(mix, correction_work)              \
    each(add_correction, correction_work)   \
    each(rescale, correction_work)
// clang-format on

#define DEFINE_TYPED(name, type)                                                                                       \
    BARGE_FN void name##_of_any(barge_span span, void *user) { name##_span(span, (const type *)user); }                \
    DEFINE_PASS(name##_pass, name##_of_any)
#define LIST_PASS(name, type) PASS_OF(name##_pass, sizeof(type)),

FOR_PASSES(DEFINE_TYPED)

const pagerank_passes PASSES = {&share_combiner, &part_combiner, &change_combiner, FOR_PASSES(LIST_PASS)};
