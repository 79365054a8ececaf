/* Hands the items of a parallel loop to the same threads from pass to pass, as far as that keeps them all busy. Their
 * data is then in the thread's own cache, or at least in the memory of its own NUMA node, which it touched first.
 *
 * Each thread has a range of the items, and takes from the next ranges once its own is empty. This is affinity
 * scheduling (Markatos and LeBlanc, "Using Processor Affinity in Loop Scheduling on Shared-Memory Multiprocessors",
 * 1994). OpenMP's dynamic loop counts the turns, so that no thread searches for an item once there is none. */
#ifndef BARGE_SWEEP_AFFINITY_H
#define BARGE_SWEEP_AFFINITY_H

#include "util/util.h"

#include <omp.h>

typedef struct affinity_range {
    _Alignas(64) uint64_t next; /* on a cache line of its own */
    uint64_t end;
} affinity_range;

typedef struct affinity {
    affinity_range *ranges;
    size_t count;
} affinity;

/* Splits the items among `count` ranges, for which `room` has space. With one range, they are taken in order. */
static inline affinity affinity_start(affinity_range *room, int count, size_t items) {
    for (int i = 0; i < count; i++) {
        const barge_range own = barge_range_even(items, (uint64_t)i, (uint64_t)count);
        room[i] = (affinity_range){.next = own.first, .end = own.end};
    }
    return (affinity){.ranges = room, .count = (size_t)count};
}

/* To be called as often as there are items, by any threads. */
static inline size_t affinity_take(affinity from) {
    for (size_t owner = (size_t)omp_get_thread_num();; owner++) {
        affinity_range *range = &from.ranges[owner % from.count];
        if (__atomic_load_n(&range->next, __ATOMIC_RELAXED) >= range->end) continue;
        const uint64_t item = __atomic_fetch_add(&range->next, 1, __ATOMIC_RELAXED);
        if (item < range->end) return item;
    }
}

#endif
