/* Delta-stepping. All ranks take the lowest bucket of labels together, and follow its edges until it stays empty. Wide
 * buckets follow edges more than once, and narrow ones need many steps; so the width changes with what it has caused.
 */
#include "runtime/runtime.h"
#include "search_internal.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <float.h>
#include <math.h>
#include <omp.h>

enum {
    SHARED_VERTICES = 128, /* per thread, from which a bucket is worth sharing */
    STEP_COST = 1024,      /* in edges, for each thread or rank that takes part */
    JUDGED_STEPS = 32,
    NO_BUCKET = BARGE_BUCKETS + 1
};

/* Since the width last changed. */
typedef struct progress {
    uint64_t lowest_bucket;
    uint64_t fresh_edges, repeated_edges, queued;
} progress;

static void fold_progress(void *into, const void *from, size_t count BARGE_UNUSED, void *user BARGE_UNUSED) {
    progress *all = into;
    const progress *more = from;
    *all = (progress){barge_min(all->lowest_bucket, more->lowest_bucket), all->fresh_edges + more->fresh_edges,
                      all->repeated_edges + more->repeated_edges, all->queued + more->queued};
}

static progress own_progress(const search_run *run, bool counts_queued) {
    progress sum = {.lowest_bucket = NO_BUCKET};
    for (const barge_searcher *own = run->searchers; own < run->searchers + run->threads; own++) {
        progress more = {run->frame.bucket, own->fresh_edges, own->repeated_edges, 0};
        while (more.lowest_bucket < NO_BUCKET && own->buckets[more.lowest_bucket].count == 0) more.lowest_bucket++;
        for (size_t bucket = more.lowest_bucket; counts_queued && bucket < NO_BUCKET; bucket++)
            more.queued += own->buckets[bucket].count;
        fold_progress(&sum, &more, 1, NULL);
    }
    return sum;
}

/* Enough to pay for sorting the queued vertices again, if that is known. */
static bool is_wasteful(progress done) { return done.repeated_edges > done.fresh_edges / 2 + done.queued + STEP_COST; }

static size_t take_bucket(barge_searcher *own, size_t bucket) {
    const barge_pile emptied = {own->taken.items, 0, own->taken.capacity};
    own->taken = own->buckets[bucket];
    own->buckets[bucket] = emptied;
    own->handed_out = 0;
    return own->taken.count;
}

/* A thread takes its own vertices first, whose neighbours are likely to be in its cache, and then helps the others. */
static void follow_together(const search_run *run, size_t count) {
    const size_t step = barge_clamp(count / 8 / (size_t)run->threads, 16, 256);
#pragma omp parallel num_threads(run->threads)
    for (int worker = omp_get_thread_num(), turn = 0; turn < run->threads; turn++) {
        barge_searcher *from = &run->searchers[(worker + turn) % run->threads];
        for (size_t first; (first = __atomic_fetch_add(&from->handed_out, step, __ATOMIC_RELAXED)) < from->taken.count;)
            run->search->follow(&run->frame, &run->searchers[worker], from->taken.items + first,
                                barge_min(step, from->taken.count - first), true);
    }
}

/* Stops early if it is following the same edges again and again. */
static void drain(const search_run *run, uint64_t edges_per_vertex) {
    const progress before = own_progress(run, false);
    for (;;) {
        size_t count = 0;
        for (int worker = 0; worker < run->threads; worker++)
            count += take_bucket(&run->searchers[worker], run->frame.bucket);
        if (run->threads > 1 && count * edges_per_vertex >= (size_t)SHARED_VERTICES * 4 * (size_t)run->threads)
            follow_together(run, count);
        else
            for (const barge_searcher *from = run->searchers; from < run->searchers + run->threads; from++)
                if (from->taken.count > 0)
                    run->search->follow(&run->frame, run->searchers, from->taken.items, from->taken.count, false);
        progress now = {0};
        for (const barge_searcher *own = run->searchers; own < run->searchers + run->threads; own++)
            fold_progress(&now, &(progress){0, own->fresh_edges, own->repeated_edges, 0}, 1, NULL);
        if (count == 0 || is_wasteful((progress){0, now.fresh_edges - before.fresh_edges,
                                                 now.repeated_edges - before.repeated_edges, 0}))
            return;
    }
}

/* Adds to `taken` what is still queued in the buckets, once each, and returns the least label there. */
static double collect(const search_run *run, barge_searcher *own) {
    for (barge_pile *pile = own->buckets; pile < own->buckets + NO_BUCKET; pile++->count = 0)
        for (size_t i = 0; i < pile->count; i++)
            if (run->frame.marks[pile->items[i]].is_queued &&
                __atomic_exchange_n(&run->frame.marks[pile->items[i]].is_queued, 0, __ATOMIC_RELAXED))
                barge_pile_add(run->frame.context, &own->taken, pile->items[i]);
    double least = INFINITY;
    for (size_t i = 0; i < own->taken.count; i++)
        least = fmin(least, run->search->distance(label_of(run, own->taken.items[i])));
    return least;
}

