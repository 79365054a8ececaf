/* Turns names into ids. Each rank gets a range of the names in byte order and numbers them, so ids are dense, the same
 * on any number of ranks, and close together for names that are, such as the pages of one site. */
#include "runtime/runtime.h"
#include "sort/sort.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

enum { SAMPLES_PER_RANK = 128, SAMPLE_BYTES = 127, BATCH_EDGES = 256 };

typedef struct naming {
    graph_build *build;
    edge_store *store;
} naming;

static void name_page(int worker, uint64_t index, void *user) {
    graph_build *build = ((naming *)user)->build;
    edge_store *store = ((naming *)user)->store;
    edge_page *page = build->pages.pages[index];
    const double *weights = page_weights(store, page);
    for (size_t first = 0; first < page->count && !barge_failed(build->context); first += BATCH_EDGES) {
        const size_t count = barge_min(page->count - first, BATCH_EDGES);
        char digits[2 * BATCH_EDGES][BARGE_INTEGER_DIGITS];
        barge_text ends[2 * BATCH_EDGES];
        for (size_t i = 0; i < 2 * count; i++) {
            const barge_edge edge = page_edge(store, page, first + i / 2);
            ends[i] = (barge_text){
                digits[i], (size_t)(barge_format_integer(digits[i], i % 2 ? edge.target : edge.source) - digits[i])};
        }
        union {
            uint64_t numbers[2 * BATCH_EDGES];
            barge_edge edges[BATCH_EDGES];
        } named;
        if (barge_name_table_intern(build->name_table, worker, ends, 2 * count, named.numbers) &&
            store == &build->store)
            barge_store_append(&build->named, worker, named.edges, weights ? weights + first : NULL, count);
    }
    barge_store_recycle(store, worker, page);
}

/* Moves what was given as integers over to the names. Returns whether there was any. */
static bool name_integers(graph_build *build, edge_store *store) {
    if (!barge_store_take(store, &build->pages)) return false;
    naming work = {.build = build, .store = store};
    barge_deal(build->context, build->pages.edges, build->pages.count, PAGES_AT_A_TIME, name_page, &work);
    return build->pages.edges > 0;
}

typedef struct sample {
    char bytes[SAMPLE_BYTES];
    uint8_t size;
} sample;

typedef struct name_ranges {
    const barge_text *names;
    barge_text *splitters; /* per rank: the first name of its range */
    uint32_t ranks;
} name_ranges;

static uint32_t rank_of_name(size_t index, const void *user) {
    const name_ranges *ranges = user;
    uint32_t next;
    BARGE_BISECT(next, 1, ranges->ranks, barge_text_compare(ranges->splitters[next], ranges->names[index]) <= 0);
    return next - 1;
}

/* The splitters point into `*samples`, which the caller frees. */
static barge_status choose_ranges(barge_context *context, size_t count, const name_ranges *ranges, void **samples) {
    sample own[SAMPLES_PER_RANK] = {0};
    const size_t taken = ranges->names ? barge_min(count, SAMPLES_PER_RANK) : 0;
    for (size_t i = 0; i < taken; i++) {
        const barge_text name = ranges->names[barge_mix(i) % count];
        own[i].size = (uint8_t)barge_min(name.size, SAMPLE_BYTES);
        memcpy(own[i].bytes, name.bytes, own[i].size);
    }
    uint64_t total = taken;
    barge_status status = barge_reduce(context, &total, 1, BARGE_UINT64, BARGE_SUM);
    if (status == BARGE_OK) status = barge_allgather(context, own, taken * sizeof *own, samples, NULL);
    barge_text *texts = status == BARGE_OK ? barge_allocate(context, total, sizeof *texts) : NULL;
    for (size_t i = 0; texts && i < total; i++)
        texts[i] = (barge_text){((sample *)*samples)[i].bytes, ((sample *)*samples)[i].size};
    barge_pair *order = texts ? barge_sort_texts(context, texts, total) : NULL;
    for (size_t rank = 0; order && total > 0 && rank < ranges->ranks; rank++)
        ranges->splitters[rank] = texts[order[barge_share_start(total, rank, ranges->ranks)].value];
    barge_free(order);
    barge_free(texts);
    return status;
}

