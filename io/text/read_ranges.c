/* Parses plain files in pieces, on all ranks and threads. A piece owns the rows that start in it. Where quotes can
 * hold line ends, or lines are numbered vertices, a first pass finds what each piece does to that state, so that all
 * know exactly how they start. A rank that is alone can do without that pass for quotes: each piece looks back at what
 * those before it do, as in Merrill and Garland's single-pass scan (2016). */
#include "comm/comm.h"
#include "parse.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdatomic.h>

enum { LINE_BITS = 32 }; /* until the pieces are counted, a line is its piece and its place in that */

/* What a stretch of text does to the state in which the next one starts. */
typedef struct passage {
    uint64_t lines;      /* in the first pass, only those that number vertices */
    bool ends_inside[2]; /* quotes, by whether it starts inside them */
} passage;

static const passage no_effect = {.lines = 0, .ends_inside = {false, true}};

typedef struct piece_state {
    passage effect;
    uint64_t vertices_before;
    uint64_t lines, lines_before; /* on this rank */
    bool starts_inside;
    _Atomic uint8_t posted; /* for pieces that look back: 0, or POSTED with a bit for each of `ends_inside` */
} piece_state;

enum { POSTED = 4 };

typedef struct range {
    file_reader *reader;
    uint64_t start, end; /* this rank's bytes */
    uint64_t count;
    piece_state *pieces;
    bool looks_back;
    _Atomic uint64_t first_bad_piece; /* later ones need not be read */
} range;

/* A piece's text: what is loaded of the file from `offset`, and which of it the piece owns. */
typedef struct window {
    text_buffer buffer;
    text_buffer spare; /* for looking back */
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

static passage followed_by(passage first, passage second) {
    return (passage){
        .lines = first.lines + second.lines,
        .ends_inside = {second.ends_inside[first.ends_inside[false]], second.ends_inside[first.ends_inside[true]]}};
}

/* Whether it ends the same way, however it starts. */
static bool settles_quotes(passage effect) { return effect.ends_inside[false] == effect.ends_inside[true]; }

/* For whole lines. */
static passage follow_quotes(const table_layout *layout, const char *text, const char *end) {
    passage effect = no_effect;
    if (!memchr(text, '"', (size_t)(end - text))) return effect;
    effect.ends_inside[false] = barge_last_row_end(layout, text, end, false) != end;
    /* The two readings usually meet at the end of the first row. */
    const char *meeting = barge_first_row_end(layout, text, end, true);
    if (meeting && barge_last_row_end(layout, text, meeting, false) == meeting)
        effect.ends_inside[true] = effect.ends_inside[false];
    else if (meeting)
        effect.ends_inside[true] = meeting < end && barge_last_row_end(layout, meeting, end, false) != end;
    return effect;
}

static passage effect_of(const table_layout *layout, const window *view) {
    const char *text = view->buffer.text + view->first, *end = view->buffer.text + view->end;
    passage effect = layout->multi_line ? follow_quotes(layout, text, end) : no_effect;
    effect.lines = barge_count_vertex_lines(layout, text, end);
    return effect;
}

static void survey_piece(range *own, uint64_t piece, window *view) {
    own->pieces[piece].effect = load_lines(own, piece, view) ? effect_of(&own->reader->layout, view) : no_effect;
}

static void post(piece_state *state, passage effect) {
    state->posted = (uint8_t)(POSTED | effect.ends_inside[true] << 1 | effect.ends_inside[false]);
}

/* Nobody waits for a piece that has not been posted, since its worker may not be running: whoever needs it reads it. */
static passage posted_effect(range *own, uint64_t piece, window *view) {
    if (!own->pieces[piece].posted) {
        window other = {.buffer = view->spare};
        post(&own->pieces[piece], load_lines(own, piece, &other) ? effect_of(&own->reader->layout, &other) : no_effect);
        view->spare = other.buffer;
    }
    const uint8_t posted = own->pieces[piece].posted;
    return (passage){.ends_inside = {posted & 1, posted >> 1 & 1}};
}

/* Finds how the piece in `view` starts and ends. Later pieces then need look back no further than this one. */
static void look_back(range *own, uint64_t piece, window *view) {
    piece_state *state = &own->pieces[piece];
    state->effect = effect_of(&own->reader->layout, view);
    post(state, state->effect);
    passage before = no_effect;
    for (uint64_t earlier = piece; earlier > 0 && !settles_quotes(before); earlier--)
        before = followed_by(posted_effect(own, earlier - 1, view), before);
    state->starts_inside = before.ends_inside[false];
    const bool ends_inside = state->effect.ends_inside[state->starts_inside];
    post(state, (passage){.ends_inside = {ends_inside, ends_inside}});
}

static void parse_piece(range *own, uint64_t piece, window *view) {
    const file_reader *reader = own->reader;
    row_parser *parser = &reader->parsers[view->worker];
    piece_state *state = &own->pieces[piece];
    barge_progress(reader->context, "reading", (double)piece / (double)own->count);
    if (piece > own->first_bad_piece || !load_lines(own, piece, view)) return;
    if (own->looks_back) look_back(own, piece, view);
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
    if (!has_met_bad_line(&parser->sink)) return;
    uint64_t known = own->first_bad_piece;
    while (piece < known && !atomic_compare_exchange_weak(&own->first_bad_piece, &known, piece)) continue;
}

/* What parsing a piece of 256 KiB costs, roughly. */
enum { OPERATIONS_PER_PIECE = 1 << 16 };

/* Pieces are dealt out in turn, not on demand, so that the edges are stored in the same order every time. For rows that
 * are kept, each worker takes one run of pieces instead, so that the rows stay in the file's order. */
static void for_each_piece(range *own, void (*work)(range *, uint64_t, window *)) {
    barge_context *context = own->reader->context;
    const uint64_t operations = own->count > 1 ? own->count * OPERATIONS_PER_PIECE : 0;
    const int workers = barge_workers(context, operations);
    const uint64_t run = own->reader->parsers[0].kept_rows ? barge_divide_up(own->count, (uint64_t)workers) : 1;
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, operations))
    for (int worker = 0; worker < workers; worker++) {
        window view = {.worker = worker};
        for (uint64_t first = (uint64_t)worker * run; first < own->count; first += (uint64_t)workers * run)
            for (uint64_t piece = first; piece < barge_min(first + run, own->count); piece++)
                if (!barge_failed(context)) work(own, piece, &view);
        barge_text_release(&view.buffer);
        barge_text_release(&view.spare);
    }
}

