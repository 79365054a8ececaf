/* Sweeps and visits on the CPU. A sweep is a sparse matrix times a vector, with the user's combiner for the sum. Each
 * block of targets goes to one thread, so there are no atomics, and totals are added in a fixed order, so
 * they do not depend on the threads. */
#include "sweep.h"
#include "comm/comm.h"
#include "runtime/runtime.h"
#include "sweeper.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <omp.h>
#include <string.h>

enum {
    SPANS_AT_ONCE = 32, /* in a visit, enough work for a turn at the shared counter */
    SPANS_IN_GROUP = 64 /* have their totals added up by one thread, before the groups' are */
};

typedef struct pass {
    barge_sweeper *sweeper;
    const void *values;
    barge_span_fn *function;
    void *user;
    barge_patch_fn *gauss_seidel; /* in place of `function` */
    char *fresh;                  /* if not null, the new values go here, and Gauss-Seidel blocks go red-black */
    char *changing_values;        /* if not null, `values` again, which get each section's new ones */
} pass;

static const barge_block *gauss_seidel_parts(const graph_tiles *tiles, uint32_t first_slot) {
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
    if (!sweeper->cpu.tiles->has_gauss_seidel || work->gauss_seidel || block.first_slot >= sweeper->graph->slots)
        return;
    for (uint32_t done = 0; done < block.width; done += BARGE_GAUSS_SEIDEL_SLOTS) {
        for (int kind = 0; kind < GAUSS_SEIDEL_PARTS; kind++) {
            const barge_block within =
                with_weights(sweeper, gauss_seidel_parts(sweeper->cpu.tiles, block.first_slot + done)[kind]);
            sweeper->combiner.gather(&within, work->values, combined + done * sweeper->combiner.value_size, work->user);
        }
    }
}

static const barge_totals *totals_before(const barge_sweeper *sweeper) {
    return &sweeper->recent[(sweeper->passes - 1) % BARGE_RECENT_PASSES];
}

/* Adds what the Gauss-Seidel blocks on either side send from `values`, and calls the update. */
static void update_gauss_seidel_block(const pass *work, uint32_t first, const void *values, char *combined) {
    const barge_sweeper *sweeper = work->sweeper;
    const barge_block *within = gauss_seidel_parts(sweeper->cpu.tiles, first);
    const barge_block adjacent = with_weights(sweeper, within[ADJACENT]);
    sweeper->combiner.gather(&adjacent, values, combined, work->user);
    const barge_patch patch = {.first_slot = first,
                               .count = within->width,
                               .combined = combined,
                               .totals = &sweeper->span_totals[first / BARGE_SPAN_SLOTS],
                               .before = totals_before(sweeper),
                               .forward = with_weights(sweeper, within[FORWARD]),
                               .backward = with_weights(sweeper, within[BACKWARD]),
                               .loops = with_weights(sweeper, within[LOOPS])};
    for (size_t span = 0; span < spans_up_to(patch.count); span++) patch.totals[span] = barge_no_totals();
    work->gauss_seidel(&patch, work->user);
}

static void update_span(const pass *work, uint32_t first, const void *combined) {
    barge_totals *totals = &work->sweeper->span_totals[first / BARGE_SPAN_SLOTS];
    const uint32_t count = (uint32_t)barge_min(work->sweeper->graph->slots - first, BARGE_SPAN_SLOTS);
    *totals = barge_no_totals();
    const barge_span span = {.first_slot = first,
                             .count = count,
                             .combined = combined,
                             .totals = totals,
                             .before = totals_before(work->sweeper)};
    work->function(span, work->user);
}

static void update_block(const pass *work, const barge_block *block, char *combined) {
    const size_t size = work->sweeper->combiner.value_size;
    if (!work->gauss_seidel) {
        for (uint32_t done = 0; done < block->width; done += BARGE_SPAN_SLOTS)
            update_span(work, block->first_slot + done, combined + done * size);
        return;
    }
    for (uint32_t done = 0; done < block->width; done += BARGE_GAUSS_SEIDEL_SLOTS) {
        const uint32_t first = block->first_slot + done;
        const bool must_wait = work->fresh && first / BARGE_GAUSS_SEIDEL_SLOTS % 2 == 1;
        if (must_wait)
            memcpy(work->fresh + first * size, combined + done * size,
                   barge_min(block->width - done, BARGE_GAUSS_SEIDEL_SLOTS) * size);
        else
            update_gauss_seidel_block(work, first, work->values, combined + done * size);
    }
}

