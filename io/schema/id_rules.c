/* Decides from a sample whether a table's ids are integers, and what counts as a missing one. */
#include "schema.h"

#include <barge/detail/numbers.h>

static bool is_repeated_header(const row_sample *sample, size_t row, uint32_t column) {
    return sample->names.count > 0 &&
           barge_text_equal(sample_text(sample, row, column), cell_at(sample->names, column));
}

typedef struct id_counts {
    size_t whole, names, quoted_names;
} id_counts;

static id_counts count_ids(const row_sample *sample, uint32_t column) {
    id_counts counts = {.whole = 0};
    for (size_t row = sample->first; row < sample->count; row++) {
        const barge_text id = sample_text(sample, row, column);
        if (is_whole_number(id)) {
            counts.whole++;
        } else if (id.size > 0 && barge_classify_gap(id) == NO_GAP && !is_repeated_header(sample, row, column)) {
            counts.names++;
            counts.quoted_names += sample->rows[row].list.cells[column].is_quoted;
        }
    }
    return counts;
}

void barge_study_ids(const row_sample *sample, const barge_read_options *options, uint32_t source, uint32_t target,
                     id_rules *rules) {
    rules->integers = rules->integers_only;
    if (data_rows(sample) == 0) return;
    const uint32_t ends[] = {source, target};
    size_t fewest_whole = SIZE_MAX;
    rules->has_no_names = true;
    for (size_t end = 0; end < 2; end++) {
        const id_counts counts = count_ids(sample, ends[end]);
        if (counts.names == 0 && counts.whole > 0) rules->gaps[end] = GAPS_ALWAYS;
        if (counts.names > 0 && counts.quoted_names == counts.names) rules->gaps[end] = GAPS_IF_BARE;
        rules->has_no_names &= counts.names == 0;
        rules->has_column_of_names |= counts.whole == 0;
        fewest_whole = barge_min(fewest_whole, counts.whole);
    }
    const bool starts_with_integers = is_whole_number(sample_text(sample, sample->first, source)) &&
                                      is_whole_number(sample_text(sample, sample->first, target));
    rules->integers |= options->ids == BARGE_IDS_AUTO && (starts_with_integers || 2 * fewest_whole > data_rows(sample));
    /* The names may all be in rows that a filter leaves out. */
    rules->takes_spelled = rules->integers && (rules->has_no_names || options->where_count > 0);
}
