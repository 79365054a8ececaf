/* Makes a sweeper for either processor, and hands its passes to that one. */
#include "sweeper.h"
#include "comm/comm.h"
#include "runtime/runtime.h"
#include "sweep.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdio.h>

static void release_buffers(sweep_buffers *buffers) {
    barge_free(buffers->combined);
    barge_free(buffers->arrived);
    barge_free(buffers->mirrored);
    barge_free(buffers->mirrors);
    barge_free(buffers->from_mirrors);
}

static sweep_buffers allocate_buffers(const barge_graph *graph, const graph_tiles *tiles, size_t size) {
    barge_context *context = graph->context;
    const int ranks = barge_ranks(context);
    sweep_buffers made = {.tiles = tiles, .work = tiles->swept_arcs + graph->slots};
    for (size_t i = 0; i < tiles->slot_blocks; i++)
        made.widest_block = barge_max(made.widest_block, tiles->own.blocks[i].width);
    const size_t combined = ranks == 1 ? (size_t)barge_workers(context, made.work) * made.widest_block
                                       : graph->first_ghost + barge_halo_outgoing(tiles->halo)[ranks];
    made.combined = barge_allocate(context, combined, size);
    made.arrived = barge_allocate(context, barge_halo_incoming(tiles->halo).starts[ranks], size);
    if (!tiles->has_mirrors) return made;
    made.mirrored = barge_allocate(context, barge_halo_outgoing(tiles->mirrors.sources)[ranks], size);
    made.mirrors = barge_allocate(context, barge_halo_incoming(tiles->mirrors.sources).starts[ranks], size);
    made.from_mirrors = barge_allocate(context, barge_halo_incoming(tiles->mirrors.delegated).starts[ranks], size);
    return made;
}

/* After a failure the sweeper is as it was. */
static barge_status use_tiles(barge_sweeper *sweeper, const graph_tiles *tiles) {
    sweep_buffers made = allocate_buffers(sweeper->graph, tiles, sweeper->combiner.value_size);
    const barge_status status = barge_agree(sweeper->graph->context, sweeper->call);
    if (status != BARGE_OK) {
        release_buffers(&made);
        return status;
    }
    release_buffers(&sweeper->cpu);
    sweeper->cpu = made;
    sweeper->weights = tiles->own.weights;
    sweeper->mirror_weights = tiles->mirrors.received.weights;
    return BARGE_OK;
}

barge_status barge_sweeper_use_usual_tiles(barge_sweeper *sweeper) {
    if (sweeper->cpu.tiles == &sweeper->graph->tiles) return BARGE_OK;
    BARGE_TRY(barge_graph_prepare(sweeper->graph, BARGE_TILES));
    return use_tiles(sweeper, &sweeper->graph->tiles);
}

static bool is_complete(const barge_combiner *combiner, bool on_gpu) {
    if (!combiner || combiner->value_size == 0) return false;
    return on_gpu ? combiner->kernels != NULL : combiner->gather && combiner->merge;
}

static barge_sweeper *allocate_sweeper(barge_graph *graph, const barge_combiner *combiner) {
    barge_sweeper *sweeper = barge_allocate_zeroed(graph->context, 1, sizeof *sweeper);
    if (!sweeper) return NULL;
    sweeper->graph = graph;
    sweeper->combiner = *combiner;
    sweeper->span_totals = barge_allocate(graph->context, span_count(graph), sizeof(barge_totals));
    sweeper->ranges = barge_allocate(graph->context, (size_t)barge_threads(graph->context), sizeof(affinity_range));
    for (size_t i = 0; i < BARGE_RECENT_PASSES; i++) sweeper->recent[i] = barge_no_totals();
    snprintf(sweeper->call, sizeof sweeper->call, "barge_sweep of %zu-byte values", combiner->value_size);
    snprintf(sweeper->closing_call, sizeof sweeper->closing_call, "barge_sweep of %zu-byte values, at its end",
             combiner->value_size);
    return sweeper;
}

static void destroy_variable(barge_sweeper **sweeper) { barge_sweeper_destroy(*sweeper); }

static barge_status create(barge_graph *graph, const barge_combiner *combiner, bool on_gpu, barge_sweeper **created) {
    const char *call = on_gpu ? "barge_sweeper_create_on_gpu" : "barge_sweeper_create";
    if (created) *created = NULL;
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!created || !is_complete(combiner, on_gpu)) {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: an argument is null or incomplete", call);
        return barge_agree(graph->context, call);
    }
    __attribute__((cleanup(destroy_variable))) barge_sweeper *sweeper = allocate_sweeper(graph, combiner);
    if (!sweeper) return barge_agree(graph->context, call);
    BARGE_TRY(barge_agree(graph->context, call));
    if (on_gpu) {
        BARGE_TRY(barge_gpu_sweeper_create(graph, combiner, &sweeper->gpu));
    } else {
        const graph_tiles *tiles = NULL;
        BARGE_TRY(barge_graph_tiles_for(graph, combiner->value_size, &tiles));
        BARGE_TRY(use_tiles(sweeper, tiles));
    }
    *created = sweeper;
    sweeper = NULL;
    return BARGE_OK;
}

