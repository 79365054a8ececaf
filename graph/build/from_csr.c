/* Builds a graph from the caller's CSR. Places are dense keys, so the edges go straight from the reader to where they
 * will stay. If some rank has too few edges for a table of all places, all go through a builder instead. */
#include "runtime/runtime.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/rows.h>

#include <omp.h>

enum {
    CHUNK_ARCS = 1 << 14, /* read at once, into the cache */
    CHUNKS_AT_A_TIME = 8, /* for one worker, so that its reads are long */
    SAMPLED_CHUNKS = 32,  /* enough to tell whether the ids have locality */
    LOOK_AHEAD = 96,      /* a target's number is usually out of cache, so it is asked for this many arcs ahead */
    WRITE_AHEAD = 64
};

typedef struct csr_build {
    graph_build build;
    barge_rows *given;
    uint64_t *first_places; /* per rank, and the end */
    uint64_t *first_ids;    /* per rank, of the real ids */
    uint64_t first_place, vertices, arcs;
    uint64_t *edge_starts; /* per vertex of this rank: where its arcs go */
    barge_builder *builder;
    span_tally tally;
    _Atomic uint64_t loops, sampled, short_edges;
} csr_build;

/* Consecutive arcs, as read. */
typedef struct chunk {
    uint64_t first;
    size_t count;
    barge_range sources; /* the vertices that they may come from, numbered within this rank */
    int worker;
    uint64_t targets[CHUNK_ARCS + LOOK_AHEAD];
    barge_edge edges[CHUNK_ARCS];
    double weights[CHUNK_ARCS];
} chunk;

/* Where in the chunk the arcs of one of its sources are. */
static inline barge_range arcs_of(const csr_build *work, const chunk *arcs, uint64_t source) {
    const uint64_t *starts = work->given->starts;
    return (barge_range){.first = barge_max(starts[source], arcs->first) - arcs->first,
                         .end = barge_min(starts[source + 1] - arcs->first, arcs->count)};
}

BARGE_VECTORIZED static uint64_t largest(const uint64_t *numbers, size_t count) {
    uint64_t most = 0;
    for (size_t i = 0; i < count; i++) most = barge_max(most, numbers[i]);
    return most;
}

static bool read_chunk(const csr_build *work, uint64_t first, bool for_good, chunk *arcs) {
    barge_context *context = work->build.context;
    const barge_rows *given = work->given;
    arcs->first = first;
    arcs->count = barge_min(work->arcs - first, CHUNK_ARCS);
    uint64_t source;
    BARGE_BISECT(source, 0, given->count, given->starts[source + 1] <= first);
    arcs->sources.first = source;
    BARGE_BISECT(source, arcs->sources.first, given->count, given->starts[source] < first + arcs->count);
    arcs->sources.end = source;

    double *weights = for_good && given->weighted ? arcs->weights : NULL;
    given->read_arcs(first, arcs->count, arcs->targets, weights, for_good, given->user);
    if (barge_failed(context)) return false;
    if (largest(arcs->targets, arcs->count) < work->vertices) return true;
    barge_fail(context, BARGE_ERROR_ARGUMENT, "an arc leads to a vertex that is not there");
    return false;
}

typedef void chunk_fn(csr_build *work, chunk *arcs);

/* Shows `take` every `stride`th chunk. Runs of chunks go to the workers in turn, so that a builder gets the same order
 * on any team. */
static void for_chunks(csr_build *work, uint64_t stride, bool for_good, chunk_fn *take) {
    barge_context *context = work->build.context;
    if (barge_failed(context)) return;
    const uint64_t workers = (uint64_t)barge_workers(context, work->arcs);
    const uint64_t chunks = barge_divide_up(work->arcs, stride * CHUNK_ARCS);
#pragma omp parallel for schedule(static, 1) num_threads(barge_team(context, work->arcs))
    for (uint64_t worker = 0; worker < workers; worker++) {
        BARGE_SCOPED chunk *arcs = barge_allocate(context, 1, sizeof *arcs);
        if (!arcs) continue;
        arcs->worker = (int)worker;
        for (uint64_t index = 0; index < chunks; index++) {
            if (index / CHUNKS_AT_A_TIME % workers != worker) continue;
            if (!read_chunk(work, index * stride * CHUNK_ARCS, for_good, arcs)) break;
            take(work, arcs);
        }
    }
}

