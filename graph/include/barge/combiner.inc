/** \file
 * Generates the typed loops of a barge_combiner, so that no edge costs a call. For a NAME of your choice, define
 *
 *     the type      NAME_message
 *     NAME_message  NAME_identity(void)
 *     NAME_message  NAME_combine(NAME_message a, NAME_message b)     associative and commutative
 *     #define BARGE_COMBINER NAME
 *
 * and include this file, which defines `static const barge_combiner NAME_combiner`. To change a value on its way along
 * an edge, also define BARGE_ALONG(value, weight, user); an unweighted graph's edges weigh 1.
 *
 * For values of a vector register's size or more, define BARGE_WIDE: the loops are then compiled for AVX2 and AVX-512
 * too. Mark the functions BARGE_FN, so that they become part of each.
 *
 * In a CUDA source, mark the functions BARGE_FN and define BARGE_WITH_KERNELS, and the combiner also serves a GPU.
 * If a value has 16, 32, 64 or 128 bytes and the functions treat each 16 of them alike and apart, as for a vector of
 * sums, define BARGE_ELEMENTWISE: several of the GPU's threads then share it, which is much faster. */
#include <barge/sweep.h>

#include <string.h>

#define BARGE_OWN(suffix) BARGE_JOIN(BARGE_COMBINER, suffix)

#if defined(BARGE_WIDE) && !defined(__CUDACC__)
#define BARGE_LOOP BARGE_VECTORIZED static
#else
#define BARGE_LOOP static
#endif

/* Barge's own solvers may sweep narrower values than they combine, but only on the CPU of a lone rank. */
#ifndef BARGE_SWEPT_TYPE
#define BARGE_SWEPT_TYPE BARGE_OWN(message)
#endif

#ifndef BARGE_ALONG
#define BARGE_ALONG(value, weight, user) ((void)(user), (value))
#endif

static inline __attribute__((always_inline)) void BARGE_OWN(carry_edge)(const barge_tile_edge *__restrict edges,
                                                                        const double *__restrict weights, size_t index,
                                                                        const BARGE_SWEPT_TYPE *__restrict sources,
                                                                        BARGE_OWN(message) *__restrict targets,
                                                                        const void *user) {
    (void)weights;
    /* One load for both offsets, since loads are the limit. */
    uint32_t edge;
    memcpy(&edge, edges + index, sizeof edge);
    const size_t source = edge & UINT16_MAX, target = edge >> 16;
    targets[target] =
        BARGE_OWN(combine)(targets[target], BARGE_ALONG(sources[source], weights ? weights[index] : 1.0, user));
}

/* Tiles lie apart, so the edges are asked for well ahead, into the `following` tile. */
static inline __attribute__((always_inline)) void
BARGE_OWN(gather_tile)(const barge_tile_edge *__restrict edges, const double *__restrict weights, size_t count,
                       const barge_tile_edge *following, const BARGE_SWEPT_TYPE *__restrict sources,
                       BARGE_OWN(message) *__restrict targets, const void *user) {
    const size_t run = 16, ahead = 512;
    size_t first = 0;
    for (; first + run <= count; first += run) {
        __builtin_prefetch(first + ahead < count ? edges + first + ahead : following + (first + ahead - count));
        if (weights) __builtin_prefetch(weights + first + ahead / 2);
#ifndef __CUDACC__
#pragma GCC unroll 16
#endif
        for (size_t i = 0; i < run; i++) BARGE_OWN(carry_edge)(edges, weights, first + i, sources, targets, user);
    }
    for (; first < count; first++) BARGE_OWN(carry_edge)(edges, weights, first, sources, targets, user);
}

BARGE_LOOP void BARGE_OWN(gather)(const barge_block *block, const void *values, void *combined, const void *user) {
    BARGE_OWN(message) *targets = (BARGE_OWN(message) *)combined;
    for (uint32_t slot = 0, width = block->continues ? 0 : block->width; slot < width; slot++)
        targets[slot] = BARGE_OWN(identity)();
    for (const barge_tile *tile = block->tiles, *end = tile + block->tile_count; tile < end; tile++) {
        const barge_tile_edge *edges = block->edges + tile->first_edge,
                              *following = block->edges + tile[tile + 1 < end].first_edge;
        const BARGE_SWEPT_TYPE *sources = (const BARGE_SWEPT_TYPE *)values + tile->first_source;
        __builtin_prefetch(following);
        if (block->weights) BARGE_OWN(gather_tile)
        (edges, block->weights + tile->first_edge, tile->edge_count, following, sources, targets, user);
        else BARGE_OWN(gather_tile)(edges, NULL, tile->edge_count, following, sources, targets, user);
    }
}

BARGE_LOOP void BARGE_OWN(merge)(const uint32_t *slots, const void *arrived, size_t count, void *combined) {
    BARGE_OWN(message) *targets = (BARGE_OWN(message) *)combined;
    for (size_t i = 0; i < count; i++)
        targets[slots[i]] = BARGE_OWN(combine)(targets[slots[i]], ((const BARGE_OWN(message) *)arrived)[i]);
}

#if defined(BARGE_WITH_KERNELS) && defined(__CUDACC__)
#include <barge/detail/gpu_combiner.inc>
#define BARGE_KERNELS &BARGE_OWN(kernels)
#else
#define BARGE_KERNELS NULL
#endif

static const barge_combiner BARGE_OWN(combiner) = {sizeof(BARGE_OWN(message)), BARGE_OWN(gather), BARGE_OWN(merge),
                                                   BARGE_KERNELS};

/* A vertex program has more loops to come. */
#ifndef BARGE_PROGRAM
#undef BARGE_LOOP
#undef BARGE_WIDE
#endif
#undef BARGE_KERNELS
#undef BARGE_WITH_KERNELS
#undef BARGE_ELEMENTWISE
#undef BARGE_ALONG
#undef BARGE_SWEPT_TYPE
#undef BARGE_OWN
#undef BARGE_COMBINER
