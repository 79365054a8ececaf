/* The steps of a prioritized program. Each takes a batch of the lowest entries from the queues, as rho-stepping does
 * (Dong, Gu, Sun and Zhang, 2021), and goes on in rounds with what those bring within the same range of keys.
 *
 * Counting entries, rather than measuring a width as delta-stepping does, suits priorities of any scale and mixture. A
 * large batch gives the threads work and needs few steps, but lets vertices send before their time, and again later.
 * So the batch follows the share of edges that are followed again; a small one is nearly Dijkstra's algorithm. */
#include "radix_queue.h"
#include "run.h"

#include <barge/exchange.h>

#include <omp.h>

enum {
    LEAST_BATCH = 8,
    LEAST_BATCH_WITH_PEERS = 32, /* where a step costs messages */
    MOST_BATCH = 8192,           /* more gives the threads nothing, and leaves the cache */
    BATCHES_PER_STEP = 8,        /* bounds the rounds of a step, which go in order of arrival rather than of key */
    HUB_EDGES_PER_ENTRY = 16,    /* a hub is a vertex whose edges outweigh a batch */
    JUDGED_EDGES_PER_ENTRY = 4,  /* fewer say too little about a batch */
    SHRINKS_FROM = 3,            /* the batch shrinks if an edge is repeated for every so many new ones */
    GROWS_FROM = 6,              /* and grows if there are more new ones than this */
    CHANGE_PART = 4,             /* it then changes by one part in so many */
    STEEP_CHANGE_PART = 2,       /* or shrinks by one in this many, if most edges were repeated */
    SHARED_EDGES = 256           /* per thread, from which a round is worth sharing */
};

/* What the ranks tell each other after a step. */
typedef struct queue_news {
    uint64_t lowest_key, boundary;
    uint64_t queued, first_edges, repeated_edges;
    uint64_t mistakes;
    barge_aggregates aggregates;
} queue_news;

static void fold_news(void *into, const void *from, size_t count BARGE_UNUSED, void *user BARGE_UNUSED) {
    queue_news *all = into;
    const queue_news *more = from;
    all->lowest_key = barge_min(all->lowest_key, more->lowest_key);
    all->boundary = barge_min(all->boundary, more->boundary);
    all->queued += more->queued;
    all->first_edges += more->first_edges;
    all->repeated_edges += more->repeated_edges;
    all->mistakes |= more->mistakes;
    barge_aggregates_fold(&all->aggregates, &more->aggregates);
}

static size_t relaxer_count(const engine_run *run) { return (size_t)barge_threads(run->context); }

static uint64_t least_batch(const engine_run *run) { return has_peers(run) ? LEAST_BATCH_WITH_PEERS : LEAST_BATCH; }

static uint64_t first_edges_of(const barge_relaxer *own) { return own->edges - own->repeated_edges; }

static barge_status share_news(engine_run *run, queue_news *news) {
    queue_control *control = &run->queues;
    *news = (queue_news){.lowest_key = UINT64_MAX, .boundary = UINT64_MAX, .aggregates = barge_no_aggregates()};
    for (size_t i = 0; i < relaxer_count(run); i++) {
        barge_relaxer *own = &control->relaxers[i];
        /* The far half of a queue has the outliers, which would stretch the range of keys. */
        const size_t wanted = barge_clamp(own->queue.count / 2, least_batch(run), control->batch);
        const queue_news more = {.lowest_key = barge_queue_lowest(&own->queue),
                                 .boundary = barge_queue_boundary(&own->queue, wanted),
                                 .queued = own->queue.count,
                                 .first_edges = first_edges_of(own),
                                 .repeated_edges = own->repeated_edges,
                                 .mistakes = own->tally.mistakes,
                                 .aggregates = own->tally.aggregates};
        fold_news(news, &more, 1, NULL);
        own->edges = 0;
        own->repeated_edges = 0;
        own->tally = barge_no_tally();
    }
    if (must_reduce(run)) BARGE_TRY(barge_reduce_with(run->context, news, 1, sizeof *news, fold_news, NULL));
    control->lowest_key = news->lowest_key;
    control->boundary = news->boundary;
    return BARGE_OK;
}

static barge_status fill_inbox(engine_run *run) {
    barge_frame *frame = &run->frame;
    const bool holds_states = run->program->inbox_is_state;
    if (holds_states && !has_peers(run)) {
        frame->inbox = frame->states;
        return BARGE_OK;
    }
    BARGE_TRY(barge_engine_require_inbox(run));
    const size_t piece = 1 << 14;
#pragma omp parallel for schedule(static) num_threads(barge_team(run->context, run->targets))
    for (size_t first = holds_states ? frame->slots : 0; first < run->targets; first += piece)
        run->program->clear_inbox(frame, (uint32_t)first, (uint32_t)barge_min(first + piece, run->targets));
    if (holds_states && frame->slots > 0)
        frame->states = memcpy(frame->inbox, frame->states, frame->slots * run->message_size);
    return BARGE_OK;
}

