/* Makes a graph of frames. Each rank parses the rows that it was given, by the layout of the rank that has most.
 *
 * Negative ids are rare, so the rows are first read as if there were none. If one turns up, the lowest is found, and
 * the rows are read again with all ids shifted by it. */
#include "build/build.h"
#include "graph_reader.h"
#include "runtime/runtime.h"
#include "typed.h"

#include <barge/exchange.h>

static const char call[] = "barge_graph_from_frame";

typedef struct frame_input {
    bool is_given;
    char name[48];
    batch_list list;
    file_reader reader;
} frame_input;

enum { EDGES, VERTICES, INPUTS };

typedef struct frame_job {
    graph_reader all;
    barge_read_options vertex_options;
    frame_input inputs[INPUTS];
    bool may_shift;
    int64_t offset;
} frame_job;

static void release_job(frame_job *job) {
    barge_builder_destroy(job->all.builder);
    for (size_t i = 0; i < INPUTS; i++) {
        if (job->inputs[i].is_given) barge_reader_close(&job->inputs[i].reader);
        barge_batches_close(&job->inputs[i].list);
    }
}

static void open_input(frame_job *job, size_t which, const barge_dataframe *frame) {
    barge_context *context = job->all.context;
    frame_input *input = &job->inputs[which];
    input->is_given = true;
    BARGE_APPEND(input->name, which == EDGES ? "edges" : "vertices");
    if (barge_ranks(context) > 1) BARGE_APPEND(input->name, " of rank %d", barge_rank(context));
    input->reader = (file_reader){.context = context,
                                  .options = which == EDGES ? &job->all.options : &job->vertex_options,
                                  .path = input->name,
                                  .signs_of = barge_format_signs,
                                  .layout = empty_layout(which == EDGES ? ROLE_EDGES : ROLE_VERTICES)};
    input->reader.layout.naming = AS_ROWS_FROM_0;
    BARGE_APPEND(input->reader.layout.description, "frame");
    if (!barge_batches_open(&input->list, context, input->name, frame)) return;
    while (barge_batches_pull(&input->list)) continue;
}

static barge_status plan(frame_input *input) {
    file_reader *reader = &input->reader;
    barge_context *context = reader->context;
    const batch_list *list = &input->list;
    /* Of ranks without rows, one that at least has columns is better. */
    const uint64_t merit = list->rows + (list->column_count > 0);
    uint64_t best = merit;
    BARGE_TRY(barge_reduce(context, &best, 1, BARGE_UINT64, BARGE_MAX));
    if (best == 0) return BARGE_OK;
    uint64_t planner = merit == best ? (uint64_t)barge_rank(context) : UINT64_MAX;
    BARGE_TRY(barge_reduce(context, &planner, 1, BARGE_UINT64, BARGE_MIN));
    if (planner == (uint64_t)barge_rank(context))
        barge_plan_typed_table(reader, &(table_stretch){.list = list, .first_line = 1}, 1, list->rows);
    BARGE_TRY(barge_broadcast(context, (int)planner, &reader->layout, sizeof reader->layout));
    if (list->rows > 0 && !barge_has_planned_columns(&reader->layout, list))
        barge_reader_refuse(
            reader, 0, "the columns differ from those of rank %d; give all ranks the same, in one order", (int)planner);
    else if (list->rows > 0)
        barge_check_column_types(reader, list);
    return barge_agree(context, call);
}

static size_t count_id_columns(const frame_input *input) {
    const table_layout *layout = &input->reader.layout;
    if (!input->is_given || !barge_has_planned_columns(layout, &input->list) || layout->columns == 0) return 0;
    return layout->role == ROLE_EDGES ? 2 : 1;
}

static uint32_t id_column(const frame_input *input, size_t end) {
    return end == 0 ? input->reader.layout.chosen.source : input->reader.layout.chosen.target;
}

static void unite_types(void *into, const void *from, size_t count, void *user BARGE_UNUSED) {
    for (size_t i = 0; i < count; i++) ((unsigned *)into)[i] |= ((const unsigned *)from)[i];
}

