/* There are several answers if two strong components have the largest eigenvalue, and neither reaches one that has it
 * too. Finding the components and their eigenvalues costs more than most solves, so a short search comes first.
 *
 * Such a component has a vertex whose out-edges weigh at least the eigenvalue. Call the vertices that have that much,
 * and that score above the error, suspects. A vertex with a score lies in or after one of those components, and so
 * cannot reach another. So if one suspect reaches all the others, there is no tie among the vertices that score. */
#include "ties.h"

#include "cycles.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/program.h>

/* A root that fails lies after the component, so the next is one that it did not reach. */
enum { MOST_ROOTS = 4 };

/* The errors of the scores and of the eigenvalue are only estimates. */
static const double error_margin = 4;

typedef struct search {
    const double *scores;
    double least_score, least_degree; /* of a suspect */
    double root_merit;                /* 0 in a run that only looks for the best root */
} search;

enum { SUSPECTS, ROOTS, REACHED_SUSPECTS }; /* sums */

typedef struct probe_state {
    bool is_suspect, is_reached, was_ever_reached;
} probe_state;
typedef uint8_t probe_message;

/* Hubs with high scores reach the others soonest. The hash breaks ties. */
BARGE_FN double merit_of(barge_vertex v, double score) {
    return score * v.out_degree * (1 + 0x1p-70 * (double)barge_mix(v.id));
}

BARGE_FN bool probe_start(probe_state *state, barge_vertex v, barge_step *step) {
    const search *asked = v.parameters;
    const double score = asked->scores[v.slot];
    state->is_suspect = (v.out_degree >= asked->least_degree) & (score > asked->least_score);
    state->is_reached = false;
    if (!state->is_suspect) return false;
    barge_step_sum(step, SUSPECTS, 1);
    if (!state->was_ever_reached) barge_step_max(step, 0, merit_of(v, score));
    if (merit_of(v, score) != asked->root_merit) return false;
    barge_step_sum(step, ROOTS, 1);
    barge_step_sum(step, REACHED_SUSPECTS, 1);
    state->is_reached = true;
    state->was_ever_reached = true;
    return true;
}

BARGE_FN probe_message probe_emit(const probe_state *state BARGE_UNUSED, barge_vertex v BARGE_UNUSED) { return 1; }
BARGE_FN probe_message probe_identity(void) { return 0; }
BARGE_FN probe_message probe_combine(probe_message a, probe_message b) { return a | b; }

BARGE_FN probe_message probe_along(probe_message sent, double weight, const void *asked BARGE_UNUSED) {
    return weight > 0 ? sent : 0;
}

BARGE_FN bool probe_update(probe_state *state, probe_message arrived, barge_vertex v BARGE_UNUSED, barge_step *step) {
    if (!arrived || state->is_reached) return false;
    state->is_reached = true;
    state->was_ever_reached = true;
    barge_step_sum(step, REACHED_SUSPECTS, state->is_suspect);
    return true;
}

#define BARGE_PROGRAM probe
#define BARGE_WEIGHTED
#include <barge/program.inc>

/* Counts down the suspects that have not been reached. Two roots of equal merit would prove nothing. */
static barge_status count_down(barge_between_steps *between, void *user) {
    double *unreached = user;
    barge_step *step = between->step;
    if (step->number == 0) *unreached = barge_previous_sum(step, ROOTS) == 1 ? barge_previous_sum(step, SUSPECTS) : -1;
    *unreached -= barge_previous_sum(step, REACHED_SUSPECTS);
    between->stops = *unreached <= 0;
    return BARGE_OK;
}

static barge_status search_from_roots(barge_graph *graph, search asked, bool *has_no_tie) {
    barge_context *context = barge_graph_context(graph);
    BARGE_SCOPED probe_state *states = barge_allocate_zeroed(context, barge_graph_slots(graph), sizeof *states);
    BARGE_TRY(barge_agree(context, "looking for a tie"));
    double unreached = 0;
    const barge_program_options options = {
        .parameters = &asked, .parameter_bytes = sizeof asked, .between_steps = count_down, .user = &unreached};
    for (int root = 0; root < MOST_ROOTS && !*has_no_tie; root++) {
        barge_program_report survey;
        asked.root_merit = 0;
        BARGE_TRY(probe_run(graph, &options, states, &survey));
        if (survey.aggregates.sum[SUSPECTS] == 0) {
            asked.least_score = 0; /* the tolerance is too loose to tell */
            continue;
        }
        asked.root_merit = survey.aggregates.max[0];
        BARGE_TRY(probe_run(graph, &options, states, NULL));
        *has_no_tie = unreached == 0;
    }
    return BARGE_OK;
}

barge_status barge_look_for_tie(barge_graph *graph, const double *scores, barge_centrality_report *report) {
    barge_context *context = barge_graph_context(graph);
    const barge_graph_summary summary = barge_graph_summarize(graph);
    if (summary.vertices == 0) return BARGE_OK;
    barge_adjacency out = {.heaviest = 1};
    if (summary.weighted) BARGE_TRY(barge_graph_adjacency(graph, &out));
    const double error = error_margin * report->iteration.error;
    const search asked = {
        .scores = scores, .least_score = error, .least_degree = (1 - sqrt(error)) * report->eigenvalue / out.heaviest};
    bool has_no_tie = false;
    BARGE_TRY(search_from_roots(graph, asked, &has_no_tie));
    if (has_no_tie) return BARGE_OK;

    BARGE_SCOPED double *start = barge_allocate(context, barge_graph_slots(graph), sizeof *start);
    BARGE_TRY(barge_agree(context, "looking for a tie"));
    leading_components found = NO_CYCLE;
    BARGE_TRY(barge_start_from_cycles(graph, start, &found));
    report->may_be_ambiguous = found == SEVERAL_LEADING;
    return BARGE_OK;
}
