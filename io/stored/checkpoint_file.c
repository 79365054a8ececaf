/* A checkpoint is a header, and a record for each vertex: its id and its values. The records are in no order, so saving
 * needs no exchange; resuming sends each to its owner, which is why the ranks and the partition may differ. */
#include "stored.h"

#include "binary.h"
#include "comm/comm.h"
#include "runtime/runtime.h"
#include "sweep/sweep.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/vertices.h>

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <unistd.h>

enum {
    BATCH_BYTES = 32 << 20, /* of records that a rank reads before it sends them on */
    WORK_PER_SAVE = 20,     /* by default, so that saving takes a twentieth of the time at most */
    SHORT_HEAD_BYTES = 256, /* a snapshot's head up to this size lies in the header */
    SHORT_HEAD_VERSION = 1,
    LONG_HEAD_VERSION = 2 /* the head follows the records */
};

static const binary_kind checkpoint_kind = {.newest = {.magic = "\211BARGECK", .version = LONG_HEAD_VERSION},
                                            .name = "a checkpoint",
                                            .advice = "remove it to start again, or name another checkpoint"};

typedef struct checkpoint_header {
    file_mark mark;
    uint64_t fingerprint, question, steps;
    uint64_t records, record_bytes, records_checksum;
    union {
        char short_head[SHORT_HEAD_BYTES];
        struct {
            uint64_t bytes, checksum;
        } long_head;
    };
    uint64_t checksum;
} checkpoint_header;

typedef struct checkpoint_file {
    barge_checkpoint calls; /* first, so that a pointer to it is one to the whole */
    barge_context *context;
    barge_checkpoint_options options;
    char path[PATH_MAX];
    barge_output *output;

    /* What was there at the start. Rank 0 keeps it open until it is resumed, since another job could replace it. */
    byte_source source;
    struct {
        checkpoint_header header; /* zeros if there was no file */
        uint64_t file_fingerprint;
    } found;

    uint64_t fingerprint, question; /* of this computation */
    uint64_t resumed_steps;
    double due;
    bool must_stop;
} checkpoint_file;

static uint64_t long_head_bytes(const checkpoint_header *header) {
    return header->mark.version == LONG_HEAD_VERSION ? header->long_head.bytes : 0;
}

static size_t record_bytes(const barge_snapshot *snapshot) {
    size_t bytes = sizeof(uint64_t);
    for (size_t i = 0; i < BARGE_SNAPSHOT_COLUMNS; i++) bytes += snapshot->value_bytes[i];
    return barge_divide_up(bytes, sizeof(uint64_t)) * sizeof(uint64_t);
}

static void fill_records(uint64_t first, size_t count, void *items, const void *user) {
    const barge_snapshot *snapshot = user;
    const uint64_t *ids = barge_graph_ids(snapshot->graph);
    const size_t bytes = record_bytes(snapshot);
    memset(items, 0, count * bytes);
    for (uint64_t slot = first; slot < first + count; slot++) {
        char *next = mempcpy((char *)items + (slot - first) * bytes, &ids[slot], sizeof *ids);
        for (size_t i = 0; i < BARGE_SNAPSHOT_COLUMNS; i++) {
            const size_t size = snapshot->value_bytes[i];
            if (size > 0) next = mempcpy(next, (const char *)snapshot->columns[i] + slot * size, size);
        }
    }
}

static barge_status take_records(barge_batch batch, void *user) {
    const barge_snapshot *snapshot = user;
    for (barge_record record; barge_batch_next(&batch, &record);) {
        const char *next = (const char *)record.data + sizeof(uint64_t);
        for (size_t i = 0; i < BARGE_SNAPSHOT_COLUMNS; i++) {
            const size_t size = snapshot->value_bytes[i];
            if (size > 0) memcpy((char *)snapshot->columns[i] + record.slot * size, next, size);
            next += size;
        }
    }
    return BARGE_OK;
}

static void schedule(checkpoint_file *file, double last_cost) {
    const double wait = file->options.seconds > 0 ? file->options.seconds : fmax(WORK_PER_SAVE * last_cost, 1);
    file->due = barge_seconds() + wait;
}

