/** \file
 * Turns a rule about neighbours' values into a function. For a NAME of your choice, define
 *
 *     the type    NAME_value                                 without padding bytes
 *     NAME_value  NAME_start(barge_vertex)
 *     NAME_value  NAME_next(NAME_value own, NAME_value *theirs, barge_neighborhood, barge_vertex)
 *     size_t      NAME_scratch_bytes(size_t neighbors)       which may be 0
 *     #define BARGE_NEIGHBORS NAME
 *
 * and include this file. In a step, every vertex works out its next value from those of the step before. `theirs` is a
 * copy, which NAME_next may reorder; its order depends on the partition. The file defines
 *
 *     barge_status NAME_run(barge_graph *, const barge_neighbors_options *, NAME_value *values, uint64_t *steps)
 *
 * Collective. The caller owns `values`, one per slot; the options and `steps` may be null. Errors: ARGUMENT, MEMORY.
 * Cost: linear for each step, and only values that have changed cross ranks. It needs BARGE_NEIGHBORHOODS. */
#include <barge/detail/neighbors_run.h>

#include <string.h>

#define BARGE_USER(suffix) BARGE_JOIN(BARGE_NEIGHBORS, suffix)
#define BARGE_VALUE BARGE_USER(value)

static unsigned BARGE_USER(start_slots)(const barge_neighbors_frame *frame, uint32_t first, uint32_t end) {
    unsigned mistakes = 0;
    for (size_t slot = first; slot < end; slot++)
        ((BARGE_VALUE *)frame->next)[slot] = BARGE_USER(start)(barge_neighbors_vertex(frame, slot, &mistakes));
    return mistakes;
}

static unsigned BARGE_USER(step_slots)(const barge_neighbors_frame *shared, uint32_t first, uint32_t end,
                                       barge_growing_array *room) {
    const uint64_t look_ahead = 32;
    const size_t alignment = 64;
    const barge_neighbors_frame frame = *shared;
    const BARGE_VALUE *known = (const BARGE_VALUE *)frame.known;
    unsigned mistakes = 0;
    for (size_t slot = first; slot < end; slot++) {
        const uint64_t first_edge = frame.around.starts[slot];
        const size_t count = frame.around.starts[slot + 1] - first_edge;
        const size_t value_bytes = (count * sizeof(BARGE_VALUE) / alignment + 1) * alignment;
        const size_t bytes = value_bytes + BARGE_USER(scratch_bytes)(count);
        if (bytes > room->capacity && !barge_array_grow(frame.context, room, 1, bytes)) break;

        BARGE_VALUE *theirs = (BARGE_VALUE *)room->items;
        const uint32_t *targets = frame.around.targets + first_edge;
        for (size_t i = 0; i < count; i++) {
            if (first_edge + i + look_ahead < frame.edges) __builtin_prefetch(&known[targets[i + look_ahead]]);
            theirs[i] = known[targets[i]];
        }
        const barge_neighborhood around = {count, frame.around.directions + first_edge, (char *)theirs + value_bytes};
        const BARGE_VALUE next =
            BARGE_USER(next)(known[slot], theirs, around, barge_neighbors_vertex(&frame, slot, &mistakes));
        ((BARGE_VALUE *)frame.next)[slot] = next;
        frame.changed[slot] = memcmp((const char *)&next, (const char *)&known[slot], sizeof next) != 0;
    }
    return mistakes;
}

static inline barge_status BARGE_USER(run)(barge_graph *graph, const barge_neighbors_options *options,
                                           BARGE_VALUE *values, uint64_t *steps) {
    static const barge_neighbors_program program = {BARGE_TEXT(BARGE_USER(run)), sizeof(BARGE_VALUE),
                                                    BARGE_USER(start_slots), BARGE_USER(step_slots)};
    return barge_neighbors_run(graph, &program, options, values, steps);
}

#undef BARGE_VALUE
#undef BARGE_USER
#undef BARGE_NEIGHBORS
