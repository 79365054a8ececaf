/* What the loops that <barge/program.inc> generates share with the engine in the library. The loops know the program's
 * types and nothing else; the engine decides which of them to run, on which threads, and talks to the other ranks. */
#ifndef BARGE_DETAIL_ENGINE_H
#define BARGE_DETAIL_ENGINE_H

#include <barge/detail/bit_set.h>
#include <barge/detail/radix_queue.h>
#include <barge/program.h>
#include <barge/sweep.h>

/* What a pass over some vertices adds up. It just fits the messages of an agreement, so ranks reduce it in one round.
 */
typedef struct barge_tally {
    barge_aggregates aggregates;
    uint64_t active, active_edges;
    uint64_t settled_edges;      /* of the vertices that were found settled */
    uint64_t any_bits, all_bits; /* of the active vertices' messages, which are all the same if these two are */
    uint32_t has_unsettled;      /* some active vertex is not settled, and so is to be updated again */
    uint32_t mistakes;
} barge_tally;

/* Where a sweep's totals hold the rest of a tally. Checkpoints hold the first two there too. */
enum {
    BARGE_TOTAL_ACTIVE = BARGE_PROGRAM_SUMS,
    BARGE_TOTAL_ACTIVE_EDGES,
    BARGE_TOTAL_SETTLED_EDGES,
    BARGE_TOTAL_UNSETTLED,
    BARGE_TOTAL_WRONG_INDEX,
    BARGE_TOTAL_MISSING_DEGREES
};

/* A vertex's byte in a dense frontier. */
enum { BARGE_FLAG_ACTIVE = 1, BARGE_FLAG_SETTLED = 2 };

/* The threads of a pass on a GPU, each of which has a row for the aggregates beyond the first few. */
enum { BARGE_GPU_ROWS = 1 << 18 };

/* The CSR edges of one direction. */
typedef struct barge_side {
    const uint64_t *starts;
    const uint32_t *targets;
    const double *weights;
} barge_side;

/* The targets that one thread of a push takes: the spans whose number, under `mask`, is `part`. */
typedef struct barge_share {
    uint32_t part, mask;
} barge_share;

/* A target's place in a prioritized program. */
typedef struct barge_queue_marks {
    uint8_t is_queued;
    uint8_t progress; /* one of the next */
} barge_queue_marks;
enum { BARGE_NOT_SENT, BARGE_MUST_SEND, BARGE_HAS_SENT, BARGE_IN_HAND };

enum { BARGE_MESSAGE_LOCKS = 4096 };

/* What one thread has of a prioritized program. */
typedef struct barge_relaxer {
    barge_radix_queue queue;
    barge_growing_array near;       /* targets for the next round of this step, which need no place in the queue */
    barge_growing_array taken;      /* for this round */
    barge_growing_array ghosts;     /* whose turn has come */
    uint64_t edges, repeated_edges; /* followed in this step, and those of them that had been followed before */
    barge_tally tally;
    __attribute__((aligned(64))) size_t handed_out; /* of those taken; other threads write it */
} barge_relaxer;

/* All that the loops read. A kernel gets a copy, whose arrays are in device memory. */
typedef struct barge_frame {
    barge_context *context;
    const void *parameters;
    uint32_t slots;
    bool has_locality;

    /* Per slot. */
    const uint64_t *ids;
    const uint32_t *out_degrees;
    barge_degrees degrees;
    void *states;
    uint8_t *flags;
    void *messages, *next_messages; /* the identity for an idle vertex */

    /* Per target number. */
    void *inbox; /* what has been combined so far; in a push, only of the `reached` */
    uint64_t *active, *settled, *reached;
    barge_queue_marks *marks;

    /* The edges that messages leave by, and those that they arrive by. */
    barge_side senders[2], receivers[2];
    unsigned side_count;
    bool counts_out_edges;
    const uint64_t *in_starts; /* null unless in-edges count too */

    /* The step. */
    uint64_t number, vertices;
    barge_aggregates previous;
    const double *more_previous;
    double *more_rows;
    bool follows;    /* `previous` is not known yet, but lies in the totals of the pass before */
    bool wakes_all;  /* every vertex that is not settled is due for an update */
    bool has_due;    /* those in `active` are */
    bool adds_inbox; /* it holds what a sweep in the other direction brought */

    /* The round of a prioritized program. */
    uint64_t lowest_key, near_below;
    uint64_t hub_edges; /* a vertex with more sends again only when its key is the lowest */
    uint8_t *locks;     /* for messages that are too wide for atomic instructions */
} barge_frame;

/* A record is a message and then the number of its target, with no padding. */
typedef struct barge_program {
    const char *name;
    size_t state_size;
    const barge_combiner *combiner;
    unsigned more_aggregates;
    bool settles, needs_degrees;

    /* Over a dense frontier. */
    barge_tally (*start)(const barge_frame *frame, uint32_t first, uint32_t end);
    barge_tally (*emit)(const barge_frame *frame, uint32_t first, uint32_t end);
    barge_tally (*pull)(const barge_frame *frame, uint32_t first, uint32_t end, void *combined);
    barge_pass update_swept, keep_swept, start_on_gpu, emit_on_gpu;

    /* Over a sparse one. `common` is the message that reached all, or null if each has its own in the inbox. The first
     * two add the targets that they reach for the first time to `reached`, unless that is null, and count them. */
    size_t (*push)(const barge_frame *frame, const uint32_t *sources, size_t count, barge_share share,
                   uint32_t *reached);
    size_t (*merge)(const barge_frame *frame, const char *records, size_t count, barge_share share, uint32_t *reached);
    barge_tally (*update_list)(const barge_frame *frame, const uint32_t *slots, size_t count, const void *common,
                               uint32_t *active);
    barge_tally (*update_bits)(const barge_frame *frame, uint32_t first, uint32_t end, const void *common);
    bool (*is_idempotent)(const void *message);

    /* For a prioritized program; otherwise null. */
    bool inbox_is_state;
    void (*clear_inbox)(const barge_frame *frame, uint32_t first, uint32_t end);
    void (*requeue)(const barge_frame *frame, barge_relaxer *own, const uint32_t *targets, size_t count);
    void (*relax)(const barge_frame *frame, barge_relaxer *own, size_t row, const uint32_t *targets, size_t count,
                  bool is_shared);
    void (*receive)(const barge_frame *frame, barge_relaxer *own, const char *records, size_t count, bool is_shared);
} barge_program;

