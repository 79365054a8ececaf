/* Builds a graph again from its own edges: for other owners, with changes, or with its vertices merged. */
#include "runtime/runtime.h"
#include "stages.h"
#include "util/util.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/partition.h>

enum { BATCH_EDGES = 512, ROWS_AT_A_TIME = 256 };

typedef struct pouring {
    const barge_graph *from;
    const uint64_t *places; /* per target number */
    barge_builder *builder;
    relabel_rule rule;
} pouring;

/* An undirected graph's edges are poured once, and the builder doubles them. */
static void pour_rows(int worker, uint64_t piece, void *user) {
    const pouring *work = user;
    if (barge_failed(work->from->context)) return;
    const uint32_t first = (uint32_t)(piece * ROWS_AT_A_TIME);
    const uint32_t end = (uint32_t)barge_min((piece + 1) * ROWS_AT_A_TIME, work->from->slots);
    const graph_csr *rows = &work->from->out;
    const bool halves = work->from->summary.undirected;
    barge_edge edges[BATCH_EDGES];
    double weights[BATCH_EDGES];
    size_t count = 0;
    for (uint32_t slot = first; slot < end; slot++) {
        for (uint64_t edge = rows->starts[slot]; edge < rows->starts[slot + 1]; edge++) {
            const uint64_t source = work->places[slot], target = work->places[rows->targets[edge]];
            edges[count] = work->rule.reverse ? (barge_edge){target, source} : (barge_edge){source, target};
            weights[count] = rows->weights && !work->rule.forgets_weights ? rows->weights[edge] : 1;
            count += (!halves || source <= target) && !(work->rule.skips_loops && source == target);
            if (count < BATCH_EDGES) continue;
            barge_builder_add(work->builder, worker, edges, weights, count);
            count = 0;
        }
    }
    barge_builder_add(work->builder, worker, edges, weights, count);
}

barge_status barge_graph_relabel(barge_graph *graph, uint64_t *places, const uint64_t *first_places, relabel_rule rule,
                                 barge_graph **created) {
    barge_context *context = graph->context;
    pouring work = {graph, places, .rule = rule};
    barge_graph_require_csr(graph);
    barge_status status = barge_csr_fetch(graph, &graph->out, places, sizeof *places);
    if (status == BARGE_OK) status = barge_builder_create(context, &rule.options, &work.builder);
    if (status != BARGE_OK) return status;
    barge_deal(context, graph->arcs, barge_divide_up(graph->slots, ROWS_AT_A_TIME), 1, pour_rows, &work);
    return barge_builder_finish_placed(work.builder, first_places, created);
}

static uint32_t new_owner(size_t slot, const void *owners) { return ((const uint32_t *)owners)[slot]; }
static uint32_t same_owner(size_t slot BARGE_UNUSED, const void *context) { return (uint32_t)barge_rank(context); }

/* Vertices take their places in the order in which they arrive. */
static barge_status find_places(route *path, uint64_t **first_places, uint64_t *places) {
    barge_context *context = path->context;
    uint64_t *given = barge_allocate(context, path->asked, sizeof *given);
    barge_status status = barge_first_places(context, path->asked, first_places);
    for (size_t i = 0; status == BARGE_OK && i < path->asked; i++) given[i] = (*first_places)[barge_rank(context)] + i;
    if (status == BARGE_OK) status = barge_route_answer(path, given, sizeof *given, places);
    barge_free(given);
    return status;
}

/* `owners` may be null. */
static barge_status rebuild(barge_graph *graph, const uint32_t *owners, barge_edit edit, barge_graph **created) {
    barge_context *context = graph->context;
    const barge_graph_summary old = graph->summary;
    route path = owners ? barge_route_plan(context, graph->slots, new_owner, owners)
                        : barge_route_plan(context, graph->slots, same_owner, context);
    uint64_t *places = barge_allocate(context, target_count(graph), sizeof *places), *first_places = NULL;
    void *ids = NULL;
    barge_text_list names = {0}, labels = {0};
    barge_status status = barge_route_ask(&path, graph->ids, sizeof *graph->ids, &ids);
    if (status == BARGE_OK && old.named) status = barge_route_ask_texts(&path, graph->names.items, &names);
    if (status == BARGE_OK && old.labelled) status = barge_route_ask_texts(&path, graph->labels.items, &labels);
    if (status == BARGE_OK) status = find_places(&path, &first_places, places);
    barge_route_release(&path);
    const relabel_rule rule = {
        {old.undirected || edit.undirected, old.weighted, edit.drop_loops, .repeats = edit.repeats},
        .reverse = edit.reverse};
    barge_graph *made = NULL;
    if (status == BARGE_OK) status = barge_graph_relabel(graph, places, first_places, rule, &made);
    if (status == BARGE_OK) {
        barge_graph_adopt(made, first_places[barge_rank(context)], ids, &names, &labels);
        made->summary.dropped_loops += old.dropped_loops;
        made->summary.collapsed_edges += old.collapsed_edges;
        made->summary.hashed_ids = old.hashed_ids;
        made->summary.method = old.method;
        status = barge_agree(context, "barge_graph_partition");
    }
    if (status != BARGE_OK) barge_graph_destroy(made);
    *created = status == BARGE_OK ? made : NULL;
    barge_text_list_release(&names);
    barge_text_list_release(&labels);
    barge_free(places);
    barge_free(first_places);
    barge_free(ids);
    return status;
}

