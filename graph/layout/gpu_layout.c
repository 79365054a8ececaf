/* Sorts a rank's edges into bins on its GPU. The bins are those of propagation blocking (Beamer, Asanovic and
 * Patterson, "Reducing PageRank Communication via Propagation Blocking", 2017), and the equal lanes of items follow
 * Merrill and Garland, "Merge-based Parallel Sparse Matrix-Vector Multiplication", 2016. A strip is sorted at a time,
 * so the scratch memory stays small. */
#include "conversions.h"
#include "util/util.h"

#include <barge/detail/launch.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    MOST_LANE_ITEMS = 31,         /* a lane marks its items in 32 bits, and their number is odd */
    FEWEST_STRIP_EDGES = 1 << 14, /* fewer are not worth the launches of a sort */
    MOST_STRIP_EDGES = 1 << 23,   /* enough to fill a GPU */
    FEWEST_PIECE_EDGES = 1 << 13, /* a piece has to repay loading its sources */
    MOST_PIECE_EDGES = 1 << 18,
    ENOUGH_PIECES = 1024, /* to share out among a GPU's processors */
    BYTES_PER_EDGE = 9,   /* besides its bin, at the peak of the build */
    BYTES_PER_TARGET = 21
};

static const graph_kernels *const kernels = &barge_graph_kernels;

typedef struct building {
    const barge_graph *graph;
    barge_context *context;
    layout_job job;
    void *sort_scratch;
    size_t sort_bytes;
} building;

static void for_each(building *work, barge_kernel_fn *kernel, uint64_t count) {
    work->job.count = count;
    barge_gpu_launch(work->context, kernel, barge_divide_up(count, BARGE_PASS_THREADS),
                     &(barge_launch){.job = &work->job, .job_bytes = sizeof work->job});
}

static uint64_t fetch(barge_context *context, const uint64_t *numbers, uint64_t index) {
    uint64_t number = 0;
    if (!barge_failed(context)) barge_gpu_download(context, &number, numbers + index, sizeof number);
    return number;
}

static void add_up(barge_context *context, uint64_t *numbers, uint64_t count) {
    void *stream = barge_gpu_stream(context);
    size_t bytes = 0;
    if (barge_failed(context)) return;
    if (!barge_gpu_check(context, kernels->add_up(NULL, &bytes, numbers, count, stream), "adding up")) return;
    void *scratch = barge_gpu_allocate(context, bytes, 1);
    if (scratch) barge_gpu_check(context, kernels->add_up(scratch, &bytes, numbers, count, stream), "adding up");
    barge_gpu_free(context, scratch);
}

/* Sorting needs some 32 bytes for each edge of a strip, so about one for each of the rank's. */
static uint64_t most_strip_edges(const barge_graph *graph) {
    return barge_clamp(graph->arcs / 32, FEWEST_STRIP_EDGES, MOST_STRIP_EDGES);
}

static building start_sorting(const barge_graph *graph) {
    barge_context *context = graph->context;
    const uint64_t most = most_strip_edges(graph);
    building work = {.graph = graph,
                     .context = context,
                     .job = {.target_count = (uint32_t)target_count(graph),
                             .sorted_targets = barge_gpu_allocate(context, most, sizeof(uint32_t)),
                             .order = barge_gpu_allocate(context, most, sizeof(uint32_t)),
                             .counting = barge_gpu_allocate(context, most, sizeof(uint32_t))}};
    for_each(&work, kernels->count_up, most);
    return work;
}

static void sort_strip(building *work, strip current, const uint32_t *targets) {
    barge_context *context = work->context;
    void *stream = barge_gpu_stream(context);
    size_t bytes = 0;
    work->job.current = current;
    work->job.count = current.edge_count;
    if (barge_failed(context)) return;
    if (!barge_gpu_check(context, kernels->sort(NULL, &bytes, &work->job, targets, stream), "sorting")) return;
    if (bytes > work->sort_bytes) {
        barge_gpu_free(context, work->sort_scratch);
        work->sort_bytes = bytes + bytes / 4;
        work->sort_scratch = barge_gpu_allocate(context, work->sort_bytes, 1);
    }
    if (work->sort_scratch)
        barge_gpu_check(context, kernels->sort(work->sort_scratch, &bytes, &work->job, targets, stream), "sorting");
}

