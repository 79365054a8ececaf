/* The stages that turn stored edges into a graph, in the order in which they run.
 *
 * A key is a number below 2^32 that stands for an id on this rank, in the ids' order. Where ids are dense it is just
 * the id less the lowest one. Stages that return bool are local and record their failure. */
#ifndef BARGE_BUILD_H
#define BARGE_BUILD_H

#include "edge_store.h"
#include "graph_internal.h"
#include "name_table.h"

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
    uint32_t *row_targets;   /* the edges in order of source slot; it becomes the graph's `edges` */
    uint64_t *edges_into_span;
    size_t spans; /* of slots and ghosts */
    uint64_t collapsed_arcs, collapsed_loops;
} graph_build;

/* If there are names, gives them ids, and stores their edges by those. */
barge_status barge_build_directory(graph_build *build);

/* Chooses the owners, and sends every edge to its source's. */
barge_status barge_build_distribute(graph_build *build);

/* Finds the keys, their out-degrees, and the boundary. */
barge_status barge_build_keys(graph_build *build);

/* Gives the own keys their slots. */
bool barge_build_slots(graph_build *build);

/* Numbers the ghosts and plans the halo. */
barge_status barge_build_ghosts(graph_build *build);

/* Sorts the edges by source slot. */
bool barge_build_rows(graph_build *build);

bool barge_build_collapse(graph_build *build, bool keeps_largest);

/* Cuts the rows into tiles, in place. */
bool barge_build_tiles(graph_build *build);

/* Brings each slot its name from the directory. */
barge_status barge_build_names(graph_build *build);

static inline bool key_is_present(const graph_build *build, uint64_t key) {
    return build->present[key / 64] >> (key % 64) & 1;
}

static inline uint64_t id_of_key(const graph_build *build, uint64_t key) {
    return build->id_of_key ? build->id_of_key[key] : build->key_base + key;
}

#endif
