#ifndef BARGE_GRAPH_INTERNAL_H
#define BARGE_GRAPH_INTERNAL_H

#include "ids/slot_set.h"
#include "layout/gpu_layout.h"
#include "layout/tiles.h"

#include <barge/checkpoint.h>
#include <barge/names.h>
#include <barge/vertices.h>

#include <stdatomic.h>

/* Edges in order of slot. A target is a slot of this rank or a ghost, which stands for a vertex of another. Ghosts are
 * numbered by owner, and then in the owner's slot order. */
typedef struct graph_rows {
    uint32_t first_ghost, ghosts;
    uint32_t *ghost_slots; /* on their owners */
    barge_halo *halo;      /* from the ghosts to their owners */
    /* The edges, which are null while they are not needed. */
    uint32_t *targets;
    double *weights;
    uint8_t *directions;
    uint64_t *starts;
    /* More about the ghosts, which is null until it is needed. */
    barge_neighbor *neighbors;
    uint64_t *first_remote_ghosts; /* per rank: the first of its ghosts that this rank owns */
    slot_word *ghost_sets;         /* for some ranks, which of their slots are ghosts here */
    uint64_t *first_set_words;     /* per rank */
} graph_rows;

/* Finds an id's place in `ids`. An entry is a place plus 1. */
typedef struct id_index {
    const uint64_t *ids;
    size_t mask;
    _Atomic uint32_t *entries;
} id_index;

/* Who owns the ids that hash to this rank. */
typedef struct owner_directory {
    uint64_t *ids;
    uint32_t *owners;
    id_index index;
} owner_directory;

struct barge_graph {
    barge_context *context;
    barge_graph_summary summary;
    uint64_t *first_ids; /* per rank: it owns the ids from its own first up to the next rank's; null if not by ranges */

    bool has_locality; /* many edges join ids that are close to each other */
    uint32_t slots, first_ghost;
    uint64_t *ids;
    barge_text_list names, labels; /* by slot; empty if there are none */
    uint32_t *out_degrees;
    uint64_t arcs;
    uint64_t *edges_into_span; /* of slots and ghosts */
    uint64_t fan_in_bound;

    /* At least one of these holds the edges, and gives the other when that is asked for. */
    graph_rows out;
    graph_tiles tiles;

    /* Built on first use. */
    graph_rows in, around;
    graph_on_gpu gpu;
    double lightest, heaviest;
    uint64_t questions; /* about its ids, so far */
    id_index slot_index;
    owner_directory directory;
};

/* barge_graph_locate, except that an unknown id is just BARGE_NOWHERE. */
barge_status barge_graph_locate_any(barge_graph *graph, const uint64_t *ids, size_t count, barge_address *addresses);

/* Local. Gives the graph's out-edges their `targets`, `weights` and `starts`, unless it records a failure. */
bool barge_graph_require_rows(barge_graph *graph);

/* These are collective, and fill rows that the caller releases even if they fail. `in` is null if it is the same as
 * out. */
barge_status barge_graph_transpose(const barge_graph *graph, graph_rows *in);
barge_status barge_graph_merge_sides(const barge_graph *graph, const graph_rows *in, graph_rows *merged);

/* barge_ghosts_fetch: without an adjacency; into an array for the ghosts alone; and from a value for each arrival. */
barge_status barge_rows_fetch(const barge_graph *graph, const graph_rows *rows, void *values, size_t size);
barge_status barge_rows_fetch_apart(const barge_graph *graph, const graph_rows *rows, const void *values, size_t size,
                                    void *of_ghosts);
barge_status barge_rows_send_back(const barge_graph *graph, const graph_rows *rows, const void *picked, size_t size,
                                  void *of_ghosts);

barge_status barge_rows_describe_ghosts(const barge_graph *graph, graph_rows *rows);
void barge_rows_forget_ghosts(graph_rows *rows);
void barge_rows_release(graph_rows *rows);

/* For checkpoints of programs: a hash of their name and parameters, and a failure if those have no size. */
uint64_t barge_question(const char *name, const void *parameters, size_t bytes);
void barge_check_parameters(barge_context *context, const char *name, const barge_checkpoint *checkpoint,
                            const void *parameters, size_t bytes);

/* Frees all but the ghosts. */
void barge_rows_drop_edges(graph_rows *rows);

/* Local, for a graph with rows. */
bool barge_graph_shows_cycle(const barge_graph *graph);

/* Sets the summary's facts about the layout, from the ranks' rows. */
barge_status barge_graph_take_stock(barge_graph *graph);

static inline size_t span_count(const barge_graph *graph) { return graph->first_ghost / BARGE_SPAN_SLOTS; }
static inline size_t spans_up_to(uint64_t targets) { return (targets + BARGE_SPAN_SLOTS - 1) / BARGE_SPAN_SLOTS; }
static inline uint64_t target_count(const barge_graph *graph) {
    return (uint64_t)graph->first_ghost + graph->out.ghosts;
}

/* Each thread counts edges into spans for itself, `stride` after the thread before it. */
typedef struct span_tally {
    uint64_t *counts;
    size_t spans, stride;
    int threads;
} span_tally;

span_tally barge_tally_start(const barge_graph *graph, uint64_t targets);

/* Leaves the sums first in `counts`, and returns that for the caller to free. */
uint64_t *barge_tally_finish(span_tally tally);

/* barge_visit for some spans only. */
barge_status barge_visit_spans(barge_sweeper *sweeper, const uint32_t *spans, size_t count, barge_span_fn *visit,
                               void *user, barge_totals *totals);

/* What a span added up when it was last visited or swept. */
const barge_totals *barge_sweeper_span_totals(const barge_sweeper *sweeper, uint32_t span);

/* Sets `picked[i]` to `values[slots[i]]`, on all threads. */
void barge_pick(const barge_context *context, const void *values, size_t size, const uint32_t *slots, size_t count,
                void *picked);

/* The last rank whose first id is at most `id`. Ranks that own nothing share their first id with the next. */
static inline uint32_t owner_of_id(const uint64_t *first_ids, uint32_t ranks, uint64_t id) {
    uint32_t owner = 0;
    for (uint32_t left = ranks; left > 1; left -= left / 2) owner += first_ids[owner + left / 2] <= id ? left / 2 : 0;
    return owner;
}

/* From this degree on, one vertex's edges would unbalance the rank that had to sweep them. */
static inline uint64_t dominant_degree(uint64_t all_arcs, uint64_t ranks) {
    const uint64_t least = 1024, part_of_share = all_arcs / ranks / 32;
    return part_of_share > least ? part_of_share : least;
}

#endif
