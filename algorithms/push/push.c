/* The work list holds groups of consecutive slots, whose residuals share a cache line, in the order in which they were
 * first reached. A round goes through it, and pushes each vertex whose residual is large for what its push costs. So
 * only a vertex's first push has to look at the list, and the later ones are loops without a branch.
 *
 * A vertex to which residual keeps coming back is pushed by more than it has, as in successive over-relaxation. That
 * saves about a third of the work where many edges run both ways. */
#include "push.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    GROUP_SLOTS = 8,
    MOST_GROUPS = 1 << 18, /* a query that reaches more is not local in any graph */
    LEAST_TRIAL = 4096     /* the work, in edges, that a query is allowed before it is judged */
};

/* How many groups ahead a round asks for what pushes need, and for the residuals; and how many cache lines of it. */
enum { GROUPS_AHEAD = 2, RESIDUALS_AHEAD = 12, LINES_AHEAD = 3, LINE_BYTES = 64 };

/* What a push costs besides its edges, and what a round costs for each group; both in edges. */
#define VERTEX_COST 12.0F
#define GROUP_COST 4.0

/* A round pushes the vertices whose residual for their cost is above this part of the mean. */
#define THRESHOLD_OF_MEAN 0.5

/* The last rounds cost the most, so they end once the bound should be this part of the tolerance. */
#define LAST_ROUND_AIM 0.9

/* A query may do this part of a pass over the edges on trial, or of twice its budget if that is less. It earns
 * more work only once its bound has fallen by so many digits. */
#define TRIAL_PART (1.0 / 64)
#define UNPAID_DIGITS 0.5

/* Scores are rounded to this many bits, so that vertices in like positions tie, whatever the order of their pushes. */
enum { SCORE_BITS = 40 };
#define LEAST_TOLERANCE 1e-11

static const double unit_roundoff = DBL_EPSILON / 2;

/* What pushing each vertex of a group costs. 0 where there is nothing to push along: such a residual is as good as part
 * of the estimate. */
typedef struct group_costs {
    float of[GROUP_SLOTS];
} group_costs;

/* What only a vertex's pushes need, kept apart from what every round reads. */
typedef struct pushed_vertex {
    double estimate;
    double share; /* the damping over the out-weight */
    float
        boost; /* makes up for what its loops bring straight back. 0 before its first push; then the last one's sign */
} pushed_vertex;

/* Sums over the groups, after a round. */
typedef struct push_totals {
    double own;             /* of the residuals of this rank's vertices */
    double residual, size;  /* of the residuals that can be pushed, and of their absolute values */
    double cost;            /* of pushing them all */
    double lost, lost_size; /* the same two for the ghosts */
} push_totals;

struct barge_pusher {
    barge_adjacency edges;
    const uint32_t *degrees;
    uint32_t slots;
    double damping;
    double pass_cost;  /* of all this rank's edges and vertices */
    double *residuals; /* per target */
    uint32_t *places;  /* per group of targets: its place in the list plus 1, or 0 */
    uint32_t *firsts;  /* the list: each group's first target */
    group_costs *costs;
    pushed_vertex *vertices; /* for each group in the list, those of its slots */
    size_t count, capacity;

    /* Of the present query. */
    double budget, work;
    double estimate; /* the sum of them all */
    double yield;    /* how much the residual fell in the last round, for each unit that was pushed */
    double excess;   /* of over-relaxation: the factor, less 1 */
    double rounding; /* the sizes of all results that were rounded, added up; see bound_of */
    bool is_stuck;
    uint64_t rounds;
    push_totals totals;
};

bool barge_push_suits(const barge_graph *graph, const barge_adjacency *edges, double tolerance) {
    const bool are_weights_valid = edges->lightest >= 0 && edges->heaviest <= DBL_MAX;
    return tolerance >= LEAST_TOLERANCE && (!barge_graph_summarize(graph).weighted || are_weights_valid);
}

static size_t groups_of(const barge_adjacency *edges) { return barge_divide_up(edges->target_count, GROUP_SLOTS); }

