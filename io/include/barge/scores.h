/* Writing one score per vertex, highest first. */
#ifndef BARGE_SCORES_H
#define BARGE_SCORES_H

#include <barge/graph.h>
#include <barge/output.h>

/* Zero means the default in every field. The same on all ranks. */
typedef struct barge_scores_options {
    const char *column; /* the scores' name in the header; default "score" */
    int digits;         /* significant digits as %g gives them, up to 17; default 9 */
    uint64_t top;       /* how many rows; default all */
} barge_scores_options;

/* Collective. Appends a header and a row per vertex, its id and `scores[slot]`, to `output`; scores that print alike
 * are in order of id. The columns are separated by a tab, or by a comma in a file named .csv or .csv.gz. `options` may
 * be null. Errors: ARGUMENT for a negative or non-finite score, MEMORY, OUTPUT. Cost: a sort, in 32 bytes a vertex. */
BARGE_API barge_status barge_scores_write(barge_output *output, const barge_graph *graph, const double *scores,
                                          const barge_scores_options *options);

#endif
