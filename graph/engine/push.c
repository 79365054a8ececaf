/* A push: the active vertices send along their own edges. Messages are combined in place, those for ghosts too, and
 * only the ghosts that were touched go to their owners.
 *
 * A small frontier is one thread's work, and what it reaches is listed. A large one marks what it reaches in a bitmap,
 * which all threads then go through in order of slot. No execution uses atomic instructions, and in none does the order
 * of combining depend on the threads. */
#include "run.h"

#include <omp.h>

enum {
    LEAST_SHARED_EDGES = 8192, /* fewer do not repay waking the threads */
    MOST_SHARES = 8,           /* each share reads all the frontier's edges, so more would gain nothing */
    LOOK_AHEAD = 8
};

static const barge_share everything = {0};

/* A large push goes through every word of the bitmaps, so it needs about an edge for each. */
static bool is_small(const engine_run *run) {
    const barge_graph_summary *graph = &run->graph->summary;
    const uint64_t least = barge_max((uint64_t)LEAST_SHARED_EDGES * (uint64_t)barge_ranks(run->context),
                                     graph->vertices / BARGE_WORD_BITS);
    return !run->frame.wakes_all && run->tally.active_edges + run->tally.active < least;
}

/* Lists the targets that are not settled, and marks them as settled for now, so that each is listed once. */
static size_t claim_targets(const barge_frame *frame, const uint32_t *sources, size_t count, uint32_t *claimed) {
    uint64_t *settled = frame->settled;
    size_t listed = 0;
    for (unsigned which = 0; which < frame->side_count; which++) {
        const barge_side side = frame->senders[which];
        for (size_t i = 0; i < count; i++) {
            if (i + LOOK_AHEAD < count) __builtin_prefetch(side.targets + side.starts[sources[i + LOOK_AHEAD]]);
            const uint64_t end = side.starts[(size_t)sources[i] + 1];
            for (uint64_t edge = side.starts[sources[i]]; edge < end; edge++) {
                const uint32_t target = side.targets[edge];
                claimed[listed] = target;
                listed += !barge_bits_test(settled, target);
                barge_bits_set(settled, target);
            }
        }
    }
    return listed;
}

/* Moves the ghosts to the end, and returns how many slots there are. */
static size_t set_ghosts_aside(uint32_t *targets, size_t count, uint32_t slots) {
    size_t own = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t target = targets[i];
        if (target >= slots) continue;
        targets[i] = targets[own];
        targets[own++] = target;
    }
    return own;
}

/* Replaces the ghosts among the `*count` reached targets by the slots that other ranks have reached. */
static barge_status trade_listed(engine_run *run, bool moves_bits, size_t *count) {
    const barge_frame *frame = &run->frame;
    uint32_t *reached = run->reached_list;
    size_t own = set_ghosts_aside(reached, *count, frame->slots);
    SCOPED_RECORDS arrived = {0};
    BARGE_TRY(barge_engine_send_ghosts(run, reached + own, *count - own, moves_bits ? frame->settled : frame->reached,
                                       moves_bits ? 0 : run->message_size, &arrived));
    for (size_t i = 0; moves_bits && i < arrived.count; i++) {
        reached[own] = ((const uint32_t *)arrived.records)[i];
        own += barge_bits_claim(frame->settled, reached[own]);
    }
    if (!moves_bits) own += run->program->merge(frame, arrived.records, arrived.count, everything, reached + own);
    *count = own;
    return BARGE_OK;
}

/* Active vertices that are not settled are updated even if nothing has reached them. Returns the new `count`. */
static size_t add_due(const engine_run *run, size_t count) {
    const barge_frame *frame = &run->frame;
    for (size_t i = 0; i < run->list_count; i++) {
        const uint32_t slot = run->list[i];
        if (barge_bits_test(frame->settled, slot)) continue;
        barge_bits_set(frame->active, slot);
        if (!barge_bits_test(frame->reached, slot)) run->reached_list[count++] = slot;
    }
    return count;
}

static barge_status push_small(engine_run *run) {
    barge_frame *frame = &run->frame;
    frame->has_due = run->tally.has_unsettled;
    const bool moves_bits = !frame->has_due && barge_engine_has_common_message(run);
    if (!moves_bits) BARGE_TRY(barge_engine_require_inbox(run));
    BARGE_TRY(barge_frontier_to_list(run));

    size_t count = moves_bits ? claim_targets(frame, run->list, run->list_count, run->reached_list)
                              : run->program->push(frame, run->list, run->list_count, everything, run->reached_list);
    if (has_peers(run)) BARGE_TRY(trade_listed(run, moves_bits, &count));
    if (frame->has_due) count = add_due(run, count);

    const void *common = moves_bits ? &run->tally.any_bits : NULL;
    barge_tally tally = run->program->update_list(frame, run->reached_list, count, common, run->list);
    run->list_count = tally.active;
    BARGE_TRY(barge_engine_reduce_tally(run, &tally));
    return barge_engine_conclude(run, tally, 1);
}

static void mark_targets(const barge_frame *frame, const uint32_t *sources, size_t count, uint64_t *restrict marks) {
    for (unsigned which = 0; which < frame->side_count; which++) {
        const barge_side side = frame->senders[which];
        for (size_t i = 0; i < count; i++) {
            if (i + 2 * (size_t)LOOK_AHEAD < count) {
                __builtin_prefetch(&side.starts[sources[i + 2 * (size_t)LOOK_AHEAD]]);
                __builtin_prefetch(side.targets + side.starts[sources[i + LOOK_AHEAD]]);
                __builtin_prefetch(side.targets + side.starts[(size_t)sources[i + LOOK_AHEAD] + 1]);
            }
            const uint64_t end = side.starts[(size_t)sources[i] + 1];
            for (uint64_t edge = side.starts[sources[i]]; edge < end; edge++) barge_bits_set(marks, side.targets[edge]);
        }
    }
}