/* Columns without rows often have an arbitrary type, so they count only if there are no others. */
static barge_status find_id_types(const frame_job *job, unsigned *types) {
    unsigned by_having_rows[2] = {0, 0};
    for (const frame_input *input = job->inputs; input < job->inputs + INPUTS; input++)
        for (size_t end = 0; end < count_id_columns(input); end++)
            by_having_rows[input->list.rows > 0] |=
                barge_id_types(input->list.columns[id_column(input, end)].type.values);
    BARGE_TRY(barge_reduce_with(job->all.context, by_having_rows, 2, sizeof(unsigned), unite_types, NULL));
    *types = by_having_rows[true] ? by_having_rows[true] : by_having_rows[false];
    const barge_ids wanted = job->all.options.ids;
    if (wanted == BARGE_IDS_TEXT) *types = 1U << BARGE_ARRAY_TEXT;
    if (wanted == BARGE_IDS_INTEGER && *types >> BARGE_ARRAY_TEXT) *types = 1U << BARGE_ARRAY_UINT64;
    return BARGE_OK;
}

static int64_t find_lowest_id(const frame_input *input) {
    const batch_list *list = &input->list;
    int64_t lowest = 0;
    for (size_t batch = 0; batch < list->count; batch++) {
        const size_t rows = list->batches[batch].rows;
        for (size_t end = 0; end < count_id_columns(input); end++) {
            const column_chunk chunk = barge_batch_chunk(list, batch, id_column(input, end));
            if (!holds_numbers(chunk.values.type)) continue;
#pragma omp parallel for schedule(static) num_threads(barge_team(list->context, rows)) reduction(min : lowest)
            for (size_t row = 0; row < rows; row++) {
                const size_t place = barge_cell_place(&chunk, row);
                wide_integer id;
                if (place == NULL_CELL || !barge_value_integer(&chunk.values, place, &id)) continue;
                if (id < lowest && id >= INT64_MIN) lowest = (int64_t)id;
            }
        }
    }
    return lowest;
}

/* Each worker takes consecutive rows, so the same frame always gives the same layout. */
static barge_status parse(frame_job *job, frame_input *input, uint64_t *has_lower_id) {
    file_reader *reader = &input->reader;
    barge_context *context = reader->context;
    const uint64_t count = input->list.rows;
    __attribute__((cleanup(barge_typed_rows_release))) typed_rows rows = {.reader = reader,
                                                                          .stretch = {&input->list, .first_line = 1},
                                                                          .may_shift = job->may_shift,
                                                                          .offset = job->offset};
    barge_reader_create_parsers(
        reader, &(row_destination){.builder = job->all.builder, .undirected = job->all.kind.undirected});
    barge_typed_rows_prepare(&rows);
    BARGE_TRY(barge_agree(context, call));
    barge_progress(context, "reading", -1);
    const int workers = barge_workers(context, count);
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, count))
    for (int worker = 0; worker < workers; worker++)
        barge_parse_typed_rows(&reader->parsers[worker], &rows,
                               barge_range_even(count, (uint64_t)worker, (uint64_t)workers));
    *has_lower_id = rows.has_lower_id;
    BARGE_TRY(barge_reduce(context, has_lower_id, 1, BARGE_UINT64, BARGE_MAX));
    return *has_lower_id ? BARGE_OK : barge_reader_judge(reader);
}

static barge_status parse_inputs(frame_job *job, uint64_t *has_lower_id) {
    BARGE_TRY(barge_start_graph(&job->all, &job->inputs[EDGES].reader));
    *has_lower_id = false;
    frame_input *vertices = &job->inputs[VERTICES];
    BARGE_TRY(parse(job, &job->inputs[EDGES], has_lower_id));
    if (*has_lower_id || !vertices->is_given) return BARGE_OK;
    barge_choose_declared_side(&job->all, vertices->name, (text_print){.size = 0});
    return parse(job, vertices, has_lower_id);
}

/* Parses the vertices once more, as a graph of their own, which lists them whatever type they had. */
static barge_status restrict_to_vertices(frame_job *job, barge_graph **graph) {
    graph_reader *all = &job->all;
    BARGE_TRY(barge_builder_create(all->context, &(barge_graph_options){.arrangement = as_built()}, &all->builder));
    barge_reader_close(&job->inputs[VERTICES].reader);
    BARGE_TRY(parse(job, &job->inputs[VERTICES], &(uint64_t){0}));
    barge_builder *builder = all->builder;
    all->builder = NULL;
    BARGE_SCOPED_GRAPH barge_graph *declared = NULL;
    BARGE_TRY(barge_builder_finish(builder, &declared));
    if (declared->summary.named) return barge_restrict_graph(all, declared->names.items, declared->slots, graph);

    BARGE_SCOPED barge_text *ids = barge_allocate(all->context, declared->slots, sizeof *ids);
    BARGE_SCOPED char *digits = barge_allocate(all->context, declared->slots, BARGE_INTEGER_DIGITS);
    BARGE_TRY(barge_agree(all->context, call));
    for (size_t slot = 0; slot < declared->slots; slot++) {
        char *start = digits + slot * BARGE_INTEGER_DIGITS;
        ids[slot] =
            (barge_text){.bytes = start, .size = (size_t)(barge_format_integer(start, declared->ids[slot]) - start)};
    }
    return barge_restrict_graph(all, ids, declared->slots, graph);
}

