/* Numbers as people write them, with decimal commas and thousands separators. */
#include "cells.h"

enum { LONGEST_NUMBER = 400 };

/* Whether the text is one to three digits and then groups of three, each after a `separator`. */
static bool is_grouped(const char *text, size_t size, char separator) {
    for (size_t i = 0; i < size; i++)
        if ((size - i) % 4 == 0 ? text[i] != separator : !is_digit(text[i])) return false;
    return size > 4 && size % 4 != 0 && text[0] != '0';
}

/* Returns the decimal mark that the text uses or implies; the other one separates thousands. */
static char find_decimal_mark(barge_text text, decimal_mark known, mark_sign *sign) {
    const char *point = memrchr(text.bytes, '.', text.size), *comma = memrchr(text.bytes, ',', text.size);
    const char *last = !point || (comma && comma > point) ? comma : point;
    if (!last) return '.';
    const bool grouped = is_grouped(text.bytes, text.size, *last);
    bool is_comma = (*last == ',') != grouped;
    *sign = is_comma ? SIGN_COMMA : SIGN_POINT;
    if (grouped && text.size < 8) {
        *sign = *last == ',' ? SIGN_TWO_WAY_COMMA : SIGN_TWO_WAY_POINT;
        is_comma = known == MARK_COMMA || (known == MARK_UNSETTLED && *last == ',');
    }
    return is_comma ? ',' : '.';
}

bool barge_number_parse(barge_text text, decimal_mark mark, double *number, mark_sign *sign) {
    *sign = SIGN_NONE;
    if (text.size > 1 && text.bytes[0] == '+') text = (barge_text){text.bytes + 1, text.size - 1};
    if (text.size == 0 || text.size > LONGEST_NUMBER) return false;
    const char decimal = find_decimal_mark(text, mark, sign), thousands = decimal == '.' ? ',' : '.';
    const bool has_thousands = has_byte(text, thousands);
    if (decimal == '.' && !has_thousands) return barge_parse_double(text.bytes, text.size, number);
    const char *fraction = memchr(text.bytes, decimal, text.size);
    if (has_thousands && !is_grouped(text.bytes, fraction ? (size_t)(fraction - text.bytes) : text.size, thousands))
        return false;
    char plain[LONGEST_NUMBER];
    size_t size = 0;
    for (const char *next = text.bytes; next < text.bytes + text.size; next++)
        if (*next != thousands || (fraction && next > fraction)) plain[size++] = (char)(next == fraction ? '.' : *next);
    return barge_parse_double(plain, size, number);
}

bool barge_is_number(barge_text text) {
    if (text.size == 0 || text.bytes[0] > '9') return false;
    return is_integer(text) || barge_number_parse(text, MARK_UNSETTLED, &(double){0}, &(mark_sign){0});
}

barge_text barge_dict_weight(barge_text dict) {
    if (dict.size <= strlen("{}")) return (barge_text){NULL, 0};
    const char *end = dict.bytes + dict.size, *key = memmem(dict.bytes, dict.size, "'weight':", 9);
    if (!key) key = memmem(dict.bytes, dict.size, "\"weight\":", 9);
    if (!key) return (barge_text){NULL, 0};
    const char *start = key + 9, *stop = start;
    /* NumPy's numbers are written as np.float64(1.5). */
    for (; stop < end && *stop != ',' && *stop != '}' && *stop != ')'; stop++)
        if (*stop == '(' || (*stop == ' ' && stop == start)) start = stop + 1;
    return (barge_text){start, (size_t)(stop - start)};
}
