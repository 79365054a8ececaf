/* The memory of a set of lanes, and how its passes run: on one thread, on all, or on a GPU. */
#include "lane_set.h"

#include "gpu/gpu.h"
#include "runtime/runtime.h"
#include "sweep/sweep.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

#include <float.h>

/* With out-weights within this factor of 1, no float overflows, and underflow loses less than a double's rounding. */
#define MOST_OUT_WEIGHT 1e15

/* What a GPU needs for an edge, without and with a weight, while it sorts them. */
enum { GPU_EDGE_BYTES = 20, GPU_WEIGHTED_EDGE_BYTES = 28 };

static uint32_t lanes_of(const lane_graph *graph) { return graph->method == LANES_ON_GPU ? GPU_LANES : CPU_LANES; }

static uint32_t top_of(const query_batch *batch) { return (uint32_t)barge_min(batch->options.top, batch->slots); }

uint64_t barge_lane_set_bytes(const lane_graph *graph) {
    const uint64_t corrections = graph->method == LANES_IN_PLACE ? 1 : 2;
    const uint64_t for_lane = (corrections + 1) * sizeof(float) + 2 * sizeof(double);
    return graph->batch->slots * (lanes_of(graph) * for_lane + 2 * sizeof(lane_mask));
}

/* Each of the two sweepers has a value for every slot and ghost, and about as many arrive as there are ghosts. */
static bool has_room_on_gpu(const lane_graph *graph) {
    const query_batch *batch = graph->batch;
    const bool is_weighted = barge_graph_summarize(batch->graph).weighted;
    const uint64_t edges = batch->edges.starts[batch->slots] * (is_weighted ? GPU_WEIGHTED_EDGE_BYTES : GPU_EDGE_BYTES);
    const uint64_t values = 2 * (uint64_t)batch->edges.target_count - batch->slots;
    const uint64_t others = 2 * values * sizeof(float) + top_of(batch) * sizeof(lane_row) + batch->slots;
    return edges + barge_lane_set_bytes(graph) + GPU_LANES * others <= barge_gpu_free_bytes(batch->context);
}

barge_status barge_lane_graph_measure(lane_graph *graph, bool *suits) {
    const query_batch *batch = graph->batch;
    const bool is_weighted = barge_graph_summarize(batch->graph).weighted;
    BARGE_TRY(barge_graph_degrees(batch->graph, &graph->degrees));
    graph->terms = barge_allocate(batch->context, batch->slots, sizeof *graph->terms);
    BARGE_TRY(barge_agree(batch->context, "barge_pagerank_many"));
    uint64_t most_terms = 0, most_in = 0;
    bool is_unfit =
        (is_weighted && !(batch->edges.lightest >= 0)) || (graph->method == LANES_ON_GPU && !has_room_on_gpu(graph));
#pragma omp parallel for schedule(static) reduction(max                                                                \
                                                    : most_terms, most_in) reduction(|                                 \
                                                                                     : is_unfit)                       \
    num_threads(barge_team(batch->context, batch->slots))
    for (uint32_t slot = 0; slot < batch->slots; slot++) {
        const uint64_t terms = graph->degrees.in[slot] + (is_weighted ? graph->degrees.out[slot] : 0);
        const double divisor = divisor_of(graph->degrees.out_weights[slot]);
        graph->terms[slot] = (float)terms;
        most_terms = barge_max(most_terms, terms);
        most_in = barge_max(most_in, graph->degrees.in[slot]);
        is_unfit |= !(divisor > 1 / MOST_OUT_WEIGHT && divisor < MOST_OUT_WEIGHT);
    }
    enum { MOST_TERMS, MOST_IN, IS_UNFIT, MEASURES };
    uint64_t measures[MEASURES] = {[MOST_TERMS] = most_terms, [MOST_IN] = most_in, [IS_UNFIT] = is_unfit};
    BARGE_TRY(barge_reduce(batch->context, measures, MEASURES, BARGE_UINT64, BARGE_MAX));
    graph->most_terms = (double)measures[MOST_TERMS];
    graph->most_in = (double)measures[MOST_IN];
    /* The bound neglects the square of this. */
    const double relative_rounding = graph->most_terms * (DBL_EPSILON / 2) / (1 - batch->options.damping);
    *suits = !measures[IS_UNFIT] && relative_rounding < 1e-4;
    return BARGE_OK;
}

