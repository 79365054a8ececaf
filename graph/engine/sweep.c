/* Sweeps and visits on the CPU. */
#include "runtime/runtime.h"
#include "sweeper.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <omp.h>

enum { SPANS_AT_ONCE = 32 };

typedef struct pass {
    barge_sweeper *sweeper;
    const void *values;
    barge_span_fn *function;
    void *user;
    barge_patch_fn *patch_function; /* in its place */
} pass;

static const barge_block *blocks_of_patch(const graph_tiles *tiles, uint32_t first_slot) {
    return tiles->own.blocks + tiles->first_gauss_seidel_part +
           GAUSS_SEIDEL_PARTS * (size_t)(first_slot / BARGE_GAUSS_SEIDEL_SLOTS);
}

static barge_block with_weights(const barge_sweeper *sweeper, barge_block block) {
    block.weights = sweeper->weights;
    return block;
}

static void gather_into(const pass *work, barge_block block, char *combined) {
    const barge_sweeper *sweeper = work->sweeper;
    block = with_weights(sweeper, block);
    sweeper->combiner.gather(&block, work->values, combined, work->user);
    if (!sweeper->tiles->has_gauss_seidel || work->patch_function || block.first_slot >= sweeper->graph->slots) return;
    for (uint32_t done = 0; done < block.width; done += BARGE_GAUSS_SEIDEL_SLOTS) {
        for (int kind = 0; kind < GAUSS_SEIDEL_PARTS; kind++) {
            const barge_block within =
                with_weights(sweeper, blocks_of_patch(sweeper->tiles, block.first_slot + done)[kind]);
            sweeper->combiner.gather(&within, work->values, combined + done * sweeper->combiner.value_size, work->user);
        }
    }
}

static const barge_totals *totals_before(const barge_sweeper *sweeper) {
    return &sweeper->recent[(sweeper->passes - 1) % BARGE_RECENT_PASSES];
}

static void call_for_patch(const pass *work, uint32_t first, const void *combined) {
    const barge_sweeper *sweeper = work->sweeper;
    const barge_block *within = blocks_of_patch(sweeper->tiles, first);
    const barge_patch patch = {first,
                               within->width,
                               combined,
                               &sweeper->span_totals[first / BARGE_SPAN_SLOTS],
                               totals_before(sweeper),
                               with_weights(sweeper, within[FORWARD]),
                               with_weights(sweeper, within[BACKWARD]),
                               with_weights(sweeper, within[LOOPS])};
    for (size_t span = 0; span < spans_up_to(patch.count); span++) patch.totals[span] = barge_no_totals();
    work->patch_function(&patch, work->user);
}

static void call_for_span(const pass *work, uint32_t first, const void *combined) {
    barge_totals *totals = &work->sweeper->span_totals[first / BARGE_SPAN_SLOTS];
    const uint32_t count = (uint32_t)barge_min(work->sweeper->graph->slots - first, BARGE_SPAN_SLOTS);
    *totals = barge_no_totals();
    work->function((barge_span){first, count, combined, totals, totals_before(work->sweeper)}, work->user);
}

static void call_for_spans(const pass *work, const barge_block *block, const char *combined) {
    for (uint32_t done = 0; done < block->width;
         done += work->patch_function ? BARGE_GAUSS_SEIDEL_SLOTS : BARGE_SPAN_SLOTS)
        (work->patch_function ? call_for_patch : call_for_span)(
            work, block->first_slot + done, combined ? combined + done * work->sweeper->combiner.value_size : NULL);
}

static void fold_totals(void *into, const void *from, size_t count, void *user) {
    (void)user;
    barge_totals totals = *(barge_totals *)into;
    for (size_t i = 0; i < count; i++) barge_totals_fold(&totals, (const barge_totals *)from + i);
    *(barge_totals *)into = totals;
}

