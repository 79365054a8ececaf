/* The vertex program of exact.c. */

BARGE_FN searches_message searches_identity(void) {
    searches_message none;
    for (int i = 0; i < SEARCH_GROUPS; i++) none.bits[i] = group_of(0, 0);
    return none;
}

BARGE_FN searches_message searches_combine(searches_message a, searches_message b) {
    for (int i = 0; i < SEARCH_GROUPS; i++) a.bits[i] = either_of(a.bits[i], b.bits[i]);
    return a;
}

BARGE_FN bool searches_start(searches_state *state, barge_vertex vertex, barge_step *step BARGE_UNUSED) {
    const bool is_root = state->turn / SEARCHES == passes_of(vertex)->pass;
    const uint64_t bit = (uint64_t)is_root << state->turn % 64;
    state->seen = searches_identity();
    state->seen.bits[state->turn / 128 % SEARCH_GROUPS] = state->turn / 64 % 2 ? group_of(0, bit) : group_of(bit, 0);
    state->fresh = state->seen;
    return is_root;
}

BARGE_FN searches_message searches_emit(const searches_state *state, barge_vertex vertex BARGE_UNUSED) {
    return state->fresh;
}

BARGE_FN bool searches_update(searches_state *state, searches_message arrived, barge_vertex vertex, barge_step *step) {
    const uint64_t distance = distance_in(step, vertex);
    if (distance == 0) return searches_start(state, vertex, step);
    for (int i = 0; i < SEARCH_GROUPS; i++) state->fresh.bits[i] = without(arrived.bits[i], state->seen.bits[i]);
    state->seen = searches_combine(state->seen, arrived);
    unsigned count = 0;
    for (int i = 0; i < 2 * SEARCH_GROUPS; i++) count += barge_count_bits(word_of(state->fresh.bits[i / 2], i % 2));
    state->sum += (exact_sum)count * (UNITS_IN_ONE / distance);
    return count > 0;
}

#define BARGE_PROGRAM searches
#define BARGE_WIDE
#define BARGE_ELEMENTWISE
#include <barge/program.inc>
