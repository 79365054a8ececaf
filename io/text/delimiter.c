/* Chooses a table's delimiter, by splitting its first rows at each candidate. */
#include "table.h"

#include <barge/detail/numbers.h>

void barge_use_delimiter(table_layout *layout, char delimiter) {
    layout->delimiter = layout->separator = delimiter;
    layout->quotes = true;
    layout->multi_line = delimiter != ' ' && delimiter != '\n' && layout->format == BARGE_FORMAT_EDGES;
}

char barge_given_delimiter(const table_plan *plan) {
    if (plan->reader->options->delimiter) return plan->reader->options->delimiter;
    return plan->layout->delimiter;
}

void barge_describe_delimiter(table_layout *layout, const char *format_name) {
    const char quoted[] = {'"', layout->delimiter, '"', '\0'};
    const char *name = layout->delimiter == '\t' ? "tabs" : quoted;
    BARGE_APPEND(layout->description, "%s, split at %s", format_name, layout->delimiter == ' ' ? "blanks" : name);
}

/* URLs may hold commas and semicolons, but no spaces. */
static bool holds_another_url(barge_text cell) { return memmem(cell.bytes, cell.size, " http", 5) != NULL; }

static bool names_both_ends(cell_list row) {
    return barge_find_familiar(row, MEANS_SOURCE).column != NO_COLUMN &&
           barge_find_familiar(row, MEANS_TARGET).column != NO_COLUMN;
}

/* How well a delimiter fits. Each piece of evidence takes a byte, and outweighs all that follow it. */
static uint64_t fit_of(const row_sample *sample, char delimiter) {
    size_t split = 0, integers = 0;
    bool is_familiar = false;
    for (size_t row = 0; row < sample->count; row++) {
        if (sample->rows[row].fields < 2) continue;
        split += !holds_another_url(sample_text(sample, row, 1));
        integers += is_whole_number(sample_text(sample, row, 0)) && is_whole_number(sample_text(sample, row, 1));
        is_familiar |= row < MOST_TITLE_ROWS && names_both_ends(sample->rows[row].list);
    }
    if (split == 0) return 0;
    const usual_width usual = barge_sample_usual_width(sample, 0);
    const uint64_t evidence[] = {
        is_familiar || 2 * split > sample->count || split + 1 == sample->count, /* it splits most rows */
        is_familiar,                                                            /* it reveals a header */
        2 * integers >= sample->count,
        delimiter != ' ' && 3 * split >= 2 * sample->count, /* names hold blanks more often than the others */
        usual.fields > 1 ? usual.rows : 0,
        delimiter == '\t',
        barge_min(usual.fields, UINT8_MAX)};
    uint64_t fit = 0;
    for (size_t i = 0; i < sizeof evidence / sizeof *evidence; i++) fit = fit << 8 | evidence[i];
    return fit + 1;
}

static bool has_dicts(const row_sample *sample) {
    for (size_t row = 0; row < sample->count; row++) {
        const barge_text third = sample_text(sample, row, 2);
        if (third.size > 0 && third.bytes[0] == '{' && (third.size == 1 || strchr("}'\"", third.bytes[1]))) return true;
    }
    return false;
}

/* In a list of vertices alone, blanks are part of the names, unless numbers or quotes show that they separate columns.
 */
static bool has_blank_columns(const table_plan *plan) {
    const row_sample *sample = plan->sample;
    for (size_t row = sample->count > 1; row < sample->count; row++) {
        const uint32_t fields = sample->rows[row].fields;
        if (fields == 1 || is_whole_number(sample_text(sample, row, 0)) || sample->rows[row].list.cells->is_quoted)
            continue;
        if (plan->layout->role != ROLE_VALUES || !barge_is_number(sample_text(sample, row, fields - 1))) return false;
    }
    return true;
}

static char best_delimiter(table_plan *plan) {
    const table_layout *earlier = plan->reader->earlier;
    char best = ' ';
    uint64_t best_fit = 0;
    for (const char *candidate = "\t;,| "; *candidate; candidate++) {
        if (*candidate != ' ' && !has_byte(plan->lines, *candidate)) continue;
        barge_use_delimiter(plan->layout, *candidate);
        barge_sample_leading_rows(plan);
        /* The commas inside a dict do not count against it. */
        if (has_dicts(plan->sample)) return *candidate;
        const uint64_t fit = fit_of(plan->sample, *candidate);
        if (earlier && *candidate == earlier->delimiter && fit > 0 &&
            barge_sample_usual_width(plan->sample, 0).fields == earlier->columns)
            return *candidate;
        if (fit > best_fit) best = *candidate;
        best_fit = barge_max(best_fit, fit);
    }
    if (best != ' ' || plan->layout->role == ROLE_EDGES || plan->reader->options->label) return best;
    return has_blank_columns(plan) ? ' ' : '\n';
}

static bool has_only_numbers(const row_sample *sample) {
    enum { STUDIED_COLUMNS = 16 };
    for (size_t row = 0; row < sample->count; row++) {
        for (uint32_t column = 0; column < barge_min(sample->rows[row].fields, STUDIED_COLUMNS); column++) {
            const barge_text cell = sample_text(sample, row, column);
            if (column < 2 ? !is_integer(cell) : !barge_is_number(cell)) return false;
        }
    }
    return sample->count > 0;
}

/* Barge's own tables have names exactly as they are, with no comments. */
static bool is_own_output(const table_plan *plan) {
    const barge_text lines = plan->lines;
    const size_t skipped = strlen("vertex,");
    if (plan->layout->role != ROLE_VALUES || lines.size <= skipped || memcmp(lines.bytes, "vertex", 6) != 0)
        return false;
    barge_text column = {lines.bytes + skipped, 0};
    while (skipped + column.size < lines.size && is_letter(column.bytes[column.size])) column.size++;
    return (lines.bytes[6] == '\t' || lines.bytes[6] == ',') &&
           barge_is_among(
               column,
               "pagerank part hub katz eigenvector harmonic depth distance component community clustering core");
}

void barge_choose_delimiter(table_plan *plan) {
    table_layout *layout = plan->layout;
    const char given = barge_given_delimiter(plan);
    layout->is_own_output = is_own_output(plan);
    if (layout->is_own_output) {
        layout->delimiter = plan->lines.bytes[6];
        layout->quotes = layout->multi_line = layout->delimiter != '\t';
        layout->comment = BARGE_NO_COMMENTS;
    } else {
        barge_use_delimiter(layout, (char)(given ? given : best_delimiter(plan)));
    }
    barge_sample_leading_rows(plan);
    if (layout->role != ROLE_EDGES) return;
    layout->has_dicts = has_dicts(plan->sample);
    if (layout->has_dicts) barge_sample_leading_rows(plan);
    /* Files of numbers mix tabs and spaces freely. */
    if (layout->delimiter == '\t' && !given && has_only_numbers(plan->sample)) layout->delimiter = ' ';
}
