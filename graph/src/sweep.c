#include "graph_internal.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/numbers.h>

#include <math.h>
#include <omp.h>
#include <stdio.h>

struct barge_sweeper {
    const barge_graph *graph;
    const graph_tiles *tiles;
    barge_combiner combiner;
    const double *weights, *borrowed_weights;
    double *shipped_weights;
    int threads;
    size_t widest_block;
    /* On one rank, a block per thread, which is updated while it is in cache. Otherwise every slot and ghost, since an
     * update has to wait for other ranks' values. */
    char *combined;
    char *arrived;
    char *mirrored, *mirrors, *borrowed; /* with loans: values to send, those received, and what these combine to */
    barge_totals *span_totals;
    char call[48];
};

typedef struct pass {
    const barge_sweeper *sweeper;
    const void *values;
    barge_span_fn *function;
    void *user;
    barge_patch_fn *patch_function; /* in its place */
} pass;

static const barge_totals no_totals = {{0}, {INFINITY, INFINITY}, {-INFINITY, -INFINITY}};

static barge_sweeper *allocate_sweeper(const barge_graph *graph, const barge_combiner *combiner) {
    barge_context *context = graph->context;
    barge_sweeper *sweeper = barge_allocate_zeroed(context, 1, sizeof *sweeper);
    if (!sweeper) return NULL;
    sweeper->graph = graph;
    sweeper->combiner = *combiner;
    const graph_tiles *tiles = sweeper->tiles = &graph->tiles;
    sweeper->weights = tiles->own.weights;
    sweeper->borrowed_weights = tiles->loans.borrowed.weights;
    sweeper->threads = barge_team(context, tiles->swept_arcs + graph->slots);
    for (size_t i = 0; i < graph->tiles.slot_blocks; i++)
        sweeper->widest_block = barge_max(sweeper->widest_block, graph->tiles.own.blocks[i].width);
    snprintf(sweeper->call, sizeof sweeper->call, "barge_sweep of %zu-byte values", combiner->value_size);
    const int ranks = barge_ranks(context);
    const size_t combined = ranks == 1 ? (size_t)sweeper->threads * sweeper->widest_block
                                       : graph->first_ghost + barge_halo_outgoing(tiles->halo)[ranks];
    const size_t size = combiner->value_size;
    sweeper->combined = barge_allocate(context, combined, size);
    sweeper->arrived = barge_allocate(context, barge_halo_incoming(tiles->halo).starts[ranks], size);
    if (tiles->loans.lent) {
        sweeper->mirrored = barge_allocate(context, barge_halo_outgoing(tiles->loans.mirrors)[ranks], size);
        sweeper->mirrors = barge_allocate(context, barge_halo_incoming(tiles->loans.mirrors).starts[ranks], size);
        sweeper->borrowed = barge_allocate(context, barge_halo_incoming(tiles->loans.lent).starts[ranks], size);
    }
    sweeper->span_totals = barge_allocate(context, span_count(graph), sizeof(barge_totals));
    return sweeper;
}

barge_status barge_sweeper_create(barge_graph *graph, const barge_combiner *combiner, barge_sweeper **created) {
    if (created) *created = NULL;
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_status status = barge_graph_prepare(graph, BARGE_TILES);
    if (status != BARGE_OK) return status;
    barge_sweeper *sweeper = NULL;
    if (created && combiner && combiner->value_size > 0 && combiner->gather && combiner->merge)
        sweeper = allocate_sweeper(graph, combiner);
    else
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: an argument is null or incomplete", __func__);
    status = barge_agree(graph->context, __func__);
    if (status == BARGE_OK && created)
        *created = sweeper;
    else
        barge_sweeper_destroy(sweeper);
    return status;
}

void barge_sweeper_destroy(barge_sweeper *sweeper) {
    if (!sweeper) return;
    void *arrays[] = {sweeper->combined, sweeper->arrived,     sweeper->mirrored,        sweeper->mirrors,
                      sweeper->borrowed, sweeper->span_totals, sweeper->shipped_weights, sweeper};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
}

