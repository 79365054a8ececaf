/* What all methods need of a batch of queries: the facts about their seeds, the vertices that they exclude, and the
 * place for their answers. */
#include "batch.h"

#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

#include <float.h>
#include <math.h>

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
int barge_batch_threads(const query_batch *batch, uint64_t pieces, uint64_t passes, uint64_t bytes) {
    const uint64_t work = pieces * passes * (batch->edges.starts[batch->slots] + batch->slots);
    const uint64_t useful = barge_min((uint64_t)barge_team(batch->context, work), pieces);
    return useful > 1 ? (int)barge_clamp(barge_memory_available() / 2 / (1 + bytes), 1, useful) : 1;
}

void barge_set_mark(uint32_t target, void *marks) { ((bool *)marks)[target] = true; }

void barge_batch_visit_own_excluded(const query_batch *batch, size_t query, target_fn *visit, void *user) {
    if (batch->options.exclude == BARGE_EXCLUDE_NOTHING) return;
    const seed_list list = seeds_of(batch, query);
    const barge_adjacency *edges = &batch->edges;
    for (size_t i = 0; i < list.count; i++) {
        if (own_weight(&list, i) == 0) continue;
        const uint32_t slot = list.seeds[i].slot;
        visit(slot, user);
        if (batch->options.exclude != BARGE_EXCLUDE_NEIGHBORS) continue;
        for (uint64_t edge = edges->starts[slot]; edge < edges->starts[slot + 1]; edge++)
            visit(edges->targets[edge], user);
    }
}

/* Sorts excluded ghosts by their owners: one visit counts them, and the next lists them. */
typedef struct excluded_ghosts {
    const barge_adjacency *edges;
    target_fn *visit; /* for the slots */
    void *user;
    uint64_t *places; /* per rank */
    uint32_t *slots;  /* on their owners */
} excluded_ghosts;

static void count_ghost(uint32_t target, void *user) {
    const excluded_ghosts *ghosts = user;
    if (target < ghosts->edges->first_ghost)
        ghosts->visit(target, ghosts->user);
    else
        ghosts->places[barge_target_neighbor(ghosts->edges, target).address.rank]++;
}

static void list_ghost(uint32_t target, void *user) {
    const excluded_ghosts *ghosts = user;
    if (target < ghosts->edges->first_ghost) return;
    const barge_address address = barge_target_neighbor(ghosts->edges, target).address;
    ghosts->slots[ghosts->places[address.rank]++] = address.slot;
}

barge_status barge_batch_visit_excluded(const query_batch *batch, size_t query, target_fn *visit, void *user) {
    barge_context *context = batch->context;
    const size_t ranks = (size_t)barge_ranks(context);
    if (ranks == 1 || batch->options.exclude != BARGE_EXCLUDE_NEIGHBORS) {
        barge_batch_visit_own_excluded(batch, query, visit, user);
        return BARGE_OK;
    }
    BARGE_SCOPED uint64_t *counts = barge_allocate_zeroed(context, ranks, sizeof *counts);
    BARGE_SCOPED uint64_t *places = barge_allocate(context, ranks, sizeof *places);
    BARGE_TRY(barge_agree(context, "excluding neighbours"));
    excluded_ghosts ghosts = {.edges = &batch->edges, .visit = visit, .user = user, .places = counts};
    barge_batch_visit_own_excluded(batch, query, count_ghost, &ghosts);
    uint64_t sent = 0;
    for (size_t rank = 0; rank < ranks; rank++) {
        places[rank] = sent;
        sent += counts[rank];
    }
    BARGE_SCOPED uint32_t *slots = barge_allocate(context, sent, sizeof *slots);
    BARGE_TRY(barge_agree(context, "excluding neighbours"));
    ghosts.places = places;
    ghosts.slots = slots;
    barge_batch_visit_own_excluded(batch, query, list_ghost, &ghosts);

    BARGE_SCOPED void *received = NULL;
    uint64_t *received_counts = places;
    BARGE_TRY(barge_alltoallv(context, slots, counts, sizeof *slots, &received, received_counts));
    const uint32_t *slot = received;
    for (size_t rank = 0; rank < ranks; rank++)
        for (uint64_t i = 0; i < received_counts[rank]; i++) visit(*slot++, user);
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
