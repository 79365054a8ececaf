/* Gathers a graph on rank 0 for METIS's multilevel k-way partitioning (Karypis and Kumar, "Multilevel k-way
 * Partitioning Scheme for Irregular Graphs", 1998).
 *
 * METIS checks nothing, complains on standard output when a heavy vertex leaves a part empty, takes over SIGTERM and
 * SIGABRT to report its own errors, and reseeds rand(). It therefore runs in a child process. */
#include "serial_metis.h"

#include "comm/comm.h"
#include "isolate.h"
#include "layout/layout.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <metis.h>

enum {
    FEWEST_VERTICES_PER_PART = 8, /* with fewer, METIS leaves parts empty */
    IMBALANCE_PER_THOUSAND = 15   /* half of its default, since the largest part sets the pace of every step */
};

/* One rank's vertices, or all of them rank after rank. */
typedef struct metis_graph {
    idx_t *degrees, *vertex_weights;
    idx_t *targets, *edge_weights;
} metis_graph;

typedef struct metis_problem {
    metis_graph graph;
    idx_t *starts;
    idx_t vertices, parts;
} metis_problem;

bool barge_has_metis(void) { return true; }

static void release(metis_graph *graph) {
    barge_free(graph->degrees);
    barge_free(graph->vertex_weights);
    barge_free(graph->targets);
    barge_free(graph->edge_weights);
}

static int call_metis(void *owners, const void *user) {
    metis_problem problem = *(const metis_problem *)user;
    idx_t options[METIS_NOPTIONS];
    METIS_SetDefaultOptions(options);
    options[METIS_OPTION_UFACTOR] = IMBALANCE_PER_THOUSAND;
    idx_t constraints = 1;
    idx_t cut = 0;
    return METIS_PartGraphKway(&problem.vertices, &constraints, problem.starts, problem.graph.targets,
                               problem.graph.vertex_weights, NULL, problem.graph.edge_weights, &problem.parts, NULL,
                               NULL, options, &cut, owners);
}

/* Cuts the vertices into runs of equal weight. Each goes where its middle lies. */
static void split_evenly(const metis_problem *problem, idx_t *owners) {
    const idx_t *weights = problem->graph.vertex_weights;
    uint64_t total = 0;
    for (idx_t i = 0; i < problem->vertices; i++) total += (uint64_t)weights[i];
    uint64_t before = 0;
    for (idx_t i = 0; i < problem->vertices; i++) {
        const uint64_t middle = before + (uint64_t)weights[i] / 2;
        owners[i] = (idx_t)(middle * (uint64_t)problem->parts / barge_max(total, 1));
        before += (uint64_t)weights[i];
    }
}

static void solve(barge_context *context, metis_problem problem, idx_t *owners) {
    const size_t vertices = (size_t)problem.vertices;
    BARGE_SCOPED idx_t *starts = barge_allocate_zeroed(context, vertices + 1, sizeof *starts);
    if (!starts) return;
    for (size_t i = 0; i < vertices; i++) starts[i + 1] = starts[i] + problem.graph.degrees[i];
    problem.starts = starts;
    if (starts[vertices] == 0 || vertices < FEWEST_VERTICES_PER_PART * (size_t)problem.parts) {
        split_evenly(&problem, owners);
        return;
    }
    int code = METIS_OK;
    if (!barge_run_isolated(context, "METIS", call_metis, &problem, owners, vertices * sizeof *owners, &code)) return;
    if (code == METIS_ERROR_MEMORY)
        barge_fail(context, BARGE_ERROR_MEMORY, "out of memory on rank 0, in METIS");
    else if (code != METIS_OK)
        barge_fail(context, BARGE_ERROR_LIMIT, "METIS failed with code %d; partition this graph by range", code);
}

