/* Ids and digits are most of what Barge writes. std::to_chars takes twice as long over them, and its templates would
 * add symbols of their own to the library. */
#include "text.h"

/* Each lists ten times as many as the one before, after the digits in `first`. */
#define LAST_DIGITS(first)                                                                                             \
    (first), (first) + 0x10000, (first) + 0x20000, (first) + 0x30000, (first) + 0x40000, (first) + 0x50000,            \
        (first) + 0x60000, (first) + 0x70000, (first) + 0x80000, (first) + 0x90000
#define TWO_DIGITS(first)                                                                                              \
    LAST_DIGITS(first), LAST_DIGITS((first) + 0x100), LAST_DIGITS((first) + 0x200), LAST_DIGITS((first) + 0x300),      \
        LAST_DIGITS((first) + 0x400), LAST_DIGITS((first) + 0x500), LAST_DIGITS((first) + 0x600),                      \
        LAST_DIGITS((first) + 0x700), LAST_DIGITS((first) + 0x800), LAST_DIGITS((first) + 0x900)

const uint32_t barge_three_digits[1000] = {TWO_DIGITS(0), TWO_DIGITS(1), TWO_DIGITS(2), TWO_DIGITS(3), TWO_DIGITS(4),
                                           TWO_DIGITS(5), TWO_DIGITS(6), TWO_DIGITS(7), TWO_DIGITS(8), TWO_DIGITS(9)};

char *barge_format_long_integer(char *text, uint64_t number) {
    const uint64_t characters = barge_spread_digits(number % BARGE_EIGHT_DIGITS) | BARGE_ZERO_DIGITS;
    return mempcpy(barge_format_integer(text, number / BARGE_EIGHT_DIGITS), &characters, sizeof characters);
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
