/* What the loops that <barge/neighbors.inc> generates share with the library. */
#ifndef BARGE_DETAIL_NEIGHBORS_RUN_H
#define BARGE_DETAIL_NEIGHBORS_RUN_H

#include <barge/detail/growing_array.h>
#include <barge/neighbors.h>

typedef struct barge_neighbors_frame {
    barge_context *context;
    const void *parameters;
    const uint32_t *out_degrees;
    barge_adjacency around;
    uint64_t edges;
    void *known; /* per target number */
    void *next;  /* per slot */
    bool *changed;
} barge_neighbors_frame;

typedef struct barge_neighbors_program {
    const char *name;
    size_t value_size;
    /* Each sets `next` for some slots, and returns the mistakes that the program has made. `room` counts bytes. */
    unsigned (*start)(const barge_neighbors_frame *frame, uint32_t first, uint32_t end);
    unsigned (*step)(const barge_neighbors_frame *frame, uint32_t first, uint32_t end, barge_growing_array *room);
} barge_neighbors_program;

BARGE_API barge_status barge_neighbors_run(barge_graph *graph, const barge_neighbors_program *program,
                                           const barge_neighbors_options *options, void *values, uint64_t *steps);

static inline barge_vertex barge_neighbors_vertex(const barge_neighbors_frame *frame, size_t slot, unsigned *mistakes) {
    const barge_vertex vertex = {frame->around.ids[slot], (uint32_t)slot, frame->out_degrees[slot],
                                 frame->parameters,       NULL,           mistakes};
    return vertex;
}

#endif