barge_status barge_sweeper_set_weights(barge_sweeper *sweeper, const double *weights) {
    if (!sweeper) return BARGE_ERROR_ARGUMENT;
    const graph_tiles *tiles = sweeper->tiles;
    barge_context *context = sweeper->graph->context;
    if (!weights != !tiles->own.weights)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: give weights if, and only if, the graph has them", __func__);
    uint64_t changes = weights != sweeper->weights;
    barge_status status = barge_reduce(context, &changes, 1, BARGE_UINT64, BARGE_MAX);
    double *shipped = NULL;
    if (status == BARGE_OK && changes && tiles->loans.lent)
        status = barge_loans_ship_weights(sweeper->graph, tiles, weights, &shipped);
    if (status != BARGE_OK || !changes) return status;
    barge_free(sweeper->shipped_weights);
    sweeper->weights = weights;
    sweeper->borrowed_weights = sweeper->shipped_weights = shipped;
    return BARGE_OK;
}

static const barge_block *blocks_of_patch(const graph_tiles *tiles, uint32_t first_slot) {
    return tiles->own.blocks + tiles->first_patch_block + PATCH_BLOCKS * (size_t)(first_slot / BARGE_PATCH_SLOTS);
}

static barge_block with_weights(const barge_sweeper *sweeper, barge_block block) {
    block.weights = sweeper->weights;
    return block;
}

static void gather_into(const pass *work, barge_block block, char *combined) {
    const barge_sweeper *sweeper = work->sweeper;
    block = with_weights(sweeper, block);
    sweeper->combiner.gather(&block, work->values, combined, work->user);
    if (!sweeper->tiles->has_patches || work->patch_function || block.first_slot >= sweeper->graph->slots) return;
    for (uint32_t done = 0; done < block.width; done += BARGE_PATCH_SLOTS) {
        for (int kind = 0; kind < PATCH_BLOCKS; kind++) {
            const barge_block within =
                with_weights(sweeper, blocks_of_patch(sweeper->tiles, block.first_slot + done)[kind]);
            sweeper->combiner.gather(&within, work->values, combined + done * sweeper->combiner.value_size, work->user);
        }
    }
}

static void call_for_patch(const pass *work, uint32_t first, const void *combined) {
    const barge_sweeper *sweeper = work->sweeper;
    const barge_block *within = blocks_of_patch(sweeper->tiles, first);
    const barge_patch patch = {first,
                               within->width,
                               combined,
                               &sweeper->span_totals[first / BARGE_SPAN_SLOTS],
                               with_weights(sweeper, within[FORWARD]),
                               with_weights(sweeper, within[BACKWARD]),
                               with_weights(sweeper, within[LOOPS])};
    for (size_t span = 0; span < spans_up_to(patch.count); span++) patch.totals[span] = no_totals;
    work->patch_function(&patch, work->user);
}

static void call_for_span(const pass *work, uint32_t first, const void *combined) {
    barge_totals *totals = &work->sweeper->span_totals[first / BARGE_SPAN_SLOTS];
    const uint32_t count = (uint32_t)barge_min(work->sweeper->graph->slots - first, BARGE_SPAN_SLOTS);
    *totals = no_totals;
    work->function((barge_span){first, count, combined, totals}, work->user);
}

static void call_for_spans(const pass *work, const barge_block *block, const char *combined) {
    for (uint32_t done = 0; done < block->width; done += work->patch_function ? BARGE_PATCH_SLOTS : BARGE_SPAN_SLOTS)
        (work->patch_function ? call_for_patch : call_for_span)(
            work, block->first_slot + done, combined ? combined + done * work->sweeper->combiner.value_size : NULL);
}

static void fold_totals(void *into, const void *from, size_t count, void *user) {
    (void)user;
    barge_totals totals = *(barge_totals *)into;
    for (const barge_totals *next = from; next < (const barge_totals *)from + count; next++) {
        for (size_t i = 0; i < BARGE_SUMS; i++) totals.sum[i] += next->sum[i];
        for (size_t i = 0; i < BARGE_EXTREMES; i++) {
            totals.min[i] = next->min[i] < totals.min[i] ? next->min[i] : totals.min[i];
            totals.max[i] = next->max[i] > totals.max[i] ? next->max[i] : totals.max[i];
        }
    }
    *(barge_totals *)into = totals;
}

