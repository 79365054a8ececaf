/* Breadth-first search. A small frontier pushes along its edges. When it is large, the vertices that are still
 * unreached pull instead: each looks through its in-edges only until it finds one from a reached vertex. */
#include "runtime/runtime.h"
#include "search_internal.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <omp.h>

enum {
    /* Of an edge, against one that a pull would look at if it never stopped early. Where ids have locality, pushes stay
     * in the cache, and pulls find little. */
    PUSH_COST = 10,
    LOCAL_PUSH_COST = 2,
    SCAN_COST = 16, /* a pull goes on while its frontier grows, or holds this part of the vertices */
    SHARED_EDGES = 8192,
    TARGETS_PER_SHARED_EDGE = 64, /* what an atomic claim costs, against a thread's bitmap */
    BATCH = 1024
};

typedef struct levels {
    search_run *run;
    uint64_t *reached; /* a bit per target number */
    uint64_t *found;   /* a bit per slot: the frontier, after a pull */
    uint64_t *marks;   /* a bit per target number and thread, all clear between steps */
    size_t words;      /* of each */
    uint32_t *queue;   /* the frontier is from `first` to `end`, and the next one from there to `next_end` */
    size_t first, end;
    _Atomic size_t next_end;
    uint64_t label;
    uint64_t own_size, own_edges; /* of the frontier */
    uint64_t size, edges, unexplored_edges;
} levels;

static inline bool has_bit(const uint64_t *bits, uint32_t index) { return bits[index / 64] >> index % 64 & 1; }

static inline bool claim(uint64_t *bits, uint32_t index, bool is_shared) {
    const uint64_t bit = (uint64_t)1 << index % 64;
    if (__atomic_load_n(&bits[index / 64], __ATOMIC_RELAXED) & bit) return false;
    if (is_shared) return !(__atomic_fetch_or(&bits[index / 64], bit, __ATOMIC_RELAXED) & bit);
    bits[index / 64] |= bit;
    return true;
}

static inline void set_label(void *labels, size_t size, uint32_t slot, uint64_t label) {
    if (size == sizeof(uint32_t))
        memcpy((uint32_t *)labels + slot, &label, sizeof(uint32_t));
    else
        memcpy((uint64_t *)labels + slot, &label, sizeof(uint64_t));
}

static inline uint64_t edges_of(const barge_search_frame *frame, uint32_t slot) {
    const uint64_t *in = frame->sides[1].starts;
    return frame->out_degrees[slot] + (frame->side_count > 1 ? in[slot + 1] - in[slot] : 0);
}

/* Puts newly claimed targets in the next frontier, or among the ghosts to send. */
static void admit(levels *work, uint32_t *targets, size_t count, int worker) {
    const search_run *run = work->run;
    size_t own = 0;
    uint64_t edges = 0;
    for (size_t i = 0; i < count; i++) {
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): callers fill `count`
        if (targets[i] >= run->frame.slots) {
            barge_pile_add(run->frame.context, &run->searchers[worker].ghosts, targets[i]);
            continue;
        }
        set_label(run->frame.labels, run->search->label_size, targets[own++] = targets[i], work->label);
        edges += edges_of(&run->frame, targets[i]);
        __builtin_prefetch(&run->frame.sides[0].starts[targets[i]]);
    }
    memcpy(work->queue + atomic_fetch_add(&work->next_end, own), targets, own * sizeof *targets);
    run->searchers[worker].fresh_edges += edges;
}

