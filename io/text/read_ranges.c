/* Parses a plain file in pieces, on all ranks and threads. A piece owns the rows that start in it. Where quotes can
 * hold line ends, or lines are numbered vertices, a first pass finds what each piece does to that state, so that all
 * know exactly how they start. */
#include "comm/comm.h"
#include "parse.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdatomic.h>

enum { LINE_BITS = 32 }; /* until the pieces are counted, a line is its piece and its place in that */

typedef struct passage {
    uint64_t vertex_lines;
    bool ends_inside[2]; /* quotes, by whether it starts inside them */
} passage;

typedef struct piece_state {
    passage effect;
    uint64_t vertices_before, lines;
    bool starts_inside;
} piece_state;

typedef struct range {
    file_reader *reader;
    uint64_t start, end; /* this rank's bytes */
    uint64_t count;
    piece_state *pieces;
    _Atomic uint64_t first_bad_piece; /* later ones need not be read */
} range;

/* A piece's text: what is loaded of the file from `offset`, and which of it the piece owns. */
typedef struct window {
    text_buffer buffer;
    uint64_t offset;
    size_t first, end;
    int worker; /* whose window it is */
} window;

/* Reads on until a row ends after `from`. One that is too long is cut where the parser will still refuse it. */
static bool extend(const file_reader *reader, window *view, size_t from, bool inside) {
    const table_layout *layout = &reader->layout;
    text_buffer *buffer = &view->buffer;
    for (size_t step = 256;; step *= 4) {
        const char *start = buffer->text + from, *end = buffer->text + buffer->bytes;
        const char *found = inside ? barge_first_row_end(layout, start, end, true)
                                   : memchr(start, layout->line_end, (size_t)(end - start));
        if (found) {
            view->end = (size_t)(found + !inside - buffer->text);
            return true;
        }
        const size_t more = barge_min(barge_min(step, from + LONGEST_ROW + 2 - buffer->bytes),
                                      layout->size - view->offset - buffer->bytes);
        if (more == 0) {
            buffer->text[buffer->bytes] = layout->line_end;
            view->end = buffer->bytes + 1;
            return true;
        }
        if (!barge_text_reserve(reader->context, buffer, buffer->bytes + more) ||
            !barge_source_read_at(&reader->source, buffer->text + buffer->bytes, more, view->offset + buffer->bytes))
            return false;
        buffer->bytes += more;
    }
}

/* Loads the lines that start in a piece; false if there are none. */
static bool load_lines(const range *own, uint64_t piece, window *view) {
    const file_reader *reader = own->reader;
    const uint64_t start = own->start + piece * PIECE_BYTES;
    /* The byte before a piece tells whether a line starts with it. */
    const size_t before = start > reader->layout.first_row_offset;
    const size_t bytes = before + barge_min(PIECE_BYTES, own->end - start);
    view->offset = start - before;
    view->buffer.bytes = 0;
    if (!barge_text_reserve(reader->context, &view->buffer, PIECE_BYTES + 4096) ||
        !barge_source_read_at(&reader->source, view->buffer.text, bytes, view->offset))
        return false;
    view->buffer.bytes = bytes;
    const char *previous_end =
        before ? memchr(view->buffer.text, reader->layout.line_end, bytes - 1) : view->buffer.text - 1;
    view->first = previous_end ? (size_t)(previous_end + 1 - view->buffer.text) : 0;
    return previous_end && extend(reader, view, bytes - 1, false);
}

static void survey_piece(range *own, uint64_t piece, window *view) {
    const table_layout *layout = &own->reader->layout;
    passage *effect = &own->pieces[piece].effect;
    *effect = (passage){0, {false, true}};
    if (!load_lines(own, piece, view)) return;
    const char *text = view->buffer.text + view->first, *end = view->buffer.text + view->end;
    effect->vertex_lines = barge_count_vertex_lines(layout, text, end);
    if (!layout->multi_line) return;
    effect->ends_inside[false] = barge_last_row_end(layout, text, end, false) != end;
    /* The two readings usually meet at the end of the first row. */
    const char *meeting = barge_first_row_end(layout, text, end, true);
    if (meeting && barge_last_row_end(layout, text, meeting, false) == meeting)
        effect->ends_inside[true] = effect->ends_inside[false];
    else if (meeting)
        effect->ends_inside[true] = meeting < end && barge_last_row_end(layout, meeting, end, false) != end;
}