/* Starts the buckets anew, from the least label that is queued. */
static barge_status rebase(search_run *run, double width, uint64_t queued) {
    barge_context *context = run->frame.context;
    double least = INFINITY;
#pragma omp parallel for num_threads(barge_team(context, queued)) reduction(min : least)
    for (int worker = 0; worker < run->threads; worker++) least = fmin(least, collect(run, &run->searchers[worker]));
    const barge_status status = barge_reduce(context, &least, 1, BARGE_DOUBLE, BARGE_MIN);
    run->frame.base = least;
    run->frame.per_width = 1 / fmin(fmax(width, DBL_MIN), DBL_MAX);
    run->frame.bucket = 0;
#pragma omp parallel for num_threads(barge_team(context, queued))
    for (int worker = 0; worker < run->threads; worker++) {
        barge_searcher *own = &run->searchers[worker];
        for (size_t i = 0; i < own->taken.count; i++)
            barge_search_queue(&run->frame, own, own->taken.items[i],
                               run->search->distance(label_of(run, own->taken.items[i])));
        own->fresh_edges = own->repeated_edges = own->taken.count = 0;
    }
    return status;
}

/* About one edge of a vertex should stay within a bucket. */
static barge_status guess_width(const search_run *run, double *width) {
    enum { SAMPLES = 256, LOGARITHMS = 0, COUNT, INVERSE_DEGREES, SUMS };
    const barge_adjacency *rows = &run->frame.sides[0];
    double sums[SUMS] = {0};
    for (uint64_t i = 0; run->graph->arcs > 0 && i < SAMPLES; i++) {
        const uint64_t edge = barge_mix(i) % run->graph->arcs;
        const double weight = run->search->is_weighted ? barge_edge_weight(rows, edge) : 1;
        uint32_t slot;
        BARGE_BISECT(slot, 0, run->frame.slots, rows->starts[slot + 1] <= edge);
        if (!(weight > 0)) continue;
        sums[LOGARITHMS] += log(weight);
        sums[COUNT]++;
        sums[INVERSE_DEGREES] += 1.0 / run->frame.out_degrees[slot];
    }
    const barge_status status = barge_reduce(run->frame.context, sums, SUMS, BARGE_DOUBLE, BARGE_SUM);
    const double share = sums[INVERSE_DEGREES] / sums[COUNT];
    *width = sums[COUNT] > 0 ? exp(sums[LOGARITHMS] / sums[COUNT]) * fmax(8 * share * share, 1.0 / 64) : 1;
    return status;
}

static barge_status receive(barge_batch batch, void *user) {
    const search_run *run = user;
    run->search->receive(&run->frame, &run->searchers[batch.worker], batch);
    return BARGE_OK;
}

/* What the width should be multiplied by, after so many `steps`. */
static double judge(const search_run *run, progress done, uint64_t steps) {
    if (is_wasteful(done)) return 0.25;
    const uint64_t overhead = steps * STEP_COST * (run->mailbox ? 2 : 1) * (run->threads > 1 ? 2 : 1) / 2;
    const bool is_exhausted = done.lowest_bucket == BARGE_BUCKETS;
    const bool is_slow = is_exhausted ? done.fresh_edges < overhead + done.queued
                                      : done.fresh_edges < overhead && done.queued < overhead;
    return is_slow && done.repeated_edges <= done.fresh_edges / 16 ? 2 : 1;
}

barge_status barge_search_buckets(search_run *run) {
    barge_context *context = run->frame.context;
    const barge_graph_summary *graph = &run->graph->summary;
    run->frame.marks = barge_allocate_zeroed(context, run->targets, sizeof *run->frame.marks);
    double width = 1;
    barge_status status = barge_search_connect(run, run->search->label_size, receive, run);
    if (status == BARGE_OK) status = guess_width(run, &width);
    if (status == BARGE_OK) status = rebase(run, width, 0);
    for (uint64_t steps = 1; status == BARGE_OK && !run->report.halted && may_go_on(run); steps++) {
        drain(run, graph->arcs / barge_max(graph->vertices, 1) + 1);
        status = barge_search_send_ghosts(run, run->search->label_size);
        progress done = own_progress(run, true);
        if (status == BARGE_OK) status = barge_reduce_with(context, &done, 1, sizeof done, fold_progress, NULL);
        if (status != BARGE_OK) break;
        run->frame.bucket = done.lowest_bucket;
        run->report.halted = done.lowest_bucket == NO_BUCKET;
        const bool is_exhausted = done.lowest_bucket >= BARGE_BUCKETS;
        const double factor =
            is_exhausted || steps % JUDGED_STEPS == 0 || is_wasteful(done) ? judge(run, done, steps) : 1;
        if (is_exhausted || factor != 1) {
            run->report.followed_edges += done.fresh_edges + done.repeated_edges;
            for (int worker = 0; worker < run->threads; worker++) run->searchers[worker].taken.count = 0;
            status = rebase(run, width = fmin(fmax(width * factor, DBL_MIN), DBL_MAX), done.queued);
            steps = 0;
        }
        if (status == BARGE_OK) status = barge_search_end_step(run);
    }
    return status;
}
