/* Arithmetic that both precisions share. */
#ifndef BARGE_PAGERANK_SPAN_MATH_H
#define BARGE_PAGERANK_SPAN_MATH_H

#include <barge/sweep.h>

/* A score over this is what travels along each edge. */
static inline uint32_t divisor(uint32_t degree) { return degree > 1 ? degree : 1; }

/* Sums `count` terms in an array of BARGE_SPAN_SLOTS, which it spoils. Adding halves suits any vector width, so all
 * instruction sets give the same bits. */
#define DEFINE_SPAN_SUM(name, type)                                                                                    \
    static inline __attribute__((always_inline)) double name(type terms[BARGE_SPAN_SLOTS], size_t count) {             \
        for (size_t i = count; i < BARGE_SPAN_SLOTS; i++) terms[i] = 0;                                                \
        _Pragma("GCC unroll 9") for (size_t half = BARGE_SPAN_SLOTS / 2; half > 0;                                     \
                                     half /= 2) for (size_t i = 0; i < half; i++) terms[i] += terms[half + i];         \
        return terms[0];                                                                                               \
    }

DEFINE_SPAN_SUM(sum_doubles, double)
DEFINE_SPAN_SUM(sum_floats, float)

#endif
