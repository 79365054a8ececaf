/* Hands received records to the handler on all threads of a team. */
#include "state.h"
#include "util/util.h"

#include <barge/detail/check.h>

#include <omp.h>

static barge_batch batch_of(const barge_mailbox *mailbox, const char *records, size_t start, size_t end) {
    return (barge_batch){
        .next = records + start, .end = records + end, .worker = omp_get_thread_num(), .framing = mailbox->framing};
}

static void handle(const barge_mailbox *mailbox, barge_batch batch) {
    barge_context *context = mailbox->context;
    if (batch.next == batch.end || mailbox->status != BARGE_OK || barge_failed(context)) return;
    const barge_status status = mailbox->spec.handler(batch, mailbox->spec.user);
    if (status != BARGE_OK) barge_fail(context, status, "a mailbox handler failed on rank %d", context->rank);
}

/* One part per worker, of about equal bytes and of whole records. */
static void split_into_parts(barge_mailbox *mailbox, const char *records, size_t bytes) {
    const size_t parts = (size_t)mailbox->workers, size = mailbox->framing.record_size;
    barge_batch rest = batch_of(mailbox, records, 0, mailbox->status == BARGE_OK ? bytes : 0);
    for (size_t part = 0; part < parts; part++) {
        const size_t goal = barge_share_start((size_t)(rest.end - records), part, parts);
        barge_record record;
        if (size != BARGE_VARIABLE_SIZE) rest.next = records + goal - goal % barge_framed_size(mailbox->framing, size);
        while (size == BARGE_VARIABLE_SIZE && rest.next < records + goal) barge_batch_next(&rest, &record);
        mailbox->part_starts[part] = (size_t)(rest.next - records);
    }
    mailbox->part_starts[parts] = (size_t)(rest.end - records);
}

static barge_batch part_of(const barge_mailbox *mailbox, const char *records, size_t part) {
    return batch_of(mailbox, records, mailbox->part_starts[part], mailbox->part_starts[part + 1]);
}

static void measure_ranges(const barge_mailbox *mailbox, barge_batch part, uint64_t *bytes) {
    memset(bytes, 0, mailbox->ranges * sizeof *bytes);
    const unsigned shift = mailbox->range_shift;
    for (barge_record record; barge_batch_next(&part, &record);) {
        BARGE_ASSERT(record.slot >> shift < mailbox->ranges);
        bytes[record.slot >> shift] += barge_framed_size(part.framing, record.size);
    }
}

static void copy_to_ranges(const barge_mailbox *mailbox, barge_batch part, uint64_t *cursors) {
    const unsigned shift = mailbox->range_shift;
    char *bucketed = mailbox->bucketed.bytes;
    for (size_t range = 0; range < mailbox->ranges; range++) cursors[range] += mailbox->range_starts[range];
    const char *frame = part.next;
    for (barge_record record; barge_batch_next(&part, &record); frame = part.next) {
        const size_t bytes = (size_t)(part.next - frame);
        char *place = bucketed + cursors[record.slot >> shift];
        cursors[record.slot >> shift] += bytes;
        /* The commonest sizes are single moves rather than calls. */
        if (bytes == 8)
            memcpy(place, frame, 8);
        else if (bytes == 16)
            memcpy(place, frame, 16);
        else
            memcpy(place, frame, bytes);
    }
}

/* Turns each part's bytes for each range into their place. The table grows with the square of the threads, so they
 * share it: a place is counted from the start of its range. */
static void place_ranges(barge_mailbox *mailbox) {
    const size_t parts = (size_t)mailbox->workers, ranges = mailbox->ranges;
    uint64_t *cursors = mailbox->range_cursors, *starts = mailbox->range_starts;
#pragma omp for schedule(static)
    for (size_t range = 0; range < ranges; range++)
        starts[range] = barge_scan_parts(cursors + range, parts, ranges, 1, NULL);
#pragma omp single
    starts[ranges] = barge_scan(starts, ranges, starts);
}

/* A stable counting sort by slot range, after which each range goes to one thread. */
static void deliver_by_range(barge_mailbox *mailbox, const char *records) {
    const size_t parts = (size_t)mailbox->workers, ranges = mailbox->ranges;
    uint64_t *cursors = mailbox->range_cursors;
#pragma omp for schedule(static)
    for (size_t part = 0; part < parts; part++)
        measure_ranges(mailbox, part_of(mailbox, records, part), cursors + part * ranges);
    place_ranges(mailbox);
#pragma omp for schedule(static)
    for (size_t part = 0; part < parts; part++)
        copy_to_ranges(mailbox, part_of(mailbox, records, part), cursors + part * ranges);
    const uint64_t *starts = mailbox->range_starts;
#pragma omp for schedule(dynamic)
    for (size_t range = 0; range < ranges; range++)
        handle(mailbox, batch_of(mailbox, mailbox->bucketed.bytes, starts[range], starts[range + 1]));
}

void barge_mailbox_deliver(barge_mailbox *mailbox, const char *records, size_t bytes) {
#pragma omp single
    split_into_parts(mailbox, records, bytes);
    if (mailbox->ranges > 1) {
        deliver_by_range(mailbox, records);
        return;
    }
#pragma omp for schedule(static)
    for (int part = 0; part < mailbox->workers; part++) {
        barge_batch batch = part_of(mailbox, records, (size_t)part);
        batch.worker = part; /* so that a worker gets the same records, however many threads there are */
        handle(mailbox, batch);
    }
}