/* Leaves the directory sorted and without repeats, and returns each name's place in it, for the caller to free. */
static uint64_t *sort_directory(barge_context *context, barge_text_list *directory) {
    barge_pair *order = barge_sort_texts(context, directory->items, directory->count);
    barge_text *distinct = barge_allocate(context, directory->count, sizeof *distinct);
    uint64_t *places = barge_allocate(context, directory->count, sizeof *places);
    if (order && distinct && places) {
        const bool may_repeat = barge_ranks(context) > 1;
        size_t count = 0;
        for (size_t i = 0; i < directory->count; i++) {
            const barge_text name = directory->items[order[i].value];
            if (count == 0 || !may_repeat || !barge_text_equal(name, distinct[count - 1])) distinct[count++] = name;
            places[order[i].value] = count - 1;
        }
        barge_text *unsorted = directory->items;
        *directory = (barge_text_list){distinct, count, directory->storage};
        distinct = unsorted;
    }
    barge_free(order);
    barge_free(distinct);
    return places;
}

/* Fills `ids`, by the names' numbers on this rank. */
static barge_status number_names(graph_build *build, size_t count, uint64_t *ids) {
    barge_context *context = build->context;
    const uint32_t ranks = (uint32_t)barge_ranks(context);
    barge_text *names = barge_failed(context) ? NULL : barge_name_table_list(build->name_table);
    const name_ranges ranges = {names, barge_allocate_zeroed(context, ranks, sizeof(barge_text)), ranks};
    void *samples = NULL;
    barge_status status = choose_ranges(context, count, &ranges, &samples);
    route path = status == BARGE_OK ? barge_route_plan(context, count, rank_of_name, &ranges) : (route){0};
    if (status == BARGE_OK) status = barge_route_ask_texts(&path, names, &build->directory);
    barge_name_table_destroy(build->name_table);
    build->name_table = NULL;

    uint64_t *places = status == BARGE_OK ? sort_directory(context, &build->directory) : NULL;
    if (status == BARGE_OK) status = barge_first_places(context, build->directory.count, &build->directory_first_ids);
    for (size_t i = 0; status == BARGE_OK && i < path.asked; i++)
        places[i] += build->directory_first_ids[barge_rank(context)];
    if (status == BARGE_OK) status = barge_route_answer(&path, places, sizeof *places, ids);
    barge_route_release(&path);
    void *arrays[] = {names, ranges.splitters, samples, places};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    return status;
}

static void store_by_ids(graph_build *build, const uint64_t *ids) {
    if (barge_store_take(&build->named, &build->pages))
        barge_store_renumber(&build->named, &build->pages, &build->store, NULL, ids);
    barge_store_release(&build->named);
}

barge_status barge_build_directory(graph_build *build) {
    barge_context *context = build->context;
    uint64_t named = barge_name_table_count(build->name_table);
    barge_status status = barge_reduce(context, &named, 1, BARGE_UINT64, BARGE_MAX);
    if (status != BARGE_OK || !named) return status;
    name_integers(build, &build->store);
    uint64_t declares = name_integers(build, &build->declared) || build->declares_names;
    const size_t count = barge_name_table_count(build->name_table);
    uint64_t *ids = barge_allocate(context, count, sizeof *ids);
    status = barge_reduce(context, &declares, 1, BARGE_UINT64, BARGE_MAX);
    if (status == BARGE_OK) status = number_names(build, count, ids);
    if (status == BARGE_OK) store_by_ids(build, ids);
    barge_free(ids);
    /* Every name is a vertex, whether or not it has an edge. */
    for (size_t i = 0; status == BARGE_OK && declares && i < build->directory.count && !barge_failed(context); i++) {
        const uint64_t id = build->directory_first_ids[barge_rank(context)] + i;
        barge_store_append(&build->declared, 0, &(barge_edge){id, id}, NULL, 1);
    }
    return status;
}

static uint32_t rank_in_directory(size_t slot, const void *user) {
    const graph_build *build = user;
    return barge_range_owner(build->directory_first_ids, (uint32_t)barge_ranks(build->context),
                             build->graph->ids[slot]);
}

barge_status barge_build_names(graph_build *build) {
    barge_context *context = build->context;
    if (!build->directory_first_ids) return BARGE_OK;
    route path = barge_route_plan(context, build->graph->slots, rank_in_directory, build);
    void *asked = NULL;
    barge_status status = barge_route_ask(&path, build->graph->ids, sizeof(uint64_t), &asked);
    barge_text *names = status == BARGE_OK ? barge_allocate(context, path.asked, sizeof *names) : NULL;
    const uint64_t first = build->directory_first_ids[barge_rank(context)];
    for (size_t i = 0; names && i < path.asked; i++) names[i] = build->directory.items[((uint64_t *)asked)[i] - first];
    if (status == BARGE_OK) status = barge_route_answer_texts(&path, names, &build->graph->names);
    barge_free(names);
    barge_free(asked);
    barge_route_release(&path);
    return status;
}