static barge_status is_due(barge_checkpoint *checkpoint, bool *due) {
    checkpoint_file *file = (checkpoint_file *)checkpoint;
    enum { TIME_IS_UP, MUST_STOP, REASONS };
    uint64_t reasons[REASONS] = {[TIME_IS_UP] = barge_seconds() >= file->due,
                                 [MUST_STOP] =
                                     file->options.should_stop && file->options.should_stop(file->options.user)};
    const barge_status status = barge_reduce(file->context, reasons, REASONS, BARGE_UINT64, BARGE_MAX);
    file->must_stop = reasons[MUST_STOP];
    *due = reasons[TIME_IS_UP] || reasons[MUST_STOP];
    return status;
}

/* Whether another computation has saved its work under this name since it was opened. A twin of this job is no other
 * computation, since either can go on from what the other saves. */
static bool is_taken(const checkpoint_file *file) {
    const int descriptor = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0) return false;
    checkpoint_header header;
    const bool has_header = read(descriptor, &header, sizeof header) == sizeof header;
    close(descriptor);
    return has_header && (header.fingerprint != file->fingerprint || header.question != file->question);
}

static barge_status write_snapshot(const checkpoint_file *file, const barge_snapshot *snapshot) {
    enum { RECORDS, LONG_HEAD };
    const binary_column columns[] = {[RECORDS] = {.count = barge_graph_slots(snapshot->graph),
                                                  .item_bytes = record_bytes(snapshot),
                                                  .fill = fill_records,
                                                  .user = snapshot},
                                     [LONG_HEAD] =
                                         barge_column_of_bytes(file->context, snapshot->head, snapshot->head_bytes)};
    checkpoint_header header = {.mark = checkpoint_kind.newest,
                                .fingerprint = file->fingerprint,
                                .question = snapshot->question,
                                .steps = snapshot->steps,
                                .record_bytes = record_bytes(snapshot),
                                .short_head = {0}};
    BARGE_TRY(barge_column_measure(file->context, columns[RECORDS], &header.records_checksum, &header.records));
    const bool has_long_head = snapshot->head_bytes > SHORT_HEAD_BYTES;
    if (has_long_head) {
        header.long_head.bytes = snapshot->head_bytes;
        header.long_head.checksum = barge_checksum(snapshot->head, 1, 0, snapshot->head_bytes);
    } else {
        header.mark.version = SHORT_HEAD_VERSION;
        if (snapshot->head_bytes > 0) memcpy(header.short_head, snapshot->head, snapshot->head_bytes);
    }
    BARGE_TRY(barge_binary_write(file->output, &header, sizeof header, columns, has_long_head ? 2 : 1));
    if (barge_rank(file->context) == 0 && is_taken(file))
        barge_fail(file->context, BARGE_ERROR_INPUT,
                   "%s: a job with another graph or other options is saving there; name another checkpoint",
                   file->path);
    return barge_output_commit(file->output);
}

static barge_status save(barge_checkpoint *checkpoint, const barge_snapshot *snapshot) {
    checkpoint_file *file = (checkpoint_file *)checkpoint;
    const double started = barge_seconds();
    file->question = snapshot->question;
    const barge_status status = write_snapshot(file, snapshot);
    barge_output_renew(file->output);
    schedule(file, barge_seconds() - started);
    if (status != BARGE_OK || !file->must_stop) return status;
    barge_fail(file->context, BARGE_ERROR_INTERRUPTED,
               "stopped after step %llu, which is saved in %s; run it again to go on",
               (unsigned long long)snapshot->steps, file->path);
    return barge_agree(file->context, "saving a checkpoint");
}

static barge_status send_to_owners(const barge_snapshot *snapshot, barge_mailbox *mailbox, const char *records,
                                   size_t count) {
    barge_context *context = barge_graph_context(snapshot->graph);
    const size_t bytes = record_bytes(snapshot);
    BARGE_SCOPED uint64_t *ids = barge_allocate(context, count, sizeof *ids);
    BARGE_SCOPED barge_address *owners = barge_allocate(context, count, sizeof *owners);
    for (size_t i = 0; ids && i < count; i++) memcpy(&ids[i], records + i * bytes, sizeof *ids);
    BARGE_TRY(barge_graph_locate(snapshot->graph, ids, count, owners));
    for (size_t i = 0; i < count; i++) barge_send(barge_mailbox_outbox(mailbox), owners[i], records + i * bytes, bytes);
    return barge_flush(mailbox);
}

