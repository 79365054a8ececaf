/* hops FILE FROM TO prints the fewest edges that lead from one vertex to another, or -1. */
#include <barge/barge.h>

#include <stdio.h>
#include <stdlib.h>

typedef uint32_t hops_state, hops_message;
BARGE_FN hops_message hops_identity(void) { return UINT32_MAX; }
BARGE_FN hops_message hops_emit(const hops_state *depth, barge_vertex v BARGE_UNUSED) { return *depth + 1; }
BARGE_FN hops_message hops_combine(hops_message a, hops_message b) { return a < b ? a : b; }
BARGE_FN bool hops_start(hops_state *depth, barge_vertex v, barge_step *step BARGE_UNUSED) {
    *depth = v.id == *(const uint64_t *)v.parameters ? 0 : UINT32_MAX;
    return *depth == 0;
}
BARGE_FN bool hops_update(hops_state *depth, hops_message nearest, barge_vertex v BARGE_UNUSED,
                          barge_step *step BARGE_UNUSED) {
    if (nearest >= *depth) return false; /* stays idle */
    *depth = nearest;
    return true;
}
BARGE_FN bool hops_is_settled(const hops_state *depth, hops_message m) { return hops_combine(*depth, m) < UINT32_MAX; }
#define BARGE_SETTLES
#define BARGE_PROGRAM hops
#include <barge/program.inc>

static barge_status count_hops(barge_context *context, void *user) {
    const char **arguments = (const char **)user;
    const uint64_t ends[2] = {strtoull(arguments[2], NULL, 10), strtoull(arguments[3], NULL, 10)};
    barge_graph *graph = NULL;
    BARGE_TRY(barge_graph_read(context, &arguments[1], 1, NULL, &graph, NULL));
    hops_state found[2], *depths = (hops_state *)barge_allocate(context, barge_graph_slots(graph), sizeof *depths);
    static barge_program_options from_first; /* zeros, in a way that C and C++ both accept */
    from_first.parameters = &ends[0];
    from_first.parameter_bytes = sizeof ends[0];
    barge_status status = hops_run(graph, &from_first, depths, NULL);
    if (status == BARGE_OK) status = barge_graph_lookup(graph, depths, sizeof *depths, ends, 2, found);
    if (status == BARGE_OK && barge_rank(context) == 0) printf("%d\n", (int)found[1]);
    barge_free(depths);
    barge_graph_destroy(graph);
    return status;
}

int main(int count, char **arguments) {
    static barge_context_options options;
    if (count == 5 && strcmp(arguments[4], "gpu") == 0) options.device = BARGE_DEVICE_GPU;
    if (count == 4 || options.device) return barge_run(&options, count_hops, arguments, barge_print_error) != BARGE_OK;
    fputs("usage: hops FILE FROM TO [gpu]\n", stderr);
    return 2;
}
