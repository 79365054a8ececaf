/* Writing one number per vertex, in order. */
#ifndef BARGE_SCORES_H
#define BARGE_SCORES_H

#include <barge/graph.h>
#include <barge/output.h>

/* TSV keeps names exact, escaping only tabs, line ends and backslashes. CSV is for spreadsheets: a name that would run
 * as a formula gets an apostrophe. LDBC is `id value` by id, without a header. */
typedef enum barge_table_format {
    BARGE_TABLE_BY_NAME = 0,
    BARGE_TABLE_TSV,
    BARGE_TABLE_CSV,
    BARGE_TABLE_LDBC
} barge_table_format;

/* Zero means the default in every field. The same on all ranks. */
typedef struct barge_scores_options {
    const char *column;        /* the scores' name in the header; default "score" */
    int digits;                /* significant digits as %g gives them, up to 17; default 9 */
    uint64_t top;              /* how many of the highest; default all */
    bool by_vertex;            /* orders the rows by id or name */
    double scale;              /* multiplies the scores; default 1 */
    barge_table_format format; /* default: CSV for a file named .csv or .csv.gz, otherwise TSV */
    bool lowest_first;         /* as for distances; `top` is then the lowest, and scores may be infinite */
    bool are_vertices;         /* integers are ids, to be printed as names if the graph has them */
} barge_scores_options;

/* Collective. Appends a header and a row per vertex to `output`: its label, name or id, and `scores[slot]`. Scores that
 * print alike are in order of id or name. `formulas` gets how many names CSV had to guard; it and `options` may be
 * null. Errors: ARGUMENT for a negative or non-finite score, MEMORY, OUTPUT. Cost: a sort, in 32 bytes a vertex, and a
 * copy of the names. */
BARGE_API barge_status barge_scores_write(barge_output *output, barge_graph *graph, const double *scores,
                                          const barge_scores_options *options, uint64_t *formulas);

/* Collective. The same for whole numbers, which `digits` and `scale` leave alone. */
BARGE_API barge_status barge_integers_write(barge_output *output, barge_graph *graph, const uint64_t *integers,
                                            const barge_scores_options *options, uint64_t *formulas);

#endif
