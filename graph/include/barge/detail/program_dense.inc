/* The part of <barge/program.inc> for a dense frontier, in which every slot has its flags and its message. These loops
 * serve the start, sweeps and pulls; on a GPU they are the whole program, with one slot to a thread.
 *
 * Each loop works on its own copy of the frame, so that the compiler knows that no store changes it. */

/* Gives the slots their messages and flags, from the states and from which are active. */
BARGE_FN barge_tally BARGE_USER(emit_slots)(const barge_frame *shared, size_t first, size_t end) {
    const barge_frame frame = *shared;
    barge_tally tally = barge_no_tally();
    unsigned mistakes = 0;
    for (size_t slot = first; slot < end; slot++) {
        const BARGE_STATE *state = (const BARGE_STATE *)frame.states + slot;
        const barge_vertex vertex = BARGE_USER(vertex_at)(&frame, slot, &mistakes);
        const bool is_active = frame.flags[slot] & BARGE_FLAG_ACTIVE;
        BARGE_MESSAGE message;
        frame.flags[slot] = BARGE_USER(take_stock)(&frame, state, vertex, is_active, &message, &tally);
        if (frame.messages) ((BARGE_MESSAGE *)frame.messages)[slot] = message;
    }
    tally.mistakes = mistakes;
    return tally;
}

/* Most searches start from few vertices, so slots are counted only where there is something to count. */
BARGE_FN barge_tally BARGE_USER(start_slots)(const barge_frame *shared, size_t first, size_t end, size_t row) {
    const barge_frame frame = *shared;
    BARGE_STATE *__restrict states = (BARGE_STATE *)frame.states;
    uint8_t *__restrict flags = frame.flags;
    BARGE_BEGIN_STEP(&frame);
    unsigned matters = 0;
    for (size_t slot = first; slot < end; slot++) {
        const barge_vertex vertex = BARGE_USER(vertex_at)(&frame, slot, &step.mistakes);
        const bool is_active = BARGE_USER(start)(&states[slot], vertex, &step);
        flags[slot] = is_active;
        matters |= (unsigned)is_active | (unsigned)BARGE_USER(has_enough)(&states[slot], BARGE_USER(identity)());
    }
    barge_tally tally = matters ? BARGE_USER(emit_slots)(shared, first, end) : barge_no_tally();
    barge_end_step(&frame, &step, row, &tally);
    return tally;
}

/* Updates a span from what was combined for it. If `all_are_due`, there is no test per vertex, so the compiler can move
 * the update's invariants out of the loop. */
BARGE_FN barge_tally BARGE_USER(update_span)(const barge_frame *shared, barge_span span, size_t row, bool all_are_due) {
    const barge_frame frame = *shared;
    const BARGE_MESSAGE *__restrict combined = (const BARGE_MESSAGE *)span.combined;
    BARGE_MESSAGE *__restrict messages = (BARGE_MESSAGE *)frame.next_messages;
    uint8_t *__restrict flags = frame.flags;
    BARGE_BEGIN_STEP(&frame);
    if (frame.follows) step.previous = barge_aggregates_of(span.before);
    barge_tally tally = barge_no_tally();
    for (size_t i = 0; i < span.count; i++) {
        const size_t slot = span.first_slot + i;
        if (!all_are_due && BARGE_USER(skips)(flags[slot] & BARGE_FLAG_SETTLED)) {
            flags[slot] = BARGE_FLAG_SETTLED;
            messages[slot] = BARGE_USER(identity)();
            continue;
        }
        BARGE_MESSAGE arrived = combined[i];
        if (!all_are_due && frame.adds_inbox)
            arrived = BARGE_USER(combine)(((const BARGE_MESSAGE *)frame.inbox)[slot], arrived);
        const bool is_due = all_are_due || frame.wakes_all || (flags[slot] & BARGE_FLAG_ACTIVE);
        flags[slot] = BARGE_USER(advance)(&frame, slot, arrived, is_due, &step, &messages[slot], &tally);
    }
    barge_end_step(&frame, &step, row, &tally);
    return tally;
}

BARGE_LOOP barge_tally BARGE_USER(update_span_on_cpu)(const barge_frame *frame, barge_span span) {
    const uint8_t *flags = frame->flags + span.first_slot;
    uint8_t others = frame->adds_inbox;
    for (size_t i = 0; i < span.count; i++) others |= flags[i] ^ BARGE_FLAG_ACTIVE;
    const size_t row = span.first_slot / BARGE_SPAN_SLOTS;
    return others ? BARGE_USER(update_span)(frame, span, row, false) : BARGE_USER(update_span)(frame, span, row, true);
}

static void BARGE_USER(update_swept)(barge_span span, void *frame) {
    const barge_tally tally = BARGE_USER(update_span_on_cpu)((const barge_frame *)frame, span);
    barge_tally_to_totals(&tally, span.totals);
}

/* Holds the result of a sweep in one direction for the sweep in the other. */
BARGE_FN void BARGE_USER(keep_span)(barge_span span, void *frame) {
    BARGE_MESSAGE *inbox = (BARGE_MESSAGE *)((const barge_frame *)frame)->inbox + span.first_slot;
    for (size_t i = 0; i < span.count; i++) inbox[i] = ((const BARGE_MESSAGE *)span.combined)[i];
}