barge_status barge_queues_open(engine_run *run) {
    barge_frame *frame = &run->frame;
    queue_control *control = &run->queues;
    BARGE_ASSERT(run->form == FRONTIER_FLAGS);
    BARGE_TRY(barge_engine_require_csr(run, false));
    control->batch = least_batch(run);
    control->relaxers = barge_engine_allocate_on_host(run, relaxer_count(run), sizeof(barge_relaxer), true);
    frame->marks = barge_engine_allocate_on_host(run, run->targets, sizeof *frame->marks, true);
    frame->locks = barge_engine_allocate_on_host(run, BARGE_MESSAGE_LOCKS, 1, true);
    BARGE_TRY(barge_frontier_to_list(run));
    BARGE_TRY(fill_inbox(run));

    for (size_t i = 0; i < run->list_count; i++)
        frame->marks[run->list[i]] = (barge_queue_marks){.is_queued = 1, .progress = BARGE_MUST_SEND};
    for (size_t i = 0; i < relaxer_count(run); i++) control->relaxers[i].tally = barge_no_tally();
    run->program->requeue(frame, control->relaxers, run->list, run->list_count);
    run->form = FRONTIER_QUEUES;
    queue_news news;
    return share_news(run, &news);
}

/* A thread takes its own targets first, whose neighbours are likely to be in its cache, and then helps the others. */
static void relax_together(const engine_run *run, size_t count, int team) {
    barge_relaxer *relaxers = run->queues.relaxers;
    const size_t owners = relaxer_count(run);
    const size_t stride = barge_clamp(count / 8 / (size_t)team, 32, 256);
#pragma omp parallel num_threads(team)
    {
        const size_t thread = (size_t)omp_get_thread_num();
        for (size_t turn = 0; turn < owners; turn++) {
            barge_relaxer *from = &relaxers[(thread + turn) % owners];
            while (__atomic_load_n(&from->handed_out, __ATOMIC_RELAXED) < from->taken.count) {
                const size_t first = __atomic_fetch_add(&from->handed_out, stride, __ATOMIC_RELAXED);
                if (first >= from->taken.count) break;
                run->program->relax(&run->frame, &relaxers[thread], thread, (uint32_t *)from->taken.items + first,
                                    barge_min(stride, from->taken.count - first), true);
            }
        }
    }
}

/* All threads, if so many edges repay them. barge_team counts simple operations, and these miss the cache. */
static int team_for(const engine_run *run, uint64_t edges) {
    if (edges < (uint64_t)SHARED_EDGES * relaxer_count(run)) return 1;
    return barge_team(run->context, 64 * edges);
}

/* Gives the near targets their turn. Returns how many there were. */
static size_t take_round(const engine_run *run) {
    barge_relaxer *relaxers = run->queues.relaxers;
    size_t count = 0;
    for (size_t i = 0; i < relaxer_count(run); i++) {
        const barge_growing_array spent = relaxers[i].taken;
        relaxers[i].taken = relaxers[i].near;
        relaxers[i].near = (barge_growing_array){.items = spent.items, .capacity = spent.capacity};
        relaxers[i].handed_out = 0;
        count += relaxers[i].taken.count;
    }
    const barge_graph_summary *graph = &run->graph->summary;
    const int team = team_for(run, count * (graph->arcs / graph->vertices + 1));
    if (team > 1) {
        relax_together(run, count, team);
        return count;
    }
    for (size_t i = 0; i < relaxer_count(run); i++)
        if (relaxers[i].taken.count > 0)
            run->program->relax(&run->frame, relaxers, 0, relaxers[i].taken.items, relaxers[i].taken.count, false);
    return count;
}

/* Entries that are spent stay in a queue until their turn. If there are too many, the queue is made again without. */
static void purge(const engine_run *run, barge_relaxer *own) {
    barge_queue_marks *marks = run->frame.marks;
    barge_queue_take(run->context, &own->queue, UINT64_MAX, &own->near);
    uint32_t *targets = own->near.items;
    size_t kept = 0;
    for (size_t i = 0; i < own->near.count; i++) {
        targets[kept] = targets[i];
        kept += marks[targets[i]].is_queued;
        marks[targets[i]].is_queued = 0;
    }
    for (size_t i = 0; i < kept; i++) marks[targets[i]].is_queued = 1;
    own->near.count = kept;
}

/* Whether another round is in order, after so many targets. Not if the range of keys holds far more than it seemed to,
 * or is too wide to be taken in any order. */
static bool may_go_on(const engine_run *run, uint64_t done) {
    const queue_control *control = &run->queues;
    uint64_t near = 0;
    uint64_t first_edges = 0;
    uint64_t repeated_edges = 0;
    for (size_t i = 0; i < relaxer_count(run); i++) {
        near += control->relaxers[i].near.count;
        first_edges += first_edges_of(&control->relaxers[i]);
        repeated_edges += control->relaxers[i].repeated_edges;
    }
    const uint64_t most = control->batch * relaxer_count(run);
    return near > 0 && near <= 2 * most && done < BATCHES_PER_STEP * most && repeated_edges <= first_edges / 2 + most;
}

