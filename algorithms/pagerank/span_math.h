/* Arithmetic on a span that both precisions share. A pass is written as plain loops over a span's slots: on a CPU they
 * become vector instructions, and on a GPU, where a span is one thread's slot, their arrays become registers. */
#ifndef BARGE_PAGERANK_SPAN_MATH_H
#define BARGE_PAGERANK_SPAN_MATH_H

#include "passes.h"

/* The most slots in a span. */
#ifndef SPAN_ROOM
#define SPAN_ROOM BARGE_SPAN_SLOTS
#define UNROLL_HALVINGS _Pragma("GCC unroll 6")
#else
#define UNROLL_HALVINGS
#endif

/* A score over this is the vertex's share. */
#define DIVISOR(outgoing) ((outgoing) > 0 ? (outgoing) : 1)

#define REAL double
#define FOR_REALS(name) name##_doubles
#include "span_math.inc"

#define REAL float
#define FOR_REALS(name) name##_floats
#include "span_math.inc"

/* Splits a term between 0 and 1 for an exact sum. The coarse parts are multiples of 2^-52, which add up without
 * rounding while the sum is below 2, and what is left of each term is too small for its rounding to matter. This is the
 * extraction of Rump, Ogita and Oishi, "Accurate Floating-Point Summation Part I: Faithful Rounding" (2008). */
BARGE_FN double coarse_part(double term) { return (term + 1) - 1; }

#endif
