/* Answers queries that spread over the graph, by sweeping many at once. A lane whose query is done gets the next one,
 * so a slow query holds up no other. A lane that needs an exact step waits, unchanged, for others to share it. Lanes do
 * not mix, so a result does not depend on the queries beside it.
 *
 * Where steps in place suit the graph, each thread has a set of lanes of its own. Otherwise all share one. */
#include "relaxation.h"

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/gpu.h>

#include <math.h>

enum {
    /* Fewer queries than this are faster one by one, in narrow sweeps and without a second layout of the edges. */
    LEAST_QUERIES = 3,
    /* Steps in place are for graphs whose corrections, 16 MB at this size, stay in the last cache; or, if they have
     * locality, for those in which a set of lanes for each thread takes about 1 GB. */
    MOST_CACHED_VERTICES = 1 << 18,
    MOST_VERTICES_IN_PLACE = 1 << 22,
    /* Half a set of queries costs about so many plain passes over the edges: some 20 steps, at twice the price. */
    PASSES_FOR_LANES = 40,
    /* A query is left to barge_pagerank once so many exact steps have found it no better than the one before did. */
    MOST_SETBACKS = 3
};

/* If rounding is more than this part of the tolerance, a query needs more precision: an exact step for that of single
 * precision, and barge_pagerank's exact sums for that of double precision. */
#define MOST_ROUNDING_IN_TOLERANCE 0.5

/* An exact step is taken once the next correction should have no more rounding than this part of the tolerance; or, for
 * an order, than this bound, which few gaps between the highest rows are below. */
#define AIMED_ROUNDING_IN_TOLERANCE 0.25
#define MOST_ROUNDING_FOR_ORDER 2e-7

/* Changes that no longer shrink are put down to rounding if they are within so many times its bound. */
#define STALLED_CHANGE_OF_ROUNDING 4

/* Changes below this part of a correction are soon lost in its rounding. Below the second part, that blurs the rate. */
#define LEAST_CHANGE 1e-6
#define LEAST_CLEAR_CHANGE 1e-5

typedef struct lane_query {
    uint64_t steps, steps_at_exact; /* so far, and up to the last exact step */
    relaxation relaxation;
    double size, rate;   /* of the last step's changes, or 0 if unknown; and how much a step last shrank them */
    double next_check;   /* the bound at which to look at the order */
    double exact_change; /* at the last exact step */
    int setbacks;
} lane_query;

typedef struct lane_run {
    const query_batch *batch;
    size_t *next_query; /* shared by the threads */
    lane_set set;
    lane_mask idle, running, waiting;
    uint32_t waited[2]; /* for each half: the steps that its lanes have missed since its last exact one */
    size_t queries[MOST_LANES];
    lane_query lanes[MOST_LANES];
    top_rows top;
} lane_run;

static void release_run(lane_run *run) {
    barge_lane_set_release(&run->set);
    barge_top_release(&run->top);
}

static void move_lane(lane_run *run, uint32_t index, lane_mask *to) {
    const lane_mask others = ~(1U << index);
    run->idle &= others;
    run->running &= others;
    run->waiting &= others;
    *to |= 1U << index;
}

static barge_status fill_lanes(lane_run *run) {
    const query_batch *batch = run->batch;
    lane_mask started = 0;
    FOR_LANES (index, run->idle) {
        size_t query = 0;
        do {
            query = __atomic_fetch_add(run->next_query, 1, __ATOMIC_RELAXED);
        } while (query < batch->queries.count && !is_open(batch, query));
        if (query >= batch->queries.count) break;
        run->queries[index] = query;
        run->lanes[index] = (lane_query){.relaxation = barge_relaxation_start(batch->options.damping),
                                         .rate = 1,
                                         .next_check = batch->options.until_order ? FIRST_ORDER_CHECK : 0,
                                         .exact_change = INFINITY};
        move_lane(run, index, &run->running);
        started |= 1U << index;
        barge_progress(batch->context, "Sweeping", (double)query / (double)batch->queries.count);
    }
    return started ? barge_lanes_start(&run->set, started, run->queries) : BARGE_OK;
}

/* What an exact step would have proved. */
static double hoped_bound(const lane_result *result) { return result->error_bound - result->single_rounding; }

