#include "edge_parser.h"

#include "edge_kernels.h"

#include <barge/numbers.h>

#include <stdio.h>
#include <string.h>

enum { BATCH_ROWS = 1024 };

static size_t find_lines(barge_simd simd, const char *text, size_t bytes, char line_end, uint16_t *ends) {
#ifdef __x86_64__
    if (simd == BARGE_SIMD_AVX512) return barge_find_lines_avx512(text, bytes, line_end, ends);
    if (simd == BARGE_SIMD_AVX2) return barge_find_lines_avx2(text, bytes, line_end, ends);
#endif
    (void)simd;
    size_t count = 0;
    for (const char *next = text; (next = memchr(next, line_end, bytes - (size_t)(next - text))); next++)
        ends[count++] = (uint16_t)(next - text);
    return count;
}

/* Parses up to BATCH_ROWS rows, and returns how many were good. */
static size_t parse_batch(const edge_parser *parser, int worker, const char *text, size_t start, const uint16_t *ends,
                          size_t rows, char *reason) {
    barge_edge edges[BATCH_ROWS];
    size_t row = 0, count = 0;
    for (; row < rows; start = ends[row++] + 1U) {
#ifdef __x86_64__
        if (parser->simd >= BARGE_SIMD_AVX2) {
            const size_t converted =
                barge_convert_rows_avx2(text, start, ends + row, rows - row, parser->shape, edges + count);
            count += converted;
            row += converted;
            if (row == rows) break;
            if (converted > 0) start = ends[row - 1] + 1U;
        }
#endif
        const row_kind kind = barge_row_parse(text + start, text + ends[row], parser->shape, &edges[count], reason);
        if (kind == ROW_BAD) return row;
        count += kind == ROW_EDGE;
    }
    barge_builder_add(parser->builder, worker, edges, NULL, count);
    return rows;
}

/* For a line that is longer than a window. Returns its length, with its line end. */
static size_t parse_long_line(const edge_parser *parser, int worker, const char *text, size_t bytes, char *reason) {
    const char *end = memchr(text, parser->shape.line_end, bytes);
    barge_edge edge;
    if (end - text > LONGEST_LINE)
        snprintf(reason, REASON_BYTES, "%s", barge_row_too_long);
    else if (barge_row_parse(text, end, parser->shape, &edge, reason) == ROW_EDGE)
        barge_builder_add(parser->builder, worker, &edge, NULL, 1);
    return (size_t)(end + 1 - text);
}

uint64_t barge_parse_edges(const edge_parser *parser, int worker, const char *text, size_t bytes, char *reason) {
    uint16_t ends[LINE_ENDS_CAPACITY];
    uint64_t lines = 0;
    reason[0] = '\0';
    for (const char *end = text + bytes; text < end && !reason[0];) {
        const size_t left = (size_t)(end - text);
        const size_t rows = find_lines(parser->simd, text, barge_min(left, WINDOW_BYTES), parser->shape.line_end, ends);
        for (size_t row = 0; row < rows && !reason[0]; row += BATCH_ROWS)
            lines += parse_batch(parser, worker, text, row > 0 ? ends[row - 1] + 1U : 0, ends + row,
                                 barge_min(rows - row, BATCH_ROWS), reason);
        text += rows > 0 ? ends[rows - 1] + 1U : parse_long_line(parser, worker, text, left, reason);
        lines += rows == 0 && !reason[0];
    }
    return lines;
}
