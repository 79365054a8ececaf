/* Results as arrays in order of id. A name's id is its place in byte order, so that is the order of names too. */
#include "types.h"

#include "ids/ids.h"
#include "runtime/runtime.h"
#include "sort/sort.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

static const barge_array_type array_types[] = {
    [BARGE_COLUMN_DOUBLE] = BARGE_ARRAY_DOUBLE, [BARGE_COLUMN_FLOAT] = BARGE_ARRAY_FLOAT,
    [BARGE_COLUMN_INT64] = BARGE_ARRAY_INT64,   [BARGE_COLUMN_INT32] = BARGE_ARRAY_INT32,
    [BARGE_COLUMN_UINT64] = BARGE_ARRAY_UINT64, [BARGE_COLUMN_UINT32] = BARGE_ARRAY_UINT32,
    [BARGE_COLUMN_VERTEX] = BARGE_ARRAY_UINT64};

typedef struct results_job {
    barge_context *context;
    barge_graph *graph;
    barge_results_options options;
    size_t rows;
    /* By row, the place of its vertex: its slot, or its place in the slots of all ranks one after another. Null if
     * that is the row itself. */
    uint64_t *order;
} results_job;

static void release_job(results_job *job) { barge_free(job->order); }

/* Ids that span at most this many times their number are placed in a table, which is several times faster than a sort.
 */
enum { DENSE_SPAN = 4 };

/* Returns the entries of the `table` that are not 0, less 1. */
static uint64_t *close_gaps(barge_context *context, const uint32_t *table, size_t span, size_t count) {
    const size_t parts = (size_t)barge_team(context, span);
    BARGE_SCOPED uint64_t *starts = barge_allocate(context, parts + 1, sizeof *starts);
    uint64_t *order = starts ? barge_allocate(context, count, sizeof *order) : NULL;
    if (!order) return NULL;
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++) {
        const barge_range own = barge_range_even(span, part, parts);
        uint64_t filled = 0;
        for (size_t i = own.first; i < own.end; i++) filled += table[i] != 0;
        starts[part] = filled;
    }
    starts[parts] = barge_scan(starts, parts, starts);
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++) {
        const uint32_t *entry = table + barge_share_start(span, part, parts);
        for (size_t row = starts[part], end = starts[part + 1]; row < end; entry++) {
            order[row] = *entry - 1;
            row += *entry != 0;
        }
    }
    return order;
}

static uint64_t *order_dense_ids(barge_context *context, const uint64_t *ids, size_t count, uint64_t lowest,
                                 size_t span) {
    BARGE_SCOPED uint32_t *table = barge_allocate_zeroed(context, span, sizeof *table);
    if (!table) return NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t place = 0; place < count; place++) table[ids[place] - lowest] = (uint32_t)place + 1;
    return close_gaps(context, table, span, count);
}

static uint64_t *order_sparse_ids(barge_context *context, const uint64_t *ids, size_t count) {
    BARGE_SCOPED barge_pair *pairs = barge_allocate(context, count, sizeof *pairs);
    if (!pairs) return NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t place = 0; place < count; place++) pairs[place] = (barge_pair){.key = ids[place], .value = place};
    if (!barge_sort(context, pairs, count, count)) return NULL;
    uint64_t *order = barge_allocate(context, count, sizeof *order);
    if (!order) return NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t row = 0; row < count; row++) order[row] = pairs[row].value;
    return order;
}

/* Null if the ids are in order already, as those of a graph with locality are; or if memory has run out. */
static uint64_t *order_ids(barge_context *context, const uint64_t *ids, size_t count) {
    uint64_t lowest = UINT64_MAX, highest = 0, descents = 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count)) reduction(min : lowest) reduction(max : highest) reduction(+ : descents)
    for (size_t place = 0; place < count; place++) {
        lowest = barge_min(lowest, ids[place]);
        highest = barge_max(highest, ids[place]);
        descents += place > 0 && ids[place] < ids[place - 1];
    }
    if (descents == 0) return NULL;
    if ((highest - lowest) / DENSE_SPAN < count && count < UINT32_MAX)
        return order_dense_ids(context, ids, count, lowest, highest - lowest + 1);
    return order_sparse_ids(context, ids, count);
}

