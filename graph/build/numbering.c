/* Numbers a rank's vertices and ghosts.
 *
 * Ids that have locality, as in web and road graphs, keep their order. Otherwise vertices are grouped by out-degree,
 * highest first, so that the values most edges read share few cache lines. */
#include "runtime/runtime.h"
#include "sort/sort.h"
#include "stages.h"

#include <barge/detail/numbers.h>
#include <barge/exchange.h>
#include <barge/memory.h>

/* A class holds the degrees with the same number of bits. The last one is for keys that stand for no vertex. */
enum { ABSENT = 65, CLASSES = 66, FEWEST_HUBS = 8192 };

typedef struct class_cursor {
    uint64_t slot, edge;
} class_cursor;

typedef class_cursor part_cursors[CLASSES];

static inline unsigned class_of(const graph_build *build, uint64_t own_key, unsigned top_class) {
    const uint64_t degree = build->row_cursors[own_key];
    const unsigned bits = (unsigned)barge_min(barge_bit_width(degree), top_class);
    return (degree | key_is_present(build, build->first_own_key + own_key)) != 0 ? bits : ABSENT;
}

static void count_classes(const graph_build *build, uint64_t first, uint64_t end, class_cursor *sizes) {
    for (uint64_t key = first; key < end; key++) {
        class_cursor *size = &sizes[class_of(build, key, ABSENT - 1)];
        size->slot++;
        size->edge += build->row_cursors[key];
    }
}

/* The highest degrees share one class: sorted any finer, a few spans would hold most of the edges and could not be
 * shared among threads. With locality, everything shares class 0. */
static unsigned choose_top_class(const graph_build *build, part_cursors *sizes, size_t parts) {
    if (build->graph->has_locality) return 0;
    unsigned top_class = ABSENT;
    for (uint64_t hubs = 0; hubs < FEWEST_HUBS && top_class > 0;) {
        top_class--;
        for (size_t part = 0; part < parts; part++) hubs += sizes[part][top_class].slot;
    }
    return top_class;
}

/* Turns sizes into starting places, and returns the totals. */
static class_cursor place_classes(part_cursors *cursors, size_t parts, unsigned top_class) {
    class_cursor next = {0, 0};
    for (size_t part = 0; part < parts; part++) {
        for (unsigned bits = top_class + 1; bits < ABSENT; bits++) {
            cursors[part][top_class].slot += cursors[part][bits].slot;
            cursors[part][top_class].edge += cursors[part][bits].edge;
        }
    }
    for (unsigned bits = top_class + 1; bits-- > 0;) {
        for (size_t part = 0; part < parts; part++) {
            const class_cursor size = cursors[part][bits];
            cursors[part][bits] = next;
            next = (class_cursor){next.slot + size.slot, next.edge + size.edge};
        }
    }
    return next;
}

static void assign_slots(graph_build *build, uint64_t first, uint64_t end, unsigned top_class, class_cursor *cursors) {
    barge_graph *graph = build->graph;
    for (uint64_t own_key = first; own_key < end; own_key++) {
        const unsigned class = class_of(build, own_key, top_class);
        if (class == ABSENT) continue;
        const uint64_t key = build->first_own_key + own_key, degree = build->row_cursors[own_key];
        const class_cursor place = cursors[class];
        cursors[class] = (class_cursor){place.slot + 1, place.edge + degree};
        if (degree > UINT32_MAX)
            barge_fail(build->context, BARGE_ERROR_LIMIT, "vertex %llu has 2^32 out-edges or more",
                       (unsigned long long)id_of_key(build, key));
        graph->ids[place.slot] = id_of_key(build, key);
        graph->out_degrees[place.slot] = (uint32_t)degree;
        build->target_of_key[key] = (uint32_t)place.slot;
        build->row_cursors[own_key] = place.edge;
    }
}

bool barge_build_slots(graph_build *build) {
    barge_context *context = build->context;
    barge_graph *graph = build->graph;
    const size_t parts = (size_t)barge_team(context, build->own_keys);
    part_cursors *cursors = barge_allocate_zeroed(context, parts, sizeof *cursors);
    if (!cursors) return false;
#pragma omp parallel for num_threads(parts)
    for (size_t part = 0; part < parts; part++)
        count_classes(build, barge_share_start(build->own_keys, part, parts),
                      barge_share_start(build->own_keys, part + 1, parts), cursors[part]);
    const unsigned top_class = choose_top_class(build, cursors, parts);
    const class_cursor totals = place_classes(cursors, parts, top_class);

    graph->slots = (uint32_t)totals.slot;
    graph->arcs = totals.edge;
    graph->ids = barge_allocate(context, graph->slots, sizeof *graph->ids);
    graph->out_degrees = barge_allocate(context, graph->slots, sizeof *graph->out_degrees);
    build->target_of_key = barge_allocate_zeroed(context, build->keys, sizeof *build->target_of_key);
    if (!barge_failed(context)) {
#pragma omp parallel for num_threads(parts)
        for (size_t part = 0; part < parts; part++)
            assign_slots(build, barge_share_start(build->own_keys, part, parts),
                         barge_share_start(build->own_keys, part + 1, parts), top_class, cursors[part]);
    }
    barge_free(cursors);
    return !barge_failed(context);
}

/* Returns, for the caller to free, each ghost's slot on its owner. */
static barge_status ask_owners(graph_build *build, void **remote_slots) {
    uint32_t *slots = barge_allocate(build->context, build->wanted, sizeof *slots);
    if (!barge_failed(build->context))
        for (uint64_t i = 0; i < build->wanted; i++) slots[i] = build->target_of_key[build->wanted_keys[i]];
    const barge_status status =
        barge_alltoallv(build->context, slots, build->wanted_counts, sizeof *slots, remote_slots, NULL);
    barge_free(slots);
    return status;
}

/* Ghosts take their owners' order, so that what arrives for a block of slots is one run from each rank. */
static void order_ghosts(graph_build *build, uint32_t *remote_slots) {
    barge_pair *order = barge_allocate(build->context, build->ghosts, sizeof *order);
    if (!order) return;
    for (uint64_t rank = 0, ghost = 0; rank < (uint64_t)barge_ranks(build->context); rank++)
        for (const uint64_t end = ghost + build->ghost_counts[rank]; ghost < end; ghost++)
            order[ghost] = (barge_pair){rank << 32 | remote_slots[ghost], build->ghost_keys[ghost]};
    barge_sort(build->context, order, build->ghosts, build->ghosts);
    for (uint32_t ghost = 0; ghost < build->ghosts; ghost++) {
        remote_slots[ghost] = (uint32_t)order[ghost].key;
        build->target_of_key[order[ghost].value] = build->graph->first_ghost + ghost;
    }
    barge_free(order);
}

barge_status barge_build_ghosts(graph_build *build) {
    barge_graph *graph = build->graph;
    graph->out.first_ghost = graph->first_ghost =
        (uint32_t)barge_divide_up(graph->slots, BARGE_SPAN_SLOTS) * BARGE_SPAN_SLOTS;
    graph->out.ghosts = (uint32_t)build->ghosts;
    void *remote_slots = NULL;
    const barge_status status = ask_owners(build, &remote_slots);
    if (status != BARGE_OK) return status;
    order_ghosts(build, graph->out.ghost_slots = remote_slots);
    return barge_halo_create(build->context, build->ghost_counts, remote_slots, &graph->out.halo);
}