/* Over the listed spans, or all if there is no list. This reduction also spreads any failure. */
static barge_status reduce_totals(const barge_sweeper *sweeper, const uint32_t *spans, size_t count,
                                  barge_totals *totals) {
    barge_context *context = sweeper->graph->context;
    barge_totals all = no_totals;
    if (!spans && !barge_failed(context)) fold_totals(&all, sweeper->span_totals, span_count(sweeper->graph), NULL);
    for (size_t i = 0; spans && i < count; i++) fold_totals(&all, &sweeper->span_totals[spans[i]], 1, NULL);
    const barge_status status = barge_reduce_with(context, &all, 1, sizeof all, fold_totals, NULL);
    if (totals) *totals = all;
    return status;
}

static void sweep_at_once(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const barge_graph *graph = sweeper->graph;
#pragma omp parallel for schedule(dynamic) num_threads(sweeper->threads)
    for (size_t i = 0; i < graph->tiles.slot_blocks; i++) {
        char *combined =
            sweeper->combined + (size_t)omp_get_thread_num() * sweeper->widest_block * sweeper->combiner.value_size;
        gather_into(work, graph->tiles.own.blocks[i], combined);
        call_for_spans(work, &graph->tiles.own.blocks[i], combined);
    }
}

static char *combined_at(const barge_sweeper *sweeper, uint32_t target) {
    return sweeper->combined + target * sweeper->combiner.value_size;
}

static void gather_block(const pass *work, const barge_block *block) {
    gather_into(work, *block, combined_at(work->sweeper, block->first_slot));
}

static uint64_t first_arrival_from(const uint32_t *slots, uint64_t low, uint64_t high, uint32_t slot) {
    uint64_t first;
    BARGE_BISECT(first, low, high, slots[first] < slot);
    return first;
}

static void merge_arrivals(const barge_sweeper *sweeper, const barge_halo *halo, const char *values,
                           const barge_block *block) {
    const barge_halo_arrivals arrivals = barge_halo_incoming(halo);
    for (int rank = 0, ranks = barge_ranks(sweeper->graph->context); rank < ranks; rank++) {
        const uint64_t last = arrivals.starts[rank + 1];
        const uint64_t first = first_arrival_from(arrivals.slots, arrivals.starts[rank], last, block->first_slot);
        const uint64_t end = first_arrival_from(arrivals.slots, first, last, block->first_slot + block->width);
        if (first < end)
            sweeper->combiner.merge(arrivals.slots + first, values + first * sweeper->combiner.value_size, end - first,
                                    sweeper->combined);
    }
}

static void advance_halos(const graph_tiles *tiles) {
    if (omp_get_thread_num() != 0) return;
    if (tiles->loans.lent) barge_halo_advance(tiles->loans.mirrors);
    barge_halo_advance(tiles->halo);
}

static void send_mirrors(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const barge_context *context = sweeper->graph->context;
    const graph_loans *loans = &sweeper->tiles->loans;
    const size_t size = sweeper->combiner.value_size, count = barge_halo_outgoing(loans->mirrors)[barge_ranks(context)];
    barge_pick(context, work->values, size, loans->mirrored_slots, count, sweeper->mirrored);
    barge_halo_begin(loans->mirrors, sweeper->mirrored, sweeper->mirrors, size);
}

/* For every thread of the team. */
static void gather_borrowed(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const graph_loans *loans = &sweeper->tiles->loans;
#pragma omp master
    barge_halo_end(loans->mirrors);
#pragma omp barrier
#pragma omp for schedule(dynamic) nowait
    for (size_t i = 0; i < loans->borrowed.block_count; i++) {
        barge_block block = loans->borrowed.blocks[i];
        block.weights = sweeper->borrowed_weights;
        sweeper->combiner.gather(&block, sweeper->mirrors,
                                 sweeper->borrowed + block.first_slot * sweeper->combiner.value_size, work->user);
        advance_halos(sweeper->tiles);
    }
}

