/* A bit set of one rank's slots that can tell each member's place in it, in constant time. Each word of bits lies next
 * to the count of those before it, so a question costs one cache miss, and the set a quarter of a byte a slot. */
#ifndef BARGE_SLOT_SET_H
#define BARGE_SLOT_SET_H

#include <barge/detail/bit_set.h>

/* A set of the slots below some count is barge_bits_words of these, and starts as zeros. */
typedef struct slot_word {
    uint64_t bits, before;
} slot_word;

static inline void slot_set_add(slot_word *set, uint32_t slot) { set[slot / BARGE_WORD_BITS].bits |= barge_bit(slot); }

static inline bool slot_set_has(const slot_word *set, uint32_t slot) {
    return (set[slot / BARGE_WORD_BITS].bits & barge_bit(slot)) != 0;
}

/* Ends the adding. Returns how many members there are, and lists them in `members` unless that is null. */
static inline uint64_t slot_set_close(slot_word *set, size_t words, uint32_t *members) {
    uint64_t count = 0;
    for (size_t word = 0; word < words; word++) {
        set[word].before = count;
        BARGE_EACH_BIT(slot, set[word].bits, word * BARGE_WORD_BITS) {
            if (members) members[count] = (uint32_t)slot;
            count++;
        }
    }
    return count;
}

/* How many members are below `slot`. */
static inline uint32_t slot_set_place(const slot_word *set, uint32_t slot) {
    const slot_word word = set[slot / BARGE_WORD_BITS];
    return (uint32_t)word.before + barge_count_bits(word.bits & (barge_bit(slot) - 1));
}

#endif
