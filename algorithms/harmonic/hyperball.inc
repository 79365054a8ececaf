/* The vertex program of hyperball.c, named BALL, for counters of WIDTH registers. */
#define OWN(suffix) BARGE_JOIN(BALL, suffix)

/* A vertex's hash picks a register, which keeps the most trailing zeros of the rest of such a hash, plus 1. */
typedef struct OWN(message) {
    group groups[WIDTH / GROUP_BYTES];
} OWN(message);

typedef struct OWN(state) {
    OWN(message) ball;
    double size; /* of the ball, as estimated */
    double sum;  /* over all passes so far */
} OWN(state);

BARGE_FN OWN(message) OWN(identity)(void) {
    OWN(message) none;
    for (int i = 0; i < WIDTH / GROUP_BYTES; i++) none.groups[i] = group_of(0, 0);
    return none;
}

BARGE_FN OWN(message) OWN(combine)(OWN(message) a, OWN(message) b) {
    UNROLLED
    for (int i = 0; i < WIDTH / GROUP_BYTES; i++) a.groups[i] = larger_of(a.groups[i], b.groups[i]);
    return a;
}

BARGE_FN double OWN(size_of)(const OWN(message) * ball, barge_vertex vertex) {
    const ball_parameters *parameters = (const ball_parameters *)vertex.parameters;
    const uint8_t *registers = (const uint8_t *)ball;
    float powers[WIDTH];
    unsigned empty = 0;
    for (int i = 0; i < WIDTH; i++) {
        powers[i] = power_of_half(registers[i]);
        empty += registers[i] == 0;
    }
    /* Added by halves, which suits vectors of any length, and rounds alike on all. */
    UNROLLED
    for (int half = WIDTH / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++) powers[i] += powers[half + i];
    return parameters->scale[empty] / (parameters->weight_of_empty[empty] + powers[0] - empty);
}

BARGE_FN bool OWN(start)(OWN(state) * state, barge_vertex vertex, barge_step *step BARGE_UNUSED) {
    const uint64_t hash = barge_mix(barge_mix(vertex.id) + barge_mix(passes_of(vertex)->pass + 1));
    state->ball = OWN(identity)();
    ((uint8_t *)&state->ball)[hash % WIDTH] = (uint8_t)(1 + barge_lowest_bit(hash / WIDTH | (uint64_t)1 << 63));
    state->size = OWN(size_of)(&state->ball, vertex);
    return true;
}

BARGE_FN OWN(message) OWN(emit)(const OWN(state) * state, barge_vertex vertex BARGE_UNUSED) { return state->ball; }

BARGE_FN bool OWN(update)(OWN(state) * state, OWN(message) arrived, barge_vertex vertex, barge_step *step) {
    const uint64_t distance = distance_in(step, vertex);
    if (distance == 0) return OWN(start)(state, vertex, step);
    const OWN(message) joined = OWN(combine)(state->ball, arrived);
    if (barge_same_bytes(&joined, &state->ball, sizeof joined)) return false;
    state->ball = joined;
    const double size = OWN(size_of)(&state->ball, vertex);
    state->sum += (size - state->size) / (double)distance;
    state->size = size;
    return true;
}

#define BARGE_PROGRAM BALL
#define BARGE_WIDE
#define BARGE_ELEMENTWISE
#include <barge/program.inc>

static barge_status OWN(sum)(barge_graph *graph, const barge_program_options *options, double *sums,
                             barge_program_report *report) {
    const uint32_t slots = barge_graph_slots(graph);
    OWN(state) *states = (OWN(state) *)barge_allocate_zeroed(barge_graph_context(graph), slots, sizeof *states);
    const barge_status status = OWN(run)(graph, options, states, report);
    for (uint32_t slot = 0; status == BARGE_OK && slot < slots; slot++) sums[slot] = states[slot].sum;
    barge_free(states);
    return status;
}

#undef OWN
#undef WIDTH
#undef BALL
