/* Answers the queries that stay near their seeds, by pushes. A query is tried by the rank that owns all its seeds, on
 * one thread, so its result depends neither on the threads nor on the other queries. */
#include "batch.h"

#include "push/push.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/gpu.h>

#include <math.h>

/* What a query's share of the wide sweeps costs for each tenfold fall of its error, in pushes over all edges. A GPU's
 * sweeps are so much faster that only the most local queries are left to the host's threads. */
#define BUDGET 1.0
#define BUDGET_BESIDE_A_GPU (1.0 / 32)

enum {
    /* Vertices that no push has reached score 0, and fill a query's rows in order of id. So many more of the lowest ids
     * are at hand than there are rows, in case the query excludes some. */
    SPARE_FILLERS = 1024,
    /* The ranks share the answers to so many rows at a time, which bounds the memory for that. */
    SHARED_ROWS = 1 << 16
};

typedef struct local_worker {
    const query_batch *batch;
    const top_rows *fillers;
    barge_pusher *pusher;
    bool *marks; /* per target, if anything is excluded */
    top_rows top;
} local_worker;

static void release_worker(local_worker *worker) {
    barge_pusher_destroy(worker->pusher);
    barge_free(worker->marks);
    barge_top_release(&worker->top);
}

static void equip_worker(local_worker *worker) {
    const query_batch *batch = worker->batch;
    worker->pusher = barge_pusher_create(batch->graph, &batch->edges, batch->options.damping);
    worker->top = barge_top_create(batch->graph, batch->options.top);
    if (batch->options.exclude != BARGE_EXCLUDE_NOTHING)
        worker->marks = barge_allocate_zeroed(batch->context, batch->edges.target_count, sizeof *worker->marks);
}

static double offer_score(uint32_t slot, double score, void *user) {
    local_worker *worker = user;
    const query_batch *batch = worker->batch;
    const bool *only = batch->options.only;
    if ((!only || only[slot]) && !(worker->marks && worker->marks[slot])) {
        const barge_ranked row = {
            .id = barge_graph_ids(batch->graph)[slot], .address = {.rank = batch->rank, .slot = slot}, .score = score};
        barge_top_offer(&worker->top, (candidate){.row = row, .radius = INFINITY});
    }
    return worker->top.next_score;
}

/* Adds rows of score 0 to fewer than `top`. False if the fillers run out. */
static bool fill_rows(local_worker *worker) {
    top_rows *top = &worker->top;
    for (size_t i = 0; i < worker->fillers->count && top->count < top->capacity; i++) {
        const candidate filler = worker->fillers->kept[i];
        const uint32_t slot = filler.row.address.slot;
        const bool is_own = filler.row.address.rank == worker->batch->rank;
        if (is_own && (barge_pusher_score(worker->pusher, slot) > 0 || (worker->marks && worker->marks[slot])))
            continue;
        barge_top_offer(top, filler);
    }
    const bool are_all_vertices = worker->fillers->next_score == -INFINITY;
    return top->count == top->capacity || are_all_vertices;
}

static void clear_mark(uint32_t target, void *marks) { ((bool *)marks)[target] = false; }

static bool select_rows(local_worker *worker, size_t query) {
    top_rows *top = &worker->top;
    barge_top_clear(top);
    /* This stands for the vertices that were not reached. */
    top->next_score = 0;
    top->next_limit = INFINITY;
    barge_batch_visit_own_excluded(worker->batch, query, barge_set_mark, worker->marks);
    barge_pusher_visit(worker->pusher, offer_score, worker);
    const bool is_complete = fill_rows(worker);
    barge_batch_visit_own_excluded(worker->batch, query, clear_mark, worker->marks);
    barge_top_sort(top);
    return is_complete;
}

static bool has_remote_neighbor(const barge_adjacency *edges, uint32_t slot) {
    for (uint64_t edge = edges->starts[slot]; edge < edges->starts[slot + 1]; edge++)
        if (edges->targets[edge] >= edges->first_ghost) return true;
    return false;
}

