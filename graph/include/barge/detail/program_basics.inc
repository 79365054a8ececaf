/* The part of <barge/program.inc> that all its loops build on: one edge, one vertex, and the combiner for sweeps. */

/* Declares the barge_step `step`, with room for the aggregates beyond the first few. */
#define BARGE_BEGIN_STEP(frame)                                                                                        \
    double more_aggregates[BARGE_AGGREGATE_KINDS * (BARGE_AGGREGATES) + 1];                                            \
    barge_step step = barge_begin_step(frame, BARGE_AGGREGATES, more_aggregates)

BARGE_FN bool BARGE_USER(is_something)(BARGE_MESSAGE message) {
    const BARGE_MESSAGE nothing = BARGE_USER(identity)();
    return !barge_same_bytes(&message, &nothing, sizeof message);
}

/* What a message that is not the identity has become at the other end of an edge. */
BARGE_FN BARGE_MESSAGE BARGE_USER(cross)(BARGE_MESSAGE message, double weight BARGE_UNUSED,
                                         const barge_frame *frame BARGE_UNUSED) {
#ifdef BARGE_WEIGHTED
    return BARGE_USER(along)(message, weight, frame->parameters);
#else
    return message;
#endif
}

/* The same for any message. */
BARGE_FN BARGE_MESSAGE BARGE_USER(carry)(BARGE_MESSAGE message, double weight BARGE_UNUSED,
                                         const void *frame BARGE_UNUSED) {
#ifdef BARGE_WEIGHTED
    if (BARGE_USER(is_something)(message)) return BARGE_USER(cross)(message, weight, (const barge_frame *)frame);
#endif
    return message;
}

BARGE_FN bool BARGE_USER(has_enough)(const BARGE_STATE *state BARGE_UNUSED, BARGE_MESSAGE so_far BARGE_UNUSED) {
#ifdef BARGE_SETTLES
    return BARGE_USER(is_settled)(state, so_far);
#else
    return false;
#endif
}

/* Whether a vertex whose flags or bit say so is settled. Other programs lose the test when they are compiled. */
BARGE_FN bool BARGE_USER(skips)(bool is_marked_settled BARGE_UNUSED) {
#ifdef BARGE_SETTLES
    return is_marked_settled;
#else
    return false;
#endif
}

BARGE_FN barge_vertex BARGE_USER(vertex_at)(const barge_frame *frame, size_t slot, unsigned *mistakes) {
#ifdef BARGE_DEGREES
    const barge_degrees *degrees = &frame->degrees;
#else
    const barge_degrees *degrees = NULL;
#endif
    const barge_vertex vertex = {frame->ids[slot],  (uint32_t)slot, frame->out_degrees[slot],
                                 frame->parameters, degrees,        mistakes};
    return vertex;
}

/* Enters a vertex in the tally, now that it has been started or updated, and returns its flags. */
BARGE_FN uint8_t BARGE_USER(take_stock)(const barge_frame *frame, const BARGE_STATE *state, barge_vertex vertex,
                                        bool is_active, BARGE_MESSAGE *message, barge_tally *tally) {
    const bool is_settled = BARGE_USER(has_enough)(state, BARGE_USER(identity)());
    const uint64_t edges = barge_edges_of(frame, vertex.slot);
    *message = is_active ? BARGE_USER(emit)(state, vertex) : BARGE_USER(identity)();
    uint64_t bits = 0;
    memcpy(&bits, message, sizeof *message < sizeof bits ? sizeof *message : sizeof bits);
    tally->active += is_active;
    tally->active_edges += is_active ? edges : 0;
    tally->settled_edges += is_settled ? edges : 0;
    tally->any_bits |= is_active ? bits : 0;
    tally->all_bits &= is_active ? bits : UINT64_MAX;
    tally->has_unsettled |= is_active && !is_settled;
    return (uint8_t)((is_active ? BARGE_FLAG_ACTIVE : 0) | (is_settled ? BARGE_FLAG_SETTLED : 0));
}

/* The update of one vertex that is not settled, as a step defines it. `message` gets what it will send next. */
BARGE_FN uint8_t BARGE_USER(advance)(const barge_frame *frame, size_t slot, BARGE_MESSAGE arrived, bool is_due,
                                     barge_step *step, BARGE_MESSAGE *message, barge_tally *tally) {
    BARGE_STATE *state = (BARGE_STATE *)frame->states + slot;
    const barge_vertex vertex = BARGE_USER(vertex_at)(frame, slot, &step->mistakes);
    const bool is_active =
        (is_due || BARGE_USER(is_something)(arrived)) && BARGE_USER(update)(state, arrived, vertex, step);
    return BARGE_USER(take_stock)(frame, state, vertex, is_active, message, tally);
}

#define BARGE_COMBINER BARGE_PROGRAM
#define BARGE_ALONG BARGE_USER(carry)
#ifdef BARGE_HAS_KERNELS
#define BARGE_WITH_KERNELS
#endif
#include <barge/combiner.inc>
