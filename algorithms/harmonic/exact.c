/* Exact harmonic centrality, by a breadth-first search from every vertex. A pass makes 512 of them at once, with a bit
 * for each, so that searches which reach a vertex in the same step follow its edges together (Then and others, "The
 * More the Merrier: Efficient Multi-Source Graph Traversal", 2014). */
#include "passes.h"

#include <barge/exchange.h>
#include <barge/memory.h>

/* A cache line of bits, as vectors, which the compiler keeps in registers. */
typedef uint64_t two_words __attribute__((vector_size(16)));
enum { PARTS = 4, SEARCHES = 128 * PARTS };

/* Sums are in units of 2^-63. Integers add up alike in any order, so no score depends on which searches share a pass.
 */
__extension__ typedef unsigned __int128 fixed_point;
static const uint64_t one = (uint64_t)1 << 63;

typedef struct searches_message {
    two_words bits[PARTS];
} searches_message;

typedef struct searches_state {
    searches_message seen, fresh; /* the searches that have arrived: ever, and in the last step */
    fixed_point sum;
    uint64_t turn; /* the number of its own search, among those of all passes */
} searches_state;

BARGE_FN searches_message searches_identity(void) { return (searches_message){{{0}}}; }

BARGE_FN searches_message searches_combine(searches_message a, searches_message b) {
    for (int i = 0; i < PARTS; i++) a.bits[i] |= b.bits[i];
    return a;
}

BARGE_FN bool searches_start(searches_state *state, barge_vertex vertex, barge_step *step BARGE_UNUSED) {
    const bool is_root = state->turn / SEARCHES == passes_of(vertex)->pass;
    state->seen = searches_identity();
    state->seen.bits[state->turn / 128 % PARTS][state->turn / 64 % 2] = (uint64_t)is_root << state->turn % 64;
    state->fresh = state->seen;
    return is_root;
}

BARGE_FN searches_message searches_emit(const searches_state *state, barge_vertex vertex BARGE_UNUSED) {
    return state->fresh;
}

BARGE_FN bool searches_update(searches_state *state, searches_message arrived, barge_vertex vertex, barge_step *step) {
    const uint64_t distance = distance_in(step, vertex);
    if (distance == 0) return searches_start(state, vertex, step);
    for (int i = 0; i < PARTS; i++) state->fresh.bits[i] = arrived.bits[i] & ~state->seen.bits[i];
    state->seen = searches_combine(state->seen, arrived);
    unsigned count = 0;
    for (int i = 0; i < 2 * PARTS; i++) count += (unsigned)__builtin_popcountll(state->fresh.bits[i / 2][i % 2]);
    state->sum += (fixed_point)count * (one / distance);
    return count > 0;
}

#define BARGE_PROGRAM searches
#define BARGE_WIDE
#include <barge/program.inc>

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
    BARGE_TRY(searches_run(graph, &options, states, report));
    for (uint32_t slot = 0; slot < slots; slot++) scores[slot] = (double)states[slot].sum / (double)one;
    return BARGE_OK;
}
