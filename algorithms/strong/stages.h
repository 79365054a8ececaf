/* The stages of scc.c. Those that return a status are collective. */
#ifndef BARGE_STRONG_STAGES_H
#define BARGE_STRONG_STAGES_H

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/program.h>

/* A search that needs more steps than this is given up: the graph is deep, and other stages suit it better. */
enum { MOST_SEARCH_STEPS = 64 };

/* What is known of a vertex's component. */
typedef struct finding {
    uint64_t label; /* the lowest id that is known to be in it */
    /* Vertices that differ in this pair are in different components. If its two are equal, the label is final. */
    uint64_t part[2];
} finding;

static inline bool is_final(const finding *found) { return found->part[0] == found->part[1]; }

static inline bool is_same_part(const finding *a, const finding *b) {
    return a->part[0] == b->part[0] && a->part[1] == b->part[1];
}

/* giant.c. Finds the component of a hub, unless the graph is deep. `is_member` is per target number, and starts as
 * zeros. `*label` gets the lowest id among the members, if there are any. */
barge_status barge_scc_find_giant(barge_graph *graph, const barge_adjacency *out, uint8_t *is_member, uint64_t *label);

/* tarjan.c. Finds the components that this rank's own edges form among the slots that are not `left_out`, which may be
 * null. Each of those slots gets its leader: the one of its component with the lowest id. */
barge_status barge_scc_tarjan(barge_graph *graph, const barge_adjacency *out, const uint8_t *left_out,
                              uint32_t *leaders);

/* trimming.c. Makes the labels final of the slots that no cycle reaches, or of as many as it finds in time. */
barge_status barge_scc_trim(barge_graph *graph, finding *found);

/* coloring.c. Finds some components, and splits the other vertices into parts. `found` is per target number, and is
 * filled for the slots, unless that would take more than `max_steps` in a direction; 0 sets no limit. */
barge_status barge_scc_color(barge_graph *graph, const barge_adjacency *out, uint64_t max_steps, finding *found,
                             bool *is_filled);

/* contract.c. Makes the graph of the edges that are still in doubt, between the labels of their ends; the caller owns
 * it. `found` is per target number, and is filled for the slots. `has_edge` is set for the slots that keep an out-edge.
 */
barge_status barge_scc_contract(barge_graph *graph, const barge_adjacency *out, finding *found, bool *has_edge,
                                barge_graph **rest);

#endif
