/* Parses a pipe or a gzip file. Rank 0 reads it in batches, on one thread, while its other threads parse the previous
 * batch or hand its pieces round the ranks. */
#include "reader.h"

#include <barge/mailbox.h>
#include <barge/memory.h>
#include <barge/numbers.h>

enum { MOST_PIECES = 8 };

typedef struct batch {
    text_buffer buffer;
    size_t starts[MOST_PIECES + 1]; /* of whole lines; the rest of the buffer starts the next batch */
    uint64_t first_lines[MOST_PIECES + 1];
} batch;

typedef struct stream {
    file_reader *reader;
    size_t pieces;
    batch current, next;
    uint64_t pieces_dealt;
    bool ended, skipping;
} stream;

static void parse_piece(const file_reader *reader, int worker, const char *text, size_t bytes, uint64_t first_line) {
    bad_line *bad = &reader->bad_lines[worker];
    if (!bad->reason[0]) bad->line = first_line + barge_parse_edges(&reader->parser, worker, text, bytes, bad->reason);
}

/* A record is a piece between its paddings, the first of which holds its line number. */
static barge_status parse_arrivals(barge_batch arrivals, void *user) {
    for (barge_record record; barge_batch_next(&arrivals, &record);)
        parse_piece(((stream *)user)->reader, arrivals.worker, (const char *)record.data + TEXT_PADDING,
                    record.size - 2 * (size_t)TEXT_PADDING, *(const uint64_t *)record.data);
    return BARGE_OK;
}

BARGE_VECTORIZED static uint64_t count_lines(const char *text, size_t bytes, char line_end) {
    uint64_t lines = 0;
    for (size_t first = 0; first < bytes; first += 64 * 3) {
        uint8_t found = 0;
        for (size_t i = first, end = barge_min(first + 64 * 3, bytes); i < end; i++)
            found = (uint8_t)(found + (text[i] == line_end));
        lines += found;
    }
    return lines;
}

static void cut_pieces(const stream *input, batch *into, uint64_t first_line) {
    const char line_end = input->reader->plan.shape.line_end, *text = into->buffer.text;
    into->first_lines[0] = first_line;
    for (size_t piece = 0; piece < input->pieces; piece++) {
        const size_t start = into->starts[piece],
                     goal = barge_share_start(into->buffer.bytes, piece + 1, input->pieces);
        const char *last = memrchr(text + start, line_end, goal - start);
        into->starts[piece + 1] = last ? (size_t)(last + 1 - text) : start;
        into->first_lines[piece + 1] =
            into->first_lines[piece] + count_lines(text + start, into->starts[piece + 1] - start, line_end);
    }
}

/* Fills `next`, starting with what `current` leaves over. */
static void read_batch(stream *input) {
    file_reader *reader = input->reader;
    text_buffer *buffer = &input->next.buffer;
    const size_t used = input->current.starts[input->pieces], wanted = input->pieces * PIECE_BYTES;
    const size_t kept = input->current.buffer.bytes - used;
    memcpy(buffer->text, input->current.buffer.text + used, kept);
    const size_t got = barge_source_read(&reader->source, buffer->text + kept, wanted);
    buffer->bytes = kept + got;
    /* A line that is too long is cut where the parser will refuse it. */
    const char *last = memrchr(buffer->text, reader->plan.shape.line_end, buffer->bytes);
    const size_t unfinished = last ? buffer->bytes - (size_t)(last + 1 - buffer->text) : buffer->bytes;
    input->ended = got < wanted || unfinished > LONGEST_LINE;
    if (input->ended) buffer->text[buffer->bytes++] = reader->plan.shape.line_end;
    cut_pieces(input, &input->next, input->current.first_lines[input->pieces]);
    barge_progress(reader->context, "reading",
                   reader->plan.size ? (double)reader->source.raw_bytes_read / (double)reader->plan.size : -1);
}

static barge_status deal_piece(const stream *input, barge_outbox *outbox, size_t piece) {
    const file_reader *reader = input->reader;
    const batch *from = &input->current;
    const char *text = from->buffer.text + from->starts[piece];
    const size_t bytes = from->starts[piece + 1] - from->starts[piece];
    const uint32_t rank = (uint32_t)((input->pieces_dealt + piece) % (uint64_t)barge_ranks(reader->context));
    if (bytes == 0 || input->skipping) return BARGE_OK;
    if (rank == 0) {
        parse_piece(reader, outbox->worker, text, bytes, from->first_lines[piece]);
        return BARGE_OK;
    }
    void *record = NULL;
    const barge_status status =
        barge_send_in_place(outbox, (barge_address){rank, 0}, bytes + 2 * (size_t)TEXT_PADDING, &record);
    if (status != BARGE_OK) return status;
    memset(record, 0, TEXT_PADDING);
    memcpy(record, &from->first_lines[piece], sizeof(uint64_t));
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
    input->current.buffer.bytes = reader->head.bytes;
    memcpy(input->current.buffer.text, reader->head.text, reader->head.bytes);
    input->current.first_lines[input->pieces] = reader->plan.first_row_line;
    for (bool last = false; !last && !barge_failed(reader->context);) {
        last = input->ended;
        if (barge_mailbox_produce(mailbox, 1 + input->pieces, read_or_deal, input) != BARGE_OK) return;
        const batch parsed = input->current;
        input->current = input->next;
        input->next = parsed;
        input->pieces_dealt += input->pieces;
        for (int worker = 0; worker < barge_threads(reader->context); worker++)
            input->skipping |= reader->bad_lines[worker].reason[0] != '\0';
        /* Damaged gzip data often looks like a bad line first; only its checksum, at the end, tells. */
        last |= input->skipping && !reader->source.gzip;
    }
}

barge_status barge_reader_parse_stream(file_reader *reader) {
    barge_context *context = reader->context;
    stream input = {.reader = reader, .pieces = barge_clamp((uint64_t)barge_threads(context) - 1, 1, MOST_PIECES)};
    const bool reads = barge_rank(context) == 0;
    if (reads) {
        const size_t capacity = input.pieces * PIECE_BYTES + HEAD_BYTES + 1;
        input.current.buffer.text = barge_text_allocate(context, capacity);
        input.next.buffer.text = barge_text_allocate(context, capacity);
    }
    const barge_mailbox_spec spec = {.record_size = BARGE_VARIABLE_SIZE, .handler = parse_arrivals, .user = &input};
    barge_mailbox *mailbox = NULL;
    barge_status status = barge_mailbox_create(context, &spec, &mailbox);
    if (status == BARGE_OK) {
        if (reads) read_all(&input, mailbox);
        status = barge_flush(mailbox);
    }
    barge_mailbox_destroy(mailbox);
    barge_text_free(input.current.buffer.text);
    barge_text_free(input.next.buffer.text);
    return status;
}
