/* Tells a header, and any title above it, from the rows of data. */
#include "sample.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

#include <strings.h>

/* Letters and digits only, in lower case. */
static void simplify(barge_text name, char *simple, size_t capacity) {
    size_t size = 0;
    for (size_t i = 0; i < name.size && size + 1 < capacity; i++) {
        const char c = (char)(name.bytes[i] >= 'A' && name.bytes[i] <= 'Z' ? name.bytes[i] | ' ' : name.bytes[i]);
        if (is_digit(c) || (c >= 'a' && c <= 'z') || (c & 0x80)) simple[size++] = c;
    }
    simple[size] = '\0';
}

static bool is_among(const char *word, size_t size, const char *words) {
    for (size_t length; *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (length == size && strncmp(words, word, size) == 0) return true;
    }
    return false;
}

/* 2 for a familiar word, 1 for one with an ending such as in "source_id", and otherwise 0. */
static int familiarity(barge_text name, column_meaning meaning) {
    static const char *const words[MEANINGS] = {[MEANS_SOURCE] = "source src from origin node1 id1 vertex1 citing",
                                                [MEANS_TARGET] =
                                                    "target dst dest destination to tgt trg node2 id2 vertex2 cited",
                                                [MEANS_WEIGHT] = "weight weights edgeweight",
                                                [MEANS_TYPE] = "type",
                                                [MEANS_VERTEX] = "id vertex node name address url page host account"};
    char simple[32];
    simplify(name, simple, sizeof simple);
    const size_t size = strlen(simple);
    if (is_among(simple, size, words[meaning])) return 2;
    for (size_t split = 1; split < size && meaning != MEANS_WEIGHT && meaning != MEANS_TYPE; split++)
        if (is_among(simple, split, words[meaning]) &&
            is_among(simple + split, size - split, "id node nodeid vertex vertexid name url page host address"))
            return 1;
    return 0;
}

/* With `name`, looks for that; otherwise for the meaning. */
static uint32_t find_column(const table_sample *sample, size_t row, const barge_text *name, column_meaning meaning,
                            bool *twice) {
    row_cursor cursor = barge_row_open(sample->layout, sample->rows[row], sample->end);
    uint32_t column = NO_COLUMN;
    int best = 0;
    *twice = false;
    for (field cell; cursor.fields < MOST_COLUMNS && barge_row_next(sample->layout, &cursor, &cell);) {
        const int match =
            !name ? familiarity(cell.text, meaning)
            : barge_text_equal(cell.text, *name)
                ? 2
                : cell.text.size == name->size && strncasecmp(cell.text.bytes, name->bytes, name->size) == 0;
        if (match == 0 || match < best) continue;
        *twice = match == best;
        if (match > best) column = cursor.fields - 1;
        best = match;
    }
    return column;
}

uint32_t barge_find_familiar(const table_sample *sample, size_t row, column_meaning meaning, bool *twice) {
    return find_column(sample, row, NULL, meaning, twice);
}

uint32_t barge_find_named(const table_sample *sample, size_t row, barge_text name, bool *twice) {
    return find_column(sample, row, &name, MEANINGS, twice);
}

/* Counts the columns that the options name, and those of them that `row` has. */
static size_t count_named(const barge_read_options *options, const table_sample *sample, size_t row, size_t *present) {
    const char *const given[] = {options->source, options->target, options->weight, options->label};
    size_t named = 0;
    for (size_t i = 0; i < 4 + options->where_count; i++) {
        const char *column = i < 4 ? given[i] : options->where[i - 4];
        const barge_text name = {column, !column ? 0 : i < 4 ? strlen(column) : strcspn(column, "=")};
        if (name.size == 0 || barge_is_integer(name)) continue;
        named++;
        *present += barge_find_named(sample, row, name, &(bool){false}) != NO_COLUMN;
    }
    return named;
}

/* As pandas and R write it: an empty name above a column that counts from 0 or 1. */
static bool heads_an_index(const table_sample *sample, size_t row) {
    uint64_t first = 0;
    return row + 1 < sample->count && sample->widths[row].fields > 2 && barge_sample_cell(sample, row, 0).size == 0 &&
           barge_text_to_integer(barge_sample_cell(sample, row + 1, 0), &first) && first <= 1;
}