/* `*created` stays null if no vertex has to move. */
static barge_status partition(barge_graph *graph, barge_arrangement wanted, barge_graph **created) {
    barge_context *context = graph->context;
    const uint32_t rank = (uint32_t)barge_rank(context);
    barge_assignment assignment = {(uint32_t)barge_ranks(context),
                                   barge_allocate(context, graph->slots, sizeof(uint32_t)), wanted.partitioner_user,
                                   "custom"};
    uint32_t *owners = assignment.owners;
    for (uint32_t slot = 0; owners && slot < graph->slots; slot++) owners[slot] = rank;
    barge_progress(context, "partitioning", -1);
    barge_status status = barge_agree(context, "barge_graph_partition");
    uint64_t moves = 0;
    if (status == BARGE_OK) {
        status = wanted.partitioner(graph, &assignment);
        /* It may have failed on this rank alone. */
        char reason[BARGE_MESSAGE_BYTES] = "";
        BARGE_APPEND(reason, "%s", barge_context_message(context));
        barge_fail(context, status, "%s", reason[0] ? reason : "the partitioner failed");
        for (uint32_t slot = 0; owners && slot < graph->slots; slot++) {
            moves += owners[slot] != rank;
            if (owners[slot] >= (uint32_t)barge_ranks(context))
                barge_fail(context, BARGE_ERROR_ARGUMENT,
                           "the partitioner gave vertex %llu to rank %u, which is not there",
                           (unsigned long long)graph->ids[slot], owners[slot]);
        }
        status = barge_reduce(context, &moves, 1, BARGE_UINT64, BARGE_SUM);
    }
    if (status == BARGE_OK && moves > 0) status = rebuild(graph, owners, (barge_edit){0}, created);
    if (status == BARGE_OK) (*created ? *created : graph)->summary.method = assignment.method;
    barge_free(owners);
    return status;
}

barge_status barge_graph_arrange(barge_graph **graph, barge_arrangement wanted) {
    barge_graph *moved = NULL;
    barge_status status = wanted.partitioner ? partition(*graph, wanted, &moved) : BARGE_OK;
    if (moved) {
        barge_graph_destroy(*graph);
        *graph = moved;
    }
    if (wanted.layouts == 0 && barge_has_gpu((*graph)->context)) wanted.layouts = BARGE_GPU_BINS;
    const bool only_tiles = (wanted.layouts | BARGE_TILES) == BARGE_TILES;
    if (status == BARGE_OK)
        status = only_tiles && !graph_has(*graph, BARGE_TILES) ? barge_graph_tile(*graph, false)
                                                               : barge_graph_prepare(*graph, wanted.layouts);
    if (status == BARGE_OK) return status;
    barge_graph_destroy(*graph);
    *graph = NULL;
    return status;
}

barge_status barge_graph_partition(barge_graph *graph, barge_partitioner_fn *partitioner, const void *user) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!partitioner) {
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: the partitioner is null", __func__);
        return barge_agree(graph->context, __func__);
    }
    const barge_arrangement as_before = {.layouts = graph_has(graph, BARGE_TILES) ? BARGE_TILES : BARGE_OUT_ROWS};
    barge_graph *moved = NULL;
    barge_status status = partition(graph, (barge_arrangement){0, partitioner, user}, &moved);
    if (moved) status = barge_graph_arrange(&moved, as_before);
    if (!moved) return status;
    const barge_graph old = *graph;
    *graph = *moved;
    *moved = old;
    barge_graph_destroy(moved);
    return status;
}

barge_status barge_graph_copy(barge_graph *graph, barge_edit edit, barge_arrangement arrangement,
                              barge_graph **created) {
    if (!graph) return BARGE_ERROR_ARGUMENT;
    if (!created) barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: `created` is null", __func__);
    barge_graph *made = NULL;
    barge_status status = barge_agree(graph->context, __func__);
    if (status == BARGE_OK) status = rebuild(graph, NULL, edit, &made);
    if (status == BARGE_OK) status = barge_graph_arrange(&made, arrangement);
    if (created) *created = made;
    return status;
}
