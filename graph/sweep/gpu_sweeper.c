/* Launches the kernels of a sweep, and of the passes that follow it; <barge/detail/gpu_bins.h> tells the method. */
#include "gpu_sweeper.h"

#include "comm/comm.h"
#include "layout/layout.h"
#include "totals_kernels.h"

#include <barge/detail/launch.h>
#include <barge/detail/numbers.h>
#include <barge/gpu_exchange.h>

/* Enough to fill a GPU. It fixes the order of sums, so it does not depend on the model. */
enum { MOST_PASS_BLOCKS = 1024 };

struct gpu_sweeper {
    const barge_graph *graph;
    const gpu_layout *layout;
    barge_combiner combiner;
    barge_sweep_job job;
    double *own_weights;
    barge_gpu_plan *halo, *totals_plan; /* null on one rank */
    char *arrived;
    barge_totals *block_totals, *own_totals, *rank_totals, *recent; /* in one array */
    uint64_t passes;
};

static barge_status plan_exchanges(gpu_sweeper *sweeper) {
    barge_context *context = sweeper->graph->context;
    const size_t ranks = (size_t)barge_ranks(context);
    const size_t size = sweeper->combiner.value_size;
    const barge_halo *halo = sweeper->graph->out.halo;
    sweeper->arrived = barge_gpu_allocate(context, barge_halo_incoming(halo).starts[ranks], size);
    /* Each rank gets one set of totals. */
    BARGE_SCOPED uint64_t *starts = barge_allocate(context, ranks + 1, sizeof *starts);
    if (starts)
        for (size_t rank = 0; rank <= ranks; rank++) starts[rank] = rank;
    BARGE_TRY(barge_gpu_plan_create(context, starts, sizeof(barge_totals), &sweeper->totals_plan));
    return barge_gpu_plan_create(context, barge_halo_outgoing(halo), size, &sweeper->halo);
}

barge_status barge_gpu_sweeper_create(barge_graph *graph, const barge_combiner *combiner, gpu_sweeper **created) {
    barge_context *context = graph->context;
    const size_t ranks = (size_t)barge_ranks(context);
    const size_t size = combiner->value_size;
    gpu_sweeper *sweeper = barge_allocate(context, 1, sizeof *sweeper);
    *created = sweeper;
    if (sweeper) *sweeper = (gpu_sweeper){.graph = graph, .combiner = *combiner};
    const gpu_layout *layout = NULL;
    BARGE_TRY(barge_gpu_layout(graph, size, &layout));
    if (!sweeper) return BARGE_ERROR_MEMORY;
    sweeper->layout = layout;
    sweeper->job = (barge_sweep_job){.edges = layout->edges,
                                     .combined = barge_gpu_allocate(context, target_count(graph), size),
                                     .leftovers = barge_gpu_allocate(context, layout->chunks, size)};
    sweeper->recent =
        barge_gpu_allocate(context, BARGE_RECENT_PASSES + MOST_PASS_BLOCKS + 2 * ranks, sizeof(barge_totals));
    if (sweeper->recent) {
        barge_totals none[BARGE_RECENT_PASSES];
        for (size_t i = 0; i < BARGE_RECENT_PASSES; i++) none[i] = barge_no_totals();
        barge_gpu_upload(context, sweeper->recent, none, sizeof none);
        sweeper->block_totals = sweeper->recent + BARGE_RECENT_PASSES;
        sweeper->own_totals = sweeper->block_totals + MOST_PASS_BLOCKS;
        sweeper->rank_totals = sweeper->own_totals + ranks;
    }
    return ranks > 1 ? plan_exchanges(sweeper) : barge_agree(context, __func__);
}

void barge_gpu_sweeper_destroy(gpu_sweeper *sweeper) {
    if (!sweeper) return;
    barge_gpu_plan_destroy(sweeper->halo);
    barge_gpu_plan_destroy(sweeper->totals_plan);
    barge_context *context = sweeper->graph->context;
    barge_gpu_free(context, sweeper->job.combined);
    barge_gpu_free(context, sweeper->job.leftovers);
    barge_gpu_free(context, sweeper->own_weights);
    barge_gpu_free(context, sweeper->arrived);
    barge_gpu_free(context, sweeper->recent);
    barge_free(sweeper);
}

void barge_gpu_sweeper_set_weights(gpu_sweeper *sweeper, const double *weights) {
    const barge_graph *graph = sweeper->graph;
    barge_gpu_free(graph->context, sweeper->own_weights);
    sweeper->own_weights =
        weights && weights != graph->out.weights ? barge_gpu_layout_weights(graph, sweeper->layout, weights) : NULL;
    sweeper->job.edges.weights = sweeper->own_weights ? sweeper->own_weights : sweeper->layout->edges.weights;
}

typedef struct gathering {
    gpu_sweeper *sweeper;
    const void *user;
    size_t user_size;
} gathering;

static void launch(gathering work, barge_kernel_fn *kernel, uint64_t blocks, size_t shared_values) {
    const gpu_sweeper *sweeper = work.sweeper;
    barge_gpu_launch(sweeper->graph->context, kernel, blocks,
                     &(barge_launch){.job = &sweeper->job,
                                     .user = work.user,
                                     .job_bytes = sizeof sweeper->job,
                                     .user_bytes = work.user_size,
                                     .shared_bytes = shared_values * sweeper->combiner.value_size});
}

