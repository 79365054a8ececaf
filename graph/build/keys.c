/* Finds which vertices a rank knows, and gives them keys, in one of three ways. Tables grow with the rank's own edges
 * in each, and not with the whole graph.
 *
 * - Dense ids are their own keys.
 * - Scattered ids are marked in a bit set, and a key is the number of marks before the id. Dense ids look so to one of
 *   many ranks, since it has edges to only a few of them.
 * - Sparse ids are numbered in a hash table, and a key is the id's place in sorted order. */
#include "id_table.h"
#include "runtime/runtime.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

enum {
    FEWEST_WAVE_IDS = 1 << 17, /* enough to share among threads */
    IDS_AT_A_TIME = 1 << 16,   /* for which the table is made ready at once */
    /* A bit set and its counts take 1.5 bits an id, and a hash table about 50 bytes for each id that is there. The more
     * ranks there are, the more of a rank's edges have an id to themselves. */
    SCATTERED_IDS_PER_EDGE_AND_RANK = 8,
    MOST_SCATTERED_IDS_PER_EDGE = 256
};

static barge_range all_keys(const graph_build *build) { return (barge_range){.first = 0, .end = build->keys}; }

/* Bins then start at whole words of `present`. */
static void take_ids_as_keys(graph_build *build) {
    build->key_base = (uint32_t)(build->lowest_id >> FEWEST_BIN_BITS << FEWEST_BIN_BITS);
    build->keys = build->highest_id - build->key_base + 1;
}

static barge_status find_dense_keys(graph_build *build) {
    take_ids_as_keys(build);
    barge_build_degrees(build);
    barge_build_mark_ends(build, false);
    return barge_build_dense_boundary(build);
}

/* For when the pages have been stored again by key, and every key is a vertex. */
static void survey_new_keys(graph_build *build) {
    if (barge_failed(build->context) || !barge_store_take(&build->store, &build->pages)) return;
    barge_build_degrees(build);
    if (!barge_failed(build->context)) barge_bits_set_range(build->present, 0, build->keys);
}

/* Replaces the keys of the boundary, as `rewrite` does with ids. */
static void rewrite_boundary(const graph_build *build, id_rewriter *rewrite, void *user) {
    uint64_t *const lists[] = {build->ghost_keys, build->wanted_keys};
    const uint64_t counts[] = {build->ghosts, build->announced};
    for (size_t list = 0; list < 2; list++) {
#pragma omp parallel for schedule(static) num_threads(barge_team(build->context, counts[list]))
        for (uint64_t first = 0; first < counts[list]; first += MOST_PAGE_EDGES)
            rewrite(lists[list] + first, barge_min(counts[list] - first, MOST_PAGE_EDGES), user);
    }
}

typedef struct counted_bits {
    const uint64_t *bits;
    const uint32_t *before; /* per word */
    uint64_t first_id;      /* of the first bit */
} counted_bits;

BARGE_VECTORIZED static void count_marks_before(uint64_t *ids, size_t count, void *user) {
    const counted_bits marks = *(const counted_bits *)user;
    for (size_t i = 0; i < count; i++) {
        const uint64_t index = ids[i] - marks.first_id;
        const uint64_t word = index / BARGE_WORD_BITS;
        ids[i] = marks.before[word] + barge_count_bits(marks.bits[word] & (barge_bit(index) - 1));
    }
}

BARGE_VECTORIZED static uint32_t count_words(const uint64_t *bits, size_t words, uint32_t *before) {
    uint32_t count = 0;
    for (size_t word = 0; word < words; word++) {
        before[word] = count;
        count += barge_count_bits(bits[word]);
    }
    return count;
}

/* Closes the gaps between the keys that are vertices. */
static void compact_keys(graph_build *build) {
    barge_context *context = build->context;
    const size_t words = barge_bits_words(build->keys);
    BARGE_SCOPED uint32_t *before = barge_allocate(context, words, sizeof *before);
    if (barge_failed(context)) return;
    uint64_t *ids = barge_allocate(context, count_words(build->present, words, before), sizeof *ids);
    if (!ids) return;
    const uint64_t keys = barge_build_list_ids(build, all_keys(build), ids);

    counted_bits marks = {.bits = build->present, .before = before};
    rewrite_boundary(build, count_marks_before, &marks);
    marks.first_id = build->key_base;
    barge_store_rewrite(&build->pages, all_pages(&build->pages), &build->store, count_marks_before, &marks);
    build->id_of_key = ids;
    build->keys = keys;
    build->key_base = 0;
}

static barge_status find_scattered_keys(graph_build *build) {
    take_ids_as_keys(build);
    build->present = barge_allocate_zeroed(build->context, barge_bits_words(build->keys), sizeof *build->present);
    barge_build_mark_ends(build, true);
    BARGE_TRY(barge_build_dense_boundary(build));
    compact_keys(build);
    survey_new_keys(build);
    return BARGE_OK;
}

