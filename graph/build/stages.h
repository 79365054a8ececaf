/* The stages that turn stored edges into a graph, in the order in which they run.
 *
 * A key is a number below 2^32 that stands for an id on this rank, in the ids' order. Where ids are dense it is just
 * the id less the lowest one. Stages that return bool are local and record their failure. */
#ifndef BARGE_BUILD_STAGES_H
#define BARGE_BUILD_STAGES_H

#include "build.h"
#include "edge_store.h"
#include "ids/ids.h"
#include "layout/layout.h"

#include <barge/names.h>

typedef struct graph_build {
    barge_context *context;
    barge_graph *graph;
    edge_store store;
    page_list pages;
    edge_store declared; /* vertices, as loops */
    page_list declared_pages;

    /* Names. Their numbers depend on timing, so those edges are not binned: that would shuffle them. */
    name_table *name_table;
    edge_store named;
    atomic_bool declares_names;
    barge_text_list directory;     /* this rank's range of the names, in order */
    uint64_t *directory_first_ids; /* per rank; null if the graph has no names */

    uint64_t lowest_id, highest_id; /* over all ranks */

    /* Keys. Pages hold a key plus `key_base`. */
    uint64_t keys;
    uint32_t key_base;
    uint64_t *id_of_key; /* null for dense ids */
    uint64_t *present;   /* a bit per key */
    uint64_t first_own_key, own_keys;
    uint64_t *row_cursors; /* per own key: its out-degree, and then where its next edge goes */

    /* The boundary: keys that others own, and own keys that others have edges to, both in rank order. */
    uint64_t *ghost_keys, *ghost_counts;
    uint64_t *wanted_keys, *wanted_counts;
    uint64_t ghosts, wanted;
    uint64_t declared_count; /* own vertices that were declared; they follow the wanted in `wanted_keys` */

    uint32_t *target_of_key; /* a slot or a ghost */
    uint64_t collapsed_arcs, collapsed_loops;
} graph_build;

/* If there are names, gives them ids, and stores their edges by those. */
barge_status barge_build_directory(graph_build *build);

/* Chooses the ranks' first ids, unless they are given, and sends every edge to its source's owner. */
barge_status barge_build_distribute(graph_build *build, const uint64_t *first_ids);

/* Finds the keys, their out-degrees, and the boundary. */
barge_status barge_build_keys(graph_build *build);

/* Gives the own keys their slots. */
bool barge_build_slots(graph_build *build);

/* Numbers the ghosts and plans the halo. */
barge_status barge_build_ghosts(graph_build *build);

/* Allocates the rows, and a tally that becomes the graph's. */
span_tally barge_build_begin_csr(barge_graph *graph);

/* Sorts the edges by source slot. */
bool barge_build_csr(graph_build *build);

bool barge_build_collapse(graph_build *build, barge_repeats rule);

/* Brings each slot its name from the directory. */
barge_status barge_build_names(graph_build *build);

/* Frees all but the graph. */
void barge_build_release(graph_build *build);

/* Finds the boundary for dense keys, given which are `present`. */
barge_status barge_build_dense_boundary(graph_build *build);

/* barge_builder_finish as far as the rows, for a graph whose ids are places: each rank owns all those from its own
 * first up to the next. */
barge_status barge_builder_finish_placed(barge_builder *builder, const uint64_t *first_places, barge_graph **created);

/* Takes a graph from rows to what was asked for, or destroys it and sets it to null. */
barge_status barge_graph_arrange(barge_graph **graph, barge_arrangement wanted);

/* For a graph that was built with its vertices' places in one list as their ids: gives them their real ids, and
 * takes over their texts. All three are for this rank's places, from `first_place`. */
void barge_graph_adopt(barge_graph *graph, uint64_t first_place, const uint64_t *ids, barge_text_list *names,
                       barge_text_list *labels);

enum { SHORT_EDGE_SPAN = 1 << 14 };
static const uint64_t most_keys = UINT32_MAX - 4 * BARGE_SPAN_SLOTS;

static inline bool is_short_edge(uint32_t source, uint32_t target) {
    return source - target + SHORT_EDGE_SPAN < 2 * SHORT_EDGE_SPAN;
}

static inline bool key_is_present(const graph_build *build, uint64_t key) {
    return build->present[key / 64] >> (key % 64) & 1;
}

static inline uint64_t id_of_key(const graph_build *build, uint64_t key) {
    return build->id_of_key ? build->id_of_key[key] : build->key_base + key;
}

#endif
