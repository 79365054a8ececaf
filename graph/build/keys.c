/* Finds which vertices a rank knows. Dense ids index tables directly; others are first replaced by their places in
 * sorted order, which are dense. Either way the tables grow with the rank's own edges, not with the whole graph. */
#include "id_table.h"
#include "runtime/runtime.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <omp.h>

enum {
    WORDS_PER_LINE = 8,     /* of a bit set, in a cache line */
    WORDS_AT_A_TIME = 1024, /* that one thread merges from all the workers' sets */
    FEWEST_WAVE_PAGES = 64, /* enough to share among threads */
    IDS_AT_A_TIME = 1 << 16 /* for which the table is made ready at once */
};

/* Whole cache lines, so that workers share none. */
static size_t present_words(const graph_build *build) {
    return barge_divide_up(barge_bits_words(build->keys), WORDS_PER_LINE) * WORDS_PER_LINE;
}

void barge_present_allocate(graph_build *build, int workers) {
    build->present = barge_allocate_zeroed(build->context, (size_t)workers * present_words(build), sizeof(uint64_t));
}

uint64_t *barge_present_of_worker(const graph_build *build, int worker) {
    return build->present + (size_t)worker * present_words(build);
}

void barge_present_merge(const graph_build *build, int workers) {
    const size_t words = present_words(build);
#pragma omp parallel for schedule(static) num_threads(barge_team(build->context, words *(size_t)(workers - 1)))
    for (size_t first = 0; first < words; first += WORDS_AT_A_TIME)
        for (int worker = 1; worker < workers; worker++)
            barge_bits_merge(build->present + first, barge_present_of_worker(build, worker) + first,
                             barge_min(words - first, WORDS_AT_A_TIME));
}

/* Where a rank's keys start, and for the number of ranks, where they all end. */
static uint64_t first_key_of_rank(const graph_build *build, int rank) {
    if (rank == barge_ranks(build->context)) return build->keys;
    uint64_t key;
    BARGE_BISECT(key, 0, build->keys, id_of_key(build, key) < build->first_ids[rank]);
    return key;
}

static barge_range keys_of_rank(const graph_build *build, int rank) {
    return (barge_range){.first = first_key_of_rank(build, rank), .end = first_key_of_rank(build, rank + 1)};
}

/* Returns how many of the page's edges are short. */
static uint64_t survey_page(const graph_build *build, size_t index, uint64_t *restrict seen) {
    const edge_page *page = build->pages.pages[index];
    const edge_page *following = page_after(&build->pages, index);
    const half_edge *edges = page_low_halves(page);
    uint64_t *restrict degrees = build->cursors;
    const uint32_t base = build->key_base;
    const uint32_t own_base = base + (uint32_t)build->first_own_key;
    const size_t count = page->count;
    uint64_t short_edges = 0;
    for (size_t i = 0; i < count; i++) {
        const half_edge edge = edges[i];
        BARGE_ASSERT(edge.source - own_base < build->own_keys);
        __builtin_prefetch(page_low_halves(following) + i);
        degrees[edge.source - own_base]++;
        barge_bits_set(seen, edge.target - base);
        short_edges += is_short_edge(edge.source, edge.target);
    }
    return short_edges;
}

/* Counts out-degrees, and marks the targets as present; a source is known by its degree. */
static void survey_edges(graph_build *build) {
    barge_context *context = build->context;
    const int threads = barge_team(context, build->pages.edges);
    const barge_range own = keys_of_rank(build, barge_rank(context));
    build->first_own_key = own.first;
    build->own_keys = own.end - own.first;
    build->cursors = barge_allocate_zeroed(context, build->own_keys, sizeof *build->cursors);
    barge_present_allocate(build, threads);
    if (barge_failed(context)) return;
    uint64_t short_edges = 0;
#pragma omp parallel for schedule(dynamic) num_threads(threads) reduction(+ : short_edges)
    for (size_t bin = 0; bin < STORE_BINS; bin++) {
        if (barge_failed(context)) continue;
        uint64_t *seen = barge_present_of_worker(build, omp_get_thread_num());
        for (size_t i = build->pages.bin_starts[bin]; i < build->pages.bin_starts[bin + 1]; i++)
            short_edges += survey_page(build, i, seen);
    }
    barge_present_merge(build, threads);
    build->graph->has_locality = shows_locality(short_edges, build->pages.edges);
}

