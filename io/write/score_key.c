/* A key is the decimal exponent above the digits. At 17 digits all doubles print differently, and it is their bits. */
#include "score_key.h"

#include "util/util.h"

#include <barge/output.h>

#include <stdlib.h>
#include <string.h>

enum { EXPONENT_BIAS = 325, EXACT_POWERS = 23, EXACT_DIGITS = 15 };

static const double powers_of_ten[EXACT_POWERS] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static int mantissa_bits(int digits) { return (digits * 10 + 2) / 3; }

static uint64_t pack(int exponent, uint64_t mantissa, int digits) {
    return (uint64_t)(exponent + EXPONENT_BIAS) << mantissa_bits(digits) | mantissa;
}

static uint64_t key_from_text(double score, int digits) {
    char text[DOUBLE_TEXT_BYTES + 1], *next = text;
    *barge_format_scientific(text, score, digits - 1) = '\0';
    uint64_t mantissa = 0;
    for (; *next != 'e'; next++)
        if (*next != '.') mantissa = 10 * mantissa + (uint64_t)(*next - '0');
    return pack((int)strtol(next + 1, NULL, 10), mantissa, digits);
}

uint64_t barge_score_key(double score, int digits) {
    uint64_t bits;
    memcpy(&bits, &score, sizeof bits);
    if (score == 0) return 0;
    if (digits == MOST_DIGITS) return bits;
    /* The floor of log10, or one less. */
    int exponent = (((int)(bits >> 52) - 1023) * 78913) >> 18;
    const int scale = digits - 1 - exponent;
    if (digits > EXACT_DIGITS || scale < 1 || scale >= EXACT_POWERS) return key_from_text(score, digits);
    const int surplus = score * powers_of_ten[scale] >= powers_of_ten[digits];
    exponent += surplus;
    /* One rounded product cannot cross a half, which is itself a double; it can only land on it. */
    const double scaled = score * powers_of_ten[scale - surplus], nearest = (double)(int64_t)(scaled + 0.5);
    if (nearest - scaled == 0.5 || nearest == powers_of_ten[digits]) return key_from_text(score, digits);
    return pack(exponent, (uint64_t)(int64_t)nearest, digits);
}

char *barge_score_key_format(char *text, uint64_t key, int digits) {
    if (key == 0 || digits == MOST_DIGITS) {
        double score;
        memcpy(&score, &key, sizeof score);
        return barge_format_general(text, score, digits);
    }
    const int exponent = (int)(key >> mantissa_bits(digits)) - EXPONENT_BIAS;
    const bool scientific = exponent < -4 || exponent >= digits;
    const int whole_digits = scientific ? 1 : exponent + 1;
    if (whole_digits <= 0) memcpy(text, "0.000", sizeof "0.000");
    /* The digits go one place to the right, and those before the point move back. */
    char *end = barge_format_integer(text + (whole_digits > 0 ? 1 : 2 - whole_digits),
                                     key & (((uint64_t)1 << mantissa_bits(digits)) - 1));
    if (whole_digits > 0) {
        text[0] = text[1];
        for (int i = 1; i < whole_digits; i++) text[i] = text[i + 1];
        text[whole_digits] = '.';
    }
    while (end[-1] == '0') end--;
    if (end[-1] == '.') end--;
    if (!scientific) return end;
    *end++ = 'e';
    *end++ = exponent < 0 ? '-' : '+';
    const int size = abs(exponent);
    if (size >= 100) *end++ = (char)('0' + size / 100);
    *end++ = (char)('0' + size / 10 % 10);
    *end++ = (char)('0' + size % 10);
    return end;
}
