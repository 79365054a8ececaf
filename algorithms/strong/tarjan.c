/* Tarjan's depth-first search (1972) over one rank's own edges, with its own stack in place of recursion. A vertex is
 * numbered by its place on the stack of open vertices, which orders them as the time of their discovery does.
 *
 * A depth-first search waits for memory at every vertex. So each starts by growing its root breadth-first into a set
 * that is plainly strongly connected, and treats that as one vertex. Where most edges run both ways, little is left. */
#include "stages.h"

enum { LOOK_AHEAD = 4 };

static const uint32_t unseen = 0;
static const uint32_t in_root = 1;         /* the place of all that the root has grown into */
static const uint32_t closed = UINT32_MAX; /* above all places, so an edge to such a vertex lowers nothing */

/* A vertex on the path of the search. */
typedef struct visit {
    uint32_t slot;
    uint32_t lowest;     /* the lowest place that it is known to reach */
    uint32_t edges_left; /* of its out-edges */
} visit;

typedef struct search {
    const uint64_t *starts, *ids;
    const uint32_t *targets;
    uint32_t *places; /* per target number */
    uint32_t *open;   /* the slots at the places from 1 on */
    uint32_t *queue;  /* with one entry to spare */
    visit *path;
    uint32_t *leaders;
} search;

/* The open vertices from place `first` to `last` are a component. */
static inline void close_component(search work, uint32_t first, uint32_t last) {
    uint32_t leader = work.open[first];
    for (uint32_t place = first + 1; place <= last; place++)
        if (work.ids[work.open[place]] < work.ids[leader]) leader = work.open[place];
    for (uint32_t place = first; place <= last; place++) {
        work.leaders[work.open[place]] = leader;
        work.places[work.open[place]] = closed;
    }
}

/* Returns the last place of the open vertices, which was `last_place` before. */
static inline uint32_t search_from(search work, uint32_t slot, uint32_t last_place) {
    size_t depth = 0;
    work.open[++last_place] = slot;
    work.places[slot] = last_place;
    uint32_t lowest = last_place;
    uint64_t edge = work.starts[slot];
    uint64_t end = work.starts[slot + 1];
    for (;;) {
        while (edge < end) {
            const uint32_t target = work.targets[edge++];
            const uint32_t place = work.places[target];
            if (place != unseen) {
                lowest = place < lowest ? place : lowest;
                continue;
            }
            work.path[depth++] = (visit){.slot = slot, .lowest = lowest, .edges_left = (uint32_t)(end - edge)};
            work.open[++last_place] = target;
            work.places[target] = last_place;
            slot = target;
            lowest = last_place;
            edge = work.starts[slot];
            end = work.starts[slot + 1];
        }
        if (lowest == work.places[slot]) {
            close_component(work, lowest, last_place);
            last_place = lowest - 1;
        }
        if (depth == 0) return last_place;
        const visit parent = work.path[--depth];
        slot = parent.slot;
        lowest = parent.lowest < lowest ? parent.lowest : lowest;
        end = work.starts[slot + 1];
        edge = end - parent.edges_left;
    }
}

/* A vertex joins the root if it has an edge from it and one to it. Returns how many are open then. The first `*border`
 * of the queue are those that had only the first. While they wait there, they count as closed. */
static inline uint32_t grow_root(search work, uint32_t root, size_t *border) {
    uint32_t members = 0;
    size_t queued = 1;
    size_t refused = 0;
    work.queue[0] = root;
    work.places[root] = closed;
    for (size_t next = 0; next < queued; next++) {
        if (next + 2 * (size_t)LOOK_AHEAD < queued) {
            __builtin_prefetch(&work.starts[work.queue[next + 2 * (size_t)LOOK_AHEAD]]);
            __builtin_prefetch(&work.targets[work.starts[work.queue[next + LOOK_AHEAD]]]);
        }
        const uint32_t slot = work.queue[next];
        const uint64_t first = work.starts[slot];
        const uint64_t end = work.starts[slot + 1];
        const size_t queued_before = queued;
        bool joins = slot == root;
        for (uint64_t edge = first; edge < end; edge++) {
            const uint32_t target = work.targets[edge];
            const uint32_t place = work.places[target];
            joins |= place == in_root;
            work.queue[queued] = target;
            queued += place == unseen;
            work.places[target] = place | -(uint32_t)(place == unseen); /* closes it without a branch */
        }
        if (joins) {
            work.places[slot] = in_root;
            work.open[++members] = slot;
            continue;
        }
        work.queue[refused++] = slot;
        while (queued > queued_before) work.places[work.queue[--queued]] = unseen;
    }
    for (size_t i = 0; i < refused; i++) work.places[work.queue[i]] = unseen;
    *border = refused;
    return members;
}

static void search_from_root(search work, uint32_t root) {
    size_t border = 0;
    uint32_t last_place = grow_root(work, root, &border);
    for (size_t i = 0; i < border; i++)
        if (work.places[work.queue[i]] == unseen) last_place = search_from(work, work.queue[i], last_place);
    close_component(work, in_root, last_place);
}

barge_status barge_scc_tarjan(barge_graph *graph, const barge_adjacency *out, const uint8_t *left_out,
                              uint32_t *leaders) {
    barge_context *context = barge_graph_context(graph);
    const uint32_t slots = barge_graph_slots(graph);
    BARGE_SCOPED uint32_t *places = barge_allocate(context, out->target_count, sizeof *places);
    BARGE_SCOPED uint32_t *open = barge_allocate(context, (size_t)slots + 1, sizeof *open);
    BARGE_SCOPED uint32_t *queue = barge_allocate(context, (size_t)slots + 1, sizeof *queue);
    BARGE_SCOPED visit *path = barge_allocate(context, slots, sizeof *path);
    BARGE_TRY(barge_agree(context, __func__));
    for (uint32_t slot = 0; slot < slots; slot++) places[slot] = left_out && left_out[slot] ? closed : unseen;
    for (size_t ghost = slots; ghost < out->target_count; ghost++) places[ghost] = closed;

    search work = {.starts = out->starts,
                   .ids = barge_graph_ids(graph),
                   .targets = out->targets,
                   .places = places,
                   .open = open,
                   .path = path,
                   .queue = queue};
    work.leaders = leaders;
    for (uint32_t slot = 0; slot < slots; slot++)
        if (places[slot] == unseen) search_from_root(work, slot);
    return BARGE_OK;
}