/* Combines what one side's edges bring to a vertex, until it has enough. The ghosts' messages are in the inbox. */
static inline BARGE_MESSAGE BARGE_USER(pull_row)(const barge_frame *frame, barge_side side, size_t slot,
                                                 BARGE_MESSAGE so_far) {
    const BARGE_STATE *state = (const BARGE_STATE *)frame->states + slot;
    const uint64_t end = side.starts[slot + 1];
    for (uint64_t edge = side.starts[slot]; edge < end && !BARGE_USER(has_enough)(state, so_far); edge++) {
        const uint32_t source = side.targets[edge];
        const BARGE_MESSAGE *sent = (const BARGE_MESSAGE *)(source < frame->slots ? frame->messages : frame->inbox);
        const double weight = side.weights ? side.weights[edge] : 1;
        so_far = BARGE_USER(combine)(so_far, BARGE_USER(carry)(sent[source], weight, frame));
    }
    return so_far;
}

/* Pulls into the slots of one span, and updates them. */
BARGE_LOOP barge_tally BARGE_USER(pull_span)(const barge_frame *shared, uint32_t first, uint32_t end, void *combined) {
    const barge_frame frame = *shared;
    for (size_t slot = first; slot < end; slot++) {
        if (BARGE_USER(skips)(frame.flags[slot] & BARGE_FLAG_SETTLED)) continue;
        BARGE_MESSAGE so_far = BARGE_USER(identity)();
        for (unsigned side = 0; side < frame.side_count; side++)
            so_far = BARGE_USER(pull_row)(&frame, shared->receivers[side], slot, so_far);
        ((BARGE_MESSAGE *)combined)[slot - first] = so_far;
    }
    const barge_span span = {first, end - first, combined, NULL, NULL};
    return BARGE_USER(update_span_on_cpu)(shared, span);
}

static barge_tally BARGE_USER(start_on_cpu)(const barge_frame *frame, uint32_t first, uint32_t end) {
    return BARGE_USER(start_slots)(frame, first, end, first / BARGE_SPAN_SLOTS);
}

BARGE_LOOP barge_tally BARGE_USER(emit_on_cpu)(const barge_frame *frame, uint32_t first, uint32_t end) {
    return BARGE_USER(emit_slots)(frame, first, end);
}

static void BARGE_USER(keep_on_cpu)(barge_span span, void *frame) { BARGE_USER(keep_span)(span, frame); }

#ifdef BARGE_HAS_KERNELS
BARGE_FN void BARGE_USER(start_slot)(barge_span span, void *frame) {
    const size_t slot = span.first_slot;
    const barge_tally tally =
        BARGE_USER(start_slots)((const barge_frame *)frame, slot, slot + 1, slot % BARGE_GPU_ROWS);
    barge_tally_to_totals(&tally, span.totals);
}

BARGE_FN void BARGE_USER(emit_slot)(barge_span span, void *frame) {
    const size_t slot = span.first_slot;
    const barge_tally tally = BARGE_USER(emit_slots)((const barge_frame *)frame, slot, slot + 1);
    barge_tally_to_totals(&tally, span.totals);
}

BARGE_FN void BARGE_USER(update_slot)(barge_span span, void *frame) {
    const size_t row = span.first_slot % BARGE_GPU_ROWS;
    const barge_tally tally = BARGE_USER(update_span)((const barge_frame *)frame, span, row, false);
    barge_tally_to_totals(&tally, span.totals);
}

BARGE_PASS_KERNEL(BARGE_USER(start_on_gpu), BARGE_USER(start_slot))
BARGE_PASS_KERNEL(BARGE_USER(emit_on_gpu), BARGE_USER(emit_slot))
BARGE_PASS_KERNEL(BARGE_USER(update_on_gpu), BARGE_USER(update_slot))
BARGE_PASS_KERNEL(BARGE_USER(keep_on_gpu), BARGE_USER(keep_span))
#endif

static inline void BARGE_USER(add_dense_loops)(barge_program *loops) {
    const barge_pass on_frame = {NULL, NULL, sizeof(barge_frame)};
    loops->start = BARGE_USER(start_on_cpu);
    loops->emit = BARGE_USER(emit_on_cpu);
    loops->pull = BARGE_USER(pull_span);
    loops->update_swept = on_frame;
    loops->update_swept.on_cpu = BARGE_USER(update_swept);
    loops->keep_swept = on_frame;
    loops->keep_swept.on_cpu = BARGE_USER(keep_on_cpu);
#ifdef BARGE_HAS_KERNELS
    loops->update_swept.on_gpu = BARGE_USER(update_on_gpu);
    loops->keep_swept.on_gpu = BARGE_USER(keep_on_gpu);
    loops->start_on_gpu = on_frame;
    loops->start_on_gpu.on_gpu = BARGE_USER(start_on_gpu);
    loops->emit_on_gpu = on_frame;
    loops->emit_on_gpu.on_gpu = BARGE_USER(emit_on_gpu);
#endif
}
