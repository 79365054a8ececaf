/* An acyclic graph needs no iteration: a vertex's score is known once all its in-edges have brought theirs. This pass
 * finds that order as it goes (Kahn, "Topological Sorting of Large Networks", 1962). Scores that dangle are left out,
 * which changes only their scale (Del Corso, Gulli and Romani, "Fast PageRank Computation via a Sparse Linear System",
 * 2005).
 *
 * Such graphs are often deep and narrow, with little that could go in parallel, so one thread does it. Its time goes
 * on waiting for memory, so it lines up the edges of the ready vertices in batches, to ask for much at once. */
#include "problem.h"

#include "layout/layout.h"
#include "span_math.h"
#include "sweep/sweep.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    BATCH_EDGES = 2048,
    PREFETCH_EDGES = 64, /* how far ahead the targets are asked for */
    COPY_EDGES = 16      /* are copied at once, past the end of a short list, which spares a mispredicted branch */
};

#define MOST_IN_DEGREE ((1U << 24) - 1)
#define EDGE_MASK ((UINT64_C(1) << 40) - 1)

/* All that the pass needs of a vertex, so that it costs one wait for memory. */
typedef struct vertex_record {
    double score;
    uint64_t awaited : 24;    /* the in-edges that have not brought their part */
    uint64_t first_edge : 40; /* in the CSR */
} vertex_record;

typedef struct topological_pass {
    const pagerank_problem *problem;
    const graph_csr *csr;
    vertex_record *records; /* with one more, for the end of the last vertex's edges */
    uint32_t *ready;        /* in order; those from `next` to `end` have not passed their scores on */
    size_t next, end;
    uint64_t edges_done; /* of the next */
    /* The batch: where each edge leads, and what it brings. */
    uint32_t targets[BATCH_EDGES + PREFETCH_EDGES];
    double parts[BATCH_EDGES + COPY_EDGES];
} topological_pass;

/* A sweep of ones counts the in-edges. */
typedef uint32_t count_message;
static inline count_message count_identity(void) { return 0; }
static inline count_message count_combine(count_message a, count_message b) { return a + b; }
#define BARGE_COMBINER count
#include <barge/combiner.inc>

static void fill_records(barge_span span, void *user) {
    const topological_pass *pass = user;
    const double *teleport = pass->problem->teleport;
    const uint32_t *in_degrees = span.combined;
    uint32_t most = 0;
    for (uint32_t i = 0; i < span.count; i++) {
        const uint32_t slot = span.first_slot + i;
        pass->records[slot] = (vertex_record){.score = teleport ? teleport[slot] : 1,
                                              .awaited = in_degrees[i] & MOST_IN_DEGREE,
                                              .first_edge = pass->csr->starts[slot] & EDGE_MASK};
        most = in_degrees[i] > most ? in_degrees[i] : most;
    }
    span.totals->max[0] = most;
}

/* Fills the batch from the ready vertices, and returns its number of edges. */
BARGE_VECTORIZED static size_t fill_batch(topological_pass *pass) {
    const graph_csr csr = *pass->csr;
    const pagerank_problem *problem = pass->problem;
    const uint64_t all_edges = barge_graph_own_arcs(problem->graph);
    size_t count = 0;
    while (pass->next < pass->end && count < BATCH_EDGES) {
        const uint32_t slot = pass->ready[pass->next];
        const vertex_record *record = &pass->records[slot];
        const uint64_t first = record->first_edge + pass->edges_done;
        const uint64_t end = record[1].first_edge;
        const size_t length = barge_min(end - first, BATCH_EDGES - count);
        const double outgoing = csr.weights ? problem->out_weights[slot] : (double)(end - record->first_edge);
        const double share = problem->vectors.damping * record->score / DIVISOR(outgoing);
        for (size_t done = 0; done < length; done += COPY_EDGES) {
            uint32_t *to = pass->targets + count + done;
            const uint32_t *from = csr.targets + first + done;
            if (first + done + COPY_EDGES <= all_edges)
                memcpy(to, from, COPY_EDGES * sizeof *to);
            else
                memcpy(to, from, (all_edges - first - done) * sizeof *to);
            for (size_t i = 0; i < COPY_EDGES; i++) pass->parts[count + done + i] = share;
        }
        if (csr.weights)
            for (size_t i = 0; i < length; i++) pass->parts[count + i] *= csr.weights[first + i];
        count += length;
        const bool is_vertex_done = first + length == end;
        pass->edges_done = is_vertex_done ? 0 : pass->edges_done + length;
        pass->next += is_vertex_done;
    }
    return count;
}

