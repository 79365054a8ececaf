/* Small integer helpers for splitting and hashing work. */
#ifndef BARGE_NUMBERS_H
#define BARGE_NUMBERS_H

#include <barge/base.h>

BARGE_FN uint64_t barge_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t barge_max(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t barge_clamp(uint64_t x, uint64_t low, uint64_t high) {
    return barge_min(barge_max(x, low), high);
}
static inline uint64_t barge_divide_up(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }

/* The number of bits needed to write x; 0 for 0. */
static inline unsigned barge_bit_width(uint64_t x) { return x == 0 ? 0 : 64 - (unsigned)__builtin_clzll(x); }

/* Where part `part` of `parts` nearly equal parts of `count` items starts. */
static inline uint64_t barge_share_start(uint64_t count, uint64_t part, uint64_t parts) {
    return count / parts * part + count % parts * part / parts;
}

/* Sets the variable `index` to the first value from `low` below `high` for which `is_before`, an expression in
 * `index`, is false; or to `high`. */
#define BARGE_BISECT(index, low, high, is_before)                                                                      \
    for (__typeof__(index) barge_low_ = (low), barge_high_ = (high);                                                   \
         (index) = barge_low_ + (barge_high_ - barge_low_) / 2, barge_low_ < barge_high_;)                             \
    (is_before) ? (barge_low_ = (index) + 1) : (barge_high_ = (index))

#endif
