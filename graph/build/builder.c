/* Takes in edges from many threads, and runs the stages that make them a graph. */
#include "runtime/runtime.h"
#include "stages.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/gpu.h>
#include <barge/memory.h>

#include <stdio.h>

enum { BATCH_EDGES = 512 }; /* few enough for the stack and the first cache */

typedef struct edge_tally {
    _Alignas(64) uint64_t edges, dropped_loops;
} edge_tally;

struct barge_builder {
    graph_build build;
    barge_graph_options options;
    edge_tally *given; /* per worker */
    barge_vertex_side side_of_sources, side_of_declared;
};

void barge_build_release(graph_build *build) {
    barge_store_release(&build->store);
    barge_store_release(&build->declared);
    barge_store_release(&build->named);
    barge_store_release(&build->declared_names);
    barge_pages_release(&build->pages);
    barge_pages_release(&build->declared_pages);
    barge_pool_empty(&build->pool);
    barge_name_table_destroy(build->name_table);
    barge_text_list_release(&build->sorted_names);
    barge_free(build->first_name_ids);
    barge_free(build->id_of_key);
    barge_free(build->present);
    for (size_t i = 0; i < build->part_count; i++) barge_free(build->parts[i].edges_before);
    barge_free(build->parts);
    barge_free(build->class_starts);
    barge_free(build->ghost_keys);
    barge_free(build->ghost_counts);
    barge_free(build->wanted_keys);
    barge_free(build->wanted_counts);
    barge_free(build->degree_of_key);
    barge_free(build->target_of_key);
    *build = (graph_build){.context = build->context, .graph = build->graph, .pool = EMPTY_SLAB_POOL};
}

void barge_builder_destroy(barge_builder *builder) {
    if (!builder) return;
    barge_build_release(&builder->build);
    barge_graph_destroy(builder->build.graph);
    barge_free(builder->given);
    barge_free(builder);
}

static void destroy_variable(barge_builder **builder) { barge_builder_destroy(*builder); }

static barge_builder *allocate_builder(barge_context *context, barge_graph_options options) {
    barge_builder *builder = barge_allocate_zeroed(context, 1, sizeof *builder);
    if (!builder) return NULL;
    builder->options = options;
    builder->given = barge_allocate_zeroed(context, (size_t)barge_threads(context), sizeof(edge_tally));
    graph_build *build = &builder->build;
    build->context = context;
    build->pool = EMPTY_SLAB_POOL;
    barge_store_init(&build->store, context, &build->pool, (store_kind){.weighted = options.weighted, .binned = true});
    barge_store_init(&build->named, context, &build->pool, (store_kind){.weighted = options.weighted});
    barge_store_init(&build->declared, context, &build->pool, (store_kind){0});
    barge_store_init(&build->declared_names, context, &build->pool, (store_kind){0});
    build->name_table = barge_name_table_create(context);
    return builder;
}

barge_status barge_builder_create(barge_context *context, const barge_graph_options *options, barge_builder **created) {
    if (created) *created = NULL;
    if (!context) return BARGE_ERROR_ARGUMENT;
    const barge_graph_options chosen = options ? *options : (barge_graph_options){0};
    /* Ranks whose options differ are then in different calls. */
    char call[96];
    snprintf(call, sizeof call, "%s with options %d, %d, %d, %d, %d, %u, %d", __func__, chosen.undirected,
             chosen.bipartite, chosen.weighted, chosen.drop_loops, chosen.repeats, chosen.arrangement.layouts,
             chosen.arrangement.partitioner != NULL);
    if (!created) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `created` is null", __func__);
        return barge_agree(context, call);
    }
    __attribute__((cleanup(destroy_variable))) barge_builder *builder = allocate_builder(context, chosen);
    BARGE_TRY(barge_agree(context, call));
    *created = builder;
    builder = NULL;
    return BARGE_OK;
}

void barge_builder_start_edges_on(barge_builder *builder, barge_vertex_side side) { builder->side_of_sources = side; }
void barge_builder_declare_on(barge_builder *builder, barge_vertex_side side) { builder->side_of_declared = side; }

