#include "build.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/numbers.h>

#include <omp.h>

enum { BATCH_EDGES = 512 };

typedef struct edge_tally {
    _Alignas(64) uint64_t edges;
} edge_tally;

struct barge_builder {
    graph_build build;
    barge_graph_options options;
    edge_tally *given; /* per worker */
};

barge_status barge_builder_create(barge_context *context, const barge_graph_options *options, barge_builder **created) {
    static const char *const calls[2][2] = {
        {"barge_builder_create", "barge_builder_create (weighted)"},
        {"barge_builder_create (undirected)", "barge_builder_create (undirected, weighted)"}};
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (!created) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `created` is null", __func__);
    const barge_graph_options chosen = options ? *options : (barge_graph_options){0};
    barge_builder *builder = barge_allocate_zeroed(context, 1, sizeof *builder);
    if (builder) {
        builder->options = chosen;
        builder->build.context = context;
        builder->given = barge_allocate_zeroed(context, (size_t)barge_threads(context), sizeof(edge_tally));
        barge_store_init(&builder->build.store, context, chosen.weighted);
    }
    const barge_status status = barge_agree(context, calls[chosen.undirected][chosen.weighted]);
    if (created) *created = status == BARGE_OK ? builder : NULL;
    if (status != BARGE_OK) barge_builder_destroy(builder);
    return status;
}

static bool append_reversed(edge_store *store, int worker, const barge_edge *edges, const double *weights,
                            size_t count) {
    barge_edge reversed[BATCH_EDGES];
    double reversed_weights[BATCH_EDGES];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        reversed[kept] = (barge_edge){edges[i].target, edges[i].source};
        if (weights) reversed_weights[kept] = weights[i];
        kept += edges[i].source != edges[i].target;
    }
    return barge_store_append(store, worker, reversed, reversed_weights, kept);
}

barge_status barge_builder_add(barge_builder *builder, int worker, const barge_edge *edges, const double *weights,
                               size_t count) {
    if (!builder) return BARGE_ERROR_ARGUMENT;
    edge_store *store = &builder->build.store;
    if (worker < 0 || worker >= barge_threads(store->context))
        return barge_fail(store->context, BARGE_ERROR_ARGUMENT, "%s: there is no worker %d", __func__, worker);
    if (count > 0 && (!edges || (store->weighted && !weights)))
        return barge_fail(store->context, BARGE_ERROR_ARGUMENT, "the edges or their weights are null");
    builder->given[worker].edges += count;
    for (size_t first = 0; first < count; first += BATCH_EDGES) {
        const size_t batch = barge_min(count - first, BATCH_EDGES);
        const double *batch_weights = store->weighted ? weights + first : NULL;
        if (!barge_store_append(store, worker, edges + first, batch_weights, batch) ||
            (builder->options.undirected && !append_reversed(store, worker, edges + first, batch_weights, batch)))
            return BARGE_ERROR_MEMORY;
    }
    return BARGE_OK;
}

/* Frees all that only the stages up to the rows need. */
static void release_keys(graph_build *build) {
    barge_store_release(&build->store);
    void *arrays[] = {build->pages.pages, build->id_of_key,     build->present,
                      build->row_cursors, build->ghost_keys,    build->ghost_counts,
                      build->wanted_keys, build->wanted_counts, build->target_of_key};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
    *build = (graph_build){.context = build->context,
                           .graph = build->graph,
                           .row_targets = build->row_targets,
                           .edges_into_span = build->edges_into_span,
                           .spans = build->spans};
}

void barge_builder_destroy(barge_builder *builder) {
    if (!builder) return;
    release_keys(&builder->build);
    barge_free(builder->build.row_targets);
    barge_free(builder->build.edges_into_span);
    barge_graph_destroy(builder->build.graph);
    barge_free(builder->given);
    barge_free(builder);
}

static barge_status summarize(const barge_builder *builder, barge_graph *graph) {
    barge_context *context = graph->context;
    uint64_t given = 0, most_arcs = graph->arcs;
    for (int worker = 0; worker < barge_threads(context); worker++) given += builder->given[worker].edges;
    uint64_t sums[] = {graph->slots, given, graph->arcs, graph->cut_arcs, graph->fan_in_bound};
    barge_status status = barge_reduce(context, sums, sizeof sums / sizeof *sums, BARGE_UINT64, BARGE_SUM);
    if (status == BARGE_OK) status = barge_reduce(context, &most_arcs, 1, BARGE_UINT64, BARGE_MAX);
    graph->summary =
        (barge_graph_summary){.vertices = sums[0],
                              .edges = sums[1],
                              .arcs = sums[2],
                              .cut_arcs = sums[3],
                              .imbalance = sums[2] ? (double)most_arcs * barge_ranks(context) / (double)sums[2] : 1,
                              .method = "range",
                              .undirected = builder->options.undirected,
                              .weighted = builder->options.weighted};
    graph->fan_in_bound = sums[4];
    return status;
}

static barge_status run_stages(barge_builder *builder) {
    graph_build *build = &builder->build;
    build->graph->context = build->context;
    barge_progress(build->context, "building", 0);
    barge_status status = barge_build_distribute(build);
    if (status == BARGE_OK) status = barge_build_keys(build);
    if (status != BARGE_OK) return status;
    barge_progress(build->context, "building", 0.25);
    barge_build_slots(build);
    status = barge_build_ghosts(build);
    if (status != BARGE_OK) return status;
    const bool has_rows = barge_build_rows(build);
    release_keys(build);
    barge_progress(build->context, "building", 0.75);
    if (has_rows) barge_build_tiles(build);
    return summarize(builder, build->graph);
}

barge_status barge_builder_finish(barge_builder *builder, barge_graph **created) {
    if (created) *created = NULL;
    if (!builder) return BARGE_ERROR_ARGUMENT;
    graph_build *build = &builder->build;
    if (!created) barge_fail(build->context, BARGE_ERROR_ARGUMENT, "the place for the new graph is null");
    build->graph = barge_allocate_zeroed(build->context, 1, sizeof *build->graph);
    barge_status status = barge_agree(build->context, __func__);
    if (status == BARGE_OK) status = run_stages(builder);
    if (status == BARGE_OK && created) {
        *created = build->graph;
        build->graph = NULL;
    }
    barge_builder_destroy(builder);
    return status;
}

barge_status barge_graph_create(barge_context *context, const barge_edge *edges, const double *weights, size_t count,
                                const barge_graph_options *options, barge_graph **created) {
    if (created) *created = NULL;
    barge_builder *builder = NULL;
    const barge_status status = barge_builder_create(context, options, &builder);
    if (status != BARGE_OK) return status;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, count))
    for (size_t first = 0; first < count; first += BATCH_EDGES)
        if (!barge_failed(context))
            barge_builder_add(builder, omp_get_thread_num(), edges ? edges + first : NULL,
                              weights ? weights + first : NULL, barge_min(count - first, BATCH_EDGES));
    return barge_builder_finish(builder, created);
}
