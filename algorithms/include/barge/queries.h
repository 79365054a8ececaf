/** \file
 * Personalized PageRank for many seed sets at once: the highest vertices of each, with a proved bound for each.
 *
 * \code
 * const uint64_t ids[] = {7, 12, 40}, starts[] = {0, 1, 3}; // two queries: {7} and {12, 40}
 * barge_address seeds[3];
 * BARGE_TRY(barge_graph_locate(graph, ids, 3, seeds));
 * const barge_queries queries = {.count = 2, .starts = starts, .seeds = seeds};
 * const barge_queries_options options = {.top = 10, .exclude = BARGE_EXCLUDE_SEEDS};
 * barge_ranked rows[2 * 10];
 * barge_query_report reports[2];
 * BARGE_TRY(barge_pagerank_many(graph, &queries, &options, rows, reports));
 * \endcode */
#ifndef BARGE_QUERIES_H
#define BARGE_QUERIES_H

#include <barge/pagerank.h>
#include <barge/vertices.h>

/** Seed sets, each of which is the `teleport` of one PageRank. All ranks give the same `count`. A rank uses only the
 * seeds that it owns, so all may give the same lists, or each just its own. */
typedef struct barge_queries {
    size_t count;               /**< Of queries. */
    const uint64_t *starts;     /**< Query q has the seeds from starts[q] up to starts[q + 1]. Null for a matrix. */
    const barge_address *seeds; /**< From barge_graph_locate or barge_graph_find. Repeats add up. */
    const double *weights;      /**< One for each seed, finite and not negative, in any scale. Default: all alike. */
    /** Without `starts`, all queries share this many `seeds`, and `weights` is a matrix with a row for each query. */
    size_t columns;
} barge_queries;

/** Which vertices a query's rows leave out. A seed of weight 0 is none. */
typedef enum barge_exclusion {
    BARGE_EXCLUDE_NOTHING = 0, /**< The default. */
    BARGE_EXCLUDE_SEEDS,       /**< Its seeds. */
    BARGE_EXCLUDE_NEIGHBORS    /**< Its seeds and their out-neighbours. */
} barge_exclusion;

/** What to compute. Zero means the default in every field but `top`, and the options are the same on all ranks. */
typedef struct barge_queries_options {
    size_t top;              /**< The rows for each query; at least 1. */
    double damping;          /**< As in barge_pagerank_options. */
    bool damping_given;      /**< Likewise. */
    double tolerance;        /**< Likewise, for each query's scores over all vertices. */
    uint64_t max_iterations; /**< Likewise, for each query. */
    bool dangling_uniform;   /**< Likewise. No query is local then. */
    bool until_order;        /**< Ends a query once its rows and their order are proved, or the tolerance is met. */
    barge_exclusion exclude; /**< Changes no score. */
    const bool *only;        /**< For each slot, whether it may have a row. Default: all may. Changes no score. */
} barge_queries_options;

/** A row of a query's answer. */
typedef struct barge_ranked {
    uint64_t id;           /**< The vertex. */
    barge_address address; /**< Its owner, and its slot there. */
    double score;          /**< Its PageRank for the query. */
} barge_ranked;

/** How a query was answered. */
typedef struct barge_query_report {
    uint64_t rows;       /**< `top`, unless fewer vertices may have a row. */
    double error_bound;  /**< On the L1 distance of all its scores from the exact ones, rounding included. */
    uint64_t iterations; /**< Sweeps, or rounds of pushes. */
    bool converged;      /**< The bound is within the tolerance. */
    bool order_proved;   /**< The exact scores give the same rows in the same order, without a tie. */
    bool stayed_local;   /**< It was answered by pushes near its seeds. */
} barge_query_report;

/** Collective. Answers the queries, with the same result on all ranks. Query q gets `reports[q]`, and its rows start at
 * `rows[q * top]`, highest first and then by id. The caller owns both arrays.
 *
 * Errors: ARGUMENT for options out of range, a seed that is no vertex, a negative or non-finite weight, or a query
 * without a weight above 0; MEMORY; DEVICE; and NOT_CONVERGED, after which all queries hold what they reached.
 *
 * Cost: the graph gets BARGE_OUT_ROWS. A query that stays near its seeds, and on their rank, costs only what it
 * touches; for those each thread takes 8 bytes a vertex and up to 60 MB. The others share their sweeps, 16 at a time,
 * in another copy of the edges and up to 500 bytes a vertex; on one rank, a graph that is small or has locality takes
 * up to 400 for each thread instead. A GPU sweeps 32 at a time, in 1,200 bytes a vertex. Each query takes 32 bytes
 * besides its results. */
BARGE_API barge_status barge_pagerank_many(barge_graph *graph, const barge_queries *queries,
                                           const barge_queries_options *options, barge_ranked *rows,
                                           barge_query_report *reports);

#endif
