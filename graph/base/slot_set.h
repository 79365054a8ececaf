/* A set of one rank's slots that can tell each member's place in it, in a quarter of a byte for every slot. */
#ifndef BARGE_SLOT_SET_H
#define BARGE_SLOT_SET_H

#include <barge/base.h>

/* Sixty-four slots: which are members, and how many earlier ones are. A set starts as zeros. */
typedef struct slot_word {
    uint64_t bits, before;
} slot_word;

static inline size_t slot_set_words(uint64_t slots) { return slots / 64 + 1; }
static inline void slot_set_add(slot_word *set, uint32_t slot) { set[slot / 64].bits |= (uint64_t)1 << slot % 64; }
static inline bool slot_set_has(const slot_word *set, uint32_t slot) { return set[slot / 64].bits >> slot % 64 & 1; }

/* Ends the adding. Returns how many members there are, and lists them in `members` unless that is null. */
static inline uint64_t slot_set_close(slot_word *set, size_t words, uint32_t *members) {
    uint64_t count = 0;
    for (size_t word = 0; word < words; word++) {
        set[word].before = count;
        for (uint64_t bits = set[word].bits; bits; bits &= bits - 1, count++)
            if (members) members[count] = (uint32_t)(64 * word + (size_t)__builtin_ctzll(bits));
    }
    return count;
}

static inline uint32_t slot_set_place(const slot_word *set, uint32_t slot) {
    const slot_word word = set[slot / 64];
    return (uint32_t)word.before + (uint32_t)__builtin_popcountll(word.bits & (((uint64_t)1 << slot % 64) - 1));
}

#endif
