/* Answers queries that spread over the graph, by sweeping several at once. A lane whose query is done gets the next
 * one, so a slow query holds up no other. Lanes do not mix, so a result does not depend on the queries beside it.
 *
 * Where steps in place suit the graph, each thread has a set of lanes of its own. Otherwise all share one. */
#include "lane_set.h"

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/gpu.h>

#include <math.h>

enum {
    /* Fewer queries than this are faster one by one, in single precision and without a second layout of the edges. */
    LEAST_QUERIES = 3,
    /* Steps in place are for graphs whose shares, 16 MB at this size, stay in the last cache; or, if they have
     * locality, for those in which a set of lanes for each thread takes up to 512 MB. */
    MOST_CACHED_VERTICES = 1 << 18,
    MOST_VERTICES_IN_PLACE = 1 << 22
};

/* A query whose rounding is more than this part of the tolerance needs barge_pagerank's exact sums. */
#define MOST_ROUNDING_IN_TOLERANCE 0.5

/* A rate is measured once a weight has been in use for so many steps. In a directed graph it says little while the
 * scores are still spreading, which takes the second number of steps. */
enum { STEPS_BEFORE_MEASURING = 2, STEPS_TO_SPREAD = 6 };

/* The weight of shared steps is raised if the rate is worse than this power of the one that it should give. */
#define EXPECTED_PACE 0.75

/* A directed graph that converges faster than this is like a random one, in which weights gain nothing. */
#define LEAST_DIRECTED_RATE 0.5

/* In a directed graph, steps in place are best over-relaxed by about this part of what suits an undirected one. */
#define DIRECTED_PART 0.6

typedef struct lane_state {
    bool is_busy;
    size_t query;
    uint64_t steps, steps_at_weight;
    double weight, most_weight; /* of over-relaxation: for the next step, and ever */
    double size;                /* of the last step's changes */
    double next_check;          /* the bound at which to look at the order */
} lane_state;

typedef struct lane_run {
    const query_batch *batch;
    bool is_in_place;
    size_t *next_query; /* shared by the threads */
    lane_set set;
    lane_state lanes[LANES];
    top_rows top;
    bool *marks; /* per target, if anything is excluded */
} lane_run;

/* Local; it records its failures. */
static void equip_run(lane_run *run, const lane_graph *graph) {
    const query_batch *batch = run->batch;
    run->set = barge_lane_set_create(graph);
    run->top = barge_top_create(batch->graph, batch->options.top);
    if (batch->options.exclude != BARGE_EXCLUDE_NOTHING)
        run->marks = barge_allocate(batch->context, batch->edges.target_count, sizeof *run->marks);
}

static void release_run(lane_run *run) {
    barge_lane_set_release(&run->set);
    barge_top_release(&run->top);
    barge_free(run->marks);
}

/* Young's formula, for plain synchronous steps of this rate. */
static double best_weight(double plain_rate) { return 2 / (1 + sqrt(1 - plain_rate * plain_rate)); }

static void fill_lane(lane_run *run, size_t index) {
    const query_batch *batch = run->batch;
    size_t query = 0;
    do {
        query = __atomic_fetch_add(run->next_query, 1, __ATOMIC_RELAXED);
    } while (query < batch->queries.count && !is_open(batch, query));
    if (query >= batch->queries.count) return;
    run->lanes[index] = (lane_state){.is_busy = true,
                                     .query = query,
                                     .weight = 1,
                                     .most_weight = best_weight(batch->options.damping),
                                     .next_check = batch->options.until_order ? FIRST_ORDER_CHECK : 0};
    barge_lane_set_load(&run->set, index, query);
    barge_progress(batch->context, "Sweeping", (double)query / (double)batch->queries.count);
}

/* Returns whether any lane is busy. */
static bool fill_lanes(lane_run *run) {
    bool has_work = false;
    for (size_t i = 0; i < LANES; i++) {
        if (!run->lanes[i].is_busy) fill_lane(run, i);
        run->set.weights.of[i] = run->lanes[i].is_busy ? run->lanes[i].weight : 1;
        has_work |= run->lanes[i].is_busy;
    }
    return has_work;
}

/* The best weight follows from the rate that plain steps would have, which is inferred from the rate that is seen. This
 * is the adaptive procedure of Hageman and Young, "Applied Iterative Methods" (1981). */
static double weight_of_shared_steps(double weight, double rate, double damping) {
    if (!(rate > pow(weight - 1, EXPECTED_PACE / 2))) return weight;
    return best_weight(fmin((rate * rate + weight - 1) / (weight * rate), damping));
}

/* With the weight w, the rate is at least w - 1. So steps stay plain while they are faster than that. */
static double weight_of_steps_in_place(double rate, double damping, bool is_undirected) {
    const double excess = best_weight(damping) - 1;
    return rate > excess ? 1 + excess * (is_undirected ? 1 : DIRECTED_PART) : 1;
}

