/* Turns names into ids, by a sample sort across the ranks. Each rank gets a range of the names in byte order and
 * numbers them, so ids are dense, the same on any number of ranks, and close together for names that are, such as the
 * pages of one site. */
#include "runtime/runtime.h"
#include "sort/sort.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

enum { BATCH_EDGES = 256 }; /* few enough for their digits to fit the stack */

typedef struct naming {
    graph_build *build;
    edge_store *store;
} naming;

static void name_page(int worker, uint64_t index, void *user) {
    const naming *work = user;
    graph_build *build = work->build;
    const page_reader page = reader_of(&build->pages, index);
    const bool holds_edges = work->store == &build->store, has_sides = build->graph->summary.bipartite;
    for (size_t first = 0; first < page.count; first += BATCH_EDGES) {
        if (barge_failed(build->context)) break;
        const size_t count = barge_min(page.count - first, BATCH_EDGES);
        char digits[2 * BATCH_EDGES][BARGE_INTEGER_DIGITS];
        barge_text ends[2 * BATCH_EDGES];
        for (size_t i = 0; i < count; i++) {
            const barge_edge edge = edge_at(&page, first + i);
            ends[2 * i] = in_decimal(id_as_given(build->graph, edge.source), digits[2 * i]);
            ends[2 * i + 1] = in_decimal(id_as_given(build->graph, edge.target), digits[2 * i + 1]);
        }
        union {
            uint64_t numbers[2 * BATCH_EDGES];
            barge_edge edges[BATCH_EDGES];
        } named;
        if (!barge_name_table_intern(build->name_table, worker, ends, 2 * count, named.numbers)) break;
        for (size_t i = 0; has_sides && i < count; i++) {
            const barge_edge edge = edge_at(&page, first + i);
            named.edges[i].source = id_on_side(named.edges[i].source, barge_side_of(edge.source));
            named.edges[i].target = id_on_side(named.edges[i].target, barge_side_of(edge.target));
        }
        double weights[BATCH_EDGES];
        for (size_t i = 0; build->pages.weighted && i < count; i++) weights[i] = weight_at(&page, first + i);
        if (holds_edges)
            barge_store_append(&build->named, worker, named.edges, weights, count);
        else if (has_sides)
            barge_store_append(&build->declared_names, worker, named.edges, NULL, count);
    }
    barge_page_discard(&build->pages, index);
}

/* Moves what was given as integers over to the names. Returns whether there was any. */
static bool name_integers(graph_build *build, edge_store *store) {
    if (!barge_store_take(store, &build->pages)) return false;
    naming work = {.build = build, .store = store};
    barge_deal(build->context, build->pages.edges, build->pages.count, PAGES_AT_A_TIME, name_page, &work);
    return build->pages.edges > 0;
}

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

/* Sends each name to the rank of its range, by `*path`. They arrive in `sorted_names`. */
static barge_status send_names(graph_build *build, const barge_text *names, size_t count, route *path) {
    barge_context *context = build->context;
    __attribute__((cleanup(barge_text_list_release))) barge_text_list splitters;
    BARGE_TRY(barge_text_splitters_find(context, names, count, &splitters));
    const name_ranges ranges = {.names = names, .splitters = splitters.items, .ranks = (uint32_t)barge_ranks(context)};
    *path = barge_route_plan(context, count, rank_of_name, &ranges);
    return barge_route_ask_texts(path, names, &build->sorted_names);
}

/* Leaves the names sorted and without repeats, and sets the place that each has among them. */
static void sort_names(barge_context *context, barge_text_list *names, uint64_t *places) {
    const size_t count = names->count, parts = (size_t)barge_team(context, count);
    BARGE_SCOPED barge_pair *order = barge_sort_texts(context, names->items, count);
    BARGE_SCOPED uint64_t *starts = barge_allocate(context, parts, sizeof *starts);
    BARGE_SCOPED barge_text *distinct = barge_allocate(context, count, sizeof *distinct);
    if (barge_failed(context)) return;
    const bool may_repeat = barge_ranks(context) > 1;
    const barge_text *items = names->items;
    /* A pair's key now says whether its name is new. */
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++) {
        const barge_range own = barge_range_even(count, part, parts);
        uint64_t found = 0;
        for (size_t i = own.first; i < own.end; i++) {
            order[i].key = !may_repeat || i == 0 || !barge_text_equal(items[order[i].value], items[order[i - 1].value]);
            found += order[i].key;
        }
        starts[part] = found;
    }
    names->count = barge_scan(starts, parts, starts);
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++) {
        const barge_range own = barge_range_even(count, part, parts);
        uint64_t next = starts[part];
        for (size_t i = own.first; i < own.end; i++) {
            if (order[i].key) distinct[next++] = items[order[i].value];
            places[order[i].value] = next - 1;
        }
    }
    barge_free(names->items);
    names->items = distinct;
    distinct = NULL;
}

/* Sorts the `count` names that this rank has listed in `sorted_names`, with those of the others, and gives their ids.
 */
static barge_status sort_across_ranks(graph_build *build, size_t count, uint64_t *ids) {
    barge_context *context = build->context;
    BARGE_SCOPED barge_text *names = build->sorted_names.items;
    build->sorted_names = (barge_text_list){0};
    SCOPED_ROUTE route path = {0};
    BARGE_TRY(send_names(build, names, count, &path));
    barge_name_table_destroy(build->name_table);
    build->name_table = NULL;

    BARGE_SCOPED uint64_t *places = barge_allocate(context, path.asked, sizeof *places);
    sort_names(context, &build->sorted_names, places);
    BARGE_TRY(barge_first_places(context, build->sorted_names.count, &build->first_name_ids));
    for (size_t i = 0; i < path.asked; i++) places[i] += build->first_name_ids[barge_rank(context)];
    return barge_route_answer(&path, places, sizeof *places, ids);
}

