/* Shows users their own rows, as they were split, so that they can see what went wrong. */
#include "sample.h"

#include <barge/detail/numbers.h>

#include <stdarg.h>
#include <stdio.h>

enum { SHOWN_BYTES = 60, SHOWN_ROWS = 3, SHOWN_COLUMNS = 6, SHOWN_CELL_BYTES = 24 };

static shown_text shorten(barge_text text, size_t most) {
    shown_text shown = {""};
    size_t size = barge_min(text.size, most);
    while (size > 0 && size < text.size && (text.bytes[size] & 0xc0) == 0x80) size--; /* not inside a character */
    barge_escape(shown.text, sizeof shown.text, (barge_text){text.bytes, size});
    if (size < text.size) BARGE_APPEND(shown.text, "...");
    return shown;
}

shown_text barge_show(barge_text text) { return shorten(text, SHOWN_BYTES); }

static void show_row(cell_list row, line_naming naming, uint64_t line, char *text, size_t capacity) {
    if (naming != AS_LINES && line == 0)
        barge_append(text, capacity, "\n  names:");
    else
        barge_append(text, capacity, "\n  %s %llu:", naming == AS_LINES ? "line" : "row", shown_line(naming, line));
    for (uint32_t column = 0; column < barge_min(row.count, SHOWN_COLUMNS); column++)
        barge_append(text, capacity, "  %u \"%s\"", column + 1, shorten(cell_at(row, column), SHOWN_CELL_BYTES).text);
    if (row.count > SHOWN_COLUMNS) barge_append(text, capacity, "  and %u more", row.count - SHOWN_COLUMNS);
}

void barge_sample_show(const row_sample *sample, char *text, size_t capacity) {
    const bool has_header = sample->names.count > 0;
    if (has_header) show_row(sample->names, sample->naming, sample->names_line, text, capacity);
    for (size_t row = sample->first; row < barge_min(sample->leading, sample->first + SHOWN_ROWS - has_header); row++)
        show_row(sample->rows[row].list, sample->naming, sample->rows[row].line, text, capacity);
}

bool barge_refuse_sample(const row_sample *sample, refusal *why, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->reason, sizeof why->reason, format, arguments);
    va_end(arguments);
    barge_sample_show(sample, why->reason, sizeof why->reason);
    why->line = sample->first < sample->count ? sample->rows[sample->first].line : 0;
    if (sample->names.count > 0) why->line = sample->names_line;
    return false;
}
