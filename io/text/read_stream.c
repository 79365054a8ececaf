/* Parses pipes, compressed files and small parts. One thread reads a stream in batches, while others parse the previous
 * batch or hand its pieces round the ranks. */
#include "parse.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/mailbox.h>

enum {
    MOST_PIECES = 8,
    /* Pieces are so much longer while a library's own threads unpack. The team then waits long enough to stop spinning.
     */
    PATIENT_FACTOR = 16
};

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
    size_t threads, pieces, piece_bytes;
    batch current, next;
    uint64_t pieces_dealt;
    uint32_t rank_step, sharing_ranks; /* those that parse it */
    bool ended;                        /* its last batch has been read */
    bool skipping;                     /* after a bad line */
    bool is_done;
} stream;

/* Those that one rank reads. */
typedef struct stream_set {
    stream streams[MOST_STREAMS_PER_RANK];
    size_t count;
} stream_set;

static void parse_piece(row_parser *parser, const char *text, size_t bytes, position from) {
    if (has_met_bad_line(&parser->sink)) return;
    parser->sink.line = from.line;
    parser->vertex = from.vertex;
    barge_parse_rows(parser, text, text + bytes);
}

/* A record is a piece between its paddings, the first of which holds its position. */
static barge_status parse_arrivals(barge_batch arrivals, void *user) {
    for (barge_record record; barge_batch_next(&arrivals, &record);)
        parse_piece(&((file_reader *)user)->parsers[arrivals.worker], (const char *)record.data + TEXT_PADDING,
                    record.size - 2 * (size_t)TEXT_PADDING, *(const position *)record.data);
    return BARGE_OK;
}

