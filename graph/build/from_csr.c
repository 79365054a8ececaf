/* Builds a graph from rows. Places are dense keys, so the edges go straight from the reader to their slots' rows. A
 * rank that has too few edges for a table of all places takes the builder's way. */
#include "runtime/runtime.h"
#include "stages.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/rows.h>

#include <omp.h>

enum { CHUNK_ARCS = 1 << 14, CHUNKS_AT_A_TIME = 8, SAMPLED_CHUNKS = 32, LOOK_AHEAD = 96 };

typedef struct row_build {
    graph_build build;
    barge_rows *rows;
    uint64_t *first_places;
    uint64_t first_place, vertices, arcs;
    barge_builder *builder;
    span_tally tally;
    _Atomic uint64_t loops, sampled, short_edges;
} row_build;

typedef struct chunk {
    uint64_t first, first_vertex;
    size_t count;
    int worker;
    uint64_t targets[CHUNK_ARCS + LOOK_AHEAD];
    barge_edge edges[CHUNK_ARCS];
    double weights[CHUNK_ARCS];
} chunk;

typedef void chunk_fn(row_build *work, chunk *arcs);

/* `from` and `to` are each row's part of the chunk. */
#define FOR_ROWS_IN(arcs, rows)                                                                                        \
    for (uint64_t vertex = (arcs)->first_vertex, from = 0, to = 0;                                                     \
         from < (arcs)->count && (to = barge_min((rows)->starts[vertex + 1] - (arcs)->first, (arcs)->count), true);    \
         vertex++, from = to)

BARGE_VECTORIZED static uint64_t largest(const uint64_t *numbers, size_t count) {
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++) most = barge_max(most, numbers[i]);
    return most;
}

static void for_chunks(row_build *work, uint64_t stride, bool for_good, chunk_fn *take) {
    barge_context *context = work->build.context;
    const barge_rows *rows = work->rows;
    /* Runs of chunks go to the workers in turn, so that the builder gets the same order on any team. */
    const uint64_t workers = (uint64_t)barge_workers(context, work->arcs);
#pragma omp parallel for schedule(static, 1) num_threads(barge_team(context, work->arcs))
    for (uint64_t worker = 0; worker < workers; worker++) {
        chunk *arcs = barge_allocate(context, 1, sizeof *arcs);
        for (uint64_t first = 0, index = 0; first < work->arcs; first += stride * CHUNK_ARCS, index++) {
            if (index / CHUNKS_AT_A_TIME % workers != worker || !arcs || barge_failed(context)) continue;
            arcs->worker = (int)worker;
            arcs->first = first;
            arcs->count = barge_min(work->arcs - first, CHUNK_ARCS);
            BARGE_BISECT(arcs->first_vertex, 0, rows->count, rows->starts[arcs->first_vertex + 1] <= first);
            rows->read_arcs(first, arcs->count, arcs->targets, for_good && rows->weighted ? arcs->weights : NULL,
                            for_good, rows->user);
            if (!barge_failed(context) && largest(arcs->targets, arcs->count) >= work->vertices)
                barge_fail(context, BARGE_ERROR_ARGUMENT, "an arc leads to a vertex that is not there");
            if (!barge_failed(context)) take(work, arcs);
        }
        barge_free(arcs);
    }
}

static void sample_locality(row_build *work, chunk *arcs) {
    uint64_t short_edges = 0;
    FOR_ROWS_IN(arcs, work->rows) {
        for (uint64_t i = from; i < to; i++)
            short_edges += is_short_edge((uint32_t)(work->first_place + vertex), (uint32_t)arcs->targets[i]);
    }
    work->sampled += arcs->count;
    work->short_edges += short_edges;
}

static size_t present_words(const row_build *work) { return (work->vertices / 512 + 1) * 8; }

static void mark_targets(row_build *work, chunk *arcs) {
    uint64_t *seen = work->build.present + (size_t)omp_get_thread_num() * present_words(work);
    for (size_t i = 0; i < arcs->count; i++) seen[arcs->targets[i] / 64] |= (uint64_t)1 << arcs->targets[i] % 64;
}

static void count_loops(row_build *work, const chunk *arcs) {
    uint64_t loops = 0;
    FOR_ROWS_IN(arcs, work->rows) {
        for (uint64_t i = from; i < to; i++) loops += arcs->targets[i] == work->first_place + vertex;
    }
    work->loops += loops;
}

