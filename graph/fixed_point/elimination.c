/* A step carries a value one edge, so an iteration on a cycle of n vertices with a few chords needs many times n steps.
 * But such a graph is just what Gaussian elimination is good at, since it gains few new edges.
 *
 * Eliminating a vertex from (shift - A) x = b joins each of its in-edges to each of its out-edges. The vertices with
 * the fewest such pairs go first (Markowitz, "The Elimination Form of the Inverse and its Application to Linear
 * Programming", 1957). All pivots are positive if, and only if, the shift is above the largest eigenvalue. So bisection
 * finds that, and inverse iteration just above it gives the eigenvector. Nothing but a pivot involves a subtraction.
 *
 * It works on a copy of the graph on one rank, in extended precision, whose range holds the product of a long path's
 * weights. */
#include "elimination.h"

#include "util/util.h"

#include <barge/detail/growing_array.h>
#include <barge/exchange.h>
#include <barge/memory.h>
#include <barge/vertices.h>

#include <float.h>
#include <math.h>

enum {
    /* The copy and the matrix then take up to some hundreds of MiB. */
    MOST_VERTICES_AND_ARCS = 1 << 22,
    MOST_PAIRS = 1 << 23,
    /* Over all shifts, a pair costs as much as so many edges of an iteration, in which a vertex counts for several. */
    EDGES_PER_PAIR = 16,
    EDGES_PER_VERTEX = 10,
    /* Each gains the digits by which the shift is closer to the eigenvalue than any other eigenvalue is. */
    INVERSE_ITERATIONS = 4
};

/* Of the shift above the eigenvalue: for inverse iteration, and to see how sensitive the eigenvector is. */
static const long double close_margin = 4 * LDBL_EPSILON + DBL_EPSILON, wide_margin = 0x1p-40L;

enum { OUTWARD, INWARD, DIRECTIONS };
static const uint32_t none = UINT32_MAX;

/* An edge, or what elimination has added in place of some paths. Entry v is vertex v's loop. */
typedef struct entry {
    uint64_t key;              /* its source, above its target */
    uint32_t next[DIRECTIONS]; /* in its source's list, and in its target's */
} entry;

/* Once a vertex is eliminated, its lists hold only its entries with later ones. */
typedef struct node {
    uint32_t first[DIRECTIONS], count[DIRECTIONS];
    bool is_eliminated;
} node;

typedef struct matrix {
    barge_context *context;
    barge_adjacency out;
    uint32_t vertices, eliminated;
    node *nodes;
    uint32_t *order;
    entry *entries;
    uint32_t entry_count;
    barge_hash_index index;
    barge_growing_array sums; /* the entry that each arc adds to, and then each pair, in order */
    uint64_t pairs_left;
    long double *numbers;  /* by entry */
    long double *solution; /* by vertex */
} matrix;

static void release(matrix *own) {
    void *arrays[] = {own->nodes,      own->order,   own->entries, own->index.entries,
                      own->sums.items, own->numbers, own->solution};
    for (size_t i = 0; i < sizeof arrays / sizeof *arrays; i++) barge_free(arrays[i]);
}

/* The vertex that an entry leads to, from the list of this direction. */
static uint32_t far_end(const matrix *own, uint32_t at, int direction) {
    return (uint32_t)(own->entries[at].key >> (direction == INWARD ? 32 : 0));
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `at`
#define FOR_ENTRIES(at, own, vertex, direction)                                                                        \
    for (uint32_t at = (own)->nodes[vertex].first[direction]; at != none; at = (own)->entries[at].next[direction])
// NOLINTEND(bugprone-macro-parentheses)

/* Notes that the next term belongs to the entry from `source` to `target`, which is made if it is new. */
static void add_term(matrix *own, uint32_t source, uint32_t target) {
    if (source == target) {
        barge_array_add_target(own->context, &own->sums, source);
        return;
    }
    const uint64_t key = (uint64_t)source << 32 | target;
    uint32_t *found = barge_hash_index_find64(own->index, &own->entries->key, sizeof(entry) / sizeof key, key);
    if (*found == 0) {
        const uint32_t at = own->entry_count++;
        own->entries[at].key = key;
        for (int direction = 0; direction < DIRECTIONS; direction++) {
            node *end = &own->nodes[direction == OUTWARD ? source : target];
            own->entries[at].next[direction] = end->first[direction];
            end->first[direction] = at;
            end->count[direction]++;
        }
        *found = at + 1;
    }
    barge_array_add_target(own->context, &own->sums, *found - 1);
}

static void eliminate(matrix *own, uint32_t vertex) {
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        for (uint32_t *link = &own->nodes[vertex].first[direction]; *link != none;) {
            node *neighbor = &own->nodes[far_end(own, *link, direction)];
            uint32_t *next = &own->entries[*link].next[direction];
            if (neighbor->is_eliminated) {
                *link = *next;
            } else {
                neighbor->count[!direction]--;
                link = next;
            }
        }
    }
    own->nodes[vertex].is_eliminated = true;
    own->order[own->eliminated++] = vertex;
    FOR_ENTRIES (in, own, vertex, INWARD)
        FOR_ENTRIES (out, own, vertex, OUTWARD) add_term(own, far_end(own, in, INWARD), far_end(own, out, OUTWARD));
}

