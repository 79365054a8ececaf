/* The partitioners that look at ids alone, and the measure of any partition. */
#include "comm/comm.h"
#include "sort/sort.h"

#include <barge/partition.h>

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/sweep.h>
#include <barge/vertices.h>

barge_status barge_partition_hash(barge_graph *graph, barge_assignment *assignment) {
    const uint64_t *ids = barge_graph_ids(graph);
    for (uint32_t slot = 0; slot < barge_graph_slots(graph); slot++)
        assignment->owners[slot] = (uint32_t)((barge_mix(ids[slot] + 1) >> 32) * assignment->parts >> 32);
    assignment->method = "hash";
    return BARGE_OK;
}

/* A vertex weighs 1 besides, so that those without out-edges are shared out too. */
static uint64_t range_weight(const barge_graph *graph, uint32_t slot) {
    return 16 * (uint64_t)barge_graph_out_degrees(graph)[slot] + 1;
}

/* `last_ids[p]` gets the highest id of part p. */
static barge_status find_last_ids(const barge_graph *graph, uint32_t parts, uint64_t *last_ids) {
    barge_context *context = barge_graph_context(graph);
    size_t count = barge_graph_slots(graph);
    barge_pair *pairs = barge_allocate(context, count, sizeof *pairs);
    for (uint32_t slot = 0; pairs && slot < count; slot++)
        pairs[slot] = (barge_pair){barge_graph_ids(graph)[slot], range_weight(graph, slot)};
    uint64_t own = 0, before = 0, total = 0;
    barge_status status = barge_sort_across(context, &pairs, &count, UINT64_MAX);
    for (size_t i = 0; status == BARGE_OK && i < count; i++) own += pairs[i].value;
    if (status == BARGE_OK) status = barge_prefix_sum(context, own, &before, &total);
    for (size_t i = 0, part = 0; status == BARGE_OK && i < count; before += pairs[i++].value) {
        while (part + 1 < parts && before + pairs[i].value / 2 >= barge_share_start(total, part + 1, parts)) part++;
        last_ids[part] = pairs[i].key;
    }
    barge_free(pairs);
    if (status == BARGE_OK) status = barge_reduce(context, last_ids, parts, BARGE_UINT64, BARGE_MAX);
    for (uint32_t part = 1; status == BARGE_OK && part < parts; part++)
        last_ids[part] = barge_max(last_ids[part], last_ids[part - 1]);
    return status;
}

barge_status barge_partition_range(barge_graph *graph, barge_assignment *assignment) {
    uint64_t *last_ids = barge_allocate_zeroed(barge_graph_context(graph), assignment->parts, sizeof *last_ids);
    const barge_status status = find_last_ids(graph, assignment->parts, last_ids);
    for (uint32_t slot = 0, part; status == BARGE_OK && slot < barge_graph_slots(graph); slot++) {
        BARGE_BISECT(part, 0, assignment->parts - 1, last_ids[part] < barge_graph_ids(graph)[slot]);
        assignment->owners[slot] = part;
    }
    barge_free(last_ids);
    assignment->method = "range";
    return status;
}

/* Each vertex learns which of 64 parts have an edge to it. */
typedef uint64_t part_set_message;
static inline part_set_message part_set_identity(void) { return 0; }
static inline part_set_message part_set_combine(part_set_message a, part_set_message b) { return a | b; }
#define BARGE_COMBINER part_set
#include <barge/combiner.inc>

static void count_other_parts(barge_span span, void *own_parts) {
    for (uint32_t i = 0; i < span.count; i++)
        span.totals->sum[0] += __builtin_popcountll(((const uint64_t *)span.combined)[i] &
                                                    ~((const uint64_t *)own_parts)[span.first_slot + i]);
}

static barge_status count_values(barge_graph *graph, const uint32_t *owners, uint32_t parts, uint64_t *values) {
    const uint32_t slots = barge_graph_slots(graph);
    uint64_t *own_parts = barge_allocate(barge_graph_context(graph), slots, sizeof *own_parts);
    barge_sweeper *sweeper = NULL;
    barge_status status = barge_sweeper_create(graph, &part_set_combiner, &sweeper);
    for (uint64_t first = 0; status == BARGE_OK && first < parts; first += 64) {
        for (uint32_t slot = 0; slot < slots; slot++)
            own_parts[slot] = (uint64_t)(owners[slot] / 64 == first / 64) << owners[slot] % 64;
        barge_totals totals = {0};
        status = barge_sweep(sweeper, own_parts, count_other_parts, own_parts, &totals);
        *values += (uint64_t)totals.sum[0];
    }
    barge_sweeper_destroy(sweeper);
    barge_free(own_parts);
    return status;
}

/* `sums` gets each part's out-edges, and then the cut ones. */
static barge_status count_edges(barge_graph *graph, const uint32_t *owners, uint32_t parts, uint64_t *sums) {
    barge_context *context = barge_graph_context(graph);
    barge_adjacency rows;
    barge_status status = barge_graph_adjacency(graph, &rows);
    if (status != BARGE_OK) return status;
    const uint32_t slots = barge_graph_slots(graph);
    uint32_t *part_of = barge_allocate(context, rows.target_count, sizeof *part_of);
    if (part_of && slots > 0) memcpy(part_of, owners, slots * sizeof *owners);
    status = barge_ghosts_fetch(&rows, part_of, sizeof *part_of);
    for (uint32_t slot = 0; status == BARGE_OK && part_of && slot < slots; slot++) {
        sums[owners[slot]] += rows.starts[slot + 1] - rows.starts[slot];
        for (uint64_t edge = rows.starts[slot]; edge < rows.starts[slot + 1]; edge++)
            sums[parts] += part_of[rows.targets[edge]] != owners[slot];
    }
    barge_free(part_of);
    return status == BARGE_OK ? barge_reduce(context, sums, (size_t)parts + 1, BARGE_UINT64, BARGE_SUM) : status;
}

barge_status barge_partition_measure(barge_graph *graph, const uint32_t *owners, uint32_t parts,
                                     barge_partition_quality *quality) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    bool is_valid = quality && parts > 0;
    for (uint32_t slot = 0; is_valid && slot < barge_graph_slots(graph); slot++)
        is_valid = owners && owners[slot] < parts;
    if (!is_valid)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null, or an owner is no part", __func__);
    barge_status status = barge_agree(context, __func__);
    if (status != BARGE_OK || !is_valid) return status;
    uint64_t *sums = barge_allocate_zeroed(context, (size_t)parts + 1, sizeof *sums), most = 0;
    status = count_edges(graph, owners, parts, sums);
    for (uint32_t part = 0; status == BARGE_OK && part < parts; part++) most = barge_max(most, sums[part]);
    const double arcs = (double)barge_graph_summarize(graph).arcs;
    if (status == BARGE_OK)
        *quality = (barge_partition_quality){sums[parts], arcs > 0 ? (double)most * parts / arcs : 1, 0};
    barge_free(sums);
    return status == BARGE_OK ? count_values(graph, owners, parts, &quality->values_per_step) : status;
}