barge_status barge_sweeper_create(barge_graph *graph, const barge_combiner *combiner, barge_sweeper **created) {
    return create(graph, combiner, false, created);
}

barge_status barge_sweeper_create_on_gpu(barge_graph *graph, const barge_combiner *combiner, barge_sweeper **created) {
    return create(graph, combiner, true, created);
}

void barge_sweeper_destroy(barge_sweeper *sweeper) {
    if (!sweeper) return;
    barge_gpu_sweeper_destroy(sweeper->gpu);
    release_buffers(&sweeper->cpu);
    barge_free(sweeper->span_totals);
    barge_free(sweeper->ranges);
    barge_free(sweeper->own_mirror_weights);
    barge_free(sweeper);
}

barge_status barge_sweeper_set_weights(barge_sweeper *sweeper, const double *weights) {
    if (!sweeper) return BARGE_ERROR_ARGUMENT;
    const barge_graph *graph = sweeper->graph;
    barge_context *context = graph->context;
    if ((weights != NULL) != graph->summary.weighted)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: give weights if, and only if, the graph has them", __func__);
    if (sweeper->gpu) {
        barge_gpu_sweeper_set_weights(sweeper->gpu, weights);
        return barge_agree(context, __func__);
    }
    uint64_t changes = weights != sweeper->weights;
    BARGE_TRY(barge_reduce(context, &changes, 1, BARGE_UINT64, BARGE_MAX));
    if (!changes) return BARGE_OK;
    BARGE_TRY(barge_sweeper_use_usual_tiles(sweeper));
    double *received = NULL;
    if (graph->tiles.has_mirrors) BARGE_TRY(barge_mirrors_send_weights(graph, &graph->tiles, weights, &received));
    barge_free(sweeper->own_mirror_weights);
    sweeper->own_mirror_weights = received;
    sweeper->mirror_weights = received;
    sweeper->weights = weights;
    return BARGE_OK;
}

barge_status barge_sweeper_recall(barge_sweeper *sweeper, size_t count, barge_totals *totals) {
    if (!sweeper) return BARGE_ERROR_ARGUMENT;
    barge_context *context = sweeper->graph->context;
    barge_totals on_gpu[BARGE_RECENT_PASSES];
    const uint64_t passes = sweeper->gpu ? barge_gpu_recall(sweeper->gpu, on_gpu) : sweeper->passes;
    if (!totals || count > barge_min(passes, BARGE_RECENT_PASSES)) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `totals` is null, or the count is too large", __func__);
        return barge_agree(context, __func__);
    }
    BARGE_TRY(barge_agree(context, __func__));
    const barge_totals *recent = sweeper->gpu ? on_gpu : sweeper->recent;
    for (size_t i = 0; i < count; i++) totals[i] = recent[(passes - count + i) % BARGE_RECENT_PASSES];
    return BARGE_OK;
}

static barge_status pass_on_gpu(barge_sweeper *sweeper, bool sweeps, const void *values, const barge_pass *function,
                                void *user, barge_totals *totals) {
    barge_context *context = sweeper->graph->context;
    const char *call = sweeps ? sweeper->call : "barge_visit_with";
    if (!function || !function->on_gpu || (sweeps && !values && sweeper->graph->slots > 0)) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the values or the kernel of a pass on a GPU are null");
        return barge_agree(context, call);
    }
    BARGE_TRY(barge_agree(context, call));
    if (sweeps) barge_gpu_gather(sweeper->gpu, values, user, function->user_size);
    barge_gpu_pass(sweeper->gpu, function, user);
    return totals ? barge_sweeper_recall(sweeper, 1, totals) : BARGE_OK;
}

barge_status barge_gather_on_gpu(barge_sweeper *sweeper, const void *values, const void **combined) {
    BARGE_TRY(barge_agree(sweeper->graph->context, sweeper->call));
    *combined = barge_gpu_gather(sweeper->gpu, values, NULL, 0);
    return BARGE_OK;
}

barge_status barge_sweep_with(barge_sweeper *sweeper, const void *values, const barge_pass *update, void *user,
                              barge_totals *totals) {
    return sweeper && sweeper->gpu ? pass_on_gpu(sweeper, true, values, update, user, totals)
                                   : barge_sweep(sweeper, values, update ? update->on_cpu : NULL, user, totals);
}

barge_status barge_visit_with(barge_sweeper *sweeper, const barge_pass *visit, void *user, barge_totals *totals) {
    return sweeper && sweeper->gpu ? pass_on_gpu(sweeper, false, NULL, visit, user, totals)
                                   : barge_visit(sweeper, visit ? visit->on_cpu : NULL, user, totals);
}
