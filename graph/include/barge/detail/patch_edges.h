/* The loop over the edges within a Gauss-Seidel block. */
#ifndef BARGE_DETAIL_PATCH_EDGES_H
#define BARGE_DETAIL_PATCH_EDGES_H

#include <barge/sweep.h>

#include <stddef.h>
#include <string.h>

enum { BARGE_IN_ORDER, BARGE_IN_REVERSE };

#ifdef __CUDACC__
#define BARGE_UNROLL_EDGES
#else
#define BARGE_UNROLL_EDGES _Pragma("GCC unroll 8")
#endif

/* Runs the statement for each edge of one part of a barge_patch, in order of source or against it. It sees the `source`
 * and `target` as offsets in the patch, and `edge` as an index into the part's weights. It is a macro so that each
 * statement gets an unrolled loop of its own. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a statement
#define BARGE_FOR_PATCH_EDGES(part, order, statement)                                                                  \
    for (size_t t_ = 0; t_ < (part).tile_count; t_++) {                                                                \
        const barge_tile tile_ = (part).tiles[(order) == BARGE_IN_REVERSE ? (part).tile_count - 1 - t_ : t_];          \
        const barge_tile_edge *edges_ = (part).edges;                                                                  \
        const ptrdiff_t shift_ = (ptrdiff_t)tile_.first_source - (ptrdiff_t)(part).first_slot;                         \
        BARGE_UNROLL_EDGES for (size_t i_ = 0; i_ < tile_.edge_count; i_++) {                                          \
            const size_t edge = tile_.first_edge + ((order) == BARGE_IN_REVERSE ? tile_.edge_count - 1 - i_ : i_);     \
            uint32_t both_; /* one load for both offsets, since loads are the limit */                                 \
            memcpy(&both_, edges_ + edge, sizeof both_);                                                               \
            const ptrdiff_t source = shift_ + (both_ & UINT16_MAX);                                                    \
            const ptrdiff_t target = both_ >> 16;                                                                      \
            statement;                                                                                                 \
        }                                                                                                              \
    }
// NOLINTEND(bugprone-macro-parentheses)

#endif
