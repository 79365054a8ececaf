/* Several PageRank vectors side by side. A vertex has a value in each lane, and together they fill a cache line. So an
 * edge, which is read once for them all, costs little more than it does for one.
 *
 * A lane's scores are a base in double precision plus a correction in single precision. Most steps change only the
 * correction, and their rounding is in proportion to its size. An exact step adds it to the base, and finds the base's
 * residual in double precision, from which a new and smaller correction starts. This is iterative refinement. It takes
 * half of the lanes at a time, since doubles are twice as wide.
 *
 * Every step tells how large the residual r = T(x) - x is, where T is the step of pagerank/step.h. So x is within
 * |r| / (1 - d) of the answer, and T(x) within d times that.
 *
 * In an undirected graph each score also has a bound of its own. The out-weights g are left as they are by a step along
 * the edges, so if |r| <= e g at every vertex, the error is at most e g / (1 - d) at every vertex. That holds but for a
 * common factor of all scores, which does not change their order. */
#ifndef BARGE_QUERIES_LANE_SET_H
#define BARGE_QUERIES_LANE_SET_H

#include "batch.h"
#include "lane_passes.h"

typedef enum lane_method {
    LANES_IN_PLACE, /* Gauss-Seidel sweeps by one thread, on one rank */
    LANES_SHARED,   /* the engine's sweeps, by all ranks and threads together */
    LANES_ON_GPU    /* the same on their GPUs */
} lane_method;

/* What all sets of lanes read of the graph. */
typedef struct lane_graph {
    const query_batch *batch;
    lane_method method;
    barge_degrees degrees;
    float *terms;               /* as in lane_job */
    double most_terms, most_in; /* the largest of those, and of the in-degrees */

    /* Only for steps in place. */
    barge_adjacency in_edges;
    float *in_weights;               /* null without weights */
    struct relaxed_vertex *vertices; /* per slot */
} lane_graph;

/* The best that is known of a lane after a step. The bounds are the same on all ranks. */
typedef struct lane_result {
    double error_bound;
    double single_rounding;  /* its part that an exact step would lower */
    double lasting_rounding; /* and the part that no step lowers */
    double factor;           /* of the scores */
    double radius;       /* what every score's radius has, without the single rounding; infinity if they have none */
    double radius_rate;  /* and what it has for each unit of out-weight */
    bool is_before_step; /* the scores are those that the step read, and not those that it wrote */
} lane_result;

typedef struct lane {
    double weight;  /* of over-relaxation, for the caller to set before each step; 1 gives a plain one */
    lane_sums sums; /* of the last step */
    lane_result result;

    uint32_t newest; /* the array that has its newest corrections */
    double teleport_roundings;
    double to_seeds; /* in a step in place, what went where teleports go */

    /* All zeros until the first exact step. */
    lane_sums base;       /* its total and dangling part */
    double residual_size; /* of the base */
    double base_rounding; /* bounds the error in that residual */
} lane;

typedef struct lane_set {
    const lane_graph *graph;
    const lane_passes *passes;
    lane_work work;
    lane lanes[MOST_LANES];
    barge_sweeper *floats, *doubles; /* null for steps in place */

    /* Only for a GPU, in the host's memory. */
    double *teleports; /* per slot, and all zeros between uses: repeated seeds are added up here */
    lane_seed *seeds;
    lane_row *rows;
} lane_set;

/* Runs its statement for each lane in the mask, in order. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `index`
#define FOR_LANES(index, mask)                                                                                         \
    for (lane_mask left_ = (mask), index = 0; left_ && (index = (lane_mask)__builtin_ctz(left_), true);                \
         left_ &= left_ - 1)
// NOLINTEND(bugprone-macro-parentheses)

/* The seeds that go to a GPU at a time. */
enum { SENT_SEEDS = 1 << 16 };

/* The calls that return a status are collective. But for steps in place, any thread may make those on a set. */

/* lane_set.c. Lanes do not suit a graph whose weights are extreme or not valid, or a GPU without room for them. */
barge_status barge_lane_graph_measure(lane_graph *graph, bool *suits);
void barge_lane_graph_release(lane_graph *graph);
uint64_t barge_lane_set_bytes(const lane_graph *graph);
barge_status barge_lane_set_create(const lane_graph *graph, lane_set *set);
void barge_lane_set_release(lane_set *set);

/* Runs a pass for the job's chosen lanes. The first touches no edge; the second follows a sweep of the corrections, or
 * of the bases of the job's half. */
barge_status barge_lanes_visit(lane_set *set, const barge_pass *pass);
barge_status barge_lanes_sweep(lane_set *set, bool is_exact);

/* Gives each chosen lane the last pass's sums, over all ranks. */
barge_status barge_lanes_add_up(lane_set *set);

/* Local. Launches a kernel with the set's job and factors. */
void barge_lanes_launch(const lane_set *set, barge_kernel_fn *kernel, uint64_t blocks);

/* lane_seeds.c. Gives each of these lanes the query at its index, which starts from its seeds. */
barge_status barge_lanes_start(lane_set *set, lane_mask lanes, const size_t *queries);

/* lane_steps.c. Each lane of the mask gets a new result. A lane that misses a step must take an exact one next, and
 * those are for lanes of one half. */
barge_status barge_lanes_step(lane_set *set, lane_mask lanes);
barge_status barge_lanes_step_exactly(lane_set *set, lane_mask lanes);

/* lane_rows.c. The first prepares the second, which fills `top` with the highest rows of a lane's result, sorted. */
barge_status barge_lanes_find_rows(lane_set *set, lane_mask lanes);
barge_status barge_lanes_take_rows(const lane_set *set, uint32_t index, top_rows *top);

/* step_in_place.c. The second is local, and does what barge_lanes_sweep does. */
barge_status barge_steps_in_place_prepare(lane_graph *graph);
void barge_sweep_in_place(lane_set *set, bool is_exact);

/* The roundings of a step in single precision besides those of its long sums, relative to the sizes of its terms. A
 * step in place has the most: 12 in the terms, and 4 in adding the change, each of which may move the residual by 4. */
enum { SINGLE_ROUNDINGS = 32 };

#endif