static void cut_pieces(stream *input) {
    const table_layout *layout = &input->reader->layout;
    batch *into = &input->next;
    const char *text = into->buffer.text;
    into->positions[0] = input->current.positions[input->pieces];
    for (size_t piece = 0; piece < input->pieces; piece++) {
        const char *start = text + into->starts[piece];
        const char *goal = text + barge_share_start(into->buffer.bytes, piece + 1, input->pieces);
        const bool is_last = input->ended && piece + 1 == input->pieces;
        const char *end = is_last ? goal : barge_last_row_end(layout, start, goal, false);
        if (!end) end = start; /* a long row leaves the piece empty */
        into->starts[piece + 1] = (size_t)(end - text);
        const position from = into->positions[piece];
        into->positions[piece + 1] = (position){.line = from.line + barge_count_lines(layout, start, end),
                                                .vertex = from.vertex + barge_count_vertex_lines(layout, start, end)};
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
        kept > LONGEST_ROW ? 0 : barge_max(input->pieces * input->piece_bytes, barge_min(kept, LONGEST_ROW + 1 - kept));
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
    const uint32_t rank = (uint32_t)reader->reading_rank +
                          input->rank_step * (uint32_t)((input->pieces_dealt + piece) % input->sharing_ranks);
    if (bytes == 0 || input->skipping) return BARGE_OK;
    if (rank == (uint32_t)reader->reading_rank) {
        parse_piece(&reader->parsers[outbox->worker], text, bytes, from->positions[piece]);
        return BARGE_OK;
    }
    void *record = NULL;
    const barge_status status =
        barge_send_in_place(outbox, (barge_address){.rank = rank}, bytes + 2 * (size_t)TEXT_PADDING, &record);
    if (status != BARGE_OK) return status;
    memset(record, 0, TEXT_PADDING);
    memcpy(record, &from->positions[piece], sizeof(position));
    memset(mempcpy((char *)record + TEXT_PADDING, text, bytes), 0, TEXT_PADDING);
    return BARGE_OK;
}

static barge_status read_or_deal(barge_outbox *outbox, uint64_t item, void *user) {
    stream_set *own = user;
    stream *input = &own->streams[item % own->count];
    if (input->is_done) return BARGE_OK;
    if (item >= own->count) return deal_piece(input, outbox, item / own->count - 1);
    if (!input->ended) read_batch(input);
    return BARGE_OK;
}

static uint64_t items_of_round(const stream_set *own) { return own->count * (1 + own->streams->pieces); }

static barge_status read_and_deal(barge_outbox *outbox, uint64_t only_item BARGE_UNUSED, void *user) {
    for (uint64_t item = 0; item < items_of_round(user); item++) BARGE_TRY(read_or_deal(outbox, item, user));
    return BARGE_OK;
}

/* The program that fills a pipe needs a core. If there are only two, a second thread would spin on it. */
static bool leaves_core_to_writer(const stream_set *own) {
    const file_reader *reader = own->streams->reader;
    return own->count == 1 && own->streams->threads <= 2 && !reader->source.is_shared && !reader->source.compression;
}

/* Leaves a file that was set aside as its planning did. */
static void reopen(file_reader *reader) {
    text_buffer *head = &reader->head;
    if (!barge_source_open_same(&reader->source, reader->context, reader->path, reader->layout.print)) return;
    const size_t wanted = reader->layout.first_row_offset + 16; /* UTF-16 comes in whole characters */
    if (barge_text_reserve(reader->context, head, wanted))
        head->bytes = barge_source_read(&reader->source, head->text, wanted);
    reader->head_start = barge_min(reader->layout.first_row_offset, head->bytes);
}

static void start(stream *input) {
    file_reader *reader = input->reader;
    if (!reader->source.context) reopen(reader);
    input->piece_bytes = PIECE_BYTES;
    if (barge_source_use_threads(&reader->source, input->threads)) input->piece_bytes *= PATIENT_FACTOR;
    text_buffer *text = &input->current.buffer;
    *text = reader->head;
    reader->head = (text_buffer){0};
    text->bytes -= reader->head_start;
    if (text->text) memmove(text->text, text->text + reader->head_start, text->bytes);
    input->current.positions[input->pieces].line = reader->layout.first_row_line;
}

static void advance(stream *input, bool had_ended) {
    const file_reader *reader = input->reader;
    const batch parsed = input->current;
    input->current = input->next;
    input->next = parsed;
    input->pieces_dealt += input->pieces;
    for (int worker = 0; worker < barge_threads(reader->context); worker++)
        input->skipping |= has_met_bad_line(&reader->parsers[worker].sink);
    /* Damaged compressed data often looks like a bad line first; only its checksum, at the end, tells. */
    input->is_done |= had_ended || (input->skipping && !reader->source.compression);
}

/* Each round reads the next batch of every stream, while the pieces of the current ones are parsed or sent. */
static void read_all(barge_context *context, stream_set *own, barge_mailbox *mailbox) {
    for (size_t i = 0; i < own->count; i++) start(&own->streams[i]);
    for (size_t done = 0; done < own->count;) {
        if (barge_failed(context)) return;
        bool had_ended[MOST_STREAMS_PER_RANK] = {0};
        for (size_t i = 0; i < own->count; i++) had_ended[i] = own->streams[i].ended;
        const barge_status status = leaves_core_to_writer(own)
                                        ? barge_mailbox_produce(mailbox, 1, read_and_deal, own)
                                        : barge_mailbox_produce(mailbox, items_of_round(own), read_or_deal, own);
        if (status != BARGE_OK) return;
        done = 0;
        for (size_t i = 0; i < own->count; i++) {
            advance(&own->streams[i], had_ended[i]);
            done += own->streams[i].is_done;
        }
    }
}

static void release_streams(stream_set *own) {
    for (size_t i = 0; i < own->count; i++) {
        barge_text_release(&own->streams[i].current.buffer);
        barge_text_release(&own->streams[i].next.buffer);
    }
}

barge_status barge_readers_parse_streams(file_reader *readers, size_t count) {
    barge_context *context = readers->context;
    const size_t rank = (size_t)barge_rank(context), ranks = (size_t)barge_ranks(context);
    __attribute__((cleanup(release_streams)))
    stream_set own = {.count = rank < count ? barge_divide_up(count - rank, ranks) : 0};
    for (size_t i = 0; i < own.count; i++) {
        /* One of a stream's threads reads, and each of the others has a piece to parse. */
        const size_t threads = barge_max((size_t)barge_threads(context) / own.count, 1);
        own.streams[i] = (stream){
            .reader = &readers[rank + i * ranks],
            .threads = threads,
            .pieces = barge_clamp(threads - 1, 1, MOST_PIECES),
            .rank_step = (uint32_t)count,
            .sharing_ranks = share_parsing(context, count) ? (uint32_t)barge_divide_up(ranks - rank, count) : 1};
    }
    const barge_mailbox_spec spec = {
        .record_size = BARGE_VARIABLE_SIZE, .handler = parse_arrivals, .user = &readers[rank % count]};
    barge_mailbox *mailbox = NULL;
    BARGE_TRY(barge_mailbox_create(context, &spec, &mailbox));
    read_all(context, &own, mailbox);
    /* A bad line stops a stream early, and may have come from a change to the file. */
    for (size_t i = 0; i < own.count; i++) barge_source_check_unchanged(&own.streams[i].reader->source);
    const barge_status status = barge_flush(mailbox);
    barge_mailbox_destroy(mailbox);
    return status;
}
