/* Defines the table named PROGRAMS for one processor. */
#include "programs.h"

#include <barge/detail/engine.h>
#include <barge/memory.h>

#include <string.h>

#include "exact.inc"

/* For the loops over a counter. */
#ifdef __CUDACC__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 6")
#endif

/* 2^-exponent, from the bits of a float, which vector instructions can make. */
BARGE_FN float power_of_half(uint32_t exponent) {
    const uint32_t bits = (127 - exponent) << 23;
    float power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

#define BALL wide_ball
#define WIDTH WIDE_COUNTER
#include "hyperball.inc"

#define BALL narrow_ball
#define WIDTH NARROW_COUNTER
#include "hyperball.inc"

const harmonic_programs PROGRAMS = {searches_run, wide_ball_sum, narrow_ball_sum};
