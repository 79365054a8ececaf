/* Numbers a rank's vertices and ghosts.
 *
 * Ids that have locality, as in web and road graphs, keep their order. Otherwise vertices are grouped by out-degree,
 * highest first, so that the values most edges read share few cache lines. That is degree-based grouping (Faldu,
 * Diamond and Grot, "A Closer Look at Lightweight Graph Reordering", 2019): a stable counting sort into a few classes,
 * which keeps the order within each. */
#include "runtime/runtime.h"
#include "sort/sort.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

/* A class holds the degrees with the same number of bits. The last one is for keys that stand for no vertex. */
enum { ABSENT = 65, CLASSES = 66 };

enum { FEWEST_HUBS = 16 * BARGE_SPAN_SLOTS }; /* in the top class; see choose_top_class */

/* First the size of a class, and then where its next vertex goes. */
typedef struct class_cursor {
    uint64_t slot, edge;
} class_cursor;

typedef class_cursor part_cursors[CLASSES];

static inline unsigned class_of(const graph_build *build, uint64_t own_key, unsigned top_class) {
    const uint64_t degree = build->cursors[own_key];
    const unsigned bits = (unsigned)barge_min(barge_bit_width(degree), top_class);
    const bool is_vertex = degree | barge_bits_test(build->present, build->first_own_key + own_key);
    return is_vertex ? bits : ABSENT;
}

static void count_classes(const graph_build *build, barge_range keys, class_cursor *sizes) {
    for (uint64_t key = keys.first; key < keys.end; key++) {
        class_cursor *size = &sizes[class_of(build, key, ABSENT - 1)];
        size->slot++;
        size->edge += build->cursors[key];
    }
}

/* The highest degrees share one class: sorted any finer, a few spans would hold most of the edges and could not be
 * shared among threads. With locality, everything shares class 0. */
static unsigned choose_top_class(const graph_build *build, part_cursors *sizes, size_t parts) {
    if (build->graph->has_locality) return 0;
    unsigned top_class = ABSENT;
    uint64_t hubs = 0;
    while (hubs < FEWEST_HUBS && top_class > 0) {
        top_class--;
        for (size_t part = 0; part < parts; part++) hubs += sizes[part][top_class].slot;
    }
    return top_class;
}

/* Turns sizes into starting places, and returns the totals. */
static class_cursor place_classes(part_cursors *cursors, size_t parts, unsigned top_class) {
    class_cursor next = {0};
    for (size_t part = 0; part < parts; part++) {
        for (unsigned bits = top_class + 1; bits < ABSENT; bits++) {
            cursors[part][top_class].slot += cursors[part][bits].slot;
            cursors[part][top_class].edge += cursors[part][bits].edge;
        }
    }
    for (int bits = (int)top_class; bits >= 0; bits--) {
        for (size_t part = 0; part < parts; part++) {
            const class_cursor size = cursors[part][bits];
            cursors[part][bits] = next;
            next.slot += size.slot;
            next.edge += size.edge;
        }
    }
    return next;
}

static void assign_slots(graph_build *build, barge_range keys, unsigned top_class, class_cursor *cursors) {
    barge_graph *graph = build->graph;
    for (uint64_t own_key = keys.first; own_key < keys.end; own_key++) {
        const unsigned class = class_of(build, own_key, top_class);
        if (class == ABSENT) continue;
        const uint64_t key = build->first_own_key + own_key;
        const uint64_t degree = build->cursors[own_key];
        const class_cursor place = cursors[class];
        cursors[class] = (class_cursor){.slot = place.slot + 1, .edge = place.edge + degree};
        if (degree > UINT32_MAX)
            barge_fail(build->context, BARGE_ERROR_LIMIT, "vertex %llu has 2^32 out-edges or more",
                       (unsigned long long)id_of_key(build, key));
        graph->ids[place.slot] = id_of_key(build, key);
        graph->out_degrees[place.slot] = (uint32_t)degree;
        build->target_of_key[key] = (uint32_t)place.slot;
        build->cursors[own_key] = place.edge;
    }
}

void barge_build_slots(graph_build *build) {
    barge_context *context = build->context;
    barge_graph *graph = build->graph;
    const size_t parts = (size_t)barge_team(context, build->own_keys);
    BARGE_SCOPED part_cursors *cursors = barge_allocate_zeroed(context, parts, sizeof *cursors);
    if (!cursors) return;
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++)
        count_classes(build, barge_range_even(build->own_keys, part, parts), cursors[part]);
    const unsigned top_class = choose_top_class(build, cursors, parts);
    const class_cursor totals = place_classes(cursors, parts, top_class);
    BARGE_ASSERT(totals.edge == graph->arcs);

    graph->slots = (uint32_t)totals.slot;
    graph->first_ghost = (uint32_t)spans_up_to(graph->slots) * BARGE_SPAN_SLOTS;
    graph->ids = barge_allocate(context, graph->slots, sizeof *graph->ids);
    graph->out_degrees = barge_allocate(context, graph->slots, sizeof *graph->out_degrees);
    build->target_of_key = barge_allocate_zeroed(context, build->keys, sizeof *build->target_of_key);
    if (barge_failed(context)) return;
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++)
        assign_slots(build, barge_range_even(build->own_keys, part, parts), top_class, cursors[part]);
}

/* Gives each ghost's slot on its owner, for the caller to free. */
static barge_status ask_owners(const graph_build *build, void **remote_slots) {
    BARGE_SCOPED uint32_t *slots = barge_allocate(build->context, build->wanted, sizeof *slots);
    if (!barge_failed(build->context))
        for (uint64_t i = 0; i < build->wanted; i++) slots[i] = build->target_of_key[build->wanted_keys[i]];
    return barge_alltoallv(build->context, slots, build->wanted_counts, sizeof *slots, remote_slots, NULL);
}

/* Ghosts take their owners' order, so that what arrives for a block of slots is one run from each rank. */
static void order_ghosts(const graph_build *build, uint32_t *remote_slots) {
    BARGE_SCOPED barge_pair *order = barge_allocate(build->context, build->ghosts, sizeof *order);
    if (!order) return;
    uint64_t first = 0;
    for (uint64_t rank = 0; rank < (uint64_t)barge_ranks(build->context); rank++) {
        const uint64_t end = first + build->ghost_counts[rank];
        for (uint64_t ghost = first; ghost < end; ghost++)
            order[ghost] = (barge_pair){.key = rank << 32 | remote_slots[ghost], .value = build->ghost_keys[ghost]};
        first = end;
    }
    if (!barge_sort(build->context, order, build->ghosts, build->ghosts)) return;
    for (uint32_t ghost = 0; ghost < build->ghosts; ghost++) {
        remote_slots[ghost] = (uint32_t)order[ghost].key;
        build->target_of_key[order[ghost].value] = build->graph->first_ghost + ghost;
    }
}

barge_status barge_build_ghosts(graph_build *build) {
    graph_csr *out = &build->graph->out;
    out->first_ghost = build->graph->first_ghost;
    out->ghosts = (uint32_t)build->ghosts;
    void *remote_slots = NULL;
    BARGE_TRY(ask_owners(build, &remote_slots));
    out->ghost_slots = remote_slots;
    order_ghosts(build, out->ghost_slots);
    return barge_halo_create(build->context, build->ghost_counts, out->ghost_slots, &out->halo);
}
