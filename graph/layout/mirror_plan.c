/* Numbers the ghosts for tiles with mirrors, once it is known which are kept. A dominant source has all its cut edges
 * swept by their targets' owners, so a kept ghost that it reaches is delegated as well, and gets two numbers. */
#include "conversions.h"

#include "comm/comm.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <omp.h>

/* Mirrors may leave the busiest rank with this much of the mean load, or with what it had without them. */
static const double tolerated_imbalance = 1.09;

enum { LOOK_AHEAD = 64 };

typedef struct planning {
    const barge_graph *graph;
    graph_tiles *tiles;
    size_t ranks;
    uint64_t dominant_degree;
    const uint8_t *kept; /* per ghost; null for all */
    /* Per target of the CSR: its number in the tiles, for the edges of ordinary sources and of dominant ones. */
    uint32_t *numbers, *dominant_numbers;
    uint64_t *kept_counts, *delegated_counts; /* per rank */
    uint32_t *remote_slots;                   /* of the kept ghosts, then of the delegated ones */
    uint64_t kept_total;
} planning;

void barge_mirrors_release_plan(graph_mirrors *mirrors) {
    barge_free(mirrors->csr_targets);
    barge_free(mirrors->first_targets);
    barge_free(mirrors->first_blocks);
    barge_free(mirrors->mirrored_slots);
    barge_halo_destroy(mirrors->kept);
    barge_halo_destroy(mirrors->delegated);
    barge_halo_destroy(mirrors->sources);
    *mirrors = (graph_mirrors){0};
}

static void release_planning(planning *work) {
    barge_free(work->numbers);
    barge_free(work->dominant_numbers);
    barge_free(work->kept_counts);
    barge_free(work->delegated_counts);
    barge_free(work->remote_slots);
}

static void allocate_tables(planning *work) {
    const barge_graph *graph = work->graph;
    barge_context *context = graph->context;
    graph_mirrors *mirrors = &work->tiles->mirrors;
    const uint64_t most_targets = target_count(graph) + graph->out.ghosts + (work->ranks + 1) * BARGE_SPAN_SLOTS;
    check_target_count(context, most_targets);
    mirrors->csr_targets = barge_allocate(context, most_targets, sizeof(uint32_t));
    mirrors->first_targets = barge_allocate(context, work->ranks + 1, sizeof(uint64_t));
    mirrors->first_blocks = barge_allocate(context, work->ranks + 1, sizeof(size_t));
    work->numbers = barge_allocate(context, target_count(graph), sizeof(uint32_t));
    work->dominant_numbers = barge_allocate_zeroed(context, target_count(graph), sizeof(uint32_t));
    work->remote_slots = barge_allocate(context, 2 * (size_t)graph->out.ghosts + 1, sizeof(uint32_t));
    work->kept_counts = barge_allocate(context, work->ranks, sizeof(uint64_t));
    work->delegated_counts = barge_allocate(context, work->ranks, sizeof(uint64_t));
}

static bool is_kept(const planning *work, uint64_t ghost) { return !work->kept || work->kept[ghost]; }

static bool is_dominant(const planning *work, uint64_t slot) {
    return work->graph->out_degrees[slot] >= work->dominant_degree;
}

/* Until the targets have their `dominant_numbers`, those tell whether a dominant source reaches them. */
static void mark_dominant_targets(const planning *work) {
    const graph_csr *out = &work->graph->out;
    for (uint32_t slot = 0; slot < work->graph->slots; slot++) {
        if (!is_dominant(work, slot)) continue;
        for (uint64_t edge = out->starts[slot]; edge < out->starts[slot + 1]; edge++)
            work->dominant_numbers[out->targets[edge]] = true;
    }
}

/* Whether a ghost belongs cannot be predicted. So here and in the next function, each is written at the next place, and
 * only one that belongs moves that place on. */
static void number_kept_ghosts(planning *work) {
    const barge_graph *graph = work->graph;
    uint32_t *csr_targets = work->tiles->mirrors.csr_targets;
    for (uint32_t slot = 0; slot < graph->first_ghost; slot++) {
        work->numbers[slot] = slot;
        work->dominant_numbers[slot] = slot;
        csr_targets[slot] = slot;
    }
    const uint64_t *starts = barge_halo_outgoing(graph->out.halo);
    uint32_t kept = 0;
    for (size_t rank = 0; rank < work->ranks; rank++) {
        const uint32_t kept_before = kept;
        for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++) {
            const uint32_t target = graph->first_ghost + (uint32_t)ghost;
            const uint32_t number = graph->first_ghost + kept;
            work->numbers[target] = number;
            csr_targets[number] = target;
            work->remote_slots[kept] = graph->out.ghost_slots[ghost];
            kept += is_kept(work, ghost);
        }
        work->kept_counts[rank] = kept - kept_before;
    }
    work->kept_total = kept;
}

static void number_delegated_ghosts(const planning *work) {
    const barge_graph *graph = work->graph;
    const graph_mirrors *mirrors = &work->tiles->mirrors;
    const uint64_t *starts = barge_halo_outgoing(graph->out.halo);
    uint32_t *remote_slot = work->remote_slots + work->kept_total;
    uint32_t next = graph->first_ghost + (uint32_t)work->kept_total;
    for (size_t rank = 0; rank < work->ranks; rank++) {
        next = (uint32_t)spans_up_to(next) * BARGE_SPAN_SLOTS;
        mirrors->first_targets[rank] = next;
        for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++) {
            const uint32_t target = graph->first_ghost + (uint32_t)ghost;
            const bool kept = is_kept(work, ghost);
            const bool belongs = !kept || work->dominant_numbers[target];
            const uint32_t kept_number = work->numbers[target];
            work->numbers[target] = kept ? kept_number : next;
            work->dominant_numbers[target] = belongs ? next : kept_number;
            mirrors->csr_targets[next] = target;
            *remote_slot = graph->out.ghost_slots[ghost];
            remote_slot += belongs;
            next += belongs;
        }
        work->delegated_counts[rank] = next - mirrors->first_targets[rank];
    }
    mirrors->first_targets[work->ranks] = spans_up_to(next) * BARGE_SPAN_SLOTS;
}