static inline __attribute__((always_inline)) void push_from(levels *work, size_t first, size_t end, int worker,
                                                            bool is_shared) {
    enum { LOOK_AHEAD = 8 };
    uint64_t *reached = work->reached;
    const uint32_t *queue = work->queue;
    uint32_t claimed[BATCH];
    size_t count = 0;
    for (int side = 0; side < work->run->frame.side_count; side++) {
        const uint64_t *starts = work->run->frame.sides[side].starts;
        const uint32_t *targets = work->run->frame.sides[side].targets;
        for (size_t i = first; i < end; i++) {
            if (i + LOOK_AHEAD < end) __builtin_prefetch(targets + starts[queue[i + LOOK_AHEAD]]);
            for (uint64_t edge = starts[queue[i]], last = starts[queue[i] + 1]; edge < last; edge++) {
                const uint32_t target = claimed[count] = targets[edge];
                if (is_shared) {
                    count += claim(reached, target, true);
                } else {
                    count += !has_bit(reached, target);
                    reached[target / 64] |= (uint64_t)1 << target % 64;
                }
                if (count < BATCH) continue;
                admit(work, claimed, count, worker);
                count = 0;
            }
        }
    }
    admit(work, claimed, count, worker);
}

static barge_status take_arrivals(barge_batch batch, void *user) {
    levels *work = user;
    uint32_t claimed[BATCH];
    for (size_t count = 0; batch.next < batch.end; count = 0) {
        for (barge_record record; count < BATCH && barge_batch_next(&batch, &record);)
            count += claim(work->reached, claimed[count] = record.slot, true);
        admit(work, claimed, count, batch.worker);
    }
    return BARGE_OK;
}

static void mark_from(const levels *work, size_t first, size_t end, uint64_t *restrict marks) {
    enum { LOOK_AHEAD = 8 };
    for (int side = 0; side < work->run->frame.side_count; side++) {
        const uint64_t *starts = work->run->frame.sides[side].starts;
        const uint32_t *targets = work->run->frame.sides[side].targets, *queue = work->queue;
        for (size_t i = first; i < end; i++) {
            if (i + 2 * (size_t)LOOK_AHEAD < end) __builtin_prefetch(&starts[queue[i + 2 * (size_t)LOOK_AHEAD]]);
            for (int line = 0; line < 2 && i + LOOK_AHEAD < end; line++)
                __builtin_prefetch(targets + starts[queue[i + LOOK_AHEAD] + (uint32_t)line]);
            for (uint64_t edge = starts[queue[i]], last = starts[queue[i] + 1]; edge < last; edge++)
                marks[targets[edge] / 64] |= (uint64_t)1 << targets[edge] % 64;
        }
    }
}

/* For every thread of a team. Each marks targets for itself, so the new ones are then found in order and without
 * atomics. */
static void push_by_marks(levels *work, size_t step) {
    const int worker = omp_get_thread_num();
#pragma omp for schedule(dynamic)
    for (size_t first = work->first; first < work->end; first += step)
        mark_from(work, first, barge_min(first + step, work->end), work->marks + (size_t)worker * work->words);
    uint32_t claimed[BATCH];
    size_t count = 0;
#pragma omp for schedule(dynamic, 512) nowait
    for (size_t word = 0; word < work->words; word++) {
        uint64_t bits = 0;
        for (size_t at = word; at < (size_t)work->run->threads * work->words; at += work->words) {
            bits |= work->marks[at];
            work->marks[at] = 0;
        }
        bits &= ~work->reached[word];
        for (work->reached[word] |= bits; bits; bits &= bits - 1)
            claimed[count++] = (uint32_t)(64 * word + (size_t)__builtin_ctzll(bits));
        if (count <= BATCH - 64) continue;
        admit(work, claimed, count, worker);
        count = 0;
    }
    admit(work, claimed, count, worker);
}

