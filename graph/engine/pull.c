/* A pull: each vertex that is not settled looks through the edges that lead to it, and stops as soon as it has enough.
 * With a common message it looks only at the frontier's bits, and the first active neighbour is enough. */
#include "run.h"

#include "layout/layout.h"

#include <omp.h>

static barge_tally pull_chunk(const engine_run *run, uint32_t first, uint32_t end, const void *user BARGE_UNUSED) {
    char *combined = (char *)run->pulled + (size_t)omp_get_thread_num() * BARGE_SPAN_SLOTS * run->message_size;
    barge_tally tally = barge_no_tally();
    for (size_t span_first = first; span_first < end; span_first += BARGE_SPAN_SLOTS) {
        const size_t span_end = barge_min(span_first + BARGE_SPAN_SLOTS, end);
        const barge_tally more = run->program->pull(&run->frame, (uint32_t)span_first, (uint32_t)span_end, combined);
        barge_tally_fold(&tally, &more);
    }
    return tally;
}

static barge_status pull_messages(engine_run *run) {
    barge_frame *frame = &run->frame;
    BARGE_TRY(barge_frontier_to_messages(run));
    if (!run->pulled) {
        const size_t spans = (size_t)barge_threads(run->context);
        run->pulled = barge_engine_allocate(run, spans * BARGE_SPAN_SLOTS, run->message_size);
        BARGE_TRY(barge_agree(run->context, run->program->name));
    }
    for (unsigned side = 0; has_peers(run) && side < frame->side_count; side++) {
        BARGE_TRY(barge_engine_require_inbox(run));
        const graph_csr *csr = run->receiving[side];
        char *of_ghosts = (char *)frame->inbox + csr->first_ghost * run->message_size;
        BARGE_TRY(barge_csr_fetch_apart(run->graph, csr, frame->messages, run->message_size, of_ghosts));
    }
    barge_tally tally = barge_engine_over_slots(run, run->graph->slots + run->graph->arcs, pull_chunk, NULL);
    barge_frontier_swap_messages(run);
    BARGE_TRY(barge_engine_reduce_tally(run, &tally));
    return barge_engine_conclude(run, tally, run->row_count);
}

/* Fills the ghosts' part of the frontier's bitmap. A halo moves whole bytes. */
static barge_status learn_active_ghosts(const engine_run *run, const graph_csr *csr) {
    uint64_t *active = run->frame.active;
    const barge_halo_arrivals asked = barge_halo_incoming(csr->halo);
    const size_t count = asked.starts[barge_ranks(run->context)];
    const size_t words = barge_divide_up(csr->ghosts, BARGE_WORD_BITS);
    BARGE_SCOPED uint8_t *answers = barge_allocate(run->context, count, 1);
    BARGE_SCOPED uint8_t *learnt = barge_allocate(run->context, words, BARGE_WORD_BITS);
    if (answers && learnt) {
#pragma omp parallel for schedule(static) num_threads(barge_team(run->context, count))
        for (size_t i = 0; i < count; i++) answers[i] = barge_bits_test(active, asked.slots[i]);
        memset(learnt + csr->ghosts, 0, words * BARGE_WORD_BITS - csr->ghosts);
    }
    BARGE_TRY(barge_csr_send_back(run->graph, csr, answers, 1, learnt));
    for (size_t word = 0; learnt && word < words; word++)
        active[csr->first_ghost / BARGE_WORD_BITS + word] = barge_bits_of_bytes(learnt + word * BARGE_WORD_BITS, 1);
    return BARGE_OK;
}

/* Which of the `wanted` slots of one word have an edge from an active vertex. `wanted_next` is of the next word. */
static inline uint64_t pull_word(const uint64_t *active, barge_side side, size_t word, uint64_t wanted,
                                 uint64_t wanted_next) {
    const uint64_t *starts = side.starts + word * BARGE_WORD_BITS;
    BARGE_EACH_BIT(next, wanted_next, BARGE_WORD_BITS) { __builtin_prefetch(side.targets + starts[next]); }
    uint64_t found = 0;
    BARGE_EACH_BIT(slot, wanted, 0) {
        const uint64_t end = starts[slot + 1];
        uint64_t edge = starts[slot];
        bool is_found = false;
        /* Four at a time, since a branch for each would often be guessed wrong. */
        for (; !is_found && edge + 4 <= end; edge += 4)
            for (size_t i = 0; i < 4; i++) is_found |= barge_bits_test(active, side.targets[edge + i]);
        for (; !is_found && edge < end; edge++) is_found = barge_bits_test(active, side.targets[edge]);
        found |= is_found ? barge_bit(slot) : 0;
    }
    return found;
}

static barge_status pull_bits(engine_run *run) {
    const barge_frame *frame = &run->frame;
    BARGE_TRY(barge_frontier_to_bitmap(run));
    for (unsigned side = 0; has_peers(run) && side < frame->side_count; side++)
        BARGE_TRY(learn_active_ghosts(run, run->receiving[side]));
    const size_t words = barge_divide_up(frame->slots, BARGE_WORD_BITS);
#pragma omp parallel for schedule(dynamic, 64) num_threads(barge_team(run->context, frame->slots))
    for (size_t word = 0; word < words; word++) {
        const uint64_t wanted = ~frame->settled[word];
        const uint64_t wanted_next = word + 1 < words ? ~frame->settled[word + 1] : 0;
        uint64_t found = pull_word(frame->active, frame->receivers[0], word, wanted, wanted_next);
        if (frame->side_count > 1) found |= pull_word(frame->active, frame->receivers[1], word, wanted & ~found, 0);
        frame->reached[word] = found;
    }
    return barge_engine_update_reached(run, &run->tally.any_bits);
}

barge_status barge_engine_pull(engine_run *run) {
    BARGE_TRY(barge_engine_require_csr(run, true));
    return barge_engine_has_common_message(run) ? pull_bits(run) : pull_messages(run);
}