/* The second half of a red-black sweep. */
static void update_odd_gauss_seidel_blocks(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const size_t count = barge_divide_up(sweeper->graph->slots, BARGE_GAUSS_SEIDEL_SLOTS);
    if (count < 2) return;
    const int team = barge_team(sweeper->graph->context, sweeper->cpu.work);
    const affinity pairs = affinity_start(sweeper->ranges, team, count / 2);
#pragma omp parallel for schedule(dynamic) num_threads(team)
    for (size_t turn = 0; turn < count / 2; turn++) {
        const uint32_t first = (uint32_t)(2 * affinity_take(pairs) + 1) * BARGE_GAUSS_SEIDEL_SLOTS;
        update_gauss_seidel_block(work, first, work->fresh, work->fresh + first * sweeper->combiner.value_size);
    }
}

static void fold_totals(void *into, const void *from, size_t count, void *user BARGE_UNUSED) {
    barge_totals totals = *(barge_totals *)into;
    for (size_t i = 0; i < count; i++) barge_totals_fold(&totals, (const barge_totals *)from + i);
    *(barge_totals *)into = totals;
}

/* Each group's totals are gathered in those of its first span. */
static barge_totals total_of_spans(const barge_sweeper *sweeper) {
    barge_totals *totals = sweeper->span_totals;
    const size_t spans = span_count(sweeper->graph);
#pragma omp parallel for schedule(static) num_threads(barge_team(sweeper->graph->context, spans *BARGE_SUMS))
    for (size_t first = 0; first < spans; first += SPANS_IN_GROUP)
        fold_totals(&totals[first], &totals[first + 1], barge_min(spans - first, SPANS_IN_GROUP) - 1, NULL);
    barge_totals all = barge_no_totals();
    for (size_t first = 0; first < spans; first += SPANS_IN_GROUP) barge_totals_fold(&all, &totals[first]);
    return all;
}

/* This reduction also spreads any failure. */
static barge_status reduce_totals(barge_sweeper *sweeper, const char *call, barge_totals *totals) {
    barge_context *context = sweeper->graph->context;
    barge_totals all = barge_failed(context) ? barge_no_totals() : total_of_spans(sweeper);
    const barge_status status = barge_reduce_as(context, call, &all, sizeof all, fold_totals);
    if (status == BARGE_OK) sweeper->latest_agreement = barge_agreements_entered(context);
    sweeper->recent[sweeper->passes++ % BARGE_RECENT_PASSES] = all;
    if (totals) *totals = all;
    return status;
}

/* On one rank a block can be updated as soon as it is gathered, while it is in cache. */
static void sweep_blocks_at_once(const pass *work, barge_range range) {
    const barge_sweeper *sweeper = work->sweeper;
    const graph_tiles *tiles = sweeper->cpu.tiles;
    const size_t block_bytes = sweeper->cpu.widest_block * sweeper->combiner.value_size;
    const int team = barge_team(sweeper->graph->context, sweeper->cpu.work);
    /* Without locality, a block's data is everywhere, and the hubs' blocks must start first, in order of slot. */
    const affinity blocks =
        affinity_start(sweeper->ranges, sweeper->graph->has_locality ? team : 1, range.end - range.first);
#pragma omp parallel for schedule(dynamic) num_threads(team)
    for (size_t turn = 0; turn < range.end - range.first; turn++) {
        const size_t i = range.first + affinity_take(blocks);
        char *combined = sweeper->cpu.combined + (size_t)omp_get_thread_num() * block_bytes;
        gather_into(work, tiles->own.blocks[i], combined);
        update_block(work, &tiles->own.blocks[i], combined);
    }
}

static void use_fresh_values(const pass *work, barge_range range) {
    const barge_sweeper *sweeper = work->sweeper;
    const size_t size = sweeper->combiner.value_size;
#pragma omp parallel for schedule(static) num_threads(barge_team(sweeper->graph->context, sweeper->cpu.work))
    for (size_t i = range.first; i < range.end; i++) {
        const barge_block *block = &sweeper->cpu.tiles->own.blocks[i];
        memcpy(work->changing_values + block->first_slot * size, work->fresh + block->first_slot * size,
               block->width * size);
    }
}

static void sweep_at_once(const pass *work) {
    const barge_graph *graph = work->sweeper->graph;
    const graph_tiles *tiles = work->sweeper->cpu.tiles;
    const size_t sections = work->changing_values ? section_count(graph) : 1;
    barge_range range = {0};
    for (size_t next = 1; next < sections; next++) {
        while (tiles->own.blocks[range.end].first_slot < section_start(graph, next)) range.end++;
        sweep_blocks_at_once(work, range);
        use_fresh_values(work, range);
        range.first = range.end;
    }
    sweep_blocks_at_once(work, (barge_range){.first = range.first, .end = tiles->slot_blocks});
}

