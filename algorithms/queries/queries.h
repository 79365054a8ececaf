/* Personalized PageRank for many seed sets, and top rows whose order is proved. Users call <barge/queries.h>; this
 * header adds the proof of order for a single ranking. The module's other headers are private:
 *
 *   top.h         a ranking's highest rows, and when their order is proved;
 *   batch.h       the checked queries, and the three methods that answer them in turn;
 *   lane_set.h    steps of many PageRank vectors at once, and their error bounds;
 *   lane_passes.h the loops over vertices in those steps, from one source for CPU and GPU. */
#ifndef BARGE_QUERIES_MODULE_H
#define BARGE_QUERIES_MODULE_H

#include <barge/queries.h>

/* The rows of a ranking that matter. */
typedef struct barge_wanted_rows {
    size_t top;
    const bool *only; /* per slot, or null for all */
} barge_wanted_rows;

/* Collective. barge_pagerank, which also ends once the wanted rows and their order are proved. The report is then not
 * `converged`, unless the tolerance was met too. Not with `fixed_steps` or a checkpoint. */
BARGE_INTERNAL barge_status barge_pagerank_until_order(barge_graph *graph, const barge_pagerank_options *options,
                                                       barge_wanted_rows wanted, double *scores,
                                                       barge_pagerank_report *report, bool *is_proved);

#endif