void barge_lane_graph_release(lane_graph *graph) {
    barge_free(graph->terms);
    barge_free(graph->in_weights);
    barge_free(graph->vertices);
}

static bool is_on_gpu(const lane_set *set) { return set->graph->method == LANES_ON_GPU; }

static void *allocate_zeroed(const lane_set *set, size_t count, size_t size) {
    barge_context *context = set->graph->batch->context;
    if (!is_on_gpu(set)) return barge_allocate_zeroed(context, count, size);
    void *memory = barge_gpu_allocate(context, count, size);
    barge_gpu_clear(context, memory, count * size);
    return memory;
}

static const void *for_processor(const lane_set *set, const void *per_slot, size_t size) {
    const query_batch *batch = set->graph->batch;
    return is_on_gpu(set) ? barge_gpu_copy_of(batch->context, per_slot, batch->slots, size) : per_slot;
}

static void allocate_arrays(lane_set *set) {
    const lane_graph *graph = set->graph;
    const query_batch *batch = graph->batch;
    lane_job *job = &set->work.job;
    const size_t values = (size_t)job->slots * job->lanes;
    job->out_weights = for_processor(set, graph->degrees.out_weights, sizeof(double));
    job->terms = for_processor(set, graph->terms, sizeof(float));
    job->ids = for_processor(set, barge_graph_ids(batch->graph), sizeof(uint64_t));
    job->only = for_processor(set, batch->options.only, sizeof(bool));
    job->seeded = allocate_zeroed(set, job->slots, sizeof(lane_mask));
    job->excluded = allocate_zeroed(set, job->slots, sizeof(lane_mask));
    job->corrections[0] = allocate_zeroed(set, values, sizeof(float));
    job->corrections[1] =
        graph->method == LANES_IN_PLACE ? job->corrections[0] : allocate_zeroed(set, values, sizeof(float));
    job->residuals = allocate_zeroed(set, values, sizeof(float));
    for (size_t half = 0; half < 2; half++) job->bases[half] = allocate_zeroed(set, values / 2, sizeof(double));
    job->teleports = allocate_zeroed(set, values, sizeof(double));
    job->span_sums = allocate_zeroed(set, (size_t)job->spans * job->lanes, sizeof(lane_sums));
    job->span_bests = allocate_zeroed(set, (size_t)job->spans * job->lanes, sizeof(lane_best));
    if (!is_on_gpu(set)) return;
    const size_t rows = job->lanes * ((size_t)job->top + 1);
    job->sums = allocate_zeroed(set, job->lanes, sizeof(lane_sums));
    job->rows = allocate_zeroed(set, rows, sizeof(lane_row));
    job->seeds = allocate_zeroed(set, SENT_SEEDS, sizeof(lane_seed));
    set->rows = barge_allocate(batch->context, rows, sizeof(lane_row));
    set->seeds = barge_allocate(batch->context, SENT_SEEDS, sizeof(lane_seed));
    set->teleports = barge_allocate_zeroed(batch->context, job->slots, sizeof(double));
}

static barge_status create_sweeper(const lane_set *set, const barge_combiner *combiner, barge_sweeper **created) {
    barge_graph *graph = set->graph->batch->graph;
    return is_on_gpu(set) ? barge_sweeper_create_on_gpu(graph, combiner, created)
                          : barge_sweeper_create(graph, combiner, created);
}

barge_status barge_lane_set_create(const lane_graph *graph, lane_set *set) {
    const query_batch *batch = graph->batch;
    const lane_job job = {.slots = batch->slots,
                          .spans = (uint32_t)barge_divide_up(batch->slots, BARGE_SPAN_SLOTS),
                          .lanes = lanes_of(graph),
                          .damping = batch->options.damping,
                          .top = top_of(batch)};
    *set = (lane_set){.graph = graph, .work = {.job = job}};
    set->passes = is_on_gpu(set) ? &barge_lanes_on_gpu : &barge_lanes_on_cpu;
    if (graph->method == LANES_IN_PLACE) {
        allocate_arrays(set);
        return barge_failed(batch->context) ? BARGE_ERROR_MEMORY : BARGE_OK;
    }
    BARGE_TRY(create_sweeper(set, set->passes->floats, &set->floats));
    BARGE_TRY(create_sweeper(set, set->passes->doubles, &set->doubles));
    allocate_arrays(set);
    return barge_agree(batch->context, "barge_pagerank_many");
}

