/* Trimming (McLendon, Hendrickson, Plimpton and Rauchwerger, 2005): a vertex whose in-edges all come from trimmed
 * vertices is on no cycle. That settles an acyclic graph with one message an edge, where colouring takes many rounds.
 */
#include "stages.h"

/* A step takes about as long as so many edges, so a graph that is deeper than that allows is left half trimmed. */
enum { EDGES_PER_STEP = 256 };

typedef uint64_t trim_state; /* the in-edges from vertices that are not trimmed */
typedef uint32_t trim_message;

BARGE_FN bool trim_start(trim_state *left, barge_vertex vertex, barge_step *step BARGE_UNUSED) {
    *left = barge_in_degree(vertex);
    return *left == 0;
}

BARGE_FN trim_message trim_emit(const trim_state *left BARGE_UNUSED, barge_vertex vertex BARGE_UNUSED) { return 1; }
BARGE_FN trim_message trim_identity(void) { return 0; }
BARGE_FN trim_message trim_combine(trim_message a, trim_message b) { return a + b; }

/* A count that has wrapped round is too low, which only leaves its vertex to the later stages. */
BARGE_FN bool trim_update(trim_state *left, trim_message trimmed, barge_vertex vertex BARGE_UNUSED,
                          barge_step *step BARGE_UNUSED) {
    *left -= trimmed;
    return trimmed > 0 && *left == 0;
}

#define BARGE_PROGRAM trim
#define BARGE_DEGREES
#include <barge/program.inc>

barge_status barge_scc_trim(barge_graph *graph, finding *found) {
    const uint32_t slots = barge_graph_slots(graph);
    BARGE_SCOPED trim_state *left = barge_allocate(barge_graph_context(graph), slots, sizeof *left);
    const barge_program_options options = {.max_steps =
                                               MOST_SEARCH_STEPS + barge_graph_summarize(graph).arcs / EDGES_PER_STEP};
    BARGE_TRY(trim_run(graph, &options, left, NULL));
    for (uint32_t slot = 0; slot < slots; slot++)
        if (left[slot] == 0) found[slot].part[1] = found[slot].part[0];
    return BARGE_OK;
}
