#include <barge/sweep.h>

typedef double sum_message;
static inline sum_message sum_identity(void) { return 0; }
static inline sum_message sum_combine(sum_message a, sum_message b) { return a + b; }
#define BARGE_COMBINER sum
#include <barge/combiner.inc>

const barge_combiner *barge_sum_combiner(void) { return &sum_combiner; }