static void number_in_table(uint64_t *ids, size_t count, void *table) { barge_id_table_number(table, ids, count); }

/* Moves the edges to `numbered`, with numbers for ids, in waves between which the table can grow. A wave could add a
 * quarter to the table at most, so that the room made for it is not much too large. */
static bool number_pages(const graph_build *build, id_table *table, edge_store *numbered) {
    const page_list *list = &build->pages;
    barge_range wave = {0};
    while (wave.end < list->count && !barge_failed(build->context)) {
        const uint64_t most_ids = barge_max(barge_id_table_count(table) / 4, FEWEST_WAVE_IDS);
        uint64_t ids = 0;
        for (wave.first = wave.end; wave.end < list->count && ids < most_ids; wave.end++)
            ids += 2 * (uint64_t)list->pages[wave.end].count;
        if (barge_id_table_reserve(table, ids)) barge_store_rewrite(list, wave, numbered, number_in_table, table);
    }
    return !barge_failed(build->context);
}

static bool number_ids(id_table *table, uint64_t *ids, size_t count) {
    size_t first = 0;
    while (first < count) {
        const size_t end = barge_min(first + barge_max(barge_id_table_count(table) / 4, IDS_AT_A_TIME), count);
        if (!barge_id_table_reserve(table, end - first)) return false;
#pragma omp parallel for schedule(static) num_threads(barge_team(table->context, end - first))
        for (size_t run = first; run < end; run += MOST_PAGE_EDGES)
            barge_id_table_number(table, ids + run, barge_min(end - run, MOST_PAGE_EDGES));
        first = end;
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

/* Leaves numbers in `numbered` and in the boundary's lists, unless this rank has a failure to report. */
static barge_status number_sparse_ids(graph_build *build, edge_store *numbered, uint32_t **key_of_number) {
    barge_context *context = build->context;
    __attribute__((cleanup(barge_id_table_release))) id_table table = {.context = context};
    if (number_pages(build, &table, numbered)) sort_ids(build, &table, key_of_number);
    build->present = barge_allocate_zeroed(context, barge_bits_words(build->keys), sizeof *build->present);
    if (build->present) barge_bits_set_range(build->present, 0, build->keys);
    BARGE_TRY(barge_build_exchange_boundary(build));
    if (barge_failed(context) || !number_ids(&table, build->ghost_keys, build->ghosts)) return BARGE_OK;
    const size_t known = barge_id_table_count(&table);
    if (!number_ids(&table, build->wanted_keys, build->announced)) return BARGE_OK;
    /* Some of those that were announced may be new. */
    if (barge_id_table_count(&table) > known) sort_ids(build, &table, key_of_number);
    return BARGE_OK;
}

static void look_up_keys(uint64_t *numbers, size_t count, void *user) {
    const uint32_t *key_of_number = user;
    for (size_t i = 0; i < count; i++) numbers[i] = key_of_number[numbers[i]];
}

static barge_status replace_sparse_ids(graph_build *build) {
    barge_context *context = build->context;
    /* Numbers depend on timing, so the edges can be binned only once they have keys. */
    __attribute__((cleanup(barge_store_release))) edge_store numbered;
    barge_store_init(&numbered, context, &build->pool, (store_kind){.weighted = build->pages.weighted});
    BARGE_SCOPED uint32_t *key_of_number = NULL;
    BARGE_TRY(number_sparse_ids(build, &numbered, &key_of_number));
    if (barge_failed(context) || !key_of_number || !barge_store_take(&numbered, &build->pages)) return BARGE_OK;
    rewrite_boundary(build, look_up_keys, key_of_number);
    barge_store_rewrite(&build->pages, all_pages(&build->pages), &build->store, look_up_keys, key_of_number);
    return BARGE_OK;
}

static barge_status find_sparse_keys(graph_build *build) {
    build->graph->summary.hashed_ids = true;
    BARGE_TRY(replace_sparse_ids(build));
    survey_new_keys(build);
    return BARGE_OK;
}

barge_status barge_build_keys(graph_build *build) {
    const uint64_t width = build->highest_id - build->lowest_id;
    const uint64_t edges = build->pages.edges;
    const uint64_t declared = build->declared_pages.edges;
    const uint64_t ranks = (uint64_t)barge_ranks(build->context);
    const uint64_t ids_per_edge = barge_min(SCATTERED_IDS_PER_EDGE_AND_RANK * ranks, MOST_SCATTERED_IDS_PER_EDGE);
    const bool is_narrow = build->highest_id < most_keys;
    build->graph->arcs = edges;
    if (is_narrow && is_dense_range(width, edges, declared)) return find_dense_keys(build);
    if (is_narrow && width < ids_per_edge * (edges + declared) + FEW_IDS * BARGE_WORD_BITS)
        return find_scattered_keys(build);
    return find_sparse_keys(build);
}
