/* A bit set is an array of 64-bit words that starts as zeros; member i is bit i % 64 of word i / 64. It has no wrapper,
 * so that it can be sent, split among threads by words, and used in kernels. */
#ifndef BARGE_BIT_SET_H
#define BARGE_BIT_SET_H

#include <barge/base.h>

enum { BARGE_WORD_BITS = 64 };

/* The words to allocate for members below `count`. The index `count` itself may be read. */
BARGE_FN size_t barge_bits_words(uint64_t count) { return count / BARGE_WORD_BITS + 1; }

/* The bit that stands for `index` in its word. */
BARGE_FN uint64_t barge_bit(uint64_t index) { return (uint64_t)1 << index % BARGE_WORD_BITS; }

/* The lowest bit that is set in `word`, which must not be 0. */
BARGE_FN unsigned barge_lowest_bit(uint64_t word) {
#ifdef __CUDA_ARCH__
    return (unsigned)__ffsll((long long)word) - 1;
#else
    return (unsigned)__builtin_ctzll(word);
#endif
}

BARGE_FN unsigned barge_count_bits(uint64_t word) {
#ifdef __CUDA_ARCH__
    return (unsigned)__popcll(word);
#else
    return (unsigned)__builtin_popcountll(word);
#endif
}

BARGE_FN bool barge_bits_test(const uint64_t *bits, uint64_t index) {
    return bits[index / BARGE_WORD_BITS] >> index % BARGE_WORD_BITS & 1;
}

BARGE_FN void barge_bits_set(uint64_t *bits, uint64_t index) { bits[index / BARGE_WORD_BITS] |= barge_bit(index); }

BARGE_FN void barge_bits_clear(uint64_t *bits, uint64_t index) { bits[index / BARGE_WORD_BITS] &= ~barge_bit(index); }

/* Adds `index`, and tells whether it is new. */
BARGE_FN bool barge_bits_claim(uint64_t *bits, uint64_t index) {
    if (barge_bits_test(bits, index)) return false;
    barge_bits_set(bits, index);
    return true;
}

/* The next two are for words that other threads are adding to. They order no other memory. */

BARGE_FN bool barge_bits_test_atomic(const uint64_t *bits, uint64_t index) {
#ifdef __CUDA_ARCH__
    const uint64_t word = ((const volatile uint64_t *)bits)[index / BARGE_WORD_BITS];
#else
    const uint64_t word = __atomic_load_n(&bits[index / BARGE_WORD_BITS], __ATOMIC_RELAXED);
#endif
    return (word & barge_bit(index)) != 0;
}

/* Adds `index`, and is true for exactly one of the threads that do so. It reads first, since a write would take the
 * cache line from all other cores even when the bit is set already. */
// NOLINTNEXTLINE(readability-non-const-parameter): the built-in function writes through it
BARGE_FN bool barge_bits_claim_atomic(uint64_t *bits, uint64_t index) {
    if (barge_bits_test_atomic(bits, index)) return false;
    const uint64_t bit = barge_bit(index);
#ifdef __CUDA_ARCH__
    return !(atomicOr((unsigned long long *)&bits[index / BARGE_WORD_BITS], bit) & bit);
#else
    return !(__atomic_fetch_or(&bits[index / BARGE_WORD_BITS], bit, __ATOMIC_RELAXED) & bit);
#endif
}

/* Adds the indices from `first` below `end`. */
BARGE_FN void barge_bits_set_range(uint64_t *bits, uint64_t first, uint64_t end) {
    for (uint64_t index = first; index < end; index = (index | (BARGE_WORD_BITS - 1)) + 1) {
        const uint64_t run = end - index < BARGE_WORD_BITS ? barge_bit(end - index) - 1 : UINT64_MAX;
        bits[index / BARGE_WORD_BITS] |= run << index % BARGE_WORD_BITS;
    }
}

BARGE_FN uint64_t barge_bits_count(const uint64_t *bits, size_t words) {
    uint64_t count = 0;
    for (size_t word = 0; word < words; word++) count += barge_count_bits(bits[word]);
    return count;
}

/* A word with a bit for each of 64 bytes, which is set if the byte has `flag`, itself a single bit. */
BARGE_FN uint64_t barge_bits_of_bytes(const uint8_t *bytes, uint8_t flag) {
    uint64_t word = 0;
    for (unsigned first = 0; first < BARGE_WORD_BITS; first += 8) {
        uint64_t eight;
        __builtin_memcpy(&eight, bytes + first, sizeof eight);
        /* The multiplication gathers the lowest bit of each byte in the highest byte. */
        word |= ((eight / flag & 0x0101010101010101U) * 0x0102040810204080U >> 56) << first;
    }
    return word;
}

/* Adds the members of `from` to `into`. */
BARGE_FN void barge_bits_merge(uint64_t *into, const uint64_t *from, size_t words) {
    for (size_t word = 0; word < words; word++) into[word] |= from[word];
}

/* Runs the next statement for each bit that is set in `word`, from the lowest, with the new uint64_t `index` as `first`
 * plus the bit's position. The word is read once. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `index`
#define BARGE_EACH_BIT(index, word, first)                                                                             \
    for (uint64_t index##_rest_ = (word), index = 0;                                                                   \
         index##_rest_ != 0 && (index = (uint64_t)(first) + barge_lowest_bit(index##_rest_), true);                    \
         index##_rest_ &= index##_rest_ - 1)
// NOLINTEND(bugprone-macro-parentheses)

/* Writes the members in the words from `first_word` below `end_word` in order, and returns how many there are. */
BARGE_FN size_t barge_bits_list(const uint64_t *bits, size_t first_word, size_t end_word, uint32_t *members) {
    size_t count = 0;
    for (size_t word = first_word; word < end_word; word++) {
        BARGE_EACH_BIT(member, bits[word], word * BARGE_WORD_BITS) { members[count++] = (uint32_t)member; }
    }
    return count;
}

#endif