static void free_on_gpu(barge_context *context, const void *memory) { barge_free_on(context, true, memory); }

static void finish(const building *work) {
    free_on_gpu(work->context, work->job.targets);
    free_on_gpu(work->context, work->job.starts);
    free_on_gpu(work->context, work->job.next_items);
    free_on_gpu(work->context, work->job.next_places);
    free_on_gpu(work->context, work->job.sorted_targets);
    free_on_gpu(work->context, work->job.order);
    free_on_gpu(work->context, work->job.counting);
    free_on_gpu(work->context, work->job.items);
    free_on_gpu(work->context, work->job.csr_weights);
    free_on_gpu(work->context, work->sort_scratch);
}

double *barge_gpu_layout_weights(const barge_graph *graph, const gpu_layout *layout, const double *weights) {
    barge_context *context = graph->context;
    building work = start_sorting(graph);
    uint32_t *targets = barge_gpu_allocate(context, most_strip_edges(graph), sizeof *targets);
    double *csr_weights = barge_gpu_allocate(context, most_strip_edges(graph), sizeof *csr_weights);
    work.job.targets = targets;
    work.job.csr_weights = csr_weights;
    work.job.weights = barge_gpu_allocate(context, graph->arcs, sizeof *weights);
    for (size_t i = 0; i < layout->strip_count; i++) {
        if (barge_failed(context)) break;
        const strip current = layout->strips[i];
        barge_gpu_upload(context, targets, graph->out.targets + current.first_edge,
                         current.edge_count * sizeof *targets);
        barge_gpu_upload(context, csr_weights, weights + current.first_edge, current.edge_count * sizeof *weights);
        sort_strip(&work, current, targets);
        for_each(&work, kernels->pick_weights, current.edge_count);
    }
    finish(&work);
    return work.job.weights;
}

static void cut_pieces(const barge_graph *graph, gpu_layout *layout) {
    const uint64_t most = barge_clamp(graph->arcs / ENOUGH_PIECES, FEWEST_PIECE_EDGES, MOST_PIECE_EDGES);
    BARGE_SCOPED barge_piece *pieces =
        barge_allocate(graph->context, graph->arcs / most + layout->strip_count, sizeof *pieces);
    if (!pieces) return;
    for (size_t i = 0; i < layout->strip_count; i++) {
        const strip current = layout->strips[i];
        const uint64_t parts = barge_divide_up(current.edge_count, most);
        for (uint64_t part = 0; part < parts; part++) {
            const barge_range edges = barge_range_even(current.edge_count, part, parts);
            pieces[layout->piece_count++] = (barge_piece){.first_edge = current.first_edge + edges.first,
                                                          .edge_count = (uint32_t)(edges.end - edges.first),
                                                          .first_source = current.first_source,
                                                          .source_count = current.source_count};
        }
    }
    layout->edges.pieces = barge_gpu_copy_of(graph->context, pieces, layout->piece_count, sizeof *pieces);
}

static void cut_lanes(building *work, gpu_layout *layout) {
    const barge_graph *graph = work->graph;
    barge_context *context = work->context;
    layout_job *job = &work->job;
    const uint64_t targets = job->target_count;
    const uint64_t chunks = layout->chunks;
    const uint64_t lanes = chunks * BARGE_CHUNK_LANES + 1;
    job->next_items = barge_gpu_allocate(context, targets + 1, sizeof *job->next_items);
    job->next_places = barge_gpu_allocate(context, chunks + 1, sizeof *job->next_places);
    job->edges.chunk_starts = barge_gpu_allocate(context, chunks + 1, sizeof *job->edges.chunk_starts);
    job->edges.lanes = barge_gpu_allocate(context, lanes, sizeof *job->edges.lanes);
    for_each(work, kernels->count_marks, targets + 1);
    for_each(work, kernels->count_items, graph->arcs);
    add_up(context, job->next_items, targets + 1);
    for_each(work, kernels->cut_lanes, lanes);
    layout->first_ghost_chunk = layout->chunks;
    if (graph->out.ghosts == 0) return;
    const uint64_t first_ghost_item = fetch(context, job->next_items, graph->first_ghost);
    layout->first_ghost_chunk = (uint32_t)(first_ghost_item / BARGE_CHUNK_LANES / job->edges.lane_items);
}