uint64_t barge_pusher_bytes(const barge_adjacency *edges) {
    return groups_of(edges) * (GROUP_SLOTS * sizeof(double) + sizeof(uint32_t)) +
           barge_min(groups_of(edges), MOST_GROUPS) *
               (sizeof(uint32_t) + sizeof(group_costs) + GROUP_SLOTS * sizeof(pushed_vertex));
}

barge_pusher *barge_pusher_create(barge_graph *graph, const barge_adjacency *edges, double damping) {
    barge_context *context = barge_graph_context(graph);
    barge_pusher *pusher = barge_allocate(context, 1, sizeof *pusher);
    if (!pusher) return NULL;
    const uint32_t slots = barge_graph_slots(graph);
    const size_t capacity = barge_min(groups_of(edges), MOST_GROUPS);
    *pusher = (barge_pusher){.edges = *edges,
                             .degrees = barge_graph_out_degrees(graph),
                             .slots = slots,
                             .damping = damping,
                             .pass_cost = (double)edges->starts[slots] + (double)VERTEX_COST * slots,
                             .capacity = capacity};
    pusher->residuals = barge_allocate_zeroed(context, groups_of(edges) * GROUP_SLOTS, sizeof(double));
    pusher->places = barge_allocate_zeroed(context, groups_of(edges), sizeof(uint32_t));
    pusher->firsts = barge_allocate(context, capacity, sizeof(uint32_t));
    pusher->costs = barge_allocate(context, capacity, sizeof(group_costs));
    pusher->vertices = barge_allocate(context, capacity * GROUP_SLOTS, sizeof(pushed_vertex));
    if (pusher->residuals && pusher->places && pusher->firsts && pusher->costs && pusher->vertices) return pusher;
    barge_pusher_destroy(pusher);
    return NULL;
}

void barge_pusher_destroy(barge_pusher *pusher) {
    if (!pusher) return;
    barge_free(pusher->residuals);
    barge_free(pusher->places);
    barge_free(pusher->firsts);
    barge_free(pusher->costs);
    barge_free(pusher->vertices);
    barge_free(pusher);
}

void barge_pusher_begin(barge_pusher *pusher, double budget) {
    for (size_t i = 0; i < pusher->count; i++) {
        memset(pusher->residuals + pusher->firsts[i], 0, GROUP_SLOTS * sizeof(double));
        pusher->places[pusher->firsts[i] / GROUP_SLOTS] = 0;
    }
    const double damping = pusher->damping;
    pusher->count = 0;
    pusher->budget = budget * pusher->pass_cost;
    pusher->work = 0;
    pusher->estimate = 0;
    pusher->yield = 0;
    /* The best factor for a symmetric graph, by Young's theory. */
    pusher->excess = 2 / (1 + sqrt(1 - damping * damping)) - 1;
    pusher->rounding = 0;
    pusher->is_stuck = false;
    pusher->rounds = 0;
}

/* False if the list is full. */
BARGE_FN bool list_group(barge_pusher *pusher, uint32_t target) {
    if (pusher->count == pusher->capacity) return false;
    const uint32_t first = target / GROUP_SLOTS * GROUP_SLOTS;
    group_costs *costs = &pusher->costs[pusher->count];
    *costs = (group_costs){0};
    pushed_vertex *vertices = pusher->vertices + pusher->count * GROUP_SLOTS;
    for (uint32_t i = 0; i < GROUP_SLOTS; i++) {
        vertices[i].estimate = 0;
        vertices[i].boost = 0;
    }
    for (uint32_t i = 0; i < GROUP_SLOTS && first + i < pusher->slots; i++) {
        const uint32_t degree = pusher->degrees[first + i];
        costs->of[i] = degree > 0 ? (float)degree + VERTEX_COST : 0;
    }
    pusher->firsts[pusher->count++] = first;
    pusher->places[first / GROUP_SLOTS] = (uint32_t)pusher->count;
    return true;
}

static double trial_of(const barge_pusher *pusher) {
    return LEAST_TRIAL + fmin(pusher->pass_cost, 2 * pusher->budget) * TRIAL_PART;
}

