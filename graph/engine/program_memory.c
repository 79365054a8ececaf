#include "program_memory.h"

#include "layout/layout.h"

_Static_assert(sizeof(barge_program_frame) <= BARGE_USER_BYTES, "kernels get a copy of the frame");

program_memory barge_program_memory_plan(barge_graph *graph, const barge_program *program,
                                         const barge_program_options *options, void *states,
                                         barge_program_frame *frame) {
    const bool on_gpu = barge_has_gpu(graph->context) && program->combiner->kernels;
    if (on_gpu && !options->parameters != !options->parameter_bytes)
        barge_fail(graph->context, BARGE_ERROR_ARGUMENT, "%s: a GPU needs the size of the parameters", program->name);
    return (program_memory){graph,   frame, options, on_gpu, {program->state_size, program->combiner->value_size, 1},
                            {states}};
}

void barge_program_memory_fill(program_memory *memory) {
    const barge_graph *graph = memory->graph;
    barge_context *context = graph->context;
    barge_program_frame *frame = memory->frame;
    const barge_program_options *options = memory->options;
    frame->messages = barge_allocate_on(context, memory->on_gpu, graph->slots, memory->sizes[1]);
    frame->next_messages = barge_allocate_on(context, memory->on_gpu, graph->slots, memory->sizes[1]);
    if (!memory->on_gpu) {
        frame->parameters = options->parameters;
        frame->ids = graph->ids;
        frame->out_degrees = graph->out_degrees;
        frame->states = memory->on_host[0];
        frame->marks = barge_allocate_zeroed(context, graph->first_ghost, 1);
        return;
    }
    frame->parameters = barge_gpu_copy_of(context, options->parameters, options->parameter_bytes, 1);
    frame->ids = barge_gpu_copy_of(context, graph->ids, graph->slots, sizeof *graph->ids);
    frame->out_degrees = graph->gpu.out_degrees;
    frame->states = barge_gpu_copy_of(context, memory->on_host[0], graph->slots, memory->sizes[0]);
    frame->marks = barge_gpu_allocate(context, graph->slots, 1);
    for (size_t i = 1; options->checkpoint && i < PROGRAM_COLUMNS; i++)
        memory->on_host[i] = barge_allocate(context, graph->slots, memory->sizes[i]);
}

static void *column_of(const program_memory *memory, size_t column) {
    return (void *[]){memory->frame->states, memory->frame->messages, memory->frame->marks}[column];
}

static void *fetch_column(const program_memory *memory, size_t column) {
    if (!memory->on_gpu) return column_of(memory, column);
    barge_gpu_download(memory->graph->context, memory->on_host[column], column_of(memory, column),
                       memory->graph->slots * memory->sizes[column]);
    return memory->on_host[column];
}

void barge_program_memory_fetch(const program_memory *memory, void *columns[PROGRAM_COLUMNS]) {
    for (size_t i = 0; i < PROGRAM_COLUMNS; i++) columns[i] = fetch_column(memory, i);
}

void barge_program_memory_put_back(const program_memory *memory) {
    for (size_t i = 0; memory->on_gpu && i < PROGRAM_COLUMNS; i++)
        barge_gpu_upload(memory->graph->context, column_of(memory, i), memory->on_host[i],
                         memory->graph->slots * memory->sizes[i]);
}

barge_status barge_program_memory_deliver(const program_memory *memory) {
    fetch_column(memory, 0);
    return barge_agree(memory->graph->context, "the end of a vertex program");
}

void barge_program_memory_release(const program_memory *memory) {
    const barge_program_frame *frame = memory->frame;
    const void *arrays[] = {frame->messages,   frame->next_messages, frame->marks,
                            frame->parameters, frame->ids,           frame->states};
    const size_t owned = memory->on_gpu ? 6 : 3;
    for (size_t i = 0; i < owned; i++) barge_free_on(memory->graph->context, memory->on_gpu, arrays[i]);
    for (size_t i = 1; i < PROGRAM_COLUMNS; i++) barge_free(memory->on_host[i]);
}
