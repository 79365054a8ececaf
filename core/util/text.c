/* The hash multiplies two words at a time, and folds the halves of the product together. */
#include "text.h"

#include <barge/detail/numbers.h>

#include <stdarg.h>
#include <stdio.h>

static inline uint64_t fold_product(uint64_t a, uint64_t b) {
    __extension__ const unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint64_t barge_text_hash(barge_text text) {
    uint64_t hash = text.size, words[2] = {0, 0};
    const uint64_t first_key = 0x9e3779b97f4a7c15U, second_key = 0xd6e8feb86659fd93U;
    if (text.size < sizeof words) {
        for (size_t i = 0; i < text.size; i++) words[i / 8] = words[i / 8] << 8 | (unsigned char)text.bytes[i];
    } else {
        for (size_t at = 0; at + sizeof words < text.size; at += sizeof words) {
            memcpy(words, text.bytes + at, sizeof words);
            hash = fold_product(words[0] ^ first_key, words[1] ^ second_key ^ hash);
        }
        memcpy(words, text.bytes + text.size - sizeof words, sizeof words);
    }
    return barge_mix(fold_product(words[0] ^ first_key, words[1] ^ second_key ^ hash));
}

void barge_append(char *text, size_t capacity, const char *format, ...) {
    const size_t used = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + used, capacity - used, format, arguments);
    va_end(arguments);
}
