/* Sorts a table of vertices across the ranks, and hands it to a format.
 *
 * Only pairs of the sort column's key and the vertex's id are sorted. The rows that remain then fetch their other
 * columns and their names from the vertices' owners, so a short list of the highest costs little more than the pass
 * that finds them. */
#include "sorted_table.h"

#include "ids/ids.h"
#include "runtime/runtime.h"
#include "score_key.h"
#include "sort/sort.h"

#include <barge/exchange.h>
#include <barge/names.h>
#include <barge/vertices.h>

enum { DEFAULT_DIGITS = 9 };

static const table_format *const formats[] = {[BARGE_TABLE_TSV] = &barge_tsv_format,
                                              [BARGE_TABLE_CSV] = &barge_csv_format,
                                              [BARGE_TABLE_LDBC] = &barge_ldbc_format,
                                              [BARGE_TABLE_JSON_LINES] = &barge_json_lines_format};

static const struct {
    size_t bytes;
    cell_kind kind;
} types[] = {[BARGE_COLUMN_DOUBLE] = {.bytes = sizeof(double), .kind = CELL_REAL},
             [BARGE_COLUMN_FLOAT] = {.bytes = sizeof(float), .kind = CELL_REAL},
             [BARGE_COLUMN_INT64] = {.bytes = sizeof(int64_t), .kind = CELL_SIGNED},
             [BARGE_COLUMN_INT32] = {.bytes = sizeof(int32_t), .kind = CELL_SIGNED},
             [BARGE_COLUMN_UINT64] = {.bytes = sizeof(uint64_t), .kind = CELL_UNSIGNED},
             [BARGE_COLUMN_UINT32] = {.bytes = sizeof(uint32_t), .kind = CELL_UNSIGNED},
             [BARGE_COLUMN_VERTEX] = {.bytes = sizeof(uint64_t), .kind = CELL_VERTEX}};

typedef struct table_job {
    barge_context *context;
    barge_graph *graph;
    const barge_column *columns;
    size_t column_count;
    barge_scores_options options; /* with the defaults filled in */

    barge_pair *pairs;    /* by row: the sort column's key, and the id; if the rows go by vertex, the other way round */
    uint64_t *other_keys; /* by row: those of the other columns */
    sorted_table table;
} table_job;

static void release_job(table_job *job) {
    for (size_t i = 0; i < job->table.column_count; i++) barge_text_list_release(&job->table.columns[i].captions);
    barge_free(job->table.columns);
    barge_free(job->other_keys);
    barge_free(job->pairs);
}

static inline uint64_t key_of_slot(const barge_column *column, size_t slot, const barge_scores_options *options) {
    const void *value =
        (const char *)column->values + slot * (column->stride ? column->stride : types[column->type].bytes);
    switch (column->type) {
    case BARGE_COLUMN_DOUBLE: return barge_score_key(*(const double *)value * options->scale, options->digits);
    case BARGE_COLUMN_FLOAT: return barge_score_key(*(const float *)value * options->scale, options->digits);
    case BARGE_COLUMN_INT64: return KEY_OF_ZERO + (uint64_t)((const int64_t *)value)[0];
    case BARGE_COLUMN_INT32: return KEY_OF_ZERO + (uint64_t)((const int32_t *)value)[0];
    case BARGE_COLUMN_UINT32: return *(const uint32_t *)value;
    default: return *(const uint64_t *)value;
    }
}

static uint64_t inversion_of(const table_job *job) { return job->options.lowest_first ? 0 : UINT64_MAX; }

static void fill_pairs(const table_job *job) {
    const barge_column column = job->columns[job->options.sort_column];
    const uint64_t *ids = barge_graph_ids(job->graph), inversion = inversion_of(job);
    const size_t slots = barge_graph_slots(job->graph);
#pragma omp parallel for schedule(static) num_threads(barge_team(job->context, slots))
    for (size_t slot = 0; slot < slots; slot++) {
        const uint64_t key = key_of_slot(&column, slot, &job->options);
        if (key == KEY_OF_NAN && types[column.type].kind == CELL_REAL)
            barge_fail(job->context, BARGE_ERROR_ARGUMENT, "the score of vertex %llu is nan, which cannot be ranked",
                       (unsigned long long)ids[slot]);
        job->pairs[slot] = (barge_pair){.key = key ^ inversion, .value = ids[slot]};
    }
}