static void place_edges(building *work, const gpu_layout *layout, size_t value_size) {
    const barge_graph *graph = work->graph;
    barge_context *context = work->context;
    layout_job *job = &work->job;
    job->degrees = graph->gpu.out_degrees;
    job->starts = barge_gpu_allocate(context, (size_t)graph->slots + 1, sizeof *job->starts);
    job->items = barge_gpu_allocate(context, most_strip_edges(graph), sizeof *job->items);
    job->edges.sources = barge_gpu_allocate(context, graph->arcs, sizeof *job->edges.sources);
    job->edges.places = barge_gpu_allocate(context, graph->arcs, sizeof *job->edges.places);
    job->edges.bins = barge_gpu_allocate(context, graph->arcs, value_size);
    job->edges.run_heads = barge_gpu_allocate(context, graph->arcs / 32 + 2, sizeof(uint32_t));
    barge_gpu_clear(context, job->edges.run_heads, (graph->arcs / 32 + 2) * sizeof(uint32_t));
    for_each(work, kernels->widen_degrees, (uint64_t)graph->slots + 1);
    add_up(context, job->starts, (uint64_t)graph->slots + 1);
    barge_kernel_fn *const stages[] = {kernels->open_targets, kernels->number_items, kernels->open_chunks,
                                       kernels->place_edges, kernels->close_chunks};
    for (size_t i = 0; i < layout->strip_count; i++) {
        if (barge_failed(context)) break;
        const strip current = layout->strips[i];
        sort_strip(work, current, job->targets + current.first_edge);
        for (size_t stage = 0; stage < sizeof stages / sizeof *stages; stage++)
            for_each(work, stages[stage], current.edge_count);
    }
}

static void list_runs(building *work) {
    barge_gpu_edges *edges = &work->job.edges;
    const uint64_t words = work->graph->arcs / 32 + 2;
    edges->runs_before = barge_gpu_allocate(work->context, words, sizeof *edges->runs_before);
    for_each(work, kernels->count_runs, words);
    add_up(work->context, edges->runs_before, words);
    edges->run_shifts =
        barge_gpu_allocate(work->context, fetch(work->context, edges->runs_before, words - 1), sizeof(uint64_t));
    for_each(work, kernels->list_runs, work->graph->arcs);
}

static void build(const barge_graph *graph, gpu_layout *layout, uint32_t lane_items, size_t value_size) {
    building work = start_sorting(graph);
    work.job.edges = (barge_gpu_edges){.items = graph->arcs + target_count(graph), .lane_items = lane_items};
    work.job.targets = barge_gpu_copy_of(graph->context, graph->out.targets, graph->arcs, sizeof *graph->out.targets);
    layout->chunks = (uint32_t)barge_divide_up(work.job.edges.items, BARGE_CHUNK_LANES * lane_items);
    layout->strip_sources = BARGE_CHUNK_LANES * (lane_items + 2);
    layout->strips = barge_strips_cut(graph, layout->strip_sources, most_strip_edges(graph), &layout->strip_count);
    cut_lanes(&work, layout);
    place_edges(&work, layout, value_size);
    finish(&work);
    list_runs(&work);
    layout->edges = work.job.edges;
    cut_pieces(graph, layout);
    if (graph->out.weights) layout->edges.weights = barge_gpu_layout_weights(graph, layout, graph->out.weights);
    barge_gpu_wait(graph->context);
}