static void destroy_mailbox(barge_mailbox **mailbox) { barge_mailbox_destroy(*mailbox); }

/* The ranks that see the file share the reading. Returns ARGUMENT for an id that the graph lacks. */
static barge_status load_records(checkpoint_file *file, barge_snapshot *snapshot, uint64_t *checksum) {
    barge_context *context = file->context;
    const checkpoint_header *header = &file->found.header;
    if (barge_rank(context) != 0 && barge_source_is_same(context, file->path, file->found.file_fingerprint))
        barge_source_open(&file->source, context, file->path);
    const bool reads =
        file->source.context && barge_source_fingerprint(file->source.descriptor) == file->found.file_fingerprint;
    const size_t bytes = header->record_bytes, batch = barge_clamp(BATCH_BYTES / bytes, 1, header->records);
    BARGE_SCOPED char *records = barge_allocate(context, batch, bytes);
    uint64_t reader = 0, readers = 0;
    BARGE_TRY(barge_prefix_sum(context, reads, &reader, &readers));
    if (readers == 0) return BARGE_ERROR_ARGUMENT;
    const barge_mailbox_spec spec = {.record_size = bytes,
                                     .by_slot = true,
                                     .slots = barge_graph_slots(snapshot->graph),
                                     .handler = take_records,
                                     .user = snapshot};
    __attribute__((cleanup(destroy_mailbox))) barge_mailbox *mailbox = NULL;
    BARGE_TRY(barge_mailbox_create(context, &spec, &mailbox));
    for (uint64_t done = 0; done < header->records; done += readers * batch) {
        const barge_range own = barge_range_even(barge_min(header->records - done, readers * batch), reader, readers);
        const size_t count = reads ? own.end - own.first : 0;
        if (reads)
            *checksum += barge_column_read(&file->source, sizeof *header, bytes, done + own.first, count, records);
        BARGE_TRY(send_to_owners(snapshot, mailbox, records, count));
    }
    return barge_reduce(context, checksum, 1, BARGE_UINT64, BARGE_SUM);
}

static barge_status load_head(const checkpoint_file *file, barge_snapshot *snapshot) {
    const checkpoint_header *header = &file->found.header;
    if (long_head_bytes(header) == 0) {
        if (snapshot->head_bytes > 0) memcpy(snapshot->head, header->short_head, snapshot->head_bytes);
        return BARGE_OK;
    }
    if (barge_rank(file->context) == 0) {
        const uint64_t offset = file->source.size - snapshot->head_bytes;
        const uint64_t checksum = barge_column_read(&file->source, offset, 1, 0, snapshot->head_bytes, snapshot->head);
        if (checksum != header->long_head.checksum) barge_refuse_damaged(&file->source, &checkpoint_kind);
    }
    return barge_broadcast(file->context, 0, snapshot->head, snapshot->head_bytes);
}

static barge_status load(checkpoint_file *file, barge_snapshot *snapshot) {
    const checkpoint_header *header = &file->found.header;
    const size_t expected_long_head = snapshot->head_bytes > SHORT_HEAD_BYTES ? snapshot->head_bytes : 0;
    const char *origin = NULL;
    if (header->fingerprint != file->fingerprint || header->records != barge_graph_summarize(snapshot->graph).vertices)
        origin = "another graph";
    else if (header->question != snapshot->question || header->record_bytes != record_bytes(snapshot) ||
             long_head_bytes(header) != expected_long_head)
        origin = "a run with other options";
    if (origin)
        barge_fail(file->context, BARGE_ERROR_INPUT, "%s: this checkpoint is from %s; %s", file->path, origin,
                   checkpoint_kind.advice);
    BARGE_TRY(barge_agree(file->context, "resuming"));

    uint64_t checksum = 0;
    const barge_status status = load_records(file, snapshot, &checksum);
    if (status != BARGE_OK && status != BARGE_ERROR_ARGUMENT) return status;
    if ((status != BARGE_OK || checksum != header->records_checksum) && barge_rank(file->context) == 0)
        barge_refuse_damaged(&file->source, &checkpoint_kind);
    BARGE_TRY(barge_agree(file->context, "resuming"));
    BARGE_TRY(load_head(file, snapshot));
    snapshot->steps = header->steps;
    file->resumed_steps = header->steps;
    /* An open file would keep its room on the disk after the next save has replaced it. */
    barge_source_close(&file->source);
    file->found.header = (checkpoint_header){0};
    return BARGE_OK;
}

