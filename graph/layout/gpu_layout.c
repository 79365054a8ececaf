/* Lays out a rank's edges on its GPU: sorts them by target there, and cuts the list of items into equal lanes, as in
 * Merrill and Garland, "Merge-based Parallel Sparse Matrix-Vector Multiplication", 2016. */
#include "conversions.h"
#include "gpu/gpu.h"
#include "gpu_building.h"

#include <barge/detail/launch.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    MOST_LANE_ITEMS = 64, /* a lane marks its items in one word */
    SORTING_BYTES = 16    /* for each edge: the least that laying them out needs */
};

/* Items are numbered in 32 bits, with room to spare for padding. */
static const uint64_t most_items = 4000000000;

static const graph_kernels *const kernels = &barge_graph_kernels;

/* The sort carries each edge's source along. With weights it carries the edge's number, which gives both. */
static void sort_by_target(gpu_building *work, bool is_weighted) {
    barge_context *context = work->context;
    layout_job *job = &work->job;
    job->starts = barge_gpu_allocate(context, (size_t)job->slots + 1, sizeof *job->starts);
    barge_gpu_for_each(work, kernels->copy_degrees, (uint64_t)job->slots + 1);
    barge_gpu_add_up(context, job->starts, (uint64_t)job->slots + 1);

    uint32_t **carried = is_weighted ? &job->order : &job->sources;
    *carried = barge_gpu_allocate(context, job->arcs, sizeof(uint32_t));
    barge_gpu_for_each(work, is_weighted ? kernels->count_up : kernels->find_sources, job->arcs);
    if (!job->targets)
        job->targets = barge_gpu_copy_of(context, work->graph->out.targets, job->arcs, sizeof *job->targets);
    barge_gpu_sort(context, &job->targets, carried, job->arcs, job->target_count);
    if (is_weighted) {
        job->sources = barge_gpu_allocate(context, job->arcs, sizeof *job->sources);
        barge_gpu_for_each(work, kernels->find_sources, job->arcs);
    }
    DISCARD(work, job->starts);
}

/* `arrivals` is the number of bins or edges. */
static void cut_lanes(gpu_building *work, uint32_t arrivals) {
    layout_job *job = &work->job;
    gpu_layout *layout = work->layout;
    const uint32_t chunk_items = job->edges.chunk_lanes * job->edges.lane_items;
    job->edges.items = arrivals + job->target_count;
    layout->chunks = (uint32_t)barge_divide_up(job->edges.items, chunk_items);
    const uint64_t lanes = (uint64_t)layout->chunks * job->edges.chunk_lanes + 1;
    job->first_items = barge_gpu_allocate(work->context, (size_t)job->target_count + 1, sizeof *job->first_items);
    job->edges.lanes = barge_gpu_allocate(work->context, lanes, sizeof *job->edges.lanes);
    barge_gpu_for_each(work, kernels->find_first_items, (uint64_t)job->target_count + 1);
    barge_gpu_for_each(work, kernels->cut_lanes, lanes);
    layout->first_ghost_chunk = layout->chunks;
    if (work->graph->out.ghosts > 0)
        layout->first_ghost_chunk =
            barge_gpu_fetch(work->context, job->first_items, work->graph->first_ghost) / chunk_items;
    DISCARD(work, job->first_items);
}

static void list_sources(gpu_building *work) {
    layout_job *job = &work->job;
    work->weight_count = (uint64_t)work->layout->chunks * job->edges.chunk_lanes * job->edges.lane_items;
    job->edges.item_sources = barge_gpu_zeros(work->context, work->weight_count, sizeof *job->edges.item_sources);
    if (job->order) job->origins = barge_gpu_zeros(work->context, work->weight_count, sizeof *job->origins);
    barge_gpu_for_each(work, kernels->place_sources, job->arcs);
    DISCARD(work, job->targets);
    DISCARD(work, job->sources);
    DISCARD(work, job->order);
}

static void pick_weights(gpu_building *work, const double *weights) {
    layout_job *job = &work->job;
    job->csr_weights = barge_gpu_copy_of(work->context, weights, job->arcs, sizeof *weights);
    job->edges.weights = barge_gpu_allocate(work->context, work->weight_count, sizeof *weights);
    barge_gpu_for_each(work, kernels->pick_weights, work->weight_count / BARGE_GROUP_BINS);
    DISCARD(work, job->csr_weights);
    DISCARD(work, job->origins);
}

/* As many as shared memory holds, beside each lane's rest. An odd number keeps the lanes in different banks of it. */
static uint32_t binned_lane_items(const barge_context *context) {
    const size_t fitting = barge_gpu_describe(context).shared_bytes / BARGE_MOST_BINNED_BYTES / BARGE_BIN_THREADS;
    return (uint32_t)(barge_min(fitting - 1, MOST_LANE_ITEMS) - 1) | 1;
}

