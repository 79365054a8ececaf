/* hubs FILE OUTPUT scores each vertex as a hub, which links to good authorities, and as an authority, which good hubs
 * link to. Its steps go along the edges and against them in turn, until the authorities stop changing. */
#include <barge/barge.h>

#include <math.h>
#include <stdio.h>

enum { TOTAL, CHANGE }; /* the sums */

typedef struct hubs_state {
    double hub, authority;
} hubs_state;
typedef double hubs_message;

/* What the hook tells the vertices. */
typedef struct hubs_turn {
    double scale; /* makes the scores that are sent add up to 1 */
    uint64_t hubs_send;
} hubs_turn;

BARGE_FN double hubs_identity(void) { return 0; }
BARGE_FN double hubs_combine(double a, double b) { return a + b; }

BARGE_FN bool hubs_start(hubs_state *state, barge_vertex v, barge_step *step) {
    state->hub = 0;
    state->authority = (double)barge_in_degree(v);
    barge_step_sum(step, TOTAL, state->authority);
    return true;
}

BARGE_FN double hubs_emit(const hubs_state *state, barge_vertex v) {
    const hubs_turn *turn = (const hubs_turn *)v.parameters;
    return turn->scale * (turn->hubs_send ? state->hub : state->authority);
}

BARGE_FN bool hubs_update(hubs_state *state, double sum, barge_vertex v, barge_step *step) {
    double *score = ((const hubs_turn *)v.parameters)->hubs_send ? &state->authority : &state->hub;
    barge_step_sum(step, TOTAL, sum);
    barge_step_sum(step, CHANGE, fabs(sum - *score));
    *score = sum;
    return true;
}

#define BARGE_PROGRAM hubs
#define BARGE_DEGREES
#include <barge/program.inc>

static barge_status take_turns(barge_between_steps *between, void *user BARGE_UNUSED) {
    hubs_turn *turn = (hubs_turn *)between->parameters;
    const double total = barge_previous_sum(between->step, TOTAL);
    between->stops = turn->hubs_send && barge_previous_sum(between->step, CHANGE) <= 1e-12 * total;
    turn->scale = 1 / total;
    turn->hubs_send = between->step->number % 2;
    between->flow = turn->hubs_send ? BARGE_FORWARD : BARGE_BACKWARD;
    return BARGE_OK;
}

static barge_status score(barge_context *context, void *user) {
    const char **arguments = (const char **)user;
    BARGE_SCOPED_GRAPH barge_graph *graph = NULL;
    BARGE_TRY(barge_graph_read(context, &arguments[1], 1, NULL, &graph, NULL));

    BARGE_SCOPED hubs_state *states = barge_allocate(context, barge_graph_slots(graph), sizeof *states);
    const hubs_turn first = {0};
    const barge_program_options options = {
        .parameters = &first, .parameter_bytes = sizeof first, .between_steps = take_turns, .max_steps = 2000};
    BARGE_TRY(hubs_run(graph, &options, states, NULL));

    const barge_column columns[] = {{.name = "authority", .values = &states->authority, .stride = sizeof *states},
                                    {.name = "hub", .values = &states->hub, .stride = sizeof *states}};
    return barge_table_save(arguments[2], graph, columns, 2, NULL);
}

int main(int count, char **arguments) {
    if (count == 3) return barge_run(NULL, score, arguments, barge_print_error) != BARGE_OK;
    fputs("usage: hubs FILE OUTPUT\n", stderr);
    return 2;
}