/* Stores the edges that are not loops, as they are or turned round, and counts them in `*stored`. */
static bool store_without_loops(edge_store *store, int worker, const barge_edge *edges, const double *weights,
                                size_t count, bool reversed, size_t *stored) {
    barge_edge kept_edges[BATCH_EDGES];
    double kept_weights[BATCH_EDGES];
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        const barge_edge edge = edges[i];
        kept_edges[kept] = reversed ? (barge_edge){.source = edge.target, .target = edge.source} : edge;
        if (weights) kept_weights[kept] = weights[i];
        kept += edge.source != edge.target;
    }
    *stored = kept;
    return barge_store_append(store, worker, kept_edges, kept_weights, kept);
}

/* The vertex of a dropped loop stays. */
static bool declare_loops(graph_build *build, const edge_store *store, int worker, const barge_edge *edges,
                          size_t count) {
    if (store == &build->named) {
        build->declares_names = true;
        return true;
    }
    for (size_t i = 0; i < count; i++)
        if (edges[i].source == edges[i].target && !barge_store_declare(&build->declared, worker, edges[i].source))
            return false;
    return true;
}

static bool store_batch(barge_builder *builder, edge_store *store, int worker, const barge_edge *edges,
                        const double *weights, size_t count) {
    BARGE_ASSERT(count <= BATCH_EDGES);
    barge_edge across[BATCH_EDGES];
    if (builder->options.bipartite) {
        const barge_vertex_side from = builder->side_of_sources;
        const barge_vertex_side to = from == BARGE_TARGET_SIDE ? BARGE_SOURCE_SIDE : BARGE_TARGET_SIDE;
        for (size_t i = 0; i < count; i++)
            across[i] =
                (barge_edge){.source = id_on_side(edges[i].source, from), .target = id_on_side(edges[i].target, to)};
        edges = across;
    }
    size_t kept = count;
    const bool is_stored = builder->options.drop_loops
                               ? store_without_loops(store, worker, edges, weights, count, false, &kept)
                               : barge_store_append(store, worker, edges, weights, count);
    if (!is_stored) return false;
    builder->given[worker].edges += kept;
    builder->given[worker].dropped_loops += count - kept;
    if (kept < count && !declare_loops(&builder->build, store, worker, edges, count)) return false;
    return !builder->options.undirected || store_without_loops(store, worker, edges, weights, count, true, &kept);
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

/* A bipartite graph needs an id's highest bit for the side. */
static bool has_no_spare_bit(const barge_edge *edges, size_t count) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) bits |= edges[i].source | edges[i].target;
    return bits > INT64_MAX;
}

static barge_status add_as_names(barge_builder *builder, int worker, const barge_edge *edges, const double *weights,
                                 size_t count) {
    for (size_t i = 0; i < count; i++) {
        char digits[2][BARGE_INTEGER_DIGITS];
        const barge_text ends[] = {in_decimal(edges[i].source, digits[0]), in_decimal(edges[i].target, digits[1])};
        BARGE_TRY(barge_builder_add_named(builder, worker, ends, weights ? &weights[i] : NULL, 1));
    }
    return BARGE_OK;
}

barge_status barge_builder_add(barge_builder *builder, int worker, const barge_edge *edges, const double *weights,
                               size_t count) {
    BARGE_TRY(check_batch(builder, worker, edges, !weights, count));
    for (size_t first = 0; first < count; first += BATCH_EDGES) {
        const size_t batch = barge_min(count - first, BATCH_EDGES);
        const double *batch_weights = builder->options.weighted ? weights + first : NULL;
        if (builder->options.bipartite && has_no_spare_bit(edges + first, batch))
            BARGE_TRY(add_as_names(builder, worker, edges + first, batch_weights, batch));
        else if (!store_batch(builder, &builder->build.store, worker, edges + first, batch_weights, batch))
            return BARGE_ERROR_MEMORY;
    }
    return BARGE_OK;
}

bool barge_builder_number_names(barge_builder *builder, int worker, const barge_text *names, size_t count,
                                uint64_t *numbers) {
    return barge_name_table_intern(builder->build.name_table, worker, names, count, numbers);
}

bool barge_builder_add_numbered(barge_builder *builder, int worker, const barge_edge *edges, const double *weights,
                                size_t count) {
    for (size_t first = 0; first < count; first += BATCH_EDGES) {
        const double *batch_weights = builder->options.weighted ? weights + first : NULL;
        const size_t batch = barge_min(count - first, BATCH_EDGES);
        if (!store_batch(builder, &builder->build.named, worker, edges + first, batch_weights, batch)) return false;
    }
    return true;
}

