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

/* Writes the records of those `ghosts` that are marked, each where the cursor of its owner is. */
static void write_records(const engine_run *run, const uint32_t *ghosts, barge_range part, const uint64_t *marks,
                          size_t message_size, uint64_t *cursors, char *records) {
    const char *inbox = run->frame.inbox;
    for (size_t i = part.first; i < part.end; i++) {
        if (!barge_bits_test(marks, ghosts[i])) continue;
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

/* A stable counting sort by owner, with a part of the ghosts for each thread. It sets the `counts` for each rank. */
static void pack(const engine_run *run, const uint32_t *ghosts, size_t count, uint64_t *marks, size_t message_size,
                 uint64_t *counts, char *records) {
    const size_t ranks = (size_t)barge_ranks(run->context);
    const int team = barge_team(run->context, count);
    const size_t parts = (size_t)team;
    const size_t stride = ranks + 64 / sizeof(uint64_t); /* keeps two threads' cursors off one cache line */
    BARGE_SCOPED uint64_t *cursors = barge_allocate_zeroed(run->context, parts * stride, sizeof *cursors);
    if (!cursors) return;
#pragma omp parallel for schedule(static) num_threads(team)
    for (size_t part = 0; part < parts; part++) {
        const barge_range own = barge_range_even(count, part, parts);
        for (size_t i = own.first; i < own.end; i++)
            cursors[part * stride + owner_of(run, ghosts[i]).rank] += barge_bits_test(marks, ghosts[i]);
    }
    uint64_t placed = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        for (size_t part = 0; part < parts; part++) {
            const uint64_t in_part = cursors[part * stride + rank];
            cursors[part * stride + rank] = placed;
            placed += in_part;
            counts[rank] += in_part;
        }
    }
#pragma omp parallel for schedule(static) num_threads(team)
    for (size_t part = 0; part < parts; part++)
        write_records(run, ghosts, barge_range_even(count, part, parts), marks, message_size, cursors + part * stride,
                      records);
    /* Threads would share words here. */
    for (size_t i = 0; i < count; i++) barge_bits_clear(marks, ghosts[i]);
}

barge_status barge_engine_send_ghosts(engine_run *run, const uint32_t *ghosts, size_t count, uint64_t *marks,
                                      size_t message_size, arrived_records *arrived) {
    const size_t ranks = (size_t)barge_ranks(run->context);
    const size_t record_size = message_size + sizeof(uint32_t);
    if (run->flow == BARGE_BOTH_WAYS) join_twins(run, ghosts, count, marks, message_size);

    BARGE_SCOPED uint64_t *counts = barge_allocate_zeroed(run->context, 2 * ranks, sizeof *counts);
    BARGE_SCOPED char *records = barge_allocate(run->context, count, record_size);
    uint64_t *scratch = counts ? counts + ranks : NULL;
    if (counts && records) pack(run, ghosts, count, marks, message_size, counts, records);

    void *received = NULL;
    BARGE_TRY(barge_alltoallv(run->context, records, counts, record_size, &received, scratch));
    arrived->records = received;
    arrived->count = scratch ? barge_scan(scratch, ranks, scratch) : 0;
    return BARGE_OK;
}
