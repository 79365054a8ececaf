#include <barge/store.h>

#include "comm/comm.h"
#include "stored.h"
#include "write/output_internal.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/names.h>
#include <barge/partition.h>
#include <barge/rows.h>
#include <barge/vertices.h>

typedef struct ordered_graph {
    barge_graph *graph;
    barge_adjacency rows;
    uint64_t *places; /* per target number */
    uint32_t *slots;  /* in order of place */
    uint32_t count, flags;
} ordered_graph;

/* What the vertices each have several of: arcs, or the bytes of texts. */
typedef struct ragged {
    const ordered_graph *order;
    const barge_text *texts;
    uint64_t *starts; /* in order of place */
    uint64_t before;  /* on the lower ranks */
} ragged;

/* Items `from` to `from + count` of one vertex. */
typedef void copy_fn(const ragged *lists, uint32_t slot, uint64_t from, size_t count, char *items);

static void fill_ragged(const ragged *lists, uint64_t first, size_t count, char *items, size_t item_bytes,
                        copy_fn *copy) {
    uint32_t vertex;
    BARGE_BISECT(vertex, 0, lists->order->count, lists->starts[vertex + 1] <= first);
    for (uint64_t at = first, end; at < first + count; at = end, vertex++) {
        end = barge_min(lists->starts[vertex + 1], first + count);
        if (end > at)
            copy(lists, lists->order->slots[vertex], at - lists->starts[vertex], end - at,
                 items + (at - first) * item_bytes);
    }
}

static void copy_target_numbers(const ragged *lists, uint32_t slot, uint64_t from, size_t count, char *items) {
    const barge_adjacency *rows = &lists->order->rows;
    for (size_t i = 0; i < count; i++) ((uint32_t *)items)[i] = rows->targets[rows->starts[slot] + from + i];
}

static void copy_weights(const ragged *lists, uint32_t slot, uint64_t from, size_t count, char *items) {
    const barge_adjacency *rows = &lists->order->rows;
    for (size_t i = 0; i < count; i++) ((double *)items)[i] = barge_edge_weight(rows, rows->starts[slot] + from + i);
}

static void copy_text(const ragged *lists, uint32_t slot, uint64_t from, size_t count, char *items) {
    memcpy(items, lists->texts[slot].bytes + from, count);
}

/* Backwards, since wide places take the room of later numbers. */
static void fill_targets(uint64_t first, size_t count, void *items, const void *lists) {
    enum { LOOK_AHEAD = 64 };
    const ordered_graph *order = ((const ragged *)lists)->order;
    uint32_t *numbers = items;
    fill_ragged(lists, first, count, items, sizeof *numbers, copy_target_numbers);
    for (size_t i = count; i-- > 0;) {
        if (i >= LOOK_AHEAD) __builtin_prefetch(&order->places[numbers[i - LOOK_AHEAD]]);
        if (order->flags & HAS_WIDE_TARGETS)
            memcpy(&numbers[2 * i], &order->places[numbers[i]], sizeof(uint64_t));
        else
            numbers[i] = (uint32_t)order->places[numbers[i]];
    }
}

static void fill_weights(uint64_t first, size_t count, void *items, const void *lists) {
    fill_ragged(lists, first, count, items, sizeof(double), copy_weights);
}

static void fill_bytes(uint64_t first, size_t count, void *items, const void *lists) {
    fill_ragged(lists, first, count, items, 1, copy_text);
}

static void fill_ends(uint64_t first, size_t count, void *items, const void *user) {
    const ragged *lists = user;
    for (size_t i = 0; i < count; i++) ((uint64_t *)items)[i] = lists->before + lists->starts[first + i + 1];
}

static void fill_ids(uint64_t first, size_t count, void *items, const void *user) {
    const ordered_graph *order = user;
    for (size_t i = 0; i < count; i++) ((uint64_t *)items)[i] = barge_graph_ids(order->graph)[order->slots[first + i]];
}

/* Lists the arcs, or `texts` if there are any. */
static barge_status list(const ordered_graph *order, const barge_text *texts, ragged *lists) {
    barge_context *context = barge_graph_context(order->graph);
    *lists =
        (ragged){order, texts, .starts = barge_allocate_zeroed(context, (size_t)order->count + 1, sizeof(uint64_t))};
    for (uint32_t i = 0; lists->starts && i < order->count; i++)
        lists->starts[i + 1] = lists->starts[i] + (texts ? texts[order->slots[i]].size
                                                         : barge_graph_out_degrees(order->graph)[order->slots[i]]);
    return barge_prefix_sum(context, lists->starts ? lists->starts[order->count] : 0, &lists->before, NULL);
}