barge_status barge_builder_add_named(barge_builder *builder, int worker, const barge_text *ends, const double *weights,
                                     size_t count) {
    BARGE_TRY(check_batch(builder, worker, ends, !weights, count));
    for (size_t first = 0; first < count; first += BATCH_EDGES) {
        const size_t batch = barge_min(count - first, BATCH_EDGES);
        const double *batch_weights = builder->options.weighted ? weights + first : NULL;
        union {
            uint64_t numbers[2 * BATCH_EDGES];
            barge_edge edges[BATCH_EDGES];
        } named;
        if (!barge_name_table_intern(builder->build.name_table, worker, ends + 2 * first, 2 * batch, named.numbers))
            return BARGE_ERROR_MEMORY;
        if (!store_batch(builder, &builder->build.named, worker, named.edges, batch_weights, batch))
            return BARGE_ERROR_MEMORY;
    }
    return BARGE_OK;
}

barge_status barge_builder_add_vertices(barge_builder *builder, int worker, const uint64_t *ids, size_t count) {
    BARGE_TRY(check_batch(builder, worker, ids, false, count));
    if (!builder->options.bipartite)
        return barge_store_declare_many(&builder->build.declared, worker, ids, count) ? BARGE_OK : BARGE_ERROR_MEMORY;
    for (size_t i = 0; i < count; i++) {
        if (ids[i] > INT64_MAX) {
            char digits[BARGE_INTEGER_DIGITS];
            const barge_text name = in_decimal(ids[i], digits);
            BARGE_TRY(barge_builder_add_named_vertices(builder, worker, &name, 1));
            continue;
        }
        const uint64_t id = id_on_side(ids[i], builder->side_of_declared);
        if (!barge_store_declare(&builder->build.declared, worker, id)) return BARGE_ERROR_MEMORY;
    }
    return BARGE_OK;
}

barge_status barge_builder_add_named_vertices(barge_builder *builder, int worker, const barge_text *names,
                                              size_t count) {
    BARGE_TRY(check_batch(builder, worker, names, false, count));
    uint64_t numbers[NAME_BATCH];
    for (size_t first = 0; first < count; first += NAME_BATCH) {
        const size_t batch = barge_min(count - first, NAME_BATCH);
        if (!barge_name_table_intern(builder->build.name_table, worker, names + first, batch, numbers))
            return BARGE_ERROR_MEMORY;
        for (size_t i = 0; builder->options.bipartite && i < batch; i++)
            if (!barge_store_declare(&builder->build.declared_names, worker,
                                     id_on_side(numbers[i], builder->side_of_declared)))
                return BARGE_ERROR_MEMORY;
    }
    /* Reading first keeps the threads from fighting over the flag. */
    if (count > 0 && !builder->build.declares_names) builder->build.declares_names = true;
    return BARGE_OK;
}

static barge_status summarize(const barge_builder *builder, collapsed_counts collapsed) {
    barge_graph *graph = builder->build.graph;
    barge_graph_summary *summary = &graph->summary;
    enum { COLLAPSED, COLLAPSED_LOOPS, HASHED, GIVEN, DROPPED, SUMS };
    uint64_t sums[SUMS] = {
        [COLLAPSED] = collapsed.arcs, [COLLAPSED_LOOPS] = collapsed.loops, [HASHED] = summary->hashed_ids};
    for (int worker = 0; worker < barge_threads(graph->context); worker++) {
        sums[GIVEN] += builder->given[worker].edges;
        sums[DROPPED] += builder->given[worker].dropped_loops;
    }
    BARGE_TRY(barge_reduce(graph->context, sums, SUMS, BARGE_UINT64, BARGE_SUM));
    /* An undirected edge is two arcs, unless it is a loop. */
    summary->collapsed_edges = summary->undirected ? (sums[COLLAPSED] + sums[COLLAPSED_LOOPS]) / 2 : sums[COLLAPSED];
    summary->edges = sums[GIVEN] - summary->collapsed_edges;
    summary->dropped_loops = sums[DROPPED];
    summary->hashed_ids = sums[HASHED] > 0;
    return barge_graph_take_stock(graph);
}

