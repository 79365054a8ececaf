/* What the two methods share. Each makes several passes, and a pass spreads sets of vertices along the edges, one edge
 * further in each step, until none grows. All passes are one run of a vertex program, so one checkpoint serves them. */
#ifndef BARGE_HARMONIC_PASSES_H
#define BARGE_HARMONIC_PASSES_H

#include <barge/program.h>

/* The parameters of both programs. */
typedef struct pass_counter {
    uint64_t pass, passes;
    uint64_t first_step; /* of this pass; in it, every vertex starts afresh */
} pass_counter;

BARGE_FN const pass_counter *passes_of(barge_vertex vertex) { return (const pass_counter *)vertex.parameters; }

/* How far the messages of this step have come. */
BARGE_FN uint64_t distance_in(const barge_step *step, barge_vertex vertex) {
    return step->number - passes_of(vertex)->first_step;
}

/* The options of a program that makes the passes of `counter`. */
barge_program_options barge_harmonic_passes(barge_graph *graph, const pass_counter *counter,
                                            barge_checkpoint *checkpoint);

/* Collective. The two methods. */
barge_status barge_harmonic_exact(barge_graph *graph, barge_checkpoint *checkpoint, double *scores,
                                  barge_program_report *report);
barge_status barge_hyperball(barge_graph *graph, uint32_t registers, barge_checkpoint *checkpoint, double *scores,
                             barge_program_report *report);

/* The registers of each of HyperBall's counters: the first where they add up to as many, and otherwise the second. */
enum { WIDE_COUNTER = 64, NARROW_COUNTER = 16 };

static inline uint32_t counter_width(uint32_t registers) {
    return registers >= WIDE_COUNTER ? WIDE_COUNTER : NARROW_COUNTER;
}

#endif