static void collect(gathering work, uint32_t first_chunk, uint32_t end_chunk) {
    const barge_sweep_kernels *kernels = work.sweeper->combiner.kernels;
    barge_sweep_job *job = &work.sweeper->job;
    job->first_chunk = first_chunk;
    job->end_chunk = end_chunk;
    const uint32_t block_lanes = job->edges.bins ? BARGE_BIN_THREADS : BARGE_PASS_THREADS / kernels->parts;
    const size_t held_items = job->edges.bins ? job->edges.lane_items : 0;
    launch(work, kernels->collect[job->edges.weights != NULL],
           barge_divide_up((uint64_t)(end_chunk - first_chunk) * job->edges.chunk_lanes, block_lanes),
           block_lanes * (held_items + 1)); /* each lane also has a rest */
}

/* Completes the first target of each of these chunks, once they and all that hold its items have been collected. */
static void join_chunks(gathering work, uint32_t first_chunk, uint32_t end_chunk) {
    const barge_sweep_kernels *kernels = work.sweeper->combiner.kernels;
    work.sweeper->job.first_chunk = first_chunk;
    work.sweeper->job.end_chunk = end_chunk;
    launch(work, kernels->join_chunks, barge_divide_up(end_chunk - first_chunk, BARGE_PASS_THREADS / kernels->parts),
           0);
}

static void merge_arrivals(const gpu_sweeper *sweeper) {
    barge_context *context = sweeper->graph->context;
    const barge_sweep_kernels *kernels = sweeper->combiner.kernels;
    const uint64_t *starts = barge_gpu_plan_incoming(sweeper->halo);
    for (int rank = 0; rank < barge_ranks(context); rank++) {
        const barge_merge_job job = {.slots = sweeper->graph->gpu.arrival_slots + starts[rank],
                                     .arrived = sweeper->arrived + starts[rank] * sweeper->combiner.value_size,
                                     .count = starts[rank + 1] - starts[rank],
                                     .combined = sweeper->job.combined};
        barge_gpu_launch(context, kernels->merge, barge_divide_up(job.count, BARGE_PASS_THREADS / kernels->parts),
                         &(barge_launch){.job = &job, .job_bytes = sizeof job});
    }
}

/* Ghosts go first, so that their values travel while the rest are collected. */
const void *barge_gpu_gather(gpu_sweeper *sweeper, const void *values, const void *user, size_t user_size) {
    const barge_graph *graph = sweeper->graph;
    const gpu_layout *layout = sweeper->layout;
    const size_t size = sweeper->combiner.value_size;
    void *stream = barge_gpu_stream(graph->context);
    sweeper->job.values = values;
    const gathering work = {.sweeper = sweeper, .user = user, .user_size = user_size};
    launch(work, sweeper->combiner.kernels->spread[sweeper->job.edges.weights != NULL], layout->piece_count,
           layout->strip_sources);
    /* The chunk in which the ghosts start may open with one of the rank's own vertices. */
    const uint32_t end_of_own = (uint32_t)barge_min(layout->first_ghost_chunk + 1, layout->chunks);
    collect(work, layout->first_ghost_chunk, layout->chunks);
    join_chunks(work, end_of_own, layout->chunks);
    if (sweeper->halo)
        barge_gpu_plan_begin(sweeper->halo, (char *)sweeper->job.combined + graph->first_ghost * size, sweeper->arrived,
                             stream);
    collect(work, 0, layout->first_ghost_chunk);
    join_chunks(work, 0, end_of_own);
    if (sweeper->halo && barge_gpu_plan_end(sweeper->halo, stream) == BARGE_OK) merge_arrivals(sweeper);
    return sweeper->job.combined;
}

static const size_t totals_bytes = BARGE_PASS_THREADS * sizeof(barge_totals);

static void fold(barge_context *context, fold_job job) {
    barge_gpu_launch(context, barge_totals_kernels.fold_totals, 1,
                     &(barge_launch){.job = &job, .job_bytes = sizeof job, .shared_bytes = totals_bytes});
}

void barge_gpu_pass(gpu_sweeper *sweeper, const barge_pass *pass, const void *user) {
    barge_context *context = sweeper->graph->context;
    const uint32_t slots = sweeper->graph->slots;
    const uint32_t ranks = (uint32_t)barge_ranks(context);
    const uint32_t blocks = (uint32_t)barge_min(barge_divide_up(slots, BARGE_PASS_THREADS), MOST_PASS_BLOCKS);
    const barge_pass_job job = {.combined = sweeper->job.combined,
                                .value_size = sweeper->combiner.value_size,
                                .slots = slots,
                                .before = &sweeper->recent[(sweeper->passes - 1) % BARGE_RECENT_PASSES],
                                .totals = sweeper->block_totals};
    barge_totals *result = &sweeper->recent[sweeper->passes++ % BARGE_RECENT_PASSES];
    barge_gpu_launch(context, pass->on_gpu, blocks,
                     &(barge_launch){.job = &job,
                                     .user = user,
                                     .job_bytes = sizeof job,
                                     .user_bytes = pass->user_size,
                                     .shared_bytes = totals_bytes});
    barge_totals *of_rank = ranks > 1 ? sweeper->own_totals : result;
    fold(context, (fold_job){.from = sweeper->block_totals, .to = of_rank, .count = blocks, .copies = ranks});
    if (ranks == 1) return;
    void *stream = barge_gpu_stream(context);
    barge_gpu_plan_begin(sweeper->totals_plan, sweeper->own_totals, sweeper->rank_totals, stream);
    barge_gpu_plan_end(sweeper->totals_plan, stream);
    fold(context, (fold_job){.from = sweeper->rank_totals, .to = result, .count = ranks, .copies = 1});
}

uint64_t barge_gpu_recall(const gpu_sweeper *sweeper, barge_totals *recent) {
    barge_gpu_download(sweeper->graph->context, recent, sweeper->recent, BARGE_RECENT_PASSES * sizeof *recent);
    return sweeper->passes;
}
