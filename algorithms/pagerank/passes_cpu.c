/* The passes for the CPU, compiled once for each instruction set. */
#define PASSES barge_pagerank_on_cpu
#define DEFINE_PASS(name, function)                                                                                    \
    BARGE_VECTORIZED static void name(barge_span span, void *user) { function(span, user); }
#define PASS_OF(name, user_size)                                                                                       \
    { name, NULL, user_size }
#include "passes.inc"
