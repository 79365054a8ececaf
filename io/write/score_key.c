/* The key of a magnitude is its decimal exponent above its digits. At 17 digits all doubles print differently, so there
 * it is simply their bits. */
#include "score_key.h"

#include "util/util.h"

#include <math.h>
#include <stdlib.h>

enum {
    EXPONENT_BIAS = 325, /* the least double is 5e-324 */
    POWERS = 60,         /* of ten, in the table; hardly any score is smaller than they reach */
    EXACT_POWERS = 23,   /* of those */
    EXACT_DIGITS = 15,   /* of any integer, as a double, with a bit to spare for halves */
    QUICK_DIGITS = 9,    /* which are one digit and a word of eight */
    CROWDED_DIGITS = 16  /* which leave room for the exponent and the sign only if no bit is wasted */
};

#define TEN_POWERS(tens)                                                                                               \
    1e##tens##0, 1e##tens##1, 1e##tens##2, 1e##tens##3, 1e##tens##4, 1e##tens##5, 1e##tens##6, 1e##tens##7,            \
        1e##tens##8, 1e##tens##9
static const double powers_of_ten[POWERS] = {TEN_POWERS(0), TEN_POWERS(1), TEN_POWERS(2),
                                             TEN_POWERS(3), TEN_POWERS(4), TEN_POWERS(5)};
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

static inline uint64_t bits_of(double number) {
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    return bits;
}

/* The floor of log10, or one less: 78913 / 2^18 is just under log10(2). */
static inline int rough_exponent(double score) { return (((int)(bits_of(score) >> 52 & 0x7ff) - 1023) * 78913) >> 18; }

/* Usually one multiplication by a power of ten finds the digits. A score for which it cannot gets KEY_OF_NAN. The
 * powers are looked up first, so that the second loop runs in vector instructions. */
BARGE_VECTORIZED static void round_by_multiplying(const double *restrict scores, size_t count, int digits,
                                                  uint64_t *restrict keys) {
    double powers[KEY_BATCH], lower_powers[KEY_BATCH];
    for (size_t i = 0; i < count; i++) {
        const int scale = digits - 1 - rough_exponent(scores[i]);
        const bool is_listed = scale >= 1 && scale < POWERS;
        powers[i] = is_listed ? powers_of_ten[scale] : NAN;
        lower_powers[i] = is_listed ? powers_of_ten[scale - 1] : NAN;
    }
    const double limit = powers_of_ten[digits];
    const double rounder = 0x1p52; /* adding it leaves the nearest integer in the low bits */
    const uint64_t bits = (uint64_t)mantissa_bits(digits);
    for (size_t i = 0; i < count; i++) {
        const double larger = fabs(scores[i]) * powers[i], smaller = fabs(scores[i]) * lower_powers[i];
        const double scaled = larger >= limit ? smaller : larger;
        const double nearest = (scaled + rounder) - rounder;
        /* With an exact power, the rounded product cannot cross a half, which is itself a double; it can only land on
         * it. A rounded power may move it by two units in the last place. */
        const double doubt = powers[i] < powers_of_ten[EXACT_POWERS] ? 0 : scaled * 0x1p-51;
        const bool is_sure = (fabs(nearest - scaled) < 0.5 - doubt) & (nearest < limit);
        const uint64_t exponent = (uint64_t)(rough_exponent(scores[i]) + EXPONENT_BIAS) + (larger >= limit ? 1U : 0U);
        const uint64_t key = (exponent << bits) + (bits_of(scaled + rounder) - bits_of(rounder));
        const uint64_t signed_key = scores[i] > 0 ? KEY_OF_ZERO + key : KEY_OF_ZERO - key;
        keys[i] = is_sure ? signed_key : KEY_OF_NAN;
    }
}

static uint64_t key_of_any_score(double score, int digits) {
    if (score == 0) return KEY_OF_ZERO;
    if (isnan(score)) return KEY_OF_NAN;
    if (isinf(score)) return score > 0 ? KEY_OF_INFINITY : KEY_OF_MINUS_INFINITY;
    const double magnitude = fabs(score);
    const uint64_t key = digits < MOST_DIGITS ? pack(round_by_printing(magnitude, digits), digits) : bits_of(magnitude);
    return score > 0 ? KEY_OF_ZERO + key : KEY_OF_ZERO - key;
}

void barge_score_keys(const double *scores, size_t count, int digits, uint64_t *keys) {
    if (digits <= EXACT_DIGITS) round_by_multiplying(scores, count, digits, keys);
    for (size_t i = 0; i < count; i++)
        if (digits > EXACT_DIGITS || keys[i] == KEY_OF_NAN) keys[i] = key_of_any_score(scores[i], digits);
}

static inline char *format_exponent(char *text, int exponent) {
    *text++ = 'e';
    *text++ = exponent < 0 ? '-' : '+';
    const unsigned size = (unsigned)abs(exponent);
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

/* The usual score is below 1, so it has at most one digit before the point. The loop has no branch,
 * so that it runs in vector instructions. */
BARGE_VECTORIZED static void format_fractions(const uint64_t *restrict keys, size_t count, int digits,
                                              short_texts *restrict texts) {
    const uint64_t bits = (uint64_t)mantissa_bits(digits);
    const uint32_t padding = (uint32_t)powers_of_ten[QUICK_DIGITS - digits];
    for (size_t i = 0; i < count; i++) {
        const uint64_t magnitude = keys[i] - KEY_OF_ZERO;
        const uint64_t places = EXPONENT_BIAS - (magnitude >> bits); /* of the first digit, after the point */
        const uint32_t mantissa = (uint32_t)(magnitude - (magnitude >> bits << bits)) * padding;
        const uint64_t first = '0' + mantissa / BARGE_EIGHT_DIGITS;
        const uint64_t rest = barge_spread_digits(mantissa % BARGE_EIGHT_DIGITS);

        /* Zeros at the end are dropped. A byte of `kept` is 1 if it or a later one is not zero. */
        uint64_t kept = (rest + 0x7f7f7f7f7f7f7f7fU) >> 7 & 0x0101010101010101U;
        kept |= kept >> 8;
        kept |= kept >> 16;
        kept |= kept >> 32;
        kept += kept >> 32;
        kept += kept >> 16;
        const uint64_t length = (kept + (kept >> 8)) & 0xff;

        /* The parts are as in "1." "25" "e-07", or else as in "0.00" "1" "25". */
        const bool is_scientific = places > 4;
        const uint64_t tens = (uint32_t)places * 103 >> 10;
        const uint64_t exponent = ('e' | '-' << 8) + (('0' + tens) << 16) + (('0' + places - 10 * tens) << 24);
        const uint64_t characters = rest | BARGE_ZERO_DIGITS;
        texts->parts[0][i] = is_scientific ? first | '.' << 8 : BARGE_ZERO_DIGITS ^ ('0' ^ '.') << 8;
        texts->parts[1][i] = is_scientific ? characters : first;
        texts->parts[2][i] = is_scientific ? exponent : characters;
        const uint64_t opening_bytes = is_scientific ? (length > 0 ? 2 : 1) : places + 1;
        texts->sizes[0][i] = places - 1 < 99 ? opening_bytes : 0;
        texts->sizes[1][i] = is_scientific ? length : 1;
        texts->sizes[2][i] = is_scientific ? 4 : length;
    }
}

void barge_score_keys_format(const uint64_t *keys, size_t count, int digits, short_texts *texts) {
    if (digits <= QUICK_DIGITS)
        format_fractions(keys, count, digits, texts);
    else
        memset(texts->sizes[0], 0, count * sizeof(uint64_t));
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
