/* Stores a graph. A vertex's place is its position among all vertices in order of id, and the file gives targets by
 * place. Each column is made twice, piece by piece: once for the checksum in the header, and once to write it. That
 * needs no copy of the edges, and works on a pipe. */
#include "stored_format.h"

#include "comm/comm.h"
#include "ids/ids.h"
#include "partition/partition.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/names.h>
#include <barge/partition.h>
#include <barge/vertices.h>

typedef struct ordered_graph {
    barge_graph *graph;
    barge_adjacency csr;
    uint64_t *places; /* by target number */
    uint32_t *slots;  /* in order of place */
    uint32_t count, flags;
} ordered_graph;

/* A list for each vertex: of its arcs, or of the bytes of its name or label. */
typedef struct vertex_lists {
    const ordered_graph *order;
    const barge_text *texts; /* by slot; null for arcs */
    uint64_t *starts;        /* in order of place */
    uint64_t before;         /* items on the lower ranks */
} vertex_lists;

/* Gives `count` items of one vertex's list, starting with item `from`. */
typedef void copy_fn(const vertex_lists *lists, uint32_t slot, uint64_t from, size_t count, char *items);

static void fill_from_lists(const vertex_lists *lists, uint64_t first, size_t count, char *items, size_t item_bytes,
                            copy_fn *copy) {
    uint32_t vertex = barge_range_owner(lists->starts, lists->order->count, first);
    for (uint64_t next = first; next < first + count; vertex++) {
        const uint64_t end = barge_min(lists->starts[vertex + 1], first + count);
        if (end > next)
            copy(lists, lists->order->slots[vertex], next - lists->starts[vertex], end - next,
                 items + (next - first) * item_bytes);
        next = end;
    }
}

static void copy_target_numbers(const vertex_lists *lists, uint32_t slot, uint64_t from, size_t count, char *items) {
    const barge_adjacency *csr = &lists->order->csr;
    for (size_t i = 0; i < count; i++) ((uint32_t *)items)[i] = csr->targets[csr->starts[slot] + from + i];
}

static void copy_weights(const vertex_lists *lists, uint32_t slot, uint64_t from, size_t count, char *items) {
    const barge_adjacency *csr = &lists->order->csr;
    for (size_t i = 0; i < count; i++) ((double *)items)[i] = barge_edge_weight(csr, csr->starts[slot] + from + i);
}

static void copy_text(const vertex_lists *lists, uint32_t slot, uint64_t from, size_t count, char *items) {
    memcpy(items, lists->texts[slot].bytes + from, count);
}

/* Turns target numbers into places where they lie. It goes backwards, since wide places take the room of later numbers.
 */
static void fill_targets(uint64_t first, size_t count, void *items, const void *lists) {
    enum { LOOK_AHEAD = 64 }; /* enough scattered reads under way to hide the wait for memory */
    const ordered_graph *order = ((const vertex_lists *)lists)->order;
    uint32_t *numbers = items;
    fill_from_lists(lists, first, count, items, sizeof *numbers, copy_target_numbers);
    for (size_t i = count; i-- > 0;) {
        if (i >= LOOK_AHEAD) __builtin_prefetch(&order->places[numbers[i - LOOK_AHEAD]]);
        if (order->flags & HAS_WIDE_TARGETS)
            memcpy(&numbers[2 * i], &order->places[numbers[i]], sizeof(uint64_t));
        else
            numbers[i] = (uint32_t)order->places[numbers[i]];
    }
}

static void fill_weights(uint64_t first, size_t count, void *items, const void *lists) {
    fill_from_lists(lists, first, count, items, sizeof(double), copy_weights);
}

static void fill_bytes(uint64_t first, size_t count, void *items, const void *lists) {
    fill_from_lists(lists, first, count, items, 1, copy_text);
}

static void fill_ends(uint64_t first, size_t count, void *items, const void *user) {
    const vertex_lists *lists = user;
    for (size_t i = 0; i < count; i++) ((uint64_t *)items)[i] = lists->before + lists->starts[first + i + 1];
}

static void fill_ids(uint64_t first, size_t count, void *items, const void *user) {
    const ordered_graph *order = user;
    const uint64_t *ids = barge_graph_ids(order->graph);
    for (size_t i = 0; i < count; i++) ((uint64_t *)items)[i] = ids[order->slots[first + i]];
}

static void release_lists(vertex_lists *lists) { barge_free(lists->starts); }

/* Measures the lists, and describes their two columns: the ends, and the items. */
static barge_status plan_lists(vertex_lists *lists, binary_column columns[2]) {
    const ordered_graph *order = lists->order;
    barge_context *context = barge_graph_context(order->graph);
    const uint32_t *degrees = barge_graph_out_degrees(order->graph);
    uint64_t *starts = barge_allocate(context, (size_t)order->count + 1, sizeof *starts);
    lists->starts = starts;
    uint64_t items = 0;
    if (starts) {
        for (uint32_t i = 0; i < order->count; i++)
            starts[i] = lists->texts ? lists->texts[order->slots[i]].size : degrees[order->slots[i]];
        items = barge_scan(starts, order->count, starts);
        starts[order->count] = items;
    }
    columns[0] = (binary_column){.count = order->count, .fill = fill_ends, .user = lists};
    columns[1] = (binary_column){.count = items, .fill = lists->texts ? fill_bytes : fill_targets, .user = lists};
    return barge_prefix_sum(context, items, &lists->before, NULL);
}

