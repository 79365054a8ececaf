/* opinions FILE finds where opinions settle. Vertices with even ids start at 1 and the others at -1. Each then holds
 * the mean of its own first opinion and the present ones of its in-neighbours, as in the model of Friedkin and Johnsen.
 */
#include <barge/barge.h>

#include <stdio.h>

typedef struct opinion_data {
    double first, voices;
} opinion_data;

BARGE_FN double opinion_update(double heard, const opinion_data *own, const void *parameters BARGE_UNUSED) {
    return (own->first + heard) / own->voices;
}

#define BARGE_FIXED_POINT opinion
#include <barge/fixed_point.inc>

static barge_status settle(barge_graph *graph) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    BARGE_SCOPED opinion_data *data = barge_allocate(context, slots, sizeof *data);
    BARGE_SCOPED double *opinions = barge_allocate_zeroed(context, slots, sizeof *opinions);
    barge_degrees degrees;
    BARGE_TRY(barge_graph_degrees(graph, &degrees)); /* a collective also reports a failed allocation */
    for (uint32_t slot = 0; slot < slots; slot++) {
        data[slot].first = barge_graph_ids(graph)[slot] % 2 == 0 ? 1 : -1;
        data[slot].voices = 1 + degrees.in_weights[slot];
    }
    BARGE_TRY(opinion_run(graph, NULL, data, opinions, NULL));
    const barge_column column = {.name = "opinion", .values = opinions};
    return barge_table_save("-", graph, &column, 1, NULL);
}

static barge_status read_and_settle(barge_context *context, void *path) {
    const char *paths[] = {path};
    BARGE_SCOPED_GRAPH barge_graph *graph = NULL;
    BARGE_TRY(barge_graph_read(context, paths, 1, NULL, &graph, NULL));
    return settle(graph);
}

int main(int count, char **arguments) {
    if (count == 2) return barge_run(NULL, read_and_settle, arguments[1], barge_print_error) != BARGE_OK;
    fputs("usage: opinions FILE\n", stderr);
    return 2;
}
