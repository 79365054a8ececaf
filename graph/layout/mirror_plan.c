/* Numbers the ghosts for tiles with mirrors, once it is known which are kept. A dominant source lends all its cut
 * edges, so a ghost may get two numbers. */
#include "conversions.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <omp.h>

typedef struct lending {
    const barge_graph *graph;
    graph_tiles *tiles;
    size_t ranks;
    uint64_t dominant_degree;
    const uint8_t *kept;                  /* per ghost; null for all */
    uint32_t *numbers, *dominant_numbers; /* the tiles' number for each target of the rows */
    uint64_t *kept_counts, *lent_counts;  /* per rank */
    uint32_t *remote_slots;               /* of the kept ghosts, then of the lent ones */
    uint64_t kept_total;
} lending;

static bool is_kept(const lending *work, uint64_t ghost) { return !work->kept || work->kept[ghost]; }

static void mark_dominant_targets(const lending *work) {
    const barge_graph *graph = work->graph;
    for (uint32_t slot = 0; work->kept && slot < graph->slots; slot++)
        for (uint64_t edge = graph->out.starts[slot];
             graph->out_degrees[slot] >= work->dominant_degree && edge < graph->out.starts[slot + 1]; edge++)
            work->dominant_numbers[graph->out.targets[edge]] = true;
}

static void number_ghosts(lending *work) {
    const barge_graph *graph = work->graph;
    graph_mirrors *mirrors = &work->tiles->mirrors;
    const uint64_t *starts = barge_halo_outgoing(graph->out.halo);
    uint32_t *remote_slot = work->remote_slots, next = graph->first_ghost;
    for (uint32_t slot = 0; slot < next; slot++)
        work->numbers[slot] = work->dominant_numbers[slot] = mirrors->csr_targets[slot] = slot;
    for (int lent = 0; lent < 2; lent++) {
        for (size_t rank = 0; rank < work->ranks; rank++) {
            if (lent) mirrors->first_targets[rank] = next = (uint32_t)spans_up_to(next) * BARGE_SPAN_SLOTS;
            const uint32_t first = next;
            for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++) {
                const uint32_t target = graph->first_ghost + (uint32_t)ghost;
                const bool kept = is_kept(work, ghost), belongs = lent ? !kept || work->dominant_numbers[target] : kept;
                work->numbers[target] = lent && kept ? work->numbers[target] : next;
                if (lent) work->dominant_numbers[target] = belongs ? next : work->numbers[target];
                mirrors->csr_targets[next] = target;
                *remote_slot = graph->out.ghost_slots[ghost];
                remote_slot += belongs;
                next += belongs;
            }
            (lent ? work->lent_counts : work->kept_counts)[rank] = next - first;
        }
        if (!lent) work->kept_total = next - graph->first_ghost;
    }
    mirrors->first_targets[work->ranks] = spans_up_to(next) * BARGE_SPAN_SLOTS;
}

static void renumber_run(uint32_t *restrict targets, uint64_t count, const uint32_t *restrict table,
                         uint64_t *restrict into_span) {
    enum { LOOK_AHEAD = 64 };
    for (uint64_t i = 0; i < count; i++) {
        if (i + LOOK_AHEAD < count) __builtin_prefetch(&table[targets[i + LOOK_AHEAD]]);
        into_span[(targets[i] = table[targets[i]]) / BARGE_SPAN_SLOTS]++;
    }
}

/* Returns the edges into each span. */
static uint64_t *renumber(const lending *work, const uint32_t *numbers, const uint32_t *dominant_numbers) {
    const barge_graph *graph = work->graph;
    const uint64_t *starts = graph->out.starts;
    uint32_t *targets = (uint32_t *)work->tiles->own.edges;
    const span_tally tally = barge_tally_start(graph, work->tiles->mirrors.first_targets[work->ranks]);
    if (!tally.counts) return NULL;
#pragma omp parallel for schedule(dynamic) num_threads(tally.threads)
    for (uint64_t first = 0; first < graph->slots; first += BARGE_SPAN_SLOTS) {
        uint64_t *into_span = tally.counts + (size_t)omp_get_thread_num() * tally.stride;
        for (uint64_t slot = first, next = first, end = barge_min(first + BARGE_SPAN_SLOTS, graph->slots); slot < end;
             slot = next) {
            const bool is_dominant = graph->out_degrees[slot] >= work->dominant_degree;
            while (next < end && (graph->out_degrees[next] >= work->dominant_degree) == is_dominant) next++;
            renumber_run(targets + starts[slot], starts[next] - starts[slot], is_dominant ? dominant_numbers : numbers,
                         into_span);
        }
    }
    return barge_tally_finish(tally);
}

