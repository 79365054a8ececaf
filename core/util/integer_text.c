/* Ids and digits are most of what Barge writes. std::to_chars takes twice as long over them, and its templates would
 * add symbols of their own to the library. */
#include "text.h"

#include <string.h>

enum { EIGHT_DIGITS = 100000000 };

/* The eight digits of a number below 10^8, one to a byte, in the order of the text. Each line halves all groups. */
static inline uint64_t spread_digits(uint64_t number) {
    const uint64_t fours = number / 10000 | number % 10000 << 32;
    const uint64_t hundreds = fours * 10486 >> 20 & 0x0000007f0000007fU, twos = hundreds | (fours - 100 * hundreds)
                                                                                               << 16;
    const uint64_t tens = twos * 103 >> 10 & 0x000f000f000f000fU;
    return tens | (twos - 10 * tens) << 8;
}

char *barge_format_integer(char *text, uint64_t number) {
    const uint64_t digits = spread_digits(number % EIGHT_DIGITS);
    unsigned leading_zeros = 0;
    if (number >= EIGHT_DIGITS)
        text = barge_format_integer(text, number / EIGHT_DIGITS);
    else
        leading_zeros = (unsigned)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
    const uint64_t characters = (digits | 0x3030303030303030U) >> 8 * leading_zeros;
    memcpy(text, &characters, sizeof characters);
    return text + sizeof characters - leading_zeros;
}

bool barge_text_to_integer(barge_text text, uint64_t *number) {
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        const unsigned digit = (unsigned)text.bytes[i] - '0';
        if (digit > 9 || __builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *number = value;
    return text.size == 1 || (text.size > 1 && text.bytes[0] != '0');
}