/* Answers the lane's query if its bound or its order is good enough. If only rounding is in the way, it waits. */
static barge_status review_rows(lane_run *run, uint32_t index, bool was_exact) {
    const lane_result *result = &run->set.lanes[index].result;
    lane_query *query = &run->lanes[index];
    BARGE_TRY(barge_lanes_take_rows(&run->set, index, &run->top));
    const bool has_hope = barge_top_is_proved(&run->top, hoped_bound(result), &query->next_check);
    barge_top_widen(&run->top, result->single_rounding);
    double unused = 0;
    if (result->error_bound <= run->batch->options.tolerance ||
        barge_top_is_proved(&run->top, result->error_bound, &unused)) {
        const barge_query_report report = {.error_bound = result->error_bound, .iterations = query->steps};
        barge_batch_answer(run->batch, run->queries[index], &run->top, report);
        move_lane(run, index, &run->idle);
    } else if (has_hope && !was_exact) {
        query->next_check = 2 * hoped_bound(result);
        move_lane(run, index, &run->waiting);
    }
    return BARGE_OK;
}

static void adapt_weight(lane_run *run, uint32_t index) {
    const lane_graph *graph = run->set.graph;
    lane *own = &run->set.lanes[index];
    lane_query *query = &run->lanes[index];
    const bool has_energy = barge_graph_summarize(run->batch->graph).undirected && graph->method != LANES_IN_PLACE;
    const double size = has_energy ? sqrt(own->sums.energy) : own->sums.change;
    const bool has_rate = query->size > 0;
    query->rate = has_rate ? size / query->size : fmin(query->rate, run->batch->options.damping);
    query->size = size;
    if (has_rate && own->sums.change > LEAST_CLEAR_CHANGE * own->sums.size)
        barge_relaxation_adapt(&query->relaxation, graph, query->steps - query->steps_at_exact, query->rate);
    own->weight = query->relaxation.weight;
}

/* After a step in single precision. Sooner is better than later, if the corrections to come can finish the job: an
 * exact step finds what rounding has left, which takes steps to spread, and is best worked off beside the rest. */
static bool needs_exact_step(const lane_run *run, uint32_t index) {
    const barge_queries_options *options = &run->batch->options;
    const lane *own = &run->set.lanes[index];
    const lane_result *result = &own->result;
    const double hoped = hoped_bound(result);
    const bool has_stalled =
        run->lanes[index].rate >= 1 && hoped <= STALLED_CHANGE_OF_ROUNDING * result->single_rounding;
    if (has_stalled) return true;
    if (result->single_rounding + result->lasting_rounding <= MOST_ROUNDING_IN_TOLERANCE * options->tolerance)
        return false;

    const double rate = fmin(run->lanes[index].rate, options->damping);
    const bool is_spent = own->sums.change <= LEAST_CHANGE * own->sums.size;
    if (is_spent || hoped * rate <= options->tolerance) return true;
    const double next_size = own->sums.change / (1 - rate);
    const double next_rounding = result->single_rounding * next_size / own->sums.size;
    if (options->until_order && result->single_rounding > MOST_ROUNDING_FOR_ORDER)
        return hoped <= FIRST_ORDER_CHECK && next_rounding <= MOST_ROUNDING_FOR_ORDER;
    const double aim = AIMED_ROUNDING_IN_TOLERANCE * options->tolerance;
    /* Steps in place spread what is left at once, and so can wait until their correction is spent. */
    const bool plans_two = result->single_rounding * LEAST_CHANGE > aim && run->set.graph->method != LANES_IN_PLACE;
    return next_rounding * (plans_two ? LEAST_CLEAR_CHANGE : 1) <= aim;
}

/* Leaves the query open for the next method if lanes cannot answer it. */
static void review_exact_step(lane_run *run, uint32_t index) {
    const lane *own = &run->set.lanes[index];
    lane_query *query = &run->lanes[index];
    if (!(own->sums.change < query->exact_change)) query->setbacks++;
    query->exact_change = own->sums.change;
    query->size = 0;
    query->steps_at_exact = query->steps;
    /* The rounding is judged once the scores, on which it depends, have about their final sizes. */
    const bool is_hopeless = own->result.error_bound < FIRST_ORDER_CHECK &&
                             own->result.lasting_rounding > MOST_ROUNDING_IN_TOLERANCE * run->batch->options.tolerance;
    if (is_hopeless || query->setbacks >= MOST_SETBACKS) move_lane(run, index, &run->idle);
}

