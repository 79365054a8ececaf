/* Personalized PageRank by local pushes, at a cost that follows the part of the graph near the seeds and not its size
 * (Andersen, Chung and Lang, "Local Graph Partitioning using PageRank Vectors", 2006).
 *
 * Let s be the seeds' weights, d the damping, and P the transition matrix, in which dangling vertices pass nothing on.
 * The scores are the solution y of y = s + d P y, scaled to sum to 1. A pusher holds an estimate p and its residual
 * r = s + d P p - p. A push adds some amount to a vertex's estimate, and updates the residuals of the vertex and of its
 * out-neighbours. Whatever the amounts were, p / (sum(p) + sum(r) / (1 - d)) is within
 * |r| / ((1 - d) sum(p) + sum(r)) of the scores, in the L1 norm.
 *
 * All calls are local, and a pusher serves one thread. It does not cross to other ranks: what reaches a ghost stays in
 * the residual. */
#ifndef BARGE_PUSH_H
#define BARGE_PUSH_H

#include <barge/vertices.h>

typedef struct barge_pusher barge_pusher;

/* Whether a vertex's out-weight is one with which nothing can overflow, or lose to underflow anything that matters. */
static inline bool barge_is_moderate(double out_weight) {
    return out_weight == 0 || (out_weight > 1e-100 && out_weight < 1e100);
}

/* Whether pushes can serve a graph with these out-edges at this tolerance. The same on all ranks. */
BARGE_INTERNAL bool barge_push_suits(const barge_graph *graph, const barge_adjacency *edges, double tolerance);

/* The memory that a pusher takes: 8 bytes for each slot and ghost, and at most 60 MB more. */
BARGE_INTERNAL uint64_t barge_pusher_bytes(const barge_adjacency *edges);

/* Null after recording a failure. */
BARGE_INTERNAL barge_pusher *barge_pusher_create(barge_graph *graph, const barge_adjacency *edges, double damping);
BARGE_INTERNAL void barge_pusher_destroy(barge_pusher *pusher);

/* Starts a query, and forgets the one before. Its `budget` is what sweeps would cost for each tenfold fall of the
 * error, in passes over this rank's edges. */
BARGE_INTERNAL void barge_pusher_begin(barge_pusher *pusher, double budget);

/* Adds a seed. The weights are positive, and the largest is about 1. False if there are too many seeds to push. */
BARGE_INTERNAL bool barge_pusher_seed(barge_pusher *pusher, uint32_t slot, double weight);

typedef struct barge_push_progress {
    double error_bound; /* on the L1 distance from the exact scores, rounding included */
    uint64_t rounds;
} barge_push_progress;

/* Pushes until the bound is within `tolerance`, and can be called again with a lower one. False if the query proves
 * not to be local: it would cost more than its budget, or too much has reached the ghosts or been lost to rounding. */
BARGE_INTERNAL bool barge_pusher_advance(barge_pusher *pusher, double tolerance, barge_push_progress *progress);

/* Returns the score up to which the caller has no use for further vertices; 0 to see them all. */
typedef double barge_score_fn(uint32_t slot, double score, void *user);

/* After a successful advance. Shows `visit` the scores above 0. */
BARGE_INTERNAL void barge_pusher_visit(const barge_pusher *pusher, barge_score_fn *visit, void *user);

/* After a successful advance. One vertex's score. */
BARGE_INTERNAL double barge_pusher_score(const barge_pusher *pusher, uint32_t slot);

#endif
