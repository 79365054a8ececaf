/* Arithmetic on a span that both precisions share. */
#ifndef BARGE_PAGERANK_SPAN_MATH_H
#define BARGE_PAGERANK_SPAN_MATH_H

#include "step.h"

/* A score over this is the vertex's share. */
#define DIVISOR(outgoing) ((outgoing) > 0 ? (outgoing) : 1)

// NOLINTBEGIN(bugprone-macro-parentheses): it is a type
#define DEFINE_SPAN_MATH(type)                                                                                         \
    /* Spoils `terms`. Adding halves suits any vector width, so all instruction sets give the same bits. */            \
    static inline __attribute__((always_inline)) double sum_##type##s(type terms[BARGE_SPAN_SLOTS], size_t count) {    \
        for (size_t i = count; i < BARGE_SPAN_SLOTS; i++) terms[i] = 0;                                                \
        _Pragma("GCC unroll 9") for (size_t half = BARGE_SPAN_SLOTS / 2; half > 0;                                     \
                                     half /= 2) for (size_t i = 0; i < half; i++) terms[i] += terms[half + i];         \
        return terms[0];                                                                                               \
    }                                                                                                                  \
    /* Each vertex's out-degree, or the weight of its out-edges. */                                                    \
    static inline __attribute__((always_inline)) void load_outgoing_##type##s(                                         \
        const pagerank_state *state, barge_span span, type *restrict outgoing) {                                       \
        const uint32_t *degrees = state->degrees + span.first_slot;                                                    \
        const double *weights = state->out_weights;                                                                    \
        for (size_t i = 0; i < span.count; i++)                                                                        \
            outgoing[i] = weights ? (type)weights[span.first_slot + i] : (type)degrees[i];                             \
    }                                                                                                                  \
    /* What each vertex gets whatever its edges, from scores of this `total` with so much `dangling`. */               \
    static inline __attribute__((always_inline)) void load_base_##type##s(                                             \
        const pagerank_state *state, barge_span span, double total, double dangling, type *restrict base) {            \
        const double *teleport = state->teleport, teleported = (1 - state->damping) * total,                           \
                     dangled = state->damping * dangling;                                                              \
        const double aimed = !teleport ? 0 : state->dangling_uniform ? teleported : teleported + dangled;              \
        const double even = (!teleport                 ? teleported + dangled                                          \
                             : state->dangling_uniform ? dangled                                                       \
                                                       : 0) /                                                          \
                            state->vertices;                                                                           \
        for (size_t i = 0; i < span.count; i++)                                                                        \
            base[i] = (type)(teleport ? aimed * teleport[span.first_slot + i] + even : even);                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_SPAN_MATH(double)
DEFINE_SPAN_MATH(float)

/* Multiples of 2^-52 add up without rounding while the sum is below 2, and what is left of each term is too small for
 * its rounding to matter. */
static inline double coarse_part(double term) { return (term + 1) - 1; }

#endif