static barge_status resume(barge_checkpoint *checkpoint, barge_snapshot *snapshot) {
    checkpoint_file *file = (checkpoint_file *)checkpoint;
    file->question = snapshot->question;
    BARGE_TRY(barge_graph_fingerprint(snapshot->graph, &file->fingerprint));
    if (file->found.header.mark.version != 0) BARGE_TRY(load(file, snapshot));
    schedule(file, 0);
    return BARGE_OK;
}

/* An empty file, as mktemp makes, is no checkpoint yet. */
static void examine(checkpoint_file *file) {
    struct stat status;
    if (stat(file->path, &status) == 0 ? status.st_size == 0 : errno == ENOENT) return;
    checkpoint_header *header = &file->found.header;
    if (!barge_source_open(&file->source, file->context, file->path)) return;
    if (!barge_header_read(&file->source, &checkpoint_kind, header, sizeof *header)) return;
    uint64_t bytes = 0;
    const bool overflows = __builtin_mul_overflow(header->records, header->record_bytes, &bytes) ||
                           __builtin_add_overflow(bytes, long_head_bytes(header), &bytes);
    if (overflows || bytes != file->source.size - sizeof *header) barge_refuse_damaged(&file->source, &checkpoint_kind);
    file->found.file_fingerprint = barge_source_fingerprint(file->source.descriptor);
}

static barge_status open_file(checkpoint_file *file, const char *path) {
    BARGE_APPEND(file->path, "%s", path);
    BARGE_TRY(barge_output_open(file->context, path, NULL, 0, &file->output));
    barge_output_make_recurring(file->output, checkpoint_kind.name);
    if (barge_rank(file->context) == 0 && !barge_failed(file->context)) {
        barge_output_remove_leftovers(file->output);
        examine(file);
    }
    return barge_broadcast(file->context, 0, &file->found, sizeof file->found);
}

barge_status barge_checkpoint_open(barge_context *context, const char *path, const barge_checkpoint_options *options,
                                   barge_checkpoint **created) {
    if (created) *created = NULL;
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (!path || !created) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
    checkpoint_file *file = barge_allocate_zeroed(context, 1, sizeof *file);
    barge_status status = barge_agree(context, __func__);
    if (!file) return status;
    file->calls = (barge_checkpoint){.resume = resume, .is_due = is_due, .save = save};
    file->context = context;
    if (options) file->options = *options;
    if (status == BARGE_OK) status = open_file(file, path);
    if (status == BARGE_OK && created)
        *created = &file->calls;
    else
        barge_checkpoint_close(&file->calls, false);
    return status;
}

uint64_t barge_checkpoint_resumed_steps(const barge_checkpoint *checkpoint) {
    return checkpoint ? ((const checkpoint_file *)checkpoint)->resumed_steps : 0;
}

const char *barge_checkpoint_temporary_path(const barge_checkpoint *checkpoint) {
    return barge_output_temporary_path(((const checkpoint_file *)checkpoint)->output);
}

void barge_checkpoint_close(barge_checkpoint *checkpoint, bool is_done) {
    checkpoint_file *file = (checkpoint_file *)checkpoint;
    if (!file) return;
    barge_source_close(&file->source);
    if (is_done && barge_rank(file->context) == 0 && !is_taken(file)) unlink(file->path);
    barge_output_destroy(file->output);
    barge_free(file);
}
