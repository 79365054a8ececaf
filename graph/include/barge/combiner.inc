/* Generates the typed loops of a barge_combiner, so that no edge costs a call. For a NAME of your choice, define
 *
 *     the type      NAME_message
 *     NAME_message  NAME_identity(void)
 *     NAME_message  NAME_combine(NAME_message a, NAME_message b)     associative and commutative
 *     #define BARGE_COMBINER NAME
 *
 * and include this file, which defines `static const barge_combiner NAME_combiner`. To change a value on its way along
 * an edge, also define BARGE_ALONG(value, weight, user); an unweighted graph's edges weigh 1. */
#include <barge/sweep.h>

#include <string.h>

#define BARGE_OWN(suffix) BARGE_JOIN(BARGE_COMBINER, suffix)

#ifndef BARGE_ALONG
#define BARGE_ALONG(value, weight, user) ((void)(user), (value))
#endif

static inline __attribute__((always_inline)) void
BARGE_OWN(gather_tile)(const barge_tile_edge *__restrict edges, const double *__restrict weights, uint32_t count,
                       const BARGE_OWN(message) *__restrict sources, BARGE_OWN(message) *__restrict targets,
                       const void *user) {
    (void)weights;
#ifndef __CUDACC__
#pragma GCC unroll 8
#endif
    for (size_t i = 0; i < count; i++) {
        barge_tile_edge edge;
        memcpy(&edge, edges + i, sizeof edge);
        targets[edge.target] = BARGE_OWN(combine)(targets[edge.target],
                                                  BARGE_ALONG(sources[edge.source], weights ? weights[i] : 1.0, user));
    }
}

static void BARGE_OWN(gather)(const barge_block *block, const void *values, void *combined, const void *user) {
    BARGE_OWN(message) *targets = (BARGE_OWN(message) *)combined;
    for (uint32_t slot = 0, width = block->width; slot < width; slot++) targets[slot] = BARGE_OWN(identity)();
    for (const barge_tile *tile = block->tiles, *end = tile + block->tile_count; tile < end; tile++) {
        const barge_tile_edge *edges = block->edges + tile->first_edge;
        const BARGE_OWN(message) *sources = (const BARGE_OWN(message) *)values + tile->first_source;
        if (tile + 1 < end) __builtin_prefetch(block->edges + tile[1].first_edge);
        if (block->weights)
            BARGE_OWN(gather_tile)(edges, block->weights + tile->first_edge, tile->edge_count, sources, targets, user);
        else
            BARGE_OWN(gather_tile)(edges, NULL, tile->edge_count, sources, targets, user);
    }
}

static void BARGE_OWN(merge)(const uint32_t *slots, const void *arrived, size_t count, void *combined) {
    BARGE_OWN(message) *targets = (BARGE_OWN(message) *)combined;
    for (size_t i = 0; i < count; i++)
        targets[slots[i]] = BARGE_OWN(combine)(targets[slots[i]], ((const BARGE_OWN(message) *)arrived)[i]);
}

static const barge_combiner BARGE_OWN(combiner) = {sizeof(BARGE_OWN(message)), BARGE_OWN(gather), BARGE_OWN(merge)};

#undef BARGE_ALONG
#undef BARGE_OWN
#undef BARGE_COMBINER
