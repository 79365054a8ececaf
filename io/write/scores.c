#include <barge/scores.h>

#include "output_internal.h"
#include "runtime/runtime.h"
#include "score_key.h"
#include "sort/sort.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/names.h>

#include <float.h>
#include <stdio.h>

enum { DEFAULT_DIGITS = 9, PIECE_ROWS = 16384, ROW_BYTES = BARGE_INTEGER_DIGITS + DOUBLE_TEXT_BYTES + 5 };

/* A row is its value's key and its id; or, by vertex, those two swapped. */
typedef struct table {
    barge_scores_options options;
    const double *scores;
    const uint64_t *integers;
    bool has_integers;
    uint64_t inversion; /* turns keys round, so that the highest sorts first */
    barge_pair *rows;
    size_t count;
    barge_text_list captions[2]; /* by row, if the graph has names or labels: of the vertices, and of values that are */
    char separator;
} table;

static const uint64_t infinite_key = UINT64_MAX;

static uint64_t key_of_score(const barge_graph *graph, const table *ranking, size_t slot) {
    const double score = ranking->scores[slot] * ranking->options.scale;
    if (score >= 0 && score <= DBL_MAX) return barge_score_key(score, ranking->options.digits);
    if (!(score > 0 && ranking->options.lowest_first))
        barge_fail(barge_graph_context(graph), BARGE_ERROR_ARGUMENT,
                   "the score of vertex %llu is %g, which cannot be ranked",
                   (unsigned long long)barge_graph_ids(graph)[slot], score);
    return infinite_key;
}

static void fill_rows(const barge_graph *graph, const table *ranking) {
    const uint64_t *ids = barge_graph_ids(graph);
#pragma omp parallel for schedule(static) num_threads(barge_team(barge_graph_context(graph), ranking->count))
    for (size_t slot = 0; slot < ranking->count; slot++) {
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): only a rank without slots has none
        const uint64_t key = ranking->has_integers ? ranking->integers[slot] : key_of_score(graph, ranking, slot);
        ranking->rows[slot] = (barge_pair){key ^ ranking->inversion, ids[slot]};
    }
}

static barge_status sort_rows(barge_context *context, table *ranking) {
    const uint64_t top = ranking->options.top;
    barge_status status = top || !ranking->options.by_vertex
                              ? barge_sort_across(context, &ranking->rows, &ranking->count, top ? top : UINT64_MAX)
                              : BARGE_OK;
    if (status != BARGE_OK || !ranking->options.by_vertex) return status;
    for (barge_pair *row = ranking->rows; row < ranking->rows + ranking->count; row++)
        *row = (barge_pair){row->value, row->key};
    return barge_sort_across(context, &ranking->rows, &ranking->count, UINT64_MAX);
}

static uint64_t id_in_row(const table *ranking, size_t row) {
    return ranking->options.by_vertex ? ranking->rows[row].key : ranking->rows[row].value;
}

static uint64_t key_in_row(const table *ranking, size_t row) {
    return (ranking->options.by_vertex ? ranking->rows[row].value : ranking->rows[row].key) ^ ranking->inversion;
}

static bool is_formula(barge_text name) { return name.size > 0 && name.bytes[0] && strchr("=+-@\t\r", name.bytes[0]); }

static char *format_for_spreadsheet(char *text, barge_text name) {
    bool quoted =
        name.bytes[0] == ' ' || name.bytes[name.size - 1] == ' ' || name.bytes[0] == '#' || name.bytes[0] == '%';
    for (size_t i = 0; i < name.size; i++) {
        const char c = name.bytes[i];
        quoted |= c == ',' || c == ';' || c == '"' || c == '\n' || c == '\r' || c == '\t';
    }
    if (quoted) *text++ = '"';
    if (is_formula(name)) *text++ = '\'';
    for (size_t i = 0; i < name.size; i++)
        if ((*text++ = name.bytes[i]) == '"') *text++ = '"';
    if (quoted) *text++ = '"';
    return text;
}

static char *format_exactly(char *text, barge_text name) {
    bool plain = true;
    for (size_t i = 0; i < name.size; i++) plain &= (unsigned char)name.bytes[i] > '\r' && name.bytes[i] != '\\';
    if (plain) return mempcpy(text, name.bytes, name.size);
    for (size_t i = 0; i < name.size; i++) {
        const char c = name.bytes[i], escape = (char)(c == '\t'   ? 't'
                                                      : c == '\n' ? 'n'
                                                      : c == '\r' ? 'r'
                                                      : c == '\\' ? c
                                                                  : 0);
        if (escape) *text++ = '\\';
        *text++ = (char)(escape ? escape : c);
    }
    return text;
}

static inline char *format_vertex(const table *ranking, char *text, uint64_t id, const barge_text_list *captions,
                                  size_t row) {
    const barge_text caption = captions->items ? captions->items[row] : (barge_text){0};
    if (caption.size == 0) return barge_format_integer(text, id);
    return ranking->separator == ',' ? format_for_spreadsheet(text, caption) : format_exactly(text, caption);
}