static barge_status push(levels *work) {
    search_run *run = work->run;
    const size_t step = barge_clamp((work->end - work->first) / 16 / (size_t)run->threads, 1, 1024);
    const bool is_large = work->own_edges >= SHARED_EDGES;
    if (is_large && TARGETS_PER_SHARED_EDGE * work->own_edges >= run->targets * (size_t)run->threads) {
#pragma omp parallel num_threads(run->threads)
        push_by_marks(work, step);
    } else if (is_large && run->threads > 1) {
#pragma omp parallel for schedule(dynamic) num_threads(run->threads)
        for (size_t first = work->first; first < work->end; first += step)
            push_from(work, first, barge_min(first + step, work->end), omp_get_thread_num(), true);
    } else {
        push_from(work, work->first, work->end, 0, false);
    }
    const barge_status status = barge_search_send_ghosts(run, 0);
    work->first = work->end;
    work->end = work->next_end;
    work->own_size = work->end - work->first;
    work->own_edges = 0;
    for (int worker = 0; worker < run->threads; run->searchers[worker++].fresh_edges = 0)
        work->own_edges += run->searchers[worker].fresh_edges;
    run->report.followed_edges += work->edges;
    return status;
}

static barge_status learn_reached_ghosts(const levels *work, const graph_csr *rows) {
    const barge_graph *graph = work->run->graph;
    barge_context *context = graph->context;
    const barge_halo_arrivals wanted = barge_halo_incoming(rows->halo);
    const size_t count = wanted.starts[barge_ranks(context)], words = barge_divide_up(rows->ghosts, 64);
    uint8_t *answers = barge_allocate(context, count + 64 * words, 1), *learnt = answers ? answers + count : NULL;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t i = 0; i < (answers ? count : 0); i++) answers[i] = has_bit(work->reached, wanted.slots[i]);
    if (learnt) memset(learnt + rows->ghosts, 0, 64 * words - rows->ghosts);
    const barge_status status = barge_csr_send_back(graph, rows, answers, 1, learnt);
    uint8_t *bits = (uint8_t *)(work->reached + rows->first_ghost / 64);
    for (size_t i = 0; status == BARGE_OK && learnt && i < 8 * words; i++) {
        uint64_t eight;
        memcpy(&eight, learnt + 8 * i, sizeof eight);
        bits[i] = (uint8_t)(eight * 0x0102040810204080U >> 56); /* gathers the lowest bit of each byte */
    }
    barge_free(answers);
    return status;
}

/* Returns those of 64 slots, among the `wanted`, that have an edge from a reached vertex. */
static inline uint64_t pull_word(const uint64_t *reached, const barge_adjacency *from, size_t word, uint64_t wanted,
                                 uint64_t wanted_next) {
    const uint64_t *starts = from->starts + 64 * word;
    uint64_t found = 0;
    for (uint64_t bits = wanted_next; bits; bits &= bits - 1)
        __builtin_prefetch(from->targets + starts[64 + __builtin_ctzll(bits)]);
    for (uint64_t bits = wanted; bits; bits &= bits - 1) {
        const uint64_t *row = starts + __builtin_ctzll(bits);
        bool is_found = false;
        uint64_t edge = row[0];
        for (; !is_found && edge + 4 <= row[1]; edge += 4) /* a branch for each would often be guessed wrong */
            for (size_t i = 0; i < 4; i++) is_found |= has_bit(reached, from->targets[edge + i]);
        for (; !is_found && edge < row[1]; edge++) is_found = has_bit(reached, from->targets[edge]);
        found |= is_found ? bits & -bits : 0;
    }
    return found;
}

static barge_status pull(levels *work) {
    search_run *run = work->run;
    const barge_search_frame *frame = &run->frame;
    barge_status status = run->mailbox ? learn_reached_ghosts(work, run->in_edges.csr) : BARGE_OK;
    if (status == BARGE_OK && run->mailbox && frame->side_count > 1)
        status = learn_reached_ghosts(work, frame->sides[0].csr);
    const size_t words = barge_divide_up(frame->slots, 64);
    uint64_t size = 0, edges = 0;
#pragma omp parallel num_threads(barge_team(frame->context, frame->slots)) reduction(+ : size, edges)
    {
#pragma omp for schedule(dynamic, 64)
        for (size_t word = 0; word < words; word++) {
            const uint64_t wanted = ~work->reached[word] & UINT64_MAX >> (64 - barge_min(frame->slots - 64 * word, 64));
            uint64_t found =
                pull_word(work->reached, &run->in_edges, word, wanted, word + 2 < words ? ~work->reached[word + 1] : 0);
            if (frame->side_count > 1) found |= pull_word(work->reached, &frame->sides[0], word, wanted & ~found, 0);
            for (work->found[word] = found; found; found &= found - 1, size++) {
                const uint32_t slot = (uint32_t)(64 * word + (size_t)__builtin_ctzll(found));
                set_label(frame->labels, run->search->label_size, slot, work->label);
                edges += edges_of(frame, slot);
            }
        }
#pragma omp for schedule(static) nowait
        for (size_t word = 0; word < words; word++) work->reached[word] |= work->found[word];
    }
    work->own_size = size;
    work->own_edges = edges;
    run->report.pulled_steps++;
    return status;
}

