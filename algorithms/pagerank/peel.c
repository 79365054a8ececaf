/* An acyclic graph needs no iteration: a vertex's score is known once all its in-edges have brought theirs. Scores that
 * dangle are left out, which changes only their scale.
 *
 * Such graphs are often deep and narrow, with little that could go in parallel, so one thread does it. Its time goes
 * on waiting for memory; it lines up the edges of all ready vertices, to ask for much at once. */
#include "span_math.h"
#include "step.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>
#include <barge/vertices.h>

enum { BATCH_EDGES = 2048, EDGES_AHEAD = 64, RUN = 16, MOST_AWAITED = (1 << 24) - 1 };

typedef uint32_t tally_message;
static inline tally_message tally_identity(void) { return 0; }
static inline tally_message tally_combine(tally_message a, tally_message b) { return a + b; }
#define BARGE_COMBINER tally
#include <barge/combiner.inc>

typedef struct account {
    double score;
    uint64_t awaited : 24, first_edge : 40; /* so a ready vertex's row is known without another wait */
} account;

typedef struct peeling {
    const pagerank_state *state;
    barge_adjacency rows;
    account *accounts;
    uint32_t *ready; /* in order; those from `next` to `end` have not passed their scores on */
    size_t next, end;
    uint64_t edges_done; /* of the next */
    uint32_t targets[BATCH_EDGES + EDGES_AHEAD];
    double parts[BATCH_EDGES + RUN];
} peeling;

static void open_accounts(barge_span span, void *user) {
    const peeling *work = user;
    const double *teleport = work->state->teleport;
    uint32_t most = 0;
    for (uint32_t i = 0, slot = span.first_slot; i < span.count; i++, slot++) {
        const uint32_t in_degree = ((const uint32_t *)span.combined)[i];
        work->accounts[slot] =
            (account){teleport ? teleport[slot] : 1, in_degree & MOST_AWAITED, work->rows.starts[slot] & 0xffffffffff};
        most = in_degree > most ? in_degree : most;
    }
    span.totals->max[0] = most;
}

BARGE_VECTORIZED static size_t line_up(peeling *work) {
    const barge_adjacency rows = work->rows;
    const pagerank_state *state = work->state;
    const uint64_t all_edges = barge_graph_own_arcs(state->graph);
    size_t count = 0;
    while (work->next < work->end && count < BATCH_EDGES) {
        const uint32_t slot = work->ready[work->next];
        const account *own = &work->accounts[slot];
        const uint64_t first = own->first_edge + work->edges_done, end = own[1].first_edge;
        const size_t length = barge_min(end - first, BATCH_EDGES - count);
        const double outgoing = rows.weights ? state->out_weights[slot] : (double)(end - own->first_edge);
        const double share = state->vectors.damping * own->score / DIVISOR(outgoing);
        for (size_t done = 0; done < length; done += RUN) {
            if (first + done + RUN <= all_edges)
                memcpy(work->targets + count + done, rows.targets + first + done, RUN * sizeof(uint32_t));
            else
                memcpy(work->targets + count + done, rows.targets + first + done,
                       (all_edges - first - done) * sizeof(uint32_t));
            for (size_t i = 0; i < RUN; i++) work->parts[count + done + i] = share;
        }
        for (size_t i = 0; rows.weights && i < length; i++) work->parts[count + i] *= rows.weights[first + i];
        count += length;
        work->edges_done = first + length < end ? work->edges_done + length : 0;
        work->next += first + length == end;
    }
    return count;
}

static void pay_in(peeling *work, size_t count) {
    account *restrict accounts = work->accounts;
    const uint32_t *restrict targets = work->targets;
    bool is_ready[BATCH_EDGES];
    for (size_t i = 0; i < EDGES_AHEAD; i++) __builtin_prefetch(&accounts[targets[i]], 1);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&accounts[targets[i + EDGES_AHEAD]], 1);
        accounts[targets[i]].score += work->parts[i];
        is_ready[i] = accounts[targets[i]].awaited == 1;
        accounts[targets[i]].awaited--;
    }
    size_t end = work->end;
    for (size_t i = 0; i < count; i++) {
        work->ready[end] = targets[i];
        end += is_ready[i];
    }
    for (; work->end < end; work->end++) {
        const account *own = &accounts[work->ready[work->end]];
        __builtin_prefetch(own + 1);
        __builtin_prefetch(work->rows.targets + own->first_edge);
        __builtin_prefetch(work->rows.targets + own->first_edge + RUN);
    }
}

/* Returns how many vertices are done. It gives up on a graph so narrow that each vertex would be a wait of its own. */
static size_t pass_all_on(peeling *work) {
    const uint64_t most_batches = barge_graph_own_arcs(work->state->graph) / EDGES_AHEAD, trial_batches = 4096;
    for (uint64_t batches = 0, edges = 0; work->next < work->end; batches++) {
        const size_t count = line_up(work);
        pay_in(work, count);
        edges += count;
        if (batches > trial_batches && (batches > most_batches || edges < 4 * batches)) break;
    }
    return work->next;
}

static void close_accounts(barge_span span, void *user) {
    const peeling *work = user;
    for (uint32_t slot = span.first_slot; slot < span.first_slot + span.count; slot++)
        work->state->spare[slot] = work->accounts[slot].score;
}

barge_status barge_pagerank_peel(const pagerank_state *state, bool *is_done) {
    barge_graph *graph = state->graph;
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    peeling work = {state, .accounts = barge_allocate(context, (size_t)slots + 1, sizeof(account)),
                    barge_allocate(context, (size_t)slots + 1, sizeof(uint32_t))};
    for (uint32_t slot = 0; work.ready && slot < slots; slot++) work.ready[slot] = 1;
    barge_sweeper *sweeper = NULL;
    barge_totals totals = {0};
    barge_status status = barge_graph_adjacency(graph, &work.rows);
    if (status == BARGE_OK) status = barge_sweeper_create(graph, &tally_combiner, &sweeper);
    if (status == BARGE_OK) status = barge_sweep(sweeper, work.ready, open_accounts, &work, &totals);
    if (status == BARGE_OK && work.ready) {
        work.accounts[slots].first_edge = work.rows.starts[slots] & 0xffffffffff;
        for (uint32_t slot = 0; totals.max[0] <= MOST_AWAITED && slot < slots; slot++) {
            work.ready[work.end] = slot;
            work.end += work.accounts[slot].awaited == 0;
        }
        *is_done = pass_all_on(&work) == slots;
        if (*is_done) status = barge_visit(sweeper, close_accounts, &work, NULL);
    }
    barge_sweeper_destroy(sweeper);
    barge_free(work.accounts);
    barge_free(work.ready);
    return status;
}