/* Fills `ids`, by the names' numbers on this rank. */
static barge_status number_names(graph_build *build, uint64_t *ids) {
    barge_context *context = build->context;
    const size_t count = barge_name_table_count(build->name_table);
    BARGE_SCOPED uint32_t *numbers = barge_allocate(context, count, sizeof *numbers);
    BARGE_SCOPED uint64_t *listed_ids = barge_allocate(context, count, sizeof *listed_ids);
    build->sorted_names =
        (barge_text_list){.items = barge_allocate(context, count, sizeof(barge_text)), .count = count};
    BARGE_TRY(barge_agree(context, "numbering names"));
    barge_name_table_list(build->name_table, build->sorted_names.items, numbers);
    if (barge_ranks(context) > 1) {
        BARGE_TRY(sort_across_ranks(build, count, listed_ids));
    } else {
        /* The names stay in the table until their slots get them. */
        sort_names(context, &build->sorted_names, listed_ids);
        BARGE_TRY(barge_first_places(context, count, &build->first_name_ids));
    }
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t i = 0; i < count; i++) ids[numbers[i]] = listed_ids[i];
    return BARGE_OK;
}

static void look_up_ids(uint64_t *numbers, size_t count, void *user) {
    const uint64_t *ids = user;
    for (size_t i = 0; i < count; i++) numbers[i] = ids[numbers[i]];
}

static void renumber(graph_build *build, edge_store *from, edge_store *into, uint64_t *ids) {
    if (barge_store_take(from, &build->pages))
        barge_store_rewrite(&build->pages, all_pages(&build->pages), into, look_up_ids, ids);
    barge_store_release(from);
}

static barge_status store_by_ids(graph_build *build) {
    const size_t count = barge_name_table_numbers(build->name_table);
    const size_t sides = build->graph->summary.bipartite ? 2 : 1;
    if (sides * count > (size_t)UINT32_MAX + 1)
        barge_fail(build->context, BARGE_ERROR_LIMIT,
                   "a rank has over 2^31 names of a bipartite graph; use more ranks");
    BARGE_SCOPED uint64_t *ids = barge_allocate_zeroed(build->context, sides * count, sizeof *ids);
    BARGE_TRY(number_names(build, ids));
    if (sides == 2) {
        /* From the last, so that no entry is overwritten before it is read. */
        for (size_t number = 2 * count; number-- > 0;) ids[number] = id_on_side(ids[number / 2], barge_side_of(number));
        renumber(build, &build->declared_names, &build->declared, ids);
    }
    renumber(build, &build->named, &build->store, ids);
    return BARGE_OK;
}

barge_status barge_build_name_ids(graph_build *build) {
    barge_context *context = build->context;
    uint64_t most_names = barge_name_table_count(build->name_table);
    BARGE_TRY(barge_reduce(context, &most_names, 1, BARGE_UINT64, BARGE_MAX));
    if (most_names == 0) return BARGE_OK;

    name_integers(build, &build->store);
    const bool declared_integers = name_integers(build, &build->declared);
    uint64_t anyone_declares = declared_integers || build->declares_names;
    BARGE_TRY(barge_reduce(context, &anyone_declares, 1, BARGE_UINT64, BARGE_MAX));
    BARGE_TRY(store_by_ids(build));
    if (!anyone_declares || build->graph->summary.bipartite) return BARGE_OK;

    /* Every name is a vertex, whether or not it has an edge. */
    const uint64_t first_id = build->first_name_ids[barge_rank(context)];
    const barge_range own = {.first = first_id, .end = first_id + build->sorted_names.count};
    barge_store_declare_range(&build->declared, 0, own);
    return BARGE_OK;
}

static uint32_t rank_with_name(size_t slot, const void *user) {
    const graph_build *build = user;
    return barge_range_owner(build->first_name_ids, (uint32_t)barge_ranks(build->context),
                             id_as_given(build->graph, build->graph->ids[slot]));
}

barge_status barge_build_names(graph_build *build) {
    if (!build->first_name_ids) return BARGE_OK;
    barge_context *context = build->context;
    barge_graph *graph = build->graph;
    SCOPED_ROUTE route path = barge_route_plan(context, graph->slots, rank_with_name, build);
    BARGE_SCOPED void *received = NULL;
    BARGE_TRY(barge_route_ask(&path, graph->ids, sizeof *graph->ids, &received));
    const uint64_t *asked = received;
    const uint64_t first_id = build->first_name_ids[barge_rank(context)];
    BARGE_SCOPED barge_text *names = barge_allocate(context, path.asked, sizeof *names);
    if (names) {
#pragma omp parallel for schedule(static) num_threads(barge_team(context, path.asked))
        for (size_t i = 0; i < path.asked; i++)
            names[i] = build->sorted_names.items[id_as_given(graph, asked[i]) - first_id];
    }
    BARGE_TRY(barge_route_answer_texts(&path, names, &graph->names));
    barge_text_list_release(&build->sorted_names);
    barge_name_table_destroy(build->name_table);
    build->name_table = NULL;
    graph->summary.named = true;
    return BARGE_OK;
}
