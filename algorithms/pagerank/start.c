/* The first iterate. Steps keep a score at exactly 0 until something reaches it, so it must start with none on the
 * vertices that teleports cannot reach. */
#include "step.h"

#include <barge/memory.h>
#include <barge/program.h>

typedef uint8_t reach_state, reach_message;
BARGE_FN reach_message reach_identity(void) { return 0; }
BARGE_FN reach_message reach_emit(const reach_state *reached, barge_vertex v BARGE_UNUSED) { return *reached; }
BARGE_FN reach_message reach_combine(reach_message a, reach_message b) { return a | b; }

BARGE_FN reach_message reach_along(reach_message reached, double weight, const void *teleport BARGE_UNUSED) {
    return weight > 0 ? reached : 0;
}

BARGE_FN bool reach_start(reach_state *reached, barge_vertex v, barge_step *step BARGE_UNUSED) {
    *reached = ((const double *)v.parameters)[v.slot] > 0;
    return *reached;
}

BARGE_FN bool reach_update(reach_state *reached, reach_message arrived, barge_vertex v BARGE_UNUSED,
                           barge_step *step BARGE_UNUSED) {
    const bool is_news = arrived && !*reached;
    *reached |= arrived;
    return is_news;
}

#define BARGE_PROGRAM reach
#define BARGE_WEIGHTED
#include <barge/program.inc>

/* Leaves the usable part of the earlier scores in `spare`. */
static barge_status take_earlier_scores(const pagerank_state *state, const double *earlier, bool *is_zero) {
    const uint32_t slots = barge_graph_slots(state->graph);
    if (!state->teleport || state->vectors.dangling_uniform)
        return barge_pagerank_normalize(state, earlier, state->spare, is_zero);
    reach_state *reached = barge_allocate(barge_graph_context(state->graph), slots, sizeof *reached);
    const barge_status status =
        reach_run(state->graph, &(barge_program_options){.parameters = state->teleport}, reached, NULL);
    for (uint32_t slot = 0; status == BARGE_OK && slot < slots; slot++)
        state->spare[slot] = reached[slot] ? earlier[slot] : 0;
    barge_free(reached);
    return status == BARGE_OK ? barge_pagerank_normalize(state, state->spare, state->spare, is_zero) : status;
}

/* Where ids have locality, patches do as well; and many threads, ranks or a GPU are faster at sweeping. */
static bool can_be_peeled(const pagerank_state *state, const barge_pagerank_options *options) {
    enum { MOST_THREADS = 6 };
    const barge_context *context = barge_graph_context(state->graph);
    const barge_graph_summary graph = barge_graph_summarize(state->graph);
    return graph.seems_acyclic && !graph.has_locality && barge_ranks(context) == 1 && !state->on_gpu &&
           barge_threads(context) <= MOST_THREADS && !options->fixed_steps &&
           !(state->teleport && state->vectors.dangling_uniform) && !state->scaled_weights;
}

static barge_status peel(const pagerank_state *state, bool *is_zero) {
    bool is_done = false;
    const barge_status status = barge_pagerank_peel(state, &is_done);
    return status == BARGE_OK && is_done ? barge_pagerank_normalize(state, state->spare, state->spare, is_zero)
                                         : status;
}

barge_status barge_pagerank_start(pagerank_state *state, const barge_pagerank_options *options, const double *resumed) {
    bool warm = false, is_zero = true;
    barge_status status = barge_pagerank_is_given(state, options->fixed_steps ? NULL : options->start, &warm);
    if (status == BARGE_OK && resumed)
        status = barge_pagerank_normalize(state, resumed, state->spare, &is_zero);
    else if (status == BARGE_OK && !warm && can_be_peeled(state, options))
        status = peel(state, &is_zero);
    else if (status == BARGE_OK && warm)
        status = take_earlier_scores(state, options->start, &is_zero);
    state->is_cold = is_zero;
    const pagerank_vectors *vectors = &state->vectors;
    if (!is_zero && state->on_gpu)
        barge_gpu_upload(barge_graph_context(state->graph), vectors->next_shares, state->spare,
                         barge_graph_slots(state->graph) * sizeof(double));
    step_work work = {*vectors, .from = !is_zero               ? vectors->next_shares
                                        : options->fixed_steps ? NULL
                                                               : vectors->teleport};
    barge_totals totals = {0};
    if (status == BARGE_OK) status = barge_visit_with(state->sweeper, &state->passes->begin, &work, &totals);
    state->vectors.dangling = totals.sum[DANGLING];
    return status;
}
