/* Exact harmonic centrality, by a breadth-first search from every vertex. A pass makes 512 of them at once, with a bit
 * for each, so that searches which reach a vertex in the same step follow its edges together (Then and others, "The
 * More the Merrier: Efficient Multi-Source Graph Traversal", 2014). */
#include "passes.h"
#include "programs.h"

#include <barge/exchange.h>
#include <barge/memory.h>

/* Searches share most when their roots are close together, so each pass takes its roots from balls around a few. */
static void take_turns(const barge_adjacency *out, uint32_t slots, uint64_t first_turn, uint32_t *order, bool *has_turn,
                       searches_state *states) {
    uint32_t count = 0;
    for (uint32_t centre = 0; centre < slots; centre++) {
        if (has_turn[centre]) continue;
        has_turn[centre] = true;
        order[count++] = centre;
        for (uint32_t next = count - 1; next < count; next++) {
            for (uint64_t edge = out->starts[order[next]]; edge < out->starts[order[next] + 1]; edge++) {
                const uint32_t target = out->targets[edge];
                const bool is_pass_full = (first_turn + count) % SEARCHES == 0;
                if (is_pass_full || target >= slots || has_turn[target]) continue;
                has_turn[target] = true;
                order[count++] = target;
            }
        }
    }
    for (uint32_t i = 0; i < slots; i++) states[order[i]].turn = first_turn + i;
}

barge_status barge_harmonic_exact(barge_graph *graph, barge_checkpoint *checkpoint, double *scores,
                                  barge_program_report *report) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    barge_adjacency out;
    BARGE_TRY(barge_graph_adjacency(graph, &out));
    BARGE_SCOPED searches_state *states = barge_allocate_zeroed(context, slots, sizeof *states);
    BARGE_SCOPED uint32_t *order = barge_allocate(context, slots, sizeof *order);
    BARGE_SCOPED bool *has_turn = barge_allocate_zeroed(context, slots, sizeof *has_turn);
    BARGE_SCOPED void *slots_of_ranks = NULL;
    BARGE_TRY(barge_allgather(context, &slots, sizeof slots, &slots_of_ranks, NULL));
    uint64_t first_turn = 0;
    for (int rank = 0; rank < barge_rank(context); rank++) first_turn += ((const uint32_t *)slots_of_ranks)[rank];
    take_turns(&out, slots, first_turn, order, has_turn, states);

    const pass_counter counter = {.passes = (barge_graph_summarize(graph).vertices + SEARCHES - 1) / SEARCHES};
    const barge_program_options options = barge_harmonic_passes(graph, &counter, checkpoint);
    BARGE_TRY(programs_for(context)->search(graph, &options, states, report));
    for (uint32_t slot = 0; slot < slots; slot++) scores[slot] = (double)states[slot].sum / (double)UNITS_IN_ONE;
    return BARGE_OK;
}