static void adapt_weight(lane_run *run, size_t index) {
    lane_state *lane = &run->lanes[index];
    const double damping = run->batch->options.damping;
    const bool is_undirected = barge_graph_summarize(run->batch->graph).undirected;
    const lane_totals *totals = &run->set.totals;
    const double size = is_undirected && !run->is_in_place ? sqrt(totals->energy.of[index]) : totals->change.of[index];
    const double rate = size / lane->size;
    lane->size = size;
    lane->steps_at_weight++;
    if (lane->steps_at_weight < STEPS_BEFORE_MEASURING || (!is_undirected && lane->steps < STEPS_TO_SPREAD)) return;
    if (!is_undirected && lane->weight == 1 && rate < LEAST_DIRECTED_RATE) return;

    /* Around directed cycles a weight may do harm. A step that is slower than any plain one lowers it, for good. */
    if (!is_undirected && rate > damping && lane->weight > 1) lane->most_weight = (1 + lane->weight) / 2;
    const double wanted = run->is_in_place ? weight_of_steps_in_place(rate, damping, is_undirected)
                                           : weight_of_shared_steps(lane->weight, rate, damping);
    const double weight = fmin(fmax(wanted, lane->weight), lane->most_weight);
    if (weight != lane->weight) lane->steps_at_weight = 0;
    lane->weight = weight;
}

/* Steps in place are on one rank, and make no collective call. */
static barge_status select_rows(lane_run *run, size_t query, ranking scores) {
    const query_batch *batch = run->batch;
    scores.is_excluded = run->marks;
    BARGE_TRY(barge_batch_find_excluded(batch, query, run->marks));
    if (!run->is_in_place) return barge_top_select(batch->graph, &scores, &run->top);
    barge_top_select_here(batch->graph, &scores, &run->top);
    return BARGE_OK;
}

/* After a step: answers the lane's query, or leaves it open for the next method, or lets it go on. */
static barge_status review_lane(lane_run *run, size_t index) {
    const barge_queries_options *options = &run->batch->options;
    lane_state *lane = &run->lanes[index];
    lane->steps++;
    const lane_result result =
        run->is_in_place ? barge_step_in_place_result(&run->set, index) : barge_shared_step_result(&run->set, index);
    const bool is_converged = result.error_bound <= options->tolerance;
    if (is_converged || result.error_bound <= lane->next_check) {
        BARGE_TRY(select_rows(run, lane->query, result.scores));
        if (is_converged || barge_top_is_proved(&run->top, result.error_bound, &lane->next_check)) {
            const barge_query_report report = {.error_bound = result.error_bound, .iterations = lane->steps};
            barge_batch_answer(run->batch, lane->query, &run->top, report);
            lane->is_busy = false;
            return BARGE_OK;
        }
    }
    /* The rounding is judged once the scores, on which it depends, have about their final sizes. */
    const bool is_hopeless =
        result.error_bound < FIRST_ORDER_CHECK && result.rounding > MOST_ROUNDING_IN_TOLERANCE * options->tolerance;
    if (is_hopeless || lane->steps >= options->max_iterations) lane->is_busy = false;
    adapt_weight(run, index);
    return BARGE_OK;
}

static barge_status review_lanes(lane_run *run) {
    for (size_t i = 0; i < LANES; i++)
        if (run->lanes[i].is_busy) BARGE_TRY(review_lane(run, i));
    return BARGE_OK;
}

static barge_status sweep_together(const lane_graph *graph) {
    size_t next_query = 0;
    __attribute__((cleanup(release_run))) lane_run run = {.batch = graph->batch, .next_query = &next_query};
    equip_run(&run, graph);
    BARGE_TRY(barge_shared_steps_prepare(&run.set));
    while (fill_lanes(&run)) {
        BARGE_TRY(barge_shared_step(&run.set));
        BARGE_TRY(review_lanes(&run));
    }
    return BARGE_OK;
}

static barge_status sweep_in_place(lane_graph *graph, size_t open) {
    const query_batch *batch = graph->batch;
    BARGE_TRY(barge_steps_in_place_prepare(graph));
    size_t next_query = 0;
#pragma omp parallel num_threads(                                                                                      \
    barge_batch_threads(batch, barge_divide_up(open, LANES), 2 * sizeof(lane_values) * batch->slots))
    {
        lane_run run = {.batch = batch, .is_in_place = true, .next_query = &next_query};
        equip_run(&run, graph);
        while (!barge_failed(batch->context) && fill_lanes(&run)) {
            barge_step_in_place(&run.set);
            review_lanes(&run);
        }
        release_run(&run);
    }
    return barge_agree(batch->context, "barge_pagerank_many");
}

static bool suits_steps_in_place(const query_batch *batch) {
    const barge_graph_summary graph = barge_graph_summarize(batch->graph);
    const uint64_t most_vertices = graph.has_locality ? MOST_VERTICES_IN_PLACE : MOST_CACHED_VERTICES;
    return barge_ranks(batch->context) == 1 && !batch->options.dangling_uniform && graph.vertices <= most_vertices;
}

static void release_graph(lane_graph *graph) { barge_free(graph->boosts); }

barge_status barge_answer_in_lanes(const query_batch *batch) {
    size_t open = 0;
    for (size_t query = 0; query < batch->queries.count; query++) open += is_open(batch, query);
    /* A GPU sweeps one vector faster than the CPU sweeps eight. */
    if (open < LEAST_QUERIES || barge_has_gpu(batch->context)) return BARGE_OK;

    __attribute__((cleanup(release_graph))) lane_graph graph = {0};
    bool suits = false;
    BARGE_TRY(barge_lane_graph_measure(&graph, batch, &suits));
    if (!suits) return BARGE_OK;
    return suits_steps_in_place(batch) ? sweep_in_place(&graph, open) : sweep_together(&graph);
}