static barge_status sort_rows(table_job *job) {
    size_t *rows = &job->table.rows;
    *rows = barge_graph_slots(job->graph);
    job->pairs = barge_allocate(job->context, *rows, sizeof *job->pairs);
    barge_progress(job->context, "sorting", -1);
    if (job->pairs) fill_pairs(job);
    BARGE_TRY(barge_agree(job->context, "sorting a table"));
    const uint64_t top = job->options.top;
    if (top > 0 || !job->options.by_vertex)
        BARGE_TRY(barge_sort_across(job->context, &job->pairs, rows, top > 0 ? top : UINT64_MAX));
    if (!job->options.by_vertex) return BARGE_OK;
    for (size_t row = 0; row < *rows; row++)
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the agreement fails if the allocation did
        job->pairs[row] = (barge_pair){.key = job->pairs[row].value, .value = job->pairs[row].key};
    return barge_sort_across(job->context, &job->pairs, rows, UINT64_MAX);
}

/* The place of a column among those that are not the sort column. */
static size_t place_among_others(const table_job *job, size_t column) {
    return column - (column > job->options.sort_column);
}

static barge_status lay_out_columns(table_job *job) {
    const size_t others = job->column_count - 1;
    sorted_column *columns = barge_allocate(job->context, 1 + job->column_count, sizeof *columns);
    job->table.columns = columns;
    job->other_keys = barge_allocate(job->context, job->table.rows * others, sizeof *job->other_keys);
    BARGE_TRY(barge_agree(job->context, "laying out a table"));
    const uint64_t *pairs = (const uint64_t *)job->pairs;
    const bool id_is_first = job->options.by_vertex;
    columns[0] = (sorted_column){.name = "vertex", .kind = CELL_VERTEX, .keys = pairs + !id_is_first, .stride = 2};
    for (size_t i = 0; i < job->column_count; i++) {
        sorted_column *column = &columns[1 + i];
        *column = (sorted_column){.name = job->columns[i].name, .kind = types[job->columns[i].type].kind};
        if (i == job->options.sort_column) {
            column->keys = pairs + id_is_first;
            column->stride = 2;
            column->inversion = inversion_of(job);
        } else {
            column->keys = job->other_keys + place_among_others(job, i);
            column->stride = others;
        }
    }
    job->table.column_count = 1 + job->column_count;
    job->table.digits = job->options.digits;
    return BARGE_OK;
}

/* Null if memory has run out. */
static uint64_t *list_keys(const table_job *job, const sorted_column *column) {
    uint64_t *keys = barge_allocate(job->context, job->table.rows, sizeof *keys);
    for (size_t row = 0; keys && row < job->table.rows; row++) keys[row] = key_at(column, row);
    return keys;
}

static barge_status fetch_other_columns(const table_job *job) {
    const size_t others = job->column_count - 1, slots = barge_graph_slots(job->graph);
    if (others == 0) return BARGE_OK;
    BARGE_SCOPED uint64_t *ids = list_keys(job, &job->table.columns[0]);
    BARGE_SCOPED uint64_t *by_slot = barge_allocate(job->context, slots * others, sizeof *by_slot);
    BARGE_TRY(barge_agree(job->context, "fetching a table's columns"));
#pragma omp parallel for schedule(static) num_threads(barge_team(job->context, slots))
    for (size_t slot = 0; slot < slots; slot++)
        for (size_t i = 0; i < job->column_count; i++)
            if (i != job->options.sort_column)
                by_slot[slot * others + place_among_others(job, i)] =
                    key_of_slot(&job->columns[i], slot, &job->options);
    return barge_graph_lookup(job->graph, by_slot, others * sizeof *by_slot, ids, job->table.rows, job->other_keys);
}

/* Only the first column goes by labels. A vertex that is a value must be identified, and labels need not be unique. */
static barge_status fetch_captions(const table_job *job) {
    const barge_graph_summary graph = barge_graph_summarize(job->graph);
    for (size_t i = 0; i < job->table.column_count; i++) {
        sorted_column *column = &job->table.columns[i];
        const bool has_labels = i == 0 && graph.labelled;
        if (column->kind != CELL_VERTEX || !(graph.named || has_labels)) continue;
        BARGE_SCOPED uint64_t *ids = list_keys(job, column);
        BARGE_TRY(barge_graph_captions(job->graph, ids, job->table.rows, has_labels, &column->captions));
    }
    return BARGE_OK;
}