void barge_lane_set_release(lane_set *set) {
    if (!set->graph) return;
    barge_context *context = set->graph->batch->context;
    const lane_job *job = &set->work.job;
    barge_sweeper_destroy(set->floats);
    barge_sweeper_destroy(set->doubles);
    const float *older = set->graph->method == LANES_IN_PLACE ? NULL : job->corrections[1];
    const void *arrays[] = {job->seeded,   job->excluded, job->corrections[0], older,          job->residuals,
                            job->bases[0], job->bases[1], job->teleports,      job->span_sums, job->span_bests};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free_on(context, is_on_gpu(set), arrays[i]);
    if (!is_on_gpu(set)) return;
    const void *on_gpu[] = {job->out_weights, job->terms, job->ids, job->only, job->sums, job->rows, job->seeds};
    for (size_t i = 0; i < sizeof on_gpu / sizeof *on_gpu; i++) barge_free_on(context, true, on_gpu[i]);
    barge_free(set->rows);
    barge_free(set->seeds);
    barge_free(set->teleports);
}

void barge_lanes_launch(const lane_set *set, barge_kernel_fn *kernel, uint64_t blocks) {
    const barge_launch launch = {.job = &set->work.job,
                                 .user = &set->work.factors,
                                 .job_bytes = sizeof set->work.job,
                                 .user_bytes = sizeof set->work.factors,
                                 .shared_bytes = LANE_SHARED_BYTES};
    barge_gpu_launch(set->graph->batch->context, kernel, blocks, &launch);
}

barge_status barge_lanes_visit(lane_set *set, const barge_pass *pass) {
    const lane_job *job = &set->work.job;
    if (set->graph->method == LANES_SHARED) return barge_visit(set->floats, pass->on_cpu, &set->work, NULL);
    if (is_on_gpu(set)) {
        barge_lanes_launch(set, pass->on_gpu, job->spans);
        return BARGE_OK;
    }
    for (uint32_t first = 0; first < job->slots; first += BARGE_SPAN_SLOTS) {
        const uint32_t count = (uint32_t)barge_min(job->slots - first, BARGE_SPAN_SLOTS);
        pass->on_cpu((barge_span){.first_slot = first, .count = count}, &set->work);
    }
    return BARGE_OK;
}

barge_status barge_lanes_sweep(lane_set *set, bool is_exact) {
    if (set->graph->method == LANES_IN_PLACE) {
        barge_sweep_in_place(set, is_exact);
        return BARGE_OK;
    }
    lane_job *job = &set->work.job;
    barge_sweeper *sweeper = is_exact ? set->doubles : set->floats;
    const void *values = is_exact ? (const void *)job->bases[job->half] : job->corrections[job->current];
    const barge_pass *update = is_exact ? &set->passes->exact_step : &set->passes->step;
    if (!is_on_gpu(set)) return barge_sweep(sweeper, values, update->on_cpu, &set->work, NULL);
    BARGE_TRY(barge_gather_on_gpu(sweeper, values, &job->combined));
    return barge_lanes_visit(set, update);
}

static void fold_ranks(void *into, const void *from, size_t count, void *user BARGE_UNUSED) {
    for (size_t i = 0; i < count; i++) fold_sums((lane_sums *)into + i, (const lane_sums *)from + i);
}

barge_status barge_lanes_add_up(lane_set *set) {
    barge_context *context = set->graph->batch->context;
    const lane_job *job = &set->work.job;
    lane_sums sums[MOST_LANES] = {0};
    if (is_on_gpu(set)) {
        barge_lanes_launch(set, set->passes->add_spans, job->lanes);
        barge_gpu_download(context, sums, job->sums, job->lanes * sizeof *sums);
    } else {
        FOR_LANES (index, job->chosen)
            for (size_t span = 0; span < job->spans; span++)
                fold_sums(&sums[index], &job->span_sums[(size_t)index * job->spans + span]);
    }
    if (set->graph->method != LANES_IN_PLACE)
        BARGE_TRY(barge_reduce_with(context, sums, job->lanes, sizeof *sums, fold_ranks, NULL));
    FOR_LANES (index, job->chosen) set->lanes[index].sums = sums[index];
    return BARGE_OK;
}
