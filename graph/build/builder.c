#include "runtime/runtime.h"
#include "stages.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

#include <stdio.h>

enum { BATCH_EDGES = 512 };

typedef struct edge_tally {
    _Alignas(64) uint64_t edges, dropped_loops;
} edge_tally;

struct barge_builder {
    graph_build build;
    barge_graph_options options;
    edge_tally *given; /* per worker */
};

barge_status barge_builder_create(barge_context *context, const barge_graph_options *options, barge_builder **created) {
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (!created) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `created` is null", __func__);
    const barge_graph_options chosen = options ? *options : (barge_graph_options){0};
    barge_builder *builder = barge_allocate_zeroed(context, 1, sizeof *builder);
    if (builder) {
        builder->options = chosen;
        builder->build.context = context;
        builder->given = barge_allocate_zeroed(context, (size_t)barge_threads(context), sizeof(edge_tally));
        barge_store_init(&builder->build.store, context, chosen.weighted, true);
        barge_store_init(&builder->build.named, context, chosen.weighted, false);
        barge_store_init(&builder->build.declared, context, false, false);
        builder->build.name_table = barge_name_table_create(context);
    }
    char call[96];
    snprintf(call, sizeof call, "%s with options %d, %d, %d, %d, %u, %d", __func__, chosen.undirected, chosen.weighted,
             chosen.drop_loops, chosen.repeats, chosen.arrangement.layouts, chosen.arrangement.partitioner != NULL);
    const barge_status status = barge_agree(context, call);
    if (created) *created = status == BARGE_OK ? builder : NULL;
    if (status != BARGE_OK) barge_builder_destroy(builder);
    return status;
}

/* Stores the edges that are not loops, as they are or turned round. Returns how many, or SIZE_MAX on failure. */
static size_t store_without_loops(edge_store *store, int worker, const barge_edge *edges, const double *weights,
                                  size_t count, bool reversed) {
    barge_edge kept_edges[BATCH_EDGES];
    double kept_weights[BATCH_EDGES];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        kept_edges[kept] = reversed ? (barge_edge){edges[i].target, edges[i].source} : edges[i];
        if (weights) kept_weights[kept] = weights[i];
        kept += edges[i].source != edges[i].target;
    }
    return barge_store_append(store, worker, kept_edges, kept_weights, kept) ? kept : SIZE_MAX;
}

static bool store_batch(barge_builder *builder, edge_store *store, int worker, const barge_edge *edges,
                        const double *weights, size_t count) {
    graph_build *build = &builder->build;
    size_t kept = count;
    if (builder->options.drop_loops)
        kept = store_without_loops(store, worker, edges, weights, count, false);
    else if (!barge_store_append(store, worker, edges, weights, count))
        return false;
    if (kept == SIZE_MAX) return false;
    builder->given[worker].edges += kept;
    builder->given[worker].dropped_loops += count - kept;
    if (kept < count && store == &build->named) build->declares_names = true;
    for (size_t i = 0; kept < count && store == &build->store && i < count; i++)
        if (edges[i].source == edges[i].target && !barge_store_append(&build->declared, worker, &edges[i], NULL, 1))
            return false;
    return !builder->options.undirected || store_without_loops(store, worker, edges, weights, count, true) != SIZE_MAX;
}

static barge_status check_batch(const barge_builder *builder, int worker, const void *items, bool lacks_weights,
                                size_t count) {
    if (!builder) return BARGE_ERROR_ARGUMENT;
    barge_context *context = builder->build.context;
    if (worker < 0 || worker >= barge_threads(context))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the builder has no worker %d", worker);
    else if (count > 0 && (!items || (builder->options.weighted && lacks_weights)))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the edges, their weights or the vertices are null");
    else
        return BARGE_OK;
    return BARGE_ERROR_ARGUMENT;
}

barge_status barge_builder_add(barge_builder *builder, int worker, const barge_edge *edges, const double *weights,
                               size_t count) {
    barge_status status = check_batch(builder, worker, edges, !weights, count);
    for (size_t first = 0; first < count && status == BARGE_OK; first += BATCH_EDGES)
        if (!store_batch(builder, &builder->build.store, worker, edges + first,
                         builder->options.weighted ? weights + first : NULL, barge_min(count - first, BATCH_EDGES)))
            status = BARGE_ERROR_MEMORY;
    return status;
}