static void sample_locality(csr_build *work, chunk *arcs) {
    uint64_t short_edges = 0;
    for (uint64_t source = arcs->sources.first; source < arcs->sources.end; source++) {
        const barge_range own = arcs_of(work, arcs, source);
        for (uint64_t i = own.first; i < own.end; i++)
            short_edges += is_short_edge((uint32_t)(work->first_place + source), (uint32_t)arcs->targets[i]);
    }
    work->sampled += arcs->count;
    work->short_edges += short_edges;
}

static void mark_targets(csr_build *work, chunk *arcs) {
    uint64_t *present = work->build.present;
    const size_t count = arcs->count;
    for (size_t i = 0; i < count; i++) barge_bits_claim_atomic(present, arcs->targets[i]);
}

static void count_loops(csr_build *work, const chunk *arcs) {
    uint64_t loops = 0;
    for (uint64_t source = arcs->sources.first; source < arcs->sources.end; source++) {
        const barge_range own = arcs_of(work, arcs, source);
        for (uint64_t i = own.first; i < own.end; i++) loops += arcs->targets[i] == work->first_place + source;
    }
    work->loops += loops;
}

static void place_arcs(csr_build *work, chunk *arcs) {
    const graph_build *build = &work->build;
    const graph_csr *out = &build->graph->out;
    const span_counter counter = counter_of_thread(&work->tally, omp_get_thread_num(), 0);
    const uint32_t *restrict target_of_key = build->target_of_key;
    memset(arcs->targets + arcs->count, 0, LOOK_AHEAD * sizeof *arcs->targets);
    const uint64_t *keys = arcs->targets;
    for (uint64_t source = arcs->sources.first; source < arcs->sources.end; source++) {
        const barge_range own = arcs_of(work, arcs, source);
        const uint64_t in_earlier_chunks = arcs->first + own.first - work->given->starts[source];
        const uint64_t place = work->edge_starts[source] + in_earlier_chunks;
        uint32_t *restrict next = out->targets + place;
        __builtin_prefetch(next + WRITE_AHEAD, 1);
        for (uint64_t i = own.first; i < own.end; i++) {
            __builtin_prefetch(&target_of_key[keys[i + LOOK_AHEAD]]);
            const uint32_t target = target_of_key[keys[i]];
            *next++ = target;
            count_edge_into(counter, target);
        }
        if (out->weights)
            memcpy(out->weights + place, arcs->weights + own.first, (own.end - own.first) * sizeof *out->weights);
    }
    if (work->given->undirected) count_loops(work, arcs);
}

/* Sets up the keys, their out-degrees and which are present, as barge_build_keys would. */
static void survey(csr_build *work) {
    graph_build *build = &work->build;
    const barge_rows *given = work->given;
    build->first_ids = work->first_places;
    build->keys = work->vertices;
    build->highest_id = work->vertices;
    barge_build_tables(build, FEWEST_BIN_BITS);
    if (barge_failed(build->context)) return;

    for_chunks(work, work->arcs / CHUNK_ARCS / SAMPLED_CHUNKS + 1, false, sample_locality);
    build->graph->has_locality = shows_locality(work->short_edges, work->sampled);
    barge_bits_set_range(build->present, build->own_keys.first, build->own_keys.end);
    if (given->count < work->vertices) for_chunks(work, 1, false, mark_targets);
#pragma omp parallel for schedule(static) num_threads(barge_team(build->context, given->count))
    for (uint64_t i = 0; i < given->count; i++) {
        const uint64_t key = work->first_place + i;
        const uint64_t degree = given->starts[i + 1] - given->starts[i];
        if (degree > UINT32_MAX) barge_build_refuse_degree(build, (barge_range){.first = key, .end = key + 1});
        build->degree_of_key[key] = (uint32_t)degree;
    }
}

