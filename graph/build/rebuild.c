/* Builds a graph again from its own edges: for other owners, with changes, or with its vertices merged. */
#include "runtime/runtime.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

enum {
    BATCH_EDGES = 512,    /* what the builder takes fastest */
    SLOTS_AT_A_TIME = 256 /* few, since the hubs come first and have to be shared out */
};

typedef struct relabelling {
    const barge_graph *from;
    const uint64_t *places; /* per target number */
    barge_builder *builder;
    relabel_rule rule;
} relabelling;

/* An undirected graph's edges are added once, and the builder doubles them. */
static void add_edges(int worker, uint64_t piece, void *user) {
    const relabelling *work = user;
    if (barge_failed(work->from->context)) return;
    const uint32_t first = (uint32_t)(piece * SLOTS_AT_A_TIME);
    const uint32_t end = (uint32_t)barge_min((piece + 1) * SLOTS_AT_A_TIME, work->from->slots);
    const graph_csr *out = &work->from->out;
    const bool takes_half = work->from->summary.undirected;
    const bool keeps_weights = out->weights && !work->rule.forgets_weights;
    barge_edge edges[BATCH_EDGES];
    double weights[BATCH_EDGES];
    size_t count = 0;
    for (uint32_t slot = first; slot < end; slot++) {
        const uint64_t source = work->places[slot];
        for (uint64_t edge = out->starts[slot]; edge < out->starts[slot + 1]; edge++) {
            const uint64_t target = work->places[out->targets[edge]];
            edges[count].source = work->rule.reverse ? target : source;
            edges[count].target = work->rule.reverse ? source : target;
            weights[count] = keeps_weights ? out->weights[edge] : 1;
            const bool is_skipped = source == NO_PLACE || target == NO_PLACE || (takes_half && source > target) ||
                                    (work->rule.skips_loops && source == target);
            count += !is_skipped;
            if (count < BATCH_EDGES) continue;
            barge_builder_add(work->builder, worker, edges, weights, count);
            count = 0;
        }
    }
    barge_builder_add(work->builder, worker, edges, weights, count);
}

barge_status barge_graph_relabel(barge_graph *graph, uint64_t *places, const uint64_t *first_places, relabel_rule rule,
                                 barge_graph **created) {
    BARGE_ASSERT(rule.options.undirected || !graph->summary.undirected);
    barge_context *context = graph->context;
    relabelling work = {.from = graph, .places = places, .rule = rule};
    barge_graph_require_csr(graph);
    BARGE_TRY(barge_csr_fetch(graph, &graph->out, places, sizeof *places));
    BARGE_TRY(barge_builder_create(context, &rule.options, &work.builder));
    barge_deal(context, graph->arcs, barge_divide_up(graph->slots, SLOTS_AT_A_TIME), 1, add_edges, &work);
    return barge_builder_finish_placed(work.builder, first_places, created);
}

/* The vertices that a rank will own, by place. */
typedef struct newcomers {
    uint64_t *first_places; /* per rank, and the end */
    void *ids;
    barge_text_list names, labels;
} newcomers;

static void release_newcomers(newcomers *arrived) {
    barge_free(arrived->first_places);
    barge_free(arrived->ids);
    barge_text_list_release(&arrived->names);
    barge_text_list_release(&arrived->labels);
}

static uint32_t new_owner(size_t slot, const void *owners) { return ((const uint32_t *)owners)[slot]; }
static uint32_t same_owner(size_t slot BARGE_UNUSED, const void *context) { return (uint32_t)barge_rank(context); }

/* For vertices that have stayed where they were, and so have arrived in order of slot. Returns how many are kept. */
static size_t drop_vertices(newcomers *arrived, const bool *kept, size_t slots) {
    uint64_t *ids = arrived->ids;
    size_t count = 0;
    for (size_t slot = 0; slot < slots; slot++) {
        if (!kept[slot]) continue;
        ids[count] = ids[slot];
        if (arrived->names.items) arrived->names.items[count] = arrived->names.items[slot];
        if (arrived->labels.items) arrived->labels.items[count] = arrived->labels.items[slot];
        count++;
    }
    return count;
}

/* Sends the vertices to their owners, where they take their places in the order in which they arrive, and sets each
 * slot's place. */