barge_status barge_builder_add_named(barge_builder *builder, int worker, const barge_text *ends, const double *weights,
                                     size_t count) {
    barge_status status = check_batch(builder, worker, ends, !weights, count);
    for (size_t first = 0; first < count && status == BARGE_OK; first += BATCH_EDGES) {
        const size_t batch = barge_min(count - first, BATCH_EDGES);
        union {
            uint64_t numbers[2 * BATCH_EDGES];
            barge_edge edges[BATCH_EDGES];
        } named;
        if (!barge_name_table_intern(builder->build.name_table, worker, ends + 2 * first, 2 * batch, named.numbers) ||
            !store_batch(builder, &builder->build.named, worker, named.edges,
                         builder->options.weighted ? weights + first : NULL, batch))
            status = BARGE_ERROR_MEMORY;
    }
    return status;
}

barge_status barge_builder_add_vertices(barge_builder *builder, int worker, const uint64_t *ids, size_t count) {
    barge_status status = check_batch(builder, worker, ids, false, count);
    for (size_t i = 0; i < count && status == BARGE_OK; i++)
        if (!barge_store_append(&builder->build.declared, worker, &(barge_edge){ids[i], ids[i]}, NULL, 1))
            status = BARGE_ERROR_MEMORY;
    return status;
}

barge_status barge_builder_add_named_vertices(barge_builder *builder, int worker, const barge_text *names,
                                              size_t count) {
    barge_status status = check_batch(builder, worker, names, false, count);
    uint64_t numbers[NAME_BATCH];
    for (size_t first = 0; first < count && status == BARGE_OK; first += NAME_BATCH)
        if (!barge_name_table_intern(builder->build.name_table, worker, names + first,
                                     barge_min(count - first, NAME_BATCH), numbers))
            status = BARGE_ERROR_MEMORY;
    if (status == BARGE_OK && count > 0 && !builder->build.declares_names) builder->build.declares_names = true;
    return status;
}

void barge_build_release(graph_build *build) {
    barge_store_release(&build->store);
    barge_store_release(&build->declared);
    barge_store_release(&build->named);
    barge_name_table_destroy(build->name_table);
    barge_text_list_release(&build->directory);
    void *arrays[] = {build->pages.pages, build->declared_pages.pages, build->directory_first_ids, build->id_of_key,
                      build->present,     build->row_cursors,          build->ghost_keys,          build->ghost_counts,
                      build->wanted_keys, build->wanted_counts,        build->target_of_key};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    *build = (graph_build){.context = build->context, .graph = build->graph};
}

void barge_builder_destroy(barge_builder *builder) {
    if (!builder) return;
    barge_build_release(&builder->build);
    barge_graph_destroy(builder->build.graph);
    barge_free(builder->given);
    barge_free(builder);
}

static barge_status summarize(const barge_builder *builder, barge_graph *graph) {
    enum { COLLAPSED, COLLAPSED_LOOPS, HASHED, GIVEN, DROPPED, SUMS };
    barge_graph_summary *summary = &graph->summary;
    uint64_t sums[SUMS] = {builder->build.collapsed_arcs, builder->build.collapsed_loops, summary->hashed_ids};
    for (int worker = 0; worker < barge_threads(graph->context); worker++) {
        sums[GIVEN] += builder->given[worker].edges;
        sums[DROPPED] += builder->given[worker].dropped_loops;
    }
    const barge_status status = barge_reduce(graph->context, sums, SUMS, BARGE_UINT64, BARGE_SUM);
    summary->collapsed_edges = summary->undirected ? (sums[COLLAPSED] + sums[COLLAPSED_LOOPS]) / 2 : sums[COLLAPSED];
    summary->edges = sums[GIVEN] - summary->collapsed_edges;
    summary->dropped_loops = sums[DROPPED];
    summary->named = graph->names.items != NULL;
    summary->hashed_ids = sums[HASHED] > 0;
    return status == BARGE_OK ? barge_graph_take_stock(graph) : status;
}