static bool is_known_header(const file_reader *reader, const table_sample *sample, size_t row) {
    const table_layout *earlier = reader->earlier;
    bool twice;
    size_t present = 0;
    count_named(reader->options, sample, row, &present);
    if (present > 0 && sample->widths[row].up_to_last_filled > 1) return true;
    if (reader->layout.role != ROLE_EDGES)
        return row == 0 && barge_find_familiar(sample, row, MEANS_VERTEX, &twice) == 0;
    if (row == 0 && heads_an_index(sample, row)) return true;
    if (earlier && earlier->has_header &&
        has_print(barge_sample_cell(sample, row, earlier->source), earlier->header_source) &&
        has_print(barge_sample_cell(sample, row, earlier->target), earlier->header_target))
        return true;
    const uint32_t weight = barge_find_familiar(sample, row, MEANS_WEIGHT, &twice);
    return (weight != NO_COLUMN && weight >= 2) ||
           (barge_find_familiar(sample, row, MEANS_SOURCE, &twice) != NO_COLUMN &&
            barge_find_familiar(sample, row, MEANS_TARGET, &twice) != NO_COLUMN);
}

static bool has_text_ids(const table_sample *sample, size_t row) {
    return !barge_is_number(barge_sample_cell(sample, row, 0)) &&
           (sample->layout->role != ROLE_EDGES || !barge_is_number(barge_sample_cell(sample, row, 1)));
}

/* Whether `row` has text in a column that has only numbers below it. */
static bool is_text_above_numbers(const table_sample *sample, size_t row) {
    if (row + 1 >= sample->count || !has_text_ids(sample, row)) return false;
    const bool of_edges = sample->layout->role == ROLE_EDGES;
    for (uint32_t column = 0; column < barge_min(sample->widths[row].fields, 32); column++) {
        const barge_text cell = barge_sample_cell(sample, row, column);
        bool numbers = cell.size > 0 && !barge_is_number(cell) &&
                       !barge_number_parse(cell, MARK_UNSETTLED, &(double){0}, &(mark_sign){0});
        for (size_t below = row + 1; numbers && below < sample->count; below++)
            numbers = barge_is_number(barge_sample_cell(sample, below, column)) &&
                      (column >= 2 || !of_edges || barge_is_number(barge_sample_cell(sample, below, 1 - column)));
        if (numbers) return true;
    }
    return false;
}

/* Rows above a header are a title, unless one of them could as well be an edge. Returns the first such, or `header`. */
static size_t find_data_above(const table_sample *sample, size_t header) {
    const uint32_t width = sample->widths[header].up_to_last_filled;
    const bool numbers_below = is_text_above_numbers(sample, header);
    for (size_t row = 0; row < header; row++)
        if (sample->widths[row].up_to_last_filled == width && (!numbers_below || !has_text_ids(sample, row)))
            return row;
    return header;
}

bool barge_find_header(file_reader *reader, const table_sample *sample, size_t *first_data_row) {
    table_layout *layout = &reader->layout;
    const barge_header wish = reader->options->header;
    const size_t candidates = barge_min(sample->count, MOST_TITLE_ROWS);
    *first_data_row = 0;
    if (wish == BARGE_NO_HEADER || layout->format != BARGE_FORMAT_EDGES || sample->count == 0) return true;

    size_t header = 0;
    while (header < candidates && !is_known_header(reader, sample, header)) header++;
    if (header < candidates && find_data_above(sample, header) < header) {
        if (!has_text_ids(sample, find_data_above(sample, header)) || wish == BARGE_HEADER_AUTO)
            return barge_reader_refuse(
                reader, barge_sample_line(sample, header),
                "this looks like a header, but rows above it look like edges; give --header if they are a title, or "
                "--no-header");
    } else if (header == candidates) {
        /* A title has another width than the table. */
        const uint32_t usual = barge_sample_usual_width(sample, sample->count > 1);
        for (header = 0; header + 1 < candidates && has_text_ids(sample, header) &&
                         sample->widths[header].up_to_last_filled < barge_min(usual, 2);)
            header++;
        while (header + 1 < candidates && sample->widths[header].fields != usual &&
               !barge_is_number(barge_sample_cell(sample, header, 0)) && is_text_above_numbers(sample, header + 1))
            header++;
        const bool is_wanted = wish == BARGE_HEADER ||
                               (count_named(reader->options, sample, header, &(size_t){0}) > 0 && !reader->earlier);
        if (!is_wanted && !is_text_above_numbers(sample, header)) {
            if (layout->role == ROLE_EDGES && header > 0 && barge_is_integer(barge_sample_cell(sample, header, 0)))
                *first_data_row = header;
            return true;
        }
        if (!is_wanted && sample->widths[header].fields != usual) {
            *first_data_row = header + 1;
            return true;
        }
    }
    layout->has_header = true;
    *first_data_row = header + 1;
    return true;
}
