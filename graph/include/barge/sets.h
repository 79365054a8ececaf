/** \file
 * Union-find over a graph's vertices. Threads join the ends of edges without talking to other ranks; the ranks then
 * reconcile their sets in a number of rounds that grows with the logarithm of the graph, whatever its diameter. */
#ifndef BARGE_SETS_H
#define BARGE_SETS_H

#include <barge/vertices.h>

/** Its fields are private. */
typedef struct barge_sets {
    barge_adjacency adjacency;
    uint32_t *parents; /**< per target number; never above their children */
} barge_sets;

/** Collective. Puts every vertex in a set of its own. The caller releases them, on failure too. Errors: ARGUMENT,
 * MEMORY. Memory: 4 bytes for each target number. */
BARGE_API barge_status barge_sets_create(const barge_adjacency *adjacency, barge_sets *sets);

/** Local. */
BARGE_API void barge_sets_release(barge_sets *sets);

/** Collective. Gives each slot the smallest id in its set; no more can be joined after that. First it joins the sets of
 * the slots that ranks give as `shared`, unless that is BARGE_NOWHERE. Errors: ARGUMENT, MEMORY. Cost: linear, and a
 * few alltoallv for each round. */
BARGE_API barge_status barge_sets_label(barge_sets *sets, uint32_t shared, uint64_t *labels);

/** Local, from any thread. The root of a target's set on this rank. It shortens the path as it goes. */
static inline uint32_t barge_sets_root(const barge_sets *sets, uint32_t target) {
    uint32_t parent = __atomic_load_n(&sets->parents[target], __ATOMIC_RELAXED);
    for (;;) {
        const uint32_t grandparent = __atomic_load_n(&sets->parents[parent], __ATOMIC_RELAXED);
        if (grandparent == parent) return parent;
        __atomic_store_n(&sets->parents[target], grandparent, __ATOMIC_RELAXED);
        target = parent;
        parent = grandparent;
    }
}

/** Local, from any thread. Joins the sets of an own vertex and of any targets. */
static inline void barge_sets_join(const barge_sets *sets, uint32_t slot, const uint32_t *targets, size_t count) {
    uint32_t root = barge_sets_root(sets, slot);
    for (size_t i = 0; i < count; i++) {
        while (__atomic_load_n(&sets->parents[targets[i]], __ATOMIC_RELAXED) != root) {
            const uint32_t other = barge_sets_root(sets, targets[i]);
            uint32_t higher = root > other ? root : other;
            const uint32_t lower = root > other ? other : root;
            const bool are_joined =
                root == other || __atomic_compare_exchange_n(&sets->parents[higher], &higher, lower, true,
                                                             __ATOMIC_RELAXED, __ATOMIC_RELAXED);
            root = are_joined ? lower : barge_sets_root(sets, root);
            if (are_joined) break;
        }
    }
}

/** Local. The same for a slot that is still alone, and a lower one, while no thread is in barge_sets_join. */
static inline void barge_sets_adopt(const barge_sets *sets, uint32_t lower_slot, uint32_t lone_slot) {
    sets->parents[lone_slot] = lower_slot;
}

#endif
