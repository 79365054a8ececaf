/* The hash multiplies two words at a time, and folds the halves of the product together. */
#include "text.h"

#include <barge/detail/numbers.h>

#include <stdarg.h>
#include <stdio.h>

static inline uint64_t fold_product(uint64_t a, uint64_t b) {
    __extension__ const unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Up to eight bytes as a number, the first of them highest. The two loads may overlap. */
static inline uint64_t short_word(const char *bytes, size_t size) {
    if (size < sizeof(uint32_t)) {
        uint64_t word = 0;
        for (size_t i = 0; i < size; i++) word = word << 8 | (unsigned char)bytes[i];
        return word;
    }
    uint32_t first, last;
    memcpy(&first, bytes, sizeof first);
    memcpy(&last, bytes + size - sizeof last, sizeof last);
    return (uint64_t)__builtin_bswap32(first) << 8 * (size - sizeof first) | __builtin_bswap32(last);
}

/* Checkpoints hold these hashes, so their values must not change. */
uint64_t barge_text_hash(barge_text text) {
    uint64_t hash = text.size, words[2] = {0, 0};
    const uint64_t first_key = 0x9e3779b97f4a7c15U, second_key = 0xd6e8feb86659fd93U;
    if (text.size < sizeof words) {
        words[0] = short_word(text.bytes, barge_min(text.size, sizeof *words));
        if (text.size > sizeof *words) words[1] = short_word(text.bytes + sizeof *words, text.size - sizeof *words);
    } else {
        for (size_t at = 0; at + sizeof words < text.size; at += sizeof words) {
            memcpy(words, text.bytes + at, sizeof words);
            hash = fold_product(words[0] ^ first_key, words[1] ^ second_key ^ hash);
        }
        memcpy(words, text.bytes + text.size - sizeof words, sizeof words);
    }
    return barge_mix(fold_product(words[0] ^ first_key, words[1] ^ second_key ^ hash));
}

size_t barge_utf8_character_bytes(const unsigned char *bytes, size_t left) {
    const unsigned lead = bytes[0];
    if (lead < 0xc2 || lead > 0xf4) return 0;
    const size_t length = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
    if (length > left) return 0;
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xc0) != 0x80) return 0;
    const bool is_overlong = (lead == 0xe0 && bytes[1] < 0xa0) || (lead == 0xf0 && bytes[1] < 0x90);
    const bool is_no_character = (lead == 0xed && bytes[1] >= 0xa0) || (lead == 0xf4 && bytes[1] >= 0x90);
    return is_overlong || is_no_character ? 0 : length;
}

bool barge_text_is_utf8(barge_text text) {
    const unsigned char *bytes = (const unsigned char *)text.bytes;
    for (size_t i = 0; i < text.size;) {
        const size_t length = bytes[i] < 0x80 ? 1 : barge_utf8_character_bytes(bytes + i, text.size - i);
        if (length == 0) return false;
        i += length;
    }
    return true;
}

void barge_append(char *text, size_t capacity, const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, capacity - used, format, arguments);
    va_end(arguments);
}
