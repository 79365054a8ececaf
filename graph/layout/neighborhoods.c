/* Merges each vertex's out- and in-edges into a list of distinct neighbours. */
#include "conversions.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum { PARTS_PER_THREAD = 16 };

typedef struct merging {
    const barge_graph *graph;
    const graph_csr *sides[2]; /* the second is null in an undirected graph */
    graph_csr *merged;
    uint32_t *numbers; /* for the ghosts of both sides, from the first's first; null if they keep theirs */
} merging;

/* Both lists are in order of owner and slot, and so is their union. */
static void unite_ghosts(const merging *work, uint64_t *counts) {
    const graph_csr *out = work->sides[0], *in = work->sides[1] ? work->sides[1] : out;
    const uint64_t *out_starts = barge_halo_outgoing(out->halo), *in_starts = barge_halo_outgoing(in->halo);
    graph_csr *merged = work->merged;
    for (int rank = 0; rank < barge_ranks(work->graph->context); rank++) {
        const uint32_t first = merged->ghosts;
        for (uint64_t i = out_starts[rank], j = in_starts[rank]; i < out_starts[rank + 1] || j < in_starts[rank + 1];) {
            const uint32_t a = i < out_starts[rank + 1] ? out->ghost_slots[i] : UINT32_MAX;
            const uint32_t b = j < in_starts[rank + 1] ? in->ghost_slots[j] : UINT32_MAX;
            if (a <= b) work->numbers[i++] = merged->first_ghost + merged->ghosts;
            if (b <= a) work->numbers[in->first_ghost - out->first_ghost + j++] = merged->first_ghost + merged->ghosts;
            merged->ghost_slots[merged->ghosts++] = a < b ? a : b;
        }
        counts[rank] = merged->ghosts - first;
    }
}

static uint64_t edges_before(const merging *work, uint32_t slot) {
    return work->sides[0]->starts[slot] + (work->sides[1] ? work->sides[1]->starts[slot] : 0);
}

/* `seen` has two bits for each target, which are clear before and after. Returns the row's end. */
static uint64_t merge_row(const merging *work, uint32_t slot, uint64_t first, uint64_t *restrict seen) {
    uint32_t *restrict targets = work->merged->targets;
    const uint32_t first_ghost = work->merged->first_ghost;
    uint64_t end = first;
    for (int side = 0; side < 2 && work->sides[side]; side++) {
        const graph_csr *rows = work->sides[side];
        const uint64_t ways = !work->sides[1] ? BARGE_OUTWARD | BARGE_INWARD : side == 0 ? BARGE_OUTWARD : BARGE_INWARD;
        for (uint64_t edge = rows->starts[slot], last = rows->starts[slot + 1]; edge < last; edge++) {
            const uint32_t given = rows->targets[edge],
                           renumbered = work->numbers[given < first_ghost ? 0 : given - first_ghost];
            const uint32_t target = targets[end] = given < first_ghost ? given : renumbered;
            end += (seen[target / 32] >> target % 32 * 2 & 3) == 0;
            seen[target / 32] |= ways << target % 32 * 2;
        }
    }
    uint8_t *restrict directions = work->merged->directions;
    for (uint64_t i = first; i < end; i++) directions[i] = seen[targets[i] / 32] >> targets[i] % 32 * 2 & 3;
    for (uint64_t i = first; i < end; i++) seen[targets[i] / 32] = 0;
    return end;
}

static uint32_t first_slot_of(const merging *work, size_t part, size_t parts) {
    const uint32_t slots = work->graph->slots;
    uint32_t slot;
    BARGE_BISECT(slot, 0, slots,
                 edges_before(work, slot) + slot < barge_share_start(edges_before(work, slots) + slots, part, parts));
    return slot;
}

/* Each part is merged at the place that it would have with no repeats, and then moved up to the one before. */
static void merge_rows(const merging *work) {
    barge_context *context = work->graph->context;
    graph_csr *merged = work->merged;
    const int threads = barge_team(context, edges_before(work, work->graph->slots));
    const size_t parts = threads > 1 ? (size_t)threads * PARTS_PER_THREAD : 1;
#pragma omp parallel num_threads(threads)
    {
        uint64_t *seen =
            barge_allocate_zeroed(context, ((size_t)merged->first_ghost + merged->ghosts) / 32 + 1, sizeof *seen);
#pragma omp for schedule(dynamic) ordered nowait
        for (size_t part = 0; part < parts; part++) {
            const uint32_t first = first_slot_of(work, part, parts),
                           end = seen ? first_slot_of(work, part + 1, parts) : first;
            const uint64_t from = edges_before(work, first);
            for (uint64_t slot = first, place = from; slot < end; slot++)
                place = merged->starts[slot + 1] = merge_row(work, (uint32_t)slot, place, seen);
#pragma omp ordered
            if (first < end && !barge_failed(context)) {
                const uint64_t to = merged->starts[first], count = merged->starts[end] - from;
                memmove(merged->targets + to, merged->targets + from, count * sizeof *merged->targets);
                memmove(merged->directions + to, merged->directions + from, count);
                for (uint32_t slot = first; slot < end; slot++) merged->starts[slot + 1] -= from - to;
            }
        }
        barge_free(seen);
    }
}

barge_status barge_graph_merge_sides(const barge_graph *graph, const graph_csr *in, graph_csr *merged) {
    barge_context *context = graph->context;
    const uint64_t most_ghosts = in ? in->first_ghost + (uint64_t)in->ghosts - graph->first_ghost : graph->out.ghosts;
    const merging work = {
        graph, {&graph->out, in}, merged, barge_allocate_zeroed(context, most_ghosts + 1, sizeof(uint32_t))};
    const uint64_t most_edges = edges_before(&work, graph->slots);
    *merged = (graph_csr){.state = CSR_COMPLETE,
                          .first_ghost = graph->first_ghost,
                          .ghost_slots = barge_allocate(context, most_ghosts, sizeof(uint32_t)),
                          .targets = barge_allocate(context, most_edges, sizeof(uint32_t)),
                          .directions = barge_allocate(context, most_edges, 1),
                          .starts = barge_allocate_zeroed(context, (size_t)graph->slots + 1, sizeof(uint64_t))};
    uint64_t *counts = barge_allocate(context, (size_t)barge_ranks(context), sizeof *counts);
    if (!barge_failed(context)) {
        unite_ghosts(&work, counts);
        merge_rows(&work);
    }
    const barge_status status = barge_halo_create(context, counts, merged->ghost_slots, &merged->halo);
    barge_free(work.numbers);
    barge_free(counts);
    return status;
}
