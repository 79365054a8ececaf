/* The part of <barge/program.inc> for a frontier that is a list or a bitmap. A push combines in the inbox, and marks
 * the targets as reached; then only those, and the vertices that are due anyway, are updated. */

enum {
    BARGE_USER(record_bytes) = sizeof(BARGE_MESSAGE) + sizeof(uint32_t),
    BARGE_USER(batch_records) = 4096 / (sizeof(BARGE_MESSAGE) + sizeof(uint32_t)) + 1 /* a page of the stack */
};

static inline uint32_t BARGE_USER(target_of)(const char *records, size_t index) {
    uint32_t target;
    memcpy(&target, records + index * BARGE_USER(record_bytes) + sizeof(BARGE_MESSAGE), sizeof target);
    return target;
}

static inline BARGE_MESSAGE BARGE_USER(message_of)(const char *records, size_t index) {
    BARGE_MESSAGE message;
    memcpy(&message, records + index * BARGE_USER(record_bytes), sizeof message);
    return message;
}

BARGE_LOOP size_t BARGE_USER(merge_records)(const barge_frame *frame, const char *records, size_t count,
                                            barge_share share, uint32_t *newly_reached) {
    const size_t look_ahead = 16;
    const BARGE_MESSAGE nothing = BARGE_USER(identity)();
    BARGE_MESSAGE *inbox = (BARGE_MESSAGE *)frame->inbox;
    uint64_t *reached = frame->reached;
    size_t listed = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t target = BARGE_USER(target_of)(records, i);
        if (!barge_share_has(share, target) || BARGE_USER(skips)(barge_bits_test(frame->settled, target))) continue;
        if (i + look_ahead < count) __builtin_prefetch(&inbox[BARGE_USER(target_of)(records, i + look_ahead)]);
        /* The inbox is never cleared; the bit says whether it holds anything. */
        const bool was_reached = barge_bits_test(reached, target);
        const BARGE_MESSAGE *so_far = was_reached ? &inbox[target] : &nothing;
        inbox[target] = BARGE_USER(combine)(*so_far, BARGE_USER(message_of)(records, i));
        barge_bits_set(reached, target);
        if (newly_reached) newly_reached[listed] = target;
        listed += !was_reached;
    }
    return listed;
}

/* Edges are sifted into a batch without a branch, which would often be guessed wrong, and then merged. */
BARGE_LOOP size_t BARGE_USER(push_rows)(const barge_frame *shared, const uint32_t *sources, size_t count,
                                        barge_share share, uint32_t *newly_reached) {
    const size_t look_ahead = 8;
    const barge_frame frame = *shared;
    const BARGE_STATE *states = (const BARGE_STATE *)frame.states;
    char batch[BARGE_USER(batch_records) * (size_t)BARGE_USER(record_bytes)];
    size_t filled = 0;
    size_t listed = 0;
    unsigned mistakes = 0; /* they were counted when the vertex became active */
    for (unsigned which = 0; which < frame.side_count; which++) {
        const barge_side side = shared->senders[which];
        for (size_t i = 0; i < count; i++) {
            if (i + 2 * look_ahead < count) {
                __builtin_prefetch(&side.starts[sources[i + 2 * look_ahead]]);
                __builtin_prefetch(&states[sources[i + look_ahead]]);
                __builtin_prefetch(&side.targets[side.starts[sources[i + look_ahead]]]);
            }
            const uint32_t source = sources[i];
            const BARGE_MESSAGE message =
                BARGE_USER(emit)(&states[source], BARGE_USER(vertex_at)(&frame, source, &mistakes));
            const uint64_t end = BARGE_USER(is_something)(message) ? side.starts[(size_t)source + 1] : 0;
            for (uint64_t edge = side.starts[source]; edge < end; edge++) {
                const uint32_t target = side.targets[edge];
                const BARGE_MESSAGE carried = BARGE_USER(cross)(message, side.weights ? side.weights[edge] : 1, &frame);
                char *record = batch + filled * BARGE_USER(record_bytes);
                memcpy(record, &carried, sizeof carried);
                memcpy(record + sizeof carried, &target, sizeof target);
                filled += (size_t)barge_share_has(share, target) &
                          (size_t)!BARGE_USER(skips)(barge_bits_test(frame.settled, target));
                if (filled < BARGE_USER(batch_records)) continue;
                listed += BARGE_USER(merge_records)(shared, batch, filled, share,
                                                    newly_reached ? newly_reached + listed : NULL);
                filled = 0;
            }
        }
    }
    return listed +
           BARGE_USER(merge_records)(shared, batch, filled, share, newly_reached ? newly_reached + listed : NULL);
}

/* With a common message, the slots are marked in `settled` instead of `reached`, which spares the push a second bitmap.
 * Either way the marks are put right here. */
