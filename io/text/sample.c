#include "sample.h"
#include "util/util.h"

#include <barge/detail/numbers.h>

void barge_sample_take(table_sample *sample, const table_layout *layout, barge_text lines) {
    sample->layout = layout;
    sample->start = lines.bytes;
    sample->end = lines.bytes + lines.size;
    sample->count = 0;
    for (const char *row = lines.bytes; row < sample->end && sample->count < SAMPLE_ROWS;) {
        row_cursor cursor = barge_row_open(layout, row, sample->end);
        const bool is_data = barge_classify_line(layout, row) == LINE_DATA;
        const row_width width = is_data ? barge_row_split(layout, &cursor, NULL, 0) : (row_width){0, 0};
        if (cursor.unclosed && sample->count > 0) break;
        sample->rows[sample->count] = row;
        sample->widths[sample->count] = width;
        sample->ends[sample->count] = row = cursor.line_end + 1;
        sample->count += width.up_to_last_filled > 0;
    }
}

barge_text barge_sample_cell(const table_sample *sample, size_t row, uint32_t column) {
    row_cursor cursor = barge_row_open(sample->layout, sample->rows[row], sample->end);
    for (field found; barge_row_next(sample->layout, &cursor, &found);)
        if (cursor.fields == column + 1) return found.text;
    return (barge_text){"", 0};
}

uint64_t barge_sample_line(const table_sample *sample, size_t row) {
    return sample->layout->first_row_line + barge_count_lines(sample->layout, sample->start, sample->rows[row]);
}

bool barge_is_integer(barge_text text) { return barge_text_to_integer(text, &(uint64_t){0}); }

bool barge_is_number(barge_text text) {
    /* Words such as "nan" and "infinity" may be names. */
    return text.size > 0 && text.bytes[0] <= '9' &&
           barge_number_parse(text, MARK_UNSETTLED, &(double){0}, &(mark_sign){0});
}

static size_t rows_of_width(const table_sample *sample, size_t first, uint32_t fields) {
    size_t rows = 0;
    for (size_t row = first; row < sample->count; row++) rows += sample->widths[row].fields == fields;
    return rows;
}

uint32_t barge_sample_usual_width(const table_sample *sample, size_t first) {
    uint32_t usual = 0;
    for (size_t row = first, most = 0; row < sample->count; row++) {
        const size_t rows = rows_of_width(sample, first, sample->widths[row].fields);
        if (rows > most) usual = sample->widths[row].fields;
        most = barge_max(most, rows);
    }
    return usual;
}

static void use_delimiter(table_layout *layout, char delimiter) {
    layout->delimiter = layout->separator = delimiter;
    layout->quotes = true;
    layout->multi_line = delimiter != ' ' && delimiter != '\n' && layout->format == BARGE_FORMAT_EDGES;
}

/* URLs may hold commas and semicolons, but no spaces. */
static bool holds_another_url(barge_text cell) { return memmem(cell.bytes, cell.size, " http", 5) != NULL; }

/* How well a delimiter fits, as evidence of falling weight: it splits most rows; it reveals a familiar header; it gives
 * integers; it is not a blank, which names hold more often; it gives the same width; it gives many columns. */
static uint64_t fit_of(const table_sample *sample, char delimiter) {
    size_t split = 0, integers = 0;
    bool familiar = false, twice;
    for (size_t row = 0; row < sample->count; row++) {
        split += sample->widths[row].fields > 1 && !holds_another_url(barge_sample_cell(sample, row, 1));
        integers +=
            barge_is_integer(barge_sample_cell(sample, row, 0)) && barge_is_integer(barge_sample_cell(sample, row, 1));
        familiar |= row < MOST_TITLE_ROWS && barge_find_familiar(sample, row, MEANS_SOURCE, &twice) != NO_COLUMN &&
                    barge_find_familiar(sample, row, MEANS_TARGET, &twice) != NO_COLUMN;
    }
    if (split == 0) return 0;
    const uint32_t usual = barge_sample_usual_width(sample, 0);
    const uint64_t evidence[] = {familiar || 2 * split > sample->count || split + 1 == sample->count,
                                 familiar,
                                 2 * integers >= sample->count,
                                 delimiter != ' ' && 3 * split >= 2 * sample->count,
                                 usual > 1 ? rows_of_width(sample, 0, usual) : 0,
                                 delimiter == '\t',
                                 barge_min(usual, 255)};
    uint64_t fit = 0;
    for (size_t i = 0; i < sizeof evidence / sizeof *evidence; i++) fit = fit << 8 | evidence[i];
    return fit + 1;
}

static bool has_dicts(const table_sample *sample) {
    for (size_t row = 0; row < sample->count; row++) {
        const barge_text third = barge_sample_cell(sample, row, 2);
        if (third.size > 0 && third.bytes[0] == '{' && (third.size == 1 || strchr("}'\"", third.bytes[1]))) return true;
    }
    return false;
}

/* In a list of vertices alone, blanks are part of the names, unless numbers show that they separate columns. */
static bool has_blank_columns(const table_sample *sample) {
    for (size_t row = sample->count > 1; row < sample->count; row++) {
        const uint32_t fields = sample->widths[row].fields;
        if (!barge_is_integer(barge_sample_cell(sample, row, 0)) && fields > 1 &&
            (sample->layout->role != ROLE_VALUES || !barge_is_number(barge_sample_cell(sample, row, fields - 1))))
            return false;
    }
    return true;
}

static char best_delimiter(file_reader *reader, barge_text lines, table_sample *sample) {
    table_layout *layout = &reader->layout;
    char best = ' ';
    uint64_t best_fit = 0;
    for (const char *candidate = layout->format == BARGE_FORMAT_EDGES ? "\t;,| " : "\t "; *candidate; candidate++) {
        use_delimiter(layout, *candidate);
        barge_sample_take(sample, layout, lines);
        /* The commas inside a dict do not count against it. */
        if (has_dicts(sample)) return *candidate;
        const uint64_t fit = fit_of(sample, *candidate);
        if (reader->earlier && *candidate == reader->earlier->delimiter && fit > 0 &&
            barge_sample_usual_width(sample, 0) == reader->earlier->columns)
            return *candidate;
        if (fit > best_fit) best = *candidate;
        best_fit = barge_max(best_fit, fit);
    }
    if (best != ' ' || layout->role == ROLE_EDGES || reader->options->label || has_blank_columns(sample)) return best;
    return '\n';
}

void barge_choose_delimiter(file_reader *reader, barge_text lines) {
    table_layout *layout = &reader->layout;
    table_sample sample;
    const char given = (char)(reader->options->delimiter ? reader->options->delimiter : layout->delimiter);
    use_delimiter(layout, (char)(given ? given : best_delimiter(reader, lines, &sample)));
    barge_sample_take(&sample, layout, lines);
    layout->has_dicts = layout->format == BARGE_FORMAT_EDGES && layout->role == ROLE_EDGES && has_dicts(&sample);
    /* Files of numbers mix tabs and spaces freely. */
    bool is_numbers = layout->delimiter == '\t' && !given && sample.count > 0;
    for (size_t row = 0; is_numbers && row < sample.count; row++)
        for (uint32_t column = 0; column < barge_min(sample.widths[row].fields, 16); column++) {
            const barge_text cell = barge_sample_cell(&sample, row, column);
            is_numbers &= column < 2 ? barge_is_integer(cell) : barge_is_number(cell);
        }
    if (is_numbers && layout->role == ROLE_EDGES) layout->delimiter = ' ';
}
