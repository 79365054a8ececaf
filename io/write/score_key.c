/* The key of a magnitude is its decimal exponent above its digits. At 17 digits all doubles print differently, so there
 * it is simply their bits. */
#include "score_key.h"

#include "util/util.h"

#include <math.h>
#include <stdlib.h>

enum {
    EXPONENT_BIAS = 325, /* the least double is 5e-324 */
    EXACT_POWERS = 23,   /* of ten, as doubles */
    EXACT_DIGITS = 15,   /* of any integer, as a double, with a bit to spare for halves */
    CROWDED_DIGITS = 16  /* which leave room for the exponent and the sign only if no bit is wasted */
};

static const double powers_of_ten[EXACT_POWERS] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
static const uint64_t crowded_base = 10000000000000000U;

/* The value d.ddd times 10^exponent, where `mantissa` has all the digits. */
typedef struct decimal {
    int exponent;
    uint64_t mantissa;
} decimal;

/* A decimal digit takes just under 10/3 bits. */
static int mantissa_bits(int digits) { return (digits * 10 + 2) / 3; }

static uint64_t pack(decimal number, int digits) {
    const uint64_t exponent = (uint64_t)((int64_t)number.exponent + EXPONENT_BIAS);
    return (digits == CROWDED_DIGITS ? exponent * crowded_base : exponent << mantissa_bits(digits)) + number.mantissa;
}

static decimal unpack(uint64_t key, int digits) {
    if (digits == CROWDED_DIGITS)
        return (decimal){.exponent = (int)(key / crowded_base) - EXPONENT_BIAS, .mantissa = key % crowded_base};
    const int bits = mantissa_bits(digits);
    return (decimal){.exponent = (int)(key >> bits) - EXPONENT_BIAS, .mantissa = key & (((uint64_t)1 << bits) - 1)};
}

static decimal round_by_printing(double magnitude, int digits) {
    char text[DOUBLE_TEXT_BYTES + 1];
    *barge_format_scientific(text, magnitude, digits - 1) = '\0';
    const char *next = text;
    uint64_t mantissa = 0;
    for (; *next != 'e'; next++)
        if (*next != '.') mantissa = 10 * mantissa + (uint64_t)(*next - '0');
    return (decimal){.exponent = (int)strtol(next + 1, NULL, 10), .mantissa = mantissa};
}

/* Usually one multiplication by an exact power of ten does it. */
static decimal round_to_digits(double magnitude, uint64_t bits, int digits) {
    /* The floor of log10, or one less: 78913 / 2^18 is just under log10(2). */
    const int exponent = (((int)(bits >> 52) - 1023) * 78913) >> 18;
    const int scale = digits - 1 - exponent;
    if (digits > EXACT_DIGITS || scale < 1 || scale >= EXACT_POWERS) return round_by_printing(magnitude, digits);
    const int shortfall = magnitude * powers_of_ten[scale] >= powers_of_ten[digits];
    const double scaled = magnitude * powers_of_ten[scale - shortfall];
    const double nearest = (double)(int64_t)(scaled + 0.5);
    /* One rounded product cannot cross a half, which is itself a double; it can only land on it. */
    if (nearest - scaled == 0.5 || nearest == powers_of_ten[digits]) return round_by_printing(magnitude, digits);
    return (decimal){.exponent = exponent + shortfall, .mantissa = (uint64_t)(int64_t)nearest};
}

uint64_t barge_score_key(double score, int digits) {
    if (score == 0) return KEY_OF_ZERO;
    if (isnan(score)) return KEY_OF_NAN;
    if (isinf(score)) return score > 0 ? KEY_OF_INFINITY : KEY_OF_MINUS_INFINITY;
    const double magnitude = fabs(score);
    uint64_t key;
    memcpy(&key, &magnitude, sizeof key);
    if (digits < MOST_DIGITS) key = pack(round_to_digits(magnitude, key, digits), digits);
    return score > 0 ? KEY_OF_ZERO + key : KEY_OF_ZERO - key;
}

static char *format_exponent(char *text, int exponent) {
    *text++ = 'e';
    *text++ = exponent < 0 ? '-' : '+';
    const int size = abs(exponent);
    if (size >= 100) *text++ = (char)('0' + size / 100);
    *text++ = (char)('0' + size / 10 % 10);
    *text++ = (char)('0' + size % 10);
    return text;
}

char *barge_score_key_format(char *text, uint64_t key, int digits) {
    if (key < KEY_OF_ZERO) *text++ = '-';
    const uint64_t magnitude_key = key < KEY_OF_ZERO ? KEY_OF_ZERO - key : key - KEY_OF_ZERO;
    if (magnitude_key == 0 || digits == MOST_DIGITS) {
        double magnitude;
        memcpy(&magnitude, &magnitude_key, sizeof magnitude);
        return barge_format_general(text, magnitude, digits);
    }
    const decimal number = unpack(magnitude_key, digits);
    const bool is_scientific = number.exponent < -4 || number.exponent >= digits;
    const int whole_digits = is_scientific ? 1 : number.exponent + 1;
    char *end;
    if (whole_digits <= 0) {
        memcpy(text, "0.000", sizeof "0.000");
        end = barge_format_integer(text + 2 - whole_digits, number.mantissa);
    } else {
        /* The digits go one place to the right, and those before the point move back. */
        end = barge_format_integer(text + 1, number.mantissa);
        text[0] = text[1];
        for (int i = 1; i < whole_digits; i++) text[i] = text[i + 1];
        text[whole_digits] = '.';
    }
    while (end[-1] == '0') end--;
    if (end[-1] == '.') end--;
    return is_scientific ? format_exponent(end, number.exponent) : end;
}

double barge_score_of_key(uint64_t key, int digits) {
    if (key == KEY_OF_NAN) return NAN;
    if (key == KEY_OF_INFINITY || key == KEY_OF_MINUS_INFINITY) return key == KEY_OF_INFINITY ? INFINITY : -INFINITY;
    const uint64_t magnitude_key = key < KEY_OF_ZERO ? KEY_OF_ZERO - key : key - KEY_OF_ZERO;
    double magnitude = INFINITY; /* if it was rounded up past the largest double */
    if (digits == MOST_DIGITS) {
        memcpy(&magnitude, &magnitude_key, sizeof magnitude);
    } else {
        char text[DOUBLE_TEXT_BYTES];
        const char *end = barge_score_key_format(text, KEY_OF_ZERO + magnitude_key, digits);
        barge_parse_double(text, (size_t)(end - text), &magnitude);
    }
    return key < KEY_OF_ZERO ? -magnitude : magnitude;
}
