/* A header, and a record for each vertex: its id and its values. The records are in no order, so saving needs no
 * exchange; resuming sends each to its owner. */
#include <barge/checkpoint_file.h>

#include "binary.h"
#include "comm/comm.h"
#include "runtime/runtime.h"
#include "util/util.h"
#include "write/output_internal.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/vertices.h>

#include <errno.h>
#include <unistd.h>

enum { BATCH_BYTES = 32 << 20, WORK_PER_SAVE = 20 };

static const file_mark mark = {"\x89"
                               "BARGECK",
                               1, 0};
static const char advice[] = "remove it to start again, or name another checkpoint";

typedef struct checkpoint_header {
    file_mark mark;
    uint64_t fingerprint, question, steps;
    uint64_t records, record_bytes, records_checksum;
    char head[BARGE_SNAPSHOT_HEAD_BYTES];
    uint64_t checksum;
} checkpoint_header;

typedef struct checkpoint_file {
    barge_checkpoint calls; /* first, so that it leads here */
    barge_context *context;
    barge_checkpoint_options options;
    char path[PATH_MAX], scratch_path[PATH_MAX + 32];
    struct {
        checkpoint_header header; /* zeros if there was no file */
        uint64_t print;
    } found;
    uint64_t fingerprint, resumed_steps;
    double due;
    bool must_stop;
} checkpoint_file;

static size_t record_bytes(const barge_snapshot *snapshot) {
    size_t bytes = sizeof(uint64_t);
    for (size_t i = 0; i < BARGE_SNAPSHOT_COLUMNS; i++) bytes += snapshot->value_bytes[i];
    return barge_divide_up(bytes, 8) * 8;
}

static void copy_values(const barge_snapshot *snapshot, uint64_t slot, char *record, bool saves) {
    record += sizeof(uint64_t);
    for (size_t i = 0; i < BARGE_SNAPSHOT_COLUMNS; record += snapshot->value_bytes[i++]) {
        if (snapshot->value_bytes[i] == 0) continue;
        char *value = (char *)snapshot->columns[i] + slot * snapshot->value_bytes[i];
        memcpy(saves ? record : value, saves ? value : record, snapshot->value_bytes[i]);
    }
}

static void fill_records(uint64_t first, size_t count, void *items, const void *user) {
    const barge_snapshot *snapshot = user;
    const size_t bytes = record_bytes(snapshot);
    memset(items, 0, count * bytes);
    for (size_t i = 0; i < count; i++) {
        memcpy((char *)items + i * bytes, &barge_graph_ids(snapshot->graph)[first + i], sizeof(uint64_t));
        copy_values(snapshot, first + i, (char *)items + i * bytes, true);
    }
}

static void schedule(checkpoint_file *file, double last_cost) {
    const double usual = WORK_PER_SAVE * last_cost > 1 ? WORK_PER_SAVE * last_cost : 1;
    file->due = barge_seconds() + (file->options.seconds > 0 ? file->options.seconds : usual);
}

static barge_status is_due(barge_checkpoint *checkpoint, bool *due) {
    checkpoint_file *file = (checkpoint_file *)checkpoint;
    uint64_t reasons[] = {barge_seconds() >= file->due,
                          file->options.should_stop && file->options.should_stop(file->options.user)};
    const barge_status status = barge_reduce(file->context, reasons, 2, BARGE_UINT64, BARGE_MAX);
    file->must_stop = reasons[1];
    *due = reasons[0] || reasons[1];
    return status;
}