static char *combined_at(const barge_sweeper *sweeper, uint32_t target) {
    return sweeper->cpu.combined + target * sweeper->combiner.value_size;
}

static void gather_block(const pass *work, const barge_block *block) {
    gather_into(work, *block, combined_at(work->sweeper, block->first_slot));
}

static uint64_t first_arrival_from(const uint32_t *slots, uint64_t low, uint64_t high, uint32_t slot) {
    uint64_t first;
    BARGE_BISECT(first, low, high, slots[first] < slot);
    return first;
}

static void merge_arrivals(const barge_sweeper *sweeper, barge_halo_lists arrivals, const char *values,
                           const barge_block *block) {
    for (size_t list = 0; list < arrivals.count; list++) {
        const uint64_t last = arrivals.starts[list + 1];
        const uint64_t first = first_arrival_from(arrivals.slots, arrivals.starts[list], last, block->first_slot);
        const uint64_t end = first_arrival_from(arrivals.slots, first, last, block->first_slot + block->width);
        if (first < end)
            sweeper->combiner.merge(arrivals.slots + first, values + first * sweeper->combiner.value_size, end - first,
                                    sweeper->cpu.combined);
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
    const graph_mirrors *mirrors = &sweeper->cpu.tiles->mirrors;
    const size_t size = sweeper->combiner.value_size;
    const size_t count = barge_halo_outgoing(mirrors->sources)[barge_ranks(context)];
    barge_pick(context, work->values, size, mirrors->mirrored_slots, count, sweeper->cpu.mirrored);
    barge_halo_begin(mirrors->sources, sweeper->cpu.mirrored, sweeper->cpu.mirrors, size);
}

/* For every thread of the team. */
static void gather_from_mirrors(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const graph_mirrors *mirrors = &sweeper->cpu.tiles->mirrors;
#pragma omp master
    barge_halo_end(mirrors->sources);
#pragma omp barrier
#pragma omp for schedule(dynamic) nowait
    for (size_t i = 0; i < mirrors->received.block_count; i++) {
        barge_block block = mirrors->received.blocks[i];
        block.weights = sweeper->mirror_weights;
        sweeper->combiner.gather(&block, sweeper->cpu.mirrors,
                                 sweeper->cpu.from_mirrors + block.first_slot * sweeper->combiner.value_size,
                                 work->user);
        advance_halos(sweeper->cpu.tiles);
    }
}

static void send_ghosts(const barge_sweeper *sweeper) {
    barge_halo_begin_combining(sweeper->cpu.tiles->halo, combined_at(sweeper, sweeper->graph->first_ghost),
                               sweeper->cpu.arrived, sweeper->combiner.value_size, sweeper->combiner.merge);
}

/* The others do not know yet that this rank has failed, so it sends them what it did last time. */
static void repeat_exchanges(const barge_sweeper *sweeper) {
    const graph_tiles *tiles = sweeper->cpu.tiles;
    if (tiles->has_mirrors)
        barge_halo_begin(tiles->mirrors.sources, sweeper->cpu.mirrored, sweeper->cpu.mirrors,
                         sweeper->combiner.value_size);
    send_ghosts(sweeper);
    if (tiles->has_mirrors) barge_halo_end(tiles->mirrors.sources);
    barge_halo_end(tiles->halo);
}

/* Mirrors leave at once, and ghosts are gathered first, so that values travel while the rest is swept. A transport
 * error stays with the context, and the closing reduction returns it. */
static void sweep_with_halo(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const graph_tiles *tiles = sweeper->cpu.tiles;
    const barge_block *blocks = tiles->own.blocks;
    const barge_halo_lists arrivals = barge_halo_combined_lists(tiles->halo, sweeper->combiner.value_size);
    if (tiles->has_mirrors) send_mirrors(work);
#pragma omp parallel num_threads(barge_team(sweeper->graph->context, sweeper->cpu.work))
    {
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < tiles->ghost_blocks; i++) {
            gather_block(work, &blocks[tiles->slot_blocks + i]);
            advance_halos(tiles);
        }
#pragma omp master
        send_ghosts(sweeper);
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
            merge_arrivals(sweeper, arrivals, sweeper->cpu.arrived, &blocks[i]);
            if (tiles->has_mirrors)
                merge_arrivals(sweeper, barge_halo_incoming_lists(tiles->mirrors.delegated), sweeper->cpu.from_mirrors,
                               &blocks[i]);
            update_block(work, &blocks[i], combined_at(sweeper, blocks[i].first_slot));
        }
    }
}

