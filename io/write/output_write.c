/* Formats pieces on all threads and writes them in order. */
#include "comm/comm.h"
#include "output_internal.h"
#include "runtime/runtime.h"

#include "source/source.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <errno.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

enum { RELAYED_PIECES_PER_THREAD = 4, MOST_KEPT_BYTES = 128 << 20 };

typedef struct writer {
    barge_output *output;
    uint64_t pieces;
    size_t piece_bytes;
    barge_piece_fn *format;
    void *user;
    size_t threads, scratch_bytes;
    char *scratch; /* per thread: a piece, then what compressing it needs */
} writer;

typedef enum sink { WRITE, COLLECT } sink;

static void write_at(const barge_output *output, const char *text, size_t bytes, uint64_t offset) {
    while (bytes > 0) {
        const ssize_t written = output->shared ? pwrite(output->descriptor, text, bytes, (off_t)offset)
                                               : write(output->descriptor, text, bytes);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) {
            barge_output_fail(output);
            return;
        }
        text += written;
        offset += (uint64_t)written;
        bytes -= (size_t)written;
    }
}

/* Each compressed piece is a gzip member of its own, so threads and ranks need no common state. */
static size_t make_piece(const writer *work, uint64_t piece, const char **text) {
    char *plain = work->scratch + (size_t)omp_get_thread_num() * work->scratch_bytes;
    const size_t bytes = (size_t)(work->format(piece, plain, work->user) - plain);
    *text = plain;
    if (!work->output->target.is_gzip) return bytes;
    *text = plain + work->piece_bytes;
    return barge_compress(work->output->context, COMPRESSION_GZIP, plain, bytes, plain + work->piece_bytes);
}

/* Sends pieces `first` to `end` to the sink, from `offset` in the file or in `collected` unless that is null; returns
 * the next offset. */
static uint64_t emit(const writer *work, uint64_t first, uint64_t end, sink to, uint64_t offset, char *collected) {
    const barge_output *output = work->output;
    const int team = work->threads > 1 ? barge_team(output->context, (end - first) * work->piece_bytes) : 1;
#pragma omp parallel for ordered schedule(dynamic) num_threads(team)
    for (uint64_t piece = first; piece < end; piece++) {
        if (barge_failed(output->context)) continue;
        const char *text = NULL;
        const size_t bytes = make_piece(work, piece, &text);
#pragma omp ordered
        {
            if (to == WRITE && !output->target.is_terminal)
                barge_progress(output->context, "writing", (double)piece / (double)work->pieces);
            if (to == WRITE) write_at(output, text, bytes, offset);
            if (to == COLLECT && collected) memcpy(collected + offset, text, bytes);
            offset += bytes;
        }
    }
    return offset;
}

/* A rank learns its place only when all have made their text. It keeps that if it is not too long, or makes it again.
 */
static barge_status write_shared(const writer *work) {
    barge_output *output = work->output;
    uint64_t before = 0, total = 0;
    const bool keeps = work->pieces <= MOST_KEPT_BYTES / barge_max(work->scratch_bytes, 1);
    char *kept = keeps ? barge_allocate(output->context, work->pieces, work->scratch_bytes) : NULL;
    const uint64_t bytes = emit(work, 0, work->pieces, COLLECT, 0, kept);
    const barge_status status = barge_prefix_sum(output->context, bytes, &before, &total);
    if (status == BARGE_OK && !barge_output_lock(output, output->length + before, bytes)) barge_output_fail(output);
    if (status == BARGE_OK && kept) write_at(output, kept, bytes, output->length + before);
    if (status == BARGE_OK && !kept) emit(work, 0, work->pieces, WRITE, output->length + before, NULL);
    output->length += total;
    barge_free(kept);
    return status;
}

static barge_status relay_batch(const writer *work, uint64_t first, uint64_t end, char *batch, uint64_t *sizes) {
    barge_context *context = work->output->context;
    const uint64_t bytes = first < end ? emit(work, first, end, COLLECT, 0, batch) : 0;
    void *received = NULL;
    const barge_status status = barge_gather(context, 0, batch, bytes, &received, sizes);
    uint64_t total = 0;
    for (int rank = 0; received && rank < barge_ranks(context); rank++) total += sizes[rank];
    write_at(work->output, received, total, 0);
    barge_free(received);
    return status;
}

/* The ranks take turns, each sending rank 0 a few pieces at a time. */
static barge_status write_through_first_rank(const writer *work) {
    barge_context *context = work->output->context;
    const uint64_t rank = (uint64_t)barge_rank(context), step = RELAYED_PIECES_PER_THREAD * work->threads;
    const uint64_t own_pieces = rank == 0 ? 0 : work->pieces, own_batches = barge_divide_up(own_pieces, step);
    char *batch = barge_allocate(context, barge_min(step, own_pieces), work->scratch_bytes);
    uint64_t *sizes = barge_allocate(context, (size_t)barge_ranks(context), sizeof *sizes);
    uint64_t before = 0, batches = 0;
    barge_status status = barge_prefix_sum(context, own_batches, &before, &batches);
    if (status == BARGE_OK && rank == 0) emit(work, 0, work->pieces, WRITE, 0, NULL);
    for (uint64_t turn = 0; turn < batches && status == BARGE_OK; turn++) {
        const uint64_t first = turn < before ? own_pieces : (turn - before) * step;
        status = relay_batch(work, first, barge_min(first + step, own_pieces), batch, sizes);
    }
    barge_free(batch);
    barge_free(sizes);
    return status;
}

barge_status barge_output_write(barge_output *output, uint64_t pieces, size_t piece_bytes, barge_piece_fn *format,
                                void *user) {
    if (!output) return BARGE_ERROR_ARGUMENT;
    barge_context *context = output->context;
    if (!format) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: the function is null", __func__);
    writer work = {output, pieces, barge_divide_up(piece_bytes, 64) * 64,
                   format, user,   .threads = pieces > 1 ? (size_t)barge_threads(context) : 1};
    work.scratch_bytes =
        work.piece_bytes +
        (output->target.is_gzip ? barge_divide_up(barge_compressed_bound(COMPRESSION_GZIP, piece_bytes), 64) * 64 : 0);
    work.scratch = barge_allocate(context, work.threads, work.scratch_bytes);
    if (output->target.is_terminal) barge_progress(context, NULL, 0);
    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK) status = barge_output_start(output);
    if (status == BARGE_OK && output->target.is_folder)
        emit(&work, 0, pieces, WRITE, 0, NULL);
    else if (status == BARGE_OK)
        status = output->shared ? write_shared(&work) : write_through_first_rank(&work);
    if (status == BARGE_OK) status = barge_agree(context, __func__);
    output->damaged |= status != BARGE_OK;
    barge_free(work.scratch);
    return status;
}

static char *copy_text(uint64_t piece, char *text, void *source) {
    (void)piece;
    return mempcpy(text, source, strlen(source));
}

barge_status barge_output_print(barge_output *output, const char *text) {
    if (!output) return BARGE_ERROR_ARGUMENT;
    const bool prints = text && (barge_rank(output->context) == 0 || output->target.is_folder);
    return barge_output_write(output, prints, prints ? strlen(text) : 0, copy_text, (void *)text);
}