/* Over the listed spans, or all if there is no list. This reduction also spreads any failure. */
static barge_status reduce_totals(barge_sweeper *sweeper, const uint32_t *spans, size_t count, barge_totals *totals) {
    barge_context *context = sweeper->graph->context;
    barge_totals all = barge_no_totals();
    if (!spans && !barge_failed(context)) fold_totals(&all, sweeper->span_totals, span_count(sweeper->graph), NULL);
    for (size_t i = 0; spans && i < count; i++) fold_totals(&all, &sweeper->span_totals[spans[i]], 1, NULL);
    const barge_status status = barge_reduce_with(context, &all, 1, sizeof all, fold_totals, NULL);
    sweeper->recent[sweeper->passes++ % BARGE_RECENT_PASSES] = all;
    if (totals) *totals = all;
    return status;
}

static void sweep_at_once(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const barge_graph *graph = sweeper->graph;
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(sweeper->graph->context, sweeper->work))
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
    if (tiles->has_mirrors) barge_halo_advance(tiles->mirrors.sources);
    barge_halo_advance(tiles->halo);
}

static void send_mirrors(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const barge_context *context = sweeper->graph->context;
    const graph_mirrors *mirrors = &sweeper->tiles->mirrors;
    const size_t size = sweeper->combiner.value_size,
                 count = barge_halo_outgoing(mirrors->sources)[barge_ranks(context)];
    barge_pick(context, work->values, size, mirrors->mirrored_slots, count, sweeper->mirrored);
    barge_halo_begin(mirrors->sources, sweeper->mirrored, sweeper->mirrors, size);
}

/* For every thread of the team. */
static void gather_from_mirrors(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const graph_mirrors *mirrors = &sweeper->tiles->mirrors;
#pragma omp master
    barge_halo_end(mirrors->sources);
#pragma omp barrier
#pragma omp for schedule(dynamic) nowait
    for (size_t i = 0; i < mirrors->received.block_count; i++) {
        barge_block block = mirrors->received.blocks[i];
        block.weights = sweeper->mirror_weights;
        sweeper->combiner.gather(&block, sweeper->mirrors,
                                 sweeper->from_mirrors + block.first_slot * sweeper->combiner.value_size, work->user);
        advance_halos(sweeper->tiles);
    }
}

/* Mirrors leave at once, and ghosts are gathered first, so that values travel while the rest is swept. A transport
 * error stays with the context, and the closing reduction returns it. */
static void sweep_with_halo(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const graph_tiles *tiles = sweeper->tiles;
    const barge_block *blocks = tiles->own.blocks;
    if (tiles->has_mirrors) send_mirrors(work);
#pragma omp parallel num_threads(barge_team(sweeper->graph->context, sweeper->work))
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
        if (tiles->has_mirrors) gather_from_mirrors(work);
#pragma omp master
        barge_halo_end(tiles->halo);
#pragma omp barrier
#pragma omp for schedule(dynamic) nowait
        for (size_t i = 0; i < tiles->slot_blocks; i++) {
            merge_arrivals(sweeper, tiles->halo, sweeper->arrived, &blocks[i]);
            if (tiles->has_mirrors)
                merge_arrivals(sweeper, tiles->mirrors.delegated, sweeper->from_mirrors, &blocks[i]);
            call_for_spans(work, &blocks[i], combined_at(sweeper, blocks[i].first_slot));
        }
    }
}

static barge_status sweep(const pass *work, barge_totals *totals) {
    barge_sweeper *sweeper = work->sweeper;
    if (!sweeper) return BARGE_ERROR_ARGUMENT;
    barge_context *context = sweeper->graph->context;
    const bool has_update = work->function || work->patch_function;
    if (!has_update || (!work->values && sweeper->graph->slots > 0))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_sweep: the values or the update are null");
    if (sweeper->gpu)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_sweep: a sweeper on a GPU needs barge_sweep_with");
    else if (work->patch_function && !sweeper->tiles->has_gauss_seidel)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "barge_sweep_patches: the graph has no locality");
    const barge_status status = barge_agree(context, sweeper->call);
    if (status != BARGE_OK || !has_update) return status;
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
#pragma omp parallel for schedule(dynamic, SPANS_AT_ONCE) num_threads(barge_team(graph->context, graph->slots))
        for (size_t span = 0; span < span_count(graph); span++)
            call_for_span(&work, (uint32_t)span * BARGE_SPAN_SLOTS, NULL);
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
