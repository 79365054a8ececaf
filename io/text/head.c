/* The start of a file, read line by line. */
#include "plan.h"

#include <barge/detail/numbers.h>

enum { SAMPLE_BYTES = 64 << 10 };

/* A carriage return ends lines only where it stands alone. Fields in quotes may hold the other kind, so count both. */
static char choose_line_end(const text_buffer *head) {
    size_t feeds = 0, lone_returns = 0;
    for (size_t i = 0; i < head->bytes; i++) {
        feeds += head->text[i] == '\n';
        lone_returns +=
            head->text[i] == '\r' && i + 1 < head->bytes && head->text[i + 1] != '\n' && head->text[i + 1] != '\r';
    }
    return (char)(lone_returns > feeds ? '\r' : feeds > 0 ? '\n' : '\0');
}

static bool read_more(file_reader *reader) {
    text_buffer *head = &reader->head;
    head->bytes -= reader->head_start;
    if (reader->head_start > 0) memmove(head->text, head->text + reader->head_start, head->bytes);
    reader->head_start = 0;
    const size_t more = barge_max(2 * (size_t)SAMPLE_BYTES, head->bytes / 2);
    if (!barge_text_reserve(reader->context, head, head->bytes + more)) return false;
    head->bytes += barge_source_read(&reader->source, head->text + head->bytes, more);
    char *line_end = &reader->layout.line_end;
    if (!*line_end) *line_end = choose_line_end(head);
    if (!reader->source.drained) return true;
    if (!*line_end) *line_end = '\n';
    if (head->bytes > 0 && head->text[head->bytes - 1] != *line_end) head->text[head->bytes++] = *line_end;
    return true;
}

barge_text barge_head_lines(file_reader *reader) {
    while (!barge_failed(reader->context)) {
        const size_t bytes = reader->head.bytes - reader->head_start;
        const char *start = bytes > 0 ? reader->head.text + reader->head_start : "";
        const char *last = reader->layout.line_end ? memrchr(start, reader->layout.line_end, bytes) : NULL;
        if (reader->source.drained || (last && bytes >= SAMPLE_BYTES))
            return (barge_text){start, last ? (size_t)(last + 1 - start) : 0};
        if (bytes > LONGEST_ROW)
            barge_reader_refuse(reader, reader->layout.first_row_line,
                                "the line is longer than 64 MiB; check the file's line ends");
        else
            read_more(reader);
    }
    return (barge_text){"", 0};
}

void barge_head_skip_to(file_reader *reader, const char *line) {
    const char *start = reader->head.text + reader->head_start;
    reader->layout.first_row_line += barge_count_lines(&reader->layout, start, line);
    reader->layout.first_row_offset += (size_t)(line - start);
    reader->head_start += (size_t)(line - start);
}