static barge_status find_order(results_job *job) {
    const uint64_t *ids = barge_graph_ids(job->graph);
    job->rows = barge_graph_slots(job->graph);
    BARGE_SCOPED void *all_ids = NULL;
    if (job->options.everywhere) {
        BARGE_TRY(barge_allgather(job->context, ids, job->rows * sizeof *ids, &all_ids, NULL));
        ids = all_ids;
        job->rows = barge_graph_summarize(job->graph).vertices;
    }
    job->order = order_ids(job->context, ids, job->rows);
    return barge_agree(job->context, "ordering results");
}

/* Packs the values at the places in `order`, or at the first `count` if that is null. Null if memory has run out. */
static void *pick(barge_context *context, const char *values, size_t stride, size_t bytes, const uint64_t *order,
                  size_t count) {
    char *picked = barge_allocate(context, count, bytes);
    if (!picked) return NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t row = 0; row < count; row++) {
        const char *value = values + (order ? order[row] : row) * stride;
        if (bytes == sizeof(uint64_t))
            memcpy(picked + row * bytes, value, sizeof(uint64_t));
        else
            memcpy(picked + row * bytes, value, sizeof(uint32_t));
    }
    return picked;
}

static barge_status order_values(const results_job *job, const barge_column *column, void **ordered) {
    const size_t bytes = barge_type_of_array(array_types[column->type]).bytes, slots = barge_graph_slots(job->graph);
    const size_t stride = column->stride ? column->stride : bytes;
    if (job->options.everywhere) {
        BARGE_SCOPED void *own = pick(job->context, column->values, stride, bytes, NULL, slots);
        BARGE_SCOPED void *all = NULL;
        BARGE_TRY(barge_allgather(job->context, own, slots * bytes, &all, NULL));
        *ordered = pick(job->context, all, bytes, bytes, job->order, job->rows);
    } else {
        *ordered = pick(job->context, column->values, stride, bytes, job->order, job->rows);
    }
    return barge_agree(job->context, "ordering results");
}

/* In place, which is safe from the front, since no type is wider than an id. */
static void restore_ids(void *values, size_t count, barge_id_form form) {
    if (form.offset == 0 && (form.type == BARGE_ARRAY_UINT64 || form.type == BARGE_ARRAY_INT64)) return;
    const size_t bytes = barge_type_of_array(form.type).bytes;
    for (size_t row = 0; row < count; row++) {
        uint64_t id;
        memcpy(&id, (char *)values + row * sizeof id, sizeof id);
        id += (uint64_t)form.offset;
        char *to = (char *)values + row * bytes;
        if (form.type == BARGE_ARRAY_DOUBLE)
            memcpy(to, &(double){(double)(int64_t)id}, sizeof(double));
        else if (form.type == BARGE_ARRAY_FLOAT)
            memcpy(to, &(float){(float)(int64_t)id}, sizeof(float));
        else if (bytes == sizeof(uint64_t))
            memcpy(to, &id, sizeof id);
        else if (bytes == sizeof(uint32_t))
            memcpy(to, &(uint32_t){(uint32_t)id}, sizeof(uint32_t));
        else if (bytes == sizeof(uint16_t))
            memcpy(to, &(uint16_t){(uint16_t)id}, sizeof(uint16_t));
        else
            *to = (char)id;
    }
}

/* Behind a frame's arrays lies, for each, the memory that holds the bytes of its texts, or null. */
static char **text_storage(const barge_dataframe *results) { return (char **)(results->arrays + results->array_count); }

