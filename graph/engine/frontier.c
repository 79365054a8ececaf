/* Changes the frontier from one form to another, and runs passes over all slots on the CPU. */
#include "run.h"

#include <barge/detail/launch.h>

/* Threads take this many slots at a time. Tallies are added chunk by chunk, so they do not depend on the threads. */
enum { CHUNK_SLOTS = 8 * BARGE_SPAN_SLOTS };

barge_tally barge_engine_over_slots(engine_run *run, uint64_t work, chunk_fn *function, const void *user) {
    const size_t slots = run->graph->slots;
    const size_t chunks = barge_divide_up(slots, CHUNK_SLOTS);
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(run->context, work))
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        const size_t first = chunk * CHUNK_SLOTS;
        const size_t end = barge_min(first + CHUNK_SLOTS, slots);
        run->chunk_tallies[chunk] = function(run, (uint32_t)first, (uint32_t)end, user);
    }
    barge_tally tally = barge_no_tally();
    for (size_t chunk = 0; chunk < chunks; chunk++) barge_tally_fold(&tally, &run->chunk_tallies[chunk]);
    return tally;
}

/* barge_bits_list, on a team if about so many members are `expected` that it pays. */
size_t barge_engine_list_bits(const engine_run *run, const uint64_t *bits, barge_range words, uint64_t expected,
                              uint32_t *members) {
    const int team = barge_team(run->context, expected);
    if (team == 1) return barge_bits_list(bits, words.first, words.end, members);
    const size_t parts = (size_t)team;
    uint64_t starts[BARGE_MAX_THREADS];
    size_t count = 0;
#pragma omp parallel num_threads(team)
    {
#pragma omp for schedule(static)
        for (size_t part = 0; part < parts; part++) {
            const barge_range own = barge_range_even(words.end - words.first, part, parts);
            starts[part] = barge_bits_count(bits + words.first + own.first, own.end - own.first);
        }
#pragma omp single
        count = barge_scan(starts, parts, starts);
#pragma omp for schedule(static) nowait
        for (size_t part = 0; part < parts; part++) {
            const barge_range own = barge_range_even(words.end - words.first, part, parts);
            barge_bits_list(bits, words.first + own.first, words.first + own.end, members + starts[part]);
        }
    }
    return count;
}

static size_t slot_words(const engine_run *run) { return barge_divide_up(run->graph->slots, BARGE_WORD_BITS); }

void barge_frontier_copy_flags(const engine_run *run, uint8_t *flags) {
    const barge_frame *frame = &run->frame;
    const size_t slots = run->graph->slots;
    if (run->report.on_gpu) {
        barge_gpu_download(run->context, flags, frame->flags, slots);
    } else if (run->form == FRONTIER_FLAGS) {
        memcpy(flags, frame->flags, slots);
    } else if (run->form == FRONTIER_QUEUES) {
        /* Messages that still wait are not part of the frontier, so all who have ever sent must send again. */
        for (size_t slot = 0; slot < slots; slot++) flags[slot] = frame->marks[slot].progress != BARGE_NOT_SENT;
    } else {
#pragma omp parallel for schedule(static) num_threads(barge_team(run->context, slots))
        for (size_t slot = 0; slot < slots; slot++) {
            const int is_active = barge_bits_test(frame->active, slot) ? BARGE_FLAG_ACTIVE : 0;
            const int is_settled = barge_bits_test(frame->settled, slot) ? BARGE_FLAG_SETTLED : 0;
            flags[slot] = (uint8_t)(is_active | is_settled);
        }
        for (size_t i = 0; run->form == FRONTIER_LIST && i < run->list_count; i++)
            flags[run->list[i]] |= BARGE_FLAG_ACTIVE;
    }
}

barge_tally barge_engine_emit_chunk(const engine_run *run, uint32_t first, uint32_t end,
                                    const void *user BARGE_UNUSED) {
    return run->program->emit(&run->frame, first, end);
}

barge_status barge_frontier_to_messages(engine_run *run) {
    barge_frame *frame = &run->frame;
    if (!frame->messages) {
        frame->messages = barge_engine_allocate(run, run->graph->slots, run->message_size);
        frame->next_messages = barge_engine_allocate(run, run->graph->slots, run->message_size);
        BARGE_TRY(barge_agree(run->context, run->program->name));
    }
    if (run->form == FRONTIER_FLAGS && run->has_messages) return BARGE_OK;
    if (run->form != FRONTIER_FLAGS) barge_frontier_copy_flags(run, frame->flags);
    run->form = FRONTIER_FLAGS;
    run->has_messages = true;
    if (run->report.on_gpu)
        return barge_visit_with(run->sweepers[!flows_forward(run)], &run->program->emit_on_gpu, frame, NULL);
    barge_engine_over_slots(run, run->graph->slots, barge_engine_emit_chunk, NULL);
    return BARGE_OK;
}

void barge_frontier_swap_messages(engine_run *run) {
    void *sent = run->frame.messages;
    run->frame.messages = run->frame.next_messages;
    run->frame.next_messages = sent;
}

static barge_status require_bitmaps(engine_run *run) {
    barge_frame *frame = &run->frame;
    if (frame->active) return BARGE_OK;
    const size_t words = barge_bits_words(run->targets);
    frame->active = barge_engine_allocate_on_host(run, words, sizeof(uint64_t), true);
    frame->settled = barge_engine_allocate_on_host(run, words, sizeof(uint64_t), true);
    frame->reached = barge_engine_allocate_on_host(run, words, sizeof(uint64_t), true);
    /* The loops write an entry before they know whether it counts, so the lists have one to spare. */
    run->list = barge_engine_allocate(run, (size_t)run->graph->slots + 1, sizeof *run->list);
    run->reached_list = barge_engine_allocate(run, run->targets + 1, sizeof *run->reached_list);
    return barge_agree(run->context, run->program->name);
}

static void pack_flags(const engine_run *run) {
    const barge_frame *frame = &run->frame;
    const size_t words = slot_words(run);
#pragma omp parallel for schedule(static) num_threads(barge_team(run->context, run->graph->slots / 8))
    for (size_t word = 0; word < words; word++) {
        const uint8_t *flags = frame->flags + word * BARGE_WORD_BITS;
        frame->active[word] = barge_bits_of_bytes(flags, BARGE_FLAG_ACTIVE);
        frame->settled[word] = barge_bits_of_bytes(flags, BARGE_FLAG_SETTLED);
    }
    /* So that no pass takes the rest of the last word for vertices. */
    barge_bits_set_range(frame->settled, run->graph->slots, words * BARGE_WORD_BITS);
}

barge_status barge_frontier_to_bitmap(engine_run *run) {
    BARGE_TRY(require_bitmaps(run));
    if (run->form == FRONTIER_FLAGS) pack_flags(run);
    for (size_t i = 0; run->form == FRONTIER_LIST && i < run->list_count; i++)
        barge_bits_set(run->frame.active, run->list[i]);
    run->form = FRONTIER_BITMAP;
    run->has_messages = false;
    return BARGE_OK;
}

barge_status barge_frontier_to_list(engine_run *run) {
    if (run->form == FRONTIER_LIST) return BARGE_OK;
    BARGE_TRY(barge_frontier_to_bitmap(run));
    run->list_count = barge_bits_list(run->frame.active, 0, slot_words(run), run->list);
    memset(run->frame.active, 0, slot_words(run) * sizeof(uint64_t));
    run->form = FRONTIER_LIST;
    return BARGE_OK;
}
