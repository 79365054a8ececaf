/* Parses and tests the conditions of --where. An order compares numbers if its value is one, and otherwise bytes, which
 * suits ISO dates. */
#include "filters.h"

#include "util/util.h"

#include <math.h>

/* Those of two characters come first, so that <= is not taken for <. */
static const struct {
    const char *spelling;
    filter_test test;
} operators[] = {{"!=", IS_UNEQUAL}, {"^=", BEGINS_WITH}, {"<=", IS_AT_MOST}, {">=", IS_AT_LEAST},
                 {"=", IS_EQUAL},    {"<", IS_BELOW},     {">", IS_ABOVE}};

static bool is_order(filter_test test) { return test >= IS_BELOW; }

static barge_text without_spaces_around(barge_text text) {
    while (text.size > 0 && text.bytes[0] == ' ') text = (barge_text){.bytes = text.bytes + 1, .size = text.size - 1};
    while (text.size > 0 && text.bytes[text.size - 1] == ' ') text.size--;
    return text;
}

static bool read_number(barge_text text, decimal_mark mark, long double *number) {
    uint64_t integer = 0;
    if (barge_text_to_integer(text, &integer)) {
        *number = (long double)integer;
        return true;
    }
    double real = 0;
    mark_sign sign;
    if (!barge_number_parse(text, mark, &real, &sign) || isnan(real)) return false;
    *number = real;
    return sign != SIGN_TWO_WAY_COMMA || mark != MARK_UNSETTLED;
}

static row_filter split(const char *condition) {
    for (const char *at = condition; *at; at++)
        for (size_t i = 0; i < sizeof operators / sizeof *operators; i++)
            if (starts_with(text_of(at), operators[i].spelling))
                return (row_filter){.column = {.bytes = condition, .size = (size_t)(at - condition)},
                                    .value = text_of(at + strlen(operators[i].spelling)),
                                    .test = operators[i].test};
    return (row_filter){.column = text_of(condition)};
}

row_filter barge_filter_parse(const char *condition) {
    row_filter filter = split(condition);
    if (!is_order(filter.test)) return filter;
    filter.column = without_spaces_around(filter.column);
    filter.value = without_spaces_around(filter.value);
    filter.is_numeric = read_number(filter.value, MARK_UNSETTLED, &filter.number) && isfinite(filter.number);
    return filter;
}

bool barge_filter_is_ambiguous(const row_filter *filter) {
    return is_order(filter->test) && has_byte(filter->value, ',') && barge_is_number(filter->value);
}

filter_verdict barge_filter_judge(const row_filter *filter, barge_text cell, decimal_mark mark) {
    int order = 0;
    if (filter->is_numeric) {
        long double number = 0;
        if (!read_number(cell, mark, &number)) return FILTER_NEEDS_NUMBER;
        order = (number > filter->number) - (number < filter->number);
    } else {
        if (filter->test == BEGINS_WITH && cell.size > filter->value.size) cell.size = filter->value.size;
        order =
            is_order(filter->test) ? barge_text_compare(cell, filter->value) : !barge_text_equal(cell, filter->value);
    }
    bool passes = order == 0;
    if (filter->test == IS_UNEQUAL) passes = order != 0;
    if (filter->test == IS_BELOW) passes = order < 0;
    if (filter->test == IS_AT_MOST) passes = order <= 0;
    if (filter->test == IS_ABOVE) passes = order > 0;
    if (filter->test == IS_AT_LEAST) passes = order >= 0;
    return passes ? FILTER_PASSES : FILTER_FAILS;
}
