/* widest FILE ID prints, for each vertex, the most that one path from the vertex ID can carry to it. The weights are
 * capacities, so a path carries what its narrowest edge does. */
#include <barge/barge.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

typedef double widest_state, widest_message;
BARGE_FN double widest_identity(void) { return 0; }
BARGE_FN double widest_combine(double a, double b) { return a > b ? a : b; }
BARGE_FN double widest_emit(const double *width, barge_vertex v BARGE_UNUSED) { return *width; }

BARGE_FN bool widest_start(double *width, barge_vertex v, barge_step *step BARGE_UNUSED) {
    *width = v.id == *(const uint64_t *)v.parameters ? HUGE_VAL : 0;
    return *width > 0;
}

BARGE_FN bool widest_update(double *width, double offered, barge_vertex v BARGE_UNUSED, barge_step *step BARGE_UNUSED) {
    if (offered <= *width) return false;
    *width = offered;
    return true;
}

BARGE_FN double widest_along(double width, double capacity, const void *parameters BARGE_UNUSED) {
    return capacity < width ? capacity : width;
}
BARGE_FN double widest_priority(double width) { return -width; } /* the widest go first */

#define BARGE_PROGRAM widest
#define BARGE_WEIGHTED
#define BARGE_PRIORITIZED
#include <barge/program.inc>

static barge_status find_widths(barge_context *context, void *user) {
    const char **arguments = (const char **)user;
    const uint64_t root = strtoull(arguments[2], NULL, 10);
    BARGE_SCOPED_GRAPH barge_graph *graph = NULL;
    BARGE_TRY(barge_graph_read(context, &arguments[1], 1, NULL, &graph, NULL));
    BARGE_SCOPED double *widths = barge_allocate(context, barge_graph_slots(graph), sizeof *widths);
    BARGE_TRY(widest_run(graph, &(barge_program_options){.parameters = &root}, widths, NULL));
    return barge_table_save("-", graph, &(barge_column){.name = "width", .values = widths}, 1, NULL);
}

int main(int count, char **arguments) {
    if (count == 3) return barge_run(NULL, find_widths, arguments, barge_print_error) != BARGE_OK;
    fputs("usage: widest FILE ID\n", stderr);
    return 2;
}