/* Chooses the order, in rounds that each take the vertices within twice the fewest pairs. False if it gives up. */
static bool plan(matrix *own) {
    for (uint32_t vertex = 0; vertex < own->vertices; vertex++) {
        own->nodes[vertex] = (node){.first = {none, none}};
        own->order[vertex] = vertex;
    }
    for (uint32_t vertex = 0; vertex < own->vertices; vertex++)
        for (uint64_t edge = own->out.starts[vertex]; edge < own->out.starts[vertex + 1]; edge++)
            add_term(own, vertex, own->out.targets[edge]);

    /* The vertices that are left follow the eliminated ones in `order`. */
    for (uint64_t limit = 1; own->eliminated < own->vertices;) {
        uint64_t fewest = UINT32_MAX;
        for (uint32_t i = own->eliminated; i < own->vertices; i++) {
            const uint32_t vertex = own->order[i];
            const uint64_t pairs = (uint64_t)own->nodes[vertex].count[INWARD] * own->nodes[vertex].count[OUTWARD];
            fewest = barge_min(fewest, pairs);
            if (pairs > limit) continue;
            if (pairs > own->pairs_left) return false;
            own->pairs_left -= pairs;
            own->order[i] = own->order[own->eliminated];
            eliminate(own, vertex);
        }
        /* It also rises by itself, so that a few cheap vertices in each round cannot make the rounds many. */
        limit = barge_min(barge_max(2 * fewest, limit + limit / 8 + 1), UINT32_MAX);
    }
    return !barge_failed(own->context);
}

/* Leaves each vertex's pivot in place of its loop. False if one is not positive. */
static bool factor(const matrix *own, long double shift) {
    long double *numbers = own->numbers;
    const uint32_t *sum = own->sums.items;
    for (uint32_t at = 0; at < own->entry_count; at++) numbers[at] = 0;
    for (uint64_t edge = 0; edge < own->out.starts[own->vertices]; edge++)
        // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the plan has listed every arc
        numbers[*sum++] += barge_edge_weight(&own->out, edge);
    for (uint32_t i = 0; i < own->vertices; i++) {
        const uint32_t vertex = own->order[i];
        numbers[vertex] = shift - numbers[vertex];
        if (!(numbers[vertex] > 0)) return false;
        FOR_ENTRIES (in, own, vertex, INWARD) {
            const long double passed = numbers[in] / numbers[vertex];
            FOR_ENTRIES (out, own, vertex, OUTWARD) numbers[*sum++] += passed * numbers[out];
        }
    }
    return true;
}

/* Replaces the solution by the one for it as the right side, at unit length. */
static void solve(const matrix *own) {
    const long double *numbers = own->numbers;
    long double *x = own->solution;
    for (uint32_t i = 0; i < own->vertices; i++) {
        const uint32_t vertex = own->order[i];
        FOR_ENTRIES (out, own, vertex, OUTWARD)
            x[far_end(own, out, OUTWARD)] += numbers[out] * x[vertex] / numbers[vertex];
    }
    long double squares = 0;
    for (uint32_t i = own->vertices; i-- > 0;) {
        const uint32_t vertex = own->order[i];
        FOR_ENTRIES (in, own, vertex, INWARD) x[vertex] += numbers[in] * x[far_end(own, in, INWARD)];
        x[vertex] /= numbers[vertex];
        squares += x[vertex] * x[vertex];
    }
    const long double scale = 1 / sqrtl(squares);
    for (uint32_t vertex = 0; vertex < own->vertices; vertex++) x[vertex] *= scale;
}

static void iterate_from_ones(const matrix *own, long double shift, int iterations) {
    const bool is_above = factor(own, shift);
    for (uint32_t vertex = 0; vertex < own->vertices; vertex++) own->solution[vertex] = is_above ? 1 : NAN;
    for (int i = 0; i < iterations; i++) solve(own);
}

