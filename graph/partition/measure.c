/* Judges a partition by its edge cut, its balance and its communication volume, without moving a vertex. */
#include "layout/layout.h"
#include "partition.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

static barge_status count_edges(const barge_graph *graph, const uint32_t *owners, uint32_t parts,
                                barge_partition_quality *quality) {
    barge_context *context = graph->context;
    const graph_csr *out = &graph->out;
    /* Each part's out-edges, and then the cut ones. */
    BARGE_SCOPED uint64_t *sums = barge_allocate_zeroed(context, (size_t)parts + 1, sizeof *sums);
    BARGE_SCOPED uint32_t *part_of = barge_allocate(context, target_count(graph), sizeof *part_of);
    if (!barge_failed(context))
        for (uint32_t slot = 0; slot < graph->slots; slot++) part_of[slot] = owners[slot];
    BARGE_TRY(barge_csr_fetch(graph, out, part_of, sizeof *part_of));

    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        sums[owners[slot]] += graph->out_degrees[slot];
        for (uint64_t edge = out->starts[slot]; edge < out->starts[slot + 1]; edge++)
            sums[parts] += part_of[out->targets[edge]] != owners[slot];
    }
    BARGE_TRY(barge_reduce(context, sums, (size_t)parts + 1, BARGE_UINT64, BARGE_SUM));
    uint64_t most = 0;
    for (uint32_t part = 0; part < parts; part++) most = barge_max(most, sums[part]);
    const double arcs = (double)graph->summary.arcs;
    quality->cut_arcs = sums[parts];
    quality->imbalance = arcs > 0 ? (double)most * parts / arcs : 1;
    return BARGE_OK;
}

/* Parts are taken in groups of 64. Sets a word for each target: which parts of the `group` have an edge to it. */
static void mark_senders(const barge_graph *graph, const uint32_t *owners, uint32_t group, uint64_t *senders) {
    const graph_csr *out = &graph->out;
    memset(senders, 0, target_count(graph) * sizeof *senders);
#pragma omp parallel for schedule(dynamic, 1024) num_threads(barge_team(graph->context, graph->arcs))
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        if (owners[slot] / BARGE_WORD_BITS != group) continue;
        for (uint64_t edge = out->starts[slot]; edge < out->starts[slot + 1]; edge++)
            barge_bits_claim_atomic(&senders[out->targets[edge]], owners[slot] % BARGE_WORD_BITS);
    }
}

/* Counts a value for each vertex and other part that has an edge to it. */
static barge_status count_values(const barge_graph *graph, const uint32_t *owners, uint32_t parts, uint64_t *values) {
    barge_context *context = graph->context;
    const barge_halo_arrivals arrivals = barge_halo_incoming(graph->out.halo);
    const uint64_t arrival_count = arrivals.starts[barge_ranks(context)];
    BARGE_SCOPED uint64_t *senders = barge_allocate(context, target_count(graph), sizeof *senders);
    BARGE_SCOPED uint64_t *arrived = barge_allocate(context, arrival_count, sizeof *arrived);
    *values = 0;
    for (uint32_t group = 0; group < barge_divide_up(parts, BARGE_WORD_BITS); group++) {
        BARGE_TRY(barge_agree(context, "barge_partition_measure"));
        mark_senders(graph, owners, group, senders);
        barge_halo_begin(graph->out.halo, senders + graph->first_ghost, arrived, sizeof *arrived);
        BARGE_TRY(barge_halo_end(graph->out.halo));
        for (uint64_t i = 0; i < arrival_count; i++) senders[arrivals.slots[i]] |= arrived[i];
        for (uint32_t slot = 0; slot < graph->slots; slot++)
            if (owners[slot] / BARGE_WORD_BITS == group) senders[slot] &= ~barge_bit(owners[slot]);
        *values += barge_bits_count(senders, graph->slots);
    }
    return barge_reduce(context, values, 1, BARGE_UINT64, BARGE_SUM);
}

static bool are_parts(const barge_graph *graph, const uint32_t *owners, uint32_t parts) {
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        if (!owners || owners[slot] >= parts) return false;
    return parts > 0;
}

barge_status barge_partition_measure(barge_graph *graph, const uint32_t *owners, uint32_t parts,
                                     barge_partition_quality *quality) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!quality || !are_parts(graph, owners, parts)) {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: an argument is null, or an owner is no part", __func__);
        return barge_agree(graph->context, __func__);
    }
    barge_graph_require_csr(graph);
    BARGE_TRY(barge_agree(graph->context, __func__));
    BARGE_TRY(count_edges(graph, owners, parts, quality));
    return count_values(graph, owners, parts, &quality->values_per_step);
}
