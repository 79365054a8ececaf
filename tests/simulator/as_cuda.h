// Comes before a CUDA source, to compile it as plain C++ for the simulator.
#pragma once

#include "simulator.h"

#include <barge/context.h>

#include <cmath>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses)
#define __CUDACC__
#undef __forceinline__
#define __forceinline__ inline
#undef __launch_bounds__
#define __launch_bounds__(...)
#undef __grid_constant__
#define __grid_constant__
#define __popc __builtin_popcount
#define __ffs __builtin_ffs
#define BARGE_EACH_THREAD(thread)                                                                                      \
    for (uint32_t left_ = blockDim.x, thread = 5; left_ > 0; left_--, thread = (thread + 77) & (blockDim.x - 1))
// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)

#pragma GCC visibility push(default)
extern char barge_shared_memory[];
#pragma GCC visibility pop

inline void atomicOr(uint32_t *bits, uint32_t more) { *bits |= more; }