/* Mirrors leave at once, and ghosts are gathered first, so that values travel while the rest is swept. A transport
 * error stays with the context, and the closing reduction returns it. */
static void sweep_with_halo(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const graph_tiles *tiles = sweeper->tiles;
    const barge_block *blocks = tiles->own.blocks;
    if (tiles->loans.lent) send_mirrors(work);
#pragma omp parallel num_threads(sweeper->threads)
    {
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < tiles->ghost_blocks; i++) {
            gather_block(work, &blocks[tiles->slot_blocks + i]);
            advance_halos(tiles);
        }
#pragma omp master
        barge_halo_begin(tiles->halo, combined_at(sweeper, sweeper->graph->first_ghost), sweeper->arrived,
                         sweeper->combiner.value_size);
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < tiles->slot_blocks; i++) {
            gather_block(work, &blocks[i]);
            advance_halos(tiles);
        }
        if (tiles->loans.lent) gather_borrowed(work);
#pragma omp master
        barge_halo_end(tiles->halo);
#pragma omp barrier
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < tiles->slot_blocks; i++) {
            merge_arrivals(sweeper, tiles->halo, sweeper->arrived, &blocks[i]);
            if (tiles->loans.lent) merge_arrivals(sweeper, tiles->loans.lent, sweeper->borrowed, &blocks[i]);
            call_for_spans(work, &blocks[i], combined_at(sweeper, blocks[i].first_slot));
        }
    }
}

static barge_status sweep(const pass *work, barge_totals *totals) {
    const barge_sweeper *sweeper = work->sweeper;
    if (!sweeper) return BARGE_ERROR_ARGUMENT;
    barge_context *context = sweeper->graph->context;
    if ((!work->function && !work->patch_function) || (!work->values && sweeper->graph->slots > 0))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_sweep: the values or the update are null");
    if (work->patch_function && !sweeper->tiles->has_patches)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_sweep_patches: the graph has no locality");
    const barge_status status = barge_agree(context, sweeper->call);
    if (status != BARGE_OK) return status;
    if (barge_ranks(context) == 1)
        sweep_at_once(work);
    else
        sweep_with_halo(work);
    return reduce_totals(sweeper, NULL, 0, totals);
}

barge_status barge_sweep(barge_sweeper *sweeper, const void *values, barge_span_fn *update, void *user,
                         barge_totals *totals) {
    return sweep(&(pass){sweeper, values, update, user, NULL}, totals);
}

barge_status barge_sweep_patches(barge_sweeper *sweeper, const void *values, barge_patch_fn *update, void *user,
                                 barge_totals *totals) {
    return sweep(&(pass){sweeper, values, NULL, user, update}, totals);
}

barge_status barge_visit(barge_sweeper *sweeper, barge_span_fn *visit, void *user, barge_totals *totals) {
    if (!sweeper) return BARGE_ERROR_ARGUMENT;
    const barge_graph *graph = sweeper->graph;
    const pass work = {sweeper, NULL, visit, user, NULL};
    if (visit) {
#pragma omp parallel for schedule(dynamic) num_threads(sweeper->threads)
        for (size_t i = 0; i < graph->tiles.slot_blocks; i++) call_for_spans(&work, &graph->tiles.own.blocks[i], NULL);
    } else {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: the function is null", __func__);
    }
    return reduce_totals(sweeper, NULL, 0, totals);
}

barge_status barge_visit_spans(barge_sweeper *sweeper, const uint32_t *spans, size_t count, barge_span_fn *visit,
                               void *user, barge_totals *totals) {
    const pass work = {sweeper, NULL, visit, user, NULL};
#pragma omp parallel for schedule(static) num_threads(barge_team(sweeper->graph->context, count *BARGE_SPAN_SLOTS / 2))
    for (size_t i = 0; i < count; i++) call_for_span(&work, spans[i] * BARGE_SPAN_SLOTS, NULL);
    return reduce_totals(sweeper, spans, count, totals);
}

const barge_totals *barge_sweeper_span_totals(const barge_sweeper *sweeper, uint32_t span) {
    return &sweeper->span_totals[span];
}
