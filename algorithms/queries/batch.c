/* What all methods need of a batch of queries: the facts about their seeds, the vertices that they exclude, and the
 * place for their answers. */
#include "batch.h"

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

#include <float.h>
#include <math.h>
#include <string.h>

/* Weights are added in runs of this many, and then the runs, so that dense seeds lose little to rounding. */
enum { SUMMED_RUN = 512 };

/* Its `largest` is infinite if a seed or a weight is not valid. */
static seed_facts survey_seeds(const query_batch *batch, const seed_list *list) {
    const uint32_t ranks = (uint32_t)barge_ranks(batch->context);
    seed_facts facts = {0};
    bool are_valid = true;
    for (size_t i = 0; i < list->count; i++) {
        const barge_address seed = list->seeds[i];
        const double weight = own_weight(list, i);
        are_valid &= seed.rank == batch->rank ? seed.slot < batch->slots : seed.rank < ranks;
        are_valid &= weight >= 0 && weight <= DBL_MAX;
        if (weight > facts.largest) facts.largest = weight;
    }
    if (!are_valid) return (seed_facts){.largest = INFINITY};
    if (facts.largest == 0) return facts;
    for (size_t first = 0; first < list->count; first += SUMMED_RUN) {
        const size_t end = barge_min(first + SUMMED_RUN, list->count);
        double sum = 0;
        for (size_t i = first; i < end; i++) sum += own_weight(list, i) / facts.largest;
        facts.total += sum;
    }
    facts.roundings = (double)(1 + barge_min(list->count, SUMMED_RUN) + barge_divide_up(list->count, SUMMED_RUN));
    facts.owners = 1;
    return facts;
}

static void fold_facts(void *into, const void *from, size_t count, void *user BARGE_UNUSED) {
    for (size_t query = 0; query < count; query++) {
        seed_facts *a = (seed_facts *)into + query;
        const seed_facts *b = (const seed_facts *)from + query;
        const double largest = fmax(a->largest, b->largest);
        if (largest == 0) continue;
        *a = (seed_facts){.largest = largest,
                          .total = a->total * (a->largest / largest) + b->total * (b->largest / largest),
                          .roundings = fmax(a->roundings, b->roundings) + 3,
                          .owners = a->owners + b->owners};
    }
}

static uint64_t count_seeds(const barge_queries *queries) {
    return queries->starts ? queries->starts[queries->count] : queries->count * queries->columns;
}

barge_status barge_batch_survey(query_batch *batch) {
    barge_context *context = batch->context;
    const barge_queries *queries = &batch->queries;
    batch->facts = barge_allocate(context, queries->count, sizeof *batch->facts);
    BARGE_TRY(barge_agree(context, "barge_pagerank_many"));
#pragma omp parallel for schedule(guided) num_threads(barge_team(context, count_seeds(queries)))
    for (size_t query = 0; query < queries->count; query++) {
        const seed_list list = seeds_of(batch, query);
        batch->facts[query] = survey_seeds(batch, &list);
    }
    BARGE_TRY(barge_reduce_with(context, batch->facts, queries->count, sizeof *batch->facts, fold_facts, NULL));
    for (size_t query = 0; query < queries->count && !barge_failed(context); query++) {
        if (batch->facts[query].largest == INFINITY)
            barge_fail(context, BARGE_ERROR_ARGUMENT,
                       "query %zu: seeds must be vertices, and their weights finite and not negative", query);
        else if (batch->facts[query].largest == 0)
            barge_fail(context, BARGE_ERROR_ARGUMENT, "query %zu has no seed with a weight above zero", query);
    }
    return barge_agree(context, "barge_pagerank_many");
}

/* Together they may take half of the memory that is left. */
int barge_batch_threads(const query_batch *batch, uint64_t pieces, uint64_t bytes) {
    const uint64_t work = pieces * (batch->edges.starts[batch->slots] + batch->slots);
    const uint64_t useful = barge_min((uint64_t)barge_team(batch->context, work), pieces);
    return useful > 1 ? (int)barge_clamp(barge_memory_available() / 2 / (1 + bytes), 1, useful) : 1;
}

void barge_batch_mark_excluded(const query_batch *batch, size_t query, bool *marks, bool mark) {
    if (batch->options.exclude == BARGE_EXCLUDE_NOTHING) return;
    const seed_list list = seeds_of(batch, query);
    const barge_adjacency *edges = &batch->edges;
    for (size_t i = 0; i < list.count; i++) {
        if (own_weight(&list, i) == 0) continue;
        const uint32_t slot = list.seeds[i].slot;
        marks[slot] = mark;
        if (batch->options.exclude != BARGE_EXCLUDE_NEIGHBORS) continue;
        for (uint64_t edge = edges->starts[slot]; edge < edges->starts[slot + 1]; edge++)
            marks[edges->targets[edge]] = mark;
    }
}

barge_status barge_batch_find_excluded(const query_batch *batch, size_t query, bool *marks) {
    if (batch->options.exclude == BARGE_EXCLUDE_NOTHING) return BARGE_OK;
    barge_context *context = batch->context;
    const barge_adjacency *edges = &batch->edges;
    memset(marks, 0, edges->target_count * sizeof *marks);
    barge_batch_mark_excluded(batch, query, marks, true);
    const size_t ranks = (size_t)barge_ranks(context);
    if (ranks == 1 || batch->options.exclude != BARGE_EXCLUDE_NEIGHBORS) return BARGE_OK;

    /* Ghosts are numbered in order of their owners, as the exchange needs. */
    BARGE_SCOPED uint32_t *slots = barge_allocate(context, edges->target_count - edges->first_ghost, sizeof *slots);
    BARGE_SCOPED uint64_t *counts = barge_allocate_zeroed(context, 2 * ranks, sizeof *counts);
    BARGE_TRY(barge_agree(context, "excluding neighbours"));
    size_t sent = 0;
    for (uint32_t ghost = edges->first_ghost; ghost < edges->target_count; ghost++) {
        if (!marks[ghost]) continue;
        const barge_address address = barge_target_neighbor(edges, ghost).address;
        slots[sent++] = address.slot;
        counts[address.rank]++;
    }
    BARGE_SCOPED void *received = NULL;
    uint64_t *received_counts = counts + ranks;
    BARGE_TRY(barge_alltoallv(context, slots, counts, sizeof *slots, &received, received_counts));
    const uint32_t *slot = received;
    for (size_t rank = 0; rank < ranks; rank++)
        for (uint64_t i = 0; i < received_counts[rank]; i++) marks[*slot++] = true;
    return BARGE_OK;
}

void barge_batch_answer(const query_batch *batch, size_t query, const top_rows *top, barge_query_report report) {
    double next_check = 0;
    report.rows = top->count;
    report.converged = report.error_bound <= batch->options.tolerance;
    report.order_proved = barge_top_is_proved(top, report.error_bound, &next_check);
    batch->reports[query] = report;
    for (size_t i = 0; i < top->count; i++) batch->rows[query * batch->options.top + i] = top->kept[i].row;
}