/* Lists the ids that this rank has edges to and others own. Before sparse ids are surveyed, all are present. */
static void list_ghost_ids(graph_build *build) {
    barge_context *context = build->context;
    const int ranks = barge_ranks(context);
    const barge_range own = keys_of_rank(build, barge_rank(context));
    const uint64_t most_ghosts = barge_min(build->keys - (own.end - own.first), build->graph->arcs);
    build->ghost_keys = barge_allocate(context, most_ghosts + 1, sizeof(uint64_t));
    build->ghost_counts = barge_allocate_zeroed(context, (size_t)ranks, sizeof(uint64_t));
    build->wanted_counts = barge_allocate(context, (size_t)ranks, sizeof(uint64_t));
    if (barge_failed(context)) return;
    uint64_t ghosts = 0;
    for (int rank = 0; rank < ranks; rank++) {
        if (rank == barge_rank(context)) continue;
        const barge_range keys = keys_of_rank(build, rank);
        const uint64_t before = ghosts;
        /* Each is written, and only one that is present moves the list on, which spares a branch. */
        for (uint64_t key = keys.first; key < keys.end; key++) {
            build->ghost_keys[ghosts] = id_of_key(build, key);
            ghosts += !build->present || barge_bits_test(build->present, key);
        }
        build->ghost_counts[rank] = ghosts - before;
    }
    build->ghosts = ghosts;
}

static void append_declared_ids(graph_build *build) {
    const page_list *pages = &build->declared_pages;
    if (pages->edges == 0) return;
    uint64_t *ids = barge_allocate(build->context, build->wanted + pages->edges, sizeof *ids);
    if (!ids) return;
    uint64_t *next = mempcpy(ids, build->wanted_keys, build->wanted * sizeof *ids);
    for (size_t i = 0; i < pages->count; i++)
        for (size_t j = 0; j < pages->pages[i]->count; j++)
            *next++ = page_edge(&build->declared, pages->pages[i], j).source;
    barge_free(build->wanted_keys);
    build->wanted_keys = ids;
    build->declared_count = pages->edges;
}

/* How many `wanted_keys` there are: the own vertices that may have no edge on this rank. */
static uint64_t announced(const graph_build *build) { return build->wanted + build->declared_count; }

/* Tells the owners, for whom a vertex with no local edge is news. Both lists hold ids when it returns. */
static barge_status exchange_boundary(graph_build *build) {
    barge_context *context = build->context;
    if (!barge_failed(context)) list_ghost_ids(build);
    void *wanted = NULL;
    BARGE_TRY(barge_alltoallv(context, build->ghost_keys, build->ghost_counts, sizeof(uint64_t), &wanted,
                              build->wanted_counts));
    build->wanted_keys = wanted;
    for (int rank = 0; rank < barge_ranks(context); rank++) build->wanted += build->wanted_counts[rank];
    append_declared_ids(build);
    return BARGE_OK;
}

static void mark_wanted_keys(const graph_build *build) {
    const uint64_t count = announced(build);
    for (uint64_t i = 0; i < count; i++) barge_bits_set(build->present, build->wanted_keys[i]);
}

barge_status barge_build_dense_boundary(graph_build *build) {
    BARGE_TRY(exchange_boundary(build));
    for (uint64_t i = 0; i < build->ghosts; i++) build->ghost_keys[i] -= build->key_base;
    for (uint64_t i = 0; i < announced(build); i++) build->wanted_keys[i] -= build->key_base;
    mark_wanted_keys(build);
    return BARGE_OK;
}

static barge_status find_dense_keys(graph_build *build) {
    build->key_base = (uint32_t)build->lowest_id;
    build->keys = build->highest_id - build->lowest_id + 1;
    survey_edges(build);
    return barge_build_dense_boundary(build);
}

static void number_page(const graph_build *build, id_table *table, size_t index) {
    edge_page *stored = build->pages.pages[index];
    union {
        barge_edge edges[MOST_PAGE_EDGES];
        uint64_t ids[2 * MOST_PAGE_EDGES];
    } page;
    barge_page_read(&build->store, stored, page.edges);
    barge_id_table_number(table, page.ids, 2 * (size_t)stored->count);
    half_edge *numbers = (half_edge *)page_low_halves(stored);
    for (size_t i = 0; i < stored->count; i++)
        numbers[i] = (half_edge){.source = (uint32_t)page.edges[i].source, .target = (uint32_t)page.edges[i].target};
    stored->wide = false;
}

