/* Core numbers, by peeling (Matula and Beck, 1983). For each level k in turn, a vertex with only k neighbours left is
 * removed, which may bring its neighbours down to k too; k is then its core number.
 *
 * A rank peels as far as it can before it tells the others which of their vertices have lost a neighbour. So a chain of
 * removals costs a round only where it crosses ranks, where a vertex program would take a step for each link. */
#include <barge/algorithms.h>

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

#include <string.h>

enum {
    LOOK_AHEAD = 4,
    /* Threads share the queued vertices by atomic instructions, which cost several plain ones. That pays only for so
     * many threads, and edges. */
    LEAST_TEAM = 12,
    LEAST_SHARED_EDGES = 8192,
    TURNS = 8,          /* in which each thread takes its share of a wave */
    SCAN_SLOTS = 4096,  /* that one thread looks through for a level's first vertices */
    FOUND_AT_ONCE = 256 /* a thread adds so many vertices to the queue together */
};

typedef struct peeling {
    const barge_context *context;
    barge_adjacency around;
    uint32_t slots;
    uint32_t level;
    uint64_t *cores;
    /* Per target number, the neighbours that are left. A vertex's count goes on falling after it has been removed, so
     * it meets the level only once. Those of ghosts mean nothing, and spare the loop a branch. */
    uint32_t *degrees;
    uint32_t *queue; /* of this level's vertices, with one entry to spare */
    size_t queued, told;
    /* The slots that may not have been removed. Each SCAN_SLOTS of them have a list of their own here, and a count. */
    uint32_t *remaining, *remaining_counts;
} peeling;

/* It also lists all slots as remaining. */
static void count_neighbors(const peeling *work) {
    const uint64_t *starts = work->around.starts;
#pragma omp parallel for schedule(dynamic, 4096) num_threads(barge_team(work->context, starts[work->slots]))
    for (uint32_t slot = 0; slot < work->slots; slot++) {
        uint32_t degree = 0;
        for (uint64_t edge = starts[slot]; edge < starts[slot + 1]; edge++)
            degree += work->around.targets[edge] != slot;
        work->degrees[slot] = degree;
        work->remaining[slot] = slot;
    }
}

/* Removes the queue's vertices from `first` below `end_of_wave`, and queues those that follow. */
static void remove_alone(peeling *work, size_t first, size_t end_of_wave) {
    const peeling own = *work;
    const uint64_t *starts = own.around.starts;
    size_t queued = own.queued;
    for (size_t next = first; next < end_of_wave; next++) {
        if (next + 2 * (size_t)LOOK_AHEAD < queued) {
            __builtin_prefetch(&starts[own.queue[next + 2 * (size_t)LOOK_AHEAD]]);
            __builtin_prefetch(&own.around.targets[starts[own.queue[next + LOOK_AHEAD]]]);
        }
        const uint32_t slot = own.queue[next];
        own.cores[slot] = own.level;
        for (uint64_t edge = starts[slot], end = starts[slot + 1]; edge < end; edge++) {
            const uint32_t target = own.around.targets[edge];
            if (--own.degrees[target] == own.level && target < own.slots) own.queue[queued++] = target;
        }
    }
    work->queued = queued;
}

static void add_to_queue(peeling *work, const uint32_t *found, size_t count) {
    if (count == 0) return;
    memcpy(work->queue + __atomic_fetch_add(&work->queued, count, __ATOMIC_RELAXED), found, count * sizeof *found);
}

/* The same on a team. Vertices that are gone are only read, so that threads need not take their cache lines. */
static void remove_together(peeling *work, size_t first, size_t end_of_wave, int team) {
    const peeling own = *work;
#pragma omp parallel num_threads(team)
    {
        uint32_t found[FOUND_AT_ONCE];
        size_t count = 0;
#pragma omp for schedule(dynamic, 1 + (end_of_wave - first) / TURNS / (size_t)team) nowait
        for (size_t next = first; next < end_of_wave; next++) {
            const uint32_t slot = own.queue[next];
            own.cores[slot] = own.level;
            for (uint64_t edge = own.around.starts[slot]; edge < own.around.starts[slot + 1]; edge++) {
                const uint32_t target = own.around.targets[edge];
                if (target >= own.slots || __atomic_load_n(&own.degrees[target], __ATOMIC_RELAXED) <= own.level)
                    continue;
                if (__atomic_sub_fetch(&own.degrees[target], 1, __ATOMIC_RELAXED) != own.level) continue;
                found[count++] = target;
                if (count < FOUND_AT_ONCE) continue;
                add_to_queue(work, found, count);
                count = 0;
            }
        }
        add_to_queue(work, found, count);
    }
}

/* Removes the queued vertices of which the other ranks have not been told, and all on this rank that then follow, in
 * waves. */
static void peel(peeling *work) {
    const bool may_share = barge_threads(work->context) >= LEAST_TEAM;
    for (size_t first = work->told; first < work->queued;) {
        const size_t end = work->queued;
        const uint64_t least_edges = (end - first) * (uint64_t)work->level;
        /* barge_team counts simple operations, and these miss the cache. */
        const int team =
            may_share && least_edges >= LEAST_SHARED_EDGES ? barge_team(work->context, 16 * least_edges) : 1;
        if (team >= LEAST_TEAM)
            remove_together(work, first, end, team);
        else
            remove_alone(work, first, end);
        first = end;
    }
}

