/* Hashes byte strings, and converts between them and integers. */
#ifndef BARGE_UTIL_TEXT_H
#define BARGE_UTIL_TEXT_H

#include <barge/texts.h>

/* The same on all ranks; not for security. */
BARGE_INTERNAL uint64_t barge_text_hash(barge_text text);

/* Whether `text` is a decimal below 2^64 without sign or leading zeros, and so an integer id. */
BARGE_INTERNAL bool barge_text_to_integer(barge_text text, uint64_t *number);

/* Writes `number` in decimal and returns its end. `text` must have room for BARGE_INTEGER_DIGITS. */
BARGE_INTERNAL char *barge_format_integer(char *text, uint64_t number);

enum { BARGE_INTEGER_DIGITS = 20 };

/* The length of the well-formed UTF-8 character of 2 to 4 bytes at `bytes`, or 0 (RFC 3629, section 4). */
BARGE_INTERNAL size_t barge_utf8_character_bytes(const unsigned char *bytes, size_t left);
BARGE_INTERNAL bool barge_text_is_utf8(barge_text text);

/* Adds to the string `text` as printf would, as far as it fits. */
BARGE_INTERNAL void barge_append(char *text, size_t capacity, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define BARGE_APPEND(array, ...) barge_append(array, sizeof(array), __VA_ARGS__)

#endif