static barge_status move_vertices(const barge_graph *graph, const uint32_t *owners, const bool *kept,
                                  newcomers *arrived, uint64_t *places) {
    barge_context *context = graph->context;
    SCOPED_ROUTE route path = owners ? barge_route_plan(context, graph->slots, new_owner, owners)
                                     : barge_route_plan(context, graph->slots, same_owner, context);
    BARGE_TRY(barge_route_ask(&path, graph->ids, sizeof *graph->ids, &arrived->ids));
    if (graph->summary.named) BARGE_TRY(barge_route_ask_texts(&path, graph->names.items, &arrived->names));
    if (graph->summary.labelled) BARGE_TRY(barge_route_ask_texts(&path, graph->labels.items, &arrived->labels));

    BARGE_SCOPED uint64_t *given = barge_allocate(context, path.asked, sizeof *given);
    const size_t count = kept ? drop_vertices(arrived, kept, graph->slots) : path.asked;
    BARGE_TRY(barge_first_places(context, count, &arrived->first_places));
    uint64_t next = arrived->first_places[barge_rank(context)];
    for (size_t i = 0; i < path.asked; i++) given[i] = kept && !kept[i] ? NO_PLACE : next++;
    return barge_route_answer(&path, given, sizeof *given, places);
}

/* Makes a graph in CSR only, which the caller destroys on failure too. `owners` is null if they stay, and only
 * then may `kept` say which vertices do. */
static barge_status rebuild(barge_graph *graph, const uint32_t *owners, const bool *kept, barge_edit edit,
                            barge_graph **created) {
    barge_context *context = graph->context;
    const barge_graph_summary old = graph->summary;
    BARGE_SCOPED uint64_t *places = barge_allocate(context, target_count(graph), sizeof *places);
    __attribute__((cleanup(release_newcomers))) newcomers arrived = {0};
    BARGE_TRY(move_vertices(graph, owners, kept, &arrived, places));

    const relabel_rule rule = {.options = {.undirected = old.undirected || edit.undirected,
                                           .weighted = old.weighted,
                                           .drop_loops = edit.drop_loops,
                                           .repeats = edit.repeats},
                               .reverse = edit.reverse};
    BARGE_TRY(barge_graph_relabel(graph, places, arrived.first_places, rule, created));
    barge_graph *made = *created;
    barge_graph_adopt(made, arrived.first_places[barge_rank(context)], arrived.ids, &arrived.names, &arrived.labels);
    made->summary.dropped_loops += old.dropped_loops;
    made->summary.collapsed_edges += old.collapsed_edges;
    made->summary.hashed_ids = old.hashed_ids;
    made->summary.method = old.method;
    made->summary.bipartite = old.bipartite;
    BARGE_TRY(barge_agree(context, "barge_graph_partition"));
    check_graph(made);
    return BARGE_OK;
}

/* Runs a partitioner, and counts the vertices of all ranks that it `moves`. */
static barge_status assign_owners(barge_graph *graph, barge_partitioner_fn *partitioner, barge_assignment *assignment,
                                  uint64_t *moves) {
    barge_context *context = graph->context;
    const uint32_t *owners = assignment->owners;
    const barge_status status = partitioner(graph, assignment);
    if (status != BARGE_OK) {
        /* It may have failed on this rank alone, so the failure is recorded for the reduction to spread. */
        char reason[BARGE_MESSAGE_BYTES] = "";
        BARGE_APPEND(reason, "%s", barge_context_message(context));
        barge_fail(context, status, "%s", reason[0] ? reason : "the partitioner failed");
    }
    const uint32_t rank = (uint32_t)barge_rank(context);
    const uint32_t ranks = (uint32_t)barge_ranks(context);
    uint64_t moved = 0;
    uint32_t highest = 0;
#pragma omp parallel for simd schedule(static) num_threads(barge_team(context, graph->slots))                         \
    reduction(+ : moved) reduction(max : highest)
    for (size_t slot = 0; slot < graph->slots; slot++) {
        moved += owners[slot] != rank;
        highest = owners[slot] > highest ? owners[slot] : highest;
    }
    if (highest >= ranks) {
        uint32_t slot = 0;
        while (owners[slot] < ranks) slot++;
        barge_fail(context, BARGE_ERROR_ARGUMENT, "the partitioner gave vertex %llu to rank %u, which is not there",
                   (unsigned long long)graph->ids[slot], owners[slot]);
    }
    *moves = moved;
    return barge_reduce(context, moves, 1, BARGE_UINT64, BARGE_SUM);
}