static barge_status run_stages(barge_builder *builder, const uint64_t *first_ids) {
    graph_build *build = &builder->build;
    barge_context *context = build->context;
    const barge_graph_options *options = &builder->options;
    build->graph = barge_allocate_zeroed(context, 1, sizeof *build->graph);
    BARGE_TRY(barge_agree(context, "barge_builder_finish"));
    build->graph->context = context;
    build->graph->summary = (barge_graph_summary){.method = "range",
                                                  .undirected = options->undirected,
                                                  .weighted = options->weighted,
                                                  .bipartite = options->bipartite};

    barge_progress(context, "building", 0);
    BARGE_TRY(barge_build_name_ids(build));
    BARGE_TRY(barge_build_distribute(build, first_ids));
    BARGE_TRY(barge_build_keys(build));
    barge_progress(context, "building", 0.25);
    barge_build_slots(build);
    BARGE_TRY(barge_build_ghosts(build));
    BARGE_TRY(barge_build_names(build));
    barge_build_csr(build);
    barge_free_on_team(context, build->target_of_key);
    build->target_of_key = NULL;
    barge_build_release(build);

    collapsed_counts collapsed = {0};
    if (options->repeats != BARGE_KEEP_ALL) collapsed = barge_graph_collapse(build->graph, options->repeats);
    barge_progress(context, "building", 0.75);
    return summarize(builder, collapsed);
}

/* Destroys the builder. */
static barge_status finish_as_csr(barge_builder *builder, const uint64_t *first_ids, barge_graph **created) {
    const barge_status status = run_stages(builder, first_ids);
    if (status == BARGE_OK) *created = take_graph(&builder->build.graph);
    barge_builder_destroy(builder);
    return status;
}

barge_status barge_builder_finish_placed(barge_builder *builder, const uint64_t *first_places, barge_graph **created) {
    const barge_context *context = builder->build.context;
    const int rank = barge_rank(context);
    const barge_range own = {.first = first_places[rank], .end = first_places[rank + 1]};
    barge_store_declare_range(&builder->build.declared, 0, own);
    BARGE_TRY(finish_as_csr(builder, first_places, created));
    /* The ranges are of places, which are about to give way to the real ids. */
    if (barge_ranks(context) > 1) (*created)->owners = OWNERS_BY_DIRECTORY;
    return BARGE_OK;
}

barge_status barge_builder_finish(barge_builder *builder, barge_graph **created) {
    if (created) *created = NULL;
    if (!builder) return BARGE_ERROR_ARGUMENT;
    if (!created) barge_fail(builder->build.context, BARGE_ERROR_ARGUMENT, "the place for the new graph is null");
    const barge_arrangement wanted = builder->options.arrangement;
    const bool wants_gpu_bins = wanted.layouts == 0 || wanted.layouts & BARGE_GPU_BINS;
    builder->build.uploads_targets =
        barge_has_gpu(builder->build.context) && wants_gpu_bins && builder->options.repeats == BARGE_KEEP_ALL;
    BARGE_SCOPED_GRAPH barge_graph *graph = NULL;
    BARGE_TRY(finish_as_csr(builder, NULL, &graph));
    BARGE_TRY(barge_graph_arrange(&graph, wanted));
    if (created) *created = take_graph(&graph);
    return BARGE_OK;
}

typedef struct edge_arrays {
    barge_builder *builder;
    const barge_edge *edges;
    const double *weights;
    size_t count;
} edge_arrays;

static void add_batch_of_arrays(int worker, uint64_t batch, void *user) {
    const edge_arrays *given = user;
    if (barge_failed(given->builder->build.context)) return;
    const size_t first = batch * BATCH_EDGES;
    const barge_edge *edges = given->edges ? given->edges + first : NULL;
    const double *weights = given->weights ? given->weights + first : NULL;
    barge_builder_add(given->builder, worker, edges, weights, barge_min(given->count - first, BATCH_EDGES));
}

barge_status barge_graph_create(barge_context *context, const barge_edge *edges, const double *weights, size_t count,
                                const barge_graph_options *options, barge_graph **created) {
    if (created) *created = NULL;
    edge_arrays given = {.edges = edges, .weights = weights, .count = count};
    BARGE_TRY(barge_builder_create(context, options, &given.builder));
    const uint64_t batches = barge_divide_up(count, BATCH_EDGES);
    const uint64_t batches_per_worker = batches / (uint64_t)barge_workers(context, count) + 1;
    barge_deal(context, count, batches, batches_per_worker, add_batch_of_arrays, &given);
    return barge_builder_finish(given.builder, created);
}