static barge_status step(lane_run *run, lane_mask lanes, bool is_exact) {
    const barge_queries_options *options = &run->batch->options;
    BARGE_TRY(is_exact ? barge_lanes_step_exactly(&run->set, lanes) : barge_lanes_step(&run->set, lanes));
    lane_mask asking = 0;
    FOR_LANES (index, lanes) {
        const lane_result *result = &run->set.lanes[index].result;
        run->lanes[index].steps++;
        if (!is_exact) adapt_weight(run, index);
        const bool waits = !is_exact && needs_exact_step(run, index);
        move_lane(run, index, waits ? &run->waiting : &run->running);
        const bool is_due = options->until_order && !waits && hoped_bound(result) <= run->lanes[index].next_check;
        if (is_due || result->error_bound <= options->tolerance) asking |= 1U << index;
    }
    if (asking) BARGE_TRY(barge_lanes_find_rows(&run->set, asking));
    FOR_LANES (index, asking) BARGE_TRY(review_rows(run, index, is_exact));
    FOR_LANES (index, lanes & ~run->idle) {
        if (is_exact) review_exact_step(run, index);
        const bool has_diverged = !isfinite(run->set.lanes[index].sums.change);
        if (has_diverged || run->lanes[index].steps >= options->max_iterations) move_lane(run, index, &run->idle);
    }
    return BARGE_OK;
}

/* Uses at most so many lanes. A half takes its exact step once waiting has cost as much as a sweep would. */
static barge_status run_lanes(lane_run *run, const lane_graph *graph, uint64_t most_lanes) {
    run->top = barge_top_create(run->batch->graph, run->batch->options.top);
    BARGE_TRY(barge_lane_set_create(graph, &run->set));
    const uint32_t lanes = run->set.work.job.lanes;
    const lane_mask first_half = (1U << lanes / 2) - 1;
    const lane_mask halves[] = {first_half, first_half << lanes / 2};
    run->idle = (lane_mask)((UINT64_C(1) << barge_min(most_lanes, lanes)) - 1);
    for (;;) {
        BARGE_TRY(fill_lanes(run));
        if (!run->running && !run->waiting) return BARGE_OK;
        if (graph->method == LANES_IN_PLACE && barge_failed(run->batch->context)) return BARGE_OK;
        if (run->running) {
            for (size_t half = 0; half < 2; half++)
                run->waited[half] += (uint32_t)__builtin_popcount(run->waiting & halves[half]);
            BARGE_TRY(step(run, run->running, false));
        }
        for (size_t half = 0; half < 2; half++) {
            const lane_mask waiting = run->waiting & halves[half];
            const uint32_t cost_of_waiting = run->waited[half] + (uint32_t)__builtin_popcount(waiting);
            if (!waiting || ((run->running & halves[half]) && cost_of_waiting < lanes)) continue;
            run->waited[half] = 0;
            BARGE_TRY(step(run, waiting, true));
        }
    }
}

static barge_status sweep_together(const lane_graph *graph) {
    size_t next_query = 0;
    __attribute__((cleanup(release_run))) lane_run run = {.batch = graph->batch, .next_query = &next_query};
    return run_lanes(&run, graph, MOST_LANES);
}

static barge_status sweep_in_place(lane_graph *graph, size_t open) {
    const query_batch *batch = graph->batch;
    BARGE_TRY(barge_steps_in_place_prepare(graph));
    size_t next_query = 0;
    const int threads =
        barge_batch_threads(batch, barge_divide_up(open, CPU_LANES / 2), PASSES_FOR_LANES, barge_lane_set_bytes(graph));
#pragma omp parallel num_threads(threads)
    {
        lane_run run = {.batch = batch, .next_query = &next_query};
        run_lanes(&run, graph, barge_divide_up(open, (uint64_t)threads));
        release_run(&run);
    }
    return barge_agree(batch->context, "barge_pagerank_many");
}

static lane_method choose_method(const query_batch *batch) {
    if (barge_has_gpu(batch->context)) return LANES_ON_GPU;
    const barge_graph_summary graph = barge_graph_summarize(batch->graph);
    const uint64_t most_vertices = graph.has_locality ? MOST_VERTICES_IN_PLACE : MOST_CACHED_VERTICES;
    const bool suits_in_place =
        barge_ranks(batch->context) == 1 && !batch->options.dangling_uniform && graph.vertices <= most_vertices;
    return suits_in_place ? LANES_IN_PLACE : LANES_SHARED;
}

barge_status barge_answer_in_lanes(const query_batch *batch) {
    size_t open = 0;
    for (size_t query = 0; query < batch->queries.count; query++) open += is_open(batch, query);
    if (open < LEAST_QUERIES) return BARGE_OK;

    __attribute__((cleanup(barge_lane_graph_release)))
    lane_graph graph = {.batch = batch, .method = choose_method(batch)};
    bool suits = false;
    BARGE_TRY(barge_lane_graph_measure(&graph, &suits));
    if (!suits) return BARGE_OK;
    return graph.method == LANES_IN_PLACE ? sweep_in_place(&graph, open) : sweep_together(&graph);
}