static barge_status write_ordered(barge_output *output, const ordered_graph *order) {
    const barge_text *texts[] = {NULL, barge_graph_names(order->graph), barge_graph_labels(order->graph)};
    const stored_column ends[] = {ARC_ENDS, NAME_ENDS, LABEL_ENDS};
    ragged lists[3] = {0};
    binary_column columns[STORED_COLUMNS] = {[IDS] = {order->count, 0, fill_ids, order}};
    barge_status status = BARGE_OK;
    for (size_t i = 0; i < 3 && status == BARGE_OK; i++) {
        if ((i > 0 && !texts[i]) || (status = list(order, texts[i], &lists[i])) != BARGE_OK) continue;
        columns[ends[i]] = (binary_column){order->count, 0, fill_ends, &lists[i]};
        columns[ends[i] + 1] =
            (binary_column){lists[i].starts[order->count], 0, i > 0 ? fill_bytes : fill_targets, &lists[i]};
    }
    if (order->flags & HAS_WEIGHTS) columns[WEIGHTS] = (binary_column){columns[TARGETS].count, 0, fill_weights, lists};
    stored_header header = {.mark = {STORED_MAGIC, STORED_VERSION, order->flags}};
    for (stored_column i = 0; i < STORED_COLUMNS && status == BARGE_OK; i++) {
        columns[i].item_bytes = stored_item_bytes(order->flags, i);
        status = barge_column_measure(output->context, columns[i], &header.checksums[i], &header.counts[i]);
    }
    if (status == BARGE_OK) status = barge_binary_write(output, &header, sizeof header, columns, STORED_COLUMNS);
    for (size_t i = 0; i < 3; i++) barge_free(lists[i].starts);
    return status;
}

/* Ranks write in turn, so each must own the places that follow the lower ranks'. */
static barge_status put_in_order(ordered_graph *order, uint64_t *strays) {
    barge_context *context = barge_graph_context(order->graph);
    barge_status status = barge_graph_adjacency(order->graph, &order->rows);
    if (status != BARGE_OK) return status;
    order->count = barge_graph_slots(order->graph);
    order->places = barge_allocate(context, order->rows.target_count, sizeof *order->places);
    order->slots = barge_allocate(context, order->count, sizeof *order->slots);
    uint64_t first = 0;
    status = barge_prefix_sum(context, order->count, &first, NULL);
    if (status == BARGE_OK) status = barge_graph_places(order->graph, order->places);
    for (uint32_t slot = 0; status == BARGE_OK && slot < order->count; slot++) {
        if (order->places[slot] - first < order->count)
            order->slots[order->places[slot] - first] = slot;
        else
            ++*strays;
    }
    if (status == BARGE_OK) status = barge_ghosts_fetch(&order->rows, order->places, sizeof *order->places);
    return status == BARGE_OK ? barge_reduce(context, strays, 1, BARGE_UINT64, BARGE_SUM) : status;
}

barge_status barge_graph_store(barge_output *output, barge_graph *graph, const barge_store_options *options) {
    if (!output && !graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = output ? output->context : barge_graph_context(graph);
    if (!output || !graph)
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
    else if (output->target.is_folder || output->target.is_gzip || output->target.is_terminal)
        barge_fail(context, BARGE_ERROR_ARGUMENT,
                   "a stored graph is one uncompressed binary file, so it cannot go to %s", output->target.name);
    barge_status status = barge_agree(context, __func__);
    if (status != BARGE_OK || !output || !graph) return status;
    const barge_store_options chosen = options ? *options : (barge_store_options){0};
    const barge_graph_summary summary = barge_graph_summarize(graph);
    ordered_graph order = {graph,
                           .flags = (summary.undirected ? IS_UNDIRECTED : 0U) | (summary.weighted ? HAS_WEIGHTS : 0U) |
                                    (summary.named ? HAS_NAMES : 0U) | (summary.labelled ? HAS_LABELS : 0U) |
                                    (chosen.wide_targets || summary.vertices > UINT32_MAX ? HAS_WIDE_TARGETS : 0U) |
                                    (chosen.weights_are_lengths && summary.weighted ? WEIGHTS_ARE_LENGTHS : 0U)};
    uint64_t strays = 0;
    status = put_in_order(&order, &strays);
    if (status == BARGE_OK && strays == 0) status = write_ordered(output, &order);
    barge_free(order.places);
    barge_free(order.slots);
    if (status != BARGE_OK || strays == 0) return status;
    barge_graph *by_ranges = NULL;
    status = barge_graph_copy(graph, (barge_edit){0}, (barge_arrangement){BARGE_OUT_ROWS, barge_partition_range, NULL},
                              &by_ranges);
    if (status == BARGE_OK) status = barge_graph_store(output, by_ranges, options);
    barge_graph_destroy(by_ranges);
    return status;
}
