/* Merges each vertex's out- and in-edges into a list of distinct neighbours. A table of two bits for each target tells
 * which ways it has been met, so a list needs no sorting. */
#include "comm/comm.h"
#include "conversions.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    PARTS_PER_THREAD = 16, /* enough to even out the hubs */
    WAY_BITS = 2,
    BOTH_WAYS = BARGE_OUTWARD | BARGE_INWARD,
    TARGETS_PER_WORD = 64 / WAY_BITS
};

typedef struct merging {
    const barge_graph *graph;
    const graph_csr *out, *in; /* the second is null in an undirected graph */
    graph_csr *merged;
    uint32_t *numbers; /* in `merged`, of the ghosts of both sides, from the first of `out` */
} merging;

/* Both lists are in order of owner and slot, and so is their union. Sets its `counts` per rank. */
static void unite_ghosts(const merging *work, uint64_t *counts) {
    const graph_csr *out = work->out;
    const graph_csr *in = work->in ? work->in : out;
    const uint64_t *out_starts = barge_halo_outgoing(out->halo);
    const uint64_t *in_starts = barge_halo_outgoing(in->halo);
    uint32_t *out_numbers = work->numbers;
    uint32_t *in_numbers = work->numbers + (in->first_ghost - out->first_ghost);
    graph_csr *merged = work->merged;
    for (int rank = 0; rank < barge_ranks(work->graph->context); rank++) {
        const uint32_t before = merged->ghosts;
        uint64_t i = out_starts[rank];
        uint64_t j = in_starts[rank];
        while (i < out_starts[rank + 1] || j < in_starts[rank + 1]) {
            const uint32_t out_slot = i < out_starts[rank + 1] ? out->ghost_slots[i] : UINT32_MAX;
            const uint32_t in_slot = j < in_starts[rank + 1] ? in->ghost_slots[j] : UINT32_MAX;
            const uint32_t number = merged->first_ghost + merged->ghosts;
            if (out_slot <= in_slot) out_numbers[i++] = number;
            if (in_slot <= out_slot) in_numbers[j++] = number;
            merged->ghost_slots[merged->ghosts++] = (uint32_t)barge_min(out_slot, in_slot);
        }
        counts[rank] = merged->ghosts - before;
    }
}

static uint64_t edges_before(const merging *work, uint32_t slot) {
    return work->out->starts[slot] + (work->in ? work->in->starts[slot] : 0);
}

static inline unsigned shift_of(uint32_t target) { return target % TARGETS_PER_WORD * WAY_BITS; }

static inline uint8_t ways_seen(const uint64_t *seen, uint32_t target) {
    return seen[target / TARGETS_PER_WORD] >> shift_of(target) & BOTH_WAYS;
}

/* Appends the targets of a slot's edges on one `side` that have not been `seen`, and returns the list's new end. Which
 * are ghosts, and which are new, cannot be predicted, so neither is a branch. */
static inline uint64_t append_side(const merging *work, const graph_csr *side, uint32_t slot, uint64_t ways,
                                   uint64_t end, uint64_t *restrict seen) {
    uint32_t *restrict targets = work->merged->targets;
    const uint32_t first_ghost = work->merged->first_ghost;
    const uint64_t end_edge = side->starts[slot + 1];
    for (uint64_t edge = side->starts[slot]; edge < end_edge; edge++) {
        const uint32_t given = side->targets[edge];
        const bool is_ghost = given >= first_ghost;
        const uint32_t ghost_number = work->numbers[is_ghost ? given - first_ghost : 0];
        const uint32_t target = is_ghost ? ghost_number : given;
        targets[end] = target;
        end += ways_seen(seen, target) == 0;
        seen[target / TARGETS_PER_WORD] |= ways << shift_of(target);
    }
    return end;
}

/* Writes a slot's list from `first`, and returns its end. `seen` is clear before and after. */
static uint64_t merge_slot(const merging *work, uint32_t slot, uint64_t first, uint64_t *restrict seen) {
    uint64_t end = append_side(work, work->out, slot, work->in ? BARGE_OUTWARD : BOTH_WAYS, first, seen);
    if (work->in) end = append_side(work, work->in, slot, BARGE_INWARD, end, seen);
    const uint32_t *restrict targets = work->merged->targets;
    uint8_t *restrict directions = work->merged->directions;
    for (uint64_t i = first; i < end; i++) directions[i] = ways_seen(seen, targets[i]);
    for (uint64_t i = first; i < end; i++) seen[targets[i] / TARGETS_PER_WORD] = 0;
    return end;
}

