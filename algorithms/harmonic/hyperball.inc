/* HyperBall's vertex program, named BALL, for counters of WIDTH registers. It is part of hyperball.c. */
#define OWN(suffix) BARGE_JOIN(BALL, suffix)

/* A vertex's hash picks a register, which keeps the most trailing zeros of the rest of such a hash, plus 1. */
typedef struct OWN(message) {
    register_group groups[WIDTH / GROUP];
} OWN(message);

typedef struct OWN(state) {
    OWN(message) ball;
    double size; /* of the ball, as estimated */
    double sum;  /* over all passes so far */
} OWN(state);

BARGE_FN OWN(message) OWN(identity)(void) { return (OWN(message)){{{0}}}; }

BARGE_FN OWN(message) OWN(combine)(OWN(message) a, OWN(message) b) {
#pragma GCC unroll 4
    for (int i = 0; i < WIDTH / GROUP; i++) a.groups[i] = larger_of(a.groups[i], b.groups[i]);
    return a;
}

BARGE_FN double OWN(size_of)(const OWN(message) * ball, const ball_parameters *parameters) {
    const uint8_t *registers = (const uint8_t *)ball;
    float powers[WIDTH];
    unsigned empty = 0;
    for (int i = 0; i < WIDTH; i++) {
        powers[i] = power_of_half(registers[i]);
        empty += registers[i] == 0;
    }
    /* Added by halves, which suits vectors of any length, and rounds alike on all. */
#pragma GCC unroll 6
    for (int half = WIDTH / 2; half > 0; half /= 2)
        for (int i = 0; i < half; i++) powers[i] += powers[half + i];
    return parameters->scale[empty] / (parameters->weight_of_empty[empty] + powers[0] - empty);
}

BARGE_FN bool OWN(start)(OWN(state) * state, barge_vertex vertex, barge_step *step BARGE_UNUSED) {
    const uint64_t hash = barge_mix(barge_mix(vertex.id) + barge_mix(passes_of(vertex)->pass + 1));
    state->ball = OWN(identity)();
    ((uint8_t *)&state->ball)[hash % WIDTH] = (uint8_t)(1 + __builtin_ctzll(hash / WIDTH | (uint64_t)1 << 63));
    state->size = OWN(size_of)(&state->ball, vertex.parameters);
    return true;
}

BARGE_FN OWN(message) OWN(emit)(const OWN(state) * state, barge_vertex vertex BARGE_UNUSED) { return state->ball; }

BARGE_FN bool OWN(update)(OWN(state) * state, OWN(message) arrived, barge_vertex vertex, barge_step *step) {
    const uint64_t distance = distance_in(step, vertex);
    if (distance == 0) return OWN(start)(state, vertex, step);
    register_group growth = {0};
    for (int i = 0; i < WIDTH / GROUP; i++) growth |= (register_group)(arrived.groups[i] > state->ball.groups[i]);
    if (is_zero(growth)) return false;
    state->ball = OWN(combine)(state->ball, arrived);
    const double size = OWN(size_of)(&state->ball, vertex.parameters);
    state->sum += (size - state->size) / (double)distance;
    state->size = size;
    return true;
}

#define BARGE_PROGRAM BALL
#define BARGE_WIDE
#include <barge/program.inc>

static barge_status OWN(sum)(barge_graph *graph, const barge_program_options *options, double *sums,
                             barge_program_report *report) {
    const uint32_t slots = barge_graph_slots(graph);
    BARGE_SCOPED OWN(state) *states = barge_allocate_zeroed(barge_graph_context(graph), slots, sizeof *states);
    BARGE_TRY(OWN(run)(graph, options, states, report));
    for (uint32_t slot = 0; slot < slots; slot++) sums[slot] = states[slot].sum;
    return BARGE_OK;
}

#undef OWN
#undef WIDTH
#undef BALL
