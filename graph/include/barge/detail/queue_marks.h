/* How the threads of a prioritized program share its targets: the marks that say whose turn is due, and atomic access
 * to the inbox. A target may stand in the queues several times; the first entry that is taken clears its mark. */
#ifndef BARGE_DETAIL_QUEUE_MARKS_H
#define BARGE_DETAIL_QUEUE_MARKS_H

#include <barge/detail/engine.h>

static inline bool barge_is_queued(const barge_frame *frame, uint32_t target) {
    return __atomic_load_n(&frame->marks[target].is_queued, __ATOMIC_RELAXED);
}

/* Queues a target for a later step. */
static inline void barge_put_off_target(const barge_frame *frame, barge_relaxer *own, uint32_t target, uint64_t key) {
    __atomic_store_n(&frame->marks[target].is_queued, 1, __ATOMIC_RELEASE);
    barge_queue_add(frame->context, &own->queue, key, target);
}

/* Queues a target for this step's next round if its key is near, and otherwise for a later step. */
static inline void barge_queue_target(const barge_frame *frame, barge_relaxer *own, uint32_t target, uint64_t key) {
    if (key >= frame->near_below) {
        barge_put_off_target(frame, own, target, key);
        return;
    }
    __atomic_store_n(&frame->marks[target].is_queued, 1, __ATOMIC_RELEASE);
    barge_array_add_target(frame->context, &own->near, target);
}

/* Returns the target's progress, which the caller must store again when it is done; or BARGE_IN_HAND if the entry is
 * spent. It is if another thread has the target: that one sees all that came before this round, and whatever comes
 * during the round makes a new entry. Only a vertex with a state of its own `needs_hand`, which keeps other threads
 * away. */
static inline uint8_t barge_take_target(const barge_frame *frame, uint32_t target, bool is_shared, bool needs_hand) {
    barge_queue_marks *marks = &frame->marks[target];
    if (!barge_is_queued(frame, target)) return BARGE_IN_HAND;
    if (!is_shared) {
        marks->is_queued = 0;
        return marks->progress;
    }
    if (!needs_hand) {
        const bool is_first = __atomic_exchange_n(&marks->is_queued, 0, __ATOMIC_ACQ_REL);
        return is_first ? __atomic_load_n(&marks->progress, __ATOMIC_RELAXED) : (uint8_t)BARGE_IN_HAND;
    }
    const uint8_t progress = __atomic_exchange_n(&marks->progress, BARGE_IN_HAND, __ATOMIC_ACQUIRE);
    /* An exchange rather than a store, so that the inbox is read only afterwards. */
    if (progress != BARGE_IN_HAND) (void)__atomic_exchange_n(&marks->is_queued, 0, __ATOMIC_ACQ_REL);
    return progress;
}

/* Asks for the start of a vertex's edges, and for their end. The processor sees the middle of a long row coming. */
static inline __attribute__((always_inline)) void barge_prefetch_edges(const barge_frame *frame, barge_side side,
                                                                       size_t slot) {
    const uint64_t first = side.starts[slot];
    const uint64_t end = side.starts[slot + 1];
    __builtin_prefetch(side.targets + first);
    if (side.weights) __builtin_prefetch(side.weights + first);
    if (side.weights) __builtin_prefetch(side.weights + end - 1);
    if (frame->has_locality) return;
    __builtin_prefetch(side.targets + end);
    if (side.weights) __builtin_prefetch(side.weights + (first + end) / 2);
}

static inline void barge_lock_target(const barge_frame *frame, uint32_t target) {
    while (__atomic_exchange_n(&frame->locks[target % BARGE_MESSAGE_LOCKS], 1, __ATOMIC_ACQUIRE)) continue;
}

static inline void barge_unlock_target(const barge_frame *frame, uint32_t target) {
    __atomic_store_n(&frame->locks[target % BARGE_MESSAGE_LOCKS], 0, __ATOMIC_RELEASE);
}

/* The next two move values of any type that have 4 or 8 bytes. */
typedef uint32_t __attribute__((may_alias)) barge_any_word32;
typedef uint64_t __attribute__((may_alias)) barge_any_word64;

static inline __attribute__((always_inline)) void barge_load_word(const void *place, void *value, size_t size) {
    const uint64_t word = size == sizeof(uint32_t) ? __atomic_load_n((const barge_any_word32 *)place, __ATOMIC_RELAXED)
                                                   : __atomic_load_n((const barge_any_word64 *)place, __ATOMIC_RELAXED);
    memcpy(value, &word, size < sizeof word ? size : sizeof word);
}

static inline __attribute__((always_inline)) bool barge_replace_word(void *place, const void *expected,
                                                                     const void *wanted, size_t size) {
    uint64_t old_word = 0;
    uint64_t new_word = 0;
    memcpy(&old_word, expected, size < sizeof old_word ? size : sizeof old_word);
    memcpy(&new_word, wanted, size < sizeof new_word ? size : sizeof new_word);
    if (size == sizeof(uint32_t))
        return __sync_bool_compare_and_swap((barge_any_word32 *)place, (uint32_t)old_word, (uint32_t)new_word);
    return __sync_bool_compare_and_swap((barge_any_word64 *)place, old_word, new_word);
}

#endif
