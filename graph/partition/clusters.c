/* Gathers vertices around an independent set of centres. The centres come from a few rounds of Luby's method ("A Simple
 * Parallel Algorithm for the Maximal Independent Set Problem", 1986): a vertex that outranks all its undecided
 * neighbours becomes one. Unlike a matching, this shrinks a star in one step. */
#include "clusters.h"

#include "runtime/runtime.h"
#include "sort/sort.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <string.h>

enum {
    ROUNDS = 3,      /* the few vertices that are still undecided then stay alone */
    RANDOM_BITS = 26 /* of a priority; the bits above them hold the degree's width */
};

/* A vertex's standing is one of these, or its priority while it is undecided. */
static const uint32_t has_joined = 0;
static const uint32_t is_centre = UINT32_MAX;

/* Busy vertices come first, so that a hub gathers its leaves. */
static uint32_t priority(const coarse_level *fine, uint32_t slot) {
    const uint32_t width = barge_bit_width(fine->graph->out_degrees[slot]) + 1;
    const uint64_t hash = barge_mix(fine->graph->ids[slot] + (fine->depth << 56));
    return width << RANDOM_BITS | (uint32_t)(hash >> (64 - RANDOM_BITS));
}

static bool is_undecided(uint32_t standing) { return standing != has_joined && standing != is_centre; }

static bool outranks_neighbors(const coarse_level *fine, const uint32_t *standings, uint32_t slot) {
    for (uint64_t edge = fine->edges.starts[slot]; edge < fine->edges.starts[slot + 1]; edge++)
        if (standings[fine->edges.targets[edge]] > standings[slot]) return false;
    return true;
}

/* The centre at the end of the heaviest edge, with ties broken by a hash; or the vertex itself. */
static uint32_t best_centre(const coarse_level *fine, const uint32_t *standings, uint32_t slot) {
    barge_pair best = {0};
    uint32_t centre = slot;
    for (uint64_t edge = fine->edges.starts[slot]; edge < fine->edges.starts[slot + 1]; edge++) {
        const uint32_t target = fine->edges.targets[edge];
        if (standings[target] != is_centre) continue;
        const uint64_t target_id = barge_edge_target(&fine->edges, edge).id;
        const barge_pair rating = {.key = fine->depth > 0 ? (uint64_t)fine->edges.weights[edge] : 1,
                                   .value = barge_mix(fine->graph->ids[slot] + barge_mix(target_id))};
        if (!barge_pair_less(best, rating)) continue;
        best = rating;
        centre = target;
    }
    return centre;
}

/* Makes the standings in `next` those that all ranks see. */
static barge_status publish(const coarse_level *fine, const uint32_t *next, uint32_t *standings) {
    if (standings && next) memcpy(standings, next, fine->graph->slots * sizeof *next);
    return barge_ghosts_fetch(&fine->edges, standings, sizeof *standings);
}

/* Changes `centres` for the slots that join another vertex. */
static barge_status choose_centres(const coarse_level *fine, uint32_t *centres) {
    const barge_graph *graph = fine->graph;
    BARGE_SCOPED uint32_t *standings = barge_allocate(graph->context, fine->edges.target_count, sizeof *standings);
    BARGE_SCOPED uint32_t *next = barge_allocate(graph->context, graph->slots, sizeof *next);
    if (!barge_failed(graph->context))
        for (uint32_t slot = 0; slot < graph->slots; slot++) next[slot] = priority(fine, slot);

    for (int round = 0; round < ROUNDS; round++) {
        BARGE_TRY(publish(fine, next, standings));
#pragma omp parallel for schedule(dynamic, 1024) num_threads(barge_team(graph->context, graph->arcs))
        for (uint32_t slot = 0; slot < graph->slots; slot++)
            if (is_undecided(standings[slot]) && outranks_neighbors(fine, standings, slot)) next[slot] = is_centre;

        BARGE_TRY(publish(fine, next, standings));
#pragma omp parallel for schedule(dynamic, 1024) num_threads(barge_team(graph->context, graph->arcs))
        for (uint32_t slot = 0; slot < graph->slots; slot++) {
            if (!is_undecided(standings[slot])) continue;
            centres[slot] = best_centre(fine, standings, slot);
            if (centres[slot] != slot) next[slot] = has_joined;
        }
    }
    if (!graph->summary.undirected) return BARGE_OK;

    /* Vertices without edges may go together. */
    uint32_t first_alone = UINT32_MAX;
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        if (graph->out_degrees[slot] > 0) continue;
        if (first_alone == UINT32_MAX) first_alone = slot;
        centres[slot] = first_alone;
    }
    return BARGE_OK;
}

typedef struct join_request {
    barge_address centre;
    uint64_t weight;
} join_request;

static uint32_t rank_of_request(size_t slot, const void *requests) {
    return ((const join_request *)requests)[slot].centre.rank;
}

/* Numbers this rank's clusters from 0, and returns how many there are. A centre whose cluster is full opens another. */
static uint64_t admit(const coarse_level *fine, const join_request *requests, clustering *made) {
    barge_context *context = fine->graph->context;
    const size_t askers = made->to_centres.asked;
    /* Per centre: its latest cluster plus 1. */
    BARGE_SCOPED uint64_t *latest = barge_allocate_zeroed(context, fine->graph->slots, sizeof *latest);
    made->of_askers = barge_allocate(context, askers, sizeof *made->of_askers);
    made->weights = barge_allocate_zeroed(context, askers, sizeof *made->weights);
    if (barge_failed(context)) return 0;
    uint64_t count = 0;
    for (size_t i = 0; i < askers; i++) {
        uint64_t *open = &latest[requests[i].centre.slot];
        if (*open == 0 || made->weights[*open - 1] + requests[i].weight > fine->heaviest_cluster) *open = ++count;
        const uint64_t cluster = *open - 1;
        made->of_askers[i] = cluster;
        made->weights[cluster] += requests[i].weight;
    }
    return count;
}

barge_status barge_clusters_form(const coarse_level *fine, bool merges, clustering *made, uint64_t *places) {
    const barge_graph *graph = fine->graph;
    barge_context *context = graph->context;
    BARGE_SCOPED uint32_t *centres = barge_allocate(context, graph->slots, sizeof *centres);
    BARGE_SCOPED join_request *requests = barge_allocate(context, graph->slots, sizeof *requests);
    BARGE_TRY(barge_agree(context, "barge_partition_metis"));
    for (uint32_t slot = 0; slot < graph->slots; slot++) centres[slot] = slot;
    if (merges) BARGE_TRY(choose_centres(fine, centres));

    for (uint32_t slot = 0; slot < graph->slots; slot++)
        requests[slot] = (join_request){.centre = barge_target_neighbor(&fine->edges, centres[slot]).address,
                                        .weight = fine->vertex_weights[slot]};
    made->to_centres = barge_route_plan(context, graph->slots, rank_of_request, requests);
    BARGE_SCOPED void *asked = NULL;
    BARGE_TRY(barge_route_ask(&made->to_centres, requests, sizeof *requests, &asked));

    const uint64_t clusters = admit(fine, asked, made);
    BARGE_TRY(barge_first_places(context, clusters, &made->first_places));
    for (size_t i = 0; i < made->to_centres.asked; i++) made->of_askers[i] += made->first_places[barge_rank(context)];
    return barge_route_answer(&made->to_centres, made->of_askers, sizeof *places, places);
}

void barge_clusters_release(clustering *made) {
    barge_route_release(&made->to_centres);
    barge_free(made->of_askers);
    barge_free(made->weights);
    barge_free(made->first_places);
}
