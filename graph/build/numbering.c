/* Gives a rank's vertices their slots.
 *
 * Ids that have locality, as in web and road graphs, keep their order, and so do those whose degrees are even.
 * Otherwise vertices are grouped by out-degree, highest first, so that the values most edges read share few cache
 * lines. That is degree-based grouping (Faldu, Diamond and Grot, "A Closer Look at Lightweight Graph Reordering",
 * 2019): a stable counting sort into a few classes, which keeps the order within each. Threads take a bin of keys at a
 * time. */
#include "runtime/runtime.h"
#include "stages.h"
#include "util/util.h"

#include <barge/detail/check.h>
#include <barge/detail/numbers.h>
#include <barge/memory.h>

enum {
    FEWEST_HUBS = 16 * BARGE_SPAN_SLOTS, /* in the top class; see choose_top_class */
    HUB_OVER_MEAN = 3,                   /* a class is of hubs if all its degrees are over so many times the mean */
    FEW = 8                              /* is at most one in so many */
};

/* A class holds the degrees with the same number of bits. This way of counting them has no branch for 0. */
static inline unsigned class_of(uint32_t degree, unsigned top_class) {
    const unsigned bits = barge_bit_width(2 * (uint64_t)degree + 1) - 1;
    return bits < top_class ? bits : top_class;
}

/* The three passes over a bin's vertices are inlined, so that a `top_class` of 0 is a constant, and the one class's
 * cursor stays in registers. */

static inline __attribute__((always_inline)) void count_classes(const graph_build *build, size_t bin,
                                                                unsigned top_class) {
    const barge_range keys = keys_of_bin(build, bin);
    const uint32_t *degrees = build->degree_of_key;
    class_places sizes = {0};
    EACH_VERTEX(key, build, keys) {
        const unsigned bits = class_of(degrees[key], top_class);
        sizes.slots[bits]++;
        sizes.edges[bits] += degrees[key];
    }
    build->class_starts[bin] = sizes;
}

static inline __attribute__((always_inline)) void assign_slots(const graph_build *build, size_t bin,
                                                               unsigned top_class) {
    const barge_range keys = keys_of_bin(build, bin);
    uint64_t *restrict ids = build->graph->ids;
    uint32_t *restrict out_degrees = build->graph->out_degrees;
    uint32_t *restrict table = build->degree_of_key;
    class_places next = build->class_starts[bin];
    EACH_VERTEX(key, build, keys) {
        const uint32_t degree = table[key];
        const uint32_t slot = next.slots[class_of(degree, top_class)]++;
        ids[slot] = id_of_key(build, key);
        out_degrees[slot] = degree;
        table[key] = slot;
    }
}

static inline __attribute__((always_inline)) void find_edge_starts(const graph_build *build, size_t bin,
                                                                   unsigned top_class, uint64_t *restrict starts) {
    const barge_range keys = keys_of_bin(build, bin);
    const uint32_t *out_degrees = build->graph->out_degrees;
    class_places next = build->class_starts[bin];
    EACH_VERTEX(key, build, keys) {
        const uint32_t degree = out_degrees[build->target_of_key[key]];
        const unsigned bits = class_of(degree, top_class);
        starts[key - keys.first] = next.edges[bits];
        next.edges[bits] += degree;
    }
}

void barge_build_edge_starts(const graph_build *build, size_t bin, uint64_t *starts) {
    if (build->top_class == 0)
        find_edge_starts(build, bin, 0, starts);
    else
        find_edge_starts(build, bin, build->top_class, starts);
}

barge_range barge_build_edges_of_class(const graph_build *build, size_t bin, unsigned bits) {
    const class_places *starts = build->class_starts;
    uint64_t end = build->graph->arcs;
    if (bin + 1 < build->bin_count)
        end = starts[bin + 1].edges[bits];
    else if (bits > 0)
        end = starts[0].edges[bits - 1];
    return (barge_range){.first = starts[bin].edges[bits], .end = end};
}

/* Whether few edges come from hubs, and few vertices have none. Grouping would then gain nothing. */
static bool has_even_degrees(const graph_build *build, const uint64_t *slots, const uint64_t *edges) {
    uint64_t vertices = 0;
    for (size_t bits = 0; bits < DEGREE_CLASSES; bits++) vertices += slots[bits];
    const uint64_t hub_degree = HUB_OVER_MEAN * build->graph->arcs / barge_max(vertices, 1);
    uint64_t from_hubs = 0;
    for (size_t bits = barge_bit_width(hub_degree) + 1; bits < DEGREE_CLASSES; bits++) from_hubs += edges[bits];
    return from_hubs <= build->graph->arcs / FEW && slots[0] <= vertices / FEW;
}

