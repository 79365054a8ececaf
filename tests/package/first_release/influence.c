/* influence FILE spreads a rumour from the vertices with at least 10 out-edges. A vertex believes it once two edges
 * have brought it. Prints, for each vertex, the step in which it was convinced. */
#include <barge/barge.h>

#include <stdio.h>

typedef struct rumour_rules {
    uint32_t famous_from, needed;
} rumour_rules;

typedef struct rumour_state {
    uint32_t heard;
    uint64_t convinced_in; /* a step, or NEVER */
} rumour_state;
typedef uint32_t rumour_message;

#define NEVER UINT64_MAX

BARGE_FN bool rumour_start(rumour_state *state, barge_vertex v, barge_step *step BARGE_UNUSED) {
    const bool is_famous = v.out_degree >= ((const rumour_rules *)v.parameters)->famous_from;
    state->heard = 0;
    state->convinced_in = is_famous ? 0 : NEVER;
    return is_famous;
}

BARGE_FN rumour_message rumour_emit(const rumour_state *state BARGE_UNUSED, barge_vertex v BARGE_UNUSED) { return 1; }
BARGE_FN rumour_message rumour_identity(void) { return 0; }
BARGE_FN rumour_message rumour_combine(rumour_message a, rumour_message b) { return a + b; }

BARGE_FN bool rumour_update(rumour_state *state, rumour_message tellings, barge_vertex v, barge_step *step) {
    if (state->convinced_in != NEVER) return false;
    state->heard += tellings;
    if (state->heard < ((const rumour_rules *)v.parameters)->needed) return false;
    state->convinced_in = step->number;
    return true;
}

#define BARGE_PROGRAM rumour
#include <barge/program.inc>

static barge_status write_steps(barge_graph *graph, const rumour_state *states) {
    barge_context *context = barge_graph_context(graph);
    uint64_t *steps = (uint64_t *)barge_allocate(context, barge_graph_slots(graph), sizeof *steps);
    for (uint32_t slot = 0; steps && slot < barge_graph_slots(graph); slot++) steps[slot] = states[slot].convinced_in;
    const barge_scores_options table = {.column = "step", .lowest_first = true};
    barge_output *output = NULL;
    barge_status status = barge_output_open(context, "-", NULL, 0, &output);
    if (status == BARGE_OK) status = barge_integers_write(output, graph, steps, &table, NULL);
    if (status == BARGE_OK) status = barge_output_commit(output);
    barge_output_destroy(output);
    barge_free(steps);
    return status;
}

static barge_status spread(barge_context *context, void *path) {
    const char *paths[] = {(const char *)path};
    barge_graph *graph = NULL;
    barge_status status = barge_graph_read(context, paths, 1, NULL, &graph, NULL);
    if (status != BARGE_OK) return status;

    const rumour_rules rules = {10, 2};
    const barge_program_options options = {.parameters = &rules};
    rumour_state *states = (rumour_state *)barge_allocate(context, barge_graph_slots(graph), sizeof *states);
    status = rumour_run(graph, &options, states, NULL);
    if (status == BARGE_OK) status = write_steps(graph, states);
    barge_free(states);
    barge_graph_destroy(graph);
    return status;
}

int main(int count, char **arguments) {
    if (count == 2) return barge_run(NULL, spread, arguments[1], barge_print_error) != BARGE_OK;
    fputs("usage: influence FILE\n", stderr);
    return 2;
}
