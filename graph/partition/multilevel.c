/* The METIS partitioner. While the graph is too large for one rank, all ranks merge its vertices into clusters, which
 * are the vertices of a coarser graph. METIS partitions the coarsest, and each vertex follows its cluster. The first
 * step is made even for a small graph, since it gives what METIS needs: no directions, loops or repeats. */
#include "build/build.h"
#include "clusters.h"
#include "serial_metis.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    CLUSTERS_PER_PART = 64, /* at least, so that parts can be balanced to a few per cent */
    EDGE_WEIGHT = 8,        /* what an out-edge adds to its part's load, against 1 for a vertex */
    LEAST_SHRINKING = 20    /* coarsening is stuck once a step removes less than one vertex in so many */
};

typedef struct level_goal {
    uint32_t parts;
    uint64_t most_arcs; /* to give METIS */
    bool is_stuck;
} level_goal;

static barge_status partition_level(coarse_level *fine, level_goal goal, uint32_t *owners);

/* Partitions the graph of clusters, whose ids are their places, and tells each vertex where its cluster went. */
static barge_status partition_clusters(const coarse_level *fine, const clustering *made, barge_graph *graph,
                                       level_goal goal, uint32_t *owners) {
    barge_context *context = graph->context;
    const uint64_t first = made->first_places[barge_rank(context)];
    const size_t askers = made->to_centres.asked;
    BARGE_SCOPED uint64_t *weights = barge_allocate(context, graph->slots, sizeof *weights);
    BARGE_SCOPED uint32_t *by_slot = barge_allocate(context, graph->slots, sizeof *by_slot);
    BARGE_SCOPED uint32_t *by_place = barge_allocate(context, graph->slots, sizeof *by_place);
    BARGE_SCOPED uint32_t *answers = barge_allocate(context, askers, sizeof *answers);
    if (!barge_failed(context))
        for (uint32_t slot = 0; slot < graph->slots; slot++) weights[slot] = made->weights[graph->ids[slot] - first];

    const uint64_t enough_shrunk = fine->graph->summary.vertices / LEAST_SHRINKING * (LEAST_SHRINKING - 1);
    goal.is_stuck = fine->depth > 0 && graph->summary.vertices > enough_shrunk;
    coarse_level coarse = {.graph = graph,
                           .vertex_weights = weights,
                           .depth = fine->depth + 1,
                           .heaviest_cluster = fine->heaviest_cluster};
    BARGE_TRY(partition_level(&coarse, goal, by_slot));

    for (uint32_t slot = 0; slot < graph->slots; slot++) by_place[graph->ids[slot] - first] = by_slot[slot];
    for (size_t i = 0; i < askers; i++) answers[i] = by_place[made->of_askers[i] - first];
    return barge_route_answer(&made->to_centres, answers, sizeof *answers, owners);
}

static barge_status coarsen(const coarse_level *fine, bool merges, clustering *made, barge_graph **coarse) {
    BARGE_SCOPED uint64_t *places = barge_allocate(fine->graph->context, fine->edges.target_count, sizeof *places);
    BARGE_TRY(barge_clusters_form(fine, merges, made, places));
    /* An edge's weight is the number of the user's edges that it stands for. */
    const relabel_rule rule = {.options = {.undirected = true, .weighted = true, .repeats = BARGE_ADD_WEIGHTS},
                               .skips_loops = true,
                               .forgets_weights = fine->depth == 0};
    return barge_graph_relabel(fine->graph, places, made->first_places, rule, coarse);
}

static barge_status partition_level(coarse_level *fine, level_goal goal, uint32_t *owners) {
    barge_graph *graph = fine->graph;
    BARGE_TRY(barge_graph_adjacency(graph, &fine->edges));
    const uint64_t size = barge_max(graph->summary.arcs, graph->summary.vertices);
    const bool is_small = size <= (goal.is_stuck ? MOST_METIS_ARCS : goal.most_arcs);
    if (is_small && fine->depth > 0)
        return barge_metis_run(graph, fine->vertex_weights, &(barge_assignment){.parts = goal.parts, .owners = owners});
    if (goal.is_stuck)
        barge_fail(graph->context, BARGE_ERROR_LIMIT,
                   "this graph does not shrink enough for METIS; partition it by range");

    __attribute__((cleanup(barge_clusters_release))) clustering made = {0};
    BARGE_SCOPED_GRAPH barge_graph *coarse = NULL;
    BARGE_TRY(coarsen(fine, !is_small, &made, &coarse));
    return partition_clusters(fine, &made, coarse, goal, owners);
}

barge_status barge_partition_metis(barge_graph *graph, barge_assignment *assignment) {
    barge_context *context = graph->context;
    assignment->method = "metis";
    if (!barge_has_metis())
        barge_fail(context, BARGE_ERROR_LIMIT, "this build has no METIS; add libmetis-dev and build again");
    BARGE_SCOPED uint64_t *weights = barge_allocate(context, graph->slots, sizeof *weights);
    BARGE_TRY(barge_agree(context, __func__));
    if (assignment->parts == 1) {
        for (uint32_t slot = 0; slot < graph->slots; slot++) assignment->owners[slot] = 0;
        return BARGE_OK;
    }
    for (uint32_t slot = 0; slot < graph->slots; slot++)
        weights[slot] = EDGE_WEIGHT * (uint64_t)graph->out_degrees[slot] + 1;
    const uint64_t total_weight = EDGE_WEIGHT * graph->summary.arcs + graph->summary.vertices;
    coarse_level finest = {.graph = graph,
                           .vertex_weights = weights,
                           .heaviest_cluster = total_weight / assignment->parts / CLUSTERS_PER_PART};
    const uint64_t *wanted_arcs = assignment->user;
    const level_goal goal = {.parts = assignment->parts,
                             .most_arcs = wanted_arcs ? barge_min(*wanted_arcs, MOST_METIS_ARCS) : USUAL_METIS_ARCS};
    return partition_level(&finest, goal, assignment->owners);
}
