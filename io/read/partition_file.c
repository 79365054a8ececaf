/* Owners from a file: rows of a vertex and its part, or, as gpmetis writes them, just the parts in order of id. */
#include "comm/comm.h"
#include "ids/ids.h"
#include "sort/sort.h"
#include "util/util.h"
#include "vertex_lists.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/partition.h>

static const uint32_t no_part = UINT32_MAX;

typedef struct part_list {
    barge_graph *graph;
    barge_assignment *assignment;
    const char *name;
    vertex_table table;
} part_list;

static uint32_t part_in_row(const part_list *list, size_t row) {
    const kept_row *kept = list->table.rows[row];
    uint64_t part = kept->value < no_part ? (uint64_t)kept->value : no_part;
    const bool is_whole =
        list->table.has_values ? (double)part == kept->value : barge_text_to_integer(list->table.vertices[row], &part);
    if (is_whole && part < list->assignment->parts) return (uint32_t)part;
    barge_fail(barge_graph_context(list->graph), BARGE_ERROR_INPUT,
               "%s:%llu: the part must be a whole number below %u; make a partition for that many ranks, or run on as "
               "many as it has parts",
               list->name, (unsigned long long)kept->line, list->assignment->parts);
    return no_part;
}

static barge_status assign_by_vertex(const part_list *list) {
    if (barge_graph_summarize(list->graph).bipartite)
        barge_fail(barge_graph_context(list->graph), BARGE_ERROR_INPUT,
                   "%s: a list of vertices cannot partition a bipartite graph; give --partition metis", list->name);
    uint32_t *owners = list->assignment->owners;
    const uint32_t slots = barge_graph_slots(list->graph);
    for (size_t row = 0; row < list->table.count; row++) part_in_row(list, row); /* which checks it */
    for (uint32_t slot = 0; slot < slots; slot++) owners[slot] = no_part;
    SCOPED_DELIVERY delivery arrived = {0};
    BARGE_TRY(barge_vertex_values_deliver(list->graph, list->assignment->user, &list->table, (vertex_search){0},
                                          &arrived, &(search_tally){0}));
    for (size_t i = 0; i < arrived.count; i++)
        owners[arrived.addresses[i].slot] = (uint32_t)((const double *)arrived.values)[i];
    for (uint32_t slot = 0; slot < slots; slot++)
        if (owners[slot] == no_part)
            barge_fail(barge_graph_context(list->graph), BARGE_ERROR_INPUT,
                       "%s: it lists one vertex twice, and another not at all; partition the graph again", list->name);
    return BARGE_OK;
}

/* `rows` are this rank's share of the parts, in order from place `first`; `wanted` are places and slots, in order. Each
 * place is sent to the rank that has its row, and comes back as that row's part. */
static barge_status fetch_by_place(const part_list *list, const barge_pair *rows, uint64_t first,
                                   const barge_pair *wanted) {
    barge_context *context = barge_graph_context(list->graph);
    const uint32_t ranks = (uint32_t)barge_ranks(context), slots = barge_graph_slots(list->graph);
    BARGE_SCOPED uint64_t *wanted_counts = barge_allocate_zeroed(context, ranks, sizeof *wanted_counts);
    BARGE_SCOPED uint64_t *asked_counts = barge_allocate(context, ranks, sizeof *asked_counts);
    BARGE_SCOPED void *firsts = NULL;
    BARGE_TRY(barge_allgather(context, &first, sizeof first, &firsts, NULL));
    for (uint32_t i = 0; i < slots; i++) wanted_counts[barge_range_owner(firsts, ranks, wanted[i].key)]++;

    BARGE_SCOPED void *asked = NULL;
    BARGE_TRY(barge_alltoallv(context, wanted, wanted_counts, sizeof *wanted, &asked, asked_counts));
    uint64_t count = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) count += asked_counts[rank];
    barge_pair *questions = asked;
    for (uint64_t i = 0; i < count; i++) questions[i].key = rows[questions[i].key - first].value;

    BARGE_SCOPED void *answered = NULL;
    BARGE_TRY(barge_alltoallv(context, questions, asked_counts, sizeof *questions, &answered, NULL));
    const barge_pair *answers = answered;
    for (uint32_t i = 0; i < slots; i++) list->assignment->owners[answers[i].value] = (uint32_t)answers[i].key;
    return BARGE_OK;
}

/* A vertex's place is its rank in the order of ids. */
static barge_status assign_by_place(const part_list *list) {
    barge_context *context = barge_graph_context(list->graph);
    const size_t slots = barge_graph_slots(list->graph);
    size_t count = list->table.count;
    BARGE_SCOPED barge_pair *rows = barge_allocate(context, count, sizeof *rows);
    BARGE_SCOPED barge_pair *wanted = barge_allocate(context, slots, sizeof *wanted);
    BARGE_SCOPED uint64_t *places = barge_allocate(context, slots, sizeof *places);
    BARGE_TRY(barge_agree(context, "barge_partition_file"));
    for (size_t row = 0; row < count; row++)
        rows[row] = (barge_pair){.key = list->table.rows[row]->line, .value = part_in_row(list, row)};
    BARGE_TRY(barge_sort_across(context, &rows, &count, UINT64_MAX));
    uint64_t first = 0;
    BARGE_TRY(barge_prefix_sum(context, count, &first, NULL));
    BARGE_TRY(barge_graph_places(list->graph, places));
    for (size_t slot = 0; slot < slots; slot++) wanted[slot] = (barge_pair){.key = places[slot], .value = slot};
    barge_sort(context, wanted, slots, slots);
    return fetch_by_place(list, rows, first, wanted);
}

static void release(part_list *list) { barge_vertex_table_release(&list->table); }

barge_status barge_partition_file(barge_graph *graph, barge_assignment *assignment) {
    barge_context *context = barge_graph_context(graph);
    const char *path = assignment->user;
    if (!path) return barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `user` must be the file's path", __func__);
    assignment->method = "file";
    __attribute__((cleanup(release)))
    part_list list = {.graph = graph, .assignment = assignment, .name = barge_source_name(path)};
    BARGE_TRY(barge_vertex_values_read(graph, path, &list.table));
    uint64_t rows = list.table.count;
    const uint64_t vertices = barge_graph_summarize(graph).vertices;
    BARGE_TRY(barge_reduce(context, &rows, 1, BARGE_UINT64, BARGE_SUM));
    if (rows != vertices)
        barge_fail(context, BARGE_ERROR_INPUT,
                   "%s: it has %llu row%s, but the graph has %llu %s; partition this graph again", list.name,
                   (unsigned long long)rows, rows == 1 ? "" : "s", (unsigned long long)vertices,
                   vertices == 1 ? "vertex" : "vertices");
    BARGE_TRY(barge_agree(context, __func__));
    BARGE_TRY(list.table.has_values ? assign_by_vertex(&list) : assign_by_place(&list));
    return barge_agree(context, __func__);
}
