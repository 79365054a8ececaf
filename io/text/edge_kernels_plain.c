/* For processors without the vector kernels: eight digits at a time, in a 64-bit word. */
#include "edge_kernels.h"

#include <string.h>

static const uint64_t each_byte = 0x0101010101010101U;

/* The number that the digits among the first eight bytes make, before any other byte. */
static inline uint64_t convert_word(const char *text, unsigned *digits) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    word ^= '0' * each_byte;
    /* A carry out of a byte only spoils those after it. */
    const uint64_t others = (word | (word + (0x80 - 10) * each_byte)) & 0x80 * each_byte;
    *digits = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    word = *digits > 0 ? word << (64 - 8 * *digits) : 0;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    return (word * 10000 + (word >> 32)) & 0xffffffffU;
}

/* Returns where an id of up to sixteen digits ends, or null if there is none. */
static inline const char *convert_id(const char *text, uint64_t *id) {
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    unsigned digits, more = 0;
    *id = convert_word(text, &digits);
    if (digits == 8) {
        const uint64_t rest = convert_word(text + 8, &more);
        *id = *id * powers[more] + rest;
    }
    return digits == 0 || (text[0] == '0' && digits > 1) ? NULL : text + digits + more;
}

const char *barge_convert_pair(const char *row, char separator, char line_end, barge_edge *edge) {
    const char *next = convert_id(row, &edge->source);
    if (!next || *next != separator || !(next = convert_id(next + 1, &edge->target))) return NULL;
    next += *next == '\r' && line_end == '\n';
    return *next == line_end ? next + 1 : NULL;
}
