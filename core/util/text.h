/* Hashes byte strings, and converts between them and integers. */
#ifndef BARGE_UTIL_TEXT_H
#define BARGE_UTIL_TEXT_H

#include <barge/texts.h>

/* The same on all ranks; not for security. */
BARGE_INTERNAL uint64_t barge_text_hash(barge_text text);

/* Whether `text` is a decimal below 2^64 without sign or leading zeros, and so an integer id. */
BARGE_INTERNAL bool barge_text_to_integer(barge_text text, uint64_t *number);

enum { BARGE_INTEGER_DIGITS = 20, BARGE_EIGHT_DIGITS = 100000000 };

/* "00000000" as a word. */
#define BARGE_ZERO_DIGITS 0x3030303030303030U

/* The eight digits of a number below 10^8, one to a byte, in the order of the text. Each step halves all groups. */
static inline uint64_t barge_spread_digits(uint32_t number) {
    const uint32_t high = number / 10000, low = number - 10000 * high;
    const uint32_t high_hundreds = high * 5243 >> 19, low_hundreds = low * 5243 >> 19;
    const uint32_t high_twos = high_hundreds | (high - 100 * high_hundreds) << 16;
    const uint32_t low_twos = low_hundreds | (low - 100 * low_hundreds) << 16;
    const uint32_t high_tens = high_twos * 103 >> 10 & 0x000f000f, low_tens = low_twos * 103 >> 10 & 0x000f000f;
    return (high_tens | (high_twos - 10 * high_tens) << 8) | (uint64_t)(low_tens | (low_twos - 10 * low_tens) << 8)
                                                                 << 32;
}

/* The other way round. False if a byte is above 9. */
static inline bool barge_join_digits(uint64_t digits, uint64_t *number) {
    const uint64_t twos = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffU;
    const uint64_t fours = (twos * 100 + (twos >> 16)) & 0x0000ffff0000ffffU;
    *number = (fours * 10000 + (fours >> 32)) & 0xffffffffU;
    /* A carry out of a byte comes only from one that is no digit. */
    return ((digits | (digits + 0x7676767676767676U)) & 0x8080808080808080U) == 0;
}

/* Writes such digits, without zeros before the first other one, in room for eight. Returns their end. */
static inline char *barge_format_digits(char *text, uint64_t digits) {
    const unsigned leading_zeros = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    const uint64_t characters = (digits | BARGE_ZERO_DIGITS) >> 8 * leading_zeros;
    memcpy(text, &characters, sizeof characters);
    return text + sizeof characters - leading_zeros;
}

/* Writes `number` in decimal and returns its end. `text` must have room for BARGE_INTEGER_DIGITS. */
BARGE_INTERNAL char *barge_format_integer(char *text, uint64_t number);

/* The length of the well-formed UTF-8 character of 2 to 4 bytes at `bytes`, or 0 (RFC 3629, section 4). */
BARGE_INTERNAL size_t barge_utf8_character_bytes(const unsigned char *bytes, size_t left);
BARGE_INTERNAL bool barge_text_is_utf8(barge_text text);

/* Adds to the string `text` as printf would, as far as it fits. */
BARGE_INTERNAL void barge_append(char *text, size_t capacity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define BARGE_APPEND(array, ...) barge_append(array, sizeof(array), __VA_ARGS__)

#endif