/* Replaces the ids in the pages by their numbers, in waves between which the table can grow. A wave could add a quarter
 * to the table at most, so that the room made for it is not much too large. */
static bool number_pages(const graph_build *build, id_table *table) {
    const size_t ids_per_page = 2 * build->store.page_edges;
    size_t first = 0;
    while (first < build->pages.count) {
        if (barge_failed(build->context)) return false;
        const size_t wave = barge_max(table->count / 4 / ids_per_page, FEWEST_WAVE_PAGES);
        const size_t end = barge_min(first + wave, build->pages.count);
        if (!barge_id_table_reserve(table, barge_min((end - first) * ids_per_page, 2 * build->pages.edges)))
            return false;
#pragma omp parallel for schedule(dynamic, 4) num_threads(barge_team(build->context, build->pages.edges))
        for (size_t i = first; i < end; i++) number_page(build, table, i);
        first = end;
    }
    return true;
}

static bool number_ids(id_table *table, uint64_t *ids, size_t count) {
    for (size_t first = 0; first < count; first += IDS_AT_A_TIME) {
        const size_t run = barge_min(count - first, IDS_AT_A_TIME);
        if (!barge_id_table_reserve(table, run)) return false;
        barge_id_table_number(table, ids + first, run);
    }
    return true;
}

/* Makes the ids in the table the keys, in place of any earlier ones. */
static void sort_ids(graph_build *build, const id_table *table, uint32_t **key_of_number) {
    barge_free(build->id_of_key);
    barge_free(*key_of_number);
    build->id_of_key = barge_id_table_sort(table, &build->keys, key_of_number);
    if (build->keys > most_keys)
        barge_fail(build->context, BARGE_ERROR_LIMIT, "rank %d would know more than 2^32 vertices; use more ranks",
                   barge_rank(build->context));
}

/* Leaves numbers in the pages and in the boundary's lists, unless this rank has a failure to report. */
static barge_status number_sparse_ids(graph_build *build, uint32_t **key_of_number) {
    __attribute__((cleanup(barge_id_table_release))) id_table table = {.context = build->context};
    if (number_pages(build, &table)) sort_ids(build, &table, key_of_number);
    BARGE_TRY(exchange_boundary(build));
    if (!number_ids(&table, build->ghost_keys, build->ghosts)) return BARGE_OK;
    if (!number_ids(&table, build->wanted_keys, announced(build))) return BARGE_OK;
    /* Some of those that were announced may be new. */
    if (announced(build) > 0) sort_ids(build, &table, key_of_number);
    return BARGE_OK;
}

static barge_status replace_ids_by_keys(graph_build *build) {
    BARGE_SCOPED uint32_t *key_of_number = NULL;
    BARGE_TRY(number_sparse_ids(build, &key_of_number));
    if (barge_failed(build->context) || !key_of_number) return BARGE_OK;
    for (uint64_t i = 0; i < build->ghosts; i++) build->ghost_keys[i] = key_of_number[build->ghost_keys[i]];
    for (uint64_t i = 0; i < announced(build); i++) build->wanted_keys[i] = key_of_number[build->wanted_keys[i]];
    /* The edges are stored anew, since they have to be binned by key. */
    barge_store_renumber(&build->store, &build->pages, &build->store, (number_table){.narrow = key_of_number});
    return BARGE_OK;
}

static barge_status find_sparse_keys(graph_build *build) {
    BARGE_TRY(replace_ids_by_keys(build));
    if (barge_failed(build->context) || !barge_store_take(&build->store, &build->pages)) return BARGE_OK;
    survey_edges(build);
    if (!barge_failed(build->context)) mark_wanted_keys(build);
    return BARGE_OK;
}

barge_status barge_build_keys(graph_build *build) {
    const uint64_t width = build->highest_id - build->lowest_id;
    const bool is_dense =
        build->highest_id < most_keys && is_dense_range(width, build->pages.edges, build->declared_pages.edges);
    build->graph->arcs = build->pages.edges;
    build->graph->summary.hashed_ids = !is_dense;
    BARGE_TRY(is_dense ? find_dense_keys(build) : find_sparse_keys(build));
    return barge_agree(build->context, "barge_builder_finish");
}