/* Queues those of one list that are down to the level, and keeps those above it. Returns how many it kept. */
static uint32_t scan_list(peeling *work, uint32_t *list, uint32_t count) {
    const uint32_t *degrees = work->degrees;
    const uint32_t level = work->level;
    uint32_t found[SCAN_SLOTS];
    size_t found_count = 0;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t slot = list[i];
        const uint32_t degree = degrees[slot];
        found[found_count] = slot;
        found_count += degree == level;
        list[kept] = slot;
        kept += (degree > level) & (degree != UINT32_MAX); /* a loop can take a removed vertex to -1 */
    }
    add_to_queue(work, found, found_count);
    return kept;
}

/* A thread that removes vertices alone wants the degrees in its own cache. */
static int scanning_team(const peeling *work, uint64_t vertices) {
    return barge_threads(work->context) >= LEAST_TEAM ? barge_team(work->context, vertices) : 1;
}

/* Starts the queue of a level, and returns how many vertices remain of `before`. A vertex is looked at once for each
 * level up to its own, which is no more often than it has edges. */
static uint64_t begin_level(peeling *work, uint64_t before) {
    work->queued = 0;
    work->told = 0;
    uint64_t kept = 0;
#pragma omp parallel for schedule(static, 1) reduction(+ : kept) num_threads(scanning_team(work, before))
    for (size_t list = 0; list < barge_divide_up(work->slots, SCAN_SLOTS); list++) {
        uint32_t *count = &work->remaining_counts[list];
        *count = scan_list(work, work->remaining + list * SCAN_SLOTS, *count);
        kept += *count;
    }
    return kept;
}

static barge_status tell_neighbors(barge_outbox *outbox, uint64_t item, void *user) {
    const peeling *work = user;
    const uint32_t slot = work->queue[work->told + item];
    for (uint64_t edge = work->around.starts[slot]; edge < work->around.starts[slot + 1]; edge++)
        if (work->around.targets[edge] >= work->slots)
            BARGE_TRY(barge_send(outbox, barge_edge_target(&work->around, edge).address, NULL, 0));
    return BARGE_OK;
}

static barge_status lose_neighbors(barge_batch batch, void *user) {
    peeling *work = user;
    barge_record record;
    while (barge_batch_next(&batch, &record))
        if (--work->degrees[record.slot] == work->level)
            work->queue[__atomic_fetch_add(&work->queued, 1, __ATOMIC_RELAXED)] = record.slot;
    return BARGE_OK;
}

static barge_status peel_level(barge_context *context, peeling *work, barge_mailbox *mailbox) {
    peel(work);
    while (mailbox) {
        const size_t removed = work->queued;
        barge_mailbox_produce(mailbox, removed - work->told, tell_neighbors, work);
        BARGE_TRY(barge_flush(mailbox));
        work->told = removed;
        uint64_t waiting = work->queued - removed;
        BARGE_TRY(barge_reduce(context, &waiting, 1, BARGE_UINT64, BARGE_SUM));
        if (waiting == 0) break;
        peel(work);
    }
    return BARGE_OK;
}

static void destroy_mailbox(barge_mailbox **mailbox) { barge_mailbox_destroy(*mailbox); }

barge_status barge_kcore(barge_graph *graph, uint64_t *cores) {
    peeling work = {0};
    BARGE_TRY(barge_graph_neighborhoods(graph, &work.around));
    barge_context *context = barge_graph_context(graph);
    work.context = context;
    work.slots = barge_graph_slots(graph);
    if (!cores && work.slots > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `cores` is null", __func__);
    BARGE_SCOPED uint32_t *degrees = barge_allocate_zeroed(context, work.around.target_count, sizeof *degrees);
    BARGE_SCOPED uint32_t *queue = barge_allocate(context, (size_t)work.slots + 1, sizeof *queue);
    BARGE_SCOPED uint32_t *remaining = barge_allocate(context, work.slots, sizeof *remaining);
    const size_t lists = barge_divide_up(work.slots, SCAN_SLOTS);
    BARGE_SCOPED uint32_t *remaining_counts = barge_allocate(context, lists, sizeof *remaining_counts);
    BARGE_TRY(barge_agree(context, __func__));
    work.cores = cores;
    work.degrees = degrees;
    work.queue = queue;
    work.remaining = remaining;
    work.remaining_counts = remaining_counts;
    __attribute__((cleanup(destroy_mailbox))) barge_mailbox *mailbox = NULL;
    const barge_mailbox_spec spec = {.by_slot = true, .slots = work.slots, .handler = lose_neighbors, .user = &work};
    if (barge_ranks(context) > 1) BARGE_TRY(barge_mailbox_create(context, &spec, &mailbox));

    count_neighbors(&work);
    for (size_t list = 0; list < lists; list++)
        remaining_counts[list] = (uint32_t)barge_min(work.slots - list * SCAN_SLOTS, SCAN_SLOTS);
    uint64_t count = work.slots;
    for (uint64_t left_anywhere = 1; left_anywhere > 0; work.level++) {
        count = begin_level(&work, count);
        BARGE_TRY(peel_level(context, &work, mailbox));
        left_anywhere = count;
        BARGE_TRY(barge_reduce(context, &left_anywhere, 1, BARGE_UINT64, BARGE_SUM));
    }
    return BARGE_OK;
}
