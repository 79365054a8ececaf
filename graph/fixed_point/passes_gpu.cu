/* The passes as CUDA kernels, in which a span is the one slot of a thread. */
#define PASSES barge_vectors_on_gpu
#define DEFINE_PASS BARGE_PASS_KERNEL
#define PASS_OF(name)                                                                                                  \
    { NULL, name, sizeof(vector_work) }
#include "passes.inc"