static void place_arcs(row_build *work, chunk *arcs) {
    const graph_build *build = &work->build;
    const graph_csr *out = &build->graph->out;
    uint64_t *restrict into_span = work->tally.counts + (size_t)omp_get_thread_num() * work->tally.stride;
    const uint32_t *restrict table = build->target_of_key;
    const uint64_t *restrict targets = arcs->targets;
    memset(arcs->targets + arcs->count, 0, LOOK_AHEAD * sizeof *targets);
    FOR_ROWS_IN(arcs, work->rows) {
        const uint64_t place = build->row_cursors[vertex] + (arcs->first + from - work->rows->starts[vertex]);
        uint32_t *restrict row = out->targets + place;
        __builtin_prefetch(row + 64, 1);
        for (uint64_t i = from; i < to; i++) {
            __builtin_prefetch(&table[targets[i + LOOK_AHEAD]]);
            into_span[(*row++ = table[targets[i]]) / BARGE_SPAN_SLOTS]++;
        }
        if (out->weights) memcpy(out->weights + place, arcs->weights + from, (to - from) * sizeof *out->weights);
    }
    if (work->rows->undirected) count_loops(work, arcs);
}

static void survey(row_build *work) {
    graph_build *build = &work->build;
    const barge_rows *rows = work->rows;
    const size_t threads = (size_t)barge_team(build->context, work->arcs), words = present_words(work);
    build->keys = work->vertices;
    build->first_own_key = work->first_place;
    build->own_keys = rows->count;
    build->row_cursors = barge_allocate(build->context, rows->count, sizeof *build->row_cursors);
    build->present = barge_allocate_zeroed(build->context, threads * words, sizeof *build->present);
    if (barge_failed(build->context)) return;
    for_chunks(work, work->arcs / CHUNK_ARCS / SAMPLED_CHUNKS + 1, false, sample_locality);
    build->graph->has_locality = 3 * work->short_edges > work->sampled;
    if (rows->count < work->vertices) for_chunks(work, 1, false, mark_targets);
    for (size_t word = 0; word < words; word++)
        for (size_t thread = 1; thread < threads; thread++)
            build->present[word] |= build->present[thread * words + word];
#pragma omp parallel for schedule(static) num_threads(threads)
    for (uint64_t i = 0; i < rows->count; i++) build->row_cursors[i] = rows->starts[i + 1] - rows->starts[i];
    for (uint64_t key = work->first_place, end = key + rows->count; key < end; key = (key | 63) + 1)
        build->present[key / 64] |= UINT64_MAX >> (64 - barge_min(end - key, 64)) << key % 64;
}

static barge_status build_directly(row_build *work) {
    graph_build *build = &work->build;
    barge_context *context = build->context;
    barge_graph *graph = build->graph = barge_allocate_zeroed(context, 1, sizeof *graph);
    barge_status status = barge_agree(context, "barge_graph_from_rows");
    if (status != BARGE_OK || !graph) return status;
    *graph = (barge_graph){
        .context = context,
        .summary = {.method = "range", .undirected = work->rows->undirected, .weighted = work->rows->weighted},
        .arcs = work->arcs,
        .owners = OWNERS_BY_DIRECTORY,
        .first_ids = work->first_places};
    survey(work);
    status = barge_build_dense_boundary(build);
    graph->first_ids = NULL;
    if (status != BARGE_OK) return status;
    barge_build_slots(build);
    status = barge_build_ghosts(build);
    if (status != BARGE_OK) return status;
    work->tally = barge_build_begin_csr(graph);
    for_chunks(work, 1, true, place_arcs);
    if (!barge_failed(context)) barge_tally_finish(work->tally);
    return barge_graph_take_stock(graph);
}

static void add_arcs(row_build *work, chunk *arcs) {
    FOR_ROWS_IN(arcs, work->rows) {
        for (uint64_t i = from; i < to; i++)
            arcs->edges[i] = (barge_edge){work->first_place + vertex, arcs->targets[i]};
    }
    barge_builder_add(work->builder, arcs->worker, arcs->edges, arcs->weights, arcs->count);
    count_loops(work, arcs);
}

static barge_status build_by_builder(row_build *work) {
    const barge_status status = barge_builder_create(
        work->build.context, &(barge_graph_options){.weighted = work->rows->weighted}, &work->builder);
    if (status != BARGE_OK) return status;
    for_chunks(work, 1, true, add_arcs);
    return barge_builder_finish_placed(work->builder, work->first_places, &work->build.graph);
}

