/* The queries of one call, and the three methods that answer them. Each method takes the queries that are still open,
 * and leaves open those that it does not suit. The choice follows from counts of work, never from a clock. */
#ifndef BARGE_QUERIES_BATCH_H
#define BARGE_QUERIES_BATCH_H

#include "top.h"

/* What is known of a query's seeds, over all ranks. */
typedef struct seed_facts {
    double largest;   /* of their weights */
    double total;     /* of the weights over the largest */
    double roundings; /* the total errs by at most so many roundoffs */
    uint64_t owners;  /* the ranks that have a seed with a weight above 0 */
} seed_facts;

typedef struct query_batch {
    barge_graph *graph;
    barge_context *context;
    uint32_t rank, slots;
    barge_adjacency edges;
    barge_queries queries;
    barge_queries_options options; /* with the defaults filled in */
    seed_facts *facts;             /* per query */
    barge_ranked *rows;            /* the caller's */
    barge_query_report *reports;   /* likewise; all zeros while a query is open */
} query_batch;

/* A query's seeds, as this rank was given them. */
typedef struct seed_list {
    const barge_address *seeds;
    const double *weights;
    size_t count;
    uint32_t rank;
} seed_list;

static inline seed_list seeds_of(const query_batch *batch, size_t query) {
    const barge_queries *all = &batch->queries;
    const uint64_t first = all->starts ? all->starts[query] : query * all->columns;
    const size_t count = all->starts ? all->starts[query + 1] - first : all->columns;
    if (count == 0) return (seed_list){0};
    return (seed_list){.seeds = all->starts ? all->seeds + first : all->seeds,
                       .weights = all->weights ? all->weights + first : NULL,
                       .count = count,
                       .rank = batch->rank};
}

/* 0 for a seed of another rank. */
static inline double own_weight(const seed_list *list, size_t i) {
    if (list->seeds[i].rank != list->rank) return 0;
    return list->weights ? list->weights[i] : 1;
}

static inline bool is_open(const query_batch *batch, size_t query) { return batch->reports[query].error_bound == 0; }

/* Collective. Checks the seeds, and fills in the facts. */
barge_status barge_batch_survey(query_batch *batch);

/* Local. The threads for so many pieces of work, each like so many passes over the edges, if each thread needs these
 * bytes of its own. */
int barge_batch_threads(const query_batch *batch, uint64_t pieces, uint64_t passes, uint64_t bytes);

typedef void target_fn(uint32_t target, void *user);

/* A target_fn for an array of bool. */
void barge_set_mark(uint32_t target, void *marks);

/* Local. Visits the slots and ghosts that the query excludes because of this rank's seeds, some more than once. */
void barge_batch_visit_own_excluded(const query_batch *batch, size_t query, target_fn *visit, void *user);

/* Collective, but on one rank any thread may call it. The same for just the slots, because of any rank's seeds. */
barge_status barge_batch_visit_excluded(const query_batch *batch, size_t query, target_fn *visit, void *user);

/* Local. Closes a query with these sorted rows. The report needs its bound, its iterations and its method. */
void barge_batch_answer(const query_batch *batch, size_t query, const top_rows *top, barge_query_report report);

/* The methods, in the order in which they are tried. All are collective. */
barge_status barge_answer_locally(const query_batch *batch);  /* local.c: by pushes, a query for each thread */
barge_status barge_answer_in_lanes(const query_batch *batch); /* lanes.c: by sweeps of several queries at once */
barge_status barge_answer_alone(const query_batch *batch);    /* alone.c: by barge_pagerank, which suits any query */

#endif
