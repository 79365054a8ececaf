/** \file
 * Programs in which a vertex sees all its neighbours' values at once, for rules that cannot combine them in pairs, such
 * as a vote or a median. <barge/neighbors.inc> makes one. They run on the CPU. */
#ifndef BARGE_NEIGHBORS_H
#define BARGE_NEIGHBORS_H

#include <barge/program.h>

/** A vertex's distinct in- and out-neighbours. A loop makes it its own neighbour both ways. */
typedef struct barge_neighborhood {
    size_t count;
    const uint8_t *directions; /**< for each, BARGE_OUTWARD, BARGE_INWARD or both */
    void *scratch;             /**< as many bytes as the program asks for, aligned to 64 */
} barge_neighborhood;

/** Zero means the default in every field. The same on all ranks. */
typedef struct barge_neighbors_options {
    const void *parameters;
    uint64_t max_steps; /**< default: until a step changes nothing, which some rules never reach */
} barge_neighbors_options;

#endif
