/* Formats pieces on all threads. Only their places are given out in order; each thread then writes its own piece,
 * unless the output is a stream. Ranks that all have the file open write their own ranges of it. Otherwise they send
 * their pieces to rank 0, a few at a time. */
#include "output_internal.h"

#include "comm/comm.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

#include <fcntl.h>
#include <omp.h>
#include <unistd.h>

enum {
    ALIGNMENT = 64,
    RELAYED_PIECES_PER_THREAD = 4, /* enough to keep the threads busy between two gathers */
    RELAYED_BYTES = 16 << 20,      /* small pieces share a gather up to this, so that many ranks need few */
    MOST_KEPT_BYTES = 128 << 20,   /* beyond this, making the text twice is better than holding it */
    WRITE_BACK_BYTES = 4 << 20     /* large enough for the disk's full speed */
};

typedef struct writer {
    barge_output *output;
    uint64_t pieces;
    size_t piece_bytes;
    barge_piece_fn *format;
    void *user;
    size_t threads;       /* at most */
    size_t scratch_bytes; /* for each thread: a piece, then what compressing it needs */
    char **scratch;       /* by thread; each allocates its own, if it gets a piece */
} writer;

/* Where pieces go: to the file, or else to `memory`; if that is null, they are only counted. */
typedef struct sink {
    bool is_file;
    char *memory;
    uint64_t offset;
} sink;

static size_t aligned(size_t bytes) { return barge_divide_up(bytes, ALIGNMENT) * ALIGNMENT; }

