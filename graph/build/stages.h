/* The stages that turn stored edges into a graph, in the order in which they run.
 *
 * On the way a vertex goes from its id, by way of a key, to its slot or ghost. A key is a number below 2^32 that stands
 * for an id on this rank, in the ids' order. Where ids are dense it is just the id less a base.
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

enum { DEGREE_CLASSES = 33 }; /* one for each number of bits */

/* For each class of one bin's vertices: first how many slots and edges it has, and then where they start. */
typedef struct class_places {
    uint32_t slots[DEGREE_CLASSES];
    uint64_t edges[DEGREE_CLASSES];
} class_places;

/* The pages of one bin that one thread takes, which are usually all of them. */
typedef struct bin_part {
    size_t bin;
    barge_range pages;
    uint64_t edges;
    bool is_first;          /* of its bin */
    uint32_t *edges_before; /* if not: for each of the bin's keys, its edges in the earlier parts */
} bin_part;

typedef struct graph_build {
    barge_context *context;
    barge_graph *graph;
    slab_pool pool;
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
    uint64_t *present;   /* a bit for each key that is a vertex */
    barge_range own_keys;

    /* The own keys are cut into bins, as the pages' sources are. */
    unsigned bin_bits;
    size_t bin_count;
    bin_part *parts;
    size_t part_count;
    class_places *class_starts; /* per bin */
    unsigned top_class;
    bool slots_follow_keys; /* every target is a slot, which is its key less the next */
    uint64_t key_of_first_slot;

    /* The boundary: keys that others own, and own keys that others have edges to, both in rank order. */
    uint64_t *ghost_keys, *ghost_counts;
    uint64_t *wanted_keys, *wanted_counts;
    uint64_t ghosts, wanted;
    uint64_t announced; /* the `wanted_keys`, with the own vertices that were declared after them */

    /* One table, which holds out-degrees until the vertices are numbered, and then slots or ghosts. */
    uint32_t *degree_of_key, *target_of_key;

    bool uploads_targets; /* the CSR is bound for the GPU as it is placed */
    size_t uploaded_bins;
} graph_build;

/* If there are names, gives them ids, and stores their edges by those. */
barge_status barge_build_name_ids(graph_build *build);

/* Chooses the ranks' first ids, unless they are given, and sends every edge to its source's owner. */
barge_status barge_build_distribute(graph_build *build, const uint64_t *first_ids);

/* Finds the keys, their out-degrees, and the boundary. It may leave a failure for the next collective. */
barge_status barge_build_keys(graph_build *build);

/* Gives the own keys their slots. */
void barge_build_slots(graph_build *build);

/* Numbers the ghosts and plans the halo. */
barge_status barge_build_ghosts(graph_build *build);

/* Brings each slot its name. */
barge_status barge_build_names(graph_build *build);

/* Sorts the edges by source slot, and consumes the pages. */
void barge_build_csr(graph_build *build);

/* For the context's own thread. If the build `uploads_targets`, sends those of the first bins that have not gone yet.
 */
void barge_build_upload(graph_build *build, size_t placed_bins);

/* Frees all but the graph. */
void barge_build_release(graph_build *build);

typedef struct collapsed_counts {
    uint64_t arcs, loops;
} collapsed_counts;

/* Merges repeated edges, and tells how many are gone. */
collapsed_counts barge_graph_collapse(barge_graph *graph, barge_repeats rule);

/* Takes a graph from CSR to what was asked for. It may replace the graph, which the caller destroys on failure. */
barge_status barge_graph_arrange(barge_graph **graph, barge_arrangement wanted);

/* The rest are the stages' own parts, and serve the other ways to a graph: from a caller's CSR, and from another graph.
 */

/* Replaces `pages` by those of the edges that this rank owns, by way of `store`. */
barge_status barge_build_send_to_owners(const graph_build *build, edge_store *store, page_list *pages);

/* For `keys` that are set: finds the own ones, cuts them into bins, and allocates `present` and `degree_of_key`. */
void barge_build_tables(graph_build *build, unsigned fewest_bin_bits);

