/* The METIS partitioner. While the graph is too large for one rank, all ranks merge vertices around an independent set
 * of centres. Merging also gives what METIS needs: an undirected graph without loops or repeats. */
#include "build/build.h"
#include "ids/ids.h"
#include "runtime/runtime.h"
#include "serial_metis.h"
#include "sort/sort.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum { ROUNDS = 3, CLUSTERS_PER_PART = 64 };
static const uint32_t has_joined = 0, is_centre = UINT32_MAX; /* any other standing is an undecided vertex's priority */

typedef struct level {
    barge_graph *graph;
    barge_adjacency rows;
    const uint64_t *weights;
    uint64_t depth, most_arcs, heaviest_cluster;
    bool is_stuck;
} level;

/* Busy vertices come first, so that a hub gathers its leaves. */
static uint32_t priority(const level *fine, uint32_t slot) {
    return (barge_bit_width(fine->graph->out_degrees[slot]) + 1) << 26 |
           (uint32_t)(barge_mix(fine->graph->ids[slot] + (fine->depth << 56)) >> 38);
}

static bool leads(const level *fine, const uint32_t *standings, uint32_t slot) {
    for (uint64_t edge = fine->rows.starts[slot]; edge < fine->rows.starts[slot + 1]; edge++)
        if (standings[fine->rows.targets[edge]] > standings[slot]) return false;
    return true;
}

/* The centre at the end of the heaviest edge, or the vertex itself. */
static uint32_t best_centre(const level *fine, const uint32_t *standings, uint32_t slot) {
    barge_pair best = {0, 0};
    uint32_t centre = slot;
    for (uint64_t edge = fine->rows.starts[slot]; edge < fine->rows.starts[slot + 1]; edge++) {
        const uint32_t target = fine->rows.targets[edge];
        if (standings[target] != is_centre) continue;
        const barge_pair rating = {
            fine->depth > 0 ? (uint64_t)fine->rows.weights[edge] : 1,
            barge_mix(fine->graph->ids[slot] + barge_mix(barge_edge_target(&fine->rows, edge).id))};
        if (!barge_pair_less(best, rating)) continue;
        best = rating;
        centre = target;
    }
    return centre;
}

static barge_status choose_centres(const level *fine, uint32_t *centres) {
    const barge_graph *graph = fine->graph;
    uint32_t *standings = barge_allocate(graph->context, fine->rows.target_count, sizeof *standings);
    uint32_t *next = barge_allocate(graph->context, graph->slots, sizeof *next);
    for (uint32_t slot = 0; next && slot < graph->slots; slot++) next[slot] = priority(fine, slot);
    barge_status status = BARGE_OK;
    for (int half_round = 0; half_round < 2 * ROUNDS && status == BARGE_OK; half_round++) {
        if (standings && next) memcpy(standings, next, graph->slots * sizeof *next);
        status = barge_ghosts_fetch(&fine->rows, standings, sizeof *standings);
#pragma omp parallel for schedule(dynamic, 1024) num_threads(barge_team(graph->context, graph->arcs))
        for (uint32_t slot = 0; slot < (status == BARGE_OK && standings && next ? graph->slots : 0); slot++) {
            if (standings[slot] == has_joined || standings[slot] == is_centre) continue;
            if (half_round % 2 == 0 && leads(fine, standings, slot)) next[slot] = is_centre;
            if (half_round % 2 == 1 && (centres[slot] = best_centre(fine, standings, slot)) != slot)
                next[slot] = has_joined;
        }
    }
    /* Vertices without edges may go together. */
    for (uint32_t slot = 0, first = UINT32_MAX; status == BARGE_OK && graph->summary.undirected && slot < graph->slots;
         slot++)
        if (graph->out_degrees[slot] == 0) centres[slot] = first = (uint32_t)barge_min(first, slot);
    barge_free(standings);
    barge_free(next);
    return status;
}

typedef struct clustering {
    route path;         /* from the vertices to their centres */
    uint64_t *clusters; /* of the vertices that asked this rank, numbered over all ranks */
    uint64_t *weights;  /* of this rank's clusters */
    uint64_t *first_places;
} clustering;

static uint32_t rank_of_request(size_t slot, const void *requests) {
    return (uint32_t)(((const barge_pair *)requests)[slot].key >> 32);
}

/* A centre whose cluster is full opens another. Returns how many there are. */
static uint64_t admit(const level *fine, const barge_pair *requests, clustering *made) {
    barge_context *context = fine->graph->context;
    uint64_t *open = barge_allocate_zeroed(context, fine->graph->slots, sizeof *open), count = 0; /* a cluster plus 1 */
    made->clusters = barge_allocate(context, made->path.asked, sizeof *made->clusters);
    made->weights = barge_allocate_zeroed(context, made->path.asked, sizeof *made->weights);
    for (size_t i = 0; !barge_failed(context) && i < made->path.asked; i++) {
        uint64_t *cluster = &open[(uint32_t)requests[i].key];
        if (*cluster == 0 || made->weights[*cluster - 1] + requests[i].value > fine->heaviest_cluster)
            *cluster = ++count;
        made->weights[made->clusters[i] = *cluster - 1] += requests[i].value;
    }
    barge_free(open);
    return count;
}

