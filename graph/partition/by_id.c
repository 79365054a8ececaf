/* The partitioners that look at ids and degrees, and at no edge. */
#include "base/base.h"

#include "comm/comm.h"
#include "partition.h"
#include "sort/sort.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/partition.h>

/* What an out-edge weighs. A vertex weighs 1 besides, so that those without out-edges are shared out too. */
enum { EDGE_WEIGHT = 16 };

barge_status barge_partition_hash(barge_graph *graph, barge_assignment *assignment) {
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        const uint64_t fraction = barge_mix(graph->ids[slot] + 1) >> 32;
        assignment->owners[slot] = (uint32_t)(fraction * assignment->parts >> 32);
    }
    assignment->method = "hash";
    return BARGE_OK;
}

/* Sorts all vertices by id, and cuts them into runs of equal weight. `last_ids` gets the highest id of each. */
static barge_status find_last_ids(const barge_graph *graph, uint32_t parts, uint64_t *last_ids) {
    barge_context *context = graph->context;
    size_t count = graph->slots;
    BARGE_SCOPED barge_pair *weights_by_id = barge_allocate(context, count, sizeof *weights_by_id);
    if (!barge_failed(context))
        for (uint32_t slot = 0; slot < count; slot++)
            weights_by_id[slot] =
                (barge_pair){.key = graph->ids[slot], .value = EDGE_WEIGHT * (uint64_t)graph->out_degrees[slot] + 1};
    BARGE_TRY(barge_sort_across(context, &weights_by_id, &count, UINT64_MAX));

    uint64_t own_weight = 0;
    for (size_t i = 0; i < count; i++) own_weight += weights_by_id[i].value;
    uint64_t before = 0;
    uint64_t total = 0;
    BARGE_TRY(barge_prefix_sum(context, own_weight, &before, &total));

    uint32_t part = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t middle = before + weights_by_id[i].value / 2;
        while (part + 1 < parts && middle >= barge_share_start(total, part + 1, parts)) part++;
        last_ids[part] = weights_by_id[i].key;
        before += weights_by_id[i].value;
    }
    BARGE_TRY(barge_reduce(context, last_ids, parts, BARGE_UINT64, BARGE_MAX));
    /* An empty part ends where the one before it does. */
    for (part = 1; part < parts; part++) last_ids[part] = barge_max(last_ids[part], last_ids[part - 1]);
    return BARGE_OK;
}

barge_status barge_partition_range(barge_graph *graph, barge_assignment *assignment) {
    assignment->method = "range";
    BARGE_SCOPED uint64_t *last_ids = barge_allocate_zeroed(graph->context, assignment->parts, sizeof *last_ids);
    BARGE_TRY(find_last_ids(graph, assignment->parts, last_ids));
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        uint32_t part;
        BARGE_BISECT(part, 0, assignment->parts - 1, last_ids[part] < graph->ids[slot]);
        assignment->owners[slot] = part;
    }
    return BARGE_OK;
}