static barge_status fill_array(const results_job *job, const barge_column *column, barge_array *array, char **storage) {
    const size_t name_bytes = strlen(column->name) + 1;
    char *name = barge_allocate(job->context, name_bytes, 1);
    if (name) array->name = memcpy(name, column->name, name_bytes);
    array->type = array_types[column->type];
    BARGE_SCOPED void *values = NULL;
    BARGE_TRY(order_values(job, column, &values));
    if (column->type == BARGE_COLUMN_VERTEX && barge_graph_summarize(job->graph).named) {
        barge_text_list names = {.items = NULL};
        const barge_status status = barge_graph_captions(job->graph, values, job->rows, false, &names);
        array->type = BARGE_ARRAY_TEXT;
        array->values = names.items;
        *storage = names.storage;
        return status;
    }
    if (column->type == BARGE_COLUMN_VERTEX) {
        array->type = job->options.form.type;
        for (size_t row = 0; job->graph->summary.bipartite && row < job->rows; row++)
            ((uint64_t *)values)[row] = id_as_given(job->graph, ((uint64_t *)values)[row]);
        if (array->type != BARGE_ARRAY_TEXT) restore_ids(values, job->rows, job->options.form);
    }
    array->values = values;
    values = NULL;
    return BARGE_OK;
}

static barge_status fill_frame(results_job *job, const barge_column *columns, size_t column_count,
                               barge_dataframe *results) {
    const size_t first = !job->options.omit_vertices, count = first + column_count;
    barge_array *arrays = barge_allocate_zeroed(job->context, count, sizeof *arrays + sizeof(char *));
    if (arrays) *results = (barge_dataframe){.arrays = arrays, .array_count = count};
    BARGE_TRY(barge_agree(job->context, "ordering results"));
    if (!arrays) return BARGE_ERROR_MEMORY;
    BARGE_TRY(find_order(job));
    results->rows = job->rows;
    const barge_column vertices = {
        .name = "vertex", .type = BARGE_COLUMN_VERTEX, .values = barge_graph_ids(job->graph)};
    for (size_t i = 0; i < results->array_count; i++)
        BARGE_TRY(fill_array(job, i < first ? &vertices : &columns[i - first], &arrays[i], &text_storage(results)[i]));
    return BARGE_OK;
}

/* What is wrong with the arguments, or null. */
static const char *find_mistake(const results_job *job, const barge_column *columns, size_t column_count) {
    const barge_graph_summary graph = barge_graph_summarize(job->graph);
    const barge_array_type id_type = job->options.form.type;
    if (!is_array_type(id_type) || (id_type == BARGE_ARRAY_TEXT && !graph.named && graph.vertices > 0))
        return "the form of the ids is not this graph's";
    for (size_t i = 0; i < column_count; i++) {
        if (!columns || !columns[i].name) return "a column has no name";
        if ((size_t)columns[i].type >= sizeof array_types / sizeof *array_types) return "a column has an unknown type";
        if (!columns[i].values && barge_graph_slots(job->graph) > 0) return "a column's values are null";
    }
    return NULL;
}

barge_status barge_frame_from_results(barge_graph *graph, const barge_column *columns, size_t column_count,
                                      const barge_results_options *options, barge_dataframe *results) {
    if (results) *results = (barge_dataframe){.rows = 0};
    if (!graph) return BARGE_ERROR_ARGUMENT;
    __attribute__((cleanup(release_job))) results_job job = {.context = barge_graph_context(graph), .graph = graph};
    if (options) job.options = *options;
    job.options.everywhere &= barge_ranks(job.context) > 1;
    const char *mistake = results ? find_mistake(&job, columns, column_count) : "`results` is null";
    if (mistake) barge_fail(job.context, BARGE_ERROR_ARGUMENT, "%s: %s", __func__, mistake);
    BARGE_TRY(barge_agree(job.context, __func__));
    if (mistake) return BARGE_ERROR_ARGUMENT;
    const barge_status status = fill_frame(&job, columns, column_count, results);
    if (status != BARGE_OK) barge_frame_release(results);
    return status;
}

void barge_frame_release(barge_dataframe *results) {
    if (!results) return;
    for (size_t i = 0; i < results->array_count; i++) {
        barge_free((void *)results->arrays[i].name);
        barge_free((void *)results->arrays[i].values);
        barge_free(text_storage(results)[i]);
    }
    barge_free((void *)results->arrays);
    *results = (barge_dataframe){.rows = 0};
}