static void find_edge_starts(csr_build *work) {
    const graph_build *build = &work->build;
    work->edge_starts = barge_allocate(build->context, work->given->count, sizeof *work->edge_starts);
    if (barge_failed(build->context)) return;
#pragma omp parallel for schedule(static) num_threads(barge_team(build->context, work->given->count))
    for (size_t bin = 0; bin < build->bin_count; bin++)
        barge_build_edge_starts(build, bin, work->edge_starts + (keys_of_bin(build, bin).first - work->first_place));
}

static barge_status build_directly(csr_build *work) {
    graph_build *build = &work->build;
    barge_context *context = build->context;
    build->graph = barge_allocate_zeroed(context, 1, sizeof *build->graph);
    BARGE_TRY(barge_agree(context, "barge_graph_from_rows"));
    barge_graph *graph = build->graph;
    *graph = (barge_graph){
        .context = context,
        .summary = {.method = "range", .undirected = work->given->undirected, .weighted = work->given->weighted},
        .arcs = work->arcs,
        .owners = OWNERS_BY_DIRECTORY};
    survey(work);
    BARGE_TRY(barge_build_dense_boundary(build));
    barge_build_slots(build);
    BARGE_TRY(barge_build_ghosts(build));
    find_edge_starts(work);
    work->tally = barge_build_begin_csr(graph, 0);
    barge_touch(context, graph->out.targets);
    barge_touch(context, graph->out.weights);
    for_chunks(work, 1, true, place_arcs);
    barge_tally_finish(work->tally);
    return barge_graph_take_stock(graph);
}

static void add_arcs(csr_build *work, chunk *arcs) {
    for (uint64_t source = arcs->sources.first; source < arcs->sources.end; source++) {
        const barge_range own = arcs_of(work, arcs, source);
        for (uint64_t i = own.first; i < own.end; i++)
            arcs->edges[i] = (barge_edge){.source = work->first_place + source, .target = arcs->targets[i]};
    }
    barge_builder_add(work->builder, arcs->worker, arcs->edges, arcs->weights, arcs->count);
    count_loops(work, arcs);
}

static barge_status build_by_builder(csr_build *work) {
    const barge_graph_options options = {.weighted = work->given->weighted};
    BARGE_TRY(barge_builder_create(work->build.context, &options, &work->builder));
    for_chunks(work, 1, true, add_arcs);
    return barge_builder_finish_placed(work->builder, work->first_places, &work->build.graph);
}

static bool is_in_order(const barge_context *context, const barge_rows *given) {
    bool ascends = given->starts[0] == 0;
#pragma omp parallel for schedule(static) num_threads(barge_team(context, given->count)) reduction(&& : ascends)
    for (uint64_t i = 0; i < given->count; i++) {
        if (given->starts[i] > given->starts[i + 1]) ascends = false;
        if (i > 0 && given->ids[i - 1] >= given->ids[i]) ascends = false;
    }
    return ascends;
}

/* Finds each rank's first id, where one without vertices shares the next one's, and records a failure if the caller's
 * arrays are out of order. */
static barge_status find_first_ids(csr_build *work) {
    barge_context *context = work->build.context;
    const barge_rows *given = work->given;
    const uint64_t first_id = given->count > 0 ? given->ids[0] : UINT64_MAX;
    void *gathered = NULL;
    BARGE_TRY(barge_allgather(context, &first_id, sizeof first_id, &gathered, NULL));
    work->first_ids = gathered;
    for (int rank = barge_ranks(context) - 2; rank >= 0; rank--)
        if (work->first_places[rank] == work->first_places[rank + 1]) work->first_ids[rank] = work->first_ids[rank + 1];

    const int next_rank = barge_rank(context) + 1;
    const bool has_successor = given->count > 0 && work->first_places[next_rank] < work->vertices;
    const bool overlaps = has_successor && given->ids[given->count - 1] >= work->first_ids[next_rank];
    if (overlaps || !is_in_order(context, given))
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the vertices' ids or arcs are out of order");
    return BARGE_OK;
}

