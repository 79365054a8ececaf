/* Chooses which end of each cut edge travels. A step sends one value for each kept ghost, and one for each source and
 * rank that has an edge to a delegated ghost; so the best choice is a smallest vertex cover of the cut edges. This
 * finds a small one greedily, in three passes: each edge prefers its busier end, and a ghost is then dropped again if
 * all its sources are mirrored anyway. */
#include "comm/comm.h"
#include "conversions.h"
#include "runtime/runtime.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

#include <omp.h>
#include <stdatomic.h>

enum {
    HUB_EDGES_PER_RANK = 12, /* a source with so many for each rank has edges to nearly all of them */
    MOST_COUNTED = 255,      /* a ghost with more edges is busy enough, and threads stop writing to it */
    SOURCES_AT_A_TIME = 64,
    THIN_BOUNDARY = 32, /* with this many sources for each ghost, there is next to nothing to save */
    SKEWED = 2,         /* the skew from which some sources are much busier than the rest */
    PADDING = 8         /* keeps two threads' counts off one cache line */
};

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
    uint64_t *counts; /* the room for each thread's rank_counts */
} cover;

/* A thread's own counts, per rank. */
typedef struct rank_counts {
    uint64_t *of_source; /* 0 between one source and the next */
    uint64_t *mirrors;
} rank_counts;

static size_t counts_per_thread(const cover *work) { return 2 * work->ranks + PADDING; }

static rank_counts counts_of_thread(const cover *work, int thread) {
    uint64_t *own = work->counts + (size_t)thread * counts_per_thread(work);
    return (rank_counts){.of_source = own, .mirrors = own + work->ranks};
}

/* A pass sees the `ghosts` that one source has edges to. */
typedef void pass_fn(ghost_facts *facts, const uint32_t *ghosts, size_t count, rank_counts by_rank);

static void count_edges(ghost_facts *facts, const uint32_t *ghosts, size_t count, rank_counts by_rank BARGE_UNUSED) {
    for (size_t i = 0; i < count; i++) {
        _Atomic uint16_t *edges = &facts[ghosts[i]].edges;
        if (atomic_load_explicit(edges, memory_order_relaxed) < MOST_COUNTED)
            atomic_fetch_add_explicit(edges, 1, memory_order_relaxed);
    }
}

static void prefer_busier_ends(ghost_facts *facts, const uint32_t *ghosts, size_t count, rank_counts by_rank) {
    uint64_t *edges_to_rank = by_rank.of_source;
    for (size_t i = 0; i < count; i++) edges_to_rank[facts[ghosts[i]].owner]++;
    for (size_t i = 0; i < count; i++) {
        ghost_facts *ghost = &facts[ghosts[i]];
        if (!ghost->preferred && ghost->edges >= barge_min(edges_to_rank[ghost->owner], MOST_COUNTED))
            atomic_store_explicit(&ghost->preferred, true, memory_order_relaxed);
    }
    for (size_t i = 0; i < count; i++) edges_to_rank[facts[ghosts[i]].owner] = 0;
}

/* A source that has to be mirrored anyway serves all its ghosts on that rank. */
static void keep_what_is_needed(ghost_facts *facts, const uint32_t *ghosts, size_t count, rank_counts by_rank) {
    uint64_t *is_mirrored_on = by_rank.of_source;
    for (size_t i = 0; i < count; i++) is_mirrored_on[facts[ghosts[i]].owner] |= !facts[ghosts[i]].preferred;
    for (size_t i = 0; i < count; i++) {
        ghost_facts *ghost = &facts[ghosts[i]];
        const bool is_covered = is_mirrored_on[ghost->owner] | ghost->kept;
        if (!is_covered) atomic_store_explicit(&ghost->kept, true, memory_order_relaxed);
    }
    for (size_t i = 0; i < count; i++) {
        const uint32_t owner = facts[ghosts[i]].owner;
        by_rank.mirrors[owner] += is_mirrored_on[owner];
        is_mirrored_on[owner] = 0;
    }
}

/* The ghosts of a few sources are listed before any is visited, so that their facts have time to come from memory.
 * Each target and source is written down, and only those that count move the list on, which spares the branches. */
static void pass_over_sources(const cover *work, uint32_t first, uint32_t end, uint32_t *ghosts, pass_fn *pass) {
    const barge_graph *graph = work->graph;
    const uint32_t first_ghost = graph->first_ghost;
    size_t starts[SOURCES_AT_A_TIME + 1] = {0};
    size_t sources = 0;
    size_t count = 0;
    for (uint32_t slot = first; slot < end; slot++) {
        const uint32_t degree = graph->out_degrees[slot];
        if (degree >= work->hub_degree) continue;
        const uint32_t *targets = graph->out.targets + graph->out.starts[slot];
        for (uint32_t i = 0; i < degree; i++) {
            ghosts[count] = targets[i] - first_ghost;
            count += targets[i] >= first_ghost;
        }
        starts[sources + 1] = count;
        sources += count > starts[sources];
    }
    for (size_t i = 0; i < count; i++) __builtin_prefetch(&work->ghosts[ghosts[i]], 1);
    const rank_counts by_rank = counts_of_thread(work, omp_get_thread_num());
    for (size_t i = 0; i < sources; i++) pass(work->ghosts, ghosts + starts[i], starts[i + 1] - starts[i], by_rank);
}