/* The highest degrees share one class: sorted any finer, a few spans would hold most of the edges and could not be
 * shared among threads. Where the order is kept, all are in class 0. */
static unsigned choose_top_class(const graph_build *build) {
    uint64_t slots[DEGREE_CLASSES] = {0};
    uint64_t edges[DEGREE_CLASSES] = {0};
    for (size_t bin = 0; bin < build->bin_count; bin++) {
        for (size_t bits = 0; bits < DEGREE_CLASSES; bits++) {
            slots[bits] += build->class_starts[bin].slots[bits];
            edges[bits] += build->class_starts[bin].edges[bits];
        }
    }
    if (has_even_degrees(build, slots, edges)) return 0;
    unsigned top_class = DEGREE_CLASSES;
    uint64_t hubs = 0;
    while (hubs < FEWEST_HUBS && top_class > 0) hubs += slots[--top_class];
    return top_class;
}

/* If the vertices keep their order, leave no gap and have no ghosts, then no edge has to look its target up. */
static void compare_slots_with_keys(graph_build *build) {
    const barge_graph *graph = build->graph;
    if (build->top_class > 0 || build->ghosts > 0 || graph->slots == 0) return;
    BARGE_BISECT(build->key_of_first_slot, 0, build->keys, id_of_key(build, build->key_of_first_slot) < graph->ids[0]);
    const uint64_t last_key = build->key_of_first_slot + graph->slots - 1;
    build->slots_follow_keys = id_of_key(build, last_key) == graph->ids[graph->slots - 1];
}

/* Turns the classes' sizes into starting places, and returns the number of slots. */
static uint32_t place_classes(const graph_build *build) {
    const unsigned top_class = build->top_class;
    for (size_t bin = 0; bin < build->bin_count; bin++) {
        class_places *sizes = &build->class_starts[bin];
        for (unsigned bits = top_class + 1; bits < DEGREE_CLASSES; bits++) {
            sizes->slots[top_class] += sizes->slots[bits];
            sizes->edges[top_class] += sizes->edges[bits];
        }
    }
    uint32_t slot = 0;
    uint64_t edge = 0;
    for (int bits = (int)top_class; bits >= 0; bits--) {
        for (size_t bin = 0; bin < build->bin_count; bin++) {
            class_places *places = &build->class_starts[bin];
            const uint32_t slots = places->slots[bits];
            const uint64_t edges = places->edges[bits];
            places->slots[bits] = slot;
            places->edges[bits] = edge;
            slot += slots;
            edge += edges;
        }
    }
    BARGE_ASSERT(edge == build->graph->arcs);
    return slot;
}

void barge_build_slots(graph_build *build) {
    barge_context *context = build->context;
    barge_graph *graph = build->graph;
    build->class_starts = barge_allocate(context, build->bin_count, sizeof *build->class_starts);
    if (barge_failed(context)) return;
#pragma omp parallel for schedule(dynamic) num_threads(barge_team(context, build->own_keys.end - build->own_keys.first))
    for (size_t bin = 0; bin < build->bin_count; bin++) {
        if (graph->has_locality)
            count_classes(build, bin, 0);
        else
            count_classes(build, bin, DEGREE_CLASSES - 1);
    }
    build->top_class = choose_top_class(build);

    graph->slots = place_classes(build);
    graph->first_ghost = (uint32_t)spans_up_to(graph->slots) * BARGE_SPAN_SLOTS;
    graph->ids = barge_allocate(context, graph->slots, sizeof *graph->ids);
    graph->out_degrees = barge_allocate(context, graph->slots, sizeof *graph->out_degrees);
    if (barge_failed(context)) return;
    barge_touch(context, graph->ids);
    barge_touch(context, graph->out_degrees);
#pragma omp parallel for schedule(static) num_threads(barge_team(context, build->own_keys.end - build->own_keys.first))
    for (size_t bin = 0; bin < build->bin_count; bin++) {
        if (build->top_class == 0)
            assign_slots(build, bin, 0);
        else
            assign_slots(build, bin, build->top_class);
    }
    build->target_of_key = build->degree_of_key;
    build->degree_of_key = NULL;
    compare_slots_with_keys(build);
}