static barge_status count_formulas(const table_job *job, uint64_t *formulas) {
    if (job->options.format != BARGE_TABLE_CSV) return BARGE_OK;
    for (size_t i = 0; i < job->table.column_count; i++) {
        const barge_text_list *captions = &job->table.columns[i].captions;
        for (size_t row = 0; row < captions->count; row++) *formulas += barge_needs_apostrophe(captions->items[row]);
    }
    return barge_reduce(job->context, formulas, 1, BARGE_UINT64, BARGE_SUM);
}

/* What is wrong with the columns or the options, or null. */
static const char *find_mistake(const table_job *job) {
    const barge_scores_options *options = &job->options;
    if (!job->graph || !job->columns) return "an argument is null";
    if (options->digits < 0 || options->digits > MOST_DIGITS) return "digits is not from 1 to 17";
    if ((size_t)options->format >= sizeof formats / sizeof(const table_format *)) return "there is no such format";
    if (options->sort_column >= job->column_count) return "there is no column to sort by";
    for (size_t i = 0; i < job->column_count; i++) {
        const barge_column *column = &job->columns[i];
        if (!column->name || !column->name[0]) return "a column has no name";
        if ((size_t)column->type >= sizeof types / sizeof *types) return "a column has an unknown type";
        if (!column->values && barge_graph_slots(job->graph) > 0) return "a column's values are null";
    }
    return NULL;
}

static void fill_in_defaults(barge_scores_options *options, const barge_output *output) {
    if (options->digits == 0) options->digits = DEFAULT_DIGITS;
    if (options->scale == 0) options->scale = 1;
    if (options->format == BARGE_TABLE_BY_NAME) options->format = barge_table_format_of_name(output);
    if (options->format == BARGE_TABLE_LDBC) options->by_vertex = true;
}

barge_status barge_table_write(barge_output *output, barge_graph *graph, const barge_column *columns,
                               size_t column_count, const barge_scores_options *options, uint64_t *formulas) {
    if (formulas) *formulas = 0;
    if (!output && !graph) return BARGE_ERROR_ARGUMENT;
    __attribute__((cleanup(release_job)))
    table_job job = {.context = output ? output->context : barge_graph_context(graph),
                     .graph = graph,
                     .columns = columns,
                     .column_count = column_count,
                     .options = options ? *options : (barge_scores_options){0}};
    const char *mistake = output ? find_mistake(&job) : "the output is null";
    if (mistake) {
        barge_fail(job.context, BARGE_ERROR_ARGUMENT, "cannot write the table: %s", mistake);
        return barge_agree(job.context, __func__);
    }
    barge_output_check_table(output, job.options.format);
    BARGE_TRY(barge_agree(job.context, __func__));
    fill_in_defaults(&job.options, output);

    BARGE_TRY(sort_rows(&job));
    BARGE_TRY(lay_out_columns(&job));
    BARGE_TRY(fetch_other_columns(&job));
    BARGE_TRY(fetch_captions(&job));
    uint64_t guarded = 0;
    BARGE_TRY(count_formulas(&job, &guarded));
    if (formulas) *formulas = guarded;
    const table_format *format = formats[job.options.format];
    if (output->target.kind == TARGET_FOLDER) barge_parts_name(output, format->extension);
    return format->write(output, &job.table);
}

static void destroy_output(barge_output **output) { barge_output_destroy(*output); }

barge_status barge_table_save(const char *path, barge_graph *graph, const barge_column *columns, size_t column_count,
                              const barge_scores_options *options) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    __attribute__((cleanup(destroy_output))) barge_output *output = NULL;
    BARGE_TRY(barge_output_open(barge_graph_context(graph), path, NULL, 0, &output));
    BARGE_TRY(barge_table_write(output, graph, columns, column_count, options, NULL));
    return barge_output_commit(output);
}

static const char *name_of_only_column(const barge_scores_options *options) {
    return options && options->column ? options->column : "score";
}

barge_status barge_scores_write(barge_output *output, barge_graph *graph, const double *scores,
                                const barge_scores_options *options, uint64_t *formulas) {
    const barge_column column = {.name = name_of_only_column(options), .type = BARGE_COLUMN_DOUBLE, .values = scores};
    return barge_table_write(output, graph, &column, 1, options, formulas);
}

barge_status barge_integers_write(barge_output *output, barge_graph *graph, const uint64_t *integers,
                                  const barge_scores_options *options, uint64_t *formulas) {
    const barge_column column = {.name = name_of_only_column(options),
                                 .type = options && options->are_vertices ? BARGE_COLUMN_VERTEX : BARGE_COLUMN_UINT64,
                                 .values = integers};
    return barge_table_write(output, graph, &column, 1, options, formulas);
}