/* False if the query is not for this rank to push. */
static bool plant_seeds(const local_worker *worker, size_t query) {
    const query_batch *batch = worker->batch;
    if (batch->facts[query].owners != 1) return false;
    const seed_list list = seeds_of(batch, query);
    barge_pusher_begin(worker->pusher, barge_has_gpu(batch->context) ? BUDGET_BESIDE_A_GPU : BUDGET);
    bool has_seeds = false;
    for (size_t i = 0; i < list.count; i++) {
        const double weight = own_weight(&list, i);
        if (weight == 0) continue;
        const uint32_t slot = list.seeds[i].slot;
        /* Such a neighbour might be a filler, and the marks cannot tell. */
        if (batch->options.exclude == BARGE_EXCLUDE_NEIGHBORS && has_remote_neighbor(&batch->edges, slot)) return false;
        if (!barge_pusher_seed(worker->pusher, slot, weight / batch->facts[query].largest)) return false;
        has_seeds = true;
    }
    return has_seeds;
}

static void try_query(local_worker *worker, size_t query) {
    const barge_queries_options *options = &worker->batch->options;
    if (!plant_seeds(worker, query)) return;
    double next_check = options->until_order ? FIRST_ORDER_CHECK : 0;
    barge_push_progress reached = {0};
    for (bool is_done = false; !is_done;) {
        if (!barge_pusher_advance(worker->pusher, fmax(next_check, options->tolerance), &reached)) return;
        if (reached.rounds > options->max_iterations || !select_rows(worker, query)) return;
        is_done = reached.error_bound <= options->tolerance ||
                  barge_top_is_proved(&worker->top, reached.error_bound, &next_check);
    }
    const barge_query_report report = {
        .error_bound = reached.error_bound, .iterations = reached.rounds, .stayed_local = true};
    barge_batch_answer(worker->batch, query, &worker->top, report);
}

static void take_reports(void *into, const void *from, size_t count, void *user BARGE_UNUSED) {
    const barge_query_report *reports = from;
    for (size_t i = 0; i < count; i++)
        if (reports[i].stayed_local) ((barge_query_report *)into)[i] = reports[i];
}

/* At most one rank has answered a query, and the others have zeros for its rows. */
static barge_status share_answers(const query_batch *batch) {
    const size_t rows = batch->queries.count * batch->options.top;
    const size_t words_in_row = sizeof(barge_ranked) / sizeof(uint64_t);
    for (size_t first = 0; first < rows; first += SHARED_ROWS) {
        const size_t words = barge_min(rows - first, SHARED_ROWS) * words_in_row;
        BARGE_TRY(barge_reduce(batch->context, batch->rows + first, words, BARGE_UINT64, BARGE_SUM));
    }
    return barge_reduce_with(batch->context, batch->reports, batch->queries.count, sizeof *batch->reports, take_reports,
                             NULL);
}

barge_status barge_answer_locally(const query_batch *batch) {
    barge_context *context = batch->context;
    if (batch->options.dangling_uniform || !barge_push_suits(batch->graph, &batch->edges, batch->options.tolerance))
        return BARGE_OK;
    __attribute__((cleanup(barge_top_release))) top_rows fillers =
        barge_top_create(batch->graph, batch->options.top + SPARE_FILLERS);
    BARGE_TRY(barge_top_select(batch->graph, &(ranking){.only = batch->options.only}, &fillers));
#pragma omp parallel num_threads(barge_batch_threads(batch, batch->queries.count, 1, barge_pusher_bytes(&batch->edges)))
    {
        local_worker worker = {.batch = batch, .fillers = &fillers};
        equip_worker(&worker);
#pragma omp for schedule(dynamic) nowait
        for (size_t query = 0; query < batch->queries.count; query++) {
            if (barge_failed(context)) continue;
            try_query(&worker, query);
            barge_progress(context, "Pushing", (double)query / (double)batch->queries.count);
        }
        release_worker(&worker);
    }
    BARGE_TRY(barge_agree(context, "barge_pagerank_many"));
    return barge_ranks(context) > 1 ? share_answers(batch) : BARGE_OK;
}
