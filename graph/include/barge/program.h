/* Vertex programs: a few small functions, inlined into the tuned sweeps by <barge/program.inc>, which lists them.
 *
 * In each step every active vertex sends its message along its out-edges, and the messages to a vertex are combined.
 * Then each vertex that is active, or got something other than the identity, is updated, and says whether it is active
 * in the next step. The program ends when none is. */
#ifndef BARGE_PROGRAM_H
#define BARGE_PROGRAM_H

#include <barge/checkpoint.h>
#include <barge/sweep.h>
#include <barge/vertices.h>

typedef struct barge_vertex {
    uint64_t id;
    uint32_t slot;
    uint32_t out_degree;
    const void *parameters; /* as given in the options */
} barge_vertex;

enum { BARGE_PROGRAM_SUMS = 4 };

/* Global aggregates. What vertices contribute in one step, all can read in the next. */
typedef struct barge_aggregates {
    double sum[BARGE_PROGRAM_SUMS];
    double min[BARGE_EXTREMES];
    double max[BARGE_EXTREMES];
} barge_aggregates;

typedef struct barge_step {
    uint64_t number;           /* 0 while starting */
    uint64_t vertices;         /* in the whole graph */
    barge_aggregates previous; /* of the step before */
    barge_aggregates next;     /* private: use the three functions below */
} barge_step;

BARGE_FN void barge_step_sum(barge_step *step, int index, double value) { step->next.sum[index] += value; }

BARGE_FN void barge_step_min(barge_step *step, int index, double value) {
    step->next.min[index] = value < step->next.min[index] ? value : step->next.min[index];
}

BARGE_FN void barge_step_max(barge_step *step, int index, double value) {
    step->next.max[index] = value > step->next.max[index] ? value : step->next.max[index];
}

/* A dense step sweeps all edges; a sparse one follows only those of the active vertices. They differ only in speed, and
 * in the order in which messages are combined. A GPU takes only dense steps. */
typedef enum barge_step_kind { BARGE_STEPS_AUTO = 0, BARGE_STEPS_DENSE, BARGE_STEPS_SPARSE } barge_step_kind;

/* Zero means the default in every field. The same on all ranks. */
typedef struct barge_program_options {
    const void *parameters;
    uint64_t max_steps; /* default: no limit */
    barge_step_kind steps;
    /* Resumes from this, and saves to it. States must then hold no slots, ranks or pointers. One that was saved with
     * other values in the first `parameter_bytes` of `parameters` is refused; if there are any, say how many. */
    barge_checkpoint *checkpoint;
    size_t parameter_bytes; /* a GPU gets a copy of so many, and cannot follow pointers in them to the host's memory */
} barge_program_options;

typedef struct barge_program_report {
    uint64_t steps, sparse_steps;
    bool halted;                 /* rather than stopped by max_steps */
    barge_aggregates aggregates; /* of the last step */
    bool on_gpu;                 /* as it is if the context has one, and the program was compiled as CUDA */
} barge_program_report;

/* The rest is private: it connects the loops that program.inc generates with the step loop in the library. */

typedef enum barge_turn { BARGE_TURN_START, BARGE_TURN_DENSE, BARGE_TURN_ALL_ACTIVE, BARGE_TURN_SPARSE } barge_turn;
enum { BARGE_MARK_ACTIVE = 1, BARGE_MARK_REACHED = 2 };
enum { BARGE_TOTAL_ACTIVE = BARGE_PROGRAM_SUMS, BARGE_TOTAL_ACTIVE_EDGES };

typedef struct barge_program_frame {
    const void *parameters;
    const uint64_t *ids;
    const uint32_t *out_degrees;
    void *states;
    void *messages, *next_messages; /* per slot; the identity for an idle vertex */
    void *inbox;                    /* per slot, in sparse steps; the identity between them */
    uint8_t *marks;                 /* per slot, in whole spans */
    uint8_t *span_is_listed;
    uint32_t *listed_spans, listed_count; /* in sparse steps, those with marks */
    barge_adjacency adjacency;
    barge_step step;
    bool follows; /* the previous aggregates are not in `step` yet, but in the totals of the pass before */
} barge_program_frame;

typedef struct barge_program {
    const char *name;
    size_t state_size;
    const barge_combiner *combiner;
    barge_pass start, update_all;
    barge_span_fn *clear_inbox, *update_marked;
    barge_producer_fn *send_span;
    barge_handler_fn *receive;
} barge_program;

BARGE_API barge_status barge_program_run(barge_graph *graph, const barge_program *program,
                                         const barge_program_options *options, void *states,
                                         barge_program_report *report);

BARGE_FN barge_aggregates barge_aggregates_of(const barge_totals *totals) {
    barge_aggregates aggregates;
    for (int i = 0; i < BARGE_PROGRAM_SUMS; i++) aggregates.sum[i] = totals->sum[i];
    for (int i = 0; i < BARGE_EXTREMES; i++) {
        aggregates.min[i] = totals->min[i];
        aggregates.max[i] = totals->max[i];
    }
    return aggregates;
}

static inline void barge_frame_list_span(barge_program_frame *frame, uint32_t span) {
    if (!__atomic_load_n(&frame->span_is_listed[span], __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&frame->span_is_listed[span], 1, __ATOMIC_RELAXED))
        frame->listed_spans[__atomic_fetch_add(&frame->listed_count, 1, __ATOMIC_RELAXED)] = span;
}

/* The first marked slot from `slot` on, or `end`, which is the end of a span. */
BARGE_FN uint32_t barge_next_marked(const uint8_t *marks, uint32_t slot, uint32_t end) {
    for (uint64_t eight = 0; slot < end; slot++) {
        for (; slot % 8 == 0 && slot < end && (memcpy(&eight, marks + slot, sizeof eight), eight == 0); slot += 8)
            continue;
        if (slot == end || marks[slot]) break;
    }
    return slot;
}

#endif
