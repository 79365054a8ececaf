/* Counts the members of each group at the vertex that it is named after. A rank adds up its own first, so that a giant
 * group costs one message from each. */
#include "groups.h"

#include "sort/sort.h"

#include <barge/barge.h>

typedef struct census {
    uint64_t *sizes;    /* per slot, of the group that is named after it */
    barge_pair *counts; /* a label, and this rank's members */
    barge_address *addresses;
} census;

/* Adds up neighbours that have one label, and returns how many are left. */
static size_t merge_runs(barge_pair *counts, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && counts[kept - 1].key == counts[i].key)
            counts[kept - 1].value += counts[i].value;
        else
            counts[kept++] = counts[i];
    }
    return kept;
}

static barge_status send_count(barge_outbox *outbox, uint64_t item, void *user) {
    const census *work = user;
    return barge_send(outbox, work->addresses[item], &work->counts[item].value, sizeof(uint64_t));
}

static barge_status add_counts(barge_batch batch, void *user) {
    const census *work = user;
    barge_record record;
    while (barge_batch_next(&batch, &record)) work->sizes[record.slot] += *(const uint64_t *)record.data;
    return BARGE_OK;
}

static barge_status count_members(barge_graph *graph, const uint64_t *labels, uint64_t *sizes) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    const uint64_t *ids = barge_graph_ids(graph);
    BARGE_SCOPED barge_pair *counts = barge_allocate(context, slots, sizeof *counts);
    BARGE_TRY(barge_agree(context, __func__));
    size_t count = 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        sizes[slot] = labels[slot] == ids[slot];
        if (labels[slot] == ids[slot]) continue;
        if (count == 0 || counts[count - 1].key != labels[slot]) counts[count++] = (barge_pair){.key = labels[slot]};
        counts[count - 1].value++;
    }
    if (barge_sort(context, counts, count, count)) count = merge_runs(counts, count);

    BARGE_SCOPED uint64_t *names = barge_allocate(context, count, sizeof *names);
    BARGE_SCOPED barge_address *addresses = barge_allocate(context, count, sizeof *addresses);
    BARGE_TRY(barge_agree(context, __func__));
    for (size_t i = 0; i < count; i++) names[i] = counts[i].key;
    BARGE_TRY(barge_graph_locate(graph, names, count, addresses));
    census work = {.sizes = sizes, .counts = counts, .addresses = addresses};
    const barge_mailbox_spec spec = {
        .record_size = sizeof(uint64_t), .by_slot = true, .slots = slots, .handler = add_counts, .user = &work};
    return barge_post(context, &spec, count, send_count);
}

barge_status say_groups(const cli_job *job, const uint64_t *labels, const char *one, const char *many) {
    barge_context *context = job->run->context;
    const uint32_t slots = barge_graph_slots(job->graph);
    BARGE_SCOPED uint64_t *sizes = barge_allocate(context, slots, sizeof *sizes);
    BARGE_TRY(count_members(job->graph, labels, sizes));
    uint64_t groups = 0;
    uint64_t largest = 0;
    for (uint32_t slot = 0; slot < slots; slot++) {
        groups += sizes[slot] > 0;
        if (sizes[slot] > largest) largest = sizes[slot];
    }
    BARGE_TRY(barge_reduce(context, &groups, 1, BARGE_UINT64, BARGE_SUM));
    BARGE_TRY(barge_reduce(context, &largest, 1, BARGE_UINT64, BARGE_MAX));
    cli_say(job->run, "Found %s; the largest has %s.", cli_counted(groups, one, many).text,
            cli_counted(largest, "vertex", "vertices").text);
    return BARGE_OK;
}
