/* The vertex programs of both methods. programs.inc gives each processor the same ones, over the same states, so a
 * checkpoint of one serves the other. */
#ifndef BARGE_HARMONIC_PROGRAMS_H
#define BARGE_HARMONIC_PROGRAMS_H

#include "groups.h"
#include "passes.h"

#include <barge/gpu.h>

/* A cache line of bits, one for each search. */
enum { SEARCH_GROUPS = 4, SEARCHES = 8 * GROUP_BYTES * SEARCH_GROUPS };

typedef struct searches_message {
    group bits[SEARCH_GROUPS];
} searches_message;

/* Integers add up alike in any order, so no score depends on which searches share a pass. */
__extension__ typedef unsigned __int128 exact_sum;
#define UNITS_IN_ONE ((uint64_t)1 << 63)

typedef struct searches_state {
    searches_message seen, fresh; /* the searches that have arrived: ever, and in the last step */
    exact_sum sum;
    uint64_t turn; /* the number of its own search, among those of all passes */
} searches_state;

/* The estimator is that of Ertl ("New cardinality estimation algorithms for HyperLogLog sketches", 2017), which holds
 * for sets of any size. Both its tables are by the number of empty registers. */
typedef struct ball_parameters {
    pass_counter counter;
    double weight_of_empty[WIDE_COUNTER], scale[WIDE_COUNTER];
} ball_parameters;

/* Collective. Gives each slot the sum of its estimates in all passes. */
typedef barge_status ball_sum_fn(barge_graph *graph, const barge_program_options *options, double *sums,
                                 barge_program_report *report);

typedef struct harmonic_programs {
    barge_status (*search)(barge_graph *graph, const barge_program_options *options, searches_state *states,
                           barge_program_report *report);
    ball_sum_fn *sum_wide_balls, *sum_narrow_balls;
} harmonic_programs;

/* The second is all null in a build without CUDA. */
BARGE_INTERNAL const harmonic_programs barge_harmonic_on_cpu, barge_harmonic_on_gpu;

static inline const harmonic_programs *programs_for(const barge_context *context) {
    return barge_has_gpu(context) ? &barge_harmonic_on_gpu : &barge_harmonic_on_cpu;
}

#endif
