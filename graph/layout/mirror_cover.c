/* Chooses which end of each cut edge travels. A step sends one value for each kept ghost, and one for each source and
 * rank that has an edge to a lent ghost; so this looks for a small vertex cover of the cut edges. */
#include "conversions.h"
#include "runtime/runtime.h"

#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <omp.h>

enum { HUB_EDGES_PER_RANK = 12, MOST_COUNTED = 255, ROWS_AT_A_TIME = 64 };

typedef struct ghost_facts {
    uint32_t owner;
    _Atomic uint16_t edges; /* from sources that are not hubs, up to about MOST_COUNTED */
    _Atomic bool preferred; /* it is the busier end of one of them */
    _Atomic bool kept;
} ghost_facts;

typedef struct cover {
    const barge_graph *graph;
    size_t ranks;
    uint64_t hub_degree; /* from which a source is mirrored everywhere, and its edges need no look */
    ghost_facts *ghosts;
    uint64_t *scratch; /* per thread: a count for each rank in the current row, then the mirrors for each rank */
} cover;

typedef void row_fn(const cover *work, const uint32_t *ghosts, size_t count, uint64_t *by_rank);

static size_t scratch_stride(const cover *work) { return 2 * work->ranks + 8; }

static void count_edges(const cover *work, const uint32_t *ghosts, size_t count, uint64_t *by_rank BARGE_UNUSED) {
    for (size_t i = 0; i < count; i++) {
        _Atomic uint16_t *edges = &work->ghosts[ghosts[i]].edges;
        if (atomic_load_explicit(edges, memory_order_relaxed) < MOST_COUNTED)
            atomic_fetch_add_explicit(edges, 1, memory_order_relaxed);
    }
}

static void prefer_busier_ends(const cover *work, const uint32_t *ghosts, size_t count, uint64_t *by_rank) {
    for (size_t i = 0; i < count; i++) by_rank[work->ghosts[ghosts[i]].owner]++;
    for (size_t i = 0; i < count; i++) {
        ghost_facts *ghost = &work->ghosts[ghosts[i]];
        if (!ghost->preferred && ghost->edges >= barge_min(by_rank[ghost->owner], MOST_COUNTED))
            atomic_store_explicit(&ghost->preferred, true, memory_order_relaxed);
    }
    for (size_t i = 0; i < count; i++) by_rank[work->ghosts[ghosts[i]].owner] = 0;
}

/* A source that has to be mirrored anyway serves all its ghosts on that rank. */
static void keep_what_is_needed(const cover *work, const uint32_t *ghosts, size_t count, uint64_t *by_rank) {
    for (size_t i = 0; i < count; i++) by_rank[work->ghosts[ghosts[i]].owner] |= !work->ghosts[ghosts[i]].preferred;
    for (size_t i = 0; i < count; i++) {
        ghost_facts *ghost = &work->ghosts[ghosts[i]];
        if (!(by_rank[ghost->owner] | ghost->kept)) atomic_store_explicit(&ghost->kept, true, memory_order_relaxed);
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t owner = work->ghosts[ghosts[i]].owner;
        by_rank[work->ranks + owner] += by_rank[owner];
        by_rank[owner] = 0;
    }
}

/* A few rows are listed before any is visited, so that their ghosts have time to come from memory. */
static void visit_rows(const cover *work, uint32_t first, uint32_t end, uint32_t *ghosts, row_fn *visit) {
    const barge_graph *graph = work->graph;
    const uint32_t first_ghost = graph->first_ghost;
    size_t starts[ROWS_AT_A_TIME + 1] = {0}, rows = 0, count = 0;
    for (uint32_t slot = first; slot < end; slot++) {
        const uint32_t *row = graph->out.targets + graph->out.starts[slot], degree = graph->out_degrees[slot];
        for (uint32_t i = 0; degree < work->hub_degree && i < degree; i++) {
            ghosts[count] = row[i] - first_ghost;
            count += row[i] >= first_ghost;
        }
        starts[rows + 1] = count;
        rows += count > starts[rows];
    }
    for (size_t i = 0; i < count; i++) __builtin_prefetch(&work->ghosts[ghosts[i]], 1);
    uint64_t *by_rank = work->scratch + (size_t)omp_get_thread_num() * scratch_stride(work);
    for (size_t row = 0; row < rows; row++) visit(work, ghosts + starts[row], starts[row + 1] - starts[row], by_rank);
}