static void renumber_run(uint32_t *restrict targets, uint64_t count, const uint32_t *restrict table,
                         span_counter counter) {
    for (uint64_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count) __builtin_prefetch(&table[targets[i + LOOK_AHEAD]]);
        const uint32_t number = table[targets[i]];
        targets[i] = number;
        count_edge_into(counter, number);
    }
}

/* Replaces the uncut tiles' targets by their entries in a table. Returns the edges into each span, or null. */
static uint64_t *renumber(const planning *work, const uint32_t *numbers, const uint32_t *dominant_numbers) {
    const barge_graph *graph = work->graph;
    const uint64_t *starts = graph->out.starts;
    uint32_t *targets = (uint32_t *)work->tiles->own.edges;
    const span_tally tally = barge_tally_start(graph, work->tiles->mirrors.first_targets[work->ranks]);
    if (!tally.totals) return barge_tally_finish(tally);
#pragma omp parallel for schedule(dynamic) num_threads(tally.threads)
    for (uint64_t first = 0; first < graph->slots; first += BARGE_SPAN_SLOTS) {
        const span_counter counter = counter_of_thread(&tally, omp_get_thread_num(), 0);
        const uint64_t end = barge_min(first + BARGE_SPAN_SLOTS, graph->slots);
        /* Sources that use one table are taken together, so that the prefetching runs on from one to the next. */
        uint64_t slot = first;
        while (slot < end) {
            const uint64_t first_edge = starts[slot];
            const bool dominant = is_dominant(work, slot);
            while (slot < end && is_dominant(work, slot) == dominant) slot++;
            renumber_run(targets + first_edge, starts[slot] - first_edge, dominant ? dominant_numbers : numbers,
                         counter);
        }
    }
    return barge_tally_finish(tally);
}

/* Mirrors move edges to their targets' owners, which may be too few. Sets `has_mirrors` if the loads stay even. */
static barge_status weigh_loads(const planning *work, const uint64_t *edges_into_span) {
    const barge_graph *graph = work->graph;
    const size_t own = (size_t)barge_rank(graph->context);
    const uint64_t *firsts = work->tiles->mirrors.first_targets;
    BARGE_SCOPED uint64_t *loads = barge_allocate_zeroed(graph->context, work->ranks, sizeof *loads);
    if (loads && edges_into_span) {
        uint64_t delegated = 0;
        for (size_t rank = 0; rank < work->ranks; rank++) {
            for (size_t span = spans_up_to(firsts[rank]); span < spans_up_to(firsts[rank + 1]); span++)
                loads[rank] += edges_into_span[span];
            delegated += loads[rank];
        }
        loads[own] = graph->arcs - delegated;
    }
    BARGE_TRY(barge_reduce(graph->context, loads, work->ranks, BARGE_UINT64, BARGE_SUM));
    if (!loads) return BARGE_ERROR_MEMORY;
    uint64_t most = 0;
    for (size_t rank = 0; rank < work->ranks; rank++) most = barge_max(most, loads[rank]);
    const double imbalance = (double)most * (double)work->ranks / (double)graph->summary.arcs;
    work->tiles->has_mirrors = imbalance <= tolerated_imbalance || imbalance <= graph->summary.imbalance;
    if (work->tiles->has_mirrors) work->tiles->swept_arcs = loads[own];
    return BARGE_OK;
}

barge_status barge_mirrors_plan(const barge_graph *graph, graph_tiles *tiles, uint64_t **edges_into_span) {
    barge_context *context = graph->context;
    BARGE_SCOPED uint8_t *kept = barge_failed(context) ? NULL : barge_mirrors_choose(graph);
    uint64_t anyone_delegates = kept != NULL;
    BARGE_TRY(barge_reduce(context, &anyone_delegates, 1, BARGE_UINT64, BARGE_MAX));
    if (!anyone_delegates) return BARGE_OK;

    const size_t ranks = (size_t)barge_ranks(context);
    __attribute__((cleanup(release_planning)))
    planning work = {.graph = graph,
                     .tiles = tiles,
                     .ranks = ranks,
                     .dominant_degree = dominant_degree(graph->summary.arcs, ranks),
                     .kept = kept};
    allocate_tables(&work);
    if (!barge_failed(context)) {
        if (kept) mark_dominant_targets(&work);
        number_kept_ghosts(&work);
        number_delegated_ghosts(&work);
        *edges_into_span = renumber(&work, work.numbers, work.dominant_numbers);
    }
    BARGE_TRY(weigh_loads(&work, *edges_into_span));

    graph_mirrors *mirrors = &tiles->mirrors;
    if (!tiles->has_mirrors) {
        /* The targets get their old numbers back. */
        barge_free(renumber(&work, mirrors->csr_targets, mirrors->csr_targets));
        barge_mirrors_release_plan(mirrors);
        return BARGE_OK;
    }
    BARGE_TRY(barge_halo_create(context, work.kept_counts, work.remote_slots, &mirrors->kept));
    tiles->halo = mirrors->kept;
    return barge_halo_create(context, work.delegated_counts, work.remote_slots + work.kept_total, &mirrors->delegated);
}
