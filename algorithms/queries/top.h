/* The highest rows of a ranking, and the proof of their order.
 *
 * If the scores are within B of the exact ones in the L1 norm, the errors of any two add up to at most B. So a gap
 * above B between two of them has the right sign. The rows are proved when every neighbouring pair has such a gap, and
 * so has the last row with the best vertex that was left out. Where each score also has a bound of its own, its radius,
 * a gap above the sum of the two radii does as well. */
#ifndef BARGE_QUERIES_TOP_H
#define BARGE_QUERIES_TOP_H

#include <barge/queries.h>

/* The bound at which the order is first looked at. Few rankings have all their gaps wider. */
#define FIRST_ORDER_CHECK 1e-3

typedef struct candidate {
    barge_ranked row;
    double radius; /* infinity if it has none */
} candidate;

typedef struct top_rows {
    candidate *kept; /* a heap with the lowest first, until they are sorted */
    size_t count, capacity;
    double next_score, next_limit; /* among those left out: the highest score, and the highest with its radius added */
} top_rows;

/* These are local. The first records its failure, and makes room for as many rows as `top` and the graph allow. */
top_rows barge_top_create(const barge_graph *graph, size_t top);
void barge_top_release(top_rows *top);
void barge_top_clear(top_rows *top);
void barge_top_offer(top_rows *top, candidate offered);
void barge_top_sort(top_rows *top);

/* Local. Notes vertices that get no row, by their highest score and their highest with its radius added. */
void barge_top_leave_out(top_rows *top, double score, double limit);

/* Local. Adds to every radius. */
void barge_top_widen(top_rows *top, double more);

/* Local, for sorted rows whose scores have this bound. Whether they are proved; if not, `*next_check` gets the bound at
 * which to look again. */
bool barge_top_is_proved(const top_rows *top, double error_bound, double *next_check);

/* Collective, but on one rank any thread may call it. Merges all ranks' rows, and sorts them. */
barge_status barge_top_finish(barge_context *context, top_rows *top);

/* Scores for all of this rank's slots, without radii. */
typedef struct ranking {
    const double *values;    /* null if all scores are 0 */
    const bool *only;        /* may be null */
    const bool *is_excluded; /* likewise */
} ranking;

/* Collective. Fills `top` with the highest rows of all ranks, sorted. */
barge_status barge_top_select(const barge_graph *graph, const ranking *scores, top_rows *top);

#endif