static void parse_piece(range *own, uint64_t piece, window *view) {
    const file_reader *reader = own->reader;
    row_parser *parser = &reader->parsers[view->worker];
    piece_state *state = &own->pieces[piece];
    barge_progress(reader->context, "reading", (double)piece / (double)own->count);
    if (piece > own->first_bad_piece || !load_lines(own, piece, view)) return;
    if (state->starts_inside) {
        const char *row =
            barge_first_row_end(&reader->layout, view->buffer.text + view->first, view->buffer.text + view->end, true);
        if (!row || row == view->buffer.text + view->end) return;
        view->first = (size_t)(row - view->buffer.text);
    }
    if (state->effect.ends_inside[state->starts_inside] && view->end <= view->buffer.bytes &&
        !extend(reader, view, view->end, true))
        return;
    parser->sink.line = piece << LINE_BITS;
    parser->vertex = state->vertices_before;
    barge_parse_rows(parser, view->buffer.text + view->first, view->buffer.text + view->end);
    state->lines = parser->sink.line - (piece << LINE_BITS);
    for (uint64_t known = own->first_bad_piece; has_met_bad_line(&parser->sink) && piece < known;)
        if (atomic_compare_exchange_weak(&own->first_bad_piece, &known, piece)) break;
}

/* What parsing a piece of 256 KiB costs, roughly. */
enum { OPERATIONS_PER_PIECE = 1 << 16 };

/* Pieces are dealt out in turn, not on demand, so that the edges are stored in the same order every time. */
static void for_each_piece(range *own, void (*work)(range *, uint64_t, window *)) {
    barge_context *context = own->reader->context;
    const uint64_t operations = own->count > 1 ? own->count * OPERATIONS_PER_PIECE : 0;
    const int workers = barge_workers(context, operations);
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, operations))
    for (int worker = 0; worker < workers; worker++) {
        window view = {.worker = worker};
        for (uint64_t piece = (uint64_t)worker; piece < own->count; piece += (uint64_t)workers)
            if (!barge_failed(context)) work(own, piece, &view);
        barge_text_release(&view.buffer);
    }
}

static passage then(passage first, passage second) {
    return (passage){first.vertex_lines + second.vertex_lines,
                     {second.ends_inside[first.ends_inside[0]], second.ends_inside[first.ends_inside[1]]}};
}

static barge_status survey(range *own) {
    barge_context *context = own->reader->context;
    for_each_piece(own, survey_piece);
    passage whole = {0, {false, true}}, before = whole;
    for (uint64_t piece = 0; piece < own->count; piece++) whole = then(whole, own->pieces[piece].effect);
    void *by_rank = NULL;
    const barge_status status = barge_allgather(context, &whole, sizeof whole, &by_rank, NULL);
    for (int rank = 0; status == BARGE_OK && rank < barge_rank(context); rank++)
        before = then(before, ((const passage *)by_rank)[rank]);
    for (piece_state *piece = own->pieces; piece < own->pieces + own->count; before = then(before, piece++->effect)) {
        piece->starts_inside = before.ends_inside[false];
        piece->vertices_before = before.vertex_lines;
    }
    barge_free(by_rank);
    return status;
}

static barge_status number_lines(const range *own) {
    const file_reader *reader = own->reader;
    uint64_t lines = 0, before = 0;
    for (piece_state *piece = own->pieces; piece < own->pieces + own->count; piece++) {
        const uint64_t count = piece->lines;
        piece->lines = lines;
        lines += count;
    }
    const barge_status status = barge_prefix_sum(reader->context, lines, &before, NULL);
    for (int worker = 0; worker < barge_threads(reader->context); worker++)
        for (uint64_t *line = reader->parsers[worker].sink.tally.first_lines, *end = line + EVENTS; line < end; line++)
            if (*line != UINT64_MAX)
                *line =
                    reader->layout.first_row_line + before + own->pieces[*line >> LINE_BITS].lines + (uint32_t)*line;
    return status;
}

barge_status barge_reader_parse_ranges(file_reader *reader) {
    barge_context *context = reader->context;
    const table_layout *layout = &reader->layout;
    const uint64_t rank = (uint64_t)barge_rank(context), ranks = (uint64_t)barge_ranks(context);
    if (rank != 0) barge_source_open_same(&reader->source, context, reader->path, layout->print);
    const uint64_t offset = layout->first_row_offset, bytes = layout->size - barge_min(offset, layout->size);
    range own = {reader, offset + barge_share_start(bytes, rank, ranks),
                 offset + barge_share_start(bytes, rank + 1, ranks), .first_bad_piece = UINT64_MAX};
    own.count = barge_divide_up(own.end - own.start, PIECE_BYTES);
    own.pieces = barge_allocate_zeroed(context, own.count, sizeof *own.pieces);
    barge_status status = barge_agree(context, "reading a file");
    if (status == BARGE_OK && (layout->multi_line || numbers_rows(layout))) status = survey(&own);
    if (status == BARGE_OK) {
        for_each_piece(&own, parse_piece);
        barge_source_check_unchanged(&reader->source);
        status = number_lines(&own);
    }
    barge_free(own.pieces);
    return status;
}