static void for_plain_rows(const cover *work, row_fn *visit) {
    const barge_graph *graph = work->graph;
#pragma omp parallel num_threads(barge_team(graph->context, graph->arcs))
    {
        uint32_t *ghosts = barge_allocate(graph->context, ROWS_AT_A_TIME * work->hub_degree, sizeof *ghosts);
#pragma omp for schedule(dynamic, 16) nowait
        for (uint32_t first = 0; first < graph->slots; first += ROWS_AT_A_TIME)
            if (ghosts)
                visit_rows(work, first, (uint32_t)barge_min(first + ROWS_AT_A_TIME, graph->slots), ghosts, visit);
        barge_free(ghosts);
    }
}

typedef struct source_facts {
    uint64_t hubs, with_edges;
    bool has_dominant;
    double skew; /* the mean degree at the start of an edge, over the mean degree */
} source_facts;

static source_facts survey_sources(const cover *work) {
    const barge_graph *graph = work->graph;
    uint64_t hubs = 0, with_edges = 0, largest = 0;
    double squares = 0;
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        const uint64_t degree = graph->out_degrees[slot];
        hubs += degree >= work->hub_degree;
        with_edges += degree > 0;
        largest = barge_max(largest, degree);
        squares += (double)(degree * degree);
    }
    return (source_facts){hubs, with_edges, largest >= dominant_degree(graph->summary.arcs, work->ranks),
                          squares * (double)with_edges / ((double)graph->arcs * (double)graph->arcs)};
}

/* Nothing is to be gained at a thin boundary, or where sources are alike and no fewer than their ghosts. */
static bool may_pay(const cover *work, source_facts sources) {
    const uint64_t ghosts = work->graph->out.ghosts;
    const bool fans_out = 3 * sources.with_edges * (work->ranks - 1) < 2 * ghosts;
    return ghosts > 0 && (sources.has_dominant || (32 * ghosts > sources.with_edges && (sources.skew > 2 || fans_out)));
}

/* Returns whether anything is lent. */
static bool settle_by_rank(const cover *work, source_facts sources, uint8_t *kept) {
    const uint64_t *starts = barge_halo_outgoing(work->graph->out.halo);
    bool lends = false;
    for (size_t rank = 0; rank < work->ranks; rank++) {
        uint64_t values = sources.hubs;
        for (size_t thread = 0; thread < (size_t)barge_threads(work->graph->context); thread++)
            values += work->scratch[thread * scratch_stride(work) + work->ranks + rank];
        for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++)
            values += kept[ghost] = work->ghosts[ghost].kept;
        const bool pays = sources.has_dominant || 10 * values < 9 * (starts[rank + 1] - starts[rank]);
        if (!pays) memset(kept + starts[rank], 1, starts[rank + 1] - starts[rank]);
        lends |= pays;
    }
    return lends;
}

uint8_t *barge_mirrors_choose(const barge_graph *graph) {
    barge_context *context = graph->context;
    cover work = {graph, .ranks = (size_t)barge_ranks(context)};
    work.hub_degree = barge_min(HUB_EDGES_PER_RANK * work.ranks, dominant_degree(graph->summary.arcs, work.ranks));
    const source_facts sources = survey_sources(&work);
    if (!may_pay(&work, sources)) return NULL;
    uint8_t *kept = barge_allocate(context, graph->out.ghosts, 1);
    work.ghosts = barge_allocate_zeroed(context, graph->out.ghosts, sizeof *work.ghosts);
    work.scratch =
        barge_allocate_zeroed(context, (size_t)barge_threads(context) * scratch_stride(&work), sizeof(uint64_t));
    bool lends = false;
    if (!barge_failed(context)) {
        const uint64_t *starts = barge_halo_outgoing(graph->out.halo);
        for (uint32_t rank = 0; rank < work.ranks; rank++)
            for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++) work.ghosts[ghost].owner = rank;
        for_plain_rows(&work, count_edges);
        for_plain_rows(&work, prefer_busier_ends);
        for_plain_rows(&work, keep_what_is_needed);
        lends = settle_by_rank(&work, sources, kept);
    }
    barge_free(work.ghosts);
    barge_free(work.scratch);
    if (!lends) barge_free(kept);
    return lends ? kept : NULL;
}
