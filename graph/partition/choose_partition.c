/* Decides whether METIS would repay its time. It goes by a model rather than by clocks, so that the same command makes
 * the same choice. */
#include "layout/layout.h"
#include "runtime/runtime.h"
#include "serial_metis.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

enum { USUAL_STEPS = 50, SEEDS = 8, MOST_LEVELS = 64, BALL_VERTICES = 40000 };

/* In nanoseconds. A network is taken to carry some 5 Gbit/s for each rank. */
static const double value_on_host = 2, value_between_hosts = 10, serial_arc = 250, parallel_arc = 150,
                    coarsened_arc = 300;

typedef struct ball {
    const barge_adjacency *rows;
    uint8_t *is_inside;
    uint32_t *members;
    _Atomic uint32_t count;
    uint32_t first_of_edge;
} ball;

static void enter(ball *grown, uint32_t slot) {
    if (!grown->is_inside[slot]) grown->members[grown->count++] = slot;
    grown->is_inside[slot] = true;
}

static barge_status take_in(barge_batch batch, void *grown) {
    for (barge_record record; barge_batch_next(&batch, &record);) enter(grown, record.slot);
    return BARGE_OK;
}

static barge_status reach_out(barge_outbox *outbox, uint64_t item, void *user) {
    const ball *grown = user;
    const uint32_t slot = grown->members[grown->first_of_edge + item];
    for (uint64_t edge = grown->rows->starts[slot]; edge < grown->rows->starts[slot + 1]; edge++)
        barge_send(outbox, barge_edge_target(grown->rows, edge).address, NULL, 0);
    return BARGE_OK;
}

/* Grows balls around a few vertices. In a graph with small cuts their edge stays a small part of them. */
static barge_status has_thin_balls(barge_graph *graph, bool *is_thin) {
    barge_context *context = graph->context;
    barge_adjacency rows;
    ball grown = {&rows, barge_allocate_zeroed(context, graph->slots, 1),
                  .members = barge_allocate(context, graph->slots, sizeof(uint32_t))};
    barge_mailbox *mailbox = NULL;
    barge_status status = barge_graph_adjacency(graph, &rows);
    if (status == BARGE_OK)
        status =
            barge_mailbox_create(context, &(barge_mailbox_spec){0, true, graph->slots, 0, take_in, &grown}, &mailbox);
    for (int seed = barge_rank(context); status == BARGE_OK && graph->slots > 0 && seed < SEEDS;
         seed += barge_ranks(context))
        enter(&grown, (uint32_t)(barge_mix((uint64_t)seed + 1) % graph->slots));
    for (int level = 1; status == BARGE_OK; level++) {
        const uint32_t before = grown.count;
        barge_mailbox_produce(mailbox, before - grown.first_of_edge, reach_out, &grown);
        status = barge_flush(mailbox);
        grown.first_of_edge = before;
        uint64_t sizes[] = {grown.count, grown.count - before};
        if (status == BARGE_OK) status = barge_reduce(context, sizes, 2, BARGE_UINT64, BARGE_SUM);
        *is_thin = sizes[1] > 0 && 4 * sizes[1] <= sizes[0];
        if (sizes[1] == 0 || level == MOST_LEVELS || sizes[0] >= barge_min(BALL_VERTICES, graph->summary.vertices / 8))
            break;
    }
    barge_mailbox_destroy(mailbox);
    barge_free(grown.is_inside);
    barge_free(grown.members);
    return status;
}

barge_status barge_partition_auto(barge_graph *graph, barge_assignment *assignment) {
    barge_context *context = graph->context;
    assignment->method = graph->summary.method;
    if (assignment->parts != (uint32_t)barge_ranks(context))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: there must be a part for each rank", __func__);
    uint64_t largest_degree = 0;
    for (uint32_t slot = 0; graph->out.ghosts > 0 && slot < graph->slots; slot++)
        largest_degree = barge_max(largest_degree, graph->out_degrees[slot]);
    const bool is_one_host = barge_context_placement(context).ranks_on_host == barge_ranks(context);
    const double arcs = (double)graph->summary.arcs,
                 steps = assignment->user ? (double)*(const uint64_t *)assignment->user : USUAL_STEPS;
    enum { SAVING, COST, DEGREE, FACTS };
    double most[FACTS] = {steps * graph->out.ghosts * (is_one_host ? value_on_host : value_between_hosts),
                          serial_arc * (double)barge_min(graph->summary.arcs, USUAL_METIS_ARCS) +
                              (parallel_arc + (arcs > USUAL_METIS_ARCS ? coarsened_arc : 0)) * (double)graph->arcs /
                                  barge_threads(context),
                          (double)largest_degree};
    barge_status status = barge_reduce(context, most, FACTS, BARGE_DOUBLE, BARGE_MAX);
    const double least_saving = 1e7; /* not worth the fixed costs */
    const bool has_hubs = most[DEGREE] > BALL_VERTICES;
    bool is_thin = false;
    if (status == BARGE_OK && barge_has_metis() && most[SAVING] > most[COST] + least_saving && !has_hubs)
        status = has_thin_balls(graph, &is_thin);
    assignment->user = NULL;
    return status == BARGE_OK && is_thin ? barge_partition_metis(graph, assignment) : status;
}
