/* The values that are swept: floats for all LANES, or doubles for half of them. The file that includes this defines
 * LANES for a GPU; otherwise they are for the CPU, in vectors that the compiler keeps in registers. */
#ifndef BARGE_QUERIES_LANE_VALUES_H
#define BARGE_QUERIES_LANE_VALUES_H

#include "lane_passes.h"

#ifdef LANES
typedef float floats_piece;
typedef double doubles_piece;
typedef float4 moved_floats; /* what one instruction loads */
typedef double2 moved_doubles;
#else
#define LANES CPU_LANES
typedef float floats_piece __attribute__((vector_size(32), aligned(4), may_alias));
typedef double doubles_piece __attribute__((vector_size(32), aligned(8), may_alias));
typedef floats_piece moved_floats;
typedef doubles_piece moved_doubles;
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): they are types
#define DEFINE_VALUES(name, number)                                                                                    \
    enum { name##_pieces = LANES * sizeof(float) / sizeof(name##_piece) };                                             \
    typedef struct __attribute__((aligned(16), may_alias)) name##_message {                                            \
        name##_piece of[name##_pieces];                                                                                \
    } name##_message;                                                                                                  \
    BARGE_FN name##_message name##_identity(void) {                                                                    \
        const name##_message zeros = {0};                                                                              \
        return zeros;                                                                                                  \
    }                                                                                                                  \
    BARGE_FN name##_message name##_combine(name##_message a, name##_message b) {                                       \
        for (int i = 0; i < name##_pieces; i++) a.of[i] += b.of[i];                                                    \
        return a;                                                                                                      \
    }                                                                                                                  \
    BARGE_FN name##_message name##_along(name##_message shares, number weight) {                                       \
        for (int i = 0; i < name##_pieces; i++) shares.of[i] *= weight;                                                \
        return shares;                                                                                                 \
    }
// NOLINTEND(bugprone-macro-parentheses)

DEFINE_VALUES(floats, float)
DEFINE_VALUES(doubles, double)

#endif
