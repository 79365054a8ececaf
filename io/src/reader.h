/* The state of reading one file, and the steps that share it. */
#ifndef BARGE_READER_H
#define BARGE_READER_H

#include "byte_source.h"
#include "edge_parser.h"

enum { PIECE_BYTES = 256 << 10, HEAD_STEP_BYTES = 16 << 10, HEAD_BYTES = LONGEST_LINE + HEAD_STEP_BYTES + 1 };

/* What rank 0 learns from the start of a file, and tells the others. */
typedef struct file_plan {
    row_shape shape;
    bool has_rows;
    bool declares_undirected;
    bool is_plain_file;
    bool is_all_read; /* so short that rank 0 already has it */
    uint64_t size;
    uint64_t first_row_offset;
    uint64_t first_row_line; /* from 1 */
} file_plan;

/* Text read from the source and not yet parsed, padded on both sides. */
typedef struct text_buffer {
    char *text;
    size_t bytes;
} text_buffer;

/* The first bad line that one thread has met, if `reason` is not empty. */
typedef struct bad_line {
    _Alignas(64) uint64_t line;
    char reason[REASON_BYTES];
} bad_line;

typedef struct file_reader {
    barge_context *context;
    const char *path;
    byte_source source;
    file_plan plan;
    text_buffer head; /* on rank 0, from the first row on */
    edge_parser parser;
    bad_line *bad_lines; /* per thread */
} file_reader;

/* Local, on rank 0. Opens the file and reads up to its first row. */
void barge_reader_plan(file_reader *reader);

/* Collective. These parse the rest, and leave what is wrong with it in `bad_lines`. */
barge_status barge_reader_parse_ranges(file_reader *reader);
barge_status barge_reader_parse_stream(file_reader *reader);

/* Room for `bytes` of text, a line end and the padding; null on failure. */
char *barge_text_allocate(barge_context *context, size_t bytes);
void barge_text_free(char *text);

#endif