static void release(barge_context *context, gpu_layout *layout) {
    if (!layout) return;
    const barge_gpu_edges *edges = &layout->edges;
    free_on_gpu(context, edges->pieces);
    free_on_gpu(context, edges->sources);
    free_on_gpu(context, edges->weights);
    free_on_gpu(context, edges->bins);
    free_on_gpu(context, edges->chunk_starts);
    free_on_gpu(context, edges->places);
    free_on_gpu(context, edges->run_heads);
    free_on_gpu(context, edges->runs_before);
    free_on_gpu(context, edges->run_shifts);
    free_on_gpu(context, edges->lanes);
    barge_free(layout->strips);
    barge_free(layout);
}

/* An odd number keeps the lanes in different banks of shared memory. 0 if none fits. */
static uint32_t choose_lane_items(size_t shared_bytes, size_t value_size) {
    for (int items = MOST_LANE_ITEMS; items > 0; items -= 2)
        if (chunk_bytes((size_t)items, value_size) <= shared_bytes) return (uint32_t)items;
    return 0;
}

static gpu_layout *make_layout(barge_graph *graph, uint32_t lane_items, size_t value_size) {
    barge_context *context = graph->context;
    const uint64_t edge_bytes = BYTES_PER_EDGE + value_size + (graph->summary.weighted ? 4 : 0);
    if (!barge_graph_require_csr(graph) ||
        !barge_gpu_has_room(context, graph->arcs * edge_bytes + target_count(graph) * BYTES_PER_TARGET))
        return NULL;
    const barge_halo_arrivals arrivals = barge_halo_incoming(graph->out.halo);
    if (!graph->gpu.out_degrees)
        graph->gpu.out_degrees = barge_gpu_copy_of(context, graph->out_degrees, graph->slots, sizeof(uint32_t));
    if (!graph->gpu.arrival_slots)
        graph->gpu.arrival_slots =
            barge_gpu_copy_of(context, arrivals.slots, arrivals.starts[barge_ranks(context)], sizeof(uint32_t));
    gpu_layout *layout = barge_allocate_zeroed(context, 1, sizeof *layout);
    if (layout) build(graph, layout, lane_items, value_size);
    return layout;
}

barge_status barge_gpu_layout(barge_graph *graph, size_t value_size, const gpu_layout **layout) {
    barge_context *context = graph->context;
    const size_t kind = barge_bit_width((value_size - 1) / LEAST_GPU_VALUE);
    gpu_layout *found = kind < GPU_LAYOUTS ? graph->gpu.layouts[kind] : NULL;
    gpu_layout *made = NULL;
    if (!found && barge_gpu_stream(context)) {
        const size_t room = kind < GPU_LAYOUTS ? (size_t)LEAST_GPU_VALUE << kind : 0;
        const uint32_t lane_items = room > 0 ? choose_lane_items(barge_gpu_describe(context).shared_bytes, room) : 0;
        if (lane_items > 0)
            made = make_layout(graph, lane_items, room);
        else
            barge_fail(context, BARGE_ERROR_LIMIT, "messages of %zu bytes are too large for this GPU", value_size);
    }
    *layout = NULL;
    const barge_status status = barge_agree(context, "laying out the edges for the GPU");
    if (status != BARGE_OK) {
        release(context, made);
        return status;
    }
    *layout = made ? made : found;
    if (!made) return BARGE_OK;
    graph->gpu.layouts[kind] = made;
    graph->layouts |= BARGE_GPU_BINS;
    check_graph(graph);
    return BARGE_OK;
}

void barge_gpu_layouts_release(barge_graph *graph) {
    for (size_t kind = 0; kind < GPU_LAYOUTS; kind++) release(graph->context, graph->gpu.layouts[kind]);
    barge_gpu_free(graph->context, graph->gpu.out_degrees);
    barge_gpu_free(graph->context, graph->gpu.arrival_slots);
}
