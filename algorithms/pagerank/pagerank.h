/* PageRank. Users call <barge/pagerank.h>; this header adds what the commands need to speak of tolerances. */
#ifndef BARGE_PAGERANK_MODULE_H
#define BARGE_PAGERANK_MODULE_H

#include <barge/pagerank.h>

/* The least tolerance that double precision can prove at this damping. Weights, whether of edges, teleports or dangling
 * scores, double it. */
BARGE_INTERNAL double barge_pagerank_least_tolerance(double damping, bool has_weights);

/* Rounds a positive number up to two digits, for printing with %.2g: a bound must not be understated, and a tolerance
 * that a message advises must be accepted. */
BARGE_INTERNAL double barge_round_bound_up(double bound);

#endif