/* Each part is merged at the place that it would have with no repeats, and then the gaps are closed. */
static void merge_edges(const merging *work) {
    barge_context *context = work->graph->context;
    const graph_csr *merged = work->merged;
    const uint32_t slots = work->graph->slots;
    const int threads = barge_team(context, edges_before(work, slots));
    const uint32_t parts = threads > 1 ? (uint32_t)threads * PARTS_PER_THREAD : 1;
    const size_t words = ((size_t)merged->first_ghost + merged->ghosts) / TARGETS_PER_WORD + 1;
    BARGE_SCOPED uint64_t *first_slots = barge_allocate(context, parts + 1, sizeof *first_slots);
    BARGE_SCOPED uint64_t *from = barge_allocate(context, parts, sizeof *from);
    BARGE_SCOPED uint64_t *to = barge_allocate(context, parts + 1, sizeof *to);
    if (barge_failed(context)) return;
    barge_touch(context, merged->starts);
#pragma omp parallel for schedule(static) num_threads(threads)
    for (uint32_t slot = 0; slot < slots; slot++) merged->starts[slot + 1] = edges_before(work, slot + 1);
    for (uint32_t part = 0; part <= parts; part++)
        first_slots[part] = barge_range_weighted_start(merged->starts, slots, 1, part, parts);

#pragma omp parallel num_threads(threads)
    {
        BARGE_SCOPED uint64_t *seen = barge_allocate_zeroed(context, words, sizeof *seen);
#pragma omp for schedule(dynamic) nowait
        for (uint32_t part = 0; part < parts; part++) {
            from[part] = edges_before(work, (uint32_t)first_slots[part]);
            uint64_t place = from[part];
            for (uint64_t slot = first_slots[part]; slot < first_slots[part + 1]; slot++) {
                if (!seen || barge_failed(context)) break;
                place = merge_slot(work, (uint32_t)slot, place, seen);
                merged->starts[slot + 1] = place;
            }
            to[part] = place - from[part];
        }
    }
    if (barge_failed(context)) return;

    to[parts] = barge_scan(to, parts, to);
    const gapped_runs runs = {.from = from, .to = to, .count = parts};
    barge_close_gaps(context, merged->targets, sizeof *merged->targets, &runs);
    barge_close_gaps(context, merged->directions, sizeof *merged->directions, &runs);
#pragma omp parallel for schedule(dynamic) num_threads(threads)
    for (uint32_t part = 0; part < parts; part++)
        for (uint64_t slot = first_slots[part]; slot < first_slots[part + 1]; slot++)
            merged->starts[slot + 1] -= from[part] - to[part];
}

barge_status barge_graph_merge_sides(const barge_graph *graph, const graph_csr *in, graph_csr *merged) {
    BARGE_ASSERT(graph->out.state == CSR_COMPLETE);
    barge_context *context = graph->context;
    const uint64_t most_ghosts = in ? in->first_ghost + (uint64_t)in->ghosts - graph->first_ghost : graph->out.ghosts;
    BARGE_SCOPED uint32_t *numbers = barge_allocate_zeroed(context, most_ghosts + 1, sizeof *numbers);
    BARGE_SCOPED uint64_t *counts = barge_allocate(context, (size_t)barge_ranks(context), sizeof *counts);
    const merging work = {.graph = graph, .out = &graph->out, .in = in, .merged = merged, .numbers = numbers};
    const uint64_t most_edges = edges_before(&work, graph->slots);
    *merged = (graph_csr){.state = CSR_COMPLETE,
                          .starts = barge_allocate_zeroed(context, (size_t)graph->slots + 1, sizeof(uint64_t)),
                          .targets = barge_allocate(context, most_edges, sizeof(uint32_t)),
                          .directions = barge_allocate(context, most_edges, sizeof(uint8_t)),
                          .first_ghost = graph->first_ghost,
                          .ghost_slots = barge_allocate(context, most_ghosts, sizeof(uint32_t))};
    if (!barge_failed(context)) {
        unite_ghosts(&work, counts);
        merge_edges(&work);
    }
    return barge_halo_create(context, counts, merged->ghost_slots, &merged->halo);
}