/* The reduction that closed this sweeper's last pass can open its next, if the ranks have done nothing else since. */
static bool follows_own_pass(const pass *work) {
    const barge_sweeper *sweeper = work->sweeper;
    const barge_graph *graph = sweeper->graph;
    if (barge_ranks(graph->context) == 1 || !sweeper->cpu.has_swept) return false;
    if (work->gauss_seidel && sweeper->cpu.tiles != &graph->tiles) return false;
    return sweeper->latest_agreement == barge_agreements_entered(graph->context);
}

static barge_status sweep(const pass *work, barge_totals *totals) {
    barge_sweeper *sweeper = work->sweeper;
    if (!sweeper) return BARGE_ERROR_ARGUMENT;
    barge_context *context = sweeper->graph->context;
    const char *mistake = NULL;
    if ((!work->function && !work->gauss_seidel) || (!work->values && sweeper->graph->slots > 0))
        mistake = "barge_sweep: the values or the update are null";
    else if (sweeper->gpu)
        mistake = "barge_sweep: a sweeper on a GPU needs barge_sweep_with";
    else if (work->gauss_seidel && !sweeper->graph->summary.has_locality)
        mistake = "barge_sweep_patches: the graph has no locality";
    if (mistake) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s", mistake);
    if (follows_own_pass(work)) {
        BARGE_TRY(barge_skip_agreement(context, sweeper->call));
        if (mistake || barge_failed(context)) {
            repeat_exchanges(sweeper);
            return reduce_totals(sweeper, sweeper->closing_call, totals);
        }
    } else {
        BARGE_TRY(barge_agree(context, sweeper->call));
        if (mistake) return BARGE_ERROR_ARGUMENT;
    }
    if (work->gauss_seidel) BARGE_TRY(barge_sweeper_use_usual_tiles(sweeper));
    if (barge_ranks(context) == 1)
        sweep_at_once(work);
    else
        sweep_with_halo(work);
    if (work->gauss_seidel && work->fresh) update_odd_gauss_seidel_blocks(work);
    sweeper->cpu.has_swept = true;
    return reduce_totals(sweeper, sweeper->closing_call, totals);
}

barge_status barge_sweep(barge_sweeper *sweeper, const void *values, barge_span_fn *update, void *user,
                         barge_totals *totals) {
    return sweep(&(pass){.sweeper = sweeper, .values = values, .function = update, .user = user}, totals);
}

barge_status barge_sweep_patches(barge_sweeper *sweeper, const void *values, barge_patch_fn *update, void *user,
                                 barge_totals *totals) {
    return sweep(&(pass){.sweeper = sweeper, .values = values, .gauss_seidel = update, .user = user}, totals);
}

barge_status barge_sweep_red_black(barge_sweeper *sweeper, const void *values, void *fresh, barge_patch_fn *update,
                                   void *user, barge_totals *totals) {
    const pass work = {.sweeper = sweeper, .values = values, .gauss_seidel = update, .fresh = fresh, .user = user};
    return sweep(&work, totals);
}

barge_status barge_sweep_in_sections(barge_sweeper *sweeper, void *values, void *fresh, barge_span_fn *update,
                                     void *user, barge_totals *totals) {
    const pass work = {.sweeper = sweeper,
                       .values = values,
                       .function = update,
                       .user = user,
                       .fresh = fresh,
                       .changing_values = values};
    return sweep(&work, totals);
}

barge_status barge_visit(barge_sweeper *sweeper, barge_span_fn *visit, void *user, barge_totals *totals) {
    if (!sweeper) return BARGE_ERROR_ARGUMENT;
    const barge_graph *graph = sweeper->graph;
    const pass work = {.sweeper = sweeper, .function = visit, .user = user};
    if (visit) {
        const int team = barge_team(graph->context, graph->slots);
        const size_t turns = barge_divide_up(span_count(graph), SPANS_AT_ONCE);
        const affinity chunks = affinity_start(sweeper->ranges, team, turns);
#pragma omp parallel for schedule(dynamic) num_threads(team)
        for (size_t turn = 0; turn < turns; turn++) {
            const size_t first = affinity_take(chunks) * SPANS_AT_ONCE;
            for (size_t span = first; span < barge_min(first + SPANS_AT_ONCE, span_count(graph)); span++)
                update_span(&work, (uint32_t)span * BARGE_SPAN_SLOTS, NULL);
        }
    } else {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: the function is null", __func__);
    }
    return reduce_totals(sweeper, __func__, totals);
}
