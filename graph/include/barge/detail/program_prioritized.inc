/* The part of <barge/program.inc> for a frontier that is ordered by priority.
 *
 * The inbox holds the combination of all that has ever reached a target. A message that changes it queues the target,
 * ghosts included, and any other is dropped. When a vertex's turn comes it is updated from the inbox, and may send.
 * With `is_shared`, other threads are doing the same.
 *
 * A search defines BARGE_INBOX_IS_STATE, since its state is just that combination, and is what it sends. One array then
 * serves for both. */

#include <barge/detail/queue_marks.h>

/* Whether atomic instructions can hold a message. */
#define BARGE_MESSAGE_FITS_WORD (sizeof(BARGE_MESSAGE) == sizeof(uint32_t) || sizeof(BARGE_MESSAGE) == sizeof(uint64_t))
#ifdef BARGE_INBOX_IS_STATE
#define BARGE_HAS_OWN_STATE false
#else
#define BARGE_HAS_OWN_STATE true
#endif
#define BARGE_INLINED static inline __attribute__((always_inline))

BARGE_INLINED BARGE_MESSAGE BARGE_USER(read_inbox)(const barge_frame *frame, uint32_t target, bool is_shared) {
    const BARGE_MESSAGE *place = (const BARGE_MESSAGE *)frame->inbox + target;
    if (!is_shared) return *place;
    BARGE_MESSAGE known;
    if (BARGE_MESSAGE_FITS_WORD) {
        barge_load_word(place, &known, sizeof known);
    } else {
        barge_lock_target(frame, target);
        known = *place;
        barge_unlock_target(frame, target);
    }
    return known;
}

/* Replaces `known` by `better`, unless another thread has been there first. */
BARGE_INLINED bool BARGE_USER(replace_in_inbox)(const barge_frame *frame, uint32_t target, BARGE_MESSAGE known,
                                                BARGE_MESSAGE better, bool is_shared) {
    BARGE_MESSAGE *place = (BARGE_MESSAGE *)frame->inbox + target;
    if (!is_shared) {
        *place = better;
        return true;
    }
    if (BARGE_MESSAGE_FITS_WORD) return barge_replace_word(place, &known, &better, sizeof known);
    barge_lock_target(frame, target);
    const bool is_unchanged = barge_same_bytes(place, &known, sizeof known);
    if (is_unchanged) *place = better;
    barge_unlock_target(frame, target);
    return is_unchanged;
}

BARGE_INLINED void BARGE_USER(offer)(const barge_frame *frame, barge_relaxer *own, uint32_t target,
                                     BARGE_MESSAGE offered, bool is_shared) {
    for (;;) {
        const BARGE_MESSAGE known = BARGE_USER(read_inbox)(frame, target, is_shared);
        const BARGE_MESSAGE better = BARGE_USER(combine)(known, offered);
        if (barge_same_bytes(&known, &better, sizeof known)) return;
        if (!BARGE_USER(replace_in_inbox)(frame, target, known, better, is_shared)) continue;
        barge_queue_target(frame, own, target, barge_priority_key(BARGE_USER(priority)(better)));
        return;
    }
}

typedef struct BARGE_USER(addressed) {
    BARGE_MESSAGE message;
    uint32_t target;
} BARGE_USER(addressed);

