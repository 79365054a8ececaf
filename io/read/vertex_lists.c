/* Matches the rows of a file with the vertices of a graph that is already built. */
#include "vertex_lists.h"

#include "ids/ids.h"

#include <barge/exchange.h>
#include <barge/memory.h>

#define SCOPED_TABLE __attribute__((cleanup(barge_vertex_table_release)))

/* `first` is this rank's first unknown row, or the number of rows if it has none. */
static barge_status describe_first_unknown(const barge_graph *graph, const char *path, const vertex_table *table,
                                           barge_vertex_side side, size_t first, search_tally *tally) {
    barge_context *context = graph->context;
    const uint64_t own_line = first < table->count ? table->rows[first]->line : UINT64_MAX;
    uint64_t line = own_line;
    BARGE_TRY(barge_reduce(context, &line, 1, BARGE_UINT64, BARGE_MIN));
    int64_t finder = line == own_line ? barge_rank(context) : INT64_MAX;
    BARGE_TRY(barge_reduce(context, &finder, 1, BARGE_INT64, BARGE_MIN));
    const barge_text name = first < table->count ? table->vertices[first] : text_of("");
    suggestion nearest;
    BARGE_TRY(barge_graph_suggest(graph, side, (int)finder, name, &nearest));
    BARGE_APPEND(tally->first_unknown, "%s:%llu: \"%s\" is not a %s of the graph%s", barge_source_name(path),
                 (unsigned long long)line, barge_show(name).text, noun_of_side(graph, side), nearest.text);
    return barge_broadcast(context, (int)finder, tally->first_unknown, sizeof tally->first_unknown);
}

static bool searches_both_sides(const barge_graph *graph, vertex_search search) {
    return graph->summary.bipartite && search.side == BARGE_BOTH_SIDES;
}

barge_status barge_vertex_rows_find(barge_graph *graph, const char *path, const vertex_table *table,
                                    vertex_search search, barge_address *addresses, search_tally *tally) {
    *tally = (search_tally){.first_unknown = ""};
    BARGE_TRY(barge_graph_find_on(graph, search.side, table->vertices, table->count, addresses));
    if (searches_both_sides(graph, search)) {
        BARGE_SCOPED barge_address *targets = barge_allocate(graph->context, table->count, sizeof *targets);
        BARGE_TRY(barge_graph_find_on(graph, BARGE_TARGET_SIDE, table->vertices, table->count, targets));
        for (size_t i = 0; i < table->count; i++)
            if (addresses[i].rank == BARGE_NOWHERE) addresses[i] = targets[i];
    }
    enum { KNOWN, UNKNOWN, KINDS };
    uint64_t counts[KINDS] = {0};
    size_t first = table->count;
    for (size_t i = 0; i < table->count; i++) {
        const bool is_unknown = addresses[i].rank == BARGE_NOWHERE;
        counts[is_unknown ? UNKNOWN : KNOWN]++;
        if (is_unknown && (first == table->count || table->rows[i]->line < table->rows[first]->line)) first = i;
    }
    BARGE_TRY(barge_reduce(graph->context, counts, KINDS, BARGE_UINT64, BARGE_SUM));
    tally->known = counts[KNOWN];
    tally->unknown = counts[UNKNOWN];
    if (tally->unknown == 0 || (search.skips_unknown && search.only_counts)) return BARGE_OK;

    BARGE_TRY(describe_first_unknown(graph, path, table, search.side, first, tally));
    if (search.skips_unknown) return BARGE_OK;
    barge_fail(graph->context, BARGE_ERROR_INPUT, "%s; %s", tally->first_unknown,
               search.advice ? search.advice : "remove it, or declare it with --vertices");
    return barge_agree(graph->context, "finding vertices");
}

barge_status barge_vertex_rows_read(const barge_graph *graph, const char *path, table_role role,
                                    const barge_read_options *options, vertex_table *table) {
    file_reader model = {.context = graph->context,
                         .options = options,
                         .signs_of = barge_format_signs,
                         .path = path,
                         .takes_any_id = true};
    if (!graph->summary.labelled || options->label)
        model.graph_ids = graph->summary.named ? BARGE_IDS_TEXT : BARGE_IDS_INTEGER;
    BARGE_TRY(barge_vertex_table_read(&model, role, table));
    if (!graph->summary.named) barge_vertex_table_respell(graph->context, table);
    return barge_agree(graph->context, "reading a file");
}

