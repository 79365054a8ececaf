/* Sums up a sampled column, and compares two. */
#include "profile.h"

#include <barge/detail/numbers.h>

#include <math.h>

enum {
    FEW_VALUES = 12,    /* months, or ratings in half stars */
    HIGHEST_RATING = 10 /* shows a rating even where there are too few rows to repeat it */
};

static size_t count_digits(barge_text text, size_t from) {
    size_t end = from;
    while (end < text.size && is_digit(text.bytes[end])) end++;
    return end - from;
}

/* 2020-01-31 and 31/01/2020, with anything after them, and 12:30. */
static bool is_time(barge_text text) {
    const size_t first = count_digits(text, 0);
    if (first == 0 || first > 4 || first == text.size) return false;
    const char mark = text.bytes[first];
    const size_t second = count_digits(text, first + 1), after = first + 1 + second;
    if (second == 0 || second > 2) return false;
    if (mark == ':') return first <= 2 && second == 2 && (after == text.size || text.bytes[after] == ':');
    if (after == text.size || text.bytes[after] != mark || (mark != '-' && mark != '/' && mark != '.')) return false;
    const size_t third = count_digits(text, after + 1);
    return first == 4 ? third == 2 || (third == 1 && mark == '/') : third == 4 || (third == 2 && mark == '/');
}

static column_kind kind_of(barge_text text) {
    if (text.size == 0) return HOLDS_GAPS;
    if (count_digits(text, 0) == text.size || is_whole_number(text)) return HOLDS_INTEGERS;
    if (text.size > 1 && text.bytes[0] == '-' && count_digits(text, 1) == text.size - 1) return HOLDS_INTEGERS;
    if (is_time(text)) return HOLDS_TIMES;
    return barge_is_number(text) ? HOLDS_FRACTIONS : HOLDS_NAMES;
}

column_kind barge_column_kind(const row_sample *sample, uint32_t column) {
    size_t counts[KINDS] = {0};
    for (size_t row = sample->first; row < sample->count; row++) counts[kind_of(sample_text(sample, row, column))]++;
    const size_t most = data_rows(sample) - data_rows(sample) / 10;
    if (counts[HOLDS_INTEGERS] >= most) return HOLDS_INTEGERS;
    if (counts[HOLDS_INTEGERS] + counts[HOLDS_FRACTIONS] >= most) return HOLDS_FRACTIONS;
    if (counts[HOLDS_TIMES] >= most) return HOLDS_TIMES;
    return counts[HOLDS_GAPS] > data_rows(sample) / 10 ? HOLDS_GAPS : HOLDS_NAMES;
}

static bool is_unix_time(uint64_t lowest, uint64_t highest) {
    const uint64_t year_1990 = 631152000, year_2040 = 2208988800;
    for (uint64_t unit = 1; unit <= 1000000000; unit *= 1000)
        if (lowest >= year_1990 * unit && highest <= year_2040 * unit) return true;
    return false;
}

void barge_profile(const row_sample *sample, uint32_t column, column_profile *profile) {
    value_set *values = &profile->values;
    const size_t rows = data_rows(sample);
    barge_values_gather(sample, sample->first, column, values);
    profile->column = column;
    profile->kind = barge_column_kind(sample, column);
    profile->is_unique = values->count == rows;

    const bool has_integers = profile->kind == HOLDS_INTEGERS && values->count > 0;
    const uint64_t highest = has_integers ? values->keys[values->count - 1] : UINT64_MAX;
    profile->is_unix_time = has_integers && is_unix_time(values->keys[0], highest);
    profile->has_few_values = (values->count <= FEW_VALUES && 3 * values->count <= rows) || values->count == 1 ||
                              highest <= HIGHEST_RATING ||
                              (has_integers && 4 * values->most_repeats > rows + FEW_VALUES);
    profile->is_sorted = has_integers;
    for (size_t row = sample->first + 1; profile->is_sorted && row < sample->count; row++)
        profile->is_sorted =
            barge_value_key(sample_text(sample, row - 1, column)) <= barge_value_key(sample_text(sample, row, column));
}

static likeness compare_values(const value_set *a, const value_set *b) {
    likeness found = {.distance = a->count == 0 || b->count == 0};
    for (size_t i = 0, j = 0; i < a->count && j < b->count;) {
        const uint64_t key = barge_min(a->keys[i], b->keys[j]);
        found.shared += a->keys[i] == b->keys[j];
        i += a->keys[i] == key;
        j += b->keys[j] == key;
        const double gap = fabs((double)i / (double)a->count - (double)j / (double)b->count);
        if (gap > found.distance) found.distance = gap;
    }
    if (found.shared == 0) return found;
    found.of_smaller = (double)found.shared / (double)barge_min(a->count, b->count);
    found.of_larger = (double)found.shared / (double)barge_max(a->count, b->count);
    return found;
}

likeness barge_likeness(const column_profile *a, const column_profile *b) {
    likeness found = compare_values(&a->values, &b->values);
    if (a->kind != HOLDS_INTEGERS || b->kind != HOLDS_INTEGERS) found.distance = 1;
    return found;
}

double barge_sample_overlap(const row_sample *sample, uint32_t column, uint32_t other) {
    value_set a, b;
    barge_values_gather(sample, sample->first, column, &a);
    barge_values_gather(sample, sample->first, other, &b);
    return compare_values(&a, &b).of_smaller;
}

size_t barge_count_loops(const row_sample *sample, uint32_t column, uint32_t other) {
    size_t loops = 0;
    for (size_t row = sample->first; row < sample->count; row++)
        loops += barge_text_equal(sample_text(sample, row, column), sample_text(sample, row, other));
    return loops;
}

static bool is_relation_word(barge_text text) {
    size_t last_word = text.size;
    while (last_word > 0 && text.bytes[last_word - 1] != '_' && text.bytes[last_word - 1] != '-') last_word--;
    if (last_word > 0 && barge_is_among((barge_text){text.bytes + last_word, text.size - last_word}, "of to by with"))
        return true;
    return barge_is_among(
        text, "-> --> => -- <-> <- - = > \u2192 pp pd pr edge arc link links interacts interaction is_a isa "
              "knows follows cites likes targets treats activates inhibits binds regulates");
}

bool barge_holds_relation_words(const row_sample *sample, uint32_t column) {
    size_t words = 0;
    for (size_t row = sample->first; row < sample->count; row++)
        words += is_relation_word(sample_text(sample, row, column));
    return 2 * words > data_rows(sample);
}