/* Gives a vertex its turn, and says whether it is to send `message` now. `progress` is its mark. */
BARGE_INLINED bool BARGE_USER(take_turn)(const barge_frame *frame, barge_relaxer *own, barge_step *step, uint32_t slot,
                                         uint8_t *progress, BARGE_MESSAGE *message, bool is_shared) {
    const BARGE_MESSAGE arrived = BARGE_USER(read_inbox)(frame, slot, is_shared);
#ifdef BARGE_INBOX_IS_STATE
    (void)step;
    *message = arrived;
#else
    BARGE_STATE *state = (BARGE_STATE *)frame->states + slot;
    const barge_vertex vertex = BARGE_USER(vertex_at)(frame, slot, &step->mistakes);
    const bool has_news = BARGE_USER(is_something)(arrived) && BARGE_USER(update)(state, arrived, vertex, step);
    if (!has_news && *progress != BARGE_MUST_SEND) return false;
    *message = BARGE_USER(emit)(state, vertex);
#endif

    uint64_t edges = 0;
    for (unsigned side = 0; side < frame->side_count; side++)
        edges += frame->senders[side].starts[(size_t)slot + 1] - frame->senders[side].starts[slot];
    if (edges > frame->hub_edges && *progress != BARGE_NOT_SENT) {
        /* A hub that keeps improving would otherwise send along all its edges each time. */
        const uint64_t key = barge_priority_key(BARGE_USER(priority)(*message));
        if (key > frame->lowest_key) {
            barge_put_off_target(frame, own, slot, key);
            *progress = BARGE_MUST_SEND;
            return false;
        }
    }
    own->edges += edges;
    own->repeated_edges += *progress == BARGE_HAS_SENT ? edges : 0;
    *progress = BARGE_HAS_SENT;
    return BARGE_USER(is_something)(*message);
}

/* Most messages change nothing, and a branch on that would often be guessed wrong. So they are sifted without one. */
BARGE_INLINED void BARGE_USER(offer_all)(const barge_frame *frame, barge_relaxer *own, BARGE_USER(addressed) * offers,
                                         size_t count, bool is_shared) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const BARGE_USER(addressed) offer = offers[i];
        const BARGE_MESSAGE known = BARGE_USER(read_inbox)(frame, offer.target, is_shared);
        const BARGE_MESSAGE better = BARGE_USER(combine)(known, offer.message);
        offers[kept] = offer;
        kept += !barge_same_bytes(&known, &better, sizeof known);
    }
    for (size_t i = 0; i < kept; i++) BARGE_USER(offer)(frame, own, offers[i].target, offers[i].message, is_shared);
}

BARGE_INLINED void BARGE_USER(send_along)(const barge_frame *frame, barge_relaxer *own, barge_side side,
                                          const BARGE_USER(addressed) * senders, size_t count, bool is_shared) {
    BARGE_USER(addressed) offers[BARGE_USER(batch_records)];
    size_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        const BARGE_MESSAGE message = senders[i].message;
        const uint64_t end = side.starts[(size_t)senders[i].target + 1];
        for (uint64_t edge = side.starts[senders[i].target]; edge < end; edge++) {
            const uint32_t target = side.targets[edge];
            __builtin_prefetch((const BARGE_MESSAGE *)frame->inbox + target);
            offers[filled].message = BARGE_USER(cross)(message, side.weights ? side.weights[edge] : 1, frame);
            offers[filled].target = target;
            if (++filled < BARGE_USER(batch_records)) continue;
            BARGE_USER(offer_all)(frame, own, offers, filled, is_shared);
            filled = 0;
        }
    }
    BARGE_USER(offer_all)(frame, own, offers, filled, is_shared);
}