static barge_status save(barge_checkpoint *checkpoint, const barge_snapshot *snapshot) {
    checkpoint_file *file = (checkpoint_file *)checkpoint;
    barge_context *context = file->context;
    const double started = barge_seconds();
    const binary_column records = {barge_graph_slots(snapshot->graph), record_bytes(snapshot), fill_records, snapshot};
    checkpoint_header header = {mark, file->fingerprint, snapshot->question, snapshot->steps,
                                .record_bytes = records.item_bytes};
    if (snapshot->head_bytes > 0)
        memcpy(header.head, snapshot->head, barge_min(snapshot->head_bytes, sizeof header.head));
    barge_output *output = NULL;
    if (barge_rank(context) == 0) unlink(file->scratch_path);
    barge_status status = barge_output_open(context, file->path, NULL, 0, &output);
    if (status == BARGE_OK) {
        /* A fixed name, so that killed jobs do not leave ever more of them. */
        memcpy(output->target.temporary, file->scratch_path, sizeof file->scratch_path);
        status = barge_column_measure(context, records, &header.records_checksum, &header.records);
    }
    if (status == BARGE_OK) status = barge_binary_write(output, &header, sizeof header, &records, 1);
    if (status == BARGE_OK) status = barge_output_commit(output);
    barge_output_destroy(output);
    schedule(file, barge_seconds() - started);
    if (status != BARGE_OK || !file->must_stop) return status;
    barge_fail(context, BARGE_ERROR_INTERRUPTED, "stopped after step %llu, which is saved in %s; run it again to go on",
               (unsigned long long)snapshot->steps, file->path);
    return barge_agree(context, "saving a checkpoint");
}

static barge_status take_records(barge_batch batch, void *snapshot) {
    for (barge_record record; barge_batch_next(&batch, &record);)
        copy_values(snapshot, record.slot, (char *)record.data, false);
    return BARGE_OK;
}

static barge_status deliver(barge_snapshot *snapshot, barge_mailbox *mailbox, const char *records, size_t count) {
    barge_context *context = barge_graph_context(snapshot->graph);
    const size_t bytes = record_bytes(snapshot);
    uint64_t *ids = barge_allocate(context, count, sizeof *ids);
    barge_address *owners = barge_allocate(context, count, sizeof *owners);
    for (size_t i = 0; ids && records && i < count; i++) memcpy(&ids[i], records + i * bytes, sizeof *ids);
    barge_status status = barge_graph_locate(snapshot->graph, ids, count, owners);
    for (size_t i = 0; status == BARGE_OK && i < count; i++)
        barge_send(barge_mailbox_outbox(mailbox), owners[i], records + i * bytes, bytes);
    if (status == BARGE_OK) status = barge_flush(mailbox);
    barge_free(ids);
    barge_free(owners);
    return status;
}

/* The ranks that see the file share the reading. */
static barge_status load(const checkpoint_file *file, barge_snapshot *snapshot) {
    barge_context *context = file->context;
    const checkpoint_header *header = &file->found.header;
    byte_source source = {0};
    const bool reads = (barge_rank(context) == 0 || barge_source_is_same(file->path, file->found.print)) &&
                       barge_source_open(&source, context, file->path);
    const size_t bytes = header->record_bytes, batch = barge_clamp(BATCH_BYTES / bytes, 1, header->records);
    char *records = barge_allocate(context, batch, bytes);
    uint64_t reader = 0, readers = 1, checksum = 0;
    barge_mailbox *mailbox = NULL;
    barge_status status = barge_prefix_sum(context, reads, &reader, &readers);
    if (status == BARGE_OK)
        status = barge_mailbox_create(
            context, &(barge_mailbox_spec){bytes, true, barge_graph_slots(snapshot->graph), 0, take_records, snapshot},
            &mailbox);
    for (uint64_t round = 0; status == BARGE_OK && round < header->records; round += readers * batch) {
        const uint64_t all = barge_min(header->records - round, readers * batch),
                       first = round + barge_share_start(all, reader, readers);
        const size_t count = reads ? round + barge_share_start(all, reader + 1, readers) - first : 0;
        if (reads) checksum += barge_column_read(&source, sizeof *header, bytes, first, count, records);
        status = deliver(snapshot, mailbox, records, count);
    }
    if (status == BARGE_OK) status = barge_reduce(context, &checksum, 1, BARGE_UINT64, BARGE_SUM);
    if (status == BARGE_ERROR_ARGUMENT || (status == BARGE_OK && checksum != header->records_checksum)) {
        barge_refuse_damaged(&(byte_source){.context = context, .name = file->path}, advice);
        status = barge_agree(context, "resuming");
    }
    barge_mailbox_destroy(mailbox);
    barge_source_close(&source);
    barge_free(records);
    return status;
}

