/* Parses a pipe or a compressed file. Rank 0 reads it in batches, on one thread, while its other threads parse the
 * previous batch or hand its pieces round the ranks. */
#include "reader.h"

#include <barge/mailbox.h>
#include <barge/numbers.h>

enum { MOST_PIECES = 8 };

typedef struct position {
    uint64_t line, vertex;
} position;

typedef struct batch {
    text_buffer buffer;
    size_t starts[MOST_PIECES + 1]; /* of whole rows; the rest of the buffer starts the next batch */
    position positions[MOST_PIECES + 1];
} batch;

typedef struct stream {
    file_reader *reader;
    size_t pieces;
    batch current, next;
    uint64_t pieces_dealt;
    bool ended, skipping;
} stream;

static void parse_piece(row_parser *parser, const char *text, size_t bytes, position from) {
    if (has_met_bad_line(parser)) return;
    parser->line = from.line;
    parser->vertex = from.vertex;
    barge_parse_rows(parser, text, text + bytes);
}

/* A record is a piece between its paddings, the first of which holds its position. */
static barge_status parse_arrivals(barge_batch arrivals, void *user) {
    for (barge_record record; barge_batch_next(&arrivals, &record);)
        parse_piece(&((stream *)user)->reader->parsers[arrivals.worker], (const char *)record.data + TEXT_PADDING,
                    record.size - 2 * (size_t)TEXT_PADDING, *(const position *)record.data);
    return BARGE_OK;
}

static void cut_pieces(stream *input) {
    const table_layout *layout = &input->reader->layout;
    batch *into = &input->next;
    const char *text = into->buffer.text;
    into->positions[0] = input->current.positions[input->pieces];
    for (size_t piece = 0; piece < input->pieces; piece++) {
        const char *start = text + into->starts[piece],
                   *goal = text + barge_share_start(into->buffer.bytes, piece + 1, input->pieces);
        const char *end =
            input->ended && piece + 1 == input->pieces ? goal : barge_last_row_end(layout, start, goal, false);
        if (!end) end = start;
        into->starts[piece + 1] = (size_t)(end - text);
        into->positions[piece + 1] =
            (position){into->positions[piece].line + barge_count_lines(layout, start, end),
                       into->positions[piece].vertex + barge_count_vertex_lines(layout, start, end)};
    }
}

/* Fills `next`, starting with what `current` leaves over. A long row doubles the step, so it is not scanned too often.
 */
static void read_batch(stream *input) {
    file_reader *reader = input->reader;
    text_buffer *buffer = &input->next.buffer;
    const size_t used = input->current.starts[input->pieces], kept = input->current.buffer.bytes - used;
    /* A row that is too long is cut where the parser will refuse it. */
    const size_t wanted =
        kept > LONGEST_ROW ? 0 : barge_max(input->pieces * PIECE_BYTES, barge_min(kept, LONGEST_ROW + 1 - kept));
    buffer->bytes = 0;
    if (!barge_text_reserve(reader->context, buffer, kept + wanted)) return;
    memcpy(buffer->text, input->current.buffer.text + used, kept);
    buffer->bytes = kept + barge_source_read(&reader->source, buffer->text + kept, wanted);
    input->ended = reader->source.drained || wanted == 0;
    if (input->ended) buffer->text[buffer->bytes++] = reader->layout.line_end;
    cut_pieces(input);
    barge_progress(reader->context, "reading",
                   reader->layout.size ? (double)reader->source.raw_bytes_read / (double)reader->layout.size : -1);
}

static barge_status deal_piece(const stream *input, barge_outbox *outbox, size_t piece) {
    const file_reader *reader = input->reader;
    const batch *from = &input->current;
    const char *text = from->buffer.text + from->starts[piece];
    const size_t bytes = from->starts[piece + 1] - from->starts[piece];
    const uint32_t rank = (uint32_t)((input->pieces_dealt + piece) % (uint64_t)barge_ranks(reader->context));
    if (bytes == 0 || input->skipping) return BARGE_OK;
    if (rank == 0) {
        parse_piece(&reader->parsers[outbox->worker], text, bytes, from->positions[piece]);
        return BARGE_OK;
    }
    void *record = NULL;
    const barge_status status =
        barge_send_in_place(outbox, (barge_address){rank, 0}, bytes + 2 * (size_t)TEXT_PADDING, &record);
    if (status != BARGE_OK) return status;
    memset(record, 0, TEXT_PADDING);
    memcpy(record, &from->positions[piece], sizeof(position));
    memset(mempcpy((char *)record + TEXT_PADDING, text, bytes), 0, TEXT_PADDING);
    return BARGE_OK;
}

static barge_status read_or_deal(barge_outbox *outbox, uint64_t item, void *user) {
    stream *input = user;
    if (item > 0) return deal_piece(input, outbox, item - 1);
    if (!input->ended) read_batch(input);
    return BARGE_OK;
}

static void read_all(stream *input, barge_mailbox *mailbox) {
    file_reader *reader = input->reader;
    input->current.buffer = reader->head;
    reader->head = (text_buffer){0};
    input->current.buffer.bytes -= reader->head_start;
    memmove(input->current.buffer.text, input->current.buffer.text + reader->head_start, input->current.buffer.bytes);
    input->current.positions[input->pieces].line = reader->layout.first_row_line;
    for (bool last = false; !last && !barge_failed(reader->context);) {
        last = input->ended;
        if (barge_mailbox_produce(mailbox, 1 + input->pieces, read_or_deal, input) != BARGE_OK) return;
        const batch parsed = input->current;
        input->current = input->next;
        input->next = parsed;
        input->pieces_dealt += input->pieces;
        for (int worker = 0; worker < barge_threads(reader->context); worker++)
            input->skipping |= has_met_bad_line(&reader->parsers[worker]);
        /* Damaged compressed data often looks like a bad line first; only its checksum, at the end, tells. */
        last |= input->skipping && !reader->source.compression;
    }
}

barge_status barge_reader_parse_stream(file_reader *reader) {
    barge_context *context = reader->context;
    stream input = {.reader = reader, .pieces = barge_clamp((uint64_t)barge_threads(context) - 1, 1, MOST_PIECES)};
    const barge_mailbox_spec spec = {.record_size = BARGE_VARIABLE_SIZE, .handler = parse_arrivals, .user = &input};
    barge_mailbox *mailbox = NULL;
    barge_status status = barge_mailbox_create(context, &spec, &mailbox);
    if (status == BARGE_OK) {
        if (barge_rank(context) == 0) read_all(&input, mailbox);
        status = barge_flush(mailbox);
    }
    barge_mailbox_destroy(mailbox);
    barge_text_release(&input.current.buffer);
    barge_text_release(&input.next.buffer);
    return status;
}
