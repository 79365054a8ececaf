/* Labels cannot be combined on their way, so each rank keeps those of all its vertices' neighbours, and is sent the
 * ones that change. */
#include "runtime/runtime.h"

#include <barge/algorithms.h>

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

enum { FEW_NEIGHBORS = 8, LOOK_AHEAD = 32 };

typedef struct ballot {
    uint64_t label, votes;
} ballot;

static inline ballot better(ballot a, ballot b) {
    return (b.votes > a.votes) | ((b.votes == a.votes) & (b.label < a.label)) ? b : a;
}

static inline uint64_t votes_of(uint8_t directions) { return directions == (BARGE_OUTWARD | BARGE_INWARD) ? 2 : 1; }

static uint64_t count_in_pairs(const uint64_t *labels, const uint8_t *directions, size_t count) {
    ballot best = {0, 0};
    for (size_t i = 0; i < count; i++) {
        uint64_t votes = 0;
        for (size_t j = i; j < count; j++) votes += labels[j] == labels[i] ? votes_of(directions[j]) : 0;
        best = better(best, (ballot){labels[i], votes});
    }
    return best.label;
}

static size_t table_size(size_t count) { return (size_t)2 << barge_bit_width(count); }

static uint64_t count_in_table(const uint64_t *labels, const uint8_t *directions, size_t count, ballot *table) {
    const size_t mask = table_size(count) - 1;
    ballot best = {0, 0};
    memset(table, 0, (mask + 1) * sizeof *table);
    for (size_t i = 0; i < count; i++) {
        size_t at = (labels[i] * 0x9e3779b97f4a7c15U) >> 30 & mask;
        while ((table[at].votes > 0) & (table[at].label != labels[i])) at = (at + 1) & mask;
        table[at] = (ballot){labels[i], table[at].votes + votes_of(directions[i])};
        best = better(best, table[at]);
    }
    return best.label;
}

/* `heard` and `table` have room for the neighbours. Once communities have formed, the own label mostly has a majority.
 */
static uint64_t elect(const barge_adjacency *around, const uint64_t *labels, uint32_t slot, uint64_t all_edges,
                      uint64_t *heard, ballot *table) {
    const uint64_t first = around->starts[slot], count = around->starts[slot + 1] - first, own = labels[slot];
    const uint8_t *directions = around->directions + first;
    int64_t lead = 0;
    for (uint64_t i = 0; i < count; i++) {
        if (first + i + LOOK_AHEAD < all_edges) __builtin_prefetch(&labels[around->targets[first + i + LOOK_AHEAD]]);
        heard[i] = labels[around->targets[first + i]];
        lead += (heard[i] == own ? 1 : -1) * (int64_t)votes_of(directions[i]);
    }
    if (lead > 0 || count == 0) return own;
    return count <= FEW_NEIGHBORS ? count_in_pairs(heard, directions, count)
                                  : count_in_table(heard, directions, count, table);
}

/* Returns how many labels have changed. */
static uint64_t step(const barge_graph *graph, const barge_adjacency *around, uint64_t *labels, uint64_t *next,
                     bool *changed) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    uint64_t changes = 0;
#pragma omp parallel num_threads(barge_team(context, around->starts[slots])) reduction(+ : changes)
    {
        ballot *room = NULL;
        size_t capacity = 0;
#pragma omp for schedule(dynamic, 512)
        for (uint32_t slot = 0; slot < slots; slot++) {
            const size_t size = table_size(around->starts[slot + 1] - around->starts[slot]);
            if (size > capacity) {
                barge_free(room);
                room = barge_allocate(context, (capacity = size) + size / 4, sizeof *room);
            }
            next[slot] =
                room ? elect(around, labels, slot, around->starts[slots], (uint64_t *)(room + capacity), room) : 0;
        }
        barge_free(room);
#pragma omp for schedule(static) nowait
        for (uint32_t slot = 0; slot < slots; slot++) {
            changes += changed[slot] = next[slot] != labels[slot];
            labels[slot] = next[slot];
        }
    }
    return changes;
}

barge_status barge_cdlp(barge_graph *graph, uint64_t steps, uint64_t *labels) {
    barge_adjacency around;
    barge_status status = barge_graph_neighborhoods(graph, &around);
    if (status != BARGE_OK) return status;
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    if (!labels && slots > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `labels` is null", __func__);
    uint64_t *known = barge_allocate(context, around.target_count, sizeof *known), changes = 1;
    bool *changed = barge_allocate(context, slots, sizeof *changed);
    for (uint32_t slot = 0; known && labels && slot < slots; slot++)
        known[slot] = labels[slot] = barge_graph_ids(graph)[slot];
    status = barge_ghosts_fetch(&around, known, sizeof *known);
    for (uint64_t done = 1; status == BARGE_OK && known && done <= steps && changes > 0; done++) {
        barge_progress(context, "solving", (double)(done - 1) / (double)steps);
        changes = labels ? step(graph, &around, known, labels, changed) : 0;
        status = barge_reduce(context, &changes, 1, BARGE_UINT64, BARGE_SUM);
        if (status == BARGE_OK && done < steps) status = barge_ghosts_refresh(&around, known, sizeof *known, changed);
    }
    barge_free(known);
    barge_free(changed);
    return status;
}