/* All but the bins themselves. It takes over the CSR's `targets` in device memory, or uploads them if that is null. */
static gpu_layout lay_out(const barge_graph *graph, bool has_bins, uint32_t *targets, const double *weights) {
    const bool is_weighted = weights && graph->arcs > 0;
    const uint32_t lane_items = has_bins ? binned_lane_items(graph->context) : MOST_LANE_ITEMS;
    gpu_layout layout = {.strip_sources = has_bins ? (lane_items + 1) * BARGE_BIN_THREADS : 0};
    gpu_building work = {
        .graph = graph,
        .context = graph->context,
        .layout = &layout,
        .job = {.edges = {.lane_items = lane_items, .chunk_lanes = has_bins ? BARGE_BIN_THREADS : BARGE_WARP_THREADS},
                .slots = graph->slots,
                .arcs = (uint32_t)graph->arcs,
                .target_count = (uint32_t)target_count(graph),
                .strip_sources = layout.strip_sources,
                .targets = targets,
                .csr_degrees = graph->gpu.out_degrees}};
    sort_by_target(&work, is_weighted);
    if (has_bins) {
        const uint32_t bins = barge_gpu_bins_cut(&work);
        cut_lanes(&work, bins);
        barge_gpu_bins_arrange(&work, bins);
    } else {
        cut_lanes(&work, work.job.arcs);
        list_sources(&work);
    }
    if (is_weighted) pick_weights(&work, weights);
    layout.edges = work.job.edges;
    return layout;
}

static void free_edges(barge_context *context, const barge_gpu_edges *edges) {
    void *const arrays[] = {edges->lanes,   edges->weights, edges->item_sources, edges->pieces, edges->tasks,
                            edges->sources, edges->bins,    edges->chunk_starts, edges->groups, edges->places};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_gpu_free(context, arrays[i]);
}

double *barge_gpu_layout_weights(const barge_graph *graph, const gpu_layout *layout, const double *weights) {
    gpu_layout twin = lay_out(graph, layout->edges.bins != NULL, NULL, weights);
    double *placed = twin.edges.weights;
    twin.edges.weights = NULL;
    free_edges(graph->context, &twin.edges);
    return placed;
}

static void release(barge_context *context, gpu_layout *layout) {
    if (layout) free_edges(context, &layout->edges);
    barge_free(layout);
}

static bool has_too_many_items(const barge_graph *graph) { return graph->arcs + target_count(graph) > most_items; }

uint32_t *barge_gpu_allocate_targets(const barge_graph *graph) {
    if (has_too_many_items(graph) || barge_gpu_free_bytes(graph->context) < graph->arcs * SORTING_BYTES) return NULL;
    return barge_gpu_allocate(graph->context, graph->arcs, sizeof(uint32_t));
}

static gpu_layout *make_layout(barge_graph *graph, bool has_bins) {
    barge_context *context = graph->context;
    if (has_too_many_items(graph)) {
        barge_fail(context, BARGE_ERROR_LIMIT,
                   "a GPU takes at most 4 billion edges and vertices together; use more ranks, or run on the CPU");
        return NULL;
    }
    const uint64_t bytes_for_edge = SORTING_BYTES - (graph->gpu.targets ? sizeof *graph->gpu.targets : 0);
    if (!barge_graph_require_csr(graph) || !barge_gpu_has_room(context, graph->arcs * bytes_for_edge)) return NULL;
    const barge_halo_arrivals arrivals = barge_halo_incoming(graph->out.halo);
    if (!graph->gpu.out_degrees)
        graph->gpu.out_degrees = barge_gpu_copy_of(context, graph->out_degrees, graph->slots, sizeof(uint32_t));
    if (!graph->gpu.arrival_slots)
        graph->gpu.arrival_slots =
            barge_gpu_copy_of(context, arrivals.slots, arrivals.starts[barge_ranks(context)], sizeof(uint32_t));
    gpu_layout *layout = barge_allocate(context, 1, sizeof *layout);
    if (!layout) return NULL;
    *layout = lay_out(graph, has_bins, graph->gpu.targets, graph->out.weights);
    graph->gpu.targets = NULL;
    if (has_bins)
        layout->edges.bins = barge_gpu_allocate(context, layout->groups, BARGE_GROUP_BINS * BARGE_MOST_BINNED_BYTES);
    barge_gpu_wait(context);
    return layout;
}

barge_status barge_gpu_layout(barge_graph *graph, size_t value_size, const gpu_layout **layout) {
    barge_context *context = graph->context;
    const bool has_bins = value_size <= BARGE_MOST_BINNED_BYTES;
    gpu_layout *made = NULL;
    if (value_size > BARGE_MOST_GPU_BYTES)
        barge_fail(context, BARGE_ERROR_LIMIT, "messages of %zu bytes are too large for a GPU, which takes up to %d",
                   value_size, BARGE_MOST_GPU_BYTES);
    else if (!graph->gpu.layouts[has_bins] && barge_gpu_stream(context))
        made = make_layout(graph, has_bins);
    *layout = NULL;
    const barge_status status = barge_agree(context, "laying out the edges for the GPU");
    if (status != BARGE_OK) {
        release(context, made);
        return status;
    }
    if (made) {
        graph->gpu.layouts[has_bins] = made;
        graph->layouts |= BARGE_GPU_BINS;
        check_graph(graph);
    }
    *layout = graph->gpu.layouts[has_bins];
    return BARGE_OK;
}

void barge_gpu_layouts_release(barge_graph *graph) {
    for (size_t kind = 0; kind < GPU_LAYOUTS; kind++) release(graph->context, graph->gpu.layouts[kind]);
    barge_gpu_free(graph->context, graph->gpu.targets);
    barge_gpu_free(graph->context, graph->gpu.out_degrees);
    barge_gpu_free(graph->context, graph->gpu.arrival_slots);
}