/* Returns each rank's first id, for the caller to free; one that has no vertices shares the next one's. */
static barge_status check_order(const row_build *work, uint64_t **first_ids) {
    barge_context *context = work->build.context;
    const barge_rows *rows = work->rows;
    bool is_ordered = rows->starts[0] == 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, rows->count)) reduction(&& : is_ordered)
    for (uint64_t i = 0; i < rows->count; i++)
        is_ordered =
            is_ordered && rows->starts[i] <= rows->starts[i + 1] && (i == 0 || rows->ids[i - 1] < rows->ids[i]);
    const size_t ranks = (size_t)barge_ranks(context), own = (size_t)barge_rank(context);
    void *gathered = NULL;
    const uint64_t first = rows->count > 0 ? rows->ids[0] : UINT64_MAX;
    const barge_status status = barge_allgather(context, &first, sizeof first, &gathered, NULL);
    uint64_t *firsts = *first_ids = gathered;
    if (status != BARGE_OK) return status;
    for (size_t rank = ranks - 1; rank-- > 0;)
        if (work->first_places[rank] == work->first_places[rank + 1]) firsts[rank] = firsts[rank + 1];
    const bool is_last = work->first_places[own + 1] == work->vertices;
    if (!is_ordered || (rows->count > 0 && !is_last && rows->ids[rows->count - 1] >= firsts[own + 1]))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the vertices' ids or arcs are out of order");
    return BARGE_OK;
}

static barge_status build_rows(row_build *work, uint64_t **first_ids) {
    barge_context *context = work->build.context;
    barge_rows *rows = work->rows;
    barge_status status = barge_first_places(context, rows->count, &work->first_places);
    if (status != BARGE_OK) return status;
    work->first_place = work->first_places[barge_rank(context)];
    work->vertices = work->first_places[barge_ranks(context)];
    work->arcs = rows->starts[rows->count];
    status = check_order(work, first_ids);
    uint64_t is_sparse = work->vertices >= barge_min(most_keys, 4 * work->arcs + 2 * rows->count + 4096);
    if (status == BARGE_OK) status = barge_reduce(context, &is_sparse, 1, BARGE_UINT64, BARGE_MAX);
    if (status == BARGE_OK) status = is_sparse ? build_by_builder(work) : build_directly(work);
    if (status != BARGE_OK) return status;
    barge_graph *graph = work->build.graph;
    barge_graph_adopt(graph, work->first_place, rows->ids, &rows->names, &rows->labels);
    uint64_t facts[] = {work->loops, rows->count > 0 && rows->ids[rows->count - 1] == UINT64_MAX};
    status = barge_reduce(context, facts, 2, BARGE_UINT64, BARGE_SUM);
    graph->summary.undirected = rows->undirected;
    graph->summary.edges = rows->undirected ? (graph->summary.arcs + facts[0]) / 2 : graph->summary.arcs;
    /* The highest id would be taken for one of the empty ranks after its owner. */
    if (facts[1] == 0 || barge_ranks(context) == 1) {
        barge_free(graph->first_ids);
        graph->first_ids = *first_ids;
        graph->owners = OWNERS_BY_RANGE;
        *first_ids = NULL;
    }
    return status;
}

barge_status barge_graph_from_rows(barge_context *context, barge_rows *rows, barge_arrangement arrangement,
                                   barge_graph **created) {
    if (created) *created = NULL;
    if (!context) return BARGE_ERROR_ARGUMENT;
    if (!created || !rows || !rows->starts || !rows->read_arcs || (rows->count > 0 && !rows->ids))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a required argument is null", __func__);
    row_build work = {.build = {.context = context}, .rows = rows};
    uint64_t *first_ids = NULL;
    barge_progress(context, "building", 0);
    barge_status status = barge_agree(context, __func__);
    if (status == BARGE_OK && rows) status = build_rows(&work, &first_ids);
    barge_build_release(&work.build);
    barge_free(work.first_places);
    barge_free(first_ids);
    if (rows) barge_text_list_release(&rows->names);
    if (rows) barge_text_list_release(&rows->labels);
    if (status == BARGE_OK) status = barge_graph_arrange(&work.build.graph, arrangement);
    if (status == BARGE_OK && created)
        *created = work.build.graph;
    else
        barge_graph_destroy(work.build.graph);
    return status;
}
