/* The steps of a program that sees its neighbours' values. These cannot be combined on their way, so each rank keeps
 * those of all its vertices' neighbours, and is sent the ones that change. */
#include <barge/detail/neighbors_run.h>

#include "base/base.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>

enum { CHUNK_SLOTS = 512 };

/* Starts the vertices or takes a step, and makes the new values known. Returns whether any of this rank's changed. */
static bool advance(const barge_graph *graph, const barge_neighbors_program *program,
                    const barge_neighbors_frame *frame, bool starts) {
    const size_t slots = graph->slots;
    const size_t size = program->value_size;
    unsigned mistakes = 0;
    int has_changed = 0;
#pragma omp parallel num_threads(barge_team(graph->context, frame->edges + slots)) reduction(| : mistakes, has_changed)
    {
        barge_growing_array room = {0};
#pragma omp for schedule(dynamic)
        for (size_t first = 0; first < slots; first += CHUNK_SLOTS) {
            if (barge_failed(frame->context)) continue;
            const uint32_t end = (uint32_t)barge_min(first + CHUNK_SLOTS, slots);
            mistakes |= starts ? program->start(frame, (uint32_t)first, end)
                               : program->step(frame, (uint32_t)first, end, &room);
        }
        barge_free(room.items);
#pragma omp for schedule(static) nowait
        for (size_t first = 0; first < slots; first += CHUNK_SLOTS) {
            const size_t count = barge_min(CHUNK_SLOTS, slots - first);
            if (!starts && !memchr(frame->changed + first, true, count)) continue;
            memcpy((char *)frame->known + first * size, (const char *)frame->next + first * size, count * size);
            has_changed = 1;
        }
    }
    if (mistakes)
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: only vertex programs have in-degrees and sums of weights",
                   program->name);
    return has_changed;
}

barge_status barge_neighbors_run(barge_graph *graph, const barge_neighbors_program *program,
                                 const barge_neighbors_options *options, void *values, uint64_t *steps) {
    if (steps) *steps = 0;
    if (!graph || !program) return BARGE_ERROR_ARGUMENT;
    barge_context *context = graph->context;
    const barge_neighbors_options given = options ? *options : (barge_neighbors_options){0};
    if (!values && graph->slots > 0) barge_fail(context, BARGE_ERROR_ARGUMENT, "%s: `values` is null", program->name);
    barge_adjacency around;
    BARGE_TRY(barge_graph_neighborhoods(graph, &around));
    BARGE_SCOPED void *known = barge_allocate(context, around.target_count, program->value_size);
    BARGE_SCOPED bool *changed = barge_allocate_zeroed(context, graph->slots, sizeof *changed);
    BARGE_TRY(barge_agree(context, program->name));

    const barge_neighbors_frame frame = {.context = context,
                                         .parameters = given.parameters,
                                         .out_degrees = graph->out_degrees,
                                         .around = around,
                                         .edges = around.starts[graph->slots],
                                         .known = known,
                                         .next = values,
                                         .changed = changed};
    advance(graph, program, &frame, true);
    BARGE_TRY(barge_ghosts_fetch(&around, known, program->value_size));
    for (uint64_t step = 1;; step++) {
        barge_progress(context, "solving", given.max_steps > 0 ? (double)(step - 1) / (double)given.max_steps : -1);
        uint64_t has_changed = advance(graph, program, &frame, false);
        BARGE_TRY(barge_reduce(context, &has_changed, 1, BARGE_UINT64, BARGE_MAX));
        if (steps) *steps = step;
        if (!has_changed || step == given.max_steps) return BARGE_OK;
        BARGE_TRY(barge_ghosts_refresh(&around, known, program->value_size, changed));
    }
}