static char *format_rows(uint64_t piece, char *text, void *user) {
    const table ranking = *(const table *)user;
    for (size_t row = piece * PIECE_ROWS, end = barge_min(row + PIECE_ROWS, ranking.count); row < end; row++) {
        const uint64_t key = key_in_row(&ranking, row);
        text = format_vertex(&ranking, text, id_in_row(&ranking, row), &ranking.captions[0], row);
        *text++ = ranking.separator;
        if (ranking.has_integers)
            text = format_vertex(&ranking, text, key, &ranking.captions[1], row);
        else
            text = key == infinite_key ? stpcpy(text, "infinity")
                                       : barge_score_key_format(text, key, ranking.options.digits);
        *text++ = '\n';
    }
    return text;
}

/* A value never goes by its label, which need not be unique. */
static barge_status fetch_captions(barge_graph *graph, table *ranking, uint64_t *formulas) {
    barge_context *context = barge_graph_context(graph);
    uint64_t *ids = barge_allocate(context, ranking->count, sizeof *ids);
    barge_status status = BARGE_OK;
    for (int column = 0; column <= (ranking->has_integers && ranking->options.are_vertices) && status == BARGE_OK;
         column++) {
        barge_text_list *captions = &ranking->captions[column];
        for (size_t row = 0; ids && row < ranking->count; row++)
            ids[row] = column == 0 ? id_in_row(ranking, row) : key_in_row(ranking, row);
        status = barge_graph_captions(graph, ids, ranking->count, column == 0, captions);
        for (size_t row = 0; ranking->separator == ',' && row < captions->count; row++)
            *formulas += is_formula(captions->items[row]);
    }
    barge_free(ids);
    return status == BARGE_OK ? barge_reduce(context, formulas, 1, BARGE_UINT64, BARGE_SUM) : status;
}

static size_t largest_piece(const table *ranking) {
    const barge_text_list *captions = ranking->captions;
    size_t most = 0;
    for (size_t row = 0, bytes = 0; row < captions[0].count; row++) {
        bytes = (row % PIECE_ROWS ? bytes : 0) +
                2 * (captions[0].items[row].size + (captions[1].items ? captions[1].items[row].size : 0));
        most = barge_max(most, bytes);
    }
    return most + barge_min(ranking->count, PIECE_ROWS) * ROW_BYTES;
}

static barge_scores_options with_defaults(const barge_scores_options *given, const barge_output *output) {
    barge_scores_options options = given ? *given : (barge_scores_options){0};
    if (!options.column) options.column = "score";
    if (options.digits == 0) options.digits = DEFAULT_DIGITS;
    if (options.scale == 0) options.scale = 1;
    if (options.format == BARGE_TABLE_BY_NAME)
        options.format = output && output->target.is_csv ? BARGE_TABLE_CSV : BARGE_TABLE_TSV;
    options.by_vertex |= options.format == BARGE_TABLE_LDBC;
    return options;
}

static barge_status write_table(barge_output *output, barge_graph *graph, table ranking, uint64_t *formulas) {
    if (!output && !graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = output ? output->context : barge_graph_context(graph);
    if (!output || !graph || (!ranking.scores && !ranking.integers && barge_graph_slots(graph) > 0) ||
        ranking.options.digits < 0 || ranking.options.digits > MOST_DIGITS) {
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "barge_scores_write: an argument is null, or digits is not from 1 to 17");
        return barge_agree(context, "barge_scores_write");
    }
    ranking.inversion = ranking.options.lowest_first ? 0 : UINT64_MAX;
    const barge_table_format format = ranking.options.format;
    ranking.separator = (char)(format == BARGE_TABLE_CSV ? ',' : format == BARGE_TABLE_TSV ? '\t' : ' ');
    if (output->target.is_folder && format != BARGE_TABLE_LDBC)
        barge_parts_name(output, format == BARGE_TABLE_CSV ? "csv" : "tsv");
    ranking.count = barge_graph_slots(graph);
    ranking.rows = barge_allocate(context, ranking.count, sizeof *ranking.rows);
    barge_progress(context, "sorting", -1);
    if (ranking.rows) fill_rows(graph, &ranking);
    char header[128];
    snprintf(header, sizeof header, "vertex%c%.100s\n", ranking.separator, ranking.options.column);

    const barge_graph_summary summary = barge_graph_summarize(graph);
    uint64_t guarded = 0;
    barge_status status = barge_agree(context, "barge_scores_write");
    if (status == BARGE_OK) status = sort_rows(context, &ranking);
    if (status == BARGE_OK && (summary.named || summary.labelled)) status = fetch_captions(graph, &ranking, &guarded);
    if (status == BARGE_OK && format != BARGE_TABLE_LDBC) status = barge_output_print(output, header);
    if (status == BARGE_OK)
        status = barge_output_write(output, barge_divide_up(ranking.count, PIECE_ROWS), largest_piece(&ranking),
                                    format_rows, &ranking);
    if (formulas) *formulas = guarded;
    barge_text_list_release(&ranking.captions[0]);
    barge_text_list_release(&ranking.captions[1]);
    barge_free(ranking.rows);
    return status;
}

barge_status barge_scores_write(barge_output *output, barge_graph *graph, const double *scores,
                                const barge_scores_options *options, uint64_t *formulas) {
    return write_table(output, graph, (table){with_defaults(options, output), .scores = scores}, formulas);
}

barge_status barge_integers_write(barge_output *output, barge_graph *graph, const uint64_t *integers,
                                  const barge_scores_options *options, uint64_t *formulas) {
    return write_table(output, graph,
                       (table){with_defaults(options, output), .integers = integers, .has_integers = true}, formulas);
}