bool barge_pusher_seed(barge_pusher *pusher, uint32_t slot, double weight) {
    if (!pusher->places[slot / GROUP_SLOTS] && !list_group(pusher, slot)) return false;
    pusher->residuals[slot] += weight;
    pusher->rounding += pusher->residuals[slot] + weight;
    /* Seeds all over the graph are not local, and are found out before they have cost much. */
    return (double)pusher->count * GROUP_SLOTS * VERTEX_COST <= trial_of(pusher);
}

/* Before a vertex's first push. False if it has nothing to push along, or its weights are extreme. */
BARGE_FN bool weigh_vertex(barge_pusher *pusher, uint32_t slot, pushed_vertex *vertex) {
    const barge_adjacency *edges = &pusher->edges;
    double total = 0;
    for (uint64_t edge = edges->starts[slot]; edges->weights && edge < edges->starts[slot + 1]; edge++)
        total += edges->weights[edge];
    if (!edges->weights) total = pusher->degrees[slot];
    if (!barge_is_moderate(total)) pusher->is_stuck = true;
    if (total == 0 || pusher->is_stuck) return false;
    vertex->share = pusher->damping / total;
    return true;
}

/* Adds `share` along each of a vertex's out-edges, and on its first push lists their targets. Returns the sizes of the
 * new residuals, added up. */
BARGE_FN double spread(barge_pusher *pusher, uint32_t slot, double share, const double *weights, bool is_first) {
    const uint32_t *targets = pusher->edges.targets, *places = pusher->places;
    double *residuals = pusher->residuals;
    const uint64_t end = pusher->edges.starts[slot + 1];
    double sizes = 0;
    for (uint64_t edge = pusher->edges.starts[slot]; edge < end; edge++) {
        const uint32_t target = targets[edge];
        if (is_first && places[target / GROUP_SLOTS] == 0 && !list_group(pusher, target)) {
            pusher->is_stuck = true;
            break;
        }
        residuals[target] += weights ? share * weights[edge] : share;
        sizes += fabs(residuals[target]);
    }
    return sizes;
}

/* What the pushes of a round add up. */
typedef struct round_sums {
    double amounts, pushed, rounding, work;
} round_sums;

BARGE_FN void push_vertex(barge_pusher *pusher, size_t place, uint32_t i, const double *weights, round_sums *sums) {
    const uint32_t slot = pusher->firsts[place] + i;
    pushed_vertex *vertex = &pusher->vertices[place * GROUP_SLOTS + i];
    float *cost = &pusher->costs[place].of[i];
    const double residual = pusher->residuals[slot];
    double amount = residual;
    if (vertex->boost != 0) {
        const bool came_back = vertex->boost * residual > 0;
        amount *= fabsf(vertex->boost) * (came_back ? 1 + pusher->excess : 1);
        pusher->residuals[slot] = residual - amount;
        sums->rounding += spread(pusher, slot, amount * vertex->share, weights, false);
    } else if (residual != 0 && weigh_vertex(pusher, slot, vertex)) {
        pusher->residuals[slot] = 0;
        sums->rounding += spread(pusher, slot, amount * vertex->share, weights, true);
        /* What the vertex has now came by its loops. */
        const double returned = pusher->residuals[slot];
        vertex->boost = returned == 0 ? 1 : (float)(amount / (amount - returned));
    } else {
        if (residual != 0) *cost = 0;
        return;
    }
    vertex->boost = copysignf(vertex->boost, (float)residual);
    vertex->estimate += amount;
    sums->amounts += amount;
    sums->pushed += fabs(residual);
    sums->work += *cost;
    /* The share has 3 roundings, and with weights one more for each term of their total. */
    const double share_roundings = weights ? 3 + *cost : 3;
    sums->rounding +=
        fabs(residual - amount) + share_roundings * fabs(amount) + 3 * fabs(vertex->estimate) + fabs(sums->amounts);
}

/* A round ends early, between groups, once it has done so much work, or pushed so much. */
typedef struct round_plan {
    double threshold; /* of a residual for its cost */
    double most_work, most_pushed;
} round_plan;

BARGE_FN void read_residuals_ahead(const barge_pusher *pusher, size_t place) {
    if (place + RESIDUALS_AHEAD < pusher->count)
        __builtin_prefetch(pusher->residuals + pusher->firsts[place + RESIDUALS_AHEAD]);
}