/* Adds the batch's parts to their targets, and lists those that await no more. No branch depends on what is loaded. */
static void deliver_batch(topological_pass *pass, size_t count) {
    vertex_record *restrict records = pass->records;
    const uint32_t *restrict targets = pass->targets;
    bool is_ready[BATCH_EDGES];
    for (size_t i = 0; i < PREFETCH_EDGES; i++) __builtin_prefetch(&records[targets[i]], 1);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(&records[targets[i + PREFETCH_EDGES]], 1);
        records[targets[i]].score += pass->parts[i];
        is_ready[i] = records[targets[i]].awaited == 1;
        records[targets[i]].awaited--;
    }
    size_t end = pass->end;
    for (size_t i = 0; i < count; i++) {
        pass->ready[end] = targets[i];
        end += is_ready[i];
    }
    for (size_t i = pass->end; i < end; i++) {
        const vertex_record *record = &records[pass->ready[i]];
        __builtin_prefetch(record + 1);
        __builtin_prefetch(pass->csr->targets + record->first_edge);
        __builtin_prefetch(pass->csr->targets + record->first_edge + COPY_EDGES);
    }
    pass->end = end;
}

/* Ends early at a cycle, or on a graph so narrow that each vertex would be a wait of its own. */
static void pass_scores_on(topological_pass *pass) {
    const uint64_t most_batches = barge_graph_own_arcs(pass->problem->graph) / GRAPH_EDGES_FOR_BATCH;
    uint64_t edges = 0;
    for (uint64_t batches = 0; pass->next < pass->end; batches++) {
        const size_t count = fill_batch(pass);
        deliver_batch(pass, count);
        edges += count;
        const bool is_too_narrow = batches > most_batches || edges < LEAST_EDGES_IN_BATCH * batches;
        if (batches > TOPOLOGICAL_TRIAL_BATCHES && is_too_narrow) return;
    }
}

static void copy_scores(barge_span span, void *user) {
    const topological_pass *pass = user;
    for (uint32_t slot = span.first_slot; slot < span.first_slot + span.count; slot++)
        pass->problem->spare[slot] = pass->records[slot].score;
}

static void fill_ones(barge_span span, void *ones) {
    for (uint32_t i = 0; i < span.count; i++) ((uint32_t *)ones)[span.first_slot + i] = 1;
}

static void destroy_sweeper(barge_sweeper **sweeper) { barge_sweeper_destroy(*sweeper); }

/* For a graph that has its CSR. */
static barge_status find_scores(topological_pass *pass, bool *is_solved) {
    const pagerank_problem *problem = pass->problem;
    const uint32_t slots = problem->slots;
    BARGE_SCOPED uint32_t *ready = barge_allocate(problem->context, (size_t)slots + 1, sizeof *ready);
    __attribute__((cleanup(destroy_sweeper))) barge_sweeper *sweeper = NULL;
    BARGE_TRY(barge_sweeper_create(problem->graph, &count_combiner, &sweeper));

    /* The list of ready vertices holds the ones to sweep, before it is needed. */
    BARGE_TRY(barge_visit(sweeper, fill_ones, ready, NULL));
    barge_totals in_degrees = {0};
    BARGE_TRY(barge_sweep(sweeper, ready, fill_records, pass, &in_degrees));
    if (in_degrees.max[0] > MOST_IN_DEGREE) return BARGE_OK;
    pass->records[slots].first_edge = pass->csr->starts[slots] & EDGE_MASK;

    pass->ready = ready;
    for (uint32_t slot = 0; slot < slots; slot++) {
        ready[pass->end] = slot;
        pass->end += pass->records[slot].awaited == 0;
    }
    pass_scores_on(pass);
    pass->ready = NULL;
    *is_solved = pass->next == slots;
    return BARGE_OK;
}

barge_status barge_pagerank_topological_pass(const pagerank_problem *problem, bool *is_solved) {
    *is_solved = false;
    barge_graph *graph = problem->graph;
    BARGE_SCOPED vertex_record *records = barge_allocate(problem->context, (size_t)problem->slots + 1, sizeof *records);
    topological_pass pass = {.problem = problem, .csr = &graph->out, .records = records};

    /* The CSR is as large as the tiles. If it is made for this pass, it goes before the solver touches its vectors. */
    const bool had_csr = graph->out.state != CSR_NO_EDGES;
    barge_graph_require_csr(graph);
    const barge_status status = find_scores(&pass, is_solved);
    if (!had_csr) barge_csr_drop_edges(&graph->out);
    BARGE_TRY(status);
    return *is_solved ? barge_visit(problem->sweeper, copy_scores, &pass, NULL) : BARGE_OK;
}
