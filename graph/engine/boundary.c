/* Takes what a sparse step has combined for ghosts to their owners: one record for each vertex, in one alltoallv. They
 * arrive in order of rank, so that the same command combines them in the same order. */
#include "run.h"

#include "layout/layout.h"
#include "util/util.h"

#include <barge/exchange.h>

static barge_address owner_of(const engine_run *run, uint32_t ghost) {
    return barge_target_neighbor(ghost < run->out.target_count ? &run->out : &run->in, ghost).address;
}

/* A vertex with edges both to and from this rank has two ghosts. If both were touched, the first speaks for both. */
static void join_twins(const engine_run *run, const uint32_t *ghosts, size_t count, uint64_t *marks,
                       size_t message_size) {
    char *inbox = run->frame.inbox;
    for (size_t i = 0; i < count; i++) {
        if (ghosts[i] < run->out.target_count) continue;
        const uint32_t twin = barge_target_at(&run->out, owner_of(run, ghosts[i]));
        if (twin == BARGE_NOWHERE || !barge_bits_test(marks, twin)) continue;
        if (message_size > 0) run->program->combiner->merge(&twin, inbox + ghosts[i] * message_size, 1, inbox);
        barge_bits_clear(marks, ghosts[i]);
    }
}

/* A counting sort by owner. `counts` starts as zeros, and `cursors` is room for as many. */
static void pack(const engine_run *run, const uint32_t *ghosts, size_t count, uint64_t *marks, size_t message_size,
                 uint64_t *counts, uint64_t *cursors, char *records) {
    const char *inbox = run->frame.inbox;
    for (size_t i = 0; i < count; i++) counts[owner_of(run, ghosts[i]).rank] += barge_bits_test(marks, ghosts[i]);
    barge_scan(counts, (size_t)barge_ranks(run->context), cursors);
    for (size_t i = 0; i < count; i++) {
        if (!barge_bits_test(marks, ghosts[i])) continue;
        barge_bits_clear(marks, ghosts[i]);
        const barge_address owner = owner_of(run, ghosts[i]);
        char *record = records + cursors[owner.rank]++ * (message_size + sizeof owner.slot);
        /* The usual size is spelt out, since it then needs no call. */
        if (message_size == sizeof(uint64_t))
            memcpy(record, inbox + ghosts[i] * sizeof(uint64_t), sizeof(uint64_t));
        else if (message_size > 0)
            memcpy(record, inbox + ghosts[i] * message_size, message_size);
        memcpy(record + message_size, &owner.slot, sizeof owner.slot);
    }
}

barge_status barge_engine_send_ghosts(engine_run *run, const uint32_t *ghosts, size_t count, uint64_t *marks,
                                      size_t message_size, arrived_records *arrived) {
    const size_t ranks = (size_t)barge_ranks(run->context);
    const size_t record_size = message_size + sizeof(uint32_t);
    if (run->flow == BARGE_BOTH_WAYS) join_twins(run, ghosts, count, marks, message_size);

    BARGE_SCOPED uint64_t *counts = barge_allocate_zeroed(run->context, 2 * ranks, sizeof *counts);
    BARGE_SCOPED char *records = barge_allocate(run->context, count, record_size);
    uint64_t *scratch = counts ? counts + ranks : NULL;
    if (counts && records) pack(run, ghosts, count, marks, message_size, counts, scratch, records);

    void *received = NULL;
    BARGE_TRY(barge_alltoallv(run->context, records, counts, record_size, &received, scratch));
    arrived->records = received;
    arrived->count = scratch ? barge_scan(scratch, ranks, scratch) : 0;
    return BARGE_OK;
}