/* The ranges of one rank, each of another file. Only the first can go on from where an earlier rank's ends. */
typedef struct rank_share {
    barge_context *context;
    const file_reader *readers; /* of all the files */
    range *ranges;
    size_t count;
} rank_share;

static void release_share(rank_share *share) {
    for (size_t i = 0; i < share->count; i++) barge_free(share->ranges[i].pieces);
    barge_free(share->ranges);
}

static void pass_over(const rank_share *share, size_t index, void (*work)(range *, uint64_t, window *)) {
    range *own = &share->ranges[index];
    file_reader *reader = own->reader;
    if (barge_failed(share->context)) return;
    if (!reader->source.context &&
        !barge_source_open_same(&reader->source, share->context, reader->path, reader->layout.print))
        return;
    for_each_piece(own, work);
    barge_source_check_unchanged(&reader->source);
    if (index >= MOST_OPEN_PARTS) barge_source_close(&reader->source);
}

/* Given the effect of each rank's last range, finds that of all that lies before this rank's first one in its file. */
static barge_status scan_ranks(const rank_share *share, passage of_last, passage *before_first) {
    struct ending {
        int64_t file;
        passage effect;
    } own;
    memset(&own, 0, sizeof own);
    own.file = share->count > 0 ? share->ranges[share->count - 1].reader - share->readers : -1;
    own.effect = of_last;
    BARGE_SCOPED void *gathered = NULL;
    BARGE_TRY(barge_allgather(share->context, &own, sizeof own, &gathered, NULL));
    const struct ending *by_rank = gathered;
    *before_first = no_effect;
    for (int rank = 0; share->count > 0 && rank < barge_rank(share->context); rank++)
        if (by_rank[rank].file == share->ranges[0].reader - share->readers)
            *before_first = followed_by(*before_first, by_rank[rank].effect);
    return BARGE_OK;
}

static bool looks_back(const file_reader *reader) {
    return reader->layout.multi_line && !numbers_rows(&reader->layout) && barge_ranks(reader->context) == 1;
}

static bool needs_survey(const file_reader *reader) {
    return (reader->layout.multi_line || numbers_rows(&reader->layout)) && !looks_back(reader);
}