/* Sets each slot's cluster in `places`. Unless it `merges`, each vertex is alone in one. */
static barge_status form_clusters(const level *fine, bool merges, clustering *made, uint64_t *places) {
    const barge_graph *graph = fine->graph;
    barge_context *context = graph->context;
    uint32_t *centres = barge_allocate(context, graph->slots, sizeof *centres);
    barge_pair *requests = barge_allocate(context, graph->slots, sizeof *requests);
    for (uint32_t slot = 0; centres && slot < graph->slots; slot++) centres[slot] = slot;
    barge_status status = merges ? choose_centres(fine, centres) : barge_agree(context, "barge_partition_metis");
    for (uint32_t slot = 0; status == BARGE_OK && centres && slot < graph->slots; slot++) {
        const barge_address centre = barge_target_neighbor(&fine->rows, centres[slot]).address;
        requests[slot] = (barge_pair){(uint64_t)centre.rank << 32 | centre.slot, fine->weights[slot]};
    }
    void *asked = NULL;
    if (status == BARGE_OK) made->path = barge_route_plan(context, graph->slots, rank_of_request, requests);
    if (status == BARGE_OK) status = barge_route_ask(&made->path, requests, sizeof *requests, &asked);
    if (status == BARGE_OK) status = barge_first_places(context, admit(fine, asked, made), &made->first_places);
    for (size_t i = 0; status == BARGE_OK && i < made->path.asked; i++)
        made->clusters[i] += made->first_places[barge_rank(context)];
    if (status == BARGE_OK) status = barge_route_answer(&made->path, made->clusters, sizeof *places, places);
    barge_free(centres);
    barge_free(requests);
    barge_free(asked);
    return status;
}

static barge_status partition_level(level fine, barge_assignment *assignment);

/* Partitions the graph of clusters, and tells each vertex where its cluster went. */
static barge_status partition_clusters(const level *fine, const clustering *made, barge_graph *graph,
                                       barge_assignment *assignment) {
    barge_context *context = graph->context;
    const uint64_t first = made->first_places[barge_rank(context)];
    uint64_t *weights = barge_allocate(context, graph->slots, sizeof *weights);
    uint32_t *owners = barge_allocate(context, 2 * (size_t)graph->slots + made->path.asked, sizeof *owners);
    for (uint32_t slot = 0; weights && slot < graph->slots; slot++)
        weights[slot] = made->weights[graph->ids[slot] - first];
    const bool is_stuck = fine->depth > 0 && graph->summary.vertices > fine->graph->summary.vertices / 20 * 19;
    const level coarse = {graph, {0}, weights, fine->depth + 1, fine->most_arcs, fine->heaviest_cluster, is_stuck};
    barge_status status = partition_level(coarse, &(barge_assignment){.parts = assignment->parts, .owners = owners});
    if (status == BARGE_OK && owners) {
        uint32_t *by_cluster = owners + graph->slots, *answers = by_cluster + graph->slots;
        for (uint32_t slot = 0; slot < graph->slots; slot++) by_cluster[graph->ids[slot] - first] = owners[slot];
        for (size_t i = 0; i < made->path.asked; i++) answers[i] = by_cluster[made->clusters[i] - first];
        status = barge_route_answer(&made->path, answers, sizeof *answers, assignment->owners);
    }
    barge_free(weights);
    barge_free(owners);
    return status;
}

static barge_status partition_level(level fine, barge_assignment *assignment) {
    barge_context *context = fine.graph->context;
    const barge_graph_summary size = fine.graph->summary;
    barge_status status = barge_graph_adjacency(fine.graph, &fine.rows);
    if (status != BARGE_OK) return status;
    const bool is_small = barge_max(size.arcs, size.vertices) <= (fine.is_stuck ? MOST_METIS_ARCS : fine.most_arcs);
    if (is_small && fine.depth > 0) return barge_metis_run(fine.graph, fine.weights, assignment);
    if (fine.is_stuck)
        barge_fail(context, BARGE_ERROR_LIMIT, "this graph does not shrink enough for METIS; partition it by range");

    clustering made = {0};
    barge_graph *coarse = NULL;
    uint64_t *places = barge_allocate(context, fine.rows.target_count, sizeof *places);
    const relabel_rule rule = {
        {true, true, .repeats = BARGE_ADD_WEIGHTS}, .skips_loops = true, .forgets_weights = fine.depth == 0};
    status = form_clusters(&fine, !is_small, &made, places);
    if (status == BARGE_OK) status = barge_graph_relabel(fine.graph, places, made.first_places, rule, &coarse);
    barge_free(places);
    if (status == BARGE_OK) status = partition_clusters(&fine, &made, coarse, assignment);
    barge_graph_destroy(coarse);
    barge_route_release(&made.path);
    barge_free(made.clusters);
    barge_free(made.weights);
    barge_free(made.first_places);
    return status;
}

barge_status barge_partition_metis(barge_graph *graph, barge_assignment *assignment) {
    enum { EDGE_WEIGHT = 8 }; /* against 1 for a vertex */
    barge_context *context = graph->context;
    assignment->method = "metis";
    if (!barge_has_metis())
        barge_fail(context, BARGE_ERROR_LIMIT, "this build has no METIS; add libmetis-dev and build again");
    if (assignment->parts == 1) {
        memset(assignment->owners, 0, graph->slots * sizeof *assignment->owners);
        return barge_agree(context, __func__);
    }
    uint64_t *weights = barge_allocate(context, graph->slots, sizeof *weights);
    for (uint32_t slot = 0; weights && slot < graph->slots; slot++)
        weights[slot] = EDGE_WEIGHT * (uint64_t)graph->out_degrees[slot] + 1;
    const uint64_t total = EDGE_WEIGHT * graph->summary.arcs + graph->summary.vertices;
    const uint64_t most_arcs =
        assignment->user ? barge_min(*(const uint64_t *)assignment->user, MOST_METIS_ARCS) : USUAL_METIS_ARCS;
    const level finest = {graph, {0}, weights, 0, most_arcs, total / assignment->parts / CLUSTERS_PER_PART, false};
    const barge_status status = partition_level(finest, assignment);
    barge_free(weights);
    return status;
}