/* Makes ready to parse again. */
static barge_status shift_ids(frame_job *job) {
    barge_builder_destroy(job->all.builder);
    job->all = (graph_reader){.context = job->all.context, .options = job->all.options};
    for (frame_input *input = job->inputs; input < job->inputs + INPUTS; input++) {
        if (!input->is_given) continue;
        barge_reader_close(&input->reader);
        const int64_t lowest = find_lowest_id(input);
        if (lowest < job->offset) job->offset = lowest;
    }
    return barge_reduce(job->all.context, &job->offset, 1, BARGE_INT64, BARGE_MIN);
}

static barge_status read_frames(frame_job *job, barge_graph **created, barge_id_form *form) {
    graph_reader *all = &job->all;
    frame_input *edges = &job->inputs[EDGES], *vertices = &job->inputs[VERTICES];
    BARGE_TRY(plan(edges));
    if (vertices->is_given) BARGE_TRY(plan(vertices));
    unsigned types = 0;
    BARGE_TRY(find_id_types(job, &types));
    job->may_shift = form && barge_common_id_type(types, false) != BARGE_ARRAY_TEXT;

    uint64_t has_lower_id = false;
    BARGE_TRY(parse_inputs(job, &has_lower_id));
    if (has_lower_id) {
        BARGE_TRY(shift_ids(job));
        BARGE_TRY(parse_inputs(job, &has_lower_id));
        edges->reader.tally.first_edge[0] = '\0'; /* it would show shifted ids */
    }
    barge_account_for(all, &edges->reader);
    barge_check_filtered_rows(all);
    /* A producer such as a database may have made the batches only for this. */
    barge_batches_close(&edges->list);
    if (!all->options.only_declared) barge_batches_close(&vertices->list);
    all->report.read_seconds = barge_seconds();

    barge_builder *builder = all->builder;
    all->builder = NULL;
    BARGE_SCOPED_GRAPH barge_graph *graph = NULL;
    BARGE_TRY(barge_builder_finish(builder, &graph));
    if (all->options.only_declared) BARGE_TRY(restrict_to_vertices(job, &graph));
    /* Ids that leave no bit for the side have become names. */
    if (graph->summary.bipartite && graph->summary.named && job->may_shift) {
        barge_fail(all->context, BARGE_ERROR_INPUT,
                   "%s: the ids of a bipartite graph must span less than 2^63; give them as strings", edges->name);
        return barge_agree(all->context, call);
    }
    *created = take_graph(&graph);
    if (form) *form = (barge_id_form){.type = barge_common_id_type(types, job->offset < 0), .offset = job->offset};
    return BARGE_OK;
}

barge_status barge_graph_from_frame(barge_context *context, const barge_dataframe *edges,
                                    const barge_dataframe *vertices, const barge_read_options *options,
                                    barge_graph **created, barge_id_form *form, barge_read_report *report) {
    if (created) *created = NULL;
    if (!context) return BARGE_ERROR_ARGUMENT;
    const double started = barge_seconds();
    __attribute__((cleanup(release_job))) frame_job job = {.all = {.context = context}};
    if (options) job.all.options = *options;
    job.vertex_options.ids = job.all.options.ids;
    if (!edges || !created)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s needs a frame of edges, and a place for the graph", call);
    if (job.all.options.vertices || job.all.options.label)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s takes its vertices as a frame, without labels", call);
    if (job.all.options.only_declared && !vertices)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "--restrict keeps the vertices that --vertices declares, so it needs those");
    barge_settle_read_options(context, &job.all.options);
    if (edges) open_input(&job, EDGES, edges);
    if (vertices) open_input(&job, VERTICES, vertices);
    BARGE_TRY(barge_agree(context, vertices ? "barge_graph_from_frame with vertices" : call));
    if (!created) return BARGE_ERROR_ARGUMENT;

    BARGE_TRY(read_frames(&job, created, form));
    if (!report) return BARGE_OK;
    *report = job.all.report;
    report->build_seconds = barge_seconds() - job.all.report.read_seconds;
    report->read_seconds -= started;
    return BARGE_OK;
}
