/* Weakly connected components. Most graphs have one giant component, which a search from a hub finds while looking at
 * few of its edges, as in the Multistep method (Slota, Rajamanickam and Madduri, 2014). The ends of the other edges are
 * then joined by union-find. The search is cut short where it would take many steps, and left out where ids have
 * locality, which makes joining as cheap. */
#include "paths/paths.h"
#include "runtime/runtime.h"
#include "sort/sort.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/sets.h>

enum { MOST_LEVELS = 24 };

static void keep_busiest(void *into, const void *from, size_t count BARGE_UNUSED, void *user BARGE_UNUSED) {
    if (barge_pair_less(*(barge_pair *)into, *(const barge_pair *)from)) memcpy(into, from, sizeof(barge_pair));
}

/* The busiest of some vertices will do. */
static barge_status search_from_hub(barge_graph *graph, uint32_t *depths) {
    barge_pair hub = {0, 0};
    for (uint64_t slot = 0; slot < barge_graph_slots(graph); slot += 1 + slot / 1024)
        keep_busiest(&hub, &(barge_pair){barge_graph_out_degrees(graph)[slot], barge_graph_ids(graph)[slot]}, 1, NULL);
    BARGE_TRY(barge_reduce_with(barge_graph_context(graph), &hub, 1, sizeof hub, keep_busiest, NULL));
    const barge_search_options options = {.parameters = &hub.value,
                                          .parameter_bytes = sizeof hub.value,
                                          .ignores_direction = true,
                                          .max_steps = MOST_LEVELS};
    return barge_search_depths(graph, &options, depths, NULL);
}

/* Returns the first slot that the search reached, if any. Without a search, `depths` is null. */
static uint32_t join_edges(const barge_graph *graph, const barge_adjacency *out, const uint32_t *depths,
                           const barge_sets *sets) {
    const uint32_t slots = barge_graph_slots(graph);
    uint32_t first = depths ? 0 : slots;
    while (first < slots && depths[first] == BARGE_UNREACHED) first++;
#pragma omp parallel num_threads(barge_team(barge_graph_context(graph), slots))
    {
#pragma omp for schedule(static)
        for (uint32_t slot = first; slot < slots; slot++)
            if (depths[slot] != BARGE_UNREACHED) barge_sets_adopt(sets, first, slot);
#pragma omp for schedule(dynamic, 16384) nowait
        for (uint32_t slot = 0; slot < slots; slot++)
            if (!depths || depths[slot] >= MOST_LEVELS)
                barge_sets_join(sets, slot, out->targets + out->starts[slot],
                                out->starts[slot + 1] - out->starts[slot]);
    }
    return first;
}

barge_status barge_wcc(barge_graph *graph, uint64_t *components) {
    barge_adjacency out;
    BARGE_TRY(barge_graph_adjacency(graph, &out));
    BARGE_SCOPED uint32_t *depths = NULL;
    if (!barge_graph_summarize(graph).has_locality) {
        depths = barge_allocate(barge_graph_context(graph), barge_graph_slots(graph), sizeof *depths);
        BARGE_TRY(search_from_hub(graph, depths));
    }
    __attribute__((cleanup(barge_sets_release))) barge_sets sets = {0};
    BARGE_TRY(barge_sets_create(&out, &sets));
    const uint32_t reached = join_edges(graph, &out, depths, &sets);
    return barge_sets_label(&sets, reached < barge_graph_slots(graph) ? reached : BARGE_NOWHERE, components);
}