/* Groups that follow each other in the list are mostly pushed together, but lie apart in the graph. A group's edges can
 * be asked for only once its starts have come. */
BARGE_FN void read_ahead(const barge_pusher *pusher, size_t place) {
    if (place + (size_t)2 * GROUPS_AHEAD >= pusher->count) return;
    const uint32_t near = pusher->firsts[place + GROUPS_AHEAD], far = pusher->firsts[place + (size_t)2 * GROUPS_AHEAD];
    if (near >= pusher->slots || far >= pusher->slots) return;
    __builtin_prefetch(pusher->edges.starts + far);
    const char *targets = (const char *)(pusher->edges.targets + pusher->edges.starts[near]);
    const char *vertices = (const char *)(pusher->vertices + (place + GROUPS_AHEAD) * GROUP_SLOTS);
    for (size_t line = 0; line < LINES_AHEAD; line++) {
        __builtin_prefetch(vertices + line * LINE_BYTES);
        __builtin_prefetch(targets + line * LINE_BYTES);
    }
}

/* Returns how much it pushed. */
BARGE_VECTORIZED static double push_round(barge_pusher *pusher, round_plan plan) {
    const double *weights = pusher->edges.weights;
    round_sums sums = {0};
    for (size_t place = 0; place < pusher->count; place++) {
        const float *costs = pusher->costs[place].of;
        const double *own = pusher->residuals + pusher->firsts[place];
        read_residuals_ahead(pusher, place);
        uint64_t chosen = 0;
#pragma omp simd reduction(| : chosen)
        for (uint64_t i = 0; i < GROUP_SLOTS; i++) {
            const double cost = costs[i];
            chosen |= (uint64_t)((cost > 0) & (fabs(own[i]) > plan.threshold * cost)) << i;
        }
        if (!chosen) continue;
        read_ahead(pusher, place);
        for (; chosen; chosen &= chosen - 1) {
            const uint32_t i = (uint32_t)__builtin_ctzll(chosen);
            if (weights)
                push_vertex(pusher, place, i, weights, &sums);
            else
                push_vertex(pusher, place, i, NULL, &sums);
        }
        if (sums.work > plan.most_work || sums.pushed > plan.most_pushed || pusher->is_stuck) break;
    }
    pusher->estimate += sums.amounts;
    pusher->rounding += sums.rounding + fabs(pusher->estimate);
    pusher->work += sums.work + GROUP_COST * (double)pusher->count;
    pusher->rounds++;
    return sums.pushed;
}

/* Each position in a group has its own sums, so that the loop is vectorized, and rounds alike on every processor. */
BARGE_VECTORIZED static push_totals add_up(const barge_pusher *pusher) {
    double all[GROUP_SLOTS] = {0}, residual[GROUP_SLOTS] = {0}, size[GROUP_SLOTS] = {0}, cost[GROUP_SLOTS] = {0};
    push_totals totals = {0};
    for (size_t place = 0; place < pusher->count; place++) {
        const float *costs = pusher->costs[place].of;
        const double *own = pusher->residuals + pusher->firsts[place];
        read_residuals_ahead(pusher, place);
        if (pusher->firsts[place] >= pusher->slots) {
            for (size_t i = 0; i < GROUP_SLOTS; i++) {
                totals.lost += own[i];
                totals.lost_size += fabs(own[i]);
            }
            continue;
        }
#pragma omp simd
        for (size_t i = 0; i < GROUP_SLOTS; i++) {
            const double own_cost = costs[i], left = own[i];
            /* A cost is 0 or above 1. */
            const double pushable = left * (own_cost < 1 ? own_cost : 1);
            all[i] += left;
            residual[i] += pushable;
            size[i] += fabs(pushable);
            cost[i] += own_cost * (left != 0);
        }
    }
    for (size_t i = 0; i < GROUP_SLOTS; i++) {
        totals.own += all[i];
        totals.residual += residual[i];
        totals.size += size[i];
        totals.cost += cost[i];
    }
    return totals;
}

/* The scores come from p + r, which is one more step for free: its residual is d P r. This is (1 - d) times the number
 * that they are divided by. */