static void write_at(const barge_output *output, const char *text, size_t bytes, uint64_t offset) {
    for (size_t done = 0; done < bytes;) {
        const ssize_t written = output->target.kind != TARGET_STREAM
                                    ? pwrite(output->descriptor, text + done, bytes - done, (off_t)(offset + done))
                                    : write(output->descriptor, text + done, bytes - done);
        if (written < 0 && !should_retry(output->descriptor, POLLOUT)) {
            barge_output_fail(output);
            return;
        }
        if (written > 0) done += (size_t)written;
    }
    /* The disk then works while the next pieces are made, and the commit has little left to wait for. */
    if (output->must_reach_disk && offset / WRITE_BACK_BYTES != (offset + bytes) / WRITE_BACK_BYTES)
        sync_file_range(output->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static barge_text make_piece(const writer *work, uint64_t piece) {
    char **scratch = &work->scratch[omp_get_thread_num()];
    if (!*scratch) *scratch = barge_allocate(work->output->context, work->scratch_bytes, 1);
    char *text = *scratch;
    if (!text) return (barge_text){.size = 0};
    const size_t bytes = (size_t)(work->format(piece, text, work->user) - text);
    const compression_format compression = work->output->target.compression;
    if (!compression) return (barge_text){.bytes = text, .size = bytes};
    char *member = text + work->piece_bytes;
    return (barge_text){.bytes = member,
                        .size = barge_compress(work->output->context, compression, text, bytes, member)};
}

static int team_for(const writer *work, uint64_t pieces) {
    return work->threads > 1 ? barge_team(work->output->context, pieces * work->piece_bytes) : 1;
}

static void deliver(const barge_output *output, barge_text text, sink to) {
    if (text.size == 0) return;
    if (to.is_file) write_at(output, text.bytes, text.size, to.offset);
    if (to.memory) memcpy(to.memory + to.offset, text.bytes, text.size);
}

/* Sends the pieces from `first` below `end` to the sink, and returns its next offset.
 *
 * GNU OpenMP lets the next thread into the ordered block only when this one starts another round of the loop. So a
 * piece that has its place is delivered at the start of that round. */
static uint64_t emit(const writer *work, uint64_t first, uint64_t end, sink to) {
    const barge_output *output = work->output;
    const bool must_be_in_order = to.is_file && output->target.kind == TARGET_STREAM;
#pragma omp parallel num_threads(team_for(work, end - first))
    {
        barge_text placed = {.size = 0};
        sink place = {.is_file = false};
#pragma omp for ordered schedule(dynamic) nowait
        for (uint64_t piece = first; piece < end; piece++) {
            deliver(output, placed, place);
            placed.size = 0;
            if (barge_failed(output->context)) continue;
            const barge_text text = make_piece(work, piece);
#pragma omp ordered
            {
                if (to.is_file && !output->target.is_terminal)
                    barge_progress(output->context, "writing", (double)piece / (double)work->pieces);
                place = to;
                to.offset += text.size;
                if (must_be_in_order)
                    deliver(output, text, place);
                else
                    placed = text;
            }
        }
        deliver(output, placed, place);
    }
    return to.offset;
}

/* A rank learns its place in the file only when all have made their text. It keeps that text, or makes it again. */
static barge_status write_shared(const writer *work) {
    barge_output *output = work->output;
    const bool keeps = work->pieces <= MOST_KEPT_BYTES / barge_max(work->scratch_bytes, 1);
    BARGE_SCOPED char *kept = keeps ? barge_allocate(output->context, work->pieces, work->scratch_bytes) : NULL;
    const uint64_t bytes = emit(work, 0, work->pieces, (sink){.memory = kept});
    uint64_t before = 0, total = 0;
    BARGE_TRY(barge_prefix_sum(output->context, bytes, &before, &total));
    const uint64_t offset = output->bytes + before;
    output->bytes += total;
    if (!barge_output_lock(output, offset, bytes))
        barge_output_fail(output);
    else if (kept)
        write_at(output, kept, bytes, offset);
    else
        emit(work, 0, work->pieces, (sink){.is_file = true, .offset = offset});
    return BARGE_OK;
}

static void write_own_pieces(const writer *work) {
    work->output->bytes = emit(work, 0, work->pieces, (sink){.is_file = true, .offset = work->output->bytes});
}

/* The other ranks' pieces go to rank 0 in order, a batch at a time. */
static barge_status write_through_first_rank(const writer *work) {
    barge_context *context = work->output->context;
    const bool writes = barge_rank(context) == 0;
    const uint64_t to_send = writes ? 0 : work->pieces;
    enum { THREADS, PIECE_BYTES, FACTS };
    uint64_t most[FACTS] = {[THREADS] = work->threads, [PIECE_BYTES] = barge_max(work->scratch_bytes, 1)};
    BARGE_TRY(barge_reduce(context, most, FACTS, BARGE_UINT64, BARGE_MAX));
    const uint64_t batch_pieces =
        barge_max(RELAYED_PIECES_PER_THREAD * most[THREADS], RELAYED_BYTES / most[PIECE_BYTES]);
    BARGE_SCOPED char *batch = barge_allocate(context, barge_min(batch_pieces, to_send), work->scratch_bytes);
    BARGE_SCOPED uint64_t *sizes = barge_allocate(context, (size_t)barge_ranks(context), sizeof *sizes);
    uint64_t before = 0, pieces = 0;
    BARGE_TRY(barge_prefix_sum(context, to_send, &before, &pieces));
    if (writes) write_own_pieces(work);
    for (uint64_t done = 0; done < pieces; done += batch_pieces) {
        const uint64_t first = barge_clamp(done, before, before + to_send) - before;
        const uint64_t end = barge_clamp(done + batch_pieces, before, before + to_send) - before;
        const uint64_t bytes = first < end ? emit(work, first, end, (sink){.memory = batch}) : 0;
        BARGE_SCOPED void *received = NULL;
        BARGE_TRY(barge_gather(context, 0, batch, bytes, &received, sizes));
        if (!writes) continue;
        uint64_t total = 0;
        for (int rank = 0; rank < barge_ranks(context); rank++) total += sizes[rank];
        write_at(work->output, received, total, work->output->bytes);
        work->output->bytes += total;
    }
    return BARGE_OK;
}

static barge_status write_pieces(const writer *work) {
    barge_output *output = work->output;
    BARGE_TRY(barge_agree(output->context, "barge_output_write"));
    BARGE_TRY(barge_output_start(output));
    if (output->target.kind == TARGET_FOLDER)
        write_own_pieces(work);
    else
        BARGE_TRY(output->is_shared ? write_shared(work) : write_through_first_rank(work));
    return barge_agree(output->context, "barge_output_write");
}

barge_status barge_output_write(barge_output *output, uint64_t pieces, size_t piece_bytes, barge_piece_fn *format,
                                void *user) {
    if (!output) return BARGE_ERROR_ARGUMENT;
    barge_context *context = output->context;
    if (!format) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: the function is null", __func__);
    const compression_format compression = output->target.compression;
    const size_t member_bytes = compression ? barge_compressed_bound(compression, piece_bytes) : 0;
    writer work = {.output = output,
                   .pieces = pieces,
                   .piece_bytes = aligned(piece_bytes),
                   .format = format,
                   .user = user,
                   .threads = pieces > 1 ? (size_t)barge_threads(context) : 1,
                   .scratch_bytes = aligned(piece_bytes) + aligned(member_bytes)};
    BARGE_SCOPED char **scratch = barge_allocate_zeroed(context, work.threads, sizeof *scratch);
    work.scratch = scratch;
    if (output->target.is_terminal) barge_progress(context, NULL, 0);
    const barge_status status = write_pieces(&work);
    const size_t buffers = scratch ? work.threads : 0;
#pragma omp parallel for schedule(static) num_threads(team_for(&work, pieces))
    for (size_t i = 0; i < buffers; i++) barge_free(scratch[i]);
    output->is_damaged |= status != BARGE_OK;
    return status;
}

static char *copy_text(uint64_t piece BARGE_UNUSED, char *text, void *source) {
    return mempcpy(text, source, strlen(source));
}

barge_status barge_output_print(barge_output *output, const char *text) {
    if (!output) return BARGE_ERROR_ARGUMENT;
    const bool prints = text && (barge_rank(output->context) == 0 || output->target.kind == TARGET_FOLDER);
    return barge_output_write(output, prints, prints ? strlen(text) : 0, copy_text, (void *)text);
}
