/* The stages that turn stored edges into a graph, in the order in which they run.
 *
 * On the way a vertex goes from its id, by way of a key, to its slot or ghost. A key is a number below 2^32 that stands
 * for an id on this rank, in the ids' order. Where ids are dense it is just the id less the lowest one.
 *
 * Stages that return a status are collective. The others are local, and record their failure. */
#ifndef BARGE_BUILD_STAGES_H
#define BARGE_BUILD_STAGES_H

#include "build.h"
#include "edge_store.h"
#include "ids/ids.h"
#include "layout/layout.h"
#include "util/util.h"

#include <stdatomic.h>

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
    edge_store declared_names;    /* only in a bipartite graph, where a name need not be a vertex on both sides */
    atomic_bool declares_names;   /* some name may have no edge */
    barge_text_list sorted_names; /* this rank's range of all names */
    uint64_t *first_name_ids;     /* per rank, of those ranges; null if the graph has no names */

    uint64_t lowest_id, highest_id; /* over all ranks */
    const uint64_t *first_ids;      /* per rank, of the vertices that it owns */

    /* Keys. Pages hold a key plus `key_base`. */
    uint64_t keys;
    uint32_t key_base;
    uint64_t *id_of_key; /* null for dense ids */
    uint64_t *present;   /* a bit for each key that is a vertex, though one with out-edges here may lack it */
    uint64_t first_own_key, own_keys;
    uint64_t *cursors; /* per own key: its out-degree, and then where its next edge goes */

    /* The boundary: keys that others own, and own keys that others have edges to, both in rank order. */
    uint64_t *ghost_keys, *ghost_counts;
    uint64_t *wanted_keys, *wanted_counts;
    uint64_t ghosts, wanted;
    uint64_t declared_count; /* own vertices that were declared; they follow the wanted in `wanted_keys` */

    uint32_t *target_of_key; /* a slot or a ghost */
} graph_build;

/* If there are names, gives them ids, and stores their edges by those. */
barge_status barge_build_name_ids(graph_build *build);

/* Chooses the ranks' first ids, unless they are given, and sends every edge to its source's owner. */
barge_status barge_build_distribute(graph_build *build, const uint64_t *first_ids);

/* Finds the keys, their out-degrees, and the boundary. */
barge_status barge_build_keys(graph_build *build);

/* Gives the own keys their slots. */
void barge_build_slots(graph_build *build);

/* Numbers the ghosts and plans the halo. */
barge_status barge_build_ghosts(graph_build *build);

/* Brings each slot its name. */
barge_status barge_build_names(graph_build *build);

/* Sorts the edges by source slot. */
void barge_build_csr(graph_build *build);

/* Frees all but the graph. */
void barge_build_release(graph_build *build);

typedef struct collapsed_counts {
    uint64_t arcs, loops;
} collapsed_counts;

/* Merges repeated edges, and tells how many are gone. */
collapsed_counts barge_graph_collapse(barge_graph *graph, barge_repeats rule);

/* Takes a graph from CSR to what was asked for. It may replace the graph, which the caller destroys on failure. */
barge_status barge_graph_arrange(barge_graph **graph, barge_arrangement wanted);

/* The rest serves the other ways to a graph: from a caller's CSR, and from another graph. */

/* Each worker marks keys in a bit set of its own. The first is `present`, into which the others are then merged. */
void barge_present_allocate(graph_build *build, int workers);
uint64_t *barge_present_of_worker(const graph_build *build, int worker);
void barge_present_merge(const graph_build *build, int workers);

/* Finds the boundary for dense keys, given which are `present`. */
barge_status barge_build_dense_boundary(graph_build *build);

/* Allocates the CSR's edges, and a tally that becomes the graph's. */
span_tally barge_build_begin_csr(barge_graph *graph);

/* barge_builder_finish as far as the CSR, for a graph whose ids are places: each rank owns all those from its own first
 * up to the next. */
barge_status barge_builder_finish_placed(barge_builder *builder, const uint64_t *first_places, barge_graph **created);

/* For a graph whose ids are places: gives its vertices their real ids, and takes over the storage of their texts. All
 * three are for this rank's places, from `first_place`. */
void barge_graph_adopt(barge_graph *graph, uint64_t first_place, const uint64_t *ids, barge_text_list *names,
                       barge_text_list *labels);

/* Leaves room for the gaps before ghosts, which start at whole spans. */
static const uint64_t most_keys = UINT32_MAX - 4 * BARGE_SPAN_SLOTS;

/* Whether tables for all ids in a range would grow only with a rank's own edges and vertices. */
static inline bool is_dense_range(uint64_t width, uint64_t edges, uint64_t vertices) {
    return width < 4 * edges + 2 * vertices + 4096;
}

/* An edge is short if its ends could share a Gauss-Seidel block. The difference wraps round, to spare a comparison. */
static inline bool is_short_edge(uint32_t source, uint32_t target) {
    return source - target + BARGE_GAUSS_SEIDEL_SLOTS < 2 * BARGE_GAUSS_SEIDEL_SLOTS;
}

/* Ids have locality if a third of the edges are short. */
static inline bool shows_locality(uint64_t short_edges, uint64_t edges) { return 3 * short_edges > edges; }

/* `digits` has room for BARGE_INTEGER_DIGITS. */
static inline barge_text in_decimal(uint64_t id, char *digits) {
    const char *end = barge_format_integer(digits, id);
    return (barge_text){.bytes = digits, .size = (size_t)(end - digits)};
}

static inline uint64_t id_of_key(const graph_build *build, uint64_t key) {
    return build->id_of_key ? build->id_of_key[key] : build->key_base + key;
}

#endif
