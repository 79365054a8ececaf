/* A run's arrays, in the host's memory or a GPU's. Most are made when a step first needs them, so that a program pays
 * only for the executions that it uses. */
#include "run.h"

#include "layout/layout.h"

#include <barge/detail/launch.h>

_Static_assert(sizeof(barge_frame) <= BARGE_USER_BYTES, "kernels get a copy of the frame");

static void *own(engine_run *run, void *memory, bool on_gpu) {
    BARGE_ASSERT(run->array_count < MOST_RUN_ARRAYS);
    run->arrays[run->array_count++] = (owned_array){.memory = memory, .on_gpu = on_gpu};
    return memory;
}

void *barge_engine_allocate(engine_run *run, size_t count, size_t size) {
    return own(run, barge_allocate_on(run->context, run->report.on_gpu, count, size), run->report.on_gpu);
}

void *barge_engine_allocate_on_host(engine_run *run, size_t count, size_t size, bool zeroed) {
    return own(run, (zeroed ? barge_allocate_zeroed : barge_allocate)(run->context, count, size), false);
}

/* The host's array itself, or a copy on the GPU. */
static void *place(engine_run *run, const void *on_host, size_t count, size_t size) {
    if (!run->report.on_gpu) return (void *)on_host;
    return own(run, barge_gpu_copy_of(run->context, on_host, count, size), true);
}

static void place_aggregates(engine_run *run) {
    const unsigned count = run->program->more_aggregates;
    if (count == 0) return;
    const size_t row_size = (size_t)BARGE_AGGREGATE_KINDS * count;
    run->row_count = run->report.on_gpu ? barge_min(run->graph->slots, BARGE_GPU_ROWS)
                                        : barge_max(span_count(run->graph), (uint64_t)barge_threads(run->context));
    run->frame.more_rows = barge_engine_allocate(run, run->row_count * row_size, sizeof(double));
    barge_engine_clear_rows(run);
    run->frame.more_previous = place(run, run->more_previous, row_size, sizeof(double));
}

barge_status barge_engine_place_vertices(engine_run *run) {
    barge_graph *graph = run->graph;
    barge_frame *frame = &run->frame;
    if (frame->flags) return BARGE_OK; /* a search may start twice */
    if (run->program->needs_degrees) {
        barge_degrees degrees;
        BARGE_TRY(barge_graph_degrees(graph, &degrees));
        frame->degrees.in = place(run, degrees.in, graph->slots, sizeof *degrees.in);
        frame->degrees.out_weights = place(run, degrees.out_weights, graph->slots, sizeof *degrees.out_weights);
        frame->degrees.in_weights = place(run, degrees.in_weights, graph->slots, sizeof *degrees.in_weights);
    }
    const void *parameters = run->parameters ? run->parameters : run->options.parameters;
    frame->parameters = place(run, parameters, run->options.parameter_bytes, 1);
    frame->ids = place(run, graph->ids, graph->slots, sizeof *graph->ids);
    frame->out_degrees = place(run, graph->out_degrees, graph->slots, sizeof *graph->out_degrees);
    frame->states = place(run, run->states, graph->slots, run->program->state_size);
    place_aggregates(run);

    /* The flags fill whole spans, so that they can be packed a word at a time. */
    uint8_t *flags = barge_engine_allocate_on_host(run, graph->first_ghost, 1, true);
    if (flags && run->resumed_flags) memcpy(flags, run->resumed_flags, graph->slots);
    frame->flags = place(run, flags, graph->first_ghost, 1);
    run->chunk_tallies = barge_engine_allocate_on_host(run, span_count(graph), sizeof(barge_tally), false);
    return barge_agree(run->context, run->program->name);
}

barge_status barge_engine_require_inbox(engine_run *run) {
    if (run->frame.inbox) return BARGE_OK;
    run->frame.inbox = barge_engine_allocate(run, barge_max(run->targets, run->graph->slots), run->message_size);
    return barge_agree(run->context, run->program->name);
}

barge_status barge_engine_fetch_states(void *user) {
    const engine_run *run = user;
    const size_t bytes = run->graph->slots * run->program->state_size;
    if (run->report.on_gpu)
        barge_gpu_download(run->context, run->states, run->frame.states, bytes);
    else if (run->frame.states != run->states && bytes > 0)
        memcpy(run->states, run->frame.states, bytes);
    return barge_agree(run->context, "the end of a vertex program");
}

void barge_engine_close(engine_run *run) {
    barge_queues_close(run);
    barge_free(run->private_bitmaps);
    barge_sweeper_destroy(run->sweepers[0]);
    barge_sweeper_destroy(run->sweepers[1]);
    for (size_t i = 0; i < run->array_count; i++)
        barge_free_on(run->context, run->arrays[i].on_gpu, run->arrays[i].memory);
}
