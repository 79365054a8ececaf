/* Owners from a file: rows of a vertex and its part, or, as gpmetis writes them, just the parts in order of id. */
#include "comm/comm.h"
#include "ids/ids.h"
#include "inputs.h"
#include "sort/sort.h"
#include "util/util.h"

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

static barge_status set_parts(barge_batch batch, void *owners) {
    for (barge_record record; barge_batch_next(&batch, &record);)
        ((uint32_t *)owners)[record.slot] = (uint32_t) * (const double *)record.data;
    return BARGE_OK;
}

static barge_status assign_by_vertex(const part_list *list) {
    barge_context *context = barge_graph_context(list->graph);
    uint32_t *owners = list->assignment->owners;
    for (size_t row = 0; row < list->table.count; row++) part_in_row(list, row);
    for (uint32_t slot = 0; slot < barge_graph_slots(list->graph); slot++) owners[slot] = no_part;
    const barge_status status =
        barge_vertex_table_send(list->graph, list->name, &list->table, true, set_parts, owners, &(uint64_t){0});
    for (uint32_t slot = 0; status == BARGE_OK && slot < barge_graph_slots(list->graph); slot++)
        if (owners[slot] == no_part)
            barge_fail(context, BARGE_ERROR_INPUT,
                       "%s: it lists one vertex twice, and another not at all; partition the graph again", list->name);
    return status;
}

/* `rows` are this rank's share of the parts, in order from place `first`; `wanted` are places and slots, in order. */
static barge_status fetch_by_place(const part_list *list, const barge_pair *rows, uint64_t first,
                                   const barge_pair *wanted) {
    barge_context *context = barge_graph_context(list->graph);
    const size_t ranks = (size_t)barge_ranks(context), slots = barge_graph_slots(list->graph);
    uint64_t *counts = barge_allocate_zeroed(context, 2 * ranks, sizeof *counts);
    void *firsts = NULL, *asked = NULL, *answered = NULL;
    barge_status status = barge_allgather(context, &first, sizeof first, &firsts, NULL);
    for (size_t i = 0, rank = 0; status == BARGE_OK && i < slots; i++) {
        while (rank + 1 < ranks && ((const uint64_t *)firsts)[rank + 1] <= wanted[i].key) rank++;
        counts[rank]++;
    }
    if (status == BARGE_OK) status = barge_alltoallv(context, wanted, counts, sizeof *wanted, &asked, counts + ranks);
    barge_pair *question = asked;
    for (size_t rank = 0; status == BARGE_OK && rank < ranks; rank++)
        for (const barge_pair *end = question + counts[ranks + rank]; question < end; question++)
            question->key = rows[question->key - first].value;
    if (status == BARGE_OK) status = barge_alltoallv(context, asked, counts + ranks, sizeof *wanted, &answered, NULL);
    for (const barge_pair *answer = answered; answer && answer < (barge_pair *)answered + slots; answer++)
        list->assignment->owners[answer->value] = (uint32_t)answer->key;
    void *arrays[] = {counts, firsts, asked, answered};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    return status;
}

static barge_status assign_by_place(const part_list *list) {
    barge_context *context = barge_graph_context(list->graph);
    const size_t slots = barge_graph_slots(list->graph);
    size_t count = list->table.count;
    barge_pair *rows = barge_allocate(context, count, sizeof *rows),
               *wanted = barge_allocate(context, slots, sizeof *wanted);
    uint64_t *places = barge_allocate(context, slots, sizeof *places), first = 0;
    for (size_t row = 0; rows && row < count; row++)
        rows[row] = (barge_pair){list->table.rows[row]->line, part_in_row(list, row)};
    barge_status status = barge_sort_across(context, &rows, &count, UINT64_MAX);
    if (status == BARGE_OK) status = barge_prefix_sum(context, count, &first, NULL);
    if (status == BARGE_OK) status = barge_graph_places(list->graph, places);
    for (size_t slot = 0; status == BARGE_OK && slot < slots; slot++) wanted[slot] = (barge_pair){places[slot], slot};
    if (status == BARGE_OK) {
        barge_sort(context, wanted, slots, slots);
        status = fetch_by_place(list, rows, first, wanted);
    }
    barge_free(rows);
    barge_free(wanted);
    barge_free(places);
    return status;
}

barge_status barge_partition_file(barge_graph *graph, barge_assignment *assignment) {
    barge_context *context = barge_graph_context(graph);
    const char *path = assignment->user;
    if (!path) return barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `user` must be the file's path", __func__);
    assignment->method = "file";
    part_list list = {graph, assignment, .name = barge_source_name(path)};
    barge_status status = barge_vertex_values_read(graph, path, &list.table);
    uint64_t rows = list.table.count;
    const uint64_t vertices = barge_graph_summarize(graph).vertices;
    if (status == BARGE_OK) status = barge_reduce(context, &rows, 1, BARGE_UINT64, BARGE_SUM);
    if (status == BARGE_OK && rows != vertices)
        barge_fail(context, BARGE_ERROR_INPUT,
                   "%s: it has %llu row%s, but the graph has %llu %s; partition this graph again", list.name,
                   (unsigned long long)rows, rows == 1 ? "" : "s", (unsigned long long)vertices,
                   vertices == 1 ? "vertex" : "vertices");
    if (status == BARGE_OK) status = barge_agree(context, __func__);
    if (status == BARGE_OK) status = list.table.has_values ? assign_by_vertex(&list) : assign_by_place(&list);
    barge_vertex_table_release(&list.table);
    return status == BARGE_OK ? barge_agree(context, __func__) : status;
}
