/* Decides whether METIS would repay its time. It goes by a model rather than by clocks, so that the same command makes
 * the same choice. If the model is in favour, it grows balls around a few vertices to see whether the graph has small
 * cuts at all: in a mesh a ball's surface stays a small part of it, and in a social graph it does not. */
#include "base/base.h"
#include "runtime/runtime.h"
#include "serial_metis.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/program.h>

enum {
    USUAL_STEPS = 50,      /* about those of a PageRank */
    SEEDS = 8,             /* the balls' centres */
    MOST_LEVELS = 64,      /* each costs an exchange */
    BALL_VERTICES = 40000, /* enough to tell; one vertex with more neighbours would spoil the test */
    BALLS_PER_GRAPH = 8,   /* the balls stop at this part of the graph, before they run out of room */
    THIN_SURFACE = 4       /* a surface is thin if it is at most this part of the balls */
};

/* In nanoseconds. A network is taken to carry some 5 Gbit/s for each rank. */
static const double value_on_host = 2;
static const double value_between_hosts = 10;
static const double metis_arc = 250;
static const double rebuilt_arc = 150;
static const double coarsened_arc = 300;
static const double fixed_costs = 1e7;

/* A breadth-first search from the vertices that start inside. Its frontier is the balls' surface. */
typedef bool ball_state, ball_message;
BARGE_FN bool ball_identity(void) { return false; }
BARGE_FN bool ball_combine(bool a, bool b) { return a || b; }
BARGE_FN bool ball_emit(const bool *is_inside, barge_vertex v BARGE_UNUSED) { return *is_inside; }
BARGE_FN bool ball_is_settled(const bool *is_inside, bool is_reached) { return *is_inside || is_reached; }
BARGE_FN bool ball_start(const bool *is_inside, barge_vertex v BARGE_UNUSED, barge_step *step BARGE_UNUSED) {
    return *is_inside;
}
BARGE_FN bool ball_update(bool *is_inside, bool is_reached, barge_vertex v BARGE_UNUSED,
                          barge_step *step BARGE_UNUSED) {
    *is_inside = is_reached;
    return is_reached;
}
#define BARGE_PROGRAM ball
#define BARGE_SETTLES
#include <barge/program.inc>

typedef struct ball_sizes {
    uint64_t inside, surface, large_enough;
} ball_sizes;

static barge_status measure(barge_between_steps *between, void *user) {
    ball_sizes *sizes = user;
    sizes->surface = between->active;
    sizes->inside += between->active;
    between->stops = between->step->number > 0 && sizes->inside >= sizes->large_enough;
    return BARGE_OK;
}

static barge_status has_small_cuts(barge_graph *graph, bool *answer) {
    barge_context *context = graph->context;
    BARGE_SCOPED bool *is_inside = barge_allocate_zeroed(context, graph->slots, sizeof *is_inside);
    if (is_inside && graph->slots > 0)
        for (int seed = barge_rank(context); seed < SEEDS; seed += barge_ranks(context))
            is_inside[barge_mix((uint64_t)seed + 1) % graph->slots] = true;
    ball_sizes sizes = {.large_enough = barge_min(BALL_VERTICES, graph->summary.vertices / BALLS_PER_GRAPH)};
    const barge_program_options options = {
        .max_steps = MOST_LEVELS, .steps = BARGE_STEPS_SPARSE, .between_steps = measure, .user = &sizes};
    BARGE_TRY(ball_run(graph, &options, is_inside, NULL));
    *answer = sizes.surface > 0 && THIN_SURFACE * sizes.surface <= sizes.inside;
    return BARGE_OK;
}

/* What this rank would save if it had nothing to send. */
static double most_saving(const barge_graph *graph, double steps) {
    const bool is_one_host = barge_context_placement(graph->context).ranks_on_host == barge_ranks(graph->context);
    return steps * graph->out.ghosts * (is_one_host ? value_on_host : value_between_hosts);
}

static double cost_of_metis(const barge_graph *graph) {
    const double serial = metis_arc * (double)barge_min(graph->summary.arcs, USUAL_METIS_ARCS);
    const double per_own_arc = rebuilt_arc + (graph->summary.arcs > USUAL_METIS_ARCS ? coarsened_arc : 0);
    return serial + per_own_arc * (double)graph->arcs / barge_threads(graph->context);
}

barge_status barge_partition_auto(barge_graph *graph, barge_assignment *assignment) {
    barge_context *context = graph->context;
    const uint64_t *steps = assignment->user;
    assignment->user = NULL;
    assignment->method = graph->summary.method;
    if (assignment->parts != (uint32_t)barge_ranks(context))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: there must be a part for each rank", __func__);

    uint64_t largest_degree = 0;
    if (graph->out.ghosts > 0)
        for (uint32_t slot = 0; slot < graph->slots; slot++)
            largest_degree = barge_max(largest_degree, graph->out_degrees[slot]);
    enum { SAVING, COST, DEGREE, FACTS };
    double most[FACTS] = {[SAVING] = most_saving(graph, steps ? (double)*steps : USUAL_STEPS),
                          [COST] = cost_of_metis(graph),
                          [DEGREE] = (double)largest_degree};
    BARGE_TRY(barge_reduce(context, most, FACTS, BARGE_DOUBLE, BARGE_MAX));
    if (!barge_has_metis() || most[SAVING] <= most[COST] + fixed_costs || most[DEGREE] > BALL_VERTICES) return BARGE_OK;

    bool pays = false;
    BARGE_TRY(has_small_cuts(graph, &pays));
    return pays ? barge_partition_metis(graph, assignment) : BARGE_OK;
}
