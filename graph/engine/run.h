/* One run of a vertex program, and the parts of the engine that work on it.
 *
 * A step moves the frontier's messages and updates the vertices. program.c is the loop around it, and schedule.c
 * chooses its execution: sweep_step.c, push.c or pull.c. Each wants the frontier in a form of its own, which frontier.c
 * provides. A prioritized program has its frontier in queues instead, and prioritized.c takes its steps.
 *
 * Unless a comment says otherwise, a function that returns a status is collective, and the others are local. Every
 * choice that leads to a collective is made from numbers that are the same on all ranks. */
#ifndef BARGE_ENGINE_RUN_H
#define BARGE_ENGINE_RUN_H

#include "engine.h"

#include "base/base.h"
#include "runtime/runtime.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/engine.h>
#include <barge/detail/numbers.h>

typedef enum frontier_form {
    FRONTIER_FLAGS,  /* a byte per slot, which also says who is settled */
    FRONTIER_BITMAP, /* the frame's `active`; in this form and the next, `settled` is up to date */
    FRONTIER_LIST,   /* `list`, while the frame's `active` is clear */
    FRONTIER_QUEUES  /* of a prioritized program */
} frontier_form;

typedef enum step_execution { EXECUTE_SWEEP, EXECUTE_PUSH, EXECUTE_PULL, EXECUTIONS } step_execution;

/* What the choice of execution remembers. */
typedef struct step_history {
    step_execution last;
    uint64_t active_before;
    double missed_savings[EXECUTIONS]; /* for lack of that execution's layout, in sweeps */
} step_history;

/* What the control of a prioritized program remembers. */
typedef struct queue_control {
    barge_relaxer *relaxers; /* per thread */
    uint64_t batch;          /* about how many entries a step takes from each queue */
    uint64_t lowest_key, boundary;
    uint64_t first_edges, repeated_edges; /* since `batch` was last judged */
} queue_control;

enum { MOST_RUN_ARRAYS = 48 };

typedef struct owned_array {
    void *memory;
    bool on_gpu;
} owned_array;

typedef struct engine_run {
    barge_graph *graph;
    barge_context *context;
    const barge_program *program;
    barge_program_options options;
    barge_program_report report;
    barge_frame frame;
    size_t message_size;

    /* In the host's memory, also when the frame's are on a GPU. */
    void *states;
    void *parameters, *parameters_before; /* copies, if there is a hook to change them */
    double *more_previous;
    size_t row_count;

    /* The frontier, and what is known of it over all ranks. */
    frontier_form form;
    bool has_messages; /* in FRONTIER_FLAGS, the frame's are up to date */
    uint32_t *list, *reached_list;
    size_t list_count;
    barge_tally tally;
    uint64_t settled_edges;

    /* The edges, as far as they have been needed. */
    barge_flow chosen_flow; /* by the options or the hook */
    barge_flow flow;        /* the same, but always forward in an undirected graph */
    barge_adjacency out, in;
    const graph_csr *receiving[2]; /* whose ghosts a pull must hear from */
    size_t targets;
    barge_sweeper *sweepers[2]; /* forward and backward */

    barge_tally *chunk_tallies;
    uint64_t *private_bitmaps;
    size_t private_bitmap_count;
    void *pulled; /* a span of messages per thread */
    step_history history;
    queue_control queues;

    barge_checkpointer checkpointer;
    const uint8_t *resumed_flags; /* the frontier that a checkpoint has brought, if any */
    owned_array arrays[MOST_RUN_ARRAYS];
    size_t array_count;
} engine_run;

static inline bool has_peers(const engine_run *run) { return barge_ranks(run->context) > 1; }

/* A search may take thousands of steps of a few microseconds, so a lone rank skips most of their reductions. It still
 * makes one to report a failure, and now and then to let its team of threads follow the machine's load. */
static inline bool must_reduce(const engine_run *run) {
    return has_peers(run) || barge_failed(run->context) || run->frame.number % 64 == 0 || run->form == FRONTIER_FLAGS;
}