static void take_from(const engine_run *run, barge_relaxer *own, uint64_t last) {
    barge_queue_rebase(run->context, &own->queue, run->queues.lowest_key);
    barge_queue_take(run->context, &own->queue, last, &own->near);
}

/* Makes the entries up to the key `last` the near ones. Even a region of one thread costs as much as a small step. */
static void take_batch(const engine_run *run, uint64_t last) {
    barge_relaxer *relaxers = run->queues.relaxers;
    size_t entries = 0;
    for (size_t i = 0; i < relaxer_count(run); i++) entries += relaxers[i].queue.count;
    const int team = team_for(run, 2 * entries);
    if (team == 1) {
        for (size_t i = 0; i < relaxer_count(run); i++) take_from(run, &relaxers[i], last);
        return;
    }
#pragma omp parallel for schedule(static, 1) num_threads(team)
    for (size_t i = 0; i < relaxer_count(run); i++) take_from(run, &relaxers[i], last);
}

static void take_rounds(engine_run *run) {
    barge_frame *frame = &run->frame;
    const queue_control *control = &run->queues;
    const uint64_t last = control->boundary > control->lowest_key ? control->boundary - 1 : control->lowest_key;
    frame->lowest_key = control->lowest_key;
    frame->near_below = barge_max(last, last + 1);
    frame->hub_edges = HUB_EDGES_PER_ENTRY * control->batch;
    take_batch(run, last);
    uint64_t done = 0;
    do {
        done += take_round(run);
    } while (may_go_on(run, done));
    frame->near_below = 0;
    for (size_t i = 0; i < relaxer_count(run); i++) {
        barge_relaxer *own = &control->relaxers[i];
        if (own->queue.count > 2 * run->targets) purge(run, own);
        if (own->near.count > 0) run->program->requeue(frame, own, own->near.items, own->near.count);
        own->near.count = 0;
    }
}

static barge_status trade_ghosts(engine_run *run) {
    const barge_frame *frame = &run->frame;
    barge_relaxer *relaxers = run->queues.relaxers;
    size_t count = 0;
    for (size_t i = 0; i < relaxer_count(run); i++) {
        const uint32_t *ghosts = relaxers[i].ghosts.items;
        for (size_t j = 0; j < relaxers[i].ghosts.count; j++)
            if (barge_bits_claim(frame->reached, ghosts[j])) run->reached_list[count++] = ghosts[j];
        relaxers[i].ghosts.count = 0;
    }
    SCOPED_RECORDS arrived = {0};
    BARGE_TRY(barge_engine_send_ghosts(run, run->reached_list, count, frame->reached, run->message_size, &arrived));

    const size_t piece = 1024;
    const size_t record_size = run->message_size + sizeof(uint32_t);
    const int team = team_for(run, arrived.count);
#pragma omp parallel for schedule(dynamic) num_threads(team)
    for (size_t first = 0; first < arrived.count; first += piece)
        run->program->receive(frame, &relaxers[omp_get_thread_num()], arrived.records + first * record_size,
                              barge_min(piece, arrived.count - first), team > 1);
    return BARGE_OK;
}

/* The batch that the edges followed since the last judgement call for. Too few of them leave it as it is. */
static uint64_t judge_batch(queue_control *control, uint64_t queued) {
    const uint64_t batch = barge_min(control->batch, queued); /* more could not have been taken */
    const uint64_t first = control->first_edges;
    const uint64_t repeated = control->repeated_edges;
    if (first + repeated < JUDGED_EDGES_PER_ENTRY * batch) return batch;
    control->first_edges = 0;
    control->repeated_edges = 0;
    if (repeated > first) return batch - batch / STEEP_CHANGE_PART;
    if (SHRINKS_FROM * repeated > first) return batch - batch / CHANGE_PART;
    return GROWS_FROM * repeated <= first ? batch + batch / CHANGE_PART : batch;
}

static void adjust_batch(engine_run *run, const queue_news *news) {
    queue_control *control = &run->queues;
    control->first_edges += news->first_edges;
    control->repeated_edges += news->repeated_edges;
    control->batch = barge_clamp(judge_batch(control, news->queued), least_batch(run), MOST_BATCH);
}

barge_status barge_queues_step(engine_run *run) {
    take_rounds(run);
    if (has_peers(run)) BARGE_TRY(trade_ghosts(run));
    queue_news news;
    BARGE_TRY(share_news(run, &news));
    adjust_batch(run, &news);
    run->report.followed_edges += news.first_edges + news.repeated_edges;
    const barge_tally all = {.aggregates = news.aggregates,
                             .active = news.queued,
                             .has_unsettled = true,
                             .mistakes = (uint32_t)news.mistakes};
    return barge_engine_conclude(run, all, relaxer_count(run));
}

void barge_queues_close(engine_run *run) {
    for (size_t i = 0; run->queues.relaxers && i < relaxer_count(run); i++) {
        barge_relaxer *own = &run->queues.relaxers[i];
        barge_queue_release(&own->queue);
        barge_free(own->near.items);
        barge_free(own->taken.items);
        barge_free(own->ghosts.items);
    }
}
