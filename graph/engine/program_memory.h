/* Where a vertex program's arrays lie: in the host's memory, or in the GPU's with copies for the caller and for
 * checkpoints. Failures are recorded. */
#ifndef BARGE_PROGRAM_MEMORY_H
#define BARGE_PROGRAM_MEMORY_H

#include <barge/program.h>

enum { PROGRAM_COLUMNS = 3 }; /* states, messages and marks */

typedef struct program_memory {
    barge_graph *graph;
    barge_program_frame *frame;
    const barge_program_options *options;
    bool on_gpu;
    size_t sizes[PROGRAM_COLUMNS];
    void *on_host[PROGRAM_COLUMNS]; /* the first is the caller's; the others are for a GPU's checkpoints */
} program_memory;

/* Chooses the processor, and checks that the options suit it. */
program_memory barge_program_memory_plan(barge_graph *graph, const barge_program *program,
                                         const barge_program_options *options, void *states,
                                         barge_program_frame *frame);

/* Gives the frame its arrays, once the graph has its layout. */
void barge_program_memory_fill(program_memory *memory);

/* For a checkpoint: the columns in the host's memory, and the way back after they have been changed. */
void barge_program_memory_fetch(const program_memory *memory, void *columns[PROGRAM_COLUMNS]);
void barge_program_memory_put_back(const program_memory *memory);

/* Collective. Leaves the states with the caller. */
barge_status barge_program_memory_deliver(const program_memory *memory);

void barge_program_memory_release(const program_memory *memory);

#endif