static barge_status resume(barge_checkpoint *checkpoint, barge_snapshot *snapshot) {
    checkpoint_file *file = (checkpoint_file *)checkpoint;
    barge_context *context = file->context;
    const checkpoint_header *header = &file->found.header;
    if (snapshot->head_bytes > sizeof header->head)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the snapshot's head is too large");
    barge_status status = barge_graph_fingerprint(snapshot->graph, &file->fingerprint);
    schedule(file, 0);
    if (status != BARGE_OK || header->mark.version == 0) return status;
    if (header->fingerprint != file->fingerprint || header->records != barge_graph_summarize(snapshot->graph).vertices)
        barge_fail(context, BARGE_ERROR_INPUT, "%s: this checkpoint is from another graph; %s", file->path, advice);
    if (header->question != snapshot->question || header->record_bytes != record_bytes(snapshot))
        barge_fail(context, BARGE_ERROR_INPUT, "%s: this checkpoint is from a run with other options; %s", file->path,
                   advice);
    status = barge_agree(context, "resuming");
    if (status == BARGE_OK) status = load(file, snapshot);
    if (status != BARGE_OK) return status;
    if (snapshot->head_bytes > 0) memcpy(snapshot->head, header->head, snapshot->head_bytes);
    file->resumed_steps = snapshot->steps = header->steps;
    schedule(file, 0);
    return BARGE_OK;
}

/* An empty file, as mktemp makes, is no checkpoint yet. */
static void examine(checkpoint_file *file) {
    if (access(file->path, F_OK) != 0 && errno == ENOENT) return;
    byte_source source;
    checkpoint_header *header = &file->found.header;
    uint64_t bytes = 0;
    if (barge_source_open(&source, file->context, file->path) && source.size > 0 &&
        barge_header_read(&source, mark, "a checkpoint", advice, header, sizeof *header) &&
        (__builtin_mul_overflow(header->records, header->record_bytes, &bytes) ||
         bytes != source.size - sizeof *header))
        barge_refuse_damaged(&source, advice);
    file->found.print = barge_source_print(source.descriptor);
    barge_source_close(&source);
}

barge_status barge_checkpoint_open(barge_context *context, const char *path, const barge_checkpoint_options *options,
                                   barge_checkpoint **created) {
    if (created) *created = NULL;
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (!path || !created) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
    checkpoint_file *file = barge_allocate_zeroed(context, 1, sizeof *file);
    barge_output *trial = NULL;
    barge_status status = barge_output_open(context, path, NULL, 0, &trial);
    if (status == BARGE_OK && file) {
        const output_target *target = &trial->target;
        *file = (checkpoint_file){
            {resume, is_due, save}, context, .options = options ? *options : (barge_checkpoint_options){0}};
        BARGE_APPEND(file->path, "%s", path);
        BARGE_APPEND(file->scratch_path, "%s.barge-tmp", target->final_path);
        if (target->is_folder || target->is_gzip || !target->temporary[0])
            barge_fail(context, BARGE_ERROR_ARGUMENT, "a checkpoint is one uncompressed file, so it cannot be %s",
                       target->name);
        else if (barge_rank(context) == 0)
            examine(file);
        status = barge_broadcast(context, 0, &file->found, sizeof file->found);
    }
    barge_output_destroy(trial);
    if (status == BARGE_OK && created)
        *created = (barge_checkpoint *)file;
    else
        barge_free(file);
    return status;
}

uint64_t barge_checkpoint_resumed_steps(const barge_checkpoint *checkpoint) {
    return checkpoint ? ((const checkpoint_file *)checkpoint)->resumed_steps : 0;
}

void barge_checkpoint_close(barge_checkpoint *checkpoint, bool is_done) {
    checkpoint_file *file = (checkpoint_file *)checkpoint;
    if (file && is_done && barge_rank(file->context) == 0) {
        unlink(file->path);
        unlink(file->scratch_path);
    }
    barge_free(file);
}
