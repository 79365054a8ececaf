/* Finds which vertices a rank knows. Dense ids index tables directly; others are first replaced by their places in
 * sorted order, which are dense. Either way the tables grow with the rank's own edges, not with the whole graph. */
#include "id_table.h"
#include "runtime/runtime.h"
#include "stages.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <omp.h>

static bool ids_are_dense(const graph_build *build) {
    return build->highest_id < most_keys &&
           build->highest_id - build->lowest_id < 4 * build->pages.edges + 2 * build->declared_pages.edges + 4096;
}

/* The first key whose id is at least `id`. */
static uint64_t key_from(const graph_build *build, uint64_t id) {
    uint64_t key;
    BARGE_BISECT(key, 0, build->keys, id_of_key(build, key) < id);
    return key;
}

static uint64_t first_key_of_rank(const graph_build *build, int rank) {
    return rank < barge_ranks(build->context) ? key_from(build, build->graph->first_ids[rank]) : build->keys;
}

static uint64_t survey_page(const graph_build *build, size_t index, uint64_t *restrict seen) {
    const edge_page *page = build->pages.pages[index], *following = page_after(&build->pages, index);
    const half_edge *edges = page_low_halves(page);
    uint64_t *restrict degrees = build->row_cursors;
    const uint32_t base = build->key_base, own_base = base + (uint32_t)build->first_own_key;
    uint64_t short_edges = 0;
    for (size_t i = 0, count = page->count; i < count; i++) {
        const uint32_t key = edges[i].target - base;
        __builtin_prefetch(page_low_halves(following) + i);
        degrees[edges[i].source - own_base]++;
        seen[key / 64] |= (uint64_t)1 << (key % 64);
        short_edges += is_short_edge(edges[i].source, edges[i].target);
    }
    return short_edges;
}

/* Counts out-degrees, and marks the targets as present; a source is known by its degree. */
static bool survey_edges(graph_build *build) {
    barge_context *context = build->context;
    const size_t threads = (size_t)barge_team(context, build->pages.edges), words = (build->keys / 512 + 1) * 8;
    build->first_own_key = first_key_of_rank(build, barge_rank(context));
    build->own_keys = first_key_of_rank(build, barge_rank(context) + 1) - build->first_own_key;
    build->row_cursors = barge_allocate_zeroed(context, build->own_keys, sizeof(uint64_t));
    uint64_t *seen = build->present = barge_allocate_zeroed(context, threads * words, sizeof *seen);
    if (!build->row_cursors || !seen) return false;
    uint64_t short_edges = 0;
#pragma omp parallel num_threads(threads)
    {
#pragma omp for schedule(dynamic) reduction(+ : short_edges)
        for (size_t bin = 0; bin < STORE_BINS; bin++)
            for (size_t i = build->pages.bin_starts[bin]; i < build->pages.bin_starts[bin + 1]; i++)
                short_edges += survey_page(build, i, seen + (size_t)omp_get_thread_num() * words);
#pragma omp for schedule(static)
        for (size_t word = 0; word < words; word++)
            for (size_t thread = 1; thread < threads; thread++) seen[word] |= seen[thread * words + word];
    }
    build->graph->has_locality = 3 * short_edges > build->pages.edges;
    return true;
}

/* Lists the ids that this rank has edges to and others own. Before sparse ids have keys, all of them are present. */
static bool list_ghost_ids(graph_build *build) {
    const int ranks = barge_ranks(build->context), own = barge_rank(build->context);
    const uint64_t own_keys = first_key_of_rank(build, own + 1) - first_key_of_rank(build, own);
    const uint64_t most_ghosts = barge_min(build->keys - own_keys, build->graph->arcs);
    build->ghost_keys = barge_allocate(build->context, most_ghosts + 1, sizeof(uint64_t));
    build->ghost_counts = barge_allocate_zeroed(build->context, (size_t)ranks, sizeof(uint64_t));
    build->wanted_counts = barge_allocate(build->context, (size_t)ranks, sizeof(uint64_t));
    if (!build->ghost_keys || !build->ghost_counts) return false;
    uint64_t ghosts = 0;
    for (int rank = 0; rank < ranks; rank++) {
        if (rank == own) continue;
        for (uint64_t key = first_key_of_rank(build, rank), end = first_key_of_rank(build, rank + 1); key < end;
             key++) {
            build->ghost_keys[ghosts] = id_of_key(build, key);
            ghosts += !build->present || key_is_present(build, key);
        }
        build->ghost_counts[rank] = ghosts - build->ghosts;
        build->ghosts = ghosts;
    }
    return true;
}

static void append_declared_ids(graph_build *build) {
    const page_list *pages = &build->declared_pages;
    uint64_t *ids = pages->edges > 0 ? barge_allocate(build->context, build->wanted + pages->edges, sizeof *ids) : NULL;
    if (!ids) return;
    memcpy(ids, build->wanted_keys, build->wanted * sizeof *ids);
    for (size_t i = 0; i < pages->count; i++)
        for (size_t j = 0; j < pages->pages[i]->count; j++)
            ids[build->wanted + build->declared_count++] = page_edge(&build->declared, pages->pages[i], j).source;
    barge_free(build->wanted_keys);
    build->wanted_keys = ids;
}