/* Turns the graph of places into the caller's. */
static barge_status adopt(csr_build *work) {
    barge_context *context = work->build.context;
    barge_rows *given = work->given;
    barge_graph *graph = work->build.graph;
    barge_graph_adopt(graph, work->first_place, given->ids, &given->names, &given->labels);
    enum { SELF_LOOPS, HAS_HIGHEST_ID, SUMS };
    uint64_t sums[SUMS] = {
        [SELF_LOOPS] = work->loops, [HAS_HIGHEST_ID] = given->count > 0 && given->ids[given->count - 1] == UINT64_MAX};
    BARGE_TRY(barge_reduce(context, sums, SUMS, BARGE_UINT64, BARGE_SUM));
    graph->summary.undirected = given->undirected;
    graph->summary.edges = given->undirected ? (graph->summary.arcs + sums[SELF_LOOPS]) / 2 : graph->summary.arcs;
    /* By ranges, the highest id would be taken for one of the empty ranks after its owner. */
    if (sums[HAS_HIGHEST_ID] == 0 || barge_ranks(context) == 1) {
        barge_free(graph->first_ids);
        graph->first_ids = work->first_ids;
        graph->owners = OWNERS_BY_RANGE;
        work->first_ids = NULL;
    }
    check_graph(graph);
    return BARGE_OK;
}

static void release(csr_build *work) {
    barge_build_release(&work->build);
    barge_graph_destroy(work->build.graph);
    barge_free(work->edge_starts);
    barge_free(work->first_places);
    barge_free(work->first_ids);
    if (!work->given) return;
    barge_text_list_release(&work->given->names);
    barge_text_list_release(&work->given->labels);
}

static barge_status build_as_csr(barge_context *context, barge_rows *given, barge_graph **created) {
    const char *call = "barge_graph_from_rows";
    __attribute__((cleanup(release)))
    csr_build work = {.build = {.context = context, .pool = EMPTY_SLAB_POOL}, .given = given};
    if (!created || !given || !given->starts || !given->read_arcs || (given->count > 0 && !given->ids)) {
        barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: a required argument is null", call);
        return barge_agree(context, call);
    }
    BARGE_TRY(barge_agree(context, call));
    BARGE_TRY(barge_first_places(context, given->count, &work.first_places));
    work.first_place = work.first_places[barge_rank(context)];
    work.vertices = work.first_places[barge_ranks(context)];
    work.arcs = given->starts[given->count];
    BARGE_TRY(find_first_ids(&work));

    uint64_t any_is_sparse = work.vertices >= most_keys || !is_dense_range(work.vertices, work.arcs, given->count);
    BARGE_TRY(barge_reduce(context, &any_is_sparse, 1, BARGE_UINT64, BARGE_MAX));
    BARGE_TRY(any_is_sparse ? build_by_builder(&work) : build_directly(&work));
    BARGE_TRY(adopt(&work));
    *created = take_graph(&work.build.graph);
    return BARGE_OK;
}

barge_status barge_graph_from_rows(barge_context *context, barge_rows *rows, barge_arrangement arrangement,
                                   barge_graph **created) {
    if (created) *created = NULL;
    if (!context) return BARGE_ERROR_ARGUMENT;
    barge_progress(context, "building", 0);
    BARGE_SCOPED_GRAPH barge_graph *graph = NULL;
    BARGE_TRY(build_as_csr(context, rows, created ? &graph : NULL));
    BARGE_TRY(barge_graph_arrange(&graph, arrangement));
    if (created) *created = take_graph(&graph);
    return BARGE_OK;
}