static inline __attribute__((always_inline)) barge_tally BARGE_USER(update_listed)(const barge_frame *shared,
                                                                                   const uint32_t *slots, size_t count,
                                                                                   const BARGE_MESSAGE *common,
                                                                                   uint32_t *active) {
    const size_t look_ahead = 8;
    const barge_frame frame = *shared;
    const BARGE_MESSAGE *inbox = (const BARGE_MESSAGE *)frame.inbox;
    const BARGE_MESSAGE otherwise = common ? *common : BARGE_USER(identity)();
    BARGE_BEGIN_STEP(&frame);
    barge_tally tally = barge_no_tally();
    for (size_t i = 0; i < count; i++) {
        if (i + look_ahead < count) {
            __builtin_prefetch((const BARGE_STATE *)frame.states + slots[i + look_ahead]);
            __builtin_prefetch(&frame.out_degrees[slots[i + look_ahead]]);
        }
        const uint32_t slot = slots[i];
        const bool has_own = !common && barge_bits_test(frame.reached, slot);
        const bool is_due = !common && frame.has_due && barge_bits_test(frame.active, slot);
        if (has_own) barge_bits_clear(frame.reached, slot);
        if (is_due) barge_bits_clear(frame.active, slot);
        active[tally.active] = slot;
        BARGE_MESSAGE next;
        const uint8_t flags =
            BARGE_USER(advance)(&frame, slot, has_own ? inbox[slot] : otherwise, is_due, &step, &next, &tally);
        const bool is_settled = flags & BARGE_FLAG_SETTLED;
        if (common && !is_settled) barge_bits_clear(frame.settled, slot);
        if (!common && is_settled) barge_bits_set(frame.settled, slot);
        __builtin_prefetch(&frame.senders[0].starts[slot]);
    }
    barge_end_step(&frame, &step, 0, &tally);
    return tally;
}

BARGE_LOOP barge_tally BARGE_USER(update_list)(const barge_frame *frame, const uint32_t *slots, size_t count,
                                               const void *common, uint32_t *active) {
    if (!common) return BARGE_USER(update_listed)(frame, slots, count, NULL, active);
    BARGE_MESSAGE message;
    memcpy(&message, common, sizeof message);
    return BARGE_USER(update_listed)(frame, slots, count, &message, active);
}

/* Updates the reached and the due among some whole words of slots, and leaves the next frontier in `active`. */
BARGE_LOOP barge_tally BARGE_USER(update_bits)(const barge_frame *shared, uint32_t first, uint32_t end,
                                               const void *common) {
    const barge_frame frame = *shared;
    const BARGE_MESSAGE *inbox = (const BARGE_MESSAGE *)frame.inbox;
    BARGE_MESSAGE common_message = BARGE_USER(identity)();
    if (common) memcpy(&common_message, common, sizeof common_message);
    BARGE_BEGIN_STEP(&frame);
    barge_tally tally = barge_no_tally();
    for (size_t word = first / BARGE_WORD_BITS; word * BARGE_WORD_BITS < end; word++) {
        const uint64_t due = frame.wakes_all ? UINT64_MAX : frame.active[word];
        const uint64_t reached = frame.reached[word];
        uint64_t settled = frame.settled[word];
        uint64_t active = 0;
        BARGE_EACH_BIT(slot, (due | reached) & ~settled, word * BARGE_WORD_BITS) {
            const uint64_t bit = barge_bit(slot);
            BARGE_MESSAGE arrived = BARGE_USER(identity)();
            if (reached & bit) arrived = common ? common_message : inbox[slot];
            BARGE_MESSAGE next;
            const uint8_t flags = BARGE_USER(advance)(&frame, slot, arrived, (due & bit) != 0, &step, &next, &tally);
            active |= flags & BARGE_FLAG_ACTIVE ? bit : 0;
            settled |= flags & BARGE_FLAG_SETTLED ? bit : 0;
        }
        frame.active[word] = active;
        frame.settled[word] = settled;
        frame.reached[word] = 0;
    }
    barge_end_step(&frame, &step, first / BARGE_SPAN_SLOTS, &tally);
    return tally;
}

/* Whether getting this message along any edges at all is the same as getting it once. */
static bool BARGE_USER(is_idempotent)(const void *bytes BARGE_UNUSED) {
#ifdef BARGE_WEIGHTED
    return false;
#else
    BARGE_MESSAGE message;
    memcpy(&message, bytes, sizeof message);
    const BARGE_MESSAGE twice = BARGE_USER(combine)(message, message);
    return BARGE_USER(is_something)(message) && barge_same_bytes(&message, &twice, sizeof message);
#endif
}

static inline void BARGE_USER(add_sparse_loops)(barge_program *loops) {
    loops->push = BARGE_USER(push_rows);
    loops->merge = BARGE_USER(merge_records);
    loops->update_list = BARGE_USER(update_list);
    loops->update_bits = BARGE_USER(update_bits);
    loops->is_idempotent = BARGE_USER(is_idempotent);
}