/* The own vertices that may have no edge on this rank. */
static uint64_t announced(const graph_build *build) { return build->wanted + build->declared_count; }

/* Tells the owners, for whom a vertex with no local edge is news. Both lists hold ids when it returns. */
static barge_status exchange_boundary(graph_build *build) {
    if (!barge_failed(build->context)) list_ghost_ids(build);
    void *wanted = NULL;
    const barge_status status = barge_alltoallv(build->context, build->ghost_keys, build->ghost_counts,
                                                sizeof(uint64_t), &wanted, build->wanted_counts);
    build->wanted_keys = wanted;
    for (int rank = 0; status == BARGE_OK && rank < barge_ranks(build->context); rank++)
        build->wanted += build->wanted_counts[rank];
    if (status == BARGE_OK) append_declared_ids(build);
    return status;
}

static void mark_wanted_keys(graph_build *build) {
    for (uint64_t i = 0; i < announced(build); i++)
        build->present[build->wanted_keys[i] / 64] |= (uint64_t)1 << (build->wanted_keys[i] % 64);
}

barge_status barge_build_dense_boundary(graph_build *build) {
    const barge_status status = exchange_boundary(build);
    if (status != BARGE_OK) return status;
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

typedef union page_ids {
    barge_edge edges[MOST_PAGE_EDGES];
    uint64_t ids[2 * MOST_PAGE_EDGES];
} page_ids;

static void number_page(const graph_build *build, id_table *table, size_t index) {
    edge_page *stored = build->pages.pages[index];
    page_ids page;
    barge_page_read(&build->store, stored, page.edges);
    barge_id_table_number(table, page.ids, 2 * (size_t)stored->count);
    half_edge *numbers = (half_edge *)page_low_halves(stored);
    for (size_t i = 0; i < stored->count; i++)
        numbers[i] = (half_edge){(uint32_t)page.edges[i].source, (uint32_t)page.edges[i].target};
    stored->wide = false;
}

/* Replaces the ids in the pages by their numbers, in waves between which the table can grow. */
static bool number_pages(const graph_build *build, id_table *table) {
    const size_t ids_per_page = 2 * build->store.page_edges;
    for (size_t first = 0, end; first < build->pages.count; first = end) {
        end = barge_min(first + barge_max(table->count / 4 / ids_per_page, 64), build->pages.count);
        if (!barge_id_table_reserve(table, barge_min((end - first) * ids_per_page, 2 * build->pages.edges)))
            return false;
#pragma omp parallel for schedule(dynamic, 4) num_threads(barge_team(build->context, build->pages.edges))
        for (size_t i = first; i < end; i++) number_page(build, table, i);
    }
    return true;
}

static bool number_ids(id_table *table, uint64_t *ids, size_t count) {
    enum { RUN = 1 << 16 };
    for (size_t first = 0; first < count; first += RUN) {
        if (!barge_id_table_reserve(table, barge_min(RUN, count - first))) return false;
        barge_id_table_number(table, ids + first, barge_min(RUN, count - first));
    }
    return true;
}

static bool sort_ids(graph_build *build, const id_table *table, uint32_t **key_of_number) {
    barge_free(build->id_of_key);
    barge_free(*key_of_number);
    build->id_of_key = barge_id_table_sort(table, &build->keys, key_of_number);
    if (build->keys > most_keys)
        barge_fail(build->context, BARGE_ERROR_LIMIT, "rank %d would know more than 2^32 vertices; use more ranks",
                   barge_rank(build->context));
    return !barge_failed(build->context);
}

static barge_status find_sparse_keys(graph_build *build) {
    id_table table = {.context = build->context};
    uint32_t *keys = NULL;
    if (number_pages(build, &table)) sort_ids(build, &table, &keys);
    const barge_status status = exchange_boundary(build);
    const bool has_keys = status == BARGE_OK && keys && number_ids(&table, build->ghost_keys, build->ghosts) &&
                          number_ids(&table, build->wanted_keys, announced(build)) &&
                          (announced(build) == 0 || sort_ids(build, &table, &keys));
    barge_id_table_release(&table);
    if (has_keys) {
        for (uint64_t i = 0; i < build->ghosts; i++) build->ghost_keys[i] = keys[build->ghost_keys[i]];
        for (uint64_t i = 0; i < announced(build); i++) build->wanted_keys[i] = keys[build->wanted_keys[i]];
        barge_store_renumber(&build->store, &build->pages, &build->store, keys, NULL);
    }
    barge_free(keys);
    if (has_keys && !barge_failed(build->context) && barge_store_take(&build->store, &build->pages) &&
        survey_edges(build))
        mark_wanted_keys(build);
    return status;
}

barge_status barge_build_keys(graph_build *build) {
    build->graph->arcs = build->pages.edges;
    build->graph->summary.hashed_ids = !ids_are_dense(build);
    const barge_status status = build->graph->summary.hashed_ids ? find_sparse_keys(build) : find_dense_keys(build);
    return status == BARGE_OK ? barge_agree(build->context, "barge_builder_finish") : status;
}
