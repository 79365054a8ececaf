/* Both methods send sets that are made of groups of 16 bytes: bits, or HyperLogLog's registers. For the CPU a group is
 * a vector, since the compiler would copy a plain array through memory at every edge. CUDA has no such vectors. */
#ifndef BARGE_HARMONIC_GROUPS_H
#define BARGE_HARMONIC_GROUPS_H

#include <barge/detail/bit_set.h>

enum { GROUP_BYTES = 16 };

#ifdef __CUDACC__

typedef struct __attribute__((aligned(GROUP_BYTES))) group {
    uint64_t words[2];
} group;

BARGE_FN group group_of(uint64_t low, uint64_t high) { return {{low, high}}; }
BARGE_FN uint64_t word_of(group a, int index) { return a.words[index]; }
BARGE_FN group either_of(group a, group b) { return group_of(a.words[0] | b.words[0], a.words[1] | b.words[1]); }
BARGE_FN group without(group a, group b) { return group_of(a.words[0] & ~b.words[0], a.words[1] & ~b.words[1]); }

/* Registers are below 128, so each one's top bit can hold the borrow of its own subtraction. */
BARGE_FN uint64_t larger_bytes(uint64_t a, uint64_t b) {
    const uint64_t tops = 0x8080808080808080;
    const uint64_t is_no_less = ((a | tops) - b) & tops;
    const uint64_t from_a = is_no_less - (is_no_less >> 7);
    return (a & from_a) | (b & ~from_a);
}

BARGE_FN group larger_of(group a, group b) {
    return group_of(larger_bytes(a.words[0], b.words[0]), larger_bytes(a.words[1], b.words[1]));
}

#else

typedef uint64_t group __attribute__((vector_size(GROUP_BYTES)));

BARGE_FN group group_of(uint64_t low, uint64_t high) { return (group){low, high}; }
BARGE_FN uint64_t word_of(group a, int index) { return a[index]; }
BARGE_FN group either_of(group a, group b) { return a | b; }
BARGE_FN group without(group a, group b) { return a & ~b; }

BARGE_FN group larger_of(group a, group b) {
    typedef uint8_t bytes __attribute__((vector_size(GROUP_BYTES)));
    const bytes of_a = (bytes)a, of_b = (bytes)b;
    bytes larger;
    for (int i = 0; i < GROUP_BYTES; i++) larger[i] = of_a[i] > of_b[i] ? of_a[i] : of_b[i];
    return (group)larger;
}

#endif
#endif
