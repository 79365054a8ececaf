/* Counts over a sample. It is small, so values are compared by sorting their keys. */
#include "sample.h"

#include <barge/detail/numbers.h>

#include <stdlib.h>

usual_width barge_sample_usual_width(const row_sample *sample, size_t first) {
    usual_width usual = {.fields = 0, .rows = 0};
    /* A width first seen at `row` cannot win once too few rows are left. */
    for (size_t row = first; row + usual.rows < sample->count; row++) {
        const uint32_t fields = sample->rows[row].fields;
        if (fields == usual.fields) continue;
        size_t rows = 0;
        for (size_t later = row; later < sample->count; later++) rows += sample->rows[later].fields == fields;
        if (rows > usual.rows) usual = (usual_width){.fields = fields, .rows = rows};
    }
    return usual;
}

uint64_t barge_value_key(barge_text text) {
    uint64_t id = 0;
    return barge_classify_id(text, &id) <= ID_SPELLED ? id : barge_text_hash(text);
}

static int compare_keys(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void barge_values_gather(const row_sample *sample, size_t first, uint32_t column, value_set *values) {
    size_t count = 0;
    for (size_t row = first; row < sample->count; row++) {
        const barge_text cell = sample_text(sample, row, column);
        if (cell.size > 0) values->keys[count++] = barge_value_key(cell);
    }
    qsort(values->keys, count, sizeof *values->keys, compare_keys);
    values->count = 0;
    values->most_repeats = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && values->keys[end] == values->keys[start]) end++;
        values->keys[values->count++] = values->keys[start];
        values->most_repeats = barge_max(values->most_repeats, end - start);
    }
}

bool barge_values_have(const value_set *values, barge_text text) {
    const uint64_t key = barge_value_key(text);
    return bsearch(&key, values->keys, values->count, sizeof key, compare_keys) != NULL;
}
