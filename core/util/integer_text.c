/* Ids and digits are most of what Barge writes. std::to_chars takes twice as long over them, and its templates would
 * add symbols of their own to the library. */
#include "text.h"

char *barge_format_integer(char *text, uint64_t number) {
    const uint64_t digits = barge_spread_digits((uint32_t)(number % BARGE_EIGHT_DIGITS));
    if (number < BARGE_EIGHT_DIGITS) return barge_format_digits(text, digits);
    const uint64_t characters = digits | BARGE_ZERO_DIGITS;
    return mempcpy(barge_format_integer(text, number / BARGE_EIGHT_DIGITS), &characters, sizeof characters);
}

/* For four to eight bytes, which two loads cover without a loop. False unless all are digits. */
static inline bool convert_word(barge_text text, uint64_t *number) {
    uint32_t first, last;
    memcpy(&first, text.bytes, sizeof first);
    memcpy(&last, text.bytes + text.size - sizeof last, sizeof last);
    const uint32_t zeros = (uint32_t)BARGE_ZERO_DIGITS;
    const uint64_t digits = (uint64_t)(first ^ zeros) << 8 * (sizeof(uint64_t) - text.size) | (uint64_t)(last ^ zeros)
                                                                                                  << 32;
    return barge_join_digits(digits, number);
}

bool barge_text_to_integer(barge_text text, uint64_t *number) {
    if (text.size >= sizeof(uint32_t) && text.size <= sizeof(uint64_t))
        return convert_word(text, number) && text.bytes[0] != '0';
    uint64_t value = 0;
    for (size_t i = 0; i < text.size; i++) {
        const unsigned digit = (unsigned)text.bytes[i] - '0';
        if (digit > 9 || __builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *number = value;
    return text.size == 1 || (text.size > 1 && text.bytes[0] != '0');
}