barge_status barge_vertex_values_read(const barge_graph *graph, const char *path, vertex_table *table) {
    return barge_vertex_rows_read(graph, path, ROLE_VALUES, &(barge_read_options){.format = BARGE_FORMAT_AUTO}, table);
}

barge_status barge_vertex_values_deliver(barge_graph *graph, const char *path, const vertex_table *table,
                                         vertex_search search, delivery *arrived, search_tally *tally) {
    BARGE_SCOPED barge_address *addresses = barge_allocate(graph->context, table->count, sizeof *addresses);
    BARGE_SCOPED double *values = barge_allocate(graph->context, table->count, sizeof *values);
    BARGE_TRY(barge_vertex_rows_find(graph, path, table, search, addresses, tally));
#pragma omp parallel for schedule(static) num_threads(barge_team(graph->context, table->count))
    for (size_t i = 0; i < table->count; i++) values[i] = table->rows[i]->value;
    return barge_deliver(graph, addresses, values, sizeof *values, table->count, arrived);
}

barge_status barge_weights_read(barge_graph *graph, const char *path, vertex_search search, double *weights,
                                search_tally *tally) {
    SCOPED_TABLE vertex_table table = {0};
    BARGE_TRY(barge_vertex_values_read(graph, path, &table));
    SCOPED_DELIVERY delivery arrived = {0};
    BARGE_TRY(barge_vertex_values_deliver(graph, path, &table, search, &arrived, tally));
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): nothing arrives at a rank without slots
    for (size_t i = 0; i < arrived.count; i++) weights[arrived.addresses[i].slot] += ((double *)arrived.values)[i];
    return BARGE_OK;
}

barge_status barge_values_read(barge_graph *graph, const char *path, barge_values_kind kind, double *values,
                               uint64_t *used) {
    if (used) *used = 0;
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!path || (!values && graph->slots > 0))
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
    BARGE_TRY(barge_agree(graph->context, __func__));
    const vertex_search search = {
        .side = BARGE_SOURCE_SIDE, .skips_unknown = kind != BARGE_VERTEX_WEIGHTS, .only_counts = true};
    search_tally tally;
    BARGE_TRY(barge_weights_read(graph, path, search, values, &tally));
    if (used) *used = tally.known;
    return BARGE_OK;
}

barge_status barge_list_read(barge_graph *graph, const char *path, vertex_search search, bool *listed,
                             search_tally *tally) {
    SCOPED_TABLE vertex_table table = {0};
    BARGE_TRY(
        barge_vertex_rows_read(graph, path, ROLE_VERTICES, &(barge_read_options){.format = BARGE_FORMAT_AUTO}, &table));
    BARGE_SCOPED barge_address *addresses = barge_allocate(graph->context, table.count, sizeof *addresses);
    BARGE_TRY(barge_vertex_rows_find(graph, path, &table, search, addresses, tally));
    BARGE_TRY(barge_mark_vertices(graph, addresses, table.count, true, listed));
    if (!searches_both_sides(graph, search)) return BARGE_OK;
    BARGE_TRY(barge_graph_find_on(graph, BARGE_TARGET_SIDE, table.vertices, table.count, addresses));
    return barge_mark_vertices(graph, addresses, table.count, true, listed);
}

barge_status barge_vertex_column_read(barge_graph *graph, const barge_read_options *options, const char *column,
                                      barge_text_list *texts) {
    *texts = (barge_text_list){0};
    const barge_read_options of_column = {.label = column, .comment = options->comment};
    SCOPED_TABLE vertex_table table = {0};
    BARGE_TRY(barge_vertex_rows_read(graph, options->vertices, ROLE_VERTICES, &of_column, &table));
    BARGE_SCOPED barge_address *addresses = barge_allocate(graph->context, table.count, sizeof *addresses);
    BARGE_TRY(barge_graph_find_on(graph, options->vertices_side, table.vertices, table.count, addresses));
    return barge_deliver_texts(graph, addresses, table.labels, table.count, texts);
}