/* `*moved` stays null if no vertex has to move. Otherwise it is as from `rebuild`. */
static barge_status partition(barge_graph *graph, barge_partitioner_fn *partitioner, const void *user,
                              barge_graph **moved) {
    barge_context *context = graph->context;
    BARGE_SCOPED uint32_t *owners = barge_allocate_zeroed(context, graph->slots, sizeof *owners);
    barge_progress(context, "partitioning", -1);
    BARGE_TRY(barge_agree(context, "barge_graph_partition"));
    const uint32_t rank = (uint32_t)barge_rank(context);
    if (rank > 0) {
#pragma omp parallel for schedule(static) num_threads(barge_team(context, graph->slots))
        for (size_t slot = 0; slot < graph->slots; slot++) owners[slot] = rank;
    }

    barge_assignment assignment = {
        .parts = (uint32_t)barge_ranks(context), .owners = owners, .user = user, .method = "custom"};
    uint64_t moves = 0;
    BARGE_TRY(assign_owners(graph, partitioner, &assignment, &moves));
    if (moves == 0) {
        graph->summary.method = assignment.method;
        return BARGE_OK;
    }
    BARGE_TRY(rebuild(graph, owners, NULL, (barge_edit){0}, moved));
    (*moved)->summary.method = assignment.method;
    return BARGE_OK;
}

barge_status barge_graph_arrange(barge_graph **graph, barge_arrangement wanted) {
    if (wanted.partitioner) {
        BARGE_SCOPED_GRAPH barge_graph *moved = NULL;
        BARGE_TRY(partition(*graph, wanted.partitioner, wanted.partitioner_user, &moved));
        if (moved) {
            barge_graph_destroy(*graph);
            *graph = take_graph(&moved);
        }
    }
    unsigned layouts = wanted.layouts;
    if (layouts == 0) layouts = barge_has_gpu((*graph)->context) ? BARGE_GPU_BINS : BARGE_TILES;
    if (wanted.layouts == 0 && layouts == BARGE_TILES && suits_topological_order(*graph)) {
        (*graph)->has_deferred_tiles = true;
        return BARGE_OK;
    }
    /* Tiles alone can take the CSR's place in memory. */
    if (layouts == BARGE_TILES && !graph_has(*graph, BARGE_TILES)) return barge_graph_tile(*graph, false);
    return barge_graph_prepare(*graph, layouts);
}

barge_status barge_graph_partition(barge_graph *graph, barge_partitioner_fn *partitioner, const void *user) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!partitioner) {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: the partitioner is null", __func__);
        return barge_agree(graph->context, __func__);
    }
    const barge_arrangement as_before = {.layouts = graph_has(graph, BARGE_TILES) ? BARGE_TILES : BARGE_OUT_ROWS};
    BARGE_SCOPED_GRAPH barge_graph *moved = NULL;
    BARGE_TRY(partition(graph, partitioner, user, &moved));
    if (!moved) return BARGE_OK;
    BARGE_TRY(barge_graph_arrange(&moved, as_before));
    /* The caller's pointer gets the new graph, and the old one is destroyed in its place. */
    const barge_graph old = *graph;
    *graph = *moved;
    *moved = old;
    return BARGE_OK;
}

barge_status barge_graph_copy(barge_graph *graph, barge_edit edit, barge_arrangement arrangement,
                              barge_graph **created) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!created) {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `created` is null", __func__);
        return barge_agree(graph->context, __func__);
    }
    *created = NULL;
    BARGE_TRY(barge_agree(graph->context, __func__));
    BARGE_SCOPED_GRAPH barge_graph *made = NULL;
    BARGE_TRY(rebuild(graph, NULL, NULL, edit, &made));
    BARGE_TRY(barge_graph_arrange(&made, arrangement));
    *created = take_graph(&made);
    return BARGE_OK;
}

barge_status barge_graph_induce(barge_graph *graph, const bool *kept, barge_arrangement arrangement,
                                barge_graph **created) {
    BARGE_SCOPED_GRAPH barge_graph *made = NULL;
    BARGE_TRY(rebuild(graph, NULL, kept, (barge_edit){0}, &made));
    BARGE_TRY(barge_graph_arrange(&made, arrangement));
    *created = take_graph(&made);
    return BARGE_OK;
}