/* Threads that shared a bitmap would keep taking its cache lines from each other, so all but the first have their own.
 * There are only as many as the edges pay for, which also bounds their memory. */
static void mark_reached(engine_run *run, uint64_t edges) {
    const barge_frame *frame = &run->frame;
    const size_t words = barge_bits_words(run->targets);
    const int team = barge_team(run->context, 4 * edges);
    const size_t extra = barge_min((uint64_t)team - 1, edges / words);
    if (extra > run->private_bitmap_count) {
        barge_free(run->private_bitmaps);
        run->private_bitmaps = barge_allocate_zeroed(run->context, extra * words, sizeof(uint64_t));
        run->private_bitmap_count = run->private_bitmaps ? extra : 0;
        if (!run->private_bitmaps) return;
    }
    const size_t count = run->list_count;
    const size_t stride = barge_clamp(count / 16 / (extra + 1), 1, 1024);
    size_t handed_out = 0;
#pragma omp parallel num_threads(extra > 0 ? team : 1)
    {
        const size_t thread = (size_t)omp_get_thread_num();
        while (thread <= extra) {
            const size_t first = __atomic_fetch_add(&handed_out, stride, __ATOMIC_RELAXED);
            if (first >= count) break;
            uint64_t *marks = thread == 0 ? frame->reached : run->private_bitmaps + (thread - 1) * words;
            mark_targets(frame, run->list + first, barge_min(stride, count - first), marks);
        }
#pragma omp barrier
        for (size_t other = 0; other < extra; other++) {
            uint64_t *marks = run->private_bitmaps + other * words;
#pragma omp for schedule(static) nowait
            for (size_t word = 0; word < words; word++) {
                frame->reached[word] |= marks[word];
                marks[word] = 0;
            }
        }
    }
}

/* Combines the frontier's messages, or else those that have `arrived`, with each thread taking its own targets. */
static void combine_in_shares(const engine_run *run, uint64_t work, const arrived_records *arrived) {
    const int team = barge_team(run->context, 4 * work);
    uint32_t shares = 1;
    while (2 * shares <= barge_min((uint64_t)team, MOST_SHARES)) shares *= 2;
#pragma omp parallel for schedule(static, 1) num_threads(team)
    for (uint32_t part = 0; part < shares; part++) {
        const barge_share share = {.part = part, .mask = shares - 1};
        if (arrived)
            run->program->merge(&run->frame, arrived->records, arrived->count, share, NULL);
        else
            run->program->push(&run->frame, run->list, run->list_count, share, NULL);
    }
}

static barge_status trade_marked(engine_run *run, bool moves_bits, uint64_t edges) {
    uint64_t *reached = run->frame.reached;
    const size_t first_ghost = run->graph->first_ghost;
    const barge_range words = {.first = first_ghost / BARGE_WORD_BITS, .end = barge_bits_words(run->targets)};
    const uint64_t most = barge_min(edges, (words.end - words.first) * BARGE_WORD_BITS);
    const size_t count = barge_engine_list_bits(run, reached, words, most, run->reached_list);
    SCOPED_RECORDS arrived = {0};
    BARGE_TRY(
        barge_engine_send_ghosts(run, run->reached_list, count, reached, moves_bits ? 0 : run->message_size, &arrived));
    for (size_t i = 0; moves_bits && i < arrived.count; i++)
        barge_bits_set(reached, ((const uint32_t *)arrived.records)[i]);
    if (!moves_bits) combine_in_shares(run, arrived.count, &arrived);
    return BARGE_OK;
}

static barge_tally update_chunk(const engine_run *run, uint32_t first, uint32_t end, const void *common) {
    return run->program->update_bits(&run->frame, first, end, common);
}

barge_status barge_engine_update_reached(engine_run *run, const void *common) {
    BARGE_ASSERT(run->form == FRONTIER_BITMAP);
    barge_tally tally = barge_engine_over_slots(run, run->graph->slots, update_chunk, common);
    BARGE_TRY(barge_engine_reduce_tally(run, &tally));
    return barge_engine_conclude(run, tally, run->row_count);
}

static barge_status push_large(engine_run *run) {
    const bool moves_bits = barge_engine_has_common_message(run);
    if (!moves_bits) BARGE_TRY(barge_engine_require_inbox(run));

    /* The edges are followed from a list, and the update needs the bitmap too. */
    const bool is_listed = run->form == FRONTIER_LIST;
    BARGE_TRY(barge_frontier_to_bitmap(run));
    const uint64_t ranks = (uint64_t)barge_ranks(run->context);
    const barge_range words = {.first = 0, .end = run->graph->first_ghost / BARGE_WORD_BITS};
    if (!is_listed)
        run->list_count = barge_engine_list_bits(run, run->frame.active, words, run->tally.active / ranks, run->list);

    const uint64_t edges = run->tally.active_edges / ranks;
    if (moves_bits)
        mark_reached(run, edges);
    else
        combine_in_shares(run, edges, NULL);
    if (has_peers(run)) BARGE_TRY(trade_marked(run, moves_bits, edges));
    return barge_engine_update_reached(run, moves_bits ? &run->tally.any_bits : NULL);
}

barge_status barge_engine_push(engine_run *run) {
    BARGE_TRY(barge_engine_require_csr(run, false));
    return is_small(run) ? push_small(run) : push_large(run);
}
