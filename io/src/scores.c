#include <barge/scores.h>

#include "number_text.h"
#include "output_internal.h"
#include "score_key.h"

#include <barge/memory.h>
#include <barge/numbers.h>
#include <barge/sort.h>

#include <float.h>
#include <stdio.h>

enum { DEFAULT_DIGITS = 9, PIECE_ROWS = 16384, ROW_BYTES = BARGE_INTEGER_DIGITS + DOUBLE_TEXT_BYTES + 2 };

/* A row is its score's key, inverted so that the highest sorts first, and its id. */
typedef struct table {
    barge_pair *rows;
    size_t count;
    int digits;
    char separator;
} table;

static void fill_rows(const barge_graph *graph, const double *scores, const table *ranking) {
    barge_context *context = barge_graph_context(graph);
    const uint64_t *ids = barge_graph_ids(graph);
#pragma omp parallel for schedule(static) num_threads(barge_team(context, ranking->count))
    for (size_t slot = 0; slot < ranking->count; slot++) {
        if (scores[slot] >= 0 && scores[slot] <= DBL_MAX)
            ranking->rows[slot] = (barge_pair){~barge_score_key(scores[slot], ranking->digits), ids[slot]};
        else
            barge_fail(context, BARGE_ERROR_ARGUMENT, "the score of vertex %llu is %g, which cannot be ranked",
                       (unsigned long long)ids[slot], scores[slot]);
    }
}

static char *format_rows(uint64_t piece, char *text, void *user) {
    const table ranking = *(const table *)user;
    const barge_pair *end = ranking.rows + barge_min((piece + 1) * PIECE_ROWS, ranking.count);
    for (const barge_pair *row = ranking.rows + piece * PIECE_ROWS; row < end; row++) {
        text = barge_format_integer(text, row->value);
        *text++ = ranking.separator;
        text = barge_score_key_format(text, ~row->key, ranking.digits);
        *text++ = '\n';
    }
    return text;
}

barge_status barge_scores_write(barge_output *output, const barge_graph *graph, const double *scores,
                                const barge_scores_options *options) {
    if (!output && !graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = output ? output->context : barge_graph_context(graph);
    const barge_scores_options chosen = options ? *options : (barge_scores_options){0};
    if (!output || !graph || (!scores && barge_graph_slots(graph) > 0) || chosen.digits < 0 ||
        chosen.digits > MOST_DIGITS) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null, or digits is not from 1 to 17", __func__);
        return barge_agree(context, __func__);
    }
    table ranking = {barge_allocate(context, barge_graph_slots(graph), sizeof(barge_pair)), barge_graph_slots(graph),
                     chosen.digits ? chosen.digits : DEFAULT_DIGITS, output->target.is_csv ? ',' : '\t'};
    barge_progress(context, "sorting", -1);
    if (ranking.rows && scores) fill_rows(graph, scores, &ranking);
    char header[128];
    snprintf(header, sizeof header, "vertex%c%.100s\n", ranking.separator, chosen.column ? chosen.column : "score");

    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK)
        status = barge_sort_across(context, &ranking.rows, &ranking.count, chosen.top ? chosen.top : UINT64_MAX);
    if (status == BARGE_OK) status = barge_output_print(output, header);
    if (status == BARGE_OK)
        status = barge_output_write(output, barge_divide_up(ranking.count, PIECE_ROWS),
                                    barge_min(ranking.count, PIECE_ROWS) * ROW_BYTES, format_rows, &ranking);
    barge_free(ranking.rows);
    return status;
}
