/* Makes a sweeper for either processor, and hands its passes to that one. */
#include "sweeper.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdio.h>

static void allocate_buffers(barge_sweeper *sweeper) {
    const barge_graph *graph = sweeper->graph;
    barge_context *context = graph->context;
    const graph_tiles *tiles = sweeper->tiles = &graph->tiles;
    sweeper->weights = tiles->own.weights;
    sweeper->mirror_weights = tiles->mirrors.received.weights;
    sweeper->work = tiles->swept_arcs + graph->slots;
    for (size_t i = 0; i < graph->tiles.slot_blocks; i++)
        sweeper->widest_block = barge_max(sweeper->widest_block, graph->tiles.own.blocks[i].width);
    const int ranks = barge_ranks(context);
    const size_t combined = ranks == 1 ? (size_t)barge_workers(context, sweeper->work) * sweeper->widest_block
                                       : graph->first_ghost + barge_halo_outgoing(tiles->halo)[ranks];
    const size_t size = sweeper->combiner.value_size;
    sweeper->combined = barge_allocate(context, combined, size);
    sweeper->arrived = barge_allocate(context, barge_halo_incoming(tiles->halo).starts[ranks], size);
    if (tiles->has_mirrors) {
        sweeper->mirrored = barge_allocate(context, barge_halo_outgoing(tiles->mirrors.sources)[ranks], size);
        sweeper->mirrors = barge_allocate(context, barge_halo_incoming(tiles->mirrors.sources).starts[ranks], size);
        sweeper->from_mirrors =
            barge_allocate(context, barge_halo_incoming(tiles->mirrors.delegated).starts[ranks], size);
    }
}

static barge_sweeper *allocate_sweeper(const barge_graph *graph, const barge_combiner *combiner, bool on_gpu) {
    barge_sweeper *sweeper = barge_allocate_zeroed(graph->context, 1, sizeof *sweeper);
    if (!sweeper) return NULL;
    sweeper->graph = graph;
    sweeper->combiner = *combiner;
    sweeper->span_totals = barge_allocate(graph->context, span_count(graph), sizeof(barge_totals));
    for (size_t i = 0; i < BARGE_RECENT_PASSES; i++) sweeper->recent[i] = barge_no_totals();
    snprintf(sweeper->call, sizeof sweeper->call, "barge_sweep of %zu-byte values", combiner->value_size);
    if (!on_gpu) allocate_buffers(sweeper);
    return sweeper;
}

static barge_status create(barge_graph *graph, const barge_combiner *combiner, bool on_gpu, barge_sweeper **created) {
    const char *call = on_gpu ? "barge_sweeper_create_on_gpu" : "barge_sweeper_create";
    if (created) *created = NULL;
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_status status = on_gpu ? BARGE_OK : barge_graph_prepare(graph, BARGE_TILES);
    if (status != BARGE_OK) return status;
    barge_sweeper *sweeper = NULL;
    if (created && combiner && combiner->value_size > 0 &&
        (on_gpu ? combiner->kernels != NULL : combiner->gather && combiner->merge))
        sweeper = allocate_sweeper(graph, combiner, on_gpu);
    else
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: an argument is null or incomplete", call);
    status = barge_agree(graph->context, call);
    if (status == BARGE_OK && on_gpu && sweeper) status = barge_gpu_sweeper_create(graph, combiner, &sweeper->gpu);
    if (status == BARGE_OK && created)
        *created = sweeper;
    else
        barge_sweeper_destroy(sweeper);
    return status;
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
    void *arrays[] = {sweeper->combined,     sweeper->arrived,     sweeper->mirrored,        sweeper->mirrors,
                      sweeper->from_mirrors, sweeper->span_totals, sweeper->shipped_weights, sweeper};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
}

barge_status barge_sweeper_set_weights(barge_sweeper *sweeper, const double *weights) {
    if (!sweeper) return BARGE_ERROR_ARGUMENT;
    const graph_tiles *tiles = sweeper->tiles;
    barge_context *context = sweeper->graph->context;
    if (!weights != !barge_graph_weights(sweeper->graph, sweeper->gpu ? BARGE_GPU_BINS : BARGE_TILES))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: give weights if, and only if, the graph has them", __func__);
    if (sweeper->gpu) {
        barge_gpu_sweeper_set_weights(sweeper->gpu, weights);
        return barge_agree(context, __func__);
    }
    uint64_t changes = weights != sweeper->weights;
    barge_status status = barge_reduce(context, &changes, 1, BARGE_UINT64, BARGE_MAX);
    double *shipped = NULL;
    if (status == BARGE_OK && changes && tiles->has_mirrors)
        status = barge_mirrors_send_weights(sweeper->graph, tiles, weights, &shipped);
    if (status != BARGE_OK || !changes) return status;
    barge_free(sweeper->shipped_weights);
    sweeper->weights = weights;
    sweeper->mirror_weights = sweeper->shipped_weights = shipped;
    return BARGE_OK;
}

barge_status barge_sweeper_recall(barge_sweeper *sweeper, size_t count, barge_totals *totals) {
    if (!sweeper) return BARGE_ERROR_ARGUMENT;
    barge_context *context = sweeper->graph->context;
    barge_totals on_gpu[BARGE_RECENT_PASSES];
    const uint64_t passes = sweeper->gpu ? barge_gpu_recall(sweeper->gpu, on_gpu) : sweeper->passes;
    if (!totals || count > barge_min(passes, BARGE_RECENT_PASSES))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `totals` is null, or the count is too large", __func__);
    const barge_status status = barge_agree(context, __func__);
    for (size_t i = 0; status == BARGE_OK && totals && i < count; i++)
        totals[i] = (sweeper->gpu ? on_gpu : sweeper->recent)[(passes - count + i) % BARGE_RECENT_PASSES];
    return status;
}

static barge_status pass_on_gpu(barge_sweeper *sweeper, bool sweeps, const void *values, const barge_pass *function,
                                void *user, barge_totals *totals) {
    barge_context *context = sweeper->graph->context;
    if (!function || !function->on_gpu || (sweeps && !values && sweeper->graph->slots > 0))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the values or the kernel of a pass on a GPU are null");
    const barge_status status = barge_agree(context, sweeps ? sweeper->call : "barge_visit_with");
    if (status != BARGE_OK || !function) return status;
    if (sweeps) barge_gpu_gather(sweeper->gpu, values, user, function->user_size);
    barge_gpu_pass(sweeper->gpu, function, user);
    return totals ? barge_sweeper_recall(sweeper, 1, totals) : BARGE_OK;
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
