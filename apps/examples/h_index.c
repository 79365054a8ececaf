/* h_index FILE prints each vertex's h-index: the largest h such that h of its neighbours have h out-edges or more. */
#include <barge/barge.h>

#include <stdio.h>

typedef uint32_t h_value;
static h_value h_start(barge_vertex v) { return v.out_degree; }
static size_t h_scratch_bytes(size_t neighbors) { return (neighbors + 1) * sizeof(uint32_t); }

static h_value h_next(h_value own BARGE_UNUSED, const h_value *theirs, barge_neighborhood around,
                      barge_vertex v BARGE_UNUSED) {
    uint32_t *with_value = (uint32_t *)around.scratch;
    memset(with_value, 0, h_scratch_bytes(around.count));
    for (size_t i = 0; i < around.count; i++) with_value[theirs[i] < around.count ? theirs[i] : around.count]++;
    h_value h = (h_value)around.count;
    for (uint32_t at_least = with_value[h]; at_least < h; at_least += with_value[h]) h--;
    return h;
}

#define BARGE_NEIGHBORS h
#include <barge/neighbors.inc>

static barge_status find_indices(barge_context *context, void *path) {
    const char *paths[] = {(const char *)path};
    BARGE_SCOPED_GRAPH barge_graph *graph = NULL;
    BARGE_TRY(barge_graph_read(context, paths, 1, NULL, &graph, NULL));
    BARGE_SCOPED h_value *indices = barge_allocate(context, barge_graph_slots(graph), sizeof *indices);
    BARGE_TRY(h_run(graph, &(barge_neighbors_options){.max_steps = 1}, indices, NULL));
    const barge_column column = {.name = "h", .type = BARGE_COLUMN_UINT32, .values = indices};
    return barge_table_save("-", graph, &column, 1, NULL);
}

int main(int count, char **arguments) {
    if (count == 2) return barge_run(NULL, find_indices, arguments[1], barge_print_error) != BARGE_OK;
    fputs("usage: h_index FILE\n", stderr);
    return 2;
}