static barge_status write_columns(barge_output *output, const ordered_graph *order) {
    __attribute__((cleanup(release_lists))) vertex_lists arcs = {.order = order};
    __attribute__((cleanup(release_lists)))
    vertex_lists names = {.order = order, .texts = barge_graph_names(order->graph)};
    __attribute__((cleanup(release_lists)))
    vertex_lists labels = {.order = order, .texts = barge_graph_labels(order->graph)};
    binary_column columns[STORED_COLUMNS] = {[IDS] = {.count = order->count, .fill = fill_ids, .user = order}};
    BARGE_TRY(plan_lists(&arcs, &columns[ARC_ENDS]));
    if (order->flags & HAS_NAMES) BARGE_TRY(plan_lists(&names, &columns[NAME_ENDS]));
    if (order->flags & HAS_LABELS) BARGE_TRY(plan_lists(&labels, &columns[LABEL_ENDS]));
    if (order->flags & HAS_WEIGHTS)
        columns[WEIGHTS] = (binary_column){.count = columns[TARGETS].count, .fill = fill_weights, .user = &arcs};
    stored_header header = {.mark = {.magic = STORED_MAGIC, .version = STORED_VERSION, .flags = order->flags}};
    for (stored_column i = 0; i < STORED_COLUMNS; i++) {
        columns[i].item_bytes = stored_item_bytes(order->flags, i);
        BARGE_TRY(
            barge_column_measure(barge_output_context(output), columns[i], &header.checksums[i], &header.counts[i]));
    }
    return barge_binary_write(output, &header, sizeof header, columns, STORED_COLUMNS);
}

static uint32_t flags_of(const barge_graph *graph, barge_store_options options) {
    const barge_graph_summary summary = barge_graph_summarize(graph);
    uint32_t flags = 0;
    if (summary.undirected) flags |= IS_UNDIRECTED;
    if (summary.bipartite) flags |= IS_BIPARTITE;
    if (summary.weighted) flags |= HAS_WEIGHTS;
    if (summary.named) flags |= HAS_NAMES;
    if (summary.labelled) flags |= HAS_LABELS;
    if (options.wide_targets || summary.vertices > UINT32_MAX) flags |= HAS_WIDE_TARGETS;
    if (options.weights_are_lengths && summary.weighted) flags |= WEIGHTS_ARE_LENGTHS;
    return flags;
}

/* Ranks write in turn, so each must own the places that follow the lower ranks'. If any vertex lies elsewhere, this
 * counts it among the `strays`, and writes nothing. */
static barge_status store_if_in_ranges(barge_output *output, barge_graph *graph, uint32_t flags, uint64_t *strays) {
    barge_context *context = barge_graph_context(graph);
    ordered_graph order = {.graph = graph, .count = barge_graph_slots(graph), .flags = flags};
    BARGE_TRY(barge_graph_adjacency(graph, &order.csr));
    BARGE_SCOPED uint64_t *places = barge_allocate(context, order.csr.target_count, sizeof *places);
    BARGE_SCOPED uint32_t *slots = barge_allocate(context, order.count, sizeof *slots);
    order.places = places;
    order.slots = slots;
    uint64_t first_place = 0;
    BARGE_TRY(barge_prefix_sum(context, order.count, &first_place, NULL));
    BARGE_TRY(barge_graph_places(graph, places));
    for (uint32_t slot = 0; slot < order.count; slot++) {
        if (places[slot] - first_place < order.count)
            slots[places[slot] - first_place] = slot;
        else
            ++*strays;
    }
    BARGE_TRY(barge_reduce(context, strays, 1, BARGE_UINT64, BARGE_SUM));
    if (*strays > 0) return BARGE_OK;
    BARGE_TRY(barge_ghosts_fetch(&order.csr, places, sizeof *places));
    return write_columns(output, &order);
}

barge_status barge_graph_store(barge_output *output, barge_graph *graph, const barge_store_options *options) {
    if (!output && !graph) return BARGE_ERROR_ARGUMENT;
    barge_context *context = output ? barge_output_context(output) : barge_graph_context(graph);
    if (!output || !graph) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: an argument is null", __func__);
        return barge_agree(context, __func__);
    }
    barge_output_check_content(output, CONTENT_STORED_GRAPH);
    BARGE_TRY(barge_agree(context, __func__));
    const uint32_t flags = flags_of(graph, options ? *options : (barge_store_options){0});
    uint64_t strays = 0;
    BARGE_TRY(store_if_in_ranges(output, graph, flags, &strays));
    if (strays == 0) return BARGE_OK;

    const barge_arrangement by_ranges = {.layouts = BARGE_OUT_ROWS, .partitioner = barge_partition_range};
    barge_graph *copy = NULL;
    BARGE_TRY(barge_graph_copy(graph, (barge_edit){0}, by_ranges, &copy));
    const barge_status status = barge_graph_store(output, copy, options);
    barge_graph_destroy(copy);
    return status;
}