/* Targets go through in groups, stage by stage, and each stage asks for the memory that the next will need. */
BARGE_INLINED void BARGE_USER(relax_targets)(const barge_frame *shared, barge_relaxer *own, size_t row,
                                             const uint32_t *targets, size_t count, bool is_shared) {
    enum { GROUP = sizeof(BARGE_MESSAGE) <= 64 ? 64 : 4 };
    const barge_frame frame = *shared;
    BARGE_BEGIN_STEP(&frame);
    for (size_t first = 0; first < count; first += GROUP) {
        uint32_t queued[GROUP];
        size_t queued_count = 0;
        for (size_t i = first; i < count && i < first + GROUP; i++) {
            if (i + GROUP < count) __builtin_prefetch(&frame.marks[targets[i + GROUP]]);
            queued[queued_count] = targets[i];
            queued_count += barge_is_queued(&frame, targets[i]);
        }
        for (size_t i = 0; i < queued_count; i++) {
            const uint32_t slot = queued[i] < frame.slots ? queued[i] : 0;
            __builtin_prefetch(&frame.senders[0].starts[slot]);
            if (BARGE_HAS_OWN_STATE) __builtin_prefetch((const BARGE_STATE *)frame.states + slot);
            __builtin_prefetch((const BARGE_MESSAGE *)frame.inbox + slot);
        }

        BARGE_USER(addressed) senders[GROUP];
        size_t sender_count = 0;
        for (size_t i = 0; i < queued_count; i++) {
            const uint32_t target = queued[i];
            uint8_t progress = barge_take_target(&frame, target, is_shared, BARGE_HAS_OWN_STATE);
            if (progress == BARGE_IN_HAND) continue;
            if (target >= frame.slots) {
                barge_array_add_target(frame.context, &own->ghosts, target);
            } else if (BARGE_USER(take_turn)(&frame, own, &step, target, &progress, &senders[sender_count].message,
                                             is_shared)) {
                senders[sender_count++].target = target;
                barge_prefetch_edges(&frame, frame.senders[0], target);
            }
            __atomic_store_n(&frame.marks[target].progress, progress, __ATOMIC_RELEASE);
        }
        for (unsigned side = 0; side < frame.side_count; side++)
            BARGE_USER(send_along)(&frame, own, shared->senders[side], senders, sender_count, is_shared);
    }
    barge_tally tally = barge_no_tally();
    barge_end_step(&frame, &step, row, &tally);
    barge_tally_fold(&own->tally, &tally);
}

static void BARGE_USER(relax)(const barge_frame *frame, barge_relaxer *own, size_t row, const uint32_t *targets,
                              size_t count, bool is_shared) {
    if (is_shared)
        BARGE_USER(relax_targets)(frame, own, row, targets, count, true);
    else
        BARGE_USER(relax_targets)(frame, own, row, targets, count, false);
}

/* Puts targets in the queue, by the priority of what they have got or else of what they must send. */
static void BARGE_USER(requeue)(const barge_frame *frame, barge_relaxer *own, const uint32_t *targets, size_t count) {
    unsigned mistakes = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t target = targets[i];
        if (!barge_is_queued(frame, target)) continue;
        BARGE_MESSAGE message = BARGE_USER(read_inbox)(frame, target, false);
        if (!BARGE_USER(is_something)(message))
            message = BARGE_USER(emit)((const BARGE_STATE *)frame->states + target,
                                       BARGE_USER(vertex_at)(frame, target, &mistakes));
        barge_queue_add(frame->context, &own->queue, barge_priority_key(BARGE_USER(priority)(message)), target);
    }
}

static void BARGE_USER(receive)(const barge_frame *frame, barge_relaxer *own, const char *records, size_t count,
                                bool is_shared) {
    const size_t look_ahead = 16;
    for (size_t i = 0; i < count; i++) {
        if (i + look_ahead < count)
            __builtin_prefetch((const BARGE_MESSAGE *)frame->inbox + BARGE_USER(target_of)(records, i + look_ahead));
        const uint32_t target = BARGE_USER(target_of)(records, i);
        BARGE_USER(offer)(frame, own, target, BARGE_USER(message_of)(records, i), is_shared);
    }
}

static void BARGE_USER(clear_inbox)(const barge_frame *frame, uint32_t first, uint32_t end) {
    BARGE_MESSAGE *inbox = (BARGE_MESSAGE *)frame->inbox;
    for (size_t target = first; target < end; target++) inbox[target] = BARGE_USER(identity)();
}

static inline void BARGE_USER(add_prioritized_loops)(barge_program *loops) {
    loops->inbox_is_state = !BARGE_HAS_OWN_STATE;
    loops->clear_inbox = BARGE_USER(clear_inbox);
    loops->requeue = BARGE_USER(requeue);
    loops->relax = BARGE_USER(relax);
    loops->receive = BARGE_USER(receive);
}

#undef BARGE_HAS_OWN_STATE
#undef BARGE_INLINED
#undef BARGE_MESSAGE_FITS_WORD
