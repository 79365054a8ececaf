/* Parses a plain file in pieces, on all ranks and threads. A piece owns the lines that start in it. */
#include "reader.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/numbers.h>

#include <omp.h>
#include <stdatomic.h>
#include <string.h>

typedef struct range {
    file_reader *reader;
    uint64_t start, end; /* this rank's bytes */
    uint64_t pieces;
    uint64_t *lines;                  /* per piece */
    _Atomic uint64_t first_bad_piece; /* later ones need not be read */
} range;

/* Reads on until the line that holds `text[last]` ends, and returns the bytes up to there, or 0 on a failure. `text`
 * starts at `offset` in the file. A line that is too long is cut where the parser will still refuse it. */
static size_t complete_last_line(const file_reader *reader, char *text, size_t last, uint64_t offset) {
    const char line_end = reader->plan.shape.line_end;
    for (size_t filled = last + 1, step = 256;; step *= 16) {
        const char *found = memchr(text + last, line_end, filled - last);
        if (found) return (size_t)(found + 1 - text);
        const size_t more =
            barge_min(barge_min(step, last + LONGEST_LINE + 2 - filled), reader->plan.size - offset - filled);
        if (more == 0) {
            text[filled] = line_end;
            return filled + 1;
        }
        if (!barge_source_read_at(&reader->source, text + filled, more, offset + filled)) return 0;
        filled += more;
    }
}

static uint64_t parse_piece(const range *own, uint64_t piece, char *text, char *reason) {
    const file_reader *reader = own->reader;
    const uint64_t start = own->start + piece * PIECE_BYTES;
    /* The byte before a piece tells whether a line starts with it. */
    const size_t before = start > reader->plan.first_row_offset;
    const size_t bytes = before + barge_min(PIECE_BYTES, own->end - start);
    if (!barge_source_read_at(&reader->source, text, bytes, start - before)) return 0;
    const char *previous_end = before ? memchr(text, reader->plan.shape.line_end, bytes - 1) : text - 1;
    if (!previous_end) return 0;
    const size_t first = (size_t)(previous_end + 1 - text);
    const size_t end = complete_last_line(reader, text, bytes - 1, start - before);
    return end > first ? barge_parse_edges(&reader->parser, omp_get_thread_num(), text + first, end - first, reason)
                       : 0;
}

/* Pieces are dealt out in turn, not on demand, so that the edges are stored in the same order every time. */
static void parse_pieces(range *own) {
    file_reader *reader = own->reader;
#pragma omp parallel num_threads(own->pieces > 1 ? barge_threads(reader->context) : 1)
    {
        bad_line *bad = &reader->bad_lines[omp_get_thread_num()];
        char *text = barge_text_allocate(reader->context, PIECE_BYTES + LONGEST_LINE + 2);
#pragma omp for schedule(static, 1) nowait
        for (uint64_t piece = 0; piece < own->pieces; piece++) {
            if (piece > own->first_bad_piece || barge_failed(reader->context)) continue;
            barge_progress(reader->context, "reading", (double)piece / (double)own->pieces);
            own->lines[piece] = parse_piece(own, piece, text, bad->reason);
            if (!bad->reason[0]) continue;
            bad->line = piece;
            for (uint64_t known = own->first_bad_piece; piece < known;)
                if (atomic_compare_exchange_weak(&own->first_bad_piece, &known, piece)) break;
        }
        barge_text_free(text);
    }
}

/* Line numbers are known only once the pieces before have been counted. */
static barge_status number_bad_lines(const range *own) {
    file_reader *reader = own->reader;
    uint64_t lines = 0, before = 0;
    for (uint64_t piece = 0; own->lines && piece < own->pieces && piece <= own->first_bad_piece; piece++)
        lines += own->lines[piece];
    const barge_status status = barge_prefix_sum(reader->context, lines, &before, NULL);
    for (bad_line *bad = reader->bad_lines; bad < reader->bad_lines + barge_threads(reader->context); bad++)
        bad->line = bad->line == own->first_bad_piece ? reader->plan.first_row_line + before + lines : UINT64_MAX;
    return status;
}

barge_status barge_reader_parse_ranges(file_reader *reader) {
    barge_context *context = reader->context;
    const uint64_t rank = (uint64_t)barge_rank(context), ranks = (uint64_t)barge_ranks(context);
    if (rank != 0 && barge_source_open(&reader->source, context, reader->path) &&
        (!reader->source.is_plain_file || reader->source.size != reader->plan.size))
        barge_fail(context, BARGE_ERROR_INPUT, "%s is not the same file on rank %d as on rank 0", reader->path,
                   barge_rank(context));
    const uint64_t offset = reader->plan.first_row_offset,
                   bytes = reader->plan.size - barge_min(offset, reader->plan.size);
    range own = {reader, offset + barge_share_start(bytes, rank, ranks),
                 offset + barge_share_start(bytes, rank + 1, ranks), .first_bad_piece = UINT64_MAX};
    own.pieces = barge_divide_up(own.end - own.start, PIECE_BYTES);
    own.lines = barge_allocate_zeroed(context, own.pieces, sizeof *own.lines);
    barge_status status = barge_agree(context, "barge_graph_read");
    if (status == BARGE_OK) {
        parse_pieces(&own);
        status = number_bad_lines(&own);
    }
    barge_free(own.lines);
    return status;
}