static void allocate_tables(lending *work) {
    const barge_graph *graph = work->graph;
    barge_context *context = graph->context;
    graph_mirrors *mirrors = &work->tiles->mirrors;
    const uint64_t most_targets = target_count(graph) + graph->out.ghosts + (work->ranks + 1) * BARGE_SPAN_SLOTS;
    if (most_targets > UINT32_MAX)
        barge_fail(context, BARGE_ERROR_LIMIT, "rank %d has too many neighbours; use more ranks", barge_rank(context));
    mirrors->csr_targets = barge_allocate(context, most_targets, sizeof(uint32_t));
    mirrors->first_targets = barge_allocate(context, work->ranks + 1, sizeof(uint64_t));
    mirrors->first_blocks = barge_allocate(context, work->ranks + 1, sizeof(size_t));
    work->numbers = barge_allocate(context, target_count(graph), sizeof(uint32_t));
    work->dominant_numbers = barge_allocate_zeroed(context, target_count(graph), sizeof(uint32_t));
    work->remote_slots = barge_allocate(context, 2 * (size_t)graph->out.ghosts + 1, sizeof(uint32_t));
    work->kept_counts = barge_allocate_zeroed(context, 3 * work->ranks, sizeof(uint64_t));
    if (work->kept_counts) work->lent_counts = work->kept_counts + work->ranks;
}

/* Loans move edges to their targets' owners, which may be too few. */
static barge_status weigh_loads(const lending *work, const uint64_t *edges_into_span, bool *is_balanced) {
    const barge_graph *graph = work->graph;
    const size_t own = (size_t)barge_rank(graph->context);
    const uint64_t *firsts = work->tiles->mirrors.first_targets;
    uint64_t *loads = edges_into_span ? work->lent_counts + work->ranks : NULL, lent = 0, most = 0;
    for (size_t rank = 0; loads && rank < work->ranks; lent += loads[rank++])
        for (size_t span = spans_up_to(firsts[rank]); span < spans_up_to(firsts[rank + 1]); span++)
            loads[rank] += edges_into_span[span];
    if (loads) loads[own] = graph->arcs - lent;
    const barge_status status = barge_reduce(graph->context, loads, work->ranks, BARGE_UINT64, BARGE_SUM);
    if (status != BARGE_OK || !loads) return status;
    for (size_t rank = 0; rank < work->ranks; rank++) most = barge_max(most, loads[rank]);
    const double tolerated = 1.09, imbalance = (double)most * (double)work->ranks / (double)graph->summary.arcs;
    *is_balanced = imbalance <= tolerated || imbalance <= graph->summary.imbalance;
    if (*is_balanced) work->tiles->swept_arcs = loads[own];
    return BARGE_OK;
}

static barge_status plan(lending *work, uint64_t **edges_into_span) {
    barge_context *context = work->graph->context;
    graph_mirrors *mirrors = &work->tiles->mirrors;
    allocate_tables(work);
    if (!barge_failed(context)) {
        mark_dominant_targets(work);
        number_ghosts(work);
        *edges_into_span = renumber(work, work->numbers, work->dominant_numbers);
    }
    bool is_balanced = false;
    barge_status status = weigh_loads(work, *edges_into_span, &is_balanced);
    if (status != BARGE_OK) return status;
    if (!is_balanced) {
        barge_free(renumber(work, mirrors->csr_targets, mirrors->csr_targets));
        barge_free(*edges_into_span);
        *edges_into_span = NULL;
        barge_mirrors_release(mirrors);
        return BARGE_OK;
    }
    status = barge_halo_create(context, work->kept_counts, work->remote_slots, &mirrors->kept);
    work->tiles->has_mirrors = true;
    work->tiles->halo = mirrors->kept;
    return status == BARGE_OK ? barge_halo_create(context, work->lent_counts, work->remote_slots + work->kept_total,
                                                  &mirrors->delegated)
                              : status;
}

barge_status barge_mirrors_plan(const barge_graph *graph, graph_tiles *tiles, uint64_t **edges_into_span) {
    uint8_t *kept = barge_failed(graph->context) ? NULL : barge_mirrors_choose(graph);
    const size_t ranks = (size_t)barge_ranks(graph->context);
    lending work = {graph, tiles, ranks, dominant_degree(graph->summary.arcs, ranks), .kept = kept};
    uint64_t anyone_lends = kept != NULL;
    barge_status status = barge_reduce(graph->context, &anyone_lends, 1, BARGE_UINT64, BARGE_MAX);
    if (status == BARGE_OK && anyone_lends) status = plan(&work, edges_into_span);
    void *arrays[] = {kept, work.numbers, work.dominant_numbers, work.remote_slots, work.kept_counts};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    return status;
}
