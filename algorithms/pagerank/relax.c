#include "relax.h"

#include <math.h>

/* Runs the statement for each `source`, `target` and `weight` of a block, in order of source or against it. */
#define FOR_EDGES(block, is_reversed, statement)                                                                       \
    for (size_t t_ = 0; t_ < (block).tile_count; t_++) {                                                               \
        const barge_tile tile_ = (block).tiles[(is_reversed) ? (block).tile_count - 1 - t_ : t_];                      \
        const barge_tile_edge *restrict edges_ = (block).edges + tile_.first_edge;                                     \
        const ptrdiff_t shift_ = (ptrdiff_t)tile_.first_source - (ptrdiff_t)(block).first_slot;                        \
        _Pragma("GCC unroll 8") for (size_t i_ = 0; i_ < tile_.edge_count; i_++) {                                     \
            const size_t at_ = (is_reversed) ? tile_.edge_count - 1 - i_ : i_;                                         \
            const ptrdiff_t source = shift_ + edges_[at_].source, target = edges_[at_].target;                         \
            const float weight = weighted ? (float)(block).weights[tile_.first_edge + at_] : 1;                        \
            statement;                                                                                                 \
        }                                                                                                              \
    }

static inline __attribute__((always_inline)) void relax(const barge_patch *patch, relaxation work, bool weighted) {
    const size_t count = patch->count;
    float *restrict passes = work.outgoing, *restrict scores = work.inflow, *restrict from_behind = work.from_behind;
    const float damping = work.damping;
    if (work.stale) {
        for (size_t i = 0; i < count; i++) from_behind[i] = 0;
        FOR_EDGES(patch->backward, false, from_behind[target] += damping * weight * work.stale[source])
    }
    /* A loop is solved outright: it only makes its vertex's score count for more. Then `passes` is the part of a score
     * that an edge of weight 1 passes on. */
    FOR_EDGES(patch->loops, false, passes[source] = fmaxf(passes[target] - damping * weight, 1e-6F * passes[target]))
    for (size_t i = 0; i < count; i++) {
        passes[i] = damping / passes[i];
        scores[i] += from_behind[i];
    }
    FOR_EDGES(patch->forward, false, scores[target] += weight * passes[source] * scores[source])
    for (size_t i = 0; i < count; i++) from_behind[i] = scores[i] -= from_behind[i];
    FOR_EDGES(patch->backward, true, scores[target] += weight * passes[source] * scores[source])
    for (size_t i = 0; i < count; i++) {
        const float brought = scores[i] - from_behind[i];
        from_behind[i] = fabsf(brought) > 1e-15F ? brought : 0;
        scores[i] *= passes[i] * (1 / damping);
    }
}

BARGE_VECTORIZED static void relax_either(const barge_patch *patch, relaxation work) {
    if (patch->forward.weights)
        relax(patch, work, true);
    else
        relax(patch, work, false);
}

void barge_relax_patch(const barge_patch *patch, relaxation work) { relax_either(patch, work); }
