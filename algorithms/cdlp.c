/* Community detection by label propagation (Raghavan, Albert and Kumara, 2007), in the synchronous form of LDBC
 * Graphalytics: in each step, every vertex takes the commonest label among its neighbours, and the lowest on a tie. */
#include <barge/algorithms.h>

#include "util/util.h"

#include <barge/neighbors.h>

enum { FEW_NEIGHBORS = 8 }; /* comparing all pairs of so many is faster than a hash table */

typedef struct ballot {
    uint64_t label, votes;
} ballot;

/* Without branches, which would often be guessed wrong. */
static inline ballot better(ballot a, ballot b) {
    return (b.votes > a.votes) | ((b.votes == a.votes) & (b.label < a.label)) ? b : a;
}

static inline uint64_t votes_of(uint8_t directions) { return directions == (BARGE_OUTWARD | BARGE_INWARD) ? 2 : 1; }

static uint64_t count_in_pairs(const uint64_t *labels, barge_neighborhood around) {
    ballot best = {0};
    for (size_t i = 0; i < around.count; i++) {
        uint64_t votes = 0;
        for (size_t j = i; j < around.count; j++) votes += labels[j] == labels[i] ? votes_of(around.directions[j]) : 0;
        best = better(best, (ballot){.label = labels[i], .votes = votes});
    }
    return best.label;
}

static uint64_t count_in_table(const uint64_t *labels, barge_neighborhood around) {
    const barge_hash_shape shape = barge_hash_shape_for(around.count);
    ballot *table = around.scratch;
    memset(table, 0, barge_hash_capacity(shape) * sizeof *table);
    ballot best = {0};
    for (size_t i = 0; i < around.count; i++) {
        size_t at;
        BARGE_PROBE(at, shape, barge_hash_quick(labels[i]), (table[at].votes > 0) & (table[at].label != labels[i]));
        table[at] = (ballot){.label = labels[i], .votes = table[at].votes + votes_of(around.directions[i])};
        best = better(best, table[at]);
    }
    return best.label;
}

typedef uint64_t cdlp_value;

static inline cdlp_value cdlp_start(barge_vertex v) { return v.id; }

static inline size_t cdlp_scratch_bytes(size_t neighbors) {
    return barge_hash_capacity(barge_hash_shape_for(neighbors)) * sizeof(ballot);
}

static inline cdlp_value cdlp_next(cdlp_value own, const cdlp_value *theirs, barge_neighborhood around,
                                   barge_vertex v BARGE_UNUSED) {
    /* Once communities have formed, the own label mostly has a majority. */
    int64_t lead = 0;
    for (size_t i = 0; i < around.count; i++)
        lead += (theirs[i] == own ? 1 : -1) * (int64_t)votes_of(around.directions[i]);
    if (lead > 0 || around.count == 0) return own;
    return around.count <= FEW_NEIGHBORS ? count_in_pairs(theirs, around) : count_in_table(theirs, around);
}

#define BARGE_NEIGHBORS cdlp
#include <barge/neighbors.inc>

barge_status barge_cdlp(barge_graph *graph, uint64_t steps, uint64_t *labels) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = barge_graph_context(graph);
    const size_t slots = barge_graph_slots(graph);
    if (!labels && slots > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `labels` is null", __func__);
    if (steps > 0) return cdlp_run(graph, &(barge_neighbors_options){.max_steps = steps}, labels, NULL);
    if (labels && slots > 0) memcpy(labels, barge_graph_ids(graph), slots * sizeof *labels);
    return barge_agree(context, __func__);
}
