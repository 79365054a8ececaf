/* Personalized PageRank from a few seeds, by pushes around them (push/push.h). Where the scores stay near the seeds,
 * that is far cheaper than sweeps. */
#ifndef BARGE_PAGERANK_LOCAL_H
#define BARGE_PAGERANK_LOCAL_H

#include <barge/pagerank.h>

/* Collective, for checked options with their defaults. Fills in the scores and the report if pushes suit the problem
 * and reach the tolerance, and otherwise leaves both as they are. */
barge_status barge_pagerank_try_pushes(barge_graph *graph, const barge_pagerank_options *options, double *scores,
                                       barge_pagerank_report *report);

#endif