/* Numbers the vertices rank after rank, and scales the weights down until their sums fit 32 bits. */
static barge_status convert(const barge_graph *graph, const uint64_t *vertex_weights, metis_graph *own) {
    barge_context *context = graph->context;
    own->degrees = barge_allocate(context, graph->slots, sizeof(idx_t));
    own->vertex_weights = barge_allocate(context, graph->slots, sizeof(idx_t));
    own->targets = barge_allocate(context, graph->arcs, sizeof(idx_t));
    own->edge_weights = barge_allocate(context, graph->arcs, sizeof(idx_t));
    BARGE_SCOPED idx_t *numbers = barge_allocate(context, target_count(graph), sizeof *numbers);

    enum { OF_VERTICES, OF_EDGES, TOTALS };
    double totals[TOTALS] = {0};
    for (uint32_t slot = 0; slot < graph->slots; slot++) totals[OF_VERTICES] += (double)vertex_weights[slot];
    for (uint64_t edge = 0; edge < graph->arcs; edge++) totals[OF_EDGES] += graph->out.weights[edge];
    BARGE_TRY(barge_reduce(context, totals, TOTALS, BARGE_DOUBLE, BARGE_SUM));
    const uint64_t vertex_unit = (uint64_t)totals[OF_VERTICES] / MOST_METIS_ARCS + 1;
    const uint64_t edge_unit = (uint64_t)totals[OF_EDGES] / MOST_METIS_ARCS + 1;

    uint64_t first = 0;
    BARGE_TRY(barge_prefix_sum(context, graph->slots, &first, NULL));
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        numbers[slot] = (idx_t)(first + slot);
        own->degrees[slot] = (idx_t)graph->out_degrees[slot];
        own->vertex_weights[slot] = (idx_t)barge_divide_up(vertex_weights[slot], vertex_unit);
    }
    BARGE_TRY(barge_csr_fetch(graph, &graph->out, numbers, sizeof *numbers));
    for (uint64_t edge = 0; edge < graph->arcs; edge++) {
        own->targets[edge] = numbers[graph->out.targets[edge]];
        own->edge_weights[edge] = (idx_t)barge_divide_up((uint64_t)graph->out.weights[edge], edge_unit);
    }
    return BARGE_OK;
}

/* Replaces `*numbers` by those of all ranks on rank 0, and by null elsewhere. */
static barge_status gather(barge_context *context, idx_t **numbers, uint64_t count, uint64_t *bytes_by_rank) {
    void *gathered = NULL;
    BARGE_TRY(barge_gather(context, 0, *numbers, count * sizeof(idx_t), &gathered, bytes_by_rank));
    barge_free(*numbers);
    *numbers = gathered;
    return BARGE_OK;
}

barge_status barge_metis_run(barge_graph *graph, const uint64_t *vertex_weights, barge_assignment *assignment) {
    barge_context *context = graph->context;
    BARGE_SCOPED uint64_t *bytes_by_rank =
        barge_allocate_zeroed(context, (size_t)barge_ranks(context), sizeof *bytes_by_rank);
    __attribute__((cleanup(release))) metis_graph arrays = {0};
    BARGE_TRY(convert(graph, vertex_weights, &arrays));
    BARGE_TRY(gather(context, &arrays.degrees, graph->slots, bytes_by_rank));
    BARGE_TRY(gather(context, &arrays.vertex_weights, graph->slots, NULL));
    BARGE_TRY(gather(context, &arrays.targets, graph->arcs, NULL));
    BARGE_TRY(gather(context, &arrays.edge_weights, graph->arcs, NULL));

    const uint64_t vertices = graph->summary.vertices;
    const metis_problem problem = {.graph = arrays, .vertices = (idx_t)vertices, .parts = (idx_t)assignment->parts};
    BARGE_SCOPED idx_t *owners = barge_rank(context) == 0 ? barge_allocate(context, vertices, sizeof *owners) : NULL;
    if (owners) solve(context, problem, owners);

    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(barge_alltoallv(context, owners, bytes_by_rank, 1, &received, NULL));
    const idx_t *own_owners = received;
    for (uint32_t slot = 0; slot < graph->slots; slot++) assignment->owners[slot] = (uint32_t)own_owners[slot];
    return BARGE_OK;
}
