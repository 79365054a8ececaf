/* Arithmetic on a span that both precisions share. */
#ifndef BARGE_PAGERANK_SPAN_MATH_H
#define BARGE_PAGERANK_SPAN_MATH_H

#include "passes.h"

/* The most slots in a span. With the one of a GPU's thread, the arrays below become registers. */
#ifndef SPAN_ROOM
#define SPAN_ROOM BARGE_SPAN_SLOTS
#define UNROLL_HALVINGS _Pragma("GCC unroll 9")
#else
#define UNROLL_HALVINGS
#endif

/* A score over this is the vertex's share. */
#define DIVISOR(outgoing) ((outgoing) > 0 ? (outgoing) : 1)

// NOLINTBEGIN(bugprone-macro-parentheses): it is a type
#define DEFINE_SPAN_MATH(type)                                                                                         \
    /* Spoils `terms`. Adding halves suits any vector width, so all instruction sets give the same bits. */            \
    BARGE_FN double sum_##type##s(type terms[SPAN_ROOM], size_t count) {                                               \
        for (size_t i = count; i < SPAN_ROOM; i++) terms[i] = 0;                                                       \
        UNROLL_HALVINGS for (size_t half = SPAN_ROOM / 2; half > 0; half /= 2) for (size_t i = 0; i < half; i++)       \
            terms[i] += terms[half + i];                                                                               \
        return terms[0];                                                                                               \
    }                                                                                                                  \
    /* Each vertex's out-degree, or the weight of its out-edges. */                                                    \
    BARGE_FN void load_outgoing_##type##s(const pagerank_vectors *of, barge_span span, type *__restrict outgoing) {    \
        const uint32_t *degrees = of->degrees + span.first_slot;                                                       \
        const double *weights = of->out_weights;                                                                       \
        for (size_t i = 0; i < span.count; i++)                                                                        \
            outgoing[i] = weights ? (type)weights[span.first_slot + i] : (type)degrees[i];                             \
    }                                                                                                                  \
    /* What each vertex gets whatever its edges, from scores of this `total` with so much `dangling`. */               \
    BARGE_FN void load_base_##type##s(const pagerank_vectors *of, barge_span span, double total, double dangling,      \
                                      type *__restrict base) {                                                         \
        const double *teleport = of->teleport, teleported = (1 - of->damping) * total,                                 \
                     dangled = of->damping * dangling;                                                                 \
        const double aimed = !teleport ? 0 : of->dangling_uniform ? teleported : teleported + dangled;                 \
        const double even = (!teleport ? teleported + dangled : of->dangling_uniform ? dangled : 0) / of->vertices;    \
        for (size_t i = 0; i < span.count; i++)                                                                        \
            base[i] = (type)(teleport ? aimed * teleport[span.first_slot + i] + even : even);                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_SPAN_MATH(double)
DEFINE_SPAN_MATH(float)

/* Multiples of 2^-52 add up without rounding while the sum is below 2, and what is left of each term is too small for
 * its rounding to matter. */
BARGE_FN double coarse_part(double term) { return (term + 1) - 1; }

#endif