static void list_found(levels *work) {
    work->first = work->end = 0;
    for (size_t word = 0; word < barge_divide_up(work->run->frame.slots, 64); word++)
        for (uint64_t bits = work->found[word]; bits; bits &= bits - 1)
            work->queue[work->end++] = (uint32_t)(64 * word + (size_t)__builtin_ctzll(bits));
    work->next_end = work->end;
}

static barge_status measure_frontier(levels *work) {
    uint64_t sums[] = {work->own_size, work->own_edges};
    const barge_status status =
        work->run->mailbox ? barge_reduce(work->run->frame.context, sums, 2, BARGE_UINT64, BARGE_SUM) : BARGE_OK;
    work->size = sums[0];
    work->edges = sums[1];
    work->unexplored_edges -= barge_min(work->edges, work->unexplored_edges);
    return status;
}

static barge_status explore(levels *work) {
    search_run *run = work->run;
    const uint64_t vertices = run->graph->summary.vertices;
    uint64_t size_before = 0;
    barge_status status = measure_frontier(work);
    for (bool pulls = false; status == BARGE_OK && work->edges > 0 && may_go_on(run);) {
        const bool has_pulled = pulls;
        pulls = has_pulled ? work->size > size_before || SCAN_COST * work->size > vertices
                           : (run->graph->summary.has_locality ? LOCAL_PUSH_COST : PUSH_COST) * work->edges >
                                 work->unexplored_edges + vertices;
        if (has_pulled && !pulls) list_found(work);
        size_before = work->size;
        run->search->step(&work->label, run->frame.parameters);
        status = pulls ? pull(work) : push(work);
        if (status == BARGE_OK) status = measure_frontier(work);
        if (status == BARGE_OK) status = barge_search_end_step(run);
    }
    run->report.halted = work->edges == 0;
    return status;
}

barge_status barge_search_levels(search_run *run, uint64_t label) {
    barge_context *context = run->frame.context;
    const size_t words = run->targets / 64 + 1;
    levels work = {run,
                   barge_allocate_zeroed(context, run->in_edges.target_count / 64 + 1, sizeof(uint64_t)),
                   barge_allocate(context, run->frame.slots / 64 + 1, sizeof(uint64_t)),
                   barge_allocate_zeroed(context, words * (size_t)run->threads, sizeof(uint64_t)),
                   words,
                   barge_allocate(context, run->frame.slots, sizeof(uint32_t)),
                   .label = label,
                   .unexplored_edges = run->graph->summary.arcs * (uint64_t)run->frame.side_count};
    barge_status status = barge_search_connect(run, 0, take_arrivals, &work);
    for (const barge_searcher *own = run->searchers; status == BARGE_OK && own < run->searchers + run->threads; own++) {
        for (size_t i = 0; i < own->taken.count; i++) {
            claim(work.reached, work.queue[work.end++] = own->taken.items[i], false);
            work.own_edges += edges_of(&run->frame, own->taken.items[i]);
        }
    }
    work.next_end = work.own_size = work.end;
    if (status == BARGE_OK) status = explore(&work);
    barge_free(work.reached);
    barge_free(work.found);
    barge_free(work.marks);
    barge_free(work.queue);
    return status;
}
