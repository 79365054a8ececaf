/* The passes for the CPU, compiled once for each instruction set. */
#define PASSES barge_vectors_on_cpu
#define DEFINE_PASS(name, function)                                                                                    \
    BARGE_VECTORIZED static void name(barge_span span, void *user) { function(span, user); }
#define PASS_OF(name)                                                                                                  \
    { name, NULL, sizeof(vector_work) }
#include "passes.inc"
