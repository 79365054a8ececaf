/* In a sparse graph the leading eigenvector often sits on a few dense spots, and falls by a constant factor with each
 * edge from there (Martin, Zhang and Newman, "Localization and Centrality in Networks", 2014). Where distances are
 * long, as on roads, it is far below any tolerance on most of the graph. So once the iteration has found the spots, the
 * rest of it can run on a copy of their surroundings. */
#include "zoom.h"

#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/program.h>

/* The surroundings grow until they have this part of the vertices. Within fewer edges, the values are still large. */
enum { SHARE_OF_VERTICES = 32, LEAST_RADIUS = 16, MOST_RADIUS = 256 };

typedef struct spots {
    const double *values;
    double least_value;
} spots;

typedef bool ball_state;
typedef uint8_t ball_message;

BARGE_FN bool ball_start(ball_state *is_near, barge_vertex v, barge_step *step BARGE_UNUSED) {
    const spots *given = v.parameters;
    *is_near = given->values[v.slot] >= given->least_value;
    return *is_near;
}

BARGE_FN ball_message ball_emit(const ball_state *is_near BARGE_UNUSED, barge_vertex v BARGE_UNUSED) { return 1; }
BARGE_FN ball_message ball_identity(void) { return 0; }
BARGE_FN ball_message ball_combine(ball_message a, ball_message b) { return a | b; }

BARGE_FN bool ball_update(ball_state *is_near, ball_message arrived BARGE_UNUSED, barge_vertex v BARGE_UNUSED,
                          barge_step *step BARGE_UNUSED) {
    const bool is_new = !*is_near;
    *is_near = true;
    return is_new;
}

#define BARGE_PROGRAM ball
#include <barge/program.inc>

typedef struct growth {
    barge_flow flow;
    uint64_t vertices;
    bool is_too_fast;
} growth;

/* The flow is set here, so that spots that are too many cost no in-edges. */
static barge_status limit_growth(barge_between_steps *between, void *user) {
    growth *ball = user;
    const uint64_t radius = between->step->number;
    ball->vertices += between->active;
    /* It is bound to reach the limit too soon unless it stays below this line. */
    const uint64_t limit = between->step->vertices / SHARE_OF_VERTICES;
    ball->is_too_fast = radius < LEAST_RADIUS && ball->vertices * LEAST_RADIUS > limit * (radius + 1);
    between->stops = ball->is_too_fast || ball->vertices > limit || radius == MOST_RADIUS;
    if (!between->stops) between->flow = ball->flow;
    return BARGE_OK;
}

/* The caller frees `*slots`, which lists this rank's vertices in the copy. */
static barge_status copy_near(barge_graph *graph, const bool *own_near, uint32_t **slots, size_t *count,
                              barge_graph **copy) {
    barge_context *context = barge_graph_context(graph);
    barge_adjacency out;
    BARGE_TRY(barge_graph_adjacency(graph, &out));
    BARGE_SCOPED bool *is_near = barge_allocate(context, out.target_count, sizeof *is_near);
    *slots = barge_allocate(context, barge_graph_slots(graph), sizeof **slots);
    BARGE_TRY(barge_agree(context, __func__));
    memcpy(is_near, own_near, barge_graph_slots(graph));
    BARGE_TRY(barge_ghosts_fetch(&out, is_near, sizeof *is_near));

    const barge_graph_options options = {.weighted = barge_graph_summarize(graph).weighted};
    const uint64_t *ids = barge_graph_ids(graph);
    barge_builder *builder = NULL;
    BARGE_TRY(barge_builder_create(context, &options, &builder));
    for (uint32_t slot = 0, end = barge_graph_slots(graph); slot < end; slot++) {
        if (!is_near[slot]) continue;
        (*slots)[(*count)++] = slot;
        barge_builder_add_vertices(builder, 0, &ids[slot], 1);
        for (uint64_t edge = out.starts[slot]; edge < out.starts[slot + 1]; edge++) {
            const barge_edge ends = {.source = ids[slot], .target = barge_edge_target(&out, edge).id};
            const double weight = barge_edge_weight(&out, edge);
            if (is_near[out.targets[edge]]) barge_builder_add(builder, 0, &ends, &weight, 1);
        }
    }
    return barge_builder_finish(builder, copy);
}

// NOLINTNEXTLINE(misc-no-recursion): each level has a small part of the vertices
barge_status barge_zoom_in(barge_graph *graph, barge_leading_options options, double least_value, double *values,
                           double *eigenvalue) {
    barge_context *context = barge_graph_context(graph);
    *eigenvalue = 0;
    BARGE_SCOPED bool *is_near = barge_allocate(context, barge_graph_slots(graph), sizeof *is_near);
    BARGE_TRY(barge_agree(context, __func__));
    const spots given = {.values = values, .least_value = least_value};
    growth ball = {.flow = options.there_and_back ? BARGE_BOTH_WAYS : BARGE_FORWARD};
    const barge_program_options growing = {.parameters = &given,
                                           .parameter_bytes = sizeof given,
                                           .steps = BARGE_STEPS_SPARSE,
                                           .between_steps = limit_growth,
                                           .user = &ball};
    BARGE_TRY(ball_run(graph, &growing, is_near, NULL));
    if (ball.is_too_fast) return BARGE_OK;

    BARGE_SCOPED uint32_t *slots = NULL;
    size_t count = 0;
    BARGE_SCOPED_GRAPH barge_graph *copy = NULL;
    BARGE_TRY(copy_near(graph, is_near, &slots, &count, &copy));
    BARGE_SCOPED double *of_copy = barge_allocate(context, 2 * (size_t)barge_graph_slots(copy), sizeof *of_copy);
    BARGE_SCOPED uint64_t *ids = barge_allocate(context, count, sizeof *ids);
    BARGE_SCOPED double *found = barge_allocate(context, count, sizeof *found);
    BARGE_TRY(barge_agree(context, __func__));
    options.halfway = of_copy + barge_graph_slots(copy);
    const barge_status status = barge_leading_vector(copy, &options, of_copy, eigenvalue, NULL);
    if (status != BARGE_OK && status != BARGE_ERROR_NOT_CONVERGED) return status;

    for (size_t i = 0; i < count; i++) ids[i] = barge_graph_ids(graph)[slots[i]];
    BARGE_TRY(barge_graph_lookup(copy, of_copy, sizeof *found, ids, count, found));
    if (!values) return BARGE_OK; /* a rank without slots */
    memset(values, 0, barge_graph_slots(graph) * sizeof *values);
    for (size_t i = 0; i < count; i++) values[slots[i]] = found[i];
    return BARGE_OK;
}
