/* Ids as data tools spell them. pandas writes 12.0 once a column has had a gap, R writes 1e+05, and NumPy 1.000e+00.
 * The digits are read exactly, without passing through a double. */
#include "cells.h"

/* Doubles hold every whole number below this. */
static const uint64_t exact_limit = (uint64_t)1 << 53;

enum {
    MOST_SHORT_DIGITS = 4, /* R shortens only round numbers; a spreadsheet rounds any to six digits */
    MOST_EXPONENT_DIGITS = 3,
    LONGEST_SPELLING = 40
};

/* A number as digits times a power of ten. */
typedef struct decimal {
    char digits[LONGEST_SPELLING];
    int count, power;
    bool is_marked; /* by a point or a sign, so it is no code such as 12345e67 */
} decimal;

static const char *take_digits(const char *next, const char *end, decimal *number) {
    for (; next < end && is_digit(*next); next++) number->digits[number->count++] = *next;
    return next;
}

static bool take_exponent(const char *next, const char *end, decimal *number) {
    if (next == end) return true;
    if ((*next++ | ' ') != 'e') return false;
    if (next < end && *next == '+') {
        number->is_marked = true;
        next++;
    }
    if (next == end || end - next > MOST_EXPONENT_DIGITS) return false;
    int exponent = 0;
    for (; next < end && is_digit(*next); next++) exponent = 10 * exponent + (*next - '0');
    number->power += exponent;
    return next == end;
}

static bool parse_decimal(barge_text text, decimal *number) {
    const char *end = text.bytes + text.size;
    const char *next = take_digits(text.bytes, end, number);
    const int whole_digits = number->count;
    if (next == end || (whole_digits > 1 && text.bytes[0] == '0')) return false;
    if (*next == '.' || (*next == ',' && has_byte(text, 'E'))) {
        next = take_digits(next + 1, end, number);
        if (number->count == whole_digits) return false;
        number->power = whole_digits - number->count;
        number->is_marked = true;
    }
    return take_exponent(next, end, number);
}

/* Whether it is an integer and ".0". A file that has one such id has little else. */
static bool has_usual_spelling(barge_text text, uint64_t *id) {
    if (text.size <= 2 || memcmp(text.bytes + text.size - 2, ".0", 2) != 0) return false;
    return barge_text_to_integer((barge_text){.bytes = text.bytes, .size = text.size - 2}, id) && *id < exact_limit;
}

id_kind barge_classify_id(barge_text text, uint64_t *id) {
    if (text.size == 0 || text.size > LONGEST_SPELLING || !is_digit(text.bytes[0])) return ID_NAME;
    if (has_usual_spelling(text, id)) return ID_SPELLED;
    if (barge_text_to_integer(text, id)) return ID_INTEGER;
    decimal number = {.count = 0};
    if (!parse_decimal(text, &number)) return ID_NAME;

    const int whole_digits = number.count + number.power;
    for (int i = whole_digits; i < number.count; i++)
        if (number.digits[i] != '0') return ID_NAME;
    uint64_t value = 0;
    for (int i = 0; i < whole_digits && value < exact_limit; i++)
        value = 10 * value + (i < number.count ? (uint64_t)(number.digits[i] - '0') : 0);
    const bool lacks_digits = number.power > 0 && number.count > MOST_SHORT_DIGITS;
    if (lacks_digits || value >= exact_limit) return number.is_marked ? ID_ROUNDED : ID_NAME;
    *id = value;
    return ID_SPELLED;
}

gap_kind barge_classify_gap(barge_text text) {
    if (!may_be_gap(text)) return NO_GAP;
    if (text.bytes[0] == '\\') return barge_text_equal(text, text_of("\\N")) ? GAP_MARK : NO_GAP;
    if (text.bytes[0] == '#') {
        /* Every error value of a spreadsheet has a slash or ends in punctuation, unlike a hashtag. */
        const char last = text.bytes[text.size - 1];
        if (last != '!' && last != '?' && (text.size != strlen("#N/A") || text.bytes[2] != '/')) return NO_GAP;
        return barge_is_among(text, "#N/A #REF! #VALUE! #NAME? #NUM! #NULL! #DIV/0!") ? GAP_MARK : NO_GAP;
    }
    return barge_is_among(text, "NA NULL NaN N/A None <NA>") ? GAP_WORD : NO_GAP;
}
