/** \file
 * The fastest way to a graph, for edges that are already in compressed sparse row (CSR) form: 4 bytes an arc at the
 * peak. */
#ifndef BARGE_ROWS_H
#define BARGE_ROWS_H

#include <barge/graph.h>
#include <barge/texts.h>

/** Fills in `count` of this rank's arcs from `first`, and their weights unless `weights` is null. A target is given by
 * its place among all vertices. It runs on several threads at once. Each arc is asked for once `for_good`, and perhaps
 * earlier too. To fail, it calls barge_fail. */
typedef void barge_arcs_fn(uint64_t first, size_t count, uint64_t *targets, double *weights, bool for_good, void *user);

/** The vertices that this rank will own. Over all ranks in turn, their ids must ascend. */
typedef struct barge_rows {
    uint64_t count;
    const uint64_t *ids;
    const uint64_t *starts;        /**< vertex i has the arcs from starts[i] up to starts[i + 1]; the first is 0 */
    barge_text_list names, labels; /**< per vertex, on all ranks or none; the graph takes them over, on failure too */
    barge_arcs_fn *read_arcs;
    void *user;
    bool weighted;
    bool undirected; /**< promises that every arc but a loop is also there backwards */
} barge_rows;

/** Collective. The caller owns the result. Errors: ARGUMENT for ids, starts or targets out of order or range; those of
 * `read_arcs` and of barge_builder_finish. Cost: linear; no edge changes ranks but for a partitioner or for mirrors. */
BARGE_API barge_status barge_graph_from_rows(barge_context *context, barge_rows *rows, barge_arrangement arrangement,
                                             barge_graph **created);

#endif