/* Returns the error. Rounding acts as a small change of the matrix, and a change of the shift shows what that does. */
static double find_eigenvector(const matrix *own, double bound, double *values) {
    long double below = bound * (long double)DBL_MIN;
    long double above = 2 * (long double)bound;
    while (above > below * (1 + close_margin)) {
        const long double middle = above > 2 * below ? sqrtl(above) * sqrtl(below) : (above + below) / 2;
        *(factor(own, middle) ? &above : &below) = middle;
    }
    iterate_from_ones(own, above * (1 + close_margin), INVERSE_ITERATIONS);
    for (uint32_t vertex = 0; vertex < own->vertices; vertex++) values[vertex] = (double)own->solution[vertex];
    iterate_from_ones(own, above * (1 + wide_margin), 1);
    long double squares = 0;
    for (uint32_t vertex = 0; vertex < own->vertices; vertex++)
        squares += (own->solution[vertex] - values[vertex]) * (own->solution[vertex] - values[vertex]);
    return isfinite(squares) ? (double)(sqrtl(squares) / wide_margin * LDBL_EPSILON) : HUGE_VAL;
}

/* For the rank that has all vertices. It may record MEMORY. */
static double solve_locally(barge_context *context, const barge_adjacency *out, uint32_t vertices, double bound,
                            uint64_t iterations, double *values) {
    const uint64_t items = vertices + out->starts[vertices];
    const double affordable_pairs =
        (double)iterations * (double)(items + (uint64_t)EDGES_PER_VERTEX * vertices) / EDGES_PER_PAIR;
    __attribute__((cleanup(release))) matrix own = {.context = context,
                                                    .out = *out,
                                                    .vertices = vertices,
                                                    .entry_count = vertices,
                                                    .pairs_left = (uint64_t)fmin(affordable_pairs, MOST_PAIRS)};
    const uint64_t most_entries = items + own.pairs_left;
    own.nodes = barge_allocate(context, vertices, sizeof *own.nodes);
    own.order = barge_allocate(context, vertices, sizeof *own.order);
    own.entries = barge_allocate(context, most_entries, sizeof *own.entries);
    own.index.shape = barge_hash_shape_for(most_entries);
    own.index.entries = barge_allocate_zeroed(context, barge_hash_capacity(own.index.shape), sizeof(uint32_t));
    if (!own.nodes || !own.order || !own.entries || !own.index.entries || !plan(&own)) return HUGE_VAL;
    own.numbers = barge_allocate(context, own.entry_count, sizeof *own.numbers);
    own.solution = barge_allocate(context, vertices, sizeof *own.solution);
    return own.numbers && own.solution ? find_eigenvector(&own, bound, values) : HUGE_VAL;
}

static barge_status all_to_first_rank(barge_graph *graph, barge_assignment *assignment) {
    for (uint32_t slot = 0; slot < barge_graph_slots(graph); slot++) assignment->owners[slot] = 0;
    return BARGE_OK;
}

barge_status barge_leading_vector_by_elimination(barge_graph *graph, double bound, uint64_t iterations, double *values,
                                                 double *error) {
    barge_context *context = barge_graph_context(graph);
    const barge_graph_summary summary = barge_graph_summarize(graph);
    *error = HUGE_VAL;
    if (summary.vertices + summary.arcs > MOST_VERTICES_AND_ARCS || !(bound > 0 && bound <= DBL_MAX)) return BARGE_OK;
    BARGE_SCOPED_GRAPH barge_graph *copy = NULL;
    const barge_arrangement gathered = {.layouts = BARGE_OUT_ROWS, .partitioner = all_to_first_rank};
    BARGE_TRY(barge_graph_copy(graph, (barge_edit){0}, gathered, &copy));
    barge_adjacency out;
    BARGE_TRY(barge_graph_adjacency(copy, &out));
    const uint32_t slots = barge_graph_slots(copy);
    BARGE_SCOPED double *found = barge_allocate(context, slots, sizeof *found);
    if (found && slots > 0) *error = solve_locally(context, &out, slots, bound, iterations, found);
    BARGE_TRY(barge_reduce(context, error, 1, BARGE_DOUBLE, BARGE_MIN));
    if (!isfinite(*error)) return BARGE_OK;
    return barge_graph_lookup(copy, found, sizeof *found, barge_graph_ids(graph), barge_graph_slots(graph), values);
}