BARGE_API barge_status barge_program_run(barge_graph *graph, const barge_program *program,
                                         const barge_program_options *options, void *states,
                                         barge_program_report *report);

BARGE_FN barge_tally barge_no_tally(void) {
    const barge_tally none = {barge_no_aggregates(), 0, 0, 0, 0, UINT64_MAX, 0, 0};
    return none;
}

BARGE_FN void barge_tally_fold(barge_tally *into, const barge_tally *from) {
    barge_aggregates_fold(&into->aggregates, &from->aggregates);
    into->active += from->active;
    into->active_edges += from->active_edges;
    into->settled_edges += from->settled_edges;
    into->any_bits |= from->any_bits;
    into->all_bits &= from->all_bits;
    into->has_unsettled |= from->has_unsettled;
    into->mistakes |= from->mistakes;
}

BARGE_FN barge_aggregates barge_aggregates_of(const barge_totals *totals) {
    barge_aggregates aggregates;
    for (int i = 0; i < BARGE_PROGRAM_SUMS; i++) aggregates.sum[i] = totals->sum[i];
    for (int i = 0; i < BARGE_PROGRAM_EXTREMES; i++) {
        aggregates.min[i] = totals->min[i];
        aggregates.max[i] = totals->max[i];
    }
    return aggregates;
}

/* Totals have no room for the messages' bits. */
BARGE_FN void barge_tally_to_totals(const barge_tally *tally, barge_totals *totals) {
    for (int i = 0; i < BARGE_PROGRAM_SUMS; i++) totals->sum[i] = tally->aggregates.sum[i];
    for (int i = 0; i < BARGE_PROGRAM_EXTREMES; i++) {
        totals->min[i] = tally->aggregates.min[i];
        totals->max[i] = tally->aggregates.max[i];
    }
    totals->sum[BARGE_TOTAL_ACTIVE] = (double)tally->active;
    totals->sum[BARGE_TOTAL_ACTIVE_EDGES] = (double)tally->active_edges;
    totals->sum[BARGE_TOTAL_SETTLED_EDGES] = (double)tally->settled_edges;
    totals->sum[BARGE_TOTAL_UNSETTLED] = tally->has_unsettled;
    totals->sum[BARGE_TOTAL_WRONG_INDEX] = tally->mistakes & BARGE_MISTAKE_INDEX;
    totals->sum[BARGE_TOTAL_MISSING_DEGREES] = tally->mistakes & BARGE_MISTAKE_DEGREES;
}

/* The edges that a vertex sends along. */
BARGE_FN uint64_t barge_edges_of(const barge_frame *frame, size_t slot) {
    const uint64_t out = frame->counts_out_edges ? frame->out_degrees[slot] : 0;
    return frame->in_starts ? out + frame->in_starts[slot + 1] - frame->in_starts[slot] : out;
}

/* `more_next` has room for `more_count` aggregates of each kind. */
BARGE_FN barge_step barge_begin_step(const barge_frame *frame, unsigned more_count, double *more_next) {
    barge_row_clear(more_next, more_count);
    const barge_step step = {frame->number, frame->vertices,      frame->previous, barge_no_aggregates(),
                             more_count,    frame->more_previous, more_next,       0};
    return step;
}

/* Passes on what the vertices have contributed. No other thread may be using `row`. */
BARGE_FN void barge_end_step(const barge_frame *frame, const barge_step *step, size_t row, barge_tally *tally) {
    tally->aggregates = step->next;
    tally->mistakes |= step->mistakes;
    if (step->more_count > 0)
        barge_row_fold(frame->more_rows + row * BARGE_AGGREGATE_KINDS * step->more_count, step->more_next,
                       step->more_count);
}

BARGE_FN bool barge_same_bytes(const void *a, const void *b, size_t size) {
#ifdef __CUDA_ARCH__ /* which has no memcmp */
    bool differs = false;
    for (size_t i = 0; i < size; i++) differs |= ((const char *)a)[i] != ((const char *)b)[i];
    return !differs;
#else
    /* For a wide value, memcmp would be a branch for each word, which would often be guessed wrong. */
    typedef uint64_t barge_words __attribute__((vector_size(16)));
    if (size % sizeof(barge_words) != 0) return memcmp(a, b, size) == 0;
    barge_words differences = {0, 0};
    for (size_t at = 0; at < size; at += sizeof differences) {
        barge_words of_a, of_b;
        memcpy(&of_a, (const char *)a + at, sizeof of_a);
        memcpy(&of_b, (const char *)b + at, sizeof of_b);
        differences |= of_a ^ of_b;
    }
    return (differences[0] | differences[1]) == 0;
#endif
}

BARGE_FN bool barge_share_has(barge_share share, uint32_t target) {
    return (target / BARGE_SPAN_SLOTS & share.mask) == share.part;
}

#endif
