/* Decides whether METIS would repay its time. It goes by a model rather than by clocks, so that the same command makes
 * the same choice. If the model is in favour, it grows balls around a few vertices to see whether the graph has small
 * cuts at all: in a mesh a ball's surface stays a small part of it, and in a social graph it does not. */
#include "base/base.h"
#include "runtime/runtime.h"
#include "serial_metis.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdatomic.h>

enum {
    USUAL_STEPS = 50,      /* about those of a PageRank */
    SEEDS = 8,             /* the balls' centres */
    MOST_LEVELS = 64,      /* each costs a flush */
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

/* This rank's part of the balls. */
typedef struct balls {
    barge_adjacency edges;
    bool *is_inside;
    uint32_t *members; /* in the order in which they were reached */
    _Atomic uint32_t count;
    uint32_t first_of_surface;
} balls;

static void enter(balls *grown, uint32_t slot) {
    if (grown->is_inside[slot]) return;
    grown->is_inside[slot] = true;
    grown->members[grown->count++] = slot;
}

static barge_status take_in(barge_batch batch, void *grown) {
    barge_record record;
    while (barge_batch_next(&batch, &record)) enter(grown, record.slot);
    return BARGE_OK;
}

static barge_status reach_out(barge_outbox *outbox, uint64_t item, void *user) {
    const balls *grown = user;
    const uint32_t slot = grown->members[grown->first_of_surface + item];
    for (uint64_t edge = grown->edges.starts[slot]; edge < grown->edges.starts[slot + 1]; edge++)
        barge_send(outbox, barge_edge_target(&grown->edges, edge).address, NULL, 0);
    return BARGE_OK;
}

static barge_status grow(const barge_graph *graph, barge_mailbox *mailbox, balls *grown, bool *is_thin) {
    barge_context *context = graph->context;
    if (graph->slots > 0)
        for (int seed = barge_rank(context); seed < SEEDS; seed += barge_ranks(context))
            enter(grown, (uint32_t)(barge_mix((uint64_t)seed + 1) % graph->slots));
    const uint64_t large_enough = barge_min(BALL_VERTICES, graph->summary.vertices / BALLS_PER_GRAPH);
    for (int level = 0; level < MOST_LEVELS; level++) {
        const uint32_t before = grown->count;
        barge_mailbox_produce(mailbox, before - grown->first_of_surface, reach_out, grown);
        BARGE_TRY(barge_flush(mailbox));
        grown->first_of_surface = before;

        enum { INSIDE, SURFACE, SIZES };
        uint64_t sizes[SIZES] = {[INSIDE] = grown->count, [SURFACE] = grown->count - before};
        BARGE_TRY(barge_reduce(context, sizes, SIZES, BARGE_UINT64, BARGE_SUM));
        *is_thin = sizes[SURFACE] > 0 && THIN_SURFACE * sizes[SURFACE] <= sizes[INSIDE];
        if (sizes[SURFACE] == 0 || sizes[INSIDE] >= large_enough) break;
    }
    return BARGE_OK;
}

static barge_status has_small_cuts(barge_graph *graph, bool *answer) {
    barge_context *context = graph->context;
    BARGE_SCOPED bool *is_inside = barge_allocate_zeroed(context, graph->slots, sizeof *is_inside);
    BARGE_SCOPED uint32_t *members = barge_allocate(context, graph->slots, sizeof *members);
    balls grown = {.is_inside = is_inside, .members = members};
    BARGE_TRY(barge_graph_adjacency(graph, &grown.edges));
    const barge_mailbox_spec spec = {.by_slot = true, .slots = graph->slots, .handler = take_in, .user = &grown};
    barge_mailbox *mailbox = NULL;
    BARGE_TRY(barge_mailbox_create(context, &spec, &mailbox));
    const barge_status status = grow(graph, mailbox, &grown, answer);
    barge_mailbox_destroy(mailbox);
    return status;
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
