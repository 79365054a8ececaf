/** \file
 * Turns a vertex program into a function. For a NAME of your choice, define
 *
 *     the types     NAME_state and NAME_message           the message of any size, without padding bytes
 *     bool          NAME_start(NAME_state *, barge_vertex, barge_step *)                  true if active
 *     NAME_message  NAME_emit(const NAME_state *, barge_vertex)                           for active vertices
 *     NAME_message  NAME_identity(void)                                                   "no message"
 *     NAME_message  NAME_combine(NAME_message, NAME_message)                              associative, commutative
 *     bool          NAME_update(NAME_state *, NAME_message, barge_vertex, barge_step *)   true if active
 *     #define BARGE_PROGRAM NAME
 *
 * each function marked BARGE_FN; then include this file. It defines
 *
 *     barge_status NAME_run(barge_graph *, const barge_program_options *, NAME_state *states, barge_program_report *)
 *
 * Collective. The caller owns `states`, one per slot, which NAME_start sees as the caller left them; the options and
 * the report may be null. Errors: ARGUMENT, MEMORY, and those of the hook and the checkpoint. Cost: a step is linear in
 * all edges or in those of the active vertices, whichever is cheaper. Memory: up to three messages and 14 bytes per
 * vertex, and the layouts of the edges that it chooses to build.
 *
 * Compiled as CUDA, the program runs on the context's GPU, if it has one. `states` is still in the host's memory.
 *
 * Each of these definitions, also before the include, adds something:
 *
 *     #define BARGE_WEIGHTED
 *     NAME_message  NAME_along(NAME_message, double weight, const void *parameters)
 *
 * changes a message on its way along an edge. Those of an unweighted graph weigh 1.
 *
 *     #define BARGE_SETTLES
 *     bool  NAME_is_settled(const NAME_state *, NAME_message so_far)
 *
 * says that no further message can matter to a vertex that has got `so_far` in this step. If that is true of the
 * identity, the vertex is settled: it still sends once if it has just become active, and is never updated again.
 *
 *     #define BARGE_PRIORITIZED
 *     double  NAME_priority(NAME_message)
 *
 * makes messages wait until theirs is among the lowest priorities. It is for programs whose result does not depend on
 * the order of messages, such as shortest paths. NAME_combine must be idempotent, as a minimum is. NAME_update gets the
 * combination of all that has come so far, and returns true to send once.
 *
 *     #define BARGE_DEGREES         for barge_in_degree, barge_out_weight and barge_in_weight
 *     #define BARGE_WIDE            for messages of 16 bytes or more: loops for AVX2 and AVX-512 too
 *     #define BARGE_AGGREGATES N    for N sums, N minima and N maxima */
#include <barge/detail/engine.h>

#define BARGE_USER(suffix) BARGE_JOIN(BARGE_PROGRAM, suffix)
#define BARGE_MESSAGE BARGE_USER(message)
#define BARGE_STATE BARGE_USER(state)

#ifndef BARGE_WEIGHTED
/* An `along` function that was not announced would be ignored, so it clashes with this name instead. */
enum { BARGE_USER(along) }; /* to use NAME_along, #define BARGE_WEIGHTED before the include */
#endif

#if defined(BARGE_SETTLES) && defined(BARGE_PRIORITIZED)
#error "a prioritized program cannot settle, since its messages come in no fixed order"
#endif

#ifndef BARGE_AGGREGATES
#define BARGE_AGGREGATES 0
#endif

/* Kernels are generated unless the template that includes this one has no use for them. */
#if defined(__CUDACC__) && !defined(BARGE_CPU_ONLY)
#define BARGE_HAS_KERNELS
#endif

#include <barge/detail/program_basics.inc>

#include <barge/detail/program_dense.inc>
#include <barge/detail/program_sparse.inc>
#ifdef BARGE_PRIORITIZED
#include <barge/detail/program_prioritized.inc>
#endif

/* C++17 cannot name the fields in an initialiser. */
static inline barge_program BARGE_USER(loops)(void) {
    barge_program loops;
    memset(&loops, 0, sizeof loops);
    loops.name = BARGE_TEXT(BARGE_USER(run));
    loops.state_size = sizeof(BARGE_STATE);
    loops.combiner = &BARGE_USER(combiner);
    loops.more_aggregates = BARGE_AGGREGATES;
#ifdef BARGE_SETTLES
    loops.settles = true;
#endif
#ifdef BARGE_DEGREES
    loops.needs_degrees = true;
#endif
    BARGE_USER(add_dense_loops)(&loops);
    BARGE_USER(add_sparse_loops)(&loops);
#ifdef BARGE_PRIORITIZED
    BARGE_USER(add_prioritized_loops)(&loops);
#endif
    return loops;
}

BARGE_UNUSED static inline barge_status BARGE_USER(run)(barge_graph *graph, const barge_program_options *options,
                                                        BARGE_STATE *states, barge_program_report *report) {
    const barge_program loops = BARGE_USER(loops)();
    return barge_program_run(graph, &loops, options, states, report);
}

#undef BARGE_BEGIN_STEP
#undef BARGE_HAS_KERNELS
#undef BARGE_CPU_ONLY
#undef BARGE_INBOX_IS_STATE
#undef BARGE_MESSAGE
#undef BARGE_STATE
#undef BARGE_USER
#undef BARGE_AGGREGATES
#undef BARGE_DEGREES
#undef BARGE_PRIORITIZED
#undef BARGE_SETTLES
#undef BARGE_WEIGHTED
#undef BARGE_WIDE
#undef BARGE_LOOP
#undef BARGE_PROGRAM