static inline bool flows_forward(const engine_run *run) { return run->flow != BARGE_BACKWARD; }
static inline bool flows_backward(const engine_run *run) { return run->flow != BARGE_FORWARD; }

/* program.c: a run's life. Open it, resume it, start it and finish it; it is closed in any case. */
barge_status barge_engine_open(engine_run *run, barge_graph *graph, const barge_program *program,
                               const barge_program_options *options, void *states);
barge_status barge_engine_start(engine_run *run);
barge_status barge_engine_finish(engine_run *run);
bool barge_engine_has_halted(const engine_run *run, const barge_tally *tally);

/* arrays.c: the run owns what it allocates, in the memory of its processor or of the host, until it is closed. */
void *barge_engine_allocate(engine_run *run, size_t count, size_t size);
void *barge_engine_allocate_on_host(engine_run *run, size_t count, size_t size, bool zeroed);
barge_status barge_engine_place_vertices(engine_run *run);
barge_status barge_engine_require_inbox(engine_run *run);
barge_status barge_engine_fetch_states(void *user); /* takes the run, as a barge_snapshot_fn does */
void barge_engine_close(engine_run *run);

/* edges.c */
barge_status barge_engine_set_flow(engine_run *run, barge_flow flow);
barge_status barge_engine_require_csr(engine_run *run, bool needs_in_edges);
barge_status barge_engine_require_sweepers(engine_run *run);

/* frontier.c */
typedef barge_tally chunk_fn(const engine_run *run, uint32_t first, uint32_t end, const void *user);
barge_tally barge_engine_over_slots(engine_run *run, uint64_t work, chunk_fn *function, const void *user);
chunk_fn barge_engine_emit_chunk; /* works out the active vertices' messages, and counts them */
size_t barge_engine_list_bits(const engine_run *run, const uint64_t *bits, barge_range words, uint64_t expected,
                              uint32_t *members);
barge_status barge_frontier_to_messages(engine_run *run);
barge_status barge_frontier_to_bitmap(engine_run *run);
barge_status barge_frontier_to_list(engine_run *run);
void barge_frontier_copy_flags(const engine_run *run, uint8_t *flags);
void barge_frontier_swap_messages(engine_run *run);

/* tally.c: the end of a pass. `rows` of further aggregates were in use. */
barge_tally barge_tally_of_totals(const barge_totals *totals);
barge_status barge_engine_reduce_tally(engine_run *run, barge_tally *tally);
barge_status barge_engine_conclude(engine_run *run, barge_tally all, size_t rows);
barge_status barge_engine_check_mistakes(engine_run *run, unsigned mistakes);
void barge_engine_clear_rows(const engine_run *run);
barge_status barge_engine_reduce_rows(engine_run *run, size_t rows);
bool barge_engine_has_common_message(const engine_run *run);

/* The steps. Each leaves the next frontier and its tally. A GPU may make several, and moves the frame's number on. */
step_execution barge_engine_choose(engine_run *run);
barge_status barge_engine_sweep(engine_run *run);
barge_status barge_engine_push(engine_run *run);
barge_status barge_engine_pull(engine_run *run);
barge_status barge_engine_update_reached(engine_run *run, const void *common);
barge_status barge_queues_open(engine_run *run);
barge_status barge_queues_step(engine_run *run);
void barge_queues_close(engine_run *run);

/* boundary.c. Sends each of `ghosts` to its owner, with `message_size` bytes from the inbox. They are marked in
 * `marks`, which is cleared. The caller frees the records that have arrived. */
typedef struct arrived_records {
    char *records;
    size_t count;
} arrived_records;
barge_status barge_engine_send_ghosts(engine_run *run, const uint32_t *ghosts, size_t count, uint64_t *marks,
                                      size_t message_size, arrived_records *arrived);

static inline void free_arrived_records(arrived_records *arrived) { barge_free(arrived->records); }
#define SCOPED_RECORDS __attribute__((cleanup(free_arrived_records))) arrived_records

/* program_checkpoint.c */
barge_status barge_engine_resume(engine_run *run);

#endif