/* Does that, counts the pages' out-degrees, and marks their sources as present. */
void barge_build_degrees(graph_build *build);

/* Marks the pages' targets as present, and perhaps their sources. */
void barge_build_mark_ends(graph_build *build, bool marks_sources);

/* Records that one of `keys` has too many edges. */
void barge_build_refuse_degree(const graph_build *build, barge_range keys);

barge_range barge_build_keys_of_rank(const graph_build *build, int rank);

/* Both return how many of `keys` are present. The second lists their ids, on all threads. */
uint64_t barge_build_count_vertices(const graph_build *build, barge_range keys);
uint64_t barge_build_list_ids(const graph_build *build, barge_range keys, uint64_t *ids);

/* Tells the owners which of their vertices are `present` here. It leaves ids in the boundary's lists. */
barge_status barge_build_exchange_boundary(graph_build *build);

/* The same for keys that are ids. It leaves keys in the lists, and marks what was announced as present. */
barge_status barge_build_dense_boundary(graph_build *build);

/* Once there are slots: sets where in the CSR the edges of each of a bin's vertices start, from the bin's first key. */
void barge_build_edge_starts(const graph_build *build, size_t bin, uint64_t *starts);

/* Where in the CSR the edges of a bin's vertices of one class are. */
barge_range barge_build_edges_of_class(const graph_build *build, size_t bin, unsigned bits);

/* Allocates the CSR's edges, and a tally that becomes the graph's. The caller frees `bytes_given_up` while it fills
 * them. */
span_tally barge_build_begin_csr(barge_graph *graph, uint64_t bytes_given_up);

/* barge_builder_finish as far as the CSR, for a graph whose ids are places: each rank owns all those from its own first
 * up to the next. */
barge_status barge_builder_finish_placed(barge_builder *builder, const uint64_t *first_places, barge_graph **created);

/* For a graph whose ids are places: gives its vertices their real ids, and takes over the storage of their texts. All
 * three are for this rank's places, from `first_place`. */
void barge_graph_adopt(barge_graph *graph, uint64_t first_place, const uint64_t *ids, barge_text_list *names,
                       barge_text_list *labels);

/* Leaves room for the gaps before ghosts, which start at whole spans. */
static const uint64_t most_keys = UINT32_MAX - 4 * BARGE_SPAN_SLOTS;

enum { FEW_IDS = 4096 }; /* a table of so many is never too large */

/* Whether tables for all ids in a range would grow only with a rank's own edges and vertices. */
static inline bool is_dense_range(uint64_t width, uint64_t edges, uint64_t vertices) {
    return width < 4 * edges + 2 * vertices + FEW_IDS;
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

static inline barge_range keys_of_bin(const graph_build *build, size_t bin) {
    const uint64_t base = build->key_base;
    const uint64_t number = ((base + build->own_keys.first) >> build->bin_bits) + bin;
    return (barge_range){.first = barge_max(number << build->bin_bits, base + build->own_keys.first) - base,
                         .end = barge_min((number + 1) << build->bin_bits, base + build->own_keys.end) - base};
}

/* The bits in a word of `present` that stand for some of `keys`. */
static inline uint64_t vertices_in_word(const graph_build *build, barge_range keys, uint64_t word) {
    uint64_t bits = build->present[word];
    if (word == keys.first / BARGE_WORD_BITS) bits &= ~(barge_bit(keys.first) - 1);
    if (word == keys.end / BARGE_WORD_BITS) bits &= barge_bit(keys.end) - 1;
    return bits;
}

/* Runs the next statement for each of `keys` that is a vertex, with that as the new uint64_t `key`. */
#define EACH_VERTEX(key, build, keys)                                                                                  \
    for (uint64_t word_ = (keys).first / BARGE_WORD_BITS; word_ * BARGE_WORD_BITS < (keys).end; word_++)               \
    BARGE_EACH_BIT(key, vertices_in_word(build, keys, word_), word_ *BARGE_WORD_BITS)

#endif