static double divisor_of(const barge_pusher *pusher) {
    const push_totals *totals = &pusher->totals;
    return (1 - pusher->damping) * (pusher->estimate + totals->own) + pusher->damping * totals->residual + totals->lost;
}

/* The bound if the residuals that can be pushed had this `size`. Each operation has erred by at most a roundoff of its
 * result (a running error analysis), which counts as residual, both in the bound and in the divisor. An error in an
 * estimate counts twice, and once more for their sum. The long sums behind the divisor, and the rounding of the scores,
 * come on top. */
static double bound_of(const barge_pusher *pusher, double size) {
    const double divisor = divisor_of(pusher);
    if (!(divisor > 0)) return INFINITY;
    const double residual = pusher->damping * size + pusher->totals.lost_size + 2 * unit_roundoff * pusher->rounding;
    const double scaling = ((double)pusher->count + 4 * GROUP_SLOTS) * unit_roundoff + ldexp(1, -SCORE_BITS);
    /* This covers the rounding of the residuals' own sum, and of this formula. */
    const double margin = 1 + 1e-6;
    return (residual / divisor + scaling) * margin;
}

bool barge_pusher_advance(barge_pusher *pusher, double tolerance, barge_push_progress *progress) {
    if (pusher->rounds == 0) pusher->totals = add_up(pusher);
    for (;;) {
        const push_totals before = pusher->totals;
        const double bound = bound_of(pusher, before.size);
        const double least_bound = bound_of(pusher, 0);
        *progress = (barge_push_progress){.error_bound = bound, .rounds = pusher->rounds};
        if (pusher->is_stuck) return false;
        if (bound <= tolerance) return true;
        if (!(least_bound < tolerance)) return false;

        /* A query earns its budget as its bound falls. One that spreads everywhere uses up its trial before that. */
        const double digits = fmax(-log10(bound) - UNPAID_DIGITS, 0);
        const double work_left = trial_of(pusher) + pusher->budget * digits - pusher->work;
        if (work_left < 0) return false;
        const double surplus = before.size * (bound - LAST_ROUND_AIM * tolerance) / (bound - least_bound);
        const round_plan plan = {.threshold = THRESHOLD_OF_MEAN * before.size / before.cost,
                                 .most_work = work_left,
                                 .most_pushed = pusher->yield > 0 ? surplus / pusher->yield : INFINITY};
        const double pushed = push_round(pusher, plan);
        pusher->totals = add_up(pusher);
        pusher->yield = pushed > 0 ? (before.size - pusher->totals.size) / pushed : 0;
        /* Over-relaxation may diverge around directed cycles. */
        if (pusher->totals.size > before.size) pusher->excess /= 2;
    }
}

/* Rounds by Veltkamp's splitting. */
static double rounded(double score) {
    const double widened = score * (double)((1 << (DBL_MANT_DIG - SCORE_BITS)) + 1);
    return widened - (widened - score);
}

static double scale_of(const barge_pusher *pusher) { return (1 - pusher->damping) / divisor_of(pusher); }

void barge_pusher_visit(const barge_pusher *pusher, barge_score_fn *visit, void *user) {
    const double scale = scale_of(pusher);
    double least = 0;
    for (size_t at = 0; at < pusher->count; at++) {
        const uint32_t first = pusher->firsts[at];
        if (first >= pusher->slots) continue;
        for (uint32_t i = 0; i < GROUP_SLOTS; i++) {
            const double estimate = pusher->vertices[at * GROUP_SLOTS + i].estimate;
            const double score = rounded((estimate + pusher->residuals[first + i]) * scale);
            if (score > least) least = visit(first + i, score, user);
        }
    }
}

double barge_pusher_score(const barge_pusher *pusher, uint32_t slot) {
    const uint32_t place = pusher->places[slot / GROUP_SLOTS];
    if (place == 0) return 0;
    const double estimate = pusher->vertices[(size_t)(place - 1) * GROUP_SLOTS + slot % GROUP_SLOTS].estimate;
    return fmax(rounded((estimate + pusher->residuals[slot]) * scale_of(pusher)), 0);
}
