/* The calls that write tables. They check their arguments, have the rows ordered (table_order.c) and the columns
 * collected (table_draft.c), and hand the result to a format. */
#include "report.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

enum { DEFAULT_DIGITS = 9 };

static const table_format *const formats[] = {
    [BARGE_TABLE_TSV] = &barge_tsv_format,         [BARGE_TABLE_CSV] = &barge_csv_format,
    [BARGE_TABLE_LDBC] = &barge_ldbc_format,       [BARGE_TABLE_JSON_LINES] = &barge_json_lines_format,
    [BARGE_TABLE_PARQUET] = &barge_parquet_format, [BARGE_TABLE_HTML] = &barge_html_rows_format};

static barge_status count_formulas(const table_draft *draft, uint64_t *formulas) {
    if (draft->options.format != BARGE_TABLE_CSV) return BARGE_OK;
    for (size_t i = 0; i < draft->table.column_count; i++) {
        const barge_text_list *captions = &draft->table.columns[i].captions;
        for (size_t row = 0; row < captions->count; row++) *formulas += barge_needs_apostrophe(captions->items[row]);
    }
    return barge_reduce(draft->context, formulas, 1, BARGE_UINT64, BARGE_SUM);
}

/* What is wrong with the columns or the options, or null. */
static const char *find_mistake(const table_draft *draft, const barge_column *columns, size_t column_count) {
    const barge_scores_options *options = &draft->options;
    if (!draft->graph || !columns) return "an argument is null";
    if (options->digits < 0 || options->digits > MOST_DIGITS) return "digits is not from 1 to 17";
    if ((size_t)options->format >= sizeof formats / sizeof(const table_format *)) return "there is no such format";
    if (options->sort_column >= column_count) return "there is no column to sort by";
    for (size_t i = 0; i < column_count; i++) {
        const barge_column *column = &columns[i];
        if (!column->name || !column->name[0]) return "a column has no name";
        if ((size_t)column->type > BARGE_COLUMN_PERCENTILE) return "a column has an unknown type";
        if (i == options->sort_column && column->type > BARGE_COLUMN_VERTEX) return "that column cannot be sorted by";
        if (!column->values && column->type <= BARGE_COLUMN_TEXT && draft->graph->slots > 0)
            return "a column's values are null";
    }
    return NULL;
}

static void fill_in_defaults(barge_scores_options *options, const barge_output *output) {
    if (options->scale == 0) options->scale = 1;
    if (options->format == BARGE_TABLE_BY_NAME) options->format = barge_table_format_of_name(output);
    if (options->digits == 0) options->digits = options->format == BARGE_TABLE_PARQUET ? MOST_DIGITS : DEFAULT_DIGITS;
    if (options->format == BARGE_TABLE_LDBC) options->by_vertex = true;
}

/* `sort_column` is null for rows that the caller has ordered. */
static barge_status write_draft(barge_output *output, table_draft *draft, const barge_column *sort_column,
                                uint64_t *formulas) {
    const sorted_table *table = &draft->table;
    for (size_t i = 0; i < table->column_count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (strcmp(table->columns[i].name, table->columns[earlier].name) == 0)
                barge_fail(draft->context, BARGE_ERROR_ARGUMENT, "cannot write the table: two columns are named \"%s\"",
                           table->columns[i].name);
    BARGE_TRY(barge_agree(draft->context, "writing a table"));
    if (draft->options.format == BARGE_TABLE_HTML) return barge_report_write(output, draft, sort_column);
    uint64_t guarded = 0;
    BARGE_TRY(count_formulas(draft, &guarded));
    if (formulas) *formulas = guarded;
    const table_format *format = formats[draft->options.format];
    if (output->target.kind == TARGET_FOLDER) barge_parts_name(output, format->extension);
    return format->write(output, table);
}

barge_status barge_table_write(barge_output *output, barge_graph *graph, const barge_column *columns,
                               size_t column_count, const barge_scores_options *options, uint64_t *formulas) {
    if (formulas) *formulas = 0;
    if (!output && !graph) return BARGE_ERROR_ARGUMENT;
    SCOPED_DRAFT table_draft draft = {.context = output ? output->context : graph->context,
                                      .graph = graph,
                                      .options = options ? *options : (barge_scores_options){0}};
    const char *mistake = output ? find_mistake(&draft, columns, column_count) : "the output is null";
    if (mistake) {
        barge_fail(draft.context, BARGE_ERROR_ARGUMENT, "cannot write the table: %s", mistake);
        return barge_agree(draft.context, __func__);
    }
    barge_output_check_table(output, draft.options.format);
    BARGE_TRY(barge_agree(draft.context, __func__));
    fill_in_defaults(&draft.options, output);
    if (draft.options.format == BARGE_TABLE_HTML) {
        /* The charts show the first rows, and the page can sort them by vertex itself. */
        draft.options.top = draft.options.top ? barge_min(draft.options.top, MOST_REPORT_ROWS) : USUAL_REPORT_ROWS;
        draft.options.by_vertex = false;
    }
    BARGE_TRY(barge_draft_sort(&draft, columns, column_count));
    return write_draft(output, &draft, &columns[draft.options.sort_column], formulas);
}

barge_status barge_rows_write(barge_output *output, barge_graph *graph, const row_table *rows,
                              const barge_scores_options *options, uint64_t *formulas) {
    SCOPED_DRAFT table_draft draft = {.context = output->context,
                                      .graph = graph,
                                      .options = *options,
                                      .table = {.rows = rows->rows},
                                      .eligible_rows = rows->rows,
                                      .vertices = {.keys = rows->ids, .stride = 1}};
    fill_in_defaults(&draft.options, output);
    for (size_t i = 0; i < rows->more_count; i++)
        if (rows->more[i].type == BARGE_COLUMN_PERCENTILE)
            barge_fail(draft.context, BARGE_ERROR_ARGUMENT, "a percentile needs the scores of all vertices");
    BARGE_TRY(barge_draft_start(&draft, 2 + rows->column_count + rows->more_count));
    if (rows->leading) BARGE_TRY(barge_draft_add_by_row(&draft, rows->leading));
    if (rows->has_vertices) BARGE_TRY(barge_draft_add_vertices(&draft));
    for (size_t i = 0; i < rows->column_count; i++) BARGE_TRY(barge_draft_add_by_row(&draft, &rows->columns[i]));
    for (size_t i = 0; i < rows->more_count; i++) {
        const barge_column *column = &rows->more[i];
        const barge_column positions = {.name = column->name, .type = BARGE_COLUMN_UINT64, .values = rows->positions};
        BARGE_TRY(column->type == BARGE_COLUMN_POSITION ? barge_draft_add_by_row(&draft, &positions)
                                                        : barge_draft_add_by_slot(&draft, column));
    }
    return write_draft(output, &draft, NULL, formulas);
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
