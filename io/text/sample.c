/* Fills a sample from delimited text. */
#include "table.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum { RUNS = 12, RUN_BYTES = 4096 };

static cell_list take_cells(const table_layout *layout, row_cursor *cursor, sample_cell *cells, size_t room,
                            uint32_t *filled) {
    cell_list list = {.cells = cells, .count = 0};
    *filled = 0;
    for (field found; barge_row_next(layout, cursor, &found);) {
        if (found.text.size > 0) *filled = cursor->fields;
        if (list.count == room) continue;
        cells[list.count++] =
            (sample_cell){.bytes = found.text.bytes, .size = (uint32_t)found.text.size, .is_quoted = found.is_quoted};
    }
    return list;
}

/* Adds rows until the sample has `most`, and returns where it stopped. Lines are numbered unless `line` is 0. */
static const char *take_rows(const table_plan *plan, const char *text, const char *end, uint64_t line, size_t most) {
    row_sample *sample = plan->sample;
    while (text < end && sample->count < most && sample->cell_count + MOST_COLUMNS <= SAMPLE_CELLS) {
        row_cursor cursor = barge_row_open(plan->layout, text, end);
        sample_row row = {.line = line};
        if (barge_classify_line(plan->layout, text) == LINE_DATA)
            row.list = take_cells(plan->layout, &cursor, sample->cells + sample->cell_count, MOST_COLUMNS, &row.filled);
        if (cursor.unclosed && sample->count > 0) break;
        row.fields = cursor.fields;
        row.end = text = cursor.line_end + 1;
        if (line > 0) line += 1 + cursor.extra_lines;
        if (row.filled == 0) continue;
        sample->rows[sample->count++] = row;
        sample->cell_count += row.list.count;
    }
    return text;
}

void barge_sample_leading_rows(table_plan *plan) {
    row_sample *sample = plan->sample;
    const char *end = plan->lines.bytes + plan->lines.size;
    sample->count = sample->first = 0;
    sample->names = (cell_list){.count = 0};
    /* An empty cell before the first row lets a header that lacks its first name be read as if it had one. */
    sample->cells[0] = (sample_cell){.bytes = ""};
    sample->cell_count = 1;
    const char *stop = take_rows(plan, plan->lines.bytes, end, plan->layout->first_row_line, LEADING_ROWS);
    sample->leading = sample->count;
    sample->is_whole = stop == end && plan->reader->source.drained;
    sample->columns = sample->count > 0 ? sample->rows[0].fields : 0;
}

/* Takes some of the whole lines in a piece of text that may start and end anywhere. */
static void take_run(const table_plan *plan, const char *text, size_t bytes, bool may_be_in_quotes) {
    row_sample *sample = plan->sample;
    const char *first = memchr(text, plan->layout->line_end, bytes),
               *last = memrchr(text, plan->layout->line_end, bytes);
    if (first == last) return;
    const size_t before = sample->count;
    take_rows(plan, first + 1, last + 1, 0, before + (SAMPLE_ROWS - LEADING_ROWS) / RUNS);
    for (size_t row = before; may_be_in_quotes && row < sample->count; row++)
        if (sample->rows[row].fields != sample->columns) sample->count = before;
}

bool barge_sample_further_rows(table_plan *plan) {
    row_sample *sample = plan->sample;
    const file_reader *reader = plan->reader;
    const table_layout *layout = plan->layout;
    if (sample->is_whole) return true;
    const char *rest = sample->rows[sample->count - 1].end, *end = plan->lines.bytes + plan->lines.size;
    const uint64_t offset = layout->first_row_offset + (uint64_t)(rest - plan->lines.bytes);
    const bool reads_file = reader->source.is_plain_file && !reader->source.drained && reader->source.size > offset;
    const uint64_t bytes = reads_file ? reader->source.size - offset : (uint64_t)(end - rest);
    if (!reads_file && barge_count_lines(layout, rest, end) <= SAMPLE_ROWS - sample->count) {
        sample->is_whole = take_rows(plan, rest, end, 0, SAMPLE_ROWS) == end && reader->source.drained;
        sample->leading = sample->count;
        return true;
    }

    if (reads_file && !barge_text_reserve(reader->context, &plan->far_rows, (size_t)RUNS * RUN_BYTES)) return false;
    const bool has_quotes = layout->multi_line && has_byte(plan->lines, '"');
    for (size_t run = 0; run < RUNS; run++) {
        /* Each run is the end of its share, so the last one shows the end of the file. */
        const uint64_t stop = barge_share_start(bytes, run + 1, RUNS);
        const size_t size = barge_min(stop - barge_share_start(bytes, run, RUNS), RUN_BYTES);
        const char *text = reads_file ? plan->far_rows.text + run * RUN_BYTES : rest + stop - size;
        if (reads_file && !barge_source_read_at(&reader->source, (char *)text, size, offset + stop - size))
            return false;
        take_run(plan, text, size, has_quotes);
    }
    return true;
}

void barge_split_comment(const table_layout *layout, const char *comment, split_comment *split) {
    split->text[0] = '\0';
    BARGE_APPEND(split->text, "%s%c", comment, layout->line_end);
    row_cursor cursor = barge_row_open(layout, split->text, split->text + strlen(split->text));
    split->list = take_cells(layout, &cursor, split->cells, MOST_COMMENTED_NAMES, &(uint32_t){0});
}

bool barge_table_open(table_plan *plan, file_reader *reader, const preamble *comments,
                      void (*choose_delimiter)(table_plan *plan)) {
    plan->reader = reader;
    plan->layout = &reader->layout;
    plan->comments = comments;
    plan->far_rows = (text_buffer){.text = NULL};
    plan->sample = barge_allocate(reader->context, 1, sizeof *plan->sample);
    if (!plan->sample) return false;
    plan->sample->naming = AS_LINES;
    const char hinted = plan->layout->delimiter;
    for (;;) {
        plan->lines = barge_head_lines(reader);
        choose_delimiter(plan);
        if (plan->sample->count > 0) return true;
        if (plan->lines.size == 0) return !barge_failed(reader->context);
        barge_head_skip_to(reader, plan->lines.bytes + plan->lines.size); /* nothing but empty rows so far */
        plan->layout->delimiter = hinted;
    }
}

void barge_table_release(table_plan *plan) {
    barge_free(plan->sample);
    barge_text_release(&plan->far_rows);
}

bool barge_table_refuse(const table_plan *plan, const refusal *why) {
    return barge_reader_refuse(plan->reader, why->line, "%s", why->reason);
}