static barge_status run_stages(barge_builder *builder, const uint64_t *first_ids) {
    graph_build *build = &builder->build;
    const barge_graph_options *options = &builder->options;
    build->graph->context = build->context;
    build->graph->summary =
        (barge_graph_summary){.method = "range", .undirected = options->undirected, .weighted = options->weighted};
    barge_progress(build->context, "building", 0);
    barge_status status = barge_build_directory(build);
    if (status == BARGE_OK) status = barge_build_distribute(build, first_ids);
    if (status == BARGE_OK) status = barge_build_keys(build);
    if (status != BARGE_OK) return status;
    barge_progress(build->context, "building", 0.25);
    barge_build_slots(build);
    status = barge_build_ghosts(build);
    if (status == BARGE_OK) status = barge_build_names(build);
    if (status != BARGE_OK) return status;
    const bool has_rows = barge_build_csr(build);
    barge_build_release(build);
    if (has_rows && options->repeats != BARGE_KEEP_ALL) barge_build_collapse(build, options->repeats);
    barge_progress(build->context, "building", 0.75);
    return summarize(builder, build->graph);
}

static barge_status finish_rows(barge_builder *builder, const uint64_t *first_ids, barge_graph **created) {
    graph_build *build = &builder->build;
    build->graph = barge_allocate_zeroed(build->context, 1, sizeof *build->graph);
    barge_status status = barge_agree(build->context, "barge_builder_finish");
    if (status == BARGE_OK) status = run_stages(builder, first_ids);
    *created = status == BARGE_OK ? build->graph : NULL;
    if (status == BARGE_OK) build->graph = NULL;
    barge_builder_destroy(builder);
    return status;
}

barge_status barge_builder_finish_placed(barge_builder *builder, const uint64_t *first_places, barge_graph **created) {
    const int rank = barge_rank(builder->build.context);
    for (uint64_t place = first_places[rank]; place < first_places[rank + 1]; place++)
        if (barge_builder_add_vertices(builder, 0, &place, 1) != BARGE_OK) break;
    const barge_status status = finish_rows(builder, first_places, created);
    if (status != BARGE_OK || barge_ranks((*created)->context) == 1) return status;
    barge_free((*created)->first_ids);
    (*created)->first_ids = NULL;
    (*created)->owners = OWNERS_BY_DIRECTORY;
    return BARGE_OK;
}

barge_status barge_builder_finish(barge_builder *builder, barge_graph **created) {
    if (created) *created = NULL;
    if (!builder) return BARGE_ERROR_ARGUMENT;
    if (!created) barge_fail(builder->build.context, BARGE_ERROR_ARGUMENT, "the place for the new graph is null");
    const barge_arrangement wanted = builder->options.arrangement;
    barge_graph *graph = NULL;
    barge_status status = finish_rows(builder, NULL, &graph);
    if (status == BARGE_OK) status = barge_graph_arrange(&graph, wanted);
    if (created) *created = graph;
    return status;
}

typedef struct edge_arrays {
    barge_context *context;
    barge_builder *builder;
    const barge_edge *edges;
    const double *weights;
    size_t count;
} edge_arrays;

static void add_batch_of_arrays(int worker, uint64_t batch, void *user) {
    const edge_arrays *given = user;
    const size_t first = batch * BATCH_EDGES;
    if (barge_failed(given->context)) return;
    barge_builder_add(given->builder, worker, given->edges ? given->edges + first : NULL,
                      given->weights ? given->weights + first : NULL, barge_min(given->count - first, BATCH_EDGES));
}

barge_status barge_graph_create(barge_context *context, const barge_edge *edges, const double *weights, size_t count,
                                const barge_graph_options *options, barge_graph **created) {
    if (created) *created = NULL;
    barge_builder *builder = NULL;
    const barge_status status = barge_builder_create(context, options, &builder);
    if (status != BARGE_OK) return status;
    edge_arrays given = {.context = context, .builder = builder, .edges = edges, .weights = weights, .count = count};
    const uint64_t batches = barge_divide_up(count, BATCH_EDGES);
    barge_deal(context, count, batches, batches / (uint64_t)barge_workers(context, count) + 1, add_batch_of_arrays,
               &given);
    return barge_builder_finish(builder, created);
}
