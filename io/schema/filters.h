/* The conditions of --where. */
#ifndef BARGE_FILTERS_H
#define BARGE_FILTERS_H

#include "cells.h"

typedef enum filter_test {
    NO_TEST,
    IS_EQUAL,
    IS_UNEQUAL,
    BEGINS_WITH,
    IS_BELOW,
    IS_AT_MOST,
    IS_ABOVE,
    IS_AT_LEAST
} filter_test;

typedef struct row_filter {
    barge_text column, value;
    filter_test test;
    bool is_numeric;    /* the test is an order, and the value a number */
    long double number; /* which holds any 64-bit integer exactly, such as a time in nanoseconds */
} row_filter;

/* Splits COLUMN=VALUE, or the like, at its first operator. Without one, the result has NO_TEST. */
row_filter barge_filter_parse(const char *condition);

/* The name of the column that a condition tests. */
static inline barge_text filter_column(const char *condition) { return barge_filter_parse(condition).column; }

/* Whether the filter is an order whose value is a number to some readers only, as 1,500 is. */
bool barge_filter_is_ambiguous(const row_filter *filter);

typedef enum filter_verdict { FILTER_FAILS, FILTER_PASSES, FILTER_NEEDS_NUMBER } filter_verdict;

filter_verdict barge_filter_judge(const row_filter *filter, barge_text cell, decimal_mark mark);

#endif