/* Finds the state in which each piece starts, by a scan over the pieces and then over the ranks. */
static barge_status survey(const rank_share *share) {
    passage whole = no_effect;
    for (size_t i = 0; i < share->count; i++) {
        const range *own = &share->ranges[i];
        whole = no_effect;
        if (!needs_survey(own->reader)) continue;
        pass_over(share, i, survey_piece);
        for (uint64_t piece = 0; piece < own->count; piece++) whole = followed_by(whole, own->pieces[piece].effect);
    }
    passage before;
    BARGE_TRY(scan_ranks(share, whole, &before));
    for (const range *own = share->ranges; own < share->ranges + share->count; own++) {
        for (piece_state *piece = own->pieces; piece < own->pieces + own->count; piece++) {
            piece->starts_inside = before.ends_inside[false];
            piece->vertices_before = before.lines;
            before = followed_by(before, piece->effect);
        }
        before = no_effect;
    }
    return BARGE_OK;
}

static uint64_t line_at(const range *own, uint64_t first_line, uint64_t place) {
    return first_line + own->pieces[place >> LINE_BITS].lines_before + (uint32_t)place;
}

static void number_kept_rows(const range *own, uint64_t first_line) {
    const barge_context *context = own->reader->context;
    if (!own->reader->parsers[0].kept_rows || barge_failed(context)) return;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, (own->end - own->start) / 8))
    for (int worker = 0; worker < barge_threads(context); worker++) {
        const row_parser *parser = &own->reader->parsers[worker];
        for (size_t at = parser->first_kept_byte; at < parser->kept_rows->bytes;) {
            kept_row *row = (kept_row *)(parser->kept_rows->text + at);
            row->line = line_at(own, first_line, row->line);
            at += kept_row_bytes(row);
        }
    }
}

/* Turns the places that the parsers noted into lines of the files. */
static barge_status number_lines(const rank_share *share) {
    passage whole = no_effect;
    for (const range *own = share->ranges; own < share->ranges + share->count; own++) {
        whole.lines = 0;
        for (piece_state *piece = own->pieces; piece < own->pieces + own->count; piece++) {
            piece->lines_before = whole.lines;
            whole.lines += piece->lines;
        }
    }
    passage before;
    BARGE_TRY(scan_ranks(share, whole, &before));
    for (const range *own = share->ranges; own < share->ranges + share->count; own++) {
        const uint64_t first_line = own->reader->layout.first_row_line + (own == share->ranges ? before.lines : 0);
        for (int worker = 0; worker < barge_threads(share->context); worker++) {
            uint64_t *lines = own->reader->parsers[worker].sink.tally.first_lines;
            for (int event = 0; event < EVENTS; event++)
                if (lines[event] != UINT64_MAX) lines[event] = line_at(own, first_line, lines[event]);
        }
        number_kept_rows(own, first_line);
    }
    return BARGE_OK;
}

static uint64_t row_bytes(const file_reader *reader) {
    return reader->layout.size - barge_min(reader->layout.first_row_offset, reader->layout.size);
}

static rank_share take_share(file_reader *readers, size_t count, const row_destination *into) {
    barge_context *context = readers->context;
    rank_share share = {
        .context = context, .readers = readers, .ranges = barge_allocate(context, count, sizeof(range))};
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++) total += row_bytes(&readers[i]);
    const barge_range wanted = barge_range_even(total, (uint64_t)barge_rank(context), (uint64_t)barge_ranks(context));
    uint64_t passed = 0;
    for (file_reader *reader = readers; share.ranges && reader < readers + count; reader++) {
        const uint64_t bytes = row_bytes(reader);
        const uint64_t first = barge_clamp(wanted.first, passed, passed + bytes) - passed;
        const uint64_t end = barge_clamp(wanted.end, passed, passed + bytes) - passed;
        passed += bytes;
        if (first == end) continue;
        const uint64_t pieces = barge_divide_up(end - first, PIECE_BYTES);
        share.ranges[share.count++] = (range){.reader = reader,
                                              .start = reader->layout.first_row_offset + first,
                                              .end = reader->layout.first_row_offset + end,
                                              .count = pieces,
                                              .pieces = barge_allocate_zeroed(context, pieces, sizeof(piece_state)),
                                              .looks_back = looks_back(reader),
                                              .first_bad_piece = UINT64_MAX};
        barge_reader_create_parsers(reader, into);
    }
    return share;
}

barge_status barge_readers_parse_ranges(file_reader *readers, size_t count, const row_destination *into) {
    __attribute__((cleanup(release_share))) rank_share share = take_share(readers, count, into);
    BARGE_TRY(barge_agree(share.context, "reading a file"));
    bool any_needs_survey = false;
    for (size_t i = 0; i < count; i++) any_needs_survey |= needs_survey(&readers[i]);
    if (any_needs_survey) BARGE_TRY(survey(&share));
    for (size_t i = 0; i < share.count; i++) pass_over(&share, i, parse_piece);
    return number_lines(&share);
}