static void run_pass(const cover *work, pass_fn *pass) {
    const barge_graph *graph = work->graph;
#pragma omp parallel num_threads(barge_team(graph->context, graph->arcs))
    {
        BARGE_SCOPED uint32_t *ghosts =
            barge_allocate(graph->context, SOURCES_AT_A_TIME * work->hub_degree, sizeof *ghosts);
#pragma omp for schedule(dynamic, 16) nowait
        for (uint32_t first = 0; first < graph->slots; first += SOURCES_AT_A_TIME) {
            const uint32_t end = (uint32_t)barge_min(first + SOURCES_AT_A_TIME, graph->slots);
            if (ghosts) pass_over_sources(work, first, end, ghosts, pass);
        }
    }
}

typedef struct source_facts {
    uint64_t hubs, with_edges;
    bool has_dominant;
    double skew; /* the mean degree at the start of an edge, over the mean degree */
} source_facts;

static source_facts survey_sources(const cover *work) {
    const barge_graph *graph = work->graph;
    source_facts found = {0};
    uint64_t largest = 0;
    double squares = 0;
    for (uint32_t slot = 0; slot < graph->slots; slot++) {
        const uint64_t degree = graph->out_degrees[slot];
        found.hubs += degree >= work->hub_degree;
        found.with_edges += degree > 0;
        largest = barge_max(largest, degree);
        squares += (double)(degree * degree);
    }
    found.has_dominant = largest >= dominant_degree(graph->summary.arcs, work->ranks);
    found.skew = squares * (double)found.with_edges / ((double)graph->arcs * (double)graph->arcs);
    return found;
}

/* Nothing is to be gained at a thin boundary, or where sources are alike and no fewer than their ghosts. */
static bool may_pay(const cover *work, source_facts sources) {
    const uint64_t ghosts = work->graph->out.ghosts;
    if (ghosts == 0) return false;
    if (sources.has_dominant) return true;
    if (THIN_BOUNDARY * ghosts <= sources.with_edges) return false;
    /* Mirroring every source on every rank would save a third. */
    const bool fans_out = 3 * sources.with_edges * (work->ranks - 1) < 2 * ghosts;
    return sources.skew > SKEWED || fans_out;
}

/* Keeps all of a rank's ghosts unless the cover saves a tenth of the values. Returns whether any is delegated. */
static bool settle_by_rank(const cover *work, source_facts sources, uint8_t *kept) {
    const uint64_t *starts = barge_halo_outgoing(work->graph->out.halo);
    bool delegates = false;
    for (size_t rank = 0; rank < work->ranks; rank++) {
        uint64_t values = sources.hubs;
        for (int thread = 0; thread < barge_threads(work->graph->context); thread++)
            values += counts_of_thread(work, thread).mirrors[rank];
        for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++) {
            kept[ghost] = work->ghosts[ghost].kept;
            values += kept[ghost];
        }
        const uint64_t ghosts = starts[rank + 1] - starts[rank];
        if (sources.has_dominant || 10 * values < 9 * ghosts)
            delegates = true;
        else
            memset(kept + starts[rank], true, ghosts);
    }
    return delegates;
}

uint8_t *barge_mirrors_choose(const barge_graph *graph) {
    BARGE_ASSERT(graph->out.state == CSR_COMPLETE);
    barge_context *context = graph->context;
    cover work = {.graph = graph, .ranks = (size_t)barge_ranks(context)};
    work.hub_degree = barge_min(HUB_EDGES_PER_RANK * work.ranks, dominant_degree(graph->summary.arcs, work.ranks));
    const source_facts sources = survey_sources(&work);
    if (!may_pay(&work, sources)) return NULL;

    BARGE_SCOPED ghost_facts *ghosts = barge_allocate_zeroed(context, graph->out.ghosts, sizeof *ghosts);
    BARGE_SCOPED uint64_t *counts =
        barge_allocate_zeroed(context, (size_t)barge_threads(context) * counts_per_thread(&work), sizeof *counts);
    if (!ghosts || !counts) return NULL;
    work.ghosts = ghosts;
    work.counts = counts;
    const uint64_t *starts = barge_halo_outgoing(graph->out.halo);
    for (uint32_t rank = 0; rank < work.ranks; rank++)
        for (uint64_t ghost = starts[rank]; ghost < starts[rank + 1]; ghost++) ghosts[ghost].owner = rank;
    run_pass(&work, count_edges);
    run_pass(&work, prefer_busier_ends);
    run_pass(&work, keep_what_is_needed);

    uint8_t *kept = barge_allocate(context, graph->out.ghosts, sizeof *kept);
    if (kept && settle_by_rank(&work, sources, kept)) return kept;
    barge_free(kept);
    return NULL;
}
