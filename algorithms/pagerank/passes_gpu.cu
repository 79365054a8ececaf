/* The passes as CUDA kernels, in which a span is the one slot of a thread. */
#include <barge/detail/gpu_sweep.h>

#define SPAN_ROOM 1
#define PASSES barge_pagerank_on_gpu
#define DEFINE_PASS BARGE_PASS_KERNEL
#define PASS_OF(name, user_size)                                                                                       \
    { NULL, name, user_size }
#include "passes.inc"
